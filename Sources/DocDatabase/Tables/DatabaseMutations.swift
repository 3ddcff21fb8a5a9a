import DocBase
import DocCore
import DocFiles
import DocSource

/// Gathers the changes to a table's documents, and has them sent.
final class DatabaseMutations: MutationBatch, DeferredWrite {
    var review: Review?
    private let table: DatabaseTable
    private let key: () throws -> LookupKey?
    private var changes: Changes
    /// The ordinals of their places.
    private var deleted: [Int] = []
    private var revised: [Int: Value] = [:]
    private var parts: [Int: PartEdits] = [:]
    /// Set while all the updates are renamings of the documents' own fields.
    private var newName: ((Bytes) -> Bytes?)?
    private var writes: [Write] = []
    private var meetsTrigger: Bool = false

    init(of table: DatabaseTable, key: @escaping () throws -> LookupKey?) {
        self.table = table
        self.key = key
        changes = Changes(ledger: table.source.ledger)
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
        if let part = row.context?.part, case let text = try part.text() {
            let splices = try revision.splices(inCompact: text)
            guard !splices.isEmpty else { return nil }
            parts[row.place.ordinal, default: PartEdits()].edit(part, by: splices)
            return Value(token: text.applying(splices))
        }
        var new = revision.value ?? row.value
        if case .renaming(let renaming) = revision, case let text = row.value.json {
            new = Value(token: text.applying(try renaming.splices(in: text)))
            if renaming.isAtTop { newName = renaming.newName }
        }
        guard !Equality.exact.holds(row.value, new) else { return nil }
        try noteUpdate(of: row, to: new)
        return new
    }

    private func noteUpdate(of row: borrowing Row, to new: Value) throws {
        try requireObject(new)
        _ = try review?(row, new)
        changes.updated.append(
            Changes.Update(
                identity: try identity(at: row.place.ordinal), ordinal: row.place.ordinal,
                old: row.value.kept().members ?? Members(),
                new: new.kept().members ?? Members()))
    }

