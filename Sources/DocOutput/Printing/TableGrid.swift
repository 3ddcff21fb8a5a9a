import DocBase
import DocCore

/// A list as a table. Where it must fit a width, short and telling columns stay whole, long text and ids
/// are cut, and the columns that still do not fit are named in the footer. What the query sorts or filters by
/// comes first in the choice, and nested or empty columns last.
package final class TableGrid: Grid {
    private final class Column {
        let title: String
        /// Of the widest cell, and of the title.
        var natural: Int
        var totalWidth: Int = 0
        var filled: Int = 0
        var isNumeric: Bool = true
        var isIdentifier: Bool = true
        /// The width that the summaries of its lists and objects need; nil if it has none.
        var summaryWidth: Int?
        var width: Int = 0

        init(title: String) {
            self.title = title
            natural = min(Display.width(of: title), TableGrid.widest)
        }

        var isName: Bool {
            ["name", "title", "label", "value", "key", "key()", "path", "field"].contains(title.lowercased())
        }
        var isShort: Bool { natural <= (isName ? 32 : 26) }

        /// The least width at which it is still worth showing.
        var minimum: Int {
            let title = min(Display.width(of: title), 16)
            if let summaryWidth, !isName { return min(natural, max(summaryWidth, title)) }
            if filled > 0, isIdentifier { return min(natural, max(9, title)) }
            return isShort || isNumeric ? natural : min(natural, isName ? 32 : 20)
        }
    }

    private static let gap: Int = 2
    private static let narrowest: Int = 6
    /// One enormous cell must not pad every other row to its width.
    private static let widest: Int = 400

    private let style: OutputStyle
    private let started: Double
    private var columns: [Column] = []
    /// By name; under nil, the column for rows that are no objects.
    private var positions: [Bytes?: Int] = [:]
    private var shown: [Int] = []
    private var count: Int = 0

    private var measuredCount: Int = 0
    private let featured: [[Bytes]]
    /// The columns that are added for nested ones among those.
    private var nestedPositions: [[Bytes]: Int] = [:]

    package init(style: OutputStyle, started: Double, featuring featured: [[String]] = []) {
        self.featured = style.width == nil ? [] : featured.map { $0.map { Bytes($0) } }
        self.style = style
        self.started = started
    }

    private func forEachCell(in row: Value, _ visit: (Int, Value) -> Void) {
        for (name, value) in row.members?.map({ (Optional($0.name), $0.value) }) ?? [(nil, row)] {
            // MongoDB wraps ids and dates in an object of one member.
            let wrapped = style.width == nil || !value.isObject ? nil : value.wrapped
            if positions[name] == nil {
                positions[name?.copied()] = columns.count
                columns.append(Column(title: Display.escaped(name?.string ?? "value")))
            }
            if let position = positions[name] { visit(position, wrapped ?? value) }
        }
        for path in featured where path.count > 1 {
            guard let value = row.value(at: path) else { continue }
            if nestedPositions[path] == nil {
                nestedPositions[path] = columns.count
                columns.append(Column(title: Display.escaped(path.map(\.string).joined(separator: "."))))
            }
            if let position = nestedPositions[path] { visit(position, value.unwrapped) }
        }
    }

    private func text(of value: Value) -> String {
        guard style.width != nil else { return Display.escaped(value.plainText.string) }
        return Display.line(of: value, limit: Self.widest)
    }

    /// The head and the rows, with no colours and no footer.
    package static func lines(of rows: some Collection<Value>, width: Int?, featuring featured: [[String]] = [])
        -> [String]
    {
        var plain = OutputStyle()
        plain.width = width
        let (grid, output) = (TableGrid(style: plain, started: 0, featuring: featured), ByteBuffer())
        for row in rows { grid.measure(row) }
        grid.writeHead(to: output)
        for row in rows { grid.writeRow(row, to: output) }
        return output.bytes().string.parts(separatedBy: "\n").dropLast()
    }

    /// A long result on a screen should start to show before its end is known.
    var rowsToMeasure: Int { style.width == nil ? .max : 5000 }

    func measure(_ row: Value) {
        measuredCount += 1
        forEachCell(in: row) { position, value in
            let column = columns[position]
            let summary = style.width == nil ? nil : Display.summary(of: value)
            // A list of objects says more by its count than by its start.
            let isOpaque = value.containsElement { $0.isObject || $0.isList }
            let width = min(Display.width(of: summary.flatMap { isOpaque ? $0 : nil } ?? text(of: value)), Self.widest)
            column.natural = max(column.natural, width)
            guard !value.isNull else { return }
            column.filled += 1
            column.totalWidth += width
            column.isNumeric = column.isNumeric && value.kind == .number
            let identifier = value.text
            column.isIdentifier =
                column.isIdentifier
                && identifier.map { $0.count >= 20 && $0.allSatisfy { $0.hexValue != nil || $0 == .minus } } == true
            if let summary { column.summaryWidth = max(column.summaryWidth ?? 0, summary.utf8.count) }
        }
    }

    /// The lower, the more a column tells at a glance.
    private func rank(of column: Column) -> Int {
        if column.filled == 0 { return 4 }
        if column.isName { return 0 }
        return column.filled * 5 < measuredCount ? 3 : column.summaryWidth == nil ? 1 : 2
    }

    private func fit(into total: Int) {
        var room = total + Self.gap
        var wanted: [Int] = []
        for position in featured.compactMap({ nestedPositions[$0] ?? positions[$0[0]] })
        where !wanted.contains(position) {
            wanted.append(position)
        }
        let others = columns.indices.filter { !wanted.contains($0) }.sorted {
            (rank(of: columns[$0]), $0) < (rank(of: columns[$1]), $1)
        }
        for (index, position) in (wanted + others).enumerated() {
            let column = columns[position]
            // Each of the wanted ones leaves a little for the rest of them.
            let spare = room - Self.gap - max(0, wanted.count - index - 1) * (Self.narrowest + Self.gap)
            let width = index < wanted.count ? min(column.minimum, max(spare, Self.narrowest)) : column.minimum
            guard width + Self.gap <= room || shown.isEmpty else { continue }
            column.width = min(width, total)
            room -= column.width + Self.gap
            shown.append(position)
        }
        shown.sort()
        let cut = shown.map { columns[$0] }.filter { $0.width < $0.natural }
        // Then the columns that can be made whole most cheaply, ids last; what is left is shared out.
        for column in cut.sorted(by: {
            ($0.isIdentifier ? 1 : 0, $0.natural - $0.width) < ($1.isIdentifier ? 1 : 0, $1.natural - $1.width)
        }) {
            let isWanted = !column.isIdentifier || cut.allSatisfy { $0.isIdentifier || $0.width == $0.natural }
            guard isWanted, column.natural - column.width <= room else { continue }
            room -= column.natural - column.width
            column.width = column.natural
        }
        let texts = cut.filter { $0.width < $0.natural && !$0.isIdentifier }
        let growing = texts.contains { $0.summaryWidth == nil } ? texts.filter { $0.summaryWidth == nil } : texts
        for (index, column) in growing.enumerated() where room > 0 {
            let share = min(column.natural - column.width, room / (growing.count - index))
            column.width += share
            room -= share
        }
    }

    func writeHead(to output: ByteBuffer) {
        if let width = style.width {
            fit(into: max(width, 10))
        } else {
            shown = Array(columns.indices)
            for column in columns { column.width = column.natural }
        }
        guard !shown.isEmpty else { return }
        writeLine(shown.map { (columns[$0].title, .bold) }, to: output)
        writeLine(shown.map { (String(repeating: "─", count: columns[$0].width), .dim) }, to: output)
    }

    func writeRow(_ row: Value, to output: ByteBuffer) {
        count += 1
        guard !shown.isEmpty else { return }
        var cells = [Value?](repeating: nil, count: columns.count)
        forEachCell(in: row) { if $0 < cells.count { cells[$0] = $1 } }
        writeLine(
            shown.map { position in cells[position].map { cell(for: $0, width: columns[position].width) } ?? ("", nil)
            }, to: output)
    }

    private func cell(for value: Value, width: Int) -> (String, Color?) {
        guard style.width != nil, let summary = Display.summary(of: value) else {
            return (text(of: value), value.isNull ? .dim : nil)
        }
        let text = text(of: value)
        let isSummarized =
            value.containsElement { $0.isObject || $0.isList }
            || (Display.width(of: text) > width && width < (value.isList ? 24 : 18))
        return isSummarized ? (summary, .dim) : (text, nil)
    }

    private func writeLine(_ cells: [(text: String, color: Color?)], to output: ByteBuffer) {
        var pending = 0
        for (position, cell) in zip(shown, cells) {
            let column = columns[position]
            // A number that is wider than those that were measured sticks out, as a cut one would mislead.
            let isWhole =
                style.width == nil || (column.isNumeric && column.width == column.natural && column.filled > 0)
            let text = isWhole ? cell.text : Display.cut(cell.text, to: column.width)
            let padding = max(0, column.width - Display.width(of: text))
            let alignsRight = column.isNumeric && column.filled > 0
            if !text.isEmpty {
                output.append(.space, times: pending + (alignsRight ? padding : 0))
                output.append(cell.color?.paint(text, if: style.isColored) ?? text)
            }
            pending = (text.isEmpty ? pending + padding : alignsRight ? 0 : padding) + Self.gap
        }
        output.append(UInt8.lineFeed)
    }

    func writeFoot(to output: ByteBuffer) {
        guard let width = style.width else { return }
        let visible = Set(shown)
        let hidden = columns.indices.filter { !visible.contains($0) }.map { columns[$0].title }
        let milliseconds = Int((Clock.seconds - started) * 1000)
        let facts =
            "\(count.counted("row")) · "
            + (milliseconds < 1000
                ? "\(max(1, milliseconds)) ms" : "\(milliseconds / 1000).\(milliseconds / 100 % 10) s")
        let footer =
            hidden.isEmpty
            ? facts
            : "\(facts) · \(hidden.count.counted("column")) hidden: \(hidden.prefix(100).joined(separator: ", "))"
                + (hidden.count > 100 ? ", …; `schema` lists all" : "")
        for line in Display.wrapped(footer, to: max(width, 10)) {
            output.append(Color.dim.paint(line, if: style.isColored) + "\n")
        }
        if count == 1, !hidden.isEmpty {
            output.append(Color.dim.paint("add `first` to see all of it", if: style.isColored) + "\n")
        }
    }
}
