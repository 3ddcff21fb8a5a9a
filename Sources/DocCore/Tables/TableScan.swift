/// Takes the rows of some chunks on another thread.
protocol ChunkWorker: AnyObject {
    /// Ordinals count from the chunk's start.
    func process(_ chunk: Chunk, monitor: Monitor) throws
    /// What the rows since the last call came to. It may borrow from their chunk.
    func takeResult() -> AnyObject
}

/// How the rows of a scan may be handled on several threads.
///
/// A worker may throw for any reason. Its chunk then goes through `visit` instead, in order, so that
/// errors and whatever else only one thread may do come out as they would on one core.
package struct ParallelPlan {
    let makeWorker: () throws -> any ChunkWorker
    /// Gets the results in file order, each with the ordinal of its chunk's first row. False stops the scan.
    package var absorb: (_ result: AnyObject, _ firstOrdinal: Int) throws -> Bool
}

/// One pass over the entries of a container, as rows.
package final class TableScan {
    /// What a whole pass has found.
    package struct Summary {
        package let count: Int
        package let last: Extent?
        /// The offset after the closing bracket.
        package let end: Int?

        package init(count: Int, last: Extent?, end: Int? = nil) {
            self.count = count
            self.last = last
            self.end = end
        }
    }

    /// Gives a stored row as it is now, or nil if it is gone.
    package typealias Overlay = (Row, Chunk) -> Row?

    private struct Finished {
        let worker: Int
        let chunk: Chunk
        /// Nil if the chunk must be read again in order.
        let result: AnyObject?
    }

    private let text: JSONText
    private let monitor: Monitor
    private let overlay: Overlay?
    private let container: Container
    private let fields: [String]
    private let chunkSize: Int
    private let threadCount: Int
    private let visit: (borrowing Row) throws -> Bool

    /// Where the rows so far end, and what they came to.
    private var lead: Int
    private var count: Int = 0
    private var last: Extent?
    private var closingEnd: Int?
    private var isClosed: Bool { closingEnd != nil }
    private var isStopped: Bool = false
    private var opener: UInt8 = 0

    private let lock: Lock = Lock()
    private var nextToClaim: Int = 1
    private var nextToMerge: Int = 1
    private var finished: [Int: Finished] = [:]
    /// For each worker, so that a window stays in the cache of one core.
    private var spareChunks: [[Chunk]] = []
    private var isMerging: Bool = false
    private var isOver: Bool = false
    private var failure: (any Error)?

    private init(
        of container: Container, in text: JSONText, fields: [String], monitor: Monitor, overlay: Overlay?,
        visit: @escaping (borrowing Row) throws -> Bool
    ) {
        self.text = text
        self.container = container
        self.fields = fields
        self.monitor = monitor
        self.overlay = overlay
        self.visit = visit
        lead = container.start
        // For a small file, fresh pages of memory and threads cost more than the scan.
        (chunkSize, threadCount) =
            monitor.tuning.split
            ?? (text.content.count < 512 << 10 ? (16 << 10, 1) : (Chunk.size, WorkerThread.processorCount))
    }

    /// The summary is there once the end has been read, which may be so even if `visit` stopped the scan. With an
    /// overlay it runs on one thread. It may start after some entries, given their count and where they end.
    @discardableResult
    package static func run(
        _ container: Container, in text: JSONText, after passed: (count: Int, lead: Int)? = nil, fields: [String] = [],
        parallel: ParallelPlan? = nil,
        monitor: Monitor,
        overlay: Overlay? = nil, visit: (borrowing Row) throws -> Bool
    ) throws -> (summary: Summary?, isStopped: Bool) {
        try withoutActuallyEscaping(visit) { visit in
            let scan = TableScan(
                of: container, in: text, fields: fields, monitor: monitor, overlay: overlay, visit: visit)
            if let passed { (scan.count, scan.lead) = passed }
            try scan.run(parallel: overlay == nil && passed == nil ? parallel : nil)
            return (
                scan.isClosed ? Summary(count: scan.count, last: scan.last, end: scan.closingEnd) : nil, scan.isStopped
            )
        }
    }

    private var end: Int { container.end ?? text.content.count }

    private func limit(ofChunk index: Int) -> Int {
        container.start + (index + 1) * chunkSize
    }

    private func run(parallel: ParallelPlan?) throws {
        let chunk = Chunk(text: text, container: container, fields: fields)
        // Many scans want only the first few documents.
        try readInOrder(chunk, until: lead + min(chunkSize, 2 << 10))
        if !isClosed, !isStopped, lead < limit(ofChunk: 0) { try readInOrder(chunk, until: limit(ofChunk: 0)) }
        let threads = min(threadCount, (end - lead) / chunkSize / 2)
        if let parallel, threads > 1, !isClosed, !isStopped {
            let workers = try (0..<threads).map { _ in try parallel.makeWorker() }
            spareChunks = workers.map { _ in
                (0..<2).map { _ in Chunk(text: text, container: container, fields: fields) }
            }
            WorkerThread.run(count: threads) { self.work(as: workers[$0], number: $0, plan: parallel) }
            if let failure { throw failure }
        }
        while !isClosed, !isStopped {
            try readInOrder(chunk, until: limit(ofChunk: (lead - container.start) / chunkSize))
        }

    }

    private func readInOrder(_ chunk: Chunk, until limit: Int) throws {
        try chunk.read(from: lead, until: limit)
        if let first = chunk.extents.first, count == 0 { opener = chunk.bytes(first.range)[0] }
        let isPlain = overlay == nil
        for index in chunk.extents.indices {
            guard
                let row = isPlain
                    ? chunk.row(index, ordinal: count + index)
                    : overlay?(chunk.row(index, ordinal: count + index), chunk)
            else {
                continue
            }
            guard try visit(row) else {
                isStopped = true
                break
            }
            try monitor.check(atTurn: index)
        }
        try advance(past: chunk)
    }

    private func advance(past chunk: Chunk) throws {
        lead = chunk.next
        count += chunk.extents.count
        last = chunk.extents.last ?? last
        if case .closed(let end) = chunk.ending { closingEnd = end }
        if monitor.tuning.poisonsWindows { chunk.poisonWindow() }
        try monitor.report("reading \(text.name)", done: lead, of: text.content.count, .bytes)
    }

    // MARK: On several threads

    private func work(as worker: any ChunkWorker, number: Int, plan: ParallelPlan) {
        while let (index, chunk) = claim(for: number) {
            var isComplete = false
            if (try? chunk.readGuessing(from: limit(ofChunk: index - 1), until: limit(ofChunk: index), opener: opener))
                == true
            {
                isComplete = (try? worker.process(chunk, monitor: monitor)) != nil
            }
            let result = worker.takeResult()
            deliver(Finished(worker: number, chunk: chunk, result: isComplete ? result : nil), index: index, plan: plan)
        }
    }

    private func claim(for worker: Int) -> (Int, Chunk)? {
        lock.holding {
            while !isOver, limit(ofChunk: nextToClaim - 1) < end {
                guard let chunk = spareChunks[worker].popLast() else {
                    lock.wait()
                    continue
                }
                nextToClaim += 1
                return (nextToClaim - 1, chunk)
            }
            return nil
        }
    }

    /// Whoever finishes the chunk that is next in order merges it, and those that were waiting for it.
    private func deliver(_ done: Finished, index: Int, plan: ParallelPlan) {
        let becomesMerger = lock.holding {
            finished[index] = done
            defer { isMerging = true }
            return !isMerging
        }
        while becomesMerger, let (index, next) = takeNextInOrder() {
            do {
                try merge(next, index: index, plan: plan)
            } catch {
                failure = error
            }
            lock.holding {
                spareChunks[next.worker].append(next.chunk)
                isOver = failure != nil || isClosed || isStopped
                lock.wakeAll()
            }
        }
    }

    private func takeNextInOrder() -> (Int, Finished)? {
        lock.holding {
            guard !isOver, let next = finished.removeValue(forKey: nextToMerge) else {
                isMerging = false
                return nil
            }
            nextToMerge += 1
            return (nextToMerge - 1, next)
        }
    }

    private func merge(_ done: Finished, index: Int, plan: ParallelPlan) throws {
        guard lead < limit(ofChunk: index) else { return }
        guard let result = done.result, done.chunk.first == lead else {
            return try readInOrder(done.chunk, until: limit(ofChunk: index))
        }
        isStopped = try !plan.absorb(result, count)
        try advance(past: done.chunk)
    }
}

extension Chunk {
    @inline(__always)
    package func fill(_ row: inout Row, index: Int, ordinal: Int) {
        let extent = extents[index]
        row.place = Place(ordinal: ordinal, extent: extent)
        if origin != 0 { row.place.extent = origin.map(extent.shifted) ?? Place().extent }
        let token = bytes(extent.range)
        if token[0] == .openBrace {
            row.value = .rawObject(token)
            row.slots = slots(ofEntry: index)
        } else {
            row.value = Value(token: token)
            row.slots = nil
        }
    }

    @inline(__always)
    package func row(_ index: Int, ordinal: Int) -> Row {
        var row = Row(.null)
        fill(&row, index: index, ordinal: ordinal)
        return row
    }
}
