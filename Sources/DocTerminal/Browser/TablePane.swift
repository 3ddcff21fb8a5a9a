import DocBase
import DocCore
import DocEngine
import DocOutput

/// A list, or the members of a large object, as a table that scrolls both ways.
final class TablePane: Pane {
    private struct Column {
        /// Nil for the values that are no objects.
        let name: Bytes?
        let title: String
        var width: Int
        var isNumeric: Bool = true
    }

    private static let widestColumn: Int = 40
    private static let gap: Int = 2

    let query: BrowsedQuery
    let form: BrowsedQuery.Form
    let title: String
    /// For a list of things to choose from, where each row leads.
    var links: [BrowsedQuery] = []
    /// Set if it is another table in a new order.
    var sorting: (original: TablePane, column: Bytes?, isDescending: Bool)?
    private let cache: EntryCache
    /// The members of an object that is no map of like things get one cell each.
    private let showsWholeValues: Bool
    private var columns: [Column] = []
    private var positions: [Bytes?: Int] = [:]
    private var scroll: Scroll = Scroll()
    private var column: Int = 0
    private var firstColumn: Int = 0

    init(_ query: BrowsedQuery, startingWith page: BrowsedQuery.Page, title: String? = nil) {
        (self.query, form, self.title) = (query, page.form, title ?? query.title)
        cache = EntryCache(of: query, startingWith: page)
        showsWholeValues = page.form == .members && page.entries.contains { !$0.value.isObject || $0.largeSize != nil }
        for entry in page.entries.prefix(100) { measure(cells(of: entry)) }
    }

    var progress: String {
        guard cache.knownCount != 0 else { return "" }
        return "row \((scroll.cursor + 1).grouped)" + (cache.knownCount.map { " of \($0.grouped)" } ?? "")
            + " · column \(column + 1) of \(columns.count)"
    }

    var columnName: Bytes? { columns.isEmpty ? nil : columns[column].name }

    func selection() throws -> Selection? {
        guard let entry = try cache.entry(at: scroll.cursor) else { return nil }
        var selection = Selection(
            query: query, form: form, entry: entry, position: scroll.cursor, path: [], value: entry.value)
        if let name = columnName, name != Value.keyColumn, entry.value.isObject, !showsWholeValues {
            (selection.path, selection.value) = ([.name(name)], entry.value.member(name))
        }
        return selection
    }

    private func cells(of entry: BrowsedQuery.Entry) -> [(name: Bytes?, value: Value)] {
        let value =
            entry.largeSize.map { Value(entry.value.isList ? "[\($0.byteSize)]" : "{\($0.byteSize)}") } ?? entry.value
        let key = entry.name.flatMap {
            value["id"]?.spelling == $0 && !showsWholeValues ? nil : (Bytes?(Value.keyColumn), Value.string($0))
        }
        let own = showsWholeValues ? nil : value.members?.map { (Bytes?($0.name), $0.value) }
        return (key.map { [$0] } ?? []) + (own ?? [(nil, value)])
    }

    private static func text(of value: Value) -> String {
        // The start of a long id tells it from the others, and leaves room for what says more.
        if let id = value.unwrapped.text, id.count >= 24, id.allSatisfy({ $0.hexValue != nil || $0 == .minus }) {
            return id.slice(0..<8).string + "…"
        }
        let isOpaque = value.containsElement { $0.isObject || $0.isList }
        return (isOpaque ? Display.summary(of: value) : nil) ?? Display.line(of: value.unwrapped, limit: widestColumn)
    }

    private func measure(_ cells: [(name: Bytes?, value: Value)]) {
        for (name, value) in cells {
            if positions[name] == nil {
                positions[name?.copied()] = columns.count
                let title = Display.cut(Display.escaped(name?.string ?? "value"), to: Self.widestColumn)
                columns.append(Column(name: name?.copied(), title: title, width: max(1, Display.width(of: title))))
            }
            guard let position = positions[name] else { continue }
            columns[position].width = max(
                columns[position].width, min(Display.width(of: Self.text(of: value)), Self.widestColumn))
            if !value.isNull, value.kind != .number { columns[position].isNumeric = false }
        }
    }

