import DocBase
import DocCore
import DocFiles
import DocSource

/// Turns mutations into the requests that make a server's documents so.
///
/// Until those are sent, the reply's own table shows the changes, so that delete rules can be judged.
final class RESTMutations: MutationBatch, DeferredWrite {
    var review: Review?
    private let preview: any MutationBatch
    private let file: WorkingFile
    private let table: any Table
    private let collection: Request
    private let key: LookupKey?
    private let sender: RESTSender
    private var inserted: [Value] = []
    private var updated: [(old: Row, new: Value)] = []
    private var deleted: [Row?] = []
    private var calls: [RESTCall] = []
    private var reversals: [FileTable.Reversal] = []

    init(of table: any Table, in file: WorkingFile, at collection: Request, key: LookupKey?, sender: RESTSender) throws
    {
        self.file = file
        self.table = table
        self.collection = collection
        self.key = key
        self.sender = sender
        preview = try file.beginMutations(of: table) { key }
        preview.review = { [unowned self] old, new in
            updated.append((old.kept(), new.kept()))
            return try review?(old, new)
        }
    }

    func insert(_ document: NewDocument) throws -> Value {
        let stored = try preview.insert(document)
        inserted.append(stored)
        return stored
    }

    func update(_ row: borrowing Row, by revision: Revision) throws -> Value? { try preview.update(row, by: revision) }

    func overwrite(_ row: borrowing Row, with document: NewDocument) throws -> Value {
        throw Diagnostic("a server's documents cannot be put in another order", hint: "use `upsert` and `delete`")
    }

    func delete(_ row: borrowing Row) throws {
        if row.context?.part == nil { deleted.append(row.kept()) }
        try preview.delete(row)
    }

    func finish() throws { try preview.finish() }

    func stage() throws -> Staging {
        try finish()
        calls = try makeCalls()
        file.onChange = { [self] in if let reversal = $0 { reversals.append(reversal) } }
        defer { file.onChange = { _ in } }
        _ = try preview.stage()
        return Staging(deferred: calls.isEmpty ? nil : self)
    }

    // MARK: The requests

    var requests: [String] { calls.map(\.description) }
    var deletes: Bool { calls.contains { $0.method == .delete } }
    var server: String { collection.url.origin }

    func withdraw() {
        while let reversal = reversals.popLast() { reversal() }
    }

    func send(done: inout [String], total: Int) throws -> [Value] {
        try sender.send(calls, done: &done, total: total)
    }

    private func makeCalls() throws -> [RESTCall] {
        var positions = HashBuckets()
        for (position, row) in deleted.enumerated() {
            if let row, let value = key?.value(of: row) { positions.add(position, under: Hashing.hash(value)) }
        }
        let keyField = inserted.isEmpty ? nil : try keyField()
        // A new document with the key of one that goes is a change of that one.
        let additions = try inserted.map { new in
            guard let key, let value = key.value(in: new),
                let position = positions.items(under: [Hashing.hash(value)]).first(where: { position in
                    deleted[position].flatMap { key.value(of: $0) }.map { Equality.loose.holds($0, value) } == true
                }), let old = deleted[position].take()
            else { return RESTCall(method: .post, collection: collection, key: nil, body: new, keyField: keyField) }
            return try change(old, to: new)
        }
        return try additions + updated.map(change)
            + deleted.compactMap { $0 }.map {
                RESTCall(method: .delete, collection: collection, key: try name(of: $0), body: nil)
            }
    }

    private func keyField() throws -> RESTCall.KeyField? {
        guard let key, key.member.count == 1, key.parts.isEmpty else { return nil }
        var field: RESTCall.KeyField?
        try table.scan { row in
            field = RESTCall.KeyField(name: key.member[0], isText: key.value(of: row)?.kind == .string)
            return false
        }
        return field
    }

    private func name(of row: Row) throws -> Bytes? {
        guard !table.isSingle else { return nil }
        // These would name the collection, or what is above it.
        guard let name = key?.value(of: row)?.unwrapped.spelling, !["", ".", ".."].contains(name.string) else {
            throw Diagnostic("\(row.description() ?? "a document") has no key by which the server could find it")
        }
        return name.kept()
    }

    private func change(_ row: Row, to new: Value) throws -> RESTCall {
        guard let before = row.value.members, let after = new.members, before.allSatisfy({ after[$0.name] != nil })
        else {
            return RESTCall(method: .put, collection: collection, key: try name(of: row), body: new)
        }
        let changed = after.filter { member in
            before[member.name].map { !Equality.exact.holds($0, member.value) } ?? true
        }
        return RESTCall(method: .patch, collection: collection, key: try name(of: row), body: .object(Members(changed)))
    }
}
