import DocBase
import DocCore
import DocDatabase
import DocLibc
import DocSource

/// A connection to PostgreSQL. While it waits it can be interrupted, which cancels the query on the server.
final class PostgresConnection {
    let library: PostgresLibrary
    let monitor: Monitor
    private let address: RemoteAddress
    private let work: DatabaseWork
    private var handle: OpaquePointer?
    /// Takes the reply to a request that was sent ahead. It is called before any other request is sent.
    var receivePending: (() throws -> Void)?
    private var isInterruptible: Bool = true

    init(_ address: RemoteAddress, work: DatabaseWork) throws {
        try address.requireOnline(work.options)
        let library = try PostgresLibrary.load()
        self.library = library
        self.address = address
        self.work = work
        monitor = work.monitor
        // The URL's own options replace those before it, and not those after.
        let options = [
            ("connect_timeout", String(Int(work.options.timeout.rounded(.up)))),
            ("fallback_application_name", "docshell"),
            ("dbname", address.place), ("client_encoding", "UTF8"),
        ]
        handle = try monitor.waiting {
            Self.withStrings(options.map { Bytes($0.0) }) { names in
                Self.withStrings(options.map { Bytes($0.1) }) { library.PQconnectdbParams(names, $0, 1) }
            }
        }
        guard isOpen else { throw Diagnostic("cannot connect to \(address.shown): \(message)", cause: .database) }
        guard version >= 13 else {
            throw Diagnostic("this needs PostgreSQL 13 or later, and \(address.shown) has \(version)")
        }
        _ = library.PQsetNoticeReceiver(
            handle,
            { own, notice in
                own.map { Unmanaged<PostgresConnection>.fromOpaque($0).takeUnretainedValue().take(notice: notice) }
            },
            Unmanaged.passUnretained(self).toOpaque())
    }

    deinit {
        library.PQfinish(handle)
    }

    private func take(notice: OpaquePointer?) {
        // A rollback after a commit is ours, and its warning has this state.
        guard library.field("V", of: notice) == "WARNING", library.field("C", of: notice) != "25P01",
            let message = library.field("M", of: notice), work.warnings.count < 10
        else { return }
        let warning = "\(address.shown): \(address.masking(message).clipped(to: 300))"
        if !work.warnings.contains(warning) { work.warnings.append(warning) }
    }

    /// The texts end with a zero byte.
    private static func withStrings<Result>(_ texts: [Bytes?], _ body: (UnsafePointer<CString?>?) -> Result) -> Result {
        withExtendedLifetime(texts) {
            (texts.map { $0?.characters } + [nil])
                .withUnsafeBufferPointer { body($0.baseAddress) }
        }
    }

    var isOpen: Bool { handle != nil && library.PQstatus(handle) == 0 }
    var version: Int { Int(library.PQserverVersion(handle)) / 10000 }
    private var message: String { address.masking(String(orEmpty: library.PQerrorMessage(handle))) }

    func setting(_ name: String) -> String? { library.PQparameterStatus(handle, name).map { String(cString: $0) } }

    /// For what has to be seen through, such as a commit.
    func uninterrupted<Result>(_ body: () throws -> Result) rethrows -> Result {
        isInterruptible = false
        defer { isInterruptible = true }
        return try body()
    }

    // MARK: Requests

    /// Returns the tag of the last command, such as `UPDATE 3`. `take` gets each result that has rows.
    @discardableResult
    func run(_ sql: SQL, rowByRow: Bool = false, take: (OpaquePointer) throws -> Void = { _ in }) throws -> String {
        try send(sql)
        if rowByRow { _ = library.PQsetSingleRowMode(handle) }
        return try receive(take: take)
    }

    /// For a query whose one value is JSON.
    func json(_ sql: SQL) throws -> Value {
        var text = Bytes("null")
        try run(sql) { result in
            guard library.PQntuples(result) > 0, library.PQgetisnull(result, 0, 0) == 0 else { return }
            text = Bytes(copying: library.cell(of: result, row: 0, column: 0))
        }
        return try Value(parsing: text, name: "a reply of \(address.shown)")
    }

    /// Gives each row as a value of its own. No other request may be made meanwhile.
    func forEachRow(of select: SQLSelect, _ visit: ([Value]) throws -> Void) throws {
        let (writer, line) = (PostgresRowWriter(select, library: library), ByteBuffer())
        try run(select.sql, rowByRow: true) { result in
            line.truncate()
            if writer.write(result, to: line) > 0 { try visit(select.parts(of: line)) }
        }
    }

    /// Returns how many rows the statement has reached.
    func count(of write: SQL) throws -> Int { try run(write).parts(separatedBy: " ").last.flatMap { Int($0) } ?? 0 }

