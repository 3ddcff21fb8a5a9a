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
        noteTypeName(in: leftExpression, rightExpression)
        noteSameSides(leftExpression, rightExpression, at: span)
        for (side, other) in [(left, rightExpression), (right, leftExpression)] {
            guard case let values = other.writtenValues(among: context.variables), !values.isEmpty else { continue }
            note(.comparison(with: values), of: side.origin, at: span)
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
                comparison, left.node, right.node, doubt: scope.repeats ? doubt(at: span) : nil,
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
            left.node, right.node, doubt: scope.repeats ? doubt(at: span) : nil,
            kinds: kindWatch(left, right, at: span, in: scope),
            zeros: scope.repeats ? zeroWatch(at: span) : ZeroWatch(nil, isWorker: isWorker, span: span),
            period: periodWatch(comparison, left, right, at: span), isWorker: isWorker, span: span)
        return LeafPredicate.make(
            path: left.node, test: ComparisonLeaf(.equal, with: right.expression.literal, general: general.holds),
            general: general)
    }

    private func ordering(_ comparison: Comparison, _ left: Side, _ right: Side, at span: ScriptSpan) -> Node {
        let data = left.expression.literal == nil ? left : right
        for side in [left, right] { note(.order, of: side.origin, at: side.expression.span) }
        let general = OrderingNode(
            comparison, left.node, right.node, literals: (left.expression.literal, right.expression.literal),
            doubt: doubt(at: span), dates: dateOrderDoubt(data.expression, origin: data.origin),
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
            wholeList: doubt(at: span),
            digits: expectsList && isFixed ? doubt(at: span, about: .container) : nil,
            kinds: kindWatch(item, container, at: span, in: scope),
            zeros: scope.repeats ? zeroWatch(at: span) : ZeroWatch(nil, isWorker: isWorker, span: span))
        return MembershipNode(
            item.node, in: container.node,
            sharedTest: isFixed
                ? state(.membership(isRecheck: isRecheck), at: span) { SharedCell<MembershipTest>() } : nil,
            doubts: doubts,
            isWorker: isWorker, largeValues: context.monitor.largeValues, span: span)
    }

    // MARK: Doubts

    private func kindWatch(_ left: Side, _ right: Side, at span: ScriptSpan, in scope: Scope) -> KindWatch {
        kindWatch(left.origin, right.origin, at: span, in: scope)
    }

    func kindWatch(_ left: Origin?, _ right: Origin?, at span: ScriptSpan, in scope: Scope) -> KindWatch {
        let inquiry = KindDoubt(origins: [left, right], span: span).inquire
        return KindWatch(scope.repeats ? doubt(at: span, about: .kinds, inquiry: inquiry) : nil, isWorker: isWorker)
    }

    private func dateOrderDoubt(_ expression: Expression, origin: Origin?) -> Doubt? {
        doubt(
            at: expression.span, about: .dateOrder,
            inquiry: DateOrderDoubt(origin: origin, span: expression.span).inquire)
    }

    /// For the values that an aggregate takes in.
    func watch(for aggregate: Aggregate, of expression: Expression, origin: Origin?, at span: ScriptSpan) -> OrderWatch
    {
        switch aggregate {
        case .min, .max: return orderWatch(expression, origin: origin, at: span)
        case .sum, .avg, .median, .stddev, .variance, .percentile, .corr:
            note(.arithmetic, of: origin, at: expression.span)
        case .count, .countDistinct, .first, .last, .list: break
        }
        return OrderWatch(at: span)
    }

    func zeroWatch(at span: ScriptSpan) -> ZeroWatch {
        ZeroWatch(doubt(at: span, about: .zeros), isWorker: isWorker, span: span)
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
        return PeriodWatch(doubt(at: span, about: .period, inquiry: inquiry), isWorker: isWorker)
    }

    /// For the values of an expression that `sort`, `min` or `max` puts in order.
    func orderWatch(_ expression: Expression, origin: Origin?, at span: ScriptSpan) -> OrderWatch {
        note(.order, of: origin, at: expression.span)
        return OrderWatch(
            mixed: doubt(at: span, about: .mixedClasses), dates: dateOrderDoubt(expression, origin: origin),
            isWorker: isWorker, span: span)
    }

    private func noteSameSides(_ left: Expression, _ right: Expression, at span: ScriptSpan) {
        let dependencies = Dependencies(of: left)
        let isSame = left.fieldNames.map { $0 == right.fieldNames } ?? (left.span.text == right.span.text)
        guard isSame, !dependencies.isEmpty, !dependencies.contains(.chance) else { return }
        let field = left.span.shownText.clipped(to: 40)
        raiseAtOnce(about: .sameSides) {
            Diagnostic(
                "`\(field)` is compared with itself", at: span,
                hint: "in a subquery, the document around is `^`" + (left.fieldNames == nil ? "" : ", as in ^.\(field)")
                    + "; a variable starts with `$`")
        }
    }

    private func noteText(in comparison: Comparison, _ left: Side, _ right: Side, scope: Scope) {
        if let search = TextSearch(comparison) {
            notePattern(right.expression, soughtBy: search, in: left.expression, origin: left.origin, scope: scope)
        }
        if comparison == .notEqual || comparison == .notIn || (scope.isNegated && [.equal, .in].contains(comparison)) {
            noteSpared(right.expression, soughtBy: .whole, among: left.expression, origin: left.origin, scope: scope)
        } else if scope.isNegated, let search = TextSearch(comparison), [.part, .start, .end].contains(search) {
            noteSpared(right.expression, soughtBy: search, among: left.expression, origin: left.origin, scope: scope)
        }
    }

    /// A comparison holds for a list if it does for any element, where an aggregate wants an answer for each.
    private func watchingForList(_ side: Side, inside function: String, advice: SummaryAdvice?, at span: ScriptSpan)
        -> Node
    {
        let (doubt, isWorker) = (doubt(at: span, about: .foldedList), isWorker)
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

    /// The fields that it reads of the document; with `outsideFolds`, not those that only a list function gets.
    func fieldPaths(outsideFolds: Bool) -> [[String]] {
        if let steps = documentSteps {
            let names = steps.prefix { $0.fieldName != nil }.compactMap(\.fieldName)
            return names.isEmpty ? [] : [names]
        }
        guard !outsideFolds || !functionTraits.contains(.folds) else { return [] }
        var paths: [[String]] = []
        forEachChild { child, nesting in if nesting == .same { paths += child.fieldPaths(outsideFolds: outsideFolds) } }
        return paths
    }
}
