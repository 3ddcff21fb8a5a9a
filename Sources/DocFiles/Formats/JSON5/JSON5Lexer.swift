import DocBase
import DocCore

/// Checks JSON5, and gives each name, string, number and word with its spelling in JSON.
struct JSON5Lexer {
    struct Token {
        enum Role {
            case name, value
            /// White space, or the end of a comment, that JSON lacks.
            case space
        }

        let range: Range<Int>
        let role: Role
        /// Nil if it is JSON as it stands.
        let json: Bytes?
    }

    private enum Expectation {
        case value, name, colon, separator, end
    }

    private let text: Bytes
    private let located: JSONText
    private var offset: Int = 0
    private var openers: [Int] = []
    private var expected: Expectation = .value

    init(_ text: Bytes, name: String) throws {
        self.text = text.copied()
        located = JSONText(name: name, content: MemoryContent(self.text), isStrict: false)
        if let bad = self.text.firstFault { throw located.describeBadByte(at: bad) }
        offset = try located.start()
    }

    private func byte(_ ahead: Int = 0) -> UInt8 { offset + ahead < text.count ? text[offset + ahead] : 0 }

    private var scalar: Unicode.Scalar {
        guard byte() >= 0x80 else { return Unicode.Scalar(byte()) }
        return text.slice(offset..<min(text.count, offset + 4)).string.unicodeScalars.first ?? " "
    }

    private func fault(_ message: String, at place: Int? = nil, hint: String? = nil) -> Diagnostic {
        located.diagnostic(message, at: place ?? offset, hint: hint)
    }

    private var closer: UInt8? { openers.last.map { text[$0].closer } }

    /// Nil at the end.
    mutating func next() throws -> Token? {
        while offset < text.count {
            let (start, first) = (offset, byte())
            if first.isWhitespace {
                offset += 1
            } else if first == .slash, byte(1) == .slash || byte(1) == .star {
                try skipComment()
            } else if case let scalar = scalar, Self.isOtherSpace(scalar) {
                offset += scalar.utf8.count
                return Token(
                    range: start..<offset, role: .space, json: Bytes(Self.isLineSeparator(scalar) ? "\r" : " "))
            } else if !takePunctuation(first) {
                return try scalarToken()
            } else if openers.count > Limits.dataNesting {
                throw fault(Limits.tooDeep().message, at: start)
            }
        }
        if let opener = openers.last {
            throw fault("the file is cut off: this `\(Unicode.Scalar(text[opener]))` is never closed", at: opener)
        }
        return nil
    }

    private static func isLineSeparator(_ scalar: Unicode.Scalar) -> Bool {
        scalar == "\u{2028}" || scalar == "\u{2029}"
    }

    private static func isOtherSpace(_ scalar: Unicode.Scalar) -> Bool {
        scalar.isASCII
            ? scalar == "\u{0B}" || scalar == "\u{0C}"
            : scalar == "\u{FEFF}" || isLineSeparator(scalar) || scalar.properties.generalCategory == .spaceSeparator
    }

    private mutating func skipComment() throws {
        guard byte(1) == .star else {
            while offset < text.count, !byte().isLineEnd, byte() != 0xE2 || !Self.isLineSeparator(scalar) {
                offset += 1
            }
            return
        }
        guard let end = text.firstOffset(of: Bytes("*/"), from: offset + 2) else {
            throw fault("this comment is never closed")
        }
        offset = end + 2
    }

    private mutating func takePunctuation(_ mark: UInt8) -> Bool {
        let entry: Expectation = closer == .closeBrace ? .name : .value
        switch expected {
        case .value where mark.isOpener:
            openers.append(offset)
            expected = mark == .openBrace ? .name : .value
        case .colon where mark == .colon: expected = .value
        case .separator where mark == .comma: expected = entry
        case .separator where mark == closer, entry where mark == closer:
            openers.removeLast()
            expected = openers.isEmpty ? .end : .separator
        default: return false
        }
        offset += 1
        return true
    }

    private mutating func scalarToken() throws -> Token {
        let (start, first) = (offset, byte())
        let role: Token.Role = expected == .name ? .name : .value
        let found = "`\(scalar)`"
        guard expected != .end else {
            throw fault("unexpected \(found) after the value", hint: "JSON5 holds one; put several in `[` and `]`")
        }
        guard expected != .colon else { throw fault("expected a colon after the member name, but found \(found)") }
        guard expected != .separator else { throw fault("expected a comma or a closing bracket, but found \(found)") }
        let json = first == .quote || first == .apostrophe ? try string() : role == .name ? try name() : try word()
        guard offset > start else {
            throw fault("expected \(role == .name ? "a member name" : "a value"), but found \(found)")
        }
        expected = role == .name ? .colon : openers.isEmpty ? .end : .separator
        return Token(range: start..<offset, role: role, json: json == text.slice(start..<offset) ? nil : json)
    }

