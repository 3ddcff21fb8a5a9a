import DocCore
import DocDatabase
import DocSource

/// A table's rows as images: lists of its cells, which start with the rowid where that is no column.
final class SQLiteStore: RowStore {
    let columns: [String]
    let parents: [String]
    let links: [Link]
    let layout: String
    private let table: SQLiteTable
    private let hasRowID: Bool
    /// What its triggers run for, such as `UPDATE`.
    private let events: Set<String>

    init(_ table: SQLiteTable) throws {
        let (connection, name) = (try table.backend.connection(), table.name)
        self.table = table
        hasRowID = table.identityNames != table.primaryKey
        columns = (hasRowID ? table.identityNames : []) + table.columns.filter { !$0.isGenerated }.map(\.name)
        layout = Value.list(columns.map { Value($0) }).json.string
        let keys = try connection.rows(
            """
            SELECT c.name, p.name, f.id, f.on_delete, f.on_update,
                (SELECT name FROM pragma_table_xinfo(c.name) WHERE name = f."from" COLLATE NOCASE),
                (SELECT name FROM pragma_table_xinfo(p.name) WHERE iif(f."to" IS NULL, pk = f.seq + 1, name = f."to" COLLATE NOCASE))
            FROM sqlite_schema c, pragma_foreign_key_list(c.name) f JOIN sqlite_schema p ON p.name = f."table" COLLATE NOCASE
            WHERE c.type = 'table' AND p.type = 'table' AND \(text: name) IN (c.name, p.name) ORDER BY c.name, f.id, f.seq
            """
        ).map { $0.map(\.plainText.string) }
        parents = keys.filter { $0[0] == name }.map { $0[1] }
        let actions: [String: Link.Action] = ["CASCADE": .cascade, "SET NULL": .setNull, "SET DEFAULT": .setDefault]
        links = Dictionary(grouping: keys.filter { $0[1] == name }) { $0[0] + "\0" + $0[2] }.sorted { $0.key < $1.key }
            .map { _, parts in
                Link(
                    child: parts[0][0], columns: parts.map { $0[5] }, targets: parts.map { $0[6] },
                    onDelete: actions[parts[0][3]] ?? .none, onUpdate: actions[parts[0][4]] ?? .none)
            }
        let all = ["INSERT", "UPDATE", "DELETE"]
        events = Set(
            try connection.rows(
                "SELECT upper(sql) FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = \(text: name) COLLATE NOCASE"
            )
            .flatMap { row in
                let head = row[0].plainText.string.split { !$0.isLetter && $0 != "_" }.map(String.init).prefix {
                    $0 != "ON"
                }
                return head.contains(where: all.contains) ? all.filter(head.contains) : all
            })
    }

    var name: String { table.name }
    var storedName: String { table.name }
    var hasKey: Bool { !table.primaryKey.isEmpty }
    var image: [SQLOutput] { outputs(columns, of: name) }

    private func outputs(_ columns: [String], of table: String) -> [SQLOutput] {
        columns.map { SQLOutput("\(name: table).\(name: $0)", .identity) }
    }

    func hindrance(to change: RowJournal.Change) -> Hindrance? {
        if table.isView || table.isVirtual { return .holdsNoRows(table.isView ? "a view" : "a virtual table") }
        if table.identityNames.isEmpty { return .holdsNoRows("a table that hides its rowids") }
        return events.isDisjoint(with: change == .updated ? ["UPDATE"] : ["INSERT", "DELETE"]) ? nil : .trigger
    }

    func forEachReferrer(
        to identities: [Value], in child: any RowStore, by link: Link, visit: (Int, Value, Value) throws -> Void
    ) throws {
        guard let child = child as? SQLiteStore else { return }
        // With the parent on the left, its collation counts, as it does for the foreign key.
        let tests: [SQL] =
            table.identityNames.map { "p.\(name: $0) = \(value: .null)" }
            + zip(link.targets, link.columns).map { "p.\(name: $0) = c.\(name: $1)" }
        let select = SQLSelect(lists: [outputs(child.table.identityNames, of: "c"), outputs(child.columns, of: "c")]) {
            "SELECT \($0) FROM \(table.reference) p, \(child.table.reference) c WHERE \(tests.allHold)"
        }
        try table.backend.connection().forEachRow(of: select, count: identities.count) {
            identities[$0].asList
        } visit: {
            try visit($0, $1[0], $1[1])
        }
    }

