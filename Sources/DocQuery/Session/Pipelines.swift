/// Statements that are pipelines.
extension Session {
    func runPipeline(_ pipeline: Pipeline, of statement: Statement) throws {
        guard pipeline.effect == nil else {
            return try runEffect(of: pipeline, in: statement, wantsDocuments: false) { _ in }
        }
        let output = SinkOperator(
            host.makeSink(format: format, holdsBack: options.failsOnWarning), keepsResult: options.isInteractive)
        output.sink.expect(ResultColumns(of: pipeline))
        let origin = try perform(statement, doubtsAreFatal: false, finish: output.sink.finish) { compiler in
            let plan = try compiler.plan(pipeline, in: Scope())
            try plan.runner(into: output)(.none)
            return plan.scope.document
        }
        guard options.isInteractive else { return }
        variables["_"] = output.keptResult.map {
            Variable(value: $0, origin: origin?.keeping($0), shortfalls: latestShortfalls)
        }
    }

    func keepResult(of pipeline: Pipeline, in statement: Statement) throws -> Variable {
        guard pipeline.effect == nil else {
            return try runEffect(of: pipeline, in: statement, wantsDocuments: true) { Variable(value: $0) }
        }
        return try perform(statement) { compiler in
            let (node, origin) = try compiler.compile(pipeline.expression, in: Scope())
            let value = try withExtendedLifetime(node) { try node.evaluate(.none).kept().opened() }
            try value.requireWithinLimits()
            return Variable(value: value, origin: origin?.keeping(value), shortfalls: compiler.context.shortfalls)
        }
    }

    /// `take` gets the affected documents before anything is saved, and may still refuse.
    func runEffect<Result>(
        of pipeline: Pipeline, in statement: Statement, wantsDocuments: Bool, take: (Value) throws -> Result
    ) throws -> Result {
        guard let stage = pipeline.effect else { return try take(.null) }
        var summary = ""
        let report = { self.transactions.report(summary) }
        return try perform(statement, writes: true, finish: report) { compiler in
            if case .export(let file, let overwrites) = stage.kind {
                let reading = Pipeline(source: pipeline.source, stages: pipeline.stages.dropLast())
                let result: Value
                (summary, result) = try placing(stage.span) {
                    try export(
                        reading, to: file, overwrites: overwrites, keepsResult: wantsDocuments, compiler: compiler)
                }
                return try take(result)
            }
            let writer = Writer(
                compiler: compiler, wantsDocuments: wantsDocuments, isInTransaction: transactions.isOpen)
            let outcome = try writer.run(pipeline, stage: stage)
            try transactions.notePlanned(requests: writer.plannedRequests)
            summary = outcome.summary
            return try take(.list(outcome.documents))
        }
    }

    func create(_ name: String, in statement: Statement) throws {
        let isNew = try perform(statement, writes: true) {
            try Writer(compiler: $0, wantsDocuments: false, isInTransaction: transactions.isOpen).create(name)
        }
        transactions.report(isNew ? "created \(name)" : "\(name) exists already")
    }

    // MARK: Files that are not collections

    private func export(
        _ pipeline: Pipeline, to file: Expression, overwrites: Bool, keepsResult: Bool, compiler: Compiler
    ) throws -> (summary: String, result: Value) {
        let path = try compiler.text(of: file, what: "a file's path")
        let formats: [String: OutputFormat] = [
            "json": .json, "jsonl": .jsonl, "ndjson": .jsonl, "csv": .csv, "tsv": .tsv, "md": .markdown,
            "markdown": .markdown, "txt": .raw, "swift": .raw,
        ]
        guard let format = formats[Paths.suffix(of: path)] else {
            throw Diagnostic(
                "the extension of \(Value(path).brief) names no format", at: file.span,
                hint: "use " + formats.keys.sorted().map { "." + $0 }.listed("or"))
        }
        let plan = try compiler.plan(pipeline, in: Scope())
        _ = try destination(path, overwrites: overwrites)
        let spool = Spool()
        var style = OutputStyle()
        style.isVerbatim = options.isVerbatim
        let output = SinkOperator(
            ResultPrinter(format: format, style: style, monitor: monitor, write: spool.append),
            keepsResult: keepsResult, limit: .max)
        output.sink.expect(ResultColumns(of: pipeline))
        try plan.runner(into: output)(.none)
        try output.sink.finish()
        let name = try produce(spool.finish(), at: path, overwrites: overwrites)
        return ("exported \(output.count.counted("row")) to \(name)", output.keptResult ?? .null)
    }

