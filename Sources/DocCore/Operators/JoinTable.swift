/// One row's keys for a join, packed, with the hashes under which its matches lie.
final class JoinKeys {
    private static let combinationLimit: Int = 10_000

    let packed: ByteBuffer = ByteBuffer()
    /// One for each way to take a value from every key; none if a key is null.
    private(set) var hashes: FlatArray<UInt64> = FlatArray()
    /// Among all the keys that it has read.
    private(set) var paddedWidths: PaddedWidths = PaddedWidths()
    private let nodes: NodeList

    init(_ nodes: [Node]) {
        self.nodes = NodeList(nodes)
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

    /// Takes these keys in place of a row's.
    func set(_ keys: [Value]) throws {
        packed.truncate()
        hashes.removeAll()
        hashes.append(0)
        for key in keys { try add(key) }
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
        var own: Set<UInt64> = key.isNull ? [] : [Hashing.hash(key)]
        if key.isList { key.forEachLeaf { if !$0.isNull { own.insert(Hashing.hash($0)) } } }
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

    private struct Link: BitwiseCopyable {
        let row: Int
        let size: UInt32
        /// Plus one; 0 at the end.
        var next: UInt32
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
    /// Each record's count is its first link plus one, and its state the last.
    private let buckets: KeyTable = KeyTable(stateSize: 16)
    private var links: FlatArray<Link> = FlatArray()
    private let rows: ByteBuffer = ByteBuffer()
    private var spilledBytes: Int = 0
    private let packer: Packer = Packer()

    package init(keys: [Node], maySpill: Bool, monitor: Monitor) {
        self.keys = JoinKeys(keys)
        self.monitor = monitor
        reservation = maySpill && !keys.isEmpty ? Reservation(from: monitor.budget) : nil
    }

    /// Gives the body a hash as the bytes of a key.
    @inline(__always)
    private static func withKey<Result>(_ hash: UInt64, _ body: (Bytes) throws -> Result) rethrows -> Result {
        try withUnsafePointer(to: (hash, 0 as UInt64, 0 as UInt64)) {
            try body(Bytes(borrowing: UnsafeRawPointer($0).assumingMemoryBound(to: UInt8.self), count: 8))
        }
    }

    package func add(_ row: borrowing Row) throws {
        try keys.read(row)
        guard keys.hashes.count > 0 else { return }
        if sample.isEmpty { sample = JoinKeys.values(keys.packed.borrowed).map { $0.kept() } }
        let start = rows.count
        rows.append(plain: UInt32(truncatingIfNeeded: keys.packed.count))
        rows.append(keys.packed.borrowed)
        packer.pack(row.value, to: rows)
        for index in 0..<keys.hashes.count {
            let hash = keys.hashes[index]
            links.append(Link(row: start, size: UInt32(truncatingIfNeeded: rows.count - start), next: 0))
            let bucket = try Self.withKey(hash) {
                buckets[try buckets.find($0, hash: hash) ?? buckets.add($0, hash: hash)]
            }
            let last = bucket.state.assumingMemoryBound(to: Int.self)
            if bucket.count == 0 { bucket.count = links.count } else { links[last.pointee].next = UInt32(links.count) }
            last.pointee = links.count - 1
        }
        let size = rows.count + links.byteCount + buckets.byteCount
        if isSpilled ? size > 1 << 20 : reservation?.allows(size) == false { try spill() }
    }

    /// Call when all the rows have been added.
    package func seal() throws {
        if isSpilled { try spill() }
    }

    private func spill() throws {
        reservation?.release()
        let sorter = overflow ?? RecordSorter(monitor: monitor)
        (overflow, isSpilled) = (sorter, true)
        for number in 0..<buckets.count {
            var next = buckets[number].count
            while next > 0, case let link = links[next - 1] {
                try sorter.add {
                    $0.append(buckets.key(of: buckets[number]))
                } payload: { payload in
                    payload.append(ordered: 1 + spilledBytes + link.row)
                    payload.append(Bytes(borrowing: rows.start + link.row, count: Int(link.size)))
                }
                next = Int(link.next)
            }
        }
        spilledBytes += rows.count
        rows.release()
        links.removeAll()
        buckets.removeAll()
    }

    /// Visits, in order, the rows whose keys may match, until `visit` gives false.
    @inline(__always)
    func forEachCandidate(for keys: JoinKeys, _ visit: (Match) throws -> Bool) rethrows -> Bool {
        guard keys.hashes.count == 1 else {
            return try candidates(for: keys).allSatisfy { try visit(Match(start: rows.start + $0)) }
        }
        var next = firstLink(under: keys.hashes[0])
        while next > 0 {
            guard try visit(Match(start: rows.start + links[next &- 1].row)) else { return false }
            next = Int(links[next &- 1].next)
        }
        return true
    }

    @inline(__always)
    private func firstLink(under hash: UInt64) -> Int {
        Self.withKey(hash) { buckets.find($0, hash: hash) }.map { buckets[$0].count } ?? 0
    }

    private func candidates(for keys: JoinKeys) -> [Int] {
        var found: Set<Int> = []
        for index in 0..<keys.hashes.count {
            var next = firstLink(under: keys.hashes[index])
            while next > 0 {
                found.insert(links[next - 1].row)
                next = Int(links[next - 1].next)
            }
        }
        return found.sorted()
    }
}
