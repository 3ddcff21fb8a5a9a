import DocBase
import DocCore
import DocSource
import DocSyntax

/// A document that is to be added.
package struct Arrival {
    package var value: Value
    /// The member's name, where it comes from a keyed collection.
    package var name: Bytes?
    /// It comes from a member, whose name is neither here nor in its `id`.
    var hasLostName: Bool = false
}

/// `insert`, `upsert` and `seed`, and what they share with `replace`.
extension Mutator {
    func add(_ addition: Stage.Addition, to reading: Pipeline, stage: Stage) throws -> WriteOutcome {
        if let first = reading.stages.first {
            throw Diagnostic(
                "`\(stage.name)` goes directly after a collection's name", at: first.span,
                hint: "to add to a list inside documents, write update FIELD += VALUE")
        }
        defer { catalog.databases.work.copyTarget = nil }
        switch addition {
        case .insert(let supply):
            let collection = try wholeCollection(reading.source, for: stage)
            return try insert(documents(of: supply), into: collection, makesKeys: true, verb: "inserted")
        case .upsert(let supply): return try upsert(supply, into: wholeCollection(reading.source, for: stage))
        case .replace(let supply): return try replace(wholeCollection(reading.source, for: stage), with: supply)
        case .seed(let supply, let fallback, let once):
            return try seed(reading.source, from: supply, fallback: fallback, once: once, stage: stage)
        }
    }

    private func wholeCollection(_ source: Expression, for stage: Stage) throws -> Dataset {
        let (collection, rest) = try target(of: source, keying: .byID)
        catalog.databases.work.copyTarget = collection.source as? any Database
        try requireWritable(collection)
        guard rest.isEmpty else {
            throw Diagnostic(
                "`\(source.span.text)` is not a stored list of its own", at: source.span,
                hint: "to add to a list inside a document, or to make one, write update FIELD += [VALUE]")
        }
        guard collection.table.isSingle else { return collection }
        let member = try collection.source.listNames().first.flatMap {
            collection.table.path.isEmpty ? $0 : nil
        }
        let name = source.span.text
        throw Diagnostic(
            "\(collection.label) holds a single value, so `\(stage.name)` has no list to work on", at: source.span,
            hint: member.map { "name the list in it: \(name).\(Names.quoted($0)) \(stage.name) …" }
                ?? "set a field with `\(name) update FIELD = …`; if its members are the documents, load it with `keyed`"
        )
    }

    /// `refusesNull`: null most likely comes of a wrong path, and must not count as an empty list.
    /// `whole` is the collection, where the documents are to be all of it.
    func documents(of supply: Pipeline, refusesNull: Bool = false, becoming whole: Dataset? = nil) throws -> [Arrival] {
        var documents: [Arrival] = []
        let (arena, monitor) = (ByteArena(), context.monitor)
        let collector = Visitor { row in
            documents.append(
                Arrival(
                    value: row.value.rawContainer.map { Value(token: arena.keep($0)) } ?? row.value.kept(),
                    name: row.context?.name))
            if documents.count & 1023 == 0 { try monitor.check() }
            return true
        }
        let plan = try PlanLowering(compiler).lower(supply, in: Scope())
        try plan.runner(into: collector)(.none)
        if let origin = plan.scope.document, origin.path.isEmpty,
            try origin.provenance.home()?.address.keying == .always
        {
            for index in documents.indices {
                documents[index].hasLostName = documents[index].name == nil && documents[index].value["id"] == nil
            }
        }
        try context.settleDoubts(isFatal: true)
        if let whole {
            if documents.count == 1 {
                try requireDocument(
                    documents[0].value, from: plan.scope.document, for: whole, replaces: refusesNull, at: supply.span)
            }
            try context.requireWholeReplies(isRemoval: true, isMirroring: refusesNull && !whole.table.isEmpty())
        }
        guard !refusesNull || collector.form != .nothing else {
            throw Diagnostic(
                "this gives null, and not a list", at: supply.span, hint: "to empty the collection, write `delete all`")
        }
        return documents
    }

