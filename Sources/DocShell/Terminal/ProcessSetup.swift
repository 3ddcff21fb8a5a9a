import DocCore
import DocLibc
import Synchronization

/// The signals, descriptors and limits of the process.
enum ProcessSetup {
    nonisolated(unsafe) private static var monitor: Monitor?
    private static let fatalInterruptCount: Atomic<Int> = Atomic(3)
    private static let termination: Atomic<Int32> = Atomic(0)

    static func prepare() {
        // A closed pipe and a file-size limit then fail their writes, which can be cleaned up after.
        signal(SIGPIPE, SIG_IGN)
        signal(SIGXFSZ, SIG_IGN)
        dsh_prepare_process()
    }

    /// Makes `kill` and a closed terminal stop the statement as Ctrl-C does, so that no temporary file stays.
    static func cancelOnTermination() {
        let handler: @convention(c) (Int32) -> Void = { number in
            ProcessSetup.termination.store(number, ordering: .relaxed)
            ProcessSetup.monitor?.cancel()
            // For a process that is blocked on its output.
            alarm(2)
        }
        for number in [SIGTERM, SIGHUP] where !dsh_is_ignored(number) { signal(number, handler) }
    }

    /// Ends the process by that signal, if one has come.
    static func honourTermination() {
        guard case let number = termination.load(ordering: .relaxed), number != 0 else { return }
        signal(number, SIG_DFL)
        raise(number)
    }

    /// The first Ctrl-C stops the statement at its next check. If that never comes, the third ends the process.
    static func cancelOnInterrupt(_ monitor: Monitor) {
        self.monitor = monitor
        signal(SIGINT) { _ in
            if ProcessSetup.monitor?.cancel() ?? 0 >= ProcessSetup.fatalInterruptCount.load(ordering: .relaxed) {
                _exit(ExitStatus.interrupted)
            }
        }
    }

    /// A script has no prompt to go back to.
    static func endOnSecondInterrupt() {
        fatalInterruptCount.store(2, ordering: .relaxed)
    }
}
