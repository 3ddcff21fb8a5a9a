import DocBase
import DocCore
import DocEngine
import DocOutput
import DocTools

/// What Tab shows when there are several ways to go on: each with its type, in columns.
struct ChoiceList {
    let choices: [Completion]
    let screen: Stream

    var text: String {
        let (width, height) = screen.size ?? (80, 24)
        let names = choices.map { Display.cut(Display.escaped($0.text), to: max(10, width / 2)) }
        let nameWidth = names.map { Display.width(of: $0) }.max() ?? 0
        let detailWidth = min(max(1, width - nameWidth - 4), choices.map { Display.width(of: $0.detail) }.max() ?? 0)
        let columnCount = max(1, (width + 2) / (nameWidth + detailWidth + 4))
        let count = min(choices.count, columnCount * max(2, height - 4))
        let rowCount = (count + columnCount - 1) / columnCount
        var lines = (0..<rowCount).map { row in
            stride(from: row, to: count, by: rowCount).map { index in
                let detail = Display.padded(Display.cut(choices[index].detail, to: detailWidth), to: detailWidth)
                return Display.padded(names[index], to: nameWidth + 1) + Color.dim.paint(detail, if: screen.isColored)
            }.joined(separator: "   ")
        }
        if count < choices.count { lines.append("… and \((choices.count - count).grouped) more") }
        return lines.map { $0 + "\n" }.joined()
    }
}
