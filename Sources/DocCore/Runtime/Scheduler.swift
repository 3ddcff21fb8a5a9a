import DocBase

/// Runs jobs on several threads, and ends them in their order. All of a statement's work on other threads goes through it.
///
/// Each thread has two places to work in. It never waits for its turn: whoever finishes the job that is next in order
/// merges it, and those that were waiting for it.
package final class Scheduler<Job: AnyObject> {
    private struct Finished {
        let job: Job
        let thread: Int
        let claimed: Result<Bool, any Error>
    }

    private let lock: Lock = Lock()
    private var free: [[Job]] = []
    private var finished: [Int: Finished] = [:]
    private var nextToMerge: Int = 0
    private var isMerging: Bool = false
    /// False or a failure ends it.
    private var outcome: Result<Bool, any Error> = .success(true)
    private var isOver: Bool = false

    /// A claim may take long, as reading an archive does, and so has a lock of its own.
    private let claiming: Lock = Lock()
    private var nextToClaim: Int = 0
    private var hasMore: Bool = true

    /// The threads that have yet to set themselves up.
    private var unpreparedCount: Int = 0

    /// `claim` sets up the next job, or gives false, and `merge` ends it; each runs for one job at a time, in order.
    /// Returns false once `merge` has.
    ///
    /// Before any job, each thread in turn calls `prepare` and makes its jobs. What it allocates then comes from its
    /// own heap, and so shares no cache line with another thread's. The caller's heap holds what all of them read,
    /// which is why the caller only waits, unless it `takesPart`.
    package static func run(
        threads: Int, takesPart: Bool = false, prepare: (_ thread: Int) throws -> Void = { _ in }, makeJob: () -> Job,
        claim: (Job) throws -> Bool, work: (Job, _ thread: Int) -> Void, merge: (Job) throws -> Bool
    ) throws -> Bool {
        let jobs = Scheduler()
        func loop() {
            let thread = jobs.enrol { thread in
                try prepare(thread)
                return (0..<min(threads, 2)).map { _ in makeJob() }
            }
            while let job = jobs.takeFree(for: thread), let (turn, claimed) = jobs.claim({ try claim(job) }) {
                if (try? claimed.get()) == true { work(job, thread) }
                jobs.deliver(Finished(job: job, thread: thread, claimed: claimed), turn: turn, merge: merge)
            }
        }
        withoutActuallyEscaping(loop) { loop in
            let (monitor, takesPart) = (Meter.monitor, takesPart || threads <= 1)
            let others = jobs.lock.holding {
                let started = (0..<max(0, threads - (takesPart ? 1 : 0))).compactMap { _ in
                    WorkerThread {
                        Meter.monitor = monitor
                        loop()
                    }
                }
                jobs.unpreparedCount = started.count + (takesPart || started.isEmpty ? 1 : 0)
                return started
            }
            if takesPart || others.isEmpty { loop() }
            for thread in others { thread.join() }
        }
        return try jobs.outcome.get()
    }

    /// Returns the calling thread's number.
    private func enrol(_ makeJobs: (_ thread: Int) throws -> [Job]) -> Int {
        lock.holding {
            do { free.append(isOver ? [] : try makeJobs(free.count)) } catch {
                (outcome, isOver) = (.failure(error), true)
                free.append([])
            }
            unpreparedCount -= 1
            lock.wakeAll()
            return free.count - 1
        }
    }

    private func takeFree(for thread: Int) -> Job? {
        lock.holding {
            while !isOver, unpreparedCount > 0 || free[thread].isEmpty { lock.wait() }
            return isOver ? nil : free[thread].popLast()
        }
    }

    private func claim(_ body: () throws -> Bool) -> (turn: Int, claimed: Result<Bool, any Error>)? {
        claiming.holding {
            guard hasMore else { return nil }
            let claimed = Result(catching: body)
            (hasMore, nextToClaim) = ((try? claimed.get()) == true, nextToClaim + 1)
            return (nextToClaim - 1, claimed)
        }
    }

    private func deliver(_ done: Finished, turn: Int, merge: (Job) throws -> Bool) {
        let becomesMerger = lock.holding {
            finished[turn] = done
            defer { isMerging = true }
            return !isMerging
        }
        while becomesMerger, let next = takeNextInOrder() {
            let result = Result { try !next.claimed.get() || merge(next.job) }
            lock.holding {
                free[next.thread].append(next.job)
                (outcome, isOver) = (result, (try? result.get()) != true)
                lock.wakeAll()
            }
        }
    }

    private func takeNextInOrder() -> Finished? {
        lock.holding {
            guard !isOver, let next = finished.removeValue(forKey: nextToMerge) else {
                isMerging = false
                return nil
            }
            nextToMerge += 1
            return next
        }
    }
}

/// One of some parts of a task that have nothing to do with one another.
package final class Partition {
    fileprivate var index: Int = 0
}

extension Scheduler where Job == Partition {
    /// The results of some partitions, in their order. The error is that of the first which fails, as on one thread.
    @discardableResult
    package static func map<Share, Failure>(
        partitions count: Int, threads: Int, work: (_ index: Int) throws(Failure) -> Share
    ) throws(Failure) -> [Share] {
        var (results, next) = ([Result<Share, Failure>?](repeating: nil, count: count), 0)
        let lock = Lock()
        // Neither the claim nor the merge throws.
        _ = try? run(threads: max(1, min(threads, count)), takesPart: true, makeJob: Partition.init) { partition in
            (partition.index, next) = (next, next + 1)
            return partition.index < count
        } work: { partition, _ in
            let result = Result { () throws(Failure) in try work(partition.index) }
            lock.holding { results[partition.index] = result }
        } merge: { partition in
            lock.holding { if case .success = results[partition.index] { true } else { false } }
        }
        var parts: [Share] = []
        for case let result? in results { parts.append(try result.get()) }
        return parts
    }
}
