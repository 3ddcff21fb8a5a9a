import DocBase
import DocCore
import DocSource

/// What speaks against the uses of one column of a CSV text.
struct ColumnDoubts {
    private let text: DelimitedText
    private let column: Int
    private let syntax: CellSyntax
    private let subject: String
    private let field: String

    /// Nil if there is no such column, or the user has said that it is text.
    init?(named name: String, in text: DelimitedText) {
        guard let column = text.dialect.names.firstIndex(of: name), !text.source.reading.textColumns.contains(name)
        else { return nil }
        (self.text, self.column, syntax) = (text, column, text.dialect.syntax)
        (subject, field) = ("\(text.source.name): `\(name)`", Names.quoted(name))
    }

    func doubt(about use: ValueUse) throws -> Diagnostic? {
        if case .comparison(let values) = use, !values.contains(where: isMarker) { return nil }
        try text.look(at: [column])
        let (type, kinds) = (text.type(of: column), text.kinds.all[column] ?? [])
        switch (use, type) {
        case (.arithmetic, .unclear(let cause)), (.order, .unclear(let cause)),
            (.failedArithmetic, .unclear(let cause)):
            throw try obscurity(cause)
        case (.arithmetic, _) where type.isNumeric, (.order, _) where type.isNumeric:
            return unclearMarks(kinds, type: type)
        case (.order, .text): return unevenFigures
        case (.truth, .text): return words(kinds)
        case (.typeTest, .text), (.typeTest, .unclear), (.failedArithmetic, .text): return try causeOfText()
        case (.comparison(let values), _) where type.isNumeric:
            return values.first(where: isMarker).map {
                Diagnostic(
                    "\(subject) holds numbers, among which \($0.brief) is read as null", hint: "write \(field) is null")
            }
        default: return nil
        }
    }

    private func isMarker(_ value: Value) -> Bool {
        value.text.map { CellKinds(of: $0, allowsComma: false) } == .missing
    }

    /// The first cell of such a kind, as messages show it.
    private func example(where test: (CellKinds) -> Bool) throws -> (shown: String, kinds: CellKinds)? {
        try text.firstRow { test(syntax.kinds(of: $0.cell(column))) }.map { cells, offset in
            let line = text.source.located.position(of: offset).line
            return (
                "\(Value.string(syntax.text(of: cells[column])).brief) in line \(line)", syntax.kinds(of: cells[column])
            )
        }
    }

    private func obscurity(_ cause: ColumnType.Obscurity) throws -> Diagnostic {
        let asText = "to take it as text, load it with `text \(field)`"
        switch cause {
        case .currencies:
            let first = try example(where: \.hasCurrency)
            let second = try example { $0.hasCurrency && $0.currency != first?.kinds.currency }
            return Diagnostic(
                "\(subject) has several currencies, as in \([first, second].compactMap { $0?.shown }.listed())",
                hint: "amount(\(field)) gives the numbers without them; \(asText)")
        case .spellings:
            let examples = try [CellKinds.decimalPoint, .decimalComma].compactMap { mark in
                try example { $0.contains(mark) }?.shown
            }
            return Diagnostic(
                "\(subject) has decimal points and decimal commas, as in \(examples.listed())",
                hint: "amount(\(field)) reads each cell by itself; \(asText)")
        case .mark:
            let shown = try example { !$0.isDisjoint(with: [.unclearPoint, .unclearComma, .listComma]) }?.shown ?? ""
            return Diagnostic(
                "\(subject) has a mark that may or may not start a fraction, as in \(shown)",
                hint: #"name the decimal mark: amount(\#(field), ".") or amount(\#(field), ","); \#(asText)"#)
        }
    }

    /// Between semicolons, either mark may set off thousands.
    private func unclearMarks(_ kinds: CellKinds, type: ColumnType) -> Diagnostic? {
        guard syntax.separator == .semicolon, kinds.isDisjoint(with: [.decimalPoint, .decimalComma]), !kinds.hasCurrency
        else { return nil }
        if kinds.contains(.unclearComma) {
            return Diagnostic("\(subject) is read with decimal commas, so 1,234 is a little more than one", kind: .note)
        }
        guard kinds.contains(.unclearPoint) else { return nil }
        return Diagnostic(
            "\(subject) has points that count as decimal points, but may set off thousands, as in 1.234",
            hint: #"if they do, write amount(\#(field), ","); if not, number(\#(field))"#)
    }

    private func words(_ kinds: CellKinds) -> Diagnostic? {
        let content = kinds.subtracting([.missing, .emptyText, .quotedValue])
        let word = text.dialect.firstRows.lazy.filter { column < $0.count }.map { syntax.text(of: $0[column]).trimmed }
            .first { !CellKinds(of: $0, allowsComma: false).isDisjoint(with: [.bool, .answer]) }
        let isQuoted = kinds.contains([.bool, .quotedValue])
        guard isQuoted || (!content.isEmpty && content.isSubset(of: [.bool, .answer])) else { return nil }
        let truth = kinds.contains(.bool) ? "true" : word?.count == 1 ? "y" : "yes"
        return Diagnostic(
            "\(subject) is text, as it has \(isQuoted ? "quotes" : "more than true and false"), and any text counts as true",
            hint: #"compare it: lower(\#(field)) == "\#(truth)""#)
    }

    /// For a column that has numbers, and something else.
    private func causeOfText() throws -> Diagnostic? {
        guard try example(where: \.areNumbers) != nil,
            let cause = try example(where: { !$0.subtracting([.missing, .emptyText]).isEmpty && !$0.areNumbers })
        else { return nil }
        let isPlain = try example { !$0.isDisjoint(with: [.amount, .decimalComma, .unclearComma]) } == nil
        return Diagnostic(
            "\(subject) is text in every row, because of \(cause.shown)",
            hint: isPlain
                ? "number(\(field), null) gives the numbers, and null for the rest"
                : "amount(\(field), null, null) gives the amounts, and null for the rest")
    }

    /// For amounts, dates or times among the first cells whose order as text is not their own.
    private var unevenFigures: Diagnostic? {
        let cells = text.dialect.firstRows.filter { column < $0.count }.map { syntax.text(of: $0[column]).trimmed }
            .map { (text: $0, kinds: CellKinds(of: $0, allowsComma: false)) }.filter {
                !$0.kinds.subtracting(.missing).isEmpty
            }
        let amounts = cells.filter { $0.kinds.contains(.amount) && !$0.kinds.contains(.maybePhone) }
        let areFigures = cells.allSatisfy { cell, _ in
            // A unit may stand beside it.
            let words = cell.parts(separatedBy: Bytes(" "))
            return cell.count < 40 && cell.contains(where: \.isDigit) && cell[0] != .plus && Instant(cell) == nil
                && words.allSatisfy { !$0.contains(where: \.isLetter) || ($0.count <= 3 && $0.allSatisfy(\.isLetter)) }
        }
        let isAmong = amounts.count * 2 > cells.count
        guard isAmong || areFigures, Set((isAmong ? amounts : cells).map(\.text.count)).count > 1,
            let example = (isAmong ? amounts : cells).first(where: { Numeral(forOrder: $0.text) == nil }),
            ForeignDates.patterns(fitting: .string(example.text)).isEmpty
        else { return nil }
        return Diagnostic(
            "\(subject) is text, such as \(Value.string(example.text).brief), and is ordered letter by letter",
            hint: isAmong
                ? "to order it by value, write amount(\(field), null, null)"
                : "if that is meant, load it with `text \(field)`")
    }
}
