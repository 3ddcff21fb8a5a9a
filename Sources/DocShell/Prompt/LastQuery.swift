import DocBase
import DocCore
import DocEngine
import DocSyntax

/// The query that a statement goes on from, if it starts with a stage.
final class LastQuery {
    private let session: Session
    /// It starts with a space if it is to stay out of the history.
    private(set) var text: String?
    /// What it gave, unless that was too large to keep, or was browsed.
    private var shown: Value?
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

    /// False if a write or a variable has made it give other documents than the user has seen.
    func stillGivesWhatWasShown() throws -> Bool {
        guard let text, let shown,
            case .pipeline(let pipeline) = try session.parse(Script(name: "doc", text: text))[0].kind
        else { return true }
        let now = try session.withoutDoubts {
            try session.keepResult(of: pipeline, in: Statement(pipeline, describedAs: text)).value
        }
        func keys(_ result: Value) -> [Bytes] { result.asList.map { ($0["id"] ?? $0["_id"] ?? $0).json } }
        return Set(keys(now)) == Set(keys(shown))
    }

    /// Call for each statement that has run well. After a write, the query before it still counts.
    func note(_ statement: Statement, isPrivate: Bool) {
        areCollections = [:]
        guard case .pipeline(let pipeline) = statement.kind, [nil, "browse"].contains(pipeline.effect?.name) else {
            return
        }
        shown = pipeline.effect == nil ? session.variables["_"]?.value : nil
        // `$_` is the result of this very query by now, so what it was asked of is gone.
        let readsLastResult = pipeline.expression.containsDescendant {
            if case .variable("_") = $0.kind { true } else { false }
        }
        text = (isPrivate ? " " : "") + (readsLastResult && pipeline.effect == nil ? "$_" : pipeline.reading.span.text)
    }
}
