/// A node of the syntax tree that gives a value.
final class Expression: Sendable {
    enum Kind: Sendable {
        case literal(Value)
        case interpolation([Expression])
        case list([Expression])
        case object([(name: Expression, value: Expression)])
        /// The current document. A bare field is a path from it.
        case this
        /// `^`
        case outer
        case variable(String)
        case collection(String)
        /// A list that docshell makes. Except at a statement's start, a collection of its name comes first.
        case listing(Listing, isKeyword: Bool)
        case from(SourceClause)
        case path(Expression, [PathStep])
        case call(String, [Expression])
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

    let kind: Kind
    let span: SourceSpan

    init(_ kind: Kind, _ span: SourceSpan) {
        self.kind = kind
        self.span = span
    }

    var literal: Value? {
        if case .literal(let value) = kind { value } else { nil }
    }

    /// The last stage of a pipeline that changes a collection.
    var writingStage: Stage? {
        if case .pipeline(let pipeline) = kind, pipeline.effect?.writes == true { pipeline.effect } else { nil }
    }

    var isThis: Bool {
        if case .this = kind { true } else { false }
    }

    /// The steps of a path that starts at the current document.
    var documentSteps: [PathStep]? {
        if isThis { return [] }
        if case .path(let root, let steps) = kind, root.isThis { return steps }
        return nil
    }

    /// The names in a path of plain fields that starts at the current document.
    var fieldNames: [String]? {
        guard let steps = documentSteps, case let names = steps.compactMap(\.fieldName), names.count == steps.count
        else {
            return nil
        }
        return names
    }

    /// This expression with more steps.
    func appending(_ steps: [PathStep]) -> Expression {
        guard let last = steps.last else { return self }
        if case .path(let root, let earlier) = kind {
            return Expression(.path(root, earlier + steps), span.through(last.span))
        }
        return Expression(.path(self, steps), span.through(last.span))
    }

    static func path(_ names: [String], at span: SourceSpan) -> Expression {
        Expression(.this, span).appending(names.map { PathStep(kind: .field($0), span: span) })
    }
}

struct PathStep: Sendable {
    enum Kind: Sendable {
        case field(String)
        case index(Expression)
        /// `->`: from references to the documents that they name.
        case arrow
        /// `{…}` after an arrow.
        case projection(Expression)
    }

    let kind: Kind
    let span: SourceSpan

    var fieldName: String? {
        if case .field(let name) = kind { name } else { nil }
    }

    var isArrow: Bool {
        if case .arrow = kind { true } else { false }
    }
}

enum Comparison: String, Sendable, CaseIterable {
    case equal = "=="
    case notEqual = "!="
    case less = "<"
    case lessOrEqual = "<="
    case greater = ">"
    case greaterOrEqual = ">="
    case `in`
    case notIn = "not in"
    case contains
    case startswith
    case endswith
    case resembles = "~"
    case matches
}

enum Listing: String, Sendable {
    case collections, relations, changes, migrations
    case indexes = "index"
}

/// A collection and a path in its documents, such as `posts.userId`.
struct FieldName: Sendable {
    let collection: String
    let path: [String]
    let span: SourceSpan
}

/// What follows `load` or `from`.
struct SourceClause: Sendable {
    let location: Expression
    var name: String?
    var path: [String] = []
    var isKeyed: Bool = false
    var parameters: [(name: String, value: Expression)] = []
    var headers: [(name: String, value: Expression)] = []
    var isPaged: Bool = false
    var cursor: PageCursor?
    var isREST: Bool = false

    var expressions: [Expression] { [location] + (parameters + headers).map(\.value) }
}

/// `paged by PATH as PARAMETER`: where a page has its cursor, and how that is sent back.
struct PageCursor: Hashable, Sendable {
    let path: [String]
    let parameter: String
}

/// What the parser needs to know of a function.
struct FunctionSignature: Sendable {
    let name: String
    /// Such as `substring(s, start[, length])`; it gives the number of arguments.
    let usage: String

    var argumentCounts: ClosedRange<Int> {
        guard !usage.hasSuffix("()") else { return 0...0 }
        let required = usage.utf8.prefix { $0 != .openBracket }
        return required.count { $0 == .comma } + 1...usage.utf8.count { $0 == .comma } + 1
    }

    /// Whether the last argument is worked out for each element of the first.
    static func iterates(_ name: String) -> Bool {
        name == "any" || name == "all"
    }
}
