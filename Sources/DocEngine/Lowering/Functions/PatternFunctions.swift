import DocBase
import DocCore
import DocSyntax

extension FunctionDeclaration {
    static let patterns: [FunctionDeclaration] = [
        matching(
            .init("capture", "s", "pattern"),
            "The first group of a PCRE2 pattern, or the whole match if it has none; null if there is no match.",
            #"capture("order 66", '(\d+)')"#, #""66""#
        ) { regex, text, _ in try regex.capture(in: text).map { .string($0) } ?? .null },
        matching(
            .init("findall", "s", "pattern"), "The same for every match, as a list.", #"findall("a1 b22", '\d+')"#,
            #""1" "22""#
        ) { regex, text, _ in
            var found: [Value] = []
            try regex.forEachMatch(in: text) { _ in
                found.append(regex.range(ofGroup: min(1, regex.groupCount)).map { .string(text.slice($0)) } ?? .null)
                try Meter.charge(4)
            }
            return .list(found)
        },
        matching(
            .init("sub", "s", "pattern", "new"),
            "With every match of a pattern replaced. In `new`, `$1` or `${1}` is a group, `$0` the match, and `$$` a dollar sign.",
            #"sub("a1 b2", '(\w)(\d)', '$2$1')"#, #""1a 2b""#
        ) { regex, text, arguments in
            let template = try Replacing(arguments.text(2), groupCount: regex.groupCount)
            var (result, end) = (ByteBuffer?.none, 0)
            try regex.forEachMatch(in: text) { match in
                let output = result ?? ByteBuffer(capacity: text.count)
                output.append(text.slice(end..<match.lowerBound))
                for (own, group) in template.parts {
                    let part = group.map { regex.range(ofGroup: $0).map(text.slice) ?? .empty } ?? own
                    try Limits.requireRoom(forText: output.count + part.count)
                    output.append(part)
                }
                (result, end) = (output, match.upperBound)
                try Meter.charge(template.parts.count + 4)
            }
            guard let result else { return .string(try arguments.text(0)) }
            try Limits.requireRoom(forText: result.count + text.count - end)
            result.append(text.slice(end..<text.count))
            return .string(result.bytes())
        },
    ]

    /// A function of a text and a pattern. A pattern that is written out is checked even if there is no document.
    private static func matching(
        _ signature: FunctionSignature, _ summary: String, _ example: String, _ result: String,
        body: @escaping @Sendable (Regex, Bytes, Arguments) throws -> Value
    ) -> FunctionDeclaration {
        .special(signature, summary, example, result) { call in
            let regexes = RegexCache(monitor: call.compiler.context.monitor)
            if let pattern = call.arguments[1].literal?.text {
                _ = try placing(call.arguments[1].span) { try regexes.regex(pattern.normalized) }
            }
            if let new = call.arguments.dropFirst(2).first, let text = new.literal?.string, !text.includes("$"),
                (1...9).contains(where: { text.includes("\\\($0)") })
            {
                call.compiler.linter.raiseAtOnce {
                    Diagnostic(
                        "a backslash and a digit are plain text here", at: new.span, hint: "for a group, write $1")
                }
            }
            return try call.applying { arguments in
                try arguments.forEachScalar {
                    try body(regexes.regex($0.text(1).normalized), $0.text(0).normalized, $0)
                }
            }.node
        }
    }
}

/// What `sub` puts in the place of a match.
private struct Replacing {
    private(set) var parts: [(text: Bytes, group: Int?)] = []

    init(_ template: Bytes, groupCount: Int) throws {
        var rest = template
        while let offset = rest.firstIndex(of: UInt8(ascii: "$")) {
            let after = rest.slice(offset + 1..<rest.count)
            let isBraced = after.first == .openBrace
            let digits = Array(after.dropFirst(isBraced ? 1 : 0).prefix(while: \.isDigit))
            let length = digits.count + (isBraced ? 2 : 0)
            guard !digits.isEmpty, length <= after.count, !isBraced || after[length - 1] == .closeBrace else {
                parts.append((rest.slice(0..<offset + 1), nil))
                rest = after.slice((after.first == UInt8(ascii: "$") ? 1 : 0)..<after.count)
                continue
            }
            guard let group = Int(String(decoding: digits, as: UTF8.self)), group <= groupCount else {
                throw Diagnostic(
                    "the pattern has \(groupCount.counted("group")), so there is no $\(Bytes(digits).string)",
                    hint: "write $$ for a dollar sign, and ${1}0 for a group before a digit")
            }
            parts += [(rest.slice(0..<offset), nil), (.empty, group)]
            rest = after.slice(length..<after.count)
        }
        parts.append((rest, nil))
    }
}
