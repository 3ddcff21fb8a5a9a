/// A window's rows once they do not fit in memory. It sorts the functions' operands by group, works each group out,
/// and sorts the results back among the rows. Only one group's operands need fit.
final class SpilledWindow {
    private let functions: [WindowFunction]
    private let monitor: Monitor
    private let packer: Packer = Packer()
    private let byGroup: RecordSorter
    /// For each position, its results and then its row.
    private let byPosition: RecordSorter
    private var count: Int = 0

    init(_ functions: [WindowFunction], monitor: Monitor) {
        (self.functions, self.monitor) = (functions, monitor)
        (byGroup, byPosition) = (RecordSorter(monitor: monitor), RecordSorter(monitor: monitor))
    }

    /// The record has the packed row, and from `operandsStart` on the packed operands.
    func add(key: Bytes, record: Bytes, operandsStart: Int) throws {
        try byGroup.add {
            $0.append(key)
        } payload: { payload in
            payload.append(plain: count)
            payload.append(record.slice(operandsStart..<record.count))
        }
        try byPosition.add {
            $0.append(ordered: count * 2 + 1)
        } payload: {
            $0.append(record.slice(0..<operandsStart))
        }
        count += 1
    }

    private func workOut(group: ByteBuffer) throws {
        var (positions, columns) = ([Int](), functions.map { _ in [Value]() })
        var position = BytePointer(group.start)
        while position < group.start + group.count {
            positions.append(position.take(Int.self))
            for index in columns.indices { columns[index].append(Packer.takeValue(&position)) }
        }
        for index in columns.indices {
            columns[index] = try functions[index].results(for: columns[index], monitor: monitor)
        }
        for (index, position) in positions.enumerated() {
            try monitor.check(atTurn: index)
            try byPosition.add {
                $0.append(ordered: position * 2)
            } payload: { payload in
                for column in columns { packer.pack(column[index], to: payload) }
            }
        }
        group.truncate()
    }

    /// Visits each packed row with its position and its packed results, until `visit` gives false.
    func drain(_ visit: (_ row: BytePointer, _ position: Int, _ results: BytePointer) throws -> Bool) throws {
        let (key, held) = (ByteBuffer(), ByteBuffer())
        try byGroup.drain { record in
            if key.borrowed != record.key {
                if held.count > 0 { try workOut(group: held) }
                key.truncate()
                key.append(record.key)
            }
            held.append(record.payload)
            return true
        }
        if held.count > 0 { try workOut(group: held) }
        try byPosition.drain { record in
            let (position, isRow) = record.key.start.orderedNumber().quotientAndRemainder(dividingBy: 2)
            guard isRow == 0 else { return try visit(record.payload.start, position, held.start) }
            held.truncate()
            held.append(record.payload)
            return true
        }
    }
}
