import DocBase
import DocCore

/// The first rows of a CSV text as one separator splits them, and which of them is the header.
struct HeadSample {
    struct Row {
        let cells: [Bytes]
        let kinds: [CellKinds]
        /// Without its line end.
        let range: Range<Int>
        let end: Int
        let followsEmptyRow: Bool

        var filledCount: Int { kinds.count { !$0.subtracting(.emptyText).isEmpty } }
        /// Without the empty cells at its end.
        var width: Int { (kinds.lastIndex { !$0.subtracting(.emptyText).isEmpty } ?? 0) + 1 }
        var startsAsComment: Bool { cells[0].first == UInt8(ascii: "#") }
    }

    private static let rowLimit: Int = 80

    let syntax: CellSyntax
    /// Those that are not empty, from the header on.
    private(set) var rows: [Row] = []
    /// The rows above the header.
    private var preamble: [Row] = []
    /// The first row could as well be the header.
    private var isAmbiguous: Bool = false
    private var fault: CellWindow.Fault?
    private var badByte: Int?
    private let text: JSONText

    /// `isStartKnown`: the first row is the table's.
    init(of text: JSONText, from start: Int, syntax: CellSyntax, isStartKnown: Bool) throws {
        self.syntax = syntax
        self.text = text
        let window = CellWindow(on: text.content, layout: RowLayout(syntax: syntax))
        var (offset, followsEmptyRow, commentCount) = (start, false, 0)
        while offset < text.content.count, fault == nil,
            rows.isEmpty || (rows.count - commentCount < Self.rowLimit && offset < start + (256 << 10))
        {
            try window.read(from: offset, until: offset + (4 << 10))
            for index in 0..<window.rowCount where rows.count - commentCount < Self.rowLimit {
                let row = window.rows[index]
                defer { followsEmptyRow = row.isEmpty }
                guard !row.isEmpty else { continue }
                let cells = row.copiedCells
                rows.append(
                    Row(
                        cells: cells, kinds: cells.map(syntax.kinds), range: window.range(of: row.line),
                        end: window.lineEnd(of: row).upperBound, followsEmptyRow: followsEmptyRow))
                if commentCount == rows.count - 1, rows[commentCount].startsAsComment { commentCount += 1 }
            }
            (offset, fault, badByte) = (window.range.upperBound, window.fault, badByte ?? window.firstBadByte)
        }
        if !isStartKnown {
            passOverComments()
            passOverPreamble()
        }
        let width = rows.first?.cells.count ?? 0
        rows = rows.prefix(1) + rows.dropFirst().filter { !($0.startsAsComment && $0.cells.count < width) }
    }

    // MARK: Finding the header

    private mutating func passOver(_ count: Int) {
        preamble += rows.prefix(count)
        rows.removeFirst(count)
    }

    private mutating func passOverComments() {
        guard let first = rows.firstIndex(where: { !$0.startsAsComment }) else { return }
        // The last of them may be a header such as `#id,name`.
        let isHeader = first > 0 && rows[first - 1].cells.count >= rows[first].cells.count && !isNames(first)
        guard first > 0, rows[first].cells.count > 1 else { return }
        let hasOnlyOne = first == 1 && rows[0].cells.count >= rows[1].cells.count
        passOver(hasOnlyOne && !rows[0].cells[0].hasPrefix(Bytes("# ")) ? 0 : isHeader ? first - 1 : first)
    }

