import DocBase
import DocCore
import DocEngine

/// The keys that write: `e`, `d` and `u`.
extension Browser {
    private func editableSelection() throws -> Selection? {
        guard !session.options.isReadOnly else { throw Diagnostic("--read-only allows no write") }
        guard (pane as? TablePane)?.links.isEmpty != false, let selection = try pane.selection() else { return nil }
        guard selection.entry.largeSize == nil else { throw Diagnostic("this is too large to change as a whole") }
        return selection
    }

    func changeValue() throws {
        guard let selection = try editableSelection() else { return }
        guard (pane as? TablePane)?.columnName != Value.keyColumn else {
            throw Diagnostic("this is the member's name, which the stage `rename` changes")
        }
        let name = selection.path.isEmpty ? "value" : selection.path.spelled.string.clipped(to: 30)
        guard let typed = ask(name + " = ") else { return }
        try apply(.set(Self.value(typed: typed, replacing: selection.value?.unwrapped ?? .null)), to: selection)
    }

    /// What takes the place of text is text, and what takes the place of anything else is JSON. Quotes always make
    /// text, and `null` is always null.
    private static func value(typed: String, replacing old: Value) throws -> Value {
        let parsed = try? Value(parsing: Bytes(typed), name: "", isStrict: true)
        if let parsed, old.text == nil || parsed.text != nil || parsed.isNull { return parsed }
        guard old.text != nil || old.isNull else {
            throw Diagnostic(
                "this is \(old.described), and \(typed.clipped(to: 30)) is not JSON",
                hint: "write a number as 1234.5, and text in double quotes")
        }
        return Value(typed)
    }

    func deleteValue() throws {
        guard var selection = try editableSelection() else { return }
        if pane is TablePane { (selection.path, selection.value) = ([], selection.entry.value) }
        let place = selection.spelledPath.string.clipped(to: 60)
        guard confirms("Delete \(place) \(selection.value?.brief ?? "")?") else { return }
        try apply(.remove, to: selection)
    }

    private func apply(_ edit: BrowsedQuery.Edit, to selection: Selection) throws {
        let outcome = Result {
            try selection.query.apply(
                edit, at: selection.path, in: selection.entry, position: selection.position, form: selection.form)
        }
        if case .success(let statement) = outcome { edits.append(statement) }
        try reload()
        _ = try outcome.get()
        if case .set = edit, try (pane as? TablePane)?.follow(selection.entry, changedAt: selection.path) == false {
            say("that row has moved away, or has left the list")
        }
    }

    func undo() throws {
        guard let latest = edits.last else { return say("there is no edit to take back here") }
        try session.undo(latest)
        edits.removeLast()
        try reload()
    }

    private func reload() throws {
        let first = panes[0]
        panes = try panes.filter { try ($0 as? TablePane)?.links.isEmpty == false || $0.reload() }
        if panes.isEmpty { panes = [TextPane(title: first.title, text: "The query no longer gives this document.")] }
    }
}
