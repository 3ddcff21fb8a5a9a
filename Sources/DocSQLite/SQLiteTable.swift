import DocBase
import DocCore
import DocDatabase
import DocSource

#if canImport(FoundationEssentials)
    import struct FoundationEssentials.Data
#else
    import struct Foundation.Data
#endif

final class SQLiteTable: SQLTable {
    let name: String
    let exists: Bool
    private(set) var primaryKey: [String] = []
    private(set) var foreignKeys: [ForeignKey] = []
    private(set) var columns: [SQLiteColumn] = []
    /// The columns that tell a row from the others.
    private(set) var identityNames: [String] = []
    unowned let backend: SQLiteBackend
    private(set) var isView: Bool = false
    private(set) var isVirtual: Bool = false
    /// A table may say that a conflict replaces the other row, or drops the change in silence.
    private var hasConflictClause: Bool = false
    /// Whether the file has it already, with its columns.
    private var holdsRows: Bool = false

    private init(_ name: String, exists: Bool, in backend: SQLiteBackend) {
        self.name = name
        self.exists = exists
        self.backend = backend
    }

    convenience init(new name: String, in backend: SQLiteBackend) {
        self.init(name, exists: false, in: backend)
    }

    convenience init(describing name: String, in backend: SQLiteBackend) throws {
        self.init(name, exists: true, in: backend)
        let connection = try backend.connection()
        let about = try connection.rows(
            "SELECT type = 'view', wr, strict, type = 'table' FROM pragma_table_list(\(text: name)) WHERE schema = 'main'"
        )
        let (isView, lacksRowID, isOrdinary) = (
            about.first?[0].isTrue == true, about.first?[1].isTrue == true, about.first?[3].isTrue == true
        )
        let indexes = try connection.rows(
            "SELECT i.name, l.origin FROM pragma_index_list(\(text: name)) l, pragma_index_info(l.name) i WHERE i.seqno = 0 AND NOT l.partial"
        )
        let described = try connection.rows(
            "SELECT name, type, \"notnull\", dflt_value IS NOT NULL OR hidden, pk, hidden FROM pragma_table_xinfo(\(text: name)) WHERE hidden <> 1"
        )
        let isUTF8 = try connection.rows("PRAGMA encoding").first?[0].string == "UTF-8"
        primaryKey = described.filter { $0[4].isTrue }.sorted { Order.compare($0[4], $1[4]) < 0 }.compactMap {
            $0[0].string
        }
        let keyIsRowID = primaryKey.count == 1 && isOrdinary && !indexes.contains { $0[1].string == "pk" }
        columns = described.map { row in
            var column = SQLiteColumn(
                row[0].plainText.string, type: row[1].plainText.string, isStrict: about.first?[2].isTrue == true)
            column.isGenerated = row[5].isTrue
            column.hasDefault = row[3].isTrue
            column.traits.isIndexed = indexes.contains { $0[0].string == column.name }
            let collation = isOrdinary ? Self.collation(of: column.name, in: name, on: connection) : nil
            column.foldsText = collation == "NOCASE"
            column.isForeign = collation != "BINARY" && !column.foldsText
            if !isOrdinary, column.traits.kinds.contains(.text) { column.traits.kinds.insert(.number) }
            if row[2].isTrue, isOrdinary { column.traits.kinds.remove(.null) }
            if !isUTF8, column.traits.kinds.contains(.text) { column.traits.kinds = [.null, .other] }
            if keyIsRowID, row[4].isTrue { (column.traits.kinds, column.hasDefault) = (.number, true) }
            return column
        }
        if columns.map(\.name) == [Self.placeholder] { columns = [] }
        let rowID = ["rowid", "_rowid_", "oid"].first { alias in !columns.contains { $0.name.lowercased() == alias } }
        (self.isView, isVirtual) = (isView, !isView && !isOrdinary)
        hasConflictClause = try !connection.rows(
            "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = \(text: name) AND sql LIKE '%CONFLICT%'"
        ).isEmpty
        identityNames = isView ? [] : lacksRowID || keyIsRowID ? primaryKey : rowID.map { [$0] } ?? primaryKey
        foreignKeys = try Self.foreignKeys(of: name, on: connection)
    }

