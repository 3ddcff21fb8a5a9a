import DocCore

// The one place that knows which expressions lie inside which.

/// What an expression's `this` is, relative to the expression or stage around it.
package enum Nesting {
    /// The same document.
    case same
    /// Each document or element of something else; `^` is the document around.
    case inner
}

extension Expression {
    /// Visits the expressions directly inside this one.
    package func forEachChild(_ visit: (Expression, Nesting) -> Void) {
        switch kind {
        case .literal, .this, .outer, .variable, .parameter, .collection, .listing, .referrers: break
        case .interpolation(let parts), .list(let parts), .and(let parts), .or(let parts), .coalesce(let parts):
            for part in parts { visit(part, .same) }
        case .object(let members):
            for part in members.flatMap({ [$0.name, $0.value] }) { visit(part, .same) }
        case .from(let clause):
            for part in clause.expressions { visit(part, .same) }
        case .path(let root, let steps):
            visit(root, .same)
            for step in steps {
                switch step.kind {
                case .index(let index): visit(index, .same)
                case .slice(let start, let end): for bound in [start, end].compactMap({ $0 }) { visit(bound, .same) }
                case .projection(let object): visit(object, .inner)
                case .field, .arrow, .descendants, .values: break
                }
            }
        case .call(let function, let arguments):
            for (index, argument) in arguments.enumerated() {
                visit(argument, index == 1 && function.traits.contains(.iterates) ? .inner : .same)
            }
        case .negate(let operand), .not(let operand): visit(operand, .same)
        case .arithmetic(let first, let rest):
            for part in [first] + rest.map(\.operand) { visit(part, .same) }
        case .comparison(_, let left, let right):
            visit(left, .same)
            visit(right, .same)
        case .pipeline(let pipeline):
            visit(pipeline.source, .same)
            for part in pipeline.stages.flatMap(\.expressions) { visit(part, .inner) }
        }
    }

    /// Visits this expression and all within it.
    package func forEachDescendant(_ visit: (Expression) -> Void) {
        visit(self)
        forEachChild { child, _ in child.forEachDescendant(visit) }
    }

    package func containsDescendant(where test: (Expression) -> Bool) -> Bool {
        var found = false
        forEachDescendant { found = found || test($0) }
        return found
    }

    /// The fields that it reads of the document; with `outsideFolds`, not those that only a list function gets.
    package func fieldPaths(outsideFolds: Bool) -> [[String]] {
        if let steps = documentSteps {
            let names = steps.prefix { $0.fieldName != nil }.compactMap(\.fieldName)
            return names.isEmpty ? [] : [names]
        }
        guard !outsideFolds || !functionTraits.contains(.folds) else { return [] }
        var paths: [[String]] = []
        forEachChild { child, nesting in if nesting == .same { paths += child.fieldPaths(outsideFolds: outsideFolds) } }
        return paths
    }

    package var readsEnvironment: Bool { containsDescendant { $0.functionTraits.contains(.readsEnvironment) } }
}

extension Statement {
    /// The expressions of this statement itself, without those in its blocks.
    package var expressions: [Expression] {
        switch kind {
        case .pipeline(let pipeline), .bind(_, let pipeline), .loop(_, let pipeline, _), .explain(let pipeline):
            [pipeline.expression]
        case .print(let one), .run(let one), .define(_, let one), .constrain(_, let one): [one]
        case .assert(let condition, let message): [condition, message].compactMap { $0 }
        case .conditional(let branches, _): branches.map(\.condition)
        case .load(let clause): clause.expressions
        case .download(let url, let file, _): [url, file]
        case .watch(let pipeline, let interval): [pipeline.expression, interval].compactMap { $0 }
        case .exit(let status): [status].compactMap { $0 }
        case .piped(_, let pipeline, _): [pipeline.expression]
        case .function, .reload, .create, .key, .relate, .check, .begin, .commit, .rollback, .undo, .forget, .preview,
            .migrate,
            .index,
            .unindex,
            .output, .help:
            []
        }
    }

    /// The statements directly in its blocks.
    package var children: [Statement] {
        switch kind {
        case .conditional(let branches, let otherwise): branches.flatMap(\.body) + otherwise
        case .loop(_, _, let body), .migrate(_, let body, _): body
        default: []
        }
    }

    package var withDescendants: [Statement] { [self] + children.flatMap(\.withDescendants) }

    /// The expressions of this statement and of all in its blocks.
    package var allExpressions: [Expression] { expressions + children.flatMap(\.allExpressions) }
}

extension Expression {
    /// The same expression for the value of a field, where this one is for the document and reads nothing else of it.
    package func relative(toField name: String) -> Expression {
        func inner(_ part: Expression) -> Expression { part.relative(toField: name) }
        switch kind {
        case .path(let root, var steps):
            if root.isThis, steps.first?.fieldName == name { steps.removeFirst() }
            let rest = steps.map { step -> PathStep in
                switch step.kind {
                case .index(let index): PathStep(kind: .index(inner(index)), span: step.span)
                case .slice(let start, let end):
                    PathStep(kind: .slice(from: start.map(inner), to: end.map(inner)), span: step.span)
                default: step
                }
            }
            return Expression(rest.isEmpty ? .this : .path(inner(root), rest), span)
        case .interpolation(let parts): return Expression(.interpolation(parts.map(inner)), span)
        case .list(let parts): return Expression(.list(parts.map(inner)), span)
        case .and(let parts): return Expression(.and(parts.map(inner)), span)
        case .or(let parts): return Expression(.or(parts.map(inner)), span)
        case .coalesce(let parts): return Expression(.coalesce(parts.map(inner)), span)
        case .object(let members): return Expression(.object(members.map { (inner($0.name), inner($0.value)) }), span)
        case .call(let function, let arguments):
            let own = arguments.enumerated().map { $0 == 1 && function.traits.contains(.iterates) ? $1 : inner($1) }
            return Expression(.call(function, own), span)
        case .negate(let operand): return Expression(.negate(inner(operand)), span)
        case .not(let operand): return Expression(.not(inner(operand)), span)
        case .arithmetic(let first, let rest):
            return Expression(.arithmetic(inner(first), rest.map { ($0.operation, inner($0.operand)) }), span)
        case .comparison(let comparison, let left, let right):
            return Expression(.comparison(comparison, inner(left), inner(right)), span)
        case .pipeline(let pipeline):
            return Expression(.pipeline(Pipeline(source: inner(pipeline.source), stages: pipeline.stages)), span)
        case .from(var clause):
            clause.location = inner(clause.location)
            clause.parameters = clause.parameters.map { ($0.name, inner($0.value)) }
            clause.headers = clause.headers.map { ($0.name, inner($0.value)) }
            return Expression(.from(clause), span)
        case .literal, .this, .outer, .variable, .parameter, .collection, .listing, .referrers: return self
        }
    }
}
