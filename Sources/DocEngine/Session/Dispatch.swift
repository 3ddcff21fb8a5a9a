import DocBase
import DocCore
import DocSource
import DocSyntax

/// Takes each statement to what runs it, and runs those that steer others.
extension Session {
    func execute(_ statements: [Statement]) throws {
        for statement in statements { try execute(statement) }
    }

    func execute(_ statement: Statement) throws {
        try monitor.check()
        do {
            try dispatch(statement)
        } catch var error as Diagnostic where error.kind != .cancelled {
            if error.cause == .memory, error.hints.isEmpty { error.hints = [statement.memoryHint] }
            if error.cause == .missingCollection, let hint = error.span.flatMap(SyntaxHints.hint(forHyphenAt:)) {
                error.hints = [hint]
            }
            if error.cause == .malformedData, error.excerpt?.name == "standard input", error.excerpt?.line == 1,
                options.inputFormat == nil, !error.hints.contains(where: { $0.includes("--input-format") })
            {
                error.hints.append("if it is not JSON, name its format, as in --input-format yaml")
            }
            throw error.excerpt == nil ? Diagnostic.placing(error, at: statement.span) : error
        }
    }

    /// Whether a block runs, or how often, depends on what its head has read.
    private func execute(_ block: [Statement], restingOn shortfalls: [Shortfall]) throws {
        let earlier = enclosingShortfalls
        enclosingShortfalls = shortfalls
        defer { enclosingShortfalls = earlier }
        try execute(block)
    }

    private func dispatch(_ statement: Statement) throws {
        switch statement.kind {
        case .pipeline(let pipeline): try runPipeline(pipeline, of: statement)
        case .piped(let word, let piped, let usual):
            let pipeline = try reading(of: word, piped: piped, otherwise: usual, in: statement)
            try runPipeline(pipeline, of: Statement(kind: .pipeline(pipeline), span: statement.span))
        case .bind(let name, let pipeline):
            if try !append(pipeline.expression, to: name, in: statement) {
                variables[name] = try keepResult(of: pipeline, in: statement)
            }
        case .print(let expression):
            let text = try perform(statement, doubtsAreFatal: false) { try $0.value(of: expression).plainText }
            try host.write(Bytes(joining: [text, Bytes("\n")]))
        case .assert(let condition, let message): try assert(condition, message: message, in: statement)
        case .conditional(let branches, let otherwise):
            let chosen = try perform(statement) { compiler in
                try branches.first { try compiler.value(of: $0.condition).isTrue }
            }
            try execute(chosen?.body ?? otherwise, restingOn: latestShortfalls)
        case .loop(let name, let pipeline, let body):
            try loop(name, over: keepResult(of: pipeline, in: statement), body: body)
        case .run(let file):
            try runScript(perform(statement) { try $0.text(of: file, what: "a script's path") }, from: statement)
        case .define, .function, .key, .relate, .constrain: try declare(statement)
        case .load(let clause): try load(clause, in: statement)
        case .reload(let name): try reload(name, in: statement)
        case .create(let name): try create(name, in: statement)
        case .check(let name): try check(name, in: statement)
        case .begin: try transactions.begin(at: statement.span)
        case .commit: try transactions.commit()
        case .rollback: try transactions.rollback()
        case .undo: try transactions.undo()
        case .forget: try forget(in: statement)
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
        case .preview(let isOn): showsPreviews = isOn
        case .help(let topic): try show(Value(host.help(on: topic, width: options.textWidth())), as: .text)
        case .exit(let status): throw ExitRequest(status: try exitStatus(status, in: statement))
        }
    }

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
        loopDepth += 1
        defer {
            variables[name] = earlier
            loopDepth -= 1
            if loopDepth == 0 { monitor.largeValues.removeAll() }
        }
        for element in list.value.asList {
            variables[name] = Variable(value: element, origin: list.origin, shortfalls: list.shortfalls)
            try execute(body, restingOn: list.shortfalls)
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
            statements = try parseWhole([script])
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
