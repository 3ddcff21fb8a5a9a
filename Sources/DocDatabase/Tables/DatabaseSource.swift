import DocBase
import DocCore
import DocSource

/// A database as the engine sees it: its tables, and its part in the session's transactions.
package final class DatabaseSource: Database {
    package let name: String
    package let work: DatabaseWork
    package private(set) var hasWritten: Bool = false
    package let backend: any Backend
    /// Of the open transaction.
    private(set) var ledger: Ledger
    private var savepoint: RowJournal.Savepoint?
    /// Nil between transactions.
    private var access: Access?
    /// Set inside a statement of a longer transaction: whether anything had been written before it.
    private var hadWritten: Bool?
    private var names: [String]?
    private var tables: [String: DatabaseTable] = [:]
    /// The tables that a dry run has made, with whether it has said so.
    private var pretended: [String: Bool] = [:]
    private var latestRead: [String] = []

    package init(_ backend: any Backend, name: String, work: DatabaseWork) {
        self.backend = backend
        self.name = name
        self.work = work
        ledger = Ledger(of: backend, work: work)
    }

    package var exists: Bool { backend.exists || !tables.isEmpty || !pretended.isEmpty }
    package var isServed: Bool { true }
    /// Writes then wait until the whole statement is known to be allowed.
    var defersWrites: Bool { work.options.isDryRun || !backend.hasTransactions }
    var isWriting: Bool { work.writers.contains(ObjectIdentifier(self)) || work.duration != .statement }
    package var journal: RowJournal { ledger.journal }
    package var declaresColumns: Bool { true }
    private var mayWrite: Bool { !work.options.isDryRun && !work.options.isReadOnly }

    // MARK: Tables

    private func allNames() throws -> [String] {
        guard backend.exists || work.writers.contains(ObjectIdentifier(self)) else { return [] }
        try enter()
        let all = try names ?? backend.tableNames()
        names = all
        return all
    }

    package func listNames() throws -> [String] {
        let stored = try allNames()
        let new = Set(tables.keys).union(pretended.keys).subtracting(stored).sorted()
        return (stored + new).filter { $0 != DatabaseWork.migrationTable }
    }

    package func table(at path: [String], keying: Keying) throws -> (any Table)? {
        guard let name = path.first else { return WholeDatabase(self) }
        guard path.count == 1 else { return nil }
        if let known = tables[name] { return known }
        if try allNames().contains(name) {
            tables[name] = DatabaseTable(try backend.table(named: name), named: name, in: self)
        } else if pretended[name] != nil {
            try create(table: name)
        }
        return tables[name]
    }

    package func create(table name: String) throws {
        tables[name] = DatabaseTable(try backend.newTable(named: name), named: name, in: self)
        if work.options.isDryRun, pretended[name] == nil { pretended[name] = false }
    }

    private func own(_ table: any Table) throws -> DatabaseTable {
        guard let own = table as? DatabaseTable else {
            throw Diagnostic("\(name) is a whole database", hint: "name one of its collections")
        }
        return own
    }

    package func makesKeys(_ key: LookupKey, of table: any Table) -> Bool {
        guard let table = table as? DatabaseTable, table.stored.makesValue(of: key.member[0]) else { return false }
        // Where no column says what the keys are like, the documents that are there do.
        return table.stored.columnNames != nil || (try? table.isEmpty()) == true
    }

    package func offer(_ step: SourceStep, on table: any Table) throws -> SourceAnswer {
        guard case .lookup(let key, let values, _) = step else { return .refused }
        return try index(on: key, of: table)?.places(having: values).map(SourceAnswer.superset) ?? .refused
    }

    package func index(on key: LookupKey, of table: any Table) -> (any PlaceIndex)? {
        (table as? DatabaseTable)?.index(on: key)
    }

    package func anyDocument(of table: any Table, hasField path: [String]) throws -> Bool {
        try (table as? DatabaseTable)?.hasField(path) ?? path.first.map(listNames().contains) ?? true
    }

    package func doubt(about column: String, of table: any Table, usedFor use: ValueUse) throws -> Diagnostic? {
        guard case .order = use, let type = try (table as? DatabaseTable)?.stored.unorderedType(of: column) else {
            return nil
        }
        return Diagnostic(
            "`\(column)` has the type \(type), whose order is not that of its text",
            hint: "to order it by its text all the same, write string(\(Names.quoted(column)))")
    }

    package func fetchCollectedKeys() throws -> Bool {
        try tables.values.map { try $0.fetchCollectedKeys() }.contains(true)
    }

    package func hasChanged() throws -> Bool? { try backend.hasChanged(tables: latestRead) }

    // MARK: Writes

    package func prepareToWrite() throws {
        guard mayWrite else { return }
        work.writers.insert(ObjectIdentifier(self))
        if access == .reading { throw Contention("\(name) was opened only for reading") }
    }

    package func requireWritable(as name: String, isInTransaction: Bool) throws {
        try prepareToWrite()
        guard mayWrite else { return }
        try enter()
        guard isInTransaction, !backend.hasTransactions else { return }
        throw Diagnostic(
            "\(self.name) has no transactions, so a write to it cannot be part of one",
            hint: "a MongoDB server has them once it is a replica set, even of one member")
    }

    package func beginMutations(of table: any Table, key: @escaping () throws -> LookupKey?) throws -> any MutationBatch
    {
        DatabaseMutations(of: try own(table), key: key)
    }

    package func setIndex(on path: [String], of table: any Table, isWanted: Bool) throws -> [String] {
        guard let write = try own(table).stored.indexWrite(on: path, isWanted: isWanted) else {
            guard !isWanted else { return [] }
            throw Diagnostic("there is no index on \(table.path[0]).\(Names.path(path))", hint: "`index` lists them")
        }
        guard !work.options.isDryRun else { return [write.text()] }
        try enter()
        hasWritten = true
        _ = try write.send()
        return []
    }

    package func indexes() throws -> [(table: String, field: String)] {
        try allNames().flatMap { name in try backend.table(named: name).indexedFields().map { (name, $0) } }
    }

    /// Every write goes through here.
    private func writing<Result>(_ body: () throws -> Result) throws -> Result {
        try enter()
        let withdraw = backend.hasTransactions || hasWritten ? {} : try work.beforeUnguardedWrite(self)
        hasWritten = true
        do { return try body() } catch {
            if !backend.mayHaveWritten { withdraw() }
            throw error
        }
    }

    /// Counts the rows that triggers change, beside the `count` that the body is to change and their cascades.
    func countingFurtherRows(than count: Int, in body: () throws -> [Value]) throws -> [Value] {
        let before = try backend.changedRowCount() - ledger.cascadedCount
        let made = try body()
        let further = try backend.changedRowCount() - ledger.cascadedCount - before - count
        if further > 0 { ledger.note(Ledger.Effect(verb: "changed", table: "more, by triggers"), count: further) }
        return made
    }

    package func takeEffects() -> [String] {
        ledger.takeEffects()
            + (work.options.isDryRun ? journal.obstacle.map { ["this cannot be undone, as " + $0] } ?? [] : [])
    }

    package func identity() throws -> String {
        let wasIdle = access == nil
        defer { if wasIdle { rollBack() } }
        try enter()
        return try backend.identity()
    }

    package func undo(_ record: any RecordedRows) throws {
        try enter()
        let reversal = Reversal(record: record, backend: backend, ledger: ledger)
        guard !work.options.isDryRun else { return try reversal.rehearse() }
        try writing(reversal.run)
        do { try backend.checkConstraints() } catch let failure as Diagnostic where failure.obstacle == .rule {
            throw RowsHaveChanged(
                "the rows around its own have changed since, or its own had no parent then (\(failure.message))")
        }
    }

    /// Returns the documents that the writes made.
    @discardableResult
    package func send(_ writes: [Write], to table: DatabaseTable) throws -> [Value] {
        guard !writes.isEmpty else { return [] }
        let made = try writing { try writes.flatMap { try $0.send() } }
        if journal.obstacle != nil { ledger.forgetStores() }
        // A trigger or a foreign key may have changed any of them.
        for other in tables.values { other.forgetRows() }
        if !table.stored.exists { names = nil }
        try table.refresh(as: backend.table(named: table.path[0]))
        return made
    }

    func notePretendedWrite(to table: DatabaseTable) {
        if pretended[table.path[0]] != nil { pretended[table.path[0]] = true }
    }

    // MARK: Transactions

    /// Call before each request.
    func enter() throws {
        if access == nil {
            let wanted: Access =
                !mayWrite
                ? .reading
                : work.writers.contains(ObjectIdentifier(self))
                    ? .writing : work.duration == .statement ? .reading : .open
            try backend.begin(wanted)
            access = wanted
        }
        guard work.duration == .transaction, hadWritten == nil else { return }
        try backend.beginStatement()
        (hadWritten, savepoint) = (hasWritten, journal.savepoint)
    }

    package func finishRun() throws -> [String] {
        defer { forgetTables() }
        if hasWritten { try backend.checkConstraints() }
        return try tables.values.filter { !$0.stored.exists && pretended[$0.path[0]] != true }.flatMap { table in
            let writes = try table.stored.writes(for: Changes(ledger: ledger))
            notePretendedWrite(to: table)
            if !work.options.isDryRun { try send(writes, to: table) }
            return work.options.isDryRun ? writes.map { $0.text() } : []
        }
    }

    private func forgetTables() {
        if !tables.isEmpty { latestRead = Array(tables.keys) }
        tables = [:]
    }

    package func endStatement(keeping: Bool) -> Bool {
        guard let hadWritten = hadWritten.take() else { return true }
        if !keeping {
            (hasWritten, names, tables) = (hadWritten, nil, [:])
            savepoint.map(journal.rollBack)
            ledger.forgetStores()
            _ = ledger.takeEffects()
        }
        guard !backend.endStatement(keeping: keeping) else { return true }
        // What has only been read can be read again.
        if !hadWritten, !keeping { rollBack() }
        return !hadWritten && !keeping
    }

    package func commit() throws {
        defer { rollBack() }
        try backend.commit()
    }

    package func rollBack() {
        forgetTables()
        if access != nil { backend.rollBack() }
        ledger = Ledger(of: backend, work: work)
        (access, hadWritten, hasWritten, names) = (nil, nil, false, nil)
    }
}