    /// A service that refuses often answers with status 200 and an object that says so.
    private func requireDocument(
        _ value: Value, from origin: Origin?, for collection: Dataset, replaces: Bool, at span: ScriptSpan
    )
        throws
    {
        guard value.isObject, let origin, origin.path.isEmpty, origin.provenance.isStored,
            let reply = try origin.provenance.home(),
            reply.source.isServed, reply.table.isSingle
        else { return }
        let key = try catalog.key(of: collection)
        let hasKey = (key.map { [$0.member] } ?? [["id"], ["_id"]]).contains {
            value.value(at: $0.map { Bytes($0) }) != nil
        }
        guard replaces || (!hasKey && (key != nil || value["error"] != nil || value["errors"] != nil)) else { return }
        let list = value.members?.first { $0.value.isList && $0.name != Bytes("errors") }?.name.string
        let shown = reply.source.masking(value.json.string).clipped(to: 100)
        throw Diagnostic(
            "the reply is one object\(hasKey ? "" : " with no `\(Names.path(key?.member ?? ["id"]))`"), and not the documents of \(collection.label): \(shown)",
            at: span,
            hint: list.map { "for the list in it, add `at \(Names.quoted($0))`" }
                ?? "to store it as a document, use `insert`")
    }

    // MARK: Keys

    func requireNames(of arrivals: [Arrival], for collection: Dataset) throws {
        if try catalog.key(of: collection) == .memberName, arrivals.contains(where: \.hasLostName) {
            throw Diagnostic.lostName
        }
    }

    /// The key that new documents go by: the collection's, or else the one that they bring or would get.
    private func key(of collection: Dataset, forNew documents: [Value]) throws -> LookupKey? {
        if let key = try catalog.key(of: collection) { return key }
        let brought = ["id", "_id"].first { name in documents.contains { $0[name] != nil } }
        let usual =
            collection.isQueried && collection.source.makesKeys(LookupKey(path: ["_id"]), of: collection.table)
            ? "_id" : "id"
        return try (brought ?? (collection.table.isEmpty() && !collection.table.lookups.hasColumns ? usual : nil)).map {
            LookupKey(path: [$0])
        }
    }

    func taken(_ key: Value, label: String, in collection: Dataset) -> Diagnostic {
        Diagnostic(
            "\(collection.label) already has a document with \(label) \(key.brief)",
            hint: "`upsert` changes the document that has a key", cause: .duplicateKey)
    }

    /// Among cells that hold numbers, text such as ` 2` or `$2` is read as a number too.
    private func readBack(_ keys: [Value], key: LookupKey, in collection: Dataset) throws -> [Value] {
        guard collection.hasCells else { return keys }
        let numbers = keys.map { value -> Value? in
            guard value.numeral == nil, let text = value.text?.trimmed else { return nil }
            if Numeral(text) != nil { return .number(text) }
            guard CellKinds(of: text, allowsComma: false).hasCurrency, let amount = Amount(text) else { return nil }
            return .number(amount.number(decimalMark: amount.decimalMark ?? .dot))
        }
        guard numbers.contains(where: { $0 != nil }), let stored = try collection.sampleOfCells(under: key),
            stored.kind == .number || stored.isAmount
        else { return keys }
        return zip(numbers, keys).map { $0 ?? $1 }
    }

    /// Throws if two of the keys are the same, or a document other than those at `freed` has one.
    func requireFree(_ keys: [Value], key: LookupKey, in collection: Dataset, freed: Set<Int> = []) throws {
        let keys = try readBack(keys, key: key, in: collection)
        var seen = ValueSet(catalog.hints.keyEquality)
        if let repeated = keys.first(where: { !seen.insert($0).isNew }) {
            throw Diagnostic(
                "two of the documents would have \(key.label) \(repeated.brief), and a key must be unique",
                cause: .duplicateKey)
        }
        // Only a clash needs the documents themselves.
        guard
            try collection.table.hasExtentsAtHand
                || (!keys.isEmpty && collection.table.holds(anyOf: keys, under: key, besides: freed))
        else { return }
        try collection.table.forEachRow(where: key, isAmong: keys) { row in
            if !freed.contains(row.place.ordinal), key.containsValue(of: row, where: seen.contains) {
                throw taken(key.value(of: row) ?? .null, label: key.label, in: collection)
            }
        }
    }

