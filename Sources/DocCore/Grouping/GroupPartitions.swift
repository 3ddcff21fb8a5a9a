/// All the groups of a grouping, in tables by the hashes of their keys, so that each core can add to one of its own.
///
/// While the tables are small, a batch is added at once by whoever merges it. Past that, batches are collected, and
/// then added on every core. Either way each table gets its entries in the rows' order.
final class GroupPartitions {
    struct Location: BitwiseCopyable {
        let partition: UInt32
        let number: UInt32
    }

    private(set) var tables: [GroupTable]
    /// Of the groups in order of first appearance, from `putInOrder` on. It is empty for the order of a single table.
    private(set) var locations: FlatArray<Location> = FlatArray()
    private let aggregators: [Aggregator]
    private let monitor: Monitor
    private var waiting: [(batch: GroupBatch, firstTurn: Int)] = []
    private var waitingBytes: Int = 0
    private var entryCount: Int = 0

    init(_ aggregators: [Aggregator], monitor: Monitor) {
        (self.aggregators, self.monitor, tables) = (aggregators, monitor, [GroupTable(aggregators)])
    }

    var groupCount: Int { tables.reduce(0) { $0 + $1.groups.count } }
    var byteCount: Int { tables.reduce(waitingBytes) { $0 + $1.byteCount } }

    /// Whether its tables are worth a core each. The more cores make batches, the sooner one thread falls behind.
    private var isLarge: Bool { byteCount * tables.count > 24 << 20 || monitor.tuning.split != nil }

    /// Call while it is empty.
    func divide(into count: Int) {
        while tables.count < count { tables.append(GroupTable(aggregators)) }
        for table in tables { table.isOutOfOrder = tables[0].isOutOfOrder }
    }

    func removeAll() {
        tables.removeLast(tables.count - 1)
        tables[0].removeAll()
        locations.removeAll()
        (waiting, waitingBytes, entryCount) = ([], 0, 0)
    }

    /// What the values of a column have been like since this was last asked.
    func takeMixture(ofColumn index: Int) -> ClassMixture {
        ClassMixture(joining: tables.map { exchange(&$0.columns[index].mixture, with: ClassMixture()) })
    }

    /// It may hold on to a batch that `isOwn`.
    func add(_ batch: GroupBatch, isOwn: Bool = false, startsGroups: Bool = true) throws {
        guard tables.count > 1 else { return try tables[0].add(batch.all, startsGroups: startsGroups) }
        let firstTurn = entryCount
        entryCount += batch.offsets.count
        batch.divide(into: tables.count)
        guard isOwn, startsGroups, isLarge else {
            try addWaiting()
            for (partition, table) in tables.enumerated() {
                try table.add(
                    batch.share(partition, of: tables.count), firstTurn: firstTurn, startsGroups: startsGroups)
            }
            return
        }
        waiting.append((batch, firstTurn))
        waitingBytes += batch.bytes.count
        if waitingBytes > tables.count * (monitor.tuning.split?.chunkSize ?? 1 << 20) { try addWaiting() }
    }

    func addWaiting() throws {
        guard !waiting.isEmpty else { return }
        defer { (waiting, waitingBytes) = ([], 0) }
        try Scheduler.map(partitions: tables.count, threads: tables.count) { partition in
            for (batch, firstTurn) in waiting {
                try tables[partition].add(batch.share(partition, of: tables.count), firstTurn: firstTurn)
            }
        }
    }

    /// Call once no group will be added. A group's position is the count of the first entries before its own.
    func putInOrder() throws {
        try addWaiting()
        guard tables.count > 1, locations.count == 0 else { return }
        let words = FlatArray<(firsts: UInt64, before: Int)>(repeating: (0, 0), count: entryCount / 64 + 1)
        for table in tables {
            for number in 0..<table.firstTurns.count {
                words[table.firstTurns[number] &>> 6].firsts |= 1 &<< UInt64(table.firstTurns[number])
            }
        }
        for index in 1..<words.count {
            words[index].before = words[index - 1].before + words[index - 1].firsts.nonzeroBitCount
        }
        locations = FlatArray(repeating: Location(partition: 0, number: 0), count: groupCount)
        for (partition, table) in tables.enumerated() {
            for number in 0..<table.firstTurns.count {
                let (turn, word) = (table.firstTurns[number], words[table.firstTurns[number] &>> 6])
                locations[word.before &+ (word.firsts & (1 &<< UInt64(turn) &- 1)).nonzeroBitCount] = Location(
                    partition: UInt32(truncatingIfNeeded: partition), number: UInt32(truncatingIfNeeded: number))
            }
        }
    }

    /// Instead of first appearance, the results of a column of short numbers give the order.
    func putInOrder(byColumn index: Int) throws {
        try putInOrder()
        let offset = tables[0].columns[index].offset
        let ranked = (0..<groupCount).map(location).map { location in
            let record = tables[Int(location.partition)].groups[Int(location.number)]
            return (rank: Tally(at: record.state + offset).first.digits, location: location)
        }
        locations.removeAll()
        for (_, location) in ranked.sorted(by: { $0.rank < $1.rank }) { locations.append(location) }
    }

    /// Makes the results ready to be read.
    func seal() throws {
        try putInOrder()
        guard tables.count > 1 else { return tables[0].seal() }
        Scheduler.map(partitions: tables.count, threads: isLarge ? tables.count : 1) { tables[$0].seal() }
    }

    /// Of the group at a position in the order.
    @inline(__always)
    func location(_ position: Int) -> Location {
        locations.count == 0
            ? Location(partition: 0, number: UInt32(truncatingIfNeeded: position)) : locations[position]
    }

    /// Nil if the entry's group is not here.
    func location(of entry: GroupEntry) -> Location? {
        let partition = entry.partition(of: tables.count)
        let groups = tables[partition].groups
        return groups.find(entry.key, hash: entry.header.hash).map {
            Location(partition: UInt32(partition), number: UInt32(groups[$0].number))
        }
    }
}
