import DocBase
import DocLibc
import Synchronization

/// A file that is open for reading. It goes on reading the same file when its path is replaced.
package final class OpenFile: ByteContent {
    package let descriptor: Int32
    package let status: FileStatus
    package let name: String

    package var count: Int { status.size }
    /// The first and last bytes of a log, by which growing is told from being written anew.
    private var edges: [Bytes]?
    private let wasSeenGrown: Atomic<Bool> = Atomic(false)
    package var hasGrown: Bool { wasSeenGrown.load(ordering: .relaxed) }

    /// Takes over the descriptor.
    package init(descriptor: Int32, name: String) throws {
        self.status = try FileStatus(descriptor: descriptor)
        self.descriptor = descriptor
        self.name = name
    }

    /// A log is read as far as it reaches now, whatever is added to it meanwhile.
    package convenience init(path: String, name: String? = nil, isLog: Bool = false) throws {
        guard !path.utf8.contains(0) else { throw SystemError(EINVAL) }
        // Without O_NONBLOCK, opening a named pipe would wait for its writer.
        try self.init(
            descriptor: SystemError.check { open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) }, name: name ?? path)
        if isLog, status.isRegular { edges = readEdges() }
    }

    deinit {
        close(descriptor)
    }

    package func read(_ range: Range<Int>, into target: UnsafeMutablePointer<UInt8>) throws {
        var done = 0
        while done < range.count {
            let count = try SystemError.describing("read \(name)") {
                try SystemError.check {
                    pread(descriptor, target + done, range.count - done, off_t(range.lowerBound + done))
                }
            }
            guard count > 0 else { throw changedWhileReading }
            done += count
        }
    }

    private func readEdges() -> [Bytes]? {
        try? [0..<min(count, 1024), max(0, count - 1024)..<count].map { range in
            try Bytes(capacity: range.count) { target in
                try read(range, into: target)
                return range.count
            }
        }
    }

    /// Whether nobody has written to this very file since it was opened, other than at the end of a log.
    package var isIntact: Bool {
        // An append sets the file's time a moment before its size.
        for pause: UInt32 in [200, 2000, 20_000, 0] {
            guard let now = try? FileStatus(descriptor: descriptor) else { return false }
            if now.hasSameContent(as: status) { return true }
            guard let edges, now.size >= count else { return false }
            if now.size > count {
                wasSeenGrown.store(true, ordering: .relaxed)
                return readEdges() == edges
            }
            usleep(pause)
        }
        return false
    }

    package func requireUnchanged() throws {
        guard isIntact else { throw changedWhileReading }
    }

    package var changedWhileReading: Diagnostic { .changedWhileReading(name) }
}

extension Diagnostic {
    package static func changedWhileReading(_ name: String) -> Diagnostic {
        Diagnostic(
            "another program changed \(name) while it was being read", hint: "run the statement again", cause: .conflict
        )
    }
}
