import DocBase
import DocCore
import DocSource

/// Deals with the references to documents that a write removes, or whose keys it changes.
///
/// It is made before the write, as a relation may be found only by the keys that are about to go.
final class DeleteRules {
    /// References through one relation that may have lost their target.
    private struct Loss {
        let relation: Relation
        var keys: [Value] = []
    }

    private let mutator: Mutator
    private var losses: [Loss]
    private let cascades: [KeyCascade]
    /// Whether a change has left a document without its key, which no reference can follow.
    private var dropsKey: Bool = false

    init(for collection: Dataset, mutator: Mutator) throws {
        self.mutator = mutator
        losses = try Self.relations(into: collection, catalog: mutator.catalog).map { Loss(relation: $0) }
        cascades = losses.filter { $0.relation.onUpdate == .cascade }.map {
            KeyCascade($0.relation, into: collection, mutator: mutator)
        }
        for declared in mutator.catalog.declarations.relations
        where declared.rules.onDelete != .warn || declared.rules.onUpdate != .warn {
            guard try mutator.catalog.name(declared.target.collection, means: collection),
                try mutator.catalog.find(declared.source.collection) == nil,
                !mutator.context.warnings.contains(where: { $0.span?.range == declared.source.span.range })
            else { continue }
            mutator.context.warn(
                "there is no collection `\(declared.source.collection)`, so its rule `\(declared.rules.onDelete == .warn ? declared.rules.onUpdate.rawValue : declared.rules.onDelete.rawValue)` guards nothing",
                at: declared.source.span)
        }
    }

    /// The declared relations, and those that are found in the store's files.
    static func relations(into collection: Dataset, catalog: Catalog) throws -> [Relation] {
        let declared = try catalog.declaredRelations(into: collection)
        guard collection.address.filePath != nil || collection.isQueried, try catalog.key(of: collection) != nil else {
            return declared
        }
        guard !collection.isQueried else { return try declared + catalog.namedRelations(into: collection) }
        let nearby = try catalog.neighbours(of: collection).flatMap { neighbour in
            try catalog.withEditableFormats {
                try RelationSurvey.foundRelations(in: neighbour, catalog: catalog, samples: true, mayBeStale: true)
            }
        }.filter {
            $0.target.address.location == collection.address.location
                && $0.target.address.path == collection.address.path
        }
        return try declared + nearby
            + catalog.namedRelations(into: collection).filter { $0.source.location != collection.address.location }
    }

    func noteRemoval(of row: borrowing Row) {
        for index in losses.indices {
            losses[index].keys += losses[index].relation.target.key.value(of: row)?.kept().asList ?? []
        }
    }

    /// The rows are one document, before and after a change that may concern a key.
    func noteChange(from old: borrowing Row, to new: borrowing Row) {
        noteRemoval(of: old)
        for loss in losses where !dropsKey {
            dropsKey = loss.relation.target.key.value(of: old) != nil && loss.relation.target.key.value(of: new) == nil
        }
        for cascade in cascades { cascade.noteChange(from: old, to: new) }
    }

    /// Call after the write. `restrict` and `warn` are judged once every cascade has run.
    func enforce(onlyWarns: Bool = false) throws {
        for cascade in cascades { try cascade.run() }
        var pending = losses[...]
        var judged: [Loss] = []
        var counts: [String: (verb: String, count: Int)] = [:]
        while let loss = pending.popFirst() {
            guard !onlyWarns, loss.relation.rule == .cascade || loss.relation.rule == .unlink else {
                judged.append(loss)
                continue
            }
            let source = try mutator.catalog.open(loss.relation.source, name: loss.relation.sourceName)
            var rows: [Row] = []
            let isLost = try forEachReferrer(of: loss, in: source) { row, _ in rows.append(row) }
            guard !rows.isEmpty else { continue }
            let cascades = loss.relation.rule == .cascade
            if cascades {
                pending += try cascade(to: rows, in: source)
            } else {
                try unlink(rows, in: source, path: loss.relation.path, isLost: isLost)
            }
            counts[source.label, default: (cascades ? "deleted" : "unlinked", 0)].count += rows.count
        }
        mutator.sideEffects += counts.sorted { $0.key < $1.key }.map {
            "\($1.verb) \($1.count.counted("document")) in \($0)"
        }
        for (label, group) in Dictionary(grouping: judged, by: \.relation.label).sorted(by: { $0.key < $1.key }) {
            try judge(
                Loss(relation: group[0].relation, keys: group.flatMap(\.keys)), label: label, onlyWarns: onlyWarns)
        }
    }

