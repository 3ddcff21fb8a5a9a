import DocCore

extension FunctionDeclaration {
    static let text: [FunctionDeclaration] = [
        .plain(
            .init("length", "s"), "The number of characters; of a list or object, its entries.", #"length("día")"#, "3"
        ) {
            arguments in
            if arguments.first.isNull { return .null }
            if let count = arguments.first.elements?.count ?? arguments.first.members?.count { return .integer(count) }
            let text = try arguments.text(0)
            return .integer(text.isASCII && !text.contains(.carriageReturn) ? text.count : text.string.count)
        },
        .scalar(.init("lower", "s"), "In lower case.", #"lower("ÉCOLE")"#, #""école""#) {
            .string(try $0.text(0).lowercasedForReading)
        },
        .scalar(.init("upper", "s"), "In upper case.", #"upper("école")"#, #""ÉCOLE""#) {
            Value(try $0.text(0).string.uppercased())
        },
        .scalar(.init("trim", "s"), "Without white space at either end.", #"trim("  a b ")"#, #""a b""#) {
            Value(try $0.text(0).string.trimmed)
        },
        .searching(
            .init("split", "s", "separator"), "The parts between separators; with `\"\"`, the characters.",
            #"split("a,b", ",")"#,
            #""a" "b""#
        ) { arguments in
            let (text, separator) = try arguments.textAndPart()
            try Limits.requireRoom(forText: separator.isEmpty ? text.count * 8 : 0)
            return .list(
                separator.isEmpty
                    ? text.string.map { Value(String($0)) } : text.parts(separatedBy: separator).map { .string($0) })
        },
        .searching(
            .init("replace", "s", "old", "new"), "With every `old` replaced by `new`.", #"replace("a-b-c", "-", "+")"#,
            #""a+b+c""#
        ) { arguments in
            let (text, old) = try arguments.textAndPart()
            return .string(
                old.isEmpty ? text : try Bytes(joining: text.parts(separatedBy: old), separator: arguments.text(2)))
        },
        .scalar(
            .init("substring", "s", "start", optional: ["length"]),
            "Characters from `start`, which counts from 0, or from the end if negative.",
            #"substring("docshell", 3, 5)"#, #""shell""#
        ) { arguments in
            let (text, start) = (try arguments.text(0).string, try arguments.wholeNumber(1))
            let length = arguments.count > 2 ? try arguments.wholeNumber(2) : .max
            guard length >= 0 else { throw arguments.unfit(2, needs: "a length that is not negative") }
            return Value(
                String((start < 0 ? text.suffix(Int(clamping: start.magnitude)) : text.dropFirst(start)).prefix(length))
            )
        },
        .special(
            .init("capture", "s", "pattern"),
            "The first group of a PCRE2 pattern, or the whole match if it has none; null if there is no match.",
            #"capture("order 66", '(\d+)')"#, #""66""#
        ) { call in
            let regexes = RegexCache()
            return try call.applying { arguments in
                try arguments.forEachScalar {
                    try regexes.regex($0.text(1).normalized).capture(in: $0.text(0).normalized).map { .string($0) }
                        ?? .null
                }
            }.node
        },
        .scalar(.init("urlencode", "s"), "Percent-encoded, for a URL.", #"urlencode("a b&c")"#, #""a%20b%26c""#) {
            Value(try $0.text(0).percentEncoded)
        },
    ]
}

extension Arguments {
    /// The first two arguments, in one Unicode form if that is what it takes to find one in the other.
    fileprivate func textAndPart() throws -> (Bytes, Bytes) {
        let (text, part) = (try text(0), try text(1))
        guard !part.isASCII, text.normalized.firstOffset(of: part.normalized) != nil else { return (text, part) }
        return (text.normalized, part.normalized)
    }
}
