import DocBase
import DocCore
import DocSource

/// Spells the rows of a CSV text whose cells or columns have changed, on every core.
final class CellEdits: RowChanges {
    /// A part of the text that has edits, as one thread spells them.
    private final class Block {
        let window: CellWindow
        let speller: RowSpeller
        var range: Range<Int> = 0..<0
        var rows: Range<Int> = 0..<0
        /// Among the entries of the changes.
        var edits: Range<Int> = 0..<0
        let spelled: ByteBuffer = ByteBuffer()
        /// What each edited row loses, and how many of the spelled bytes it gets instead; nil if it goes.
        var splices: FlatArray<(start: Int, end: Int, newCount: Int?)> = FlatArray()
        var outcome: Result<Void, any Error> = .success(())

        init(window: CellWindow, speller: RowSpeller) { (self.window, self.speller) = (window, speller) }
    }

    private let text: DelimitedText
    private let changes: CellChanges
    private let edit: ColumnEdit
    private var editedCount: Int = 0
    private var deletedCount: Int = 0

    init(_ changes: CellChanges, under edit: ColumnEdit, of text: DelimitedText) {
        (self.changes, self.edit, self.text) = (changes, edit, text)
        changes.sortByRow()
        var latestRow = -1
        for entry in changes.entries where entry.row != latestRow {
            (latestRow, editedCount) = (entry.row, editedCount + 1)
            if entry.column < 0 { deletedCount += 1 }
        }
    }

    func makePlan() throws -> ColumnPlan {
        try ColumnPlan(
            of: text, after: edit, appending: changes.appended, rowCount: countAfresh(),
            hasUneditedRows: editedCount < text.rowCount())
    }

    func countAfresh() throws -> Int { try text.rowCount() - deletedCount + changes.appended.count }

    func forEachEdit(by speller: RowSpeller, includesUnchanged: Bool, _ visit: (RowEdit) -> Void) throws {
        let (survey, monitor) = (try text.look(at: []), text.source.monitor)
        let (bounds, rowsBefore, edits) = (survey.bounds, survey.rowsBefore, changes.entries)
        let threads = min(
            monitor.tuning.split(blockSize: 0).threadCount, bounds.count / 4, includesUnchanged ? .max : editedCount)
        var (block, next) = (0, 0)
        _ = try Scheduler.run(threads: max(1, threads)) {
            Block(window: CellWindow(on: text.source.content, layout: text.dialect.layout), speller: speller.fresh())
        } claim: { job in
            try monitor.check()
            guard includesUnchanged ? block + 1 < bounds.count : next < edits.count else { return false }
            while !includesUnchanged, rowsBefore[block + 1] <= edits[next].row { block += 1 }
            defer { block += 1 }
            let end = edits.countOfFirst { $0.row < rowsBefore[block + 1] }
            (job.range, job.rows) = (bounds[block]..<bounds[block + 1], rowsBefore[block]..<rowsBefore[block + 1])
            (job.edits, next) = (next..<end, end)
            return true
        } work: { job, _ in
            job.outcome = Result { try spell(job, includesUnchanged: includesUnchanged) }
        } merge: { job in
            try job.outcome.get()
            let spelled = job.spelled.borrowed
            var offset = 0
            for (start, end, newCount) in job.splices.buffer {
                visit(
                    newCount.map { .splice(Splice(start..<end, spelled.slice(offset..<offset + $0))) }
                        ?? .delete(start..<end))
                offset += newCount ?? 0
            }
            speller.absorb(job.speller)
            return true
        }
    }

    private func spell(_ block: Block, includesUnchanged: Bool) throws {
        let (window, speller) = (block.window, block.speller)
        try window.read(from: block.range.lowerBound, until: block.range.upperBound)
        let (rows, edits, tokens, spelled) = (
            window.dataRows, changes.entries[block.edits], changes.tokens.borrowed, block.spelled
        )
        guard rows.count == block.rows.count else { throw Diagnostic.changedWhileReading(text.source.name) }
        block.splices.removeAll()
        spelled.truncate()
        var next = edits.startIndex
        for row in block.rows where includesUnchanged || (next < edits.endIndex && edits[next].row == row) {
            let first = next
            while next < edits.endIndex, edits[next].row == row { next += 1 }
            let (cells, own) = (rows[row - block.rows.lowerBound], edits[first..<next])
            let line = own.first?.column == -1 ? nil : try speller.line(for: cells, setting: own, among: tokens)
            switch RowEdit(of: cells, in: window, becoming: line) {
            case .delete(let range): block.splices.append((range.lowerBound, range.upperBound, nil))
            case .splice(let splice):
                block.splices.append((splice.range.lowerBound, splice.range.upperBound, splice.bytes.count))
                spelled.append(splice.bytes)
            case nil: break
            }
        }
    }

    func forEachAddedLine(by speller: RowSpeller, _ visit: (Bytes) throws -> Void) throws {
        for (index, document) in changes.appended.enumerated() {
            try text.source.monitor.check(atTurn: index)
            try visit(speller.line(for: document, from: nil))
        }
    }

    /// A text with a total takes no edits by cells.
    func sums(of fields: [Bytes]) -> [Value] { [] }
}
