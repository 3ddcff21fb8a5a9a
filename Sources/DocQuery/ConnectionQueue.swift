import DocCore
import Synchronization

/// Runs jobs on a connection, one at a time and in order. Its thread lives only while there are jobs.
final class ConnectionQueue: @unchecked Sendable {
    private final class Ticket: Sendable {}

    private struct Job {
        let ticket: Ticket
        /// With an error, the job only reports that.
        let finish: @Sendable ((any Error)?) -> Void
    }

    private struct State {
        var waiting: ArraySlice<Job> = []
        var running: Ticket?
        var hasThread: Bool = false
    }

    /// Only the running job touches it, which is what makes the queue safe to share.
    private let connection: Connection
    private let monitor: Monitor
    private let state: Mutex<State> = Mutex(State())

    init(folder: String, options: DocumentStore.Options) throws {
        connection = try Connection(folder: folder, options: options)
        monitor = connection.session.monitor
    }

    /// Another queue on the same store, with what has been declared so far.
    func twin() async throws -> ConnectionQueue {
        try await perform { connection in
            let twin = try ConnectionQueue(folder: connection.session.workspace.folder, options: connection.options)
            twin.connection.adoptDeclarations(of: connection)
            return twin
        }
    }

    func perform<Result: Sendable>(_ body: @escaping @Sendable (Connection) throws -> Result) async throws -> Result {
        let ticket = Ticket()
        return try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { continuation in
                let job = Job(ticket: ticket) { [self] failure in
                    if let failure { return continuation.resume(throwing: failure) }
                    continuation.resume(with: Swift.Result { try connection.call { try body(connection) } })
                }
                if let failure = add(job) { job.finish(failure) }
            }
        } onCancel: {
            withdraw(ticket)?.finish(CancellationError())
        }
    }

    private func add(_ job: Job) -> (any Error)? {
        state.withLock { state in
            guard !Task.isCancelled else { return CancellationError() }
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
