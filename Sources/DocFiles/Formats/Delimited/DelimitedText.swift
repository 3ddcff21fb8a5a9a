import DocBase
import DocCore

/// CSV or TSV as JSON Lines. A column's type is decided by all of its cells, when it is first needed.
final class DelimitedText: Translation, DocumentStream {
    private static let leastGuessedSize: Int = 1 << 20

    let source: SourceText
    let dialect: Dialect
    let usualSeparator: UInt8
    private(set) var survey: RowSurvey?
    private(set) var kinds: ColumnKinds
    /// Of the cells such as `#N/A`, by their columns.
    private(set) var markerCounts: [Int: Int] = [:]
    /// The last row, if it has the label of a total.
    private(set) var total: TotalRow?
    private(set) var hasReplacements: Bool = false
    /// The text, without a total.
    private var body: JSONText
    private var translated: DelimitedJSON?
    private var rowLines: [Int]?

    init(_ source: SourceText, usualSeparator: UInt8) throws {
        self.source = source
        self.usualSeparator = usualSeparator
        dialect = try Dialect(of: source, usualSeparator: usualSeparator)
        body = source.located
        kinds = ColumnKinds(count: dialect.names.count, header: dialect.headerCells, syntax: dialect.syntax)
        for (column, name) in dialect.names.enumerated() { kinds.settled[column] = source.reading.sharedTypes[name] }
        for name in source.reading.textColumns {
            guard let column = dialect.names.firstIndex(of: name) else {
                guard let near = name.nearest(among: dialect.names) else { continue }
                throw Diagnostic("\(source.name) has no column `\(name)`", hint: "did you mean `\(near)`?")
            }
            kinds.settled[column] = .text
        }
        if try TotalRow.mayEnd(source.content, syntax: dialect.syntax) { try separateTotal() }
    }

    /// The types are those of the rows above the total, so they are decided without it before its sums are checked.
    private func separateTotal() throws {
        let blank = kinds
        guard let last = try look(at: []).findings.lastRow, var total = try TotalRow(at: last, in: self) else { return }
        let whole = (survey, kinds, markerCounts)
        let rows = SplicedContent(source.content, without: last.lowerBound..<source.content.count)
        (body, survey, kinds, markerCounts) = (source.with(rows).located, nil, blank, [:])
        try total.match(with: self)
        self.total = total
        if !total.isConfirmed { (body, (survey, kinds, markerCounts)) = (source.located, whole) }
    }

    var holdsLines: Bool { true }
    var documents: (any DocumentStream)? { self }
    var byteCount: Int { source.content.count }
    var columnNames: [String]? { dialect.names }

    // MARK: Types

    /// Of those that must be looked at to know some columns' types, the ones that have not been.
    private func undecided(for columns: [Int]) -> [Int] {
        // A decimal comma anywhere tells on every column.
        Set(dialect.separator == .semicolon ? Array(dialect.names.indices) : columns + dialect.unnamed).filter {
            kinds.all[$0] == nil
        }.sorted()
    }

    private func makeSurvey(of columns: [Int]) -> RowSurvey {
        let doubtsQuotes =
            dialect.separator == .tab && source.reading.quoting == nil
            && !dialect.headerCells.contains(where: dialect.syntax.isQuoted)
        return RowSurvey(
            of: body, from: dialect.bodyStart, layout: dialect.layout, doubtsQuotes: doubtsQuotes, columns: columns,
            monitor: source.monitor)
    }

    private func adopt(_ finished: RowSurvey, of columns: [Int]) {
        kinds.add(finished.findings.kinds, of: columns, quotes: finished.findings.quotes)
        for column in columns { markerCounts[column] = finished.findings.markerCounts[column] }
        survey = finished
    }

    /// Checks all the rows, unless those columns have been looked at.
    @discardableResult
    func look(at columns: [Int]) throws -> RowSurvey {
        let wanted = undecided(for: columns)
        if let survey, wanted.isEmpty { return survey }
        let new = makeSurvey(of: wanted)
        try new.run()
        adopt(new, of: wanted)
        return new
    }

    /// Of a column that has been looked at.
    func type(of column: Int) -> ColumnType { kinds.type(of: column) }

    /// Whether new numbers get a comma, as they do in a spreadsheet that separates by semicolons.
    var writesDecimalCommas: Bool {
        kinds.hasDecimalCommas
            || (dialect.separator == .semicolon && !kinds.hasNumbers(with: [.decimalPoint, .unclearPoint]))
    }

    /// Separators at the ends of the lines make no column.
    func isShown(_ column: Int) -> Bool { isShown(column, by: kinds) }

    private func isShown(_ column: Int, by kinds: ColumnKinds) -> Bool {
        !dialect.unnamed.contains(column) || kinds.type(of: column) != .empty
    }

    // MARK: Documents

    private func columns(for request: ReadRequest) -> [Int] {
        let wanted = request.only.map { Set($0 + request.fields.topNames) }
        return dialect.names.indices.filter { wanted?.contains(dialect.names[$0]) != false }
    }

    private func writer(for request: ReadRequest, by kinds: ColumnKinds) -> RowWriter {
        let shown = columns(for: request).filter { isShown($0, by: kinds) }
        return RowWriter(
            columns: shown.map { ($0, dialect.names[$0]) }, fields: request.fields, syntax: dialect.syntax, kinds: kinds
        )
    }

