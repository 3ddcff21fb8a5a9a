import DocCore

/// The columns that a CSV text has after an edit. A new field adds one; one that no document has any more goes, or
/// gives its place to the field that it was renamed to.
struct ColumnPlan {
    struct Column {
        /// Its position in the text; nil for a new one.
        let source: Int?
        let name: Bytes
        /// What the documents called it before.
        let oldName: Bytes?
        /// It has no name and no content, and documents do not show it.
        var isHidden: Bool = false
    }

    private(set) var columns: [Column] = []
    private(set) var rowCount: Int
    /// Whether every row has to change.
    let reshapes: Bool

    init(of text: DelimitedText, rows: ChangedRows) throws {
        let names = text.dialect.names.map { Bytes($0) }
        let positions = Dictionary(zip(names, names.indices).filter { text.isShown($1) }) { first, _ in first }
        var (added, known): ([Bytes], Set<Bytes>) = ([], [])
        var isKept = names.map { _ in false }
        /// The names in the first edited document, before and after.
        var sample: (old: [Bytes], new: [Bytes])?
        var (unedited, addedCount, editedCount) = (try text.knownCount() ?? 0, 0, 0)
        func note(_ document: Bytes) {
            var cursor = EntryCursor(document)
            while cursor.advance() {
                if let position = positions[cursor.name] {
                    isKept[position] = true
                } else if !known.contains(cursor.name) {
                    added.append(cursor.name.copied())
                    known.insert(cursor.name.copied())
                }
            }
        }
        try rows.forEach(includesUnchanged: false) { row in
            unedited -= 1
            guard let new = row.new else { return }
            editedCount += 1
            note(new)
            if sample == nil { sample = (Self.names(in: row.old), Self.names(in: new)) }
        }
        try rows.forEachAdded {
            addedCount += 1
            note($0)
        }
        rowCount = unedited + editedCount + addedCount
        let mayDrop = unedited == 0 && editedCount > 0 && !text.source.reading.isHeadless
        for (position, name) in names.enumerated() {
            if isKept[position] || !mayDrop || !text.isShown(position) {
                columns.append(Column(source: position, name: name, oldName: name, isHidden: !text.isShown(position)))
            } else if let index = sample?.old.firstIndex(of: name), let successor = sample?.new.dropFirst(index).first,
                let spot = added.firstIndex(of: successor)
            {
                columns.append(Column(source: position, name: added.remove(at: spot), oldName: name))
            }
        }
        reshapes = columns.count < names.count || !added.isEmpty
        columns += added.map { Column(source: nil, name: $0, oldName: nil) }
    }

    private static func names(in document: Bytes) -> [Bytes] {
        Value(token: document).members?.map { $0.name.copied() } ?? []
    }
}
