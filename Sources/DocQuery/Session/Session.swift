/// Runs statements on one store. It is for one thread at a time, which needs a stack of some megabytes.
package final class Session {
    package let options: SessionOptions
    package let monitor: Monitor
    let catalog: Catalog
    let transactions: Transactions
    unowned let host: any SessionHost
    var format: OutputFormat
    var variables: [String: Variable] = [:]
    /// The scripts that `run` is inside of.
    private var runDepth: Int = 0
    /// The warnings of the current statement, which a loop does not repeat.
    var reported: Set<String> = []
    /// Of the replies that the last `perform` rested on.
    private(set) var latestShortfalls: [Shortfall] = []

    package init(folder: String, options: SessionOptions, monitor: Monitor, host: any SessionHost) throws {
        guard FileStatus(path: folder)?.isFolder == true else { throw Diagnostic("there is no folder \(folder)") }
        self.options = options
        self.monitor = monitor
        self.host = host
        format = options.format
        let workspace = Workspace(folder: Paths.resolved(folder), options: options, monitor: monitor)
        workspace.onLongWait = { [unowned host] in
            host.summarize("waiting for another program that holds the lock on \($0)")
        }
        catalog = Catalog(workspace: workspace)
        transactions = Transactions(catalog: catalog, host: host)
    }

    var workspace: Workspace { catalog.workspace }
    package var isInTransaction: Bool { transactions.isOpen }
    /// In a dry run, whether anything would have changed.
    package var wouldChange: Bool { transactions.wouldChange }

    /// Throws `IncompleteInput` where another line could help, and otherwise a `Diagnostic`.
    package static func parse(_ script: Script) throws -> [Statement] {
        try Parser.parse(script, functions: FunctionDeclaration.signatures)
    }

    /// Parses a script that is all there is.
    package static func parseWhole(_ script: Script) throws -> [Statement] {
        do {
            return try parse(script)
        } catch let incomplete as IncompleteInput {
            throw incomplete.diagnostic
        }
    }

    package func set(_ name: String, to value: Value) {
        variables[name] = Variable(value: value.kept())
    }

    /// Loads the files and URLs that the command line names.
    package func load(_ sources: [(name: String?, place: String)]) throws {
        var taken: [(name: String, location: Address.Location, label: String)] = []
        for (given, place) in sources {
            var (address, stem) = try catalog.address(of: place, clause: nil)
            let name = given ?? stem
            let label =
                if case .url(let request) = address.location { request.url.shown } else { workspace.name(of: place) }
            if let earlier = taken.first(where: { Catalog.matches(name, $0.name) && $0.location != address.location }) {
                throw Diagnostic(
                    "both \(earlier.label) and \(label) would be called `\(name)`",
                    hint: "give each a name of its own: a=\(earlier.label) b=\(label)", kind: .syntax)
            }
            taken.append((name, address.location, label))
            address.memberNames = [name, stem]
            try noteIfMissing(address)
            catalog.load(address, as: name, sharesMembers: given == nil)
        }
    }

    /// Runs a statement at the top of a script. Inside a transaction, a failure takes back just this statement.
    package func run(_ statement: Statement) throws {
        reported = []
        try transactions.guarding { try execute(statement) }
    }

    /// Ends the run: an open transaction is rolled back and is an error, and a dry run prints its diff.
    package func finish() throws {
        try transactions.finish()
    }

    package func rollBack() {
        transactions.abandon()
    }

    func execute(_ statements: [Statement]) throws {
        for statement in statements { try execute(statement) }
    }

    private func execute(_ statement: Statement) throws {
        try monitor.check()
        do {
            try dispatch(statement)
        } catch var error as Diagnostic where error.kind != .cancelled {
            if error.cause == .memory, error.hints.isEmpty { error.hints = [statement.memoryHint] }
            throw error.excerpt == nil ? Diagnostic.placing(error, at: statement.span) : error
        }
    }

    private func dispatch(_ statement: Statement) throws {
        switch statement.kind {
        case .pipeline(let pipeline): try runPipeline(pipeline, of: statement)
        case .bind(let name, let pipeline): variables[name] = try keepResult(of: pipeline, in: statement)
        case .print(let expression):
            let value = try perform(statement, doubtsAreFatal: false) { try $0.value(of: expression) }
            try host.write(Bytes(joining: [value.plainText, Bytes("\n")]))
        case .assert(let condition, let message): try assert(condition, message: message, in: statement)
        case .conditional(let branches, let otherwise):
            let chosen = try perform(statement) { compiler in
                try branches.first { try compiler.value(of: $0.condition).isTrue }
            }
            try execute(chosen?.body ?? otherwise)
        case .loop(let name, let pipeline, let body):
            try loop(name, over: keepResult(of: pipeline, in: statement), body: body)
        case .run(let file):
            try runScript(perform(statement) { try $0.text(of: file, what: "a script's path") }, from: statement)
        case .define, .key, .relate: try declare(statement)
        case .load(let clause): try load(clause, in: statement)
        case .reload(let name): try reload(name, in: statement)
        case .create(let name): try create(name, in: statement)
        case .check(let name): try check(name, in: statement)
        case .begin: try transactions.begin(at: statement.span)
        case .commit: try transactions.commit()
        case .rollback: try transactions.rollback()
        case .undo: try transactions.undo()
        case .migrate(let name, let body, let fingerprint):
            try migrate(name, body: body, fingerprint: fingerprint, in: statement)
        case .index(let field): try index(field, in: statement)
        case .unindex(let field): try unindex(field, in: statement)
        case .explain(let pipeline): try explain(pipeline, in: statement)
        case .download(let url, let file, let overwrites):
            try download(url, to: file, overwrites: overwrites, in: statement)
        case .watch(let pipeline, let interval):
            try Watcher(session: self, statement: statement, pipeline: pipeline).run(interval: interval)
        case .output(let newFormat): format = newFormat
        case .help(let topic): try show(Value(Help.text(on: topic, width: options.textWidth())), as: .text)
        case .exit(let status): throw ExitRequest(status: try exitStatus(status, in: statement))
        }
    }

    /// Does the part of a statement that reads or writes collections. `finish` runs once nothing can fail it any more.
    func perform<Result>(
        _ statement: Statement, writes: Bool = false, doubtsAreFatal: Bool = true, finish: () throws -> Void = {},
        _ body: (Compiler) throws -> Result
    ) throws -> Result {
        var warnings: [Diagnostic] = []
        func deliverWarnings() {
            for warning in warnings where reported.insert("\(warning.span?.range ?? 0..<0) \(warning.message)").inserted
            {
                host.warn(warning)
            }
        }
        do {
            let result = try transactions.perform(statement, writes: writes) {
                let context = Context(
                    catalog: catalog, variables: variables, expressions: statement.expressions,
                    checksWholeFiles: writes || transactions.isOpen)
                defer { context.close() }
                context.forgetShortfalls()
                let outcome = Swift.Result { try body(Compiler(context)) }
                // Whoever leaves early has still seen a part of the answer.
                if case .failure(let error) = outcome, !(error is ReaderGone) { throw error }
                try context.settleDoubts(isFatal: doubtsAreFatal)
                try workspace.requireIntact()
                warnings = context.allWarnings
                latestShortfalls = context.shortfalls
                if options.failsOnWarning, let first = warnings.first { throw first.asFailure }
                return try outcome.get()
            }
            try finish()
            deliverWarnings()
            return result
        } catch let gone as ReaderGone {
            deliverWarnings()
            throw gone
        }
    }

    /// Prints a value that a statement has made.
    func show(_ value: Value, as form: ResultForm) throws {
        let sink = host.makeSink(format: format, holdsBack: false)
        try sink.start(form)
        for row in form == .list ? value.asList : [value] { try sink.push(row) }
        try sink.finish()
    }

    // MARK: Control

    private func assert(_ condition: Expression, message: Expression?, in statement: Statement) throws {
        let failure = try perform(statement) { compiler -> String? in
            guard try !compiler.value(of: condition).isTrue else { return nil }
            return "assertion failed"
                + (try message.map { ": " + (try compiler.value(of: $0).plainText.string.clipped(to: 1000)) } ?? "")
        }
        if let failure { throw Diagnostic(failure, at: condition.span) }
    }

    private func loop(_ name: String, over list: Variable, body: [Statement]) throws {
        let earlier = variables[name]
        defer { variables[name] = earlier }
        for element in list.value.asList {
            variables[name] = Variable(value: element, origin: list.origin, shortfalls: list.shortfalls)
            try execute(body)
        }
    }

    private func runScript(_ path: String, from statement: Statement) throws {
        guard runDepth < 32 else {
            throw Diagnostic("scripts run one another more than 32 deep", hint: "does \(path) run itself?")
        }
        // The store comes first, as for every other path; then the folder of the script that says `run`.
        let places = [workspace.folder, statement.span.script.folder].compactMap { $0.map { Paths.join($0, path) } }
        let script = try Script.read(
            path: places.first { FileStatus(path: $0) != nil } ?? places[0], name: path, monitor: monitor)
        runDepth += 1
        defer { runDepth -= 1 }
        let statements: [Statement]
        do {
            statements = try Self.parseWhole(script)
        } catch let diagnostic as Diagnostic {
            // Earlier statements have run, so this is a failure and no longer a syntax error.
            throw diagnostic.asFailure
        }
        try execute(statements)
    }

    private func exitStatus(_ expression: Expression?, in statement: Statement) throws -> Int32 {
        guard let expression else { return 0 }
        let value = try perform(statement) { try $0.value(of: expression) }
        guard let status = value.wholeNumber, (0...255).contains(status) else {
            throw Diagnostic(
                "an exit status is a whole number from 0 to 255, not \(value.described)", at: expression.span)
        }
        return Int32(status)
    }
}
