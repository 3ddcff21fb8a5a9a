import DocBase
import DocCore
import DocSource
import DocSyntax

/// `edit`. It reads the documents, lets go of the store while the editor is open, and then saves the differences.
struct DocumentEditing {
    private struct Conflict: Error {}

    let session: Session
    let statement: Statement
    let pipeline: Pipeline

    private var stage: Stage { pipeline.stages[pipeline.stages.count - 1] }

    func run() throws {
        guard !pipeline.isVolatile else {
            throw Diagnostic(
                "documents that are picked at random cannot be found again to save them", at: stage.span,
                hint: "keep their keys first: let $ids = C sample 5 get id; C where id in $ids edit")
        }
        let shown = try session.perform(statement, writes: true) { compiler in
            try placing(stage.span) { try read(by: mutator(compiler)).documents }
        }
        guard shown.form != .one || !shown.rows.isEmpty else {
            throw Diagnostic("there is no document to edit", at: pipeline.reading.span)
        }
        let text = try session.monitor.metering { shown.text }
        let file = try PrivateFile(named: "edit.json", holding: text)
        var isOverriding = false
        while true {
            var failure: Diagnostic
            do {
                try session.host.openEditor(on: file.path)
                let changes = try session.monitor.metering {
                    try shown.changes(to: Value(parsing: file.read(), name: file.path))
                }
                try save(changes, of: shown, isOverriding: isOverriding)
                return file.remove()
            } catch is Conflict {
                failure = Diagnostic(
                    "documents of \(shown.label) have changed while the editor was open, so nothing was written")
                if session.options.isInteractive, !isOverriding {
                    failure.hints = ["if you reopen it and save, your changes go on top of theirs"]
                }
                isOverriding = true
            } catch let diagnostic as Diagnostic {
                failure = diagnostic
                // The options for reading a file are not to be had here.
                failure.hints.removeAll { $0.includes("lenient") }
            }
            guard (try? file.read()) ?? text != text else {
                file.remove()
                throw failure
            }
            failure.message += "; your text is kept in \(file.path)"
            if failure.kind == .syntax || failure.kind == .cancelled { failure.kind = .failure }
            guard session.options.isInteractive else { throw failure }
            session.monitor.reset()
            session.host.warn(failure)
            guard session.host.confirms("Reopen it?") else { return }
        }
    }

    private func mutator(_ compiler: Compiler) -> Mutator {
        Mutator(compiler: compiler, wantsDocuments: false, isInTransaction: session.isInTransaction)
    }

    private func read(by mutator: Mutator) throws -> (documents: EditedDocuments, collection: Dataset) {
        let reading = pipeline.reading
        try mutator.requireStoredDocuments(reading, for: stage)
        let (start, rest) = try mutator.target(of: reading.source, keying: .byIDUnlessEmpty)
        let stages = try mutator.stages(for: rest, in: start) + reading.stages
        let plan = try PlanLowering(mutator.compiler).lower(
            Pipeline(source: reading.source, stages: stages), in: Scope(), writing: start)
        var rows: [Row] = []
        let visitor = Visitor { row in
            rows.append(row.kept())
            try session.monitor.check(atTurn: rows.count)
            return true
        }
        try plan.runner(into: visitor)(.none)
        let (collection, areParts) = (try plan.scope.stored?() ?? start, plan.scope.holdsParts)
        try mutator.requireWritable(collection)
        let isOne = visitor.form != .list || (collection.table.isSingle && !areParts)
        let documents = EditedDocuments(
            rows: rows, form: isOne ? .one : collection.table.isKeyed && !areParts ? .named : .list,
            key: try mutator.catalog.key(of: collection), label: collection.label, areParts: areParts)
        return (documents, collection)
    }

    private func save(_ changes: EditedDocuments.Changes, of shown: EditedDocuments, isOverriding: Bool) throws {
        if changes.revised.isEmpty, changes.added.isEmpty, !changes.isReordered {
            return session.host.summarize("nothing has changed in \(shown.label)")
        }
        var summary = ""
        try session.transactions.guarding {
            try session.perform(statement, writes: true, finish: { session.transactions.report(summary) }) { compiler in
                let mutator = mutator(compiler)
                summary = try mutator.carryOut(stage) {
                    try apply(changes, of: shown, isOverriding: isOverriding, by: mutator)
                }.summary
                try session.transactions.dryRun.print(requests: mutator.plannedRequests)
            }
        }
    }

    private func apply(
        _ changes: EditedDocuments.Changes, of shown: EditedDocuments, isOverriding: Bool, by mutator: Mutator
    )
        throws -> WriteOutcome
    {
        let (current, collection) = try read(by: mutator)
        let places = Self.positions(of: shown, among: current, byIdentityToo: isOverriding)
        let needed = isOverriding ? Array(changes.revised.keys) : Array(shown.rows.indices)
        guard needed.allSatisfy({ places[$0] != nil }) else { throw Conflict() }
        let collector = ChangeCollector(mutator: mutator, span: stage.span) { collection }
        collector.deletesMembers = pipeline.wildcard != nil
        for (position, new) in changes.revised.sorted(by: { $0.key < $1.key }) {
            guard let row = places[position].map({ current.rows[$0] }) else { continue }
            try collector.take(row) { stored in
                new.map { .orderedValue($0.applied(to: stored.value, shown: shown.rows[position].value)) }
            }
        }
        _ = try collector.commit()
        if !changes.added.isEmpty {
            _ = try mutator.insert(changes.added, into: mutator.catalog.reopen(collection), makesKeys: true, verb: "")
        }
        if changes.isReordered, !collection.isQueried {
            mutator.context.warn(
                Diagnostic(
                    "the order in your text is not saved: documents keep their places, and new ones go last",
                    hint: "`replace` gives a collection another order"
                ).asWarning)
        }
        let deleted = changes.revised.values.count { $0 == nil }
        let counts = [
            (collector.changedCount - deleted, "changed"), (deleted, "deleted"), (changes.added.count, "added"),
        ]
        return WriteOutcome(
            summary: "edited \(shown.label): " + counts.map { "\($0.grouped) \($1)" }.joined(separator: ", "))
    }

    /// Where each of the documents that were shown is now; nil for one that has changed or gone.
    private static func positions(of shown: EditedDocuments, among current: EditedDocuments, byIdentityToo: Bool)
        -> [Int?]
    {
        var places = [Int?](repeating: nil, count: shown.rows.count)
        func pair(by trait: (Row) -> [Bytes]?) {
            var waiting: [[Bytes]: ArraySlice<Int>] = [:]
            let taken = Set(places.compactMap { $0 })
            for (position, row) in current.rows.enumerated() where !taken.contains(position) {
                if let own = trait(row) { waiting[own, default: []].append(position) }
            }
            for index in places.indices where places[index] == nil {
                places[index] = trait(shown.rows[index]).flatMap { waiting[$0]?.popFirst() }
            }
        }
        pair { [$0.value.json, $0.context?.ownName ?? .empty] }
        if byIdentityToo {
            pair { row in
                shown.identity(of: row.value, name: row.context?.name).map { [$0] } ?? (shown.form == .one ? [] : nil)
            }
        }
        return places
    }
}
