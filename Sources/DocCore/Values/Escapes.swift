/// The escapes in JSON strings.
package enum Escapes {
    /// The byte that a backslash and this letter stand for.
    @inline(__always)
    static func character(after letter: UInt8) -> UInt8? {
        switch letter {
        case .quote, .backslash, .slash: letter
        case UInt8(ascii: "n"): .lineFeed
        case UInt8(ascii: "r"): .carriageReturn
        case UInt8(ascii: "t"): .tab
        case UInt8(ascii: "b"): 0x08
        case UInt8(ascii: "f"): 0x0C
        default: nil
        }
    }

    /// The text between a string's quotes, without its escapes. An unpaired surrogate becomes U+FFFD.
    package static func decode(_ content: Bytes) -> Bytes {
        Bytes(capacity: content.count) { decode(content, into: $0) }
    }

    /// The same into room for as many bytes as the content has. Returns how many it took.
    static func decode(_ content: Bytes, into target: UnsafeMutablePointer<UInt8>) -> Int {
        var (written, index) = (0, 0)
        while index < content.count {
            let byte = content[index]
            if byte == .backslash, let (scalar, length) = scalar(in: content, at: index) {
                UTF8.encode(scalar) {
                    target[written] = $0
                    written += 1
                }
                index += length
            } else {
                target[written] = byte
                written += 1
                index += 1
            }
        }
        return written
    }

    /// What the escape at that backslash stands for, and its length; nil if it is no escape.
    package static func scalar(in text: Bytes, at index: Int) -> (scalar: Unicode.Scalar, length: Int)? {
        guard index + 1 < text.count else { return nil }
        if let byte = character(after: text[index + 1]) { return (Unicode.Scalar(byte), 2) }
        guard let unit = codeUnit(in: text, at: index) else { return nil }
        if UTF16.isLeadSurrogate(unit), let next = codeUnit(in: text, at: index + 6), UTF16.isTrailSurrogate(next) {
            return (Unicode.Scalar(lead: unit, trail: next), 12)
        }
        return (Unicode.Scalar(unit) ?? "\u{FFFD}", 6)
    }

    private static func codeUnit(in text: Bytes, at index: Int) -> UInt16? {
        guard index + 6 <= text.count, text[index] == .backslash, text[index + 1] == UInt8(ascii: "u") else {
            return nil
        }
        var unit: UInt16 = 0
        for offset in 2..<6 {
            guard let digit = text[index + offset].hexValue else { return nil }
            unit = unit << 4 | UInt16(digit)
        }
        return unit
    }

    /// Writes text as a JSON string, escaping only what must be.
    package static func writeString(_ text: Bytes, to output: ByteBuffer) {
        output.append(.quote)
        var start = 0
        while case let end = start + plainCount(in: text, from: start), end < text.count {
            output.append(text.slice(start..<end))
            if text[end] < .space {
                output.append(escape(UInt32(text[end])))
            } else {
                output.append(UInt8.backslash)
                output.append(text[end])
            }
            start = end + 1
        }
        output.append(text.slice(start..<text.count))
        output.append(.quote)
    }

    /// How many bytes from there on need no escape.
    @inline(__always)
    package static func plainCount(in text: Bytes, from start: Int) -> Int {
        text.withBuffer { bytes in
            var end = start
            while end < bytes.count, case let byte = bytes[end], byte >= .space, byte != .quote, byte != .backslash {
                end &+= 1
            }
            return end &- start
        }
    }

    /// The shortest escape of a code point below U+10000.
    package static func escape(_ scalar: UInt32) -> String {
        switch scalar {
        case 0x22: "\\\""
        case 0x5C: "\\\\"
        case 0x0A: "\\n"
        case 0x0D: "\\r"
        case 0x09: "\\t"
        case 0x08: "\\b"
        case 0x0C: "\\f"
        default: "\\u" + Int(scalar).padded(to: 4, radix: 16)
        }
    }
}

extension Unicode.Scalar {
    package init(lead: UInt16, trail: UInt16) {
        self = Unicode.Scalar(0x10000 + (UInt32(lead & 0x3FF) << 10) + UInt32(trail & 0x3FF)) ?? "\u{FFFD}"
    }
}
