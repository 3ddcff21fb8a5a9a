import DocCore
import DocEngine
import DocFiles
import DocSource
import DocTools

/// What `--generate` prints: the files that `make install` puts beside the binary, and the set-up for Git. They are made from the declarations.
enum GeneratedFile: String, CaseIterable {
    case man, bash, zsh, fish, git

    var text: String {
        let lines =
            switch self {
            case .man: Self.manPage
            case .bash: Self.bashCompletion
            case .zsh: Self.zshCompletion
            case .fish: Self.fishCompletion
            case .git: Self.gitSetup
            }
        return lines.joined(separator: "\n") + "\n"
    }

    /// What to add to a repository for `--merge`.
    private static var gitSetup: [String] {
        ["# In .gitattributes:"]
            + FileFormat.all.filter { $0.isEditable && $0.isFoundByName }.flatMap(\.endings).map {
                "*.\($0) merge=docshell"
            }
            + [
                "", "# Once in each clone, or with --global:",
                #"git config merge.docshell.name "merge data files by key""#,
                #"git config merge.docshell.driver "docshell --merge %O %A %B %P""#,
            ]
    }

    private static func roff(_ text: String) -> String {
        let replacements = [
            ("\\", "\\e"), ("-", "\\-"), ("'", "\\(aq"), ("`", "\\(ga"), ("^", "\\(ha"), ("~", "\\(ti"), ("…", "..."),
        ]
        return "\\&" + replacements.reduce(text) { $0.substituting($1.0, with: $1.1) }
    }

    private static var manPage: [String] {
        func entry(_ label: String, _ text: String) -> [String] { [".TP", "\\fB\(roff(label))\\fR", roff(text)] }
        var lines = [
            ".TH DOCSHELL 1 \"\" \"docshell \(version)\"", ".SH NAME", "docshell \\- \(Usage.purpose)", ".SH SYNOPSIS",
        ]
        lines += Usage.forms.flatMap(entry)
        lines += [".SH DESCRIPTION", roff(Usage.sources), ".SH OPTIONS"]
        lines += Option.all.flatMap { entry($0.usage, $0.summary) }
        lines += [".SH LANGUAGE", "A query is a collection and then stages."]
        lines += Subject.all.flatMap { entry($0.name, $0.summary) }
        for (title, topics) in Help.sections {
            lines += [".SS \(title)"] + topics.flatMap { entry($0.usage, $0.summary) }
        }
        lines += [".SH EXIT STATUS", roff(Usage.statuses), ".SH FILES"]
        lines += entry("store.dsh", "Keys, relations and computed fields of the store, read at start.")
        lines += entry("$XDG_STATE_HOME/docshell", "The prompt's history, and what undo needs.")
        lines += entry("$XDG_CACHE_HOME/docshell", "Indexes, and cached replies.")
        return lines + [".SH EXAMPLES", ".nf"] + Usage.examples.map(roff) + [".fi"]
    }

    private static var bashCompletion: [String] {
        let cases = Option.all.filter { !$0.values.isEmpty }.map { option in
            "        \(option.names.joined(separator: "|"))) COMPREPLY=($(compgen -W '\(option.choices.joined(separator: " "))' -- \"$word\")); return ;;"
        }
        return ["_docshell() {", "    local word=${COMP_WORDS[COMP_CWORD]}", "    case ${COMP_WORDS[COMP_CWORD-1]} in"]
            + cases + [
                "    esac",
                "    [[ $word == -* ]] && COMPREPLY=($(compgen -W '\(Option.all.flatMap(\.names).joined(separator: " "))' -- \"$word\"))",
                "}", "complete -o default -F _docshell docshell",
            ]
    }

    private static var zshCompletion: [String] {
        let specifications = Option.all.flatMap { option in
            let values = option.values.map {
                ":\($0):" + (option.choices.isEmpty ? " " : "(\(option.choices.joined(separator: " ")))")
            }
            return option.names.map { "    '*\($0)[\(option.summary)]\(values.joined())' \\" }
        }
        return ["#compdef docshell", "_arguments \\"] + specifications + ["    '*:source:_files'"]
    }

    private static var fishCompletion: [String] {
        Option.all.map { option in
            var words = ["complete -c docshell", "-d '\(option.summary)'"]
            if let short = option.short { words.append("-s \(short.dropFirst())") }
            if let long = option.long { words.append("-l \(long.dropFirst(2))") }
            if !option.values.isEmpty { words.append("-x -a '\(option.choices.joined(separator: " "))'") }
            return words.joined(separator: " ")
        }
    }
}
