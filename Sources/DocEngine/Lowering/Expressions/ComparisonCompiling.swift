import DocBase
import DocCore
import DocSyntax

extension Compiler {
    /// One side of a comparison, compiled.
    private struct Side {
        let expression: Expression
        var node: Node
        let origin: Origin?
    }

    func compileComparison(
        _ comparison: Comparison, _ leftExpression: Expression, _ rightExpression: Expression, at span: ScriptSpan,
        in scope: Scope
    ) throws -> Node {
        var inner = scope
        inner.comparedFields =
            leftExpression.fieldPaths(outsideFolds: true) + rightExpression.fieldPaths(outsideFolds: true)
        var left = try side(leftExpression, in: inner)
        var right = try side(rightExpression, in: inner)
        (left.node, right.node) = (
            comparing(left.node, with: rightExpression), comparing(right.node, with: leftExpression)
        )
        for (side, other) in [(left, rightExpression), (right, leftExpression)] {
            guard case let values = other.writtenValues(among: context.variables), !values.isEmpty else { continue }
            linter.note(.comparison(with: values), of: side.origin, at: span)
        }
        noteText(in: comparison, left, right, scope: scope)
        if let (name, argument) = scope.aggregate, ![.in, .notIn, .contains].contains(comparison) {
            // A test of one list may well choose another, as in `sum(if(tags == "a", items.x, 0))`.
            let own = leftExpression.fieldPaths(outsideFolds: false).map { $0[0] }
            let all = argument.fieldPaths(outsideFolds: false).map { $0[0] }
            let othersCount = all.count - own.count - rightExpression.fieldPaths(outsideFolds: false).count
            if othersCount <= 0 || all.count(where: own.contains) > own.count {
                left.node = watchingForList(left, inside: name, advice: scope.summarizing, at: span)
            }
        }
        switch comparison {
        case .equal where scope.isJoinCondition && leftExpression.literal == nil && rightExpression.literal == nil:
            let isKnown = ClosureNode { [node = left.node] in .bool(try !node.evaluate($0).isNull) }
            return LogicalNode.joining([equality(left, right, at: span, in: scope), isKnown], decisive: false)
        case .equal: return equality(left, right, at: span, in: scope)
        case .notEqual: return NotNode(equality(left, right, as: .notEqual, at: span, in: scope))
        case .less, .lessOrEqual, .greater, .greaterOrEqual: return ordering(comparison, left, right, at: span)
        case .in: return membership(of: left, in: right, expectsList: true, at: span, in: scope)
        case .notIn: return NotNode(membership(of: left, in: right, expectsList: true, at: span, in: scope))
        case .contains: return membership(of: right, in: left, expectsList: false, at: span, in: scope)
        case .startswith, .endswith, .resembles, .matches:
            if comparison == .matches, let pattern = rightExpression.literal?.text {
                _ = try placing(rightExpression.span) { try Regex(pattern) }
            }
            return TextMatchNode(
                comparison, left.node, right.node, doubt: scope.repeats ? linter.doubt(at: span) : nil,
                isWorker: isWorker, monitor: context.monitor, span: span)
        }
    }

    private func side(_ expression: Expression, in scope: Scope) throws -> Side {
        let (node, origin) = try compile(expression, in: scope)
        return Side(expression: expression, node: node, origin: origin)
    }

    private func equality(
        _ left: Side, _ right: Side, as comparison: Comparison = .equal, at span: ScriptSpan, in scope: Scope
    ) -> Node {
        let general = EqualityNode(
            left.node, right.node, doubt: scope.repeats ? linter.doubt(at: span) : nil,
            kinds: kindWatch(left, right, at: span, in: scope),
            zeros: scope.repeats ? linter.zeroWatch(at: span) : ZeroWatch(nil, isWorker: isWorker, span: span),
            period: periodWatch(comparison, left, right, at: span), isWorker: isWorker, span: span)
        return LeafPredicate.make(
            path: left.node, test: ComparisonLeaf(.equal, with: right.expression.literal, general: general.holds),
            general: general)
    }

    private func ordering(_ comparison: Comparison, _ left: Side, _ right: Side, at span: ScriptSpan) -> Node {
        let data = left.expression.literal == nil ? left : right
        for side in [left, right] { linter.note(.order, of: side.origin, at: side.expression.span) }
        let general = OrderingNode(
            comparison, left.node, right.node, literals: (left.expression.literal, right.expression.literal),
            doubt: linter.doubt(at: span), dates: linter.dateOrderDoubt(data.expression, origin: data.origin),
            period: periodWatch(comparison, left, right, at: span), isWorker: isWorker, span: span)
        return LeafPredicate.make(
            path: left.node, test: ComparisonLeaf(comparison, with: right.expression.literal, general: general.holds),
            general: general)
    }

