import DocBase
import DocCore
import DocPlan
import DocSyntax

extension NodeLowering {
    /// The operator works the functions out, and the items are then worked out from their results as in `with`.
    func lower(_ window: Plan.Window, _ node: Plan.Node, in scope: Scope)
        throws -> Lowered
    {
        let calculation = window.calculation
        let functions = try calculation.calls.map { try windowFunction($0, in: scope) }
        let (key, cursor, monitor) = (
            try nodes(of: window.keys, in: scope), WindowOperator.Cursor(functionCount: functions.count), monitor
        )
        var held = scope.unscanned
        held.counter = cursor.counter
        held.substitute = { expression in
            calculation.calls.firstIndex { $0 === expression }.map { index in
                (cursor.node(for: index), functions[index].1)
            }
        }
        let (members, next) = try lowerMembers(calculation.items, extendsDocument: true, node, in: held)
        let copier = scope.copier(holding: window.held)
        let builder: Builder = {
            WindowOperator(
                functions.map(\.0), by: key, cursor: cursor,
                keeper: RowKeeper(table: scope.wholeDocuments, copier: copier),
                monitor: monitor, next: members($0))
        }
        return (builder, next)
    }

    private func windowFunction(_ call: Expression, in scope: Scope) throws -> (WindowFunction, Origin?) {
        let site = WindowCall(expression: call, scope: scope, lowering: self)
        guard case .call(let function, _) = call.kind, function.aggregate == nil,
            let compile = FunctionDeclaration.named(function.name)?.compileInWindow
        else {
            let (aggregator, origin) = try site.aggregator(call)
            return (.whole(aggregator), origin)
        }
        return try compile(site)
    }
}

/// One call of a window function, while it is being compiled.
struct WindowCall {
    fileprivate let expression: Expression
    fileprivate let scope: Scope
    fileprivate let lowering: NodeLowering

    var arguments: [Expression] { expression.arguments }

    func operand() throws -> (node: Node, origin: Origin?) {
        lowering.compiler.linter.noteNames(in: arguments[0], scope: scope)
        return try lowering.compiler.compile(arguments[0], in: scope)
    }

    func orderWatch(origin: Origin?) -> OrderWatch {
        lowering.compiler.linter.orderWatch(arguments[0], origin: origin, at: expression.span)
    }

    func aggregator(_ call: Expression) throws -> (Aggregator, Origin?) {
        try lowering.aggregator(call.aggregate ?? .count, of: call.arguments, at: call.span, in: scope)
    }

    /// An argument that counts documents; 1 if it is left out.
    func count(_ index: Int, atLeast least: Int) throws -> Int {
        guard index < arguments.count else { return 1 }
        let value = try lowering.constant(arguments[index])
        guard let count = value.wholeNumber, count >= least else {
            throw Diagnostic(
                "this must be a whole number from \(least), and is \(value.described)", at: arguments[index].span)
        }
        return min(count, .max / 4)
    }
}
