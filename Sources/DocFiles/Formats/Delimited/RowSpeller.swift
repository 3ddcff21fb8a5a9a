import DocCore

/// Spells documents as rows. A cell whose value stays keeps its bytes, and a new one follows those around it.
final class RowSpeller {
    private let columns: [ColumnPlan.Column]
    private let dialect: Dialect
    private let positions: [Bytes: Int]
    /// The columns that the stored documents show.
    private let shown: [Int]
    private let writesDecimalCommas: Bool
    /// The cells of the last row, or else of the header.
    private let models: [Bytes]
    private let quotesAll: Bool
    /// A bool as the text spells them.
    private let boolModel: Bytes?
    private let output: ByteBuffer = ByteBuffer()
    private var oldTokens: [Bytes?]
    private var newTokens: [Bytes?]
    /// For each column that has got new text, the first such.
    private(set) var newTexts: [Int: Value] = [:]

    init(for text: DelimitedText, columns: [ColumnPlan.Column], models: [Bytes]) {
        self.columns = columns
        self.models = models
        dialect = text.dialect
        positions = Dictionary(columns.indices.filter { !columns[$0].isHidden }.map { (columns[$0].name, $0) }) {
            first, _ in first
        }
        shown = dialect.names.indices.filter(text.isShown)
        writesDecimalCommas = text.writesDecimalCommas
        quotesAll = !models.isEmpty && models.allSatisfy(Cell.isQuoted)
        boolModel = (models + dialect.firstRows.joined()).first { CellKinds(of: $0, allowsComma: false) == .bool }
        (oldTokens, newTokens) = (dialect.names.map { _ in nil }, columns.map { _ in nil })
    }

    /// Valid until the next call. `old` are the cells of the header that the text has.
    func header(replacing old: [Bytes]) -> Bytes {
        let isRenamed = columns.enumerated().contains {
            $1.source.map { dialect.names[$0] } != $1.name.string || $1.source != $0
        }
        output.truncate()
        for (index, column) in columns.enumerated() {
            // A name that was made of a column's number would change with that.
            let isMadeUp = column.source.map { dialect.repeated.contains($0) || dialect.unnamed.contains($0) } == true
            if let source = column.source,
                column.isHidden || (dialect.names[source] == column.name.string && !(isMadeUp && isRenamed))
            {
                keep(old[source], from: source, at: index)
            } else {
                write(
                    .string(column.name), like: column.source.map { old[$0] } ?? old.last ?? .empty, at: index,
                    isAlone: true)
            }
        }
        return output.borrowed
    }

    /// Valid until the next call.
    func line(for document: Bytes, from origin: ChangedRows.Stored?) -> Bytes {
        readTokens(of: document, from: origin?.json)
        output.truncate()
        // A short row stays so, unless it gets a later cell.
        var end = 0
        for index in columns.indices {
            let (token, source) = (newTokens[index], columns[index].source)
            let own = source.flatMap { origin?.cells.cell($0) }
            if let own, let source, isNull(token) ? isNull(oldTokens[source]) : oldTokens[source] == token {
                keep(own, from: source, at: index)
            } else {
                let value = token.map { Value(token: $0) } ?? .null
                if newTexts[index] == nil, value.text?.isEmpty == false { newTexts[index] = value.kept() }
                write(
                    value, like: own.flatMap { $0.isEmpty || value.isNull ? nil : $0 } ?? model(for: value, in: source),
                    at: index, isAlone: columns.count == 1)
            }
            if !isNull(token) || origin.map({ source ?? dialect.names.count - 1 < $0.cells.count }) != false {
                end = output.count
            }
        }
        output.truncate(to: end)
        guard output.borrowed.allSatisfy({ $0 == .space || $0 == dialect.separator }) else { return output.borrowed }
        // Otherwise it would be passed over as an empty row.
        return Bytes([.quote, .quote] + output.borrowed.drop { $0 == .space })
    }

    private func isNull(_ token: Bytes?) -> Bool { token.map { Value(token: $0).isNull } ?? true }

    private func readTokens(of document: Bytes, from old: Bytes?) {
        var cursor = EntryCursor(old ?? document)
        for column in shown { oldTokens[column] = old != nil && cursor.advance() ? cursor.token : nil }
        for index in newTokens.indices { newTokens[index] = nil }
        var index = 0
        cursor = EntryCursor(document)
        while cursor.advance() {
            if index >= columns.count || columns[index].name != cursor.name || columns[index].isHidden {
                index = positions[cursor.name] ?? 0
            }
            newTokens[index] = cursor.token
            index += 1
        }
    }

    /// Where only text is quoted, a new column's neighbour says nothing of its numbers.
    private func model(for value: Value, in source: Int?) -> Bytes {
        guard quotesAll || (!value.isNull && (source != nil || value.kind == .string)) else { return .empty }
        return source.flatMap { $0 < models.count ? models[$0] : nil } ?? models.last ?? .empty
    }

    /// The space after a separator goes with that.
    private func keep(_ cell: Bytes, from source: Int, at index: Int) {
        separate(index)
        output.append(
            dialect.style.isSpaced && index == 0 && source > 0 && cell.first == .space
                ? cell.slice(1..<cell.count) : cell)
    }

    private func separate(_ index: Int) {
        if index > 0 { output.append(dialect.separator) }
    }

    private func write(_ value: Value, like model: Bytes, at index: Int, isAlone: Bool) {
        separate(index)
        if index > 0, dialect.style.isSpaced { output.append(UInt8.space) }
        let text = content(of: value, like: model)
        let followsModel =
            Cell.isQuoted(model) && (quotesAll || !needsQuotes(dialect.style.text(of: model), isAlone: isAlone))
        if followsModel || needsQuotes(text, isAlone: isAlone) {
            Cell.writeQuoted(text, to: output)
        } else {
            output.append(text)
        }
    }

    /// Where nothing shows the separator, any other could be taken for it.
    private func needsQuotes(_ text: Bytes, isAlone: Bool) -> Bool {
        text.contains {
            $0 == dialect.separator || $0 == .quote || $0.isLineEnd || (isAlone && ",;\t|".utf8.contains($0))
        }
            || (!text.isEmpty && text.allSatisfy { $0 == .space })
    }

    private func content(of value: Value, like model: Bytes) -> Bytes {
        if let text = value.text {
            let needsGuard = !dialect.style.isVerbatim && (Cell.looksLikeFormula(text) || Cell.isGuarded(text))
            return needsGuard ? Bytes([.apostrophe] + text) : text
        }
        let text = value.isNull ? .empty : value.json
        if value.kind == .number { return writesDecimalCommas ? Bytes(text.map { $0 == .dot ? .comma : $0 }) : text }
        guard value.kind == .bool, let cell = CellKinds(of: model, allowsComma: false) == .bool ? model : boolModel
        else { return text }
        let word = Cell.trimmed(Cell.unquoted(cell))
        return Bytes(text.indices.map { word[min($0, 1)].isUppercase ? text[$0] - 0x20 : text[$0] })
    }
}