    /// A header is wider than the lines above it or stands apart from them, and is as wide as the rows below.
    private mutating func passOverPreamble() {
        for index in rows.indices.prefix(Self.rowLimit / 2).dropFirst() {
            let (header, widest) = (rows[index], rows[..<index].map(\.width).max() ?? 0)
            guard header.width > widest || header.followsEmptyRow else { continue }
            let later = rows[(index + 1)...].filter { !$0.startsAsComment }
            guard header.filledCount > 1,
                later.allSatisfy({ $0.width <= header.cells.count }),
                later.count(where: { $0.cells.count > 1 }) * 2 >= later.count
            else { continue }
            let isPadded = rows[0].cells.count >= header.width
            if widest >= header.width {
                // The lines above are a table of their own if they have figures in the same column.
                guard isNames(index), header.cells != rows[0].cells, let column = columnHeaded(by: index) else {
                    continue
                }
                let areLabels = rows[..<index].allSatisfy {
                    syntax.unquoted($0.cells[0]).trimmed.last == .colon || $0.width == 1
                }
                let isTable = rows[1..<index].contains { column < $0.kinds.count && $0.kinds[column].areNumbers }
                guard areLabels || !isTable else { continue }
                isAmbiguous = !areLabels
            } else if widest > 1 {
                guard isNames(index) || (header.followsEmptyRow && !isPadded && !hasFigures(index)) else { continue }
                isAmbiguous = isPadded && !header.followsEmptyRow
            } else if !header.followsEmptyRow {
                guard !header.kinds[header.kinds.firstIndex { !$0.isEmpty } ?? 0].areNumbers else { return }
                guard isPadded || !later.isEmpty || syntax.separator == .comma else { return }
                isAmbiguous = !isPadded && (header.cells[1].first == .space || columnHeaded(by: index) == nil)
            }
            return passOver(index)
        }
    }

    private func isDate(_ cell: Bytes) -> Bool {
        let value = Value.string(syntax.unquoted(cell).trimmed)
        return Instant(value) != nil || ForeignDates.isOne(value)
    }

    private func hasFigures(_ index: Int) -> Bool {
        rows[index].kinds.contains(where: \.areNumbers) || rows[index].cells.contains(where: isDate)
    }

    /// Whether that row has no numbers or dates, and stands above some.
    private func isNames(_ index: Int) -> Bool { !hasFigures(index) && columnHeaded(by: index) != nil }

    private func cells(ofColumn column: Int, below index: Int) -> [(text: Bytes, kinds: CellKinds)] {
        rows[(index + 1)...].filter { column < $0.cells.count && !$0.startsAsComment && $0.cells != rows[index].cells }
            .map { ($0.cells[column], $0.kinds[column]) }.filter { !$0.kinds.subtracting(.emptyText).isEmpty }
    }

    /// A column in which that row has a word, and those below it numbers or dates.
    private func columnHeaded(by index: Int) -> Int? {
        rows[index].cells.indices.prefix(200).first { column in
            let below = cells(ofColumn: column, below: index)
            return !rows[index].kinds[column].isDisjoint(with: [.text, .answer]) && !isDate(rows[index].cells[column])
                && rows[index].cells[column].contains(where: { $0.isLetter || $0 >= 0x80 })
                && (below.reduce(into: CellKinds()) { $0.formUnion($1.kinds) }.areNumbers
                    || (!below.isEmpty && below.prefix(3).allSatisfy { isDate($0.text) }))
        }
    }

    /// A date or an amount in the first row that stands above its like, and is quoted no more than they are.
    private var datumInHeader: Bytes? {
        let column = rows[0].cells.indices.prefix(200).first { column in
            let (cell, kinds) = (rows[0].cells[column], rows[0].kinds[column])
            guard kinds.contains(.surelyNumber) || isDate(cell),
                case let below = cells(ofColumn: column, below: 0).prefix(3),
                !below.isEmpty, !syntax.hasNeedlessQuotes(cell) || below.allSatisfy({ syntax.isQuoted($0.text) })
            else { return false }
            return below.allSatisfy { kinds.areNumbers ? $0.kinds.areNumbers : isDate($0.text) }
        }
        return column.flatMap { columnHeaded(by: 0) == nil ? rows[0].cells[$0] : nil }
    }

    // MARK: Choosing among separators

    var headerStart: Int? { rows.first?.range.lowerBound }

