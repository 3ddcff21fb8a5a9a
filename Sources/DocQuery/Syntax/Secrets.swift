/// Finds header values, passwords and query values, so that messages and records can leave them out.
package enum Secrets {
    /// Marks the literals that follow `header NAME =` and `param NAME =`.
    static func mark(in script: Script, tokens: [Token]) {
        for range in optionValues(in: tokens, options: ["header", "param"]) { script.markSecret(range) }
    }

    static func markURL(in script: Script, range: Range<Int>) {
        guard range.count > 8, script.bytes[range].contains(.slash) else { return }
        let found = parts(ofURL: script.bytes[range])
        for secret in found.queryValues + [found.password].compactMap({ $0 }) { script.markSecret(secret) }
    }

    /// A URL with its password and query values masked.
    static func masked(url: String) -> String {
        var bytes = Array(url.utf8)
        let found = parts(ofURL: bytes[...])
        for secret in ([found.password].compactMap { $0 } + found.queryValues).reversed() where !secret.isEmpty {
            bytes.replaceSubrange(secret, with: "***".utf8)
        }
        return String(decoding: bytes, as: UTF8.self)
    }

    /// Whether a statement spells out a header's value or a password, and so stays out of the history.
    package static func areSpelledOut(in text: String) -> Bool {
        let script = Script(name: "", text: text)
        guard let tokens = try? Lexer.tokens(of: script) else { return text.includes("header") || text.includes("://") }
        return !optionValues(in: tokens, options: ["header"], literalOnly: true).isEmpty
            || tokens.contains { $0.plainString != nil && parts(ofURL: script.bytes[$0.range]).password != nil }
    }

    private static func optionValues(in tokens: [Token], options: [String], literalOnly: Bool = false) -> [Range<Int>] {
        var ranges: [Range<Int>] = []
        for index in tokens.indices.dropLast(3) where tokens[index + 2].symbol == "=" {
            guard let word = tokens[index].word, options.contains(word) else { continue }
            var found: [Range<Int>] = []
            var isLiteral = true
            var position = index + 3
            while position < tokens.count {
                let token = tokens[position]
                switch token.kind {
                case .string: found.append(token.range.lowerBound + 1..<token.range.upperBound - 1)
                case .number: found.append(token.range)
                default: isLiteral = false
                }
                if case .string(let parts) = token.kind, parts.count > 1 { isLiteral = false }
                guard position + 1 < tokens.count, tokens[position + 1].symbol == "+" else { break }
                position += 2
            }
            if isLiteral || !literalOnly { ranges += found }
        }
        return ranges
    }

    private static func parts(ofURL text: ArraySlice<UInt8>) -> (password: Range<Int>?, queryValues: [Range<Int>]) {
        guard let colon = text.firstIndex(of: .colon), text[colon...].starts(with: "://".utf8) else { return (nil, []) }
        let authority = text[(colon + 3)...].prefix { $0 != .slash && $0 != UInt8(ascii: "?") }
        var password: Range<Int>?
        if let at = authority.lastIndex(of: UInt8(ascii: "@")) {
            password = (authority[..<at].firstIndex(of: .colon).map { $0 + 1 } ?? authority.startIndex)..<at
        }
        let query = text[authority.endIndex...].drop { $0 != UInt8(ascii: "?") }.dropFirst()
        let values = query.split(separator: UInt8(ascii: "&")).map { pair in
            (pair.firstIndex(of: UInt8(ascii: "=")).map { $0 + 1 } ?? pair.startIndex)..<pair.endIndex
        }
        return (password, values)
    }
}
