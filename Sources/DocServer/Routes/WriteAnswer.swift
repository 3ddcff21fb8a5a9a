import DocCore
import DocEngine
import DocPlan
import DocSyntax

/// Carries a `POST`, `PUT`, `PATCH` or `DELETE` out. Whoever calls it decides on the transaction.
struct WriteAnswer {
    /// Makes the writes, and gives the reply.
    private typealias Plan = () throws -> Reply

    /// The objects that have been seen to hold documents. Once empty, they would look like single objects.
    final class KeyedNames {
        fileprivate var names: Set<String> = []
    }

    let request: Request
    let options: ServerOptions
    let session: Session
    let keyed: KeyedNames

    /// Whether it changes files, and so can be saved together with others.
    var changesFiles: Bool {
        let name = request.segments.count == 3 ? request.segments[2] : request.segments.first ?? ""
        return session.catalog.possibleLocations(of: name).allSatisfy {
            $0.databaseAddress == nil && $0.remoteAddress == nil
        }
    }

    /// Whether it takes more than one statement.
    var needsTransaction: Bool { request["_dependent"] != nil }

    func reply() throws -> Reply {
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

    private func plan(in inquiry: Inquiry) throws -> Plan {
        if ["_query", "_collections"].contains(request.segments.first) { throw refusal(allowing: "GET") }
        let resource = try Resource(of: request, keying: keying(), in: inquiry)
        if resource.collection.table.isKeyed { keyed.names.insert(resource.collection.name) }
        try requireWritable(resource.collection, in: inquiry)
        switch (request.method, resource.isList, resource.wanted) {
        case ("POST", true, _): return try insertion(into: resource, in: inquiry)
        case ("POST", false, nil), ("PUT", false, nil), ("PATCH", false, nil): return try update(ofObject: resource)
        case ("PUT", false, _), ("PATCH", false, _): return try update(of: resource, in: inquiry)
        case ("DELETE", false, let wanted?): return try deletion(of: resource, wanted: wanted, in: inquiry)
        case (_, true, _): throw refusal(allowing: "GET, POST")
        default: throw refusal(allowing: resource.wanted == nil ? "GET, POST, PUT, PATCH" : "GET, PUT, PATCH, DELETE")
        }
    }

    /// Only a single object takes `PATCH`, and an empty one is a collection if it was one or gets a document.
    private func keying() throws -> Keying {
        guard request.segments.count == 1 else { return .byIDUnlessEmpty }
        guard request.method == "POST" else { return request.method == "PATCH" ? .never : .byIDUnlessEmpty }
        return try keyed.names.contains(request.segments[0]) || request.document()[Bytes("id")] != nil
            ? .byID : .byIDUnlessEmpty
    }

    private func refusal(allowing methods: String) -> Refusal {
        var refusal = Refusal(405, "this path takes \(methods), and not \(request.method.clipped(to: 20))")
        refusal.headers = [("Allow", methods)]
        return refusal
    }

    private func requireWritable(_ collection: Dataset, in inquiry: Inquiry) throws {
        // A file with a list in it may be a database or one object, and replacing a database would lose it all.
        if try inquiry.holdsCollections(collection),
            request.method != "PATCH" || collection.address.location.isUsualDatabase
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

    private func insertion(into resource: Resource, in inquiry: Inquiry) throws -> Plan {
        var members = try request.document()
        // A form sends an empty field for a key that it does not have yet.
        let keyName = Bytes(resource.key?.member[0] ?? "id")
        if members[keyName]?.text?.isEmpty == true { members[keyName] = nil }
        let document =
            try resource.parent.map { try linking(.object(members), by: $0, of: resource, in: inquiry) }
            ?? .object(members)
        let name = resource.collection.name
        let path = resource.parent == nil ? request.target.splitAtFirst("?").start : "/" + Bytes(name).percentEncoded
        let keys = [resource.key, LookupKey(path: ["id"]), LookupKey(path: ["_id"])]
        return {
            let stored = try write(Pipeline(collection: name).inserting([document])) ?? document
            var reply = Reply(stored, status: 201)
            guard let key = keys.lazy.compactMap({ $0?.value(in: stored) }).first else { return reply }
            let last = key.asList.map(\.unwrapped.plainText.percentEncoded).joined(separator: ",")
            reply.headers.append(("Location", request.url(of: path + (path.hasSuffix("/") ? "" : "/")) + last))
            return reply
        }
    }

    /// Makes a document refer to the parent in the path, in the shape that such references have.
    private func linking(_ document: Value, by association: Association, of resource: Resource, in inquiry: Inquiry)
        throws -> Value
    {
        let parent = try Resource(of: request, depth: 2, in: inquiry).document(in: inquiry)
        let key = association.key.value(in: parent) ?? Value(request.segments[1])
        guard !association.referenceKey.containsValue(of: Row(document), where: { Equality.loose.holds($0, key) })
        else { return document }
        let given = document.value(at: association.path.map { Bytes($0) })
        let example = try inquiry.example(at: association.path, in: resource.collection) ?? given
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
            return Reply(new, status: request.method == "POST" ? 201 : 200)
        }
    }

    private func update(of resource: Resource, in inquiry: Inquiry) throws -> Plan {
        let (given, old) = (try request.document(), try resource.document(in: inquiry))
        let isInDatabase = resource.collection.source is any Database
        // A document keeps its key, whatever the body says.
        let paths =
            (resource.key.map { $0.parts.isEmpty ? [$0.member] : $0.parts } ?? []) + (isInDatabase ? [["_id"]] : [])
        let kept = paths.compactMap { path in
            old.value(at: path.map { Bytes($0) }).map { Self.object(with: $0, at: path) }
        }
        let new = kept.reduce(Value.object(given)) { $0.merged(with: $1) }
        // In a database, another program may change the other fields meanwhile.
        let fields: [(path: [String], value: Value)] =
            request.method == "PUT"
            ? [([], new)]
            : isInDatabase && (1...2000).contains(given.count)
                ? given.map { ([$0.name.string], new.member($0.name) ?? .null) }
                : [([], .object((old.members ?? Members()).merging(new.members ?? given)))]
        let (change, missing) = (resource.documents.updating(fields), resource.missing(resource.wanted ?? .null))
        let hasOwnTypes = isInDatabase || resource.collection.address.location.reading?.ending.format?.hasCells == true
        return {
            guard let changed = try write(change) else { throw missing }
            guard hasOwnTypes else { return Reply(changed) }
            return Reply(
                try session.inquire(about: request.segments[0]) { try Resource(of: request, in: $0).document(in: $0) })
        }
    }

    private func deletion(of resource: Resource, wanted: Value, in inquiry: Inquiry) throws -> Plan {
        let old = try resource.document(in: inquiry)
        // A file that is being saved would seem to have no references.
        for name in inquiry.guardedNames { _ = try Resource.find(name, in: inquiry) }
        let dependents = try request.list("_dependent").map { name in
            guard let children = try Resource.find(name, in: inquiry), !children.table.isSingle else {
                throw Refusal(400, "_dependent names no collection: \(Value(name).brief)")
            }
            try requireWritable(children, in: inquiry)
            let association = try inquiry.association(from: children, to: resource.collection)
            let test = try inquiry.referrers(
                of: association.key.value(in: old) ?? wanted, by: association, in: children)
            return Pipeline(collection: name).filtered(by: test).deleted
        }
        let own = resource.documents.deleted
        return {
            for pipeline in dependents + [own] { try write(pipeline) }
            return Reply(options.dialect == .one ? old : .object(Members()))
        }
    }
}
