import CDocScan

/// One row of CSV, borrowed from its window.
@usableFromInline package struct CellRow {
    @usableFromInline let text: BytePointer
    @usableFromInline let start: Int
    @usableFromInline let ends: UnsafePointer<UInt32>
    @usableFromInline package let count: Int

    /// A cell as it is written, with its quotes. Those that a short row lacks are empty.
    @inlinable @inline(__always)
    package func cell(_ column: Int) -> Bytes {
        guard column < count else { return Bytes(borrowing: text, count: 0) }
        let first = column == 0 ? start : Int(ends[column &- 1]) &+ 1
        return Bytes(borrowing: text + first, count: Int(ends[column]) &- first)
    }

    /// Its cells, which outlast the window.
    package var copiedCells: [Bytes] {
        let copy = line.copied()
        return (0..<count).map { column in
            let start = line.offset(of: cell(column))
            return copy.slice(start..<start + cell(column).count)
        }
    }

    /// All of it but its line end.
    @inlinable @inline(__always)
    package var line: Bytes { Bytes(borrowing: text + start, count: Int(ends[count &- 1]) &- start) }

    /// It has only separators and spaces.
    @inline(__always)
    package var isEmpty: Bool {
        (Int(ends[0]) == start || text[start] == .space)
            && (0..<count).allSatisfy { cell($0).allSatisfy { $0 == .space } }
    }
}

/// What it takes to tell the rows of a CSV text from its other lines.
package struct RowLayout {
    package let syntax: CellSyntax
    /// 0 while it is not known, and then no line is a comment.
    package let columnCount: Int
    /// That line, if there is one.
    package let header: Bytes?

    package init(syntax: CellSyntax, columnCount: Int = 0, header: Bytes? = nil) {
        self.syntax = syntax
        self.columnCount = columnCount
        self.header = header
    }
}

package enum RowRole {
    case data, empty, comment, header
}

