import DocBase
import DocCore
import DocEngine
import DocPlan
import DocSource
import DocSyntax

/// Carries a `POST`, `PUT`, `PATCH` or `DELETE` out. Whoever calls it decides on the transaction.
struct WriteAnswer {
    /// Gives the reply, once the writes have been committed.
    typealias Outcome = () -> Reply
    /// Makes the writes.
    private typealias Plan = () throws -> Outcome

    /// What the objects were when they were last written to, as a write may make one kind look like the other.
    final class KnownObjects {
        fileprivate var holdsDocuments: [String: Bool] = [:]
        /// The highest whole number that has been seen as a key in each collection that a delete may have emptied.
        fileprivate var highestKeys: [String: Value] = [:]
    }

    let request: Request
    let options: ServerOptions
    let session: Session
    let objects: KnownObjects

    /// Whether it changes files, and so can be saved together with others.
    var changesFiles: Bool {
        let name = request.segments.count == 3 ? request.segments[2] : request.segments.first ?? ""
        return session.catalog.possibleLocations(of: name).allSatisfy {
            $0.databaseAddress == nil && $0.remoteAddress == nil
        }
    }

    /// Whether it takes more than one statement.
    var needsTransaction: Bool { request["_dependent"] != nil }

    func carryOut() throws -> Outcome {
        let served = session.catalog.store.reach
        let plan = try session.inquire(about: request.segments.first ?? "", plan)
        // The rules of a delete hold for the whole store, whatever is served of it.
        session.catalog.store.reach = .allButHidden
        defer { session.catalog.store.reach = served }
        return try plan()
    }

    @discardableResult
    private func write(_ pipeline: Pipeline) throws -> Value? {
        try session.write(pipeline, describedAs: request.description).first
    }

    private func plan(in snapshot: ReadSnapshot) throws -> Plan {
        if ["_query", "_collections"].contains(request.segments.first) { throw refusal(allowing: "GET") }
        let resource = try Resource(of: request, keying: keying(), in: snapshot)
        if resource.collection.table.isKeyed { objects.holdsDocuments[resource.collection.name] = true }
        try requireWritable(resource.collection, in: snapshot)
        try requireExpectedTag(in: snapshot)
        _ = try Embedding.all(for: request, of: resource.collection, in: snapshot)
        switch (request.method, resource.isList, resource.wanted) {
        case ("POST", true, _): return try insertion(into: resource, in: snapshot)
        case ("POST", false, nil), ("PUT", false, nil), ("PATCH", false, nil): return try update(ofObject: resource)
        case ("PUT", false, _), ("PATCH", false, _): return try update(of: resource, in: snapshot)
        case ("DELETE", false, let wanted?): return try deletion(of: resource, wanted: wanted, in: snapshot)
        case (_, true, _): throw refusal(allowing: "GET, POST")
        default: throw refusal(allowing: resource.wanted == nil ? "GET, POST, PUT, PATCH" : "GET, PUT, PATCH, DELETE")
        }
    }

    /// The tag is the one that a `GET` of the same address has.
    private func requireExpectedTag(in snapshot: ReadSnapshot) throws {
        guard let expected = request.expectedTags?.trimmed, expected != "*" else { return }
        var current = try ReadAnswer(request, dialect: options.dialect, session: session).resource(in: snapshot)
        try current.addTag()
        guard current.tag.map(expected.includes) == true else {
            throw Refusal(412, "it has changed since the reply that had that tag", hint: "GET it again for its ETag")
        }
    }

    private func reply(with document: Value, among resource: Resource, status: Int = 200) -> Reply {
        var shown = asStored(document, among: resource)
        if request["_embed"] != nil || request["_expand"] != nil {
            // The write has been saved, so a failure here must not pass for its own.
            shown =
                (try? session.inquire(about: resource.collection.name) { [shown] snapshot in
                    try Embedding.applyingAll(
                        for: request, to: shown, of: snapshot.catalog.reopen(resource.collection), in: snapshot)
                }) ?? shown
        }
        return Reply(shown, status: status)
    }

    /// An empty object is a collection if it was one, or if it has a name such as `users` and gets a document with an id.
    private func keying() throws -> Keying {
        guard request.segments.count == 1, case let name = request.segments[0] else { return .byIDUnlessEmpty }
        if let known = objects.holdsDocuments[name] {
            return known ? .byID : request.method == "PATCH" ? .never : .byIDUnlessEmpty
        }
        return try request.method == "POST" && Inflection.singular(of: name) != name
            && request.document()[Bytes("id")] != nil
            ? .byID : .byIDUnlessEmpty
    }

