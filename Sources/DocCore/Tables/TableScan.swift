import DocBase

/// Takes the rows of some chunks on another thread.
protocol ChunkWorker: AnyObject {
    /// Ordinals count from the chunk's start.
    func process(_ chunk: Chunk, monitor: Monitor) throws
    /// What the rows since the last call came to. It may borrow from their chunk.
    func takeResult() -> AnyObject
}

extension ChunkWorker {
    func result(of chunk: Chunk, monitor: Monitor) -> AnyObject? { result { try process(chunk, monitor: monitor) } }

    /// Nil if the work has failed.
    func result(of work: () throws -> Void) -> AnyObject? {
        let isDone = (try? work()) != nil
        let result = takeResult()
        return isDone ? result : nil
    }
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

    private final class Job {
        let chunk: Chunk
        var index: Int = 0
        /// Nil if the chunk must be read again in order.
        var result: AnyObject?

        init(_ chunk: Chunk) {
            self.chunk = chunk
        }
    }

    private let text: JSONText
    private let monitor: Monitor
    private let overlay: Overlay?
    private let container: Container
    private let fields: [SlotField]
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

    private init(
        of container: Container, in text: JSONText, fields: [SlotField], monitor: Monitor, overlay: Overlay?,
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
        _ container: Container, in text: JSONText, after passed: (count: Int, lead: Int)? = nil,
        fields: [SlotField] = [],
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
        if let parallel, threads > 1, !isClosed, !isStopped { try share(by: parallel, among: threads) }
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

    private func share(by plan: ParallelPlan, among threads: Int) throws {
        var (workers, claimed) = ([any ChunkWorker](), 0)
        _ = try Scheduler.run(threads: threads) { _ in
            workers.append(try plan.makeWorker())
        } makeJob: {
            Job(Chunk(text: text, container: container, fields: fields))
        } claim: { job in
            claimed += 1
            job.index = claimed
            return limit(ofChunk: claimed - 1) < end
        } work: { job, thread in
            let (start, end) = (limit(ofChunk: job.index - 1), limit(ofChunk: job.index))
            let isRead = (try? job.chunk.readGuessing(from: start, until: end, opener: opener)) == true
            job.result = isRead ? workers[thread].result(of: job.chunk, monitor: monitor) : nil
        } merge: { job in
            if lead < limit(ofChunk: job.index) { try merge(job, by: plan) }
            return !isClosed && !isStopped
        }
    }

    private func merge(_ job: Job, by plan: ParallelPlan) throws {
        guard let result = job.result.take(), job.chunk.first == lead else {
            return try readInOrder(job.chunk, until: limit(ofChunk: job.index))
        }
        isStopped = try !plan.absorb(result, count)
        try advance(past: job.chunk)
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
