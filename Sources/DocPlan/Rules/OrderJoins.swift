import DocBase
import DocSyntax

/// Joins that would make far more rows on their way than in the end run in another order, and their results are then put
/// back into the written one. That happens where a join has no keys, or the keys form a cycle: elsewhere, `FilterEarly`
/// leaves few rows that lead to nothing.
struct OrderJoins {
    /// Relation 0 is the plan's source, and the others are the joins in their written order.
    private typealias Field = (relation: Int, path: [String])

    /// Estimates are rough, and restoring the order has its cost.
    private static var leastGain: Double { 4 }
    private static var joinLimit: Int { 10 }

    private let nodes: ArraySlice<Plan.Node>
    private let joins: [Plan.Join]
    private var equalities: [(first: Field, second: Field, key: Plan.Join.Key)] = []
    private var rowCounts: [Double] = []
    /// For each equality, the greater of its sides' counts of different values.
    private var distinctCounts: [Double] = []

    static func rewrite(_ plan: Plan, by estimates: Estimates) -> Plan {
        guard plan.setting.mayRestart, !plan.setting.batchesLookups, var rule = OrderJoins(in: plan),
            rule.mayMultiplyInVain, rule.take(estimates, of: plan.pipeline.source), let order = rule.betterOrder()
        else { return plan }
        var new = plan
        new.nodes[rule.nodes.indices] = rule.nodes(in: order)[...]
        return new
    }

    /// Nil unless it starts with some inner joins, whose only conditions are equalities of stored fields. Those cannot fail.
    private init?(in plan: Plan) {
        let afterFilters = plan.nodes.drop { if case .filter = $0.operation { true } else { false } }
        nodes = afterFilters.prefix { node in
            guard let join = node.join, !join.written.keepsUnmatched, Dependencies(of: join.written.other).isEmpty
            else { return false }
            if case .relation = join.written.match { return false }
            return join.residual.allSatisfy { $0.literal?.isTrue == true }
                && join.keys.allSatisfy { plan.storedPath($0.own) != nil && plan.storedPath($0.other) != nil }
        }.prefix(Self.joinLimit)
        joins = nodes.compactMap(\.join)
        let names = joins.map(\.written.name)
        guard joins.count > 1, Set(names).count == names.count else { return nil }
        for (index, join) in joins.enumerated() {
            for key in join.keys {
                let (own, other) = (key.own.fieldNames ?? [], key.other.fieldNames ?? [])
                let relation = names.firstIndex(of: own[0]).map { $0 + 1 } ?? 0
                guard relation <= index, relation == 0 || own.count > 1 else { return nil }
                equalities.append(((relation, Array(own.dropFirst(relation == 0 ? 0 : 1))), (index + 1, other), key))
            }
        }
    }

    private var mayMultiplyInVain: Bool {
        (1...joins.count).contains { join in
            Set(equalities.filter { $0.second.relation == join }.map(\.first.relation)).count != 1
        }
    }

    private mutating func take(_ estimates: Estimates, of source: Expression) -> Bool {
        distinctCounts = equalities.map { _ in 1 }
        for (relation, source) in ([source] + joins.map(\.other.pipeline.source)).enumerated() {
            let sides = equalities.enumerated().flatMap { index, equality in
                [equality.first, equality.second].filter { $0.relation == relation }.map { (index, $0.path) }
            }
            guard let sample = estimates.sample(source, sides.map { $0.1 }) else { return false }
            rowCounts.append(sample.rowCount)
            for ((index, _), count) in zip(sides, sample.distinctCounts) {
                distinctCounts[index] = max(distinctCounts[index], count)
            }
        }
        return true
    }

    /// Of joining the relations whose bits are set.
    private func rowCount(of set: Int) -> Double {
        var count = rowCounts.indices.reduce(1.0) { set & 1 << $1 == 0 ? $0 : $0 * rowCounts[$1] }
        for (equality, distinct) in zip(equalities, distinctCounts)
        where set & 1 << equality.first.relation != 0 && set & 1 << equality.second.relation != 0 {
            count /= distinct
        }
        return count
    }

    /// The order that makes the fewest rows on its way, if that is worth it.
    private func betterOrder() -> [Int]? {
        let all = 1 << (joins.count + 1) - 1
        var best: [(cost: Double, order: [Int])] = Array(repeating: (.infinity, []), count: all + 1)
        best[1] = (0, [])
        for set in stride(from: 3, through: all, by: 2) {
            let rows = rowCount(of: set)
            for last in 1...joins.count where set & 1 << last != 0 {
                let before = best[set ^ 1 << last]
                if before.cost + rows <= best[set].cost { best[set] = (before.cost + rows, before.order + [last]) }
            }
        }
        let written = (1...joins.count).reduce(0) { $0 + rowCount(of: 1 << ($1 + 1) - 1) }
        let isWorthIt =
            written > Self.leastGain * (best[all].cost + rowCount(of: all)) && written > rowCounts.reduce(0, +)
        return isWorthIt ? best[all].order : nil
    }

    /// Each equality goes to the later of its two joins.
    private func nodes(in order: [Int]) -> [Plan.Node] {
        let names = joins.map(\.written.name)
        return order.enumerated().map { index, relation in
            let (written, before) = (nodes[nodes.startIndex + relation - 1], [0] + order[..<index])
            let tests = equalities.compactMap { first, second, key -> Expression? in
                let (match, own) = first.relation == relation ? (first, second) : (second, first)
                guard match.relation == relation, before.contains(own.relation) else { return nil }
                func read(_ field: Field, at span: ScriptSpan) -> Expression {
                    .path((field.relation == 0 ? [] : [names[field.relation - 1]]) + field.path, at: span)
                }
                return Expression(
                    .comparison(.equal, read(first, at: key.own.span), read(second, at: key.other.span)), key.span)
            }
            let stage = joins[relation - 1].written.matching(.all(tests))
            var join = Plan.Join(binding: stage, other: joins[relation - 1].other)
            join.move = Plan.Join.Move(names: names, isFirst: index == 0, isLast: index == order.count - 1)
            var node = Plan.Node(
                id: written.id, stage: Stage(kind: .join(stage), name: written.stage.name, span: written.stage.span),
                operation: .join(join))
            node.watchesArrivals = index == order.count - 1
            return node
        }
    }
}
