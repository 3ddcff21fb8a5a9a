import DocBase
import DocCore
import DocDatabase
import DocLibc
import DocSource

/// An open SQLite file. It waits for locks, and stops when the work is cancelled.
final class SQLiteConnection {
    let library: SQLiteLibrary
    let name: String
    private(set) var handle: OpaquePointer?
    private let work: DatabaseWork
    private var waitingSince: Double = 0
    private var isInterruptible: Bool = true
    /// Why a callback has stopped the statement.
    private var interruption: (any Error)?

    init(_ address: RemoteAddress, creates: Bool, work: DatabaseWork) throws {
        let loaded = try SQLiteLibrary.load()
        library = loaded.pointee
        name = address.shown
        self.work = work
        let (readOnly, readWrite, create, oneThread): (Int32, Int32, Int32, Int32) = (1, 2, 4, 0x8000)
        // Only a connection that may write can finish what a crashed program has left, and clears its own files away.
        let mode =
            work.options.isReadOnly || work.options.isDryRun ? readOnly : creates ? readWrite | create : readWrite
        try check(library.sqlite3_open_v2(address.place, &handle, mode | oneThread, nil))
        let context = Unmanaged.passUnretained(self).toOpaque()
        _ = library.sqlite3_busy_handler(
            handle, { context, count in SQLiteConnection.own(context)?.waitsForLock(count) == true ? 1 : 0 }, context)
        library.sqlite3_progress_handler(
            handle, 50_000, { SQLiteConnection.own($0)?.goesOn() == false ? 1 : 0 }, context)
        try check(SQLiteFunctions.register(on: handle, library: loaded))
    }

    deinit {
        close()
    }

    func close() {
        _ = library.sqlite3_close_v2(handle)
        handle = nil
    }

    private static func own(_ context: UnsafeMutableRawPointer?) -> SQLiteConnection? {
        context.map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
    }

    private func goesOn() -> Bool {
        do { if isInterruptible { try work.monitor.check() } } catch { interruption = error }
        return interruption == nil
    }

    private func waitsForLock(_ count: Int32) -> Bool {
        if count == 0 { waitingSince = Clock.seconds }
        usleep(.random(in: 500...UInt32(min(count + 1, 20)) * 1000))
        return goesOn() && Clock.seconds - waitingSince < work.options.lockTimeout
    }

    /// False if the body fails.
    func uninterrupted(_ body: (SQLiteConnection) throws -> Void) -> Bool {
        isInterruptible = false
        defer { isInterruptible = true }
        return (try? body(self)) != nil
    }

    var hasBrokenForeignKeys: Bool {
        var (count, highest): (Int32, Int32) = (0, 0)
        let deferredForeignKeys: Int32 = 10
        return library.sqlite3_db_status(handle, deferredForeignKeys, &count, &highest, 0) == SQLiteLibrary.Status.ok
            && count != 0
    }

    /// Throws for the status of a failure.
    @inline(__always)
    func check(_ status: Int32) throws {
        if status != SQLiteLibrary.Status.ok, status < SQLiteLibrary.Status.row { throw failure() }
    }

    private func failure() -> any Error {
        if let interruption = interruption.take() { return interruption }
        let (code, message) = (
            library.sqlite3_extended_errcode(handle), String(orEmpty: library.sqlite3_errmsg(handle))
        )
        if code == SQLiteLibrary.Status.busySnapshot {
            return Contention("another program has changed \(name) since this transaction read it")
        }
        switch code & 0xFF {
        case SQLiteLibrary.Status.busy, SQLiteLibrary.Status.locked:
            return Diagnostic(
                "\(name) is locked by another program",
                hint: "try again once that has finished; --timeout SECONDS waits longer",
                cause: .database)
        case SQLiteLibrary.Status.constraint:
            return Diagnostic("this breaks a constraint in \(name): \(message)", cause: .database, obstacle: .rule)
        case SQLiteLibrary.Status.mismatch: return Diagnostic("\(name): \(message)", cause: .database, obstacle: .value)
        case SQLiteLibrary.Status.readOnly:
            return Diagnostic(
                "\(name): \(message)", hint: "SQLite needs permission to write to the file and to its folder",
                cause: .database)
        default: return Diagnostic("\(name): \(message)", cause: .database)
        }
    }

    func run(_ sql: SQL) throws {
        _ = try rows(sql)
    }

    /// Runs a statement once for each of `count` lists of values, and visits each row with the position of its list.
    func forEachRow(of select: SQLSelect, count: Int, values: (Int) -> [Value], visit: (Int, [Value]) throws -> Void)
        throws
    {
        let (cursor, line) = (try SQLiteCursor(select, on: self), ByteBuffer())
        for position in 0..<count {
            if position & 1023 == 1023 { try work.monitor.check() }
            try cursor.statement.bind(values(position)[...])
            while try cursor.read(about: 1, into: line) {
                try visit(position, select.parts(of: line))
                line.truncate()
            }
            cursor.statement.reset()
        }
    }

    /// For short results.
    func rows(_ sql: SQL) throws -> [[Value]] {
        let (statement, output) = (try SQLiteStatement(sql, on: self), ByteBuffer())
        var rows: [[Value]] = []
        while try statement.step() {
            rows.append(
                try (0..<statement.columnCount).map { index in
                    output.truncate()
                    try statement.write(column: index, as: .dynamic, to: output)
                    return Value(token: output.bytes())
                })
        }
        return rows
    }
}
