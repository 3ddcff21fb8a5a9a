import DocBase
import DocCore
import DocSource

/// All that the relations from other files into a collection depend on.
struct InboundSearch: Equatable {
    let address: Address
    let key: LookupKey?
    let epoch: Int
    let generation: Int
}

extension Catalog {
    /// How much of the store's other files one search for undeclared references reads.
    private static let searchBudget: Int = 64 << 20

    func declaredRelations(into collection: Dataset) throws -> [Relation] {
        try declarations.relations.filter { try name($0.target.collection, means: collection) }.compactMap(relation)
    }

    /// The undeclared relations by which fields that are named after a collection may refer to it, in all of the
    /// store's files. No reference need match a key. Their sources are to be opened while `peeking`.
    func namedRelations(into collection: Dataset) throws -> [Relation] {
        let stem = Inflection.sharedStem(of: collection.table.path.last ?? collection.name)
        let own = collection.address.location
        var budget = Self.searchBudget
        func relations(at location: Location, named name: String) throws -> [Relation] {
            try workspace.monitor.check()
            budget -= min(location.fileSize, Sampling.wholeFileLimit)
            do {
                return try peeking {
                    try collections(at: location, named: name, mentioning: stem).flatMap {
                        try namedRelations(from: $0, into: collection, stem: stem)
                    }
                }
            } catch let error as Diagnostic where error.kind != .cancelled {
                // Another file's fault is no reason to refuse a write to this one.
                return []
            }
        }
        let nearby = try relations(at: own, named: collection.name)
        // A transaction that keeps writing to one file need not go through the others each time.
        let question = InboundSearch(
            address: collection.address, key: try key(of: collection), epoch: workspace.epoch,
            generation: declarations.generation)
        if let (asked, found) = latestInbound, asked == question,
            workspace.lastChangedPath == collection.address.filePath
        {
            return nearby + found
        }
        var (found, seen): ([Relation], Set<Location>) = ([], [own])
        for (name, location) in withEditableFormats({ names(readLimit: 0) })
        where location.filePath != nil && budget > 0 && seen.insert(location).inserted {
            found += try relations(at: location, named: name)
        }
        latestInbound = (question, found)
        return nearby + found
    }

    private func collections(at location: Location, named name: String, mentioning stem: String) throws
        -> [Dataset]
    {
        guard let file = try storeFile(at: location), file.exists, try file.mayMention(stem) else { return [] }
        // An object is known only at its end.
        if !file.format.holdsLines, !file.format.hasCells, !file.isUsed, location.fileSize > Self.glanceLimit,
            try file.raw().bytes(0..<256).first(where: \.isOpener) != .openBracket
        {
            return []
        }
        let lists = try file.listNames()
        let members = try (lists.isEmpty ? [] : lists + file.objectNames()).map {
            try open(Address(location: location, path: [$0]), name: $0)
        }
        return try (lists.isEmpty ? [open(Address(location: location), name: name)] : members).filter {
            !$0.table.isSingle || $0.table.byteCount <= Sampling.wholeFileLimit
        }
    }

    private func namedRelations(from source: Dataset, into collection: Dataset, stem: String) throws -> [Relation] {
        let fields = try source.table.lookups.fieldPaths ?? FieldPaths(sampling: source.table)
        source.table.lookups.fieldPaths = fields
        return try fields.paths.filter { $0[$0.count - 1].lowercased().includes(stem) }.compactMap { path in
            guard try declaredTarget(of: path, in: source) == nil,
                let candidate = try targetCandidates(for: path, in: source).first, candidate.proof != .textMatch,
                candidate.target.address.location == collection.address.location,
                candidate.target.address.path == collection.address.path
            else { return nil }
            return Relation(
                sourceName: source.name, source: source.address, path: path, target: candidate.target, rule: nil)
        }
    }
}

extension Catalog {
    /// An undeclared relation's source is only peeked at, and a fault in it is passed over.
    func readingSource(of relation: Relation, _ body: (Dataset) throws -> Void) throws {
        guard relation.rule == nil else { return try body(open(relation.source, name: relation.sourceName)) }
        do {
            try peeking { try body(open(relation.source, name: relation.sourceName)) }
        } catch let error as Diagnostic where error.cause == .malformedData || error.cause == .conflict {}
    }
}
