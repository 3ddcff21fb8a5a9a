import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// The functions that say where a document is stored.
extension FunctionDeclaration {
    static let file: FunctionDeclaration = locating(
        "file", "The path of the document's file, from the store.", "topics first get file()", #""db.json""#
    ) { $0.fileName(at: $1.place).map { Value($0) } }

    static let path: FunctionDeclaration = locating(
        "path", "Where the document is in its file, as a path that can be typed back.", "topics last get path()",
        #""topics[2]""#
    ) { .string(try $0.path(to: $1).spelled) }

    static let line: FunctionDeclaration = locating(
        "line", "The line of its file on which the document starts.", "topics get line() count", "3"
    ) { try $0.source.line(of: $1.context?.part, at: $1.place, in: $0.table).map(Value.integer) }

    private static func locating(
        _ name: String, _ summary: String, _ example: String, _ result: String,
        body: @escaping @Sendable (Dataset, borrowing Row) throws -> Value?
    ) -> FunctionDeclaration {
        .special(.init(name, traits: [.readsDocument, .staysOnOneThread, .givesPlace]), summary, example, result) {
            call in
            guard let stored = call.scope.stored else {
                throw Diagnostic(
                    "the document's \(name) is not known here: only a stored document has one", at: call.span,
                    hint: call.scope.namesBeingMade.isEmpty
                        ? "keep it in a field first: … with source: \(name)()"
                        : "only a collection, and stages such as `where`, `sort`, `first` and `each`, give stored ones")
            }
            var home: Dataset?
            return ClosureNode(at: call.span) { row in
                home = try home ?? stored()
                guard let home else { return .null }
                return try body(home, row) ?? .null
            }
        }
    }
}

extension Dataset {
    /// From the store; nil for a document that is in no file.
    package func fileName(at place: Place) -> String? {
        (table as? FileSetTable)?.fileName(of: place) ?? (address.filePath == nil ? nil : source.name)
    }

    /// Of what a path in the row leads to, or of as much of that as there is.
    package func line(of inner: [PathKey], in row: borrowing Row) throws -> Int? {
        var part = row.context?.part ?? row.value.rawContainer.map { Part(document: $0.kept(), name: nil) }
        for key in inner {
            var found: Part?
            _ = try part?.forEachEntry(key.name.map(EntryFilter.named) ?? .all) { own, entry in
                if own == key { found = entry }
                return found == nil
            }
            guard let found else { break }
            part = found
        }
        return try source.line(of: part, at: row.place, in: table)
    }

    /// From the top of the row's file. In a database, it starts at the document.
    package func path(to row: borrowing Row) throws -> [PathKey] {
        let part = row.context?.part
        let name = part.map { $0.root.key?.name } ?? row.context?.name
        return try (source.path(to: row.place, named: name, in: table) ?? []) + (part?.path ?? [])
    }
}
