/// The paths of the fields in some documents.
final class FieldPaths {
    private final class Field {
        let path: [String]
        var children: [Bytes: Field] = [:]

        init(path: [String]) {
            self.path = path
        }
    }

    private let root: Field = Field(path: [])
    private(set) var paths: [[String]] = []

    init(sampling table: Table) throws {
        var count = 0
        try table.scan { row in
            add(row.value)
            count += 1
            return !RelationSurvey.isSampled(table, by: count)
        }
    }

    func add(_ document: Value) {
        if let text = document.rawContainer { add(container: text, at: root) }
    }

    private func add(container: Bytes, at field: Field) {
        let isObject = container[0] == .openBrace
        var cursor = EntryCursor(container)
        while cursor.advance() {
            guard let child = isObject ? field.children[cursor.name] ?? addChild(cursor.name, to: field) : field else {
                continue
            }
            if cursor.token[0].isOpener { add(container: cursor.token, at: child) }
        }
    }

    private func addChild(_ name: Bytes, to parent: Field) -> Field? {
        guard paths.count < RelationSurvey.fieldLimit else { return nil }
        let field = Field(path: parent.path + [name.string])
        parent.children[name.copied()] = field
        paths.append(field.path)
        return field
    }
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
        var (relations, budget) = ([Relation](), Self.searchBudget)
        var seen: Set<Address.Location> = []
        let others = names(readLimit: 0).filter { $0.location.filePath != nil }
        for (name, location) in [(collection.name, collection.address.location)] + others
        where budget > 0 && seen.insert(location).inserted {
            try workspace.monitor.check()
            budget -= min(location.fileSize, RelationSurvey.wholeFileLimit)
            do {
                relations += try peeking {
                    try collections(at: location, named: name, mentioning: stem).flatMap {
                        try namedRelations(from: $0, into: collection, stem: stem)
                    }
                }
            } catch let error as Diagnostic where error.kind != .cancelled {
                // Another file's fault is no reason to refuse a write to this one.
            }
        }
        return relations
    }

    private func collections(at location: Address.Location, named name: String, mentioning stem: String) throws
        -> [Dataset]
    {
        let file = try file(at: location)
        guard file.exists, try file.mayMention(stem) else { return [] }
        // An object is known only at its end.
        if !file.isLines, !file.isUsed, location.fileSize > Self.glanceLimit,
            try file.raw().bytes(0..<256).first(where: \.isOpener) != .openBracket
        {
            return []
        }
        let lists = try lists(at: location).map { try open(Address(location: location, path: [$0]), name: $0) }
        return try (lists + [open(Address(location: location), name: name)]).filter { !$0.table.isSingle }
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

/// The whole numbers by which documents in the store refer to a collection. A new document with such a key would
/// inherit those references.
struct ReferencedKeys {
    private let collection: Dataset
    private let key: LookupKey
    private let catalog: Catalog
    private var relations: [Relation]?
    private var batchSize: Int
    /// The numbers that have been looked into, and those of them that are referred to.
    private var known: Range<Int> = 0..<0
    private var referenced: Set<Int> = []

    init(of collection: Dataset, key: LookupKey, catalog: Catalog, expecting count: Int) {
        self.collection = collection
        self.key = key
        self.catalog = catalog
        batchSize = count + 8
    }

    /// Nil past the last integer.
    mutating func firstFree(after highest: Int) throws -> Int? {
        var number = highest
        while number < .max - 1 {
            number += 1
            if !known.contains(number) { try lookInto(from: number) }
            if !referenced.contains(number) { return number }
        }
        return nil
    }

    private mutating func lookInto(from start: Int) throws {
        let relations =
            try relations
            ?? (catalog.declaredRelations(into: collection) + catalog.namedRelations(into: collection))
            .filter { $0.target.key == key && $0.source.filePath != nil }
        self.relations = relations
        known = start..<(relations.isEmpty || start > .max - batchSize ? .max : start + batchSize)
        batchSize *= 2
        var found: Set<Int> = []
        for relation in relations {
            try catalog.readingSource(of: relation) { source in
                try source.table.forEachRow(where: relation.referenceKey, isAmong: known.map { .integer($0) }) { row in
                    relation.referenceKey.forEachValue(of: row) {
                        if let number = $0.wholeNumber { found.insert(number) }
                    }
                }
            }
        }
        referenced = found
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