    /// Gives what single cells are read as, in the columns that have been looked at.
    var cellReader: RowWriter { RowWriter(columns: [], fields: [], syntax: dialect.syntax, kinds: kinds) }

    func blocks(for request: ReadRequest = ReadRequest(fields: [])) throws -> RowBlocks {
        let bounds = try look(at: columns(for: request)).bounds
        return RowBlocks(
            of: body, layout: dialect.layout, bounds: bounds, writer: writer(for: request, by: kinds),
            fields: request.fields, monitor: source.monitor)
    }

    /// The first row of data that passes the test, which borrows it, and the offset of that row.
    @discardableResult
    func firstRow(where test: (CellRow) throws -> Bool) throws -> (cells: [Bytes], offset: Int)? {
        var found: (cells: [Bytes], offset: Int)?
        try forEachRow { row, offset in
            if try test(row) { found = (row.copiedCells, offset) }
            return found == nil
        }
        return found
    }

    /// Visits the rows of data, which are borrowed, until `visit` gives false.
    private func forEachRow(_ visit: (CellRow, _ offset: Int) throws -> Bool) throws {
        try forEachWindow { window in
            try window.dataRows.allSatisfy { try visit($0, window.range(of: $0.line).lowerBound) }
        }
    }

    private func forEachWindow(_ visit: (CellWindow) throws -> Bool) throws {
        let (bounds, window) = (try look(at: []).bounds, CellWindow(on: body.content, layout: dialect.layout))
        for (start, end) in zip(bounds, bounds.dropFirst()) {
            try source.monitor.check()
            try window.read(from: start, until: end)
            guard try visit(window) else { return }
        }
    }

    /// The lines on which the header stands again.
    func repeatedHeaders() throws -> [Range<Int>] {
        guard case let count = try look(at: []).findings.headerCount, count > 0
        else {
            return []
        }
        var found: [Range<Int>] = []
        try forEachWindow { window in
            for index in 0..<window.rowCount where window.rows.role(of: window.rows[index]) == .header {
                found.append(window.range(of: window.rows[index].line))
            }
            return found.count < count
        }
        return found
    }

    func rowCount() throws -> Int { try look(at: []).findings.rowCount }
    func knownCount() throws -> Int? { try rowCount() }

    func scan(_ request: ReadRequest, hasPlaces: Bool, parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool)
        throws -> Int?
    {
        let wanted = undecided(for: columns(for: request))
        guard request.allowsGuess, !wanted.isEmpty,
            byteCount > Self.leastGuessedSize || source.monitor.tuning.split != nil
        else {
            return try blocks(for: request).scan(hasPlaces: hasPlaces, parallel: parallel, visit: visit)
                ? knownCount() : nil
        }
        var guess = kinds
        for row in [[]] + dialect.firstRows {
            let cells = dialect.names.indices.map { $0 < row.count ? dialect.syntax.kinds(of: row[$0]) : [] }
            guess.add(cells, of: wanted, quotes: row.reduce([]) { $0.union(CellQuotes(of: $1, in: dialect.syntax)) })
        }
        let survey = makeSurvey(of: wanted)
        try GuessedRows(survey, guess: guess, writer: writer(for: request, by: guess), fields: request.fields)
            .scan(parallel: parallel, monitor: source.monitor, visit: visit)
        adopt(survey, of: wanted)
        return survey.findings.rowCount
    }

    func json() throws -> DelimitedJSON {
        let json = try translated ?? blocks().writeAll()
        translated = json
        return json
    }

    func text() throws -> any ByteContent { try json().content }

    func line(at offset: Int, inDocument ordinal: Int) throws -> Int? {
        if rowLines == nil {
            let counter = try LineCounter(body.content)
            var lines: [Int] = []
            try forEachRow { _, offset in
                lines.append(try counter.line(at: offset))
                return true
            }
            rowLines = lines
        }
        return rowLines.flatMap { $0.indices.contains(ordinal) ? $0[ordinal] : nil }
    }

    func requireStorable(_ document: Bytes) throws {
        guard document[0] == .openBrace else {
            throw Diagnostic("a row of \(source.name) is made of an object, not of \(Value(token: document).described)")
        }
        var cursor = EntryCursor(document)
        while cursor.advance() { try requireStorable(cursor.value, named: cursor.name) }
    }

    func requireStorable(_ value: Value, named name: Bytes) throws {
        if value.isList || value.isObject {
            throw Diagnostic(
                "a cell of \(source.name) cannot hold \(value.described), as `\(name.string)` would",
                hint: "store it as text, with tojson(x) or join(x, \", \"), or give each part a field of its own")
        }
        guard let text = value.text else { return }
        if dialect.syntax.quoting == .literal, text.contains(where: { $0 == dialect.separator || $0.isLineEnd }) {
            throw Diagnostic(
                "without quotes, a cell of \(source.name) cannot hold a separator or a line end, as `\(name.string)` would"
            )
        }
        if text.contains(0) {
            throw Diagnostic("a cell of \(source.name) cannot hold the character U+0000, as `\(name.string)` would")
        }
    }

    func noteReplacement() {
        hasReplacements = true
    }

    func sourceEdits(for edited: SplicedContent) throws -> (splices: SpliceLog, warnings: [Diagnostic]) {
        let check = try DelimitedEditor(of: self, rows: ChangedRows(of: self, edited: edited)).checkedEdit()
        return (check.splices, try check.warnings())
    }
}
