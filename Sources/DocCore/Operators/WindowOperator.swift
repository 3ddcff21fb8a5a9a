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

/// `window`: it holds the rows, works out each function for each group, and passes the rows on in their order.
package final class WindowOperator: Pipe {
    /// Holds the functions' results for the row that is being passed on.
    package final class Cursor {
        fileprivate var columns: [[Value]] = []
        /// Its position among all the rows.
        package let counter: PositionOperator.Counter = PositionOperator.Counter()

        package init() {}

        package func result(of function: Int) -> Value { columns.isEmpty ? .null : columns[function][counter.position] }
    }

    private let key: Node?
    private let functions: [WindowFunction]
    private let operands: [Node?]
    private let cursor: Cursor
    private let keeper: RowKeeper
    private let monitor: Monitor
    private var rows: [Row] = []
    private var keys: ValueSet = ValueSet(.grouping)
    /// The positions of each group's rows.
    private var groups: [[Int]] = []

    package init(
        _ functions: [WindowFunction], by key: Node?, cursor: Cursor, keeper: RowKeeper, monitor: Monitor,
        next: Operator
    ) {
        self.key = key
        self.functions = functions
        operands = functions.map(\.operand)
        self.cursor = cursor
        self.keeper = keeper
        self.monitor = monitor
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) {
        (rows, keys, groups) = ([], ValueSet(.grouping), [])
        cursor.columns = functions.map { _ in [] }
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        let (group, isNew) = keys.insert(try key?.evaluate(row) ?? .null)
        if isNew { groups.append([]) }
        groups[group].append(rows.count)
        for index in operands.indices {
            cursor.columns[index].append(try operands[index]?.evaluate(row).kept() ?? .null)
        }
        rows.append(keeper.keep(row))
        return true
    }

    package override func finish() throws {
        defer { (rows, groups, cursor.columns) = ([], [], []) }
        for (turn, positions) in groups.enumerated() {
            try monitor.check(atTurn: turn)
            for (index, function) in functions.enumerated() {
                let results = try function.results(for: positions.map { cursor.columns[index][$0] }, monitor: monitor)
                for (position, result) in zip(positions, results) { cursor.columns[index][position] = result }
            }
        }
        try next.start(.list)
        cursor.counter.position = 0
        try keeper.forEach(of: rows, at: Array(rows.indices)) { row in
            defer { cursor.counter.position += 1 }
            try monitor.check(atTurn: cursor.counter.position)
            return try next.pushNamingErrors(row)
        }
        cursor.columns = []
        try next.finish()
    }
}
