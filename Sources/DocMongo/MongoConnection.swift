import CDocClients
import DocBase
import DocCore
import DocLibc
import DocSource
import Synchronization

/// A client of MongoDB, and the session that its requests belong to.
final class MongoConnection {
    let library: MongoLibrary
    let address: RemoteAddress
    let monitor: Monitor
    let client: OpaquePointer?
    let databaseName: String
    private var session: OpaquePointer?
    private var interrupter: Interrupter?
    private(set) var isInTransaction: Bool = false
    /// The server has ended the transaction, as it does after any failure.
    private(set) var hasFailed: Bool = false
    private let timeout: Double

    /// It connects when it is first used.
    init(_ address: RemoteAddress, timeout: Double, monitor: Monitor) throws {
        let (library, error) = (try MongoLibrary.load(), MongoError())
        guard let url = library.mongoc_uri_new_with_error(address.place, error.room) else {
            throw Diagnostic("\(address.shown) is no valid URL: \(address.masking(error.message))")
        }
        defer { library.mongoc_uri_destroy(url) }
        guard let name = library.mongoc_uri_get_database(url).map({ String(cString: $0) }), !name.isEmpty else {
            throw Diagnostic(
                "\(address.shown) names no database", hint: "put it after the host, as in mongodb://localhost/shop")
        }
        for option in ["connecttimeoutms", "serverselectiontimeoutms"]
        where library.mongoc_uri_get_option_as_int32(url, option, 0) == 0 {
            _ = library.mongoc_uri_set_option_as_int32(url, option, Int32(clamping: Int(timeout * 1000) + 1))
        }
        guard let client = library.mongoc_client_new_from_uri(url) else {
            throw Diagnostic("libmongoc cannot use the options of \(address.shown)")
        }
        _ = library.mongoc_client_set_error_api(client, 2)
        self.library = library
        self.address = address
        self.monitor = monitor
        self.client = client
        self.timeout = timeout
        databaseName = name
    }

    deinit {
        endSession()
        library.mongoc_client_destroy(client)
    }

    // MARK: Sessions

    func startSession(inTransaction: Bool) throws {
        let error = MongoError()
        session = library.mongoc_client_start_session(client, nil, error.room)
        guard session != nil,
            !inTransaction
                || library.mongoc_client_session_start_transaction(session, MongoLibrary.transactionOptions, error.room)
        else {
            throw failure(error, reply: .null)
        }
        isInTransaction = inTransaction
        let id = try library.value(of: library.mongoc_client_session_get_lsid(session))
        interrupter = Interrupter(monitor: monitor) { [address, timeout, monitor] in
            _ = try? MongoConnection(address, timeout: timeout, monitor: monitor).run(
                "{'killSessions': [\(id)]}", in: "admin")
        }
    }

    /// It takes back a transaction that has not been committed.
    func endSession() {
        interrupter.take()?.stop()
        if let session = session.take() { library.mongoc_client_session_destroy(session) }
        (isInTransaction, hasFailed) = (false, false)
    }

    func commit() throws {
        guard isInTransaction else { return }
        isInTransaction = false
        let (succeeded, reply, error) = try withReply {
            library.mongoc_client_session_commit_transaction(session, $0, $1)
        }
        guard !succeeded else { return }
        guard !error.isFromServer || Self.labels(of: reply).contains("UnknownTransactionCommitResult") else {
            throw failure(error, reply: reply)
        }
        throw Diagnostic(
            "the commit to \(address.shown) was not confirmed: \(address.masking(error.message))",
            hint:
                "it is not known whether the changes were written: either all are there or none; look before you run it again"
        )
    }

    // MARK: Requests

    /// Ctrl-C ends the request on the server, which makes the body return.
    func interruptibly<Result>(_ body: () throws -> Result) throws -> Result {
        guard let interrupter else { return try body() }
        try monitor.check()
        do {
            return try interrupter.during(body)
        } catch {
            try monitor.check()
            throw error
        }
    }

