/// Cuts stored documents down to the few fields that will be read of them, which makes them cheap to hold.
package final class FieldCopier {
    private let fields: [(name: Bytes, label: Bytes, slot: Int?)]
    private let text: ByteBuffer = ByteBuffer()

    package init(_ names: some Sequence<String>, slot: (String) -> Int?) {
        fields = names.sorted().map { (Bytes($0), Bytes(Value($0).json.string + ":"), slot($0)) }
    }

    /// An object's text, valid until the next call. Nil unless the row is a stored object.
    package func copy(_ row: borrowing Row) -> Bytes? {
        guard case .rawObject(let whole) = row.value else { return nil }
        let document = RawToken(whole)
        text.truncate()
        text.append(UInt8.openBrace)
        for index in fields.indices {
            let token =
                if let slots = row.slots, let slot = fields[index].slot { slots.token(slot) } else {
                    document.member(fields[index].name)
                }
            guard let token else { continue }
            if text.count > 1 { text.append(UInt8.comma) }
            text.append(fields[index].label)
            text.append(token.bytes)
        }
        text.append(UInt8.closeBrace)
        return text.borrowed
    }
}
