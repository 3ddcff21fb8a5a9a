import DocCore
import DocEngine
import DocOutput
import DocTools

/// The words of `--help`, which the man page shares.
enum Usage {
    static let purpose: String = "query and edit JSON files as a database"

    static let forms: [(call: String, meaning: String)] = [
        ("docshell [OPTIONS] [SOURCE...]", "the doc> prompt, or a script on standard input"),
        ("docshell [OPTIONS] [SOURCE...] -e TEXT", "run statements"),
        ("docshell [OPTIONS] [SOURCE...] SCRIPT", "run a .dsh or #! file"),
        ("docshell [OPTIONS] [SOURCE...] --serve PORT", "serve them over HTTP"),
    ]

    static let sources: String =
        "A SOURCE is a file, a URL, a database (a SQLite file, postgres://… or mongodb://…), any of those after NAME=, "
        + "or a folder. The JSON files of that folder, or else of the "
        + "current one, are collections by their names. With -e or a script, the collection `input` is standard input."

    static let statuses: String =
        "The exit status is 1 when a statement fails, 2 for a wrong call or a syntax error, 130 on Ctrl-C, and 141 "
        + "when the output's reader has gone."

    static let examples: [String] = [
        "docshell -e 'users where isActive sort registered'",
        "docshell db.json -o csv -e 'posts select title, authorId->name'",
        "docshell --dry-run -e 'users where id == 7 update age += 1'",
        "docshell -e 'help'",
    ]

    static var text: String {
        func rows(_ pairs: [(String, String)]) -> String {
            let indent = (pairs.map(\.0.count).max() ?? 0) + 4
            return pairs.map { label, meaning in
                Display.padded("  " + label, to: indent) + Help.paragraph(meaning, indent: indent, width: 80).trimmed
            }.joined(separator: "\n")
        }
        return [
            "docshell: \(purpose)", "Usage:\n" + rows(forms), Help.paragraph(sources, width: 80),
            "Options:\n" + rows(Option.all.map { ($0.usage, $0.summary) }),
            (["Examples:"] + examples).joined(separator: "\n  "), Help.paragraph(statuses, width: 80),
        ].joined(separator: "\n\n") + "\n"
    }
}
