import DocBase
import DocCore
import DocEngine

/// A request that waits for a thread.
struct Job: @unchecked Sendable {
    let request: Request
    /// Whether the client is still there.
    let isAwaited: @Sendable () -> Bool
    let finish: (Reply) -> Void
}

/// Threads that take jobs in turn, each with a session of its own. They start when they are first needed.
final class WorkerPool: @unchecked Sendable {
    private let size: Int
    private let makeSession: @Sendable () throws -> Session
    private let work: @Sendable (Job, Session, WorkerPool) -> Void
    private let lock: Lock = Lock()
    private var waiting: ArraySlice<Job> = []
    private var monitors: [Monitor] = []
    private var threadCount: Int = 0
    private var idleCount: Int = 0

    init(
        size: Int, makeSession: @escaping @Sendable () throws -> Session,
        work: @escaping @Sendable (Job, Session, WorkerPool) -> Void
    ) {
        self.size = size
        self.makeSession = makeSession
        self.work = work
    }

    func add(_ job: Job) {
        lock.holding {
            if waiting.count >= idleCount, threadCount < size, let thread = WorkerThread(run) {
                thread.detach()
                threadCount += 1
            }
            guard threadCount > 0 else { return job.finish(Refusal(503, "the system has no thread to give").reply) }
            waiting.append(job)
            lock.wakeOne()
        }
    }

    var waitingCount: Int { lock.holding { waiting.count } }

    /// Nil if none comes in that time.
    func takeJob(within seconds: Double) -> Job? {
        lock.holding {
            if waiting.isEmpty, seconds > 0 { lock.wait(atMost: seconds) }
            return waiting.popFirst()
        }
    }

    /// Stops the work that is under way, and all that follows.
    func cancel() {
        for monitor in lock.holding({ monitors }) { monitor.cancel() }
    }

    private func run() {
        var own: Session?
        while true {
            let job = lock.holding {
                idleCount += 1
                defer { idleCount -= 1 }
                while waiting.isEmpty {
                    waiting = []
                    lock.wait()
                }
                return waiting.removeFirst()
            }
            do {
                let session = try own ?? makeSession()
                if own == nil { lock.holding { monitors.append(session.monitor) } }
                own = session
                work(job, session, self)
            } catch {
                job.finish(Refusal(for: error, otherwise: 503).reply)
            }
        }
    }
}
