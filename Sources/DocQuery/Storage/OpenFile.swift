import DocLibc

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

    func requireUnchanged() throws {
        guard isIntact else { throw changedWhileReading }
    }

    var changedWhileReading: Diagnostic {
        Diagnostic(
            "another program changed \(name) while it was being read", hint: "run the statement again", cause: .conflict
        )
    }
}
