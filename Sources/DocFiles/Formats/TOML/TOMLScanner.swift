import DocBase
import DocCore

/// Reads the strings, numbers and dates of TOML 1.1.
struct TOMLScanner {
    let source: TreeSource
    var offset: Int = 0

    var text: Bytes { source.text }
    var byte: UInt8 { text.byte(at: offset) }

    func fault(_ message: String, hint: String? = nil) -> Diagnostic {
        guard byte == .openBrace || text.byte(at: offset - 1) == .openBrace,
            case let start = byte == .openBrace && text.byte(at: offset + 1) == .openBrace ? offset : offset - 1,
            text.byte(at: start) == .openBrace, text.byte(at: start + 1) == .openBrace
        else { return source.fault(message, at: offset, hint: hint) }
        return source.fault("the file is a template, and no TOML until that is filled in", at: start)
    }

    /// Such as "expected a value, but the line ends".
    func expected(_ what: String, hint: String? = nil) -> Diagnostic {
        let found = text.slice(min(offset, text.count)..<min(text.count, offset + 4)).string.unicodeScalars.first
        return fault(
            "expected \(what), but "
                + (byte.isLineEnd || found == nil ? "the line ends" : "found \(Value(String(found ?? " ")).brief)"),
            hint: hint)
    }

    mutating func take(_ word: String) -> Bool {
        guard text[offset...].starts(with: word.utf8) else { return false }
        offset += word.utf8.count
        return true
    }

    mutating func skipSpaces() { offset = text.skip(from: offset, while: \.isIndent) }

    /// Passes over a comment, and then the line end; false if something else comes first.
    mutating func takeLineEnd() throws -> Bool {
        skipSpaces()
        if byte == .hash {
            offset = text.skip(from: offset) { !$0.isControl }
            guard byte.isLineEnd else { throw fault("a comment holds a control character") }
        }
        return take("\n") || take("\r\n")
    }

    mutating func skipBlankLines() throws { while try takeLineEnd() {} }

    mutating func name() throws -> Bytes {
        guard byte != .quote, byte != .apostrophe else { return try string(allowsLines: false) }
        let start = offset
        offset = text.skip(from: offset, while: \.isBareKeyPart)
        guard offset > start else { throw expected("a key") }
        return text.slice(start..<offset)
    }

    mutating func string(allowsLines: Bool) throws -> Bytes {
        let (start, mark, content) = (offset, byte, ByteBuffer())
        let hasLines = allowsLines && take(String(repeating: Character(Unicode.Scalar(mark)), count: 3))
        if hasLines { _ = take("\n") || take("\r\n") } else { offset += 1 }
        while true {
            if byte == mark {
                let run = hasLines ? min(5, text.skip(from: offset) { $0 == mark } - offset) : 1
                offset += run
                content.append(mark, times: !hasLines ? 0 : run < 3 ? run : run - 3)
                if !hasLines || run >= 3 { return content.bytes() }
            } else if byte == .backslash, mark == .quote {
                try readEscape(into: content, hasLines: hasLines)
            } else if hasLines, take("\n") || take("\r\n") {
                content.append(UInt8.lineFeed)
            } else if byte.isControl {
                guard byte.isLineEnd || offset >= text.count else { throw fault("a string holds a control character") }
                throw source.fault("this string is \(hasLines ? "never closed" : "not closed on its line")", at: start)
            } else {
                content.append(byte)
                offset += 1
            }
        }
    }

    private mutating func readEscape(into content: ByteBuffer, hasLines: Bool) throws {
        let letter = text.byte(at: offset + 1)
        if hasLines, text.byte(at: text.skip(from: offset + 1, while: \.isIndent)).isLineEnd {
            offset = text.skip(from: offset + 1, while: \.isWhitespace)
        } else if let width = ["x": 2, "u": 4, "U": 8][Unicode.Scalar(letter)] {
            guard offset + 2 + width <= text.count, case let digits = text.slice(offset + 2..<offset + 2 + width),
                digits.allSatisfy({ $0.hexValue != nil }),
                let scalar = UInt32(digits.string, radix: 16).flatMap(Unicode.Scalar.init)
            else { throw fault("this escape is no Unicode character") }
            content.append(scalar)
            offset += 2 + width
        } else if let scalar = letter == UInt8(ascii: "e")
            ? "\u{1B}" : letter == .slash ? nil : Escapes.scalar(in: text, at: offset)?.scalar
        {
            content.append(scalar)
            offset += 2
        } else {
            throw fault("this backslash starts no escape", hint: "write it as `\\\\`, or use single quotes")
        }
    }

