import DocBase
import DocCore

/// Calls of functions, their definitions, and the stages that give some calls their meaning.
extension Parser {
    /// `count(distinct E)`.
    private static let distinctCount: FunctionSignature = FunctionSignature(
        "count", "E", traits: .folds, aggregate: .countDistinct)

    func parseCall(_ name: String) throws -> Expression {
        let start = currentSpan
        var signature = try signature(of: name)
        advance()
        if signature.traits.contains(.takesFieldName) {
            let field = try bracketed(until: ")") { try parseFieldName(requiresPath: true) }
            return Expression(.referrers(field), start.through(previousSpan))
        }
        var isDescending = false
        var arguments: [Expression] = try parseItems(until: ")") { earlier in
            if signature.aggregate != nil, current.word == "distinct", startsOperand(following) {
                guard signature.aggregate == .count else {
                    throw failure(
                        "only `count` takes `distinct`",
                        hint: "write (list(E) distinct | \(name))".substituting(" | list", with: ""))
                }
                advance()
                signature = Self.distinctCount
            }
            guard signature.traits.contains(.takesDirection) else {
                return try parseArgument(of: signature, after: earlier)
            }
            defer { isDescending = !take("asc") && take("desc") }
            return try parseExpression()
        }
        let span = start.through(previousSpan)
        try check(arguments, of: signature, at: span)
        if signature.traits.contains(.takesDirection) {
            arguments.append(Expression(.literal(.bool(isDescending)), span))
        }
        let call = Expression(.call(signature, arguments), span)
        if signature.traits.contains(.needsWindow) || (signature.aggregate != nil && arguments.isEmpty) {
            unplacedCalls.append(call)
        }
        return call
    }

    private func signature(of name: String) throws -> FunctionSignature {
        if let known = functions.last(where: { $0.name == name }) { return known }
        if name == definition?.name {
            throw failure(
                "`\(name)` cannot call itself",
                hint: "there is no recursion; `follow … depth`, `x..name` and `range` go through what repeats")
        }
        let near = name.nearest(among: functions.map(\.name)).map { "did you mean `\($0)`?" }
        guard !hasRunScript || definition != nil else {
            return FunctionSignature(name, traits: [.isUnresolved, .takesMore, .isVolatile, .staysOnOneThread])
        }
        throw failure(
            "there is no function `\(name)`",
            hint: SyntaxHints.hint(forFunction: name) ?? near ?? "`help functions` lists them")
    }

    /// Whether an operand starts there, and no more of one that a field called `distinct` would begin.
    private func startsOperand(_ token: Token) -> Bool {
        guard let symbol = token.symbol else { return !token.isEnd && token.word.map(Self.isOperatorWord) != true }
        return token.followsSpace && ["(", "[", "{", "@", "^"].contains(symbol)
    }

    private func parseArgument(of signature: FunctionSignature, after earlier: [Expression]) throws -> Expression {
        let parse = { try self.parsePipeline(allowsEffect: false).expression }
        isInArgument = signature.argumentCounts.upperBound > 1 && signature.aggregate != .count
        guard earlier.count == 1, signature.traits.contains(.iterates) else { return try parse() }
        return try within(.elements(earlier[0])) { try reading(fields: true, parse) }
    }

    private func check(_ arguments: [Expression], of signature: FunctionSignature, at span: ScriptSpan) throws {
        let (name, counts) = (signature.name, signature.argumentCounts)
        guard counts.contains(arguments.count) else {
            let isStatement = StatementDeclaration.all.contains { $0.name == name } && current.symbol == "{"
            throw Diagnostic.syntax(
                signature.describeWrongCount(arguments.count), at: span,
                hint: isStatement ? "the statement has a space after `\(name)`" : "write \(signature.usage)")
        }
        if signature.traits.contains(.takesPath), arguments[0].pathSteps?.last == nil {
            throw Diagnostic.syntax(
                "`\(name)` takes a path", at: arguments[0].span, hint: "write \(name)(name), or \(name)(this[$name])")
        }
        if signature.traits.contains(.takesAggregate), arguments[0].aggregate == nil {
            let example = signature.usage.substituting(
                "AGGREGATE", with: "sum(\(arguments[0].span.shownText.clipped(to: 30)))")
            throw Diagnostic.syntax("`\(name)` takes an aggregate", at: arguments[0].span, hint: "write \(example)")
        }
    }

