import DocBase
import DocCore

/// The docshell spellings of what people bring from SQL, jq and MongoDB. They serve as hints on syntax errors.
package enum SyntaxHints {
    private static let words: [String: String] = [
        "order": "write `sort`, as in sort age desc", "sort_by": "write `sort`, as in sort age desc",
        "orderby": "write `sort`, as in sort age desc", "group_by": "write `group`, as in group city",
        "offset": "write `skip N`", "top": "write `sort`, then `limit`: sort n desc limit 3", "take": "write `limit N`",
        "head": "write `limit N`",
        "having": "write `where` after the grouping: count by city where count > 1",
        "inner": "write `join`", "right": "start from the other collection, and write `left join`",
        "outer": "write `left join`", "full": "write a `left join` from each side", "cross": "write join C on true",
        "using": "write `on`, as in join pay on customer", "when": "write if(condition, a, b)",
        "summarise": "write `summarize`", "aggregate": "write `summarize`",
        "over": "write `window`, as in window r: rank(n desc) by city",
        "like": "write `~`, `startswith`, `endswith` or `matches`", "ilike": "write `~`, which ignores case",
        "is": "`is` goes before `null` or `not null`; otherwise write `==`",
        "set": "write `update`, as in update age = 30",
        "map": "write `get E` or `select …`, which apply to each document", "length": "write `count`",
        "unique": "write `distinct E`", "unique_by": "write `distinct by E`",
        "find": "write `where`, as in users where age > 30",
        "against": "the stage is `validate SCHEMA`, and the declaration `validate C against SCHEMA`",
        "keys": "`keys` is a function: get keys(this)",
        "remove": "write `delete` for documents, or `unset` for fields",
        "del": "write `without PATH`, or `unset PATH` to save it",
        "add": "write `sum E`, or `insert` for a new document", "mean": "write `avg E`", "average": "write `avg E`",
        "not": "`not` comes before the comparison: not name contains \"x\"", "desc": "write `sort this desc`",
    ]

    private static let functions: [String: String] = [
        "len": "count(list) or length(text)", "size": "count(list)", "tostring": "string(x)", "tonumber": "number(x)",
        "coalesce": "a ?? b", "ifnull": "a ?? b", "concat": #""\(a)\(b)""#, "substr": "substring(s, start, length)",
        "ascii_downcase": "lower(s)", "lowercase": "lower(s)", "ascii_upcase": "upper(s)", "uppercase": "upper(s)",
        "contains": "text contains \"x\"", "startswith": "text startswith \"x\"", "endswith": "text endswith \"x\"",
        "test": "text matches \"pattern\"", "to_entries": "entries(object)", "from_entries": "object(entries)",
        "unique": "distinct(list)", "strftime": "format(date, pattern)", "mean": "avg(list)",
        "gsub": "sub(s, pattern, new)", "regexp_replace": "sub(s, pattern, new)", "ln": "log(x)", "power": "pow(x, y)",
        "date_trunc": "trunc(d, unit)", "lpad": "pad(s, width, fill)", "array_agg": "list(E)", "stdev": "stddev(E)",
        "average": "avg(list)",
        "select": "users where E", "map": "users get E", "sort": "(list sort this)", "exists": "has(field)",
    ]

    package static func hint(forWord word: String) -> String? {
        words[word]
    }

    /// For a word that was taken for a collection's name. `example` is a collection that there is.
    package static func hint(forCommand word: String, example: String?) -> String? {
        let collection = Names.quoted(example ?? "users")
        switch word {
        case "clear", "cls": return "Ctrl-L clears the screen"
        case "quit", "q", "bye": return "`exit` or Ctrl-D leaves"
        case "ls", "dir", "list", "tables": return "`collections` lists what there is"
        default:
            return StageDeclaration.named(word).map { _ in
                "`\(word)` is a stage, and comes after a collection: \(collection) \(word) …"
            }
        }
    }

    package static func hint(forFunction name: String) -> String? {
        functions[name.lowercased()].map { "write \($0)" }
    }

    /// For a fault at or just after a hyphen that joins two words, the first of them a member's name.
    package static func hint(forHyphenAt span: ScriptSpan) -> String? {
        let (bytes, offset) = (span.script.bytes, span.range.lowerBound)
        func isPart(_ byte: UInt8) -> Bool { byte.isLetter || byte.isDigit || byte == .underscore || byte == .minus }
        guard offset > 0, offset < bytes.count, bytes[offset] == .minus || bytes[offset - 1] == .minus else {
            return nil
        }
        let name = bytes[..<offset].reversed().prefix(while: isPart).reversed() + bytes[offset...].prefix(while: isPart)
        guard name.first?.isLetter == true, name.last != .minus else { return nil }
        return "a name with a hyphen goes in backticks: `\(String(decoding: name, as: UTF8.self))`"
    }

    /// A hint for a token that the parser did not expect.
    package static func hint(for token: Token, before next: Token) -> String? {
        if let word = token.word {
            let lower = word.lowercased()
            let isKeyword =
                StageDeclaration.named(lower) != nil || Parser.isOperatorWord(lower)
                || ["by", "asc", "desc"].contains(lower)
            return word != lower && isKeyword ? "keywords are in lower case: `\(lower)`" : words[lower]
        }
        switch token.symbol {
        case "." where next.name != nil:
            return "a field takes no dot before it: users where \(Names.quoted(next.name ?? "")) == …"
        case ".":
            return
                "start with a collection's name, or `input`; stages apply to each document: users where age > 30 get name"
        case "*" where next.symbol == "=", "/" where next.symbol == "=", "%" where next.symbol == "=":
            return "write it out, as in update n = n \(token.symbol ?? "") 2"
        case "*": return "a pipeline gives whole documents unless it has `select`; to count them, write `count`"
        case "<>": return "write `!=`"
        case "=": return "write `==`"
        case "/": return "a comment starts with `#`, and a default is written a ?? b"
        case "?": return "a missing field is null without `?`; for a choice write if(condition, a, b)"
        case "&": return "write `and`"
        default: return nil
        }
    }

    /// For one that can start no token. Word processors and web pages put most of them in.
    static func hint(forCharacter character: Unicode.Scalar) -> String {
        switch character {
        case "“", "”", "„", "‘", "’": "use straight quotes, not curly ones"
        case "≥": "write `>=`"
        case "≤": "write `<=`"
        case "≠": "write `!=`"
        case "→": "write `->`"
        case "×": "write `*`"
        case "÷": "write `/`"
        case "–", "—", "−": "write `-`"
        case _ where character.properties.isWhitespace: "write a plain space"
        case _ where character.properties.isDefaultIgnorableCodePoint: "remove it; it is invisible"
        default: "backticks quote a name with unusual characters"
        }
    }

    /// For a line that is recognisably SQL, jq or MongoDB: which, and how docshell says it.
    static func translation(of line: [Token], in script: Script) -> (language: String, hint: String)? {
        if let hint = SQLHints(line, in: script).hint { return ("SQL", hint) }
        let words = line.map { $0.spelling?.lowercased() ?? "" }
        let described =
            words.starts(with: ["\\", "d"]) || words.starts(with: [".", "schema"])
            ? 2 : ["describe", "desc"].contains(words[0]) ? 1 : 0
        let stage = described == 1 ? "describe" : "schema"
        if described > 0, line.count > described, let name = line[line.count - 1].name {
            return ("SQL", "in docshell: \(Names.quoted(name)) \(stage)")
        }
        if let top = words.firstIndex(of: "top"), top > 0, line.count > top + 3, words[top + 2] == "by",
            let name = line[top + 3].name
        {
            let count = script.shownText(line[top + 1].range)
            return ("another query language", "in docshell: sort \(Names.quoted(name)) desc limit \(count)")
        }
        if words.starts(with: ["\\", "dt"]) || words.starts(with: ["show"]) || words.starts(with: ["\\", "d"])
            || words.starts(with: [".", "tables"])
        {
            return ("SQL", "in docshell: collections")
        }
        if words.starts(with: ["db", "."]), words.count > 4, words[4].hasPrefix("find"), let name = line[2].name {
            return ("MongoDB", "write `where`, as in \(Names.quoted(name)) where age > 30")
        }
        // In jq a field starts with a dot.
        func fields(_ tokens: ArraySlice<Token>) -> String {
            tokens.indices.map { index in
                let startsField = words[index] == "." && (index == tokens.startIndex || line[index].followsSpace)
                return (line[index].followsSpace ? " " : "") + (startsField ? "" : script.shownText(line[index].range))
            }.joined().trimmed.clipped(to: 120)
        }
        if let select = words.indices.first(where: { words[$0...].starts(with: ["select", "(", "."]) }),
            let close = words[select...].firstIndex(of: ")")
        {
            let source = line[0].name.flatMap { select == 0 || $0 == "map" ? nil : $0 } ?? "COLLECTION"
            let ending = words[close...].starts(with: [")", "|", "."]) ? " get " + fields(line[(close + 2)...]) : ""
            return ("jq", "in docshell: \(source) where \(fields(line[select + 2..<close]))\(ending)")
        }
        let iterates = words.indices.dropFirst().contains {
            words[$0...].starts(with: ["[", "]"]) && !line[$0].followsSpace
                && (line[$0 - 1].name != nil || words[$0 - 1] == ".")
        }
        return iterates
            ? (
                "jq",
                "stages and paths go through lists without `[]`: users where age > 30 get name, or users each tags"
            ) : nil
    }

    /// A hint for a slip that shows in the tokens before the one that the parser did not expect.
    package static func hint(after earlier: ArraySlice<Token>, at token: Token) -> String? {
        if token.symbol == "*", earlier.last?.symbol == "*" { return "a power is written pow(a, b)" }
        let before = earlier.suffix(4).reversed().map { $0.spelling ?? "" } + ["", "", ""]

        switch (before[0], token.symbol) {
        case ("first", "."), ("last", "."): return "write `\(before[0]) get FIELD`"
        case ("(", "*") where before[1] == "count": return "in `summarize` write count(); as a stage it is `count`"
        case ("count", "(") where !token.followsSpace: return "as a stage it takes no brackets: users count"
        case ("count", "+"), ("count", "-"), ("count", "*"), ("count", "/"), ("count", ">"), ("count", "=="):
            return "a pipeline goes in parentheses here: (users count) \(token.symbol ?? "") …"
        case ("|", "{"): return "write `select`, as in users select name, age"
        case ("=", "~"), ("!", "~"): return "write `matches` for a pattern, or `~` for a substring"
        case (_, "(") where token.followsSpace && earlier.last?.word != nil:
            return "a call has no space before its bracket"
        case (_, "(") where before[1] == ".": return "there are no methods: write lower(name), or name contains \"x\""

        case (_, ",") where before[1] == "limit": return "write skip N limit N"

        case ("]", ":"), (")", ":"): return #"a computed name is a string: {"\(name)": 1}"#
        case ("count", nil) where token.name != nil && token.word?.nearest(among: ["by", "chart", "export"]) == nil:
            return "for groups, write count by \(Names.quoted(token.name ?? ""))"
        default: return nil
        }
    }

    /// A hint for a statement that a line break has ended too early, or too late.
    package static func hint(forLines tokens: ArraySlice<Token>, failingAt offset: Int) -> String? {
        guard let first = tokens.first else { return nil }
        if first.word == "else" { return "`else` goes on the same line as the `}` before it" }
        if first.startsLine, first.range.lowerBound > 0, let word = first.word,
            StageDeclaration.named(word) != nil || Parser.isOperatorWord(word)
        {
            return "to go on with the statement above, indent this line"
        }
        let line = tokens.dropFirst().first { $0.range.lowerBound == offset && $0.startsLine && $0.name != nil }
        let isStage = line?.word?.nearest(among: StageDeclaration.all.map(\.name)) != nil
        return line == nil || isStage ? nil : "this line is indented, so it goes on with the statement above"
    }
}