    private static func collation(of column: String, in table: String, on connection: SQLiteConnection) -> String? {
        var name: CString?
        _ = connection.library.sqlite3_table_column_metadata(
            connection.handle, nil, table, column, nil, &name, nil, nil, nil)
        return name.map { String(cString: $0).uppercased() }
    }

    private static func foreignKeys(of table: String, on connection: SQLiteConnection) throws -> [ForeignKey] {
        try connection.rows(
            """
            SELECT f."from", t.name, c.name FROM pragma_foreign_key_list(\(text: table)) f
            JOIN sqlite_schema t ON t.type = 'table' AND t.name = f."table" COLLATE NOCASE
            JOIN pragma_table_info(t.name) c ON iif(f."to" IS NULL, c.pk = 1, c.name = f."to" COLLATE NOCASE)
            GROUP BY f.id HAVING count(*) = 1
            """
        ).map {
            ForeignKey(
                column: $0[0].plainText.string, table: $0[1].plainText.string, targetColumn: $0[2].plainText.string)
        }
    }

    var reference: SQL { "\(name: name)" }
    var columnNames: [String]? { columns.isEmpty ? nil : columns.map(\.name) }
    var identity: [SQLOutput] { identityNames.map { SQLOutput("\(name: $0)", .identity) } }
    var mayGrow: Bool { backend.work.duration == .migration }
    var addsKeyLast: Bool { false }

    private func column(_ name: String) -> SQLiteColumn? { columns.first { $0.name.utf8.elementsEqual(name.utf8) } }

    func makesValue(of field: String) -> Bool { column(field)?.hasDefault == true }

    func field(at path: [String]) -> (any SQLField)? { path.count == 1 ? column(path[0]) : nil }

    func fetch(_ selection: Selection) throws -> Fetch {
        let select = try SQLSelect(selection, from: self)
        return Fetch {
            select.sql.description(limit: 200) { _ in "?" }
        } open: { [backend] in
            try SQLiteCursor(select, expectedCount: selection.expectedCount, on: backend.connection())
        }
    }

    func unorderedType(of name: String) throws -> String? {
        guard let column = column(name), column.role == .bytes else { return nil }
        // Sixteen bytes are ordered as the UUID that they stand for.
        let others: SQL =
            "SELECT 1 FROM (SELECT \(name: name) AS v FROM \(reference) LIMIT 1000) WHERE typeof(v) = 'blob' AND length(v) <> 16 LIMIT 1"
        return try backend.connection().rows(others).isEmpty ? nil : "BLOB"
    }

    func indexes() throws -> [(field: String, name: String, reference: SQL)] {
        try backend.connection().rows(
            "SELECT i.name, l.name FROM pragma_index_list(\(text: name)) l, pragma_index_info(l.name) i GROUP BY l.name HAVING count(*) = 1"
        ).map { ($0[0].plainText.string, $0[1].plainText.string, "\(name: $0[1].plainText.string)") }
    }

    // MARK: Images

    func stores(in ledger: Ledger) throws -> [any RowStore] { [try ledger.store(named: name)] }

    func forEachImage(
        of rows: [RowUpdate], setting names: [String], in store: any RowStore, visit: (RowChange) throws -> Void
    ) throws {
        guard let store = store as? SQLiteStore else { return }
        let (columns, positions) = (
            try names.compactMap(column).map(asFilled), names.compactMap(store.columns.firstIndex)
        )
        let select = SQLSelect(lists: [store.image]) { "SELECT \($0) FROM \(reference) WHERE \(isThatRow)" }
        try backend.connection().forEachRow(of: select, count: rows.count) {
            rows[$0].identity.asList
        } visit: {
            row, parts in
            var new = positions.isEmpty ? [] : parts[0].asList
            for (index, position) in positions.enumerated() {
                new[position] = try stored(rows[row].cells[index], in: columns[index])
            }
            try visit(RowChange(identity: rows[row].identity, old: parts[0], new: .list(new)))
        }
    }

    // MARK: Writes

