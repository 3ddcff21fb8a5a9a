/// A source and the stages that its documents pass through.
struct Pipeline: Sendable {
    let source: Expression
    var stages: [Stage] = []

    var span: SourceSpan { stages.last.map { source.span.through($0.span) } ?? source.span }

    /// The last stage, if it writes or exports.
    var effect: Stage? { stages.last.flatMap { $0.hasEffect ? $0 : nil } }

    var expression: Expression { stages.isEmpty ? source : Expression(.pipeline(self), span) }
}

struct Stage: Sendable {
    enum Kind: Sendable {
        case filter(Expression)
        case sort([SortTerm])
        case limit(Expression)
        case skip(Expression)
        case first
        case last
        case select([NamedExpression])
        case with([NamedExpression])
        case without([Expression])
        case get(Expression)
        case unnest(Expression)
        case each(Expression)
        case distinct(Expression, keepsDocuments: Bool)
        case duplicates(Expression)
        case group([NamedExpression])
        case aggregate(Aggregate, Expression?, by: [NamedExpression])
        case relate(Expression, to: FieldName?, as: String?)
        /// With no depth, one step, which may lead back to a starting document.
        case follow(Expression, to: FieldName?, depth: Expression?)
        case schema(SchemaForm)
        case chart
        case export(Expression, overwrites: Bool)
        case add(Addition)
        case change(Change)
    }

    /// A write to a collection as a whole.
    enum Addition: Sendable {
        case insert(Pipeline)
        case upsert(Pipeline)
        case seed(Pipeline, fallback: Pipeline?, once: Bool)
        case replace(Pipeline)
    }

    /// A write to each document that reaches it.
    enum Change: Sendable {
        case update([Assignment])
        case fill([Assignment])
        case unset([Expression])
        case rename(Expression, to: String)
        case renameAll(toCamelCase: Bool)
        case delete
    }

    enum SchemaForm: Sendable {
        case fields
        case swift(name: String?)
        case jsonSchema
    }

    let kind: Kind
    /// The word that it was written with.
    let name: String
    let span: SourceSpan

    var writes: Bool {
        switch kind {
        case .add, .change: true
        default: false
        }
    }

    var hasEffect: Bool {
        if case .export = kind { true } else { writes }
    }

    /// Whether a writing stage may come after it.
    var keepsStoredDocuments: Bool {
        switch kind {
        case .each, .follow: true
        case .distinct: false
        default: onlyPicks
        }
    }

    /// Whether it passes on some of the documents that it gets, unchanged.
    var onlyPicks: Bool {
        switch kind {
        case .filter, .sort, .limit, .skip, .first, .last, .duplicates, .distinct(_, keepsDocuments: true): true
        default: false
        }
    }
}

enum Aggregate: String, Sendable, CaseIterable {
    case count, sum, avg, median, min, max
}

struct SortTerm: Sendable {
    let expression: Expression
    let isDescending: Bool
}

struct NamedExpression: Sendable {
    let name: String
    let expression: Expression
}

struct Assignment: Sendable {
    enum Operation: String, Sendable {
        case set = "="
        case add = "+="
        case remove = "-="
    }

    let target: Expression
    let operation: Operation
    let value: Expression
}
