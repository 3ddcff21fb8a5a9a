import DocBase
import DocCore
import DocDatabase
import DocSource

package enum PostgresDriver: DatabaseDriver {
    package static func address(of place: String) throws -> RemoteAddress? {
        try RemoteAddress(server: place, schemes: ["postgres", "postgresql"], driver: self)
    }

    package static func open(_ address: RemoteAddress, for work: DatabaseWork) throws -> any Database {
        DatabaseSource(PostgresBackend(address, work: work), name: address.shown, work: work)
    }
}

/// A PostgreSQL database. Each statement reads one snapshot, and writers are serializable, so that none loses an update.
final class PostgresBackend: Backend {
    /// A table's name as a collection has it, given `c` from pg_class and `n` from pg_namespace.
    static let collectionName: SQL =
        "CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text ELSE n.nspname || '.' || c.relname END"

    let work: DatabaseWork
    private let address: RemoteAddress
    private var current: PostgresConnection?
    private var identifiers: [String: Int] = [:]

    init(_ address: RemoteAddress, work: DatabaseWork) {
        self.address = address
        self.work = work
    }

    func connection() throws -> PostgresConnection {
        let connection = try current ?? PostgresConnection(address, work: work)
        current = connection
        return connection
    }

    func begin(_ access: Access) throws {
        // The server may have closed it while the prompt was idle.
        if let current, (try? begin(access, on: current)) != nil { return }
        current = nil
        try begin(access, on: connection())
    }

    private func begin(_ access: Access, on connection: PostgresConnection) throws {
        let isReading = access == .reading || connection.setting("in_hot_standby") == "on"
        // These end with the transaction, so that a pool may hand the connection on.
        try connection.run(
            """
            BEGIN ISOLATION LEVEL \(isReading ? "REPEATABLE READ READ ONLY" : "SERIALIZABLE" as SQL); SET LOCAL DateStyle = ISO;
            SET LOCAL IntervalStyle = iso_8601; SET LOCAL extra_float_digits = 3; SET LOCAL standard_conforming_strings = on;
            SET LOCAL cursor_tuple_fraction = 1; SET LOCAL jit = off
            """)
    }

    func commit() throws {
        let connection = try connection()
        try work.monitor.check()
        do {
            guard try connection.uninterrupted({ try connection.run("COMMIT") }) == "COMMIT" else {
                throw Diagnostic("\(address.shown) has rolled the transaction back", cause: .database)
            }
        } catch let failure as Diagnostic where !connection.isOpen {
            throw Diagnostic(
                "during the commit, " + failure.message,
                hint:
                    "it is not known whether the changes were written: either all are there or none; look before you run it again"
            )
        }
    }

    func rollBack() {
        guard let connection = current else { return }
        connection.dropPending()
        if (try? connection.uninterrupted { try connection.run("ROLLBACK") }) == nil { current = nil }
    }

    func beginStatement() throws { try connection().run("SAVEPOINT statement") }

    func endStatement(keeping: Bool) -> Bool {
        guard let connection = current else { return false }
        connection.dropPending()
        let sql: SQL = keeping ? "RELEASE statement" : "ROLLBACK TO statement; RELEASE statement"
        return (try? connection.uninterrupted { try connection.run(sql) }) != nil
    }

    func tableNames() throws -> [String] {
        let tables = try connection().json(
            """
            SELECT json_agg(json_build_array(name, oid::bigint) ORDER BY name) FROM (
                SELECT \(Self.collectionName) AS name, c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
                    AND n.nspname <> 'information_schema' AND n.nspname NOT LIKE 'pg\\_%') tables
            """
        ).asList.map(\.asList)
        identifiers = Dictionary(tables.map { ($0[0].plainText.string, $0[1].wholeNumber ?? 0) }) { first, _ in first }
        return tables.map { $0[0].plainText.string }
    }

    func table(named name: String) throws -> any StoredTable {
        // A table that a write has made anew has another identifier.
        if let table = try identifiers[name].flatMap({ try PostgresTable(describing: $0, named: name, in: self) }) {
            return table
        }
        _ = try tableNames()
        guard let table = try identifiers[name].flatMap({ try PostgresTable(describing: $0, named: name, in: self) })
        else {
            throw Diagnostic("\(address.shown) has no table `\(name)` on its search path", cause: .database)
        }
        return table
    }

    func identity() throws -> String {
        // Some hosts keep the cluster's identifier to themselves.
        let isKnown = try connection().json("SELECT to_json(has_function_privilege('pg_control_system()', 'EXECUTE'))")
            .isTrue
        let cluster: SQL =
            isKnown ? "(SELECT system_identifier FROM pg_control_system())" : "inet_server_addr(), inet_server_port()"
        return try connection().json(
            "SELECT to_json(concat_ws(' ', 'postgres', \(cluster), oid, datname)) FROM pg_database WHERE datname = current_database()"
        ).plainText.string
    }

    func store(named name: String) throws -> (any RowStore)? { try PostgresStore(named: name, in: self) }

    /// Foreign keys are judged at the end of a statement.
    func reinsert(_ parts: [(store: any RowStore, images: [Value])]) throws {
        let insertions: [SQL] = parts.enumerated().compactMap { number, part in
            (part.store as? PostgresStore).map { "\(name: "part \(number)") AS (\($0.reinsertion(of: part.images)))" }
        }
        try connection().run("WITH \(insertions.commaSeparated) SELECT")
    }

    func changedRowCount() throws -> Int {
        try connection().json("SELECT to_json(sum(n_tup_ins + n_tup_upd + n_tup_del)) FROM pg_stat_xact_user_tables")
            .wholeNumber ?? 0
    }

    func newTable(named name: String) throws -> any StoredTable { try PostgresTable(new: name, in: self) }
}
