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

    private let text: DelimitedText
    private let tokens: ByteBuffer = ByteBuffer()
    private var edits: [Edit] = []
    private var isInOrder: Bool = true
    private var editedCount: Int = 0
    private var deletedCount: Int = 0

    init(of text: DelimitedText) {
        self.text = text
    }

    var isEmpty: Bool { edits.isEmpty }

    /// The edits of one row come together.
    private func append(_ edit: Edit) {
        if let last = edits.last?.row, edit.row < last { isInOrder = false }
        if edit.row != edits.last?.row { editedCount += 1 }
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
        let (survey, window) = (try text.look(at: []), CellWindow(on: text.source.content, layout: text.dialect.layout))
        let (bounds, rowsBefore, edits, tokens) = (survey.bounds, survey.rowsBefore, edits, tokens.borrowed)
        var (next, changes) = (0, [(column: Int, token: Bytes)]())
        for block in bounds.indices.dropLast() where next < edits.count && edits[next].row < rowsBefore[block + 1] {
            try text.source.monitor.check()
            try window.read(from: bounds[block], until: bounds[block + 1])
            let rows = window.dataRows
            guard rows.count == rowsBefore[block + 1] - rowsBefore[block] else {
                throw Diagnostic.changedWhileReading(text.source.name)
            }
            while next < edits.count, case let row = edits[next].row, row < rowsBefore[block + 1] {
                changes.removeAll(keepingCapacity: true)
                while next < edits.count, case let edit = edits[next], edit.row == row {
                    changes.append((Int(edit.column), tokens.slice(edit.offset..<edit.offset + Int(edit.size))))
                    next += 1
                }
                let cells = rows[row - rowsBefore[block]]
                try visit(window, cells, changes[0].column < 0 ? nil : speller.line(for: cells, setting: changes))
            }
        }
    }

    func forEachAddedLine(by speller: RowSpeller, _ visit: (Bytes) throws -> Void) {}

    /// A text with a total takes no edits by cells.
    func sums(of fields: [Bytes]) -> [Value] { [] }
}
