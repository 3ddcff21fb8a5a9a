import DocBase
import DocCore

/// Finds the secrets in a statement. It goes by tokens and not by the grammar, as a statement with a mistake in it must be masked too.
extension Secrets {
    /// `unread` is where a token starts that could not be read. Any of the rest of its line may be an option's value.
    package static func mark(in script: Script, tokens: [Token], unreadFrom unread: Int?) {
        let options = ["header", "param"]
        var tokens = tokens
        if let unread {
            let rest = unread..<(script.bytes[unread...].firstIndex(of: .lineFeed) ?? script.bytes.count)
            tokens.append(Token(kind: .number(.empty), range: rest))
            markURL(in: script, range: rest)
            let text = Bytes(Array(script.bytes[rest]))
            for word in options.map({ Bytes(" \($0) ") }) {
                if let offset = text.firstOffset(of: word) { script.markSecret(rest.dropFirst(offset + word.count)) }
            }
        }
        for range in optionValues(in: tokens, of: script, options: options) { script.markSecret(range) }
    }

    /// `range` is the content of a string, which may be a part of a URL.
    static func markURL(in script: Script, range: Range<Int>) {
        let found = parts(ofURL: script.bytes[range])
        for secret in found.queryValues + [found.password].compactMap({ $0 }) { script.markSecret(secret) }
    }

    /// Whether a statement spells out a header's value, a password or a key, and so stays out of the history.
    package static func areSpelledOut(in text: String) -> Bool {
        let script = Script(name: "", text: text)
        guard let tokens = try? Lexer.tokens(of: script) else {
            return ["header", "param", "://"].contains(where: text.includes)
        }
        // A scheme such as "Bearer " before a variable or a call gives nothing away.
        let spelledOut = optionValues(in: tokens, of: script, options: ["header"]).contains { range in
            let value = String(decoding: script.bytes[range], as: UTF8.self)
            return !value.includes("\\(") && !value.hasSuffix(" ")
        }
        return spelledOut || tokens.indices.contains { hasSecret(at: $0, among: tokens, of: script) }
    }

    /// Whether that token is a literal with a secret in a URL, or one that is given to a credential's name.
    private static func hasSecret(at index: Int, among tokens: [Token], of script: Script) -> Bool {
        let text = String(decoding: script.bytes[tokens[index].range], as: UTF8.self)
        func isLiteral(_ value: String) -> Bool {
            !value.hasPrefix("\\(") && value.contains { $0 != "\"" && $0 != "'" }
        }
        switch tokens[index].kind {
        case .string, .number: break
        default: return false
        }
        if index > 2, tokens[index - 1].symbol == "=", ["param", "let"].contains(tokens[index - 3].word) {
            let name = String(decoding: script.bytes[tokens[index - 2].range], as: UTF8.self)
            if isCredential(name), name != "$key", isLiteral(String(text.drop { $0 == "\"" })) { return true }
        }
        if let password = parts(ofURL: script.bytes[tokens[index].range]).password,
            isLiteral(String(decoding: script.bytes[password], as: UTF8.self))
        {
            return true
        }
        return text.split { "?&#; ".contains($0) }.contains { pair in
            let parts = pair.split(separator: "=", maxSplits: 1)
            return parts.count == 2 && isCredential(String(parts[0].reversed().prefix { $0 != "/" }.reversed()))
                && isLiteral(String(parts[1]))
        }
    }

    /// The literals after each of those words, up to the next option, stage or statement.
    private static func optionValues(in tokens: [Token], of script: Script, options: [String]) -> [Range<Int>] {
        var ranges: [Range<Int>] = []
        var (isInOption, isAfterSource) = (false, false)
        for (index, token) in tokens.enumerated() {
            let (previous, word) = (index > 0 ? tokens[index - 1] : nil, token.word ?? "")
            if word == "load" || word == "from" { isAfterSource = true }
            guard isAfterSource else { continue }
            let isName = previous?.word.map(options.contains) == true
            if options.contains(word) {
                isInOption = true
            } else if token.symbol == ";" || (token.startsLine && previous?.symbol == nil)
                || (!isName && endsOption(word))
            {
                isInOption = false
            }
            guard isInOption, !(index > 1 && tokens[index - 2].word == "env") else { continue }
            if case .number = token.kind { ranges.append(token.range) }
            guard case .string = token.kind else { continue }
            let content = token.range.lowerBound + 1..<max(token.range.lowerBound + 1, token.range.upperBound - 1)
            // curl's habit puts the value after a colon in the name.
            guard let start = isName ? script.bytes[content].firstIndex(of: .colon).map({ $0 + 1 }) : content.lowerBound
            else { continue }
            ranges.append(start..<content.upperBound)
        }
        return ranges
    }

    private static func endsOption(_ word: String) -> Bool {
        ["as", "at", "keyed", "paged", "rest", "param", "else"].contains(word) || StageDeclaration.named(word) != nil
    }
}