    func typeName(for guess: ColumnGuess) -> SQL {
        switch guess.form {
        case .unknown: ""
        case .bool: "BOOLEAN"
        case .integer: "INTEGER"
        case .decimal(fitsDoubles: true): "NUMERIC"
        case .text: "TEXT"
        // The second word keeps SQLite from turning the text of a number into a number.
        case .json, .decimal: "JSON TEXT"
        }
    }

    func adding(_ guesses: [ColumnGuess], key: String?) -> SQLiteTable {
        let grown = SQLiteTable(name, exists: true, in: backend)
        (grown.identityNames, grown.foreignKeys, grown.isView) = (identityNames, foreignKeys, isView)
        grown.hasConflictClause = hasConflictClause
        grown.holdsRows = exists && !columns.isEmpty
        grown.columns = columns + guesses.map { SQLiteColumn($0.name, type: typeName(for: $0).text { _ in "" }) }
        return grown
    }

    func write(_ statement: SQL) -> Write {
        Write {
            statement.description { _ in "?" }
        } send: { [backend] in
            try backend.connection().run(statement)
            return []
        }
    }

    /// It also overrides the clauses within triggers, so it is said only where it is needed.
    private var orAbort: SQL { hasConflictClause ? " OR ABORT" : "" }

    var isThatRow: SQL { identityNames.map { "\(name: $0) = \(value: .null)" }.joined(by: " AND ") }

    func deletion(of identities: [Value], isFirst: Bool) -> Write {
        // An earlier row may have taken it along.
        let remains: SQL = "SELECT 1 FROM \(reference) WHERE \(isThatRow)"
        return repeated("DELETE FROM \(reference) WHERE \(isThatRow)", count: identities.count, failsIfFound: remains) {
            identities[$0].asList
        }
    }

    func update(_ names: [String], in rows: [RowUpdate], takeStored: ((Int, Value) -> Void)?) throws -> [Write] {
        let assignments: [SQL] = names.map { "\(name: $0) = \(value: .null)" }
        let columns = try names.compactMap(column).map(asFilled)
        return [
            repeated(
                "UPDATE\(orAbort) \(reference) SET \(assignments.commaSeparated) WHERE \(isThatRow)", count: rows.count,
                returning: takeStored != nil
            ) { row, parts in
                takeStored?(rows[row].ordinal, parts[1])
            } values: {
                try zip(rows[$0].cells, columns).map(self.stored) + rows[$0].identity.asList
            }
        ]
    }

    func insertion(of documents: ArraySlice<Value>, into names: [String], returning: Bool, imaging: Imaging?) throws
        -> [Write]
    {
        let (columns, reader) = (try names.compactMap(column).map(asFilled), CellReader(columns: names))
        let values: SQL =
            names.isEmpty
            ? "DEFAULT VALUES"
            : "(\(names.map { "\(name: $0)" }.commaSeparated)) VALUES (\(names.map { _ in "\(value: .null)" }.commaSeparated))"
        var cells = names.map { _ in Value.null }
        return [
            repeated(
                "INSERT\(orAbort) INTO \(reference) \(values)", count: documents.count, returning: returning,
                image: (imaging?.store as? SQLiteStore)?.image
            ) {
                imaging?.take($1[0])
            } values: {
                position in
                let own = reader.cells(of: documents[documents.startIndex + position])
                for index in cells.indices { cells[index] = try self.stored(own[index] ?? .null, in: columns[index]) }
                return cells
            }
        ]
    }

    /// Any column may hold bytes, as GRDB's UUIDs are. Whether a string stands for those goes by the values that are
    /// there, or else by those that the column refers to.
    private func asFilled(_ column: SQLiteColumn) throws -> SQLiteColumn {
        guard holdsRows, column.role == .plain || column.role == .bytes else { return column }
        let places =
            [(name, column.name)] + foreignKeys.filter { $0.column == column.name }.map { ($0.table, $0.targetColumn) }
        for (table, name) in places {
            // A column that is yet to be added is no name here.
            // Passing over nulls may take a whole scan, which only a column with no declared type is worth.
            let known: SQL = column.affinity == .none && column.role == .plain ? " WHERE v IS NOT NULL" : ""
            let found = try? backend.connection().rows(
                "SELECT DISTINCT typeof(v) FROM (SELECT v FROM (SELECT t.\(name: name) AS v FROM \(name: table) t)\(known) LIMIT 1000) WHERE v >= ''"
            )
            guard let types = found?.map({ $0[0].plainText.string }), !types.isEmpty else { continue }
            var filled = column
            filled.role = types.count > 1 ? .textOrBytes : types[0] == "blob" ? .bytes : .plain
            return filled
        }
        return column
    }

