import DocQuery
import Libc

/// The signals, descriptors and limits of the process.
enum ProcessSetup {
    nonisolated(unsafe) private static var monitor: Monitor?

    static func prepare() {
        // A closed pipe and a file-size limit then fail their writes, which can be cleaned up after.
        signal(SIGPIPE, SIG_IGN)
        signal(SIGXFSZ, SIG_IGN)
        dsh_prepare_process()
    }

    /// The first Ctrl-C stops the statement at its next check. If that never comes, the third ends the process.
    static func cancelOnInterrupt(_ monitor: Monitor) {
        self.monitor = monitor
        signal(SIGINT) { _ in
            if ProcessSetup.monitor?.cancel() ?? 0 >= 3 { _exit(ExitStatus.interrupted) }
        }
    }
}