    private func identity(at ordinal: Int) throws -> Value {
        guard case let identity = try table.held.entry(at: ordinal).identity, !identity.isNull else {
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
        guard let part = row.context?.part else { return deleted.append(row.place.ordinal) }
        parts[row.place.ordinal, default: PartEdits()].remove(part)
    }

    func reshape(by revision: (borrowing Row) throws -> Revision) throws {
        guard let names = table.stored.columnNames?.map({ Bytes($0) }) else { return }
        switch try revision(Row(.object(Members(distinct: names.map { ($0, .null) })))) {
        case .value(let new), .orderedValue(let new): if source.work.duration == .migration { changes.example = new }
        case .renaming(let renaming):
            if renaming.isAtTop, try table.isEmpty() {
                changes.renamed = Self.renamings(of: names, by: renaming.newName)
            }
        }
    }

    private static func renamings(of names: [Bytes], by newName: (Bytes) -> Bytes?) -> [(old: String, new: String)] {
        names.compactMap { old in newName(old).flatMap { $0 == old ? nil : (old.string, $0.string) } }
    }

    func refuseCascades() { changes.refusesCascades = true }

    func wantRevisedBack() {
        changes.takeUpdated = { [unowned self] in revised[$0] = $1 }
    }

    func finish() throws {
        for (ordinal, part) in parts.sorted(by: { $0.key < $1.key }) {
            guard let row = try table.row(at: Place(ordinal: ordinal)), let text = row.value.rawContainer else {
                continue
            }
            try noteUpdate(of: row, to: Value(token: text.applying(part.splices(in: ByteReader(text)))))
        }
        parts = [:]
    }

    func stage() throws -> Staging {
        try finish()
        try pairByKey()
        if let first = deleted.first { _ = try identity(at: first) }
        changes.deletedCount = deleted.count
        changes.deletedIdentity = { [table, deleted] in try table.held.entry(at: deleted[$0]).identity }
        if let newName, let first = changes.updated.first, try changes.updated.count == table.count() {
            changes.renamed = Self.renamings(of: first.old.map(\.name), by: newName)
        }
        changes.ledger.meetsTrigger = false
        writes = try table.stored.writes(for: changes)
        meetsTrigger = changes.ledger.meetsTrigger
        if source.work.options.isInteractive { try notePreview() }
        // Delete rules have to see the rows that refer to these before the database's own foreign keys act on them.
        guard source.defersWrites || !deleted.isEmpty else {
            let made = try send()
            var staging = Staging(made: changes.wantsInserted && !made.isEmpty ? made : nil)
            staging.revised = revised
            return staging
        }
        source.notePretendedWrite(to: table)
        table.held.hide(deleted)
        return Staging(deferred: writes.isEmpty ? nil : self)
    }

    private func send() throws -> [Value] {
        let count = deleted.count + changes.updated.count + changes.inserted.count
        return try meetsTrigger
            ? source.countingFurtherRows(than: count) { try source.send(writes, to: table) }
            : source.send(writes, to: table)
    }

    private func notePreview() throws {
        let (journal, limit) = (changes.ledger.journal, 3)
        guard journal.preview.count < 12 else { return }
        func line(_ sign: String, _ document: Value) -> String { sign + " " + document.json.string.clipped(to: 500) }
        // The fields that change would often lie past the end of the line.
        let updates = changes.updated.prefix(limit).map { update in
            let names = update.old.prefix(1).map(\.name) + update.new.differences(from: update.old).map(\.name)
            return [("-", update.old), ("+", update.new)].map { sign, members in
                line(sign, .object(Members(distinct: members.filter { names.contains($0.name) })))
            }
        }
        let shown =
            try deleted.prefix(limit).map { [line("-", try table.held.entry(at: $0).document)] } + updates
            + changes.inserted.prefix(limit).map { [line("+", $0)] }
        let rest = deleted.count + changes.updated.count + changes.inserted.count - limit
        if !shown.isEmpty {
            journal.preview +=
                ["\(table.path[0]):"] + shown.prefix(limit).joined() + (rest > 0 ? ["and \(rest.grouped) more"] : [])
        }
    }

    /// A new document with the key of one that goes is a change of that one, and so sets off no delete rule.
    private func pairByKey() throws {
        guard !deleted.isEmpty, !changes.inserted.isEmpty else { return }
        review = nil
        let own = try table.stored.identifyingFields(in: changes.ledger).map { LookupKey(fields: $0.map { [$0] }) }
        for key in try own + [key()].compactMap({ $0 }) where !deleted.isEmpty && !changes.inserted.isEmpty {
            try pair(by: key)
        }
    }

    private func pair(by key: LookupKey) throws {
        var keys = ValueSet(.loose)
        let ordinals = try deleted.filter {
            try key.value(in: table.held.entry(at: $0).document).map { keys.insert($0).isNew } == true
        }
        var paired: Set<Int> = []
        changes.inserted = try changes.inserted.filter { new in
            guard let ordinal = key.value(in: new).flatMap(keys.position).map({ ordinals[$0] }),
                paired.insert(ordinal).inserted,
                let old = try table.row(at: Place(ordinal: ordinal))
            else { return true }
            var members = new.members ?? Members()
            for (name, value) in old.value.members ?? Members()
            where members[name] == nil && (name.string == "_id" || table.makesValue(of: name.string)) {
                members[name] = value
            }
            try noteUpdate(of: old, to: .object(members))
            return false
        }
        deleted.removeAll(where: paired.contains)
    }

    // MARK: Writes that wait for the end of the statement

    var requests: [String] { writes.map { source.work.options.isDryRun ? $0.text() : "" } }
    var deletes: Bool { !deleted.isEmpty }
    var server: String { source.name }

    func withdraw() {
        table.held.showAll()
    }

    func rehearse() throws {
        for write in writes { try write.rehearse() }
    }

    func send(done: inout [String], total: Int) throws -> [Value] {
        try send()
    }
}
