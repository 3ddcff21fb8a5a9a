import DocBase
import DocCore
import DocSource

/// `on update cascade`: has the references of one relation follow the keys that a write changes.
///
/// All keys change at once, so two documents may swap theirs.
final class KeyCascade {
    /// A referrer's own key may be the reference, and so set off the next cascade.
    private static let depthLimit: Int = 32

    private let relation: Relation
    private let target: Dataset
    private let mutator: Mutator
    private var oldKeys: ValueSet = ValueSet(.loose)
    private var newKeys: [Value] = []
    /// The ordinals of the target's documents in which the write itself has changed what is at the relation's path.
    private var rewritten: Set<Int> = []

    init(_ relation: Relation, into target: Dataset, mutator: Mutator) {
        (self.relation, self.target, self.mutator) = (relation, target, mutator)
    }

    func noteChange(from old: borrowing Row, to new: borrowing Row) {
        func references(in row: borrowing Row) -> Value {
            var values: [Value] = []
            relation.referenceKey.forEachValue(of: row.with(row.value)) { values.append($0) }
            return .list(values)
        }
        if !Equality.exact.holds(references(in: old), references(in: new)) { rewritten.insert(old.place.ordinal) }
        guard let before = relation.target.key.value(of: old), let after = relation.target.key.value(of: new),
            !before.isList, !Equality.loose.holds(before, after), oldKeys.insert(before).isNew
        else { return }
        newKeys.append(after.kept())
    }

    /// Call after the write has been staged.
    func run() throws {
        guard !newKeys.isEmpty else { return }
        let source = try mutator.catalog.open(relation.source, name: relation.sourceName)
        let isOwn = source.isSame(as: target)
        if source.isQueried, source.source === target.source, newKeys.contains(where: oldKeys.contains) {
            throw Diagnostic(
                "a key takes the place of another that changes too, and in a database its references could follow twice",
                hint: "go by way of keys that are free, in two statements")
        }
        var rows: [Row] = []
        try source.table.forEachRow(where: relation.referenceKey, isAmong: oldKeys.values) { row in
            if !isOwn || source.isQueried || !rewritten.contains(row.place.ordinal) { rows.append(row) }
        }
        guard !rows.isEmpty else { return }
        guard mutator.cascadeDepth < Self.depthLimit else {
            throw Diagnostic("the changed keys cascade in a circle, through \(relation.label)")
        }
        mutator.cascadeDepth += 1
        defer { mutator.cascadeDepth -= 1 }
        let (keys, batch) = (try KeyChanges(in: source, mutator: mutator), try mutator.beginMutations(of: source))
        batch.review = keys.review
        let path = relation.path.map { Bytes($0) }[...]
        let count = try rows.count { try batch.update($0, by: .value(following($0.value, path: path))) != nil }
        try batch.finish()
        try keys.requireUnique()
        try mutator.stage(batch)
        try requireReadable(relation.target.key, in: target)
        try requireReadable(relation.referenceKey, in: source)
        if count > 0 { mutator.sideEffects.append("updated \(count.counted("referrer")) in \(source.label)") }
        try keys.finish()
    }

    /// A blank cell may be read as null, and among numbers so is a marker such as `NA`. That would cut the references off.
    private func requireReadable(_ column: LookupKey, in collection: Dataset) throws {
        guard collection.hasCells else { return }
        func kinds(of value: Value) -> CellKinds {
            value.kind == .number ? .number : value.text.map { CellKinds(of: $0.trimmed, allowsComma: false) } ?? []
        }
        var lost = newKeys.first { $0.text?.trimmed.isEmpty == true }
        if lost == nil, let marker = newKeys.first(where: { kinds(of: $0) == .missing }) {
            var seen: CellKinds = []
            try collection.table.read { row in
                column.forEachValue(of: row.with(row.value)) { seen.formUnion(kinds(of: $0)) }
                return !seen.contains(.text)
            }
            if seen.areNumbers { lost = marker }
        }
        guard let lost else { return }
        throw Diagnostic(
            "\(relation.label) cannot follow a key to \(lost.brief), which in \(collection.label) may be read as null",
            hint: "choose another key", obstacle: .rule)
    }

    private func following(_ value: Value, path: ArraySlice<Bytes>, isInReference: Bool = false) -> Value {
        if let elements = value.elements {
            return .list(elements.map { following($0, path: path, isInReference: isInReference) })
        }
        if let name = path.first {
            guard var members = value.members, let member = members[name] else { return value }
            members[name] = following(member, path: path.dropFirst(), isInReference: isInReference)
            return .object(members)
        }
        if !isInReference, value.isObject, case let member = relation.target.member.map({ Bytes($0) }),
            value.value(at: member) != nil
        {
            return following(value, path: member[...], isInReference: true)
        }
        guard let position = oldKeys.position(of: value), case let key = newKeys[position] else { return value }
        // A reference keeps its form where that is not the key's own, as "7" for 7.
        guard value.kind != oldKeys.values[position].kind, let numeral = key.spelling, key.numeral != nil else {
            return key
        }
        return value.kind == .string ? .string(numeral) : value.kind == .number ? .number(numeral) : key
    }
}
