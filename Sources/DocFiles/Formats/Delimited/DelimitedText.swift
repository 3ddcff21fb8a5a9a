import DocCore

/// CSV or TSV as JSON Lines. A column's type is decided by all of its cells, when it is first needed.
final class DelimitedText: Translation, DocumentStream {
    let source: SourceText
    let dialect: Dialect
    let usualSeparator: UInt8
    private(set) var survey: RowSurvey?
    /// Nil for a column that has not been looked at.
    private(set) var kinds: [CellKinds?]
    private(set) var hasReplacements: Bool = false
    private var style: RowWriter.Style
    private var translated: DelimitedJSON?

    init(_ source: SourceText, usualSeparator: UInt8) throws {
        self.source = source
        self.usualSeparator = usualSeparator
        dialect = try Dialect(of: source, usualSeparator: usualSeparator)
        kinds = dialect.names.map { _ in nil }
        style = dialect.style
    }

    var holdsLines: Bool { true }
    var documents: (any DocumentStream)? { self }
    var byteCount: Int { source.content.count }
    var columnNames: [String]? { dialect.names }

    // MARK: Types

    /// Checks all the rows, unless those columns have been looked at.
    @discardableResult
    private func look(at columns: [Int]) throws -> RowSurvey {
        // A decimal comma anywhere tells on every column.
        let wanted = Set(dialect.separator == .semicolon ? Array(kinds.indices) : columns + dialect.unnamed).filter {
            kinds[$0] == nil
        }
        if let survey, wanted.isEmpty { return survey }
        let new = try RowSurvey(
            of: source.located, from: dialect.bodyStart, separator: dialect.separator,
            header: dialect.header.map(source.content.bytes),
            columnCount: kinds.count, columns: wanted.sorted(), monitor: source.monitor)
        for column in wanted { kinds[column] = new.findings.kinds[column] }
        style.hasDecimalCommas = kinds.contains { $0?.areNumbers == true && $0?.contains(.decimalComma) == true }
        survey = new
        return new
    }

    /// Of a column that has been looked at.
    func type(of column: Int) -> ColumnType {
        let kinds = kinds[column] ?? []
        if kinds.areNumbers { return style.hasDecimalCommas && kinds.contains(.decimalPoint) ? .text : .numbers }
        return kinds.isEmpty ? .empty : kinds == .bool ? .bools : .text
    }

    var knownTypes: [String: ColumnType] {
        Dictionary(kinds.indices.filter { kinds[$0] != nil }.map { (dialect.names[$0], type(of: $0)) }) { first, _ in
            first
        }
    }

    /// Whether new numbers get a comma, as they do in a spreadsheet that separates by semicolons.
    var writesDecimalCommas: Bool {
        style.hasDecimalCommas
            || (dialect.separator == .semicolon
                && !kinds.contains { $0?.areNumbers == true && $0?.contains(.decimalPoint) == true })
    }

    /// Separators at the ends of the lines make no column.
    func isShown(_ column: Int) -> Bool { !dialect.unnamed.contains(column) || kinds[column]?.isEmpty == false }

    /// With nil, for all the columns.
    func blocks(only: [String]? = nil, fields: [String] = []) throws -> RowBlocks {
        let wanted = only.map { Set($0 + fields) }
        let columns = kinds.indices.filter { wanted?.contains(dialect.names[$0]) != false }
        let bounds = try look(at: columns).bounds
        let writer = RowWriter(
            columns: columns.filter(isShown).map { ($0, dialect.names[$0], type(of: $0)) }, fields: fields, style: style
        )
        return RowBlocks(
            of: source.located, separator: dialect.separator, bounds: bounds, writer: writer, fields: fields,
            monitor: source.monitor)
    }

    // MARK: Documents

    func knownCount() throws -> Int? { try look(at: []).findings.rowCount }

    func scan(
        fields: [String], only: [String]?, hasPlaces: Bool, parallel: ParallelPlan?,
        visit: (borrowing Row) throws -> Bool
    ) throws -> Int? {
        try blocks(only: only, fields: fields).scan(hasPlaces: hasPlaces, parallel: parallel, visit: visit)
            ? knownCount() : nil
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
