import DocCore

/// A line through numbers over time, drawn in Braille cells of two by four dots.
struct LineChart {
    private static let height: Int = 12
    /// The bit of each dot in a cell, by its column and its row.
    private static let dots: [[UInt32]] = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]]

    private var points: [(time: Double, label: String, size: Double)] = []
    private(set) var rowCount: Int = 0

    /// The line passes over a null.
    mutating func add(at instant: Instant, label: String, value: Value, size: Double) {
        rowCount += 1
        let shown = label.hasSuffix("T00:00:00Z") ? String(label.prefix(10)) : label
        if !value.isNull { points.append((Double(instant.seconds) + Double(instant.nanoseconds) / 1e9, shown, size)) }
    }

    /// Nil unless there are two different dates.
    func text(width: Int) -> String? {
        let points = points.sorted { $0.time < $1.time }
        guard let first = points.first, let last = points.last, first.time < last.time,
            let low = points.map(\.size).min(), let high = points.map(\.size).max()
        else { return nil }
        let marks = [high, low].map { ((1..<1e12).contains(abs($0)) ? ($0 * 100).rounded() / 100 : $0).jsonSpelling }
        let margin = marks.map(\.count).max() ?? 0
        let (columns, rows) = (max(10, min(120, width - margin - 2)), high / 2 > low / 2 ? Self.height : 1)
        let places = points.map { point in
            (
                x: (point.time - first.time) / (last.time - first.time) * Double(columns * 2 - 1),
                y: rows == 1 ? 2 : (high / 2 - point.size / 2) / (high / 2 - low / 2) * Double(rows * 4 - 1)
            )
        }
        var cells = Array(repeating: [UInt32](repeating: 0, count: columns), count: rows)
        for (start, end) in zip(places, places.dropFirst()) {
            let steps = max(1, Int(max(end.x - start.x, abs(end.y - start.y)).rounded(.up)))
            for share in (0...steps).lazy.map({ Double($0) / Double(steps) }) {
                let (x, y) = (
                    Int((start.x + (end.x - start.x) * share).rounded()),
                    Int((start.y + (end.y - start.y) * share).rounded())
                )
                cells[y / 4][x / 2] |= Self.dots[x % 2][y % 4]
            }
        }
        let lines = cells.enumerated().map { row, bits in
            let mark = row == 0 ? marks[0] : row == rows - 1 ? marks[1] : ""
            let drawn = bits[..<(bits.lastIndex { $0 != 0 }.map { $0 + 1 } ?? 0)].map {
                $0 == 0 ? " " : Character(Unicode.Scalar(0x2800 + $0) ?? " ")
            }
            return Display.padded(mark, to: margin, alignsRight: true) + (mark.isEmpty ? " │" : " ┤") + String(drawn)
        }
        let indent = String(repeating: " ", count: margin + 1)
        let dates =
            first.label + " " + Display.padded(last.label, to: columns - first.label.count - 1, alignsRight: true)
        return (lines + [indent + "└" + String(repeating: "─", count: columns), indent + " " + dates]).joined(
            separator: "\n")
    }
}
