import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// What a writing stage did.
struct WriteOutcome {
    var summary: String
    /// The affected documents, if they were asked for.
    var documents: [Value] = []
}

/// Carries out the writing stages of one statement. Its extensions have the stages.
final class Mutator {
    let compiler: Compiler
    /// Whether the statement keeps the affected documents.
    let wantsDocuments: Bool
    let isInTransaction: Bool
    /// What the stage did besides its own change, such as cascading.
    var sideEffects: [String] = []
    /// How many cascades of changed keys are under way.
    var cascadeDepth: Int = 0
    /// The requests that a dry run would have sent.
    var plannedRequests: [String] = []

    /// The writes to servers, which wait until the whole statement is known to be allowed.
    private var deferred: [any DeferredWrite] = []
    /// The source of the collection that each batch changes.
    private var sources: [ObjectIdentifier: any DataSource] = [:]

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
        try carryOut(stage) {
            switch stage.kind {
            case .add(let addition): try add(addition, to: pipeline.reading, stage: stage)
            case .change(let change): try self.change(change, in: pipeline.reading, stage: stage)
            default: WriteOutcome(summary: "")
            }
        }
    }

    /// Has the body work a stage's changes out, and then sends those that go to a server.
    func carryOut(_ stage: Stage, _ body: () throws -> WriteOutcome) throws -> WriteOutcome {
        defer { withdrawDeferred() }
        var outcome = try placing(stage.span) {
            let outcome = try body()
            try sendDeferred()
            return outcome
        }
        for warning in catalog.databases.takeWarnings() { context.warn(warning) }
        outcome.summary = ([outcome.summary] + sideEffects + catalog.databases.takeEffects()).joined(separator: "; ")
        return outcome
    }

    /// The collection that a write starts from, and the steps of the source's path that go on inside its documents.
    func target(of source: Expression, keying: Keying) throws -> (collection: Dataset, rest: ArraySlice<PathStep>) {
        let target = try findTarget(of: source, keying: keying)
        try (target.collection.source as? any Database)?.prepareToWrite()
        if target.collection.address.location == .standardInput { catalog.pipes.isEditing = true }
        return target
    }

    private func findTarget(of source: Expression, keying: Keying) throws -> (
        collection: Dataset, rest: ArraySlice<PathStep>
    ) {
        switch source.kind {
        case .collection(let name): return (try placing(source.span) { try collectionToWrite(named: name) }, [])
        case .from(let clause):
            let (address, name) = try compiler.compileAddress(clause, in: Scope())(.none)
            return (try placing(source.span) { try catalog.open(address, name: name) }, [])
        case .path(let root, let allSteps):
            if let error = source.indexAfterWildcard { throw error }
            guard case .collection(let name) = root.kind, allSteps.isWritable else { break }
            var steps = allSteps[...]
            let collection = try compiler.descend(into: name, at: root.span, steps: &steps, keying: keying)
            guard let entered = try Planner(compiler).binder.entering(steps, of: collection) else {
                throw Diagnostic("`..` would also match the names of \(name)'s members", hint: "write \(name).*..NAME")
            }
            return entered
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
        try collection.source.requireWritable(as: collection.name, isInTransaction: isInTransaction)
    }

    func beginWrite(to collection: Dataset) throws {
        try requireWritable(collection)
        catalog.untouchedNames.remove(collection.name)
    }

    func beginMutations(of collection: Dataset) throws -> any MutationBatch {
        try beginWrite(to: collection)
        var batch = try collection.source.beginMutations(of: collection.table) { [catalog] in
            try catalog.key(of: collection)
        }
        for (guarded, schema) in try catalog.constrained(by: collection) {
            batch = try SchemaGuard(batch, on: collection, guarding: guarded, schema: schema, catalog: catalog)
        }
        sources[ObjectIdentifier(batch)] = collection.source
        return batch
    }

    /// Stages the mutations, after making sure that the statement has no doubts.
    @discardableResult
    func stage(_ batch: any MutationBatch) throws -> Staging {
        try context.settleDoubts(isFatal: true)
        try catalog.databases.work.claim(sources.removeValue(forKey: ObjectIdentifier(batch)) as? any Database)
        let staging = try batch.stage()
        for warning in staging.warnings { context.warn(warning) }
        if let write = staging.deferred { deferred.append(write) }
        return staging
    }

    /// For mutations that no rule can refuse afterwards. Returns the documents that a server made, if it was asked.
    func stageAndSend(_ batch: any MutationBatch) throws -> [Value]? {
        let made = try stage(batch).made
        return try sendDeferred() ?? made
    }

    private func withdrawDeferred() {
        for write in deferred.reversed() { write.withdraw() }
    }

    /// The last step of a write. Returns the documents that a server made; nil if nothing was sent.
    @discardableResult
    func sendDeferred() throws -> [Value]? {
        withdrawDeferred()
        try context.requireWholeReplies(isRemoval: context.deletes)
        guard !deferred.isEmpty else { return nil }
        // Whatever refers to a document goes before it does.
        let writes = deferred.filter { !$0.deletes } + deferred.filter(\.deletes).reversed()
        deferred = []
        try context.settleDoubts(isFatal: true)
        if context.options.failsOnWarning, let warning = context.allWarnings.first(where: { $0.kind == .warning }) {
            throw warning.asFailure
        }
        guard !context.options.isDryRun else {
            for write in writes { try write.rehearse() }
            plannedRequests += writes.flatMap(\.requests)
            return nil
        }
        try workspace.requireSavable()
        return try catalog.remote.send(writes)
    }
}
