import DocBase
import DocLibc

/// What a pipe or a terminal gives. It is kept as it arrives, so that it can be read any number of times.
package final class PipeInput {
    /// Called while a scan waits: at once, and again when the wait has become long.
    package var onPause: (_ isLong: Bool) throws -> Void = { _ in }
    private let file: OpenFile?
    private let name: String
    private let monitor: Monitor
    private let lock: Lock = Lock()
    private let spool: Spool = Spool()
    private var whole: (any ByteContent)?

    /// Nil stands for standard input.
    package init(_ file: OpenFile?, name: String, monitor: Monitor) {
        self.file = file
        self.name = name
        self.monitor = monitor
    }

    package var receivedCount: Int { lock.holding { spool.count } }

    /// From its first byte on.
    package func makeStream() -> any ByteStream { Stream(of: self) }

    /// Waits for the end.
    package func all() throws -> any ByteContent {
        let block = ByteBuffer()
        while true {
            if let whole = lock.holding({ whole }) { return whole }
            try monitor.report("reading \(name)", done: receivedCount, of: nil, .bytes)
            block.truncate()
            if isReady(within: 50) { try lock.holding { try receive(into: block) } }
        }
    }

    package func waitForStart() throws {
        try wait(past: 0)
    }

    /// Reads on for a while, so that a writer that is about to finish does not fail on a closed pipe.
    package func discardRest() {
        let (deadline, block) = (Clock.seconds + 2, ByteBuffer())
        while whole == nil, Clock.seconds < deadline, !monitor.isCancelled, isReady(within: 50),
            DocLibc.read(descriptor, block.reserve(1 << 16), 1 << 16) > 0
        {}
    }

    private var descriptor: Int32 { file?.descriptor ?? STDIN_FILENO }

    private func isReady(within milliseconds: Int32) -> Bool {
        var request = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
        return poll(&request, 1, milliseconds) > 0
    }

    /// Call with the lock held.
    private func receive(into output: ByteBuffer) throws {
        guard whole == nil, isReady(within: 0) else { return }
        let start = output.count
        output.advance(
            try SystemError.describing("read \(name)") {
                try SystemError.check { DocLibc.read(descriptor, output.reserve(1 << 16), 1 << 16) }
            })
        let block = output.borrowed(from: start)
        // A device of zeros never ends, and no format starts this way.
        if spool.count == 0, block.starts(with: [0, 0, 0, 0]) { throw Diagnostic("\(name) is binary, not JSON") }
        if block.isEmpty { whole = try spool.finish() } else { try spool.append(block) }
    }

    private func wait(past offset: Int) throws {
        var rounds = 0
        while lock.holding({ whole == nil && spool.count <= offset }), !isReady(within: rounds == 0 ? 5 : 50) {
            try monitor.check()
            if offset > 0, rounds == 0 || rounds == 20 { try onPause(rounds > 0) }
            rounds += 1
        }
    }

    private final class Stream: ByteStream {
        private let pipe: PipeInput
        private var offset: Int = 0

        init(of pipe: PipeInput) {
            self.pipe = pipe
        }

        func read(about size: Int, into output: ByteBuffer) throws -> Bool {
            try pipe.lock.holding {
                let end = offset + size
                while offset < end {
                    let start = output.count
                    if let whole = pipe.whole {
                        guard offset < whole.count else { return false }
                        try output.append(offset..<min(end, whole.count), of: whole)
                    } else if offset < pipe.spool.count {
                        try pipe.spool.read(from: offset, limit: end - offset, into: output)
                    } else {
                        guard pipe.isReady(within: 2) else { break }
                        try pipe.receive(into: output)
                    }
                    offset += output.count - start
                }
                return true
            }
        }

        func wait() throws { try pipe.wait(past: offset) }
    }
}
