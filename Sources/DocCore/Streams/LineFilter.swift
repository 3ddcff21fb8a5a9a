/// Makes JSON Lines of a stream whose lines are not all JSON. Each line of the result is that line of the stream.
package final class LineFilter: ByteStream {
    package enum Mode: Sendable {
        /// A line that is not one JSON value becomes blank.
        case keepsJSON
        /// Each line becomes a string.
        case quotes
    }

    /// The lines that have been passed over.
    package private(set) var skipped: (count: Int, first: Int) = (0, 0)
    private let stream: any ByteStream
    private let mode: Mode
    /// What has been read after the last line end.
    private let pending: ByteBuffer = ByteBuffer()
    private let line: ByteBuffer = ByteBuffer()
    private var scanner: Scanner = Scanner(isStrict: false, for: FieldMatcher([]))
    private var lineCount: Int = 0
    private static let lineFeed: Bytes = Bytes("\n")

    package init(_ stream: any ByteStream, mode: Mode) {
        (self.stream, self.mode) = (stream, mode)
    }

    package func wait() throws { try stream.wait() }

    package func read(about size: Int, into output: ByteBuffer) throws -> Bool {
        var searched = pending.count
        let hasMore = try stream.read(about: size, into: pending)
        try Limits.requireRoom(forText: pending.count)
        var start = 0
        while let end = pending.borrowed.firstOffset(of: Self.lineFeed, from: searched) {
            try write(pending.borrowed.slice(start..<end), to: output)
            (start, searched) = (end + 1, end + 1)
        }
        if !hasMore, start < pending.count { try write(pending.borrowed(from: start), to: output) }
        guard start > 0 else { return hasMore }
        let rest = pending.borrowed(from: start).copied()
        pending.truncate()
        pending.append(rest)
        return hasMore
    }

    private func write(_ whole: Bytes, to output: ByteBuffer) throws {
        lineCount += 1
        try Meter.charge(4)
        let start = lineCount == 1 && whole.starts(with: [0xEF, 0xBB, 0xBF]) ? 3 : 0
        let text = whole.slice(start..<max(start, whole.count - (whole.last == .carriageReturn ? 1 : 0)))
        if mode == .quotes {
            Escapes.writeString(text.isASCII ? text : Bytes(text.string), to: output)
        } else if isJSON(text) {
            output.append(text)
        } else if !text.allSatisfy(\.isWhitespace) {
            skipped = (skipped.count + 1, skipped.count == 0 ? lineCount : skipped.first)
        }
        output.append(UInt8.lineFeed)
    }

    private func isJSON(_ text: Bytes) -> Bool {
        line.truncate()
        line.append(text)
        line.terminate()
        guard let start = scanner.skipBlank(line.start), let end = scanner.skipValue(start, depth: 0) else {
            return false
        }
        return scanner.skipBlank(end) == BytePointer(line.start + line.count)
    }
}

/// Reads a text from its start to its end.
package final class ContentStream: ByteStream {
    private let content: any ByteContent
    private var offset: Int = 0

    package init(_ content: any ByteContent) {
        self.content = content
    }

    package func read(about size: Int, into output: ByteBuffer) throws -> Bool {
        let end = min(content.count, offset + size)
        try output.append(offset..<end, of: content)
        offset = end
        return end < content.count
    }
}
