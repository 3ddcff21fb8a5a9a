import DocBase
import DocCore

/// What the start of a CSV text says: its separator, its header, and the names of its columns.
struct Dialect {
    /// Columns of more than this are refused, as each costs every row something.
    private static let columnLimit: Int = 100_000

    private(set) var syntax: CellSyntax
    /// That line, without its end; nil if there is none.
    private(set) var header: Range<Int>?
    /// Where the rows start.
    private(set) var bodyStart: Int
    private(set) var names: [String] = []
    /// The columns that have no name in the header, and those that repeat one.
    private(set) var unnamed: Set<Int> = []
    private(set) var repeated: [Int] = []
    private(set) var headerCells: [Bytes] = []
    private var headerLine: Bytes?
    private(set) var remarks: [Diagnostic] = []
    /// The cells of the first few rows.
    private(set) var firstRows: [[Bytes]] = []

    init(of source: SourceText, usualSeparator: UInt8) throws {
        let text = source.located
        try Self.requirePlainText(text)
        bodyStart = try text.start()
        let (reading, isStartKnown) = (source.reading, source.reading.isHeadless || source.reading.preamble != nil)
        var given = source.reading.separator
        if let (declared, end) = try Self.separatorLine(at: bodyStart, in: source.content) {
            (given, bodyStart) = (given ?? declared, end)
        }
        if let count = reading.preamble { bodyStart = try max(bodyStart, Self.start(ofLine: count, in: text)) }
        let separators =
            given.map { [$0] } ?? [usualSeparator]
            + [.comma, .semicolon, .tab, UInt8(ascii: "|")].filter { $0 != usualSeparator }
        let samples = try separators.map { [bodyStart] in
            try HeadSample(
                of: text, from: bodyStart, syntax: CellSyntax(separator: $0, quoting: reading.quoting ?? .double),
                isStartKnown: isStartKnown)
        }
        let sample = try Self.best(of: samples, in: text)
        syntax = sample.syntax
        syntax.isVerbatim = source.options.isVerbatim
        guard let first = try sample.firstRow() else { return }
        let count = source.reading.isHeadless ? sample.rows.map(\.cells.count).max() ?? 0 : first.cells.count
        guard count <= Self.columnLimit else {
            throw text.diagnostic(
                "this row has more than the limit of \(Self.columnLimit.grouped) cells", at: first.range.lowerBound)
        }
        syntax.isSpaced = first.cells.count > 1 && first.cells.dropFirst().allSatisfy { $0.first == .space }
        firstRows = sample.rows.map(\.cells).filter { reading.isHeadless || $0 != first.cells }
        guard !source.reading.isHeadless else {
            names = (1...count).map { "c\($0)" }
            return
        }
        if !isStartKnown { try sample.requireHeader() }
        (header, bodyStart, remarks) = (first.range, first.end, isStartKnown ? [] : sample.remarks)
        (headerCells, headerLine) = (first.cells, try source.content.bytes(first.range).copied())
        name(first.cells)
    }

    var separator: UInt8 { syntax.separator }
    var layout: RowLayout { RowLayout(syntax: syntax, columnCount: names.count, header: headerLine) }

    /// Where the line starts that has that many before it.
    private static func start(ofLine count: Int, in text: JSONText) throws -> Int {
        let reader = ByteReader(text.content)
        var offset = 0
        for _ in 0..<count {
            while offset < reader.count, try !reader.byte(at: offset).isLineEnd { offset += 1 }
            guard offset < reader.count, let next = try reader.endOfLineBreak(at: offset) else {
                throw Diagnostic("\(text.name) has no line after a preamble of \(count.counted("line"))")
            }
            offset = next
        }
        return offset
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
        guard case let word = CellSyntax(separator: .comma).unquoted(line), word.count == 5,
            word.string.lowercased().hasPrefix("sep="),
            case let mark = word[4], mark < 0x80, !mark.isLetter, !mark.isDigit, ![0, .space, .quote].contains(mark)
        else { return nil }
        return (mark, try ByteReader(content).endOfLineBreak(at: start + line.count) ?? start + line.count)
    }

    private static func best(of samples: [HeadSample], in text: JSONText) throws -> HeadSample {
        let best = samples.dropFirst().reduce(samples[0]) { $0.merit.lexicographicallyPrecedes($1.merit) ? $1 : $0 }
        // A tab is never there by chance.
        let rivals = samples.filter { $0.fitsEveryRow && $0.headerStart == best.headerStart }
        if let tabs = rivals.first(where: { $0.syntax.separator == .tab }) { return tabs }
        guard rivals.count > 1 else { return best }
        let marks = rivals.map { Value(String(Unicode.Scalar($0.syntax.separator))).brief }
        throw text.diagnostic(
            "it is ambiguous whether the separator is \(marks.listed("or")): each fits every row",
            at: best.headerStart ?? 0,
            hint: "say which: load \(Value(text.name).json.string) separator \(marks[1])")
    }

    private mutating func name(_ cells: [Bytes]) {
        // Quotes keep a name's spaces only where they are not there for every name.
        let keepsSpaces = cells.count == 1 || !cells.allSatisfy(syntax.isQuoted)
        let given = cells.map { cell in
            let name = syntax.text(of: cell).string
            return keepsSpaces && syntax.isQuoted(cell) ? name : name.trimmed
        }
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
