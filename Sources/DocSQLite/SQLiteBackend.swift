import DocBase
import DocCore
import DocDatabase
import DocLibc
import DocSource

/// A SQLite file. It is open only during a transaction, so that between statements it can be moved or replaced.
final class SQLiteBackend: Backend {
    let work: DatabaseWork
    private let address: RemoteAddress
    private var current: SQLiteConnection?
    private var isNewFile: Bool = false
    private var watching: (connection: SQLiteConnection, file: FileStatus, stamps: [[UInt64]?], version: Int?)?

    init(_ address: RemoteAddress, work: DatabaseWork) {
        self.address = address
        self.work = work
    }

    var exists: Bool { FileStatus(path: address.place) != nil }

    func connection() throws -> SQLiteConnection {
        guard let current else { throw Diagnostic("\(address.shown) is not open") }
        return current
    }

    func begin(_ access: Access) throws {
        isNewFile = !exists
        let connection = try SQLiteConnection(address, creates: access == .writing, work: work)
        current = connection
        do {
            try connection.run(access == .reading ? "PRAGMA query_only = ON" : "PRAGMA foreign_keys = ON")
            try connection.run(access == .writing ? "BEGIN IMMEDIATE" : "BEGIN")
            // Rows are written one by one, and only the whole statement has to keep the foreign keys.
            if access != .reading { try connection.run("PRAGMA defer_foreign_keys = ON") }
        } catch {
            rollBack()
            throw error
        }
    }

    func commit() throws {
        try requireForeignKeys()
        try connection().run("COMMIT")
    }

    func rollBack() {
        // Closing takes back whatever has not been committed.
        current?.close()
        current = nil
        if isNewFile, FileStatus(path: address.place)?.size == 0 { unlink(address.place) }
    }

    func beginStatement() throws { try connection().run("SAVEPOINT statement") }

    func endStatement(keeping: Bool) -> Bool {
        current?.uninterrupted { connection in
            if !keeping { try connection.run("ROLLBACK TO statement") }
            try connection.run("RELEASE statement")
        } ?? false
    }

    func checkConstraints() throws {
        guard try connection().hasBrokenForeignKeys,
            try connection().rows("SELECT 1 FROM sqlite_schema WHERE sql LIKE '%INITIALLY DEFERRED%'").isEmpty
        else { return }
        try requireForeignKeys()
    }

    private func requireForeignKeys() throws {
        guard case let connection = try connection(), connection.hasBrokenForeignKeys else { return }
        let example = (try? connection.rows("SELECT \"table\", parent FROM pragma_foreign_key_check LIMIT 1"))?.first
        let detail = example.map {
            ": a row of \($0[0].plainText.string) would refer to a row that \($0[1].plainText.string) lacks"
        }
        throw Diagnostic(
            "this breaks a foreign key constraint in \(address.shown)\(detail ?? "")", cause: .database, obstacle: .rule
        )
    }

    func tableNames() throws -> [String] {
        try connection().rows(
            """
            SELECT name FROM pragma_table_list WHERE schema = 'main' AND type <> 'shadow' \
            AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY name
            """
        ).compactMap { $0[0].string }
    }

    func table(named name: String) throws -> any StoredTable { try SQLiteTable(describing: name, in: self) }

    func newTable(named name: String) throws -> any StoredTable { SQLiteTable(new: name, in: self) }

    func identity() -> String { address.place }

    func store(named name: String) throws -> (any RowStore)? {
        guard case let table = try SQLiteTable(describing: name, in: self), table.columnNames != nil else { return nil }
        return try SQLiteStore(table)
    }

    func reinsert(_ parts: [(store: any RowStore, images: [Value])]) throws {
        // Foreign keys are put off until the commit.
        for (store, images) in parts { try (store as? SQLiteStore)?.reinsert(images) }
    }

    func changedRowCount() throws -> Int { Int(try connection().library.sqlite3_total_changes64(connection().handle)) }

    func hasChanged(tables: [String]) throws -> Bool? {
        guard let file = FileStatus(path: address.place) else { return nil }
        // Asking takes a lock, which a writer might run into. So it waits for a sign.
        let stamps = [file.stamp, FileStatus(path: address.place + "-wal")?.stamp]
        guard stamps != watching?.stamps else { return false }
        if watching?.file.isSameFile(as: file) == false { watching.take()?.connection.close() }
        guard let connection = watching?.connection ?? (try? SQLiteConnection(address, creates: false, work: work)),
            let version = try? connection.rows("PRAGMA data_version").first?[0].wholeNumber
        else { return nil }
        let isSettled = [file, FileStatus(path: address.place + "-wal")].allSatisfy { $0?.secondsSinceWritten ?? 9 > 1 }
        defer { watching = (connection, file, isSettled ? stamps : [], version) }
        return version != watching?.version
    }
}
