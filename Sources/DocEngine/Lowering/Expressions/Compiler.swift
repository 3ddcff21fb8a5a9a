import DocBase
import DocCore
import DocPlan
import DocSource
import DocSyntax

/// Turns expressions into nodes. A pipeline among them goes to the `Planner` and to `PlanLowering`.
final class Compiler {
    /// One use of a computed field or a defined function, whose text is the same for all of them.
    struct Use {
        /// 0 for the statement's own text.
        var number: Int = 0
        var parameters: [(node: Node, origin: Origin?)] = []
        /// How many uses it lies in.
        var depth: Int = 0
    }

    let context: Context
    let role: Role
    let use: Use
    /// It compiles a prefilter's tests, whose doubts only say that a row has to go on.
    var isTentative: Bool = false
    /// It runs stages again without their prefilters.
    var isRecheck: Bool = false
    /// Whether to do what only `explain` needs, and what it says.
    var explains: Bool = false
    var notes: [String] = []
    /// The statement's pipeline, if its result is to be shown as a table.
    var shownAsTable: Pipeline?
    /// For a worker to run on each chunk.
    var prefetchers: [ReferencePrefetcher] = []

    init(_ context: Context, role: Role = .main, use: Use = Use()) {
        self.use = use
        self.context = context
        self.role = role
    }

    var catalog: Catalog { context.catalog }
    var isWorker: Bool { role == .worker }
    var linter: Linter { Linter(context: context, role: role, use: use.number, isTentative: isTentative) }

    /// Another compiler of the same text and the same run.
    func sibling(role: Role? = nil, isTentative: Bool = false) -> Compiler {
        let sibling = Compiler(context, role: role ?? self.role, use: use)
        (sibling.isTentative, sibling.isRecheck) = (isTentative, isRecheck)
        return sibling
    }

    /// The state that all compilers of one place share.
    func state<State: AnyObject>(_ purpose: SiteID.Purpose, at span: ScriptSpan, make: () -> State) -> State {
        context.state(for: SiteID(purpose, at: span, use: use.number), make: make)
    }

    /// The value of an expression that has no document.
    func value(of expression: Expression) throws -> Value {
        if let literal = expression.literal { return literal }
        let node = try compile(expression, in: Scope()).node
        defer { withExtendedLifetime(node) {} }
        return try node.evaluate(.none).kept()
    }

    func text(of expression: Expression, what: String) throws -> String {
        let value = try value(of: expression)
        guard let text = value.string else {
            throw Diagnostic("\(what) must be a string, not \(value.described)", at: expression.span)
        }
        return text
    }

    func node(_ expression: Expression, in scope: Scope) throws -> Node {
        try compile(expression, in: scope).node
    }

    /// Compiles an expression whose values are used in that way.
    func node(_ expression: Expression, in scope: Scope, for use: ValueUse) throws -> Node {
        let (node, origin) = try compile(expression, in: scope)
        linter.note(use, of: origin, at: expression.span)
        return node
    }

    func compile(_ expression: Expression, in scope: Scope) throws -> (node: Node, origin: Origin?) {
        if let substituted = scope.substitute?(expression) { return substituted }
        if case .variable = expression.kind { return try compileEachTime(expression, in: scope) }
        guard scope.repeats, expression.literal == nil, Dependencies(of: expression).isEmpty,
            scope.substitute.map({ substitute in expression.containsDescendant { substitute($0) != nil } }) != true
        else {
            return try compileEachTime(expression, in: scope)
        }
        let cell = state(.invariant(isRecheck: isRecheck), at: expression.span) { SharedCell<Value>() }
        guard !isWorker else { return (InvariantNode(cell: cell, inner: nil), nil) }

        let (inner, origin) = try (isTentative ? sibling() : self).compileEachTime(
            expression, in: Scope(expectsMissingFields: scope.expectsMissingFields, defining: scope.defining))
        return (InvariantNode(cell: cell, inner: inner), origin)
    }

    private func compileEachTime(_ expression: Expression, in scope: Scope) throws -> (node: Node, origin: Origin?) {
        switch expression.kind {
        case .this: return (ClosureNode { $0.value }, scope.document)
        case .outer: return (try compileOuter(at: expression.span, in: scope), scope.outer?.origin)
        case .variable(let name)
        where scope.expectsMissingFields && context.variables[name] == nil
            && name.nearest(among: context.variables.keys) == nil:
            return (ConstantNode(.null), nil)
        case .variable(let name):
            let variable = try variable(name, at: expression.span)
            return (ConstantNode(variable.value), variable.origin)
        case .parameter(let position): return use.parameters[position]
        case .path: return try compilePath(expression, in: scope)
        case .collection, .from, .listing:
            return try PlanLowering(self).subquery(Pipeline(source: expression), in: scope)
        case .pipeline(let pipeline): return try PlanLowering(self).subquery(pipeline, in: scope)
        case .referrers(let field): return try compileReferrers(field, in: scope)
        case .call(let function, let arguments):
            let (node, origin) = try compileCall(function, arguments, at: expression.span, in: scope)
            return (storing(node, of: expression), origin)
        case .coalesce(let operands): return try compileCoalescing(operands, in: scope)
        default:
            var plain = scope
            plain.expectsMissingFields = false
            return (try compileOperation(expression, in: plain), nil)
        }
    }

