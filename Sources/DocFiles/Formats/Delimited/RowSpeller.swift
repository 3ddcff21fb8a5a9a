import DocCore
import DocSource

/// Spells documents as rows. A cell whose value stays keeps its bytes, and a new one follows those around it.
final class RowSpeller {
    private struct Fate {
        /// The new value; nil for null. It is borrowed, and for a value that stays it may be any token.
        var token: RawToken?
        var wasNull: Bool = true
        var stays: Bool = false
    }

    /// What the loop over a row's cells asks of a column, as plain data.
    private struct Course {
        var source: Int?
        /// Whether a number needs neither quotes nor another spelling there.
        var takesBareNumbers: Bool = false
        var keepsValues: Bool = false
        var isChanged: Bool = false
    }

    private let text: DelimitedText
    private let columns: [ColumnPlan.Column]
    private let types: [ColumnType]
    private let dialect: Dialect
    private let syntax: CellSyntax
    private let positions: [Bytes: Int]
    /// The columns that the stored documents show.
    private let shown: [Int]
    private let writesDecimalCommas: Bool
    /// The cells of the last row, or else of the header.
    private let models: [Bytes]
    private let quotesAll: Bool
    /// The columns in which text that spells a number or a bool is to be quoted.
    private let marked: Set<Int>
    /// A bool as the text spells them.
    private let boolModel: Bytes?
    private let output: ByteBuffer = ByteBuffer()
    private let reader: RowWriter
    /// What becomes of each column in the row that is being spelled.
    private let fates: FlatArray<Fate>
    private let courses: FlatArray<Course>
    /// What the stored columns hold in that row, but for nulls.
    private var oldTokens: [Bytes?]
    private var amounts: [Int: AmountSpeller] = [:]
    private var hasBarePhones: [Int: Bool] = [:]
    /// For each column, the values that it has got.
    private(set) var written: [ColumnContents]
    /// The column that has got empty text in place of null, as its row would otherwise be passed over.
    private(set) var filler: Int?

    init(for text: DelimitedText, columns: [ColumnPlan.Column], models: [Bytes], marking marked: Set<Int>) {
        (self.text, self.columns, self.models, self.marked) = (text, columns, models, marked)
        (dialect, syntax) = (text.dialect, text.dialect.syntax)
        types = columns.map { $0.source.map(text.type) ?? .empty }
        positions = Dictionary(columns.indices.filter { !columns[$0].isHidden }.map { (columns[$0].name, $0) }) {
            first, _ in first
        }
        shown = dialect.names.indices.filter(text.isShown)
        (writesDecimalCommas, quotesAll) = (text.writesDecimalCommas, text.kinds.quotesEveryCell)
        let isUsual = !writesDecimalCommas && !quotesAll && ",;\t|".utf8.contains(syntax.separator)
        boolModel = (models + dialect.firstRows.joined()).first { text.dialect.syntax.kinds(of: $0).contains(.bool) }
        (reader, written) = (text.cellReader, columns.map { _ in ColumnContents() })
        oldTokens = dialect.names.map { _ in nil }
        fates = FlatArray(repeating: Fate(), count: columns.count)
        courses = FlatArray(repeating: Course(), count: columns.count)
        for (index, type) in types.enumerated() {
            let isAmount = if case .amounts = type { true } else { false }
            courses[index] = Course(source: columns[index].source, takesBareNumbers: isUsual && !isAmount)
        }
    }

    /// Whether some of a column's values have stayed in the changed rows.
    func keepsValues(in column: Int) -> Bool { courses[column].keepsValues }

    func isChanged(_ column: Int) -> Bool { courses[column].isChanged }

    /// One that spells alike and has spelled nothing, for another thread.
    func fresh() -> RowSpeller { RowSpeller(for: text, columns: columns, models: models, marking: marked) }

