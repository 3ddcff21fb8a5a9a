import CDocScan

/// Spells rows of CSV as JSON objects, one on each line, and notes where the wanted fields are.
package final class RowWriter {
    private struct Column: BitwiseCopyable {
        let index: Int
        let type: ColumnType
        /// Whether a plain cell is copied into quotes, and whether it is copied as it is.
        let isText: Bool
        let isNumber: Bool
        /// Such as `,"name":`.
        let label: RawToken
        /// Or -1.
        let slot: Int
    }

    private var columns: FlatArray<Column> = FlatArray()
    /// What the labels borrow from.
    private var labels: [Bytes] = []
    private let slotCount: Int
    private let syntax: CellSyntax
    private let hasDecimalCommas: Bool
    private let quotesEveryCell: Bool

    package init(
        columns wanted: [(index: Int, name: String)], fields: [SlotField], syntax: CellSyntax, kinds: ColumnKinds
    ) {
        slotCount = fields.count
        (self.syntax, hasDecimalCommas, quotesEveryCell) = (syntax, kinds.hasDecimalCommas, kinds.quotesEveryCell)
        for (index, name) in wanted {
            let type = kinds.type(of: index)
            let label = Bytes((labels.isEmpty ? "{" : ",") + Value(name).json.string + ":")
            labels.append(label)
            let slot = fields.firstIndex(of: SlotField(name))
            columns.append(
                Column(
                    index: index, type: type, isText: type.isText && type != .times,
                    isNumber: type == .numbers && !hasDecimalCommas, label: RawToken(label), slot: slot ?? -1))
        }
    }

    /// The chunk gets a document for each row of data. The types must be those of the window's text.
    package func write(_ window: CellWindow, into chunk: Chunk) {
        let (rows, count, isPlain) = (window.rows, window.rowCount, !window.needsEscapes && !syntax.isSpaced)
        let (first, columnCount, slotCount) = (columns.start, columns.count, slotCount)
        let frameSize = labels.reduce(4) { $0 + $1.count + 2 }
        chunk.refill(atMost: count) { output, slots, extents in
            var (written, start) = (0, 0)
            let slotBytes = slotCount * MemoryLayout<Slot>.stride
            var own = UnsafeMutableRawPointer(slots.reserve(slotBytes * count)).assumingMemoryBound(to: Slot.self)
            own.update(repeating: Slot(), count: slotCount * count)
            for index in 0..<count {
                let row = rows[index]
                guard rows.role(of: row) == .data else { continue }
                // The buffer counts nothing in until the end, so that no row waits for a size that the last has stored.
                let room = frameSize &+ row.line.count
                var (document, size) = (output.reserve(start &+ room) + start, 0)
                for position in 0..<columnCount {
                    let (column, cell) = (first[position], row.cell(first[position].index))
                    dsh_copy_loosely(document + size, column.label.start, column.label.count)
                    size &+= column.label.count
                    let valueStart = size
                    var hasEscapes = false
                    if column.isText, isPlain, cell.count > 0, cell.start.pointee != .apostrophe {
                        document[size] = .quote
                        dsh_copy_loosely(document + size + 1, cell.start, cell.count)
                        size &+= cell.count &+ 2
                        document[size &- 1] = .quote
                    } else if column.isNumber, cell.count > 0, cell.start.pointee.isDigit,
                        cell.start[cell.count &- 1].isDigit
                    {
                        dsh_copy_loosely(document + size, cell.start, cell.count)
                        size &+= cell.count
                    } else {
                        output.advance(start &+ size)
                        hasEscapes = write(cell, as: column.type, to: output)
                        size = output.count &- start
                        document = output.reserve(room) - size
                        output.truncate()
                    }
                    guard column.slot >= 0 else { continue }
                    own[column.slot] = Slot(offset: valueStart, count: size &- valueStart, mayHaveEscapes: hasEscapes)
                }
                if columnCount == 0 { (document[0], size) = (.openBrace, 1) }
                (document[size], document[size &+ 1]) = (.closeBrace, .lineFeed)
                extents[written] = Extent(lead: start &- 1, start: start, end: start &+ size &+ 1)
                written &+= 1
                start &+= size &+ 2
                own += slotCount
            }
            output.advance(start)
            return written
        }
    }

    /// What one cell is read as.
    package func value(of cell: Bytes, as type: ColumnType) -> Value {
        let output = ByteBuffer()
        _ = write(cell, as: type, to: output)
        return Value(token: output.bytes())
    }

    package func readsAsNull(_ cell: Bytes, as type: ColumnType) -> Bool {
        guard cell.count > 0, cell.start.pointee > .quote else {
            return cell.isEmpty || value(of: cell, as: type).isNull
        }
        return !type.isText && (type != .numbers || !cell.start[cell.count &- 1].isDigit)
            && value(of: cell, as: type).isNull
    }

    /// Returns whether it may have written an escape.
    @inline(never)
    private func write(_ cell: Bytes, as type: ColumnType, to output: ByteBuffer) -> Bool {
        guard !type.isText else { return write(text: cell, isTime: type == .times, to: output) }
        let content = syntax.unquoted(cell).trimmed
        if content.isEmpty || type == .empty {
            output.append("null")
        } else if type == .bools {
            output.append(content.count == 4 ? "true" : "false")
        } else if case .amounts(let mark) = type, let amount = Amount(content),
            case let number = amount.number(decimalMark: mark), number != content
        {
            TypedScalar.write(
                amount.currency == nil ? .amount : .money, key: number, text: syntax.text(of: cell), to: output)
            return true
        } else if content[content.count - 1].isDigit {
            for index in content.indices {
                let isMark = content[index] == .dot || content[index] == .comma
                if isMark, index == 0 || !content[index - 1].isDigit { output.append(UInt8.digitZero) }
                output.append(isMark ? .dot : content[index])
            }
        } else {
            output.append("null")
        }
        return false
    }

    private func write(text cell: Bytes, isTime: Bool, to output: ByteBuffer) -> Bool {
        let (text, start) = (syntax.text(of: cell), output.count)
        if text.isEmpty, quotesEveryCell || !syntax.isQuoted(cell) {
            output.append("null")
            return false
        }
        if isTime { ClockTime.type.write(text, to: output) } else { Escapes.writeString(text, to: output) }
        return output.count - start > text.count + 2
    }
}