    private var width: Int { rows.first?.cells.count ?? 0 }

    /// In thousandths.
    private var shareThatFits: Int {
        let later = rows.dropFirst()
        return later.isEmpty ? 1000 : later.count { $0.cells.count >= width && $0.width <= width } * 1000 / later.count
    }

    var fitsEveryRow: Bool { width > 1 && !isAmbiguous && fault == nil && rows.count > 1 && shareThatFits == 1000 }

    /// Of two separators, the one with the greater list is the likelier.
    var merit: [Int] { width > 1 ? [isAmbiguous ? 1 : 2, shareThatFits, -preamble.count, width] : [0] }

    // MARK: What it says

    private func line(of row: Row) -> Int { text.position(of: row.range.lowerBound).line }

    /// The header, or the first row of a text that has none.
    func firstRow() throws -> Row? {
        if let badByte { throw text.describeBadByte(at: badByte) }
        if rows.isEmpty, let fault { throw text.describe(fault, separator: syntax.separator) }
        guard isAmbiguous, let other = preamble.first(where: { !$0.startsAsComment }) else { return rows.first }
        let (first, second) = (line(of: other), line(of: rows[0]))
        throw text.diagnostic(
            "it is ambiguous whether line \(first) is the header\(other.width == 1 ? " of one column" : ""), or a title above a header in line \(second)",
            at: rows[0].range.lowerBound,
            hint: "for a title, load it with `preamble \(second - 1)`; "
                + (other.cells.count == 1
                    ? "for one column, put quotes around such cells, or name a `separator` that they lack"
                    : "for a header, with `preamble \(first - 1)`"))
    }

    /// Throws if the first row is data, which as a header would be lost.
    func requireHeader() throws {
        guard let datum = datumInHeader else { return }
        throw text.diagnostic(
            "the first row looks like data and not a header: \(Value.string(syntax.unquoted(datum)).brief) stands above its like",
            at: rows[0].range.lowerBound,
            hint: "load it with `headless`; if it is the header, with `preamble \(line(of: rows[0]) - 1)`")
    }

    /// A row of names right below the header, or after an empty row, with a column that shows it.
    private var otherHeader: (index: Int, column: Int)? {
        for index in rows.indices.dropFirst()
        where (index == 1 || rows[index].followsEmptyRow) && rows[index].cells != rows[0].cells && !hasFigures(index) {
            if let column = columnHeaded(by: index) { return (index, column) }
        }
        return nil
    }

    /// On the choice of the header.
    var remarks: [Diagnostic] {
        var remarks: [Diagnostic] = []
        if let first = preamble.first {
            let title = Value.string(first.cells.map(syntax.unquoted).first { !$0.trimmed.isEmpty } ?? .empty).brief
            let more = preamble.count > 1 ? " and \((preamble.count - 1).counted("more line"))" : ""
            remarks.append(
                Diagnostic(
                    "\(text.name): passed over the title \(title)\(more); the header is line \(line(of: rows[0]))",
                    kind: .note))
        }
        if let (index, column) = otherHeader {
            let cell = Value.string(syntax.unquoted(rows[index].cells[column])).brief
            remarks.append(
                text.diagnostic(
                    "this row looks like another header: \(cell) stands above figures, and makes its column text",
                    at: rows[index].range.lowerBound,
                    hint:
                        "the names are taken from line \(line(of: rows[0])); to take them from this one, load it with `preamble \(line(of: rows[index]) - 1)`"
                ).asWarning)
        } else if rows[0].kinds.contains(where: { $0.areNumbers && !$0.contains(.quotedValue) }),
            columnHeaded(by: 0) == nil
        {
            remarks.append(
                Diagnostic(
                    "\(text.name): line \(line(of: rows[0])) is taken as the header, though it has numbers; if it is data, load it with `headless`",
                    kind: .note))
        }
        return remarks
    }
}