    /// Takes note of what another has written, in rows that come after its own.
    func absorb(_ other: RowSpeller) {
        for index in columns.indices {
            written[index].formUnion(other.written[index])
            courses[index].keepsValues = courses[index].keepsValues || other.keepsValues(in: index)
            courses[index].isChanged = courses[index].isChanged || other.isChanged(index)
        }
        filler = other.filler ?? filler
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
                let areAllQuoted = !old.isEmpty && old.allSatisfy(syntax.isQuoted)
                let isQuoted = areAllQuoted || syntax.needsQuotes(asName: column.name)
                write(syntax.guarded(column.name), isQuoted: isQuoted, at: index)
            }
        }
        return output.borrowed
    }

    /// Valid until the next call.
    func line(for document: Bytes, from origin: ChangedRows.Stored?) throws -> Bytes {
        defer { withExtendedLifetime(document) {} }
        readFates(in: document, from: origin?.json)
        return try line(from: origin?.cells)
    }

    /// The same for a stored row, of which some cells may get other values.
    func line(for cells: CellRow, setting changes: Slice<UnsafeBufferPointer<CellChanges.Entry>>, among tokens: Bytes)
        throws -> Bytes
    {
        for index in fates.buffer.indices { fates[index] = Fate(stays: true) }
        for change in changes {
            let token = RawToken(tokens.slice(change.offset..<change.offset + Int(change.size)))
            fates[Int(change.column)] = Fate(token: token.isNull ? nil : token, stays: false)
        }
        if cells.count == dialect.names.count,
            fates.buffer.contains(where: { $0.token != nil })
                || fates.buffer.indices.contains(where: { fates[$0].stays && holdsValue(cells, at: $0) })
        {
            return try line(fromFull: cells)
        }
        for index in fates.buffer.indices {
            guard holdsValue(cells, at: index), let source = columns[index].source else { continue }
            fates[index].wasNull = false
            if fates[index].stays { fates[index].token = RawToken(cells.cell(source)) }
        }
        return try line(from: cells)
    }

    private func holdsValue(_ cells: CellRow, at index: Int) -> Bool {
        columns[index].source.map { !reader.readsAsNull(cells.cell($0), as: types[index]) } == true
    }

    /// For a row that has all its cells and will hold some value. Cells that stay side by side are copied together.
    private func line(fromFull cells: CellRow) throws -> Bytes {
        let (output, old) = (output, cells.line)
        var (run, nextInRun) = (0..<0, 0)
        func endRun() {
            if !run.isEmpty { output.append(old.slice(run)) }
            (run, nextInRun) = (0..<0, -1)
        }
        output.truncate()
        for index in fates.buffer.indices {
            let source = courses[index].source
            guard fates[index].stays, let source else {
                endRun()
                try change(at: index, from: source.map(cells.cell))
                continue
            }
            if !courses[index].keepsValues { courses[index].keepsValues = holdsValue(cells, at: index) }
            let cell = cells.cell(source)
            let end = old.offset(of: cell) + cell.count
            if source != nextInRun {
                endRun()
                keep(cell, from: source, at: index)
                run = end..<end
            }
            (run, nextInRun) = (run.lowerBound..<end, source + 1)
        }
        endRun()
        return syntax.row(output.borrowed, differingFrom: dialect.layout.header)
    }

    /// Writes a column's new value, in the style of the cell that it replaces.
    private func change(at index: Int, from own: Bytes?) throws {
        let value = fates[index].token?.value ?? .null
        written[index].note(value)
        courses[index].isChanged = true
        let model = own.flatMap { $0.isEmpty ? nil : $0 } ?? model(in: courses[index].source)
        try write(value, like: model, at: index)
    }

    private func line(from cells: CellRow?) throws -> Bytes {
        let output = output
        output.truncate()
        let isBlank = !quotesAll && fates.buffer.allSatisfy { $0.token == nil }
        let anchor = isBlank ? types.firstIndex { !$0.isText && $0 != .empty } ?? 0 : nil
        // A short row stays so, unless it gets a later cell or would pass for a comment.
        var end = 0
        for index in fates.buffer.indices {
            let (fate, source) = (fates[index], columns[index].source)
            let own = source.flatMap { cells?.cell($0) }
            if index == anchor, own?.trimmed.isEmpty != false || !fate.wasNull {
                courses[index].isChanged = true
                write(.empty, isQuoted: true, at: index)
                if types[index].isText || types[index] == .empty { filler = index }
            } else if let own, let source, fate.stays {
                keep(own, from: source, at: index)
                if fate.token != nil { courses[index].keepsValues = true }
            } else {
                try change(at: index, from: own)
            }
            if fate.token != nil || index == anchor || output.borrowed.first == UInt8(ascii: "#")
                || cells.map({ source ?? dialect.names.count - 1 < $0.count }) != false
            {
                end = output.count
            }
        }
        output.truncate(to: end)
        if let cells, cells.count > dialect.names.count {
            for extra in dialect.names.count..<cells.count { keep(cells.cell(extra), from: extra, at: extra) }
        }
        return syntax.row(output.borrowed, differingFrom: dialect.layout.header)
    }

    /// A total's line with these sums, by their columns. Valid until the next call.
    func line(for total: TotalRow, sums: [Int: Value]) throws -> Bytes {
        output.truncate()
        for (index, column) in columns.enumerated() {
            guard let source = column.source, source < total.cells.count else {
                if total.cells.count >= dialect.names.count { separate(index) }
                continue
            }
            let cell = total.cells[source]
            guard let sum = sums[index], !Equality.loose.holds(reader.value(of: cell, as: types[index]), sum)
            else {
                keep(cell, from: source, at: index)
                continue
            }
            let content = syntax.unquoted(cell).trimmed
            let mark: UInt8 =
                if case .amounts(let mark) = types[index] { mark } else { writesDecimalCommas ? .comma : .dot }
            let figure = AmountSpeller(decimalMark: mark, like: []).spelling(of: sum, like: content)
            write(figure, isQuoted: syntax.hasNeedlessQuotes(cell) || syntax.needsQuotes(figure), at: index)
        }
        for extra in total.cells.indices.dropFirst(dialect.names.count) {
            keep(total.cells[extra], from: extra, at: extra)
        }
        return output.borrowed
    }

    private func readFates(in document: Bytes, from old: Bytes?) {
        var cursor = EntryCursor(old ?? document)
        for column in oldTokens.indices { oldTokens[column] = nil }
        for column in shown where old != nil && cursor.advance() && !RawToken(cursor.token).isNull {
            oldTokens[column] = cursor.token
        }
        for index in fates.buffer.indices { fates[index].token = nil }
        var index = 0
        cursor = EntryCursor(document)
        while cursor.advance() {
            if index >= columns.count || columns[index].name != cursor.name || columns[index].isHidden {
                index = positions[cursor.name] ?? 0
            }
            fates[index].token = RawToken(cursor.token).isNull ? nil : RawToken(cursor.token)
            index += 1
        }
        for index in fates.buffer.indices {
            let stored = columns[index].source.flatMap { oldTokens[$0] }
            fates[index].wasNull = stored == nil
            fates[index].stays = fates[index].token?.bytes.hasValue(of: stored) ?? (stored == nil)
        }
    }

    // MARK: Cells

    private func model(in source: Int?) -> Bytes {
        models.isEmpty ? .empty : models[min(source ?? .max, models.count - 1)].borrowed
    }

    /// The space after a separator goes with that.
    private func keep(_ cell: Bytes, from source: Int, at index: Int) {
        separate(index)
        output.append(
            syntax.isSpaced && index == 0 && source > 0 && cell.first == .space ? cell.slice(1..<cell.count) : cell)
    }

    private func separate(_ index: Int) {
        if index > 0 { output.append(syntax.separator) }
    }

    private func write(_ content: Bytes, isQuoted: Bool, at index: Int) {
        separate(index)
        if index > 0, syntax.isSpaced { output.append(UInt8.space) }
        syntax.write(content, isQuoted: isQuoted, to: output)
    }

    private func write(_ value: Value, like model: Bytes, at index: Int) throws {
        guard !value.isNull else { return write(.empty, isQuoted: quotesAll && syntax.isQuoted(model), at: index) }
        // Most new values are numbers that a cell holds just as JSON does.
        if courses[index].takesBareNumbers, case .number(let digits) = value,
            model.first != .quote, model.first != .space, !digits.contains(where: \.isLetter)
        {
            return write(digits, isQuoted: false, at: index)
        }
        let content = try content(of: value, like: model, at: index)
        var isQuoted = quotesAll || syntax.needsQuotes(content, isAlone: columns.count == 1)
        if value.kind == .string, syntax.spellsValue(content) {
            isQuoted = isQuoted || marked.contains(index) || (types[index].isText && syntax.hasNeedlessQuotes(model))
        } else if value.kind == .string {
            isQuoted =
                isQuoted || content.trimmed.isEmpty || CellSyntax.isTotalLabel(content)
                || syntax.hasNeedlessQuotes(model)
        } else if syntax.hasNeedlessQuotes(model) {
            isQuoted = isQuoted || syntax.kinds(of: model).hasCurrency
        }
        write(content, isQuoted: isQuoted, at: index)
    }

    private func content(of value: Value, like model: Bytes, at index: Int) throws -> Bytes {
        if let own = value.text {
            return try CellSyntax.isHarmlessFormula(own) && hasBarePhones(at: index) ? own : syntax.guarded(own)
        }
        let digits = if case .number(let text) = value { text } else { value.json }
        if value.kind == .number {
            if case .amounts(let mark) = types[index], let source = columns[index].source {
                let speller =
                    amounts[index]
                    ?? AmountSpeller(
                        decimalMark: mark,
                        like: ([models] + dialect.firstRows).filter { source < $0.count }.map {
                            syntax.unquoted($0[source]).trimmed
                        })
                amounts[index] = speller
                return speller.spelling(of: value, like: syntax.unquoted(model).trimmed)
            }
            let plain = CellSyntax.spelling(ofNumber: digits)
            return writesDecimalCommas && !types[index].isText ? Bytes(plain.map { $0 == .dot ? .comma : $0 }) : plain
        }
        guard let cell = syntax.kinds(of: model).contains(.bool) ? model : boolModel else { return digits }
        let word = syntax.unquoted(cell).trimmed
        return Bytes(digits.indices.map { word[min($0, 1)].isUppercase ? digits[$0] - 0x20 : digits[$0] })
    }

    /// Whether the column has cells such as `+44 20 7946` with no apostrophe.
    private func hasBarePhones(at index: Int) throws -> Bool {
        guard let source = columns[index].source else { return false }
        let isFound =
            try hasBarePhones[index]
            ?? (text.firstRow { CellSyntax.isHarmlessFormula(syntax.unquoted($0.cell(source)).trimmed) } != nil)
        hasBarePhones[index] = isFound
        return isFound
    }
}
