/// `update`, `default`, `unset`, `rename` and `delete`.
extension Writer {
    func change(_ change: Stage.Change, in reading: Pipeline, stage: Stage) throws -> WriteOutcome {
        try requireStoredDocuments(reading, for: stage)
        var (start, rest) = try target(of: reading.source, keying: .byIDUnlessEmpty)
        if reading.stages.isEmpty, change.setsFields, start.table.isKeyed, try start.table.count() == 0 {
            start = try catalog.reopen(start, keying: .never)
        }
        let stages = try stages(for: rest, in: start) + reading.stages
        let plan = try compiler.plan(Pipeline(source: reading.source, stages: stages), in: Scope(), writing: start)
        var scope = plan.scope
        scope.counter = compiler.positionCounter(for: stage)
        let transform = try Transform(change, in: scope, compiler: compiler)
        let collector = ChangeCollector(writer: self, transform: transform, span: stage.span) {
            try scope.stored?() ?? start
        }
        try plan.runner(into: scope.counter.map { PositionOperator($0, next: collector) } ?? collector)(.none)
        try transform?.warnOfNearNames()
        let collection = try collector.commit() ?? start
        let noun = scope.holdsParts ? "element" : "document"
        let unchanged = collector.matchedCount - collector.changedCount
        let summary =
            "\(transform == nil ? "deleted" : "updated") \(collector.changedCount.counted(noun)) \(transform == nil ? "from" : "in") \(collection.label)"
        return WriteOutcome(
            summary: summary + (unchanged > 0 ? ", \(unchanged.grouped) unchanged" : ""), documents: collector.documents
        )
    }

    private func requireStoredDocuments(_ reading: Pipeline, for stage: Stage) throws {
        for earlier in reading.stages where !earlier.keepsStoredDocuments {
            switch earlier.kind {
            case .distinct(_, keepsDocuments: true):
                throw Diagnostic(
                    "`distinct by` gives the documents to keep, so it cannot lead to `\(stage.name)`", at: earlier.span,
                    hint: "`duplicates by` gives the others")
            default:
                throw Diagnostic(
                    "`\(earlier.name)` makes new values, and `\(stage.name)` changes only stored documents",
                    at: earlier.span,
                    hint: "a write may follow where, sort, limit, skip, first, last, each, duplicates by and follow")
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
                    .equal, Expression(.call("key", []), step.span), Expression(.literal(key), index.span))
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
                        kind: .skip(Expression(.literal(.integer(position)), step.span)), name: "skip", span: step.span),
                    Stage(kind: .first, name: "first", span: step.span),
                ]
            }
        }
        guard let first = rest.first else { return stages }
        return stages + [
            Stage(kind: .each(Expression(.this, first.span).appending(Array(rest))), name: "each", span: first.span)
        ]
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

/// Turns the rows that reach a writing stage into edits.
private final class ChangeCollector: Operator {
    /// The edits within one document.
    private struct Parts {
        let place: Place
        let document: Bytes
        let name: Bytes?
        var splices: [Splice] = []
        var removed: [Extent] = []
    }

    private let writer: Writer
    /// Nil for `delete`.
    private let transform: Transform?
    private let span: SourceSpan
    /// After `follow`, the collection is known only once a row has come.
    private let findCollection: () throws -> Dataset
    private var keys: KeyChanges?
    private var edits: Edits = Edits()
    private var parts: [Int: Parts] = [:]
    private(set) var matchedCount: Int = 0
    private(set) var changedCount: Int = 0
    private(set) var documents: [Value] = []

    init(writer: Writer, transform: Transform?, span: SourceSpan, findCollection: @escaping () throws -> Dataset) {
        self.writer = writer
        self.transform = transform
        self.span = span
        self.findCollection = findCollection
    }

    override func push(_ row: borrowing Row) throws -> Bool {
        do {
            let keys = try keys ?? KeyChanges(in: findCollection(), writer: writer)
            self.keys = keys
            matchedCount += 1
            if let part = row.context?.part {
                try change(part, of: row, in: keys.collection.table)
            } else {
                try change(row, keys: keys)
            }
        } catch {
            throw Diagnostic.placing(error, at: span)
        }
        return true
    }

    private func keep(_ value: Value) {
        if writer.wantsDocuments { documents.append(value.kept()) }
    }

    private func change(_ row: borrowing Row, keys: KeyChanges) throws {
        let (table, place) = (keys.collection.table, row.place)
        guard let transform else {
            guard !table.isSingle else {
                throw Diagnostic(
                    "\(keys.collection.label) holds a single value, which cannot be deleted",
                    hint: "remove its fields with `unset`")
            }
            changedCount += 1
            edits.deleted.append(place)
            try keys.noteDeletion(of: row)
            return keep(row.value)
        }
        guard let old = try row.value.rawContainer ?? table.text(at: place) else { return }
        let new = try transform.apply(to: row, text: old, depth: table.depth) { try table.layout(at: place) }
        keep(new.map { Value(token: $0) } ?? row.value)
        guard let new else { return }
        changedCount += 1
        edits.updated.append(try keys.update(at: place, name: row.context?.name, from: old, to: new))
    }

