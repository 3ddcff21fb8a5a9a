/// Takes over when the groups have outgrown their share of the memory. The table then gets no new groups. The entries
/// that it cannot take are sorted, first by key to bring each group together, and then by where the group first came.
final class GroupSpill {
    private let full: GroupTable
    /// The groups hold values, so even those in the table take no more entries.
    private let holdsValues: Bool
    private let byKey: RecordSorter
    private let byGroup: RecordSorter
    /// Numbers the entries of new groups. It starts after the numbers of the table's groups.
    private var sequence: Int
    private var pins: [AnyObject] = []

    init(of full: GroupTable, writer: GroupEntryWriter, monitor: Monitor) throws {
        self.full = full
        holdsValues = full.columns.contains(where: \.holdsValues)
        (byKey, byGroup) = (RecordSorter(monitor: monitor), RecordSorter(monitor: monitor))
        sequence = full.groups.count
        guard holdsValues else { return }
        func setAside(_ group: Int, _ held: (aggregator: Int, value: Value)?) throws {
            writer.removeAll()
            try writer.add(key: full.groups.key(of: full.groups[group]), holding: held)
            writer.seal()
            pins += writer.batch.pins
            try add(writer.batch[0], toGroup: group)
        }
        for group in 0..<full.groups.count { try setAside(group, nil) }
        try full.drainValues { try setAside($0, ($1, $2)) }
    }

    func add(_ batch: GroupBatch) throws {
        guard holdsValues else { return try full.add(batch, refuse: addToNewGroup) }
        for index in 0..<batch.offsets.count {
            let entry = batch[index]
            if let position = full.groups.find(entry.key, hash: entry.header.hash) {
                try add(entry, toGroup: full.groups[position].number)
            } else {
                try addToNewGroup(entry)
            }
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

    /// Visits tables that have all the groups between them, in order, until `visit` gives false. `table` is empty.
    func drain(through table: GroupTable, visit: (GroupTable) throws -> Bool) throws {
        let knownCount = full.groups.count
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
            if number != group, number < knownCount { try table.adopt(number, from: full) }
            group = number
            batch.append(GroupEntry(start: record.payload.start))
            return isWanted
        }
        try table.add(batch)
        if isWanted { _ = try visit(table) }
    }
}
