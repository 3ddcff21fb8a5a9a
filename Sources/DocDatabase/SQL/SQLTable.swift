import DocCore

/// A table in SQL. What differs between databases is left to the type that conforms.
package protocol SQLTable: StoredTable {
    var name: String { get }
    /// As a statement names it.
    var reference: SQL { get }
    /// What tells a row from the others; empty for a view.
    var identity: [SQLOutput] { get }
    /// Whether a new field may add a column.
    var mayGrow: Bool { get }

    func field(at path: [String]) -> (any SQLField)?
    func typeName(for guess: ColumnGuess) throws -> SQL
    /// The same table, once it has these columns too.
    func adding(_ columns: [ColumnGuess], key: String?) -> Self

    func write(_ statement: SQL) -> Write
    func deletion(of identities: [Value]) throws -> [Write]
    func update(_ columns: [String], in rows: [(identity: Value, cells: [Value])]) throws -> [Write]
    /// A column that a document lacks becomes null.
    func insertion(of documents: ArraySlice<Value>, into columns: [String], returning: Bool) throws -> [Write]
    /// Whether the key of a new table is quicker to add after its rows.
    var addsKeyLast: Bool { get }
}

extension SQLTable {
    /// SQL has no table without columns. One that `create` has made has just this, until its first documents come.
    package static var placeholder: String { "docshell_placeholder" }

    package func traits(at path: [String]) -> FieldTraits? { field(at: path)?.traits }

    package func indexWrite(on path: [String], isWanted: Bool) throws -> Write {
        guard path.count == 1, columnNames?.contains(path[0]) == true else {
            throw Diagnostic("an index in SQL goes on a column, and \(name) has none called `\(Names.path(path))`")
        }
        let index = "docshell_\(name)_\(path[0])"
        return write(
            isWanted
                ? "CREATE INDEX IF NOT EXISTS \(name: index) ON \(reference) (\(name: path[0]))"
                : "DROP INDEX \(name: index)")
    }

    package func writes(for changes: Changes) throws -> [Write] {
        guard let columnNames else { return try creation(with: changes) }
        guard changes.renamed.isEmpty else {
            return changes.renamed.map { write("ALTER TABLE \(reference) RENAME COLUMN \(name: $0) TO \(name: $1)") }
        }
        let updates = changes.updated.map { update in
            // Every row has every column, so a field that goes becomes null.
            (
                update.identity,
                update.new.differences(from: update.old).filter { $1 != nil || update.old[$0]?.isNull == false }
            )
        }
        var survey = ColumnSurvey(known: columnNames)
        survey.note(changes.inserted)
        if let example = changes.example { survey.note(example) }
        for (_, fields) in updates { for (name, value) in fields { survey.note(value ?? .null, in: name) } }
        if let new = survey.guesses.first, !mayGrow { throw unknown(new.name, among: columnNames) }
        let grown = adding(survey.guesses, key: nil)
        let columns = try survey.guesses.map {
            write("ALTER TABLE \(reference) ADD COLUMN \(name: $0.name) \(try typeName(for: $0))")
        }
        let steps = try [
            changes.deleted.isEmpty ? [] : deletion(of: changes.deleted), grown.updates(updates),
            grown.insertions(changes),
        ]
        // Deleting first frees unique values, but among rows that refer to each other it might cascade to one that stays.
        let ownReferences = Set(foreignKeys.filter { $0.table == name }.map { Bytes($0.column) })
        let movesReferences = updates.contains { $1.contains { ownReferences.contains($0.name) } }
        return columns + (movesReferences ? steps.reversed() : steps).joined()
    }

    private func unknown(_ field: String, among columns: [String]) -> Diagnostic {
        Diagnostic(
            "the table \(name) has no column `\(field)`",
            hint: field.nearest(among: columns).map { "did you mean `\($0)`?" }
                ?? "to add the column, make this write inside a migration: migrate \"NAME\" { … }")
    }

    private func updates(_ updates: [(identity: Value, fields: [(name: Bytes, value: Value?)])]) throws -> [Write] {
        var (order, groups): ([[Bytes]], [[Bytes]: [(identity: Value, cells: [Value])]]) = ([], [:])
        for (identity, fields) in updates where !fields.isEmpty {
            let columns = fields.map(\.name)
            if groups[columns] == nil { order.append(columns) }
            groups[columns, default: []].append((identity, fields.map { $0.value ?? .null }))
        }
        return try order.flatMap { try update($0.map(\.string), in: groups[$0] ?? []) }
    }

    /// A field that is left out takes its column's default, so runs of documents that leave out the same ones go together.
    private func insertions(_ changes: Changes) throws -> [Write] {
        let (all, documents) = (columnNames ?? [], changes.inserted)
        let defaulted = all.filter(makesValue)
        let reader = CellReader(columns: defaulted)
        var (writes, start, given): ([Write], Int, [Bool]) = ([], 0, [])
        for index in 0...documents.count where !documents.isEmpty {
            let own =
                index == documents.count || defaulted.isEmpty
                ? [] : reader.cells(of: documents[index]).map { $0 != nil }
            if index == documents.count || (index > 0 && own != given) {
                let omitted = zip(defaulted, given).filter { !$1 }.map(\.0)
                writes += try insertion(
                    of: documents[start..<index], into: all.filter { !omitted.contains($0) },
                    returning: changes.wantsInserted)
                start = index
            }
            given = own
        }
        return writes
    }

    private func creation(with changes: Changes) throws -> [Write] {
        var survey = ColumnSurvey(known: [])
        survey.note(changes.inserted)
        guard !survey.guesses.isEmpty else {
            guard changes.inserted.isEmpty else {
                throw Diagnostic("these documents have no fields, and a table needs a column")
            }
            return exists ? [] : [write("CREATE TABLE \(reference) (\(name: Self.placeholder) text)")]
        }
        let key = survey.key
        let columns: [SQL] = try survey.guesses.map {
            "\(name: $0.name) \(try typeName(for: $0))\($0.name == key && !addsKeyLast ? " PRIMARY KEY" : "" as SQL)"
        }
        let last = key.flatMap { addsKeyLast ? write("ALTER TABLE \(reference) ADD PRIMARY KEY (\(name: $0))") : nil }
        return try (exists ? [write("DROP TABLE \(reference)")] : []) + [
            write("CREATE TABLE \(reference) (\(columns.commaSeparated))")
        ]
            + adding(survey.guesses, key: key).insertions(changes) + [last].compactMap { $0 }
    }

    package func skipped(_ count: Int) -> Diagnostic {
        Diagnostic(
            "the database has passed over \(count.counted("row")) of \(name) that it was asked to change",
            hint: "a trigger, a rule or a row security policy may be the cause", cause: .database, obstacle: .rule)
    }

    /// A value for a column that holds no JSON.
    package func scalar(_ value: Value, for column: String) throws -> Value {
        guard case let plain = value.asCell, !plain.isList, !plain.isObject else {
            throw Diagnostic(
                "the column `\(column)` of \(name) cannot hold \(value.described)", hint: "tojson(x) makes text of it")
        }
        return plain
    }
}
