/// Bytes that come one after another, and whose count is not known beforehand.
package protocol ByteStream: AnyObject {
    /// Adds about `size` bytes, or as many as there are now. False if none will follow those.
    func read(about size: Int, into output: ByteBuffer) throws -> Bool
    /// Returns when there is more to read, or the end.
    func wait() throws
}

extension ByteStream {
    package func wait() {}

    /// All of the rest.
    package func collect() throws -> any ByteContent {
        let (spool, block) = (Spool(), ByteBuffer())
        while true {
            let hasMore = try read(about: 256 << 10, into: block)
            try spool.append(block.borrowed)
            guard hasMore else { return try spool.finish() }
            block.truncate()
            try wait()
        }
    }
}
