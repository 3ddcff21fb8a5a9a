import DocBase
import DocCore
import DocDatabase
import DocSource

final class PostgresTable: SQLTable {
    let name: String
    let exists: Bool
    let reference: SQL
    private(set) var primaryKey: [String] = []
    private(set) var foreignKeys: [ForeignKey] = []
    private(set) var columns: [PostgresColumn] = []
    /// Its rows have places. With `takesCopy`, `COPY` writes to it as `INSERT` would.
    private var isStored: Bool = true
    private(set) var takesCopy: Bool = true
    /// Other tables inherit from it, and its primary key does not hold for their rows.
    private var hasHeirs: Bool = false
    private var storedName: String = ""
    private var identifier: Int = 0
    unowned let backend: PostgresBackend

    private init(_ name: String, reference: SQL, exists: Bool, in backend: PostgresBackend) {
        self.name = name
        self.reference = reference
        self.exists = exists
        self.backend = backend
    }

    convenience init(new name: String, in backend: PostgresBackend) throws {
        self.init(name, reference: "\(name: try Self.fitting(name))", exists: false, in: backend)
    }

    /// Nil if there is none with that identifier.
    convenience init?(describing identifier: Int, named name: String, in backend: PostgresBackend) throws {
        let about = try backend.connection().json(Self.description(of: identifier))
        guard let reference = about["reference"]?.string else { return nil }
        self.init(name, reference: "\(trusted: reference)", exists: true, in: backend)
        (isStored, takesCopy) = (about["stored"]?.isTrue == true, about["copies"]?.isTrue == true)
        (hasHeirs, storedName, self.identifier) = (
            about["heirs"]?.isTrue == true, about["name"]?.string ?? "", identifier
        )
        let described = (about["columns"]?.asList ?? []).map(\.asList)
        columns = described.map { row in
            PostgresColumn(
                name: row[0].plainText.string,
                family: PostgresColumn.family(
                    base: row[1].plainText.string, category: row[2].plainText.string, comparesBytes: row[3].isTrue),
                type: row[4].plainText.string, isNullable: !row[5].isTrue, hasDefault: row[6].isTrue,
                isIndexed: row[7].isTrue,
                element: PostgresColumn.family(
                    base: String(row[1].plainText.string.dropFirst()), category: "", comparesBytes: true),
                memberNames: row[9].asList.compactMap(\.string), base: row[1].plainText.string,
                hasModifiers: row[10].isTrue,
                order: row[2].string == "E"
                    ? PostgresColumn.enumeration(
                        named: row[1].plainText.string, labels: row[11].asList.compactMap(\.string))
                    : row[1].string == "interval" ? Interval.type : nil)
        }
        primaryKey = described.filter { !$0[8].isNull }.sorted { Order.compare($0[8], $1[8]) < 0 }.compactMap {
            $0[0].string
        }
        if columns.map(\.name) == [Self.placeholder] { columns = [] }
        foreignKeys = (about["foreign"]?.asList ?? []).map { $0.asList.map(\.plainText.string) }.map {
            ForeignKey(column: $0[0], table: $0[1], targetColumn: $0[2])
        }
    }

    private static func description(of table: Int) -> SQL {
        """
        SELECT json_build_object('reference', r.oid::regclass::text, 'stored', r.relkind IN ('r', 'p'),
            'name', \(PostgresStore.storedName(of: "r.oid")), 'heirs', r.relkind = 'r' AND r.relhassubclass,
            'copies', r.relkind IN ('r', 'p') AND NOT r.relrowsecurity AND NOT r.relhasrules,
            'columns', (SELECT json_agg(json_build_array(a.attname, b.typname, b.typcategory,
                    coalesce((SELECT collisdeterministic FROM pg_collation WHERE oid = a.attcollation), true),
                    format_type(a.atttypid, a.atttypmod),
                    a.attnotnull AND r.relkind = 'r' AND NOT r.relhassubclass
                        AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = r.oid AND contype = 'n' AND conkey[1] = a.attnum AND NOT convalidated),
                    a.atthasdef OR a.attidentity <> '' OR t.typdefault IS NOT NULL OR r.relkind = 'v',
                    EXISTS (SELECT FROM pg_index WHERE indrelid = r.oid AND indkey[0] = a.attnum AND indpred IS NULL),
                    (SELECT array_position(conkey, a.attnum) FROM pg_constraint WHERE conrelid = r.oid AND contype = 'p'),
                    (SELECT json_agg(attname) FROM pg_attribute WHERE attrelid = b.typrelid AND attnum > 0),
                    a.atttypmod <> -1 OR t.typtype = 'd', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = b.oid))
                    ORDER BY a.attnum)
                FROM pg_attribute a, LATERAL (SELECT * FROM pg_type WHERE oid = a.atttypid OFFSET 0) t,
                    LATERAL (WITH RECURSIVE under AS (SELECT t.oid, t.typname, t.typcategory, t.typbasetype, t.typrelid
                            UNION ALL SELECT p.oid, p.typname, p.typcategory, p.typbasetype, p.typrelid FROM pg_type p, under WHERE p.oid = under.typbasetype)
                        SELECT * FROM under WHERE typbasetype = 0) b
                WHERE a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped),
            'foreign', (SELECT json_agg(json_build_array(
                    (SELECT attname FROM pg_attribute WHERE attrelid = r.oid AND attnum = k.conkey[1]),
                    (SELECT \(PostgresBackend.collectionName) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = k.confrelid),
                    (SELECT attname FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = k.confkey[1])) ORDER BY k.conkey)
                FROM pg_constraint k WHERE k.conrelid = r.oid AND k.contype = 'f' AND cardinality(k.conkey) = 1 AND k.conparentid = 0))
        FROM pg_class r WHERE r.oid = \(table)
        """
    }

