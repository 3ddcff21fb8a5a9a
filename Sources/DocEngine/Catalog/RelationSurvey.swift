import DocCore
import DocSource

/// Finds the relations that start in a collection, in one pass over its documents.
final class RelationSurvey {
    private final class Field {
        let path: [String]
        /// Those still in question, the likeliest first.
        var candidates: [TargetCandidate]
        var proven: Target?
        var children: [Bytes: Field] = [:]

        init(path: [String], candidates: [TargetCandidate]) {
            self.path = path
            self.candidates = candidates
        }
    }

    /// A table as it was at one time.
    private struct Version {
        weak var lookups: Lookups?
        let changeCount: Int

        init(of table: any Table) { (lookups, changeCount) = (table.lookups, table.lookups.changeCount) }

        func isThat(of table: any Table) -> Bool {
            lookups === table.lookups && changeCount == table.lookups.changeCount
        }
    }

    /// What a sample has shown, for as long as the declarations and the other collections in question stay as they are.
    private final class Sampled {
        let generation: Int
        let relations: [Relation]
        let targets: [(path: [String], versions: [Version])]

        init(generation: Int, relations: [Relation], targets: [(path: [String], versions: [Version])]) {
            self.generation = generation
            self.relations = relations
            self.targets = targets
        }
    }

    private let catalog: Catalog
    private let collection: Dataset
    private var fields: [Field] = []
    private var visitedCount: Int = 0
    private var targets: [(path: [String], versions: [Version])] = []
    /// While set, it collects the texts that may be the collection's own keys, instead of looking each up.
    private var untried: (key: LookupKey, texts: [Value])?

    private init(catalog: Catalog, collection: Dataset) {
        self.catalog = catalog
        self.collection = collection
    }

    /// The relations that are found and not declared. With `samples`, only the first documents are searched.
    /// With `mayBeStale`, an earlier sample serves even if other collections have changed since.
    static func foundRelations(in collection: Dataset, catalog: Catalog, samples: Bool, mayBeStale: Bool = false) throws
        -> [Relation]
    {
        guard !collection.table.isSingle else { return [] }
        let generation = catalog.declarations.generation
        let survey = RelationSurvey(catalog: catalog, collection: collection)
        if samples, let known = collection.table.lookups.sampledRelations as? Sampled, known.generation == generation,
            mayBeStale || known.targets.allSatisfy(survey.areStillTargets)
        {
            return known.relations
        }
        try survey.run(samples: samples)
        let relations = survey.fields.compactMap { field in
            field.proven.map {
                Relation(
                    sourceName: collection.name, source: collection.address, path: field.path, target: $0, rule: nil)
            }
        }
        if samples, survey.visitedCount > 0 {
            collection.table.lookups.sampledRelations = Sampled(
                generation: generation, relations: relations, targets: survey.targets)
        }
        return relations
    }

    /// Any text may be one of the collection's own keys, and seldom is. For a sample of a large file, one scan tells
    /// that more cheaply than an index of them all.
    private func run(samples: Bool) throws {
        let table = collection.table
        if samples, !table.isQueried, table.byteCount >= Sampling.wholeFileLimit,
            let key = try catalog.key(of: collection), table.lookups.targets[key] == nil
        {
            untried = (key, [])
        }
        try visitDocuments(samples: samples)
        guard let (key, texts) = exchange(&untried, with: nil), !texts.isEmpty,
            try table.isDirty || collection.sampleOfCells(under: key)?.kind != .number,
            try table.holds(anyOf: texts, under: key)
        else { return }
        try visitDocuments(samples: samples)
    }

    private func visitDocuments(samples: Bool) throws {
        (fields, targets, visitedCount) = ([], [], 0)
        let root = Field(path: [], candidates: [])
        try collection.table.scan { row in
            try visit(row.value, at: root, ordinal: row.place.ordinal)
            visitedCount += 1
            return !samples || !Sampling.isDone(with: collection.table, after: visitedCount)
        }
    }

    /// A broken file that a field happens to be named after is no reason to fail here.
    private func candidates(for path: [String]) -> [TargetCandidate] {
        (try? catalog.targetCandidates(for: path, in: collection)) ?? []
    }

    private func otherTables(among candidates: [TargetCandidate]) -> [any Table] {
        candidates.map(\.table).filter { $0 !== collection.table }
    }

    private func areStillTargets(of path: [String], _ versions: [Version]) -> Bool {
        versions.elementsEqual(otherTables(among: candidates(for: path))) { $0.isThat(of: $1) }
    }

    private func visit(_ value: Value, at field: Field, ordinal: Int) throws {
        try value.forEachLeaf { leaf in
            for (index, candidate) in field.candidates.enumerated() where try proves(leaf, candidate, ordinal: ordinal)
            {
                field.proven = candidate.target
                field.candidates.removeLast(field.candidates.count - index)
                break
            }
            for (name, member) in leaf.members ?? Members() {
                if let child = try field.children[name] ?? addChild(name, to: field) {
                    try visit(member, at: child, ordinal: ordinal)
                }
            }
        }
    }

    private func proves(_ reference: Value, _ candidate: TargetCandidate, ordinal: Int) throws -> Bool {
        if candidate.proof == .none { return true }
        guard let key = candidate.provingKey(of: reference) else { return false }
        guard !candidate.table.isQueried else { return try isFound(key, by: candidate, ordinal: ordinal) }
        if candidate.proof == .textMatch, untried != nil {
            untried?.texts.append(key.kept())
            return false
        }
        let index = try candidate.table.targetIndex(on: candidate.target.key, needsExtents: false)
        guard let place = index.place(for: key) else { return false }
        // A field that repeats its own document's key refers to nothing.
        return candidate.table !== collection.table || place.ordinal != ordinal
    }

    /// Each try is a request, so only the first documents get one.
    private func isFound(_ key: Value, by candidate: TargetCandidate, ordinal: Int) throws -> Bool {
        var isFound = false
        guard visitedCount < 10 else { return false }
        try candidate.table.forEachRow(where: candidate.target.key, isAmong: [key]) { row in
            isFound = isFound || candidate.table !== collection.table || row.place.ordinal != ordinal
        }
        return isFound
    }

    private func addChild(_ name: Bytes, to parent: Field) throws -> Field? {
        guard fields.count < Sampling.fieldLimit else { return nil }
        let path = parent.path + [name.string]
        let isOwnField =
            try !["id", "_id", "$oid"].contains(name.string) && catalog.declaredTarget(of: path, in: collection) == nil
        let field = Field(path: path, candidates: isOwnField ? candidates(for: path) : [])
        if isOwnField { targets.append((path, otherTables(among: field.candidates).map(Version.init))) }
        parent.children[name.kept()] = field
        fields.append(field)
        return field
    }
}
