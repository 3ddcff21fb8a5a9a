/// Operators that every core can run a copy of: some that look at a row at a time, and then one whose work can be
/// merged.
package final class SharedStages {
    /// A worker's own copy of the operators, put together in front of a sink.
    package typealias Assemble = (_ sink: Operator) throws -> (
        operators: [Operator], prefetchers: [ReferencePrefetcher]
    )

    /// Most runs are too short to need it.
    private(set) lazy var merger: any Merging =
        (merges || boundary is any ParallelSink ? boundary as? any Merging : nil) ?? RowRelay(next: boundary)
    private let merges: Bool
    private let count: Int
    private let boundary: Operator
    private let assemble: Assemble

    /// `boundary` is the operator after the first `count`. With `merges` the workers run a copy of that too.
    /// Otherwise it gets their rows one by one, unless it is a `ParallelSink`.
    package init(count: Int, boundary: Operator, merges: Bool, assemble: @escaping Assemble) {
        self.merges = merges
        self.count = count
        self.boundary = boundary
        self.assemble = assemble
    }

    func makeWorker() throws -> StageWorker {
        let sink: any Mergeable = try (boundary as? any ParallelSink)?.makeHelper() ?? RowRelay(next: Operator())
        let (own, prefetchers) = try assemble(sink)
        return StageWorker(head: own[0], tail: own[count] as? any Mergeable ?? sink, prefetchers: prefetchers)
    }
}

/// The operators that one worker runs.
final class StageWorker: ChunkWorker {
    let head: Operator
    private let tail: any Mergeable
    private let relayed: RelayedRows?
    private let prefetchers: [ReferencePrefetcher]

    fileprivate init(head: Operator, tail: any Mergeable, prefetchers: [ReferencePrefetcher]) {
        self.prefetchers = prefetchers
        self.head = head
        self.tail = tail
        relayed = (tail as? any Relaying)?.relayed
        tail.beginPartials()
    }

    func process(_ chunk: Chunk, monitor: Monitor) throws {
        guard try !head.take(chunk) else { return }
        relayed?.lasting = chunk.addresses
        // One row is filled again and again: a new one would be copied once more on its way in.
        var row = Row(.null)
        for index in chunk.extents.indices {
            if index % ReferencePrefetcher.reach == 0 {
                for prefetcher in prefetchers { try prefetcher.prepare(for: chunk, from: index) }
            }
            chunk.fill(&row, index: index, ordinal: index)
            _ = try head.push(row)
            try monitor.checkTime()
        }
    }

    func takeResult() -> AnyObject {
        tail.takePartial()
    }
}

/// Rows that a worker collects, to be passed on later.
final class RelayedRows {
    /// The memory that stays as it is until then.
    var lasting: Range<Int> = 0..<0
    private var rows: [Row] = []
    private let arena: ByteArena = ByteArena()

    @inline(__always)
    func add(_ row: borrowing Row) {
        let isLasting = row.slots.map { lasting.contains(Int(bitPattern: $0.document)) } ?? false
        rows.append(isLasting ? copy row : row.with(arena.keep(row.value)))
    }

    func take() -> [Row] {
        let full = exchange(&rows, with: [])
        rows.reserveCapacity(full.count + full.count / 8)
        return full
    }
}

/// A stage whose copies hand rows on.
protocol Relaying: Mergeable {
    var relayed: RelayedRows { get }
}

/// Stands in for a stage that needs its rows in order.
private final class RowRelay: Pipe, Relaying {
    private final class Batch {
        let rows: [Row]

        init(_ rows: [Row]) { self.rows = rows }
    }

    let relayed: RelayedRows = RelayedRows()

    override func start(_ form: ResultForm) {}

    override func push(_ row: borrowing Row) -> Bool {
        relayed.add(row)
        return true
    }

    func takePartial() -> AnyObject { Batch(relayed.take()) }

    func absorb(_ partial: AnyObject, firstOrdinal: Int) throws -> Bool {
        for var row in (partial as? Batch)?.rows ?? [] {
            row.place.ordinal += firstOrdinal
            guard try next.pushNamingErrors(row) else { return false }
        }
        return true
    }
}

extension ParallelPlan {
    package init(_ stages: SharedStages) {
        absorb = { try stages.merger.absorb($0, firstOrdinal: $1) }
        makeWorker = {
            let worker = try stages.makeWorker()
            try worker.head.start(.list)
            return worker
        }
    }
}