    private func change(_ part: RowContext.Part, of row: borrowing Row, in table: Table) throws {
        let ordinal = row.place.ordinal
        if parts[ordinal] == nil {
            parts[ordinal] = Parts(place: row.place, document: part.document, name: row.context?.name)
        }
        guard let transform else {
            guard part.isListElement else {
                throw Diagnostic(
                    "\(row.value.brief) is a member, not an element of a list", hint: "remove a member with `unset`")
            }
            changedCount += 1
            parts[ordinal]?.removed.append(part.extent)
            return keep(row.value)
        }
        let new = try transform.apply(to: row, text: part.token, depth: table.depth + part.depth) { part.layout }
        keep(new.map { Value(token: $0) } ?? row.value)
        guard let new else { return }
        changedCount += 1
        parts[ordinal]?.splices.append(Splice(from: part.token, to: new).shifted(by: part.extent.start))
    }

    /// Applies the edits. Returns their collection, if any row came.
    func commit() throws -> Dataset? {
        try writer.context.settleDoubts(isFatal: true)
        guard let keys else { return nil }
        for (_, part) in parts.sorted(by: { $0.key < $1.key }) where !part.splices.isEmpty || !part.removed.isEmpty {
            let removals = try EntryRemoval.splices(
                removing: part.removed.sorted { $0.start < $1.start }, in: ByteReader(part.document))
            edits.updated.append(
                try keys.update(
                    at: part.place, name: part.name, from: part.document,
                    to: part.document.applying(part.splices + removals)))
        }
        try keys.requireUnique()
        try writer.apply(edits, to: keys.collection)
        try keys.finish()
        return keys.collection
    }
}

/// Looks after the keys of documents that are changed or deleted, and the references to them.
private final class KeyChanges {
    let collection: Dataset
    private let writer: Writer
    private var knownRules: DeleteRules?
    private let declared: LookupKey?
    /// The members whose change may matter to a key or a relation.
    private let watched: [[Bytes]]
    private var newKeys: [Value] = []
    private var freed: Set<Int> = []
    private var hasDeletions: Bool = false
    private var forgetsKeys: Bool = false

    init(in collection: Dataset, writer: Writer) throws {
        self.collection = collection
        self.writer = writer
        declared = try writer.catalog.declaredKey(of: collection).map { LookupKey(path: $0) }
        let targets = writer.catalog.declarations.relations.map(\.target.path).filter { !$0.isEmpty }
        watched =
            collection.table.isSingle
            ? [] : ((declared.map { [$0.path] } ?? []) + [["id"], ["_id"]] + targets).map { $0.map { Bytes($0) } }
    }

    private func rules() throws -> DeleteRules {
        let rules = try knownRules ?? DeleteRules(for: collection, writer: writer)
        knownRules = rules
        return rules
    }

    func noteDeletion(of row: borrowing Row) throws {
        hasDeletions = true
        try rules().noteRemoval(of: row)
        if !forgetsKeys, let style = collection.table.lookups.keyStyle, let key = style.key.value(of: row) {
            forgetsKeys = style.dependsOn(key)
        }
    }

    func update(at place: Place, name: Bytes?, from old: Bytes, to new: Bytes) throws -> Edits.Update {
        var update = Edits.Update(place: place, splice: Splice(from: old, to: new))
        let (before, after) = (Value(token: old), Value(token: new))
        func differs(_ path: [Bytes]) -> Bool {
            !Equality.exact.holds(before.value(at: path) ?? .null, after.value(at: path) ?? .null)
        }
        guard watched.contains(where: differs) else { return update }
        forgetsKeys = true
        try rules().noteRemoval(of: Row(before, place: place, context: RowContext(name: name)))
        let id = [Bytes("id")]
        if let name, differs(id), before.value(at: id)?.spelling == name {
            guard let newName = after.value(at: id)?.spelling else {
                throw Diagnostic(
                    "the members of \(collection.label) are named by their `id`, so each needs one that is a string or a number"
                )
            }
            update.name = newName.copied()
        }
        guard let key = try writer.catalog.key(of: collection) ?? (after["id"] != nil ? LookupKey(path: ["id"]) : nil)
        else { return update }
        if key.path.isEmpty ? update.name != nil : differs(key.path.map { Bytes($0) }) {
            freed.insert(place.ordinal)
            if let value = after.value(at: key.member.map { Bytes($0) }), !value.isNull { newKeys.append(value) }
        }
        return update
    }

    func requireUnique() throws {
        guard !newKeys.isEmpty else { return }
        try writer.requireFree(
            newKeys, key: writer.catalog.key(of: collection) ?? LookupKey(path: ["id"]), in: collection, freed: freed)
    }

    func finish() throws {
        if try forgetsKeys || (hasDeletions && collection.table.count() == 0) { collection.table.lookups.forgetKeys() }
        try knownRules?.enforce(onlyWarns: !hasDeletions)
    }
}
