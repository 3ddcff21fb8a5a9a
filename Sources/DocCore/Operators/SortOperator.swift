/// A stable sort of all the rows, by the bytes of their keys. With no terms, it reverses them.
package final class SortOperator: BlockingOperator, Mergeable {
    package struct Term {
        package let node: Node
        package let isDescending: Bool
        package let watch: OrderWatch

        package init(node: Node, isDescending: Bool, watch: OrderWatch) {
            self.node = node
            self.isDescending = isDescending
            self.watch = watch
        }
    }

    /// Only the first rows of each group are wanted.
    package struct PerGroup {
        package let keys: [Node]
        package let count: Int

        package init(keys: [Node], count: Int) {
            self.keys = keys
            self.count = count
        }
    }

    /// Records that have not reached the sorter yet. With `PerGroup`, each is followed by its group's key.
    private final class Batch {
        let records: ByteBuffer = ByteBuffer()
        var mixtures: [ClassMixture] = []
        var pins: [AnyObject] = []
        var largestParked: Int = 0
    }

    private let terms: [Term]
    private let nodes: NodeList
    private var directions: FlatArray<Bool> = FlatArray()
    private let groupKeys: NodeList
    private let keeper: RowKeeper
    private let isWorker: Bool
    private let packer: Packer = Packer()
    /// Its records are handed over. A subquery's sort on a worker finishes by itself.
    private var givesPartials: Bool = false
    private let sorter: RecordSorter
    private let leaders: GroupLeaders?
    private let records: ByteBuffer = ByteBuffer()
    private var mixtures: [ClassMixture] = []
    /// Counts down, as the key of each row that is to be reversed.
    private var countdown: Int = .max

    package init(
        _ terms: [Term], perGroup: PerGroup?, keeper: RowKeeper, isWorker: Bool, monitor: Monitor, next: Operator
    ) {
        self.terms = terms
        nodes = NodeList(terms.map(\.node))
        for term in terms { directions.append(term.isDescending) }
        groupKeys = NodeList(perGroup?.keys ?? [])
        leaders = perGroup.map { GroupLeaders(count: $0.count, budget: monitor.budget) }
        self.keeper = keeper
        self.isWorker = isWorker
        sorter = RecordSorter(monitor: monitor)
        super.init(monitor: monitor, next: next)
    }

    @inline(__always) private var reverses: Bool { nodes.count == 0 }

    package override func start(_ form: ResultForm) {
        records.truncate()
        sorter.removeAll()
        leaders?.removeAll()
        (mixtures, packer.pins) = (terms.map { _ in ClassMixture() }, [])
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        try records.appendRecord { key in
            if reverses { key.append(ordered: 0) }
            for term in 0..<nodes.count {
                if let token = try nodes.token(term, of: row) {
                    mixtures[term].note(
                        token.value, class: SortKeyText.append(token, isDescending: directions[term], to: key))
                } else {
                    try appendValue(ofTerm: term, in: row)
                }
            }
        } payload: {
            keeper.pack(row, by: packer, to: $0)
        }
        if groupKeys.count > 0 {
            try records.appendRecord { key in
                for index in 0..<groupKeys.count {
                    try KeyText.append(index, among: groupKeys, of: row, to: key)
                }
            } payload: { _ in
            }
        }
        guard !givesPartials else { return try records.requireRoomOnWorker() }
        try take(records, firstOrdinal: 0)
        records.truncate()
        return true
    }

    @inline(never)
    private func appendValue(ofTerm term: Int, in row: borrowing Row) throws {
        let value = try nodes.with(term) { try $0.evaluate(row) }
        mixtures[term].note(value, class: SortKeyText.append(value, isDescending: directions[term], to: records))
    }

    private func take(_ records: ByteBuffer, firstOrdinal: Int) throws {
        if let leaders, leaders.groups.outgrowsCache { leaders.prefetch(for: records) }
        var offset = 0
        while offset < records.count {
            let record = SortRecord(start: records.start + offset)
            var payload = record.payload.start
            let ordinalOffset = payload - BytePointer(records.start)
            records.overwrite(at: ordinalOffset, with: payload.take(Int.self) &+ firstOrdinal)
            if reverses {
                countdown &-= 1
                records.overwrite(at: offset &+ SortRecord.headerSize, with: countdown.bigEndian)
            }
            offset &+= record.bytes.count
            if let leaders {
                let group = SortRecord(start: records.start + offset)
                offset &+= group.bytes.count
                guard try leaders.admits(rank: record.rank(at: 0), in: group.key) else { continue }
            }
            try sorter.add(record)
        }
    }

    package override func finish() throws {
        defer { packer.pins = [] }
        leaders?.removeAll()
        for (term, mixture) in zip(terms, mixtures) { try mixture.report(to: term.watch) }
        try next.start(.list)
        let source = try keeper.source()
        try sorter.drainBatches { batch in
            try emit(count: batch.count, rowSize: (batch.byteCount / max(1, batch.count)) + keeper.largestParked) {
                range, sender in
                guard let source, let sender = sender as? SortOperator else {
                    for index in range
                    where try !sender.next.pushNamingErrors(Packer.row(at: batch[index].payload.start)) { return false }
                    return true
                }
                return try sender.keeper.forEach(
                    of: range.map { Packer.row(at: batch[$0].payload.start) }, from: source, onWorker: sender.isWorker
                ) {
                    try sender.next.pushNamingErrors($0)
                }
            }
        }
        try next.finish()
    }

    package func beginPartials() {
        givesPartials = true
    }

    package func takePartial() -> AnyObject {
        let batch = Batch()
        batch.records.append(records.borrowed)
        (batch.mixtures, batch.pins, batch.largestParked) = (mixtures, packer.pins, keeper.largestParked)
        start(.list)
        return batch
    }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) throws -> Bool {
        guard let batch = partial as? Batch else { return true }
        for index in terms.indices { mixtures[index].merge(batch.mixtures[index]) }
        packer.pins += batch.pins
        keeper.largestParked = max(keeper.largestParked, batch.largestParked)
        try take(batch.records, firstOrdinal: firstOrdinal)
        return true
    }
}

