import DocCore
import DocPlan

/// What may have been misread in a CSV text.
extension DelimitedText {
    var remarks: [Remark] {
        (dialect.remarks + remarksOnRows).map { Remark($0) } + dialect.names.indices.compactMap(remark(onColumn:))
    }

    private var remarksOnRows: [Diagnostic] {
        var remarks: [Diagnostic] = []
        func warn(_ message: String, at offset: Int, hint: String? = nil) {
            remarks.append(source.located.diagnostic(message, at: offset, hint: hint).asWarning)
        }
        if case let renamed = (dialect.repeated + dialect.unnamed.filter(isShown)).sorted(), !renamed.isEmpty {
            let subject = renamed.count == 1 ? "that column is" : "those columns are"
            warn(
                "the header leaves a name out or repeats it, so \(subject) called \(renamed.map { "`\(dialect.names[$0])`" }.listed())",
                at: dialect.header?.lowerBound ?? 0)
        }
        guard let findings = survey?.findings else { return remarks }
        if findings.emptyRowCount > 0 {
            remarks.append(
                Diagnostic("\(source.name): passed over \(findings.emptyRowCount.counted("empty row"))", kind: .note))
        }
        if let offset = findings.repeatedHeader {
            warn(
                "this row repeats the header, and so makes every column text", at: offset,
                hint: "if files were joined, remove the line; a pattern such as \"*.csv\" reads many files as one")
        }
        if findings.rowCount > 2, let last = findings.lastRow, let kind = kindOfFoot(last) {
            warn(
                "the last row looks like a \(kind), and is read as one more document", at: last.lowerBound,
                hint: "remove the line, or leave it out with `where`")
        }
        return remarks
    }

    /// Nil for a row like any other.
    private func kindOfFoot(_ line: Range<Int>) -> String? {
        guard let start = try? source.content.bytes(line.prefix(200)) else { return nil }
        let cells = start.parts(separatedBy: Bytes([dialect.separator])).map { Cell.trimmed(Cell.unquoted($0)) }
        let filled = cells.filter { !$0.isEmpty }
        let words = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"]
        if filled.count > 1, words.contains(filled[0].string.lowercased().substituting(":", with: "")) {
            return "total"
        }
        let isAlone = filled.count == 1 && dialect.firstRows.prefix(2).allSatisfy { $0.count { !$0.isEmpty } > 2 }
        return isAlone && CellKinds(of: cells[0], allowsComma: false) == .text ? "footnote" : nil
    }

    private func remark(onColumn column: Int) -> Remark? {
        guard let kinds = kinds.all[column], !kinds.isEmpty else { return nil }
        let (name, isText) = (dialect.names[column], type(of: column) == .text)
        let (subject, field) = ("\(source.name): `\(name)`", Names.quoted(name))
        if dialect.separator == .semicolon, kinds.areNumbers, !kinds.contains(.plainMark), kinds.contains(.decimalPoint)
        {
            let warning = Diagnostic(
                "\(subject) has points that count as decimal points, but may set off thousands, as in 1.234",
                hint: #"if they do, write number(replace(string(\#(field)), ".", "")); if not, number(\#(field))"#,
                kind: .warning)
            return Remark(warning, on: (name, [.arithmetic, .order]), failsWrites: isText)
        }
        if kinds.areNumbers, !isText, !kinds.contains(.plainMark), kinds.contains(.decimalComma) {
            return Remark(
                Diagnostic("\(subject) is read with decimal commas, so 1,234 is a little more than one", kind: .note),
                on: (name, [.arithmetic, .order]))
        }
        guard isText else { return nil }
        if kinds.isSubset(of: [.bool, .answer, .missing]), kinds != .missing {
            let warning = Diagnostic(
                "\(subject) is text, as it has more than true and false, and any text counts as true",
                hint: #"compare it: lower(\#(field)) == "\#(kinds.contains(.bool) ? "true" : "yes")""#, kind: .warning)
            return Remark(warning, on: (name, .truth), failsWrites: true)
        }
        guard let example = unevenFigure(in: column) else { return nil }
        let warning = Diagnostic(
            "\(subject) is text, such as \(example.brief), and is ordered letter by letter",
            hint: example.conversionHint ?? "convert it first, with date(x, PATTERN) or number(x)", kind: .warning)
        return Remark(warning, on: (name, .order), failsWrites: true)
    }

    /// One of a column's first cells, if those are amounts, dates or times whose order as text is not their own.
    private func unevenFigure(in column: Int) -> Value? {
        let cells = dialect.firstRows.filter { column < $0.count }.map {
            Cell.trimmed(dialect.style.text(of: $0[column]))
        }
        .filter { CellKinds(of: $0, allowsComma: false).isDisjoint(with: .missing) && !$0.isEmpty }
        let areFigures = cells.allSatisfy { cell in
            // A unit or a currency may stand beside it.
            let words = cell.parts(separatedBy: Bytes(" "))
            return cell.count < 40 && cell.contains(where: \.isDigit) && cell[0] != .plus
                && Instant(.string(cell)) == nil
                && words.allSatisfy { !$0.contains(where: \.isLetter) || ($0.count <= 3 && $0.allSatisfy(\.isLetter)) }
        }
        guard areFigures, Set(cells.map(\.count)).count > 1 else { return nil }
        return cells.first { !$0.allSatisfy(\.isDigit) }.map { .string($0) }
    }
}
