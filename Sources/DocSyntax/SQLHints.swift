import DocBase
import DocCore

/// Turns a line of SQL into docshell's words, for a hint. It gives nothing where it might give something wrong.
struct SQLHints {
    private let line: [Token]
    private let script: Script
    private let words: [String]

    init(_ line: [Token], in script: Script) {
        self.line = line
        self.script = script
        words = line.map { $0.spelling?.lowercased() ?? "" }
    }

    /// Nil if the line is not SQL.
    var hint: String? {
        let end = line.count
        if words[0] == "select", let from = words.firstIndex(of: "from"), from + 1 < end {
            return hintForSelect(from: from)
        }
        if words.starts(with: ["insert", "into"]), end > 2 { return written(text(2..<3), "insert {name: \"…\"}") }
        if words.starts(with: ["delete", "from"]), end > 2 {
            return written(text(2..<end), end > 3 ? "delete" : "delete all")
        }
        guard words[0] == "update", end > 3, words[2] == "set" else { return nil }
        let filter = words[3...].firstIndex(of: "where") ?? end
        return written(text(1..<2), text(filter..<end), "update", text(3..<filter))
    }

    private func written(_ parts: String...) -> String {
        let untranslated = ["join": "… join C on a == C.b", "having": "… summarize n: count() by FIELD where n > 1"]
        return words.lazy.compactMap { untranslated[$0] }.first.map {
            "start with the collection's name, and go on in stages: " + $0
        }
            ?? "in docshell: " + parts.filter { !$0.isEmpty }.joined(separator: " ")
    }

    private func hintForSelect(from: Int) -> String {
        if words.contains("group") {
            return written(text(from + 1..<from + 2), "summarize n: count(), total: sum(FIELD) by FIELD")
        }
        let rest = text(from + 1..<line.count)
        guard from > 4, words[2] == "(", words[from - 1] == ")", Aggregate(rawValue: words[1]) != nil else {
            let columns = text(1..<from)
            return written(rest, columns == "*" ? "" : words[1] == "distinct" ? columns : "select \(columns)")
        }
        let argument = text(3..<from - 1)
        guard !words[3..<from - 1].contains(")") else {
            return written(rest, "summarize", text(1..<from).substituting("(*)", with: "()"))
        }
        guard Aggregate(rawValue: words[1]).map([Aggregate.count, .sum, .avg, .median, .min, .max].contains) == true
        else {
            return written(rest, "summarize", text(1..<from))
        }
        guard words[1] == "count" else { return written(rest, words[1], argument) }
        return written(
            rest,
            words[3] == "distinct" ? argument : words[3] == "*" || words[3].isEmpty ? "" : "where \(argument) != null",
            "count")
    }

    private func text(_ range: Range<Int>) -> String {
        var (text, index) = ("", range.lowerBound)
        var closesList = false
        while index < range.upperBound {
            var (word, length) = respelled(at: index, before: range.upperBound)
            if words[index] == "(", index > 0, words[index - 1] == "in" { (word, closesList) = ("[", true) }
            if words[index] == ")", closesList { (word, closesList) = ("]", false) }
            text += (index > range.lowerBound && line[index].followsSpace ? " " : "") + word
            index += length
        }
        return text.clipped(to: 120)
    }

    /// The docshell for the tokens from there, and how many they are.
    private func respelled(at index: Int, before end: Int) -> (String, Int) {
        let (word, next) = (words[index], index + 1 < end ? words[index + 1] : "")
        if word == "order", next == "by" { return ("sort", 2) }
        if word == "is" { return next == "not" ? ("!=", 2) : ("==", 1) }
        if word == "like", index + 1 < end, let pattern = line[index + 1].plainString?.string {
            let core = pattern.substituting("%", with: "")
            let tests = ["%\(core)%": "~", "\(core)%": "startswith", "%\(core)": "endswith", core: "=="]
            return (tests[pattern].map { "\($0) \(Value(core).brief)" } ?? "matches \"…\"", 2)
        }
        let isKeyword = [
            "where", "and", "or", "not", "in", "limit", "asc", "desc", "null", "distinct", "as", "between",
        ].contains(word)
        return (["offset": "skip", "<>": "!="][word] ?? (isKeyword ? word : script.shownText(line[index].range)), 1)
    }
}