    // MARK: Aggregates and window functions

    /// The outermost calls of aggregates in some items, and in a window those of its own functions too.
    func claimCalls(in items: [NamedExpression], isWindow: Bool) -> Stage.Calculation {
        var calls: [Expression] = []
        func visit(_ expression: Expression) {
            guard expression.isAggregateOfDocuments || (isWindow && expression.functionTraits.contains(.needsWindow))
            else {
                return expression.forEachChild { child, nesting in if nesting == .same { visit(child) } }
            }
            calls.append(expression)
            let inner = expression.functionTraits.contains(.takesAggregate) ? expression.arguments.first : nil
            // Parentheses make a new expression of a call, with the same arguments or none.
            unplacedCalls.removeAll { call in
                [expression, inner].contains { $0.map { $0.isSameCall(as: call) } == true }
            }
        }
        for item in items { visit(item.expression) }
        return Stage.Calculation(items: items, calls: calls)
    }

    func requireNoUnplacedCall() throws {
        guard let call = unplacedCalls.first, case .call(let function, _) = call.kind else { return }
        let text = call.span.shownText.clipped(to: 40)
        throw function.aggregate == nil
            ? Diagnostic.syntax(
                "`\(function.name)` works only in `window`, and not inside another of its functions", at: call.span,
                hint: "give it a field first, and use that: … window x: \(text)")
            : Diagnostic.syntax(
                "`\(text)` counts the documents of a group, in `summarize` or `window`", at: call.span,
                hint: "write … summarize n: \(text) by FIELD; for all the documents, the stage is `\(function.name)`")
    }

    // MARK: Definitions

    /// After `define`.
    func parseFunctionDefinition() throws -> FunctionSignature {
        let name = try expectName("a name for the function")
        let parameters: [String] = try parseItems(until: ")") { earlier in
            guard let word = current.word, !Names.reserved.contains(word), !earlier.contains(word) else {
                throw expected(
                    "a new name for a parameter",
                    hint: "parameters are plain words: define net(x, rate) = x * (1 - rate)")
            }
            advance()
            return word
        }
        try expect("=", continuing: true)
        definition = (name, parameters)
        defer { definition = nil }
        let function = FunctionSignature(
            defining: name, parameters: parameters, as: try parsePipeline(allowsEffect: false).expression)
        declare(function)
        return function
    }
}

extension FunctionSignature {
    package func describeWrongCount(_ count: Int) -> String {
        let (least, most) = (argumentCounts.lowerBound, argumentCounts.upperBound)
        let wanted =
            least == most
            ? least.counted("argument")
            : most == .max
                ? "at least \(least.counted("argument"))"
                : "\(least) \(most == least + 1 ? "or" : "to") \(most.counted("argument"))"
        return "`\(name)` takes \(wanted), not \(count)"
    }
}

extension Expression {
    package var aggregate: Aggregate? { if case .call(let function, _) = kind { function.aggregate } else { nil } }

    package var arguments: [Expression] { if case .call(_, let arguments) = kind { arguments } else { [] } }

    /// `count(@cars)` and `max($sizes)` work on that list, wherever they stand.
    fileprivate var isAggregateOfDocuments: Bool {
        guard aggregate != nil, let first = arguments.first, Dependencies(of: first).isEmpty else {
            return aggregate != nil
        }
        return !first.containsDescendant {
            switch $0.kind {
            case .collection, .from, .variable, .list: true
            default: false
            }
        }
    }

    fileprivate func isSameCall(as other: Expression) -> Bool {
        guard case .call(let function, _) = kind, case .call(let otherFunction, _) = other.kind else { return false }
        return function === otherFunction && span.range.contains(other.span.range.lowerBound)
            && arguments.elementsEqual(other.arguments, by: ===)
    }
}
