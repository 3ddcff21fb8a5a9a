import DocCore
import DocEngine

/// The store as one transaction sees it, with its own changes. The methods are those of ``DocumentStore``.
///
/// A call that throws takes back only its own changes, so the body may catch the error and go on.
public struct StoreTransaction: ~Copyable {
    private let connection: Connection

    init(_ connection: Connection) { self.connection = connection }

    public func run(_ statements: String, _ arguments: DocumentStore.Arguments = [:]) throws {
        try connection.step { try connection.run(statements, arguments) }
    }

    public func fetch<Document: Decodable>(
        _ query: String, _ arguments: DocumentStore.Arguments = [:], as type: Document.Type = Document.self
    ) throws -> [Document] {
        try connection.step { try connection.fetch(query, arguments) }
    }

    public func value<Result: Decodable>(
        of query: String, _ arguments: DocumentStore.Arguments = [:], as type: Result.Type = Result.self
    ) throws -> Result {
        try connection.step { try connection.value(of: query, arguments) }
    }

    @discardableResult
    public func insert<Document: Codable>(_ documents: [Document], into collection: String) throws -> [Document] {
        try connection.step { try connection.insert(documents, into: collection) }
    }

    public func upsert(_ documents: [some Encodable], into collection: String) throws {
        try connection.step { try connection.upsert(documents, into: collection) }
    }
}
