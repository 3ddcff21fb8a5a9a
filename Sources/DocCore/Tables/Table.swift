/// What the values at one place in a source amount to.
package enum TableForm {
    case list
    /// The members of an object.
    case keyed
    /// One value, which is no list.
    case single
}

/// The documents at one place in a source, as the open transaction sees them. Operators call it once for a scan,
/// or once for a document that they look up.
package protocol Table: AnyObject {
    var form: TableForm { get }
    /// The names that lead here from the top of the source.
    var path: [String] { get }
    var monitor: Monitor { get }
    var lookups: Lookups { get }
    /// Roughly what a scan has to read.
    var byteCount: Int { get }
    /// Whether the transaction has changed it.
    var isDirty: Bool { get }
    /// False where a parallel scan that gives extents would first have to make all of its JSON.
    var hasExtentsAtHand: Bool { get }
    /// The text that its places' extents lie in, if any thread may read documents straight from there.
    var unchangedContent: (any ByteContent)? { get }
    /// The names under which a later member hides an earlier one, once it has been scanned.
    var repeatedNames: [Bytes] { get }

    /// Whether it is a database's, and takes queries.
    var isQueried: Bool { get }

    /// This checks all of it, if that has not been done.
    func count() throws -> Int
    func isEmpty() throws -> Bool
    /// The places of at least the documents with one of the values under a key; nil if only a scan finds them.
    func places(where key: LookupKey, isAmong values: [Value]) throws -> [Place]?
    /// Enough of the keys to tell how they go on; nil if that takes all of them.
    func tellingKeys(_ key: LookupKey) throws -> [Value]?
    /// Visits the documents in order until `visit` gives false. Rows may have a slot for each of the fields.
    func scan(fields: [SlotField], parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool) throws
    /// The same for a plan that only reads. Rows need not have their extents.
    func stream(_ request: ReadRequest, parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool)
        throws

    /// The document's JSON as it is now; nil if it has been deleted.
    func text(at place: Place) throws -> Bytes?
    func row(at place: Place) throws -> Row?
}

extension Table {
    package var isSingle: Bool { form == .single }
    package var isKeyed: Bool { form == .keyed }
    package var isQueried: Bool { false }

    package func isEmpty() throws -> Bool { try count() == 0 }

    package func places(where key: LookupKey, isAmong values: [Value]) throws -> [Place]? { nil }

    package func tellingKeys(_ key: LookupKey) throws -> [Value]? { nil }

    /// A scan for what never comes back to a document by its place.
    package func read(only: [String]? = nil, visit: (borrowing Row) throws -> Bool) throws {
        try stream(ReadRequest(fields: [], only: only), parallel: nil, visit: visit)
    }

    package func scan(fields: [SlotField] = [], visit: (borrowing Row) throws -> Bool) throws {
        try scan(fields: fields, parallel: nil, visit: visit)
    }

    package func stream(
        _ request: ReadRequest, parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool
    )
        throws
    {
        try scan(fields: request.fields, parallel: parallel, visit: visit)
    }

    package var hasExtentsAtHand: Bool { true }

    /// With `only`, rows may lack the fields that are neither there nor among `fields`, and places their extents.
    func scan(fields: [SlotField], only: [String]?, parallel: ParallelPlan, visit: (borrowing Row) throws -> Bool)
        throws
    {
        guard let only else { return try scan(fields: fields, parallel: parallel, visit: visit) }
        try stream(ReadRequest(fields: fields, only: only), parallel: parallel, visit: visit)
    }

    /// Turns every row into items, on all cores, and hands those over in order with their rows' places.
    /// `extract` may run on any thread. Items may borrow from their row.
    func gather<Item>(
        fields: [SlotField], only: [String]? = nil, extract: @escaping (borrowing Row, inout [Item]) -> Void,
        take: (Item, Place) throws -> Void
    ) throws {
        try withoutActuallyEscaping(take) { take in
            let plan = ParallelPlan(
                makeWorker: { Gatherer(extract) },
                absorb: { result, firstOrdinal in
                    guard let batch = result as? Gatherer<Item>.Batch else { return true }
                    for (index, place) in batch.places.enumerated() {
                        try take(batch.items[index], Place(ordinal: firstOrdinal + place.ordinal, extent: place.extent))
                    }
                    return true
                })
            var items: [Item] = []
            try scan(fields: fields, only: only, parallel: plan) { row in
                items.removeAll(keepingCapacity: true)
                extract(row, &items)
                for item in items { try take(item, row.place) }
                return true
            }
        }
    }

    /// Reads all of it on every core, for its faults and its count.
    package func readThrough() throws {
        try gather(fields: [], extract: { _, _ in }, take: { (_: Void, _) in })
    }

    /// The hash of every value under a key, with its place, and how many of the values are objects.
    package func hashes(of key: LookupKey) throws -> (entries: [(hash: UInt64, place: Place)], objectCount: Int) {
        var (entries, objectCount): ([(hash: UInt64, place: Place)], Int) = ([], 0)
        try gather(fields: key.fields) { row, values in
            key.forEachValue(of: row) { values.append((hash: Hashing.hash($0), isObject: $0.isObject)) }
        } take: { value, place in
            entries.append((value.hash, place))
            if value.isObject { objectCount += 1 }
        }
        return (entries, objectCount)
    }
}

extension ParallelPlan {
    /// For a scan that wants nothing of the documents.
    package static var checking: ParallelPlan {
        ParallelPlan(makeWorker: { Gatherer<Void> { _, _ in } }, absorb: { _, _ in true })
    }
}

private final class Gatherer<Item>: ChunkWorker {
    final class Batch {
        var items: [Item] = []
        var places: [Place] = []
    }

    private let extract: (borrowing Row, inout [Item]) -> Void
    private var batch: Batch = Batch()

    init(_ extract: @escaping (borrowing Row, inout [Item]) -> Void) {
        self.extract = extract
    }

    func process(_ chunk: Chunk, monitor: Monitor) throws {
        let (batch, extract) = (batch, extract)
        var row = Row(.null)
        for index in chunk.extents.indices {
            chunk.fill(&row, index: index, ordinal: index)
            extract(row, &batch.items)
            while batch.places.count < batch.items.count { batch.places.append(row.place) }
        }
    }

    func takeResult() -> AnyObject {
        defer { batch = Batch() }
        return batch
    }
}
