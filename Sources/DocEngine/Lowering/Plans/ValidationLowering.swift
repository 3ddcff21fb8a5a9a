import DocBase
import DocCore
import DocPlan
import DocSchema
import DocSource
import DocSyntax

extension NodeLowering {
    func lowerInvalid(against expression: Expression, in scope: Scope) throws -> Lowered {
        let prepared = try validator(of: expression, in: scope)
        let test = ClosureNode { .bool(try !prepared().accepts($0.value)) }
        return ({ FilterOperator(test, next: $0) }, scope)
    }

    /// The result makes it at its first call.
    private func validator(of expression: Expression, in scope: Scope) throws -> () throws -> Validator {
        let (given, isWorker, catalog) = (
            try compiler.node(expression, in: scope.forEachRun), compiler.isWorker, compiler.catalog
        )
        guard Dependencies(of: expression).isEmpty else {
            throw Diagnostic("the schema must be the same for every document", at: expression.span)
        }
        let shared = compiler.state(.schema, at: expression.span) { SharedCell<JSONSchema>() }
        var validator: Validator?
        func prepared() throws -> Validator {
            if let validator { return validator }
            let schema = try shared.content(onWorker: isWorker) {
                try placing(expression.span) { try catalog.schema(given.evaluate(.none)) }
            }
            let made = Validator(isWorker ? try schema.copy() : schema)
            validator = made
            return made
        }
        // A wrong schema is an error even where no document comes.
        if compiler.role == .main, !compiler.explains { _ = try prepared() }
        return prepared
    }

    func lowerValidation(against expression: Expression, _ node: Plan.Node, in scope: Scope) throws -> Lowered {
        let (prepared, isWorker) = (try validator(of: expression, in: scope), compiler.isWorker)
        var home: Dataset?
        let builder = expanding { row, emit in
            try requireOrder(onWorker: isWorker)
            home = try home ?? scope.stored?()
            for violation in try prepared().violations(of: row.value) {
                let line = try home?.line(of: violation.path, in: row).map(Value.integer) ?? .null
                let path = Value.string(try ((home?.path(to: row) ?? []) + violation.path).spelled)
                let result = Value(members: [
                    "file": home?.fileName(at: row.place).map { Value($0) } ?? .null, "line": line, "path": path,
                    "keyword": Value(violation.keyword), "message": Value(violation.message),
                ])
                guard try emit(Row(result)) else { return false }
            }
            return true
        }
        return (builder, scope.reshaped(as: results(of: node, in: scope)))
    }
}
