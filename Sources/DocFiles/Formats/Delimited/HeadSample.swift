import DocCore

/// The first rows of a CSV text as one separator splits them, and which of them is the header.
struct HeadSample {
    struct Row {
        let cells: [Bytes]
        /// Without its line end.
        let range: Range<Int>
        let end: Int
        let followsEmptyRow: Bool

        var filled: [Bytes] { cells.filter { !CellKinds(of: $0, allowsComma: false).isEmpty } }
    }

    let separator: UInt8
    /// Those that are not empty.
    private(set) var rows: [Row] = []
    /// The rows before it are titles.
    private var headerIndex: Int = 0
    /// The first row could as well be the header of one column.
    private var isAmbiguous: Bool = false
    private var fault: CellWindow.Fault?
    private var badByte: Int?
    private let text: JSONText

    init(of text: JSONText, from start: Int, separator: UInt8, isHeadless: Bool) throws {
        self.separator = separator
        self.text = text
        let window = CellWindow(on: text.content, separator: separator)
        var (offset, followsEmptyRow) = (start, false)
        while offset < text.content.count, rows.isEmpty || (rows.count < 50 && offset < start + (256 << 10)),
            fault == nil
        {
            try window.read(from: offset, until: offset + (4 << 10))
            for index in 0..<window.rowCount where rows.count < 50 {
                let row = window.rows[index]
                defer { followsEmptyRow = row.isEmpty }
                guard !row.isEmpty else { continue }
                let line = row.line.copied()
                let cells = (0..<row.count).map { column in
                    let start = row.line.offset(of: row.cell(column))
                    return line.slice(start..<start + row.cell(column).count)
                }
                rows.append(
                    Row(
                        cells: cells, range: window.range(of: row.line), end: window.lineEnd(of: row).upperBound,
                        followsEmptyRow: followsEmptyRow))
            }
            (offset, fault, badByte) = (window.range.upperBound, window.fault, badByte ?? window.firstBadByte)
        }
        if !isHeadless { passOverTitles() }
    }

    private mutating func passOverTitles() {
        guard let wide = rows.firstIndex(where: { $0.filled.count > 1 }), (1...10).contains(wide) else { return }
        let (header, later) = (rows[wide], rows[(wide + 1)...])
        guard later.allSatisfy({ $0.cells.count <= header.cells.count }),
            later.count(where: { $0.cells.count > 1 }) * 2 >= later.count,
            header.followsEmptyRow || !kinds(of: header.filled[0]).areNumbers
        else { return }
        if rows[0].cells.count > 1 {
            // A header may leave its first column unnamed.
            guard header.followsEmptyRow || !kinds(of: rows[0].cells[0]).isEmpty else { return }
        } else if !header.followsEmptyRow {
            guard !later.isEmpty || separator == .comma else { return }
            isAmbiguous = header.cells[1].first == .space || columnHeaded(by: wide) == nil
        }
        headerIndex = wide
    }

    private func kinds(of cell: Bytes) -> CellKinds { CellKinds(of: cell, allowsComma: separator == .semicolon) }

    private func kinds(ofColumn column: Int, below index: Int) -> CellKinds {
        rows[(index + 1)...].reduce([]) { column < $1.cells.count ? $0.union(kinds(of: $1.cells[column])) : $0 }
    }

    /// A column in which that row has text, and those below it numbers.
    private func columnHeaded(by index: Int) -> Int? {
        rows[index].cells.indices.first {
            kinds(of: rows[index].cells[$0]) == .text && kinds(ofColumn: $0, below: index).areNumbers
        }
    }

    var headerStart: Int? { rows.isEmpty ? nil : rows[headerIndex].range.lowerBound }

    private var width: Int { rows.isEmpty ? 0 : rows[headerIndex].cells.count }

    /// In thousandths.
    private var shareThatFits: Int {
        let later = rows.dropFirst(headerIndex + 1)
        return later.isEmpty ? 1000 : later.count { $0.cells.count == width } * 1000 / later.count
    }

    var fitsEveryRow: Bool {
        width > 1 && !isAmbiguous && fault == nil && rows.count > headerIndex + 1 && shareThatFits == 1000
    }

    /// Of two separators, the one with the greater list is the likelier.
    var merit: [Int] {
        guard width > 1 else { return [0] }
        return [isAmbiguous ? 1 : 2, shareThatFits, -headerIndex, width]
    }

    /// The header, or the first row of a text that has none.
    func firstRow() throws -> Row? {
        if let badByte { throw text.describeBadByte(at: badByte) }
        if rows.isEmpty, let fault { throw text.describe(fault) }
        guard isAmbiguous else { return rows.isEmpty ? nil : rows[headerIndex] }
        let (first, second) = (line(of: 0), line(of: headerIndex))
        throw text.diagnostic(
            "it is ambiguous whether line \(first) is the header of one column, or a title above a header in line \(second)",
            at: rows[headerIndex].range.lowerBound,
            hint:
                "below a title, add an empty line; for one column, put quotes around such cells, or load it with a `separator` that they lack"
        )
    }

    private func line(of index: Int) -> Int { text.position(of: rows[index].range.lowerBound).line }

    /// A row of names right below the header, or after an empty row, with a column that shows it.
    private var otherHeader: (index: Int, column: Int)? {
        for index in rows.indices.dropFirst(headerIndex + 1)
        where (index == headerIndex + 1 || rows[index].followsEmptyRow)
            && !rows[index].cells.contains(where: { kinds(of: $0).areNumbers })
        {
            if let column = columnHeaded(by: index) { return (index, column) }
        }
        return nil
    }

    /// On the choice of the header.
    var remarks: [Diagnostic] {
        var remarks: [Diagnostic] = []
        let header = rows[headerIndex]
        if headerIndex > 0 {
            let title = Value.string(Cell.unquoted(rows[0].filled.first ?? .empty)).brief
            remarks.append(
                Diagnostic(
                    "\(text.name): passed over the title \(title); the header is line \(line(of: headerIndex))",
                    kind: .note))
        }
        if let (index, column) = otherHeader {
            let cell = Value.string(Cell.unquoted(rows[index].cells[column])).brief
            remarks.append(
                text.diagnostic(
                    "this row looks like another header: \(cell) stands above numbers, and makes its column text",
                    at: rows[index].range.lowerBound,
                    hint: "the names are taken from line \(line(of: headerIndex)); remove what is no header and no data"
                ).asWarning)
        } else if header.cells.contains(where: { kinds(of: $0).areNumbers }), columnHeaded(by: headerIndex) == nil {
            remarks.append(
                Diagnostic(
                    "\(text.name): line \(line(of: headerIndex)) is taken as the header, though it has numbers; if it is data, load it with `headless`",
                    kind: .note))
        }
        return remarks
    }
}