    static func isNamePart(_ scalar: Unicode.Scalar, isFirst: Bool) -> Bool {
        guard !scalar.isASCII else {
            let byte = UInt8(scalar.value)
            return byte.isLetter || scalar == "$" || scalar == "_" || (!isFirst && byte.isDigit)
        }
        return switch scalar.properties.generalCategory {
        case .uppercaseLetter, .lowercaseLetter, .titlecaseLetter, .modifierLetter, .otherLetter, .letterNumber: true
        case .nonspacingMark, .spacingMark, .decimalNumber, .connectorPunctuation: !isFirst
        default: !isFirst && (scalar == "\u{200C}" || scalar == "\u{200D}")
        }
    }

    private mutating func name() throws -> Bytes {
        let name = ByteBuffer()
        while true {
            let escape =
                byte() == .backslash && byte(1) == UInt8(ascii: "u") ? Escapes.scalar(in: text, at: offset) : nil
            let (part, length) = escape ?? (scalar, scalar.utf8.count)
            guard Self.isNamePart(part, isFirst: name.count == 0) else { return Value.string(name.bytes()).json }
            name.append(part)
            offset += length
        }
    }

    private mutating func string() throws -> Bytes {
        let (opener, quote, json) = (offset, byte(), ByteBuffer())
        json.append(UInt8.quote)
        offset += 1
        while byte() != quote {
            guard offset < text.count, !byte().isLineEnd else {
                throw fault(
                    "this string is not closed on its line", at: opener,
                    hint: "add the quote, or write the line break as `\\n`")
            }
            if byte() == .backslash { try escape(to: json) } else { takeLiterally(to: json) }
        }
        offset += 1
        json.append(UInt8.quote)
        return json.bytes()
    }

    private mutating func takeLiterally(to json: ByteBuffer) {
        if byte() < .space || byte() == .quote {
            json.append(Escapes.escape(UInt32(byte())))
        } else {
            json.append(byte())
        }
        offset += 1
    }

    private mutating func escape(to json: ByteBuffer) throws {
        if let (_, length) = Escapes.scalar(in: text, at: offset) {
            json.append(text.slice(offset..<offset + length))
            offset += length
            return
        }
        offset += 1
        switch scalar {
        case "\r": offset += byte(1) == .lineFeed ? 2 : 1
        case "\n", "\u{2028}", "\u{2029}": offset += scalar.utf8.count
        case "v",
            "0" where !byte(1).isDigit:
            json.append(Escapes.escape(scalar == "v" ? 0x0B : 0))
            offset += 1
        case "x" where byte(1).hexValue != nil && byte(2).hexValue != nil:
            json.append("\\u00" + text.slice(offset + 1..<offset + 3).string)
            offset += 3
        case "x", "u", "0"..."9":
            throw fault(
                "`\\\(scalar)` does not start a valid escape", at: offset - 1, hint: "write a backslash as `\\\\`")
        default: if offset < text.count { takeLiterally(to: json) }
        }
    }

    /// A number, `true`, `false` or `null`.
    private mutating func word() throws -> Bytes {
        let start = offset
        while byte().isLetter || byte().isDigit || ".+-_".utf8.contains(byte()) { offset += 1 }
        let word = text.slice(start..<offset)
        if word.first != .digitZero, word.allSatisfy(\.isDigit) { return word }
        guard !word.isEmpty, !["true", "false", "null"].contains(word.string) else { return word }
        let (sign, digits) = (
            word[0] == .minus ? "-" : "", word.slice((word[0] == .minus || word[0] == .plus ? 1 : 0)..<word.count)
        )
        if digits == Bytes("NaN") { return digits }
        guard
            let magnitude = digits == Bytes("Infinity") ? "Infinity" : Self.hexadecimal(digits) ?? Self.decimal(digits)
        else {
            let isText = word[0].isLetter || word[0] == .underscore
            throw fault(
                "`\(word.string.clipped(to: 40))` is not a \(isText ? "JSON5 value" : "number")", at: start,
                hint: "text needs quotes")
        }
        return Bytes(sign + magnitude)
    }

    private static func hexadecimal(_ text: Bytes) -> String? {
        guard text.count > 2, text[0] == .digitZero, text[1].lowercased == UInt8(ascii: "x"), text[2].hexValue != nil
        else { return nil }
        return UInt128(text.slice(2..<text.count).string, radix: 16).map { String($0) }
    }

    private static func decimal(_ text: Bytes) -> String? {
        let mantissa = text.slice(0..<(text.firstIndex { $0.lowercased == UInt8(ascii: "e") } ?? text.count))
        let parts = mantissa.string.parts(separatedBy: ".")
        guard parts.count <= 2, mantissa.contains(where: \.isDigit), mantissa.allSatisfy({ $0.isDigit || $0 == .dot })
        else { return nil }
        let fraction = parts.count == 2 && !parts[1].isEmpty ? "." + parts[1] : ""
        let json = (parts[0].isEmpty ? "0" : parts[0]) + fraction + text.slice(mantissa.count..<text.count).string
        return Numeral(Bytes(json)) == nil ? nil : json
    }
}