    /// The server would cut a longer name short in silence.
    private static func fitting(_ name: String) throws -> String {
        guard name.utf8.count <= 63 else {
            throw Diagnostic("a name in PostgreSQL has at most 63 bytes, and \(Value(name).brief) has more")
        }
        return name
    }

    var columnNames: [String]? { columns.isEmpty ? nil : columns.map(\.name) }
    var mayGrow: Bool { backend.work.duration == .migration }
    var addsKeyLast: Bool { true }

    /// The columns that tell a row from the others, each with its type.
    var identityColumns: [(name: String, type: String)] {
        guard primaryKey.isEmpty || hasHeirs else { return primaryKey.compactMap(column).map { ($0.name, $0.type) } }
        return isStored ? [("tableoid", "oid"), ("ctid", "tid")] : []
    }

    var identity: [SQLOutput] { identityColumns.map { SQLOutput("\(name: $0.name)", .text) } }

    func column(_ name: String) -> PostgresColumn? { columns.first { $0.name.utf8.elementsEqual(name.utf8) } }

    func makesValue(of field: String) -> Bool { column(field)?.hasDefault == true }

    func field(at path: [String]) -> (any SQLField)? {
        let holdsUnicode = (try? backend.connection())?.setting("server_encoding") == "UTF8"
        return column(path[0]).flatMap {
            PostgresField($0, members: Array(path.dropFirst()), holdsUnicode: holdsUnicode)
        }
    }

    func fetch(_ selection: Selection) throws -> Fetch {
        let select = try SQLSelect(selection, from: self)
        return Fetch {
            select.sql.description(limit: 200) { "$\($0)" }
        } open: { [backend] in
            let connection = try backend.connection()
            return try selection.isReadWhole
                ? PostgresReply(select, on: connection)
                : PostgresCursor(select, expectedCount: selection.expectedCount, on: connection)
        }
    }

    func unorderedType(of name: String) -> String? { column(name).flatMap { $0.isOrdered ? nil : $0.type } }

    func indexes() throws -> [(field: String, name: String, reference: SQL)] {
        try backend.connection().json(
            """
            SELECT json_agg(json_build_array(a.attname, c.relname, c.oid::regclass::text) ORDER BY c.relname)
            FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[0]
            WHERE i.indnatts = 1 AND i.indrelid = \(identifier)
            """
        ).asList.map { $0.asList.map(\.plainText.string) }.map { ($0[0], $0[1], "\(trusted: $0[2])") }
    }

    func stores(in ledger: Ledger) throws -> [any RowStore] {
        var (names, stores): ([String], [any RowStore]) = ([storedName], [])
        while stores.count < names.count, case let store = try ledger.store(named: names[stores.count]) {
            stores.append(store)
            names += (store as? PostgresStore)?.heirs.filter { !names.contains($0) } ?? []
        }
        return stores
    }

    func typeName(for guess: ColumnGuess) throws -> SQL {
        _ = try Self.fitting(guess.name)
        return "\(trusted: Self.column(for: guess).type)"
    }

    private static func column(for guess: ColumnGuess) -> PostgresColumn {
        switch guess.form {
        case .bool: PostgresColumn(name: guess.name, family: .bool, type: "boolean")
        case .integer: PostgresColumn(name: guess.name, family: .integer, type: "bigint")
        case .decimal: PostgresColumn(name: guess.name, family: .numeric, type: "numeric")
        case .text: PostgresColumn(name: guess.name, family: .text, type: "text")
        // jsonb would reorder members. Nothing is known of a column of nulls, and this takes any value.
        case .json, .unknown: PostgresColumn(name: guess.name, family: .json, type: "json")
        }
    }

    func adding(_ guesses: [ColumnGuess], key: String?) -> PostgresTable {
        let grown = PostgresTable(name, reference: reference, exists: true, in: backend)
        (grown.primaryKey, grown.isStored, grown.takesCopy) = (primaryKey, isStored, takesCopy)
        (grown.columns, grown.hasHeirs) = (columns + guesses.map(Self.column), hasHeirs)
        return grown
    }
}