    /// Those of the keys, in any spelling, that some document still has.
    private func remainingKeys(_ loss: Loss) throws -> ValueSet {
        let target = loss.relation.target
        var remaining: [Value] = []
        try mutator.catalog.open(target.address, name: target.name).table.forEachRow(
            where: target.key, isAmong: loss.keys
        ) { row in
            target.key.forEachValue(of: row) { remaining.append($0) }
        }
        return ValueSet(mutator.catalog.hints.keyEquality, of: remaining)
    }

    /// Both the visitor and the caller get the test of whether a reference has lost its target.
    @discardableResult
    private func forEachReferrer(of loss: Loss, in source: Dataset, visit: (Row, (Value) -> Bool) -> Void) throws -> (
        Value
    ) -> Bool {
        let remaining = try remainingKeys(loss)
        let keys = loss.keys.filter { !remaining.contains($0) }
        let (lost, member) = (MembershipTest(keys), loss.relation.target.member.map { Bytes($0) })
        let isLost = { (reference: Value) in
            let key = reference.referencedKey(member: member)
            return lost.contains(key) && !remaining.contains(key)
        }
        try source.table.forEachRow(where: loss.relation.referenceKey, isAmong: keys) { row in
            if loss.relation.referenceKey.containsValue(of: row, where: isLost) { visit(row, isLost) }
        }
        return isLost
    }

    private func cascade(to rows: [Row], in source: Dataset) throws -> [Loss] {
        guard !source.table.isSingle else {
            throw Diagnostic("the delete would cascade to \(source.label), a single value that cannot be deleted")
        }
        let next = try DeleteRules(for: source, mutator: mutator)
        for row in rows { next.noteRemoval(of: row) }
        let batch = try mutator.beginMutations(of: source)
        for row in rows { try batch.delete(row) }
        try mutator.stage(batch)
        source.table.lookups.keyStyle = nil
        return next.losses
    }

    private func unlink(_ rows: [Row], in source: Dataset, path: [String], isLost: (Value) -> Bool) throws {
        func unlinked(_ value: Value, path: ArraySlice<Bytes>) -> Value {
            if let elements = value.elements {
                return .list(
                    elements.filter { !path.isEmpty || $0.isList || !isLost($0) }.map { unlinked($0, path: path) })
            }
            guard let name = path.first else { return isLost(value) ? .null : value }
            guard var members = value.members, let member = members[name] else { return value }
            members[name] = unlinked(member, path: path.dropFirst())
            return .object(members)
        }
        let names = path.map { Bytes($0) }[...]
        let batch = try mutator.beginMutations(of: source)
        for row in rows { try batch.update(row, by: .value(unlinked(row.value, path: names))) }
        try mutator.stage(batch)
    }

    private func judge(_ loss: Loss, label: String, onlyWarns: Bool) throws {
        var count = 0
        var example: Value?
        try mutator.catalog.readingSource(of: loss.relation) { source in
            try forEachReferrer(of: loss, in: source) { row, isLost in
                loss.relation.referenceKey.forEachValue(of: row) { key in
                    guard isLost(key) else { return }
                    count += 1
                    example = example ?? key
                }
            }
        }
        guard let example else { return }
        guard onlyWarns || loss.relation.rule != .restrict else {
            throw Diagnostic(
                "\(count.counted("reference")) in \(label) would be left dangling, such as \(example.brief), and the relation says `restrict`",
                hint: "delete or change those documents first", obstacle: .rule)
        }
        let (relation, loads) = try declaration(of: loss.relation)
        let remedy =
            if !onlyWarns {
                "to have them removed, declare: \(loads)\(relation) on delete unlink (or cascade)"
            } else if dropsKey {
                "a document has lost its key, and `undo` gives it back"
            } else {
                "to have them follow a changed key, `undo` this and declare: \(loads)\(relation) on update cascade"
            }
        mutator.context.warn(
            "\(count.counted("reference")) in \(label) \(count == 1 ? "is" : "are") left dangling", at: nil,
            hint: (loads.isEmpty ? "`check` lists them; " : "") + remedy)
    }

    /// The statement that declares it. A list or a map inside a file has to be given a name first.
    private func declaration(of relation: Relation) throws -> (statement: String, loads: String) {
        var loads: [String] = []
        func name(_ own: String, at address: Address) throws -> String {
            guard let path = address.filePath, let last = address.path.last, try mutator.catalog.address(of: own) == nil
            else { return Names.quoted(own) }
            let file = Value(mutator.workspace.name(of: path)).json.string
            let load =
                "load \(file) at \(Names.path(address.path)) as \(Names.quoted(last))\(address.keying == .always ? " keyed" : ""); "
            if !loads.contains(load) { loads.append(load) }
            return Names.quoted(last)
        }
        let source = try name(relation.sourceName, at: relation.source) + "." + Names.path(relation.path)
        return ("relate \(source) to \(try name(relation.target.name, at: relation.target.address))", loads.joined())
    }
}
