import DocCore

/// What lies between two tokens of checked text: white space, comments, and at most one comma.
struct Gap {
    let start: Int
    private(set) var end: Int
    private(set) var comma: Int?
    /// The start of the first comment, or the end of the gap.
    private(set) var commentStart: Int = .max
    /// The end of the last comment, before the line break that closes it.
    private(set) var commentEnd: Int?
    /// After the comma, and outside comments.
    private(set) var firstLineBreak: Int?
    private(set) var endsWithLineComment: Bool = false
    /// The byte after the gap; zero at the end of the text.
    private(set) var next: UInt8 = 0
    private let reader: ByteReader

    init(at start: Int, in reader: ByteReader) throws {
        self.start = start
        self.reader = reader
        end = start
        while true {
            next = try reader.byte(at: end)
            if next == .recordSeparator {
                end += 1
            } else if next.isWhitespace {
                if !next.isIndent { firstLineBreak = firstLineBreak ?? end }
                end += 1
            } else if next == .comma, comma == nil {
                (comma, firstLineBreak) = (end, nil)
                end += 1
            } else if next == .slash, case let kind = try reader.byte(at: end + 1), kind == .slash || kind == .star {
                commentStart = min(commentStart, end)
                endsWithLineComment = kind == .slash
                guard let after = try endOfComment(from: end + 2) else { break }
                (end, commentEnd) = (after, after)
            } else {
                break
            }
        }
        commentStart = min(commentStart, end)
    }

    /// Nil for a comment that is never closed, which only unchecked text has.
    private func endOfComment(from start: Int) throws -> Int? {
        var offset = start
        while case let byte = try reader.byte(at: offset), byte != 0 {
            if endsWithLineComment, byte == .lineFeed || byte == .carriageReturn { return offset }
            if !endsWithLineComment, byte == .star, try reader.byte(at: offset + 1) == .slash { return offset + 2 }
            offset += 1
        }
        return endsWithLineComment ? offset : nil
    }

    /// No entry follows.
    var closes: Bool { next.isCloser || next == 0 }

    /// The start of the white space that ends the gap.
    var tailStart: Int { max(commentEnd ?? start, comma.map { $0 + 1 } ?? start) }

    func text() throws -> Bytes {
        try reader.bytes(start..<end)
    }

    func tail() throws -> Bytes {
        try reader.bytes(tailStart..<end)
    }

    /// The last line break and the indentation after it, if the next token starts its line.
    func lineStart() throws -> Range<Int>? {
        let tail = try tail()
        guard let lineFeed = tail.lastIndex(of: .lineFeed) else { return nil }
        let isWindows = lineFeed > 0 && tail[lineFeed - 1] == .carriageReturn
        return tailStart + lineFeed - (isWindows ? 1 : 0)..<end
    }

    /// The line break and the indentation apart.
    func lineBreakAndIndent() throws -> (lineBreak: Bytes, indent: Bytes)? {
        guard let text = try lineStart().map({ try reader.bytes($0) }) else { return nil }
        let length = text[0] == .carriageReturn ? 2 : 1
        return (text.slice(0..<length).copied(), text.slice(length..<text.count).copied())
    }
}

extension ByteReader {
    /// The first offset from here on whose byte fails the test.
    package func skip(from start: Int, while test: (UInt8) -> Bool) throws -> Int {
        var offset = start
        while offset < count, test(try byte(at: offset)) { offset += 1 }
        return offset
    }

    /// The offset after a line break that is here, or nil if there is none.
    func endOfLineBreak(at offset: Int) throws -> Int? {
        let lineFeed = try byte(at: offset) == .carriageReturn ? offset + 1 : offset
        return try byte(at: lineFeed) == .lineFeed ? lineFeed + 1 : lineFeed > offset ? lineFeed : nil
    }

    /// The range of a member's name, with its quotes.
    func nameRange(of extent: Extent) throws -> Range<Int> {
        let start = try Gap(at: extent.lead, in: self).end
        var offset = start + 1
        while case let byte = try byte(at: offset), byte != .quote, offset < extent.start {
            offset += byte == .backslash ? 2 : 1
        }
        return start..<offset + 1
    }
}
