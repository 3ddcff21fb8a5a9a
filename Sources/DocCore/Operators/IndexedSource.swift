import CDocScan

/// The rows of a pipeline that is the same for every outer document, indexed by one side of some comparisons
/// with that document. It gives a superset, which the comparisons themselves then filter.
package final class IndexedSource: RowSource {
    package enum Test: Equatable {
        /// Each key is equal to the outer one.
        case equals
        /// The rows' side is a list that holds the outer side.
        case holdsOuter
        /// The outer side is a list that holds the rows' side.
        case isInOuter
        /// One for each key.
        case bounds([RangeIndex.Bound])

        package var bounds: [RangeIndex.Bound] { if case .bounds(let bounds) = self { bounds } else { [] } }
    }

    /// Once it is filled, any thread may read it. The indexes hold the rows' numbers.
    package final class Content {
        fileprivate let rows: ByteBuffer = ByteBuffer()
        fileprivate let packer: Packer = Packer()
        fileprivate var offsets: FlatArray<Int> = FlatArray()
        fileprivate var chains: HashChains = HashChains()
        fileprivate var ranges: RangeIndex?
        /// Where the rows are, once they have outgrown their share of the memory. Only the indexes then stay.
        fileprivate var spool: Spool?
        fileprivate var spilled: (any ByteContent)?
        fileprivate var reservation: Reservation

        fileprivate init(budget: MemoryBudget) {
            reservation = Reservation(from: budget)
        }

        fileprivate func spillIfLarge() throws {
            guard spool != nil ? rows.count > 1 << 18 : !reservation.allows(rows.count + chains.byteCount) else {
                return
            }
            spool = spool ?? Spool(memoryLimit: 1 << 18)
            try spool?.append(rows.borrowed)
            rows.release()
        }

        fileprivate func seal() throws {
            ranges?.seal()
            chains.seal()
            try spool?.append(rows.borrowed)
            spilled = try spool?.finish()
        }
        /// Whether some row is under `anyHash`, or has further keys that are not plain.
        fileprivate var hasOddRows: Bool = false
    }

    private let fill: (Operator) throws -> Void
    private let inner: [Node]
    private let outer: [Node]
    private let test: Test
    private let keeper: RowKeeper
    private let monitor: Monitor
    private let shared: SharedCell<Content>
    private let isWorker: Bool
    private var content: Content?
    private let scratch: ByteBuffer = ByteBuffer()
    /// Gives a superset of the rows whose first key equals a value, for as long as that is cheaper than hashing them all.
    package var lookUp: ((Value) throws -> [Row]?)?
    /// For rows that the hash says nothing about, such as a string that may contain the outer side.
    private static let anyHash: UInt64 = 0x5EED

    package init(
        fill: @escaping (Operator) throws -> Void, inner: [Node], outer: [Node], test: Test, keeper: RowKeeper,
        shared: SharedCell<Content>, isWorker: Bool, monitor: Monitor
    ) {
        (self.fill, self.inner, self.outer, self.test) = (fill, inner, outer, test)
        (self.keeper, self.shared, self.isWorker, self.monitor) = (keeper, shared, isWorker, monitor)
    }

    private static func hashes(of value: Value) -> [UInt64] {
        [Hashing.hash(value)] + (value.elements?.flatMap(hashes) ?? [])
    }

    /// Of all the keys together; nil unless each further one is a plain number or text, which only its own hash can match.
    private static func jointHash(of keys: [Node], first: UInt64, in row: borrowing Row) throws -> UInt64? {
        var hash = first
        for key in keys.dropFirst() {
            guard let value = try key.evaluateTentatively(row), value.typed == nil,
                value.kind == .number || value.text?.isPadded == false
            else { return nil }
            hash = Hashing.mix(hash, Hashing.hash(value))
        }
        return hash
    }

    private static func index(_ row: borrowing Row, at number: Int, by keys: [Node], test: Test, in content: Content)
        throws
    {
        if let ranges = content.ranges { return ranges.add(number, values: try keys.evaluateTentatively(row)) }
        let value = try keys[0].evaluateTentatively(row)
        guard let value, test != .holdsOuter || value.isList || value.isNull else {
            content.hasOddRows = true
            content.chains.add(number, under: anyHash)
            return
        }
        func add(under hash: UInt64) throws {
            content.chains.add(number, under: hash)
            guard keys.count > 1 else { return }
            let joint = try jointHash(of: keys, first: hash, in: row)
            content.hasOddRows = content.hasOddRows || joint == nil
            content.chains.add(number, under: joint ?? Hashing.mix(hash, anyHash))
        }
        try value.isList ? Set(hashes(of: value)).forEach(add) : add(under: Hashing.hash(value))
    }

    private func load() throws -> Content {
        var content: Content? = Content(budget: monitor.budget)
        content?.ranges = test.bounds.isEmpty ? nil : RangeIndex(bounds: test.bounds)
        // The plan that `fill` holds keeps this visitor, so the visitor must keep neither this source nor its rows.
        defer { content = nil }
        try fill(
            Visitor { [inner, test, keeper] row in
                guard let content else { return false }
                try Self.index(row, at: content.offsets.count, by: inner, test: test, in: content)
                content.offsets.append((content.spool?.count ?? 0) + content.rows.count)
                keeper.pack(row, by: content.packer, to: content.rows)
                try content.spillIfLarge()
                return true
            })
        try content?.seal()
        return content ?? Content(budget: monitor.budget)
    }

    /// Nil for all the rows.
    private func candidates(for value: Value?, in content: Content) throws -> [Int]? {
        if let ranges = content.ranges { return ranges.items(within: try outer.evaluateTentatively(.none)) }
        guard let value, test != .isInOuter || value.isList || value.isNull else { return nil }
        guard !value.isList else { return content.chains.items(under: Self.hashes(of: value) + [Self.anyHash]) }
        let hash = Hashing.hash(value)
        let joint = try Self.jointHash(of: outer, first: hash, in: .none) ?? hash
        guard !content.hasOddRows else {
            return content.chains.items(under: [joint, Hashing.mix(hash, Self.anyHash), Self.anyHash])
        }
        var found: [Int] = []
        for number in content.chains.items(under: joint) where found.last != number { found.append(number) }
        // One that has only the first key shows the doubts of the others.
        if found.isEmpty, joint != hash { found += content.chains.items(under: hash).prefix(1) }
        return found
    }

    package func run(_ outerRow: borrowing Row, into head: Operator) throws {
        if !isWorker { try monitor.check() }
        let value = try outer[0].evaluateTentatively(.none)
        if let value, !value.isNull, !value.isList, let found = try lookUp?(value) {
            try head.start(.list)
            for row in found {
                guard try head.pushNamingErrors(row) else { break }
            }
            return try head.finish()
        }
        lookUp = nil
        if content == nil { content = try shared.content(onWorker: isWorker, fill: load) }
        guard let content else { return }
        let found = try candidates(for: value, in: content)
        // The candidates lie far apart, and asked for together their reads overlap.
        for number in found?.prefix(32) ?? [] where content.spilled == nil {
            dsh_prefetch(content.rows.start + content.offsets[number] + 32)
        }
        try head.start(.list)
        // With no candidate one row goes through all the same, so that the comparison gives its doubts.
        for index in 0..<min(max(1, found?.count ?? .max), content.offsets.count) {
            if monitor.isCancelled { try monitor.check() }
            let row = try row(found?.isEmpty == false ? found?[index] ?? 0 : index, in: content)
            guard try head.pushNamingErrors(keeper.restore(row)) else { break }
        }
        try head.finish()
    }

    /// It is valid until the next call.
    @inline(__always)
    private func row(_ number: Int, in content: Content) throws -> Row {
        guard let spilled = content.spilled else { return Packer.row(at: content.rows.start + content.offsets[number]) }
        scratch.truncate()
        try scratch.append(
            content.offsets[
                number]..<(number + 1 < content.offsets.count ? content.offsets[number + 1] : spilled.count),
            of: spilled)
        return Packer.row(at: scratch.start)
    }
}