/// A part of a CSV text, split into rows and cells. One window is refilled again and again.
package final class CellWindow {
    /// Why the rows end early, with offsets in the text.
    package enum Fault {
        case unclosedQuote(Int)
        case badQuote(Int, opener: Int)
        case hugeRow(Int)
    }

    package private(set) var rowCount: Int = 0
    /// Where its first row starts in the text, and where the next window's does.
    package private(set) var range: Range<Int> = 0..<0
    package private(set) var fault: Fault?
    private let text: any ByteContent
    private let layout: RowLayout
    private let buffer: ByteBuffer = ByteBuffer()
    private let cellEnds: ByteBuffer = ByteBuffer()
    private let rowEnds: ByteBuffer = ByteBuffer()
    private var split: dsh_split = dsh_split()
    private var bufferStart: Int = 0

    package init(on text: any ByteContent, layout: RowLayout) {
        self.text = text
        self.layout = layout
    }

    /// Whether some cell may have a quote, or something else that a JSON string must escape.
    var needsEscapes: Bool { split.needs_escapes }

    /// The offset of the first byte in its rows that is zero or not UTF-8.
    package var firstBadByte: Int? { split.needs_check ? bytes(range).firstFault.map { $0 + range.lowerBound } : nil }

    /// Borrowed until the next read.
    package func bytes(_ range: Range<Int>) -> Bytes {
        buffer.borrowed.slice(range.lowerBound - bufferStart..<range.upperBound - bufferStart)
    }

    /// Where some of its bytes lie in the text.
    package func range(of part: Bytes) -> Range<Int> {
        let start = bufferStart + buffer.borrowed.offset(of: part)
        return start..<start + part.count
    }

    /// The line end after a row; empty at the end of the text.
    package func lineEnd(of row: CellRow) -> Range<Int> {
        let end = range(of: row.line).upperBound
        return end..<min(text.count, bufferStart + Self.afterLineEnd(end - bufferStart, in: buffer.start))
    }

    /// The rows, without a reference count for each.
    package struct Rows {
        fileprivate let text: BytePointer
        fileprivate let cellEnds: UnsafePointer<UInt32>
        fileprivate let rowEnds: UnsafePointer<UInt32>
        fileprivate let columnCount: Int
        fileprivate let header: (start: BytePointer, count: Int)

        @inline(__always)
        package func role(of row: CellRow) -> RowRole {
            if row.isEmpty { return .empty }
            let (line, first) = (row.line, text[row.start])
            if row.count < columnCount {
                // Text that is pasted from Markdown may have its fence.
                if first == UInt8(ascii: "#") || (first == UInt8(ascii: "`") && line == Bytes("```")) {
                    return .comment
                }
            }
            // A file that has been joined on may have brought its byte-order mark.
            let skipped = first == 0xEF && text[row.start &+ 1] == 0xBB ? 3 : 0
            let isHeader =
                line.count &- skipped == header.count
                && dsh_same_bytes(line.start + skipped, header.start, header.count)
            return isHeader ? .header : .data
        }

        @inline(__always)
        package subscript(index: Int) -> CellRow {
            let first = index == 0 ? 0 : Int(rowEnds[index &- 1])
            return CellRow(
                text: text, start: start(of: index), ends: cellEnds + first, count: Int(rowEnds[index]) &- first)
        }

        @inline(__always)
        fileprivate func start(of index: Int) -> Int {
            index == 0 ? 0 : CellWindow.afterLineEnd(Int(cellEnds[Int(rowEnds[index &- 1]) &- 1]), in: text)
        }
    }

    package var rows: Rows { rows(from: range.lowerBound) }

    private func rows(from start: Int) -> Rows {
        Rows(
            text: buffer.start + (start - bufferStart), cellEnds: Self.words(cellEnds), rowEnds: Self.words(rowEnds),
            columnCount: layout.columnCount,
            header: layout.header.map { ($0.start, $0.count) } ?? (BytePointer(buffer.start), -1))
    }

    /// The rows that are documents.
    package var dataRows: [CellRow] {
        let rows = rows
        var found: [CellRow] = []
        found.reserveCapacity(rowCount)
        for index in 0..<rowCount where rows.role(of: rows[index]) == .data { found.append(rows[index]) }
        return found
    }

    @inline(__always)
    private static func afterLineEnd(_ end: Int, in text: BytePointer) -> Int {
        end &+ (text[end] == .carriageReturn && text[end &+ 1] == .lineFeed ? 2 : 1)
    }

    private static func words(_ buffer: ByteBuffer) -> UnsafeMutablePointer<UInt32> {
        UnsafeMutableRawPointer(buffer.start).assumingMemoryBound(to: UInt32.self)
    }

    /// Reads the rows that start from a true start on, and before `limit`.
    package func read(from start: Int, until limit: Int, slack: Int = 1 << 10) throws {
        try load(from: start, until: limit + slack)
        try settle(from: start, until: limit)
    }

    /// The same from the first place at or after `offset` that looks like the start of a row with that many cells.
    /// A line end in quotes can look so, and the result counts only if the window before ends there.
    func readGuessing(from offset: Int, until limit: Int) throws {
        try load(from: offset - 1, until: limit + 1 << 10)
        var (index, starts) = (0, [Int]())
        while starts.count < 32, let end = buffer.borrowed[index...].firstIndex(where: \.isLineEnd),
            end + offset <= limit
        {
            index = Self.afterLineEnd(end, in: buffer.start)
            let start = bufferStart + index
            starts.append(start)
            splitCells(from: start, count: min(1 << 10, buffer.count - index))
            if split.bad_quote < 0, !split.has_stray_quote,
                split.row_count == 0 || rows(from: start)[0].count == layout.columnCount
            {
                return try settle(from: min(start, text.count), until: limit, largest: 1 << 20)
            }
        }
        try settle(from: min(starts.first ?? limit, text.count), until: limit, largest: 1 << 20)
    }

    private func load(from start: Int, until end: Int) throws {
        buffer.truncate()
        bufferStart = start
        try buffer.append(start..<min(end, text.count), of: text)
        try text.requireUnchanged()
        if end >= text.count, buffer.borrowed.last?.isLineEnd == false { buffer.append(UInt8.lineFeed) }
        _ = buffer.reserve(64)
        buffer.terminate()
    }

    private func splitCells(from start: Int, count: Int) {
        for words in [cellEnds, rowEnds] { _ = words.reserve((count + 64) * 4) }
        let quoting: dsh_quoting =
            switch layout.syntax.quoting {
            case .double: dsh_doubled_quotes
            case .literal: dsh_no_quoting
            case .backslash: dsh_escaped_quotes
            }
        split = dsh_split_cells(
            buffer.start + (start - bufferStart), count, layout.syntax.separator, quoting, Self.words(cellEnds),
            Self.words(rowEnds))
    }

    private func settle(from start: Int, until limit: Int, largest: Int = Limits.rowBytes) throws {
        while true {
            let end = bufferStart + buffer.count
            splitCells(from: start, count: end - start)
            let rows = rows(from: start)
            rowCount = split.row_count
            // A line feed may follow the carriage return that it ends with.
            if end < text.count, rowCount > 0, start + rows.start(of: rowCount) == end { rowCount -= 1 }
            while rowCount > 0, start + rows.start(of: rowCount - 1) >= limit { rowCount -= 1 }
            (range, fault) = (start..<min(text.count, start + rows.start(of: rowCount)), nil)
            guard range.upperBound < min(limit, text.count) else { return }
            if split.bad_quote >= 0 {
                fault = .badQuote(start + split.bad_quote, opener: start + split.open_quote)
            } else if end >= text.count || end - range.upperBound > largest {
                fault = split.open_quote >= 0 ? .unclosedQuote(start + split.open_quote) : .hugeRow(range.upperBound)
            }
            guard fault == nil else { return }
            try load(from: start, until: end + min(max(end - start, 1 << 10), largest + 1 - (end - range.upperBound)))
        }
    }
}
