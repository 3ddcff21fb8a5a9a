/// Cuts stored documents down to the few fields that will be read of them, which makes them cheap to hold.
package final class FieldCopier {
    private struct Field: BitwiseCopyable {
        let name: RawToken
        /// Such as `,"name":`.
        let label: RawToken
        /// Or -1.
        let slot: Int
    }

    private var fields: FlatArray<Field> = FlatArray()
    /// What the fields borrow from.
    private var spellings: [Bytes] = []
    private let text: ByteBuffer = ByteBuffer()

    package init(_ names: some Sequence<String>, slot: (String) -> Int?) {
        for name in names.sorted() {
            let (own, label) = (Bytes(name), Bytes("," + Value(name).json.string + ":"))
            spellings += [own, label]
            fields.append(Field(name: RawToken(own), label: RawToken(label), slot: slot(name) ?? -1))
        }
    }

    /// An object's text, valid until the next call. Nil unless the row is a stored object.
    package func copy(_ row: borrowing Row) -> Bytes? {
        guard case .rawObject(let whole) = row.value else { return nil }
        let document = RawToken(whole)
        text.truncate()
        for index in 0..<fields.count {
            let field = fields[index]
            guard
                let token = field.slot >= 0 && row.slots != nil
                    ? row.slots?.token(field.slot) : document.member(field.name.bytes)
            else { continue }
            text.append(field.label.bytes)
            text.append(token.bytes)
        }
        if text.count == 0 { text.append(UInt8.comma) }
        text.start[0] = .openBrace
        text.append(UInt8.closeBrace)
        return text.borrowed
    }
}
