import DocBase
import DocCore
import DocDatabase
import DocSource

/// A table's own rows, without those of its heirs, as images: lists of the texts that the cells print as.
/// An identity is a row's table and its place there.
final class PostgresStore: RowStore {
    let name: String
    let storedName: String
    let layout: String
    let columns: [String]
    let hidesRows: Bool
    let parents: [String]
    let links: [Link]
    /// Their stored names.
    let heirs: [String]
    private let types: [String]
    private let defaults: [String?]
    private let keys: [Int]
    /// Its letter in pg_class.
    private let kind: String
    /// The bits of `tgtype` that its triggers have; all of them if it has a rule.
    private let events: Int
    private unowned let backend: PostgresBackend

    init?(named storedName: String, in backend: PostgresBackend) throws {
        let about = try backend.connection().json(Self.description(of: storedName))
        guard let name = about["name"]?.string else { return nil }
        func texts(_ list: Value?) -> [String] { list?.asList.compactMap(\.string) ?? [] }
        let described = (about["columns"]?.asList ?? []).map(\.asList)
        (self.name, self.storedName, self.backend, kind) = (name, storedName, backend, about["kind"]?.string ?? "")
        (columns, types) = (described.compactMap { $0[0].string }, described.compactMap { $0[1].string })
        defaults = described.map { $0[2].string }
        layout = Value.list(described.map { .list(Array($0.prefix(2))) }).json.string
        keys = described.indices.filter { described[$0][3].isTrue }
        (hidesRows, events) = (about["hides"]?.isTrue == true, about["events"]?.wholeNumber ?? 0)
        (parents, heirs) = (texts(about["parents"]), texts(about["heirs"]))
        let actions: [String: Link.Action] = ["c": .cascade, "n": .setNull, "d": .setDefault]
        links = (about["links"]?.asList ?? []).map(\.asList).map {
            var link = Link(
                child: $0[0].plainText.string, columns: texts($0[1]), targets: texts($0[2]),
                onDelete: actions[$0[3].plainText.string] ?? .none, onUpdate: actions[$0[4].plainText.string] ?? .none)
            if !$0[5].isNull { link.resetColumns = texts($0[5]) }
            return link
        }
    }

    static func storedName(of table: SQL) -> SQL {
        "(SELECT format('%I.%I', nspname, relname) FROM pg_class s JOIN pg_namespace ON pg_namespace.oid = s.relnamespace WHERE s.oid = \(table))"
    }

    private static func description(of name: String) -> SQL {
        func names(_ numbers: SQL, of table: SQL) -> SQL {
            "(SELECT json_agg(attname ORDER BY array_position(\(numbers), attnum)) FROM pg_attribute WHERE attrelid = \(table) AND attnum = ANY (\(numbers)))"
        }
        // `confdelsetcols` is new in version 15, so it is reached by its name.
        return """
            SELECT json_build_object('name', \(PostgresBackend.collectionName), 'kind', c.relkind,
                'hides', NOT (has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')) OR row_security_active(c.oid),
                'events', CASE WHEN EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid) THEN 255 ELSE
                    (SELECT bit_or(tgtype) FROM pg_trigger WHERE tgrelid = ANY (tree) AND NOT tgisinternal AND tgenabled IN ('O', 'A')) END,
                'columns', (SELECT json_agg(json_build_array(attname, format_type(atttypid, atttypmod),
                        (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = c.oid AND adnum = attnum),
                        EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND attnum = ANY (conkey))) ORDER BY attnum)
                    FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''),
                'heirs', (SELECT json_agg(\(storedName(of: "inhrelid"))) FROM pg_inherits WHERE inhparent = c.oid AND c.relkind <> 'p'),
                'parents', (SELECT json_agg(\(storedName(of: "confrelid"))) FROM pg_constraint WHERE conrelid = ANY (tree) AND contype = 'f'),
                'links', (SELECT json_agg(json_build_array(\(storedName(of: "k.conrelid")), \(names("k.conkey", of: "k.conrelid")),
                        \(names("k.confkey", of: "k.confrelid")), k.confdeltype, k.confupdtype,
                        (SELECT json_agg(attname) FROM pg_attribute WHERE attrelid = k.conrelid AND to_jsonb(k) -> 'confdelsetcols' @> to_jsonb(attnum)))
                        ORDER BY k.oid)
                    FROM pg_constraint k WHERE k.contype = 'f' AND k.conparentid = 0
                        AND (k.confrelid = ANY (tree) OR k.confrelid IN (SELECT relid FROM pg_partition_ancestors(c.oid)))))
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
                LATERAL (SELECT c.oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)) AS tree) t
            WHERE n.nspname = (parse_ident(\(text: name)))[1]::name AND c.relname = (parse_ident(\(text: name)))[2]::name
            """
    }

    var hasKey: Bool { !keys.isEmpty }
    /// The rows of a partitioned table are those of its partitions.
    var reference: SQL { kind == "p" ? "\(trusted: storedName)" : "ONLY \(trusted: storedName)" }
    static var identity: [SQLOutput] { [SQLOutput("t.tableoid", .text), SQLOutput("t.ctid", .text)] }
    var image: [SQLOutput] { columns.map { SQLOutput("t.\(name: $0)", .text) } }

    func hindrance(to change: RowJournal.Change) -> Hindrance? {
        guard kind == "r" || kind == "p" else { return .holdsNoRows(kind == "f" ? "a foreign table" : "a view") }
        let (insert, delete, update) = (4, 8, 16)
        // An update may move a row to another partition.
        let watched = change != .updated ? insert | delete : kind == "p" ? insert | delete | update : update
        return events & watched == 0 ? nil : .trigger
    }

