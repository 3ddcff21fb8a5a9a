import DocCore

/// What a write does to a table's columns.
package enum ColumnEdit {
    /// It sets them in some rows, and adds those that the table lacks. With none, it only deletes rows.
    case set([String])
    /// It adds rows, and the columns that those need.
    case append
    /// These two concern every row.
    case remove([String])
    case rename(String, to: String)

    package var names: [String] {
        switch self {
        case .set(let names), .remove(let names): names
        case .append: []
        case .rename(let old, let new): [old, new]
        }
    }
}

/// Does a `ColumnEdit`, and deletes rows, straight in a source's text. It needs only a row's ordinal, and the fields
/// that are set. A `position` is among the edit's names.
package protocol CellEditor: AnyObject {
    func isNew(_ position: Int) -> Bool
    /// Adds a cell's new value to the changes, or throws if no cell can hold it. Any thread may call it.
    func set(_ position: Int, of row: borrowing Row, to value: Value, in changes: CellChanges) throws
    /// The same for a new row.
    func append(_ document: Value, to changes: CellChanges) throws
    /// From here on the table shows the changes.
    func stage(_ changes: CellChanges) throws
}

/// New values for some cells, and the rows that are to go, by the rows' ordinals. Those of one row come together.
package final class CellChanges {
    package struct Entry: BitwiseCopyable {
        package fileprivate(set) var row: Int
        /// -1 where the row goes.
        package let column: Int32
        /// Of the value's JSON, among the tokens.
        package let size: Int32
        package fileprivate(set) var offset: Int
    }

    /// Valid until the next change.
    package var entries: UnsafeBufferPointer<Entry> { stored.buffer }
    package let tokens: ByteBuffer = ByteBuffer()
    /// The JSON of the rows that are to follow the last.
    package var appended: [Bytes] = []
    private var stored: FlatArray<Entry> = FlatArray()
    private let writer: JSONWriter

    package init() {
        writer = JSONWriter(to: tokens)
    }

    /// It adds nothing if `stays` holds for the JSON of the value.
    package func set(row: Int, column: Int, to value: Value, unless stays: (Bytes) -> Bool) throws {
        let offset = tokens.count
        writer.write(value)
        let size = tokens.count - offset
        try Limits.requireRoom(forText: size)
        if stays(tokens.borrowed.slice(offset..<tokens.count)) {
            return tokens.truncate(to: offset)
        }
        stored.append(Entry(row: row, column: Int32(column), size: Int32(size), offset: offset))
    }

    package var isEmpty: Bool { entries.isEmpty && appended.isEmpty }

    package func delete(row: Int) { stored.append(Entry(row: row, column: -1, size: 0, offset: 0)) }

    /// Takes over those of a worker, whose ordinals count from `firstOrdinal`.
    package func append(_ other: CellChanges, firstOrdinal: Int) {
        let firstOffset = tokens.count
        for var entry in other.entries {
            entry.row += firstOrdinal
            entry.offset += firstOffset
            stored.append(entry)
        }
        tokens.append(other.tokens.borrowed)
    }

    package func sortByRow() {
        guard !zip(entries, entries.dropFirst()).allSatisfy({ $0.row <= $1.row }) else { return }
        var all = UnsafeMutableBufferPointer(mutating: entries)
        all.sort { $0.row < $1.row }
    }
}
