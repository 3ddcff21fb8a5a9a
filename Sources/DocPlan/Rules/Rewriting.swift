import DocCore
import DocSource

extension Rule {
    package func apply(to plan: Plan) -> Plan {
        var plan = plan
        plan.rules.append(self)
        switch self {
        case .hashSubquery: plan.hashSubquery()
        case .filterEarly: plan.filterEarly()
        case .useIndex: plan.useIndex()
        case .countShortcut: plan.offerCount()
        case .keepTop: plan.keepTop()
        case .foldGroups: plan.foldGroups()
        case .pruneFields: plan.pruneFields()
        case .pushDown: plan.pushDown()
        }
        if case .hashed(var join) = plan.start {
            join.rows = apply(to: join.rows)
            plan.start = .hashed(join)
        }
        return plan
    }
}

extension Plan {
    package func rewritten(by rules: [Rule]) -> Plan {
        rules.reduce(self) { $1.apply(to: $0) }
    }
}