    /// With the session, if `joins`.
    func withOptions<Result>(_ options: MQL, joins: Bool, _ body: (OpaquePointer?) throws -> Result) throws -> Result {
        try library.withDocument(Bytes(options.text)) { document in
            let error = MongoError()
            if joins, session != nil, !library.mongoc_client_session_append(session, document, error.room) {
                throw failure(error, reply: .null)
            }
            return try body(document)
        }
    }

    /// A command that only reads. It is no part of the transaction.
    func run(_ command: MQL, in database: String? = nil) throws -> Value {
        let (succeeded, reply, error) = try library.withDocument(Bytes(command.text)) { command in
            try withReply {
                library.mongoc_client_read_command_with_opts(
                    client, database ?? databaseName, command, nil, nil, $0, $1)
            }
        }
        guard succeeded else { throw describe(error, reply: reply) }
        return reply
    }

    /// The reply may hold `writeErrors`.
    func write(_ command: Bytes, in database: String? = nil, joins: Bool) throws -> Value {
        try library.withDocument(command) { command in
            try withOptions("{}", joins: joins || !isInTransaction) { options in
                try interruptibly {
                    let (succeeded, reply, error) = try withReply { reply, error in
                        joins && isInTransaction
                            ? library.mongoc_client_command_with_opts(
                                client, databaseName, command, nil, options, reply, error)
                            : library.mongoc_client_write_command_with_opts(
                                client, database ?? databaseName, command, options, reply, error)
                    }
                    guard succeeded else { throw failure(error, reply: reply) }
                    if reply["writeErrors"] != nil, isInTransaction { hasFailed = true }
                    return reply
                }
            }
        }
    }

    private func withReply(_ call: (OpaquePointer, OpaquePointer) -> Bool) throws -> (
        Bool, Value, MongoError
    ) {
        let (room, error) = (dsh_mongo_make_reply(), MongoError())
        let succeeded = call(room, error.room)
        defer {
            library.bson_destroy(room)
            free(UnsafeMutableRawPointer(room))
        }
        return (succeeded, try library.value(of: room), error)
    }

    // MARK: Failures

    private static func labels(of reply: Value) -> [String] { reply["errorLabels"]?.asList.compactMap(\.string) ?? [] }

    /// For a request that was part of the session.
    func failure(_ error: MongoError, reply: Value) -> any Error {
        hasFailed = isInTransaction
        guard error.isFromServer, Self.labels(of: reply).contains("TransientTransactionError") else {
            return describe(error, reply: reply)
        }
        return Contention("\(address.shown) has ended the transaction: \(address.masking(error.message))")
    }

    private func describe(_ error: MongoError, reply: Value) -> Diagnostic {
        let message = address.masking(reply["errmsg"]?.string ?? error.message).clipped(to: 300)
        return Diagnostic(
            error.isFromConnection
                ? "the connection to \(address.shown) was lost: \(message)" : "\(address.shown): \(message)",
            cause: .database)
    }
}

/// libmongoc's calls cannot be interrupted. This looks on from another thread, and has the server end them.
private final class Interrupter: @unchecked Sendable {
    /// Odd during a call.
    private let turn: Atomic<Int> = Atomic(0)
    private let isStopped: Atomic<Bool> = Atomic(false)

    init(monitor: Monitor, interrupt: @escaping () -> Void) {
        WorkerThread { [self] in
            var seen = 0
            while !isStopped.load(ordering: .relaxed) {
                usleep(50_000)
                let now = turn.load(ordering: .relaxed)
                defer { seen = now }
                guard now == seen, now & 1 == 1 else { continue }
                if (try? monitor.report("waiting for the server", done: 0, of: nil, .nothing)) == nil { interrupt() }
            }
        }?.detach()
    }

    func during<Result>(_ body: () throws -> Result) rethrows -> Result {
        turn.add(1, ordering: .relaxed)
        defer { turn.add(1, ordering: .relaxed) }
        return try body()
    }

    func stop() { isStopped.store(true, ordering: .relaxed) }
}
