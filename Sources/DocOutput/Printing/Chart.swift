import DocBase
import DocCore
import DocLibc

/// Bars for rows of a label and a number, a line where the labels are dates, or a histogram for bare numbers.
package struct Chart {
    private var bars: [(label: String, value: Value, size: Double)] = []
    private var samples: [Double] = []
    private var line: LineChart = LineChart()

    package init() {}

    package mutating func add(_ row: Value) throws {
        guard !row.isNull else { return }
        guard let cells = (row.unwrapped.members?.map(\.value) ?? row.elements)?.map(\.unwrapped) else {
            guard let number = try Number(row), bars.isEmpty else { throw Self.unfit(row) }
            return samples.append(number.double)
        }
        let position = cells.lastIndex { $0.kind == .number || $0.isNull } ?? cells.lastIndex { $0.numeral != nil }
        guard let position, samples.isEmpty else { throw Self.unfit(row) }
        let size = try Number(cells[position])?.double ?? 0
        let labels = cells.indices.filter { $0 != position && !cells[$0].isList && !cells[$0].isObject }.map {
            Display.line(of: cells[$0], limit: 60)
        }
        if labels.isEmpty, cells.count == 1, bars.isEmpty { return samples.append(size) }
        if cells.count == 2, let instant = Instant(cells[1 - position]) {
            line.add(at: instant, label: labels.first ?? "", value: cells[position], size: size)
        }
        bars.append((labels.joined(separator: " "), cells[position].kept(), size))
    }

    private static func unfit(_ row: Value) -> Diagnostic {
        Diagnostic(
            "`chart` needs rows of a label and a number, or bare numbers, and got \(row.described)",
            hint: "such as: users count by city chart, or users get age chart")
    }

    package func text(width: Int) -> String {
        if line.rowCount == bars.count, let drawn = line.text(width: width) { return drawn }
        let bars = samples.isEmpty ? bars : histogram()
        guard let longest = bars.map({ abs($0.size) }).max() else { return "(nothing to chart)" }
        let numbers = bars.map { bar in
            guard case .decimal(let number) = bar.value, (1..<1e12).contains(abs(number.double)) else {
                return bar.value.plainText.string
            }
            return ((try? number.rounded(.nearest, places: 2)) ?? number).value.json.string
        }
        let labelWidth = min(max(8, width / 3), bars.map { Display.width(of: $0.label) }.max() ?? 0)
        let numberWidth = numbers.map(\.utf8.count).max() ?? 0
        let room = max(5, min(100, width - labelWidth - numberWidth - 4))
        return zip(bars, numbers).map { bar, number in
            let eighths = bar.size == 0 ? 0 : max(1, Int((abs(bar.size) / longest * Double(room * 8)).rounded()))
            let drawn =
                bar.size < 0
                ? String(repeating: "░", count: (eighths + 7) / 8)
                : String(repeating: "█", count: eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
            let label = Display.padded(Display.cut(bar.label, to: labelWidth), to: labelWidth)
            return label + "  " + Display.padded(number, to: numberWidth, alignsRight: true)
                + (drawn.isEmpty ? "" : "  " + drawn)
        }.joined(separator: "\n")
    }

    /// About ten bins, whose width is 1, 2 or 5 times a power of ten.
    private func histogram() -> [(label: String, value: Value, size: Double)] {
        let (low, high) = (samples.min() ?? 0, samples.max() ?? 0)
        let areWhole = samples.allSatisfy { $0 == $0.rounded() }
        let rough = max(high / 12 - low / 12, max(abs(low), abs(high)) * 1e-12, areWhole ? 1 : 1e-300)
        let power = pow(10, log10(rough).rounded(.down))
        let step = [1, 2, 5].map { $0 * power }.first { $0 >= rough } ?? 10 * power
        func bin(_ number: Double) -> Int {
            // To 15 digits, which hides the error of binary fractions.
            Int((Double((number / step).jsonSpelling) ?? 0).rounded(.down))
        }
        var counts = [Int](repeating: 0, count: bin(high) - bin(low) + 1)
        for sample in samples { counts[bin(sample) - bin(low)] += 1 }
        return counts.enumerated().map { index, count in
            let start = Double(bin(low) + index) * step
            func shown(_ number: Double) -> String {
                number.magnitude >= 10_000 ? Int(exactly: number)?.grouped ?? number.jsonSpelling : number.jsonSpelling
            }
            let label =
                (areWhole && step == 1) || low == high
                ? shown(low == high ? low : start)
                : "\(shown(start)) to \(areWhole ? shown(start + step - 1) : "<" + shown(start + step))"
            return (label, .integer(count), Double(count))
        }
    }
}
