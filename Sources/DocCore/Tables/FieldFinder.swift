/// Finds some fields of stored objects: in their slots, or else all in one pass.
struct FieldFinder: ~Copyable {
    struct Field: BitwiseCopyable {
        let name: RawToken
        /// Such as `,"name":`.
        let label: RawToken
        /// Or -1.
        let slot: Int
    }

    private(set) var fields: FlatArray<Field> = FlatArray()
    /// What the fields borrow from.
    private var spellings: [Bytes] = []
    private var found: FlatArray<RawToken?> = FlatArray()
    private var allHaveSlots: Bool = true

    init(_ names: [String], slot: (String) -> Int?) {
        for name in names {
            let (own, label, slot) = (Bytes(name), Bytes("," + Value(name).json.string + ":"), slot(name))
            spellings += [own, label]
            fields.append(Field(name: RawToken(own), label: RawToken(label), slot: slot ?? -1))
            found.append(nil)
            allHaveSlots = allHaveSlots && slot != nil
        }
    }

    /// Visits each field's position and value, which is nil if the row's object lacks it. False if a visit has given that.
    @inline(__always)
    func forEachField(of row: borrowing Row, whose document: Bytes, _ visit: (Int, RawToken?) -> Bool) -> Bool {
        let slots = row.slots
        if fields.count > 0, slots == nil || !allHaveSlots { search(document.borrowed) }
        for index in 0..<fields.count {
            let slot = fields[index].slot
            guard visit(index, slot >= 0 && slots != nil ? slots?.token(slot) : found[index]) else { return false }
        }
        return true
    }

    /// Of members with one name, the last counts.
    @inline(never)
    private func search(_ document: Bytes) {
        for index in 0..<found.count { found[index] = nil }
        var cursor = EntryCursor(document)
        while cursor.advance() {
            for index in 0..<fields.count where cursor.isNamed(fields[index].name.bytes) {
                found[index] = cursor.rawToken
            }
        }
    }
}
