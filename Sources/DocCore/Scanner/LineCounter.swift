/// Gives the line that an offset of a text lies on. Offsets in ascending order cost one pass in all.
package final class LineCounter {
    private static let blockSize: Int = 16 << 10

    private let content: any ByteContent
    private let lineEnd: UInt8
    /// The line on which each block starts, as far as they have been counted.
    private var starts: [Int] = [1]
    private var block: (number: Int, text: Bytes) = (-1, .empty)
    /// The latest answer within that block.
    private var latest: (offset: Int, line: Int) = (0, 1)

    package init(_ content: any ByteContent) throws {
        self.content = content
        let head = try content.bytes(0..<min(content.count, 64 << 10))
        lineEnd = head.contains(.lineFeed) || !head.contains(.carriageReturn) ? .lineFeed : .carriageReturn
    }

    package func line(at offset: Int) throws -> Int {
        let (number, inner) = min(offset, content.count).quotientAndRemainder(dividingBy: Self.blockSize)
        while starts.count <= number {
            starts.append(starts[starts.count - 1] + lineEnds(in: try text(ofBlock: starts.count - 1)))
        }
        if block.number != number { (block, latest) = ((number, try text(ofBlock: number)), (0, starts[number])) }
        if inner < latest.offset { latest = (0, starts[number]) }
        latest = (inner, latest.line + lineEnds(in: block.text.slice(latest.offset..<inner)))
        return latest.line
    }

    private func text(ofBlock number: Int) throws -> Bytes {
        try content.bytes(number * Self.blockSize..<min(content.count, (number + 1) * Self.blockSize))
    }

    private func lineEnds(in text: Bytes) -> Int {
        lineEnd == .lineFeed ? text.lineFeedCount : text.count { $0 == lineEnd }
    }
}
