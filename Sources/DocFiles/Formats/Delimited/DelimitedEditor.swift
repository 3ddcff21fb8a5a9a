import DocBase
import DocCore

/// What happens to one row's bytes.
enum RowEdit {
    /// The range includes the line end.
    case delete(Range<Int>)
    /// Its bytes are borrowed from the new line.
    case splice(Splice)

    /// `new` is nil for a row that goes. The result is nil for one that stays as it is.
    @inline(__always)
    init?(of row: CellRow, in window: CellWindow, becoming new: Bytes?) {
        let start = window.range(of: row.line).lowerBound
        guard let new else {
            self = .delete(start..<window.lineEnd(of: row).upperBound)
            return
        }
        let splice = Splice(borrowingFrom: row.line, to: new)
        if splice.range.isEmpty, splice.bytes.isEmpty { return nil }
        self = .splice(splice.shifted(by: start))
    }
}

/// What has become of the rows of a CSV text.
protocol RowChanges {
    func makePlan() throws -> ColumnPlan
    /// Visits the rows that change, in their order. `includesUnchanged` has those spelled too whose values stay.
    func forEachEdit(by speller: RowSpeller, includesUnchanged: Bool, _ visit: (RowEdit) -> Void) throws
    func forEachAddedLine(by speller: RowSpeller, _ visit: (Bytes) throws -> Void) throws
    /// Of the documents after the edit, told without the lines.
    func countAfresh() throws -> Int
    /// The sums of some fields over the documents after the edit. What is no number does not count.
    func sums(of fields: [Bytes]) throws -> [Value]
}

/// Turns the changes of a CSV text's rows into splices.
struct DelimitedEditor {
    private let text: DelimitedText
    private let rows: any RowChanges
    private let plan: ColumnPlan

    /// The cells of the last row, or else of the header, and where new rows go.
    private var models: [Bytes] = []
    private var end: Int
    private var lineEnd: Bytes = Bytes("\n")
    private var headerCells: [Bytes] = []

    init(of text: DelimitedText, rows: any RowChanges) throws {
        (self.text, self.rows, plan) = (text, rows, try rows.makePlan())
        end = text.dialect.bodyStart
        let window = CellWindow(on: text.source.content, layout: text.dialect.layout)
        if let header = text.dialect.header {
            try window.read(from: header.lowerBound, until: header.lowerBound + 1)
            adopt(window.rows[0], in: window)
            headerCells = models
        }
        guard let last = try text.look(at: []).findings.lastRow else { return }
        try window.read(from: last.lowerBound, until: last.lowerBound + 1)
        adopt(window.rows[0], in: window)
    }

    private mutating func adopt(_ row: CellRow, in window: CellWindow) {
        models = row.copiedCells
        end = window.lineEnd(of: row).upperBound
        if case let own = window.lineEnd(of: row), !own.isEmpty { lineEnd = window.bytes(own).copied() }
    }

    func checkedEdit() throws -> EditCheck {
        guard plan.columns.contains(where: { !$0.isHidden }) || plan.rowCount == 0 else {
            throw Diagnostic("a row of \(text.source.name) needs at least one field, so nothing was written")
        }
        // Text is quoted only where its column would otherwise not be read as text, which takes a try to know.
        var check = try attempt(marking: [])
        if case let marked = check.columnsToMark, !marked.isEmpty { check = try attempt(marking: marked) }
        return check
    }

    private func attempt(marking marked: Set<Int>) throws -> EditCheck {
        let (speller, splices) = (
            RowSpeller(for: text, columns: plan.columns, models: models, marking: marked), SpliceLog()
        )
        let repeats = try editHeader(by: speller, in: splices)
        let (start, reader) = (try text.source.located.start(), ByteReader(text.source.content))
        // A text that has no line end after its last row stays so.
        let endsOpen = try end > start && !reader.byte(at: end - 1).isLineEnd
        var tail = try editRows(by: speller, in: splices) ?? end..<end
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
        try rows.forEachAddedLine(by: speller, add)
        if added.count + tail.count > 0 { splices.append(Splice(tail, added.borrowed)) }
        let changesTotal = try editTotal(by: speller, in: splices)
        return try EditCheck(
            of: splices.merged(with: repeats), to: text, plan: plan, speller: speller, rowCount: rows.countAfresh(),
            changesTotal: changesTotal)
    }

    /// A total that no longer had the sums would be read as data. Returns whether a sum has changed.
    private func editTotal(by speller: RowSpeller, in splices: SpliceLog) throws -> Bool {
        guard let total = text.total, total.isConfirmed else { return false }
        let summed = plan.columns.indices.filter { plan.columns[$0].source.map(total.summed.contains) == true }
        let changed = summed.filter {
            plan.rowCount != text.survey?.findings.rowCount || text.hasReplacements || speller.isChanged($0)
        }
        let sums = try rows.sums(of: changed.map { plan.columns[$0].name })
        let old = try text.source.content.bytes(total.range)
        let withOldSums = try speller.line(for: total, sums: [:]).copied()
        let new = try speller.line(for: total, sums: Dictionary(uniqueKeysWithValues: zip(changed, sums)))
        replace(old, at: total.range.lowerBound, with: new, in: splices)
        return withOldSums != new
    }

    /// Returns the same change for the lines that repeat the header.
    private func editHeader(by speller: RowSpeller, in splices: SpliceLog) throws -> [Splice] {
        if text.source.reading.isHeadless {
            for (index, column) in plan.columns.enumerated() where column.name != Bytes("c\(index + 1)") {
                throw Diagnostic(
                    "\(text.source.name) has no header to hold the name `\(column.name.string)`",
                    hint: "its next column is c\(index + 1)")
            }
        }
        guard let header = text.dialect.header else { return [] }
        let (old, new) = (try text.source.content.bytes(header), speller.header(replacing: headerCells).copied())
        replace(old, at: header.lowerBound, with: new, in: splices)
        // A byte-order mark before a repeat stays, unless it would hide the quote that opens a cell.
        return old == new
            ? [] : try text.repeatedHeaders().map { Splice(new.first == .quote ? $0 : $0.suffix(old.count), new) }
    }

    private func replace(_ old: Bytes, at start: Int, with new: Bytes, in splices: SpliceLog) {
        if old != new { splices.append(Splice(borrowingFrom: old, to: new).shifted(by: start)) }
    }

    /// Returns the rows at the very end that are to go, which it has left to the caller.
    private func editRows(by speller: RowSpeller, in splices: SpliceLog) throws -> Range<Int>? {
        var deleted: Range<Int>?
        try rows.forEachEdit(by: speller, includesUnchanged: plan.reshapes) { edit in
            switch edit {
            case .delete(let row):
                if let run = deleted, run.upperBound == row.lowerBound {
                    deleted = run.lowerBound..<row.upperBound
                    return
                }
                if let run = exchange(&deleted, with: row) { splices.append(Splice(run)) }
            case .splice(let splice):
                if let run = exchange(&deleted, with: nil) { splices.append(Splice(run)) }
                splices.append(splice)
            }
        }
        guard let run = deleted, run.upperBound < end else { return deleted }
        splices.append(Splice(run))
        return nil
    }
}