    /// With values, it must be one statement.
    func send(_ sql: SQL) throws {
        try receivePending.take()?()
        let (text, values) = (sql.text { "$\($0)" }, sql.values.map { $0.isNull ? nil : $0.plainText.copied() })
        guard !text.utf8.contains(0), !values.contains(where: { $0?.contains(0) == true }) else {
            throw Diagnostic("PostgreSQL cannot hold the character U+0000")
        }
        guard handle != nil else { throw lost }
        let status =
            values.isEmpty
            ? library.PQsendQuery(handle, text)
            : Self.withStrings(values) {
                library.PQsendQueryParams(handle, text, Int32(values.count), nil, $0, nil, nil, 0)
            }
        guard status == 1 else { throw lost }
    }

    /// Reads the whole reply, also after a failure, so that the connection stays usable.
    func receive(take: (OpaquePointer) throws -> Void) throws -> String {
        var (tag, failure): (String, (any Error)?) = ("", nil)
        var cancelledAt: Double?
        func stop(_ error: any Error) {
            failure = failure ?? error
            if cancelledAt == nil { cancel() }
            cancelledAt = cancelledAt ?? Clock.seconds
        }
        while true {
            while library.PQisBusy(handle) == 1 {
                var request = pollfd(fd: library.PQsocket(handle), events: Int16(POLLIN), revents: 0)
                if poll(&request, 1, 50) > 0, library.PQconsumeInput(handle) == 0 {
                    throw hangUp(with: failure ?? lost)
                }
                do {
                    if isInterruptible { try monitor.report("waiting for the server", done: 0, of: nil, .nothing) }
                } catch { stop(error) }
                if let cancelledAt, Clock.seconds - cancelledAt > 2 { throw hangUp(with: failure ?? lost) }
            }
            guard let result = library.PQgetResult(handle) else { break }
            defer { library.PQclear(result) }
            switch library.PQresultStatus(result) {
            case PostgresLibrary.Status.copyIn: return "COPY"
            case PostgresLibrary.Status.rows, PostgresLibrary.Status.singleRow:
                do { if failure == nil { try take(result) } } catch { stop(error) }
                if library.PQresultStatus(result) == PostgresLibrary.Status.rows { fallthrough }
            case PostgresLibrary.Status.command: tag = library.PQcmdStatus(result).map { String(cString: $0) } ?? ""
            default: failure = failure ?? error(in: result)
            }
        }
        if let failure { throw failure }
        return tag
    }

    /// `fill` adds the next rows to the buffer, and gives false after the last. Returns how many the server has stored.
    func copy(_ sql: SQL, fill: (ByteBuffer) throws -> Bool) throws -> Int {
        try run(sql)
        let buffer = ByteBuffer()
        var failure: (any Error)?
        do {
            while case let hasMore = try fill(buffer),
                library.PQputCopyData(handle, buffer.borrowed.characters, Int32(clamping: buffer.count)) == 1, hasMore
            {
                buffer.truncate()
            }
        } catch { failure = error }
        guard (failure == nil ? library.PQputCopyEnd(handle, nil) : library.PQputCopyEnd(handle, "stopped")) == 1 else {
            throw hangUp(with: failure ?? lost)
        }
        do { return Int(try receive { _ in }.dropFirst("COPY ".count)) ?? 0 } catch { throw failure ?? error }
    }

    /// Stops the request that was sent ahead, if there is one.
    func dropPending() {
        guard receivePending.take() != nil else { return }
        _ = try? receive { _ in }
    }

    private func cancel() {
        let (library, canceller) = (library, library.PQgetCancel(handle))
        // It makes a connection of its own, and so may hang.
        WorkerThread {
            var reason = [CChar](repeating: 0, count: 256)
            _ = library.PQcancel(canceller, &reason, 256)
            library.PQfreeCancel(canceller)
        }?.detach()
    }

    // MARK: Failures

    private func hangUp(with error: any Error) -> any Error {
        library.PQfinish(handle)
        (handle, receivePending) = (nil, nil)
        return error
    }

    private var lost: Diagnostic {
        Diagnostic(
            "the connection to \(address.shown) was lost" + (handle == nil ? "" : ": " + message), cause: .database)
    }

    private func error(in result: OpaquePointer) -> any Error {
        func field(_ code: Unicode.Scalar) -> String? {
            library.field(code, of: result).map(address.masking)
        }
        guard let state = field("C"), let message = field("M") else { return lost }
        guard !["40001", "40P01"].contains(state) else {
            return Contention("another program has changed \(address.shown) at the same time: \(message)")
        }
        let obstacle: Diagnostic.Obstacle? = state.hasPrefix("23") ? .rule : state.hasPrefix("22") ? .value : nil
        var diagnostic = Diagnostic("\(address.shown): \(message)", cause: .database, obstacle: obstacle)
        diagnostic.hints = [field("D"), field("H")].compactMap { $0?.clipped(to: 300) }
        return diagnostic
    }
}
