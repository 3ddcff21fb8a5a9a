import DocBase
import DocCore
import DocFiles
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
        if reading.stages.isEmpty, change.setsFields, start.table.path.isEmpty, !start.table.isKeyed,
            (start.source as? WorkingFile)?.format.printer == .yaml, try start.table.isEmpty()
        {
            context.warn(
                "\(start.label) holds no document, so there is nothing to set a field of", at: stage.span,
                hint: "to make it one mapping, add the line {} to it")
        }
        let pipeline = Pipeline(source: reading.source, stages: try stages(for: rest, in: start) + reading.stages)
        if holder == nil, whole == nil, let outcome = try changeCells(by: change, in: pipeline, of: start, stage: stage)
        {
            return outcome
        }
        let plan = try PlanLowering(compiler).lower(pipeline, in: Scope(), writing: start)
        var scope = plan.scope
        scope.counter = stage.positionCounter()
        scope.input = reading
        let transform = try Transform(change, in: scope, compiler: compiler)
        if whole != nil, wildcard != nil { transform?.watchReach(of: change.paths, onlyWithWildcards: false) }
        let collector = ChangeCollector(mutator: self, span: stage.span) {
            try scope.stored?() ?? start
        }
        collector.deletesMembers = wildcard != nil
        let visitor = Visitor { row in
            try collector.take(row) { try transform?.revision(of: $0) }
            return true
        }
        try plan.runner(into: preparing(visitor, for: stage, in: scope))(.none)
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
        let collection = try collector.commit(restating: transform?.restated ?? RestatedValues()) ?? start
        let noun =
            whole != nil
            ? "document" : wildcard != nil ? "value" : scope.holdsParts || holder != nil ? "element" : "document"
        let (matched, changed) =
            whole == nil ? (collector.matchedCount, collector.changedCount) : (1, min(1, collector.changedCount))
        let summary = change.summary(of: changed, among: matched, noun, in: holder ?? (whole ?? collection).label)
        return WriteOutcome(
            summary: summary + (transform?.reachedCount.map { ", reaching \($0.counted("value"))" } ?? ""),
            documents: collector.documents)
    }

    /// Puts before a sink what the stage's expressions need: a count of the rows, and their lookups in a database.
    func preparing(_ sink: Operator, for stage: Stage, in scope: Scope) -> Operator {
        let counted = scope.counter.map { PositionOperator($0, next: sink) } ?? sink
        let batching =
            catalog.reachesDatabases ? compiler.batchingLookups(of: stage, in: scope, setting: Plan.Setting()) : nil
        return batching?(counted) ?? counted
    }

    func requireStoredDocuments(_ reading: Pipeline, for stage: Stage) throws {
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
    func stages(for rest: ArraySlice<PathStep>, in collection: Dataset) throws -> [Stage] {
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
    var wildcard: PathStep? {
        let paths = stages.compactMap { if case .expand(.elements(let path)) = $0.kind { path } else { nil } }
        return ([source] + paths).lazy.compactMap { $0.pathSteps?.first(where: \.isWildcard) }.first
    }
}

extension Stage.Change {
    func summary(of changed: Int, among matched: Int, _ noun: String, in label: String) -> String {
        let (verb, preposition) = if case .delete = self { ("deleted", "from") } else { ("updated", "in") }
        return "\(verb) \(changed.counted(noun)) \(preposition) \(label)"
            + (matched > changed ? ", \((matched - changed).grouped) unchanged" : "")
    }

    var setsFields: Bool {
        switch self {
        case .update, .fill: true
        default: false
        }
    }
}
