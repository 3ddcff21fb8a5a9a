/// Takes over when the groups have outgrown their share of the memory. The tables then get no new groups. The entries
/// that they cannot take are sorted, first by key to bring each group together, and then by where the group first came.
final class GroupSpill {
    private let full: GroupPartitions
    /// Where they hold values: the positions of the groups, by partition and number.
    private var positions: [[Int]] = []
    /// The groups hold values, so even those in the table take no more entries.
    private let holdsValues: Bool
    private let byKey: RecordSorter
    private let byGroup: RecordSorter
    /// Numbers the entries of new groups. It starts after the numbers of the table's groups.
    private var sequence: Int
    private var pins: [AnyObject] = []

    init(of full: GroupPartitions, writer: GroupEntryWriter, monitor: Monitor) throws {
        try full.putInOrder()
        self.full = full
        holdsValues = full.tables[0].columns.contains(where: \.holdsValues)
        (byKey, byGroup) = (RecordSorter(monitor: monitor), RecordSorter(monitor: monitor))
        sequence = full.groupCount
        guard holdsValues else { return }
        func setAside(_ number: Int, in partition: Int, _ held: (aggregator: Int, value: Value)?) throws {
            let groups = full.tables[partition].groups
            writer.removeAll()
            try writer.add(key: groups.key(of: groups[number]), holding: held)
            writer.seal()
            pins += writer.batch.pins
            try add(writer.batch[0], toGroup: positions[partition][number])
        }
        positions = full.tables.map { _ in [] }
        for position in 0..<sequence {
            let location = full.location(position)
            positions[Int(location.partition)].append(position)
            try setAside(Int(location.number), in: Int(location.partition), nil)
        }
        for (partition, table) in full.tables.enumerated() {
            try table.drainValues { try setAside($0, in: partition, ($1, $2)) }
        }
    }

    func add(_ batch: GroupBatch) throws {
        if !holdsValues { try full.add(batch, startsGroups: false) }
        for index in 0..<batch.offsets.count {
            guard let location = full.location(of: batch[index]) else {
                try addToNewGroup(batch[index])
                continue
            }
            if holdsValues { try add(batch[index], toGroup: positions[Int(location.partition)][Int(location.number)]) }
        }
    }

    private func add(_ entry: GroupEntry, toGroup group: Int) throws {
        try byGroup.add {
            $0.append(ordered: group)
        } payload: {
            $0.append(entry.bytes)
        }
    }

    /// The hash comes first, because keys mostly start alike.
    private func addToNewGroup(_ entry: GroupEntry) throws {
        try byKey.add { key in
            key.append(plain: entry.header.hash)
            key.append(entry.key)
        } payload: { payload in
            payload.append(plain: sequence)
            payload.append(entry.bytes)
        }
        sequence += 1
    }

    /// Visits all the groups, some at a time and in order, until `visit` gives false. `table` is empty and undivided.
    func drain(through table: GroupPartitions, visit: (GroupPartitions) throws -> Bool) throws {
        let knownCount = full.groupCount
        if !holdsValues {
            guard try visit(full) else { return }
            full.removeAll()
        }
        let latestKey = ByteBuffer()
        var group = -1
        try byKey.drain { record in
            var payload = record.payload.start
            let sequence = payload.take(Int.self)
            if group < 0 || latestKey.borrowed != record.key {
                latestKey.truncate()
                latestKey.append(record.key)
                group = sequence
            }
            try add(GroupEntry(start: payload), toGroup: group)
            return true
        }
        let batch = GroupBatch()
        var isWanted = true
        group = -1
        try byGroup.drain { record in
            let number = record.key.start.orderedNumber()
            if batch.bytes.count > 64 << 10 {
                try table.add(batch)
                batch.removeAll()
            }
            if number != group, table.byteCount > 4 << 20 {
                try table.add(batch)
                batch.removeAll()
                isWanted = try visit(table)
                table.removeAll()
            }
            if number != group, number < knownCount, case let location = full.location(number) {
                try table.tables[0].adopt(Int(location.number), from: full.tables[Int(location.partition)])
            }
            group = number
            batch.append(GroupEntry(start: record.payload.start))
            return isWanted
        }
        try table.add(batch)
        if isWanted { _ = try visit(table) }
    }
}
