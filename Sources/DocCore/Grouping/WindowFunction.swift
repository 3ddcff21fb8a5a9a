import DocBase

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

    var operand: Node? {
        switch self {
        case .whole(let aggregator), .moving(let aggregator, _): aggregator.operand
        case .shifted(let node, _), .rank(let node, _, _, _): node
        case .rowNumber, .tile: nil
        }
    }

    /// A result for each of a group's values.
    func results(for values: [Value], monitor: Monitor) throws -> [Value] {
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
        case .tile(let count): return values.indices.map { .integer(Self.tile(of: $0, among: values.count, in: count)) }
        }
    }

    /// The number of a position's tile, from 1. The first tiles are one larger than the rest.
    static func tile(of position: Int, among count: Int, in tiles: Int) -> Int {
        let (size, larger) = count.quotientAndRemainder(dividingBy: tiles)
        let boundary = larger * (size + 1)
        return 1 + (position < boundary ? position / (size + 1) : larger + (position - boundary) / size)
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
