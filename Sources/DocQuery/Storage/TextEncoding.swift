/// How a file's characters are stored. Everything else works on UTF-8, and saving encodes again; a
/// byte-order mark goes both ways as U+FEFF.
enum TextEncoding {
    case utf8
    case utf16(isBigEndian: Bool)

    init(of raw: any ByteSource, name: String, isStrict: Bool) throws {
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

    private static func refusal(_ message: String, name: String, hint: String? = nil)
        -> Diagnostic
    {
        JSONText(name: name, source: MemorySource(.empty), isStrict: false).diagnostic(message, at: 0, hint: hint)
    }

    func decode(_ raw: any ByteSource, name: String, monitor: Monitor) throws -> any ByteSource {
        guard case .utf16(let isBigEndian) = self else { return raw }
        let (spool, output) = (Spool(), ByteBuffer())
        var lead: UInt16?
        var done = 0
        func broken() throws -> Diagnostic {
            try spool.append(output.borrowed)
            let text = JSONText(name: name, source: try spool.finish(), isStrict: false)
            return text.diagnostic(
                "the UTF-16 text is cut off or damaged: half a character is missing", at: text.source.count)
        }
        try raw.forEachBlock { block in
            for index in stride(from: 0, to: block.count - 1, by: 2) {
                let unit =
                    UInt16(block[isBigEndian ? index : index + 1]) << 8 | UInt16(block[isBigEndian ? index + 1 : index])
                guard UTF16.isTrailSurrogate(unit) == (lead != nil) else { throw try broken() }
                let scalar = lead.map { Unicode.Scalar(lead: $0, trail: unit) } ?? Unicode.Scalar(unit)
                lead = scalar == nil ? unit : nil
                if let scalar { output.append(scalar) }
            }
            try spool.append(output.borrowed)
            output.truncate()
            done += block.count
            try monitor.report("reading \(name)", done: done, of: raw.count, .bytes)
        }
        guard lead == nil, raw.count % 2 == 0 else { throw try broken() }
        return try spool.finish()
    }

    /// `text` is valid UTF-8.
    func encode(_ text: any ByteSource, monitor: Monitor) throws -> any ByteSource {
        guard case .utf16(let isBigEndian) = self else { return text }
        let (spool, output) = (Spool(), ByteBuffer())
        var (value, missing): (UInt32, Int) = (0, 0)
        try text.forEachBlock { block in
            for byte in block {
                let length = (~byte).leadingZeroBitCount
                (value, missing) =
                    byte.isContinuation
                    ? (value << 6 | UInt32(byte & 0x3F), missing - 1)
                    : (UInt32(byte & 0x7F >> length), max(0, length - 1))
                guard missing == 0, let scalar = Unicode.Scalar(value) else { continue }
                UTF16.encode(scalar) { unit in
                    output.append(UInt8(truncatingIfNeeded: isBigEndian ? unit >> 8 : unit))
                    output.append(UInt8(truncatingIfNeeded: isBigEndian ? unit : unit >> 8))
                }
            }
            try spool.append(output.borrowed)
            output.truncate()
            try monitor.check()
        }
        return try spool.finish()
    }
}
