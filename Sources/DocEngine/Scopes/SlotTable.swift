/// The fields that a scan picks out for the expressions that read its documents.
final class SlotTable {
    private(set) var fields: [String] = []
    private var isFrozen: Bool = false

    init() {}

    /// For the rows that an operator makes, with just these members.
    init(fixed fields: [String]) {
        (self.fields, isFrozen) = (fields, true)
    }

    /// Nil once a scan has begun without it, or there are so many that matching them would be slow.
    func slot(for field: String) -> Int? {
        if let slot = fields.firstIndex(where: { $0.utf8.elementsEqual(field.utf8) }) { return slot }
        guard !isFrozen, fields.count < 64 else { return nil }
        fields.append(field)
        return fields.count - 1
    }

    func freeze() -> [String] {
        isFrozen = true
        return fields
    }
}
