/// `group` and every aggregate, with or without `by`. It passes on one row for each group, from which the nodes of
/// its `GroupResults` read the keys and the results.
package final class GroupOperator: BlockingOperator, Mergeable {
    /// Sees what is counted, where that is one value and no list.
    package var onSingle: ((Value) throws -> Void)?

    /// Set where the rows come out of their order: the aggregator that takes the least of their `ArrivalRankNode`.
    package var rankColumn: Int? { didSet { groups.tables[0].isOutOfOrder = rankColumn != nil } }

    private let results: GroupResults
    private let keyNames: [Bytes]
    private let objectNodes: [Node]
    private let aggregators: [Aggregator]
    private let writer: GroupEntryWriter
    private let isWorker: Bool
    private let groups: GroupPartitions
    private var reservation: Reservation
    private var spill: GroupSpill?
    private var pins: [AnyObject] = []
    private var isSingle: Bool = false
    private var isEmpty: Bool = true

    /// For more rows than one batch holds. With two cores, one adds while the other scans, and partitions only cost.
    private var partitionCount: Int {
        let threads = monitor.tuning.split(blockSize: 0).threadCount
        return keyNames.isEmpty || threads <= 2 ? 1 : min(16, threads)
    }

    package init(
        keys: [(name: String, node: Node)], aggregators: [Aggregator], results: GroupResults, isWorker: Bool,
        monitor: Monitor, next: Operator
    ) {
        self.results = results
        keyNames = keys.map { Bytes($0.name) }
        objectNodes = keys.indices.map(results.key)
        self.aggregators = aggregators
        writer = GroupEntryWriter(keys: keys.map(\.node), aggregators: aggregators)
        self.isWorker = isWorker
        groups = GroupPartitions(aggregators, monitor: monitor)
        reservation = Reservation(from: monitor.budget)
        super.init(monitor: monitor, next: next)
    }

    package override func start(_ form: ResultForm) throws {
        isSingle = form == .single && onSingle != nil
        writer.removeAll()
        removeAll()
        if keyNames.isEmpty, case let only = groups.tables[0].groups {
            try only.add(.empty, hash: only.hash(of: .empty), attaching: Bytes([0, 0]))
        }
    }

    private func removeAll() {
        groups.removeAll()
        for column in groups.tables[0].columns { column.mixture = ClassMixture() }
        reservation.release()
        (spill, pins, isEmpty) = (nil, [], true)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        if isSingle { try onSingle?(row.value) }
        try writer.add(row)
        guard writer.batch.bytes.count > 32 << 10 else { return true }
        guard !isWorker else { return try writer.batch.bytes.requireRoomOnWorker() }
        if isEmpty { groups.divide(into: partitionCount) }
        try flush()
        return true
    }

    package override func take(rowCount: Int) -> Bool {
        guard keyNames.isEmpty, aggregators.isEmpty else { return false }
        writer.batch.bareCount = rowCount
        return true
    }

    package override func take(_ chunk: Chunk) throws -> Bool {
        try writer.add(chunk)
    }

    private func flush() throws {
        writer.seal()
        try add(writer.batch, isOwn: false)
        writer.removeAll()
    }

    private func add(_ batch: GroupBatch, isOwn: Bool) throws {
        if batch.bareCount > 0 { groups.tables[0].groups[0].count += batch.bareCount }
        guard batch.offsets.count > 0 else { return }
        pins += batch.pins
        isEmpty = false
        if let spill { return try spill.add(batch) }
        try groups.add(batch, isOwn: isOwn)
        // One group is one value, which no file can hold a part of.
        guard !keyNames.isEmpty, !reservation.allows(groups.byteCount) else { return }
        guard rankColumn == nil else { throw WrongGuess() }
        spill = try GroupSpill(of: groups, writer: writer, monitor: monitor)
        writer.removeAll()
    }

    package override func finish() throws {
        try flush()
        defer { removeAll() }
        try rankColumn.map(groups.putInOrder) ?? groups.putInOrder()
        var mixtures = aggregators.indices.map(groups.takeMixture)
        try next.start(keyNames.isEmpty ? .single : .list)
        results.firstOrdinal = 0
        if let spill, case let later = GroupPartitions(aggregators, monitor: monitor) {
            try spill.drain(through: later, visit: pass)
            for index in mixtures.indices { mixtures[index].merge(later.takeMixture(ofColumn: index)) }
        } else {
            _ = try pass(groups)
        }
        for (aggregator, mixture) in zip(aggregators, mixtures) where !aggregator.gathers {
            try mixture.report(to: aggregator.watch)
        }
        try next.finish()
    }

    private func pass(_ groups: GroupPartitions) throws -> Bool {
        try groups.seal()
        let (first, count, needsObjects) = (results.firstOrdinal, groups.groupCount, results.needsObjects)
        results.groups = groups
        defer { (results.groups, results.firstOrdinal) = (nil, first + count) }
        return try emit(count: count, rowSize: groups.byteCount / max(1, count)) { range, sender in
            guard let sender = sender as? GroupOperator else { return true }
            (sender.results.groups, sender.results.firstOrdinal) = (groups, first)
            return try sender.push(groups: range.lowerBound + first..<range.upperBound + first, asObjects: needsObjects)
        }
    }

    private func push(groups ordinals: Range<Int>, asObjects: Bool) throws -> Bool {
        var row = Row(.null)
        for ordinal in ordinals {
            row.place.ordinal = ordinal
            if asObjects { row.value = try object(of: row) }
            do {
                guard try next.push(row) else { return false }
            } catch {
                throw keyNames.isEmpty ? error : row.with(try object(of: row)).naming(error)
            }
        }
        return true
    }

    private func object(of row: borrowing Row) throws -> Value {
        var members = Members(zip(keyNames, try objectNodes.evaluate(row)).map { ($0, $1) })
        if members[Bytes("count")] == nil { members[Bytes("count")] = try results.count.evaluate(row) }
        return .object(members)
    }

    package func takePartial() -> AnyObject {
        writer.seal()
        let batch = writer.batch.handedOver()
        batch.divide(into: partitionCount)
        writer.removeAll()
        return batch
    }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) throws -> Bool {
        if isEmpty { groups.divide(into: partitionCount) }
        try flush()
        if let batch = partial as? GroupBatch { try add(batch, isOwn: true) }
        return true
    }
}
