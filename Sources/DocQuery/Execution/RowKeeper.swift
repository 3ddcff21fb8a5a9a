/// Holds rows for later. A big stored document is let go of, and read again when its turn comes.
final class RowKeeper {
    /// A read of the file costs about as much as holding this many bytes.
    private static let smallestParked: Int = 512
    private static let batchBytes: Int = 1 << 20

    /// Gives the table that the rows are documents of; nil if they are anything else.
    private let table: (() throws -> Table?)?
    private var knownTable: Table?
    private let arena: ByteArena = ByteArena()

    init(table: (() throws -> Table?)?) {
        self.table = table
    }

    func keep(_ row: borrowing Row) -> Row {
        guard case .rawObject(let text) = row.value, text.isBorrowed else { return row.kept() }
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

    /// Visits the rows at some positions, restored, until `visit` gives false. While one batch is visited,
    /// another thread reads the next.
    func forEach(of rows: [Row], at positions: [Int], visit: (borrowing Row) throws -> Bool) throws {
        guard positions.count > 1000, WorkerThread.processorCount > 1, let table = try table?(), !table.isDirty else {
            for position in positions where try !visit(restore(rows[position])) { return }
            return
        }
        let source = table.text.source
        func read(from start: Int, into buffer: ByteBuffer) throws -> Range<Int> {
            var end = start
            buffer.truncate()
            while end < positions.count, buffer.count < Self.batchBytes {
                if isParked(rows[positions[end]]) {
                    try buffer.append(rows[positions[end]].place.extent.range, of: source)
                }
                end += 1
            }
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
                for position in positions[batch] {
                    var row = rows[position]
                    if isParked(row) {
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
