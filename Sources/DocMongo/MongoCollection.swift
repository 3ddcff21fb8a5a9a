import DocCore
import DocDatabase
import DocSource

final class MongoCollection: StoredTable {
    let name: String
    let exists: Bool
    unowned let backend: MongoBackend
    private let isView: Bool
    private var knownIndexes: [Value]?
    private var knownCollation: Bool?
    var knownShardKey: [String]??
    private var knownDepths: [String: Bool] = [:]

    init(_ name: String, exists: Bool, isView: Bool, in backend: MongoBackend) {
        self.name = name
        self.exists = exists
        self.isView = isView
        self.backend = backend
    }

    var columnNames: [String]? { nil }
    /// As in a file, it is `id` where the documents have that, and otherwise `_id`.
    var primaryKey: [String] { [] }
    var foreignKeys: [ForeignKey] { [] }

    func makesValue(of field: String) -> Bool { field == "_id" }

    func identifyingFields(in ledger: Ledger) throws -> [[String]] {
        [["_id"] + (try backend.shardKey(of: name) ?? []).filter { $0 != "_id" && Self.isPlain($0) }]
    }

    func unorderedType(of column: String) -> String? { nil }

    func indexedFields() -> [String] {
        indexes().filter { $0["name"]?.string?.hasPrefix("docshell_") == true }.compactMap {
            $0["key"]?.members?.first?.name.string
        }
    }

    /// Whether MongoDB takes it for a field's name, and for nothing else.
    static func isPlain(_ name: String) -> Bool {
        !name.isEmpty && !name.hasPrefix("$") && !name.utf8.contains { $0 == .dot || $0 == 0 }
    }

    func traits(at path: [String]) throws -> FieldTraits? {
        guard path.allSatisfy(Self.isPlain), !path.dropFirst().contains(where: { $0.utf8.allSatisfy(\.isDigit) }),
            try !hasFixedCollation()
        else { return nil }
        var traits = FieldTraits(kinds: .all)
        (traits.timeStep, traits.hasObjectIDs, traits.looksIntoLists) = (1_000_000, true, true)
        traits.isIndexed = index(on: path.joined(separator: ".")) != nil
        traits.sortsBySample = !isView
        return traits
    }

    /// A view's collation cannot be set aside, and may take different texts for the same.
    private func hasFixedCollation() throws -> Bool {
        guard isView, knownCollation == nil else { return knownCollation == true }
        let reply = try? backend.connection().run("{'listCollections': 1, 'filter': {'name': \(name)}}")
        knownCollation = try reply.flatMap(backend.firstBatch)?.first.map { $0["options"]?["collation"] != nil } ?? true
        return knownCollation == true
    }

    private func indexes() -> [Value] {
        if knownIndexes == nil {
            knownIndexes =
                isView || !exists
                ? [] : (try? backend.firstBatch(of: backend.connection().run("{'listIndexes': \(name)}"))) ?? []
        }
        return knownIndexes ?? []
    }

    /// An ordinary one that starts with that field and has every document with it.
    private func index(on field: String) -> Value? {
        indexes().first { index in
            index["key"]?.members.map {
                $0.first?.name.string == field && $0.allSatisfy { $1.unwrapped.kind == .number }
            } == true
                && ["partialFilterExpression", "collation", "hidden"].allSatisfy { index[$0] == nil }
        }
    }

    /// No index finds lists, so a test for them would scan the collection. An index can tell that there are none, though.
    private func mayHoldLists(at field: String) -> Bool {
        guard field != "_id" else { return false }
        if let known = knownDepths[field] { return known }
        let plan = index(on: field)?["name"].flatMap { index in
            try? backend.connection().run(
                "{'explain': {'find': \(name), 'filter': {\(field): 0}, 'hint': \(index)}, 'verbosity': 'queryPlanner'}"
            )
        }
        var flags: [Bool] = []
        try? plan?.forEachDescendant {
            if $0 == Bytes("isMultiKey") { flags.append($1.isTrue) }
        }
        knownDepths[field] = flags.isEmpty || flags.contains(true)
        return knownDepths[field] != false
    }

    func fetch(_ selection: Selection) throws -> Fetch {
        let pipeline = MongoPipeline(mayHoldLists: mayHoldLists)
        let stages = pipeline.stages(for: selection)
        let options: [MQL] = try hasFixedCollation() ? [] : ["'collation': {'locale': 'simple'}"]
        let keepsTypes =
            selection.grouping == nil && (backend.work.copyTarget as? DatabaseSource)?.backend is MongoBackend
        func open(_ stages: MQL) throws -> MongoCursor {
            try MongoCursor(
                stages, on: name, options: options,
                identity: !selection.identifies ? (keepsTypes ? .longs : .unwanted) : isView ? .null : .canonical,
                firstCount: selection.isReadWhole ? 10_000 : min(selection.expectedCount ?? 100, 100),
                connection: backend.connection())
        }
        return Fetch {
            "\(self.name).aggregate(\(stages.text.clipped(to: 4000)))"
        } open: { [isView] in
            // A view's sample costs as much as all of it.
            try (isView ? nil : QuickSums(selection: selection, pipeline: pipeline, open: open).run()) ?? open(stages)
        }
    }
}