    /// A table `v` with the columns `item` and `n`, which counts from 1.
    private func numbered(_ items: [Value]) -> SQL {
        "jsonb_array_elements(\(value: .list(items))) WITH ORDINALITY AS v(item, n)"
    }

    private func isThatRow(_ table: SQL) -> SQL {
        "\(table).ctid = (v.item ->> 1)::tid AND \(table).tableoid = (v.item ->> 0)::oid"
    }

    /// The cell at a position of an image that starts at `offset` in the item.
    private func cell(_ position: Int, offset: Int = 0) -> SQL {
        "(v.item ->> \(position + offset))::\(trusted: types[position])"
    }

    /// Some types have no `=`, and that of others passes over differences.
    private func spelling(_ cells: [SQL]) -> SQL {
        "ARRAY[\(cells.map { "(\($0))::text COLLATE \"C\"" }.commaSeparated)]::text[]"
    }

    func forEachReferrer(
        to identities: [Value], in child: any RowStore, by link: Link, visit: (Int, Value, Value) throws -> Void
    ) throws {
        guard let child = child as? PostgresStore else { return }
        let refers: [SQL] = zip(link.targets, link.columns).map { "p.\(name: $0) = t.\(name: $1)" }
        let select = SQLSelect(lists: [[SQLOutput("v.n - 1", .number)], Self.identity, child.image]) {
            "SELECT \($0) FROM \(numbered(identities)) JOIN \(reference) p ON \(isThatRow("p")) JOIN \(child.reference) t ON \(refers.allHold)"
        }
        try backend.connection().forEachRow(of: select) { try visit($0[0].asList[0].wholeNumber ?? 0, $0[1], $0[2]) }
    }

    func defaultCell(of column: String) throws -> Value {
        guard let position = columns.firstIndex(of: column), let expression = defaults[position] else { return .null }
        return try backend.connection().json(
            "SELECT to_json((\(trusted: expression))::\(trusted: types[position])::text)")
    }

    func locate(_ images: [Value]) throws -> [Value?] {
        let (own, given) = (spelling(image.map(\.sql)), spelling(columns.indices.map { cell($0) }))
        let select = SQLSelect(lists: [[SQLOutput("v.n - 1", .number)], Self.identity]) { outputs in
            guard !hasKey else {
                let tests: [SQL] = keys.map { "t.\(name: columns[$0]) = \(cell($0))" } + ["\(own) = \(given)"]
                return "SELECT \(outputs) FROM \(numbered(images)) JOIN \(reference) t ON \(tests.allHold)"
            }
            // Rows that are alike are paired in turn.
            return """
                WITH given AS MATERIALIZED (SELECT n, \(given) AS cells FROM \(numbered(images)))
                SELECT \(outputs) FROM (SELECT *, row_number() OVER (PARTITION BY cells) AS turn FROM given) v
                JOIN (SELECT *, row_number() OVER (PARTITION BY cells) AS turn FROM (SELECT t.tableoid, t.ctid, \(own) AS cells FROM \(reference) t) t
                    WHERE cells IN (SELECT cells FROM given)) t USING (cells, turn)
                """
        }
        var found: [Value?] = images.map { _ in nil }
        try backend.connection().forEachRow(of: select) { found[$0[0].asList[0].wholeNumber ?? 0] = $0[1] }
        return found
    }

    private func run(_ write: SQL, reaching count: Int) throws {
        guard try backend.connection().count(of: write) == count else {
            throw RowsHaveChanged("the database has passed over some rows of \(name)")
        }
    }

    func remove(_ identities: [Value]) throws {
        try run(
            "DELETE FROM \(reference) t USING \(numbered(identities)) WHERE \(isThatRow("t"))",
            reaching: identities.count)
    }

    /// A unique index is checked after each row, so one may have to wait until another has freed its value.
    func restore(_ rows: [RowChange]) throws {
        guard try conflict(inRestoring: rows) != nil else { return }
        var waiting = rows
        while let first = waiting.first {
            let left = try waiting.filter { try conflict(inRestoring: [$0]) != nil }
            if left.count == waiting.count, let failure = try conflict(inRestoring: [first]) { throw failure }
            waiting = left.reversed()
        }
    }

    /// Nil if they have been restored.
    private func conflict(inRestoring rows: [RowChange]) throws -> Diagnostic? {
        let connection = try backend.connection()
        try connection.run("SAVEPOINT restoring")
        do { try overwrite(rows) } catch let failure as Diagnostic where failure.obstacle == .rule {
            try connection.run("ROLLBACK TO restoring; RELEASE restoring")
            return failure
        }
        try connection.run("RELEASE restoring")
        return nil
    }

    private func overwrite(_ rows: [RowChange]) throws {
        guard case let cells = rows.changedCells, !cells.isEmpty else { return }
        let assignments: [SQL] = cells.map { "\(name: columns[$0]) = \(cell($0, offset: 2))" }
        let items = rows.map { Value.list($0.identity.asList + $0.old.asList) }
        try run(
            "UPDATE \(reference) t SET \(assignments.commaSeparated) FROM \(numbered(items)) WHERE \(isThatRow("t"))",
            reaching: rows.count)
    }

    func reinsertion(of images: [Value]) -> SQL {
        """
        INSERT INTO \(trusted: storedName) (\(columns.map { "\(name: $0)" }.commaSeparated)) OVERRIDING SYSTEM VALUE \
        SELECT \(columns.indices.map { cell($0) }.commaSeparated) FROM \(numbered(images))
        """
    }
}
