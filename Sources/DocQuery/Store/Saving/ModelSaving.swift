import DocBase
import DocCore
import DocEngine
import DocSource
import DocSyntax

/// Writes of models.
extension Connection {
    enum Saving {
        case insert, upsert
        /// An upsert that makes sure that the models can be told from the stored documents.
        case save
    }

    /// What the collection has to say of documents that are about to be saved.
    private struct Surroundings {
        let key: LookupKey?
        let neighbours: [Value]
        let merger: ThreeWayMerge
    }

    private static let neighbourCount: Int = 12

    /// Makes one transaction of the body's reads and writes, where the collection's source has transactions.
    func changing<Result>(_ collection: String, _ body: () throws -> Result) throws -> Result {
        let isLocal = session.catalog.possibleLocations(of: collection).allSatisfy { $0.remoteAddress == nil }
        expect(collection: collection)
        do {
            return try isLocal && !session.isInTransaction ? transaction(body) : body()
        } catch var failure as Diagnostic {
            // The app has written no statement to point into.
            failure.span = nil
            throw failure
        }
    }

    func comparingKeys<Result>(by equality: Equality, _ body: () throws -> Result) rethrows -> Result {
        let earlier = exchange(&session.catalog.hints.keyEquality, with: equality)
        defer { session.catalog.hints.keyEquality = earlier }
        return try body()
    }

    private func surroundings(
        of collection: Dataset?, for type: Any.Type, including: [Links.Use], in snapshot: ReadSnapshot
    )
        throws -> Surroundings
    {
        let links = Links(uses: linkUses.uses(of: type, in: collection?.name ?? ""), in: collection, snapshot: snapshot)
        links.included =
            including + linkUses.constantUses(of: type, in: collection?.name ?? "").filter { !including.contains($0) }
        var neighbours: [Value] = []
        try collection?.table.read { row in
            neighbours.append(row.value.kept().opened())
            return neighbours.count < Self.neighbourCount
        }
        return Surroundings(
            key: try collection.flatMap(snapshot.catalog.key), neighbours: neighbours,
            merger: ThreeWayMerge(rules: rules, links: links))
    }

    /// Gives the documents as they are stored, with any related documents, and with a key that is only a member's name.
    @discardableResult
    func save<Model: Encodable>(_ models: [Model], in name: String, by saving: Saving, including: [Links.Use] = [])
        throws -> [Value]
    {
        let drafts = try models.map { try rules.draft(of: $0) }
        return try changing(name) {
            let earlier = session.catalog.hints
            defer { session.catalog.hints = earlier }
            var (around, documents): (Surroundings?, [Value]) = (nil, [])
            try session.inquire(about: name) { snapshot in
                let collection = try snapshot.catalog.find(name)
                let found = try surroundings(of: collection, for: Model.self, including: including, in: snapshot)
                if drafts.contains(where: { $0.holdsText(as: found.key) }) {
                    session.catalog.hints.keyEquality = .textual
                }
                if saving == .save, let first = drafts.first {
                    try requireKey(in: first, of: Model.self, for: name, found)
                }
                if saving == .save { try requireKeys(in: collection, by: found.key, for: drafts) }
                let stored = saving == .insert ? nil : try storedDocuments(for: drafts, by: found.key, in: collection)
                let loaded = loadedDocuments(for: stored ?? [], in: name, found)
                documents = try drafts.enumerated().map { index, draft in
                    try session.monitor.check(atTurn: index)
                    let new = try found.merger.value(
                        for: draft, of: Model.self, replacing: stored?[index], loaded: loaded?[index],
                        among: found.neighbours)
                    return Self.addingKey(to: new, of: draft, found)
                }
                around = found
            }
            let inserts = saving == .insert
            session.catalog.hints.upsertsWholeDocuments = true
            if around?.neighbours.isEmpty == true {
                session.catalog.hints.keyExample = keyExample(for: drafts, of: Model.self, key: around?.key)
            }
            let all = Pipeline(collection: name)
            let saved = try session.write(
                inserts ? all.inserting(documents) : all.upserting(withoutRepeats(documents, by: around?.key)),
                describedAs: "\(Names.quoted(name)) \(inserts ? "insert" : "upsert") $documents")
            guard around?.merger.links.hasSaved == true || around?.key == .memberName, saved.count == drafts.count
            else { return saved }
            return zip(saved, drafts).map { .object(($0.members ?? Members()).merging($1.value.members ?? Members())) }
        }
    }

    /// Without one that is written and read back, a model that was fetched would be saved as a second document.
    private func requireKey<Model>(in draft: Draft, of _: Model.Type, for name: String, _ around: Surroundings) throws {
        let advice =
            "to go by another field, run `key \(Names.quoted(name)).FIELD` at launch; to add documents, use `insert`"
        guard around.key != nil || around.neighbours.isEmpty else {
            throw Diagnostic("`save` goes by key, and the documents of \(name) have no `id`", hint: advice)
        }
        let fields = around.key.map { ($0.parts.isEmpty ? [$0.member] : $0.parts).map { $0[0] } } ?? ["id", "_id"]
        let nilFields = draft.nilProperties.map { draft.convertsNames ? rules.snakeName(for: $0) : $0 }
        guard !fields.contains(where: nilFields.contains) else { return }
        let again =
            (Model.self as? any Decodable.Type).flatMap { around.merger.baseline(of: draft.value, as: $0) } ?? draft
        guard let own = draft.parts.first(where: { fields.contains($0.field) || fields.contains($0.property) }),
            again[own.property]?.fingerprint == own.fingerprint
        else {
            throw Diagnostic(
                "`save` goes by key, and \(Model.self) does not encode and decode `\(fields[0])`", hint: advice)
        }
    }

