import DocBase
import DocCore

// Syntax that a program puts together. Its names and values are never read as statements.

extension Expression {
    private convenience init(_ kind: Kind, describing description: String) {
        self.init(kind, ScriptSpan(describing: description))
    }

    package static func constant(_ value: Value) -> Expression { Expression(.literal(value), describing: "the value") }

    package static func collection(named name: String) -> Expression {
        Expression(.collection(name), describing: name)
    }

    /// With no names, the document itself.
    package static func field(_ names: [String]) -> Expression {
        .path(names, at: ScriptSpan(describing: names.isEmpty ? "this" : Names.path(names)))
    }

    package static func calling(_ function: FunctionSignature, _ arguments: Expression...) -> Expression {
        Expression(.call(function, arguments), describing: function.name)
    }

    package static func all(_ tests: [Expression]) -> Expression {
        tests.count > 1 ? Expression(.and(tests), describing: "and") : tests.first ?? .constant(.bool(true))
    }

    package static func any(_ tests: [Expression]) -> Expression {
        tests.count > 1 ? Expression(.or(tests), describing: "or") : tests.first ?? .constant(.bool(false))
    }

    package var negated: Expression { Expression(.not(self), describing: "not") }

    package func compared(_ comparison: Comparison, to value: Value) -> Expression {
        Expression(.comparison(comparison, self, .constant(value)), describing: "\(span.text) \(comparison.rawValue) …")
    }

    package func member(_ name: String) -> Expression {
        appending([PathStep(kind: .field(name), span: ScriptSpan(describing: Names.quoted(name)))])
    }

    package func element(_ position: Int) -> Expression {
        appending([PathStep(kind: .index(.constant(.integer(position))), span: ScriptSpan(describing: "[\(position)]"))]
        )
    }
}

extension Pipeline {
    package init(collection name: String) {
        self.init(source: .collection(named: name))
    }

    private func then(_ name: String, _ kind: Stage.Kind) -> Pipeline {
        Pipeline(source: source, stages: stages + [Stage(kind: kind, name: name, span: ScriptSpan(describing: name))])
    }

    package func filtered(by test: Expression) -> Pipeline { then("where", .filter(test)) }

    package func searched(for text: String) -> Pipeline { then("search", .search(.constant(Value(text)))) }

    package func sorted(by terms: [(key: Expression, isDescending: Bool)]) -> Pipeline {
        terms.isEmpty ? self : then("sort", .sort(terms.map { SortTerm(expression: $0, isDescending: $1) }))
    }

    package func skipping(_ count: Int) -> Pipeline {
        count == 0 ? self : then("skip", .slice(.skip(.constant(.integer(count)))))
    }

    package func limited(to count: Int?) -> Pipeline {
        count.map { then("limit", .slice(.limit(.constant(.integer($0))))) } ?? self
    }

    package func getting(_ value: Expression) -> Pipeline { then("get", .project(.value(value))) }

    package var counted: Pipeline { then("count", .aggregate(.count, by: [])) }

    package func inserting(_ documents: [Value]) -> Pipeline {
        then("insert", .add(.insert(Pipeline(source: .constant(.list(documents))))))
    }

    package func upserting(_ documents: [Value]) -> Pipeline {
        then("upsert", .add(.upsert(Pipeline(source: .constant(.list(documents))))))
    }

    package func replacing(with documents: [Value]) -> Pipeline {
        then("replace", .add(.replace(Pipeline(source: .constant(.list(documents))))))
    }

    package func relating(_ path: [String], to target: FieldName?, as name: String?) -> Pipeline {
        then("relate", .link(.relate(.field(path), to: target, as: name)))
    }

    /// An empty path stands for the whole document.
    package func updating(_ fields: [(path: [String], value: Value)]) -> Pipeline {
        let assignments = fields.map {
            Assignment(target: .field($0), operation: .set, value: .constant($1), keepsStoredOrder: true)
        }
        return then("update", .change(.update(assignments)))
    }

    package var deleted: Pipeline { then("delete", .change(.delete(saysAll: true))) }
}

extension Statement {
    /// `description` is what the undo history calls it.
    package init(_ pipeline: Pipeline, describedAs description: String) {
        self.init(kind: .pipeline(pipeline), span: ScriptSpan(describing: description))
    }
}