    func isSameKey(_ old: Value, _ new: Value, in column: String) -> Bool {
        guard let text = old.text, let other = new.text,
            table.columns.contains(where: { $0.name == column && $0.foldsText })
        else { return Equality.exact.holds(old, new) }
        return text.elementsEqual(other) { $0.lowercased == $1.lowercased }
    }

    func defaultCell(of column: String) throws -> Value {
        let connection = try table.backend.connection()
        let expression = try connection.rows(
            "SELECT dflt_value FROM pragma_table_xinfo(\(text: name)) WHERE name = \(text: column)")
        var cell = Value.null
        let select = SQLSelect(lists: [[SQLOutput("\(trusted: expression.first?[0].string ?? "NULL")", .identity)]]) {
            "SELECT \($0)"
        }
        try connection.forEachRow(of: select, count: 1) { _ in
            []
        } visit: {
            cell = $1[0].asList[0]
        }
        return cell
    }

    func locate(_ images: [Value]) throws -> [Value?] {
        // `VACUUM` may change a rowid, so a primary key goes first.
        let keys = (hasKey ? table.primaryKey : table.identityNames).compactMap(columns.firstIndex)
        let cells = Array(columns.indices.dropFirst(hasRowID ? 1 : 0))
        let (own, given): ([SQL], [SQL]) = (
            cells.map { "\(name: columns[$0]) COLLATE BINARY" }, cells.map { _ in "\(value: .null)" }
        )
        let tests: [SQL] =
            keys.map { "\(name: columns[$0]) IS \(value: .null)" } + [
                "(\(own.commaSeparated)) IS (\(given.commaSeparated))"
            ]
        let select = SQLSelect(lists: [table.identity]) {
            "SELECT \($0) FROM \(table.reference) WHERE \(tests.allHold)"
        }
        var (found, taken): ([Value?], Set<Bytes>) = (images.map { _ in nil }, [])
        try table.backend.connection().forEachRow(of: select, count: images.count) { position in
            let image = images[position].asList
            return (keys + cells).map { image[$0] }
        } visit: { position, parts in
            if found[position] == nil, taken.insert(parts[0].json).inserted { found[position] = parts[0] }
        }
        return found
    }

    func remove(_ identities: [Value]) throws { _ = try table.deletion(of: identities, isFirst: true).send() }

    func restore(_ rows: [RowChange]) throws {
        guard case let cells = rows.changedCells, !cells.isEmpty else { return }
        let assignments: [SQL] = cells.map { "\(name: columns[$0]) = \(value: .null)" }
        try run(
            "UPDATE OR ABORT \(table.reference) SET \(assignments.commaSeparated) WHERE \(table.isThatRow)",
            count: rows.count
        ) {
            let old = rows[$0].old.asList
            return cells.map { old[$0] } + rows[$0].identity.asList
        }
    }

    func reinsert(_ images: [Value]) throws {
        // A row whose rowid has been given to another gets a new one.
        let values: [SQL] = columns.indices.map {
            $0 > 0 || !hasRowID
                ? "\(value: .null)"
                : "(SELECT \(value: .null) WHERE NOT EXISTS (SELECT 1 FROM \(table.reference) WHERE \(name: columns[0]) = ?1))"
        }
        try run(
            "INSERT OR ABORT INTO \(table.reference) (\(columns.map { "\(name: $0)" }.commaSeparated)) VALUES (\(values.commaSeparated))",
            count: images.count
        ) { images[$0].asList }
    }

    private func run(_ sql: SQL, count: Int, values: (Int) -> [Value]) throws {
        try table.backend.connection().forEachRow(of: SQLSelect(lists: []) { _ in sql }, count: count, values: values) {
            _, _ in
        }
    }
}
