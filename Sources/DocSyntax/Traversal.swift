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

    package var readsEnvironment: Bool { containsDescendant { $0.functionTraits.contains(.readsEnvironment) } }
}

extension Statement {
    /// The expressions of this statement itself, without those in its blocks.
    package var expressions: [Expression] {
        switch kind {
        case .pipeline(let pipeline), .bind(_, let pipeline), .loop(_, let pipeline, _), .explain(let pipeline):
            [pipeline.expression]
        case .print(let one), .run(let one), .define(_, let one): [one]
        case .assert(let condition, let message): [condition, message].compactMap { $0 }
        case .conditional(let branches, _): branches.map(\.condition)
        case .load(let clause): clause.expressions
        case .download(let url, let file, _): [url, file]
        case .watch(let pipeline, let interval): [pipeline.expression, interval].compactMap { $0 }
        case .exit(let status): [status].compactMap { $0 }
        case .piped(_, let pipeline, _): [pipeline.expression]
        case .function, .reload, .create, .key, .relate, .check, .begin, .commit, .rollback, .undo, .forget, .migrate,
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
