import DocCore

/// What a scalar of YAML means, by the core schema of 1.2.
enum YAMLScalar {
    private static let standardTag: Bytes = Bytes("tag:yaml.org,2002:")
    private static let null: Bytes = Bytes("null")
    private static let words: [Bytes: Bytes] = {
        let infinities = [".inf", ".Inf", ".INF"].flatMap { [$0, "-" + $0, "+" + $0] }
        var words: [Bytes: Bytes] = [:]
        for word in ["~", "null", "Null", "NULL", ".nan", ".NaN", ".NAN"] + infinities { words[Bytes(word)] = null }
        for word in ["true", "True", "TRUE", "false", "False", "FALSE"] {
            words[Bytes(word)] = Bytes(word.lowercased())
        }
        return words
    }()

    static func json(of text: Bytes, isPlain: Bool, tag: Bytes?) -> Bytes {
        guard tag.map(resolves) ?? isPlain else { return text.quoted }
        guard let first = text.first else { return null }
        if text.count <= 5, "~nNtTfF.+-".utf8.contains(first), let word = words[text] { return word }
        return (first.isDigit || first == .minus || first == .plus || first == .dot ? number(text) : nil) ?? text.quoted
    }

    /// Whether a scalar with that tag is something other than its text.
    static func resolves(_ tag: Bytes) -> Bool {
        tag.hasPrefix(standardTag)
            && ["null", "bool", "int", "float"].contains(tag.slice(standardTag.count..<tag.count).string)
    }

    private static func number(_ text: Bytes) -> Bytes? {
        if Numeral(text) != nil { return text }
        if text.count > 2, text[0] == .digitZero, let radix = [UInt8(ascii: "x"): 16, UInt8(ascii: "o"): 8][text[1]] {
            return text[2].hexValue == nil
                ? nil : UInt128(text.slice(2..<text.count).string, radix: radix).map { Bytes(String($0)) }
        }
        let start = text[0] == .minus || text[0] == .plus ? 1 : 0
        let point = text.skip(from: start, while: \.isDigit)
        let end = text.byte(at: point) == .dot ? text.skip(from: point + 1, while: \.isDigit) : point
        guard point > start || end > point + 1 else { return nil }
        let whole = text[start..<point].drop { $0 == .digitZero }
        let fraction = end == point + 1 ? Array(".0".utf8) : Array(text[point..<end])
        let json = Bytes(
            (text[0] == .minus ? [.minus] : []) + (whole.isEmpty ? [.digitZero] : Array(whole)) + fraction
                + text[end...])
        return Numeral(json) == nil ? nil : json
    }

    /// Whether a reader of YAML 1.1 or 1.2 would take that text, without quotes, for anything else.
    static func isAmbiguous(_ text: Bytes) -> Bool {
        if json(of: text, isPlain: true, tag: nil).first != .quote || isDate(text) { return true }
        if text.count <= 5,
            ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "<<", "="].contains(text.lowercased.string)
        {
            return true
        }
        // YAML 1.1 has underscores in numbers, and binary and sexagesimal ones.
        let digits = Array(text.dropFirst(text[0] == .minus || text[0] == .plus ? 1 : 0).filter { $0 != .underscore })
        guard let first = digits.first, first.isDigit || first == .dot else { return false }
        let isSexagesimal = digits.contains(.colon) && digits.allSatisfy { $0.isDigit || $0 == .colon || $0 == .dot }
        return isSexagesimal || digits == [.dot] || number(Bytes(digits)) != nil
            || (digits.starts(with: "0b".utf8) && digits.dropFirst(2).allSatisfy(\.isDigit))
    }

    /// As YAML 1.1 has them.
    static func isDate(_ text: Bytes) -> Bool {
        var offset = 0
        for (position, width) in [4...4, 1...2, 1...2].enumerated() {
            let end = text.skip(from: min(offset, text.count), while: \.isDigit)
            guard width.contains(end - offset), position == 2 || text.byte(at: end) == .minus else { return false }
            offset = end + 1
        }
        return offset > text.count
            || ((text[offset - 1].lowercased == UInt8(ascii: "t") || text[offset - 1].isIndent)
                && text.contains(.colon))
    }
}
