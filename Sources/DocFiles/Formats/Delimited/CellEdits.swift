import DocBase
import DocCore

/// New values for some cells of a CSV text, and the rows that are to go, by the rows' positions.
final class CellEdits: RowChanges {
    private struct Edit {
        let row: Int
        /// -1 where the row goes.
        let column: Int32
        /// Of the value's JSON.
        let size: Int32
        let offset: Int
    }

    /// A part of the text that has edits, as one thread spells them.
    private final class Block {
        let window: CellWindow
        let speller: RowSpeller
        var range: Range<Int> = 0..<0
        var rows: Range<Int> = 0..<0
        var edits: ArraySlice<Edit> = []
        let spelled: ByteBuffer = ByteBuffer()
        /// Each edited row, and where its new line is among those spelled; nil if it goes.
        var lines: [(cells: CellRow, range: Range<Int>?)] = []
        var outcome: Result<Void, any Error> = .success(())

        init(window: CellWindow, speller: RowSpeller) { (self.window, self.speller) = (window, speller) }
    }

    private let text: DelimitedText
    private let tokens: ByteBuffer = ByteBuffer()
    private var edits: [Edit] = []
    private var latestRow: Int = -1
    private var isInOrder: Bool = true
    private var editedCount: Int = 0
    private var deletedCount: Int = 0

    init(of text: DelimitedText) {
        self.text = text
    }

    var isEmpty: Bool { edits.isEmpty }

    /// The edits of one row come together.
    private func append(_ edit: Edit) {
        if edit.row < latestRow { isInOrder = false }
        if edit.row != latestRow { editedCount += 1 }
        latestRow = edit.row
        edits.append(edit)
    }

    func set(row: Int, column: Int, to token: Bytes) {
        append(Edit(row: row, column: Int32(column), size: Int32(token.count), offset: tokens.count))
        tokens.append(token)
    }

    func delete(row: Int) {
        append(Edit(row: row, column: -1, size: 0, offset: 0))
        deletedCount += 1
    }

    func makePlan() throws -> ColumnPlan {
        try ColumnPlan(keepingColumnsOf: text, rowCount: countAfresh(), hasUneditedRows: editedCount < text.rowCount())
    }

    func countAfresh() throws -> Int { try text.rowCount() - deletedCount }

    func forEachLine(
        by speller: RowSpeller, includesUnchanged: Bool, _ visit: (CellWindow, CellRow, Bytes?) throws -> Void
    )
        throws
    {
        if !isInOrder { edits.sort { $0.row < $1.row } }
        let (survey, monitor) = (try text.look(at: []), text.source.monitor)
        let (bounds, rowsBefore, edits) = (survey.bounds, survey.rowsBefore, edits)
        let threads = min(monitor.tuning.split(blockSize: 0).threadCount, bounds.count / 4, editedCount)
        var (block, next) = (0, 0)
        _ = try Scheduler.run(threads: max(1, threads)) {
            Block(window: CellWindow(on: text.source.content, layout: text.dialect.layout), speller: speller.fresh())
        } claim: { job in
            try monitor.check()
            guard next < edits.count else { return false }
            while rowsBefore[block + 1] <= edits[next].row { block += 1 }
            let end = edits.countOfFirst { $0.row < rowsBefore[block + 1] }
            (job.range, job.rows) = (bounds[block]..<bounds[block + 1], rowsBefore[block]..<rowsBefore[block + 1])
            (job.edits, next) = (edits[next..<end], end)
            return true
        } work: { job, _ in
            job.outcome = Result { try spell(job) }
        } merge: { job in
            try job.outcome.get()
            for (cells, range) in job.lines { try visit(job.window, cells, range.map(job.spelled.borrowed.slice)) }
            speller.absorb(job.speller)
            return true
        }
    }

    private func spell(_ block: Block) throws {
        try block.window.read(from: block.range.lowerBound, until: block.range.upperBound)
        let (rows, edits, tokens, spelled) = (block.window.dataRows, block.edits, tokens.borrowed, block.spelled)
        guard rows.count == block.rows.count else { throw Diagnostic.changedWhileReading(text.source.name) }
        block.lines.removeAll(keepingCapacity: true)
        spelled.truncate()
        var (next, changes) = (edits.startIndex, [(column: Int, token: Bytes)]())
        while next < edits.endIndex {
            let row = edits[next].row
            changes.removeAll(keepingCapacity: true)
            while next < edits.endIndex, case let edit = edits[next], edit.row == row {
                changes.append((Int(edit.column), tokens.slice(edit.offset..<edit.offset + Int(edit.size))))
                next += 1
            }
            let (cells, start, isKept) = (rows[row - block.rows.lowerBound], spelled.count, changes[0].column >= 0)
            if isKept { spelled.append(try block.speller.line(for: cells, setting: changes)) }
            block.lines.append((cells, isKept ? start..<spelled.count : nil))
        }
    }

    func forEachAddedLine(by speller: RowSpeller, _ visit: (Bytes) throws -> Void) {}

    /// A text with a total takes no edits by cells.
    func sums(of fields: [Bytes]) -> [Value] { [] }
}
