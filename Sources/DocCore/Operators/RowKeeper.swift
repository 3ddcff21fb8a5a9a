/// Holds rows for later. A big stored document is let go of, and read again when its turn comes.
package final class RowKeeper {
    /// A read of the file costs about as much as holding this many bytes.
    private static let smallestParked: Int = 512

    /// Gives the table that the rows are documents of; nil if they are anything else.
    private let table: (() throws -> (any Table)?)?
    private var knownTable: (any Table)?
    private let copier: FieldCopier?
    private let arena: ByteArena = ByteArena()

    private let texts: ByteBuffer = ByteBuffer()
    /// The size of the largest document that has been let go of.
    var largestParked: Int = 0

    /// With a copier, rows lose the fields that it leaves out.
    package init(table: (() throws -> (any Table)?)?, copier: FieldCopier?) {
        self.table = table
        self.copier = copier
    }

    package func keep(_ row: borrowing Row) -> Row {
        row.with(arena.keep(held(of: row)))
    }

    @inline(__always)
    func pack(_ row: borrowing Row, by packer: Packer, to output: ByteBuffer) {
        packer.packSurroundings(of: row, to: output)
        if let text = heldText(of: row) {
            Packer.pack(text, to: output)
        } else {
            packer.pack(held(of: row), to: output)
        }
    }

    /// Nil for a row that is no stored object, or is parked.
    @inline(__always)
    private func heldText(of row: borrowing Row) -> RawToken? {
        guard case .rawObject(let text) = row.value, text.isBorrowed else { return nil }
        if let part = copier?.copy(row), part.count < Self.smallestParked { return RawToken(part) }
        return table != nil && row.place.extent.range.count >= Self.smallestParked ? nil : RawToken(text)
    }

    private func held(of row: borrowing Row) -> Value {
        guard case .rawObject(let text) = row.value, text.isBorrowed else { return row.value }
        if let text = heldText(of: row) { return .rawObject(text.bytes) }
        largestParked = max(largestParked, text.count)
        return .null
    }

    private func isParked(_ row: borrowing Row) -> Bool {
        table != nil && row.value.isNull && row.place.extent.range.count >= Self.smallestParked
    }

    func restore(_ row: Row) throws -> Row {
        guard isParked(row) else { return row }
        if knownTable == nil { knownTable = try table?() }
        return try knownTable?.text(at: row.place).map { row.with(Value(token: $0)) } ?? row
    }

    /// The table that parked rows are read from; nil if there are none.
    package func source() throws -> (any Table)? { largestParked > 0 ? try table?() : nil }

    /// Visits some rows, restored, until `visit` gives false. They are all read first, so that one look at the file
    /// tells that it has not changed.
    package func forEach(of rows: [Row], from source: any Table, onWorker: Bool, visit: (borrowing Row) throws -> Bool)
        throws
        -> Bool
    {
        let content = source.unchangedContent
        texts.truncate()
        for row in rows where isParked(row) {
            try content.map { try texts.append(row.place.extent.range, of: $0) }
        }
        try content?.requireUnchanged()
        guard content?.hasGrown == false else {
            guard !onWorker else { throw NeedsOrder() }
            return try rows.allSatisfy { try visit(restore($0)) }
        }
        var offset = 0
        for var row in rows {
            if isParked(row) {
                row.value = Value(token: texts.borrowed.slice(offset..<offset + row.place.extent.range.count))
                offset += row.place.extent.range.count
            }
            guard try visit(row) else { return false }
        }
        return true
    }
}
