import DocCore
import DocSyntax

/// A `group` whose `items` are only totalled need not hold them.
struct FoldGroups {
    private let setting: Plan.Setting

    static func rewrite(_ plan: Plan) -> Plan {
        plan.replacingOperations { operation, position in
            guard case .aggregate(var group) = operation, case .items = group.results else { return nil }
            group.totals = FoldGroups(setting: plan.setting).totals(in: plan.stages(after: position))
            return .aggregate(group)
        }
    }

    /// Nil unless filters and then a projection are all that see the groups, and these only total their items.
    private func totals(in later: ArraySlice<Stage>) -> [Plan.ItemTotal]? {
        guard let last = later.firstIndex(where: { if case .filter = $0.kind { false } else { true } }) else {
            return nil
        }
        switch later[last].kind {
        case .project(.object), .project(.value):
            var totals: [Plan.ItemTotal] = []
            return later[...last].flatMap(\.expressions).allSatisfy({ collect(&totals, in: $0) }) ? totals : nil
        default: return nil
        }
    }

    /// False if the expression needs `items` in another way.
    private func collect(_ totals: inout [Plan.ItemTotal], in expression: Expression) -> Bool {
        if let total = total(of: expression) {
            totals.append(total)
            return true
        }
        let field = expression.documentSteps?.first?.fieldName
        var isFolded = field.map { $0 != "items" } ?? !expression.readsWholeDocument
        expression.forEachChild { child, nesting in
            guard isFolded, field == nil || !child.isThis else { return }
            isFolded = nesting == .same ? collect(&totals, in: child) : !Dependencies(of: child).contains(.outer)
        }
        return isFolded
    }

    private func total(of call: Expression) -> Plan.ItemTotal? {
        guard var aggregate = call.aggregate, call.arguments.count == 1,
            [.count, .sum, .avg, .median, .min, .max, .stddev, .variance].contains(aggregate)
        else { return nil }
        var path = call.arguments[0]
        if aggregate == .count, path.functionTraits.contains(.dropsRepeats) {
            (aggregate, path) = (.countDistinct, path.arguments[0])
        }
        guard let names = path.fieldNames, names.first == "items", names.count > 1 || aggregate == .count,
            !names.contains(where: setting.mayBeComputed)
        else { return nil }
        return Plan.ItemTotal(call: call, aggregate: aggregate, path: path)
    }
}
