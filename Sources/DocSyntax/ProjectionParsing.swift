import DocBase
import DocCore

/// The named expressions of `select`, `with` and the stages that summarize.
extension Parser {
    private struct Item {
        /// Its name, and the way on from there.
        let label: [PathStep]?
        let expression: Expression
        let span: ScriptSpan

        var name: String? { label?.first?.fieldName }
        var isSpread: Bool { label == nil && expression.pathSteps?.last?.patternStep == .values }
    }

    /// `[NAME:] E, …`. A result field in `reserved` cannot be a name. Among keys, `a = b` is a test.
    func parseNamedExpressions(reserved: [String] = [], areKeys: Bool = false) throws -> [NamedExpression] {
        try name(parseCommaSeparated { try parseItem(areKeys: areKeys, nesting: []) }, reserved: reserved)
    }

    /// The same, where a name may be a path, and `.*` with no name stands for an object's members.
    func parseProjection(extendsDocument: Bool) throws -> Stage.Projection {
        var items: [Item] = []
        for item in try parseCommaSeparated({
            try parseItem(areKeys: false, nesting: extendsDocument ? [":", "="] : [":"])
        }) {
            guard let label = item.label, label.count > 1 else {
                items.append(item)
                continue
            }
            let earlier = items.firstIndex { $0.name == item.name }
            let missing = Expression(.literal(.null), item.span)
            let stored = Expression(
                .coalesce([Expression(.this, item.span).appending([label[0]]), missing]), item.span)
            let start = earlier.map { items[$0].expression } ?? (extendsDocument ? stored : missing)
            let nested = Item(
                label: [label[0]], expression: start.setting(label, to: item.expression, at: item.span), span: item.span
            )
            if let earlier { items[earlier] = nested } else { items.append(nested) }
        }
        let named = try name(items.filter { !$0.isSpread }, reserved: [])
        guard named.count < items.count else { return extendsDocument ? .extended(named) : .object(named) }
        var remaining = named[...]
        let parts = items.map { item -> (name: String?, value: Expression) in
            guard item.isSpread, case .path(let root, let steps) = item.expression.kind else {
                return (remaining.popFirst()?.name, item.expression)
            }
            let holder = steps.count == 1 ? root.kind : .path(root, steps.dropLast())
            return (nil, Expression(holder, item.span))
        }
        let span = items[0].span.through(previousSpan)
        return .value(.spreading((extendsDocument ? [(nil, Expression(.this, span))] : []) + parts, at: span))
    }

    /// A label that is a path may be followed by one of the symbols in `nesting`.
    private func parseItem(areKeys: Bool, nesting: [String]) throws -> Item {
        let start = currentSpan
        func label(_ name: String) -> [PathStep] { [PathStep(kind: .field(name), span: start)] }
        var path: [PathStep]?
        if following.symbol == ":" || (following.symbol == "=" && !areKeys && startsWithName) {
            path = label(try parseNameOrString("a name"))
            advance(continuing: true)
        } else if startsWithName, following.symbol == "." || following.symbol == "[", !nesting.isEmpty {
            path = attempt {
                let steps = try parseDocumentPath(allowsWildcards: true).documentSteps
                return nesting.contains { take($0, continuing: true) } ? steps : nil
            }
        }
        let expression = try parseDocumentExpression()
        if path == nil, current.word == "as" {
            advance()
            path = label(try parseNameOrString("a name"))
        }
        return Item(label: path, expression: expression, span: start.through(previousSpan))
    }

    private func name(_ items: [Item], reserved: [String]) throws -> [NamedExpression] {
        // A label or a bare field has no other name to go by, so it has the first claim.
        let claimed = Set(
            items.compactMap { $0.name ?? ($0.expression.fieldNames?.count == 1 ? $0.expression.naturalName : nil) })
        var taken: Set<String> = []
        return try items.map { item in
            let expression = item.expression
            let natural = expression.naturalName.flatMap { name in
                taken.contains(name) || (claimed.contains(name) && expression.fieldNames != [name]) ? nil : name
            }
            let name = item.name ?? natural ?? expression.span.text
            guard !reserved.contains(name), taken.insert(name).inserted else {
                throw Diagnostic.syntax(
                    "the result would have two fields called `\(name)`", at: item.span,
                    hint:
                        "give this one another name with `NAME:`, as in other: \(expression.span.text.clipped(to: 40))")
            }
            return NamedExpression(name: name, expression: expression)
        }
    }

    private var startsWithName: Bool {
        if case .quotedName = current.kind { return true }
        return current.word.map { !Names.reserved.contains($0) } == true
    }
}

extension Expression {
    /// This value of a path's first field, with another value at the rest of the path.
    fileprivate func setting(_ path: [PathStep], to value: Expression, at span: ScriptSpan) -> Expression {
        let indexes = path.compactMap { if case .index(let index) = $0.kind { index } else { nil } }
        let written = path[0].span.through(path[path.count - 1].span)
        let function = FunctionSignature(supplying: "with", traits: []) { nodes in
            var indexNodes = nodes.dropFirst(2)
            let edit = PathEdit(
                steps: path.map { step in step.editStep { _ in indexNodes.removeFirst() } }, mode: .set, span: written)
            let name = Bytes(path[0].fieldName ?? "")
            var size = SizeCheck()
            return ClosureNode { row in
                let (holder, new) = (
                    Value.object(Members([(name, try nodes[0].evaluate(row))])), try nodes[1].evaluate(row)
                )
                return try size.passing(edit.apply(to: holder, row: row) { _ in new }.member(name) ?? .null)
            }
        }
        return Expression(.call(function, [self, value] + indexes), span)
    }

    /// An object of some named values, and of the members of the others. A name that is written out wins over those.
    fileprivate static func spreading(_ parts: [(name: String?, value: Expression)], at span: ScriptSpan) -> Expression
    {
        let written = Set(parts.compactMap(\.name).map { Bytes($0) })
        let function = FunctionSignature(supplying: "select", traits: []) { nodes in
            var size = SizeCheck()
            return ClosureNode { row in
                var members = Members()
                for (part, value) in zip(parts, try nodes.evaluate(row)) {
                    if let name = part.name {
                        members[Bytes(name)] = value
                    } else if let own = value.members {
                        for (name, member) in own where !written.contains(name) || members[name] == nil {
                            members[name] = member
                        }
                    } else if !value.isNull {
                        throw Diagnostic(
                            "only an object's members can be spread, and this is \(value.described)",
                            at: part.value.span,
                            hint: "for a list, give it a name: values: \(part.value.span.shownText.clipped(to: 40))")
                    }
                }
                return try size.passing(.object(members))
            }
        }
        return Expression(.call(function, parts.map(\.value)), span)
    }
}

extension PathStep {
    /// For a step of a path that can be written to.
    package func editStep(compiling compile: (Expression) throws -> Node) rethrows -> PathEdit.Step {
        switch kind {
        case .index(let index): .index(try compile(index), isLiteral: index.literal != nil)
        case .values: .values
        case .descendants(let name): .descendants(Bytes(name))
        case .field, .arrow, .projection, .slice: .field(Bytes(fieldName ?? ""))
        }
    }
}
