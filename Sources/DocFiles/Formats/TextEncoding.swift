import DocBase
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

    private func convert(
        _ content: any ByteContent, encodes: Bool, monitor: Monitor, describe: @escaping (Converter.Fault) -> Diagnostic
    )
        throws -> any ByteContent
    {
        guard case .utf16(let isBigEndian) = self else { return content }
        return try Converter(
            encoding: isBigEndian ? "UTF-16BE" : "UTF-16LE", encodes: encodes, on: content, monitor: monitor,
            describe: describe
        ).collect()
    }

    package func decode(_ raw: any ByteContent, name: String, monitor: Monitor) throws -> any ByteContent {
        try convert(raw, encodes: false, monitor: monitor) { fault in
            let whole = SplicedContent(raw, without: fault.offset..<raw.count)
            let text = (try? decode(whole, name: name, monitor: monitor)) ?? MemoryContent(.empty)
            return JSONText(name: name, content: text, isStrict: false).diagnostic(
                "the UTF-16 text is cut off or damaged: half a character is missing", at: text.count)
        }
    }

    /// `text` is valid UTF-8.
    package func encode(_ text: any ByteContent, monitor: Monitor) throws -> any ByteContent {
        try convert(text, encodes: true, monitor: monitor) { _ in Diagnostic("the text cannot be written in UTF-16") }
    }
}
