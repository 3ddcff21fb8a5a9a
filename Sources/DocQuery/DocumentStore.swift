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

    private let queue: ConnectionQueue

    /// Opens a folder that exists. No file is read until the first call, which also reads any `store.dsh`.
    public init(folder: URL, options: Options = Options()) throws {
        queue = try StoreError.translating { try ConnectionQueue(folder: folder.path, options: options) }
    }

    /// Runs statements, each as a transaction of its own, and drops their results.
    ///
    /// What `load`, `key`, `relate` and `define` declare holds for later calls; variables do not.
    public func run(_ statements: String, _ arguments: Arguments = [:]) async throws {
        try await queue.perform { try $0.run(statements, arguments) }
    }

    /// The result of a query, or the documents that a write affected. Other statements may come before it.
    ///
    /// A single value gives one element and null none. A doubt, such as a field that no document has, is an error.
    public func fetch<Document: Decodable & Sendable>(
        _ query: String, _ arguments: Arguments = [:], as type: Document.Type = Document.self
    ) async throws -> [Document] {
        try await queue.perform { try $0.fetch(query, arguments) }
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
    /// It goes by top-level fields: a nil property removes its field, one that the type does not know stays, and a
    /// nested object or list is replaced as a whole.
    public func upsert(_ documents: [some Encodable & Sendable], into collection: String) async throws {
        try await queue.perform { try $0.upsert(documents, into: collection) }
    }

    /// Makes a collection from a file or an `http(s)` URL, unless it exists. One that the user has emptied stays empty.
    public func seed(_ collection: String, from source: URL) async throws {
        let place = source.isFileURL ? source.path : source.absoluteString
        try await run("@\(Names.quoted(collection)) seed once from $source", ["source": place])
    }

    /// Runs statements as one transaction, unless this store has had a migration of that name.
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
            try connection.transaction { try body(StoreTransaction(connection)) }
        }
    }

    /// The result of a query now, and again whenever any program's edit changes it. URLs are polled.
    ///
    ///     for try await habits in store.changes(of: "habits sort name", as: Habit.self) { show(habits) }
    ///
    /// A slow reader gets the latest result. After the first result, a failure such as a broken file is only a warning.
    public func changes<Document: Decodable & Sendable>(
        of query: String, _ arguments: Arguments = [:], as type: Document.Type = Document.self
    ) -> some AsyncSequence<[Document], any Error> & Sendable {
        ChangeSequence<Document>(queue: queue, query: query, arguments: arguments)
    }
}
