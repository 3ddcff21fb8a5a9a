import DocCore
import DocEngine
import DocSource
import DocSyntax
import Synchronization

/// Knows where a collection's documents hold references, so that a model's related documents are not saved as copies.
final class Links {
    /// A `relate` that models of one type have been loaded with.
    struct Use: Equatable, Sendable {
        let path: [String]
        /// The name that the targets got, if they did not take the references' place.
        let alias: String?
        var target: FieldName?

        static func == (left: Use, right: Use) -> Bool { left.path == right.path && left.alias == right.alias }
    }

    /// The uses of one store, which its connections share.
    final class Memory: Sendable {
        private struct Owner: Hashable {
            let type: ObjectIdentifier
            let collection: String
        }

        /// All that there have been, and those that every load has had.
        private let remembered: Mutex<[Owner: (all: [Use], constant: [Use]?)]> = Mutex([:])

        func uses(of type: Any.Type, in collection: String) -> [Use] {
            remembered.withLock { $0[Owner(type: ObjectIdentifier(type), collection: collection)]?.all ?? [] }
        }

        func constantUses(of type: Any.Type, in collection: String) -> [Use] {
            remembered.withLock { $0[Owner(type: ObjectIdentifier(type), collection: collection)]?.constant ?? [] }
        }

        func remember(_ pipeline: Pipeline, loading type: Any.Type, isLoad: Bool = true) {
            guard let name = pipeline.collectionName else { return }
            var uses: [Use] = []
            for case .link(.relate(let field, let target, let alias)) in pipeline.stages.map(\.kind) {
                if let path = field.fieldNames, !path.isEmpty {
                    uses.append(Use(path: path, alias: alias, target: target))
                }
            }
            let owner = Owner(type: ObjectIdentifier(type), collection: name)
            remembered.withLock { remembered in
                let (all, constant) = remembered[owner] ?? ([], nil)
                remembered[owner] = (
                    all + uses.filter { !all.contains($0) },
                    isLoad ? (constant ?? uses).filter(uses.contains) : constant
                )
            }
        }
    }

    /// Whether related documents have been made into references.
    var hasSaved: Bool = false
    /// Those that the models surely were loaded with, so that nil there says that there is no related document.
    var included: [Use] = []
    private let uses: [Use]
    private let collection: Dataset?
    private let snapshot: ReadSnapshot
    private var associations: [[String]: Association?] = [:]
    private var foundAssociations: [Association]?
    /// By collection.
    private var keyExamples: [String: [Value]] = [:]

    init(uses: [Use], in collection: Dataset?, snapshot: ReadSnapshot) {
        self.uses = uses
        self.collection = collection
        self.snapshot = snapshot
    }

    var hasUses: Bool { !uses.isEmpty }

    func wasRelated(at path: [String]) -> Bool { uses.contains { $0.path == path } }

    /// Whether a model's property may have related documents, at any depth.
    func holdsRelatedDocuments(_ part: Draft) -> Bool {
        uses.contains { [part.property, part.field].contains($0.alias ?? $0.path[0]) }
    }

    /// The `relate … as` that has put its targets under one of those names.
    func use(withAlias names: [String]) -> Use? {
        (included + uses).first { use in use.alias.map { names.contains($0) && use.path != [$0] } == true }
    }

    /// A pipeline's documents as the models were loaded; none if they have no related documents, or those cannot be found.
    func loaded(_ pipeline: Pipeline) -> [Value] {
        guard hasUses else { return [] }
        var documents: [Value] = []
        try? snapshot.forEachResult(of: pipeline.relating(included.isEmpty ? uses : included)) {
            documents.append($0.kept())
        }
        return documents
    }

    /// Whether a stored reference leads to a document. One that dangles never shows in a model, and must outlive its save.
    func resolves(_ reference: Value, at path: [String]) throws -> Bool {
        guard let association = try association(at: path) else { return true }
        var isFound = false
        try association.target.table.forEachRow(
            where: association.key, isAmong: [reference.referencedKey(member: association.key.member.map { Bytes($0) })]
        ) { _ in isFound = true }
        return isFound
    }

    /// The field that the references at a path go by; nil unless objects there are to be saved as references.
    func keyField(at path: [String], examples: [Value]) throws -> String? {
        let wasRelated = wasRelated(at: path)
        guard wasRelated || !(examples.isEmpty || examples.contains { $0.unwrapped.isObject }) else { return nil }
        return try association(at: path)?.key.member.last ?? (wasRelated ? "id" : nil)
    }

    /// For a field that has no value yet: the first key of the collection that it refers to, or else of its own.
    func keyExamples(for path: [String]) throws -> [Value] {
        guard let target = try association(at: path)?.target ?? collection else { return [] }
        if let known = keyExamples[target.name] { return known }
        let example = try snapshot.example(at: snapshot.catalog.key(of: target)?.member ?? ["id"], in: target)
        keyExamples[target.name] = [example].compactMap { $0 }
        return keyExamples[target.name] ?? []
    }

    private func association(at path: [String]) throws -> Association? {
        if let known = associations[path] { return known }
        let found = try collection.flatMap { collection -> Association? in
            if let named = try snapshot.catalog.association(at: path, in: collection) { return named }
            foundAssociations = try foundAssociations ?? snapshot.catalog.associations(from: collection, areFound: true)
            return foundAssociations?.first { $0.path == path }
        }
        associations[path] = .some(found)
        return found
    }
}

extension Pipeline {
    func relating(_ uses: [Links.Use]) -> Pipeline {
        uses.reduce(self) { $0.relating($1.path, to: $1.target, as: $1.alias) }
    }
}
