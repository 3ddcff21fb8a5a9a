import DocBase

/// A stage that gives its rows only once it has seen all. It can then send them through the next stages on every core.
package class BlockingOperator: Pipe {
    /// The workers' operators start with a copy of this one, whose `next` is what they push into.
    package var following: SharedStages?
    package let monitor: Monitor
    private var workers: [StageWorker] = []

    init(monitor: Monitor, next: Operator) {
        self.monitor = monitor
        super.init(next: next)
    }

    /// Has `send` push the rows at some positions into the `next` of this operator, or of a copy. It may run on any
    /// thread. As in a scan, a batch that fails on a worker is sent again in order. False once no more are wanted.
    final func emit(count: Int, rowSize: Int, send: (Range<Int>, _ through: BlockingOperator) throws -> Bool) throws
        -> Bool
    {
        let size = max(1, min(2048, (monitor.tuning.split?.chunkSize ?? 128 << 10) / max(1, rowSize)))
        let batchCount = (count + size - 1) / size
        func batch(_ index: Int) -> Range<Int> { index * size..<min(count, (index + 1) * size) }
        let threads = min(monitor.tuning.split?.threadCount ?? WorkerThread.processorCount, batchCount / 2)
        guard let following, threads > 1 else {
            for index in 0..<batchCount {
                if index > 0 { try monitor.check() }
                guard try send(batch(index), self) else { return false }
            }
            return true
        }
        guard try send(batch(0), self) else { return false }
        var claimed = 0
        return try Scheduler.run(threads: threads) { thread in
            if thread == workers.count { workers.append(try following.makeWorker()) }
            // It may have served an earlier run of a subquery.
            try (workers[thread].head as? BlockingOperator)?.next.start(.list)
        } makeJob: {
            Batch()
        } claim: { job in
            claimed += 1
            job.index = claimed
            return claimed < batchCount
        } work: { job, thread in
            guard let sender = workers[thread].head as? BlockingOperator else { return }
            job.result = workers[thread].result { _ = try send(batch(job.index), sender) }
        } merge: { job in
            try monitor.check()
            return try job.result.map { try following.merger.absorb($0, firstOrdinal: 0) }
                ?? send(batch(job.index), self)
        }
    }

    private final class Batch {
        var index: Int = 0
        /// Nil if it has failed on its worker.
        var result: AnyObject?
    }
}
