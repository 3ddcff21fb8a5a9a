import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// Pipelines that a program has put together. They raise no doubts.
extension Session {
    /// Lets the body ask several questions of the store as it is at one moment. `name` is the collection that is
    /// opened first.
    package func inquire<Result>(about name: String, _ body: (ReadSnapshot) throws -> Result) throws -> Result {
        try withoutDoubts {
            try perform(Statement(Pipeline(collection: name), describedAs: name)) {
                try body(ReadSnapshot(compiler: $0))
            }
        }
    }

    /// Runs a pipeline that writes, and gives the documents that it affected.
    @discardableResult
    package func write(_ pipeline: Pipeline, describedAs description: String) throws -> [Value] {
        reported = []
        return try withoutDoubts {
            try runEffect(of: pipeline, in: Statement(pipeline, describedAs: description), wantsDocuments: true) {
                $0.asList
            }
        }
    }

    /// Changes a collection that is one value, even if that is an object whose members look like documents. A missing
    /// one is made, and starts as an empty object.
    package func writeValue(named name: String, describedAs description: String, _ revise: (Value) throws -> Value)
        throws
    {
        try perform(Statement(Pipeline(collection: name), describedAs: description), writes: true) { compiler in
            let mutator = Mutator(compiler: compiler, wantsDocuments: false, isInTransaction: isInTransaction)
            if try catalog.singleValue(named: name) == nil, try !mutator.create(name, isObject: true) {
                try catalog.storeFile(at: catalog.collection(named: name).address.location)?.create(
                    path: [], isKeyed: true)
            }
            guard let whole = try catalog.singleValue(named: name) else { throw catalog.noSuchCollection(name) }
            let batch = try mutator.beginMutations(of: whole)
            try whole.table.scan { row in
                try batch.update(row, by: .value(revise(row.value)))
                return true
            }
            try batch.finish()
            _ = try mutator.stageAndSend(batch)
        }
    }

    package func withoutDoubts<Result>(_ body: () throws -> Result) rethrows -> Result {
        let earlier = ignoresDoubts
        ignoresDoubts = true
        defer { ignoresDoubts = earlier }
        return try body()
    }

    /// Also gives the files that the body has read or looked for.
    package func tracing<Result>(_ body: () -> Result) -> (result: Result, readSet: ReadSet) {
        workspace.readSet = ReadSet()
        return (body(), workspace.readSet.take() ?? ReadSet())
    }
}

extension Catalog {
    /// What has that name, as one value, even if it has a list of that name too. Nil if it is missing, or its file is blank.
    package func singleValue(named name: String) throws -> Dataset? {
        guard try find(name) != nil, var address = try address(of: name) else { return nil }
        (address.keying, address.memberNames) = (.never, [])
        let whole = try open(address, name: name)
        if whole.table.isSingle { return whole }
        guard address.path.isEmpty, address.location.fileSize < 2,
            address.location.reading?.ending.format?.name == "json", try whole.table.isEmpty()
        else {
            throw Diagnostic("\(whole.label) is a list, and not one value")
        }
        return nil
    }

    /// An object as one value, even if its members are documents.
    package func whole(of collection: Dataset) throws -> Dataset {
        var address = collection.address
        address.keying = .never
        return try open(address, name: collection.name)
    }
}

