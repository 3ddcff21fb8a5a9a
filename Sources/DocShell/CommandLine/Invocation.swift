import DocBase
import DocCore
import DocFiles
import DocHTTP
import DocLibc
import DocMongo
import DocPostgres
import DocSQLite
import DocServer
import DocSource
import DocSyntax
import DocTerminal

/// What the command line asks for.
struct Invocation {
    var options: SessionOptions = .withDrivers
    var format: OutputFormat?
    var color: ColorChoice = .auto
    var isQuiet: Bool = false
    var isHeadless: Bool = false
    /// In bytes.
    var memory: Int?
    var exitsOnChange: Bool = false
    var serves: Bool = false
    var server: ServerOptions = ServerOptions()
    /// One that was given, and has a meaning only with `--serve`.
    private var serverOption: String?
    /// The statements given with `-e`.
    var texts: [String] = []
    /// Those of `--merge`.
    var mergedPaths: [String] = []
    /// What to print instead of running anything.
    var answer: String?
    private(set) var scriptPath: String?
    private(set) var store: String?
    private(set) var sources: [(name: String?, place: String)] = []
    private(set) var variables: [(name: String, value: Value)] = []

    init() {}

    /// Its errors are all of the kind `.syntax`.
    init(arguments: [String]) throws {
        var remaining = arguments[...]
        do {
            while let argument = remaining.popFirst(), answer == nil {
                if mergedPaths.count == 3, remaining.isEmpty,
                    !Option.all.contains(where: { $0.names.contains(argument) })
                {
                    mergedPaths.append(argument)
                } else if argument == "--" {
                    while let operand = remaining.popFirst() { try take(operand: operand) }
                } else if argument.hasPrefix("-"), argument != "-" {
                    try take(option: argument, from: &remaining)
                } else {
                    try take(operand: argument)
                }
            }
            if let scriptPath, !texts.isEmpty {
                throw Diagnostic(
                    "give either -e or the script \(scriptPath), not both", hint: "a statement can `run` a script")
            }
            if !mergedPaths.isEmpty,
                !sources.isEmpty || !texts.isEmpty || options.isDryRun || options.isReadOnly || serves
            {
                throw Diagnostic("--merge takes only BASE OURS THEIRS and a name, and writes OURS")
            }
            if exitsOnChange, !options.isDryRun { throw Diagnostic("--exit-code goes with --dry-run") }
            if let serverOption, !serves { throw Diagnostic("\(serverOption) goes with --serve") }
            if serves, scriptPath != nil || !texts.isEmpty || options.isDryRun {
                throw Diagnostic(
                    "--serve takes neither statements nor --dry-run",
                    hint: "declare keys and relations in store.dsh; --read-only refuses writes")
            }
        } catch var diagnostic as Diagnostic {
            diagnostic.kind = .syntax
            if diagnostic.excerpt != nil {
                diagnostic.message = diagnostic.message.substituting("the file", with: "the value")
            }
            throw diagnostic
        }
    }

    /// Swift's own list would replace bytes that are not UTF-8, and a statement could then store that.
    static func processArguments() throws -> [String] {
        try (1..<max(1, Int(CommandLine.argc))).map { index in
            guard let argument = CommandLine.unsafeArgv[index].flatMap({ String(validatingCString: $0) }) else {
                throw Diagnostic("argument \(index) is not UTF-8", kind: .syntax)
            }
            return argument
        }
    }

    mutating func bind(_ name: String, to value: Value) throws {
        let name = name.hasPrefix("$") ? String(name.dropFirst()) : name
        guard Names.isVariable(name) else {
            throw Diagnostic("`\(name)` cannot be a variable's name", hint: "use letters, digits and `_`")
        }
        variables.append((name, value))
    }

    /// Takes `--name`, `--name=value`, `-x`, `-xvalue` or `-xy`.
    private mutating func take(option argument: String, from remaining: inout ArraySlice<String>) throws {
        let isLong = argument.hasPrefix("--")
        let name = isLong ? argument.parts(separatedBy: "=")[0] : String(argument.unicodeScalars.prefix(2))
        let rest = String(argument.unicodeScalars.dropFirst(name.unicodeScalars.count + (isLong ? 1 : 0)))
        guard let option = Option.all.first(where: { $0.names.contains(name) }) else {
            let near = name.nearest(among: Option.all.compactMap(\.long)).map { "did you mean \($0)?" }
            throw Diagnostic("there is no option \(name)", hint: near ?? "--help lists the options")
        }
        if name != argument {
            guard !isLong || !option.values.isEmpty else { throw Diagnostic("\(name) takes no value") }
            remaining.insert(option.values.isEmpty ? "-" + rest : rest, at: remaining.startIndex)
        }
        let values = Array(remaining.prefix(option.values.count))
        guard values.count == option.values.count else { throw Diagnostic("\(name) needs \(option.values.listed())") }
        remaining.removeFirst(values.count)
        if !option.choices.isEmpty, !option.choices.contains(values[0]) {
            throw Diagnostic("\(name) takes \(option.choices.listed("or")), not `\(values[0])`")
        }
        if option.needsServer { serverOption = name }
        try option.apply(&self, values)
    }

    private mutating func take(operand: String) throws {
        // `input` is standard input already.
        guard operand != "-" else { return }
        let status = FileStatus(path: operand)
        let parts = operand.parts(separatedBy: "=")
        if status == nil, parts.count > 1, !parts[0].isEmpty, !parts[0].includes("/") {
            sources.append((parts[0], Self.place(parts.dropFirst().joined(separator: "="))))
        } else if status == nil, operand.includes("://") {
            sources.append((nil, operand))
        } else if status?.isFolder == true {
            if let store { throw Diagnostic("there can be one store, and both \(store) and \(operand) are folders") }
            store = operand
        } else if Paths.suffix(of: operand) == "dsh" || (status?.isRegular == true && Script.hasShebang(path: operand))
        {
            if let scriptPath {
                throw Diagnostic(
                    "there can be one script, and both \(scriptPath) and \(operand) are scripts",
                    hint: "a script can `run` another")
            }
            guard status != nil else { throw Diagnostic("cannot read \(operand): no such file") }
            scriptPath = operand
        } else if status != nil || FileEnding(of: operand).isReadable || SQLiteDriver.address(of: operand) != nil {
            sources.append((nil, Self.place(operand)))
        } else {
            throw Diagnostic(
                "there is no file or folder `\(operand.clipped(to: 80))`",
                hint: "statements go after -e: docshell -e 'users count'")
        }
    }

    /// On the command line a path is relative to the current folder, and not to the store.
    private static func place(_ text: String) -> String {
        text.includes("://") ? text : text == "-" ? "/dev/stdin" : Paths.join(Paths.resolved("."), text)
    }
}

extension SessionOptions {
    /// A new driver is registered here. The library has only the one for URLs.
    fileprivate static var withDrivers: SessionOptions {
        var options = SessionOptions()
        options.drivers = [HTTPDriver.self]
        options.databaseDrivers = [SQLiteDriver.self, PostgresDriver.self, MongoDriver.self]
        return options
    }
}
