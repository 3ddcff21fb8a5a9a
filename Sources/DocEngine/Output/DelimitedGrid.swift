import DocCore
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

        init(title: String) {
            self.title = title
        }
    }

    private let format: OutputFormat
    private let isVerbatim: Bool
    private let isHeadless: Bool
    /// Stands for the row itself, which has a column if some row is no object.
    private let root: Field = Field(title: "value")
    private var columns: [Field] = []

    private let titlesIfEmpty: [String]

    init(format: OutputFormat, style: OutputStyle, titlesIfEmpty: [String]) {
        self.titlesIfEmpty = titlesIfEmpty
        self.format = format
        (isVerbatim, isHeadless) = (style.isVerbatim, style.isHeadless && format != .markdown)
    }

    private func forEachCell(in value: Value, at field: Field, _ visit: (Field, Value) -> Void) {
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
        forEachCell(in: row, at: root) { field, value in
            if !field.isListed { columns.append(field) }
            field.isListed = true
            guard !value.isNull else { return }
            field.hasContent = true
            field.isNumeric = field.isNumeric && value.kind == .number
        }
    }

    func writeHead(to output: ByteBuffer) {
        if columns.isEmpty { columns = titlesIfEmpty.map(Field.init) }
        // An object that is null in some rows needs no column beside those of its members.
        columns.removeAll { !$0.hasContent && !$0.children.isEmpty }
        for (index, field) in columns.enumerated() { field.column = index }
        guard !isHeadless else { return }
        // A member that is called `a.b` must not share its title with the `b` inside `a`.
        let counts = Dictionary(columns.map { ($0.title, 1) }, uniquingKeysWith: +)
        let dotted = Set(root.children.values.filter { counts[$0.title] ?? 0 > 1 }.map(ObjectIdentifier.init))
        writeLine(columns.map { Value(dotted.contains(ObjectIdentifier($0)) ? "`\($0.title)`" : $0.title) }, to: output)
        guard format == .markdown, !columns.isEmpty else { return }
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

    private func writeLine(_ cells: [Value], to output: ByteBuffer) {
        guard !cells.isEmpty else { return }
        for (index, cell) in cells.enumerated() {
            let text = cell.isNull ? .empty : cell.plainText
            if format == .markdown {
                output.append(index == 0 ? "| " : " ")
                output.append(Self.markdown(text))
                output.append(" |")
                continue
            }
            if index > 0 { output.append(format == .csv ? UInt8.comma : UInt8.tab) }
            let guarded =
                cell.kind == .string && !isVerbatim && Cell.looksLikeFormula(text)
                ? Bytes([.apostrophe] + Array(text)) : text
            if format == .csv {
                Self.writeCSV(guarded, isAlone: cells.count == 1, to: output)
            } else {
                Self.writeTSV(guarded, to: output)
            }
        }
        output.append(format == .csv ? "\r\n" : "\n")
    }

    /// An empty cell that is alone on its line is quoted, as readers skip blank lines.
    private static func writeCSV(_ text: Bytes, isAlone: Bool, to output: ByteBuffer) {
        guard
            text.contains(where: { $0 == .comma || $0 == .quote || $0 == .lineFeed || $0 == .carriageReturn })
                || (isAlone && text.isEmpty)
        else {
            return output.append(text)
        }
        Cell.writeQuoted(text, to: output)
    }

    private static func writeTSV(_ text: Bytes, to output: ByteBuffer) {
        for byte in text {
            if byte == .tab || byte == .lineFeed || byte == .carriageReturn || byte == .backslash {
                output.append(Escapes.escape(UInt32(byte)))
            } else {
                output.append(byte)
            }
        }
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
