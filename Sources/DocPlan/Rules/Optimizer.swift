import DocCore
import DocSource
import DocSyntax

/// Applies rules to a plan, and to the plans inside it. Each rule takes a tree and returns a new one.
package struct Optimizer {
    /// Roughly how many bytes a pipeline's source has; nil if that cannot be told without reading it.
    package typealias SizeEstimate = (Expression) -> Int?

    private let rules: [Rule]
    private let size: SizeEstimate

    package init(rules: [Rule], size: @escaping SizeEstimate) {
        (self.rules, self.size) = (rules, size)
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
            case .filterEarly: FilterEarly.rewrite(plan, size: size)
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
