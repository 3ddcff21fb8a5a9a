import DocBase
import DocCore
import DocSource

extension Grouping {
    /// Makes the aggregates take a database's subtotals as well as documents. Call it before any is added.
    mutating func takeSubtotals(_ totals: Totals, at span: ScriptSpan) {
        count = add(Aggregator(.sum, of: Self.subtotal(0) { _ in .integer(1) }, watch: OrderWatch(at: span)))
        subtotals = totals
    }

    /// Gives the node that reads the result. `path` is the field that the aggregator's operand reads.
    mutating func add(
        _ aggregator: Aggregator, of path: [String]?, watch: FieldWatch = FieldWatch(nil, isWorker: false)
    )
        -> Node
    {
        guard let subtotals, let path, aggregator.aggregate != .countDistinct else {
            return add(aggregator, watch: watch)
        }
        let (aggregate, operand, gathers) = (aggregator.aggregate, aggregator.operand, aggregator.gathers)
        func merging(_ part: Aggregate, ofDocument: @escaping (borrowing Row) throws -> Value) -> Node {
            let position = (subtotals.items.firstIndex(of: Totals.Item(part, of: path)) ?? 0) + 1
            var merged = Aggregator(
                part == .count ? .sum : part, of: Self.subtotal(position, ofDocument), watch: aggregator.watch)
            merged.gathers = gathers
            return add(merged)
        }
        switch aggregate {
        case .count: return merging(.count) { .integer(Accumulator.isCounted(try operand.evaluate($0)) ? 1 : 0) }
        case .avg:
            let count = merging(.count) { row in
                let value = try operand.evaluate(row)
                guard !gathers else { return .integer(value.asList.count { !$0.unwrapped.isNull }) }
                return .integer(
                    try placing(aggregator.watch.span) { try Accumulator.number(value, for: .avg) } == nil ? 0 : 1)
            }
            let sum = merging(.sum, ofDocument: operand.evaluate)
            return ClosureNode { row in
                let (total, divisor) = (try sum.evaluate(row), try count.evaluate(row))
                return divisor.isTrue ? try Arithmetic.divide.apply(total, divisor) : .null
            }
        default: return merging(aggregate, ofDocument: operand.evaluate)
        }
    }

    private static func subtotal(_ position: Int, _ ofDocument: @escaping (borrowing Row) throws -> Value) -> Node {
        ClosureNode { try $0.value.member(Totals.member)?.asList[position] ?? ofDocument($0) }
    }
}
