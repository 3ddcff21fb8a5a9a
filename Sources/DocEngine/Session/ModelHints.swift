import DocCore
import DocSyntax

/// What an app's models and options tell the engine.
package struct ModelHints {
    /// How dates are stored, if that is as numbers.
    package var dateForm: EpochForm?
    /// Whether the model has the field at a path, so that it is no slip if no document has it.
    package var declares: ((_ path: [String], _ example: Value) -> Bool)?
    /// A key of the kind that a collection with no keys is to get.
    package var keyExample: Value?
    /// Whether `upsert` is given whole documents, and removes the fields that they lack.
    package var upsertsWholeDocuments: Bool = false
    /// Whether a migration may speak of fields that no document has. On a fresh install, the old ones never existed.
    package var forgivesMigrations: Bool = false
}

extension Compiler {
    /// Nil except in a migration that is forgiven. Else the fields that its write names: one that is absent, and much
    /// like one of these, is an old name and no misspelling.
    var namesInForgivenWrite: Set<String>? {
        guard catalog.hints.forgivesMigrations, catalog.databases.work.duration == .migration else { return nil }
        var names: Set<String> = []
        for expression in context.write?.expressions ?? [] {
            expression.forEachDescendant { names.formUnion($0.fieldNames ?? []) }
        }
        return names
    }

    /// In such a migration, leaves out the assignments that would only put null over a field, as their source is absent.
    func withoutAbsentSources(_ assignments: [Assignment], in scope: Scope) throws -> [Assignment] {
        guard let written = namesInForgivenWrite, let origin = scope.document else { return assignments }
        func isAbsent(_ path: [String]) throws -> Bool {
            var parent = origin
            for name in path {
                let child = parent.appending(name)
                if let siblings = try FieldDoubt.siblings(ofMissing: name, in: parent, child: child) {
                    return name.nearest(among: siblings).map(written.contains) != false
                }
                parent = child
            }
            return false
        }
        return try assignments.filter { assignment in
            let sources = assignment.value.requiredPaths.filter { !catalog.declarations.mayDefine($0[0]) }
            guard let absent = try sources.first(where: isAbsent) else { return true }
            context.warn(
                "no document has `\(Names.path(absent))`, so `\(assignment.target.span.text)` is left as it is",
                at: assignment.value.span)
            return false
        }
    }
}

extension Expression {
    /// The fields that it reads with no default.
    fileprivate var requiredPaths: [[String]] {
        if let names = fieldNames { return names.isEmpty ? [] : [names] }
        if case .coalesce(let operands) = kind { return operands.last?.requiredPaths ?? [] }
        var paths: [[String]] = []
        forEachChild { if $1 == .same, !functionTraits.contains(.takesPath) { paths += $0.requiredPaths } }
        return paths
    }
}
