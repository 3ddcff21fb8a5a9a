import DocBase
import DocCore
import DocDatabase
import DocSource

package enum MongoDriver: DatabaseDriver {
    package static func address(of place: String) throws -> RemoteAddress? {
        try RemoteAddress(server: place, schemes: ["mongodb", "mongodb+srv"], driver: self)
    }

    package static func open(_ address: RemoteAddress, for work: DatabaseWork) throws -> any Database {
        DatabaseSource(MongoBackend(address, work: work), name: address.shown, work: work)
    }
}

/// A database of MongoDB. Only what may write runs in a transaction, as the server ends one after a minute.
final class MongoBackend: Backend {
    /// A new collection is loaded under such a name, and then renamed.
    static let draftPrefix: String = "docshell.draft."

    let work: DatabaseWork
    private(set) var hasTransactions: Bool = false
    /// What a transaction cannot hold. They follow its commit.
    var lastSteps: [() throws -> Void] = []
    /// The collections that are being loaded, by the names that they are to get.
    var drafts: [String: String] = [:]
    /// What has been written without a transaction, such as `2 deletions from posts`.
    var done: [String] = []
    /// Set where it is not known what became of a request.
    var isUnsure: Bool = false
    var hasWrittenInStatement: Bool = false
    private var isSharded: Bool = false
    private let address: RemoteAddress
    private var current: MongoConnection?
    private var views: Set<String> = []
    private var changes: ChangeStream?

    init(_ address: RemoteAddress, work: DatabaseWork) {
        self.address = address
        self.work = work
    }

    func connection() throws -> MongoConnection {
        if let current { return current }
        try address.requireOnline(work.options)
        let connection = try MongoConnection(address, timeout: work.options.timeout, monitor: work.monitor)
        do {
            let server = try work.monitor.waiting { Result { try connection.run("{'hello': 1}") } }.get()
            isSharded = server["msg"]?.string == "isdbgrid"
            hasTransactions = server["setName"] != nil || isSharded
        } catch let failure as Diagnostic where failure.cause == .database {
            let cause = failure.message.substituting(address.shown + ": ", with: "")
            throw Diagnostic("cannot connect to \(address.shown): \(cause)", cause: .database)
        }
        current = connection
        return connection
    }

    func begin(_ access: Access) throws {
        do {
            try connection().startSession(inTransaction: access != .reading && hasTransactions)
        } catch {
            current = nil
            throw error
        }
    }

    func commit() throws {
        try work.monitor.check()
        let connection = try connection()
        try connection.commit()
        for step in lastSteps {
            do { try step() } catch let failure as Diagnostic where drafts.isEmpty {
                throw Diagnostic(
                    failure.message,
                    hint: "the documents have been written, but a new collection or its index has not been made")
            }
        }
        drafts = [:]
    }

    func rollBack() {
        current?.endSession()
        for draft in drafts.values { _ = try? current?.write(Bytes(("{'drop': \(draft)}" as MQL).text), joins: false) }
        (lastSteps, drafts, done, isUnsure) = ([], [:], [], false)
    }

    func beginStatement() { hasWrittenInStatement = false }

    /// There are no savepoints.
    func endStatement(keeping: Bool) -> Bool { keeping || !(hasWrittenInStatement || current?.hasFailed == true) }

    func tableNames() throws -> [String] {
        let reply = try connection().run("{'listCollections': 1, 'nameOnly': true, 'authorizedCollections': true}")
        let listed = try firstBatch(of: reply)
        views = Set(listed.filter { $0["type"]?.string != "collection" }.compactMap { $0["name"]?.string })
        return Set(listed.compactMap { $0["name"]?.string } + made).filter {
            !$0.hasPrefix("system.") && !$0.hasPrefix(Self.draftPrefix)
        }.sorted()
    }

    /// The collections that the open transaction has made, which only it can see.
    var made: [String] {
        get { lastSteps.isEmpty ? [] : madeNames }
        set { madeNames = newValue }
    }
    private var madeNames: [String] = []

    func firstBatch(of reply: Value) throws -> [Value] {
        guard reply["cursor"]?["id"]?.wholeNumber == 0 else {
            throw Diagnostic("\(address.shown) has too many collections to list")
        }
        return reply["cursor"]?["firstBatch"]?.asList ?? []
    }

    func table(named name: String) throws -> any StoredTable {
        MongoCollection(drafts[name] ?? name, exists: true, isView: views.contains(name), in: self)
    }

    func newTable(named name: String) throws -> any StoredTable {
        guard !name.isEmpty, !name.utf8.contains(0), !name.includes("$") else {
            throw Diagnostic("\(Value(name).brief) cannot be a collection's name in MongoDB")
        }
        return MongoCollection(name, exists: false, isView: false, in: self)
    }

    var mayHaveWritten: Bool { !done.isEmpty || isUnsure }

    /// The layouts of its collections tell it from a namesake on another server.
    func identity() throws -> String { try "mongodb " + connection().databaseName }

    func store(named name: String) throws -> (any RowStore)? { try MongoStore(named: name, in: self) }

    func reinsert(_ parts: [(store: any RowStore, images: [Value])]) throws {
        for (store, images) in parts { try (store as? MongoStore)?.reinsert(images) }
    }

    /// The paths of a collection's shard key: none if it is not sharded, and nil if the user may not know.
    func shardKey(of name: String) throws -> [String]? {
        guard case let connection = try connection(), isSharded else { return [] }
        let request: MQL = "{'find': 'collections', 'filter': {'_id': \(connection.databaseName + "." + name)}}"
        guard let reply = try? connection.run(request, in: "config") else { return nil }
        return try firstBatch(of: reply).first?["key"]?.members?.map(\.name.string) ?? []
    }

    func hasChanged(tables: [String]) throws -> Bool? {
        guard hasTransactions, views.isDisjoint(with: tables), let connection = current else { return nil }
        if let changes, changes.tables == Set(tables), changes.isQuiet() { return false }
        // A new stream passes over the events that have piled up.
        changes = try ChangeStream(of: Set(tables), on: connection)
        return changes == nil ? nil : true
    }
}

private final class ChangeStream {
    let tables: Set<String>
    private let connection: MongoConnection
    private let stream: OpaquePointer?

    /// Nil if the server refuses it.
    init?(of tables: Set<String>, on connection: MongoConnection) throws {
        let (library, names) = (connection.library, Value.list(tables.map { Value($0) }))
        let database = library.mongoc_client_get_database(connection.client, connection.databaseName)
        defer { library.mongoc_database_destroy(database) }
        let pipeline: MQL =
            "{'pipeline': [{'$match': {'$or': [{'ns.coll': {'$in': \(names)}}, {'to.coll': {'$in': \(names)}}]}}, {'$project': {'_id': 1}}]}"
        stream = try library.withDocument(Bytes(pipeline.text)) { pipeline in
            try connection.withOptions("{'maxAwaitTimeMS': 200}", joins: false) {
                library.mongoc_database_watch(database, pipeline, $0)
            }
        }
        self.tables = tables
        self.connection = connection
        if hasFailed { return nil }
    }

    deinit {
        connection.library.mongoc_change_stream_destroy(stream)
    }

    private var hasFailed: Bool {
        var (error, reply): (MongoError, OpaquePointer?) = (MongoError(), nil)
        return connection.library.mongoc_change_stream_error_document(stream, error.room, &reply)
    }

    /// Waits a moment for an event.
    func isQuiet() -> Bool {
        var event: OpaquePointer?
        return !connection.library.mongoc_change_stream_next(stream, &event) && !hasFailed
    }
}