    /// The documents as they are to be appended, with keys made for those that lack one.
    func prepare(_ arrivals: [Arrival], for collection: Dataset, makesKeys: Bool, freed: Set<Int> = []) throws
        -> [NewDocument]
    {
        let table = collection.table
        var documents = arrivals.map(\.value)
        guard let key = try key(of: collection, forNew: documents) else {
            return try named(documents, keys: [], for: collection)
        }
        let member = key.member.map { Bytes($0) }
        var keys = documents.map(key.value(in:))
        // Under `keyed` a member's name need not be its `id`, so the name that it brings comes first.
        for (index, arrival) in arrivals.enumerated()
        where key == .memberName && (keys[index] == nil || collection.address.keying == .always) {
            keys[index] = arrival.name.map { .string($0) } ?? keys[index]
        }
        let given = keys.compactMap { $0 }
        // A file's own duplicates are copied as they are by `seed`; `check` lists them.
        if makesKeys || table.isKeyed { try requireFree(given, key: key, in: collection, freed: freed) }
        let lacking = documents.indices.filter { keys[$0] == nil && (documents[$0].isObject || table.isKeyed) }
        let isAmongKeyless = try catalog.key(of: collection) == nil && !table.isEmpty()
        guard !lacking.isEmpty, makesKeys || table.isKeyed, !isAmongKeyless,
            !collection.source.makesKeys(key, of: table)
        else {
            for value in given { table.lookups.keyStyle?.note(value) }
            return try named(documents, keys: keys, for: collection)
        }
        var style = try table.keyStyle(of: key)
        for value in given { style.note(value) }
        if let example = catalog.hints.keyExample, given.isEmpty, try table.isEmpty() { style.note(example) }
        var referenced = ReferencedKeys(of: collection, key: key, catalog: catalog, expecting: lacking.count)
        for index in lacking {
            if index & 1023 == 1023 {
                try context.monitor.report("making keys", done: index, of: documents.count, .documents)
            }
            guard member.count == 1, key.parts.isEmpty, let members = documents[index].members,
                let new = try style.next(firstFree: { try referenced.firstFree(after: $0) })
                    ?? (catalog.hints.continuesAnyKeys ? Value(randomUUID()) : nil)
            else {
                throw Diagnostic(
                    "the document \(documents[index].brief) needs its own \(key.label): docshell cannot continue the keys of \(collection.label)"
                )
            }
            keys[index] = new
            documents[index] = .object(Members(distinct: [(member[0], new)] + members.filter { $0.name != member[0] }))
        }
        table.lookups.keyStyle = style
        return try named(documents, keys: keys, for: collection)
    }

    private func named(_ documents: [Value], keys: [Value?], for collection: Dataset) throws -> [NewDocument] {
        let table = collection.table
        let namesAreKeys = try catalog.declaredKey(of: collection) == nil
        return try documents.enumerated().map { index, document in

            guard table.isKeyed else { return NewDocument(document, name: nil) }
            guard let name = (namesAreKeys ? keys[index] : document["id"] ?? keys[index])?.unwrapped.spelling else {
                throw Diagnostic("a key in \(collection.label) names a member, so it must be a string or a number")
            }
            return NewDocument(document, name: name.kept())
        }
    }

    /// Returns the documents as they will be stored, if the statement wants them or there is only one.
    func insert(_ documents: [NewDocument], by batch: any MutationBatch, into collection: Dataset) throws -> [Value] {
        try documents.enumerated().compactMap { index, document in
            if index & 255 == 255 {
                try context.monitor.report(
                    "inserting into \(collection.name)", done: index, of: documents.count, .documents)
            }
            var document = document
            document.isWantedBack = wantsDocuments || documents.count == 1
            let stored = try batch.insert(document)
            return document.isWantedBack ? stored : nil
        }
    }

    // MARK: The stages

    func insert(_ documents: [Arrival], into collection: Dataset, makesKeys: Bool, verb: String) throws
        -> WriteOutcome
    {
        let stored: [Value]
        if let editor = try cellEditor(of: collection, for: .append) {
            stored = try append(prepare(documents, for: collection, makesKeys: makesKeys), by: editor, to: collection)
        } else {
            let batch = try beginMutations(of: collection)
            let sent = try insert(
                prepare(documents, for: collection, makesKeys: makesKeys), by: batch, into: collection)
            stored = try stageAndSend(batch) ?? sent
        }
        var summary = "\(verb) \(documents.count.counted("document")) into \(collection.label)"
        let only = documents.count == 1 ? stored.first : nil
        if let only, let key = try catalog.key(of: collection), let value = key.value(in: only) {
            summary += ", with \(key.label) \(value.brief)"
        }
        return WriteOutcome(summary: summary, documents: stored)
    }

