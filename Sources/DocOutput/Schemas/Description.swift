import DocCore

/// What `describe` says of each path in some documents.
package struct Description {
    private struct Field {
        let path: String
        let kinds: [Shape.Kind]
        let present: Int
        let nulls: Int
        /// How many objects lack it.
        let absent: Int
        /// Nil where the values are lists or objects.
        var distinct: Int?
        var least: Value = .null
        var greatest: Value = .null
        var mean: Value = .null
        /// The first few values, by how often they come.
        var commonest: [(value: Value, count: Int)] = []
        /// Of numbers and dates.
        var histogram: String = ""
    }

    private static let binCount: Int = 8

    private let documentCount: Int
    private let fields: [Field]

    package init(of shape: Shape, isSingle: Bool, monitor: Monitor) throws {
        documentCount = shape.total
        fields = try shape.fields(isSingle: isSingle).map { path, shape, holders in
            try monitor.check()
            var field = Field(
                path: path, kinds: shape.kinds, present: shape.total, nulls: shape.count(of: .null),
                absent: holders - shape.total)
            let tally = shape.tally ?? ValueCounts()
            if tally.count > 0 || field.nulls == field.present { field.distinct = tally.count }
            try Self.measure(tally, into: &field)
            return field
        }
    }

    /// The least, the greatest and the mean are of the commonest class of values, so that one `"N/A"` among numbers
    /// does not become their maximum.
    private static func measure(_ tally: ValueCounts, into field: inout Field) throws {
        var (keys, sizes, bar): ([SortKey], [Int], Int) = ([], Array(repeating: 0, count: 8), 0)
        keys.reserveCapacity(tally.count)
        for number in 0..<tally.count {
            try Meter.charge()
            let (value, count) = tally[number]
            keys.append(SortKey(value))
            sizes[Int(keys[number].class.rawValue)] += count
            guard count > bar else { continue }
            field.commonest.insert(
                (value.kept(), count), at: field.commonest.firstIndex { $0.count < count } ?? field.commonest.count)
            field.commonest = Array(field.commonest.prefix(4))
            bar = field.commonest.count == 4 ? field.commonest[3].count : 0
        }
        guard let most = sizes.max(), let first = keys.firstIndex(where: { sizes[Int($0.class.rawValue)] == most })
        else { return }
        let main = keys[first].class
        func compare(_ one: Int, _ other: Int) -> Int {
            keys[one].compare(to: keys[other]) ?? Order.compare(tally[one].value, tally[other].value, within: main)
        }
        var (least, greatest, total, isMeasured) = (first, first, Sum(), true)
        var points: [(position: Double, count: Int)] = []
        for number in first..<keys.count where keys[number].class == main {
            try Meter.charge()
            if compare(number, least) < 0 { least = number } else if compare(number, greatest) > 0 { greatest = number }
            guard isMeasured else { continue }
            let (value, count) = tally[number]
            if main == .date, let instant = Instant(value) {
                points.append((Double(instant.seconds), count))
            } else if let own = try? Number(value), let product = count == 1 ? own : try? own.times(Number(count)) {
                total.add(product)
                points.append((own.double, count))
            } else {
                isMeasured = false
            }
        }
        (field.least, field.greatest) = (tally[least].value.kept(), tally[greatest].value.kept())
        guard isMeasured else { return }
        if main != .date { field.mean = (try? Arithmetic.divide.apply(total.result().value, .integer(most))) ?? .null }
        field.histogram = histogram(of: points)
    }

    private static func histogram(of points: [(position: Double, count: Int)]) -> String {
        guard let low = points.map(\.position).min(), let high = points.map(\.position).max(), high / 2 > low / 2 else {
            return ""
        }
        var bins = [Int](repeating: 0, count: binCount)
        for (position, count) in points {
            bins[min(binCount - 1, Int((position / 2 - low / 2) / (high / 2 - low / 2) * Double(binCount)))] += count
        }
        let (levels, tallest) = (Array(" ▁▂▃▄▅▆▇█"), bins.max() ?? 1)
        return String(bins.map { levels[($0 * 8 + tallest - 1) / tallest] })
    }

    package var rows: [Value] {
        fields.map { field in
            Value(members: [
                "field": Value(field.path), "types": .list(field.kinds.map { Value($0.rawValue) }),
                "present": .integer(field.present), "nulls": .integer(field.nulls),
                "distinct": field.distinct.map { .integer($0) } ?? .null, "min": field.least, "max": field.greatest,
                "mean": field.mean, "commonest": field.commonest.first?.value ?? .null,
            ])
        }
    }

    // MARK: For a terminal

    /// A line for each field. `empty` counts the objects in which it is null or missing.
    package func text(width: Int) -> String {
        let cells =
            [["field", "type", "empty", "distinct"]]
            + fields.map { field in
                let kinds = field.kinds.filter { $0 != .null || field.kinds.count == 1 }.map {
                    $0 == .int || $0 == .double ? "number" : $0.rawValue
                }
                let empty = field.nulls + field.absent
                return [
                    String(
                        Display.cut(String(Display.escaped(field.path).reversed()), to: max(12, width * 3 / 10))
                            .reversed()),
                    kinds[0] + (kinds.contains { $0 != kinds[0] } ? "+" : ""), empty == 0 ? "" : empty.grouped,
                    field.distinct?.grouped ?? "",
                ]
            }
        let widths = (0..<4).map { column in cells.map { Display.width(of: $0[column]) }.max() ?? 0 }
        let room = max(10, width - widths.reduce(0, +) - 8)
        let lines = zip(cells, ["values"] + fields.map { Self.values(of: $0, room: room) }).map { row, values in
            let start = row.indices.map { Display.padded(row[$0], to: widths[$0], alignsRight: $0 >= 2) }
            return String((start + [values]).joined(separator: "  ").reversed().drop { $0 == " " }.reversed())
        }
        return ((fields.isEmpty ? [] : lines) + ["(\(documentCount.counted("document")))"]).joined(separator: "\n")
    }

    private static func values(of field: Field, room: Int) -> String {
        func shown(_ value: Value) -> String {
            if let text = value.text, !field.histogram.isEmpty, Instant(value) != nil {
                return String(text.string.prefix(10))
            }
            guard let number = try? Number(value), value.kind == .number, value.plainText.count > 6,
                abs(number.double) >= 1
            else {
                return value.text?.isEmpty == true ? #""""# : Display.line(of: value, limit: 60)
            }
            return ((try? number.rounded(.nearest, places: abs(number.double) < 1000 ? 2 : 0)) ?? number).value.json
                .string
        }
        let parts =
            field.histogram.isEmpty
            ? field.commonest.map { shown($0.value) + ($0.count > 1 ? " ×\($0.count.grouped)" : "") }
            : ["\(field.histogram) \(shown(field.least)) to \(shown(field.greatest))"]
                + (field.mean.isNull ? [] : ["mean \(shown(field.mean))"])
        let fitting = parts.indices.last { Display.width(of: parts[...$0].joined(separator: ", ")) <= room } ?? 0
        return Display.cut(parts.prefix(fitting + 1).joined(separator: ", "), to: room)
    }
}
