import CDocScan
import DocBase
import DocCore

/// Splits a script into tokens, the last of which is `.end`.
struct Lexer {
    private static let pairs: [String] = ["->", "==", "!=", "<=", ">=", "&&", "||", "??", "+=", "-=", "<>"]

    private let script: Script
    private let text: Bytes
    private var offset: Int = 0
    private var indent: Int = 0
    private var depth: Int = 0
    private var unclosedString: Range<Int>?
    /// Of the latest token that is not inside a string.
    private var tokenStart: Int = 0

    static func tokens(of script: Script) throws -> [Token] {
        var lexer = Lexer(script: script, text: Bytes(script.bytes))
        var tokens: [Token] = []
        defer {
            Secrets.mark(in: script, tokens: tokens, unreadFrom: tokens.last?.isEnd == true ? nil : lexer.tokenStart)
        }
        try lexer.read(into: &tokens, opener: nil)
        return tokens
    }

    /// As far as a text that is being typed can be read. A string that is still open ends with its line.
    static func leadingTokens(of script: Script) -> [Token] {
        var lexer = Lexer(script: script, text: Bytes(script.bytes))
        var tokens: [Token] = []
        guard (try? lexer.read(into: &tokens, opener: nil)) == nil else { return tokens }
        if let open = lexer.unclosedString?.clamped(to: 0..<script.bytes.count) {
            tokens.append(Token(kind: .string([.text(.empty)]), range: open, followsSpace: true))
        }
        let end = tokens.last?.range.upperBound ?? 0
        return tokens + [Token(kind: .end, range: end..<end)]
    }

    private func byte(_ ahead: Int = 0) -> UInt8 {
        offset + ahead < text.count ? text[offset + ahead] : 0
    }

    private func failure(_ message: String, from start: Int, hint: String? = nil) -> Diagnostic {
        .syntax(
            message, at: ScriptSpan(script: script, range: start..<min(text.count, max(start + 1, offset))), hint: hint)
    }

    /// Reads to the end of the text, or to the parenthesis that closes the interpolation at `opener`.
    private mutating func read(into tokens: inout [Token], opener: Int?) throws {
        var parentheses = 0
        while true {
            let previousEnd = offset
            let startsLine = skipBlank()
            let start = offset
            if let opener, startsLine || offset == text.count {
                offset = opener + 2
                throw failure("this `\\(` is not closed on its line", from: opener)
            }
            if offset == text.count || (opener != nil && parentheses == 0 && byte() == UInt8(ascii: ")")) {
                tokens.append(Token(kind: .end, range: previousEnd..<previousEnd))
                return
            }
            if opener == nil { tokenStart = start }
            let kind = try readToken()
            let token = Token(
                kind: kind, range: start..<offset, startsLine: startsLine, followsSpace: start > previousEnd,
                indent: indent)
            parentheses += token.symbol == "(" ? 1 : token.symbol == ")" ? -1 : 0
            tokens.append(token)
        }
    }

    /// Passes over white space and comments; true if a line started.
    private mutating func skipBlank() -> Bool {
        var lineStart: Int? = offset == 0 ? 0 : nil
        while offset < text.count {
            if byte() == UInt8(ascii: "#") {
                while offset < text.count, byte() != .lineFeed { offset += 1 }
                continue
            }
            guard byte().isWhitespace else { break }
            offset += 1
            if text[offset - 1] == .lineFeed { lineStart = offset }
        }
        if let lineStart { indent = text[lineStart..<offset].reduce(0) { $1 == .tab ? ($0 / 8 + 1) * 8 : $0 + 1 } }
        return lineStart != nil
    }

    private mutating func readToken() throws -> Token.Kind {
        let start = offset
        switch byte() {
        case .quote, .apostrophe: return try readString()
        case UInt8(ascii: "`"): return .quotedName(try readQuotedName())
        case UInt8(ascii: "$"):
            offset += 1
            let name = try readName()
            guard !name.isEmpty else { throw failure("expected a variable's name after `$`", from: start) }
            return .variable(name)
        case let first where first.isDigit:
            do { return try readNumber() } catch let diagnostic as Diagnostic { return .fault(diagnostic) }
        case let first where first > .space && first < 0x7F && !first.isLetter && first != .underscore:
            let pair = byte(1) > .space ? text.slice(offset..<offset + 2).string : ""
            let symbol = Self.pairs.contains(pair) ? pair : String(Unicode.Scalar(first))
            offset += symbol.utf8.count
            return .symbol(symbol)
        default:
            let (first, length) = try scalar()
            if Names.isNameCharacter(first, isFirst: true) { return .word(try readName()) }
            offset += length
            throw failure(
                "unexpected character U+\(Int(first.value).padded(to: 4, radix: 16).uppercased())", from: start,
                hint: SyntaxHints.hint(forCharacter: first))
        }
    }