/// The store as one statement sees it.
package struct ReadSnapshot {
    let compiler: Compiler

    package var catalog: Catalog { compiler.catalog }

    /// As a pipeline with stages sees it; nil if there is none of that name.
    package func collection(named name: String) throws -> Dataset? {
        try catalog.find(name).map { $0.table.isKeyed ? try catalog.reopen($0, keying: .byIDUnlessEmpty) : $0 }
    }

    /// The collections, with the objects beside the lists of a `db.json`, and without that file as a whole.
    package func collectionNames() throws -> [String] {
        let holders = try sharingLocations.filter(holdsCollections)
        let objects = try holders.flatMap { try catalog.storeFile(at: $0)?.objectNames() ?? [] }
        var seen: Set<String> = []
        return try (catalog.storedNames().map(\.name) + objects).filter { name in
            guard seen.insert(name).inserted, let address = try catalog.address(of: name) else { return false }
            return try !holders.contains(address.location) || collection(named: name).map(holdsCollections) == false
        }
    }

    private var sharingLocations: [Location] {
        catalog.loaded.shared.map(\.location) + [catalog.store.database].compactMap { $0 }
    }

    /// The files whose members may be collections.
    package var holderPaths: [String] { sharingLocations.compactMap(\.filePath) }

    private func holdsCollections(_ location: Location) throws -> Bool {
        try sharingLocations.contains(location)
            && (location.isUsualDatabase || !catalog.source(at: location).listNames().isEmpty)
    }

    /// Whether it is the whole of such as a `db.json`.
    package func holdsCollections(_ collection: Dataset) throws -> Bool {
        try collection.table.isSingle && collection.table.path.isEmpty && holdsCollections(collection.address.location)
    }

    /// Of the migrations that the store's files have had.
    package func migrationNames() throws -> [String] {
        try MigrationRecord(catalog: catalog).entries().compactMap { $0["name"]?.string }
    }

    /// The collections whose references a declared rule guards.
    package var guardedNames: [String] {
        catalog.declarations.relations.filter { $0.rules.onDelete != .warn }.map(\.source.collection)
    }

    /// Of the first documents.
    package func firstFieldNames(of collection: Dataset) throws -> Set<String> {
        if let columns = collection.table.lookups.columnNames { return Set(columns) }
        let first = try value(of: Pipeline(collection: collection.name).limited(to: 50)).asList
        return Set(first.flatMap { ($0.members ?? Members()).map(\.name.string) })
    }

    /// Throws if no document has the field, and one of the first has one whose name is near.
    package func requireSpelling(of field: String, in collection: Dataset) throws {
        guard try !hasField([field], in: collection) else { return }
        guard let near = try field.nearest(among: firstFieldNames(of: collection).sorted()) else { return }
        throw Diagnostic("no document of \(collection.name) has the field `\(field)`", hint: "did you mean `\(near)`?")
    }

    /// The first value in that field that is not null.
    package func example(at path: [String], in collection: Dataset) throws -> Value? {
        guard try hasField(path, in: collection) else { return nil }
        let known = Pipeline(collection: collection.name).filtered(
            by: Expression.field(path).compared(.notEqual, to: .null))
        return try value(of: known.limited(to: 1)).asList.first?.value(at: path.map { Bytes($0) })
    }

    /// The value is borrowed for the call.
    package func forEachResult(of pipeline: Pipeline, _ visit: (Value) throws -> Void) throws {
        try withoutActuallyEscaping(visit) { visit in
            let visitor = Visitor { row in
                try visit(row.value)
                return true
            }
            try PlanLowering(compiler).lower(pipeline, in: Scope(), takesDocuments: true).runner(into: visitor)(.none)
        }
    }

    /// The names of the members that a pipeline leaves of a keyed collection.
    package func names(of pipeline: Pipeline) throws -> [Value] {
        try value(of: pipeline.getting(.calling(FunctionDeclaration.key.signature))).asList
    }

    package func value(of pipeline: Pipeline) throws -> Value {
        try compiler.value(of: pipeline.expression)
    }

    /// For what is stored as an object, even if its members are documents.
    package func object(of collection: Dataset) throws -> Value {
        var whole = Value.null
        try catalog.whole(of: collection).table.scan { row in
            whole = row.value.kept()
            return true
        }
        return whole
    }

    package func hasField(_ path: [String], in collection: Dataset) throws -> Bool {
        try path.first.flatMap { try catalog.definition(of: $0, in: collection) } != nil
            || (path.count == 1 && collection.table.lookups.columnNames?.contains(path[0]) == true)
            || collection.source.anyDocument(of: collection.table, hasField: path)
    }

    /// Holds for the documents that refer to that key, by itself or by an object that has it.
    package func referrers(of key: Value, by association: Association, in children: Dataset) throws -> Expression {
        let example = try example(at: association.path, in: children)
        let mayBeObjects = example?.isList == true || example?.unwrapped.isObject == true
        let paths = [association.path] + (mayBeObjects ? [association.path + association.key.member] : [])
        return .any(paths.map { Expression.field($0).compared(.equal, to: key) })
    }

    /// How the documents of one collection refer to those of another. Where nothing says so, by a field such as `postId`.
    package func association(from children: Dataset, to parents: Dataset) throws -> Association {
        let stem = Inflection.singular(of: parents.table.path.last ?? parents.name)
        let (plain, camel) = (stem + "Id", Inflection.camelCase(stem) + "Id")
        // Each name that no document has costs a scan.
        let names = (plain == camel ? [plain] : [plain, camel]) + [Inflection.snakeCase(stem) + "_id"]
        let used = try names.first { try hasField([$0], in: children) }
        let (usual, isUsed) = ([used ?? camel], used != nil)
        var found = try catalog.associations(from: children, areFound: false).filter { $0.target.isSame(as: parents) }
        if found.isEmpty, !isUsed {
            found = try catalog.associations(from: children, areFound: true).filter { $0.target.isSame(as: parents) }
        }
        guard found.count <= 1 || found.contains(where: { $0.path == usual }) else {
            throw Diagnostic(
                "\(children.name) refers to \(parents.name) by \(found.map { Names.path($0.path) }.listed())",
                hint: "filter by one of those fields")
        }
        let key = try catalog.key(of: parents) ?? LookupKey(path: ["id"])
        return found.first { $0.path == usual } ?? found.first
            ?? Association(path: usual, target: parents, key: key, isAssumed: !isUsed)
    }
}

extension Expression {
    package static var position: Expression { .calling(FunctionDeclaration.position.signature) }
}

extension LookupKey {
    /// Of a document's key, or of each of its parts.
    package var expressions: [Expression] {
        path.isEmpty
            ? [.calling(FunctionDeclaration.key.signature)] : (parts.isEmpty ? [path] : parts).map(Expression.field)
    }

    /// Holds for the document with that key.
    package func test(for value: Value) -> Expression {
        guard !parts.isEmpty else { return expressions[0].compared(.equal, to: value) }
        guard value.asList.count == parts.count else { return .any([]) }
        return .all(zip(expressions, value.asList).map { $0.compared(.equal, to: $1) })
    }
}
