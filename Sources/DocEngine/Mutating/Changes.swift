import DocCore
import DocPlan
import DocSource
import DocSyntax

/// `update`, `default`, `unset`, `rename` and `delete`.
extension Mutator {
    func change(_ change: Stage.Change, in reading: Pipeline, stage: Stage) throws -> WriteOutcome {
        try requireStoredDocuments(reading, for: stage)
        if let outcome = try changeLargeObject(by: change, in: reading, stage: stage) { return outcome }
        return try changeRows(by: change, in: reading, stage: stage)
    }

    /// `holder` is the label of the object whose list the rows are, where the statement goes into that with `each`.
    /// `whole` is the one document that the statement names, where the rows are the objects in it that it changes.
    func changeRows(
        by change: Stage.Change, in reading: Pipeline, stage: Stage, holder: String? = nil, whole: Dataset? = nil
    ) throws -> WriteOutcome {
        var (start, rest) = try target(of: reading.source, keying: whole == nil ? .byIDUnlessEmpty : .never)
        let wildcard = reading.wildcard
        if reading.stages.isEmpty, wildcard == nil, change.setsFields, start.table.isKeyed, try start.table.count() == 0
        {
            start = try catalog.reopen(start, keying: .never)
        }
        let stages = try stages(for: rest, in: start) + reading.stages
        let plan = try compiler.lower(Pipeline(source: reading.source, stages: stages), in: Scope(), writing: start)
        var scope = plan.scope
        scope.counter = stage.positionCounter()
        scope.input = reading
        let transform = try Transform(change, in: scope, compiler: compiler)
        if whole != nil, wildcard != nil { transform?.watchReach(of: change.paths, onlyWithWildcards: false) }
        let collector = ChangeCollector(mutator: self, transform: transform, span: stage.span) {
            try scope.stored?() ?? start
        }
        collector.deletesMembers = wildcard != nil
        let visitor = Visitor(visit: collector.take)
        let counted = scope.counter.map { PositionOperator($0, next: visitor) } ?? visitor
        let batching =
            catalog.reachesDatabases ? compiler.batchingLookups(of: stage, in: scope, setting: Plan.Setting()) : nil
        try plan.runner(into: batching?(counted) ?? counted)(.none)
        if let transform, collector.matchedCount == 0, !scope.holdsParts, start.table.lookups.hasColumns,
            start.isQueried,
            try scope.stored?()?.isSame(as: start) == true
        {
            // A migration has to leave an empty table with the same columns as a full one.
            let batch = try beginMutations(of: start)
            try batch.reshape(by: transform.revision)
            try self.stage(batch)
        }
        try transform?.warnOfNearNames()
        if collector.matchedCount > 0 {
            try transform?.requireReach()
        } else if let wildcard, reading.stages.allSatisfy({ if case .expand = $0.kind { true } else { false } }) {
            try context.settleDoubts(isFatal: true)
            throw Diagnostic("the write reaches no value", at: wildcard.span)
        }
        let collection = try collector.commit() ?? start
        let noun =
            whole != nil
            ? "document" : wildcard != nil ? "value" : scope.holdsParts || holder != nil ? "element" : "document"
        let (matched, changed) =
            whole == nil ? (collector.matchedCount, collector.changedCount) : (1, min(1, collector.changedCount))
        let summary =
            "\(transform == nil ? "deleted" : "updated") \(changed.counted(noun)) \(transform == nil ? "from" : "in") \(holder ?? (whole ?? collection).label)"
            + (transform?.reachedCount.map { ", reaching \($0.counted("value"))" } ?? "")
        return WriteOutcome(
            summary: summary + (matched > changed ? ", \((matched - changed).grouped) unchanged" : ""),
            documents: collector.documents)
    }

    private func requireStoredDocuments(_ reading: Pipeline, for stage: Stage) throws {
        for earlier in reading.stages where !earlier.traits.isStillStored {
            switch earlier.kind {
            case .distinct(_, .firstDocuments):
                throw Diagnostic(
                    "`distinct by` gives the documents to keep, so it cannot lead to `\(stage.name)`", at: earlier.span,
                    hint: "`duplicates by` gives the others")
            default:
                throw Diagnostic(
                    "`\(earlier.name)` makes new values, and `\(stage.name)` changes only stored documents",
                    at: earlier.span,
                    hint:
                        "a write may follow where, sort, limit, skip, first, last, sample, reverse, search, each, duplicates by and follow"
                )
            }
        }
    }

