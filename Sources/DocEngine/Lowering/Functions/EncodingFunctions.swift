import DocCore

#if canImport(FoundationEssentials)
    import struct FoundationEssentials.Data
#else
    import struct Foundation.Data
#endif

extension FunctionDeclaration {
    static let encodings: [FunctionDeclaration] = [
        .scalar(.init("urlencode", "s"), "Percent-encoded, for a URL.", #"urlencode("a b&c")"#, #""a%20b%26c""#) {
            Value(try $0.text(0).percentEncoded)
        },
        .plain(.init("tojson", "x"), "A value as JSON text.", #"tojson([1, null])"#, #""[1,null]""#) {
            try $0.first.requireWithinLimits()
            return .string($0.first.json)
        },
        .plain(
            .init("fromjson", "s", optional: ["fallback"]),
            "The value that a JSON text spells. Other text gives the fallback or an error.", #"fromjson('{"a": 1}').a"#,
            "1", shortcut: { ParsingNode(of: $0[0], general: $1) },
            body: { arguments in
                try arguments.forEachScalar(required: 1) {
                    let text = try $0.text(0)
                    // Only an error needs the name, which takes time to make.
                    return try (try? Value(parsing: text, name: ""))
                        ?? ($0.count > 1 ? $0.second : Value(parsing: text, name: "the text \($0.first.brief)"))
                }
            }),
        .scalar(.init("base64", "s"), "Its UTF-8 bytes in Base64.", #"base64("é")"#, #""w6k=""#) {
            Value(try $0.text(0).base64)
        },
        .scalar(
            .init("unbase64", "s"), "The text that Base64 stands for; also in the form for URLs, and without padding.",
            #"unbase64("w6k")"#, #""é""#
        ) { arguments in
            let letters = try arguments.text(0).string.filter { !$0.isWhitespace }.substituting("-", with: "+")
                .substituting("_", with: "/")
            guard let data = Data(base64Encoded: letters + String(repeating: "=", count: -letters.utf8.count & 3))
            else {
                throw arguments.unfit(0, needs: "Base64")
            }
            guard let text = String(validating: data, as: UTF8.self) else {
                throw arguments.unfit(0, needs: "the Base64 of UTF-8 text")
            }
            return Value(text)
        },
    ]
}
