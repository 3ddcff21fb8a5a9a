import DocBase
import DocCore
import DocLibc
import DocSource

/// One commit to a database in the undo history. docs/storage.md describes the format.
package struct DatabaseRecord: RecordedRows {
    private static let format: String = "docshell-database-undo "
    private static let header: Bytes = Bytes(format + "1\n")

    package let time: String
    package let statement: String
    /// As messages show it.
    package let database: String
    package let identity: String
    /// Why it cannot be undone.
    package let obstacle: String?
    package let blocks: [RowJournal.Block]
    package let isUnsure: Bool
    private let source: OpenFile
    /// By the offsets of the blocks.
    private let digests: [Int: String]

    static func isOne(at path: String) -> Bool {
        (try? OpenFile(path: path).bytes(0..<format.utf8.count))?.string == format
    }

    /// Nil if the file is a record of another kind.
    package init?(path: String) throws {
        guard Self.isOne(at: path) else { return nil }
        let source = try SystemError.describing("read \(path)") { try OpenFile(path: path) }
        let (trailer, bodyEnd) = try UndoRecord.trailer(of: source, header: Self.header, format: Self.format)
        var digests: [Int: String] = [:]
        blocks = try (trailer["blocks"]?.asList ?? []).map { block in
            guard let step = block["step"]?.wholeNumber, let table = block["table"]?.string,
                let layout = block["layout"]?.string,
                let change = block["change"]?.string.flatMap(RowJournal.Change.init),
                let offset = block["offset"]?.wholeNumber, let size = block["size"]?.wholeNumber,
                (0...bodyEnd).contains(offset), (0...bodyEnd - offset).contains(size)
            else { throw UndoRecord.damage(in: path) }
            digests[offset] = block["digest"]?.string
            return RowJournal.Block(
                step: step, table: table, layout: layout, change: change, isCascade: block["cascade"]?.isTrue == true,
                range: offset..<offset + size)
        }
        (self.source, self.digests, isUnsure) = (source, digests, Paths.suffix(of: path) != "undo")
        (time, statement) = (trailer["time"]?.string ?? "", trailer["statement"]?.string ?? "")
        (database, identity) = (trailer["database"]?.string ?? "", trailer["identity"]?.string ?? "")
        obstacle = trailer["obstacle"]?.string
    }

    package func rows(of block: RowJournal.Block) throws -> [(old: Value, new: Value)] {
        let text = try source.bytes(block.range)
        guard try Digest.of(MemoryContent(text)) == digests[block.range.lowerBound] else {
            throw UndoRecord.damage(in: source.name)
        }
        return try text.parts(separatedBy: Bytes("\n")).dropLast().map { line in
            guard case let pair = try Value(parsing: line.copied(), name: source.name).asList, pair.count == 2 else {
                throw UndoRecord.damage(in: source.name)
            }
            return (pair[0], pair[1])
        }
    }

    /// It is on the disk before the commit begins. With an obstacle, it holds no rows.
    static func write(
        of database: any Database, identity: String, statement: String, obstacle: String?, to path: String
    ) throws {
        let descriptor = try SystemError.check { open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0o600) }
        defer { close(descriptor) }
        try Descriptors.write(header, to: descriptor)
        var offset = header.count
        let blocks = try (obstacle == nil ? database.journal.blocks : []).map { block in
            let text = try database.journal.text(of: block)
            try Descriptors.write(text, to: descriptor)
            defer { offset += text.count }
            return Value(members: [
                "step": .integer(block.step), "table": Value(block.table), "layout": Value(block.layout),
                "change": Value(block.change.rawValue), "cascade": .bool(block.isCascade), "offset": .integer(offset),
                "size": .integer(text.count), "digest": Value(try Digest.of(MemoryContent(text))),
            ])
        }
        let end = ByteBuffer()
        end.append(
            Value(members: [
                "time": Value(Instant.now.utcText), "statement": Value(statement), "database": Value(database.name),
                "identity": Value(identity), "obstacle": obstacle.map { Value($0) } ?? .null, "blocks": .list(blocks),
            ]).json)
        end.append(word: UInt64(end.count))
        try Descriptors.write(end.borrowed, to: descriptor)
        _ = try SystemError.check { fsync(descriptor) }
    }
}
