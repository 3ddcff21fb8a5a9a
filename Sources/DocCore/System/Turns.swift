/// Hands out numbers, and lets their holders finish one at a time, in order.
final class Turns {
    /// False or a failure ends it.
    private(set) var outcome: Result<Bool, any Error> = .success(true)
    private let lock: Lock = Lock()
    private var nextToClaim: Int
    private var current: Int
    private var end: Int

    init(from start: Int, to end: Int) {
        (nextToClaim, current, self.end) = (start, start, end)
    }

    func claim() -> Int? {
        lock.holding {
            nextToClaim += 1
            return nextToClaim <= end ? nextToClaim - 1 : nil
        }
    }

    func take(_ turn: Int, _ body: () throws -> Bool) {
        let isWanted = lock.holding {
            while turn < end, turn != current { lock.wait() }
            return turn < end
        }
        guard isWanted else { return }
        outcome = Result(catching: body)
        lock.holding {
            current += 1
            if (try? outcome.get()) != true { end = 0 }
            lock.wakeAll()
        }
    }

    /// Runs jobs on a thread for each worker. `claim` takes the next job, or gives false, and `merge` ends it; both
    /// run for one job at a time, in order. Returns false once `merge` has.
    static func run<Worker: AnyObject>(
        on workers: [Worker], claim: (Worker) throws -> Bool, work: (Worker) -> Void, merge: (Worker) throws -> Bool
    ) throws -> Bool {
        let (turns, claiming) = (Turns(from: 0, to: .max), Lock())
        var hasMore = true
        func loop(_ number: Int) {
            while true {
                let job: (turn: Int, claimed: Result<Bool, any Error>)? = claiming.holding {
                    guard hasMore, let turn = turns.claim() else { return nil }
                    let claimed = Result { try claim(workers[number]) }
                    hasMore = (try? claimed.get()) == true
                    return (turn, claimed)
                }
                guard let (turn, claimed) = job else { return }
                if (try? claimed.get()) == true { work(workers[number]) }
                turns.take(turn) { try !claimed.get() || merge(workers[number]) }
            }
        }
        withoutActuallyEscaping(loop) { WorkerThread.run(count: workers.count, $0) }
        return try turns.outcome.get()
    }
}
