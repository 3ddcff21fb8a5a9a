import DocBase
import DocCore
import DocSource

/// Passes each mutation on to its document's file.
final class FileSetMutations: MutationBatch {
    private struct Part {
        let file: WorkingFile
        let batch: any MutationBatch
        /// Whether the file holds just the one document.
        let isSingle: Bool
        var isEmptied: Bool = false
    }

    var review: Review?
    private let table: FileSetTable
    private let files: FileSet
    private var parts: [Int: Part] = [:]

    init(of table: FileSetTable, in files: FileSet) {
        self.table = table
        self.files = files
    }

    /// The row as its own file knows it.
    private func locate(_ row: borrowing Row) throws -> (index: Int, part: Part, row: Row) {
        let (index, start) = table.file(of: row.place)
        var own = copy row
        own.place.ordinal -= start
        if let part = parts[index] { return (index, part, own) }
        let part = try table.withTable(index) { table, file in
            try file.requireWritable(as: file.name, isInTransaction: false)
            file.isHeld = true
            return Part(file: file, batch: try file.beginMutations(of: table) { nil }, isSingle: table.isSingle)
        }
        part.batch.review = { [unowned self] old, new in
            var whole = old
            whole.place.ordinal += start
            return try review?(whole, new)
        }
        parts[index] = part
        return (index, part, own)
    }

    private var noSingleFile: Diagnostic {
        Diagnostic(
            "\(files.name) is a pattern, so it is not clear which file a document should go in",
            hint: "name one: from \(Value(files.members[files.members.count - 1].name).json.string) insert …")
    }

    func insert(_ document: NewDocument) throws -> Value { throw noSingleFile }

    func overwrite(_ row: borrowing Row, with document: NewDocument) throws -> Value { throw noSingleFile }

    func update(_ row: borrowing Row, by revision: Revision) throws -> Value? {
        let (_, part, own) = try locate(row)
        return try part.batch.update(own, by: revision)
    }

    func delete(_ row: borrowing Row) throws {
        let (index, part, own) = try locate(row)
        guard part.isSingle, own.context?.part == nil else { return try part.batch.delete(own) }
        guard !part.file.format.isConfiguration else {
            throw Diagnostic(
                "\(part.file.name) is a single value, which cannot be deleted, as docshell removes no file",
                hint: "remove its fields with `unset`; or list the files with `get file()`, and remove them with `rm`")
        }
        guard table.path.isEmpty else {
            throw Diagnostic(
                "\(Names.path(table.path)) in \(part.file.name) is a single value, which cannot be deleted")
        }
        parts[index]?.isEmptied = true
    }

    private var orderedParts: [Part] { parts.sorted { $0.key < $1.key }.map(\.value) }

    func noteRestated(_ values: RestatedValues) throws {
        for part in orderedParts { try part.batch.noteRestated(values) }
    }

    func finish() throws {
        for part in orderedParts { try part.batch.finish() }
    }

    func stage() throws -> Staging {
        try finish()
        var warnings: [Diagnostic] = []
        for part in orderedParts {
            if part.isEmptied {
                try part.file.version?.requireWritable()
                try part.file.replace(
                    with: MemoryContent(part.file.format.text(of: .list([]), forFile: part.file.name)))
            } else {
                warnings += try part.batch.stage().warnings
            }
        }
        table.noteChange()
        return Staging(warnings: warnings)
    }
}
