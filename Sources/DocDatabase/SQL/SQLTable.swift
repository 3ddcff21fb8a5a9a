import DocBase
import DocCore
import DocFiles
import DocSource

package typealias RowUpdate = (identity: Value, ordinal: Int, cells: [Value])
package typealias Imaging = (store: any RowStore, take: (Value) -> Void)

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
    /// `isFirst`: no earlier batch can have taken some of them along.
    func deletion(of identities: [Value], isFirst: Bool) throws -> Write
    /// `takeStored` gets each document as it is stored, with its ordinal.
    func update(_ columns: [String], in rows: [RowUpdate], takeStored: ((Int, Value) -> Void)?) throws -> [Write]
    /// A column that a document lacks becomes null. `imaging` gets the image of each new row.
    func insertion(of documents: ArraySlice<Value>, into columns: [String], returning: Bool, imaging: Imaging?) throws
        -> [Write]

    /// Where its rows lie. New ones go to the first.
    func stores(in ledger: Ledger) throws -> [any RowStore]
    /// Visits those of the rows that lie in that store, with their images before and after the columns are set.
    func forEachImage(
        of rows: [RowUpdate], setting columns: [String], in store: any RowStore, visit: (RowChange) throws -> Void)
        throws
    /// The indexes on one column, each with its name as `DROP INDEX` takes it.
    func indexes() throws -> [(field: String, name: String, reference: SQL)]
    /// Whether the key of a new table is quicker to add after its rows.
    var addsKeyLast: Bool { get }
}

extension SQLTable {
    /// SQL has no table without columns. One that `create` has made has just this, until its first documents come.
    package static var placeholder: String { "docshell_placeholder" }

    /// Of the rows in one statement.
    package static var batchSize: Int { 50_000 }

    package func traits(at path: [String]) -> FieldTraits? { field(at: path)?.traits }

    package func indexWrite(on path: [String], isWanted: Bool) throws -> Write? {
        guard path.count == 1, columnNames?.contains(path[0]) == true else {
            throw Diagnostic("an index in SQL goes on a column, and \(name) has none called `\(Names.path(path))`")
        }
        let known = try indexes().first { $0.field == path[0] && $0.name.hasPrefix("docshell_") }
        guard isWanted else { return known.map { write("DROP INDEX \($0.reference)") } }
        // The digest keeps `a_b.c` apart from `a.b_c`, and long names from each other.
        let words = String(decoding: "\(name)_\(path[0])".utf8.filter { $0 < 0x80 }.prefix(40), as: UTF8.self)
        let index = "docshell_\(words)_\(Digest.of(text: name + "\0" + path[0]).prefix(12))"
        return known == nil ? write("CREATE INDEX \(name: index) ON \(reference) (\(name: path[0]))") : nil
    }

    package func indexedFields() throws -> [String] {
        try indexes().filter { $0.name.hasPrefix("docshell_") }.map(\.field)
    }

    package func identifyingFields(in ledger: Ledger) throws -> [[String]] {
        try ([primaryKey] + stores(in: ledger).flatMap(\.links).map(\.targets)).filter { !$0.isEmpty }
    }

    package func writes(for changes: Changes) throws -> [Write] {
        let journal = changes.ledger.journal
        guard let columnNames else {
            journal.giveUp(because: "it makes the table \(name)")
            return try creation(with: changes)
        }
        guard changes.renamed.isEmpty else {
            journal.giveUp(because: "it renames a column of \(name)")
            return changes.renamed.map { write("ALTER TABLE \(reference) RENAME COLUMN \(name: $0) TO \(name: $1)") }
        }
        let updates = changes.updated.map { update in
            // Every row has every column, so a field that goes becomes null.
            (
                update,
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
        if !columns.isEmpty { journal.giveUp(because: "it adds a column to \(name)") }
        let stores = try stores(in: changes.ledger)
        let steps = try [
            changes.deletedCount == 0 ? [] : [deletion(changes, from: stores)],
            grown.updates(updates, of: changes, in: stores), grown.insertions(changes, into: stores.first),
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

    /// A field that is left out takes its column's default, so runs of documents that leave out the same ones go together.
    private func insertions(_ changes: Changes, into store: (any RowStore)?) throws -> [Write] {
        guard !changes.inserted.isEmpty else { return [] }
        let ledger = changes.ledger
        store.map { ledger.admit(.inserted, to: $0) }
        let imaging: Imaging? = store.flatMap { store in
            ledger.journal.isRecording ? (store, { ledger.record(old: .null, new: $0, in: store) }) : nil
        }
        let (all, documents) = (columnNames ?? [], changes.inserted)
        let defaulted = all.filter(makesValue)
        let reader = CellReader(columns: defaulted)
        var (writes, start, given): ([Write], Int, [Bool]) = ([], 0, [])
        for index in 0...documents.count {
            let own =
                index == documents.count || defaulted.isEmpty
                ? [] : reader.cells(of: documents[index]).map { $0 != nil }
            if index == documents.count || (index > 0 && own != given) {
                let omitted = zip(defaulted, given).filter { !$1 }.map(\.0)
                writes += try insertion(
                    of: documents[start..<index], into: all.filter { !omitted.contains($0) },
                    returning: changes.wantsInserted, imaging: imaging)
                start = index
            }
            given = own
        }
        return writes.map { write in
            Write(text: write.text) {
                ledger.journal.beginStep()
                return try write.send()
            }
        }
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
            + adding(survey.guesses, key: key).insertions(changes, into: nil) + [last].compactMap { $0 }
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
