import DocCore

/// The end of a log that has no line break there.
struct LastLine {
    let start: Int
    /// Whether a writer has yet to finish it.
    let isIncomplete: Bool

    /// Nil if the text is empty or ends with a line break.
    init?(of text: any ByteContent) throws {
        guard let start = try Self.start(in: text, before: text.count) else { return nil }
        self.start = start
        let line = try text.bytes(start..<text.count)
        // A line that is indented or closes a bracket belongs to a value of several lines.
        isIncomplete = !line[0].isWhitespace && !line[0].isCloser && !Self.parses(line)
    }

    /// Of the line that reaches that offset; nil if one ends there.
    static func start(in text: any ByteContent, before end: Int) throws -> Int? {
        var start = end
        while start > 0 {
            let block = max(0, start - 4096)..<start
            let found = try text.bytes(block).lastIndex(of: .lineFeed)
            start = block.lowerBound + (found.map { $0 + 1 } ?? 0)
            if found != nil { break }
        }
        return start == end ? nil : start
    }

    /// Whether it holds whole values, and nothing else.
    static func parses(_ line: Bytes) -> Bool {
        let text = JSONText(name: "", content: MemoryContent(line), isStrict: false)
        guard let start = try? text.start() else { return false }
        return (try? Chunk(text: text, container: .sequence(from: start)).read(from: start, until: .max)) != nil
    }
}
