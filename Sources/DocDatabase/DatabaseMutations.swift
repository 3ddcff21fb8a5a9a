import DocCore
import DocFiles
import DocPlan

/// Gathers the changes to a table's documents, and has them sent.
final class DatabaseMutations: MutationBatch, DeferredWrite {
    /// The edits within one document.
    private struct Parts {
        var splices: [Splice] = []
        var removed: [Extent] = []
    }

    var review: Review?
    private let table: DatabaseTable
    private let key: () throws -> LookupKey?
    private var changes: Changes = Changes()
    private var deleted: [Row?] = []
    private var parts: [Int: Parts] = [:]
    /// Set while all the updates are renamings of the documents' own fields.
    private var newName: ((Bytes) -> Bytes?)?
    private var writes: [Write] = []
    private var expectedCount: Int?

    init(of table: DatabaseTable, key: @escaping () throws -> LookupKey?) {
        self.table = table
        self.key = key
    }

    private var source: DatabaseSource { table.source }

    private func requireObject(_ value: Value) throws {
        guard value.isObject else {
            throw Diagnostic("a document in \(source.name) must be an object, and this is \(value.described)")
        }
        try value.requireWithinLimits()
    }

    func insert(_ document: NewDocument) throws -> Value {
        try requireObject(document.value)
        changes.inserted.append(document.value.kept())
        changes.wantsInserted = document.isWantedBack
        return document.value
    }

    func update(_ row: borrowing Row, by revision: Revision) throws -> Value? {
        let part = row.context?.part
        let new: Value
        switch revision {
        case .value(let value): new = value
        case .renaming(let path, let newName):
            guard let text = try Renaming.rename(in: part?.token ?? row.value.json, under: path, newName: newName)
            else {
                return nil
            }
            new = Value(token: text)
            if path.isEmpty, part == nil { self.newName = newName }
        }
        guard !Equality.exact.holds(row.value, new) else { return nil }
        if let part {
            parts[row.place.ordinal, default: Parts()].splices.append(Splice(part.extent.range, new.json))
        } else {
            try noteUpdate(of: row, to: new)
        }
        return new
    }

    private func noteUpdate(of row: borrowing Row, to new: Value) throws {
        try requireObject(new)
        _ = try review?(row, new)
        changes.updated.append(
            Changes.Update(
                identity: try identity(of: row), old: row.value.kept().members ?? Members(),
                new: new.kept().members ?? Members()))
    }

    private func identity(of row: borrowing Row) throws -> Value {
        guard case let identity = table.identity(at: row.place), !identity.isNull else {
            throw Diagnostic(
                "\(table.path[0]) is a view, whose rows cannot be told apart",
                hint: "change the tables that it is made of")
        }
        return identity
    }

    func overwrite(_ row: borrowing Row, with document: NewDocument) throws -> Value {
        throw Diagnostic("a database's documents have no order to change", hint: "use `upsert` and `delete`")
    }

    func delete(_ row: borrowing Row) {
        guard let part = row.context?.part else { return deleted.append(row.kept()) }
        parts[row.place.ordinal, default: Parts()].removed.append(part.extent)
    }

    func reshape(by revision: (borrowing Row) throws -> Revision) throws {
        guard let names = table.stored.columnNames?.map({ Bytes($0) }) else { return }
        switch try revision(Row(.object(Members(distinct: names.map { ($0, .null) })))) {
        case .value(let new): if source.work.duration == .migration { changes.example = new }
        case .renaming(let path, let newName):
            if path.isEmpty, try table.isEmpty() { changes.renamed = Self.renamings(of: names, by: newName) }
        }
    }

    private static func renamings(of names: [Bytes], by newName: (Bytes) -> Bytes?) -> [(old: String, new: String)] {
        names.compactMap { old in newName(old).flatMap { $0 == old ? nil : (old.string, $0.string) } }
    }

    func expect(count: Int) { expectedCount = count }

    /// Fails if a delete has cascaded to rows of its own table that were to stay.
    private var countCheck: Write? {
        guard let expectedCount, !changes.deleted.isEmpty,
            table.foreignKeys.contains(where: { $0.table == table.path[0] })
        else { return nil }
        return Write {
            "-- and a count of the rows that are left"
        } send: { [table] in
            guard case let lost = try expectedCount - table.count(), lost > 0 else { return [] }
            throw Diagnostic(
                "a foreign key of \(table.path[0]) would also delete \(lost.counted("row")) that the new documents include",
                cause: .database, obstacle: .rule)
        }
    }

    func finish() throws {
        for (ordinal, part) in parts.sorted(by: { $0.key < $1.key }) {
            guard let row = table.row(at: Place(ordinal: ordinal)), let text = row.value.rawContainer else { continue }
            let removals = try EntryRemoval.splices(
                removing: part.removed.sorted { $0.start < $1.start }, in: ByteReader(text))
            try noteUpdate(of: row, to: Value(token: text.applying(part.splices + removals)))
        }
        parts = [:]
    }

    func stage() throws -> Staging {
        try finish()
        try pairByKey()
        changes.deleted = try deleted.compactMap { try $0.map { try identity(of: $0) } }
        if let newName, let first = changes.updated.first, try changes.updated.count == table.count() {
            changes.renamed = Self.renamings(of: first.old.map(\.name), by: newName)
        }
        writes = try table.stored.writes(for: changes) + [countCheck].compactMap { $0 }
        // Delete rules have to see the rows that refer to these before the database's own foreign keys act on them.
        guard source.defersWrites || !changes.deleted.isEmpty else {
            let made = try source.send(writes, to: table)
            return Staging(made: changes.wantsInserted && !made.isEmpty ? made : nil)
        }
        source.notePretendedWrite(to: table)
        table.hidden.formUnion(changes.deleted.map(\.json))
        return Staging(deferred: writes.isEmpty ? nil : self)
    }

    /// A new document with the key of one that goes is a change of that one, and so sets off no delete rule.
    private func pairByKey() throws {
        guard !deleted.isEmpty, !changes.inserted.isEmpty, let key = try key() ?? referencedKey() else { return }
        var keys = ValueSet(.loose)
        let positions = deleted.indices.filter {
            deleted[$0].flatMap { key.value(of: $0) }.map { keys.insert($0).isNew } == true
        }
        review = nil
        changes.inserted = try changes.inserted.filter { new in
            guard let position = key.value(in: new).flatMap(keys.position),
                let old = deleted[positions[position]].take()
            else { return true }
            var members = new.members ?? Members()
            for (name, value) in old.value.members ?? Members()
            where members[name] == nil && (name.string == "_id" || table.makesValue(of: name.string)) {
                members[name] = value
            }
            try noteUpdate(of: old, to: .object(members))
            return false
        }
    }

    /// A table with no key may still have a column that a foreign key refers to.
    private func referencedKey() throws -> LookupKey? {
        guard table.lookups.hasColumns else { return nil }
        for name in try source.listNames() {
            let others = try (source.table(at: [name], keying: .never) as? DatabaseTable)?.foreignKeys ?? []
            if let found = others.first(where: { $0.table == table.path[0] }) {
                return LookupKey(path: [found.targetColumn])
            }
        }
        return nil
    }

    // MARK: Writes that wait for the end of the statement

    var requests: [String] { writes.map { source.work.options.isDryRun ? $0.text() : "" } }
    var deletes: Bool { !changes.deleted.isEmpty }
    var server: String { source.name }

    func withdraw() {
        table.hidden = []
    }

    func send(done: inout [String], total: Int) throws -> [Value] {
        try source.send(writes, to: table)
    }
}
