import DocCore
import DocSource
import DocSyntax

extension Session {
    package func check(_ name: String?, in statement: Statement) throws {
        let problems = try perform(statement) { _ -> [Value] in
            let listings = Listings(catalog: catalog)
            func problems(in collection: Dataset) throws -> [Value] {
                try IntegrityCheck(collection, relations: listings.relations(from: collection), catalog: catalog)
                    .problems()
            }
            return try name.map { try problems(in: catalog.collection(named: $0)) }
                ?? catalog.withEditableFormats { try listings.mapCollections(problems) }
        }
        try show(.list(problems), as: .list)
        guard problems.isEmpty else { throw Diagnostic("`check` found \(problems.count.counted("problem"))") }
    }
}

/// Looks through one collection for what would make keys and references mislead.
private struct IntegrityCheck {
    private let collection: Dataset
    private let relations: [Relation]
    private let catalog: Catalog

    init(_ collection: Dataset, relations: [Relation], catalog: Catalog) {
        self.collection = collection
        self.relations = relations
        self.catalog = catalog
    }

    func problems() throws -> [Value] {
        var problems: [Value] = []
        func note(_ problem: String, _ field: String, _ value: Value) {
            problems.append(
                Value(members: [
                    "collection": Value(collection.name), "problem": Value(problem), "field": Value(field),
                    "value": value.kept(),
                ]))
        }
        let key = collection.table.isSingle ? nil : try catalog.key(of: collection)
        let targets = try relations.map { relation in
            let table = try catalog.open(relation.target.address, name: relation.target.name).table
            return (key: relation.referenceKey, index: try table.targetIndex(on: relation.target.key))
        }
        var keys = ValueSet(.loose)
        try collection.table.read { row in
            if let key {
                if let value = key.value(of: row) {
                    if !keys.insert(value).isNew { note("duplicate key", key.label, value) }
                } else {
                    note("missing key", key.label, .null)
                }
            }
            if let text = row.value.rawContainer {
                Self.forEachRepeatedMember(in: text, path: []) { note("duplicate member", Names.path($0), $1) }
            }
            let plain = row.with(row.value)
            for (reference, index) in targets {
                reference.forEachValue(of: plain) { value in
                    if index.place(for: value) == nil { note("dangling reference", Names.path(reference.path), value) }
                }
            }
            return true
        }
        for name in collection.table.repeatedNames {
            note("duplicate key", "id", .string(name))
        }
        return problems
    }

    private static func forEachRepeatedMember(in container: Bytes, path: [Bytes], _ visit: ([String], Value) -> Void) {
        var names: Set<Bytes> = []
        var cursor = EntryCursor(container)
        while cursor.advance() {
            let isMember = container[0] == .openBrace
            if isMember, !names.insert(cursor.name).inserted {
                visit((path + [cursor.name]).map(\.string), cursor.value)
            }
            if cursor.token[0].isOpener {
                forEachRepeatedMember(in: cursor.token, path: isMember ? path + [cursor.name] : path, visit)
            }
        }
    }
}
