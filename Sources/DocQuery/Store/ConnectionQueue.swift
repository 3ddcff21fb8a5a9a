import DocBase
import DocCore
import DocEngine
import Synchronization

/// Runs jobs on a connection, one at a time and in order. Its thread lives only while there are jobs.
final class ConnectionQueue: @unchecked Sendable {
    private final class Ticket: Sendable {}

    /// A lock guards it.
    private final class Box<Content>: @unchecked Sendable {
        var content: Content?
    }

    private struct Job {
        let ticket: Ticket
        /// With an error, the job only reports that.
        let finish: @Sendable ((any Error)?) -> Void
    }

    private struct State {
        var waiting: ArraySlice<Job> = []
        var running: Ticket?
        var hasThread: Bool = false
        /// Whether the running job has not yet got to its end.
        var isWorking: Bool = false
        var setup: Connection.Setup
        var onChange: (@Sendable (Connection, _ hasDeclared: Bool) -> Void)?
    }

    /// Only the running job touches it, which is what makes the queue safe to share.
    private let connection: Connection
    private let monitor: Monitor
    private let state: Mutex<State>
    let options: DocumentStore.Options

    init(folder: String?, options: DocumentStore.Options) throws {
        connection = try Connection(folder: folder, options: options)
        (monitor, self.options) = (connection.session.monitor, options)
        state = Mutex(State(setup: connection.setup))
    }

    convenience init(_ setup: Connection.Setup, options: DocumentStore.Options) throws {
        try self.init(folder: setup.folder, options: options)
        connection.adopt(setup)
    }

    /// Another queue on this store, with what the finished jobs have declared.
    func twin() throws -> ConnectionQueue {
        try StoreError.translating { try ConnectionQueue(state.withLock { $0.setup }, options: options) }
    }

    func owns(_ other: Connection) -> Bool { connection === other }

    /// Whether a job would start at once.
    var isIdle: Bool { state.withLock { !$0.isWorking && $0.waiting.isEmpty } }

    /// It is called on the queue's thread at the end of each job that may have written, or declared something.
    func onChange(_ notify: @escaping @Sendable (Connection, _ hasDeclared: Bool) -> Void) {
        state.withLock { $0.onChange = notify }
    }

    private func run<Result>(_ body: (Connection) throws -> Result) -> Swift.Result<Result, any Error> {
        let (writes, declarations) = (connection.session.transactions.writeCount, connection.declarationCount)
        let result = Swift.Result { try connection.call { try body(connection) } }
        let (hasDeclared, setup) = (connection.declarationCount != declarations, connection.setup)
        // The job's task can no longer cancel what follows.
        let notify = state.withLock { state in
            (state.running, state.setup) = (nil, setup)
            monitor.reset()
            return state.onChange
        }
        if hasDeclared || connection.session.transactions.writeCount != writes { notify?(connection, hasDeclared) }
        state.withLock { $0.isWorking = false }
        return result
    }

    /// For a job that cannot be cancelled. `finish` is called on any thread.
    func submit<Result: Sendable>(
        _ body: @escaping @Sendable (Connection) throws -> Result,
        finish: @escaping @Sendable (Swift.Result<Result, any Error>) -> Void
    ) {
        let job = Job(ticket: Ticket()) { [self] failure in finish(failure.map { .failure($0) } ?? run(body)) }
        if let failure = add(job, isCancellable: false) { job.finish(failure) }
    }

    /// Blocks the thread, which must not be the queue's own.
    func performAndWait<Result: Sendable>(_ body: @escaping @Sendable (Connection) throws -> Result) throws -> Result {
        let (lock, outcome) = (Lock(), Box<Swift.Result<Result, any Error>>())
        submit(body) { result in
            lock.holding {
                outcome.content = result
                lock.wakeAll()
            }
        }
        return try lock.holding {
            while true {
                if let result = outcome.content { return try result.get() }
                lock.wait()
            }
        }
    }

    /// Other jobs go ahead while this one waits for a server.
    func perform<Result: Sendable>(_ body: @escaping @Sendable (Connection) throws -> Result) async throws -> Result {
        let resumption = Resumption()
        while true {
            do {
                return try await performOnce { connection in
                    connection.resume(resumption)
                    return try body(connection)
                }
            } catch let needed as NeedsFetch {
                try await resumption.fetch(needed, for: self)
            }
        }
    }

    private func performOnce<Result: Sendable>(_ body: @escaping @Sendable (Connection) throws -> Result) async throws
        -> Result
    {
        let ticket = Ticket()
        return try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { continuation in
                let job = Job(ticket: ticket) { [self] failure in
                    if let failure { return continuation.resume(throwing: failure) }
                    continuation.resume(with: run(body))
                }
                if let failure = add(job) { job.finish(failure) }
            }
        } onCancel: {
            withdraw(ticket)?.finish(CancellationError())
        }
    }

    private func add(_ job: Job, isCancellable: Bool = true) -> (any Error)? {
        state.withLock { state in
            guard !isCancellable || !Task.isCancelled else { return CancellationError() }
            if !state.hasThread {
                guard let thread = WorkerThread(work) else {
                    return StoreError(Diagnostic("the system has no thread to give"))
                }
                thread.detach()
                state.hasThread = true
            }
            state.waiting.append(job)
            return nil
        }
    }

    private func work() {
        while let job = takeNext() {
            withAutoreleasePool {
                delayingSuspension(stop: { [self, ticket = job.ticket] in _ = withdraw(ticket) }) { job.finish(nil) }
            }
        }
    }

    private func takeNext() -> Job? {
        state.withLock { state in
            let job = state.waiting.popFirst()
            if state.waiting.isEmpty { state.waiting = [] }
            (state.running, state.hasThread, state.isWorking) = (job?.ticket, job != nil, job != nil)
            monitor.reset()
            return job
        }
    }

    /// Cancels a job that is running, and takes one that is waiting out of the queue.
    private func withdraw(_ ticket: Ticket) -> Job? {
        state.withLock { state in
            if state.running === ticket { monitor.cancel() }
            return state.waiting.firstIndex { $0.ticket === ticket }.map { state.waiting.remove(at: $0) }
        }
    }
}
