import DocLibc

/// Collects a stream so that it can be read at any offset: in memory at first, then in an unnamed file.
package final class Spool {
    private let memoryLimit: Int

    private let buffer: ByteBuffer = ByteBuffer()
    private var descriptor: Int32?
    package private(set) var count: Int = 0

    package init(memoryLimit: Int = 4 << 20) {
        self.memoryLimit = memoryLimit
    }

    deinit {
        if let descriptor { close(descriptor) }
    }

    package func append(_ bytes: Bytes) throws {
        buffer.append(bytes)
        count += bytes.count
        if buffer.count > memoryLimit { try flush() }
    }

    private func flush() throws {
        let folder = Environment["TMPDIR"] ?? "/tmp"
        try SystemError.describing("write a temporary file in \(folder)") {
            let target = try descriptor ?? Self.makeUnnamedFile(in: folder)
            descriptor = target
            try Descriptors.write(buffer.borrowed, to: target)
        }
        buffer.truncate()
    }

    private static func makeUnnamedFile(in folder: String) throws -> Int32 {
        let path = Paths.join(folder, "docshell-" + randomIdentifier())
        let descriptor = try SystemError.check { open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0o600) }
        unlink(path)
        return descriptor
    }

    /// Ends the stream.
    package func finish() throws -> any ByteContent {
        guard let file = descriptor else { return MemoryContent(buffer.bytes()) }
        try flush()
        descriptor = nil
        return try OpenFile(descriptor: file, name: "a temporary file")
    }

    /// Ends the stream and passes it on in blocks.
    package func drain(to visit: (Bytes) throws -> Void) throws {
        try finish().forEachBlock(visit)
    }

    /// Everything that a pipe or a terminal gives.
    package static func read(_ descriptor: Int32, name: String, monitor: Monitor) throws -> any ByteContent {
        let spool = Spool()
        try SystemError.describing("read \(name)") {
            try Descriptors.read(descriptor, monitor: monitor) { block in
                // A device of zeros never ends, and no JSON starts this way.
                if spool.count == 0, block.starts(with: [0, 0, 0, 0]) {
                    throw Diagnostic("\(name) is binary, not JSON")
                }
                try spool.append(block)
                try monitor.report("reading \(name)", done: spool.count, of: nil, .bytes)
            }
        }
        return try spool.finish()
    }
}

package func randomIdentifier() -> String {
    String(UInt64.random(in: 1 << 60 ... .max), radix: 16)
}
