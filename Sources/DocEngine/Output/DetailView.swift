import DocCore

/// One value with all its parts: a line for each member, and nested parts indented below their names.
struct DetailView {
    /// On a screen, a longer list inside the value shows only its start.
    private static let longestList: Int = 30

    let style: OutputStyle

    func text(of value: Value) -> String {
        if let text = value.string { return Display.escaped(text, keeping: ["\n"]) }
        guard value.isObject, !value.isEmptyContainer else { return Display.escaped(value.json.string) }
        var lines: [String] = []
        append(value, indent: 0, to: &lines)
        return lines.joined(separator: "\n")
    }

    private func append(_ container: Value, indent: Int, to lines: inout [String]) {
        let entries =
            container.members?.map { (Display.escaped($0.name.string), $0.value) }
            ?? container.asList.enumerated().map { ("[\($0)]", $1) }
        let nameWidth = min(32, entries.map { Display.width(of: $0.0) }.max() ?? 0)
        let margin = String(repeating: " ", count: indent)
        let room = style.width.map { max(20, $0 - indent - nameWidth - 2) } ?? .max
        for (name, value) in entries {
            let label = margin + Color.blue.paint(name, if: style.isColored)
            guard let text = inlineText(of: value, room: room) else {
                lines.append(label)
                if let width = style.width, let rows = value.elements, rows.count > Self.longestList {
                    lines += excerpt(of: rows, indent: indent + 2, width: width)
                } else if let rows = table(of: value, indent: indent + 2) {
                    lines += rows
                } else {
                    append(value, indent: indent + 2, to: &lines)
                }
                continue
            }
            let paragraphs =
                value.string.map {
                    $0.substituting("\r\n", with: "\n").parts(separatedBy: "\n").map { Display.escaped($0) }
                } ?? [text]
            let parts = room == .max ? [text] : paragraphs.flatMap { Display.wrapped($0, to: room) }
            let gap = String(repeating: " ", count: max(0, nameWidth - Display.width(of: name)) + 2)
            lines.append(
                label + (text.isEmpty ? "" : gap)
                    + (value.isNull ? Color.dim.paint(text, if: style.isColored) : parts[0]))
            lines += parts.dropFirst().map { String(repeating: " ", count: indent + nameWidth + 2) + $0 }
        }
    }

    /// Nil for a value that needs lines of its own.
    private func inlineText(of value: Value, room: Int) -> String? {
        if value.isEmptyContainer { return value.isList ? "[]" : "{}" }
        guard !value.isObject, !value.containsElement(where: { $0.isObject || $0.isList }) else { return nil }
        return Display.escaped(
            value.elements.map { "[" + $0.map(\.plainText.string).joined(separator: ", ") + "]" }
                ?? value.plainText.string)
    }

    private func tableLines(of rows: some Collection<Value>, width: Int?) -> [String] {
        var plain = OutputStyle()
        plain.width = width
        let (grid, output) = (TableGrid(style: plain, started: 0), ByteBuffer())
        for row in rows { grid.measure(row) }
        grid.writeHead(to: output)
        for row in rows { grid.writeRow(row, to: output) }
        return output.bytes().string.parts(separatedBy: "\n").dropLast()
    }

    private func indented(table lines: [String], by indent: Int) -> [String] {
        lines.enumerated().map {
            String(repeating: " ", count: indent) + Color.dim.paint($1, if: style.isColored && $0 < 2)
        }
    }

    private func excerpt(of rows: [Value], indent: Int, width: Int) -> [String] {
        indented(
            table: tableLines(of: rows.prefix(3), width: width - indent) + ["… \(rows.count.counted("item")) in all"],
            by: indent)
    }

    /// A list of flat objects as a table, if that fits whole.
    private func table(of list: Value, indent: Int) -> [String]? {
        guard let rows = list.elements,
            rows.allSatisfy({
                $0.members?.allSatisfy { !$0.value.isList && !$0.value.isObject } == true && !$0.isEmptyContainer
            })
        else {
            return nil
        }
        let lines = tableLines(of: rows, width: nil)
        return lines.allSatisfy { Display.width(of: $0) + indent <= style.width ?? .max }
            ? indented(table: lines, by: indent) : nil
    }
}
