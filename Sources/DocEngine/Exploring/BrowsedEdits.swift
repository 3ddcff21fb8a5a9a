import DocBase
import DocCore
import DocSource
import DocSyntax

/// The browser's edits. Each is a statement like any other, and so has its doubts, rules and undo record.
extension BrowsedQuery {
    package enum Edit {
        case set(Value)
        case remove
    }

    /// Changes the value at a path in the entry that was read at that position, and returns the statement that did
    /// it. It fails if the entry is no longer what the user has seen.
    package func apply(_ edit: Edit, at path: [PathKey], in entry: Entry, position: Int, form: Form) throws -> String {
        if let stage = pipeline.stages.first(where: { !$0.traits.isStillStored }) {
            throw Diagnostic("`\(stage.name)` makes new values, and only stored documents can be changed")
        }
        let path = (form == .members ? entry.name.map { [.name($0)] } ?? [] : []) + path
        let action =
            switch edit {
            case .set(let value): "update \(path.expression) = \(value.literal)"
            case .remove: path.isEmpty ? "delete" : "unset \(path.expression)"
            }
        let pick = form == .members ? text : try picking(entry, position: position, form: form)
        let change = try BrowsedQuery("\(pick) \(action)", in: session)
        session.reported = []
        try session.transactions.guarding {
            try session.runEffect(of: change.pipeline, in: change.statement, wantsDocuments: false) { snapshot in
                let isMember = form == .members
                let picked = isMember ? self : BrowsedQuery(change.pipeline.reading, in: session)
                let now = try picked.page(from: isMember ? position : 0, limit: isMember ? 1 : 2, by: snapshot.compiler)
                    .entries
                guard now.count == 1, now[0].name == entry.name, now[0].value.printsAs(entry.value) else {
                    throw Diagnostic("the document has changed since it was shown, so nothing was written")
                }
            } take: { _ in
            }
        }
        return change.pipeline.span.shownText
    }

    /// A query that gives just that entry: by its key where that is its alone, and otherwise by its position.
    private func picking(_ entry: Entry, position: Int, form: Form) throws -> String {
        guard form == .list else { return text }
        let byKey = try read { compiler -> String? in
            let plan = try PlanLowering(compiler).lower(pipeline, in: Scope(), takesDocuments: true)
            guard !plan.scope.holdsParts, pipeline.stages.allSatisfy(\.onlyPicks), let home = try plan.scope.stored?(),
                let key = try session.catalog.key(of: home), let value = key.value(of: entry.asRow)
            else { return nil }
            let text = "\(pipeline.source.span.text) where \(key.spelledTest(for: value))"
            return try BrowsedQuery(text, in: session).countQuietly(by: compiler) == 1 ? text : nil
        }
        return byKey ?? text + (position == 0 ? "" : " skip \(position)") + " first"
    }
}

extension Session {
    /// Takes back the commit of that statement, unless another has come since.
    package func undo(_ text: String) throws {
        let latest = try BrowsedQuery("changes first get statement", in: self).page(from: 0, limit: 1).entries[0].value
        let words = text.split(whereSeparator: \.isWhitespace).joined(separator: " ")
        if !isInTransaction, let other = latest.string, other.prefix(150) != words.prefix(150) {
            throw Diagnostic("the store's last commit is another one: \(other)")
        }
        try run(Statement(kind: .undo, span: ScriptSpan(describing: "undo")))
    }
}
