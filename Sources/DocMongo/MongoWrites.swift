import CDocClients
import DocBase
import DocCore
import DocDatabase
import DocSource

extension MongoCollection {
    /// Of JSON. A command may have 16 MB, and BSON can be six times as large.
    private static let batchSize: Int = 2 << 20

    func indexWrite(on path: [String], isWanted: Bool) throws -> Write? {
        guard backend.work.duration == .statement else {
            throw Diagnostic("MongoDB makes no index inside a transaction")
        }
        let (field, index) = (path.joined(separator: "."), "docshell_" + path.joined(separator: "."))
        guard indexedFields().contains(field) != isWanted else { return nil }
        let command: MQL =
            isWanted
            ? "{'createIndexes': \(name), 'indexes': [{'key': {\(field): 1}, 'name': \(index)}]}"
            : "{'dropIndexes': \(name), 'index': \(index)}"
        return Write {
            command.text
        } send: { [backend] in
            // It would wait for the transaction.
            try backend.connection().commit()
            _ = try backend.connection().write(Bytes(command.text), joins: false)
            return []
        }
    }

    func writes(for changes: Changes) throws -> [Write] {
        let ledger = changes.ledger
        let store = exists && backend.drafts.isEmpty ? try ledger.findStore(named: name) : nil
        if let store {
            ledger.admit(.updated, to: store)
        } else {
            ledger.journal.giveUp(because: "it makes the collection \(name)")
        }
        let inserted = changes.inserted.map { document in
            (changes.wantsInserted || ledger.journal.isRecording) && document["_id"] == nil
                ? Value(members: ["_id": Wrapper.objectID.wrap(Value(newObjectID()))]).merged(with: document) : document
        }
        try inserted.first.map(requireWholeWrappers)
        guard exists else { return try creation(with: inserted, returning: changes.wantsInserted) }
        let updates = try changes.updated.compactMap { change in try update(change).map { (change: change, text: $0) } }
        if !backend.hasTransactions { try requireEncodable(updates.map(\.text), inserted) }
        func recorded(_ write: Write?, count: Int, images: @escaping (Int) throws -> (old: Value, new: Value)) -> Write?
        {
            write.map { write in
                Write(text: write.text) {
                    ledger.journal.beginStep()
                    for index in 0..<count {
                        guard let store, ledger.journal.isRecording, case (let old, let new) = try images(index) else {
                            break
                        }
                        ledger.record(old: old, new: new, in: store)
                    }
                    return try write.send()
                }
            }
        }
        return [
            recorded(
                deletion(count: changes.deletedCount, identity: changes.deletedIdentity), count: changes.deletedCount
            ) {
                (try changes.deletedIdentity($0), .null)
            },
            recorded(
                command("update", list: "updates", count: updates.count) { updates[$0].text }, count: updates.count
            ) {
                let change = updates[$0].change
                let old = TypedValue(relaxed: .object(change.old), canonical: change.identity)
                return (change.identity, try Value.object(change.new).typed(like: old))
            },
            recorded(insertion(of: inserted, into: name, returning: changes.wantsInserted), count: inserted.count) {
                (.null, Value(token: try Self.text(of: inserted[$0])))
            },
        ].compactMap { $0 }
    }

    /// With no transaction, nothing is removed until all that is to take its place is known to fit.
    private func requireEncodable(_ updates: [Bytes], _ documents: [Value]) throws {
        let library = try backend.connection().library
        for text in updates { try library.withDocument(text) { _ in } }
        for document in documents {
            guard try library.withDocument(Self.text(of: document), dsh_mongo_size) <= 16 << 20 else {
                throw Diagnostic("a document in MongoDB has at most 16 MiB, and \(document.brief) has more")
            }
            guard document["_id"]?.isList != true else {
                throw Diagnostic("an `_id` cannot be a list, as it is in \(document.brief)")
            }
        }
    }

    func deletion(count: Int, identity: @escaping (Int) throws -> Value) -> Write? {
        command("delete", list: "deletes", count: count) { [self] in
            Bytes(("{'q': \(try query(for: identity($0))), 'limit': 1}" as MQL).text)
        }
    }