    /// A database or a CSV file may give a document back in another form than it was given.
    private func asStored(_ document: Value, among resource: Resource) -> Value {
        guard resource.hasOwnTypes, let key = resource.key, let wanted = key.value(in: document) else {
            return document
        }
        let one = Pipeline(collection: resource.collection.name).filtered(by: key.test(for: wanted)).limited(to: 1)
        let stored = try? session.inquire(about: resource.collection.name) { try $0.value(of: one).asList.first }
        return stored ?? document
    }

    private func refusal(allowing methods: String) -> Refusal {
        var refusal = Refusal(405, "this path takes \(methods), and not \(request.method.clipped(to: 20))")
        refusal.headers = [("Allow", methods)]
        return refusal
    }

    private func requireWritable(_ collection: Dataset, in snapshot: ReadSnapshot) throws {
        // A file with a list in it may be a database or one object, and replacing a database would lose it all.
        if try snapshot.holdsCollections(collection),
            (request.method != "PATCH" && objects.holdsDocuments[collection.name] != false)
                || collection.address.location.isUsualDatabase
        {
            throw Refusal(
                405, "\(collection.source.name) holds other collections, and cannot be replaced as a whole",
                hint: "if it is one object, serve it as NAME=FILE")
        }
        guard !(collection.source is any Database) else { return }
        do { try collection.source.requireWritable(as: collection.name, isInTransaction: false) } catch {
            throw Refusal(for: error, otherwise: 403)
        }
    }

    // MARK: New documents

    private func insertion(into resource: Resource, in snapshot: ReadSnapshot) throws -> Plan {
        if let field = resource.listingField {
            throw Refusal(
                400, "\(request.segments[0]) lists its \(resource.collection.name) in `\(field)`",
                hint: "POST the document to /\(resource.collection.name), and add its key there")
        }
        var members = try request.document()
        // For a key that it does not have yet, a form sends an empty field, and an app's model 0.
        let keyName = Bytes(resource.key?.member[0] ?? "id")
        if let key = members[keyName], key.text?.isEmpty == true || (key.kind == .number && !key.isTrue),
            resource.key?.parts.isEmpty != false
        {
            members[keyName] = nil
        }
        let document =
            try resource.parent.map { try linking(.object(members), by: $0, of: resource, in: snapshot) }
            ?? .object(members)
        let name = resource.collection.name
        let path = resource.parent == nil ? request.target.splitAtFirst("?").start : "/" + Bytes(name).percentEncoded
        let keys = [resource.key, LookupKey(path: ["id"]), LookupKey(path: ["_id"])]
        return {
            session.catalog.hints.keyExample = objects.highestKeys[name]
            defer { session.catalog.hints.keyExample = nil }
            let stored = try write(Pipeline(collection: name).inserting([document])) ?? document
            let key = keys.lazy.compactMap { $0?.value(in: stored) }.first
            let last = key?.asList.map(\.unwrapped.plainText.percentEncoded).joined(separator: ",")
            return {
                var reply = reply(with: stored, among: resource, status: 201)
                if let last {
                    reply.headers.append(("Location", request.url(of: path + (path.hasSuffix("/") ? "" : "/")) + last))
                }
                return reply
            }
        }
    }

    /// Makes a document refer to the parent in the path, in the shape that such references have.
    private func linking(
        _ document: Value, by association: Association, of resource: Resource, in snapshot: ReadSnapshot
    )
        throws -> Value
    {
        let parent = try Resource(of: request, depth: 2, in: snapshot).document(in: snapshot)
        let key = association.key.value(in: parent) ?? Value(request.segments[1])
        guard !association.referenceKey.containsValue(of: Row(document), where: { Equality.loose.holds($0, key) })
        else { return document }
        let given = document.value(at: association.path.map { Bytes($0) })
        let example = try snapshot.example(at: association.path, in: resource.collection) ?? given
        let reference =
            example?.asList.first?.unwrapped.isObject == true ? Self.object(with: key, at: association.key.member) : key
        let value: Value = example?.isList == true ? .list((given?.asList ?? []) + [reference]) : reference
        return document.merged(with: Self.object(with: value, at: association.path))
    }

