import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// The lists that docshell makes of a store.
struct Listings {
    let catalog: Catalog

    func rows(of listing: Listing) throws -> Value {
        switch listing {
        case .collections:
            return .list(
                try catalog.names().map { name, location in
                    try catalog.workspace.sparingDescriptors { try describe(name, at: location) }
                })
        case .relations:
            return .list(
                try catalog.withEditableFormats { try mapCollections(relations) }.map {
                    Value(members: [
                        "from": Value($0.label), "to": Value($0.target.label), "declared": .bool($0.rule != nil),
                    ])
                })
        case .changes:
            return .list(catalog.workspace.history.recordPaths.compactMap { try? describeChange(at: $0) })
        case .migrations:
            var seen: Set<Location> = []
            let databases = catalog.loaded.entries.map(\.address.location).filter {
                $0.databaseAddress != nil && seen.insert($0).inserted
            }
            return .list(
                try ([nil] + databases).flatMap { try MigrationRecord(catalog: catalog, database: $0).entries() }.map {
                    Value(members: ["name": $0["name"] ?? .null, "applied": $0["applied"] ?? .null])
                })
        case .indexes: return .list(try indexes() + databaseIndexes())
        }
    }

    /// A file that cannot be read is listed with the reason, so that it does not hide the others.
    private func describe(_ name: String, at location: Location) throws -> Value {
        do {
            let collection = try catalog.collection(named: name)
            let key = collection.table.isSingle ? nil : try catalog.key(of: collection)
            return Value(members: [
                "name": Value(name), "source": Value(collection.source.name),
                "count": .integer(try collection.table.count()),
                "key": key.map { Value($0.label) } ?? .null,
            ])
        } catch let error as Diagnostic where error.kind != .cancelled {
            // After a failure, PostgreSQL answers nothing more in that transaction.
            if error.cause == .database, catalog.databases.work.duration == .statement, catalog.databases.changed == nil
            {
                (try? catalog.source(at: location) as? any Database)?.rollBack()
            }
            let source = location.filePath.map { Value(catalog.workspace.name(of: $0)) } ?? .null
            return Value(members: [
                "name": Value(name), "source": source, "count": .null, "key": .null, "error": Value(error.message),
            ])
        }
    }

    private func describeChange(at path: String) throws -> Value {
        if let record = try DatabaseRecord(path: path) {
            return Value(members: [
                "time": Value(record.time), "statement": Value(record.statement), "files": .list([]),
                "database": Value(record.database), "undoable": .bool(record.obstacle == nil),
            ])
        }
        let record = try UndoRecord(path: path, ofStore: catalog.workspace.folder)
        return Value(members: [
            "time": Value(record.time), "statement": Value(record.statement),
            "files": .list(record.files.map { Value(catalog.workspace.name(of: $0.path)) }),
        ])
    }

    private func databaseIndexes() throws -> [Value] {
        try catalog.knownDatabases().flatMap { database in
            try database.indexes().map {
                Value(members: [
                    "collection": Value($0.table), "field": Value($0.field), "file": Value(database.name),
                    "bytes": .null,
                    "current": .bool(true),
                ])
            }
        }
    }

    private func indexes() -> [Value] {
        let own = Set(catalog.names(readLimit: 0).compactMap { $0.location.filePath })
        return IndexFolder(options: catalog.workspace.options).all.filter {
            own.contains($0.path) || Paths.folder(of: $0.path) == catalog.workspace.folder
        }.map {
            Value(members: [
                "collection": $0.collection, "field": $0.field, "file": Value(catalog.workspace.name(of: $0.path)),
                "bytes": .integer($0.byteCount), "current": .bool($0.isCurrent),
            ])
        }.sorted { Order.compare($0, $1) < 0 }
    }

    /// Takes each collection once, under the first of its names. The results must not hold on to it.
    func mapCollections<Result>(_ transform: (Dataset) throws -> [Result]) throws -> [Result] {
        var seen: Set<Address> = []
        return try catalog.names().flatMap { name, _ in
            try catalog.workspace.sparingDescriptors {
                guard let collection = try catalog.find(name),
                    seen.insert(Address(location: collection.address.location, path: collection.table.path)).inserted
                else { return [Result]() }
                return try transform(collection)
            }
        }
    }

    /// The declared and the found relations that start in a collection.
    func relations(from collection: Dataset) throws -> [Relation] {
        try catalog.declaredRelations(from: collection)
            + RelationSurvey.foundRelations(in: collection, catalog: catalog, samples: collection.isQueried)
    }
}
