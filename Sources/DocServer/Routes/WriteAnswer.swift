import DocCore
import DocEngine
import DocPlan
import DocSyntax

/// Carries a `POST`, `PUT`, `PATCH` or `DELETE` out. Whoever calls it decides on the transaction.
struct WriteAnswer {
    private let request: Request
    private let options: ServerOptions
    private let session: Session

    init(_ request: Request, options: ServerOptions, session: Session) {
        self.request = request
        self.options = options
        self.session = session
    }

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
        let (writes, reply) = try session.inquire(about: request.segments.first ?? "", plan)
        return try reply(writes.map { try session.write($0, describedAs: request.description) }.last ?? [])
    }

    /// The writes, and what makes the reply of the documents that the last one has affected.
    private typealias Plan = (writes: [Pipeline], reply: ([Value]) throws -> Reply)

    private func plan(in inquiry: Inquiry) throws -> Plan {
        let resource = try Resource(at: request.segments, in: inquiry)
        try requireWritable(resource.collection, in: inquiry)
        switch (request.method, resource.isList, resource.wanted) {
        case ("POST", true, _): return try insertion(into: resource, in: inquiry)
        case ("POST", false, nil), ("PUT", false, _), ("PATCH", false, _): return try update(of: resource, in: inquiry)
        case ("DELETE", false, let wanted?): return try deletion(of: resource, wanted: wanted, in: inquiry)
        default:
            let allowed =
                resource.isList
                ? "GET, POST" : resource.wanted == nil ? "GET, POST, PUT, PATCH" : "GET, PUT, PATCH, DELETE"
            var refusal = Refusal(405, "this path takes \(allowed), and not \(request.method.clipped(to: 20))")
            refusal.headers = [("Allow", allowed)]
            throw refusal
        }
    }

    private func requireWritable(_ collection: Dataset, in inquiry: Inquiry) throws {
        guard options.servesFolder || inquiry.isLoaded(collection) else {
            throw Refusal(404, "there is no collection \(Value(collection.name).brief)")
        }
        guard try !inquiry.holdsCollections(collection) else {
            throw Refusal(405, "\(collection.source.name) holds other collections, and cannot be changed as a whole")
        }
        guard !(collection.source is any Database) else { return }
        do { try collection.source.requireWritable(as: collection.name, isInTransaction: false) } catch {
            throw Refusal(for: error, otherwise: 403)
        }
    }

    private func insertion(into resource: Resource, in inquiry: Inquiry) throws -> Plan {
        var document = Value.object(try request.document())
        if let parent = resource.parent {
            let own = try Resource(at: Array(request.segments.prefix(2)), in: inquiry).document(in: inquiry)
            let key = parent.association.key.value(in: own) ?? parent.key
            document = document.merged(with: Self.object(with: key, at: parent.association.path))
        }
        let name = resource.collection.name
        let path = resource.parent == nil ? request.target.splitAtFirst("?").start : "/" + Bytes(name).percentEncoded
        let keys = [resource.key, LookupKey(path: ["id"]), LookupKey(path: ["_id"])]
        return (
            [Pipeline(collection: name).inserting([document])],
            { stored in
                var reply = Reply(stored.first ?? document, status: 201)
                guard let key = keys.lazy.compactMap({ $0?.value(in: stored.first ?? document) }).first else {
                    return reply
                }
                let last = key.asList.map(\.unwrapped.plainText.percentEncoded).joined(separator: ",")
                reply.headers.append(("Location", request.url(of: path + (path.hasSuffix("/") ? "" : "/") + last)))
                return reply
            }
        )
    }

    private static func object(with value: Value, at path: [String]) -> Value {
        path.reversed().reduce(value) { .object(Members([(Bytes($1), $0)])) }
    }

    private func update(of resource: Resource, in inquiry: Inquiry) throws -> Plan {
        let (given, old) = (try request.document(), try resource.document(in: inquiry))
        guard old.isObject else {
            throw Refusal(405, "\(resource.collection.name) is no object, and cannot be changed")
        }
        // A document keeps its key, whatever the body says.
        let key = resource.wanted == nil ? nil : resource.key
        let paths =
            (key.map { $0.parts.isEmpty ? [$0.member] : $0.parts } ?? [])
            + (resource.collection.source is any Database ? [["_id"]] : [])
        let kept = paths.compactMap { path in
            old.value(at: path.map { Bytes($0) }).map { Self.object(with: $0, at: path) }
        }
        let new = kept.reduce(Value.object(given)) { $0.merged(with: $1) }
        let fields: [(path: [String], value: Value)] =
            request.method == "PATCH" ? given.map { ([$0.name.string], new.member($0.name) ?? .null) } : [([], new)]
        let status = request.method == "POST" ? 201 : 200
        guard !fields.isEmpty else { return ([], { _ in Reply(old) }) }
        // One assignment for each of very many fields would take quadratic time.
        let write = resource.documents.updating(
            fields.count > 100 ? [([], .object((old.members ?? Members()).merging(new.members ?? given)))] : fields)
        let missing = resource.missing(resource.wanted ?? .null)
        return ([write], { Reply(try $0.first ?? { throw missing }(), status: status) })
    }

    private func deletion(of resource: Resource, wanted: Value, in inquiry: Inquiry) throws -> Plan {
        let old = try resource.document(in: inquiry)
        let dependents = try request.list("_dependent").map { name in
            guard let children = try Resource.find(name, in: inquiry), !children.table.isSingle else {
                throw Refusal(400, "_dependent names no collection: \(Value(name).brief)")
            }
            try requireWritable(children, in: inquiry)
            let association = try inquiry.association(from: children, to: resource.collection)
            let parent = Resource.Parent(association: association, key: association.key.value(in: old) ?? wanted)
            return try Resource.referrers(of: parent, in: children, inquiry).deleted
        }
        return (
            dependents + [resource.documents.deleted],
            { _ in Reply(options.dialect == .one ? old : .object(Members())) }
        )
    }
}
