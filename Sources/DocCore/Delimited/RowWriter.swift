import CDocScan

/// Spells rows of CSV as JSON objects, one on each line, and notes where the wanted fields are.
package final class RowWriter {
    package struct Style {
        package var hasDecimalCommas: Bool = false
        /// A space follows each separator, and is no part of a cell.
        package var isSpaced: Bool = false
        /// Leave the apostrophe before what looks like a formula.
        package var isVerbatim: Bool = false

        package init() {}
    }

    private struct Column: BitwiseCopyable {
        let index: Int
        let type: ColumnType
        /// Such as `,"name":`.
        let label: RawToken
        /// Or -1.
        let slot: Int
    }

    private var columns: FlatArray<Column> = FlatArray()
    /// What the labels borrow from.
    private var labels: [Bytes] = []
    private let slotCount: Int
    private let style: Style

    package init(columns wanted: [(index: Int, name: String, type: ColumnType)], fields: [String], style: Style) {
        slotCount = fields.count
        self.style = style
        for (index, name, type) in wanted {
            let label = Bytes((labels.isEmpty ? "{" : ",") + Value(name).json.string + ":")
            labels.append(label)
            let slot = fields.firstIndex { $0.utf8.elementsEqual(name.utf8) }
            columns.append(Column(index: index, type: type, label: RawToken(label), slot: slot ?? -1))
        }
    }

    /// The chunk gets a document for each row that is not empty. The types must be those of the window's text.
    package func write(_ window: CellWindow, into chunk: Chunk) {
        let (rows, count, isPlain) = (window.rows, window.rowCount, !window.needsEscapes && !style.isSpaced)
        let (first, columnCount, slotCount) = (columns.start, columns.count, slotCount)
        let (copiesNumbers, frameSize) = (!style.hasDecimalCommas, labels.reduce(4) { $0 + $1.count + 2 })
        chunk.refill(atMost: count) { output, slots, extents in
            var written = 0
            let slotBytes = slotCount * MemoryLayout<Slot>.stride
            var own = UnsafeMutableRawPointer(slots.reserve(slotBytes * count)).assumingMemoryBound(to: Slot.self)
            own.update(repeating: Slot(), count: slotCount * count)
            for index in 0..<count {
                let row = rows[index]
                guard !row.isEmpty else { continue }
                // Writing through a pointer of its own spares each cell a look at the buffer.
                let (start, room) = (output.count, frameSize &+ row.line.count)
                var (document, size) = (output.reserve(room), 0)
                for position in 0..<columnCount {
                    let (column, cell) = (first[position], row.cell(first[position].index))
                    dsh_copy_loosely(document + size, column.label.start, column.label.count)
                    size &+= column.label.count
                    let valueStart = size
                    var hasEscapes = false
                    if column.type == .text, isPlain, cell.count > 0, cell.start.pointee != .apostrophe {
                        document[size] = .quote
                        dsh_copy_loosely(document + size + 1, cell.start, cell.count)
                        size &+= cell.count &+ 2
                        document[size &- 1] = .quote
                    } else if column.type == .numbers, copiesNumbers, cell.count > 0, cell.start.pointee.isDigit,
                        cell.start[cell.count &- 1].isDigit
                    {
                        dsh_copy_loosely(document + size, cell.start, cell.count)
                        size &+= cell.count
                    } else {
                        output.advance(start &+ size &- output.count)
                        hasEscapes = write(cell, as: column.type, to: output)
                        size = output.count &- start
                        document = output.reserve(room) - size
                    }
                    guard column.slot >= 0 else { continue }
                    own[column.slot] = Slot(offset: valueStart, count: size &- valueStart, mayHaveEscapes: hasEscapes)
                }
                if columnCount == 0 { (document[0], size) = (.openBrace, 1) }
                (document[size], document[size &+ 1]) = (.closeBrace, .lineFeed)
                extents[written] = Extent(lead: start &- 1, start: start, end: start &+ size &+ 1)
                written &+= 1
                output.advance(start &+ size &+ 2 &- output.count)
                own += slotCount
            }
            return written
        }
    }

    /// Returns whether it has written an escape.
    @inline(never)
    private func write(_ cell: Bytes, as type: ColumnType, to output: ByteBuffer) -> Bool {
        let content = type == .text ? style.text(of: cell) : Cell.trimmed(Cell.unquoted(cell))
        switch type {
        case _ where content.isEmpty, .empty: output.append("null")
        case .bools: output.append(content.count == 4 ? "true" : "false")
        case .numbers where content[0].isLetter: output.append("null")
        case .numbers:
            for index in content.indices {
                let isMark = content[index] == .dot || content[index] == .comma
                if isMark, index == 0 || !content[index - 1].isDigit { output.append(UInt8.digitZero) }
                output.append(isMark ? .dot : content[index])
            }
        case .text:
            let start = output.count
            Escapes.writeString(content, to: output)
            return output.count - start > content.count + 2
        }
        return false
    }
}

extension RowWriter.Style {
    /// What a cell stands for, as text.
    package func text(of cell: Bytes) -> Bytes {
        let content = Cell.unquoted(isSpaced && cell.first == .space ? cell.slice(1..<cell.count) : cell)
        return !isVerbatim && Cell.isGuarded(content) ? content.slice(1..<content.count) : content
    }
}
