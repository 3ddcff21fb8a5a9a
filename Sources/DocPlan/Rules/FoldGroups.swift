import DocCore
import DocSyntax

/// A list function of a group's `items`, such as `sum(items.price)`.
package struct ItemTotal {
    package let call: Expression
    package let aggregate: Aggregate
    /// The path, whose first step is `items`.
    package let path: Expression
}

extension Plan {
    /// A `group` whose `items` are only totalled need not hold them.
    mutating func foldGroups() {
        for position in nodes.indices {
            guard case .groups = nodes[position].stage.traits.output, case let later = stages(after: position),
                let last = later.firstIndex(where: { if case .filter = $0.kind { false } else { true } })
            else { continue }
            switch later[last].kind {
            case .project(.object), .project(.value):
                var totals: [ItemTotal] = []
                if later[...last].flatMap(\.expressions).allSatisfy({ collect(&totals, in: $0) }) {
                    nodes[position].totals = totals
                }
            default: continue
            }
        }
    }

    /// False if the expression needs `items` in another way.
    private func collect(_ totals: inout [ItemTotal], in expression: Expression) -> Bool {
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

    private func total(of call: Expression) -> ItemTotal? {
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
        return ItemTotal(call: call, aggregate: aggregate, path: path)
    }
}
