import DocCore

/// Turns the edits of a CSV text's documents into edits of its cells.
struct DelimitedEditor {
    /// Rows that trade places keep their spelling, up to this many.
    private static let moveLimit: Int = 250_000

    private let text: DelimitedText
    private let rows: ChangedRows
    private let plan: ColumnPlan
    private let speller: CellSpeller
    private let splices: SpliceLog = SpliceLog()
    /// The cells of the last row, or else of the header, and where new rows go.
    private var models: [Bytes] = []
    private var end: Int
    private var lineEnd: Bytes = Bytes("\n")
    private var headerCells: [Bytes] = []

    init(of text: DelimitedText, edited: SplicedContent) throws {
        self.text = text
        rows = ChangedRows(of: text, edited: edited)
        plan = try ColumnPlan(of: text, rows: rows)
        speller = CellSpeller(
            separator: text.dialect.separator, style: text.dialect.style, writesDecimalCommas: text.writesDecimalCommas)
        end = text.dialect.bodyStart
        if let header = text.dialect.header {
            let window = CellWindow(on: text.source.content, separator: text.dialect.separator)
            try window.read(from: header.lowerBound, until: header.lowerBound + 1)
            adopt(window.rows[0], in: window)
            headerCells = models
        }
        try rows.withLastRow { adopt($1, in: $0) }
    }

    private mutating func adopt(_ row: CellRow, in window: CellWindow) {
        models = (0..<row.count).map { row.cell($0).copied() }
        end = window.lineEnd(of: row).upperBound
        if case let own = window.lineEnd(of: row), !own.isEmpty { lineEnd = window.bytes(own).copied() }
    }

    func edits() throws -> (splices: SpliceLog, warnings: [Diagnostic]) {
        guard plan.columns.contains(where: { !$0.isHidden }) || plan.rowCount == 0 else {
            throw Diagnostic("a row of \(text.source.name) needs at least one field, so nothing was written")
        }
        try editHeader()
        let endsOpen = try end > text.source.located.start() && !text.source.content.bytes(end - 1..<end)[0].isLineEnd
        let isLastDeleted = try editRows()
        let added = ByteBuffer()
        if text.dialect.header == nil, !text.source.reading.isHeadless, !plan.columns.isEmpty {
            add(headerLine(), to: added, after: endsOpen)
        }
        try rows.forEachAdded { add(line(for: $0, replacing: nil), to: added, after: endsOpen) }
        // A text that has no line end after its last row stays so.
        let start = endsOpen && isLastDeleted ? min(lineEnd.count, added.count) : 0
        if added.count > 0 { splices.append(Splice(inserting: added.borrowed(from: start), at: end)) }
        return (splices, try checkResult())
    }

    private func add(_ line: Bytes, to output: ByteBuffer, after endsOpen: Bool) {
        for part in endsOpen ? [lineEnd, line] : [line, lineEnd] { output.append(part) }
    }

    private func editHeader() throws {
        if text.source.reading.isHeadless {
            for (index, column) in plan.columns.enumerated() where column.name != Bytes("c\(index + 1)") {
                throw Diagnostic(
                    "\(text.source.name) has no header to hold the name `\(column.name.string)`",
                    hint: "its next column is c\(index + 1)")
            }
        }
        guard let header = text.dialect.header else { return }
        try replace(text.source.content.bytes(header), at: header.lowerBound, with: headerLine())
    }

    private func headerLine() -> Bytes {
        joined(
            plan.columns.enumerated().map { index, column in
                if let source = column.source, column.name == column.oldName { return headerCells[source] }
                let model = column.source.map { headerCells[$0] } ?? headerCells.last ?? .empty
                return spaced(speller.cell(for: .string(column.name), like: model, isAlone: true), at: index)
            })
    }

    private func replace(_ old: Bytes, at start: Int, with new: Bytes) {
        if old != new { splices.append(Splice(from: old, to: new).shifted(by: start)) }
    }

