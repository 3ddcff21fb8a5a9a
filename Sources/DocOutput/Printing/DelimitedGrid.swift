import DocCore
import DocFiles
import DocSource
import DocSyntax

/// `csv`, `tsv` and `markdown`: a column for each field, with nested objects spread over `a.b` columns.
final class DelimitedGrid: Grid {
    private final class Field {
        let title: String
        var children: [Bytes: Field] = [:]
        var column: Int?
        var isListed: Bool = false
        var hasContent: Bool = false
        var isNumeric: Bool = true
        var contents: ColumnContents = ColumnContents()
        /// Whether some of its text is quoted for its own sake, or is no amount, so that the column stays text.
        var isSurelyText: Bool = false
        var hasAmounts: Bool = false
        var hasLineEnds: Bool = false

        init(title: String) {
            self.title = title
        }
    }

    private let format: OutputFormat
    private var syntax: CellSyntax
    private let line: ByteBuffer = ByteBuffer()
    private var header: Bytes?
    /// In the cells of one row. With enough of them, each line of a row can look like a whole one.
    private var mostTabs: Int = 0
    private(set) var written: WrittenTable = WrittenTable()
    private let isHeadless: Bool
    /// Stands for the row itself, which has a column if some row is no object.
    private let root: Field = Field(title: "value")
    private var columns: [Field] = []

    private let titlesIfEmpty: [String]

    init(format: OutputFormat, style: OutputStyle, titlesIfEmpty: [String]) {
        self.titlesIfEmpty = titlesIfEmpty
        self.format = format
        isHeadless = style.isHeadless && format != .markdown
        syntax = CellSyntax(separator: format == .tsv ? .tab : .comma)
        syntax.isVerbatim = style.isVerbatim
    }

    private func forEachCell(in value: Value, at field: Field, _ visit: (Field, Value) -> Void) {
        guard value.mayBeVisited else { return }
        guard let members = value.members, !members.isEmpty || field === root else { return visit(field, value) }
        for (name, member) in members {
            if field.children[name] == nil {
                field.children[name.copied()] = Field(
                    title: field === root ? name.string : field.title + "." + name.string)
            }
            if let child = field.children[name] { forEachCell(in: member, at: child, visit) }
        }
    }

    var rowsToMeasure: Int { .max }

    func measure(_ row: Value) {
        guard !isHeadless || !row.isList else { return }
        var tabCount = 0
        defer { mostTabs = max(mostTabs, tabCount) }
        forEachCell(in: row, at: root) { field, value in
            if !field.isListed { columns.append(field) }
            field.isListed = true
            guard !value.isNull else { return }
            field.hasContent = true
            field.isNumeric = field.isNumeric && value.kind == .number
            field.contents.note(value)
            guard format != .markdown, let text = value.text else { return }
            if format == .tsv {
                field.hasLineEnds = field.hasLineEnds || text.contains(where: \.isLineEnd)
                tabCount += text.count { $0 == .tab }
            }
            guard !field.isSurelyText else { return }
            let kinds = CellKinds(of: text.trimmed, allowsComma: false)
            field.isSurelyText =
                !kinds.isDisjoint(with: [.text, .answer]) || (syntax.spellsValue(text) && !syntax.needsQuotes(text))
            field.hasAmounts = field.hasAmounts || kinds.contains(.amount)
        }
    }

    func writeHead(to output: ByteBuffer) {
        if columns.isEmpty { columns = titlesIfEmpty.map(Field.init) }
        // An object that is null in some rows needs no column beside those of its members.
        columns.removeAll { !$0.hasContent && !$0.children.isEmpty }
        for (index, field) in columns.enumerated() { field.column = index }
        // A member that is called `a.b` must not share its title with the `b` inside `a`.
        let counts = Dictionary(columns.map { ($0.title, 1) }, uniquingKeysWith: +)
        let dotted = Set(root.children.values.filter { counts[$0.title] ?? 0 > 1 }.map(ObjectIdentifier.init))
        written.columns = columns.map {
            (dotted.contains(ObjectIdentifier($0)) ? "`\($0.title)`" : $0.title, $0.contents)
        }
        guard !isHeadless, !columns.isEmpty else { return }
        guard format == .markdown else { return writeHeader(to: output) }
        writeLine(written.columns.map { Value($0.name) }, to: output)
        output.append("|" + columns.map { $0.isNumeric && $0.hasContent ? " ---: |" : " --- |" }.joined() + "\n")
    }