    private func compileOperation(_ expression: Expression, in scope: Scope) throws -> Node {
        func nodes(_ expressions: [Expression]) throws -> [Node] { try expressions.map { try node($0, in: scope) } }
        linter.raise(Lints.findings(at: expression, deletes: context.deletes))
        switch expression.kind {
        case .list(let elements):
            var inner = scope
            inner.aggregate = nil
            return ContainerNode(try elements.map { try node($0, in: inner) }, named: nil, at: expression.span)
        case .interpolation(let parts): return InterpolationNode(try nodes(parts), at: expression.span)
        case .object(let members):
            let (names, values) = (try nodes(members.map(\.name)), try nodes(members.map(\.value)))
            if case let written = members.compactMap(\.name.literal?.text), Set(written).count == members.count {
                return ContainerNode(values, named: written, at: expression.span)
            }
            var size = SizeCheck()
            return ClosureNode(at: expression.span) { row in
                try size.passing(
                    .object(Members(zip(names.evaluate(row), values.evaluate(row)).map { ($0.plainText, $1) })))
            }
        case .negate(let operand):
            let node = try node(operand, in: scope, for: .arithmetic)
            return ClosureNode(at: expression.span) { row in
                let value = try node.evaluate(row).unwrapped
                guard !value.isNull else { return .null }
                guard let number = try Number(value) else {
                    throw Diagnostic(
                        "`-` needs a number, and got \(value.described)", hint: "to reverse an order, write sort x desc"
                    )
                }
                return number.negated.value
            }
        case .arithmetic(let first, let rest):
            // Beside written text, `+` joins.
            let joins = ([first] + rest.map(\.operand)).contains {
                $0.literal.map { $0.kind == .string && $0.numeral == nil } == true
            }
            func operand(_ part: Expression) throws -> Node {
                try joins ? node(part, in: scope) : node(part, in: scope, for: .arithmetic)
            }
            return ArithmeticNode(
                try operand(first), try rest.map { ($0.operation, try operand($0.operand)) }, at: expression.span)
        case .not(let operand):
            var inner = scope
            inner.isNegated.toggle()
            return NotNode(try node(operand, in: inner, for: .truth))
        case .and(let operands):
            let all = LogicalNode.joining(
                try operands.map { try node($0, in: scope, for: .truth) }[...], decisive: false)
            return try watchingForScatteredMatch(all, of: operands, at: expression.span, in: scope)
        case .or(let operands):
            return LogicalNode.joining(try operands.map { try node($0, in: scope, for: .truth) }[...], decisive: true)
        case .comparison(let comparison, let left, let right):
            return try compileComparison(comparison, left, right, at: expression.span, in: scope)
        default: return ConstantNode(expression.literal ?? .null)
        }
    }

    private func compileCoalescing(_ operands: [Expression], in scope: Scope) throws -> (node: Node, origin: Origin?) {
        var lenient = scope
        lenient.expectsMissingFields = true
        let compiled = try operands.enumerated().map { try compile($1, in: $0 < operands.count - 1 ? lenient : scope) }
        let node = CoalescingNode(compiled.map(\.node))
        return (
            node, operands.dropFirst().allSatisfy { $0.literal?.isEmptyContainer == true } ? compiled[0].origin : nil
        )
    }

    private func compileOuter(at span: ScriptSpan, in scope: Scope) throws -> Node {
        switch scope.outer {
        case .cell(let cell, _): return ClosureNode { _ in cell.value }
        case .holder: return ClosureNode { $0.context?.holder ?? .null }
        case nil:
            throw Diagnostic(
                "`^` has no enclosing document here", at: span,
                hint:
                    "it works in a subquery, in any() and all(), and after `each`, but not inside the other side of a `join`"
            )
        }
    }

    private func variable(_ name: String, at span: ScriptSpan) throws -> Variable {
        if let variable = context.variables[name] {
            if role == .main { context.inherit(variable.shortfalls) }
            return variable
        }
        let near = name.nearest(among: context.variables.keys).map { "did you mean `$\($0)`?" }
        let hint =
            name == "_"
            ? "it is the last result at the prompt, unless that was too large to keep"
            : "set it with `let $\(name) = …` or --arg"
        throw Diagnostic("there is no variable `$\(name)`", at: span, hint: near ?? hint)
    }

    private func compileReferrers(_ written: FieldName, in scope: Scope) throws -> (node: Node, origin: Origin?) {
        let field = try catalog.qualified(written)

        let source = try placing(field.span) { try catalog.collection(named: field.collection) }
        let origin = Origin(Provenance(source, catalog: catalog))

        notes.append("finds the referrers in \(source.label) through a hash index on \(Names.path(field.path))")
        let referrers = Referrers(
            field, source: source, origin: scope.document, doubt: fieldDoubt(field, in: source, scope: scope),
            keyDoubt: linter.doubt(at: field.span), shared: state(.referrers, at: field.span, make: SharedCell.init),
            isWorker: isWorker, context: context)
        return (ClosureNode(referrers.documents), origin)
    }
}
