import DocCore

/// What the start of a CSV text says: its separator, its header, and the names of its columns.
struct Dialect {
    /// Columns of more than this are refused, as each costs every row something.
    private static let columnLimit: Int = 100_000

    let separator: UInt8
    /// That line, without its end; nil if there is none.
    private(set) var header: Range<Int>?
    /// Where the rows start.
    private(set) var bodyStart: Int
    private(set) var names: [String] = []
    /// The columns that have no name in the header, and those that repeat one.
    private(set) var unnamed: Set<Int> = []
    private(set) var repeated: [Int] = []
    private(set) var style: RowWriter.Style = RowWriter.Style()
    private(set) var remarks: [Diagnostic] = []
    /// The cells of the first few rows.
    private(set) var firstRows: [[Bytes]] = []

    init(of source: SourceText, usualSeparator: UInt8) throws {
        let text = source.located
        try Self.requirePlainText(text)
        bodyStart = try text.start()
        style.isVerbatim = source.options.isVerbatim
        var given = source.reading.separator
        if let (declared, end) = try Self.separatorLine(at: bodyStart, in: source.content) {
            (given, bodyStart) = (given ?? declared, end)
        }
        let separators =
            given.map { [$0] } ?? [usualSeparator]
            + [.comma, .semicolon, .tab, UInt8(ascii: "|")].filter { $0 != usualSeparator }
        let samples = try separators.map { [bodyStart] in
            try HeadSample(of: text, from: bodyStart, separator: $0, isHeadless: source.reading.isHeadless)
        }
        let sample = try Self.best(of: samples, in: text)
        separator = sample.separator
        guard let first = try sample.firstRow() else { return }
        let count = source.reading.isHeadless ? sample.rows.map(\.cells.count).max() ?? 0 : first.cells.count
        guard count <= Self.columnLimit else {
            throw text.diagnostic(
                "this row has more than the limit of \(Self.columnLimit.grouped) cells", at: first.range.lowerBound)
        }
        style.isSpaced = first.cells.count > 1 && first.cells.dropFirst().allSatisfy { $0.first == .space }
        firstRows = sample.rows.filter { source.reading.isHeadless || $0.end > first.end }.map(\.cells)
        guard !source.reading.isHeadless else {
            names = (1...count).map { "c\($0)" }
            return
        }
        (header, bodyStart, remarks) = (first.range, first.end, sample.remarks)
        name(first.cells)
    }

    private static func requirePlainText(_ text: JSONText) throws {
        let head = try text.content.bytes(0..<min(200, text.content.count))
        if let (message, hint) = text.foreignKind(wanted: "CSV") {
            var diagnostic = text.diagnostic(message, at: 0, hint: hint)
            diagnostic.excerpt?.after = ""
            throw diagnostic
        }
        let start = head.filter { !$0.isWhitespace }.prefix(2)
        guard start.first?.isOpener == true, start.last == .quote || start.last == .openBrace else { return }
        throw text.diagnostic("the file looks like JSON, not CSV", at: 0, hint: "load it with `format json`")
    }

    /// Excel's `sep=;`, and where the next line starts.
    private static func separatorLine(at start: Int, in content: any ByteContent) throws -> (UInt8, end: Int)? {
        let head = try content.bytes(start..<min(content.count, start + 9))
        let line = head.slice(0..<(head.firstIndex(where: \.isLineEnd) ?? head.count))
        guard case let word = Cell.unquoted(line), word.count == 5, word.string.lowercased().hasPrefix("sep="),
            case let mark = word[4], mark < 0x80, !mark.isLetter, !mark.isDigit, ![0, .space, .quote].contains(mark)
        else { return nil }
        return (mark, try ByteReader(content).endOfLineBreak(at: start + line.count) ?? start + line.count)
    }

    private static func best(of samples: [HeadSample], in text: JSONText) throws -> HeadSample {
        let best = samples.dropFirst().reduce(samples[0]) { $0.merit.lexicographicallyPrecedes($1.merit) ? $1 : $0 }
        // A tab is never there by chance.
        let rivals = samples.filter { $0.fitsEveryRow && $0.headerStart == best.headerStart }
        if let tabs = rivals.first(where: { $0.separator == .tab }) { return tabs }
        guard rivals.count > 1 else { return best }
        let marks = rivals.map { Value(String(Unicode.Scalar($0.separator))).brief }
        throw text.diagnostic(
            "it is ambiguous whether the separator is \(marks.listed("or")): each fits every row",
            at: best.headerStart ?? 0,
            hint: "say which: load \(Value(text.name).json.string) separator \(marks[1])")
    }

    private mutating func name(_ cells: [Bytes]) {
        let given = cells.map { style.text(of: $0).string.trimmed }
        var (taken, seen) = (Set(given), Set<String>())
        for (index, own) in given.enumerated() {
            var name = own
            if own.isEmpty { unnamed.insert(index) } else if !seen.insert(own).inserted { repeated.append(index) }
            while unnamed.contains(index) || repeated.last == index, !taken.insert(name).inserted {
                name += "_\(index + 1)"
            }
            names.append(name)
        }
    }
}
