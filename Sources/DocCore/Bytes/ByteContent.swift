/// Bytes that can be read at any offset, from several threads at once.
package protocol ByteContent: AnyObject {
    var count: Int { get }

    /// Reads exactly that range, which lies within the source.
    func read(_ range: Range<Int>, into target: UnsafeMutablePointer<UInt8>) throws

    func bytes(_ range: Range<Int>) throws -> Bytes
    /// Throws if another program has written to it. Text that is read again counts as checked only after this.
    func requireUnchanged() throws

    /// Whether another program has been seen to add to it. Only its edges then vouch for the rest, so text that
    /// is read again must be checked again.
    var hasGrown: Bool { get }
}

extension ByteContent {
    package func bytes(_ range: Range<Int>) throws -> Bytes {
        try Limits.requireRoom(forText: range.count)
        return try Bytes(capacity: range.count) { target in
            try read(range, into: target)
            try requireUnchanged()
            return range.count
        }
    }

    package func requireUnchanged() {}

    package var hasGrown: Bool { false }

    /// Visits a range in blocks, each borrowed for its call.
    package func forEachBlock(in range: Range<Int>? = nil, _ visit: (Bytes) throws -> Void) throws {
        let range = range ?? 0..<count
        let blockSize = 96 << 10
        let block = ByteBuffer(capacity: min(blockSize, range.count))
        for offset in stride(from: range.lowerBound, to: range.upperBound, by: blockSize) {
            block.truncate()
            try block.append(offset..<min(offset + blockSize, range.upperBound), of: self)
            try visit(block.borrowed)
        }
        withExtendedLifetime(block) {}
    }
}

package final class MemoryContent: ByteContent {
    private let content: Bytes

    package init(_ content: Bytes) {
        self.content = content
    }

    package var count: Int { content.count }

    package func read(_ range: Range<Int>, into target: UnsafeMutablePointer<UInt8>) {
        target.update(from: content.slice(range).start, count: range.count)
    }

    package func bytes(_ range: Range<Int>) -> Bytes {
        content.slice(range)
    }
}

/// Reads single bytes near each other cheaply.
package final class ByteReader {
    private static let lineFeed: Bytes = Bytes("\n")

    private let source: any ByteContent
    private var block: Bytes = .empty
    private var blockStart: Int = 0
    package let count: Int

    package init(_ source: any ByteContent) {
        self.source = source
        count = source.count
    }

    package init(_ bytes: Bytes) {
        source = MemoryContent(bytes)
        block = bytes
        count = bytes.count
    }

    /// Zero outside the source.
    package func byte(at offset: Int) throws -> UInt8 {
        guard offset >= 0, offset < count else { return 0 }
        if offset < blockStart || offset >= blockStart + block.count {
            blockStart = max(0, offset - 1024)
            block = try source.bytes(blockStart..<min(count, blockStart + (16 << 10)))
        }
        return block[offset - blockStart]
    }

    /// The offset of the next line feed, or else the end.
    package func lineFeed(from start: Int) throws -> Int {
        var offset = start
        while offset < count {
            _ = try byte(at: offset)
            if let index = block.firstOffset(of: Self.lineFeed, from: offset - blockStart) { return blockStart + index }
            offset = blockStart + block.count
        }
        return count
    }

    package func bytes(_ range: Range<Int>) throws -> Bytes {
        guard range.lowerBound >= blockStart, range.upperBound <= blockStart + block.count else {
            return try source.bytes(range)
        }
        return block.slice(range.lowerBound - blockStart..<range.upperBound - blockStart)
    }
}

extension ByteContent {
    /// False if some ASCII letters are certainly not in that range, in either case.
    package func mayHold(word: Bytes, in range: Range<Int>) throws -> Bool {
        let (wanted, block, blockSize) = (word.mapped { $0 | 0x20 }, ByteBuffer(), 96 << 10)
        for offset in stride(from: range.lowerBound, to: range.upperBound, by: blockSize) {
            block.truncate()
            try block.append(offset..<min(offset + blockSize + word.count, range.upperBound), of: self)
            let (start, count) = (block.start, block.count)
            for index in 0..<count { start[index] |= 0x20 }
            if block.borrowed.firstOffset(of: wanted) != nil { return true }
        }
        return false
    }
}
