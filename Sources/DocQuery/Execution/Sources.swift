/// Where a pipeline's rows come from.
class Source {
    /// Does a whole run of the stages. `outer` is the row that the pipeline's source is worked out on.
    func run(_ outer: borrowing Row, into head: Operator) throws {}
}

/// The value of an expression.
final class ValueSource: Source {
    private let node: Node
    private let monitor: Monitor

    init(_ node: Node, monitor: Monitor) {
        self.node = node
        self.monitor = monitor
    }

    override func run(_ outer: borrowing Row, into head: Operator) throws {
        try monitor.check()
        try head.feed(Row(node.evaluate(outer)), monitor: monitor)
    }
}

/// The fields that a scan picks out for the expressions that read its documents.
final class SlotTable {
    private(set) var fields: [String] = []
    private var isFrozen: Bool = false

    /// Nil once a scan has begun without it, or there are so many that matching them would be slow.
    func slot(for field: String) -> Int? {
        if let slot = fields.firstIndex(where: { $0.utf8.elementsEqual(field.utf8) }) { return slot }
        guard !isFrozen, fields.count < 64 else { return nil }
        fields.append(field)
        return fields.count - 1
    }

    func freeze() -> [String] {
        isFrozen = true
        return fields
    }
}

/// The documents of a collection.
final class TableSource: Source {
    /// A test in the first `where` that an index can answer: the field has one of some values.
    struct Lookup {
        let key: LookupKey
        let values: Node
        /// Whether `values` gives a list of them.
        let isList: Bool
    }

    final class Latest {
        fileprivate(set) var collection: Dataset?
    }

    let slots: SlotTable = SlotTable()
    var lookup: Lookup?
    var makeParallelPlan: (() -> ParallelPlan)?
    /// The collection of the latest run. Doubts look at it once the source is gone.
    let latest: Latest = Latest()
    private let open: (borrowing Row) throws -> Dataset
    private let context: Context

    init(known: Dataset?, context: Context, open: @escaping (borrowing Row) throws -> Dataset) {
        latest.collection = known
        self.open = open
        self.context = context
    }

    override func run(_ outer: borrowing Row, into head: Operator) throws {
        let collection = try open(outer)
        latest.collection = collection
        let table = collection.table
        guard !table.isSingle else {
            return try table.scan { row in
                try head.feed(row, monitor: context.monitor)
                return true
            }
        }
        let key = try context.catalog.declaredKey(of: collection)
        try head.start(.list)
        if let places = try candidates(in: collection, outer: outer) {
            for place in places {
                try context.monitor.check()
                if let row = try table.row(at: place), try !head.pushNamingErrors(row, key: key) { break }
            }
        } else if try table.summary == nil || !head.take(rowCount: table.count()) {
            try table.scan(fields: slots.freeze(), parallel: makeParallelPlan?()) {
                try head.pushNamingErrors($0, key: key)
            }
            if context.checksWholeFiles { try table.summarize() }
        }
        try head.finish()
    }

    /// The documents that may pass the first `where`, if an index can tell.
    private func candidates(in collection: Dataset, outer: borrowing Row) throws -> [Place]? {
        // If the values cannot be worked out, the scan reports that only where it matters.
        guard let lookup, let value = try? lookup.values.evaluate(.none), value.isList == lookup.isList else {
            return nil
        }
        let values = value.elements ?? [value]
        guard !values.contains(where: { $0.isNull || $0.isList }),
            let index = try context.catalog.index(on: lookup.key, of: collection),
            let places = try index.places(for: values.map(Hashing.hash))
        else { return nil }
        guard places.isEmpty else { return places }
        // One document goes through all the same, so that a misspelt field is noticed.
        return try index.anyPlace().map { [$0] }
    }
}

/// The rows of a pipeline that is the same for every outer document, hashed by one side of a comparison
/// with that document. It gives a superset, which the comparison itself then filters.
final class HashedSource: Source {
    enum Test {
        case equals
        /// The rows' side is a list that holds the outer side.
        case holdsOuter
        /// The outer side is a list that holds the rows' side.
        case isInOuter
    }

    private let fill: (Operator) throws -> Void
    private let inner: Node
    private let outer: Node
    private let test: Test
    private let keeper: RowKeeper
    private let monitor: Monitor
    private var rows: [Row]?
    private var buckets: HashBuckets = HashBuckets()
    /// For rows that the hash says nothing about, such as a string that may contain the outer side.
    private static let anyHash: UInt64 = 0x5EED

