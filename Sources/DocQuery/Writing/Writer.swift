/// What a writing stage did.
struct WriteOutcome {
    var summary: String
    /// The affected documents, if they were asked for.
    var documents: [Value] = []
}

/// Carries out the writing stages of one statement. Its extensions have the stages.
final class Writer {
    let compiler: Compiler
    /// Whether the statement keeps the affected documents.
    let wantsDocuments: Bool
    let isInTransaction: Bool
    /// What the stage did besides its own change, such as cascading.
    var sideEffects: [String] = []
    /// The requests that a dry run would have sent.
    private(set) var plannedRequests: [String] = []

    /// The requests that wait until the whole statement is known to be allowed, for each collection in turn.
    private var stagedRequests: [[RESTCall]] = []
    /// Meanwhile the servers' documents look changed, so that delete rules can be judged.
    private var stagedReversals: [Table.Reversal] = []

    init(compiler: Compiler, wantsDocuments: Bool, isInTransaction: Bool) {
        self.compiler = compiler
        self.wantsDocuments = wantsDocuments
        self.isInTransaction = isInTransaction
    }

    var context: Context { compiler.context }
    var catalog: Catalog { context.catalog }
    var workspace: Workspace { catalog.workspace }

    /// Runs a pipeline whose last stage writes.
    func run(_ pipeline: Pipeline, stage: Stage) throws -> WriteOutcome {
        let reading = Pipeline(source: pipeline.source, stages: pipeline.stages.dropLast())
        defer { unstage() }
        var outcome = try placing(stage.span) {
            let outcome =
                switch stage.kind {
                case .add(let addition): try add(addition, to: reading, stage: stage)
                case .change(let change): try self.change(change, in: reading, stage: stage)
                default: WriteOutcome(summary: "")
                }
            try sendStagedRequests()
            return outcome
        }
        outcome.summary = ([outcome.summary] + sideEffects).joined(separator: "; ")
        return outcome
    }

    /// The collection that a write starts from, and the steps of the source's path that go on inside its documents.
    func target(of source: Expression, keying: FileState.Keying) throws -> (
        collection: Dataset, rest: ArraySlice<PathStep>
    ) {
        switch source.kind {
        case .collection(let name): return (try placing(source.span) { try collectionToWrite(named: name) }, [])
        case .from(let clause):
            let (address, name) = try compiler.compileAddress(clause, in: Scope())(.none)
            return (try placing(source.span) { try catalog.open(address, name: name) }, [])
        case .path(let root, let allSteps):
            guard case .collection(let name) = root.kind, !allSteps.contains(where: \.isArrow) else { break }
            var steps = allSteps[...]
            return (try compiler.descend(into: name, at: root.span, steps: &steps, keying: keying), steps)
        case .listing(let listing, _):
            throw Diagnostic(
                "`\(listing.rawValue)` is a list that docshell makes", at: source.span,
                hint: "for a collection of that name, write @\(listing.rawValue)")
        default: break
        }
        let hint =
            if case .variable = source.kind {
                "a variable holds copies; pick the stored ones by key: users where id in \(source.span.text).id …"
            } else { "start with a collection's name" }
        throw Diagnostic("only stored documents can be changed, and these are not stored", at: source.span, hint: hint)
    }

    private func collectionToWrite(named name: String) throws -> Dataset {
        do {
            return try catalog.collection(named: name)
        } catch var missing as Diagnostic where missing.cause == .missingCollection {
            if case .add = context.write?.kind {
                missing.hints.append("`create \(Names.quoted(name))` makes a new one")
            }
            throw missing
        }
    }

    func requireWritable(_ collection: Dataset) throws {
        guard collection.file.version == nil else { return }
        guard case .url(let request) = collection.address.location else {
            throw Diagnostic(
                "\(collection.file.name) is read-only",
                hint: "save a copy with `export`, or `seed` a collection from it")
        }
        guard request.isREST else {
            throw Diagnostic(
                "\(collection.name) is at a URL, and is read-only",
                hint: "load it with `rest` to write to the server; or make a local copy with `seed` or `export`")
        }
        guard !isInTransaction else { throw Diagnostic("a write to a server cannot be part of a transaction") }
    }

    /// Applies the edits, after making sure that the statement has no doubts. Those for a server are only staged.
    func apply(_ edits: Edits, to collection: Dataset) throws {
        try context.settleDoubts(isFatal: true)
        try requireWritable(collection)
        guard !edits.isEmpty else { return }
        let table = collection.table
        var record = workspace.record
        if case .url(let request) = collection.address.location {
            stagedRequests.append(
                try RESTCall.calls(for: edits, in: table, at: request, key: catalog.key(of: collection)))
            record = { [self] in if let reversal = $0 { stagedReversals.append(reversal) } }
        }
        try collection.file.version?.requireWritable()
        try table.summarize()
        record(try collection.file.prepareToChange(table))
        for update in edits.updated { record(try table.edit(at: update.place, update.splice, name: update.name)) }
        for place in edits.deleted { record(table.delete(at: place)) }
        for document in edits.inserted { record(try table.append(document.text, name: document.name)) }
        if case .sequence = table.shape, collection.file.version != nil, !collection.file.isLines,
            !edits.deleted.isEmpty, try table.count() == 1
        {
            context.warn(
                "\(collection.file.name) is left with one document, and so will be read as a single value", at: nil,
                hint: "name the file .jsonl to keep it a collection")
        }
    }

    /// For edits that no rule can refuse afterwards. Returns the inserted documents as they are stored.
    func applyAtOnce(_ edits: Edits, to collection: Dataset) throws -> [Value] {
        try apply(edits, to: collection)
        let needsDocuments = wantsDocuments || collection.file.version == nil
        return try sendStagedRequests() ?? (needsDocuments ? edits.inserted.map { Value(token: $0.text) } : [])
    }

    private func unstage() {
        while let reversal = stagedReversals.popLast() { reversal() }
    }

    /// The last step of a write. Returns the documents that a server made; nil if nothing was sent.
    @discardableResult
    private func sendStagedRequests() throws -> [Value]? {
        unstage()
        try context.requireWholeReplies(isRemoval: context.deletes)
        guard !stagedRequests.isEmpty else { return nil }
        // Whatever refers to a document goes before it does.
        let deletes = { (calls: [RESTCall]) in calls.contains { $0.method == .delete } }
        let calls = Array((stagedRequests.filter { !deletes($0) } + stagedRequests.filter(deletes).reversed()).joined())
        stagedRequests = []
        try context.settleDoubts(isFatal: true)
        if context.options.failsOnWarning, let warning = context.allWarnings.first { throw warning.asFailure }
        guard !context.options.isDryRun else {
            plannedRequests += calls.map(\.description)
            return nil
        }
        try workspace.requireSavable()
        return try catalog.remote.send(calls)
    }

    /// The edit that makes a stored document that value; nil if it is that already.
    func update(_ row: borrowing Row, in table: Table, to value: Value) throws -> Edits.Update? {
        let place = row.place
        guard let old = try row.value.rawContainer ?? table.text(at: place),
            let new = try DocumentEditor.rewrite(
                old, as: value, depth: table.depth, layout: { try table.layout(at: place) })
        else { return nil }
        return Edits.Update(place: place, splice: Splice(from: old, to: new))
    }
}
