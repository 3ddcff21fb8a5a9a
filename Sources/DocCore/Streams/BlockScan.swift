/// Makes documents a block at a time, where there is no JSON text to read at any offset.
package protocol BlockSource: AnyObject {
    /// What one thread works in.
    associatedtype Block

    func makeBlock() -> Block
    /// Gives it the next part of the work; false if there is none for now. Calls come one at a time.
    func claim(_ block: Block) throws -> Bool
    /// Makes its documents, on any thread. Nil if that takes the blocks before it.
    func fill(_ block: Block) -> Chunk?
    /// Called in order, with what `fill` gave. Returns the chunk that counts.
    func settle(_ block: Block, filled: Chunk?) throws -> Chunk?
}

/// One pass over the documents of blocks, as rows. As in a `TableScan`, a block that fails on a worker goes through
/// `visit` instead.
final class BlockScan<Source: BlockSource> {
    private final class Job {
        let block: Source.Block
        var filled: Chunk?
        var result: AnyObject?

        init(_ block: Source.Block) {
            self.block = block
        }
    }

    /// Of the documents so far.
    private(set) var count: Int = 0
    private let source: Source
    private let parallel: ParallelPlan?
    private let monitor: Monitor
    private let block: Source.Block
    private var workers: [any ChunkWorker] = []

    init(_ source: Source, parallel: ParallelPlan?, monitor: Monitor) {
        self.source = source
        self.parallel = parallel
        self.monitor = monitor
        block = source.makeBlock()
    }

    /// Goes on until the source has no block. False if no more rows are wanted.
    func run(visit: (borrowing Row) throws -> Bool) throws -> Bool {
        let threads = parallel == nil ? 1 : monitor.tuning.split(blockSize: 0).threadCount
        var done = 0
        // Threads pay only for more than a few blocks.
        while done < 3 || threads == 1 {
            guard try source.claim(block) else { return true }
            guard try deliver(source.settle(block, filled: source.fill(block)), to: visit) else { return false }
            done += 1
        }
        return try Scheduler.run(threads: threads) { thread in
            if let parallel, thread == workers.count { workers.append(try parallel.makeWorker()) }
        } makeJob: {
            Job(source.makeBlock())
        } claim: { job in
            try source.claim(job.block)
        } work: { job, thread in
            job.filled = source.fill(job.block)
            job.result = job.filled.flatMap { workers[thread].result(of: $0, monitor: monitor) }
        } merge: { job in
            let chunk = try source.settle(job.block, filled: job.filled)
            guard let chunk, chunk === job.filled, let result = job.result else { return try deliver(chunk, to: visit) }
            defer { pass(chunk) }
            return try parallel?.absorb(result, count) == true
        }
    }

    private func deliver(_ chunk: Chunk?, to visit: (borrowing Row) throws -> Bool) throws -> Bool {
        guard let chunk else { return true }
        defer { pass(chunk) }
        for index in chunk.extents.indices {
            guard try visit(chunk.row(index, ordinal: count + index)) else { return false }
            try monitor.check(atTurn: index)
        }
        return true
    }

    private func pass(_ chunk: Chunk) {
        count += chunk.extents.count
        if monitor.tuning.poisonsWindows { chunk.poisonWindow() }
    }
}