    /// The stages that do what the rest of a path such as `users[0].tags` says.
    private func stages(for rest: ArraySlice<PathStep>, in collection: Dataset) throws -> [Stage] {
        var (rest, stages) = (rest, [Stage]())
        if !collection.table.isSingle, let step = rest.first, case .index(let index) = step.kind {
            let key = try compiler.value(of: index)
            rest.removeFirst()
            if collection.table.isKeyed {
                let test = Expression.Kind.comparison(
                    .equal, Expression(.call(FunctionDeclaration.key.signature, []), step.span),
                    Expression(.literal(key), index.span))
                stages = [Stage(kind: .filter(Expression(test, step.span)), name: "where", span: step.span)]
            } else {
                let count = try collection.table.count()
                guard let number = key.wholeNumber, case let position = number < 0 ? count + number : number,
                    (0..<count).contains(position)
                else {
                    throw Diagnostic(
                        "there is no document \(key.brief) among the \(count.grouped) of \(collection.label)",
                        at: step.span)
                }
                stages = [
                    Stage(
                        kind: .slice(.skip(Expression(.literal(.integer(position)), step.span))), name: "skip",
                        span: step.span),
                    Stage(kind: .slice(.first), name: "first", span: step.span),
                ]
            }
        }
        guard let first = rest.first else { return stages }
        return stages + [
            Stage(
                kind: .expand(.elements(Expression(.this, first.span).appending(Array(rest)))), name: "each",
                span: first.span)
        ]
    }
}

extension Pipeline {
    /// The `*` or `..` by which its rows are reached.
    fileprivate var wildcard: PathStep? {
        let paths = stages.compactMap { if case .expand(.elements(let path)) = $0.kind { path } else { nil } }
        return ([source] + paths).lazy.compactMap { $0.pathSteps?.first(where: \.isWildcard) }.first
    }
}

extension Stage.Change {
    fileprivate var setsFields: Bool {
        switch self {
        case .update, .fill: true
        default: false
        }
    }
}

/// Turns the rows that reach a writing stage into mutations.
private final class ChangeCollector {
    private let mutator: Mutator
    /// Nil for `delete`.
    private let transform: Transform?
    private let span: ScriptSpan
    /// After `follow`, the collection is known only once a row has come.
    private let findCollection: () throws -> Dataset
    private var target: (keys: KeyChanges, batch: any MutationBatch)?
    /// Set where a wildcard has led to the rows.
    var deletesMembers: Bool = false
    private(set) var matchedCount: Int = 0
    private(set) var changedCount: Int = 0
    private(set) var documents: [Value] = []
    /// Of their places; -1 for a part of a document.
    private var ordinals: [Int] = []

    init(mutator: Mutator, transform: Transform?, span: ScriptSpan, findCollection: @escaping () throws -> Dataset) {
        self.mutator = mutator
        self.transform = transform
        self.span = span
        self.findCollection = findCollection
    }

    func take(_ row: borrowing Row) throws -> Bool {
        do {
            let (keys, batch) = try target ?? begin()
            matchedCount += 1
            var new: Value?
            if let transform {
                new = try batch.update(row, by: transform.revision(of: row))
            } else {
                try delete(row, keys: keys, by: batch)
            }
            if new != nil || transform == nil { changedCount += 1 }
            guard mutator.wantsDocuments else { return true }
            documents.append((new ?? row.value).kept())
            ordinals.append(row.context?.part == nil ? row.place.ordinal : -1)
        } catch {
            throw Diagnostic.placing(error, at: span)
        }
        return true
    }

    private func begin() throws -> (keys: KeyChanges, batch: any MutationBatch) {
        let keys = try KeyChanges(in: findCollection(), mutator: mutator)
        let batch = try mutator.beginMutations(of: keys.collection)
        batch.review = keys.review
        if mutator.wantsDocuments { batch.wantRevisedBack() }
        target = (keys, batch)
        return (keys, batch)
    }

    private func delete(_ row: borrowing Row, keys: KeyChanges, by batch: any MutationBatch) throws {
        if let part = row.context?.part {
            guard part.holder?.isList == true || deletesMembers else {
                throw Diagnostic(
                    "\(row.value.brief) is a member, not an element of a list", hint: "remove a member with `unset`")
            }
        } else {
            guard !keys.collection.table.isSingle else {
                throw Diagnostic(
                    "\(keys.collection.label) holds a single value, which cannot be deleted",
                    hint: "remove its fields with `unset`")
            }
            try keys.noteDeletion(of: row)
        }
        try batch.delete(row)
    }

    /// Stages the mutations. Returns their collection, if any row came.
    func commit() throws -> Dataset? {
        try mutator.context.settleDoubts(isFatal: true)
        guard let (keys, batch) = target else { return nil }
        try batch.finish()
        try keys.requireUnique()
        if case let revised = try mutator.stage(batch).revised, !revised.isEmpty {
            documents = zip(ordinals, documents).map { revised[$0] ?? $1 }
        }
        try keys.finish()
        return keys.collection
    }
}
