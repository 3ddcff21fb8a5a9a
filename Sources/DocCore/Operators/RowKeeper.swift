/// Holds rows for later. A big stored document is let go of, and read again when its turn comes.
package final class RowKeeper {
    /// A read of the file costs about as much as holding this many bytes.
    private static let smallestParked: Int = 512
    private static let batchBytes: Int = 1 << 20

    /// Gives the table that the rows are documents of; nil if they are anything else.
    private let table: (() throws -> (any Table)?)?
    private var knownTable: (any Table)?
    private let copier: FieldCopier?
    private let arena: ByteArena = ByteArena()

    /// With a copier, rows lose the fields that it leaves out.
    package init(table: (() throws -> (any Table)?)?, copier: FieldCopier?) {
        self.table = table
        self.copier = copier
    }

    package func keep(_ row: borrowing Row) -> Row {
        guard case .rawObject(let text) = row.value, text.isBorrowed else { return row.kept() }
        if let part = copier?.copy(row), part.count < Self.smallestParked {
            return row.with(.rawObject(arena.keep(part)))
        }
        let parks = table != nil && row.place.extent.range.count >= Self.smallestParked
        return row.with(parks ? .null : .rawObject(arena.keep(text)))
    }

    private func isParked(_ row: borrowing Row) -> Bool {
        table != nil && row.value.isNull && row.place.extent.range.count >= Self.smallestParked
    }

    func restore(_ row: Row) throws -> Row {
        guard isParked(row) else { return row }
        if knownTable == nil { knownTable = try table?() }
        return try knownTable?.text(at: row.place).map { row.with(Value(token: $0)) } ?? row
    }

    /// Sorted rows lie all over the memory, so they are asked for ahead: first a row, and later its text.
    @inline(__always)
    private static func prefetch(_ rows: [Row], at positions: [Int], after index: Int) {
        guard index + 16 < positions.count else { return }
        rows.prefetch(positions[index + 16])
        rows[positions[index + 8]].value.prefetch()
    }

    /// Visits the rows at some positions, restored, until `visit` gives false. While one batch is visited,
    /// another thread reads the next.
    package func forEach(of rows: [Row], at positions: [Int], visit: (borrowing Row) throws -> Bool) throws {
        guard positions.count > 1000, WorkerThread.processorCount > 1, rows.contains(where: { isParked($0) }),
            let source = try table?()?.unchangedContent
        else {
            for index in positions.indices {
                Self.prefetch(rows, at: positions, after: index)
                guard try visit(restore(rows[positions[index]])) else { break }
            }
            return
        }

        func read(from start: Int, into buffer: ByteBuffer) throws -> Range<Int> {
            var end = start
            buffer.truncate()
            while end < positions.count, buffer.count < Self.batchBytes {
                if isParked(rows[positions[end]]) {
                    try buffer.append(rows[positions[end]].place.extent.range, of: source)
                }
                end += 1
            }
            try source.requireUnchanged()
            return start..<end
        }
        var (buffer, spare) = (ByteBuffer(), ByteBuffer())
        var batch = try read(from: 0, into: buffer)
        while !batch.isEmpty {
            var upcoming: Result<Range<Int>, any Error>?
            do {
                let reader = WorkerThread { [batch, spare] in
                    upcoming = Result { try read(from: batch.upperBound, into: spare) }
                }
                defer { reader?.join() }
                var offset = 0
                for index in batch {
                    Self.prefetch(rows, at: positions, after: index)
                    var row = rows[positions[index]]
                    if isParked(row), source.hasGrown {
                        row = try restore(row)
                    } else if isParked(row) {
                        row.value = Value(token: buffer.borrowed.slice(offset..<offset + row.place.extent.range.count))
                        offset += row.place.extent.range.count
                    }
                    guard try visit(row) else { return }
                }
            }
            batch = try upcoming?.get() ?? read(from: batch.upperBound, into: spare)
            swap(&buffer, &spare)
        }
    }
}
