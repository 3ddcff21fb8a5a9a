import DocBase
import DocCore
import DocEngine
import DocLibc
import DocServer
import DocSyntax
import DocTerminal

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
        let scripts: [Script]
        switch try readStatements() {
        case .scripts(let given): scripts = given
        case .prompt(let input):
            let session = try openSession(isInteractive: true)
            try input.map(session.adopt)
            try session.load(invocation.sources)
            return try Prompt(session: session, console: console, hasInput: input != nil).run()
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

    private enum Statements {
        case scripts([Script])
        /// With the data that was piped in, if any was.
        case prompt(PipeInput?)
    }

    private func readStatements() throws -> Statements {
        if let path = invocation.scriptPath {
            return .scripts([try Script.read(path: Paths.resolved(path), name: path, monitor: console.monitor)])
        }
        if !invocation.texts.isEmpty { return .scripts(invocation.texts.map { Script(name: "-e", text: $0) }) }
        guard isatty(STDIN_FILENO) == 0 else { return .prompt(nil) }
        let name = "standard input"
        guard console.output.isTerminal, case let keyboard = open("/dev/tty", O_RDWR | O_CLOEXEC), keyboard >= 0 else {
            return .scripts([try Script.read(descriptor: STDIN_FILENO, name: name, monitor: console.monitor)])
        }
        defer { close(keyboard) }
        let input = PipeInput(nil, name: name, monitor: console.monitor)
        let content = try input.all()
        console.settle()
        guard try invocation.options.inputFormat != nil || Self.isData(content) else {
            return .scripts([try Script.read(content, name: name, monitor: console.monitor)])
        }
        dup2(keyboard, STDIN_FILENO)
        return .prompt(input)
    }

    /// A script may start with a list or an object too, as `[1, 2] sum this` does, but then it has stages.
    private static func isData(_ content: any ByteContent) throws -> Bool {
        let head = try content.bytes(0..<min(content.count, 64 << 10))
        let text = head.starts(with: [0xEF, 0xBB, 0xBF]) ? head.slice(3..<head.count) : head
        guard text.first(where: { !$0.isWhitespace })?.isOpener == true else { return false }
        guard head.count == content.count, let statements = try? Session.parseAlone(text.string) else { return true }
        return statements.allSatisfy {
            if case .pipeline(let pipeline) = $0.kind { pipeline.stages.isEmpty } else { false }
        }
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
