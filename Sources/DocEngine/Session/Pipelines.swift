import DocBase
import DocCore
import DocOutput
import DocPlan
import DocSyntax

/// Statements that are pipelines.
extension Session {
    func runPipeline(_ pipeline: Pipeline, of statement: Statement) throws {
        switch pipeline.effect?.kind {
        case nil: break
        case .edit: return try DocumentEditing(session: self, statement: statement, pipeline: pipeline).run()
        case .browse: return try host.browse(pipeline.reading, in: self)
        default: return try runEffect(of: pipeline, in: statement, wantsDocuments: false) { _ in }
        }
        let output = ResultRelay(
            host.makeSink(format: format, holdsBack: options.failsOnWarning), keepsResult: options.isInteractive)
        output.sink.expect(ResultColumns(of: pipeline))
        output.showsKeys = format == .table && pipeline.givesDocuments
        catalog.pipes.onPause = output.sink.pause
        defer { catalog.pipes.onPause = { _ in } }
        func run(allowsGuess: Bool) throws -> Origin? {
            try perform(statement, doubtsAreFatal: false, finish: output.sink.finish) { compiler in
                if format == .table { compiler.shownAsTable = pipeline }
                let plan = try PlanLowering(compiler).lower(
                    pipeline, in: Scope(), demand: Plan.Demand(mayRestart: allowsGuess))
                compiler.context.mayGuess = { allowsGuess && !output.hasRows }
                defer { compiler.context.mayGuess = { false } }
                do {
                    try plan.runner(into: output.input, endsFirst: pipeline.holdsAllBack)(.none)
                } catch let error as Diagnostic
                    where error.kind != .cancelled && compiler.context.prefiltering.hasGuessedJoins && !output.hasRows
                {
                    throw WrongGuess()
                }
                return plan.scope.document
            }
        }
        let origin: Origin?
        do { origin = try run(allowsGuess: pipeline.holdsAllBack) } catch is WrongGuess {
            origin = try run(allowsGuess: false)
        }
        guard options.isInteractive else { return }
        variables["_"] = output.keptResult.map {
            Variable(value: $0, origin: origin?.keeping($0), shortfalls: latestShortfalls)
        }
    }

    /// What a statement that starts with a stage's word means, now that the collections are known.
    func reading(
        of word: String, piped: Pipeline, otherwise usual: Result<Pipeline, Diagnostic>, in statement: Statement
    )
        throws -> Pipeline
    {
        // Standard input may stay open for long, so it is only looked at where nothing else can be meant.
        let readsInput =
            try transactions.looking { try catalog.address(of: word) } == nil
            && perform(statement) { _ in
                try catalog.find("input") != nil && catalog.pipes.input(at: .standardInput).receivedCount > 0
            }
        return readsInput ? piped : try usual.get()
    }

    package func keepResult(of pipeline: Pipeline, in statement: Statement) throws -> Variable {
        guard pipeline.effect == nil else {
            return try runEffect(of: pipeline, in: statement, wantsDocuments: true) { Variable(value: $0) }
        }
        return try perform(statement) { compiler in
            let (node, origin) = try compiler.compile(pipeline.expression, in: Scope())
            let value = try withExtendedLifetime(node) { try node.evaluate(.none).kept().opened() }
            try value.requireWithinLimits()
            try compiler.context.noteNonAnswers()
            try compiler.context.settleDoubts(isFatal: true)
            return Variable(
                value: value, origin: origin?.keeping(value), shortfalls: compiler.context.shortfallsOfResult)
        }
    }

    /// `let $a = $a + LIST` adds to the list where it is, as a loop would otherwise copy it at every turn.
    /// False, with nothing done, for any other statement.
    package func append(_ expression: Expression, to name: String, in statement: Statement) throws -> Bool {
        guard case .arithmetic(let first, let rest) = expression.kind, case .variable(name) = first.kind,
            rest.count == 1,
            rest[0].operation == .add, case .list = variables[name]?.value
        else { return false }
        let added = try perform(statement) { compiler in
            compiler.context.inherit(variables[name]?.shortfalls ?? [])
            let value = try compiler.value(of: rest[0].operand)
            try compiler.context.noteNonAnswers()
            return value
        }
        guard let elements = added.elements,
            let earlier = try variables[name]?.size ?? variables[name]?.value.requireWithinLimits()
        else { return false }
        let size = try added.requireWithinLimits(besides: earlier)
        var list = variables.removeValue(forKey: name)?.value.elements ?? []
        list += elements
        variables[name] = Variable(value: .list(list), shortfalls: latestShortfalls, size: size)
        return true
    }

    /// `take` gets the affected documents before anything is saved, and may still refuse. So may `check`, which
    /// runs first, when no other writer can get in any more.
    package func runEffect<Result>(
        of pipeline: Pipeline, in statement: Statement, wantsDocuments: Bool,
        check: (ReadSnapshot) throws -> Void = { _ in }, take: (Value) throws -> Result
    ) throws -> Result {
        guard let stage = pipeline.effect else { return try take(.null) }
        guard !stage.isInteractive else { throw Diagnostic("`\(stage.name)` gives nothing to keep", at: stage.span) }
        var summary = ""
        let report = { self.transactions.report(summary) }
        return try perform(statement, writes: true, finish: report) { compiler in
            try check(ReadSnapshot(compiler: compiler))
            if case .export(let file, let overwrites, let isHeadless) = stage.kind {
                let result: Value
                (summary, result) = try placing(stage.span) {
                    try export(
                        pipeline.reading, to: file, overwrites: overwrites, isHeadless: isHeadless,
                        keepsResult: wantsDocuments,
                        compiler: compiler)
                }
                return try take(result)
            }
            let mutator = Mutator(
                compiler: compiler, wantsDocuments: wantsDocuments, isInTransaction: transactions.isOpen)
            let outcome = try mutator.run(pipeline, stage: stage)
            try transactions.dryRun.print(requests: mutator.plannedRequests)
            summary = outcome.summary
            return try take(.list(outcome.documents))
        }
    }

    package func create(_ name: String, in statement: Statement) throws {
        let isNew = try perform(statement, writes: true) {
            try Mutator(compiler: $0, wantsDocuments: false, isInTransaction: transactions.isOpen).create(name)
        }
        if isNew { catalog.untouchedNames.insert(name) }
        transactions.report(isNew ? "created \(name)" : "\(name) exists already")
    }
}

extension Pipeline {
    /// Whether its results are documents or parts of them, perhaps with some fields more or fewer.
    package var givesDocuments: Bool {
        stages.allSatisfy { stage in
            switch stage.traits.output {
            case .same, .elements, .extended, .without, .targets, .related: true
            default: false
            }
        } && !stages.contains { $0.expressions.contains { $0.functionTraits.contains(.givesKey) } }
    }

    /// Whether it takes all of its source's rows before it passes any on.
    var holdsAllBack: Bool {
        for stage in stages {
            switch stage.kind {
            case .filter, .project, .join, .expand: continue
            case .aggregate, .sort: return true
            default: return false
            }
        }
        return false
    }
}