    /// A number, a bool or a date, as JSON.
    mutating func word() throws -> (json: Bytes, form: TOMLStyle.Form) {
        let start = offset
        func isPart(_ byte: UInt8) -> Bool { byte.isBareKeyPart || byte == .dot || byte == .plus || byte == .colon }
        offset = text.skip(from: offset, while: isPart)
        if offset - start == 10, byte == .space, text.byte(at: offset + 3) == .colon {
            offset = text.skip(from: offset + 1, while: isPart)
        }
        let word = text.slice(start..<offset)
        if let date = Self.date(word) { return (date.quoted, .date) }
        switch word.string {
        case "true", "false": return (word, .plain)
        case "inf", "+inf", "-inf", "nan", "+nan", "-nan": return (Bytes("null"), .float)
        default:
            if let number = Self.number(word) {
                return (number, Numeral(number)?.isSpelledAsInteger == true ? .plain : .float)
            }
            offset = start
            guard !word.isEmpty else { throw expected("a value") }
            throw fault("\(Value.string(word).brief) is no number, bool or date", hint: "text needs quotes")
        }
    }

    private static func number(_ word: Bytes) -> Bytes? {
        let radix = word.first == .digitZero ? ["x": 16, "o": 8, "b": 2][Unicode.Scalar(word.byte(at: 1))] : nil
        let body = word.slice(
            (radix != nil ? 2 : word.first == .plus && word.byte(at: 1) != .minus ? 1 : 0)..<word.count)
        func isDigit(_ offset: Int) -> Bool {
            radix == nil ? body.byte(at: offset).isDigit : body.byte(at: offset).hexValue != nil
        }
        guard body.indices.allSatisfy({ body[$0] != .underscore || (isDigit($0 - 1) && isDigit($0 + 1)) }) else {
            return nil
        }
        let digits = Bytes(body.filter { $0 != .underscore })
        guard let radix else { return Numeral(digits) == nil ? nil : digits }
        return isDigit(0) ? UInt128(digits.string, radix: radix).map { Bytes(String($0)) } : nil
    }

    /// As ISO 8601, with seconds; nil unless it is a date, a time or both.
    static func date(_ word: Bytes) -> Bytes? {
        var rest = word[...]
        func number(_ width: Int, _ range: ClosedRange<Int>, after mark: Unicode.Scalar? = nil) -> Int? {
            let digits = rest.dropFirst(mark == nil ? 0 : 1).prefix(width)
            guard mark.map({ rest.first == UInt8(ascii: $0) }) ?? true, digits.count == width,
                digits.allSatisfy(\.isDigit),
                case let number = digits.reduce(0, { $0 * 10 + Int($1 - .digitZero) }), range.contains(number)
            else { return nil }
            rest = rest[digits.endIndex...]
            return number
        }
        var result = Array(word)
        let hasDay = word.byte(at: 4) == .minus
        if hasDay {
            guard let year = number(4, 0...9999), let month = number(2, 1...12, after: "-") else { return nil }
            let isLeap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
            guard
                number(2, 1...(month == 2 ? (isLeap ? 29 : 28) : [4, 6, 9, 11].contains(month) ? 30 : 31), after: "-")
                    != nil
            else { return nil }
            guard let mark = rest.popFirst() else { return word }
            guard mark == .space || mark.lowercased == UInt8(ascii: "t") else { return nil }
            result[10] = UInt8(ascii: "T")
        }
        guard number(2, 0...23) != nil, number(2, 0...59, after: ":") != nil else { return nil }
        if number(2, 0...60, after: ":") == nil {
            result.insert(contentsOf: ":00".utf8, at: rest.startIndex)
        } else if rest.first == .dot, rest.dropFirst().first?.isDigit == true {
            rest = rest.dropFirst().drop(while: \.isDigit)
        }
        guard hasDay, let zone = rest.popFirst() else { return rest.isEmpty ? Bytes(result) : nil }
        if zone.lowercased == UInt8(ascii: "z") {
            result[result.count - 1] = UInt8(ascii: "Z")
        } else if (zone != .plus && zone != .minus) || number(2, 0...23) == nil || number(2, 0...59, after: ":") == nil
        {
            return nil
        }
        return rest.isEmpty ? Bytes(result) : nil
    }
}

extension UInt8 {
    var isBareKeyPart: Bool { isLetter || isDigit || self == .underscore || self == .minus }
    /// A tab is not one.
    var isControl: Bool { (self < .space && self != .tab) || self == 0x7F }
}
