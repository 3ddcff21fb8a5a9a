/// A value that depends on the other documents of a group, in their order.
package enum WindowFunction {
    case whole(Aggregator)
    /// Over the last so many documents, up to this one.
    case moving(Aggregator, width: Int)
    /// The value that many documents later, or earlier if it is negative.
    case shifted(Node, by: Int)
    case rowNumber
    case rank(Node, isDescending: Bool, isDense: Bool, OrderWatch)
    case tile(count: Int)

    fileprivate var operand: Node? {
        switch self {
        case .whole(let aggregator), .moving(let aggregator, _): aggregator.operand
        case .shifted(let node, _), .rank(let node, _, _, _): node
        case .rowNumber, .tile: nil
        }
    }

    /// A result for each of a group's values.
    fileprivate func results(for values: [Value], monitor: Monitor) throws -> [Value] {
        switch self {
        case .whole(let aggregator):
            let result = try placing(aggregator.watch.span) {
                try Accumulator.result(
                    of: aggregator.aggregate, over: .list(values), percent: aggregator.percent, watch: aggregator.watch)
            }
            return Array(repeating: result, count: values.count)
        case .moving(let aggregator, let width):
            return try placing(aggregator.watch.span) {
                try MovingAggregate(aggregator: aggregator, width: width, monitor: monitor).results(for: values)
            }
        case .shifted(_, let distance):
            return values.indices.map { values.indices.contains($0 + distance) ? values[$0 + distance] : .null }
        case .rowNumber: return values.indices.map { .integer($0 + 1) }
        case .rank(_, let isDescending, let isDense, let watch):
            return try Self.ranks(
                of: values, isDescending: isDescending, isDense: isDense, watch: watch, monitor: monitor)
        case .tile(let count):
            // The first tiles are one larger than the rest.
            let (size, larger) = values.count.quotientAndRemainder(dividingBy: count)
            let boundary = larger * (size + 1)
            return values.indices.map {
                .integer(1 + ($0 < boundary ? $0 / (size + 1) : larger + ($0 - boundary) / size))
            }
        }
    }

    /// Nulls come last in both directions, as in `sort`.
    private static func ranks(
        of values: [Value], isDescending: Bool, isDense: Bool, watch: OrderWatch, monitor: Monitor
    ) throws -> [Value] {
        let keys = values.map { SortKey($0) }
        var (mixture, turn) = (ClassMixture(), 0)
        for (value, key) in zip(values, keys) { mixture.note(value, class: key.class) }
        try mixture.report(to: watch)
        func compare(_ left: Int, _ right: Int) -> Int {
            let order =
                keys[left].compare(to: keys[right])
                ?? Order.compare(values[left], values[right], within: keys[left].class)
            return isDescending && keys[left].class != .null && keys[right].class != .null ? -order : order
        }
        let order = try values.indices.sorted {
            turn &+= 1
            if turn & 0xFFFF == 0 { try monitor.check() }
            return compare($0, $1) < 0
        }
        var (ranks, rank) = (values, 0)
        for (position, index) in order.enumerated() {
            if position == 0 || compare(order[position - 1], index) != 0 { rank = isDense ? rank + 1 : position + 1 }
            ranks[index] = .integer(rank)
        }
        return ranks
    }
}

/// `window`. It sorts the functions' operands by group, works each group out, and sorts the results back among the
/// rows. Only one group's operands need fit in memory.
package final class WindowOperator: Pipe {
    /// Holds the functions' results for the row that is being passed on.
    package final class Cursor {
        fileprivate var results: [Value] = []
        /// Its position among all the rows.
        package let counter: PositionOperator.Counter = PositionOperator.Counter()

        package init() {}

        package func result(of function: Int) -> Value { results.isEmpty ? .null : results[function] }
    }

    private let keys: NodeList
    private let functions: [WindowFunction]
    private let operands: NodeList
    private let cursor: Cursor
    private let keeper: RowKeeper
    private let monitor: Monitor
    private let packer: Packer = Packer()
    private let byGroup: RecordSorter
    /// For each position, its results and then its row.
    private let byPosition: RecordSorter
    private var count: Int = 0

    package init(
        _ functions: [WindowFunction], by keys: [Node], cursor: Cursor, keeper: RowKeeper, monitor: Monitor,
        next: Operator
    ) {
        self.keys = NodeList(keys)
        self.functions = functions
        operands = NodeList(functions.map { $0.operand ?? Node() })
        self.cursor = cursor
        self.keeper = keeper
        self.monitor = monitor
        (byGroup, byPosition) = (RecordSorter(monitor: monitor), RecordSorter(monitor: monitor))
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) {
        byGroup.removeAll()
        byPosition.removeAll()
        (count, packer.pins) = (0, [])
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        try byGroup.add { key in
            for index in 0..<keys.count { try KeyText.append(index, among: keys, of: row, to: key) }
        } payload: { payload in
            payload.append(plain: count)
            for index in 0..<operands.count {
                packer.pack(try operands.with(index) { try $0.evaluate(row) }, to: payload)
            }
        }
        try byPosition.add {
            $0.append(ordered: count * 2 + 1)
        } payload: {
            keeper.pack(row, by: packer, to: $0)
        }
        count += 1
        return true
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

    package override func finish() throws {
        defer { (cursor.results, packer.pins) = ([], []) }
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
        try next.start(.list)
        try byPosition.drain { record in
            let (position, isRow) = record.key.start.orderedNumber().quotientAndRemainder(dividingBy: 2)
            guard isRow == 0 else {
                return try next.pushNamingErrors(keeper.restore(Packer.row(at: record.payload.start)))
            }
            held.truncate()
            held.append(record.payload)
            var start = BytePointer(held.start)
            (cursor.counter.position, cursor.results) = (position, functions.map { _ in Packer.takeValue(&start) })
            return true
        }
        try next.finish()
    }
}
