/// Prints the rows of a list as JSON, for a sink that is on another thread.
package final class TextBatcher: Operator, Mergeable {
    /// In an indented list each row starts with a comma, and otherwise each ends its line.
    package final class Batch {
        package let text: ByteBuffer
        package fileprivate(set) var count: Int = 0

        fileprivate init(capacity: Int) {
            text = ByteBuffer(capacity: capacity)
        }
    }

    private let isIndented: Bool
    private let isColored: Bool
    package let text: ByteBuffer = ByteBuffer()
    private let writer: JSONWriter
    private var count: Int = 0

    init(isIndented: Bool, isColored: Bool) {
        self.isIndented = isIndented
        self.isColored = isColored
        writer = JSONWriter(to: text, isIndented: isIndented, isColored: isColored)
    }

    /// Whether its rows are lines of compact JSON, which the operator before may write into `text` itself.
    var takesLines: Bool { !isIndented && !isColored }

    /// After such a row.
    @inline(__always)
    func endLine() throws -> Bool {
        count &+= 1
        text.append(UInt8.lineFeed)
        return try text.requireRoomOnWorker()
    }

    override var readsOnlyText: Bool { true }

    package override func push(_ row: borrowing Row) throws -> Bool {
        guard isIndented else {
            writer.write(row.value)
            return try endLine()
        }
        count &+= 1
        text.append(UInt8.comma)
        writer.startLine(depth: 1)
        writer.write(row.value, depth: 1)
        return try text.requireRoomOnWorker()
    }

    package func takePartial() -> AnyObject {
        let batch = Batch(capacity: text.count)
        batch.text.append(text.borrowed)
        (batch.count, count) = (count, 0)
        text.release()
        return batch
    }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) -> Bool { true }
}
