import DocBase
import DocCore
import DocEngine
import DocOutput

/// One document as a tree that folds.
final class TreePane: Pane {
    private struct Line {
        let path: [PathKey]
        let value: Value
    }

    private let query: BrowsedQuery
    private let form: BrowsedQuery.Form
    private let position: Int
    private var entry: BrowsedQuery.Entry
    private var unfolded: Set<[PathKey]> = []
    private var lines: [Line] = []
    private var scroll: Scroll = Scroll()

    /// It starts with as many levels unfolded as fit that height.
    init(_ entry: BrowsedQuery.Entry, at position: Int, of query: BrowsedQuery, form: BrowsedQuery.Form, height: Int) {
        (self.entry, self.position, self.query, self.form) = (entry, position, query, form)
        layOut()
        var waiting = lines[...]
        var count = lines.count
        while count < height, let line = waiting.popFirst() {
            guard case let entries = line.value.entries, !entries.isEmpty, count + entries.count <= height else {
                continue
            }
            unfolded.insert(line.path)
            count += entries.count
            waiting += entries.map { Line(path: line.path + [$0], value: $1) }
        }
        layOut()
    }

    var title: String {
        query.title + (form == .document ? "" : " · " + (entry.name?.string ?? "row \((position + 1).grouped)"))
    }
    var progress: String { "line \((scroll.cursor + 1).grouped) of \(lines.count.grouped)" }
    private var current: Line { lines[scroll.cursor] }

    func selection() -> Selection? {
        Selection(query: query, form: form, entry: entry, position: position, path: current.path, value: current.value)
    }

    private func layOut() {
        lines = []
        func add(_ value: Value, at path: [PathKey]) {
            for (key, inner) in value.entries {
                lines.append(Line(path: path + [key], value: inner))
                if !unfolded.isEmpty, unfolded.contains(path + [key]) { add(inner, at: path + [key]) }
            }
        }
        add(entry.value, at: [])
        if lines.isEmpty { lines = [Line(path: [], value: entry.value)] }
        scroll.cursor = min(scroll.cursor, lines.count - 1)
    }

    /// Unfolds what holds that path, and goes there.
    func reveal(_ path: [PathKey]) {
        unfolded.formUnion(path.indices.dropFirst().map { Array(path[..<$0]) })
        layOut()
        scroll.cursor = lines.firstIndex { $0.path == path } ?? scroll.cursor
    }

    /// False if the value under the cursor has nothing in it.
    @discardableResult
    func toggle() -> Bool {
        guard current.value.isList || current.value.isObject, !current.value.isEmptyContainer else { return false }
        if unfolded.remove(current.path) == nil { unfolded.insert(current.path) }
        layOut()
        return true
    }

    /// Goes to the next match, if there is one.
    func find(_ search: DeepSearch, fromStart: Bool) -> Bool {
        search.firstMatch(in: entry.value, after: fromStart ? nil : current.path[...]).map(reveal) != nil
    }

    func move(_ key: Key, page: Int) {
        let isUnfolded = unfolded.contains(current.path)
        switch key {
        case .right where !isUnfolded, .left where isUnfolded: toggle()
        case .right: move(.down, page: page)
        case .left: reveal(current.path.count > 1 ? current.path.dropLast() : current.path)
        default: scroll.cursor = min(scroll.destination(of: key, page: page), lines.count - 1)
        }
    }

    func reload() throws -> Bool {
        guard let new = try query.page(from: position, limit: 1).entries.first,
            new.path == entry.path, new.path != nil || new.value["id"]?.json == entry.value["id"]?.json
        else { return false }
        entry = new
        layOut()
        return true
    }

    func lines(width: Int, height: Int, isColored: Bool) -> [String] {
        let shown = scroll.visibleRange(height: height, count: lines.count)
        // Deep in a document, the margin that all lines share is left out.
        let depths = shown.map { lines[$0].path.count }
        let hidden = (depths.max() ?? 0) * 2 > width / 2 ? max(1, current.path.count - width / 8) : 1
        func key(of line: Line) -> String {
            line.path.last.map { Display.escaped($0.name?.string.clipped(to: width) ?? [$0].spelled.string) } ?? ""
        }
        // The values of one object line up.
        let nameWidths = Dictionary(
            shown.map { (Array(lines[$0].path.dropLast()), min(24, Display.width(of: key(of: lines[$0])))) },
            uniquingKeysWith: max)
        return shown.map { index in
            let line = lines[index]
            let (summary, isOpen) = (Display.summary(of: line.value), unfolded.contains(line.path))
            let mark = summary == nil || line.value.isEmptyContainer ? "  " : isOpen ? "▾ " : "▸ "
            let margin = String(repeating: "  ", count: min(width / 4, max(0, line.path.count - hidden))) + mark
            let name = Display.cut(
                Display.padded(key(of: line), to: nameWidths[Array(line.path.dropLast())] ?? 0),
                to: max(4, (width - margin.count) * 2 / 3))
            let room = max(1, width - Display.width(of: margin + name) - 2)
            let start = isOpen || line.value.isEmptyContainer ? "" : Display.line(of: line.value, limit: room)
            let text = Display.cut(
                summary.map { $0 + " " + start } ?? (line.value.text == nil ? start : "\"\(start)\""), to: room)
            guard index != scroll.cursor else {
                return margin + Color.reverse.paint(name + (name.isEmpty ? "" : "  ") + text, if: true)
            }
            return margin + Color.blue.paint(name, if: isColored) + "  "
                + (line.value.browsedColor ?? .green).paint(text, if: isColored)
        }
    }
}
