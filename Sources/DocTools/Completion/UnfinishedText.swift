import DocBase
import DocCore

/// A statement as far as it has been typed, cut before the word or string that the cursor is in.
struct UnfinishedText {
    let before: String
    /// With its opening quote, backtick, or `$`.
    let typed: String
    /// What would close the interpolations that are open.
    let closers: String

    /// Nil inside a comment.
    init?(_ text: String) {
        let scalars = Array(text.unicodeScalars)
        var open: [(mark: Unicode.Scalar, start: Int)] = []
        var index = 0
        while index < scalars.count {
            let (scalar, mark) = (scalars[index], open.last?.mark ?? "(")
            if mark == "#" ? scalar == "\n" : scalar == (mark == "(" ? ")" : mark) {
                _ = open.popLast()
            } else if mark == "(", "(\"'`#".unicodeScalars.contains(scalar) {
                open.append((scalar, index))
            } else if scalar == "\\", mark == "\"" || mark == "'" {
                index += 1
                if mark == "\"", index < scalars.count, scalars[index] == "(" { open.append(("(", index)) }
            }
            index += 1
        }
        var start = scalars.count
        if let last = open.last, last.mark != "(" {
            guard last.mark != "#" else { return nil }
            start = open.removeLast().start
        } else {
            while start > 0, Names.isNameCharacter(scalars[start - 1], isFirst: false) { start -= 1 }
            if start > 0, scalars[start - 1] == "$" { start -= 1 }
        }
        before = String(String.UnicodeScalarView(scalars[..<start]))
        typed = String(String.UnicodeScalarView(scalars[start...]))
        closers = open.reversed().map { $0.mark == "(" ? ")" : String($0.mark) }.joined()
    }

    var isString: Bool { typed.hasPrefix("\"") || typed.hasPrefix("'") }

    /// Whether a word comes before it that takes a file's path.
    var namesFile: Bool {
        let words = before.split { !$0.isLetter }
        return isString && before.last == " "
            && (["load", "from", "export", "run"].contains(words.last)
                || (words.last == "to" && words.contains("download")))
    }
}
