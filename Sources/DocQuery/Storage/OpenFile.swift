import Libc

/// A failed system call.
package struct SystemError: Error {
    package let code: Int32

    package init(_ code: Int32 = errno) {
        self.code = code
    }

    /// Such as `no space left on device`.
    package var reason: String {
        let text = String(cString: strerror(code))
        return text.prefix(1).lowercased() + text.dropFirst()
    }

    /// Runs the body, and words a failed call in it as `cannot <action>: <reason>`.
    package static func describing<Result>(_ action: @autoclosure () -> String, _ body: () throws -> Result) throws
        -> Result
    {
        do {
            return try body()
        } catch let error as SystemError {
            throw Diagnostic("cannot \(action()): \(error.reason)")
        }
    }

    /// Makes a call that gives -1 on failure, again if a signal interrupts it.
    @discardableResult
    package static func check<Count: SignedInteger>(_ call: () -> Count) throws -> Count {
        while true {
            let result = call()
            if result >= 0 { return result }
            if errno != EINTR { throw SystemError() }
        }
    }
}

package struct FileStatus {
    private var status: dsh_status = dsh_status()

    /// Follows links. Nil if there is no such file, or it cannot be reached.
    package init?(path: String) {
        guard !path.utf8.contains(0), dsh_status_of_path(path, &status) == 0 else { return nil }
    }

    init(descriptor: Int32) throws {
        guard dsh_status_of_descriptor(descriptor, &status) == 0 else { throw SystemError() }
    }

    package var size: Int { Int(status.size) }
    package var isFolder: Bool { mode_t(status.mode) & S_IFMT == S_IFDIR }
    package var isRegular: Bool { mode_t(status.mode) & S_IFMT == S_IFREG }
    var isPipe: Bool { mode_t(status.mode) & S_IFMT == S_IFIFO }
    var permissions: mode_t { mode_t(status.mode & 0o7777) }
    var owner: uid_t { status.owner }
    var group: gid_t { status.group }
    var linkCount: Int { Int(status.links) }

    /// What differs once the file has been written or replaced.
    var stamp: [UInt64] {
        [status.device, status.inode] + [status.size, status.modified, status.changed].map { UInt64(bitPattern: $0) }
    }

    var stampText: String { stamp.map { String($0) }.joined(separator: " ") }
    var modified: Int { Int(status.modified) }

    /// Leaves out the change time, which a link or a rename also sets.
    func hasSameContent(as other: FileStatus) -> Bool {
        stamp.dropLast() == other.stamp.dropLast()
    }

    /// The seconds until a further write is sure to change the stamp: file times advance in ticks.
    var secondsUntilSettled: Double {
        let tick = status.changed % 1_000_000_000 == 0 ? 2.0 : 0.012
        let age = Double(Clock.nanosecondsSince1970 &- Int(status.changed)) / 1e9
        return age < -tick ? 0 : max(0, tick - age)
    }
}

/// A file that is open for reading. It goes on reading the same file when its path is replaced.
final class OpenFile: ByteSource {
    let descriptor: Int32
    let status: FileStatus
    let name: String

    var count: Int { status.size }

    /// Takes over the descriptor.
    init(descriptor: Int32, name: String) throws {
        self.status = try FileStatus(descriptor: descriptor)
        self.descriptor = descriptor
        self.name = name
    }

    convenience init(path: String, name: String? = nil) throws {
        guard !path.utf8.contains(0) else { throw SystemError(EINVAL) }
        // Without O_NONBLOCK, opening a named pipe would wait for its writer.
        try self.init(
            descriptor: SystemError.check { open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) }, name: name ?? path)
    }

    deinit {
        close(descriptor)
    }

    func read(_ range: Range<Int>, into target: UnsafeMutablePointer<UInt8>) throws {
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

    /// Whether nobody has written to this very file since it was opened.
    var isIntact: Bool { (try? FileStatus(descriptor: descriptor))?.hasSameContent(as: status) ?? false }

    var changedWhileReading: Diagnostic {
        Diagnostic("another program changed \(name) while it was being read", hint: "run the statement again")
    }
}

/// Whole reads and writes on descriptors.
package enum Descriptors {
    package static func write(_ bytes: Bytes, to descriptor: Int32) throws {
        try bytes.withBuffer { buffer in
            var done = 0
            while let start = buffer.baseAddress, done < buffer.count {
                do {
                    done += try SystemError.check { Libc.write(descriptor, start + done, buffer.count - done) }
                } catch let error as SystemError where error.code == EAGAIN {
                    var request = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
                    poll(&request, 1, -1)
                }
            }
        }
    }

    /// Reads to the end. Each block is borrowed for its call.
    static func read(_ descriptor: Int32, monitor: Monitor, _ visit: (Bytes) throws -> Void) throws {
        let block = ByteBuffer(capacity: 1 << 16)
        while true {
            try monitor.check()
            var request = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
            guard poll(&request, 1, 50) > 0 else { continue }
            block.truncate()
            block.advance(try SystemError.check { Libc.read(descriptor, block.reserve(1 << 16), 1 << 16) })
            if block.count == 0 { return }
            try visit(block.borrowed)
        }
    }

    /// All that a descriptor gives, up to a limit.
    fileprivate static func readAll(_ descriptor: Int32, limit: Int, monitor: Monitor) throws -> [UInt8] {
        var bytes: [UInt8] = []
        try read(descriptor, monitor: monitor) { block in
            bytes += block
            if bytes.count > limit { throw Diagnostic("a script may not be larger than \(limit >> 20) MiB") }
        }
        return bytes
    }
}

extension Script {
    private static var sizeLimit: Int { 64 << 20 }

    package static func hasShebang(path: String) -> Bool {
        guard let file = try? OpenFile(path: path), file.count >= 2 else { return false }
        return (try? file.bytes(0..<2)) == Bytes("#!")
    }

    package static func read(path: String, name: String, monitor: Monitor) throws -> Script {
        let file = try SystemError.describing("read \(name)") { try OpenFile(path: path) }
        defer { withExtendedLifetime(file) {} }
        return try read(descriptor: file.descriptor, name: name, folder: Paths.folder(of: path), monitor: monitor)
    }

    package static func read(descriptor: Int32, name: String, folder: String? = nil, monitor: Monitor) throws -> Script
    {
        let bytes = try SystemError.describing("read \(name)") {
            try Descriptors.readAll(descriptor, limit: sizeLimit, monitor: monitor)
        }
        let raw = MemorySource(Bytes(bytes))
        let text = try TextEncoding(of: raw, name: name, isStrict: false).decode(raw, name: name, monitor: monitor)
        return Script(name: name, bytes: Array(try text.bytes(0..<text.count)), folder: folder)
    }
}