    /// Goes to that row, and to that column if there is one.
    func select(row: Int, column name: Bytes?) throws {
        if let entry = try cache.entry(at: row) { measure(cells(of: entry)) }
        (scroll.cursor, column) = (row, positions[name] ?? column)
    }

    /// Keeps the cursor on an entry whose edit may have moved it. False if it is not nearby any more.
    func follow(_ old: BrowsedQuery.Entry, changedAt path: [PathKey]) throws -> Bool {
        func others(_ entry: BrowsedQuery.Entry) -> [Bytes] {
            entry.value.entries.filter { $0.key != path.first }.map(\.value.json)
        }
        let nearby = max(0, scroll.cursor - 1000)..<scroll.cursor + 1000
        for row in [scroll.cursor] + nearby {
            guard let entry = try cache.entry(at: row), entry.path == old.path,
                entry.path != nil || others(entry) == others(old)
            else { continue }
            scroll.cursor = row
            return true
        }
        return false
    }

    func move(_ key: Key, page: Int) throws {
        if key == .left || key == .right { column = max(0, min(column + (key == .left ? -1 : 1), columns.count - 1)) }
        let row = scroll.destination(of: key, page: page)
        scroll.cursor = try row < .max && cache.entry(at: row) != nil ? row : max(0, cache.count() - 1)
    }

    func reload() throws -> Bool {
        cache.removeAll()
        try move(.unknown, page: 0)
        return true
    }

    func lines(width: Int, height: Int, isColored: Bool) throws -> [String] {
        let range = scroll.visibleRange(height: max(1, height - 1), count: cache.knownCount)
        var rows: [[(name: Bytes?, value: Value)]] = []
        while rows.count < range.count, let entry = try cache.entry(at: range.lowerBound + rows.count) {
            rows.append(cells(of: entry))
            measure(rows[rows.count - 1])
        }
        guard !rows.isEmpty else { return ["no rows"] }
        let shown = visibleColumns(width: width - 4)
        func line(left: String = "  ", right: String = "", _ cell: (Int) -> (text: String, color: Color?)) -> String {
            left
                + shown.map { position, room in
                    let (text, color) = cell(position)
                    let padded = Display.padded(
                        Display.cut(text, to: room), to: room, alignsRight: columns[position].isNumeric)
                    return color?.paint(padded, if: isColored || color == .reverse) ?? padded
                }.joined(separator: String(repeating: " ", count: Self.gap)) + right
        }
        let hasMore = (shown.last?.position ?? 0) < columns.count - 1
        let head = line(left: firstColumn > 0 ? "‹ " : "  ", right: hasMore ? " ›" : "") { (columns[$0].title, .bold) }
        return [head]
            + zip(range, rows).map { row, cells in
                let values = Dictionary(cells) { $1 }
                return line(left: row == scroll.cursor ? "> " : "  ") { position in
                    let value = values[columns[position].name]
                    return (
                        value.map(Self.text) ?? "",
                        row == scroll.cursor && position == column ? .reverse : value?.browsedColor
                    )
                }
            }
    }

    /// Scrolls sideways until the cursor's column shows whole. The last one may be cut, unless it holds numbers.
    private func visibleColumns(width: Int) -> [(position: Int, room: Int)] {
        guard !columns.isEmpty else { return [] }
        firstColumn = min(firstColumn, column)
        while firstColumn < column,
            columns[firstColumn...column].reduce(-Self.gap, { $0 + $1.width + Self.gap }) > width
        {
            firstColumn += 1
        }
        var (shown, left): ([(position: Int, room: Int)], Int) = ([], width)
        for position in firstColumn..<columns.count {
            let own = columns[position]
            guard shown.isEmpty || own.width <= left || (left >= 8 && !own.isNumeric) else { break }
            shown.append((position, min(own.width, left)))
            left -= own.width + Self.gap
        }
        return shown
    }
}
