/// `group` and every aggregate, with or without `by`. It passes on one row for each group, from which the nodes of
/// its `GroupResults` read the keys and the results.
package final class GroupOperator: BlockingOperator, Mergeable {
    /// Sees what is counted, where that is one value and no list.
    package var onSingle: ((Value) throws -> Void)?

    private let results: GroupResults
    private let keyNames: [Bytes]
    private let objectNodes: [Node]
    private let aggregators: [Aggregator]
    private let writer: GroupEntryWriter
    private let isWorker: Bool
    private let table: GroupTable
    private var reservation: Reservation
    private var spill: GroupSpill?
    private var pins: [AnyObject] = []
    private var isSingle: Bool = false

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
        table = GroupTable(aggregators)
        reservation = Reservation(from: monitor.budget)
        super.init(monitor: monitor, next: next)
    }

    package override func start(_ form: ResultForm) throws {
        isSingle = form == .single && onSingle != nil
        writer.removeAll()
        removeAll()
        if keyNames.isEmpty {
            try table.groups.add(.empty, hash: table.groups.hash(of: .empty), attaching: Bytes([0, 0]))
        }
    }

    private func removeAll() {
        table.removeAll()
        for column in table.columns { column.mixture = ClassMixture() }
        reservation.release()
        (spill, pins) = (nil, [])
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        if isSingle { try onSingle?(row.value) }
        try writer.add(row)
        guard writer.batch.bytes.count > 32 << 10 else { return true }
        guard !isWorker else { return try writer.batch.bytes.requireRoomOnWorker() }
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
        try add(writer.batch)
        writer.removeAll()
    }

    private func add(_ batch: GroupBatch) throws {
        if batch.bareCount > 0 { table.groups[0].count += batch.bareCount }
        pins += batch.pins
        if let spill { return try spill.add(batch) }
        try table.add(batch)
        // One group is one value, which no file can hold a part of.
        guard !keyNames.isEmpty, !reservation.allows(table.byteCount) else { return }
        spill = try GroupSpill(of: table, writer: writer, monitor: monitor)
        writer.removeAll()
    }

    package override func finish() throws {
        try flush()
        defer { removeAll() }
        var tables = [table]
        try next.start(keyNames.isEmpty ? .single : .list)
        results.firstOrdinal = 0
        if let spill {
            tables.append(GroupTable(aggregators))
            try spill.drain(through: tables[1], visit: pass)
        } else {
            _ = try pass(table)
        }
        for (index, aggregator) in aggregators.enumerated() where !aggregator.gathers {
            try tables.reduce(into: ClassMixture()) { $0.merge($1.columns[index].mixture) }.report(to: aggregator.watch)
        }
        try next.finish()
    }

    private func pass(_ table: GroupTable) throws -> Bool {
        table.seal()
        let (first, count, needsObjects) = (results.firstOrdinal, table.groups.count, results.needsObjects)
        results.table = table
        defer { (results.table, results.firstOrdinal) = (nil, first + count) }
        return try emit(count: count, rowSize: table.byteCount / max(1, count)) { range, sender in
            guard let sender = sender as? GroupOperator else { return true }
            (sender.results.table, sender.results.firstOrdinal) = (table, first)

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
        let (own, batch) = (writer.batch, GroupBatch())
        batch.bytes.append(own.bytes.borrowed)
        batch.offsets = FlatArray(repeating: 0, count: own.offsets.count)
        batch.offsets.start.update(from: own.offsets.start, count: own.offsets.count)
        (batch.pins, batch.bareCount) = (own.pins, own.bareCount)
        writer.removeAll()
        return batch
    }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) throws -> Bool {
        try flush()
        if let batch = partial as? GroupBatch { try add(batch) }
        return true
    }
}
