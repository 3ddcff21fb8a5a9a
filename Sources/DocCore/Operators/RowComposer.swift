/// Makes the text of a stored object with some members set or left out, which takes no memory for each row.
///
/// Where only some of the other fields are read later, the copy has just those, and a slot for each of its members.
package final class RowComposer {
    /// The members that are set, and then those that are left out.
    private let changed: FieldFinder
    private let kept: FieldFinder
    private let setCount: Int
    private let changedCount: Int
    private let keepsAll: Bool
    private let text: ByteBuffer = ByteBuffer()
    private var slots: FlatArray<Slot>
    private var keptSize: Int = 0
    private var copy: Row = Row(.null)
    /// The new values, which the caller sets before each `compose`.
    var values: FlatArray<RawToken>

    /// With nil for `keeping`, all other members stay, in their order. The copy's slots are for `setting`, and then `keeping`.
    package init(setting: [String], removing: [String] = [], keeping: [String]?, slot: (String) -> Int?) {
        (setCount, changedCount, keepsAll) = (setting.count, setting.count + removing.count, keeping == nil)
        slots = FlatArray(repeating: Slot(), count: setting.count + (keeping?.count ?? 0))
        values = FlatArray(repeating: RawToken(Bytes.empty), count: setting.count)
        changed = FieldFinder(setting + removing) { _ in nil }
        kept = FieldFinder(keeping ?? [], slot: slot)
    }

    /// False for a row that is no stored object, or is better shared than copied.
    @inline(__always)
    func begin(_ row: borrowing Row) -> Bool {
        guard case .rawObject(let whole) = row.value else { return false }
        guard !keepsAll else { return whole.count <= Limits.copiedBytes }
        text.truncate()
        defer { keptSize = text.count }
        return kept.forEachField(of: row, whose: whole) { index, token in
            guard let token else {
                slots[setCount &+ index] = Slot()
                return true
            }
            guard token.count <= Limits.copiedBytes else { return false }
            append(kept.fields[index], token, slot: setCount &+ index)
            return true
        }
    }

    @inline(__always)
    private func append(_ member: FieldFinder.Field, _ value: RawToken, slot: Int) {
        text.append(member.label.bytes)
        slots[slot] = Slot(offset: text.count, count: value.count, mayHaveEscapes: value.mayHaveEscapes)
        text.append(value.bytes)
    }

    /// For a copy that is to be a value and not text: the members that stay, of the row that was begun with.
    func members(of row: borrowing Row) -> Members? {
        guard !keepsAll else { return row.value.members }
        var members = Members(capacity: slots.count)
        let found = Slots(document: text.start, first: slots.start)
        for index in 0..<kept.fields.count {
            if let value = found[setCount &+ index] { members.set(kept.fields[index].name.bytes, to: value) }
        }
        return members
    }

    /// Pushes the copy of the row that was begun with.
    @inline(__always)
    func compose(_ row: borrowing Row, into next: Operator) throws -> Bool {
        if keepsAll {
            copyMembers(of: row.value.rawContainer?.borrowed ?? .empty)
        } else {
            text.truncate(to: keptSize)
            for index in 0..<setCount { append(changed.fields[index], values[index], slot: index) }
        }
        if text.count == 0 { text.append(UInt8.comma) }
        text.start[0] = .openBrace
        text.append(UInt8.closeBrace)
        (copy.value, copy.place) = (.rawObject(text.borrowed), row.place)
        copy.slots = keepsAll ? nil : Slots(document: text.start, first: slots.start)
        if row.context != nil || copy.context != nil { copy.context = row.context }
        return try next.push(copy)
    }

    private func copyMembers(of document: Bytes) {
        text.truncate()
        var (cursor, seen) = (EntryCursor(document), 0 as UInt64)
        while cursor.advance() {
            var index = 0
            while index < changedCount, !cursor.isNamed(changed.fields[index].name.bytes) { index &+= 1 }
            if index == changedCount {
                text.append(UInt8.comma)
                text.append(document.slice(cursor.nameRange))
                text.append(UInt8.colon)
                text.append(cursor.rawToken.bytes)
            } else if index < setCount, seen & 1 &<< index == 0 {
                append(changed.fields[index], values[index], slot: index)
                seen |= 1 &<< index
            }
        }
        for index in 0..<setCount where seen & 1 &<< index == 0 {
            append(changed.fields[index], values[index], slot: index)
        }
    }

    /// The most members that it can set.
    package static var limit: Int { 64 }
}
