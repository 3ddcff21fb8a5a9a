import DocBase
import DocCore
import DocSource

/// Edits the cells of a CSV file without turning it into JSON.
final class DelimitedCellEditor: CellEditor {
    private let file: WorkingFile
    private let text: DelimitedText
    private let edit: ColumnEdit
    /// The edit's, with new ones after the text's own. A plain one holds no typed scalars, which another value may print as.
    private let columns: [(name: Bytes, index: Int, isPlain: Bool)]

    /// Nil where the edit depends on whole documents, as a total does, or may be refused for them.
    init?(of text: DelimitedText, for edit: ColumnEdit, in file: WorkingFile) throws {
        let own = text.dialect.names.map { Bytes($0) }
        let found = edit.names.map { own.firstIndex(of: Bytes($0)) }
        switch edit {
        case .set, .append: break
        case .remove: guard !found.contains(nil), !text.source.reading.isHeadless else { return nil }
        case .rename: guard found[0] != nil, found[1] == nil, !text.source.reading.isHeadless else { return nil }
        }
        guard text.total?.isConfirmed != true else { return nil }
        try text.look(at: Array(own.indices))
        guard found.allSatisfy({ $0.map(text.isShown) != false }), try text.rowCount() > 0 else { return nil }
        (self.file, self.text, self.edit) = (file, text, edit)
        var count = own.count
        columns = zip(edit.names, found).map { name, index in
            guard let index else { return (Bytes(name), exchange(&count, with: count + 1), true) }
            return (Bytes(name), index, [.text, .numbers, .bools].contains(text.type(of: index)))
        }
    }

    func isNew(_ position: Int) -> Bool { columns[position].index >= text.dialect.names.count }

    func set(_ position: Int, of row: borrowing Row, to value: Value, in changes: CellChanges) throws {
        let (index, isPlain) = (columns[position].index, columns[position].isPlain)
        if value.kind != .number { try text.requireStorable(value, named: columns[position].name) }
        let stored =
            isPlain ? nil : row.value.rawContainer.flatMap { RawToken($0).member(columns[position].name)?.bytes }
        try changes.set(row: row.place.ordinal, column: index, to: value) { $0.hasValue(of: stored) }
    }

    func append(_ document: Value, to changes: CellChanges) throws {
        let json = document.json
        try text.requireStorable(json)
        changes.appended.append(json)
    }

    func stage(_ changes: CellChanges) throws {
        switch edit {
        case .set, .append: if changes.isEmpty { return }
        case .remove, .rename: break
        }
        try file.version?.requireWritable()
        try file.rewrite(by: DelimitedEditor(of: text, rows: CellEdits(changes, under: edit, of: text)).checkedEdit())
    }
}
