import DocBase
import DocCore
import DocEngine
import DocSource

/// One `_embed` or `_expand`: related documents, added under a name.
struct Embedding {
    let name: Bytes
    /// Gives the values that a document is related by.
    private let own: LookupKey
    private let others: Dataset
    private let theirs: LookupKey
    private let givesList: Bool

    static func all(for request: Request, of collection: Dataset, in snapshot: ReadSnapshot) throws -> [Embedding] {
        try request.list("_embed").map { name in
            guard let children = try Resource.find(name, in: snapshot), !children.table.isSingle else {
                // json-server 1 has only this parameter, for both directions.
                return try Embedding(expanding: name, of: collection, in: snapshot)
            }
            let association = try snapshot.association(from: children, to: collection)
            if association.isAssumed, let reverse = try? Embedding(expanding: name, of: collection, in: snapshot),
                try snapshot.hasField(reverse.own.path, in: collection)
            {
                return reverse
            }
            guard try !association.isAssumed || children.table.isEmpty() || !snapshot.hasField([name], in: collection)
            else {
                throw Refusal(400, "\(name) does not refer to \(collection.name), which has a field of that name")
            }
            return Embedding(
                name, own: association.key, others: children, theirs: association.referenceKey, givesList: true)
        } + request.list("_expand").map { try Embedding(expanding: $0, of: collection, in: snapshot) }
    }

    static func applyingAll(for request: Request, to document: Value, of collection: Dataset, in snapshot: ReadSnapshot)
        throws -> Value
    {
        var documents = [document]
        for embedding in try all(for: request, of: collection, in: snapshot) { try embedding.apply(to: &documents) }
        return documents[0]
    }

    private init(_ name: String, own: LookupKey, others: Dataset, theirs: LookupKey, givesList: Bool) {
        self.name = Bytes(name)
        self.own = own
        self.others = others
        self.theirs = theirs
        self.givesList = givesList
    }

    private init(expanding name: String, of collection: Dataset, in snapshot: ReadSnapshot) throws {
        let association = try Self.association(called: name, from: collection, in: snapshot)
        self.init(
            name, own: association.referenceKey, others: association.target, theirs: association.key, givesList: false)
    }

    /// By a field such as `userId`, `user_id` or `user`, or else the one relation to a collection such as `users`.
    private static func association(called name: String, from collection: Dataset, in snapshot: ReadSnapshot) throws
        -> Association
    {
        let usual = try snapshot.catalog.association(at: [name + "Id"], in: collection)
        if let usual, try snapshot.hasField(usual.path, in: collection) { return usual }
        let stems = [name, Inflection.singular(of: name)].map(Inflection.snakeCase)
        let fields = stems.flatMap { [$0, $0 + "_id", $0 + "_ids"] }
        let known = try [false, true].flatMap { try snapshot.catalog.associations(from: collection, areFound: $0) }
        let byTarget = known.filter { stems.contains(Inflection.snakeCase(Inflection.singular(of: $0.target.name))) }
        let byField = known.first { $0.path.count == 1 && fields.contains(Inflection.snakeCase($0.path[0])) }
        guard let found = byField ?? (byTarget.count == 1 ? byTarget[0] : usual) else {
            throw Refusal(
                400, "\(collection.name) is not related to \(Value(name).brief)",
                hint: "`relate` in store.dsh declares a relation that the names do not show")
        }
        return found
    }

    /// Looks all that these documents need up together.
    func apply(to documents: inout [Value]) throws {
        var keys = ValueSet(.loose)
        let positions = documents.map { document in
            var found: [Int] = []
            (own.path.isEmpty ? LookupKey(path: own.member) : own).forEachValue(of: Row(document)) {
                found.append(keys.insert($0).position)
            }
            return found
        }
        var matches = [[Value]](repeating: [], count: keys.values.count)
        try others.table.forEachRow(where: theirs, isAmong: keys.values) { row in
            var seen: Set<Int> = []
            theirs.forEachValue(of: row) { key in
                guard let position = keys.position(of: key), seen.insert(position).inserted else { return }
                matches[position].append(row.value.kept())
            }
        }
        for index in documents.indices {
            guard var members = documents[index].members else { continue }
            let found = positions[index].flatMap { givesList ? matches[$0][...] : matches[$0].prefix(1) }
            let isList = givesList || own.value(in: documents[index])?.isList == true || positions[index].count > 1
            members[name] = isList ? .list(found) : found.first ?? members[name]
            documents[index] = .object(members)
        }
    }
}
