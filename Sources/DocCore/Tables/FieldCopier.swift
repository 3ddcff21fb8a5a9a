/// Cuts stored documents down to the few fields that will be read of them, which makes them cheap to hold.
package final class FieldCopier {
    private let finder: FieldFinder
    private let text: ByteBuffer = ByteBuffer()

    package init(_ names: some Sequence<String>, slot: (String) -> Int?) {
        finder = FieldFinder(names.sorted(), slot: slot)
    }

    /// An object's text, valid until the next call. Nil unless the row is a stored object.
    package func copy(_ row: borrowing Row) -> Bytes? {
        guard case .rawObject(let whole) = row.value else { return nil }
        let text = text
        text.truncate()
        _ = finder.forEachField(of: row, whose: whole) { index, token in
            guard let token else { return true }
            text.append(finder.fields[index].label.bytes)
            text.append(token.bytes)
            return true
        }
        if text.count == 0 { text.append(UInt8.comma) }
        text.start[0] = .openBrace
        text.append(UInt8.closeBrace)
        return text.borrowed
    }
}
