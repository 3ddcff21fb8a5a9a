import DocBase
import DocCore
import DocSyntax

/// A slip that a statement's text alone shows. Its diagnostic has a place.
package struct Lint {
    package let diagnostic: Diagnostic
    /// Whether it is a test that holds for every document.
    package var isAlwaysTrue: Bool = false

    init(_ message: String, at span: ScriptSpan, hint: String, kind: Diagnostic.Kind = .failure) {
        diagnostic = Diagnostic(message, at: span, hint: hint, kind: kind)
    }

    fileprivate var asAlwaysTrue: Lint {
        var lint = self
        lint.isAlwaysTrue = true
        return lint
    }
}

/// Finds constants that stand where a field or a test was most likely meant, as habits from SQL and English put them.
package enum Lints {
    /// Those of a plan's stages, and of the plans inside it. Call it before any rule, which may add and move tests.
    package static func findings(in plan: Plan) -> [Lint] {
        plan.nodes.flatMap { node -> [Lint] in
            switch (node.operation, node.stage.kind) {
            case (.filter(let filter), _): uncomparedValues(in: filter.condition)
            case (.join(let join), _): findings(in: join.other)
            case (.diff(let other), _): findings(in: other)
            case (.sort(let sort), _): constantKeys(sort.terms.map(\.expression), consequence: "sorts nothing")
            case (_, .aggregate(_, let keys)), (_, .window(_, let keys)), (_, .slice(.limitPerGroup(_, let keys))):
                constantKeys(
                    keys.filter { $0.name == $0.expression.span.text }.map(\.expression),
                    consequence: "makes one group")
            default: []
            }
        }
    }

    /// Those of one operator, without its operands. An expression need not lie in a plan, so this is asked of each.
    package static func findings(at expression: Expression, deletes: Bool) -> [Lint] {
        switch expression.kind {
        case .or(let operands): literals(among: operands) + exclusions(among: operands, deletes: deletes)
        case .comparison(_, let left, let right):
            typeNames(right, givenBy: left) + sameSides(left, right, at: expression.span)
        default: []
        }
    }

    private static func constantKeys(_ keys: [Expression], consequence: String) -> [Lint] {
        keys.filter { $0.literal?.kind == .number }.prefix(1).map {
            Lint(
                "this number is the same for every document, so it \(consequence)", at: $0.span, hint: "name the field")
        }
    }

    private static func uncomparedValues(in test: Expression) -> [Lint] {
        switch test.kind {
        case .not(let operand): return uncomparedValues(in: operand)
        case .and(let operands), .or(let operands):
            return operands.flatMap { operand in
                operand.literal?.spelling != nil && Dependencies(of: test).contains(.document)
                    ? [uncompared(operand)] : uncomparedValues(in: operand)
            }
        default: return []
        }
    }

    private static func uncompared(_ value: Expression) -> Lint {
        Lint(
            "this value is not compared with anything", at: value.span,
            hint: #"for one of several values, write city in ["Oslo", "Lima"]"#)
    }

    /// Other languages join text with `||`, or give a default with it.
    private static func literals(among alternatives: [Expression]) -> [Lint] {
        guard let value = alternatives.dropFirst().first(where: \.isWrittenValue),
            value.literal?.kind == .string || !alternatives.allSatisfy(\.isConstant)
        else { return [] }
        if case .comparison = alternatives[0].kind { return [uncompared(value)] }
        return [
            Lint(
                "`or` and `||` give true or false, and never this value", at: value.span,
                hint: #"for a default write a ?? b, and to join text write "\(a) \(b)""#)
        ]
    }

    /// `a != 1 or a != 2`, as English has it, holds for every document.
    private static func exclusions(among alternatives: [Expression], deletes: Bool) -> [Lint] {
        var excluded: [[String]: Value] = [:]
        return alternatives.compactMap { test in
            guard case .comparison(.notEqual, let left, let right) = test.kind, let field = left.fieldNames,
                let value = right.literal, let earlier = excluded.updateValue(value, forKey: field),
                !Equality.loose.holds(earlier, value)
            else { return nil }
            return Lint(
                "a value differs from \(earlier.brief) or from \(value.brief) whatever it is", at: test.span,
                hint: "for neither of them, write \(Names.path(field)) not in [\(earlier.brief), \(value.brief)]",
                kind: deletes ? .failure : .warning
            ).asAlwaysTrue
        }
    }

    /// Other languages have other names for the types.
    private static func typeNames(_ names: Expression, givenBy call: Expression) -> [Lint] {
        guard case .call(let function, _) = call.kind, function.name == "type", function.body == nil,
            let wrong = names.literal?.asList.first(where: { $0.string.flatMap(Value.Kind.init) == nil })
        else { return [] }
        return [
            Lint(
                "`type` never gives \(wrong.brief)", at: names.span,
                hint: #"it gives "null", "bool", "number", "string", "list" or "object""#)
        ]
    }

    private static func sameSides(_ left: Expression, _ right: Expression, at span: ScriptSpan) -> [Lint] {
        let dependencies = Dependencies(of: left)
        let isSame = left.fieldNames.map { $0 == right.fieldNames } ?? (left.span.text == right.span.text)
        guard isSame, !dependencies.isEmpty, !dependencies.contains(.chance) else { return [] }
        let field = left.span.shownText.clipped(to: 40)
        return [
            Lint(
                "`\(field)` is compared with itself", at: span,
                hint: "in a subquery, the document around is `^`" + (left.fieldNames == nil ? "" : ", as in ^.\(field)")
                    + "; a variable starts with `$`"
            ).asAlwaysTrue
        ]
    }
}

extension Expression {
    /// Whether it is worked out from literals alone.
    package var isConstant: Bool {
        !containsDescendant { part in
            switch part.kind {
            case .literal, .arithmetic, .negate, .comparison, .not, .coalesce: false
            case .call(_, let arguments): arguments.count != 1
            default: true
            }
        }
    }

    /// Text, a number, a list or an object, as it is written.
    fileprivate var isWrittenValue: Bool {
        switch kind {
        case .literal(let value): !value.isNull && value.kind != .bool
        case .interpolation, .list, .object: true
        default: false
        }
    }
}