    /// Finds the document with that identity. An `_id` is unique only within a shard. With no transaction, it finds the
    /// document only while that is as it was read, since any of its fields may have led to the change.
    private func query(for identity: Value) throws -> MQL {
        if knownShardKey == nil { knownShardKey = .some(try backend.shardKey(of: name)) }
        let shardKey = knownShardKey.flatMap { $0 }
        let tests: [MQL] = (["_id"] + (shardKey ?? []).filter { $0 != "_id" }).map { path in
            "\(path): {'$eq': \(identity.value(at: path.parts(separatedBy: ".").map { Bytes($0) }) ?? .null)}"
        }
        guard shardKey == nil || !backend.hasTransactions else { return "{\(tests)}" }
        return "{\(tests), '$expr': {'$eq': ['$$ROOT', {'$literal': \(identity)}]}}"
    }

    // MARK: New documents

    /// A CSV export spells a wrapper as a column, such as `_id.$oid`. Read back, each document would get a new `_id`.
    private func requireWholeWrappers(in document: Value) throws {
        for (name, _) in document.members ?? Members() {
            guard case let parts = name.string.parts(separatedBy: "."), parts.count == 2,
                Wrapper(rawValue: parts[1]) != nil
            else { continue }
            throw Diagnostic(
                "the field `\(name.string)` is a column of a CSV export, and MongoDB would store it under that name",
                hint:
                    "make the value first: with \(Names.quoted(parts[0])): {\"\(parts[1])\": `\(name.string)`} without `\(name.string)`"
            )
        }
    }

    private func insertion(of documents: [Value], into target: String, returning: Bool) -> Write? {
        command("insert", list: "documents", into: target, count: documents.count, made: returning ? documents : []) {
            try Self.text(of: documents[$0])
        }
    }

    private static func text(of document: Value) throws -> Bytes {
        let text = document.json
        return needsTypes(text) ? try document.typed(like: nil).json : text
    }

    /// Whether it may have a number that a double would not hold, or a date in a form that libbson does not read.
    private static func needsTypes(_ text: Bytes) -> Bool {
        var digits = 0
        return text.withBuffer { bytes in
            bytes.contains { byte in
                if digits > 0, byte | 0x20 == UInt8(ascii: "e") { return true }
                digits = byte.isDigit ? digits + 1 : byte == .dot ? digits : 0
                return digits > 15 || byte == UInt8(ascii: "$")
            }
        }
    }

    /// A transaction cannot be large. So where the statement stands alone, the collection is loaded under another name.
    private func creation(with documents: [Value], returning: Bool) throws -> [Write] {
        let isDrafted = backend.work.duration == .statement && !documents.isEmpty && !backend.work.options.isDryRun
        let (name, target) = (name, isDrafted ? MongoBackend.draftPrefix + randomIdentifier() : name)
        var keys = ValueSet(.grouping)
        let hasKeys =
            !documents.isEmpty
            && documents.allSatisfy { $0["id"].map { !$0.isNull && !$0.isList && keys.insert($0).isNew } == true }
        let last: MQL? =
            hasKeys
            ? "{'createIndexes': \(target), 'indexes': [{'key': {'id': 1}, 'name': 'id_1', 'unique': true, 'sparse': true}]}"
            : documents.isEmpty ? "{'create': \(target)}" : nil
        let start = Write {
            last?.text ?? ""
        } send: { [backend] in
            let connection = try backend.connection()
            backend.hasWrittenInStatement = true
            backend.made += [name]
            backend.lastSteps.append {
                if let last { _ = try connection.write(Bytes(last.text), joins: false) }
                guard isDrafted else { return }
                let (from, to) = (connection.databaseName + "." + target, connection.databaseName + "." + name)
                _ = try connection.write(
                    Bytes(("{'renameCollection': \(from), 'to': \(to)}" as MQL).text), in: "admin", joins: false)
            }
            guard isDrafted else { return [] }
            // Nothing has been written in it, and it must not time out during the load.
            try connection.commit()
            backend.drafts[name] = target
            return []
        }
        return [start, insertion(of: documents, into: target, returning: returning)].compactMap { $0 }
    }

    // MARK: Changed documents

    func replacement(of identity: Value, with document: Value) throws -> Bytes {
        Bytes(("{'q': \(try query(for: identity)), 'u': [{'$replaceWith': {'$literal': \(document)}}]}" as MQL).text)
    }

