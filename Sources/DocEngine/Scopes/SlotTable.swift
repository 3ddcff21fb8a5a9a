import DocCore

/// The fields that a scan picks out for the expressions that read its documents.
final class SlotTable {
    private(set) var fields: [SlotField] = []
    private var isFrozen: Bool = false

    init() {}

    /// For the rows that an operator makes, with just these members.
    init(fixed names: [String]) {
        (fields, isFrozen) = (names.map { SlotField($0) }, true)
    }

    /// Nil once a scan has begun without it, or there are so many that matching them would be slow.
    func slot(for name: String) -> Int? { slot(for: SlotField(name), limit: 64) }

    /// The slots of a path's first field, and of its last where that is another.
    func slots(forPath names: [String]) -> FieldsNode.PathSlots? {
        guard let first = slot(for: names[0]) else { return nil }
        let last = names.dropFirst().reduce(first) { (parent: Int?, name) in
            parent.flatMap { slot(for: SlotField(name, in: $0), limit: 48) }
        }
        return FieldsNode.PathSlots(first: first, whole: last)
    }

    private func slot(for field: SlotField, limit: Int) -> Int? {
        if let slot = fields.firstIndex(of: field) { return slot }
        guard !isFrozen, fields.count < limit else { return nil }
        fields.append(field)
        return fields.count - 1
    }

    func freeze() -> [SlotField] {
        isFrozen = true
        return fields
    }
}
