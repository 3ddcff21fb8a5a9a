import DocBase
import DocCore

/// The arguments of the stages that summarize, join and reshape.
extension Parser {
    func parseGroupKeys(reserved: [String] = []) throws -> [NamedExpression] {
        take("by") ? try parseNamedExpressions(reserved: reserved, areKeys: true) : []
    }

    func parseSummary() throws -> Stage.Kind {
        let calculation = claimCalls(in: try parseNamedExpressions(), isWindow: false)
        let keys = try parseGroupKeys(reserved: calculation.items.map(\.name))
        for item in calculation.items { try requireSummarized(item.expression, in: calculation, keys: keys) }
        return .aggregate(.several(calculation), by: keys)
    }

    /// A group has many documents, so a field has no one value outside an aggregate, unless it is a key.
    private func requireSummarized(_ expression: Expression, in calculation: Stage.Calculation, keys: [NamedExpression])
        throws
    {
        guard notes == nil, !calculation.calls.contains(where: { $0 === expression }),
            !keys.contains(where: { $0.isSpelled(as: expression) })
        else { return }
        if let first = expression.documentSteps?.first?.fieldName, keys.contains(where: { $0.name == first }) { return }
        guard expression.documentSteps == nil, !expression.readsWholeDocument else {
            let text = expression.span.shownText.clipped(to: 40)
            let isMadeHere = calculation.items.contains {
                $0.name == text && $0.expression.aggregate != nil
                    && !$0.expression.span.range.overlaps(expression.span.range)
            }
            throw Diagnostic.syntax(
                "`\(text)` is neither in an aggregate nor a key, so it has no one value for a group",
                at: expression.span,
                hint: isMadeHere
                    ? "this stage makes `\(text)`; use it in a further one: … with NAME: …"
                    : "write first(\(text)) or list(\(text)), or put it after `by`; `window` keeps every document")
        }
        var children: [Expression] = []
        expression.forEachChild { child, nesting in if nesting == .same { children.append(child) } }
        for child in children { try requireSummarized(child, in: calculation, keys: keys) }
    }

    func parsePivot() throws -> Stage.Kind {
        let column = try parseDocumentExpression()
        let choices = Aggregate.allCases.filter { ![.percentile, .corr, .countDistinct].contains($0) }
        guard let aggregate = choices.first(where: { take($0.rawValue) }) else {
            throw expected(
                "an aggregate",
                hint: "write pivot COLUMN sum FIELD by KEY, or with \(choices.map(\.rawValue).listed("or", limit: 20))")
        }
        if aggregate == .count, current.symbol == "(", following.symbol == ")" { try bracketed(until: ")") {} }
        let countsAll =
            aggregate == .count
            && (isAtEnd || current.symbol == "|"
                || current.word.map { $0 == "by" || StageDeclaration.named($0) != nil } == true)
        return .aggregate(
            .pivot(column: column, aggregate, of: countsAll ? nil : try parseDocumentExpression()),
            by: try parseGroupKeys())
    }

    func parseUnpivot() throws -> Stage.Kind {
        let isExcept = take("except")
        let fields = try parseCommaSeparated {
            let field = try parseDocumentPath()
            guard field.fieldNames?.count == 1 else {
                throw Diagnostic.syntax(
                    "`unpivot` takes fields of the document itself", at: field.span,
                    hint: "bring it there first, with `select` or `with`")
            }
            return field
        }
        var (name, value) = ("name", "value")
        if take("as") {
            name = try parseNameOrString("a name for the fields' names")
            try expect(",", continuing: true)
            value = try parseNameOrString("a name for their values")
            guard name != value else {
                throw Diagnostic.syntax("the result would have two fields called `\(name)`", at: previousSpan)
            }
        }
        return .expand(.fields(Stage.Unpivot(fields: fields, isExcept: isExcept, nameField: name, valueField: value)))
    }

    /// A collection, a variable, or a pipeline in parentheses.
    func parseOtherSide() throws -> Expression {
        try reading(fields: false) { try startsFromClause ? parseFrom() : parsePostfix() }
    }

    func parseJoin(keepsUnmatched: Bool) throws -> Stage.Kind {
        let other = try parseOtherSide()
        let source = if case .pipeline(let pipeline) = other.kind { pipeline.source } else { other }
        guard let name = take("as") ? try parseNameOrString("a name for the match") : source.naturalName else {
            throw Diagnostic.syntax("the match needs a name", at: other.span, hint: "write join … as NAME on …")
        }
        func stage(_ match: Stage.Join.Match) -> Stage.Kind {
            .join(Stage.Join(other: other, name: name, keepsUnmatched: keepsUnmatched, match: match))
        }
        guard take("on", continuing: true) else { return stage(.relation) }
        let tests = try after(Stage(kind: stage(.relation), name: "join", span: other.span)) {
            try parseCommaSeparated(parseDocumentExpression)
        }
        func isField(_ test: Expression) -> Bool { test.fieldNames?.first.map { $0 != name } == true }
        if tests.allSatisfy(isField) { return stage(.equalFields(tests)) }
        let conditions = tests.map { test in
            guard isField(test) else { return test }
            let end = span(test.span.range.upperBound..<test.span.range.upperBound)
            return Expression(.comparison(.equal, test, .path([name] + (test.fieldNames ?? []), at: end)), test.span)
        }
        return stage(
            .condition(tests.count == 1 ? tests[0] : Expression(.and(conditions), tests[0].span.through(previousSpan))))
    }

    /// The count after `first` or `last`; nil if none follows.
    func parseOptionalCount() throws -> Expression? {
        switch current.kind {
        case .number, .variable, .symbol("("): try reading(fields: false, parsePostfix)
        default: nil
        }
    }

    /// One expression or, outside a function's arguments, several.
    func parseKeys(orThis: Bool) throws -> [Expression] {
        let first = try orThis ? parseExpressionOrThis() : parseDocumentExpression()
        return try [first]
            + (!isInArgument && current.symbol == "," && following.symbol != ")" && take(",", continuing: true)
                ? parseCommaSeparated(parseDocumentExpression) : [])
    }

    func parseDistinct() throws -> Stage.Kind {
        let keepsDocuments = take("by")
        let keys = try parseKeys(orThis: true)
        guard keys.count > 1 else { return .distinct(keys[0], keepsDocuments ? .firstDocuments : .values) }
        let span = keys[0].span.through(previousSpan)
        guard !keepsDocuments else { return .distinct(Expression(.list(keys), span), .firstDocuments) }
        let members = keys.map { key in
            let name =
                key.naturalName.flatMap { name in keys.count { $0.naturalName == name } == 1 ? name : nil }
                ?? key.span.text
            return (name: Expression(.literal(Value(name)), key.span), value: key)
        }
        return .distinct(Expression(.object(members), span), .values)
    }

    func parseDuplicates() throws -> Stage.Kind {
        try expect("by")
        let keys = try parseKeys(orThis: false)
        return keys.count == 1
            ? .distinct(keys[0], .repeats)
            : .distinct(Expression(.list(keys), keys[0].span.through(previousSpan)), .repeatsOfSeveral)
    }
}

extension NamedExpression {
    /// Whether the other is this one's expression, written again.
    package func isSpelled(as other: Expression) -> Bool {
        expression.fieldNames.map { $0 == other.fieldNames } ?? (expression.span.text == other.span.text)
    }
}
