import DocBase
import DocCore

/// JSON5 as JSON. Comments, commas and layout are the same in both, so only single tokens are spelled anew.
final class JSON5Text: Translation {
    /// What is the same in a token that an edit has left alone.
    private struct Meaning: Hashable {
        let json: Bytes
        /// For a value, the name before it.
        let name: Bytes?
    }

    /// A name, a scalar or an odd space.
    private struct Token {
        /// In the JSON.
        let range: Range<Int>
        let role: JSON5Lexer.Token.Role
        let spelling: Bytes
        let meaning: Meaning
        /// How much longer the source is than the JSON, up to its end.
        let drift: Int
    }

    /// How most of a file's names and strings are written.
    private struct SyntaxHints {
        /// By how many they outnumber the others.
        private var bareNames: Int = 0
        private var singleQuotes: Int = 0

        mutating func note(_ role: JSON5Lexer.Token.Role, startingWith first: UInt8) {
            let isQuoted = first == .quote || first == .apostrophe
            if role == .name { bareNames += isQuoted ? -1 : 1 }
            if isQuoted { singleQuotes += first == .quote ? -1 : 1 }
        }

        func spelling(of token: Token) -> Bytes {
            guard let text = Value(token: token.spelling).text else { return token.spelling }
            let scalars = text.string.unicodeScalars
            if token.role == .name, bareNames > 0, !text.isEmpty,
                scalars.enumerated().allSatisfy({ JSON5Lexer.isNamePart($1, isFirst: $0 == 0) })
            {
                return text
            }
            guard singleQuotes > 0, !text.contains(.apostrophe), !text.contains(.quote) else { return token.spelling }
            return Bytes([.apostrophe] + token.spelling.dropFirst().dropLast() + [.apostrophe])
        }
    }

    private let source: SourceText
    private let bytes: Bytes
    private let json: Bytes

    init(_ source: SourceText) throws {
        self.source = source
        bytes = try source.content.bytes(0..<source.content.count)
        json = source.options.isStrict ? bytes : try Self.translate(bytes, as: source)
    }

    private static func translate(_ bytes: Bytes, as source: SourceText) throws -> Bytes {
        var (lexer, copied, count) = (try JSON5Lexer(bytes, name: source.name), 0, 0)
        let output = ByteBuffer(capacity: bytes.count)
        while let token = try lexer.next() {
            count += 1
            try source.monitor.check(atTurn: count)
            guard let json = token.json else { continue }
            output.append(bytes.slice(copied..<token.range.lowerBound))
            output.append(json)
            copied = token.range.upperBound
        }
        output.append(bytes.slice(copied..<bytes.count))
        return output.bytes()
    }

    var keepsLines: Bool { true }

    func text() -> any ByteContent { MemoryContent(json) }

    /// Those that touch one of some ranges of the JSON, and the one before each range.
    private func tokens(of text: Bytes, near ranges: [Range<Int>]) throws -> ([Token], SyntaxHints) {
        var (lexer, tokens, habits) = (try JSON5Lexer(text, name: source.name), [Token](), SyntaxHints())
        var (name, drift, next, count): (Bytes?, Int, Int, Int) = (nil, 0, 0, 0)
        var previous: Token?
        while let found = try lexer.next() {
            count += 1
            try source.monitor.check(atTurn: count)
            let (spelling, start) = (text.slice(found.range), found.range.lowerBound - drift)
            let json = found.json ?? spelling
            drift += spelling.count - json.count
            habits.note(found.role, startingWith: spelling[0])
            let token = Token(
                range: start..<start + json.count, role: found.role, spelling: spelling,
                meaning: Meaning(json: json, name: found.role == .value ? name : nil), drift: drift)
            if found.role == .name { name = json }
            let passed = next
            while next < ranges.count, ranges[next].upperBound < start { next += 1 }
            let isNear = next < ranges.count && ranges[next].lowerBound <= token.range.upperBound
            if isNear || next > passed, let previous { tokens.append(previous) }
            if isNear { tokens.append(token) }
            previous = isNear ? nil : token
        }
        return (tokens + (previous.map { [$0] } ?? []), habits)
    }

    /// One edit of a document is one splice, with all that lies between its changes. The tokens there get their
    /// spellings back.
    func sourceEdits(for edited: SplicedContent) throws -> (splices: SpliceLog, warnings: [Diagnostic]) {
        let text = try edited.bytes(0..<edited.count)
        let ((old, habits), splices) = (try tokens(of: bytes, near: edited.differences.map(\.old)), SpliceLog())
        let differences = edited.differences { range in
            let first = old.countOfFirst { $0.range.upperBound < range.lowerBound }
            let touched = old[first..<max(first, old.countOfFirst { $0.range.lowerBound <= range.upperBound })]
            return min(
                range.lowerBound, touched.first?.range.lowerBound ?? .max)..<max(
                    range.upperBound, touched.last?.range.upperBound ?? 0)
        }
        let (new, _) = try tokens(of: text, near: differences.map(\.new))
        // What has moved keeps its spelling too.
        let replaced = differences.flatMap { Self.tokens(old, in: $0.old) }
        let elsewhere = Dictionary(replaced.map { ($0.meaning, $0.spelling) }) { first, _ in first }
        func sourceOffset(_ offset: Int) -> Int {
            offset + (old.prefix(old.countOfFirst { $0.range.upperBound <= offset }).last?.drift ?? 0)
        }
        for difference in differences {
            var here = Dictionary(grouping: Self.tokens(old, in: difference.old), by: \.meaning).mapValues { $0[...] }
            // A value's name may have changed.
            let values = Dictionary(
                Self.tokens(old, in: difference.old).filter { $0.role == .value }.map { ($0.meaning.json, $0.spelling) }
            ) { first, _ in first }
            let respelled = Self.tokens(new, in: difference.new).map { token in
                let spelling =
                    here[token.meaning]?.popFirst()?.spelling ?? elsewhere[token.meaning]
                    ?? (token.role == .value ? values[token.meaning.json] : nil) ?? habits.spelling(of: token)
                return Splice(token.range, spelling).shifted(by: -difference.new.lowerBound)
            }
            let range = sourceOffset(difference.old.lowerBound)..<sourceOffset(difference.old.upperBound)
            splices.append(
                Splice(from: bytes.slice(range), to: text.slice(difference.new).applying(respelled)).shifted(
                    by: range.lowerBound))
        }
        try requireSame(SplicedContent(unchanged: source.content).applying([], and: splices), as: text)
        return (splices, [])
    }

    private func requireSame(_ edited: any ByteContent, as wanted: Bytes) throws {
        guard try Self.translate(edited.bytes(0..<edited.count), as: source) != wanted else { return }
        throw Diagnostic("this edit cannot be spelled in \(source.name), so nothing was written")
    }

    /// Those that lie wholly within a range.
    private static func tokens(_ tokens: [Token], in range: Range<Int>) -> ArraySlice<Token> {
        let first = tokens.countOfFirst { $0.range.lowerBound < range.lowerBound }
        return tokens[first..<max(first, tokens.countOfFirst { $0.range.upperBound <= range.upperBound })]
    }
}