    func writeRow(_ row: Value, to output: ByteBuffer) {
        if isHeadless, let cells = row.elements { return writeLine(cells, to: output) }
        var cells = [Value](repeating: .null, count: columns.count)
        forEachCell(in: row, at: root) { field, value in
            if let column = field.column { cells[column] = value }
        }
        writeLine(cells, to: output)
    }

    func writeFoot(to output: ByteBuffer) {}

    /// A name's quotes also tell a reader that amounts below it are text, and that TSV's quotes are meant as such.
    private func writeHeader(to output: ByteBuffer) {
        line.truncate()
        for (index, field) in columns.enumerated() {
            let name = Bytes(written.columns[index].name)
            let marksText =
                field.hasAmounts && !field.isSurelyText && (field.contents.text != nil || field.contents.hasEmptyText)
            if index > 0 { line.append(syntax.separator) }
            let isQuoted =
                syntax.needsQuotes(asName: name) || marksText || (field.hasLineEnds && mostTabs >= columns.count - 1)
            syntax.write(syntax.guarded(name), isQuoted: isQuoted, to: line)
        }
        header = line.bytes()
        endLine(line.borrowed, in: output)
    }

    private func writeLine(_ cells: [Value], to output: ByteBuffer) {
        guard format != .markdown else {
            guard !cells.isEmpty else { return }
            return output.append(
                "| " + cells.map { Self.markdown($0.isNull ? .empty : $0.plainText) }.joined(separator: " | ") + " |\n")
        }
        written.rowCount += 1
        guard !cells.isEmpty else { return }
        endLine(syntax.row(spell(cells), differingFrom: header), in: output)
    }

    /// Valid until the next call.
    private func spell(_ cells: [Value]) -> Bytes {
        // Readers pass over a line of empty cells. Among numbers or bools, a pair of quotes is null too.
        let anchor =
            cells.allSatisfy(\.isNull)
            ? columns.firstIndex { $0.hasContent && $0.contents.text == nil && !$0.contents.hasEmptyText } ?? 0 : nil
        if let anchor { written.filler = anchor }
        line.truncate()
        for (index, cell) in cells.enumerated() {
            if index > 0 { line.append(syntax.separator) }
            switch cell.kind {
            case .null: syntax.write(.empty, isQuoted: index == anchor, to: line)
            case .number: line.append(CellSyntax.spelling(ofNumber: cell.plainText))
            default:
                let text = cell.kind == .string ? syntax.guarded(cell.plainText) : cell.plainText
                let isMisread = text.trimmed.isEmpty || syntax.spellsValue(text) || CellSyntax.isTotalLabel(text)
                let isQuoted =
                    syntax.needsQuotes(text, isAlone: cells.count == 1) || (cell.kind == .string && isMisread)
                syntax.write(text, isQuoted: isQuoted, to: line)
            }
        }
        return line.borrowed
    }

    private func endLine(_ text: Bytes, in output: ByteBuffer) {
        output.append(text)
        output.append(format == .csv ? "\r\n" : "\n")
    }

    private static func markdown(_ text: Bytes) -> String {
        let escaped = ByteBuffer()
        for (index, byte) in text.enumerated() {
            // An underscore inside a word is no emphasis.
            let isInWord =
                byte == .underscore && index > 0 && index + 1 < text.count
                && [text[index - 1], text[index + 1]].allSatisfy { $0.isLetter || $0.isDigit }
            if "\\|`*_[]~".utf8.contains(byte), !isInWord { escaped.append(UInt8.backslash) }
            if byte == UInt8(ascii: "<") {
                escaped.append("&lt;")
            } else if byte == UInt8(ascii: "&") {
                escaped.append("&amp;")
            } else {
                escaped.append(byte)
            }
        }
        return Display.escaped(escaped.bytes().string.substituting("\r\n", with: "\n").substituting("\n", with: "<br>"))
    }
}
