import DocCore

/// JSON5 as JSON. Comments, commas and layout are the same in both, so only single tokens are spelled anew.
final class JSON5Text: Translation {
    /// A name, a scalar or an odd space.
    private struct Token {
        /// In the JSON.
        let range: Range<Int>
        let role: JSON5Lexer.Token.Role
        let spelling: Bytes
        /// Its JSON, and for a value the name before it: the same in a token that an edit has left alone.
        let meaning: [Bytes]
        /// How much longer the source is than the JSON, up to its end.
        let drift: Int
    }

    /// How most of a file's names and strings are written.
    private struct Habits {
        var hasBareNames: Bool
        var hasSingleQuotes: Bool

        func spelling(of token: Token) -> Bytes {
            guard let text = Value(token: token.spelling).text else { return token.spelling }
            let scalars = text.string.unicodeScalars
            if token.role == .name, hasBareNames, !text.isEmpty,
                scalars.enumerated().allSatisfy({ JSON5Lexer.isNamePart($1, isFirst: $0 == 0) })
            {
                return text
            }
            guard hasSingleQuotes, !text.contains(.apostrophe), !text.contains(.quote) else { return token.spelling }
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

    func text() -> any ByteContent { MemoryContent(json) }

    private func tokens(of text: Bytes) throws -> [Token] {
        var (lexer, tokens) = (try JSON5Lexer(text, name: source.name), [Token]())
        var (name, drift) = (Bytes.empty, 0)
        while let token = try lexer.next() {
            try source.monitor.check(atTurn: tokens.count)
            let (spelling, start) = (text.slice(token.range), token.range.lowerBound - drift)
            let json = token.json ?? spelling
            drift += spelling.count - json.count
            if token.role == .name { name = json }
            tokens.append(
                Token(
                    range: start..<start + json.count, role: token.role, spelling: spelling,
                    meaning: token.role == .value ? [name, json] : [json], drift: drift))
        }
        return tokens
    }

    /// One edit of a document is one splice, with all that lies between its changes. The tokens there get their
    /// spellings back.
    func sourceEdits(for edited: SplicedContent) throws -> (splices: SpliceLog, warnings: [Diagnostic]) {
        let text = try edited.bytes(0..<edited.count)
        let (old, new, splices) = (try tokens(of: bytes), try tokens(of: text), SpliceLog())
        let (names, quoted) = (
            old.filter { $0.role == .name }, old.filter { [.quote, .apostrophe].contains($0.spelling[0]) }
        )
        let habits = Habits(
            hasBareNames: names.count { $0.spelling[0] != .quote && $0.spelling[0] != .apostrophe } * 2 > names.count,
            hasSingleQuotes: quoted.count { $0.spelling[0] == .apostrophe } * 2 > quoted.count)
        let differences = edited.differences { offset in
            old.countOfFirst { $0.range.upperBound < offset }
                == old.countOfFirst { $0.range.lowerBound <= offset }
        }
        // What has moved keeps its spelling too.
        let replaced = differences.flatMap { Self.tokens(old, in: $0.old) }
        let elsewhere = Dictionary(replaced.map { ($0.meaning, $0.spelling) }) { first, _ in first }
        func sourceOffset(_ offset: Int) -> Int {
            offset + (old.prefix(old.countOfFirst { $0.range.upperBound <= offset }).last?.drift ?? 0)
        }
        for difference in differences {
            var here = Dictionary(grouping: Self.tokens(old, in: difference.old), by: \.meaning).mapValues { $0[...] }
            let respelled = Self.tokens(new, in: difference.new).map { token in
                let spelling =
                    here[token.meaning]?.popFirst()?.spelling ?? elsewhere[token.meaning] ?? habits.spelling(of: token)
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