    init(
        fill: @escaping (Operator) throws -> Void, inner: Node, outer: Node, test: Test, keeper: RowKeeper,
        monitor: Monitor
    ) {
        self.fill = fill
        self.inner = inner
        self.outer = outer
        self.test = test
        self.keeper = keeper
        self.monitor = monitor
    }

    private static func hashes(of value: Value) -> [UInt64] {
        [Hashing.hash(value)] + (value.elements?.flatMap(hashes) ?? [])
    }

    private func load() throws -> [Row] {
        var (rows, buckets): ([Row], HashBuckets) = ([], HashBuckets())
        // The plan that `fill` holds keeps this visitor, so the visitor must keep neither this source nor its rows.
        defer { (rows, buckets) = ([], HashBuckets()) }
        try fill(
            Visitor { [inner, test, keeper] row in
                // An error is left to the comparison, which an earlier test may keep from being worked out.
                let value = try? inner.evaluate(row)
                let isOpaque = test == .holdsOuter && value?.isList == false && value?.isNull == false
                for hash in value.flatMap({ isOpaque ? nil : Self.hashes(of: $0) }) ?? [Self.anyHash] {
                    buckets.add(rows.count, under: hash)
                }
                rows.append(keeper.keep(row))
                return true
            })
        (self.rows, self.buckets) = (rows, buckets)
        return rows
    }

    override func run(_ outerRow: borrowing Row, into head: Operator) throws {
        try monitor.check()
        let rows = try rows ?? load()
        let value = try? outer.evaluate(.none)
        let isOpaque = test == .isInOuter && value?.isList == false && value?.isNull == false
        let positions =
            value.flatMap { isOpaque ? nil : buckets.items(under: Self.hashes(of: $0) + [Self.anyHash]) }
            ?? Array(rows.indices)
        // The candidates lie far apart, and asked for together their reads overlap.
        for position in positions.prefix(32) { rows.prefetch(position) }
        for position in positions.prefix(32) { rows[position].value.prefetch() }
        try head.start(.list)
        // With no candidate one row goes through all the same, so that the comparison gives its doubts.
        for position in positions.isEmpty ? Array(rows.indices.prefix(1)) : positions {
            if monitor.isCancelled { try monitor.check() }
            guard try head.pushNamingErrors(keeper.restore(rows[position])) else { break }
        }
        try head.finish()
    }
}

/// The stages that one worker runs: some that look at a row at a time, and then one that can be merged.
final class StageWorker: ChunkWorker {
    private let head: Operator
    private let tail: any Mergeable
    private let prefetchers: [ReferencePrefetcher]

    init(head: Operator, tail: any Mergeable, prefetchers: [ReferencePrefetcher]) throws {
        self.prefetchers = prefetchers
        self.head = head
        self.tail = tail
        try head.start(.list)
    }

    func process(_ chunk: Chunk, monitor: Monitor) throws {
        for prefetcher in prefetchers { try prefetcher.prepare(for: chunk) }
        // One row is filled again and again: a new one would be copied once more on its way in.
        var row = Row(.null)
        for index in chunk.extents.indices {
            chunk.fill(&row, index: index, ordinal: index)
            _ = try head.push(row)
            if monitor.isCancelled { try monitor.check() }
        }
    }

    func takeResult() -> AnyObject {
        tail.takePartial()
    }
}

/// Stands in for a stage that needs its rows in order: workers collect them, and they are passed on later.
final class RowRelay: Pipe, Mergeable {
    private final class Batch {
        var rows: [Row] = []
    }

    private var batch: Batch = Batch()

    override func start(_ form: ResultForm) {}

    override func push(_ row: borrowing Row) -> Bool {
        batch.rows.append(copy row)
        return true
    }

    func takePartial() -> AnyObject {
        defer { batch = Batch() }
        return batch
    }

    func absorb(_ partial: AnyObject, firstOrdinal: Int) throws -> Bool {
        for var row in (partial as? Batch)?.rows ?? [] {
            row.place.ordinal += firstOrdinal
            guard try next.pushNamingErrors(row) else { return false }
        }
        return true
    }
}
