import DocCore
import DocSource

/// The columns that a CSV text has after an edit. A new field adds one. Where every row has changed, a column that
/// no document has any more goes, and one whose values all stand under another name has been renamed.
struct ColumnPlan {
    struct Column {
        /// Its position in the text; nil for a new one.
        let source: Int?
        let name: Bytes
        /// It has no name and no content, and documents do not show it.
        var isHidden: Bool = false
    }

    private(set) var columns: [Column] = []
    private(set) var rowCount: Int = 0
    /// Whether some rows are left as they were.
    private(set) var hasUneditedRows: Bool = false
    /// Whether every row has to change.
    private(set) var reshapes: Bool = false
    private let names: [Bytes]
    /// The columns that documents show, in order.
    private let shown: [Int]
    /// The fields of the changed documents, in the order of their first coming.
    private var fields: [Bytes] = []
    private var fieldPositions: [Bytes: Int] = [:]
    /// For each, the columns that had its value in every row so far; nil before there was a row to compare.
    private var twins: [[Int]?] = []

    /// For an edit that says itself what becomes of the columns.
    init(
        of text: DelimitedText, after edit: ColumnEdit, appending documents: [Bytes], rowCount: Int,
        hasUneditedRows: Bool
    ) {
        names = text.dialect.names.map { Bytes($0) }
        shown = names.indices.filter(text.isShown)
        (self.rowCount, self.hasUneditedRows) = (rowCount, hasUneditedRows)
        let named = edit.names.map { Bytes($0) }
        var sources: [Int: Bytes] = [:]
        for column in shown {
            switch edit {
            case .remove where named.contains(names[column]): break
            case .rename where named[0] == names[column]: sources[column] = named[1]
            default: sources[column] = names[column]
            }
        }
        if case .set = edit { fields = named }
        for document in documents { note(document, from: nil) }
        arrange(sources: sources)
    }

    init(of text: DelimitedText, rows: ChangedRows) throws {
        names = text.dialect.names.map { Bytes($0) }
        shown = names.indices.filter(text.isShown)
        var (unedited, derived) = (try text.rowCount(), 0)
        var firstOrder: [Bytes]?
        func note(_ document: Bytes, from origin: ChangedRows.Stored?) {
            rowCount += 1
            if origin != nil || text.hasReplacements { derived += 1 }
            self.note(document, from: origin?.json)
            if firstOrder == nil { firstOrder = fields }
        }
        try rows.forEach(includesUnchanged: false) { row, new in
            unedited -= 1
            if let new { note(new, from: try rows.origin(of: new) ?? row) }
        }
        try rows.forEachAdded { note($0, from: try rows.origin(of: $0)) }
        (rowCount, hasUneditedRows) = (rowCount + unedited, unedited > 0)
        let isWhole = unedited == 0 && derived > 0 && !text.source.reading.isHeadless
        arrange(sources: isWhole ? sourcesOfFields(inOrder: firstOrder ?? []) : nil)
    }

    private mutating func note(_ document: Bytes, from old: Bytes?) {
        var tokens = [Bytes?](repeating: nil, count: old == nil ? 0 : names.count)
        var cursor = EntryCursor(old ?? document)
        for column in shown where old != nil && cursor.advance() { tokens[column] = cursor.token }
        var (index, byValue, known): (Int, [UInt64: [Int]]?, [Bytes: [Int]]) = (0, nil, [:])
        /// For a field's first row. Trying every column for each field would be slow in a wide file.
        func columns(with token: Bytes) -> [Int] {
            func hash(_ token: Bytes?) -> UInt64 { Hashing.hash(token.map { Value(token: $0) } ?? .null) }
            byValue = byValue ?? Dictionary(grouping: shown) { hash(tokens[$0]) }
            known[token] = known[token] ?? byValue?[hash(token)]?.filter { token.hasValue(of: tokens[$0]) }
            return known[token] ?? []
        }
        cursor = EntryCursor(document)
        while cursor.advance() {
            if index >= fields.count || fields[index] != cursor.name {
                index = fieldPositions[cursor.name] ?? add(cursor.name.copied())
            }
            if old != nil, case let token = cursor.token,
                twins[index]?.allSatisfy({ token.hasValue(of: tokens[$0]) }) != true
            {
                twins[index] = twins[index]?.filter { token.hasValue(of: tokens[$0]) } ?? columns(with: token)
            }
            index += 1
        }
    }

    private mutating func add(_ field: Bytes) -> Int {
        fieldPositions[field] = fields.count
        fields.append(field)
        twins.append(nil)
        return fields.count - 1
    }

    /// The field that each column is to hold, by the column's position.
    private func sourcesOfFields(inOrder order: [Bytes]) -> [Int: Bytes] {
        let own = Dictionary(shown.map { (names[$0], $0) }) { first, _ in first }
        var (holds, placed): ([Int: Bytes], Set<Bytes>) = ([:], [])
        func place(where candidates: (Int, Bytes) -> [Int]) {
            for (index, field) in fields.enumerated() where !placed.contains(field) {
                guard let column = candidates(index, field).first(where: { holds[$0] == nil }) else { continue }
                holds[column] = field
                placed.insert(field)
            }
        }
        // A document whose fields still stand in the columns' order has had none renamed.
        let isInOrder = order.starts(with: shown.map { names[$0] })
        place { index, field in
            own[field].flatMap { isInOrder || twins[index]?.contains($0) != false ? [$0] : nil } ?? []
        }
        place { index, field in (twins[index] ?? []).filter { fieldPositions[names[$0]] == nil || own[field] != nil } }
        place { _, field in own[field].map { [$0] } ?? [] }
        place { index, _ in twins[index] ?? [] }
        // A field may have been renamed and changed as well.
        place { index, _ in index < order.count && order.count == shown.count ? [shown[index]] : [] }
        return holds
    }

    /// With nil, every column stays as it is.
    private mutating func arrange(sources: [Int: Bytes]?) {
        let shown = Set(shown)
        columns = names.indices.compactMap { position in
            guard let sources, shown.contains(position) else {
                return Column(source: position, name: names[position], isHidden: !shown.contains(position))
            }
            return sources[position].map { Column(source: position, name: $0) }
        }
        let present = Set(columns.filter { !$0.isHidden }.map(\.name))
        let added = fields.filter { !present.contains($0) }
        reshapes = columns.count < names.count || !added.isEmpty
        columns += added.map { Column(source: nil, name: $0) }
    }
}

extension Bytes {
    /// Whether this token says what a stored one does. A typed scalar comes back from an edit as it is printed.
    func hasValue(of stored: Bytes?) -> Bool {
        guard let stored, stored != self else { return stored != nil }
        guard stored.count > 2, stored[1] == .backslash, let scalar = Value(token: stored).typed else { return false }
        return scalar.printed.json == self
    }
}
