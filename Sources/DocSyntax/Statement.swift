import DocBase
import DocCore
import DocSource

package struct Statement: Sendable {
    package enum Kind: Sendable {
        case pipeline(Pipeline)
        case bind(String, Pipeline)
        case print(Expression)
        case assert(Expression, message: Expression?)
        case conditional([(condition: Expression, body: [Statement])], otherwise: [Statement])
        case loop(String, Pipeline, body: [Statement])
        case run(Expression)
        case define(FieldName, Expression)
        case function(FunctionSignature)
        /// It starts with a stage's word. That reads `input`, unless the word is a collection or nothing is piped.
        case piped(word: String, Pipeline, otherwise: Result<Pipeline, Diagnostic>)
        case load(SourceClause)
        case reload(String?)
        case create(String)
        /// Fields of one collection.
        case key([FieldName])
        case relate(FieldName, to: FieldName, RelationRules)
        /// The collection's documents are to fit that schema.
        case constrain(FieldName, schema: Expression)
        case check(String?)
        case begin
        case commit
        case rollback
        case undo
        case forget
        case migrate(String, body: [Statement], fingerprint: String)
        case index(FieldName)
        case unindex(FieldName)
        case explain(Pipeline)
        case download(Expression, to: Expression, overwrites: Bool)
        case watch(Pipeline, interval: Expression?)
        case output(OutputFormat)
        case preview(isOn: Bool)
        case help(String?)
        case exit(Expression?)
    }

    package let kind: Kind
    package let span: ScriptSpan

    package init(kind: Kind, span: ScriptSpan) {
        self.kind = kind
        self.span = span
    }
}

/// What deleting a document does to the references to it.
package enum DeleteRule: String, Sendable, CaseIterable {
    case warn, restrict, cascade, unlink
}

/// What changing a document's key does to the references to it.
package enum UpdateRule: String, Sendable, CaseIterable {
    case warn, cascade
}

package struct RelationRules: Sendable {
    package var onDelete: DeleteRule
    package var onUpdate: UpdateRule = .warn

    package init(onDelete: DeleteRule = .warn) {
        self.onDelete = onDelete
    }
}

/// The text ended inside a statement that another line could complete.
package struct IncompleteInput: Error {
    package let diagnostic: Diagnostic
}
