import DocCore
import DocDatabase
import DocSource

/// A collection's documents as images in canonical Extended JSON. A document's image is also its identity.
final class MongoStore: RowStore {
    let name: String
    /// The collection's UUID, which no other has, even of the same name.
    let layout: String
    private let collection: MongoCollection
    private let isPlain: Bool

    init?(named name: String, in backend: MongoBackend) throws {
        let reply = try? backend.connection().run("{'listCollections': 1, 'filter': {'name': \(name)}}")
        // A user who may not list the collections may still write to one.
        guard let about = try (reply.map(backend.firstBatch) ?? [Value(members: ["type": Value("collection")])]).first
        else { return nil }
        (self.name, isPlain) = (
            name, about["type"]?.string == "collection" && about["options"]?["capped"]?.isTrue != true
        )
        layout = about["info"]?["uuid"]?.unwrapped.string ?? ""
        collection = MongoCollection(name, exists: true, isView: false, in: backend)
    }

    var storedName: String { name }
    var columns: [String] { [] }
    var hasKey: Bool { true }
    var parents: [String] { [] }
    var links: [Link] { [] }

    func hindrance(to change: RowJournal.Change) -> Hindrance? {
        isPlain ? nil : .holdsNoRows("no ordinary collection")
    }

    /// No foreign key leads here.
    func forEachReferrer(
        to identities: [Value], in child: any RowStore, by link: Link, visit: (Int, Value, Value) throws -> Void
    ) {}

    func defaultCell(of column: String) -> Value { .null }

    /// The documents that have the `_id` of one of these, by its hash. In a sharded collection several may share one.
    private func namesakes(of images: [Value]) throws -> [UInt64: [Value]] {
        let ids = Value.list(images.map { $0["_id"] ?? .null })
        let cursor = try MongoCursor(
            "[{'$match': {'_id': {'$in': \(ids)}}}]", on: name, options: [], identity: .canonical,
            firstCount: images.count,
            connection: collection.backend.connection())
        let lines = ByteBuffer()
        while try cursor.read(about: 1 << 20, into: lines) {}
        let found = try lines.bytes().parts(separatedBy: Bytes("\n")).dropLast().map {
            try Value(parsing: $0.copied(), name: "a reply of MongoDB").asList[0]
        }
        return Dictionary(grouping: found) { Hashing.hash($0["_id"] ?? .null) }
    }

    func locate(_ images: [Value]) throws -> [Value?] {
        let (stored, library) = (try namesakes(of: images), try collection.backend.connection().library)
        return try images.map { image in
            // A new image is spelled as it was sent, and so may be relaxed.
            let wanted = try library.withDocument(image.json) { try library.value(of: $0, isCanonical: true) }
            return stored[Hashing.hash(wanted["_id"] ?? .null)]?.first { Equality.exact.holds($0, wanted) }
        }
    }

    func remove(_ identities: [Value]) throws {
        _ = try collection.deletion(count: identities.count) { identities[$0] }?.send()
    }

    func restore(_ rows: [RowChange]) throws {
        _ = try collection.command("update", list: "updates", count: rows.count) { [collection] in
            try collection.replacement(of: rows[$0].identity, with: rows[$0].old)
        }?.send()
    }

    func reinsert(_ images: [Value]) throws {
        // With no transaction, the server would stop halfway.
        if !collection.backend.hasTransactions, try !namesakes(of: images).isEmpty {
            throw RowsHaveChanged("\(name) has changed since, and has a document with one of their keys")
        }
        _ = try collection.command("insert", list: "documents", count: images.count) { images[$0].json }?.send()
    }
}
