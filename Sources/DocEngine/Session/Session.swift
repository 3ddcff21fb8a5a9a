import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// Runs statements on one store. It is for one thread at a time, which needs a stack of some megabytes.
package final class Session {
    package let options: SessionOptions
    package let monitor: Monitor
    package let catalog: Catalog
    package let transactions: Transactions
    unowned let host: any SessionHost
    package var format: OutputFormat
    package var variables: [String: Variable] = [:]
    /// Whether a statement may follow that makes a loaded file.
    package var mayCreateLoadedFiles: Bool = true
    package var showsPreviews: Bool = true
    var ignoresDoubts: Bool = false
    /// The scripts that `run` is inside of.
    var runDepth: Int = 0
    var loopDepth: Int = 0
    /// The warnings of the current statement, which a loop does not repeat.
    package var reported: Set<String> = []
    /// Each is given once in a run.
    private var notes: Set<String> = []
    /// Of the replies that the heads of the enclosing `if` and `for` rested on.
    var enclosingShortfalls: [Shortfall] = []
    /// Of the replies that the last `perform` rested on.
    private(set) var latestShortfalls: [Shortfall] = []

    package init(folder: String, options: SessionOptions, monitor: Monitor, host: any SessionHost) throws {
        guard options.isInMemory || FileStatus(path: folder)?.isFolder == true else {
            throw Diagnostic("there is no folder \(folder)")
        }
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

    package var workspace: Workspace { catalog.workspace }
    package var isInTransaction: Bool { transactions.isOpen }
    /// In a dry run, whether anything would have changed.
    package var wouldChange: Bool { transactions.dryRun.wouldChange }

    /// Throws `IncompleteInput` where another line could help, and otherwise a `Diagnostic`. `earlier` are the
    /// statements that will have run by then.
    package func parse(_ script: Script, after earlier: [Statement] = []) throws -> [Statement] {
        let all = earlier.flatMap(\.withDescendants).map(\.kind)
        let defined = all.compactMap { if case .function(let function) = $0 { function } else { nil } }
        return try Parser.parse(
            script, functions: catalog.functions + defined, allowsPipedStart: options.hasPipedInput,
            followsRun: all.contains { if case .run = $0 { true } else { false } }, namesFile: catalog.namesFile)
    }

    /// For a look at statements before there is a session to run them. Functions that a script has defined are let pass.
    package static func parseAlone(_ text: String) throws -> [Statement] {
        try Parser.parse(
            Script(name: "statements", text: text), functions: FunctionDeclaration.signatures, allowsPipedStart: false,
            followsRun: true)
    }

    /// Parses scripts that are all there is, and are to run in turn.
    package func parseWhole(_ scripts: [Script]) throws -> [Statement] {
        do {
            return try scripts.reduce(into: []) { $0 += try parse($1, after: $0) }
        } catch let incomplete as IncompleteInput {
            throw incomplete.diagnostic
        }
    }

    /// Makes `input` what has been read from a pipe before the prompt took the keyboard.
    package func adopt(_ input: PipeInput) throws {
        try catalog.pipes.adopt(input)
        catalog.load(Address(location: .standardInput), as: "input", sharesMembers: false)
    }

    package func set(_ name: String, to value: Value) {
        variables[name] = Variable(value: value.kept())
    }

    /// Loads the files and URLs that the command line names.
    package func load(_ sources: [(name: String?, place: String)]) throws {
        var taken: [(name: String, location: Location, label: String)] = []
        for (given, place) in sources {
            var (address, stem) = try catalog.address(of: place, clause: nil)
            let name = given ?? stem
            let label =
                (address.location.remoteAddress ?? address.location.databaseAddress)?.shown ?? workspace.name(of: place)
            if let earlier = taken.first(where: {
                name.isSameCollectionName(as: $0.name) && $0.location != address.location
            }) {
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
    /// If it `endsWell`, piped input that has been edited is printed.
    package func finish(endsWell: Bool = true) throws {
        catalog.pipes.finish()
        try transactions.finish()
        guard endsWell, let input = catalog.pipes.editedInput else { return }
        try monitor.metering {
            guard !options.isDryRun else { return try transactions.dryRun.printDiff(ofInput: input) }
            try input.editedBytes().forEachBlock(host.write)
        }
    }

    package func rollBack() {
        transactions.abandon()
    }

    /// A note is given once in a run, and a warning once in a statement.
    private func deliver(_ diagnostics: [Diagnostic]) {
        for note in diagnostics where note.kind == .note && notes.insert(note.message).inserted {
            host.summarize("note: " + note.message)
        }
        for warning in diagnostics
        where warning.kind != .note && reported.insert("\(warning.span?.range ?? 0..<0) \(warning.message)").inserted {
            host.warn(warning)
        }
    }

    /// Does the part of a statement that reads or writes collections. `finish` runs once nothing can fail it any more.
    func perform<Result>(
        _ statement: Statement, writes: Bool = false, doubtsAreFatal: Bool = true, finish: () throws -> Void = {},
        _ body: (Compiler) throws -> Result
    ) throws -> Result {
        try monitor.metering {
            try performMetered(statement, writes: writes, doubtsAreFatal: doubtsAreFatal, finish: finish, body)
        }
    }

    private func performMetered<Result>(
        _ statement: Statement, writes: Bool, doubtsAreFatal: Bool, finish: () throws -> Void,
        _ body: (Compiler) throws -> Result
    ) throws -> Result {
        var (remarks, found): ([Diagnostic], [Diagnostic]) = ([], [])
        do {
            let result = try transactions.perform(statement, writes: writes) {
                let context = Context(
                    catalog: catalog, variables: variables, expressions: statement.expressions,
                    checksWholeFiles: writes || transactions.isOpen)
                context.ignoresDoubts = ignoresDoubts
                let onPause = catalog.pipes.onPause
                defer {
                    catalog.pipes.onPause = onPause
                    context.close()
                    catalog.forgetSources()
                    if loopDepth == 0 { monitor.largeValues.removeAll() }
                }
                catalog.forgetSources()
                context.forgetShortfalls()
                context.inherit(enclosingShortfalls)
                let outcome = Swift.Result { try body(Compiler(context)) }
                try monitor.requireWholeWalks()
                remarks = catalog.remarks
                // Whoever leaves early has still seen a part of the answer.
                if case .failure(let error) = outcome, !(error is ReaderGone) { throw context.explaining(error) }
                try context.settleDoubts(isFatal: doubtsAreFatal)
                try workspace.requireIntact()
                found = context.allWarnings
                latestShortfalls = context.shortfallsOfResult
                if options.failsOnWarning, let first = (remarks + found).first(where: { $0.kind == .warning }) {
                    throw first.asFailure
                }
                try transactions.dryRun.print(requests: catalog.databases.finishRun())
                return try outcome.get()
            }
            try finish()
            deliver(remarks + found)
            return result
        } catch {
            guard !(error is WrongGuess) else { throw error }
            // How a file was read may be the cause of an error.
            deliver(
                error is ReaderGone ? remarks + found : remarks.filter { $0.kind == .note || !options.failsOnWarning })
            guard writes, var failure = error as? Diagnostic, failure.cause == .database else { throw error }
            failure.hints.append(isInTransaction ? "this statement has written nothing" : "nothing was written")
            throw failure
        }
    }

    /// A collection's name as it can start a statement.
    package static func sourceSpelling(of name: String) -> String {
        (StatementDeclaration.all.contains { $0.name == name } ? "@" : "") + Names.quoted(name)
    }

    /// Prints a value that a statement has made.
    func show(_ value: Value, as form: ResultForm) throws {
        let sink = host.makeSink(format: format, holdsBack: false)
        try sink.start(form)
        for row in form == .list ? value.asList : [value] { try sink.push(row) }
        try sink.finish()
    }
}
