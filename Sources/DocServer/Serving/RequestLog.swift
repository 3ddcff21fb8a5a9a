import DocBase
import DocCore
import DocEngine
import DocSource
import DocSyntax

/// Hands lines on from a thread of its own, so that a terminal or a pipe that stalls holds up no request.
final class RequestLog: @unchecked Sendable {
    private static let lineLimit: Int = 10_000

    private let lock: Lock = Lock()
    private let write: @Sendable (String) -> Void
    private var lines: [String] = []
    private var droppedCount: Int = 0

    init(write: @escaping @Sendable (String) -> Void) {
        self.write = write
        WorkerThread { [self] in
            while true {
                lock.holding { while lines.isEmpty { lock.wait() } }
                flush()
            }
        }?.detach()
    }

    func add(_ line: String) {
        lock.holding {
            if lines.count < Self.lineLimit { lines.append(line) } else { droppedCount += 1 }
            lock.wakeOne()
        }
    }

    func flush() {
        let taken = lock.holding {
            defer { (lines, droppedCount) = ([], 0) }
            return lines + (droppedCount > 0 ? ["… and \(droppedCount.counted("more line"))"] : [])
        }
        write(taken.map { $0 + "\n" }.joined())
    }
}
