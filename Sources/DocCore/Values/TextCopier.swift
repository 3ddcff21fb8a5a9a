import CDocScan

/// Writes a stored list or object straight from its text, changing only the layout and the escapes.
struct TextCopier {
    private let isIndented: Bool
    /// The hashes of the member names so far in each open object, outermost first.
    private var names: [UInt64] = []
    /// For each open bracket, where its names begin.
    private var starts: [Int] = []

    /// What stood before each value in the last object that needed no change, such as `,"name":`, each behind its
    /// size. Another with the same names has none twice either.
    private let labels: ByteBuffer = ByteBuffer()
    private var missCount: Int = 0

    init(isIndented: Bool) {
        self.isIndented = isIndented
    }

    /// False, with nothing written, if an object may hold a name twice.
    mutating func copy(_ text: Bytes, depth: Int, to output: ByteBuffer) -> Bool {
        defer { withExtendedLifetime(text) {} }
        if isLikeTheLast(text.start) {
            output.append(text)
            return true
        }
        let mark = output.count
        guard rewrite(text, depth: depth, to: output) else { return false }
        missCount &+= 1
        if !isIndented, missCount & 15 == 8, text.count <= Limits.copiedBytes, text[0] == .openBrace,
            output.borrowed(from: mark) == text
        {
            rememberLabels(of: text)
        }
        return true
    }

    private func rememberLabels(of object: Bytes) {
        labels.truncate()
        var cursor = EntryCursor(object)
        while cursor.advance() {
            let label = object.slice((labels.count == 0 ? 0 : cursor.extent.lead)..<cursor.extent.start)
            labels.append(plain: UInt32(label.count))
            labels.append(label)
        }
    }

    /// Whether it has those labels, and after each only a plain string, a number, `true`, `false` or `null`.
    @inline(__always)
    private func isLikeTheLast(_ start: BytePointer) -> Bool {
        var (position, next) = (start, BytePointer(labels.start))
        let end = next + labels.count
        while next < end {
            let label = next.takeCounted()
            guard dsh_same_bytes(position, label.start, label.count) else { return false }
            position += label.count
            let first = position.pointee
            if first == .quote {
                position = dsh_find_quote_or_escape(position + 1) + 1
                guard position[-1] == .quote else { return false }
            } else {
                guard
                    first.isDigit || (first == .minus && position[1].isDigit) || (first.isLetter && !first.isUppercase)
                else { return false }
                position = CheckedText.skipWord(position)
            }
        }
        return position.pointee == .closeBrace
    }

    private mutating func rewrite(_ text: Bytes, depth outerDepth: Int, to output: ByteBuffer) -> Bool {
        names.removeAll(keepingCapacity: true)
        starts.removeAll(keepingCapacity: true)
        let mark = output.count
        var position = text.start
        var stringStart = 0
        while true {
            let byte = position.pointee
            if byte == .quote {
                stringStart = output.count
                position = Self.copyString(position, to: output)
            } else if byte == .colon {
                names.append(Self.quickHash(output.borrowed.slice(stringStart..<output.count)))
                output.append(.colon)
                if isIndented { output.append(.space) }
                position += 1
            } else if byte == .comma || byte.isOpener {
                if byte != .comma { starts.append(names.count) }
                position = CheckedText.skipBlank(position + 1)
                let isLast = position.pointee.isCloser
                if byte != .comma || !isLast { output.append(byte) }
                if isIndented, !isLast { Self.startLine(depth: outerDepth + starts.count, in: output) }
                continue
            } else if byte.isCloser {
                guard closeNames() else {
                    output.truncate(to: mark)
                    return false
                }
                if isIndented, output.borrowed.last?.isOpener == false {
                    Self.startLine(depth: outerDepth + starts.count, in: output)
                }
                output.append(byte)
                if starts.isEmpty { return true }
                position += 1
            } else {
                let word = Bytes(borrowing: position, count: CheckedText.skipWord(position) - position)
                let isNonFinite = byte.isUppercase || (byte == .minus && !position[1].isDigit)
                if isNonFinite { output.append("null") } else { output.append(word) }
                position += word.count
            }
            position = CheckedText.skipBlank(position)
        }
    }

    @inline(__always)
    private static func copyString(_ opener: BytePointer, to output: ByteBuffer) -> BytePointer {
        var stop = dsh_find_quote_or_escape(opener + 1)
        var needsRewriting = false
        while stop.pointee == .backslash {
            if stop[1] == UInt8(ascii: "u") || stop[1] == .slash { needsRewriting = true }
            stop = dsh_find_quote_or_escape(stop + 2)
        }
        let token = Bytes(borrowing: opener, count: stop + 1 - opener)
        if needsRewriting {
            let value = Value(token: token)
            if let text = value.text { Escapes.writeString(text, to: output) } else { output.append(value.json) }
        } else {
            output.append(token)
        }
        return stop + 1
    }

    private static func startLine(depth: Int, in output: ByteBuffer) {
        output.append(.lineFeed)
        output.append(.space, times: depth * 2)
    }

    @inline(__always)
    private static func quickHash(_ name: Bytes) -> UInt64 {
        name.count <= 8 ? name.word(at: 0) &<< UInt64(truncatingIfNeeded: 64 &- 8 &* name.count) : name.stableHash
    }

    /// Forgets the innermost bracket's names; false if two of them hash alike.
    @inline(__always)
    private mutating func closeNames() -> Bool {
        let start = starts.removeLast()
        let count = names.count - start
        defer { names.removeLast(count) }
        if count < 2 { return true }
        if count > 32 { return Set(names[start...]).count == count }
        for later in start + 1..<names.count {
            for earlier in start..<later where names[earlier] == names[later] { return false }
        }
        return true
    }
}
