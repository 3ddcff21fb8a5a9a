import DocBase
import DocCore
import DocServer
import DocSource
import DocSyntax
import DocTerminal

/// The one declaration of a command-line option. `--help`, the man page and the completions come from it.
struct Option: Sendable {
    let long: String?
    let short: String?
    /// What its values are called.
    let values: [String]
    let summary: String
    /// The words that its value may be, where they are few.
    let choices: [String]
    let needsServer: Bool
    let apply: @Sendable (inout Invocation, [String]) throws -> Void

    /// `usage` is such as `-o --output FORMAT`.
    private init(
        _ usage: String, _ summary: String, choices: [String] = [], needsServer: Bool = false,
        apply: @escaping @Sendable (inout Invocation, [String]) throws -> Void
    ) {
        let words = usage.parts(separatedBy: " ")
        long = words.first { $0.hasPrefix("--") }
        short = words.first { $0.hasPrefix("-") && !$0.hasPrefix("--") }
        values = words.filter { !$0.hasPrefix("-") }
        self.summary = summary
        self.choices = choices
        self.needsServer = needsServer
        self.apply = apply
    }

    var names: [String] { [short, long].compactMap { $0 } }
    var usage: String { ([names.joined(separator: ", ")] + values).joined(separator: " ") }

    static let all: [Option] = [
        .init("-e TEXT", "run these statements; may repeat") { $0.texts.append($1[0]) },
        .init(
            "-o --output FORMAT",
            "table (the default on a terminal), json (elsewhere), jsonl, raw, csv, tsv, markdown, yaml or toml",
            choices: OutputFormat.allCases.map { $0.rawValue }
        ) {
            $0.format = OutputFormat(rawValue: $1[0])
        },
        .init("-r", "the same as -o raw") { call, _ in call.format = .raw },
        .init(
            "--input-format NAME",
            "the format of standard input, as an ending: json (the default), jsonl, csv, csv.gz …"
        ) { call, values in
            try Reading(format: values[0]).requireSense(for: "")
            call.options.inputFormat = values[0]
        },
        .init("--lenient", "pass over the lines of standard input that are not JSON") { call, _ in
            call.options.isLenient = true
        },
        .init("--arg NAME TEXT", "set the variable NAME to a string") { try $0.bind($1[0], to: Value($1[1])) },
        .init("--argjson NAME JSON", "set the variable NAME to a JSON value") {
            try $0.bind($1[0], to: Value(parsing: Bytes($1[1]), name: "--argjson \($1[0])"))
        },
        .init("--dry-run", "write nothing, and print the edits as a unified diff") { call, _ in
            call.options.isDryRun = true
        },
        .init("--exit-code", "with --dry-run, exit 1 if anything would change") { call, _ in call.exitsOnChange = true
        },
        .init("--fail-on-warning", "make a warning fail its statement") { call, _ in call.options.failsOnWarning = true
        },
        .init("--read-only", "make any write an error") { call, _ in call.options.isReadOnly = true },
        .init("--strict", "accept only RFC 8259 JSON in UTF-8") { call, _ in call.options.isStrict = true },
        .init("--offline", "answer URLs from the cache alone") { call, _ in call.options.isOffline = true },
        .init("--timeout SECONDS", "bound connecting and each stall; 30 by default") { call, values in
            guard let seconds = Double(values[0]), seconds > 0, seconds.isFinite else {
                throw Diagnostic("--timeout needs a number of seconds above 0, not `\(values[0])`")
            }
            (call.options.timeout, call.options.lockTimeout) = (min(seconds, 1e6), min(seconds, 1e6))
        },
        .init("--memory SIZE", "what a statement may hold, such as 256MB or 2GB; past it, work spills to $TMPDIR") {
            call, values in
            let number = values[0].prefix { $0.isNumber || $0 == "." }
            let unit = values[0].dropFirst(number.count).uppercased().filter { $0 != " " && $0 != "I" }
            let shift = ["M": 20, "MB": 20, "G": 30, "GB": 30, "T": 40, "TB": 40][unit]
            guard let shift, let size = Double(number).map({ $0 * Double(1 << shift) }), size >= 0x1p20, size < 0x1p60
            else {
                throw Diagnostic("--memory needs a size from 1MB on, such as 256MB or 2GB, not `\(values[0])`")
            }
            call.memory = Int(size)
        },
        .init("--no-push-down", "fetch whole tables from a database, and do all the work here") { call, _ in
            call.options.rules.removeAll { $0 == .pushDown }
        },
        .init("--serve [HOST:]PORT", "serve the collections over HTTP, as json-server does; port 0 picks a free one") {
            try $0.server.listen(on: $1[0])
            $0.serves = true
        },
        .init(
            "--dialect VERSION", "with --serve, go by json-server 0.17 (the default) or 1",
            choices: ServerOptions.Dialect.allCases.map { $0.rawValue }, needsServer: true
        ) { $0.server.dialect = ServerOptions.Dialect(rawValue: $1[0]) ?? .classic },
        .init("--delay MS", "with --serve, hold each reply back that long", needsServer: true) { call, values in
            guard let delay = Int(values[0]), ServerOptions.delays.contains(delay) else {
                throw Diagnostic("--delay needs a number of milliseconds up to 600000, not `\(values[0])`")
            }
            call.server.delay = delay
        },
        .init("--routes FILE", "with --serve, rewrite paths by the rules in that JSON file", needsServer: true) {
            $0.server.routesPath = $1[0]
        },
        .init("--allow-origin ORIGIN", "with --serve, let pages from there in; may repeat", needsServer: true) {
            $0.server.allowedOrigins.append($1[0])
        },
        .init(
            "--merge BASE OURS THEIRS",
            "as a merge driver for Git, merge THEIRS into OURS; a fourth name gives the format"
        ) { $0.mergedPaths = $1 },
        .init("-q --quiet", "leave out summaries, progress and the server's log") { call, _ in call.isQuiet = true },
        .init("--color WHEN", "auto, always or never; auto honours NO_COLOR", choices: ["auto", "always", "never"]) {
            $0.color = ColorChoice(rawValue: $1[0]) ?? .auto
        },
        .init("--csv-headless", "print CSV and TSV with no header, and each list as a row") { call, _ in
            call.isHeadless = true
        },
        .init("--csv-verbatim", "neither guard cells that look like formulas, nor take the guard off") { call, _ in
            call.options.isVerbatim = true
        },
        .init(
            "--generate FILE", "print the man page, completions for bash, zsh or fish, or the set-up for git",
            choices: GeneratedFile.allCases.map { $0.rawValue }
        ) {
            $0.answer = GeneratedFile(rawValue: $1[0])?.text
        },
        .init("-h --help", "print this help") { call, _ in call.answer = Usage.text },
        .init("--version", "print the version") { call, _ in call.answer = "docshell \(version)\n" },
    ]
}