    private func scalar() throws -> (scalar: Unicode.Scalar, length: Int) {
        if byte() < 0x80 { return (Unicode.Scalar(byte()), 1) }
        let length = text.withBuffer { _ in Int(dsh_sequence_length(text.start + offset)) }
        guard length > 0, let scalar = text.slice(offset..<offset + length).string.unicodeScalars.first else {
            throw failure("the text is not UTF-8", from: offset)
        }
        return (scalar, length)
    }

    private mutating func readName() throws -> String {
        let start = offset
        while case (let next, let length) = try scalar(), Names.isNameCharacter(next, isFirst: false) {
            offset += length
        }
        return text.slice(start..<offset).string
    }

    /// Two backticks inside stand for one.
    private mutating func readQuotedName() throws -> String {
        let (start, backtick) = (offset, UInt8(ascii: "`"))
        offset += 1
        while byte() != backtick || byte(1) == backtick {
            guard offset < text.count, byte() != .lineFeed else {
                throw failure("this backtick is not closed", from: start)
            }
            offset += byte() == backtick ? 2 : try scalar().length
        }
        offset += 1
        return text.slice(start + 1..<offset - 1).string.substituting("``", with: "`")
    }

    private mutating func readNumber() throws -> Token.Kind {
        let start = offset
        while byte().isDigit || byte().isLetter || byte() == .underscore || (byte() == .dot && byte(1).isDigit)
            || ((byte() == .minus || byte() == .plus) && text[offset - 1].lowercased == UInt8(ascii: "e"))
        {
            offset += 1
        }
        let spelling = text.slice(start..<offset).copied()
        let digits = (0..<10).allSatisfy { start + $0 < text.count }
        if digits, spelling.count == 4, Instant(text.slice(start..<start + 10)) != nil {
            offset = start + 10
            throw failure("a date needs quotes", from: start, hint: "write \"\(text.slice(start..<offset).string)\"")
        }
        var stem = start
        while stem > 0, case let last = text[stem - 1],
            last.isLetter || last.isDigit || last == .minus || last == .underscore
        {
            stem -= 1
        }
        if Numeral(spelling) == nil, stem < start, text[start - 1] == .minus, text[stem].isLetter {
            let name = text.slice(stem..<offset).string.clipped(to: 60)
            throw failure(
                "a name with a hyphen reads as a subtraction", from: stem,
                hint: "write `\(name)` in backticks; a collection is also found as \(name.substituting("-", with: "_"))"
            )
        }
        guard Numeral(spelling) != nil else {
            throw failure(
                "`\(spelling.string.clipped(to: 40))` is not a number", from: start,
                hint: "text goes in quotes, and an unusual name in backticks")
        }
        return .number(spelling)
    }

    private mutating func readString() throws -> Token.Kind {
        let (start, quote) = (offset, byte())
        var parts: [Token.StringPart] = []
        let content = ByteBuffer()
        offset += 1
        defer {
            Secrets.markURL(
                in: script, range: start + 1..<max(start + 1, text[offset - 1] == quote ? offset - 1 : offset))
        }
        while byte() != quote {
            guard offset < text.count, byte() != .lineFeed else {
                unclosedString = start..<offset + 1
                throw failure("this string is not closed on its line", from: start)
            }
            if byte() != .backslash {
                let length = try scalar().length
                content.append(text.slice(offset..<offset + length))
                offset += length
            } else if byte(1) == UInt8(ascii: "("), quote == .quote {
                parts += [.text(content.bytes()), .code(try readInterpolation())]
                content.truncate()
            } else {
                try readEscape(into: content, isLenient: quote == .apostrophe)
            }
        }
        offset += 1
        return .string(parts + [.text(content.bytes())])
    }

    private mutating func readEscape(into content: ByteBuffer, isLenient: Bool) throws {
        // In single quotes `\b` is a pattern's word boundary, and no backspace.
        if !isLenient || byte(1) != UInt8(ascii: "b"),
            let (scalar, length) = byte(1) == .apostrophe ? ("'", 2) : Escapes.scalar(in: text, at: offset)
        {
            content.append(scalar)
            offset += length
        } else if isLenient {
            content.append(UInt8.backslash)
            offset += 1
        } else {
            throw failure(
                "this backslash starts no escape", from: offset,
                hint: "write a backslash as `\\\\`, or use single quotes: '\\d+'")
        }
    }

    private mutating func readInterpolation() throws -> [Token] {
        let opener = offset
        depth += 1
        defer { depth -= 1 }
        guard depth <= Limits.statementNesting else { throw failure(Parser.tooDeep, from: opener) }
        offset += 2
        var tokens: [Token] = []
        try read(into: &tokens, opener: opener)
        offset += 1
        return tokens
    }
}
