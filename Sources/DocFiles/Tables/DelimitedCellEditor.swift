import DocBase
import DocCore
import DocSource

/// Edits the cells of a CSV file without turning it into JSON.
final class DelimitedCellEditor: CellEditor {
    private let file: WorkingFile
    private let text: DelimitedText
    /// A plain one holds no typed scalars, which another value may print as.
    private let columns: [(name: Bytes, index: Int, isPlain: Bool)]

    /// Nil unless it has those columns, and only the rows that are changed have to be looked at.
    init?(of text: DelimitedText, columns names: [String], in file: WorkingFile) throws {
        let indices = names.compactMap { name in text.dialect.names.firstIndex { Bytes($0) == Bytes(name) } }
        guard indices.count == names.count, text.total?.isConfirmed != true else { return nil }
        try text.look(at: Array(text.dialect.names.indices))
        guard indices.allSatisfy(text.isShown) else { return nil }
        (self.file, self.text) = (file, text)
        columns = zip(names, indices).map { (Bytes($0), $1, [.text, .numbers, .bools].contains(text.type(of: $1))) }
    }

    func set(_ position: Int, of row: borrowing Row, to value: Value, in changes: CellChanges) throws {
        let (name, index, isPlain) = columns[position]
        try text.requireStorable(value, named: name)
        let stored = isPlain ? nil : row.value.rawContainer.flatMap { RawToken($0).member(name)?.bytes }
        try changes.set(row: row.place.ordinal, column: index, to: value) { $0.hasValue(of: stored) }
    }

    func stage(_ changes: CellChanges) throws {
        guard !changes.entries.isEmpty else { return }
        try file.version?.requireWritable()
        try file.rewrite(by: DelimitedEditor(of: text, rows: CellEdits(changes, of: text)).edits())
    }
}
