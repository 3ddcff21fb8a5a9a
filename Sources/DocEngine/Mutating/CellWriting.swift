import DocBase
import DocCore
import DocPlan
import DocSource
import DocSyntax

/// `insert`, `update`, `unset`, `rename` and `delete` by way of a source's `CellEditor`.
extension Mutator {
    private final class Tally {
        let changes: CellChanges = CellChanges()
        var matchedCount: Int = 0
        var changedCount: Int = 0
        var documents: [Value] = []
    }

    /// An editor goes over the whole file for each statement, and so does not suit a transaction. A schema needs documents.
    func cellEditor(of collection: Dataset, for edit: ColumnEdit) throws -> (any CellEditor)? {
        guard collection.source.declaresColumns, !isInTransaction, try catalog.constrained(by: collection).isEmpty
        else {
            return nil
        }
        return try collection.source.cellEditor(of: collection.table, for: edit)
    }

    private func stage(_ changes: CellChanges, by editor: any CellEditor, in collection: Dataset) throws {
        try beginWrite(to: collection)
        try catalog.databases.work.claim(nil)
        try editor.stage(changes)
    }

    /// Returns the documents as they will be stored, if the statement wants them or there is only one.
    func append(_ documents: [NewDocument], by editor: any CellEditor, to collection: Dataset) throws -> [Value] {
        let changes = CellChanges()
        for (index, document) in documents.enumerated() {
            try context.monitor.check(atTurn: index)
            try editor.append(document.value, to: changes)
        }
        try context.settleDoubts(isFatal: true)
        try stage(changes, by: editor, in: collection)
        return wantsDocuments || documents.count == 1 ? changes.appended.map { Value(token: $0) } : []
    }

    /// Nil unless the write only concerns rows and columns, and the source has an editor for it.
    func changeCells(by change: Stage.Change, in pipeline: Pipeline, of collection: Dataset, stage: Stage) throws
        -> WriteOutcome?
    {
        guard collection.source.declaresColumns, pipeline.stages.allSatisfy(\.onlyPicksDocuments),
            let edit = change.columnEdit(ofAllRows: pipeline.stages.isEmpty), edit.names.isEmpty || !wantsDocuments,
            case let keys = try KeyChanges(in: collection, mutator: self), !edit.names.contains(where: keys.watches),
            let editor = try cellEditor(of: collection, for: edit)
        else { return nil }
        let tally = Tally()
        switch change {
        case .update(let assignments):
            // With `+=`, only the values could tell whether a column is added. A migration may leave some out.
            guard assignments.indices.allSatisfy({ assignments[$0].operation == .set || !editor.isNew($0) }),
                compiler.namesInForgivenWrite == nil
            else {
                return nil
            }
            try set(assignments, by: editor, in: pipeline, of: collection, stage: stage, into: tally)
        case .delete:
            let (lowered, _) = try lower(pipeline, of: collection, for: stage, reading: .whole)
            try lowered.runner(into: deleting(into: tally, keys: keys, at: stage.span))(.none)
        default:
            tally.matchedCount = try collection.table.count()
            tally.changedCount = tally.matchedCount
        }
        try context.settleDoubts(isFatal: true)
        if tally.matchedCount > 0 {
            try self.stage(tally.changes, by: editor, in: collection)
            try keys.finish()
        }
        return WriteOutcome(
            summary: change.summary(
                of: tally.changedCount, among: tally.matchedCount, "document", in: collection.label),
            documents: tally.documents)
    }

    private func lower(_ pipeline: Pipeline, of collection: Dataset, for stage: Stage, reading fields: FieldSet) throws
        -> (CompiledPipeline, Scope)
    {
        var demand = Plan.Demand()
        (demand.fields, demand.needsExtents) = (fields, false)
        let lowered = try PlanLowering(compiler).lower(pipeline, in: Scope(), writing: collection, demand: demand)
        var scope = lowered.scope
        (scope.counter, scope.input) = (stage.positionCounter(), pipeline)
        return (lowered, scope)
    }

    private func deleting(into tally: Tally, keys: KeyChanges, at span: ScriptSpan) -> Operator {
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
    private func set(
        _ assignments: [Assignment], by editor: any CellEditor, in pipeline: Pipeline, of collection: Dataset,
        stage: Stage, into tally: Tally
    ) throws {
        let (lowered, scope) = try lower(
            pipeline, of: collection, for: stage,
            reading: FieldSet(readBy: assignments.flatMap { [$0.target, $0.value] }))
        func makeSetters(_ compiler: Compiler) throws -> [Setter] {
            try assignments.map { try Setter($0, fills: false, in: scope, isInDatabase: false, compiler: compiler) }
        }
        let setters = try makeSetters(compiler)
        let step = Self.step(of: setters, by: editor, at: stage.span)
        let sink: Operator
        if assignments.allSatisfy({ lowered.plan.workersCanEvaluate($0.value) }) {
            sink = FoldOperator(into: tally, by: step, makeState: Tally.init) { [compiler] in
                Self.step(of: try makeSetters(compiler.sibling(role: .worker)), by: editor, at: stage.span)
            } merge: { tally, later, firstOrdinal in
                tally.changes.append(later.changes, firstOrdinal: firstOrdinal)
                tally.matchedCount += later.matchedCount
                tally.changedCount += later.changedCount
            }
        } else {
            sink = Visitor { row in
                try step(tally, row)
                return true
            }
        }
        try lowered.runner(into: preparing(sink, for: stage, in: scope))(.none)
        for position in setters.indices where editor.isNew(position) && tally.matchedCount > 0 {
            try setters[position].warnOfNearName()
        }
    }

    private static func step(of setters: [Setter], by editor: any CellEditor, at span: ScriptSpan)
        -> FoldOperator<Tally>.Step
    {
        let names = setters.indices.map { editor.isNew($0) ? nil : Bytes(setters[$0].target.columnName ?? "") }
        return { tally, row in
            let document = row.value.rawContainer.map { RawToken($0) }
            var isChanged = false
            do {
                for position in setters.indices {
                    let old = names[position].flatMap { document?.member($0) }
                    guard let new = try setters[position].changedValue(for: row, over: old) else { continue }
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
}

extension Stage.Change {
    /// Nil unless it names only columns, and each once.
    fileprivate func columnEdit(ofAllRows: Bool) -> ColumnEdit? {
        func names(_ paths: [Expression]) -> [String]? {
            let names = paths.compactMap(\.columnName)
            return Set(names).count == paths.count ? names : nil
        }
        return switch self {
        case .delete: .set([])
        case .update(let assignments): names(assignments.map(\.target)).map(ColumnEdit.set)
        case .unset(let paths) where ofAllRows: names(paths).map(ColumnEdit.remove)
        case .rename(let path, let new) where ofAllRows: path.columnName.map { .rename($0, to: new) }
        default: nil
        }
    }
}

extension Expression {
    fileprivate var columnName: String? { fieldNames.flatMap { $0.count == 1 ? $0[0] : nil } }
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
