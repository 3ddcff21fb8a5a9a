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
    private var free: [[Job]]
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

    private init(_ jobs: [[Job]]) {
        free = jobs
    }

    /// `claim` sets up the next job, or gives false, and `merge` ends it; each runs for one job at a time, in order.
    /// Returns false once `merge` has.
    package static func run(
        threads: Int, makeJob: () -> Job, claim: (Job) throws -> Bool, work: (Job, _ thread: Int) -> Void,
        merge: (Job) throws -> Bool
    ) throws -> Bool {
        let jobs = Scheduler((0..<threads).map { _ in (0..<min(threads, 2)).map { _ in makeJob() } })
        func loop(_ thread: Int) {
            while let job = jobs.takeFree(for: thread), let (turn, claimed) = jobs.claim({ try claim(job) }) {
                if (try? claimed.get()) == true { work(job, thread) }
                jobs.deliver(Finished(job: job, thread: thread, claimed: claimed), turn: turn, merge: merge)
            }
        }
        withoutActuallyEscaping(loop) { loop in
            let monitor = Meter.monitor
            let others = (1..<max(1, threads)).compactMap { thread in
                WorkerThread {
                    Meter.monitor = monitor
                    loop(thread)
                }
            }
            loop(0)
            for thread in others { thread.join() }
        }
        return try jobs.outcome.get()
    }

    private func takeFree(for thread: Int) -> Job? {
        lock.holding {
            while !isOver, free[thread].isEmpty { lock.wait() }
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
        _ = try? run(threads: max(1, min(threads, count)), makeJob: Partition.init) { partition in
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
