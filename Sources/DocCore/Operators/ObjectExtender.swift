import DocBase

/// Makes copies of a document with one more member at its end. Where the document is text, so is the copy, and it
/// keeps the document's slots.
package final class ObjectExtender {
    private let name: Bytes
    private let label: Bytes
    /// The new member's slot, or -1; and what all the slots are for, which is known once the scan has begun.
    private let slot: Int
    private let slotFields: () -> [SlotField]
    /// The members of the new value that have slots.
    private var inner: FlatArray<(name: RawToken, slot: Int)> = FlatArray()
    private var innerNames: [Bytes] = []
    private let span: ScriptSpan
    private let text: ByteBuffer = ByteBuffer()
    private var slots: FlatArray<Slot> = FlatArray()
    /// Where the new value goes in `text`; -1 if the document is not copied as text.
    private var valueStart: Int = -1
    private var members: Members = Members()
    private var copy: Row = Row(.null)

    package init(adding name: String, slot: Int?, among slotFields: @escaping () -> [SlotField], at span: ScriptSpan) {
        self.name = Bytes(name)
        label = Bytes("," + Value(name).json.string + ":")
        self.slot = slot ?? -1
        self.slotFields = slotFields
        self.span = span
    }

    /// Throws unless the row can take the member.
    @inline(__always)
    package func begin(_ row: borrowing Row) throws {
        guard case .rawObject(let whole) = row.value, whole.count <= Limits.copiedBytes,
            case let document = RawToken(whole),
            (slot >= 0 && row.slots != nil ? row.slots?.token(slot) : document.member(name.borrowed)) == nil
        else { return try beginWithMembers(row.value) }
        let last = document.start[document.count &- 2]
        let end =
            last == .quote || last.isDigit || last.isCloser ? document.count &- 1 : Self.endOfMembers(in: document)
        text.truncate()
        text.append(Bytes(borrowing: document.start, count: end))
        text.append(label.borrowed.slice((end == 1 ? 1 : 0)..<label.count))
        valueStart = text.count
        guard let own = row.slots, slot >= 0 else { return }
        if slots.count == 0 { makeSlots() }
        for index in 0..<slots.count { slots[index] = own.first[index] }
    }

    @inline(never)
    private func makeSlots() {
        for (index, field) in slotFields().enumerated() {
            slots.append(Slot())
            guard field.parent == slot, case let name = Bytes(field.name) else { continue }
            innerNames.append(name)
            inner.append((RawToken(name), index))
        }
    }

    private func fillSlots(within value: RawToken) {
        for index in 0..<inner.count { slots[inner[index].slot] = Slot() }
        guard value.isObject else { return }
        var cursor = EntryCursor(value.bytes)
        while cursor.advance() {
            for index in 0..<inner.count where cursor.isNamed(inner[index].name.bytes) {
                let member = cursor.rawToken
                slots[inner[index].slot] = Slot(
                    offset: valueStart &+ cursor.extent.start, count: member.count,
                    mayHaveEscapes: member.mayHaveEscapes)
            }
        }
    }

    /// A comma or a comment may follow the last member.
    private static func endOfMembers(in document: RawToken) -> Int {
        var cursor = EntryCursor(document.bytes)
        while cursor.advance() {}
        return cursor.extent.end
    }

    @inline(never)
    private func beginWithMembers(_ document: Value) throws {
        guard let own = document.members else {
            throw Diagnostic(
                "`join` adds a field to objects, not to \(document.described)", at: span,
                hint: "make one first: select value: this")
        }
        guard own[name] == nil else {
            throw Diagnostic(
                "the documents have a field `\(name.string)` already", at: span,
                hint: "give the match another name: join … as NAME")
        }
        (members, valueStart) = (own, -1)
    }

    /// For the row that was begun with. `packed` is the new member's value; nil for null.
    @inline(__always)
    func extending(_ row: borrowing Row, by packed: BytePointer?, _ body: (borrowing Row) throws -> Bool) rethrows
        -> Bool
    {
        guard valueStart >= 0, let token = packed.map(Packer.token) ?? Self.null else {
            return try body(row.with(object(of: row.value, with: packed)))
        }
        text.truncate(to: valueStart)
        text.append(token.bytes)
        text.append(UInt8.closeBrace)
        (copy.value, copy.place, copy.slots) = (.rawObject(text.borrowed), row.place, nil)
        if row.context != nil || copy.context != nil { copy.context = row.context }
        if row.slots != nil, slot >= 0 {
            slots[slot] = Slot(offset: valueStart, count: token.count, mayHaveEscapes: true)
            if inner.count > 0 { fillSlots(within: token) }
            copy.slots = Slots(document: text.start, first: slots.start)
        }
        return try body(copy)
    }

    private static var null: RawToken { RawToken(nullText) }
    private static let nullText: Bytes = Bytes("null")

    @inline(never)
    private func object(of document: Value, with packed: BytePointer?) -> Value {
        var extended = valueStart < 0 ? members : document.members ?? Members()
        extended[name] = packed.map(Packer.value) ?? .null
        return .object(extended)
    }
}