    private static func object(with value: Value, at path: [String]) -> Value {
        path.reversed().reduce(value) { .object(Members([(Bytes($1), $0)])) }
    }

    // MARK: Changes

    private func update(ofObject resource: Resource) throws -> Plan {
        let (given, name) = (try request.document(), resource.collection.name)
        return {
            var new = Value.object(given)
            try session.writeValue(named: name, describedAs: request.description) { old in
                guard let members = old.kept().members else {
                    throw Refusal(405, "\(name) is no object, and cannot be changed")
                }
                if request.method == "PATCH" { new = .object(members.merging(given)) }
                return new
            }
            objects.holdsDocuments[name] = false
            return { Reply(new, status: request.method == "POST" ? 201 : 200) }
        }
    }

    private func update(of resource: Resource, in snapshot: ReadSnapshot) throws -> Plan {
        let (given, old) = (try request.document(), try resource.document(in: snapshot))
        let isInDatabase = resource.collection.source is any Database
        let hasColumns = resource.collection.table.lookups.hasColumns
        // A document keeps its key, whatever the body says.
        let paths =
            (resource.key.map { $0.parts.isEmpty ? [$0.member] : $0.parts } ?? [])
            + (isInDatabase && !hasColumns ? [["_id"]] : [])
        let kept = paths.compactMap { path in
            old.value(at: path.map { Bytes($0) }).map { Self.object(with: $0, at: path) }
        }
        let new = kept.reduce(Value.object(given)) { $0.merged(with: $1) }
        // In a database, another program may change the other fields meanwhile.
        let fields: [(path: [String], value: Value)] =
            request.method == "PUT"
            ? [([], hasColumns ? .object(Self.blankRow(for: old, in: resource).merging(new.members ?? given)) : new)]
            : isInDatabase && (1...2000).contains(given.count)
                ? given.map { ([$0.name.string], new.member($0.name) ?? .null) }
                : [([], .object((old.members ?? Members()).merging(new.members ?? given)))]
        let (change, missing) = (resource.documents.updating(fields), resource.missing(resource.wanted ?? .null))
        return {
            guard let changed = try write(change) else { throw missing }
            return { reply(with: changed, among: resource) }
        }
    }

    /// What a `PUT` leaves in the columns that its body lacks: null, unless a database has filled them in.
    private static func blankRow(for old: Value, in resource: Resource) -> Members {
        let table = resource.collection.table.queried
        return Members((old.members ?? Members()).map { ($0, table?.makesValue(of: $0.string) == true ? $1 : .null) })
    }

    private func noteKeys(of name: String, besides document: Value?, in snapshot: ReadSnapshot) throws {
        guard let collection = try Resource.find(name, in: snapshot), collection.address.filePath != nil,
            !collection.table.isSingle,
            let key = try snapshot.catalog.key(of: collection),
            let sample = try document ?? snapshot.value(of: Pipeline(collection: name).limited(to: 1)).asList.first,
            let value = key.value(in: sample), let number = value.wholeNumber
        else { return }
        if number > objects.highestKeys[name]?.wholeNumber ?? .min { objects.highestKeys[name] = value.kept() }
    }

    private func deletion(of resource: Resource, wanted: Value, in snapshot: ReadSnapshot) throws -> Plan {
        let old = try resource.document(in: snapshot)
        // A file that is being saved would seem to have no references.
        for name in snapshot.guardedNames { _ = try Resource.find(name, in: snapshot) }
        let dependents = try request.list("_dependent").map { name in
            guard let children = try Resource.find(name, in: snapshot), !children.table.isSingle else {
                throw Refusal(400, "_dependent names no collection: \(Value(name).brief)")
            }
            try requireWritable(children, in: snapshot)
            let association = try snapshot.association(from: children, to: resource.collection)
            let test = try snapshot.referrers(
                of: association.key.value(in: old) ?? wanted, by: association, in: children)
            return Pipeline(collection: name).filtered(by: test).deleted
        }
        for name in [resource.collection.name] + request.list("_dependent") + snapshot.guardedNames {
            try noteKeys(of: name, besides: name == resource.collection.name ? old : nil, in: snapshot)
        }
        let own = resource.documents.deleted
        return {
            for pipeline in dependents + [own] { try write(pipeline) }
            return { Reply(options.dialect == .one ? old : .object(Members())) }
        }
    }
}
