import DocBase
import DocCore
import DocEngine

/// The keys that lead to other values: Enter, `r`, `s`, `/` and `n`.
extension Browser {
    private func open(_ query: BrowsedQuery) throws {
        panes.append(pane(for: query, page: try Self.firstPage(of: query)))
    }

    /// Opens the whole of the selected entry.
    private func openEntry(of selection: Selection) throws {
        if selection.entry.largeSize != nil, let name = selection.entry.name {
            return try open(selection.query.member(name))
        }
        panes.append(
            TreePane(
                selection.entry, at: selection.position, of: selection.query, form: selection.form, height: paneHeight))
    }

    func openSelection() throws {
        guard !(pane is TextPane), let selection = try pane.selection() else { return }
        if let links = (pane as? TablePane)?.links, !links.isEmpty { return try open(links[selection.position]) }
        if (pane as? TreePane)?.toggle() == true { return }
        // A reference that leads nowhere is said to, and its row still opens.
        do {
            if let value = selection.value, !value.unwrapped.isObject, selection.entry.largeSize == nil,
                let target = try selection.query.target(of: value, at: selection.path)
            {
                return try open(target)
            }
        } catch let failure as Diagnostic where failure.kind != .cancelled {
            say(failure.message)
            guard pane is TablePane else { return }
        }
        guard pane is TablePane else {
            return panes.append(
                TextPane(title: pane.title, text: selection.value?.plainText.string ?? "", of: selection))
        }
        try openEntry(of: selection)
        (pane as? TreePane)?.reveal(
            selection.path + (selection.value?.entries.prefix(selection.path.count).map(\.key) ?? []))
    }

    func openReferrers() throws {
        guard let selection = try pane.selection() else { return }
        let found = try selection.query.referrers(of: selection.entry)
        guard found.count > 1 else {
            return try found.first.map { try open($0.query) } ?? say("no document refers to this one")
        }
        var page = BrowsedQuery.Page()
        page.entries = found.map {
            BrowsedQuery.Entry(value: Value(members: ["by": Value($0.label), "documents": .integer($0.count)]))
        }
        let choices = TablePane(selection.query, startingWith: page, title: "Documents that refer to it")
        choices.links = found.map(\.query)
        panes.append(choices)
    }

    func sort() throws {
        guard let table = pane as? TablePane, table.links.isEmpty else { return say("only a table can be sorted") }
        let (original, column) = (table.sorting?.original ?? table, table.columnName)
        let isDescending = table.sorting.map { $0.column == column && !$0.isDescending } ?? false
        let query = try original.query.sorted(
            by: column.map(PathKey.name), isDescending: isDescending, form: original.form)
        let sorted = TablePane(query, startingWith: try Self.firstPage(of: query))
        sorted.sorting = (original, column, isDescending)
        try sorted.select(row: 0, column: column)
        if table.sorting != nil { panes.removeLast() }
        panes.append(sorted)
    }

    // MARK: Searching

    func startSearch() throws {
        guard let text = ask("/") else { return }
        search = DeepSearch(text)
        try findNext()
    }

    /// Goes on through the rest of the document, then through the rows after it, and then from the start.
    func findNext() throws {
        guard let search else { return say("/ starts a search") }
        let earlier = panes
        var isFound = false
        defer { if !isFound { panes = earlier } }
        if pane is TextPane { panes.removeLast() }
        isFound = try findAfterCursor(search)
        while !isFound, isInRowOfTable {
            panes.removeLast()
            isFound = try find(search, fromRow: (pane.selection()?.position ?? 0) + 1)
        }
        guard !isFound else { return }
        isFound = try find(search, fromRow: 0)
        say(isFound ? "back at the start" : "nothing has \(Value(search.text).brief)")
    }

    /// Whether the pane shows a row of the table below it.
    private var isInRowOfTable: Bool {
        guard let table = panes.dropLast().last as? TablePane, table.links.isEmpty else { return false }
        if let inner = pane as? TablePane {
            return table.form == .members && inner.sorting == nil && inner.query.text.hasPrefix(table.query.text + ".")
        }
        return (try? pane.selection())?.query.text == table.query.text
    }

    private func findAfterCursor(_ search: DeepSearch) throws -> Bool {
        if let tree = pane as? TreePane { return tree.find(search, fromStart: false) }
        guard let selection = try pane.selection() else { return false }
        if selection.entry.largeSize != nil { return try find(search, fromRow: selection.position) }
        if let path = search.firstMatch(in: selection.entry.value, after: selection.path[...], countsNames: false) {
            try show(path, inRow: selection.position)
            return true
        }
        return try find(search, fromRow: selection.position + 1)
    }

    private func find(_ search: DeepSearch, fromRow start: Int) throws -> Bool {
        guard let table = pane as? TablePane else { return (pane as? TreePane)?.find(search, fromStart: true) ?? false }
        guard table.links.isEmpty, let row = try table.query.position(of: search, from: start) else { return false }
        try table.select(row: row, column: Value.keyColumn)
        guard let selection = try table.selection() else { return false }
        if selection.entry.largeSize != nil, selection.entry.name.map(search.matches) != true {
            try openEntry(of: selection)
            return try find(search, fromRow: 0)
        }
        if selection.entry.name.map(search.matches) != true,
            let path = search.firstMatch(in: selection.entry.value, after: nil, countsNames: false)
        {
            try show(path, inRow: row)
        }
        return true
    }

    /// A match that is no cell of its own is shown in its document.
    private func show(_ path: [PathKey], inRow row: Int) throws {
        guard let table = pane as? TablePane else { return }
        try table.select(row: row, column: path.first?.name)
        guard let selection = try table.selection(), selection.path != path else { return }
        try openEntry(of: selection)
        (pane as? TreePane)?.reveal(path)
    }
}
