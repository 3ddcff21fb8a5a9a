import DocCore
import DocSource
import DocSyntax

/// The keys, relations, computed fields and functions that statements have declared. They go by name, and are
/// matched to collections when those are used.
struct Declarations {
    struct DeclaredRelation {
        let source: FieldName
        let target: FieldName
        let rules: RelationRules
    }

    private(set) var keys: [[FieldName]] = []
    private(set) var functions: [FunctionSignature] = []
    private(set) var relations: [DeclaredRelation] = []
    private(set) var definitions: [(field: FieldName, expression: Expression)] = []
    /// Each is a schema, or the text that names one.
    private(set) var schemas: [(collection: FieldName, schema: Value)] = []
    /// Goes up whenever a name or a relation may have come to mean something else.
    private(set) var generation: Int = 0

    mutating func noteChange() {
        generation += 1
    }

    mutating func define(_ function: FunctionSignature) {
        functions = functions.filter { $0.name != function.name } + [function]
    }

    mutating func declare(key: [FieldName]) {
        keys = keys.filter { $0[0].collection != key[0].collection } + [key]
        noteChange()
    }

    mutating func declare(_ relation: DeclaredRelation) {
        relations = relations.filter { !$0.source.isSame(as: relation.source) } + [relation]
        noteChange()
    }

    mutating func define(_ field: FieldName, as expression: Expression) {
        definitions = definitions.filter { !$0.field.isSame(as: field) } + [(field, expression)]
    }

    mutating func declare(schema: Value, of collection: FieldName) {
        schemas = schemas.filter { !$0.collection.isSame(as: collection) } + [(collection, schema)]
    }

    /// Whether any of them names that collection.
    func mention(_ collection: String) -> Bool {
        (keys.map { $0[0] } + relations.flatMap { [$0.source, $0.target] } + definitions.map(\.field)
            + schemas.map(\.collection)).contains {
                $0.collection.isSameCollectionName(as: collection)
            }
    }

    /// Whether any collection has a computed field of that name.
    func mayDefine(_ name: String) -> Bool {
        definitions.contains { $0.field.path[0] == name }
    }
}

extension FieldName {
    fileprivate func isSame(as other: FieldName) -> Bool {
        collection == other.collection && path == other.path
    }
}

extension Catalog {
    package var hasComputedFields: Bool { !declarations.definitions.isEmpty }

    /// Whether a declaration's name is this collection, under whatever name it was reached.
    package func name(_ name: String, means collection: Dataset) throws -> Bool {
        guard possibleLocations(of: name).contains(collection.address.location) else { return false }
        return try find(name)?.isSame(as: collection) ?? false
    }

    func declaredKey(of collection: Dataset) throws -> LookupKey? {
        try declarations.keys.last { try name($0[0].collection, means: collection) }.map {
            LookupKey(fields: $0.map(\.path))
        }
    }

    /// Nil for a collection with no key.
    package func key(of collection: Dataset) throws -> LookupKey? {
        if let declared = try declaredKey(of: collection) { return declared }
        if collection.table.isKeyed { return .memberName }
        if let columns = collection.table.queried?.primaryKey, !columns.isEmpty {
            return LookupKey(fields: columns.map { [$0] })
        }
        return try collection.table.detectKeyName().map { LookupKey(path: [$0]) }
    }

    func definition(of field: String, in collection: Dataset) throws -> Expression? {
        try declarations.definitions.last {
            try $0.field.path[0] == field && name($0.field.collection, means: collection)
        }?.expression
    }
}
