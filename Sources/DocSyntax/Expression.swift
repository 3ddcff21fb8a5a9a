import DocBase
import DocCore
import DocSource

/// A node of the syntax tree that gives a value.
package final class Expression: Sendable {
    package enum Kind: Sendable {
        case literal(Value)
        case interpolation([Expression])
        case list([Expression])
        case object([(name: Expression, value: Expression)])
        /// The current document. A bare field is a path from it.
        case this
        /// `^`
        case outer
        case variable(String)
        /// Of the function whose definition this is, by its position.
        case parameter(Int)
        case collection(String)
        /// A list that docshell makes. Except at a statement's start, a collection of its name comes first.
        case listing(Listing, isKeyword: Bool)
        case from(SourceClause)
        case path(Expression, [PathStep])
        case call(FunctionSignature, [Expression])
        case referrers(FieldName)
        case negate(Expression)
        case not(Expression)
        case and([Expression])
        case or([Expression])
        case coalesce([Expression])
        case arithmetic(Expression, [(operation: Arithmetic, operand: Expression)])
        case comparison(Comparison, Expression, Expression)
        case pipeline(Pipeline)
    }

    package let kind: Kind
    package let span: ScriptSpan

    package init(_ kind: Kind, _ span: ScriptSpan) {
        self.kind = kind
        self.span = span
    }

    package var literal: Value? {
        if case .literal(let value) = kind { value } else { nil }
    }

    /// The last stage of a pipeline that changes a collection.
    package var writingStage: Stage? {
        if case .pipeline(let pipeline) = kind, pipeline.effect?.writes == true { pipeline.effect } else { nil }
    }

    /// Of the function that it is a call of.
    package var functionTraits: FunctionSignature.Traits {
        if case .call(let function, _) = kind { function.traits } else { [] }
    }

    /// Itself as a pipeline, with no stages unless it is one.
    package var asPipeline: Pipeline {
        if case .pipeline(let pipeline) = kind { pipeline } else { Pipeline(source: self) }
    }

    package var isThis: Bool {
        if case .this = kind { true } else { false }
    }

    /// The steps of a path that starts at the current document.
    package var documentSteps: [PathStep]? {
        if isThis { return [] }
        if case .path(let root, let steps) = kind, root.isThis { return steps }
        return nil
    }

    /// The names in a path of plain fields that starts at the current document.
    package var fieldNames: [String]? {
        guard let steps = documentSteps, case let names = steps.compactMap(\.fieldName), names.count == steps.count
        else {
            return nil
        }
        return names
    }

    /// This expression with more steps.
    package func appending(_ steps: [PathStep]) -> Expression {
        guard let last = steps.last else { return self }
        if case .path(let root, let earlier) = kind {
            return Expression(.path(root, earlier + steps), span.through(last.span))
        }
        return Expression(.path(self, steps), span.through(last.span))
    }

    package static func path(_ names: [String], at span: ScriptSpan) -> Expression {
        Expression(.this, span).appending(names.map { PathStep(kind: .field($0), span: span) })
    }
}

package struct PathStep: Sendable {
    package enum Kind: Sendable {
        case field(String)
        case index(Expression)
        /// `->`: from references to the documents that they name.
        case arrow
        /// `{…}` after an arrow.
        case projection(Expression)
        /// `..name`: the members of that name at any depth.
        case descendants(String)
        /// `.*`
        case values
        case slice(from: Expression?, to: Expression?)
    }

    package let kind: Kind
    package let span: ScriptSpan

    package init(kind: Kind, span: ScriptSpan) {
        self.kind = kind
        self.span = span
    }

    package var fieldName: String? {
        if case .field(let name) = kind { name } else { nil }
    }

    /// Whether it leads to one place in the same document, which a write could change.
    package var isPlain: Bool {
        switch kind {
        case .field, .index: true
        case .arrow, .projection, .descendants, .values, .slice: false
        }
    }

    /// Nil for a step that no pattern can hold.
    package var patternStep: PathPattern.Step? {
        switch kind {
        case .field(let name): .field(Bytes(name))
        case .values: .values
        case .descendants(let name): .descendants(Bytes(name))
        case .index, .arrow, .projection, .slice: nil
        }
    }

    /// `*` or `..`.
    package var isWildcard: Bool { patternStep?.isWildcard == true }

    package var isArrow: Bool {
        if case .arrow = kind { true } else { false }
    }
}

extension Collection<PathStep> {
    /// Whether a write can go by it. After a wildcard, an index would pick from all the matches together.
    package var isWritable: Bool { drop(while: \.isPlain).allSatisfy { $0.patternStep != nil } }
}

package enum Listing: String, Sendable {
    case collections, relations, changes, migrations
    case indexes = "index"
}

/// A collection and a path in its documents, such as `posts.userId`.
package struct FieldName: Sendable {
    package let collection: String
    package let path: [String]
    package let span: ScriptSpan

    package init(collection: String, path: [String], span: ScriptSpan) {
        self.collection = collection
        self.path = path
        self.span = span
    }
}

/// What follows `load` or `from`.
package struct SourceClause: Sendable {
    package var location: Expression
    package var name: String?
    package var path: [String] = []
    package var isKeyed: Bool = false
    package var reading: Reading = Reading()
    package var parameters: [(name: String, value: Expression)] = []
    package var headers: [(name: String, value: Expression)] = []
    package var isPaged: Bool = false
    package var cursor: PageCursor?
    package var isREST: Bool = false

    package var form: SourceForm {
        var form = SourceForm()
        (form.path, form.reading, form.isPaged, form.cursor, form.isREST) = (path, reading, isPaged, cursor, isREST)
        return form
    }

    package var expressions: [Expression] { [location] + (parameters + headers).map(\.value) }
}
