import DocBase
import DocCore

/// A class, as the parser asks for the current one dozens of times.
package final class Token {
    package enum Kind {
        /// A name or keyword; which one depends on its place.
        case word(String)
        /// A name in backticks, which is never a keyword.
        case quotedName(String)
        case variable(String)
        case number(Bytes)
        case string([StringPart])
        case symbol(String)
        /// Digits and letters that are no number. They are an error unless they belong to a file's name.
        case fault(Diagnostic)
        /// The end of the text, or of a statement's last line.
        case end
    }

    package enum StringPart {
        case text(Bytes)
        case code([Token])
    }

    package let kind: Kind
    package let range: Range<Int>
    /// The first token on its line.
    let startsLine: Bool
    let followsSpace: Bool
    /// The indentation of its line.
    package let indent: Int

    init(kind: Kind, range: Range<Int>, startsLine: Bool = false, followsSpace: Bool = false, indent: Int = 0) {
        (self.kind, self.range, self.indent) = (kind, range, indent)
        (self.startsLine, self.followsSpace) = (startsLine, followsSpace)
    }

    package var word: String? {
        if case .word(let word) = kind { word } else { nil }
    }

    package var name: String? {
        if case .quotedName(let name) = kind { name } else { word }
    }

    var symbol: String? {
        if case .symbol(let symbol) = kind { symbol } else { nil }
    }

    /// The text of a keyword or symbol.
    package var spelling: String? { word ?? symbol }

    /// The text of a string with no interpolation.
    var plainString: Bytes? {
        if case .string(let parts) = kind, parts.count == 1, case .text(let text) = parts[0] { text } else { nil }
    }

    var isPartOfFileName: Bool {
        switch kind {
        case .word, .number, .fault, .symbol("-"), .symbol("."): true
        default: false
        }
    }

    var isEnd: Bool {
        if case .end = kind { true } else { false }
    }
}
