import DocCore

/// A pattern of ECMAScript, and the same in the spelling that `Regex` takes.
struct SchemaPattern {
    let written: Bytes
    let translated: Bytes
    /// Its place among the schema's patterns, by which each thread finds its own compiled copy.
    let number: Int

    private static let word: String = "A-Za-z0-9_"
    private static let space: String = #"\t-\r\p{Zs}\x{2028}\x{2029}\x{FEFF}"#

    /// The long names of Unicode's general categories.
    private static let categories: [String: String] = Dictionary(
        uniqueKeysWithValues: """
            Letter L,Cased_Letter L&,Uppercase_Letter Lu,Lowercase_Letter Ll,Titlecase_Letter Lt,Modifier_Letter Lm,\
            Other_Letter Lo,Mark M,Combining_Mark M,Nonspacing_Mark Mn,Spacing_Mark Mc,Enclosing_Mark Me,Number N,\
            Decimal_Number Nd,digit Nd,Letter_Number Nl,Other_Number No,Punctuation P,punct P,Connector_Punctuation Pc,\
            Dash_Punctuation Pd,Open_Punctuation Ps,Close_Punctuation Pe,Initial_Punctuation Pi,Final_Punctuation Pf,\
            Other_Punctuation Po,Symbol S,Math_Symbol Sm,Currency_Symbol Sc,Modifier_Symbol Sk,Other_Symbol So,\
            Separator Z,Space_Separator Zs,Line_Separator Zl,Paragraph_Separator Zp,Other C,Control Cc,cntrl Cc,Format Cf,\
            Surrogate Cs,Private_Use Co,Unassigned Cn
            """.parts(separatedBy: ",").map { ($0.parts(separatedBy: " ")[0], $0.parts(separatedBy: " ")[1]) })

    init(_ written: Bytes, number: Int) {
        (self.written, self.number) = (written, number)
        var (rest, result, isInSet) = (written.string.unicodeScalars[...], "", false)
        while let scalar = rest.popFirst() {
            switch scalar {
            case "\\":
                let isClass = rest.first.map("dDwWsS".unicodeScalars.contains) == true
                result += Self.escape(taking: &rest, isInSet: isInSet)
                // Beside a class, a hyphen makes no range.
                if isInSet, isClass, rest.first == "-" { result += "\\" + String(rest.removeFirst()) }
            case "-"
            where isInSet && rest.first == "\\" && rest.dropFirst().first.map("dDwWsS".unicodeScalars.contains) == true:
                result += #"\-"#
            case "[" where isInSet: result += #"\["#
            case "[" where rest.first == "]" || rest.starts(with: "^]".unicodeScalars):
                result += rest.popFirst() == "]" ? "(?!)" : rest.popFirst().map { _ in #"[\s\S]"# } ?? ""
            case "[", "]":
                isInSet = scalar == "["
                result.unicodeScalars.append(scalar)
            case "$" where !isInSet: result += #"\z"#
            case "." where !isInSet: result += #"[^\n\r\x{2028}\x{2029}]"#
            default: result.unicodeScalars.append(scalar)
            }
        }
        translated = Bytes(result)
    }

    /// What follows a backslash. There, digits and word characters are only those of ASCII.
    private static func escape(taking rest: inout String.UnicodeScalarView.SubSequence, isInSet: Bool) -> String {
        func set(_ members: String) -> String { isInSet ? members : "[\(members)]" }
        func braced() -> String {
            let inner = rest.dropFirst().prefix { $0 != "}" }
            rest = rest.dropFirst(inner.count + 2)
            return String(inner)
        }
        func unit() -> UInt16? {
            defer { rest = rest.dropFirst(4) }
            return UInt16(String(rest.prefix(4)), radix: 16)
        }
        guard let letter = rest.popFirst() else { return "\\" }
        switch letter {
        case "d": return set("0-9")
        case "D": return set(#"\x{0}-/:-\x{10FFFF}"#)
        case "w": return set(word)
        case "W": return set(#"\x{0}-/:-@\[-\^`\{-\x{10FFFF}"#)
        case "s": return set(space)
        case "S" where !isInSet: return "[^\(space)]"
        case "v": return #"\x{B}"#
        case "b" where !isInSet: return "(?:(?<=[\(word)])(?![\(word)])|(?<![\(word)])(?=[\(word)]))"
        case "B": return "(?:(?<=[\(word)])(?=[\(word)])|(?<![\(word)])(?![\(word)]))"
        case "u" where rest.first == "{": return "\\x{\(braced())}"
        case "u":
            guard let first = unit() else { return "\\u" }
            guard UTF16.isLeadSurrogate(first), rest.starts(with: "\\u".unicodeScalars) else {
                return "\\x{\(String(first, radix: 16))}"
            }
            rest = rest.dropFirst(2)
            return "\\x{\(String(Unicode.Scalar(lead: first, trail: unit() ?? 0).value, radix: 16))}"
        case "p" where rest.first == "{", "P" where rest.first == "{":
            let name = braced().parts(separatedBy: "=").last ?? ""
            return "\\\(letter){\(categories[name] ?? name)}"
        default: return "\\" + String(letter)
        }
    }
}
