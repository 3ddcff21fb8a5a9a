import DocCore

/// Turns the edits of a CSV text's documents into edits of its cells.
struct DelimitedEditor {
    private let text: DelimitedText
    private let rows: ChangedRows
    private let plan: ColumnPlan

    private let splices: SpliceLog = SpliceLog()
    /// The cells of the last row, or else of the header, and where new rows go.
    private var models: [Bytes] = []
    private var end: Int
    private var lineEnd: Bytes = Bytes("\n")
    private var headerCells: [Bytes] = []

    init(of text: DelimitedText, edited: SplicedContent) throws {
        self.text = text
        rows = try ChangedRows(of: text, edited: edited)
        plan = try ColumnPlan(of: text, rows: rows)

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
        let speller = RowSpeller(for: text, columns: plan.columns, models: models)
        try editHeader(by: speller)
        let (start, reader) = (try text.source.located.start(), ByteReader(text.source.content))
        // A text that has no line end after its last row stays so.
        let endsOpen = try end > start && !reader.byte(at: end - 1).isLineEnd
        var tail = try editRows(by: speller) ?? end..<end
        if endsOpen, !tail.isEmpty, tail.lowerBound > max(start, splices.end) {
            let isPair =
                try reader.byte(at: tail.lowerBound - 1) == .lineFeed
                && reader.byte(at: tail.lowerBound - 2) == .carriageReturn
            tail = tail.lowerBound - (isPair ? 2 : 1)..<end
        }
        let added = ByteBuffer()

        func add(_ line: Bytes) {
            if endsOpen, added.count > 0 || tail.lowerBound > start { added.append(lineEnd) }
            added.append(line)
            if !endsOpen { added.append(lineEnd) }
        }
        if text.dialect.header == nil, !text.source.reading.isHeadless, !plan.columns.isEmpty {
            add(speller.header(replacing: []))
        }
        try rows.forEachAdded { add(speller.line(for: $0, from: try rows.origin(of: $0))) }
        if added.count + tail.count > 0 { splices.append(Splice(tail, added.borrowed)) }
        return (splices, try checkResult(newTexts: speller.newTexts))
    }

    private func editHeader(by speller: RowSpeller) throws {
        if text.source.reading.isHeadless {
            for (index, column) in plan.columns.enumerated() where column.name != Bytes("c\(index + 1)") {
                throw Diagnostic(
                    "\(text.source.name) has no header to hold the name `\(column.name.string)`",
                    hint: "its next column is c\(index + 1)")
            }
        }
        guard let header = text.dialect.header else { return }
        try replace(
            text.source.content.bytes(header), at: header.lowerBound, with: speller.header(replacing: headerCells))
    }

    private func replace(_ old: Bytes, at start: Int, with new: Bytes) {
        if old != new { splices.append(Splice(from: old, to: new).shifted(by: start)) }
    }

    /// Returns the rows at the very end that are to go, which it has left to the caller.
    private func editRows(by speller: RowSpeller) throws -> Range<Int>? {
        var deleted: Range<Int>?
        try rows.forEach(includesUnchanged: plan.reshapes) { row, new in
            let start = row.range.lowerBound
            if let run = deleted, new != nil || run.upperBound < start {
                splices.append(Splice(run))
                deleted = nil
            }
            guard let new else {
                deleted = (deleted?.lowerBound ?? start)..<row.window.lineEnd(of: row.cells).upperBound
                return
            }
            replace(
                row.cells.line, at: start,
                with: speller.line(for: new, from: new == row.json ? row : try rows.origin(of: new) ?? row))
        }
        guard let run = deleted, run.upperBound < end else { return deleted }
        splices.append(Splice(run))
        return nil
    }

    /// Separators, headers and types are told from the content, so an edit can change how the rest is read.
    private func checkResult(newTexts: [Int: Value]) throws -> [Diagnostic] {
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
        guard try after.knownCount() == rows.countAfresh(),
            shown.map({ after.dialect.names[$0] }) == wanted.map(\.name.string)
                || (plan.rowCount == 0 && text.source.reading.isHeadless)
        else {
            throw Diagnostic(
                "nothing was written, as \(name) would be read with other columns or rows after this edit",
                hint:
                    "its columns would be \(shown.map { "`\(after.dialect.names[$0])`" }.listed()); `export` writes a new file"
            )
        }
        guard
            after.dialect.style.isSpaced == text.dialect.style.isSpaced
                || (shown.count == 1 && text.dialect.style.isSpaced)
        else {
            throw Diagnostic(
                "nothing was written, as the spaces after the separators of \(name) would be read otherwise after this edit",
                hint: "`export` writes a new file")
        }
        return zip(wanted, shown).compactMap { column, position in
            let (old, new) = (column.source.map(text.type) ?? .empty, after.type(of: position))
            if new != .text, let written = newTexts[position] {
                let reading = new == .empty ? "null" : "one of its \(new), or null"
                return Diagnostic(
                    "the text \(written.brief) in the column `\(column.name.string)` of \(name) will be read as \(reading)",
                    kind: .warning)
            }
            guard old != new, old != .empty, new != .empty else { return nil }
            return Diagnostic(
                "the column `\(column.name.string)` of \(name) held \(old), and is read as \(new) from now on",
                kind: .warning)
        }
    }
}