    private func stored(_ value: Value, in column: SQLiteColumn) throws -> Value {
        guard column.role != .json else {
            if value.kind == .number, column.affinity != .none { try requireExact(value, in: column) }
            return value.isNull ? .null : .string(value.json)
        }
        let plain = try scalar(value, for: column.name)
        if column.role != .plain, column.role != .bool, plain.typed?.form == .uuid {
            return Value(members: ["blob": plain.untyped])
        }
        if column.role == .bytes, let bytes = plain.text?.base64FromUUID {
            return Value(members: ["blob": Value(bytes)])
        }
        if column.role == .textOrBytes, plain.kind == .string, plain.string.flatMap({ Data(base64Encoded: $0) }) != nil
        {
            throw Diagnostic(
                "the column `\(column.name)` of \(name) holds both text and bytes, and \(plain.brief) could be either",
                hint: "make this change in SQL")
        }
        if column.role == .bytes, plain.kind == .string { return Value(members: ["blob": plain]) }
        // SQLite would spell it with only 15 digits.
        if plain.kind == .number, column.affinity == .text { return .string(plain.json) }
        try requireExact(plain, in: column)
        return plain
    }

    private func requireExact(_ value: Value, in column: SQLiteColumn) throws {
        guard column.alters(value) else { return }
        throw Diagnostic(
            value.numeral == nil
                ? "SQLite would store \(value.brief) as a number in the column `\(column.name)`"
                : "SQLite would lose digits of \(value.brief) in the column `\(column.name)`",
            hint: value.kind == .number
                ? "round() it, or keep it in a column of the type TEXT"
                : "only a column of the type TEXT keeps it as it is")
    }

    /// One statement that runs once for each row of values. It fails if it changes no row, unless `failsIfFound` finds none.
    /// `take` gets the row's position, with its image and its document where those are wanted.
    private func repeated(
        _ sql: SQL, count: Int, returning: Bool = false, image: [SQLOutput]? = nil,
        take: @escaping (Int, [Value]) -> Void = { _, _ in }, failsIfFound: SQL? = nil,
        values: @escaping (Int) throws -> [Value]
    )
        -> Write
    {
        let text = {
            let statement = sql.text { _ in "?" }
            return (0..<count).map { row in
                statement + " -- "
                    + ((try? values(row))?.map(\.json.string).joined(separator: ", ") ?? "a value that does not fit")
            }.joined(separator: "\n")
        }
        return Write(text: text) { [self] in
            let connection = try backend.connection()
            let select = SQLSelect(lists: [image ?? []], documentOf: returning ? self : nil) {
                "\(sql) RETURNING \($0)"
            }
            let cursor = returning || image != nil ? try SQLiteCursor(select, on: connection) : nil
            let statement = try cursor?.statement ?? SQLiteStatement(sql, on: connection)
            let output = ByteBuffer()
            var made: [Value] = []
            let rows = ReadyRows(count: count, values: values)
            for row in 0..<count {
                if row & 1023 == 1023 {
                    try backend.work.monitor.report("writing to \(name)", done: row, of: count, .documents)
                }
                let cells = try rows.next()
                try statement.bind(cells)
                _ = try cursor?.read(about: .max / 2, into: output) ?? statement.step()
                statement.reset()
                if connection.library.sqlite3_changes(connection.handle) == 0, !isView {
                    guard let search = try failsIfFound.map({ try SQLiteStatement($0, on: connection) }) else {
                        throw skipped(1)
                    }
                    try search.bind(cells)
                    if try search.step() { throw skipped(1) }
                }
                if output.count > 0, case let parts = try select.parts(of: output) {
                    take(row, parts)
                    made += parts.dropFirst()
                }
                output.truncate()
            }
            return made
        }
    }
}