    /// Nil if nothing differs.
    private func update(_ update: Changes.Update) throws -> Bytes? {
        let old = TypedValue(relaxed: .object(update.old), canonical: update.identity)
        var (set, unset): ([MQL], [MQL]) = ([], [])
        let query = try query(for: update.identity)
        func differences(from old: TypedValue, to new: Members) -> [(name: Bytes, value: Value?)] {
            new.differences(from: old.relaxed.members ?? Members())
        }
        func compare(_ old: TypedValue, with new: Members, under prefix: String) throws {
            var formers = FormerFields(of: old, in: new)
            for (name, value) in differences(from: old, to: new) {
                let (path, before) = (prefix + name.string, old[name])
                if let before, before.relaxed.subdocument != nil, let members = value?.subdocument,
                    differences(from: before, to: members).allSatisfy({ Self.isPlain($0.name.string) })
                {
                    try compare(before, with: members, under: path + ".")
                    continue
                }
                if let value {
                    set.append("\(path): \(try value.typed(like: before ?? formers.take(having: value)))")
                } else {
                    unset.append("\(path): 1")
                }
            }
        }
        guard differences(from: old, to: update.new).allSatisfy({ Self.isPlain($0.name.string) }) else {
            // An operator would take such a name for a path.
            return try replacement(of: update.identity, with: Value.object(update.new).typed(like: old))
        }
        try compare(old, with: update.new, under: "")
        let operators: [MQL] =
            (set.isEmpty ? [] : ["'$set': {\(set)}"]) + (unset.isEmpty ? [] : ["'$unset': {\(unset)}"])
        return operators.isEmpty ? nil : Bytes(("{'q': \(query), 'u': {\(operators)}}" as MQL).text)
    }

    // MARK: Commands

    /// Nil if there are no items.
    func command(
        _ verb: String, list: String, into target: String? = nil, count: Int, made: [Value] = [],
        item: @escaping (Int) throws -> Bytes
    ) -> Write? {
        guard count > 0 else { return nil }
        let head: MQL = "{\(verb): \(target ?? name), \(list): ["
        func forEachBatch(_ visit: (Bytes, Range<Int>) throws -> Void) throws {
            var (start, text) = (0, ByteBuffer())
            for index in 0...count {
                let next = index < count ? try item(index) : nil
                if index > start,
                    next.map({ text.count + $0.count > Self.batchSize || index - start == 50_000 }) ?? true
                {
                    text.append("]}")
                    try visit(text.bytes(), start..<index)
                    (start, text) = (index, ByteBuffer())
                }
                text.append(index == start ? head.text : ", ")
                if let next { text.append(next) }
            }
        }
        let text = {
            var lines: [String] = []
            try? forEachBatch { command, _ in lines.append(command.string) }
            return lines.joined(separator: "\n")
        }
        return Write(text: text) { [self] in
            backend.hasWrittenInStatement = true
            var doneCount = 0
            defer { note(doneCount, verb) }
            do {
                try forEachBatch { command, range in
                    try backend.work.monitor.report("writing to \(name)", done: range.lowerBound, of: count, .documents)
                    let reply = try backend.connection().write(command, joins: true)
                    doneCount += reply["n"]?.wholeNumber ?? 0
                    try check(
                        reply, expecting: range.count)
                }
            } catch {
                note(doneCount.take(), verb)
                throw withOutcome(error)
            }
            return made
        }
    }

    private var isUnguarded: Bool { !backend.hasTransactions && backend.drafts.isEmpty }

    private func note(_ count: Int, _ verb: String) {
        if count > 0, isUnguarded { backend.done.append("\(count.counted(verb)) in \(name)") }
    }

    private func check(_ reply: Value, expecting count: Int) throws {
        let connection = try backend.connection()
        if let message = reply["writeErrors"]?.asList.first?["errmsg"]?.string {
            throw Diagnostic(
                "\(connection.address.shown): \(message.clipped(to: 300))", cause: .database, obstacle: .rule)
        }
        guard reply["n"]?.wholeNumber != count else { return }
        throw Contention("another program has changed documents of \(name) since they were read")
    }

    /// Without a transaction, what has been written stays.
    private func withOutcome(_ error: any Error) -> any Error {
        guard isUnguarded, let failure = (error as? Contention)?.diagnostic ?? error as? Diagnostic else {
            return error
        }
        let isUnsure = failure.kind == .cancelled || failure.message.hasPrefix("the connection")
        backend.isUnsure = backend.isUnsure || isUnsure
        guard isUnsure || !backend.done.isEmpty else { return error }
        return Diagnostic(
            failure.message,
            hint: "this server has no transactions, so the statement may be half done: "
                + (backend.done.isEmpty ? "no write was confirmed" : "\(backend.done.listed()) went through")
                + (isUnsure ? ", and it is not known what became of the last request" : ", and the rest did not"))
    }
}

extension Int {
    fileprivate mutating func take() -> Int {
        defer { self = 0 }
        return self
    }
}
