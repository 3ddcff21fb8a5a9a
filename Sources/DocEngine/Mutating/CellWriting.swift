import DocBase
import DocCore
import DocPlan
import DocSource
import DocSyntax

/// `insert`, `update`, `default`, `unset`, `rename` and `delete` by way of a source's `CellEditor`.
extension Mutator {
    private final class Tally {
        var changes: CellChanges = CellChanges()
        var matchedCount: Int = 0
        var changedCount: Int = 0
        var documents: [Value] = []
    }

    /// A write that sets cells in the rows that a pipeline picks.
    private struct CellWrite {
        let names: [String]
        let editor: any CellEditor
        let pipeline: Pipeline
        let collection: Dataset
        let stage: Stage
        /// Set if the columns matter to a key or a relation. It needs whole documents, in their order.
        let keys: KeyChanges?
    }

    /// A column's new value for a row, given the stored one; nil if it stays.
    private typealias NewValue = (borrowing Row, _ stored: RawToken?) throws -> Value?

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
            case let keys = try KeyChanges(in: collection, mutator: self),
            case let changesKeys = edit.names.contains(where: keys.watches), change.setsFields || !changesKeys,
            var editor = try cellEditor(of: collection, for: edit)
        else { return nil }
        let tally = Tally()
        let write = CellWrite(
            names: edit.names, editor: editor, pipeline: pipeline, collection: collection, stage: stage,
            keys: changesKeys ? keys : nil)
        switch change {
        case .update(let assignments), .fill(let assignments):
            // With `+=`, only the values could tell whether a column is added. A migration may leave some out.
            guard assignments.indices.allSatisfy({ assignments[$0].operation == .set || !editor.isNew($0) }),
                compiler.namesInForgivenWrite == nil
            else {
                return nil
            }
            let fills = if case .fill = change { true } else { false }
            try set(assignments, fills: fills, by: write, into: tally)
        case .unset(let paths) where !pipeline.stages.isEmpty:
            guard !paths.indices.contains(where: editor.isNew) else { return nil }
            let (lowered, scope) = try lower(pipeline, of: collection, for: stage, reading: FieldSet(readBy: paths))
            try run(write, on: lowered, in: scope, onWorkers: true, into: tally) { _ in
                paths.map { _ in { _, stored in stored?.isNull == false ? .null : nil } }
            }
            tally.changedCount = tally.matchedCount
            // A column goes once no row has it.
            if try tally.matchedCount == collection.table.count(),
                let remover = try cellEditor(of: collection, for: .remove(edit.names))
            {
                (editor, tally.changes) = (remover, CellChanges())
            }
        case .delete:
            let fields = FieldSet(names: wantsDocuments ? nil : keys.watchedFields)
            let (lowered, _) = try lower(pipeline, of: collection, for: stage, reading: fields)
            try lowered.runner(into: deleting(into: tally, keys: keys, at: stage.span))(.none)
        default:
            tally.matchedCount = try collection.table.count()
            tally.changedCount = tally.matchedCount
        }
        try context.settleDoubts(isFatal: true)
        if tally.matchedCount > 0 {
            try keys.requireUnique()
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

    private func set(_ assignments: [Assignment], fills: Bool, by write: CellWrite, into tally: Tally) throws {
        let fields = write.keys == nil ? FieldSet(readBy: assignments.flatMap { [$0.target, $0.value] }) : .whole
        let (lowered, scope) = try lower(write.pipeline, of: write.collection, for: write.stage, reading: fields)
        var own: [Setter] = []
        let onWorkers = write.keys == nil && assignments.allSatisfy { lowered.plan.workersCanEvaluate($0.value) }
        try run(write, on: lowered, in: scope, onWorkers: onWorkers, into: tally) { compiler in
            let setters = try assignments.map {
                try Setter($0, fills: fills, in: scope, isInDatabase: false, compiler: compiler)
            }
            if !compiler.isWorker { own = setters }
            return setters.map { setter in
                { row, stored in fills && stored != nil ? nil : try setter.changedValue(for: row, over: stored) }
            }
        }
        for position in own.indices where write.editor.isNew(position) && tally.matchedCount > 0 {
            try own[position].warnOfNearName()
        }
    }

    /// `compile` gives the columns' new values, for one thread.
    private func run(
        _ write: CellWrite, on lowered: CompiledPipeline, in scope: Scope, onWorkers: Bool, into tally: Tally,
        compile: @escaping (Compiler) throws -> [NewValue]
    ) throws {
        let step = Self.step(of: write, giving: try compile(compiler))
        let sink: Operator
        if onWorkers {
            sink = FoldOperator(into: tally, by: step, makeState: Tally.init) { [compiler] in
                Self.step(of: write, giving: try compile(compiler.sibling(role: .worker)))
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
        try lowered.runner(into: preparing(sink, for: write.stage, in: scope))(.none)
    }

    private static func step(of write: CellWrite, giving newValues: [NewValue]) -> FoldOperator<Tally>.Step {
        let (editor, keys, span) = (write.editor, write.keys, write.stage.span)
        let columns = newValues.indices.map {
            (name: Bytes(write.names[$0]), isNew: editor.isNew($0), newValue: newValues[$0])
        }
        return { tally, row in
            let document = row.value.rawContainer.map { RawToken($0) }
            var (isChanged, members) = (false, keys == nil ? nil : row.value.members)
            do {
                for (position, column) in columns.enumerated() {
                    let old = column.isNew ? nil : document?.member(column.name)
                    guard let new = try column.newValue(row, old) else { continue }
                    try editor.set(position, of: row, to: new, in: tally.changes)
                    members?[column.name] = new
                    isChanged = true
                }
                if isChanged, let members {
                    _ = try keys?.review(row.with(row.value.kept()), becoming: Value.object(members).kept())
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
        case .update(let assignments), .fill(let assignments): names(assignments.map(\.target)).map(ColumnEdit.set)
        case .unset(let paths): names(paths).map(ofAllRows ? ColumnEdit.remove : ColumnEdit.set)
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
