import DocCore

/// CSV or TSV as JSON Lines. A column's type is decided by all of its cells, when it is first needed.
final class DelimitedText: Translation, DocumentStream {
    private static let leastGuessedSize: Int = 1 << 20

    let source: SourceText
    let dialect: Dialect
    let usualSeparator: UInt8
    private(set) var survey: RowSurvey?
    private(set) var kinds: ColumnKinds
    private(set) var hasReplacements: Bool = false
    private var translated: DelimitedJSON?

    init(_ source: SourceText, usualSeparator: UInt8) throws {
        self.source = source
        self.usualSeparator = usualSeparator
        dialect = try Dialect(of: source, usualSeparator: usualSeparator)
        kinds = ColumnKinds(count: dialect.names.count)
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

    private func makeSurvey(of columns: [Int]) throws -> RowSurvey {
        RowSurvey(
            of: source.located, from: dialect.bodyStart, separator: dialect.separator,
            header: try dialect.header.map(source.content.bytes),
            columnCount: dialect.names.count, columns: columns, monitor: source.monitor)
    }

    private func adopt(_ finished: RowSurvey, of columns: [Int]) {
        kinds.add(finished.findings.kinds, of: columns)
        survey = finished
    }

    /// Checks all the rows, unless those columns have been looked at.
    private func look(at columns: [Int]) throws -> RowSurvey {
        let wanted = undecided(for: columns)
        if let survey, wanted.isEmpty { return survey }
        let new = try makeSurvey(of: wanted)
        try new.run()
        adopt(new, of: wanted)
        return new
    }

    /// Of a column that has been looked at.
    func type(of column: Int) -> ColumnType { kinds.type(of: column) }

    var knownTypes: [String: ColumnType] {
        Dictionary(dialect.names.indices.filter { kinds.all[$0] != nil }.map { (dialect.names[$0], type(of: $0)) }) {
            first, _ in first
        }
    }

    /// Whether new numbers get a comma, as they do in a spreadsheet that separates by semicolons.
    var writesDecimalCommas: Bool {
        kinds.hasDecimalCommas || (dialect.separator == .semicolon && !kinds.hasNumbers(with: .decimalPoint))
    }

    /// Separators at the ends of the lines make no column.
    func isShown(_ column: Int) -> Bool { isShown(column, by: kinds) }

    private func isShown(_ column: Int, by kinds: ColumnKinds) -> Bool {
        !dialect.unnamed.contains(column) || kinds.type(of: column) != .empty
    }

    // MARK: Documents

    private func columns(for request: ReadRequest) -> [Int] {
        let wanted = request.only.map { Set($0 + request.fields) }
        return dialect.names.indices.filter { wanted?.contains(dialect.names[$0]) != false }
    }

    private func writer(for request: ReadRequest, by kinds: ColumnKinds) -> RowWriter {
        var style = dialect.style
        style.hasDecimalCommas = kinds.hasDecimalCommas
        let shown = columns(for: request).filter { isShown($0, by: kinds) }
        return RowWriter(
            columns: shown.map { ($0, dialect.names[$0], kinds.type(of: $0)) }, fields: request.fields, style: style)
    }

    func blocks(for request: ReadRequest = ReadRequest(fields: [])) throws -> RowBlocks {
        let bounds = try look(at: columns(for: request)).bounds
        return RowBlocks(
            of: source.located, separator: dialect.separator, bounds: bounds, writer: writer(for: request, by: kinds),
            fields: request.fields, monitor: source.monitor)
    }

    func knownCount() throws -> Int? { try look(at: []).findings.rowCount }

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
            let cells = dialect.names.indices.map {
                CellKinds(of: $0 < row.count ? row[$0] : .empty, allowsComma: dialect.separator == .semicolon)
            }
            guess.add(cells, of: wanted)
        }
        let survey = try makeSurvey(of: wanted)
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

    func requireStorable(_ document: Bytes) throws {
        guard document[0] == .openBrace else {
            throw Diagnostic("a row of \(source.name) is made of an object, not of \(Value(token: document).described)")
        }
        var cursor = EntryCursor(document)
        while cursor.advance() {
            let (name, value) = (cursor.name.string, cursor.value)
            if value.isList || value.isObject {
                throw Diagnostic(
                    "a cell of \(source.name) cannot hold \(value.described), as `\(name)` would",
                    hint: "store it as text, with tojson(x) or join(x, \", \"), or give each part a field of its own")
            }
            if cursor.token.contains(.backslash), value.text?.contains(0) == true {
                throw Diagnostic("a cell of \(source.name) cannot hold the character U+0000, as `\(name)` would")
            }
        }
    }

    func noteReplacement() {
        hasReplacements = true
    }

    func sourceEdits(for edited: SplicedContent) throws -> (splices: SpliceLog, warnings: [Diagnostic]) {
        try DelimitedEditor(of: self, edited: edited).edits()
    }

}
