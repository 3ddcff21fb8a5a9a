/// Makes the text of a stored object with some members set or left out, which takes no memory for each row.
///
/// Where only some of the other fields are read later, the copy has just those, and a slot for each of its members.
package final class RowComposer {
    struct Member: BitwiseCopyable {
        let name: RawToken
        /// Such as `,"name":`.
        let label: RawToken
        /// In the rows that come in, or -1.
        let slot: Int
    }

    /// Those that are set, then those that are left out, then those that are kept.
    private var members: FlatArray<Member> = FlatArray()
    private var spellings: [Bytes] = []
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
        for (index, name) in (setting + removing + (keeping ?? [])).enumerated() {
            let (own, label) = (Bytes(name), Bytes("," + Value(name).json.string + ":"))
            spellings += [own, label]
            members.append(
                Member(name: RawToken(own), label: RawToken(label), slot: index < changedCount ? -1 : slot(name) ?? -1))
        }
    }

    /// False for a row that is no stored object, or is better shared than copied.
    @inline(__always)
    func begin(_ row: borrowing Row) -> Bool {
        guard case .rawObject(let whole) = row.value else { return false }
        guard !keepsAll else { return whole.count <= Limits.copiedBytes }
        let document = RawToken(whole)
        text.truncate()
        for index in changedCount..<members.count {
            let (member, slot) = (members[index], index &- changedCount &+ setCount)
            guard
                let token = member.slot >= 0 && row.slots != nil
                    ? row.slots?.token(member.slot) : document.member(member.name.bytes)
            else {
                slots[slot] = Slot()
                continue
            }
            guard token.count <= Limits.copiedBytes else { return false }
            append(member, token, slot: slot)
        }
        keptSize = text.count
        return true
    }

    @inline(__always)
    private func append(_ member: Member, _ value: RawToken, slot: Int) {
        text.append(member.label.bytes)
        slots[slot] = Slot(offset: text.count, count: value.count, mayHaveEscapes: value.mayHaveEscapes)
        text.append(value.bytes)
    }

    /// Pushes the copy of the row that was begun with.
    @inline(__always)
    func compose(_ row: borrowing Row, into next: Operator) throws -> Bool {
        if keepsAll {
            copyMembers(of: row.value.rawContainer?.borrowed ?? .empty)
        } else {
            text.truncate(to: keptSize)
            for index in 0..<setCount { append(members[index], values[index], slot: index) }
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
            while index < changedCount, !cursor.isNamed(members[index].name.bytes) { index &+= 1 }
            if index == changedCount {
                text.append(UInt8.comma)
                text.append(document.slice(cursor.nameRange))
                text.append(UInt8.colon)
                text.append(cursor.rawToken.bytes)
            } else if index < setCount, seen & 1 &<< index == 0 {
                append(members[index], values[index], slot: index)
                seen |= 1 &<< index
            }
        }
        for index in 0..<setCount where seen & 1 &<< index == 0 { append(members[index], values[index], slot: index) }
    }

    /// The most members that it can set.
    package static var limit: Int { 64 }
}
