import DocBase
import DocCore
import DocSource

/// The rules of `--routes`, such as `"/api/*": "/$1"`. It is for one thread.
struct Rewriter {
    private struct Rule {
        let pattern: Regex
        /// Of its groups; nil for a `*`.
        let names: [String?]
        /// Whether the pattern goes on into the query.
        let takesQuery: Bool
        let replacement: Bytes
    }

    private var rules: [Rule] = []
    private(set) var descriptions: [String] = []

    init(path: String?) throws {
        guard let path else { return }
        let file = try SystemError.describing("read \(path)") { try OpenFile(path: path) }
        let value = try Value(parsing: file.bytes(0..<file.count), name: path)
        guard let members = value.members, members.allSatisfy({ $0.value.text != nil }) else {
            throw Diagnostic("\(path) must hold an object of routes and paths", hint: #"such as {"/api/*": "/$1"}"#)
        }
        rules = try members.map { try Self.rule(from: $0, to: $1.plainText) }
        descriptions = members.map { "\($0.string) is \($1.plainText.string)" }
    }

    private static func rule(from route: Bytes, to replacement: Bytes) throws -> Rule {
        var (pattern, names, takesQuery): (String, [String?], Bool) = ("", [], false)
        try Regex(Bytes(#":\w+\??|\\.|."#)).forEachMatch(in: route) { range in
            switch route.slice(range).string {
            case "*": (pattern, names) = (pattern + "(.*)", names + [nil])
            case let part where part.hasPrefix(":") && part.count > 1:
                let isOptional = part.hasSuffix("?") && range.upperBound == route.count
                names.append(String(part.dropFirst().prefix { $0 != "?" }))
                let letter = takesQuery ? "[^&]" : "[^/?]"
                pattern += isOptional ? "?(\(letter)*)" : "(\(letter)+)" + (part.hasSuffix("?") ? #"\?"# : "")
                takesQuery = takesQuery || (part.hasSuffix("?") && !isOptional)
            case let part:
                pattern += Regex.escaping(String(part.dropFirst(part.hasPrefix("\\") ? 1 : 0)))
                takesQuery = takesQuery || part.hasSuffix("?")
            }
        }
        let end = takesQuery ? "(?=&|$)" : "/?$"
        return Rule(
            pattern: try Regex(Bytes("(?i)^" + pattern + end)), names: names, takesQuery: takesQuery,
            replacement: replacement)
    }

    /// Each rule sees what those before it have made. Parameters that a rule does not name are kept.
    func rewrite(_ target: String) throws -> String {
        try rules.reduce(target) { target, rule in
            let text = Bytes(rule.takesQuery ? target : target.splitAtFirst("?").start)
            guard try rule.pattern.matches(text), let matched = rule.pattern.range(ofGroup: 0) else { return target }
            let (new, rest) = (replacement(by: rule, of: text), target.utf8.dropFirst(matched.upperBound + 1))
            return rest.isEmpty ? new : new + (new.includes("?") ? "&" : "?") + String(decoding: rest, as: UTF8.self)
        }
    }

    private func replacement(by rule: Rule, of text: Bytes) -> String {
        var (result, rest): ([UInt8], Bytes.SubSequence) = ([], rule.replacement[...])
        while let byte = rest.popFirst() {
            let isNumbered = byte == UInt8(ascii: "$")
            let word = String(
                decoding: rest.prefix { $0.isDigit || (!isNumbered && ($0.isLetter || $0 == .underscore)) },
                as: UTF8.self)
            let group = isNumbered ? Int(word) : byte == .colon ? rule.names.firstIndex(of: word).map { $0 + 1 } : nil
            guard let group, group <= rule.names.count else {
                result.append(byte)
                continue
            }
            let part = rule.pattern.range(ofGroup: group).map { text.slice($0).string } ?? ""
            // A part of a path that goes into the query stays one value.
            let movesToQuery = !rule.takesQuery && result.contains(UInt8(ascii: "?"))
            result += (movesToQuery ? Bytes(part).percentDecoded.percentEncoded : part).utf8
            rest = rest.dropFirst(word.utf8.count)
        }
        return String(decoding: result, as: UTF8.self)
    }
}