    /// A model with no key is taken to be new, but it may have been read from a document with none.
    private func requireKeys(in collection: Dataset?, by key: LookupKey?, for drafts: [Draft]) throws {
        guard let collection, let key, drafts.contains(where: { key.value(in: $0.value) == nil }) else { return }
        try collection.table.read { row in
            guard key.value(of: row) == nil else { return true }
            throw Diagnostic(
                "\(collection.name) has a document with no \(key.label), so `save` cannot tell whether a model with none is new",
                hint: "add new documents with `insert`, and give the others keys with a statement")
        }
    }

    /// Nil unless the models have related documents.
    private func loadedDocuments(for stored: [Value?], in name: String, _ around: Surroundings) -> [Value?]? {
        guard around.merger.links.hasUses, let key = around.key, !stored.isEmpty else { return nil }
        return key.counterparts(of: stored) {
            around.merger.links.loaded(Pipeline(collection: name).having(keys: $0, by: key, equality: .textual))
        }
    }

    private func storedDocuments(for drafts: [Draft], by key: LookupKey?, in collection: Dataset?) throws -> [Value?]? {
        guard let key, let collection else { return nil }
        var keys = ValueSet(session.catalog.hints.keyEquality)
        let positions = drafts.map { key.value(in: $0.value).map { keys.insert($0).position } }
        var found = [Value?](repeating: nil, count: keys.values.count)
        try collection.table.forEachRow(where: key, isAmong: keys.values) { row in
            if let position = key.value(of: row).flatMap(keys.position) { found[position] = row.value.kept() }
        }
        return positions.map { $0.flatMap { found[$0] } }
    }

    /// A keyed document need not hold its key, and the first of a collection says what that is called.
    private static func addingKey(to document: Value, of draft: Draft, _ around: Surroundings) -> Value {
        guard var members = document.members else { return document }
        if around.key == .memberName { members[Bytes("id")] = members[Bytes("id")] ?? draft.value["id"] }
        if around.key == nil, around.neighbours.isEmpty, draft.nilProperties.contains("_id") {
            members[Bytes("_id")] = .null
        }
        return .object(members)
    }

    /// Of those with one key, the last counts.
    private func withoutRepeats(_ documents: [Value], by key: LookupKey?) -> [Value] {
        var (keys, kept, positions): (ValueSet, [Value], [Int]) = (ValueSet(session.catalog.hints.keyEquality), [], [])
        for document in documents {
            let entry = (key ?? LookupKey(path: ["id"])).value(in: document).map { keys.insert($0) }
            if let entry, !entry.isNew {
                kept[positions[entry.position]] = document
                continue
            }
            if entry != nil { positions.append(kept.count) }
            kept.append(document)
        }
        return kept
    }

    /// Zero, if the model takes a number for its key and no UUID.
    private func keyExample<Model>(for drafts: [Draft], of _: Model.Type, key: LookupKey?) -> Value? {
        guard let type = Model.self as? any Decodable.Type, let draft = drafts.first, let members = draft.value.members
        else { return nil }
        func takes(_ example: Value) -> Bool {
            let name = Bytes(key?.member[0] ?? (draft.nilProperties.contains("_id") ? "_id" : "id"))
            return (try? ValueDecoder(.object(members.merging(Members([(name, example)]))), rules: rules).decode(type))
                != nil
        }
        return takes(.integer(1)) && !takes(Value(randomUUID())) ? .integer(0) : nil
    }

    /// The model may have another key by now.
    func update<Model: Encodable>(_ id: Value, in name: String, to changed: Model, including: [Links.Use]) throws
        -> [Value]
    {
        let write = try session.inquire(about: name) { snapshot in
            let around = try surroundings(
                of: snapshot.catalog.find(name), for: Model.self, including: including, in: snapshot)
            let one = Pipeline(collection: name).having(
                keys: [id], by: around.key, equality: session.catalog.hints.keyEquality)
            let stored = try snapshot.value(of: one).asList.first
            var new = try around.merger.value(
                for: rules.draft(of: changed), of: Model.self, replacing: stored,
                loaded: around.merger.links.loaded(one).first, among: around.neighbours)
            if around.key == .memberName, stored?["id"] == nil, var members = new.members {
                guard Equality.loose.holds(members[Bytes("id")] ?? id, id) else {
                    throw Diagnostic("the key \(id.brief) is a member's name, and `update` cannot change it")
                }
                members[Bytes("id")] = nil
                new = .object(members)
            } else if let key = around.key, key.value(in: new) == nil {
                throw Diagnostic("the document \(id.brief) of \(name) would be left with no \(key.label)")
            }
            return one.updating([([], new)])
        }
        return try session.write(write, describedAs: "\(Names.quoted(name)) update \(id.brief)")
    }
}
