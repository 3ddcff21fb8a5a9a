import DocBase
import DocCore
import DocSource

/// Looks after the keys of documents that are changed or deleted, and the references to them.
final class KeyChanges {
    let collection: Dataset
    private let mutator: Mutator
    private var knownRules: DeleteRules?
    private let declared: LookupKey?
    /// The members whose change may matter to a key or a relation.
    private let watched: [[Bytes]]
    private var newKeys: [Value] = []
    private var freed: Set<Int> = []
    private var hasDeletions: Bool = false
    private var forgetsKeys: Bool = false

    init(in collection: Dataset, mutator: Mutator) throws {
        self.collection = collection
        self.mutator = mutator
        declared = try mutator.catalog.declaredKey(of: collection)
        let relations = mutator.catalog.declarations.relations
        // A reference that the write sets itself is not to follow a key as well.
        let references = try relations.filter {
            try $0.rules.onUpdate == .cascade && mutator.catalog.name($0.source.collection, means: collection)
                && mutator.catalog.name($0.target.collection, means: collection)
        }
        let targets = relations.map(\.target.path).filter { !$0.isEmpty } + references.map { [$0.source.path[0]] }
        watched =
            collection.table.isSingle
            ? []
            : ((declared.map { [$0.path] + $0.parts } ?? []) + [["id"], ["_id"]] + targets).map { $0.map { Bytes($0) } }
    }

    /// All that `noteDeletion` reads of a document.
    var watchedFields: Set<String> { Set(watched.compactMap { $0.first?.string }) }

    func watches(_ field: String) -> Bool { watched.contains { $0.first == Bytes(field) } }

    private func rules() throws -> DeleteRules {
        let rules = try knownRules ?? DeleteRules(for: collection, mutator: mutator)
        knownRules = rules
        return rules
    }

    func noteDeletion(of row: borrowing Row) throws {
        hasDeletions = true
        try rules().noteRemoval(of: row)
        if !forgetsKeys, let style = collection.table.lookups.keyStyle, let key = style.key.value(of: row) {
            forgetsKeys = style.dependsOn(key)
        }
    }

    /// Returns the member's new name, where a keyed document's `id` changes.
    func review(_ old: Row, becoming after: Value) throws -> Bytes? {
        let (before, place, name) = (old.value, old.place, old.context?.name)
        var rename: Bytes?
        func differs(_ path: [Bytes]) -> Bool {
            !Equality.exact.holds(before.value(at: path) ?? .null, after.value(at: path) ?? .null)
        }
        guard watched.contains(where: differs) else { return nil }
        forgetsKeys = true
        let id = [Bytes("id")]
        if let name, differs(id), before.value(at: id)?.spelling == name {
            guard let newName = after.value(at: id)?.spelling else {
                throw Diagnostic(
                    "the members of \(collection.label) are named by their `id`, so each needs one that is a string or a number"
                )
            }
            rename = newName.copied()
        }
        try rules().noteChange(
            from: Row(before, place: place, context: RowContext(name: name)),
            to: Row(after, place: place, context: RowContext(name: rename ?? name)))
        guard let key = try mutator.catalog.key(of: collection) ?? (after["id"] != nil ? LookupKey(path: ["id"]) : nil)
        else { return rename }
        if key.path.isEmpty
            ? rename != nil : ([key.path] + key.parts).contains(where: { differs($0.map { Bytes($0) }) })
        {
            freed.insert(place.ordinal)
            if let value = key.value(in: after) { newKeys.append(value) }
        }
        return rename
    }

    func requireUnique() throws {
        guard !newKeys.isEmpty else { return }
        try mutator.requireFree(
            newKeys, key: mutator.catalog.key(of: collection) ?? LookupKey(path: ["id"]), in: collection, freed: freed)
    }

    func finish() throws {
        if try forgetsKeys || (hasDeletions && collection.table.isEmpty()) { collection.table.lookups.forgetKeys() }
        try knownRules?.enforce(onlyWarns: !hasDeletions)
    }
}
