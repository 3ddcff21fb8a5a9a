import DocBase
import DocLibc

/// Whole reads and writes on descriptors.
package enum Descriptors {
    package static func write(_ bytes: Bytes, to descriptor: Int32) throws {
        try bytes.withBuffer { buffer in
            var done = 0
            while let start = buffer.baseAddress, done < buffer.count {
                do {
                    done += try SystemError.check { DocLibc.write(descriptor, start + done, buffer.count - done) }
                } catch let error as SystemError where error.code == EAGAIN {
                    var request = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
                    poll(&request, 1, -1)
                }
            }
        }
    }

    /// Reads to the end. Each block is borrowed for its call.
    package static func read(_ descriptor: Int32, monitor: Monitor, _ visit: (Bytes) throws -> Void) throws {
        let block = ByteBuffer(capacity: 1 << 16)
        while true {
            try monitor.check()
            var request = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
            guard poll(&request, 1, 50) > 0 else { continue }
            block.truncate()
            block.advance(try SystemError.check { DocLibc.read(descriptor, block.reserve(1 << 16), 1 << 16) })
            if block.count == 0 { return }
            try visit(block.borrowed)
        }
    }

    /// All that a descriptor gives, up to a limit.
    package static func readAll(_ descriptor: Int32, limit: Int, monitor: Monitor) throws -> [UInt8] {
        var bytes: [UInt8] = []
        try read(descriptor, monitor: monitor) { block in
            bytes += block
            if bytes.count > limit { throw Diagnostic("a script may not be larger than \(limit >> 20) MiB") }
        }
        return bytes
    }
}
