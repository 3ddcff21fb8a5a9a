import DocBase
import DocCore
import DocSource
import DocSyntax

/// A `GroupOperator` that is being put together, and the nodes that read its groups.
struct Grouping {
    var keys: [(name: String, node: Node)]
    var onSingle: ((Value) throws -> Void)?
    let results: GroupResults = GroupResults()
    /// Reads how many documents a group has.
    var count: Node
    /// Set where a database may send these in place of documents.
    var subtotals: Totals?
    private var aggregators: [Aggregator] = []
    private var rankColumn: Int?
    private let isWorker: Bool
    private let monitor: Monitor

    init(keys: [(name: String, node: Node)], isWorker: Bool, monitor: Monitor) {
        self.keys = keys
        count = results.count
        self.isWorker = isWorker
        self.monitor = monitor
    }

    /// Gives the node that reads its result.
    mutating func add(_ aggregator: Aggregator, watch: FieldWatch = FieldWatch(nil, isWorker: false)) -> Node {
        aggregators.append(aggregator)
        return results.result(aggregators.count - 1, of: aggregator, watch: watch)
    }

    /// For rows that come out of their order.
    mutating func rankGroups(at span: ScriptSpan) {
        rankColumn = aggregators.count
        aggregators.append(Aggregator(.min, of: ArrivalRankNode(), watch: OrderWatch(at: span)))
    }

    var builder: CompiledPipeline.Builder {
        { next in
            let group = GroupOperator(
                keys: keys, aggregators: aggregators, results: results, isWorker: isWorker, monitor: monitor, next: next
            )
            (group.onSingle, group.rankColumn) = (onSingle, rankColumn)
            return group
        }
    }

    /// Makes an object of each group's keys and some members.
    func selecting(_ members: [(name: String, node: Node)]) -> CompiledPipeline.Builder {
        {
            SelectOperator(
                names: (keys + members).map(\.name), nodes: keys.indices.map(results.key) + members.map(\.node),
                next: $0)
        }
    }

    /// For the expressions that are worked out on each group. `spelling` are the keys as they are written, where
    /// writing one again means that key.
    func substitute(
        _ calls: [(Expression, Node, Origin?)], spelling: [NamedExpression] = [], origins: [String: Origin],
        hasCount: Bool
    )
        -> (Expression) -> (node: Node, origin: Origin?)?
    {
        { [results, count, names = keys.map(\.name)] expression in
            if let (_, node, origin) = calls.first(where: { $0.0 === expression }) { return (node, origin) }
            if let index = spelling.firstIndex(where: { $0.isSpelled(as: expression) })
                ?? names.firstIndex(where: { expression.fieldNames == [$0] })
            {
                return (results.key(index), origins[names[index]])
            }
            if hasCount, expression.fieldNames == ["count"] { return (count, nil) }
            var isNested = false
            expression.forEachChild { isNested = isNested || $1 == .inner }
            if isNested || expression.documentSteps != nil || expression.readsWholeDocument
                || expression.functionTraits.contains(.takesPath)
            {
                results.needsObjects = true
            }
            return nil
        }
    }
}
