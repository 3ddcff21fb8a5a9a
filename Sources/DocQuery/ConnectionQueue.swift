import DocCore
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
        var onChange: (@Sendable (_ hasDeclared: Bool) -> Void)?
    }

    /// Only the running job touches it, which is what makes the queue safe to share.
    private let connection: Connection
    private let monitor: Monitor
    private let state: Mutex<State> = Mutex(State())

    init(folder: String?, options: DocumentStore.Options) throws {
        connection = try Connection(folder: folder, options: options)
        monitor = connection.session.monitor
    }

    /// Another queue on a connection's store, with what has been declared so far.
    convenience init(twinOf other: Connection) throws {
        try self.init(folder: other.session.workspace.folder, options: other.options)
        connection.adoptDeclarations(of: other)
    }

    func owns(_ other: Connection) -> Bool { connection === other }

    /// It is called on the queue's thread after each job that may have written, or declared something.
    func onChange(_ notify: @escaping @Sendable (_ hasDeclared: Bool) -> Void) {
        state.withLock { $0.onChange = notify }
    }

    private func run<Result>(_ body: (Connection) throws -> Result) -> Swift.Result<Result, any Error> {
        let (writes, declarations) = (connection.session.transactions.writeCount, connection.declarationCount)
        defer {
            let hasDeclared = connection.declarationCount != declarations
            if hasDeclared || connection.session.transactions.writeCount != writes {
                state.withLock { $0.onChange }?(hasDeclared)
            }
        }
        return Swift.Result { try connection.call { try body(connection) } }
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

    func perform<Result: Sendable>(_ body: @escaping @Sendable (Connection) throws -> Result) async throws -> Result {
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
                guard let thread = WorkerThread({ [self] in while let job = takeNext() { job.finish(nil) } }) else {
                    return StoreError(Diagnostic("the system has no thread to give"))
                }
                thread.detach()
                state.hasThread = true
            }
            state.waiting.append(job)
            return nil
        }
    }

    private func takeNext() -> Job? {
        state.withLock { state in
            let job = state.waiting.popFirst()
            if state.waiting.isEmpty { state.waiting = [] }
            (state.running, state.hasThread) = (job?.ticket, job != nil)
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