    /// Returns whether the last row goes.
    private func editRows() throws -> Bool {
        var (moved, isLastDeleted): ([Bytes: Range<Int>], Bool) = ([:], false)
        if !plan.reshapes {
            try rows.forEach(includesUnchanged: false) { row in
                if moved.count < Self.moveLimit { moved[row.old.copied()] = row.window.range(of: row.cells.line) }
            }
        }
        try rows.forEach(includesUnchanged: plan.reshapes) { row in
            let (start, after) = (
                row.window.range(of: row.cells.line).lowerBound, row.window.lineEnd(of: row.cells).upperBound
            )
            guard let new = row.new else {
                isLastDeleted = after == end
                return splices.append(Splice(start..<after))
            }
            let other = new == row.old ? nil : try moved[new].map(text.source.content.bytes)
            replace(row.cells.line, at: start, with: other ?? line(for: new, replacing: row))
        }
        return isLastDeleted
    }

    private func line(for document: Bytes, replacing row: ChangedRows.Row?) -> Bytes {
        let (new, old) = (Value(token: document).members, row.flatMap { Value(token: $0.old).members })
        var cells = plan.columns.enumerated().map { index, column in
            let own = column.source.flatMap { row?.cells.cell($0) }
            let value = column.isHidden ? .null : new?[column.name] ?? .null
            if let own, (column.oldName.flatMap { old?[$0] } ?? .null).json == value.json { return own }
            let neighbour = column.source.flatMap { $0 < models.count ? models[$0] : nil } ?? models.last ?? .empty
            // A column in which only text is quoted says nothing of a new one.
            let isModel = column.source != nil || value.kind == .string || models.allSatisfy(Cell.isQuoted)
            var model = own.flatMap { $0.isEmpty ? nil : $0 } ?? (isModel ? neighbour : .empty)
            if value.isNull, !models.allSatisfy(Cell.isQuoted) { model = .empty }
            return spaced(speller.cell(for: value, like: model, isAlone: plan.columns.count == 1), at: index)
        }
        if let count = row?.cells.count, count < text.dialect.names.count {
            while cells.count > count, cells.last?.allSatisfy({ $0 == .space }) == true { cells.removeLast() }
        }
        // Otherwise it would be passed over as an empty row.
        if cells.allSatisfy({ $0.allSatisfy { $0 == .space } }) { cells[0] = Bytes("\"\"") }
        return joined(cells)
    }

    private func spaced(_ cell: Bytes, at index: Int) -> Bytes {
        text.dialect.style.isSpaced && index > 0 ? Bytes([.space] + cell) : cell
    }

    private func joined(_ cells: [Bytes]) -> Bytes {
        let output = ByteBuffer()
        for (index, cell) in cells.enumerated() {
            if index > 0 { output.append(text.dialect.separator) }
            output.append(cell)
        }
        return output.bytes()
    }

    /// Separators, headers and types are told from the content, so an edit can change how the rest is read.
    private func checkResult() throws -> [Diagnostic] {
        let (name, content) = (
            text.source.name, SplicedContent(unchanged: text.source.content).applying([], and: splices)
        )
        let wanted = plan.columns.filter { !$0.isHidden }
        let after: DelimitedText
        do {
            after = try DelimitedText(text.source.with(content), usualSeparator: text.usualSeparator)
            _ = try after.blocks()
        } catch var diagnostic as Diagnostic where diagnostic.cause == .malformedData {
            diagnostic.message =
                "nothing was written, as \(name) could not be read after this edit: " + diagnostic.message
            throw diagnostic
        }
        let shown = after.dialect.names.indices.filter {
            after.isShown($0) || plan.columns.dropFirst($0).first?.isHidden == false
        }
        guard try after.knownCount() == plan.rowCount,
            shown.map({ after.dialect.names[$0] }) == wanted.map(\.name.string)
                || (plan.rowCount == 0 && text.source.reading.isHeadless)
        else {
            throw Diagnostic(
                "nothing was written, as \(name) would be read with other columns or rows after this edit",
                hint:
                    "its columns would be \(shown.map { "`\(after.dialect.names[$0])`" }.listed()); `export` writes a new file"
            )
        }
        return zip(wanted, shown).compactMap { column, position in
            guard let old = column.source.map(text.type), case let new = after.type(of: position), old != new,
                old != .empty, new != .empty
            else { return nil }
            return Diagnostic(
                "the column `\(column.name.string)` of \(name) held \(old), and is read as \(new) from now on",
                kind: .warning)
        }
    }
}
