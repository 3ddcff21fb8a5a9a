import DocBase
import DocCore
import DocFiles
import DocSource

/// A server's reply, or all the pages of one, as a source. It is read as a file is, and written to by requests.
final class ReplySource: DataSource {
    private let file: WorkingFile
    private let request: Request
    /// Nil for pages that were put together.
    private let page: Page?
    /// Those that hold whatever is read of it.
    private let known: [Shortfall]
    private var found: [[String]: [Shortfall]] = [:]
    private let sender: RESTSender
    /// For pages that were put together: why the first was no list.
    var blankReason: String?

    init(_ file: WorkingFile, of request: Request, page: Page?, shortfalls: [Shortfall], sender: RESTSender) {
        self.file = file
        self.request = request
        self.page = page
        known = shortfalls
        self.sender = sender
    }

    var name: String { file.name }
    var exists: Bool { true }
    var isServed: Bool { true }
    var remarks: [Diagnostic] { file.remarks }

    var declaresColumns: Bool { file.declaresColumns }

    func doubt(about column: String, of table: any Table, usedFor use: ValueUse) throws -> Diagnostic? {
        try file.doubt(about: column, of: table, usedFor: use)
    }

    func listNames() throws -> [String] { try file.listNames() }

    func table(at path: [String], keying: Keying) throws -> (any Table)? { try file.table(at: path, keying: keying) }

    func offer(_ step: SourceStep, on table: any Table) throws -> SourceAnswer { try file.offer(step, on: table) }

    func masking(_ text: String) -> String { request.masking(text) }

    func nonAnswer(as table: any Table) throws -> String? {
        guard page != nil || !file.isPlain else { return blankReason }
        if let reason = try file.nonAnswer(as: table) { return reason }
        guard table.isSingle, table.path.isEmpty,
            case let members = try file.outlineOfObject(at: []).members ?? Members(),
            !members.isEmpty,
            !members.contains(where: { $0.value.isList || $0.value.isObject || ["id", "_id"].contains($0.name.string) })
        else { return nil }
        return "the reply of \(name) is one object, with no list"
    }

    func shortfalls(of table: any Table) throws -> [Shortfall] {
        // Whoever reads a field such as `total` is not reading the documents.
        guard let page, !table.isSingle || table.path.isEmpty else { return known }
        if found[table.path] == nil {
            let envelope = try Envelope(page, file: file, documentsAt: table.path, stem: request.stem)
            found[table.path] =
                try envelope.shortfalls(asOnlyPageOf: request, isReadWhole: table.isSingle)
                + (table.isSingle ? shortfalls(inside: [], on: page) : [])
        }
        return known + (found[table.path] ?? [])
    }

    /// For the lists that a statement may go on to by a path.
    private func shortfalls(inside path: [String], on page: Page) throws -> [Shortfall] {
        try (file.outlineOfObject(at: path).members ?? Members()).prefix(30).flatMap { name, value -> [Shortfall] in
            guard value.isList else {
                return value.isObject && path.isEmpty ? try shortfalls(inside: [name.string], on: page) : []
            }
            let envelope = try Envelope(page, file: file, documentsAt: path + [name.string], stem: request.stem)
            return try envelope.shortfalls(asOnlyPageOf: request, isReadWhole: false).map { shortfall in
                var inner = shortfall
                inner.innerList = name.string
                return inner
            }
        }
    }

    func requireWritable(as name: String, isInTransaction: Bool) throws {
        guard request.isREST else {
            throw Diagnostic(
                "\(name) is at a URL, and is read-only",
                hint: "load it with `rest` to write to the server; or make a local copy with `seed` or `export`")
        }
        guard !isInTransaction else { throw Diagnostic("a write to a server cannot be part of a transaction") }
    }

    func beginMutations(of table: any Table, key: @escaping () throws -> LookupKey?) throws -> any MutationBatch {
        try RESTMutations(of: table, in: file, at: request, key: key(), sender: sender)
    }
}
