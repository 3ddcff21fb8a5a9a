import DocCore
import DocSource
import DocSyntax

/// Applies rules to a plan, and to the plans inside it. Each rule takes a tree and returns a new one.
package struct Optimizer {
    private let rules: [Rule]
    private let estimates: Estimates

    package init(rules: [Rule], estimates: Estimates) {
        (self.rules, self.estimates) = (rules, estimates)
    }

    package func optimize(_ plan: Plan) -> Plan {
        rules.reduce(plan) { apply($1, to: $0) }
    }

    /// From the top down, since a rule tells an input what is wanted of it.
    private func apply(_ rule: Rule, to plan: Plan) -> Plan {
        var new =
            switch rule {
            case .hashSubquery: HashSubquery.rewrite(plan)
            case .indexRanges: IndexRanges.rewrite(plan)
            case .orderJoins: OrderJoins.rewrite(plan, by: estimates)
            case .holdSmallerSide: HoldSmallerSide.rewrite(plan, by: estimates)
            case .filterEarly: FilterEarly.rewrite(plan, by: estimates)
            case .useIndex: UseIndex.rewrite(plan)
            case .countShortcut: CountShortcut.rewrite(plan)
            case .keepTop: KeepTop.rewrite(plan)
            case .foldGroups: FoldGroups.rewrite(plan)
            case .pruneFields: PruneFields.rewrite(plan)
            case .pushDown: PushDown.rewrite(plan)
            }
        new.rules.append(rule)
        return new.replacingInputs { apply(rule, to: $0) }
    }
}
