import DocCore

/// Spells values as cells, in the manner of those around them.
struct CellSpeller {
    let separator: UInt8
    let style: RowWriter.Style
    let writesDecimalCommas: Bool

    /// `model` is the cell that it replaces, or else a neighbour.
    func cell(for value: Value, like model: Bytes, isAlone: Bool) -> Bytes {
        let (text, output) = (content(of: value, like: Cell.trimmed(Cell.unquoted(model))), ByteBuffer())
        let isQuotedKind = Cell.isQuoted(model) && !needsQuotes(style.text(of: model), isAlone: isAlone)
        if isQuotedKind || needsQuotes(text, isAlone: isAlone) {
            Cell.writeQuoted(text, to: output)
        } else {
            output.append(text)
        }
        return output.bytes()
    }

    /// Where nothing shows the separator, any other could be taken for it.
    private func needsQuotes(_ text: Bytes, isAlone: Bool) -> Bool {
        text.contains { $0 == separator || $0 == .quote || $0.isLineEnd || (isAlone && ",;\t|".utf8.contains($0)) }
            || (!text.isEmpty && text.allSatisfy { $0 == .space })
    }

    private func content(of value: Value, like model: Bytes) -> Bytes {
        if let text = value.text {
            let needsGuard = !style.isVerbatim && (Cell.looksLikeFormula(text) || Cell.isGuarded(text))
            return needsGuard ? Bytes([.apostrophe] + text) : text
        }
        let text = value.isNull ? .empty : value.json
        if value.kind == .number { return writesDecimalCommas ? Bytes(text.map { $0 == .dot ? .comma : $0 }) : text }
        guard value.kind == .bool, CellKinds(of: model, allowsComma: false) == .bool else { return text }
        return Bytes(text.indices.map { model[min($0, 1)].isUppercase ? text[$0] - 0x20 : text[$0] })
    }
}