    private func upsert(_ supply: Pipeline, into collection: Dataset) throws -> WriteOutcome {
        let arrivals = try documents(of: supply)
        try requireNames(of: arrivals, for: collection)
        let incoming = arrivals.map(\.value)
        guard
            let key = try catalog.key(of: collection)
                ?? (collection.table.isEmpty() ? key(of: collection, forNew: incoming) : nil)
        else {
            throw Diagnostic(
                "`upsert` goes by key, and \(collection.label) has none",
                hint: "declare one: key \(Names.quoted(collection.name)).FIELD")
        }
        let ownMembers = (key.parts.isEmpty ? [key.member] : key.parts).filter { $0.count == 1 }.map { Bytes($0[0]) }
        var keys = ValueSet(catalog.hints.keyEquality)
        /// In order of first appearance; later documents with one key are laid over earlier ones.
        var merged: [Members] = []
        var positions: [Int] = []
        var names: [Bytes?] = []
        for (index, arrival) in arrivals.enumerated() {
            if index & 1023 == 1023 {
                try context.monitor.report("matching keys", done: index, of: arrivals.count, .documents)
            }
            let document = arrival.value
            guard let members = document.members else {
                throw Diagnostic("`upsert` needs objects, and got \(document.described)")
            }
            let own = key.value(in: document)
            if let value = own ?? arrival.name.flatMap({ key == .memberName ? Value.string($0) : nil }) {
                let (position, isNew) = keys.insert(value)
                guard isNew else {
                    merged[positions[position]] = merged[positions[position]].merging(members)
                    continue
                }
                positions.append(merged.count)
            }
            merged.append(members)
            names.append(own == nil ? arrival.name : nil)
        }
        let batch = try beginMutations(of: collection)
        if wantsDocuments { batch.wantRevisedBack() }
        var (updatedCount, revisedPositions): (Int, [Int: Int]) = (0, [:])
        var results = [Value?](repeating: nil, count: merged.count)
        try collection.table.forEachRow(where: key, isAmong: keys.values) { row in
            guard let own = key.value(of: row), let position = keys.position(of: own).map({ positions[$0] })
            else { return }
            guard results[position] == nil else {
                throw Diagnostic(
                    "several documents of \(collection.label) have \(key.label) \(own.brief), so it is not clear which to change",
                    hint: "`check` lists them; to change them all, use `where` and `update`", cause: .duplicateKey)
            }
            var given = merged[position]
            // The stored key keeps its spelling, and a keyed document gets no `id` that it did not have.
            let old = row.value.members ?? Members()
            for member in ownMembers { given[member] = old[member] }
            let new = Value.object(catalog.hints.upsertsWholeDocuments ? given : old.merging(given))
            results[position] = wantsDocuments ? new : .null
            if wantsDocuments { revisedPositions[row.place.ordinal] = position }
            if try batch.update(row, by: .value(new)) != nil { updatedCount += 1 }
        }
        let matched = results.count { $0 != nil }
        let fresh = try prepare(
            merged.indices.filter { results[$0] == nil }.map { Arrival(value: .object(merged[$0]), name: names[$0]) },
            for: collection, makesKeys: true)
        let sent = try insert(fresh, by: batch, into: collection)
        let staging = try stage(batch)
        var stored = (try sendDeferred() ?? staging.made ?? sent)[...]
        for (ordinal, position) in revisedPositions {
            results[position] = staging.revised[ordinal] ?? results[position]
        }
        let counts =
            "\(fresh.count.grouped) inserted, \(updatedCount.grouped) updated, \((matched - updatedCount).grouped) unchanged"
        return WriteOutcome(
            summary: "upserted \(merged.count.counted("document")) into \(collection.label): \(counts)",
            documents: results.compactMap { $0 ?? stored.popFirst() })
    }

    private func seed(_ source: Expression, from supply: Pipeline, fallback: Pipeline?, once: Bool, stage: Stage) throws
        -> WriteOutcome
    {
        let isNew = try create(source)
        let collection = try wholeCollection(source, for: stage)
        guard isNew || !once, try collection.table.isEmpty() else {
            return WriteOutcome(summary: "left \(collection.label) as it is: it \(once ? "exists" : "has documents")")
        }
        let seeds: [Arrival]
        do {
            seeds = try documents(of: supply, becoming: collection)
        } catch let error as Diagnostic where error.kind != .cancelled {
            guard let fallback else { throw error }
            sideEffects.append("the first source failed: \(error.message)")
            context.forgetShortfalls()
            seeds = try documents(of: fallback, becoming: collection)
        }
        return try insert(seeds, into: collection, makesKeys: false, verb: "seeded")
    }

}
