import DocBase
import DocCore
import DocSyntax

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

    /// The first field that it needs and no document has, in such a migration.
    private func absentField(in expression: Expression, scope: Scope) throws -> [String]? {
        guard let written = namesInForgivenWrite, let origin = scope.document else { return nil }
        return try expression.requiredPaths.first { path in
            var parent = origin
            for name in path where !catalog.declarations.mayDefine(path[0]) {
                let child = parent.appending(name)
                if let siblings = try FieldDoubt.siblings(ofMissing: name, in: parent, child: child) {
                    return name.nearest(among: siblings).map(written.contains) != false
                }
                parent = child
            }
            return false
        }
    }

    /// Leaves out the assignments that would only put null over a field, as their source is absent.
    func withoutAbsentSources(_ assignments: [Assignment], in scope: Scope) throws -> [Assignment] {
        try assignments.filter { assignment in
            guard let absent = try absentField(in: assignment.value, scope: scope) else { return true }
            context.warn(
                "no document has `\(Names.path(absent))`, so `\(assignment.target.span.text)` is left as it is",
                at: assignment.value.span)
            return false
        }
    }

    /// Lets no document pass by a test of an absent field: `where not keep delete` must not empty a fresh install's seed. A test
    /// for null counts, and so does one of a field that the write is about to set.
    func withoutAbsentTests(_ condition: Expression, in scope: Scope, isNegated: Bool = false) throws -> Expression {
        guard context.write != nil, namesInForgivenWrite != nil else { return condition }
        func each(_ tests: [Expression]) throws -> [Expression] {
            try tests.map { try withoutAbsentTests($0, in: scope, isNegated: isNegated) }
        }
        switch condition.kind {
        case .and(let tests): return .all(try each(tests))
        case .or(let tests): return .any(try each(tests))
        case .not(let test): return try withoutAbsentTests(test, in: scope, isNegated: !isNegated).negated
        case .comparison(_, let left, let right) where [left, right].contains { $0.literal?.isNull == true }:
            return condition
        default: break
        }
        guard let absent = try absentField(in: condition, scope: scope), context.write?.sets(absent) != true else {
            return condition
        }
        context.warn("no document has `\(Names.path(absent))`, so none is picked by it", at: condition.span)
        return .constant(.bool(isNegated))
    }
}

extension Stage {
    fileprivate func sets(_ path: [String]) -> Bool {
        switch kind {
        case .change(.update(let assignments)), .change(.fill(let assignments)):
            assignments.contains { $0.target.fieldNames == path }
        default: false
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
