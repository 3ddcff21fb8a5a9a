import DocCore
import DocEngine
import DocLibc
import DocServer

/// One run of the program, from its arguments to its exit status.
struct Shell {
    private let invocation: Invocation
    private let console: Console

    static func run() -> Int32 {
        ProcessSetup.prepare()
        defer { ProcessSetup.honourTermination() }
        let invocation: Invocation
        do {
            invocation = try Invocation(arguments: Invocation.processArguments())
        } catch {
            return Console(Invocation()).report(error)
        }
        let console = Console(invocation)
        ProcessSetup.cancelOnInterrupt(console.monitor)
        do {
            return try Shell(invocation: invocation, console: console).run()
        } catch {
            return console.report(error)
        }
    }

    private func run() throws -> Int32 {
        if let text = invocation.answer {
            try console.write(Bytes(text))
            return ExitStatus.success
        }
        if !invocation.mergedPaths.isEmpty {
            return try MergeDriver(paths: invocation.mergedPaths, console: console).run()
                ? ExitStatus.success : ExitStatus.failure
        }
        if invocation.serves { return try serve() }
        guard let scripts = try readScripts() else {
            let session = try openSession(isInteractive: true)
            try session.load(invocation.sources)
            return try Prompt(session: session, console: console).run()
        }
        ProcessSetup.cancelOnTermination()
        ProcessSetup.endOnSecondInterrupt()
        let session = try openSession(isInteractive: false)
        let statements = try session.parseWhole(scripts)
        session.mayCreateLoadedFiles = statements.contains(where: \.mayCreateFiles)
        try session.load(invocation.sources)
        var status = ExitStatus.success
        do {
            for statement in statements {
                console.beginStatement()
                try session.run(statement)
            }
        } catch let request as ExitRequest {
            status = request.status
        } catch  where session.isInTransaction {
            defer { console.summarize("the open transaction was rolled back") }
            return console.report(error)
        }
        try session.finish(endsWell: status == ExitStatus.success)
        let reportsChange = status == ExitStatus.success && invocation.exitsOnChange && session.wouldChange
        return reportsChange ? ExitStatus.failure : status
    }

    private func serve() throws -> Int32 {
        ProcessSetup.cancelOnTermination()
        var options = invocation.server
        (options.token, options.isReadOnly) = (Environment["DOCSHELL_TOKEN"], invocation.options.isReadOnly)
        options.reach = invocation.store != nil ? .allButHidden : invocation.sources.isEmpty ? .database : .none
        let server = try Server(options, isQuiet: invocation.isQuiet) { [invocation] isReadOnly, host in
            var options = invocation.options
            (options.isReadOnly, options.indexesKeysAtOnce, options.confinesLinks) = (isReadOnly, true, true)
            let session = try Session(
                folder: invocation.store ?? ".", options: options, monitor: Monitor(memory: invocation.memory),
                host: host)
            try session.readStoreFile()
            for (name, value) in invocation.variables { session.set(name, to: value) }
            session.mayCreateLoadedFiles = false
            try session.load(invocation.sources)
            return session
        } write: {
            Stream(STDERR_FILENO, color: .never).say($0)
        }
        server.run(until: console.monitor)
        return ExitStatus.interrupted
    }

    /// Nil where the statements are to come from the prompt.
    private func readScripts() throws -> [Script]? {
        if let path = invocation.scriptPath {
            return [try Script.read(path: Paths.resolved(path), name: path, monitor: console.monitor)]
        }
        if !invocation.texts.isEmpty { return invocation.texts.map { Script(name: "-e", text: $0) } }
        guard isatty(STDIN_FILENO) == 0 else { return nil }
        return [try Script.read(descriptor: STDIN_FILENO, name: "standard input", monitor: console.monitor)]
    }

    private func openSession(isInteractive: Bool) throws -> Session {
        var options = invocation.options
        options.format = invocation.format ?? (console.output.isTerminal ? .table : .json)
        (options.isInteractive, options.indexesKeysAtOnce) = (isInteractive, isInteractive)
        options.readsStandardInput = invocation.scriptPath != nil || !invocation.texts.isEmpty
        options.hasPipedInput =
            options.readsStandardInput && (try? FileStatus(descriptor: STDIN_FILENO))?.isDevice == false
        options.textWidth = { [output = console.output] in output.size?.columns ?? 80 }
        console.isInteractive = options.isInteractive
        let session = try Session(
            folder: invocation.store ?? ".", options: options, monitor: console.monitor, host: console)
        try session.readStoreFile()
        for (name, value) in invocation.variables { session.set(name, to: value) }
        return session
    }
}

enum ExitStatus {
    static let success: Int32 = 0
    static let failure: Int32 = 1
    static let wrongCall: Int32 = 2
    static let interrupted: Int32 = 128 + SIGINT
    static let closedPipe: Int32 = 128 + SIGPIPE
}
