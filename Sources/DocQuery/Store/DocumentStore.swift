import DocCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A folder of JSON files, queried and edited with docshell's language.
///
///     let store = try DocumentStore(folder: folder)
///     let long: [Habit] = try await store.fetch("habits where streak >= $days", ["days": 7])
///
/// Calls take turns on a thread of the store's own, so they block no task. Other stores and other programs may
/// use the folder meanwhile. Cancelling a call's task stops it with `CancellationError`, and the statement or
/// transaction that it was in writes nothing. Other failures are a ``StoreError`` or an error of `Codable`.
public final class DocumentStore: Sendable {
    /// Values for a statement's `$variables`. They are never read as statements.
    public typealias Arguments = [String: any Encodable & Sendable]

    let queue: ConnectionQueue
    let center: ObservationCenter

    /// Opens a folder that exists. No file is read until the first call, which also reads any `store.dsh`.
    public convenience init(folder: URL, options: Options = Options()) throws {
        try self.init(path: folder.path, options: options)
    }

    private init(path: String?, options: Options) throws {
        queue = try StoreError.translating { try ConnectionQueue(folder: path, options: options) }
        center = ObservationCenter(queue: queue, isInMemory: path == nil)
    }

    /// An empty store that writes nothing to the disk or to a server, for previews and tests.
    ///
    /// It may read files and URLs, such as to seed a collection. It has no undo history.
    public static func inMemory(options: Options = Options()) throws -> DocumentStore {
        try DocumentStore(path: nil, options: options)
    }

    /// The collection of that name, with its documents as models. Nothing is read until it is used.
    ///
    ///     let todos = store.collection("todos", of: Todo.self)
    ///     let open = try await todos.filter(\.isDone, equals: false).sorted(by: \.title).all()
    public func collection<Document: Codable & Sendable>(_ name: String, of type: Document.Type = Document.self)
        -> DocumentCollection<Document>
    {
        DocumentCollection(store: self, selection: Selection(name: name))
    }

    /// One value with a file of its own, such as the app's settings. `default` stands in for whatever is not stored.
    public func document<Content: Codable & Sendable>(_ name: String, default: Content) -> StoredDocument<Content> {
        StoredDocument(store: self, name: name, fallback: `default`)
    }

    /// Runs statements, each as a transaction of its own, and drops their results.
    ///
    /// What `load`, `key`, `relate` and `define` declare holds for later calls; variables do not.
    public func run(_ statements: String, _ arguments: Arguments = [:]) async throws {
        try await queue.perform { try $0.run(statements, arguments) }
    }

    /// The result of a query, or the documents that a write affected. Other statements may come before it.
    ///
    /// A single value gives one element and null none. A doubt is a warning, unless it is a misspelt field
    /// or the statement writes.
    public func fetch<Document: Decodable & Sendable>(
        _ query: String, _ arguments: Arguments = [:], as type: Document.Type = Document.self
    ) async throws -> [Document] {
        try await queue.perform { try $0.fetchInParallel(query, arguments) }
    }

    /// The whole result of a query as one value, such as an `Int` for `count`, or an optional for `first`.
    public func value<Result: Decodable & Sendable>(
        of query: String, _ arguments: Arguments = [:], as type: Result.Type = Result.self
    ) async throws -> Result {
        try await queue.perform { try $0.value(of: query, arguments) }
    }

    /// Adds documents to a collection that exists, and returns them as stored, with any keys that were made.
    @discardableResult
    public func insert<Document: Codable & Sendable>(_ documents: [Document], into collection: String) async throws
        -> [Document]
    {
        try await queue.perform { try $0.insert(documents, into: collection) }
    }

    /// Updates the documents that have these keys, and adds the others.
    ///
    /// Only what differs is written. A field that decodes to the same value keeps its text, and so does one that the type
    /// does not know. A property that has become nil removes its field.
    public func upsert(_ documents: [some Encodable & Sendable], into collection: String) async throws {
        try await queue.perform { _ = try $0.save(documents, in: collection, by: .upsert) }
    }

    /// Makes a collection from a file or an `http(s)` URL, unless it exists. One that the user has emptied stays empty.
    public func seed(_ collection: String, from source: URL) async throws {
        let place = source.isFileURL ? source.path : source.absoluteString
        try await queue.perform { try $0.seed(collection, from: place) }
    }

    /// Makes a collection from JSON text, unless it exists. One that the user has emptied stays empty.
    public func seed(_ collection: String, data: Data) async throws {
        try await queue.perform { try $0.seed(collection, data: data) }
    }

    /// Runs statements as one transaction, unless this store has had a migration of that name.
    ///
    /// On a fresh install the old fields have never existed. So an assignment from a field that no document has is left
    /// out, with a warning, unless its name looks like a misspelling.
    public func migrate(_ name: String, _ statements: String, _ arguments: Arguments = [:]) async throws {
        try await run("migrate \(Value(name).json.string) {\n\(statements)\n}", arguments)
    }

    /// Saves all that the body changes, in any files, or nothing if it throws.
    ///
    /// The body runs once, on the store's thread, while other writers wait: keep it short.
    public func transaction<Result: Sendable>(
        _ body: @escaping @Sendable (borrowing StoreTransaction) throws -> Result
    ) async throws -> Result {
        try await queue.perform { connection in
            connection.forbidRetry()
            return try connection.transaction { try body(StoreTransaction(connection)) }
        }
    }

    /// The result of a query now, and again whenever any program's edit changes it. URLs are polled.
    ///
    ///     for try await habits in store.changes(of: "habits sort name", as: Habit.self) { show(habits) }
    ///
    /// A slow reader gets the latest result. After the first result, a failure such as a broken file is only a warning.
    /// So is a document that does not decode, which is left out.
    public func changes<Document: Decodable & Sendable>(
        of query: String, _ arguments: Arguments = [:], as type: Document.Type = Document.self
    ) -> some AsyncSequence<[Document], any Error> & Sendable {
        ChangeSequence(center: center) { Subscription<Document>(query: query, arguments: arguments) }
    }

    /// The same for a view. It reads the first result at once, unless that would mean waiting for a server or another call.
    @MainActor
    public func observe<Document: Decodable & Sendable>(
        _ query: String, _ arguments: Arguments = [:], as type: Document.Type = Document.self
    ) -> ObservedResults<Document> {
        ObservedResults(Subscription(query: query, arguments: arguments), in: center)
    }
}
