/// The stages that one worker runs: some that look at a row at a time, and then one that can be merged.
private final class StageWorker: ChunkWorker {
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
private final class RowRelay: Pipe, Mergeable {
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

extension ParallelPlan {
    /// A worker's own copy of the first stages, put together in front of an operator.
    package typealias WorkerStages = (_ sink: Operator) throws -> (
        operators: [Operator], prefetchers: [ReferencePrefetcher]
    )

    /// Runs the first `count` stages on every worker. `boundary` is the operator after them: with `merges` the
    /// workers run a copy of that too, and otherwise it gets their rows one by one.
    package init(stageCount count: Int, boundary: Operator, merges: Bool, stages: @escaping WorkerStages) {
        let merger = (merges ? boundary as? any Mergeable : nil) ?? RowRelay(next: boundary)
        absorb = merger.absorb
        makeWorker = {
            let relay = RowRelay(next: Operator())
            let (own, prefetchers) = try stages(relay)
            return try StageWorker(head: own[0], tail: own[count] as? any Mergeable ?? relay, prefetchers: prefetchers)
        }
    }
}
