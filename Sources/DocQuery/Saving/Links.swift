import DocCore
import DocEngine
import DocPlan
import DocSyntax
import Synchronization

/// Knows where a collection's documents hold references, so that a model's related documents are not saved as copies.
final class Links {
    /// A `relate` that models of one type have been loaded with.
    struct Use: Hashable, Sendable {
        let path: [String]
        /// The name that the targets got, if they did not take the references' place.
        let alias: String?
    }

    private struct Owner: Hashable {
        let type: ObjectIdentifier
        let collection: String
    }

    /// For the whole process, as a model may be saved through another store than it came from.
    private static let remembered: Mutex<[Owner: Set<Use>]> = Mutex([:])

    /// Whether related documents have been made into references.
    var hasSaved: Bool = false
    /// Those that the models surely were loaded with, so that nil there says that there is no related document.
    var included: [Use] = []
    private let uses: Set<Use>
    private let collection: Dataset?
    private let inquiry: Inquiry
    private var associations: [[String]: Association?] = [:]
    private var keyExamples: [[String]: [Value]] = [:]

    init(for type: Any.Type, in collection: Dataset?, inquiry: Inquiry) {
        self.collection = collection
        self.inquiry = inquiry
        uses = Self.remembered.withLock {
            $0[Owner(type: ObjectIdentifier(type), collection: collection?.name ?? "")] ?? []
        }
    }

    static func remember(_ pipeline: Pipeline, loading type: Any.Type) {
        guard let name = pipeline.collectionName else { return }
        for case .link(.relate(let field, _, let alias)) in pipeline.stages.map(\.kind) {
            guard let path = field.fieldNames, !path.isEmpty else { continue }
            let owner = Owner(type: ObjectIdentifier(type), collection: name)
            remembered.withLock { _ = $0[owner, default: []].insert(Use(path: path, alias: alias)) }
        }
    }

    /// The field beside it whose targets `relate … as` has put at that path.
    func alias(at path: [String]) -> Bytes? {
        uses.first { $0.path.count == 1 && $0.alias.map { [$0] } == path && $0.path != path }.map { Bytes($0.path[0]) }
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
        let wasRelated = uses.contains { $0.path == path }
        guard wasRelated || !examples.contains(where: { $0.unwrapped.isObject }) else { return nil }
        let isNamed = path.last.map { $0.hasSuffix("Id") || $0.hasSuffix("_id") } == true
        guard wasRelated || isNamed || !examples.isEmpty else { return nil }
        return try association(at: path)?.key.member.last ?? (wasRelated ? "id" : nil)
    }

    /// For a field that has no value yet: the first key of the collection that it refers to, or else of its own.
    func keyExamples(for path: [String]) throws -> [Value] {
        if let known = keyExamples[path] { return known }
        let target = try association(at: path)?.target ?? collection
        let key = try target.flatMap(inquiry.catalog.key)
        let example = try target.flatMap { try inquiry.example(at: key?.member ?? ["id"], in: $0) }
        keyExamples[path] = [example].compactMap { $0 }
        return keyExamples[path] ?? []
    }

    private func association(at path: [String]) throws -> Association? {
        if let known = associations[path] { return known }
        let found = try collection.flatMap { collection in
            try inquiry.association(at: path, in: collection)
                ?? inquiry.associations(from: collection, areFound: true).first { $0.path == path }
        }
        associations[path] = .some(found)
        return found
    }
}
