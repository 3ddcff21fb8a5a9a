import DocBase
import DocCore
import DocSchema
import DocSource
import DocSyntax

extension Session {
    package func check(_ name: String?, in statement: Statement) throws {
        let problems = try perform(statement) { compiler -> [Value] in
            for (declared, _) in catalog.declarations.schemas
            where try name == nil && catalog.find(declared.collection) == nil {
                compiler.context.warn(
                    "there is no collection `\(declared.collection)`, so its schema checks nothing", at: declared.span)
            }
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
        /// `inner` leads from the row to what is at fault.
        func note(_ problem: String, _ field: String, _ value: Value, in row: Row, at inner: [PathKey] = []) throws {
            problems.append(
                Value(members: [
                    "collection": Value(collection.name), "problem": Value(problem), "field": Value(field),
                    "value": value.kept(),
                    "file": collection.fileName(at: row.place).map { Value($0) } ?? .null,
                    "line": try collection.line(of: inner, in: row).map(Value.integer) ?? .null,
                ]))
        }
        func steps(_ path: [String]) -> [PathKey] { path.map { .name(Bytes($0)) } }
        let validators = try catalog.constrained(by: collection).filter { $0.collection.isSame(as: collection) }.map {
            Validator(try catalog.schema($0.schema))
        }
        var repeatedNames: Set<Bytes>?
        let key = collection.table.isSingle ? nil : try catalog.key(of: collection)
        let targets = try relations.map { relation in
            let table = try catalog.open(relation.target.address, name: relation.target.name).table
            return (key: relation.referenceKey, index: try table.targetIndex(on: relation.target.key))
        }
        var keys = ValueSet(.loose)
        try collection.table.read { scanned in
            let row = scanned.with(scanned.value)
            if let key {
                if let value = key.value(of: row) {
                    if !keys.insert(value).isNew {
                        try note("duplicate key", key.label, value, in: row, at: steps(key.path))
                    }
                } else {
                    try note("missing key", key.label, .null, in: row)
                }
            }
            if let name = row.context?.name {
                repeatedNames = repeatedNames ?? Set(collection.table.repeatedNames)
                if repeatedNames?.contains(name) == true { try note("duplicate key", "id", .string(name), in: row) }
            }
            if let text = row.value.rawContainer {
                try Self.forEachRepeatedMember(in: text, path: []) {
                    try note("duplicate member", Names.path($0.compactMap(\.name?.string)), $1, in: row, at: $0)
                }
            }
            for (reference, index) in targets {
                try reference.forEachValue(of: row) { value in
                    guard index.place(for: value) == nil else { return }
                    try note(
                        "dangling reference", Names.path(reference.path), value, in: row, at: steps(reference.path))
                }
            }
            for violation in try validators.flatMap({ try $0.violations(of: row.value) }) {
                let pattern = PathPattern(
                    violation.path.map {
                        if case .index(let index) = $0 { .index(index) } else { .field($0.name ?? .empty) }
                    })
                let value = try pattern.matches(in: row.value, joinsLists: false).first.flatMap {
                    $0.isList || $0.isObject ? nil : $0
                }
                try note(violation.message, violation.path.spelled.string, value ?? .null, in: row, at: violation.path)
            }
            return true
        }
        return problems
    }

    private static func forEachRepeatedMember(
        in container: Bytes, path: [PathKey], _ visit: ([PathKey], Value) throws -> Void
    ) rethrows {
        var (names, cursor, index) = (Set<Bytes>(), EntryCursor(container), 0)
        while cursor.advance() {
            let key: PathKey = container[0] == .openBrace ? .name(cursor.name) : .index(index)
            index += 1
            if let name = key.name, !names.insert(name).inserted { try visit(path + [key], cursor.value) }
            if cursor.token[0].isOpener { try forEachRepeatedMember(in: cursor.token, path: path + [key], visit) }
        }
    }
}
