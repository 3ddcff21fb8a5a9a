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
struct ParallelPlan {
    let makeWorker: () throws -> any ChunkWorker
    /// Gets the results in file order, each with the ordinal of its chunk's first row. False stops the scan.
    let absorb: (_ result: AnyObject, _ firstOrdinal: Int) throws -> Bool
}

/// One pass over the stored documents of a table.
private final class TableScan {
    private struct Finished {
        let worker: Int
        let chunk: Chunk
        /// Nil if the chunk must be read again in order.
        let result: AnyObject?
    }

    private let table: Table
    private let container: Container
    private let fields: [String]
    private let chunkSize: Int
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

    init(
        table: Table, container: Container, fields: [String], chunkSize: Int,
        visit: @escaping (borrowing Row) throws -> Bool
    ) {
        self.table = table
        self.container = container
        self.fields = fields
        self.chunkSize = chunkSize
        self.visit = visit
        lead = container.start
    }

    private var end: Int { container.end ?? table.text.source.count }

    private func limit(ofChunk index: Int) -> Int {
        container.start + (index + 1) * chunkSize
    }

    /// False if the visitor stopped it.
    func run(parallel: ParallelPlan?, threadCount: Int) throws -> Bool {
        let chunk = Chunk(text: table.text, container: container, fields: fields)
        // Many scans want only the first few documents.
        try readInOrder(chunk, until: container.start + min(chunkSize, 2 << 10))
        if !isClosed, !isStopped, lead < limit(ofChunk: 0) { try readInOrder(chunk, until: limit(ofChunk: 0)) }
        let threads = min(threadCount, (end - lead) / chunkSize / 2)
        if let parallel, threads > 1, !isClosed, !isStopped, table.changes.isEmpty, container.kind != .object {
            let workers = try (0..<threads).map { _ in try parallel.makeWorker() }
            spareChunks = workers.map { _ in
                (0..<2).map { _ in Chunk(text: table.text, container: container, fields: fields) }
            }
            WorkerThread.run(count: threads) { self.work(as: workers[$0], number: $0, plan: parallel) }
            if let failure { throw failure }
        }
        while !isClosed, !isStopped {
            try readInOrder(chunk, until: limit(ofChunk: (lead - container.start) / chunkSize))
        }
        if isClosed { table.summary = Table.Summary(count: count, last: last, end: closingEnd) }
        return !isStopped
    }

    private func readInOrder(_ chunk: Chunk, until limit: Int) throws {
        try chunk.read(from: lead, until: limit)
        if let first = chunk.extents.first, count == 0 { opener = chunk.bytes(first.range)[0] }
        let isPlain = table.changes.isEmpty && container.kind != .object
        for index in chunk.extents.indices {
            guard let row = isPlain ? chunk.row(index, ordinal: count + index) : overlaidRow(index, in: chunk) else {
                continue
            }
            guard try visit(row) else {
                isStopped = true
                break
            }
            try table.monitor.check(atTurn: index)
        }
        try advance(past: chunk)
    }

    private func overlaidRow(_ index: Int, in chunk: Chunk) -> Row? {
        var row = chunk.row(index, ordinal: count + index)
        let change = table.changes[row.place.ordinal]
        if container.kind == .object {
            let name = chunk.name(of: row.place.extent)
            if table.overridden?[name]?.contains(row.place.extent) == true { return nil }
            row.context = RowContext(name: change?.name ?? name.kept())
        }
        guard let change else { return row }
        return change.splice.map { row.with(Value(token: chunk.bytes(change.extent.range).applying([$0]))) }
    }

    private func advance(past chunk: Chunk) throws {
        lead = chunk.next
        count += chunk.extents.count
        last = chunk.extents.last ?? last
        if case .closed(let end) = chunk.ending { closingEnd = end }
        try table.monitor.report("reading \(table.text.name)", done: lead, of: table.text.source.count, .bytes)
    }

    // MARK: On several threads

