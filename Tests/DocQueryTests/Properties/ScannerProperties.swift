import CDocScan

@testable import DocBase
@testable import DocCore
@testable import DocFiles

enum ScannerProperties {
    static let fields: [SlotField] = [
        "id", "a", "é", SlotField("id", in: 1), SlotField("a", in: 1), SlotField("é", in: 4), SlotField("a", in: 2),
    ]

    /// It accepts what the plain parser does, reads the same value, and prints text that reads back as that.
    static func agreesWithPlainParser(_ text: [UInt8]) throws {
        for isStrict in [false, true] {
            let expected = PlainParser.parse(text, isStrict: isStrict)
            let value = try? Value(parsing: Bytes(text), name: "t", isStrict: isStrict)
            try demand(value.map(Tree.init) == expected, "the parsers disagree, strict: \(isStrict)", text)
            guard let value else { continue }
            let output = ByteBuffer()
            JSONWriter(to: output, isIndented: isStrict).write(value)
            try demand(
                PlainParser.parse(Array(output.bytes()), isStrict: true) == expected, "printing changes the value", text
            )
            try checkShortcuts(in: value)
        }
    }

    /// What works on stored text gives what the general way does.
    private static func checkShortcuts(in value: Value) throws {
        guard let text = value.isList ? value.rawContainer : nil else { return }
        var elements = value.asList[...]
        let list = RawToken(text)
        _ = try list.containsElement(finding: Bytes("id")) { token, member in
            let element = elements.popFirst()
            try demand(element.map(Tree.init) == Tree(token.value), "an element differs", Array(text))
            try demand(element?["id"].map(Tree.init) == member.map { Tree($0.value) }, "a member differs", Array(text))
            if let number = token.shortNumber {
                try demand(number == Double(token.bytes.string), "a short number differs", Array(token.bytes))
            }
            return false
        }
        try demand(elements.isEmpty, "elements were missed", Array(text))
    }

    static func vectorsAgreeWithBytes(_ text: [UInt8]) throws {
        let bytes = Bytes(text)
        defer { withExtendedLifetime(bytes) {} }
        for offset in 0..<min(text.count, 70) {
            let start = bytes.start + offset
            func first(_ test: (UInt8) -> Bool) -> BytePointer {
                bytes.start + (text[offset...].firstIndex(where: test) ?? text.count)
            }
            try demand(dsh_scan_text(start) == dsh_scan_text_plainly(start), "UTF-8 checks differ at \(offset)", text)
            try demand(
                dsh_find_string_stop(start) == first { $0 < 32 || $0 > 127 || $0 == 34 || $0 == 92 },
                "string stops differ", text)
            try demand(dsh_find_not_indent(start) == first { $0 != 32 && $0 != 10 }, "indents differ", text)
            try demand(
                dsh_find_word_end(start) == first { $0 <= 32 || $0 > 127 || ",/]}".utf8.contains($0) },
                "ends of words differ", text)
            try demand(dsh_find_not_digit(start) == first { $0 < 48 || $0 > 57 }, "digits differ", text)
        }
    }

    /// Wherever the windows' edges fall, and on however many threads, the rows and the error are the same.
    static func windowsDoNotMatter(_ text: [UInt8], size: Int, isLines: Bool, isStrict: Bool = false) throws {
        func rows(chunkSize: Int, threadCount: Int) throws -> [String] {
            var rows: [String] = []
            let plan = describingPlan(describe) { rows += $0 }
            do {
                var tuning = ScanTuning()
                tuning.split = (chunkSize, threadCount)
                let table = try WorkingFile(holding: text, isLines: isLines, isStrict: isStrict, tuning: tuning).state()
                    .table(
                        at: [], keying: .byID)
                try table?.scan(fields: fields, parallel: plan) { row in
                    rows.append("\(row.place.ordinal) \(try describe(row))")
                    return true
                }
                return rows
            } catch let diagnostic as Diagnostic {
                return [diagnostic.rendered()]
            }
        }
        let whole = try rows(chunkSize: 1 << 30, threadCount: 1)
        for threads in [1, 3] {
            let parts = try rows(chunkSize: size, threadCount: threads)
            try demand(
                parts == whole,
                "windows of \(size) on \(threads) threads give \(parts.prefix(9)), not \(whole.prefix(9))", text)
        }
    }

    /// Gives each row as its ordinal and its description.
    static func describingPlan(
        _ describe: @escaping (borrowing Row) throws -> String, take: @escaping ([String]) -> Void
    ) -> ParallelPlan {
        let makeWorker = { RowDescriber(describe) }
        return ParallelPlan(makeWorker: makeWorker) { result, firstOrdinal in
            take(((result as? RowDescriber)?.rows ?? []).enumerated().map { "\(firstOrdinal + $0) \($1)" })
            return true
        }
    }

    private static func describe(_ row: borrowing Row) throws -> String {
        "\(row.place.extent.lead) \(row.place.extent.range) \(try describeValue(row))"
    }

    static func describeValue(_ row: borrowing Row) throws -> String {
        var values: [Value?] = []
        for (slot, field) in fields.enumerated() where row.slots != nil {
            values.append((field.parent.map { values[$0] } ?? row.value)?[field.name])
            let isRight = row.slots?[slot].map(Tree.init) == values[slot].map(Tree.init)
            try demand(isRight, "the slot of \(field) is wrong", Array(row.value.json))
        }
        return row.value.json.string
    }
}

private final class RowDescriber: ChunkWorker {
    var rows: [String] = []
    private let describe: (borrowing Row) throws -> String

    init(_ describe: @escaping (borrowing Row) throws -> String) {
        self.describe = describe
    }

    func process(_ chunk: Chunk, monitor: Monitor) throws {
        // A worker's error would only have its chunk read again, so it must show in the rows.
        rows = chunk.extents.indices.map {
            (try? describe(chunk.row($0, ordinal: $0))) ?? "wrong slots"
        }
    }

    func takeResult() -> AnyObject {
        let result = RowDescriber(describe)
        swap(&result.rows, &rows)
        return result
    }
}
