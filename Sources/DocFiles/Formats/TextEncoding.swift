import DocCore

/// How a file's characters are stored. Everything else works on UTF-8, and saving encodes again; a
/// byte-order mark goes both ways as U+FEFF.
package enum TextEncoding {
    case utf8
    case utf16(isBigEndian: Bool)

    package init(of raw: any ByteContent, name: String, isStrict: Bool) throws {
        let head = Array(try raw.bytes(0..<min(4, raw.count)))
        let isWideOpener = head.count == 4 && head.count { $0 == 0 } == 3 && (head[0].isOpener || head[3].isOpener)
        if isWideOpener || head == [0xFF, 0xFE, 0, 0] || head == [0, 0, 0xFE, 0xFF] {
            throw Self.refusal("the file is UTF-32", name: name, hint: "convert it: iconv -f UTF-32 -t UTF-8")
        }
        func startsJSON(_ byte: UInt8) -> Bool {
            byte.isOpener || byte.isWhitespace || byte == .quote || byte == .slash
        }
        if head.starts(with: [0xFF, 0xFE]) || (head.count == 4 && startsJSON(head[0]) && head[1] == 0 && head[2] != 0) {
            self = .utf16(isBigEndian: false)
        } else if head.starts(with: [0xFE, 0xFF]) || (head.count == 4 && head[0] == 0 && startsJSON(head[1])) {
            self = .utf16(isBigEndian: true)
        } else {
            self = .utf8
            return
        }
        if isStrict { throw Self.refusal("the file is UTF-16, and --strict allows only UTF-8", name: name) }
    }

    /// Whether the text is the very bytes of the file, so that lines can be appended and a diff applied.
    var isIdentity: Bool { if case .utf8 = self { true } else { false } }

    package var name: String { isIdentity ? "UTF-8" : "UTF-16" }

    private static func refusal(_ message: String, name: String, hint: String? = nil)
        -> Diagnostic
    {
        JSONText(name: name, content: MemoryContent(.empty), isStrict: false).diagnostic(message, at: 0, hint: hint)
    }

    package func decode(_ raw: any ByteContent, name: String, monitor: Monitor) throws -> any ByteContent {
        guard case .utf16(let isBigEndian) = self else { return raw }
        let (spool, output) = (Spool(), ByteBuffer())
        // A pair of surrogates may lie across two blocks.
        var (units, done): ([UInt16], Int) = ([], 0)
        try raw.forEachBlock { block in
            done += block.count
            units += stride(from: 0, to: block.count - 1, by: 2).map {
                UInt16(block[isBigEndian ? $0 : $0 + 1]) << 8 | UInt16(block[isBigEndian ? $0 + 1 : $0])
            }
            let held = done < raw.count && units.last.map(UTF16.isLeadSurrogate) == true ? 1 : 0
            let isBroken = transcode(
                units.dropLast(held).makeIterator(), from: UTF16.self, to: UTF8.self, stoppingOnError: true
            ) { output.append($0) }
            units = units.suffix(held)
            try spool.append(output.borrowed)
            output.truncate()
            guard !isBroken, done.isMultiple(of: 2) else {
                let text = JSONText(name: name, content: try spool.finish(), isStrict: false)
                throw text.diagnostic(
                    "the UTF-16 text is cut off or damaged: half a character is missing", at: text.content.count)
            }
            try monitor.report("reading \(name)", done: done, of: raw.count, .bytes)
        }
        return try spool.finish()
    }

    /// `text` is valid UTF-8.
    package func encode(_ text: any ByteContent, monitor: Monitor) throws -> any ByteContent {
        guard case .utf16(let isBigEndian) = self else { return text }
        let (spool, output) = (Spool(), ByteBuffer())
        var (bytes, done): ([UInt8], Int) = ([], 0)
        try text.forEachBlock { block in
            done += block.count
            bytes += block
            // The last character may go on in the next block.
            let end = done < text.count ? bytes.lastIndex { !$0.isContinuation } ?? 0 : bytes.count
            _ = transcode(bytes[..<end].makeIterator(), from: UTF8.self, to: UTF16.self, stoppingOnError: false) {
                unit in
                withUnsafeBytes(of: isBigEndian ? unit.bigEndian : unit.littleEndian) {
                    for byte in $0 { output.append(byte) }
                }
            }
            bytes.removeFirst(end)
            try spool.append(output.borrowed)
            output.truncate()
            try monitor.check()
        }
        return try spool.finish()
    }
}
