import DocBase
import DocCore
import DocSyntax

/// One value with all its parts: a line for each member, and nested parts indented below their names.
package struct DetailView {
    /// On a screen, a longer list inside the value shows only its start.
    private static let longestList: Int = 30

    package let style: OutputStyle

    /// The levels below this one are shown by their sizes. Nil while nothing is folded.
    private var foldedDepth: Int?

    package init(style: OutputStyle) {
        self.style = style
    }

    /// One that is taller than the style allows shows as many levels as fit.
    package func text(of value: Value, hasFooter: Bool = true) -> String {
        if let text = value.string { return Display.escaped(text, keeping: ["\n"]) }
        guard value.isObject, !value.isEmptyContainer else { return Display.escaped(value.json.string) }
        let whole = lines(of: value)
        guard let height = style.height, whole.count > height else { return whole.joined(separator: "\n") }
        let room = hasFooter ? height - 1 : height
        var (folded, shown) = (self, [String]())
        for depth in 0..<room {
            folded.foldedDepth = depth
            guard case let deeper = folded.lines(of: value), depth == 0 || deeper.count <= room else { break }
            shown = deeper
        }
        let members = value.members ?? Members()
        if shown.count > room {
            shown = shown.prefix(room - 1) + ["… and \((members.count - room + 1).counted("more field"))"]
        }
        let largest = members.prefix(room - 1).max {
            ($0.value.rawContainer?.count ?? 0) < ($1.value.rawContainer?.count ?? 0)
        }
        let footer =
            "folded · `browse` unfolds it, and `get \([PathKey.name(largest?.name ?? .empty)].expression)` goes in"
        return
            (shown
            + (hasFooter ? [Color.dim.paint(Display.cut(footer, to: style.width ?? .max), if: style.isColored)] : []))
            .joined(separator: "\n")
    }

    /// It may stop once there are too many for the style's height.
    private func lines(of value: Value) -> [String] {
        var lines: [String] = []
        append(value, indent: 0, to: &lines)
        return lines
    }

    /// One line for a value that is not unfolded; nil for one that is.
    private func folded(_ value: Value, indent: Int, room: Int) -> String? {
        guard let foldedDepth else { return nil }
        let text = inlineText(of: value, room: room)
        if let text, Display.width(of: text) <= room { return text }
        guard text != nil || indent / 2 >= foldedDepth else { return nil }
        guard let summary = Display.summary(of: value) else { return Display.cut(text ?? "", to: room) }
        let size = value.rawContainer.flatMap { $0.count < 1000 ? nil : " " + $0.count.byteSize }
        return Color.dim.paint(summary + (size ?? ""), if: style.isColored)
    }

    private func append(_ container: Value, indent: Int, to lines: inout [String]) {
        let entries = container.entries.prefix(style.height.map { $0 + 1 } ?? .max).map { key, value in
            (key.name.map { Display.escaped($0.string) } ?? [key].spelled.string, value)
        }
        let nameWidth = min(32, entries.map { Display.width(of: $0.0) }.max() ?? 0)
        let margin = String(repeating: " ", count: indent)
        let room = style.width.map { max(20, $0 - indent - nameWidth - 2) } ?? .max
        for (name, value) in entries where lines.count <= style.height ?? .max {
            let label = margin + Color.blue.paint(name, if: style.isColored)
            let gap = String(repeating: " ", count: max(0, nameWidth - Display.width(of: name)) + 2)
            if let line = folded(value, indent: indent, room: room) {
                lines.append(label + gap + line)
                continue
            }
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

    private func indented(table lines: [String], by indent: Int) -> [String] {
        lines.enumerated().map {
            String(repeating: " ", count: indent) + Color.dim.paint($1, if: style.isColored && $0 < 2)
        }
    }

    private func excerpt(of rows: [Value], indent: Int, width: Int) -> [String] {
        indented(
            table: TableGrid.lines(of: rows.prefix(3), width: width - indent) + [
                "… \(rows.count.counted("item")) in all"
            ],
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
        let lines = TableGrid.lines(of: rows, width: nil)
        return lines.allSatisfy { Display.width(of: $0) + indent <= style.width ?? .max }
            ? indented(table: lines, by: indent) : nil
    }
}

extension [PathKey] {
    /// As a statement spells it inside a stage.
    package var expression: String {
        let text = Display.escaped(spelled.string)
        let isTaken = first?.name.map { StageDeclaration.named($0.string) != nil } == true
        return text.isEmpty || text.hasPrefix("[") ? "this" + text : isTaken ? "this." + text : text
    }
}
