import CDocScan
import DocBase

/// One row's keys for a join, packed, with the hashes under which its matches lie.
final class JoinKeys {
    private static let combinationLimit: Int = 10_000

    let packed: ByteBuffer = ByteBuffer()
    /// One for each way to take a value from every key; none if a key is null.
    private(set) var hashes: FlatArray<UInt64> = FlatArray()
    /// Among all the keys that it has read.
    private(set) var paddedWidths: PaddedWidths = PaddedWidths()
    private let nodes: NodeList

    private let matchesNull: Bool

    init(_ nodes: [Node], matchesNull: Bool = false) {
        self.nodes = NodeList(nodes)
        self.matchesNull = matchesNull
    }

    /// Takes these keys in place of a row's.
    convenience init(_ keys: [Value], replacing position: Int, with other: Value) throws {
        self.init([])
        hashes.append(0)
        for (index, key) in keys.enumerated() { try add(index == position ? other : key) }
    }

    @inline(__always)
    func read(_ row: borrowing Row) throws {
        packed.truncate()
        hashes.removeAll()
        hashes.append(0)
        for index in 0..<nodes.count {
            guard let token = try nodes.token(index, of: row), !token.isList, !token.isNull else {
                try add(nodes.with(index) { try $0.evaluate(row) })
                continue
            }
            Packer.pack(token, to: packed)
            if token.start[1] == .digitZero { paddedWidths.note(token.value) }
            let hash = Hashing.hash(token: token)
            for position in 0..<hashes.count { hashes[position] = Hashing.mix(hashes[position], hash) }
        }
    }

    @inline(never)
    private func add(_ key: Value) throws {
        paddedWidths.note(key)
        // As text, it can be compared with a stored key by its bytes.
        let text = key.isSpelledExactly ? key.json : nil
        if let text {
            withExtendedLifetime(text) { Packer.pack(RawToken(text), to: packed) }
        } else {
            Packer.pack(key, to: packed)
        }
        var own: Set<UInt64> = key.isNull && !matchesNull ? [] : [Hashing.hash(key)]
        if key.isList { key.forEachLeaf { if !$0.isNull || matchesNull { own.insert(Hashing.hash($0)) } } }
        guard hashes.count == 1 || own.count == 1 || hashes.count * own.count <= Self.combinationLimit else {
            throw Diagnostic(
                "the lists that `join` goes by make more than \(Self.combinationLimit.grouped) combinations",
                hint: "`unnest` one of them first")
        }
        let earlier = (0..<hashes.count).map { hashes[$0] }
        hashes.removeAll()
        for first in earlier {
            for hash in own { hashes.append(Hashing.mix(first, hash)) }
        }
    }

    static func values(_ packed: Bytes) -> [Value] {
        var (values, position) = ([Value](), packed.start)
        while position < packed.start + packed.count { values.append(Packer.takeValue(&position)) }
        return values
    }

    /// Whether each key equals the other's, or is a list that holds it.
    @inline(__always)
    static func match(_ packed: Bytes, _ other: Bytes) -> Bool {
        packed == other
            || zip(values(packed), values(other)).allSatisfy { key, other in
                guard key.isList != other.isList else { return Equality.loose.holds(key, other) }
                let (list, single) = key.isList ? (key, other) : (other, key)
                return list.containsLeaf(at: []) { Equality.loose.holds($0, single) }
            }
    }
}

