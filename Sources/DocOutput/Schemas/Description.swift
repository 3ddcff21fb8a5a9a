import DocBase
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
        let distinct: Int?
        let values: ValueSummary

        /// Of numbers and dates.
        var histogram: String {
            let (levels, tallest) = (Array(" ▁▂▃▄▅▆▇█"), values.bins.max() ?? 1)
            return String(values.bins.map { levels[($0 * 8 + tallest - 1) / tallest] })
        }
    }

    private let documentCount: Int
    private let fields: [Field]

    package init(of shape: Shape, isSingle: Bool, monitor: Monitor) throws {
        documentCount = shape.total
        let found = shape.fields(isSingle: isSingle)
        let tallies = found.map { $0.shape.tally ?? ValueCounts() }
        let counts = try tallies.map { try $0.count() }
        let threads = counts.reduce(0, +) < 10_000 ? 1 : WorkerThread.processorCount
        let summaries = try Scheduler.map(partitions: found.count, threads: threads) { index in
            try monitor.check()
            return try ValueSummary(of: tallies[index])
        }
        fields = found.indices.map { index in
            let ((path, shape, holders), distinct) = (found[index], counts[index])
            let (present, nulls) = (shape.total, shape.count(of: .null))
            return Field(
                path: path, kinds: shape.kinds, present: present, nulls: nulls, absent: holders - present,
                distinct: distinct > 0 || nulls == present ? distinct : nil, values: summaries[index])
        }
    }

    package var rows: [Value] {
        fields.map { field in
            Value(members: [
                "field": Value(field.path), "types": .list(field.kinds.map { Value($0.rawValue) }),
                "present": .integer(field.present), "nulls": .integer(field.nulls),
                "distinct": field.distinct.map { .integer($0) } ?? .null, "min": field.values.least,
                "max": field.values.greatest,
                "mean": field.values.mean, "commonest": field.values.commonest.first?.value ?? .null,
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
            ? field.values.commonest.map { shown($0.value) + ($0.count > 1 ? " ×\($0.count.grouped)" : "") }
            : ["\(field.histogram) \(shown(field.values.least)) to \(shown(field.values.greatest))"]
                + (field.values.mean.isNull ? [] : ["mean \(shown(field.values.mean))"])
        let fitting = parts.indices.last { Display.width(of: parts[...$0].joined(separator: ", ")) <= room } ?? 0
        return Display.cut(parts.prefix(fitting + 1).joined(separator: ", "), to: room)
    }
}