    private func work(as worker: any ChunkWorker, number: Int, plan: ParallelPlan) {
        while let (index, chunk) = claim(for: number) {
            var isComplete = false
            if (try? chunk.readGuessing(from: limit(ofChunk: index - 1), until: limit(ofChunk: index), opener: opener))
                == true
            {
                isComplete = (try? worker.process(chunk, monitor: table.monitor)) != nil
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
    func fill(_ row: inout Row, index: Int, ordinal: Int) {
        row.place = Place(ordinal: ordinal, extent: extents[index])
        let token = bytes(row.place.extent.range)
        if token[0] == .openBrace {
            row.value = .rawObject(token)
            row.slots = slots(ofEntry: index)
        } else {
            row.value = Value(token: token)
            row.slots = nil
        }
    }

    @inline(__always)
    func row(_ index: Int, ordinal: Int) -> Row {
        var row = Row(.null)
        fill(&row, index: index, ordinal: ordinal)
        return row
    }
}

extension Table {
    /// Visits the documents in order until `visit` gives false. Rows have a slot for each of the fields.
    func scan(
        fields: [String] = [], parallel: ParallelPlan? = nil, split: (chunkSize: Int, threadCount: Int)? = nil,
        visit: (borrowing Row) throws -> Bool
    ) throws {
        if case .single(let extent) = shape {
            summary = Summary(count: 1, last: extent)
            _ = try row(at: Place(ordinal: 0, extent: extent)).map { try visit($0) }
            return
        }
        if let container {
            if container.kind == .object, overridden == nil { overridden = try findOverridden(in: container) }
            // For a small file, fresh pages of memory and threads cost more than the scan.
            let (chunkSize, threadCount) =
                split ?? (text.source.count < 512 << 10 ? (16 << 10, 1) : (Chunk.size, WorkerThread.processorCount))
            let reachedEnd = try withoutActuallyEscaping(visit) { visit in
                try TableScan(table: self, container: container, fields: fields, chunkSize: chunkSize, visit: visit)
                    .run(parallel: parallel, threadCount: threadCount)
            }
            guard reachedEnd else { return }
        }
        let stored = summary ?? Summary(count: 0, last: nil)
        summary = stored
        for index in appended.indices {
            if let row = try row(at: Place(ordinal: stored.count + index)), try !visit(row) { return }
        }
    }

    private func findOverridden(in container: Container) throws -> [Bytes: [Extent]] {
        var latest: [Bytes: Extent] = [:]
        var overridden: [Bytes: [Extent]] = [:]
        let chunk = Chunk(text: text, container: container)
        var lead = container.start
        while true {
            try chunk.read(from: lead, until: lead + Chunk.size)
            for extent in chunk.extents {
                let name = chunk.name(of: extent).kept()
                if let earlier = latest.updateValue(extent, forKey: name) {
                    overridden[name, default: []].append(earlier)
                }
            }
            if case .closed = chunk.ending { return overridden }
            lead = chunk.next
            try monitor.check()
        }
    }

    /// Turns every row into items, on all cores, and hands those over in order with their rows' places.
    /// `extract` may run on any thread. Items may borrow from their row.
    func gather<Item>(
        fields: [String], extract: @escaping (borrowing Row, inout [Item]) -> Void, take: (Item, Place) throws -> Void
    ) throws {
        try withoutActuallyEscaping(take) { take in
            let plan = ParallelPlan(
                makeWorker: { Gatherer(extract) },
                absorb: { result, firstOrdinal in
                    guard let batch = result as? Gatherer<Item>.Batch else { return true }
                    for (item, place) in zip(batch.items, batch.places) {
                        try take(item, Place(ordinal: firstOrdinal + place.ordinal, extent: place.extent))
                    }
                    return true
                })
            var items: [Item] = []
            try scan(fields: fields, parallel: plan) { row in
                items.removeAll(keepingCapacity: true)
                extract(row, &items)
                for item in items { try take(item, row.place) }
                return true
            }
        }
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
        for index in chunk.extents.indices {
            let row = chunk.row(index, ordinal: index)
            extract(row, &batch.items)
            while batch.places.count < batch.items.count { batch.places.append(row.place) }
        }
    }

    func takeResult() -> AnyObject {
        defer { batch = Batch() }
        return batch
    }
}
