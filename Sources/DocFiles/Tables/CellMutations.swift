import DocBase
import DocCore
import DocSource

/// Sets cells and deletes rows of a CSV file straight in its text. A row is known by its ordinal, and may have just
/// the fields that the write reads. A revision has only the fields that it changes.
final class CellMutations: MutationBatch {
    var review: Review?
    private let file: WorkingFile
    private let text: DelimitedText
    /// A plain one holds no typed scalars, which another value may print as.
    private let columns: [(name: Bytes, index: Int, isPlain: Bool)]
    private let edits: CellEdits
    private let json: ByteBuffer = ByteBuffer()
    private let writer: JSONWriter

    /// Nil unless it has those columns, and only the rows that are changed have to be looked at.
    init?(of text: DelimitedText, columns names: [String], in file: WorkingFile) throws {
        let indices = names.compactMap { name in text.dialect.names.firstIndex { Bytes($0) == Bytes(name) } }
        guard indices.count == names.count, text.total?.isConfirmed != true else { return nil }
        try text.look(at: Array(text.dialect.names.indices))
        guard indices.allSatisfy(text.isShown) else { return nil }
        (self.file, self.text, edits, writer) = (file, text, CellEdits(of: text), JSONWriter(to: json))
        columns = zip(names, indices).map { (Bytes($0), $1, [.text, .numbers, .bools].contains(text.type(of: $1))) }
    }

    func update(_ row: borrowing Row, by revision: Revision) throws -> Value? {
        guard case .object(let members) = revision.value, let document = row.value.rawContainer else { return nil }
        for position in members.indices {
            let (name, new) = members[position]
            guard let column = columns.first(where: { $0.name == name }) else { continue }
            try text.requireStorable(new, named: name)
            json.truncate()
            writer.write(new)
            try Limits.requireRoom(forText: json.count)
            if column.isPlain || !json.borrowed.hasValue(of: RawToken(document).member(name)?.bytes) {
                edits.set(row: row.place.ordinal, column: column.index, to: json.borrowed)
            }
        }
        return members.isEmpty ? nil : revision.value
    }

    func delete(_ row: borrowing Row) { edits.delete(row: row.place.ordinal) }

    private var misuse: Diagnostic { Diagnostic("an edit of the cells of \(file.name) cannot add or move rows") }

    func insert(_ document: NewDocument) throws -> Value { throw misuse }

    func overwrite(_ row: borrowing Row, with document: NewDocument) throws -> Value { throw misuse }

    func finish() {}

    func stage() throws -> Staging {
        guard !edits.isEmpty else { return Staging() }
        try file.version?.requireWritable()
        try file.rewrite(by: DelimitedEditor(of: text, rows: edits).edits())
        return Staging()
    }
}
