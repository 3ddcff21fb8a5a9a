import DocBase
import DocCore
import DocPlan
import DocSource
import DocSyntax

/// `update` and `delete` by way of a source's `CellEditor`.
extension Mutator {
    private final class Tally {
        let changes: CellChanges = CellChanges()
        var matchedCount: Int = 0
        var changedCount: Int = 0
        var documents: [Value] = []
    }

    /// Nil unless the write only deletes rows or sets columns, and the source has an editor for that. An editor goes over
    /// the whole file for each statement, and so does not suit a transaction.
    func changeCells(by change: Stage.Change, in pipeline: Pipeline, of collection: Dataset, stage: Stage) throws
        -> WriteOutcome?
    {
        guard collection.source.declaresColumns, !isInTransaction, pipeline.stages.allSatisfy(\.onlyPicksDocuments),
            try catalog.constrained(by: collection).isEmpty
        else { return nil }
        let keys = try KeyChanges(in: collection, mutator: self)
        var (columns, demand) = ([String](), Plan.Demand())
        demand.needsExtents = false
        switch change {
        case .delete: break
        case .update(let assignments):
            columns = assignments.compactMap { $0.target.fieldNames.flatMap { $0.count == 1 ? $0[0] : nil } }
            guard Set(columns).count == assignments.count, !wantsDocuments, !columns.contains(where: keys.watches)
            else { return nil }
            demand.fields = FieldSet(readBy: assignments.flatMap { [$0.target, $0.value] })
        default: return nil
        }
        guard let editor = try collection.source.cellEditor(of: collection.table, columns: columns) else { return nil }
        let lowered = try PlanLowering(compiler).lower(pipeline, in: Scope(), writing: collection, demand: demand)
        var scope = lowered.scope
        (scope.counter, scope.input) = (stage.positionCounter(), pipeline)
        let tally = Tally()
        let sink =
            if case .update(let assignments) = change {
                try setting(
                    assignments, among: columns, by: editor, in: tally, after: lowered.plan, scope: scope,
                    at: stage.span)
            } else {
                deleting(in: tally, keys: keys, at: stage.span)
            }
        try lowered.runner(into: preparing(sink, for: stage, in: scope))(.none)
        try context.settleDoubts(isFatal: true)
        if tally.matchedCount > 0 {
            try requireWritable(collection)
            catalog.untouchedNames.remove(collection.name)
            try catalog.databases.work.claim(nil)
            try editor.stage(tally.changes)
            try keys.finish()
        }
        return WriteOutcome(
            summary: change.summary(
                of: tally.changedCount, among: tally.matchedCount, "document", in: collection.label),
            documents: tally.documents)
    }

    private func deleting(in tally: Tally, keys: KeyChanges, at span: ScriptSpan) -> Operator {
        Visitor { [wantsDocuments] row in
            try placing(span) { try keys.noteDeletion(of: row) }
            tally.changes.delete(row: row.place.ordinal)
            tally.matchedCount += 1
            tally.changedCount += 1
            if wantsDocuments { tally.documents.append(row.value.kept()) }
            return true
        }
    }

    /// The new values are worked out on every core, where their expressions allow that.
    private func setting(
        _ written: [Assignment], among columns: [String], by editor: any CellEditor, in tally: Tally, after plan: Plan,
        scope: Scope, at span: ScriptSpan
    ) throws -> Operator {
        let assignments = try compiler.withoutAbsentSources(written, in: scope)
        func makeStep(_ compiler: Compiler) throws -> FoldOperator<Tally>.Step {
            let setters = try columns.enumerated().compactMap { position, name in
                try assignments.first { $0.target.fieldNames == [name] }.map {
                    (
                        position, Bytes(name),
                        try Setter($0, fills: false, in: scope, isInDatabase: false, compiler: compiler)
                    )
                }
            }
            return { tally, row in
                let document = row.value.rawContainer.map { RawToken($0) }
                var isChanged = false
                do {
                    for (position, name, setter) in setters {
                        guard let old = document?.member(name), let new = try setter.changedValue(for: row, over: old)
                        else { continue }
                        try editor.set(position, of: row, to: new, in: tally.changes)
                        isChanged = true
                    }
                } catch {
                    throw Diagnostic.placing(error, at: span)
                }
                tally.matchedCount += 1
                if isChanged { tally.changedCount += 1 }
            }
        }
        let step = try makeStep(compiler)
        guard assignments.allSatisfy({ plan.workersCanEvaluate($0.value) }) else {
            return Visitor { row in
                try step(tally, row)
                return true
            }
        }
        return FoldOperator(into: tally, by: step, makeState: Tally.init) { [compiler] in
            try makeStep(compiler.sibling(role: .worker))
        } merge: { tally, later, firstOrdinal in
            tally.changes.append(later.changes, firstOrdinal: firstOrdinal)
            tally.matchedCount += later.matchedCount
            tally.changedCount += later.changedCount
        }
    }
}

extension Stage {
    /// Whether its results are some of the documents that it gets, each at most once.
    fileprivate var onlyPicksDocuments: Bool {
        switch kind {
        case .filter, .sort, .slice, .search, .distinct: true
        default: false
        }
    }
}
