import DocCore
import DocSyntax

/// A join whose other side is by far the largest file holds its documents instead, where the results are only totalled.
/// Nothing then sees their order but that of the groups, which the grouping puts right.
enum HoldSmallerSide {
    private static var sizeRatio: Int { 3 }

    static func rewrite(_ plan: Plan, by estimates: Estimates) -> Plan {
        guard plan.setting.mayRestart, !plan.setting.batchesLookups, plan.nodes.contains(where: { $0.join != nil }),
            let end = plan.nodes.firstIndex(where: { !$0.keepsOrdinals }),
            case .aggregate(var totals) = plan.nodes[end].operation, totals.results.ignoresOrder,
            !Dependencies(of: plan.nodes[...end].map(\.stage)[...]).contains(.position)
        else { return plan }
        let graph = JoinGraph(of: plan, size: estimates.size)
        guard graph.lookups.isEmpty, let largest = graph.relations.max(by: { $0.size < $1.size }),
            graph.relations.count(where: { $0.size > largest.size / sizeRatio }) == 1,
            // What its own tests leave of it may be little, and narrows the others.
            largest.tests.isEmpty, !largest.isNarrowed, !largest.isOptional,
            let position = largest.position, position < end, var join = plan.nodes[position].join, !join.keys.isEmpty,
            // Such as `key()`, for which a held document lacks its place.
            FieldSet(readBy: plan.nodes[position...end].flatMap(\.stage.traits.perDocument)).members != nil
        else { return plan }
        var new = plan
        (join.swap, totals.isOutOfOrder) = ((.everything, max(largest.size / 2, 1 << 20)), true)
        (new.nodes[position].operation, new.nodes[end].operation) = (.join(join), .aggregate(totals))
        return new
    }
}

extension Plan.Node {
    /// Whether each of its results has the ordinal of the row that it stems from, and they keep those rows' order.
    fileprivate var keepsOrdinals: Bool {
        switch stage.kind {
        case .filter: true
        case .join: join?.move == nil
        case .project: if case .extended = stage.traits.output { true } else { false }
        default: false
        }
    }
}

extension Stage.Aggregation {
    fileprivate var ignoresOrder: Bool {
        let aggregates: [Aggregate?] =
            switch self {
            case .count: []
            case .one(let aggregate, _): [aggregate]
            case .several(let calculation): calculation.calls.map(\.aggregate)
            case .items, .pivot: [.list]
            }
        return !aggregates.contains { $0 == .first || $0 == .last || $0 == .list }
    }
}
