/// The docshell spellings of what people bring from SQL, jq and MongoDB. They serve as hints on syntax errors.
enum Habits {
    private static let words: [String: String] = [
        "order": "write `sort`, as in sort age desc", "sort_by": "write `sort`, as in sort age desc",
        "orderby": "write `sort`, as in sort age desc", "group_by": "write `group`, as in group city",
        "offset": "write `skip N`", "top": "write `limit N`", "take": "write `limit N`", "head": "write `limit N`",
        "having": "write `where` after the grouping: count by city where count > 1",
        "join": "references resolve by themselves: posts select title, userId->name",
        "like": "write `~`, `startswith`, `endswith` or `matches`", "ilike": "write `~`, which ignores case",
        "is": "write `== null` or `!= null`", "between": "write both comparisons: age >= 20 and age <= 30",
        "as": "a name comes first, with a colon: select years: age", "set": "write `update`, as in update age = 30",
        "map": "write `get E` or `select …`, which apply to each document", "length": "write `count`",
        "unique": "write `distinct E`", "unique_by": "write `distinct by E`",
        "find": "write `where`, as in users where age > 30",
        "keys": "`keys` is a function: get keys(this)", "reverse": "write `sort position() desc`",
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
        "unique": "distinct(list)", "strftime": "format(date, pattern)", "mean": "avg(list)", "average": "avg(list)",
        "select": "users where E", "map": "users get E", "sort": "(list sort this)", "exists": "has(field)",
    ]

    static func hint(forFunction name: String) -> String? {
        functions[name.lowercased()].map { "write \($0)" }
    }

    /// A hint for a token that the parser did not expect.
    static func hint(for token: Token, before next: Token) -> String? {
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
        case "*": return "a pipeline gives whole documents unless it has `select`; to count them, write `count`"
        case "<>": return "write `!=`"
        case "=": return "write `==`"
        case "/": return "a comment starts with `#`, and a default is written a ?? b"
        case "?": return "a missing field is null without `?`; for a choice write if(condition, a, b)"
        case "&": return "write `and`"
        default: return nil
        }
    }

    /// A whole statement in docshell's words, if it is recognisably SQL, jq or MongoDB.
    static func translation(of line: [Token], in script: Script) -> String? {
        let words = line.map { $0.spelling?.lowercased() ?? "" }
        func text(_ range: Range<Int>) -> String { respell(line[range], in: script) }
        func written(_ parts: String...) -> String {
            "in docshell: " + parts.filter { !$0.isEmpty }.joined(separator: " ")
        }
        let end = line.count
        if words[0] == "select", let from = words.firstIndex(of: "from"), from + 1 < end {
            let columns = text(1..<from)
            if words.contains("group") {
                return written(text(from + 1..<from + 2), "count by FIELD (or sum E by FIELD, or group FIELD)")
            }
            let ending =
                columns == "*"
                ? "" : words[1] == "count" ? "count" : words[1] == "distinct" ? columns : "select \(columns)"
            return written(text(from + 1..<end), ending)
        }
        if words.starts(with: ["insert", "into"]), end > 2 { return written(text(2..<3), "insert {name: \"…\"}") }
        if words.starts(with: ["delete", "from"]), end > 2 {
            return written(text(2..<end), end > 3 ? "delete" : "delete all")
        }
        if words[0] == "update", end > 3, words[2] == "set" {
            let filter = words[3...].firstIndex(of: "where") ?? end
            return written(text(1..<2), text(filter..<end), "update", text(3..<filter))
        }
        if words.starts(with: ["show"]) || words.starts(with: ["\\", "d"]) || words.starts(with: [".", "tables"]) {
            return written("collections")
        }
        if words.starts(with: ["db", "."]), end > 4, words[4].hasPrefix("find") {
            return written(text(2..<3), "where age > 30")
        }
        if let select = words.indices.first(where: { words[$0...].starts(with: ["select", "(", "."]) }),
            let close = words[select...].firstIndex(of: ")")
        {
            let condition = line[select + 2..<close].filter {
                $0.symbol != "." || !($0.followsSpace || $0.range == line[select + 2].range)
            }
            return written(
                line[0].name.flatMap { select == 0 || $0 == "map" ? nil : $0 } ?? "COLLECTION", "where",
                respell(condition[...], in: script, spacesNames: true))
        }
        if words.indices.contains(where: {
            words[$0...].starts(with: ["[", "]"]) && $0 > 0 && !line[$0].followsSpace
                && (line[$0 - 1].name != nil || words[$0 - 1] == ".")
        }) {
            return "stages and paths go through lists without `[]`: users where age > 30 get name, or users each tags"
        }
        return nil
    }

    private static func respell(_ tokens: ArraySlice<Token>, in script: Script, spacesNames: Bool = false) -> String {
        var text = ""
        var previous: Token?
        for token in tokens {
            defer { previous = token }
            let lower = token.spelling?.lowercased() ?? ""
            if lower == "by", previous?.word?.lowercased() == "order" { continue }
            let isKeyword = ["where", "and", "or", "not", "in", "limit", "asc", "desc", "null", "distinct"].contains(
                lower)
            let replacement = ["order": "sort", "offset": "skip", "<>": "!=", "like": "~", "is": "=="][lower]
            if previous != nil, token.followsSpace || (spacesNames && previous?.symbol != "." && token.name != nil) {
                text += " "
            }
            text += replacement ?? (isKeyword ? lower : script.shownText(token.range))
        }
        return text.clipped(to: 120)
    }
}