    private func membership(of item: Side, in container: Side, expectsList: Bool, at span: ScriptSpan, in scope: Scope)
        -> Node
    {
        let isFixed = scope.repeats && (container.node is ConstantNode || container.node is InvariantNode)
        let doubts = MembershipNode.Doubts(
            wholeList: linter.doubt(at: span),
            digits: expectsList && isFixed ? linter.doubt(at: span, about: .container) : nil,
            kinds: kindWatch(item, container, at: span, in: scope),
            zeros: scope.repeats ? linter.zeroWatch(at: span) : ZeroWatch(nil, isWorker: isWorker, span: span))
        return MembershipNode(
            item.node, in: container.node,
            sharedTest: isFixed
                ? state(.membership(isRecheck: isRecheck), at: span) { SharedCell<MembershipTest>() } : nil,
            doubts: doubts,
            isWorker: isWorker, largeValues: context.monitor.largeValues, span: span)
    }

    // MARK: Doubts

    private func kindWatch(_ left: Side, _ right: Side, at span: ScriptSpan, in scope: Scope) -> KindWatch {
        linter.kindWatch(left.origin, right.origin, at: span, in: scope)
    }

    /// For a comparison of dates with a bound that is the same for every document.
    private func periodWatch(_ comparison: Comparison, _ left: Side, _ right: Side, at span: ScriptSpan) -> PeriodWatch
    {
        let isOnRight = Dependencies(of: right.expression).isEmpty
        let (data, bound) = isOnRight ? (left.expression, right.expression) : (right.expression, left.expression)
        guard Dependencies(of: bound).isEmpty, !Dependencies(of: data).isEmpty,
            bound.literal.map({ $0.text.flatMap(Instant.period) != nil }) != false,
            let test = isOnRight ? comparison : comparison.mirrored, test != .less, test != .greaterOrEqual
        else { return PeriodWatch(nil, isWorker: isWorker) }
        let inquiry = PeriodDoubt(comparison: test, subject: data.span.shownText.clipped(to: 60), span: span).inquire
        return PeriodWatch(linter.doubt(at: span, about: .period, inquiry: inquiry), isWorker: isWorker)
    }

    private func noteText(in comparison: Comparison, _ left: Side, _ right: Side, scope: Scope) {
        var subject: Origin? { left.origin ?? origin(ofComputed: left.expression, in: scope) }
        if let search = TextSearch(comparison) { linter.notePattern(right.expression, soughtBy: search, in: subject) }
        if comparison == .notEqual || comparison == .notIn || (scope.isNegated && [.equal, .in].contains(comparison)) {
            linter.noteSpared(right.expression, soughtBy: .whole, among: subject)
        } else if scope.isNegated, let search = TextSearch(comparison), [.part, .start, .end].contains(search) {
            linter.noteSpared(right.expression, soughtBy: search, among: subject)
        }
    }

    /// A comparison holds for a list if it does for any element, where an aggregate wants an answer for each.
    private func watchingForList(_ side: Side, inside function: String, advice: SummaryAdvice?, at span: ScriptSpan)
        -> Node
    {
        let (doubt, isWorker) = (linter.doubt(at: span, about: .foldedList), isWorker)
        let path = side.expression.span.shownText.parts(separatedBy: ".")
        let (list, field) = (path.count > 1 ? path.dropLast().joined(separator: ".") : path[0], path.dropFirst().last)
        let counts = FunctionDeclaration.named(function)?.signature.traits.contains(.countsOnly) == true
        let example = "\(function)(\(list) where \(field ?? "this") …\(counts ? "" : " get …"))"
        return ClosureNode { row in
            let value = try side.node.evaluate(row)
            guard value.isList else { return value }
            try doubt?.raise(onWorker: isWorker) {
                Diagnostic(
                    "this gives one answer for the whole list \(value.brief), and not one for each element", at: span,
                    hint: advice?.hint ?? "pick the elements first: \(example)")
            }
            return value
        }
    }
}

extension Expression {
    /// The value of a literal or a variable, or the first of those in a list.
    fileprivate func writtenValues(among variables: [String: Variable]) -> [Value] {
        switch kind {
        case .literal(let value): Array(value.asList.prefix(20))
        case .variable(let name): variables[name].flatMap { $0.value.isList ? nil : [$0.value] } ?? []
        case .list(let elements): elements.prefix(20).flatMap { $0.writtenValues(among: variables) }
        default: []
        }
    }
}
