struct Token {
    enum Kind {
        /// A name or keyword; which one depends on its place.
        case word(String)
        /// A name in backticks, which is never a keyword.
        case quotedName(String)
        case variable(String)
        case number(Bytes)
        case string([StringPart])
        case symbol(String)
        /// The end of the text, or of a statement's last line.
        case end
    }

    enum StringPart {
        case text(Bytes)
        case code([Token])
    }

    var kind: Kind
    var range: Range<Int>
    /// The first token on its line.
    var startsLine: Bool = false
    var followsSpace: Bool = false
    /// The indentation of its line.
    var indent: Int = 0

    var word: String? {
        if case .word(let word) = kind { word } else { nil }
    }

    var name: String? {
        if case .quotedName(let name) = kind { name } else { word }
    }

    var symbol: String? {
        if case .symbol(let symbol) = kind { symbol } else { nil }
    }

    /// The text of a keyword or symbol.
    var spelling: String? { word ?? symbol }

    /// The text of a string with no interpolation.
    var plainString: Bytes? {
        if case .string(let parts) = kind, parts.count == 1, case .text(let text) = parts[0] { text } else { nil }
    }

    var isEnd: Bool {
        if case .end = kind { true } else { false }
    }
}

/// How names are written in statements.
package enum Names {
    static let reserved: [String] = ["true", "false", "null", "not", "this"]

    static func isNameCharacter(_ scalar: Unicode.Scalar, isFirst: Bool) -> Bool {
        if scalar.isASCII {
            return UInt8(scalar.value).isLetter || scalar == "_" || (!isFirst && UInt8(scalar.value).isDigit)
        }
        return isFirst ? scalar.properties.isXIDStart : scalar.properties.isXIDContinue
    }

    /// The name as a statement must write it: in backticks unless it is a plain word.
    package static func quoted(_ name: String) -> String {
        let isPlain = name.unicodeScalars.enumerated().allSatisfy { isNameCharacter($1, isFirst: $0 == 0) }
        return isPlain && !name.isEmpty && !reserved.contains(name) ? name : "`\(name.substituting("`", with: "``"))`"
    }

    package static func isVariable(_ name: String) -> Bool {
        !name.isEmpty && name.unicodeScalars.allSatisfy { isNameCharacter($0, isFirst: false) }
    }

    static func path(_ names: [String]) -> String {
        names.map(quoted).joined(separator: ".")
    }
}