/// The ranks of the best few rows of each group so far. A row that ranks behind them all need not be held.
private final class GroupLeaders {
    private let count: Int
    let groups: KeyTable
    private var hashes: FlatArray<UInt64> = FlatArray()
    private var reservation: Reservation

    init(count: Int, budget: MemoryBudget) {
        self.count = count
        groups = KeyTable(stateSize: (count + 1) / 2 * 16)
        reservation = Reservation(from: budget)
    }

    func removeAll() {
        groups.removeAll()
        reservation.release()
    }

    func prefetch(for records: ByteBuffer) {
        hashes.removeAll()
        var offset = 0
        while offset < records.count {
            let group = SortRecord(
                start: records.start + offset + SortRecord(start: records.start + offset).bytes.count)
            hashes.append(groups.hash(of: group.key))
            groups.prefetchCell(hashes[hashes.count &- 1])
            offset = group.start + group.bytes.count - BytePointer(records.start)
        }
        for index in 0..<hashes.count { groups.prefetchRecord(hashes[index]) }
    }

    func admits(rank: UInt64, in key: Bytes) throws -> Bool {
        let hash = groups.hash(of: key)
        guard
            let position = try groups.find(key, hash: hash)
                ?? (reservation.allows(groups.byteCount * 4) ? groups.add(key, hash: hash) : nil)
        else { return true }
        let group = groups[position]
        let ranks = group.state.assumingMemoryBound(to: UInt64.self)
        if group.count < count { group.count += 1 } else if rank >= ranks[count - 1] { return rank == ranks[count - 1] }
        var index = group.count - 1
        while index > 0, ranks[index - 1] > rank { (ranks[index], index) = (ranks[index - 1], index - 1) }
        ranks[index] = rank
        return true
    }
}

extension ByteBuffer {
    /// For what a worker makes of one chunk. Where rows multiply, they are better taken one by one.
    @inline(__always)
    func requireRoomOnWorker() throws -> Bool {
        guard count <= 8 << 20 else { throw NeedsOrder() }
        return true
    }
}
