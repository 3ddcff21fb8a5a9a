import DocCore
import DocSource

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
