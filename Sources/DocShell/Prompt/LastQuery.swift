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
    /// Whether a word names a collection, for those that have been looked up since the last statement.
    private var areCollections: [String: Bool] = [:]

    init(session: Session, text: String?) {
        (self.session, self.text) = (session, text)
    }

    /// Nil if the statement stands for itself.
    func continued(by typed: String) -> String? {
        guard let text, let word = Script(name: "", text: typed).leadingStageWord else { return nil }
        guard !isCollection(word), word != "relate" || !declaresRelation(typed) else { return nil }
        return text + (typed.hasPrefix(" ") ? "" : " ") + typed
    }

    private func isCollection(_ name: String) -> Bool {
        let isOne = areCollections[name] ?? session.hasCollection(named: name)
        areCollections[name] = isOne
        return isOne
    }

    /// The stage `relate` looks much like the declaration, but its path starts with a field, and it takes no rules.
    private func declaresRelation(_ typed: String) -> Bool {
        guard case .relate(let source, _, let rules) = try? session.parse(Script(name: "doc", text: typed)).first?.kind
        else { return false }
        return rules.onDelete != .warn || rules.onUpdate != .warn || isCollection(source.collection)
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
