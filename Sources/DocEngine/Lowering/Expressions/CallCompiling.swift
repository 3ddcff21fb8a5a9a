import DocBase
import DocCore
import DocPlan
import DocSyntax

/// Calls of functions. One that a script has defined is compiled anew at each of its calls.
extension Compiler {
    private static let depthLimit: Int = 32
    private static let useLimit: Int = 10_000

    func compileCall(_ written: FunctionSignature, _ arguments: [Expression], at span: ScriptSpan, in scope: Scope)
        throws -> (node: Node, origin: Origin?)
    {
        let function = written.traits.contains(.isUnresolved) ? try resolve(written.name, arguments, at: span) : written
        if let body = function.body { return try compile(body, with: arguments, at: span, in: scope) }
        if let keys = function.attachment as? KeySet {
            return (try PlanLowering(self).test(of: arguments[0], among: keys, in: scope), nil)
        }
        if let makeNode = function.makeNode { return (makeNode(try arguments.map { try node($0, in: scope) }), nil) }
        guard let declaration = FunctionDeclaration.named(function.name),
            function.aggregate == nil || !arguments.isEmpty
        else { throw Diagnostic("`\(function.name)` cannot be used here", at: span) }
        return try declaration.compile(
            Call(signature: function, arguments: arguments, span: span, scope: scope, compiler: self))
    }

    /// A compiler for the text of a computed field or a function, as it is used at a place.
    func compiler(forUseAt span: ScriptSpan, parameters: [(node: Node, origin: Origin?)] = []) throws -> Compiler {
        let number = context.use(at: SiteID(.expansion, at: span, use: use.number))
        guard use.depth < Self.depthLimit, number <= Self.useLimit else {
            throw Diagnostic(
                "definitions depend on one another too deeply", at: span,
                hint: "they may nest \(Self.depthLimit) deep, and come to \(Self.useLimit.grouped) uses in a statement")
        }
        let inner = Compiler(
            context, role: role, use: Use(number: number, parameters: parameters, depth: use.depth + 1))
        (inner.isTentative, inner.isRecheck) = (isTentative, isRecheck)
        return inner
    }

    private func resolve(_ name: String, _ arguments: [Expression], at span: ScriptSpan) throws -> FunctionSignature {
        let known = catalog.declarations.functions
        guard let function = known.last(where: { $0.name == name }) else {
            let near = name.nearest(among: (FunctionDeclaration.signatures + known).map(\.name))
            throw Diagnostic(
                "there is no function `\(name)`", at: span,
                hint: near.map { "did you mean `\($0)`?" } ?? "`help functions` lists them")
        }
        guard function.argumentCounts.contains(arguments.count) else {
            throw Diagnostic(function.describeWrongCount(arguments.count), at: span, hint: "write \(function.usage)")
        }
        return function
    }

    private func compile(_ body: Expression, with arguments: [Expression], at span: ScriptSpan, in scope: Scope) throws
        -> (node: Node, origin: Origin?)
    {
        let given = try arguments.map { try compile($0, in: scope) }
        let parameters = given.map { _ in ParameterNode() }
        let (result, origin) = try compiler(forUseAt: span, parameters: zip(parameters, given).map { ($0, $1.origin) })
            .compile(body, in: Scope(repeats: scope.repeats, defining: scope.defining))
        let node = ClosureNode { row in
            // The values may borrow from the row.
            defer { for parameter in parameters { parameter.value = .null } }
            for (parameter, argument) in zip(parameters, given) { parameter.value = try argument.node.evaluate(row) }
            return try result.evaluate(row)
        }
        return (node, origin)
    }
}
