import DocBase
import DocCore

/// The store as one transaction sees it, with its own changes.
///
/// A call that throws takes back only its own changes, so the body may catch the error and go on.
public struct StoreTransaction: ~Copyable {
    private let connection: Connection

    init(_ connection: Connection) { self.connection = connection }

    /// Runs statements, as ``DocumentStore/run(_:_:)`` does.
    public func run(_ statements: String, _ arguments: DocumentStore.Arguments = [:]) throws {
        try connection.step { try connection.run(statements, arguments) }
    }

    /// The result of a query, as ``DocumentStore/fetch(_:_:as:)`` gives it.
    public func fetch<Document: Decodable>(
        _ query: String, _ arguments: DocumentStore.Arguments = [:], as type: Document.Type = Document.self
    ) throws -> [Document] {
        try connection.step { try connection.fetch(query, arguments) }
    }

    /// The whole result of a query, as ``DocumentStore/value(of:_:as:)`` gives it.
    public func value<Result: Decodable>(
        of query: String, _ arguments: DocumentStore.Arguments = [:], as type: Result.Type = Result.self
    ) throws -> Result {
        try connection.step { try connection.value(of: query, arguments) }
    }

    /// Adds documents, as ``DocumentStore/insert(_:into:)`` does.
    @discardableResult
    public func insert<Document: Codable>(_ documents: [Document], into collection: String) throws -> [Document] {
        try connection.step { try connection.insert(documents, into: collection) }
    }

    /// Updates or adds documents, as ``DocumentStore/upsert(_:into:)`` does.
    public func upsert(_ documents: [some Encodable], into collection: String) throws {
        try connection.step { _ = try connection.save(documents, in: collection, by: .upsert) }
    }

    private func selection<Document>(of collection: DocumentCollection<Document>) throws -> Selection<Document> {
        guard collection.store.queue.owns(connection) else {
            throw Diagnostic(
                "the collection \(collection.selection.name) belongs to another store than this transaction")
        }
        return collection.selection
    }

    /// The documents of a typed collection, with its filters and order.
    public func all<Document>(_ collection: DocumentCollection<Document>) throws -> [Document] {
        try connection.step { try selection(of: collection).documents(on: connection) }
    }

    /// The document with that key; nil if there is none, or it does not pass the collection's filters.
    public func find<Document>(_ id: some Encodable, in collection: DocumentCollection<Document>) throws -> Document? {
        try connection.step { try selection(of: collection).find(id, on: connection) }
    }

    /// Saves a document, as ``DocumentCollection/save(_:)->Document`` does.
    @discardableResult
    public func save<Document>(_ document: Document, in collection: DocumentCollection<Document>) throws -> Document {
        try connection.step { try selection(of: collection).save([document], on: connection)[0] }
    }

    /// Changes the document with that key, as ``DocumentCollection/update(_:_:)`` does.
    @discardableResult
    public func update<Document>(
        _ id: some Encodable, in collection: DocumentCollection<Document>, _ change: (inout Document) throws -> Void
    ) throws -> Document {
        try connection.step { try selection(of: collection).update(id, by: change, on: connection) }
    }

    /// Deletes the document with that key. False if there is none.
    @discardableResult
    public func delete<Document>(_ id: some Encodable, from collection: DocumentCollection<Document>) throws -> Bool {
        try connection.step { try selection(of: collection).delete(id, on: connection) }
    }
}
