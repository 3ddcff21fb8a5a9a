import DocBase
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

    /// Adds what it has from an offset on, up to `limit` bytes, to a buffer.
    package func read(from offset: Int, limit: Int, into output: ByteBuffer) throws {
        let saved = count - buffer.count
        guard let descriptor, offset < saved else {
            return output.append(buffer.borrowed.slice(offset - saved..<min(count, offset + limit) - saved))
        }
        let size = min(limit, saved - offset)
        output.advance(
            try SystemError.describing("read a temporary file") {
                try SystemError.check { pread(descriptor, output.reserve(size), size, off_t(offset)) }
            })
    }

    package func bytes(_ range: Range<Int>) throws -> Bytes {
        let output = ByteBuffer(capacity: range.count)
        while case let done = output.count, done < range.count {
            try read(from: range.lowerBound + done, limit: range.count - done, into: output)
            guard output.count > done else { throw Diagnostic("a temporary file has been cut short") }
        }
        return output.bytes()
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

}

package func randomIdentifier() -> String {
    String(UInt64.random(in: 1 << 60 ... .max), radix: 16)
}
