import CDocScan
import DocBase

/// A window's rows by their groups. It puts each function's results in the place of its operands.
final class WindowPartitions {
    /// Fewer rows are not worth a thread.
    private static let leastPartitionSize: Int = 1 << 14

    private let rows: WindowOperator.Rows
    /// The rows' positions, with those of each group together.
    private let order: FlatArray<UInt32>
    /// Where each group starts in `order`, and then the end.
    private let starts: FlatArray<Int>

    /// A group's record has the count of its rows, and `numbers` has each row's group.
    init(of rows: WindowOperator.Rows, in groups: KeyTable, numbered numbers: borrowing FlatArray<UInt32>) {
        self.rows = rows
        order = FlatArray<UInt32>(repeating: 0, count: numbers.count)
        starts = FlatArray(repeating: 0, count: groups.count + 1)
        // A group's entry moves from its start to its end, and is then the start of the next.
        var start = 0
        for number in 0..<groups.count { (starts[number &+ 1], start) = (start, start &+ groups[number].count) }
        for index in 0..<numbers.count {
            order[starts[Int(numbers[index]) &+ 1]] = UInt32(truncatingIfNeeded: index)
            starts[Int(numbers[index]) &+ 1] &+= 1
        }
    }

    /// Returns what each partition has packed, by its number.
    func workOut(_ functions: [WindowFunction], monitor: Monitor) throws -> [WindowCalculator.Results] {
        let (groupCount, threads) = (starts.count - 1, monitor.tuning.split(blockSize: 0).threadCount)
        let worthwhile = monitor.tuning.split == nil ? order.count / Self.leastPartitionSize : groupCount
        let count = max(1, min(threads * 8, groupCount, worthwhile))
        let partitions = try Scheduler.map(partitions: count, threads: threads) { partition in
            var calculator = WindowCalculator(partition: partition)
            var left: [(column: Int, group: Int)] = []
            for (column, function) in functions.enumerated() {
                for group in groupCount * partition / count..<groupCount * (partition + 1) / count {
                    try load(group, column: column, of: functions.count, into: &calculator)
                    if try calculator.apply(function) {
                        store(group, column: column, of: functions.count, from: calculator)
                    } else {
                        left.append((column, group))
                    }
                }
            }
            return (results: calculator.results, left: left)
        }
        // The general way may raise doubts and errors, and so keeps to this thread and to the groups' order.
        var calculator = WindowCalculator(partition: count)
        for (column, function) in functions.enumerated() {
            for case (column, let group) in partitions.lazy.flatMap(\.left) {
                try load(group, column: column, of: functions.count, into: &calculator)
                try applyInGeneral(function, by: &calculator, monitor: monitor)
                store(group, column: column, of: functions.count, from: calculator)
            }
        }
        return partitions.map(\.results) + [calculator.results]
    }

    private func load(_ group: Int, column: Int, of width: Int, into calculator: inout WindowCalculator) throws {
        let (cells, records, members) = (rows.cells.start, rows.starts.start, starts[group]..<starts[group &+ 1])
        let (order, rowCount) = (order.start, order.count)
        try Meter.charge(members.count)
        calculator.cells.removeAll()
        calculator.selves.removeAll()
        for position in members {
            if position &+ 16 < rowCount, case let later = Int(order[position &+ 16]) {
                dsh_prefetch(cells + later &* width)
                dsh_prefetch(records + later)
            }
            let (row, cell) = (Int(order[position]), cells[Int(order[position]) &* width &+ column])
            calculator.cells.append(cell)
            calculator.selves.append(WindowCell(.operand, digits: records[row] &+ Int(cell.offset)))
        }
    }

    private func store(_ group: Int, column: Int, of width: Int, from calculator: borrowing WindowCalculator) {
        let (cells, members) = (rows.cells.start, order.start + starts[group])
        for index in 0..<calculator.cells.count {
            cells[Int(members[index]) &* width &+ column] = calculator.cells[index]
        }
    }

    private func applyInGeneral(_ function: WindowFunction, by calculator: inout WindowCalculator, monitor: Monitor)
        throws
    {
        let records = rows.records.start
        let values = (0..<calculator.selves.count).map { Packer.value(at: records + calculator.selves[$0].digits) }
        for (index, result) in try function.results(for: values, monitor: monitor).enumerated() {
            // A whole group has one result, which may be large.
            let cell =
                if case .whole = function, index > 0 { calculator.cells[0] } else { calculator.cell(for: result) }
            calculator.cells[index] = cell
        }
    }
}
