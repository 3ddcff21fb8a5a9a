import DocBase
import DocCore
import DocEngine
import DocFiles
import DocSource
import DocSyntax

/// What a path leads to.
struct Resource {

    /// How long a file that has just been emptied is taken to be in the middle of a rewrite.
    private static let emptyGrace: Double = 2

    let collection: Dataset
    /// What the collection's documents are known by.
    let key: LookupKey?
    /// Set for one document.
    private(set) var wanted: Value?
    /// For such as `/posts/1/comments`: how those refer to the post.
    private(set) var parent: Association?
    /// For such as `/posts/1/tags`, where it is the post that refers to those: by which field.
    private(set) var listingField: String?
    /// Gives the documents, or the one that is wanted.
    private(set) var documents: Pipeline

    /// `keying` decides what an object is whose members are named by their `id`, or that has none.
    init(of request: Request, depth: Int? = nil, keying: Keying = .byIDUnlessEmpty, in snapshot: ReadSnapshot) throws {
        let segments = Array(request.segments.prefix(depth ?? .max))
        guard (1...3).contains(segments.count) else { throw Self.nothing(at: segments) }
        let first = try snapshot.catalog.reopen(Self.collection(named: segments[0], in: snapshot), keying: keying)
        guard segments.count == 1 || !first.table.isSingle else { throw Self.nothing(at: segments) }
        collection = segments.count == 3 ? try Self.list(named: segments[2], in: snapshot) : first
        key = collection.table.isSingle ? nil : try snapshot.catalog.key(of: collection)
        documents = Pipeline(collection: collection.name)
        if segments.count == 3 {
            let association = try snapshot.association(from: collection, to: first)
            if association.isAssumed, let listing = try Self.listing(of: collection, in: first, snapshot: snapshot) {
                listingField = listing.path[0]
                var keys: [Value] = []
                for owner in try snapshot.value(of: Resource(of: request, depth: 2, in: snapshot).documents).asList {
                    listing.referenceKey.forEachValue(of: Row(owner)) { keys.append($0.kept()) }
                }
                documents = documents.filtered(by: listing.key.expressions[0].compared(.in, to: .list(keys)))
                return
            }
            parent = association
            documents = documents.filtered(
                by: try snapshot.referrers(of: Value(segments[1]), by: association, in: collection))
        } else if segments.count == 2 {
            let own = key ?? LookupKey(path: ["id"])
            let value = own.parts.isEmpty ? Value(segments[1]) : .list(request.keyParts.map { Value($0) })
            (wanted, documents) = (value, documents.filtered(by: own.test(for: value)).limited(to: 1))
        }
    }

    /// A field such as `tagIds` or `tags` that refers to those documents.
    private static func listing(of listed: Dataset, in owners: Dataset, snapshot: ReadSnapshot) throws -> Association? {
        let name = Inflection.snakeCase(listed.table.path.last ?? listed.name)
        let fields = [name, Inflection.singular(of: name) + "_ids"]
        return try [false, true].flatMap { try snapshot.catalog.associations(from: owners, areFound: $0) }.first {
            $0.path.count == 1 && fields.contains(Inflection.snakeCase($0.path[0])) && $0.target.table === listed.table
        }
    }

    var isList: Bool { wanted == nil && !collection.table.isSingle }

    var hasOwnTypes: Bool {
        collection.source is any Database || collection.address.location.reading?.ending.format?.hasCells == true
    }

    /// The one that is wanted, or the single value.
    func document(in snapshot: ReadSnapshot) throws -> Value {
        guard let wanted else { return try snapshot.object(of: collection) }
        guard let found = try snapshot.value(of: documents).asList.first else { throw missing(wanted) }
        return found
    }

    func missing(_ wanted: Value) -> Refusal {
        Refusal(404, "\(collection.name) has no document with \(key?.label ?? "id") \(wanted.brief)")
    }

    private static func nothing(at segments: [String]) -> Refusal {
        Refusal(404, "there is nothing at /\(segments.joined(separator: "/").clipped(to: 100))")
    }

    static func list(named name: String, in snapshot: ReadSnapshot) throws -> Dataset {
        let collection = try collection(named: name, in: snapshot)
        guard !collection.table.isSingle else { throw Refusal(404, "\(name) is one object, and no list of documents") }
        return collection
    }

    static func collection(named name: String, in snapshot: ReadSnapshot) throws -> Dataset {
        guard let collection = try find(name, in: snapshot) else {
            let near = name.nearest(among: (try? snapshot.collectionNames()) ?? [])
            throw Refusal(404, "there is no collection \(Value(name).brief)", hint: near.map { "did you mean /\($0)?" })
        }
        return collection
    }

    /// Throws unless all of its file can be read.
    static func find(_ name: String, in snapshot: ReadSnapshot) throws -> Dataset? {
        do {
            let collection = name.utf8.contains(0) ? nil : try snapshot.collection(named: name)
            if let collection, let path = collection.address.filePath {
                if try collection.table.count() == 0, FileEnding(of: path).format?.holdsLines != true {
                    try requireText(in: path, unlessOld: true)
                }
            } else if collection == nil {
                try requireHolders(in: snapshot)
            }
            // A whole database is no resource.
            return collection.flatMap { $0.source is any Database && $0.table.isSingle ? nil : $0 }
        } catch let failure as Diagnostic where failure.cause != .conflict && failure.kind != .cancelled {
            throw failure.cause == .missingCollection
                ? Refusal(404, failure.message) : Refusal(for: failure, otherwise: 503)
        }
    }

    /// A collection may be missing only because its `db.json` is being saved.
    static func requireHolders(in snapshot: ReadSnapshot) throws {
        for path in snapshot.holderPaths { try requireText(in: path, unlessOld: false) }
    }

    private static func requireText(in path: String, unlessOld: Bool) throws {
        guard let status = FileStatus(path: path), status.size == 0,
            !unlessOld || status.secondsSinceWritten < emptyGrace
        else { return }
        throw Refusal(503, "\(Paths.name(of: path)):1:1: the file is empty, as if it were being saved")
    }
}