/// The rows of a join's other side, by the hashes of their keys. Once it is filled, any thread may read it.
package final class JoinTable {
    /// A row's packed keys, behind their size, and then its packed value.
    package struct Match {
        package let start: BytePointer

        @inline(__always) package var keys: Bytes {
            var position = start
            return position.takeCounted()
        }
        @inline(__always) package var value: BytePointer { keys.start + keys.count }
    }

    /// The keys of its first row.
    package private(set) var sample: [Value] = []
    var paddedWidths: PaddedWidths { keys.paddedWidths }
    package private(set) var isSpilled: Bool = false
    /// Once it has spilled: the rows by hash, each with its position. Whoever joins them takes this.
    package var overflow: RecordSorter?

    private let keys: JoinKeys
    private let monitor: Monitor
    private var reservation: Reservation?
    /// Of the rows' offsets. Each row is behind its size.
    private var chains: HashChains = HashChains()
    private let rows: ByteBuffer = ByteBuffer()
    private var spilledBytes: Int = 0
    private let packer: Packer = Packer()
    private let copier: FieldCopier?
    /// For a join with no equal keys: the rows by the values that its condition sets bounds to.
    private let ranges: (index: RangeIndex, values: [Node])?

    /// With a copier, rows lose the fields that it leaves out.
    package init(
        keys: [Node], matchesNull: Bool, ranges: [(bound: RangeIndex.Bound, value: Node)], copier: FieldCopier?,
        maySpill: Bool, monitor: Monitor
    ) {
        (self.keys, self.copier, self.monitor) = (JoinKeys(keys, matchesNull: matchesNull), copier, monitor)
        self.ranges = ranges.isEmpty ? nil : (RangeIndex(bounds: ranges.map(\.bound)), ranges.map(\.value))
        reservation = maySpill && !keys.isEmpty ? Reservation(from: monitor.budget) : nil
    }

    package func add(_ row: borrowing Row) throws {
        try keys.read(row)
        guard keys.hashes.count > 0 else { return }
        if sample.isEmpty { sample = JoinKeys.values(keys.packed.borrowed).map { $0.kept() } }
        rows.append(plain: 0 as UInt32)
        let start = rows.count
        rows.append(plain: UInt32(truncatingIfNeeded: keys.packed.count))
        rows.append(keys.packed.borrowed)
        if let part = copier?.copy(row) {
            Packer.pack(RawToken(part), to: rows)
        } else {
            packer.pack(row.value, to: rows)
        }
        rows.overwrite(at: start &- 4, with: UInt32(truncatingIfNeeded: rows.count &- start))
        for index in 0..<keys.hashes.count { chains.add(start, under: keys.hashes[index]) }
        if let ranges { ranges.index.add(start, values: try ranges.values.evaluateTentatively(row)) }
        let size = byteCount
        if isSpilled ? size > 1 << 20 : reservation?.allows(size) == false { try spill() }
    }

    /// Call when all the rows have been added.
    package func seal() throws {
        if isSpilled { try spill() }
        chains.seal()
        ranges?.index.seal()
    }

    var byteCount: Int { rows.count + chains.byteCount }

    /// Of two of its rows, the earlier has the lesser. It is an eighth of a size in bytes.
    @inline(__always) func rank(of match: Match) -> Int { (match.start - BytePointer(rows.start)) &>> 3 }

    private func size(at start: Int) -> Int {
        Int(UnsafeRawPointer(rows.start + start - 4).loadUnaligned(as: UInt32.self))
    }

    private func spill() throws {
        reservation?.release()
        let sorter = overflow ?? RecordSorter(monitor: monitor)
        (overflow, isSpilled) = (sorter, true)
        chains.seal()
        try chains.forEachEntry { hash, start in
            try sorter.add {
                $0.append(plain: hash)
            } payload: { payload in
                payload.append(ordered: 1 + spilledBytes + start)
                payload.append(Bytes(borrowing: rows.start + start, count: size(at: start)))
            }
        }
        spilledBytes += rows.count
        rows.release()
        chains = HashChains()
    }

    /// Visits the values of a table that has not spilled, until `visit` gives false.
    package func forEachRow(_ visit: (borrowing Row) throws -> Bool) throws {
        var start = 4
        while start < rows.count, try visit(Row(Packer.value(at: Match(start: rows.start + start).value))) {
            start += size(at: start) + 4
            try Meter.charge()
        }
    }

    /// Visits, in order, the rows whose keys may match, until `visit` gives false.
    @inline(__always)
    func forEachCandidate(for keys: JoinKeys, _ visit: (Match) throws -> Bool) rethrows -> Bool {
        guard keys.hashes.count == 1 else {
            let hashes = UnsafeBufferPointer(start: keys.hashes.start, count: keys.hashes.count)
            return try chains.items(under: hashes).allSatisfy { try visit(Match(start: rows.start + $0)) }
        }
        let (offsets, first) = (chains.items(under: keys.hashes[0]), BytePointer(rows.start))
        // One key's rows lie far apart, and asked for ahead their reads overlap.
        for index in 1..<max(1, min(offsets.count, 6)) { dsh_prefetch(first + offsets[index]) }
        for index in offsets.indices {
            if index &+ 6 < offsets.count {
                dsh_prefetch(first + offsets[index &+ 6])
                dsh_prefetch(first + offsets[index &+ 6] + 64)
            }
            guard try visit(Match(start: first + offsets[index])) else { return false }
        }
        return true
    }

    /// The rows that may lie within those bounds, in order; nil if that may be any. Where there are none, it gives the
    /// first, so that the condition raises its doubts.
    func candidates(within limits: [Value?]) -> [Match]? {
        ranges?.index.items(within: limits).map {
            ($0.isEmpty && rows.count > 0 ? [4] : $0).map { Match(start: rows.start + $0) }
        }
    }
}
