import DocCore
import DocSyntax

/// A subquery that compares its rows with the outer document would scan them once for each. Its start, which
/// is the same every time, is run once into a hash table instead.
enum HashSubquery {
    static func rewrite(_ plan: Plan) -> Plan {
        let (stages, setting) = (plan.stages(after: -1), plan.setting)
        guard setting.repeats, Dependencies(of: plan.pipeline.source).isEmpty,
            let split = stages.indices.first(where: {
                !Dependencies(of: stages[...$0]).isDisjoint(with: [.outer, .chance, .parameter])
            }),
            !stages[..<split].reduce(false, { $1.leavesHolder(had: $0) })
        else { return plan }
        var found: [(inner: Expression, outer: Expression, test: IndexedSource.Test)] = []
        for (comparison, left, right) in plan.leadingTests(from: split) {
            let leftIsInner = Dependencies(of: left) == .document
            let (inner, outer) = leftIsInner ? (left, right) : (right, left)
            guard Dependencies(of: inner) == .document, case let others = Dependencies(of: outer), !others.isEmpty,
                others.isSubset(of: [.outer, .parameter])
            else { continue }
            switch comparison {
            case .equal: found.append((inner, outer, .equals))
            case .in, .contains:
                found.append((inner, outer, leftIsInner == (comparison == .contains) ? .holdsOuter : .isInOuter))
            case .less, .lessOrEqual, .greater, .greaterOrEqual:
                guard [inner, outer].allSatisfy({ $0.isMovable(in: setting) }) else { continue }
                let isBelow = leftIsInner == (comparison == .less || comparison == .lessOrEqual)
                found.append((inner, outer, .bounds([isBelow ? .atMost : .atLeast])))
            default: continue
            }
        }
        let (ordered, hashed) = (found.filter { !$0.test.bounds.isEmpty }, found.filter(\.test.bounds.isEmpty))
        let keys =
            hashed.isEmpty
            ? ordered
            : hashed.prefix(1)
                + hashed.dropFirst().filter {
                    $0.test == .equals && hashed[0].test == .equals
                        && [$0.inner, $0.outer].allSatisfy { $0.isMovable(in: setting) }
                }
        // Many rows pass an inequality, so one that wants only the first of them mostly finds it soon.
        let taker = stages[split...].first { if case .filter = $0.kind { false } else { !$0.traits.isOneForOne } }
        let stopsEarly =
            switch taker?.kind {
            case .slice(.first), .slice(.limit): true
            default: false
            }
        guard !keys.isEmpty, !hashed.isEmpty || !stopsEarly else { return plan }
        var once = setting
        (once.repeats, once.outerKeys) = (false, [:])
        let rows = Plan(pipeline: plan.pipeline, setting: once, start: plan.start, nodes: Array(plan.nodes[..<split]))
        let test = hashed.first?.test ?? .bounds(ordered.flatMap(\.test.bounds))
        var new = plan.replacing(
            start: .hashed(Plan.HashJoin(rows: rows, keys: keys.map { ($0.inner, $0.outer) }, test: test)))
        new.nodes.removeFirst(split)
        return new
    }
}
