import DocCore
import DocEngine
import DocSyntax

/// The query that a statement goes on from, if it starts with a stage.
final class LastQuery {
    private let session: Session
    /// It starts with a space if it is to stay out of the history.
    private(set) var text: String?
    /// Whether a stage's word names a collection, for those that have been looked up since the last statement.
    private var areCollections: [String: Bool] = [:]

    init(session: Session, text: String?) {
        (self.session, self.text) = (session, text)
    }

    /// Nil if the statement stands for itself.
    func continued(by typed: String) -> String? {
        guard let text, let word = Script(name: "", text: typed).leadingStageWord else { return nil }
        let isCollection = areCollections[word] ?? session.hasCollection(named: word)
        areCollections[word] = isCollection
        return isCollection ? nil : text + (typed.hasPrefix(" ") ? "" : " ") + typed
    }

    /// Call for each statement that has run well. After a write, the query before it still counts.
    func note(_ statement: Statement, isPrivate: Bool) {
        areCollections = [:]
        guard case .pipeline(let pipeline) = statement.kind, [nil, "browse"].contains(pipeline.effect?.name) else {
            return
        }
        // `$_` is the result of this very query by now, so what it was asked of is gone.
        let readsLastResult = pipeline.expression.containsDescendant {
            if case .variable("_") = $0.kind { true } else { false }
        }
        text = (isPrivate ? " " : "") + (readsLastResult && pipeline.effect == nil ? "$_" : pipeline.reading.span.text)
    }
}