    func download(_ url: Expression, to file: Expression, overwrites: Bool, in statement: Statement) throws {
        let summary = try perform(statement, writes: true) { compiler in
            let (address, path) = (
                try compiler.text(of: url, what: "a URL"), try compiler.text(of: file, what: "a file's path")
            )
            try compiler.context.settleDoubts(isFatal: true)
            let request = try placing(url.span) { try Request(url: address) }
            let name = try destination(path, overwrites: overwrites).name
            guard !options.isDryRun else {
                try transactions.notePlanned(requests: ["GET \(request.url.shown) > \(name)"])
                return "downloaded \(name)"
            }
            let content = try catalog.remote.bytes(at: request)
            return "downloaded \(content.count.byteSize) to \(try produce(content, at: path, overwrites: overwrites))"
        }
        transactions.report(summary)
    }

    private func destination(_ path: String, overwrites: Bool) throws -> WorkingFile {
        let resolved = workspace.resolve(path)
        guard !catalog.readPaths.contains(resolved) else {
            throw Diagnostic(
                "\(path) has been read as a collection, so it cannot be written over",
                hint: "to change a collection, use `replace`; or choose another name")
        }
        guard FileStatus(path: Paths.folder(of: resolved))?.isFolder == true else {
            throw Diagnostic("cannot write \(path): there is no folder \(Paths.folder(of: path))")
        }
        let file = try workspace.file(at: resolved)
        guard overwrites || !file.exists else {
            throw Diagnostic("\(path) exists already", hint: "add `overwrite` to replace it")
        }
        return file
    }

    private func produce(_ content: any ByteSource, at path: String, overwrites: Bool) throws -> String {
        let file = try destination(path, overwrites: overwrites)
        workspace.record(try file.replace(isProduct: true) { SplicedSource(replacing: $0, with: content) })
        return file.name
    }

    func explain(_ pipeline: Pipeline, in statement: Statement) throws {
        catalog.remote.isPretending = true
        defer { catalog.remote.isPretending = false }
        let notes = try perform(statement) { compiler in
            compiler.explains = true
            _ = try compiler.plan(
                Pipeline(source: pipeline.source, stages: pipeline.stages.filter { !$0.hasEffect }), in: Scope())
            return compiler.notes
                + (pipeline.effect.map { ["checks the whole file, and saves the `\($0.name)` under the folder's lock"] }
                    ?? [])
        }
        var seen: Set<String> = []
        try show(
            Value(
                notes.isEmpty
                    ? "reads no collection" : notes.filter { seen.insert($0).inserted }.joined(separator: "\n")),
            as: .text)
    }
}

/// The end of a pipeline whose result is shown. Its sink is finished by the statement, once no doubt can fail it.
final class SinkOperator: Operator {
    let sink: any ResultSink
    private(set) var count: Int = 0
    private var collector: Collector?
    private var budget: Int

    /// The result is kept for as long as it stays within `limit` bytes.
    init(_ sink: any ResultSink, keepsResult: Bool, limit: Int = 64 << 20) {
        self.sink = sink
        collector = keepsResult ? Collector() : nil
        budget = limit
    }

    var keptResult: Value? { collector?.takeResult() }

    override func start(_ form: ResultForm) throws {
        collector?.start(form)
        try sink.start(form)
    }

    override func push(_ row: borrowing Row) throws -> Bool {
        count += 1
        if collector != nil {
            budget -= 64 + (row.value.rawContainer?.count ?? 0)
            if budget < 0 { collector = nil }
            _ = collector?.push(row)
        }
        try sink.push(row.value)
        return true
    }
}
