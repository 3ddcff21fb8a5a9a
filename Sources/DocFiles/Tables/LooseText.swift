import DocBase
import DocCore
import DocSource

/// A file's text that lies in no store, with its value. It can give the text that has another value.
package struct LooseText {
    package let text: Bytes
    /// A list, if the text holds documents one after another. Cells are text, and the empty ones are left out.
    package let value: Value
    /// How many members are hidden by a later one of the same name, and how many rows have another count of cells than
    /// the header.
    package let flawCount: Int
    /// Nil for a format without cells.
    package let columnNames: [String]?
    private let reading: Reading
    private let name: String
    private let monitor: Monitor

    /// With `isHeadless`, a header is a row like the others, and cells go by their places.
    package init(_ text: Bytes, named name: String, isHeadless: Bool = false, monitor: Monitor) throws {
        var reading = Reading().resolved(for: name)
        reading.isHeadless = isHeadless
        let hasCells = reading.ending.format?.hasCells == true
        // One new cell could change the type of its whole column.
        let delimited = try Self.open(text, name, reading, monitor).delimitedText()
        (columnNames, reading.textColumns) = (delimited?.columnNames, delimited?.columnNames ?? [])
        var raggedCount = 0
        try delimited?.firstRow { [count = reading.textColumns.count] row in
            if row.count != count { raggedCount += 1 }
            return false
        }
        (self.text, self.reading, self.name, self.monitor) = (text, reading, name, monitor)
        let table = try Self.table(of: Self.open(text, name, reading, monitor))
        var documents: [Value] = []
        try table.scan { row in
            documents.append(row.value.kept())
            return true
        }
        flawCount = documents.reduce(raggedCount) { $0 + ($1.rawContainer.map(Self.countHidden) ?? 0) }
        let rows =
            hasCells
            ? documents.map { Value.object(Members(distinct: ($0.members ?? Members()).filter { !$0.value.isNull })) }
            : documents
        value = table.isSingle ? rows[0] : .list(rows)
    }

    private static func open(_ text: Bytes, _ name: String, _ reading: Reading, _ monitor: Monitor) -> WorkingFile {
        var options = SessionOptions()
        options.isVerbatim = true
        return WorkingFile(
            name: name, version: nil, stream: .whole(MemoryContent(text)), reading: reading, options: options,
            monitor: monitor)
    }

    private static func table(of file: WorkingFile) throws -> FileTable {
        guard let table = try file.state().table(at: [], keying: .never) else {
            throw Diagnostic("\(file.name) holds no value")
        }
        return table
    }

    private static func countHidden(in container: Bytes) -> Int {
        var (names, cursor, count) = (Set<Bytes>(), EntryCursor(container), 0)
        while cursor.advance() {
            if container[0] == .openBrace, !names.insert(cursor.name).inserted { count += 1 }
            if cursor.token[0].isOpener { count += countHidden(in: cursor.token) }
        }
        return count
    }

    /// An alias follows its anchor, and so may have another value than it was given.
    package func holds(_ wanted: Value) throws -> Bool {
        if Equality.exact.holds(value, wanted) { return true }
        guard reading.ending.format?.printer == .yaml else { return false }
        let documents = try YAMLDocuments(
            TreeSource(text: TextHabits(of: text, endsLines: true).clean, name: name, monitor: monitor))
        return try documents.reads(as: wanted, after: documents)
    }

    /// With the fewest edits that give it that value.
    package func text(holding new: Value) throws -> Bytes {
        let file = Self.open(text, name, reading, monitor)
        let table = try Self.table(of: file)
        switch table.shape {
        case .sequence, .blank: try edit(documentsOf: table, in: file, becoming: new)
        case .list, .keyed, .single:
            let json = try table.text.content.bytes(0..<table.text.content.count).copied()
            let old = try Value(parsing: json, name: name)
            guard let token = old.rawContainer else { throw Diagnostic("\(name) holds no list or object") }
            let log = SpliceLog()
            for splice in try Revision.orderedValue(new).splices(in: token, depth: 0, layout: { table.surroundings })
                .ordered
            {
                log.append(splice.shifted(by: json.offset(of: token)))
            }
            _ = try file.apply(log)
        }
        let edited = try file.editedBytes()
        return try edited.bytes(0..<edited.count)
    }

    private func edit(documentsOf table: FileTable, in file: WorkingFile, becoming new: Value) throws {
        guard let documents = new.elements else { throw Diagnostic("\(name) holds a list") }
        var rows: [Row] = []
        try table.scan { row in
            rows.append(row.kept())
            return true
        }
        let (batch, old) = (FileMutations(of: table, in: file), value.asList)
        let sources = ListAlignment.sources(of: documents, among: old)
        func stored(_ document: Value, like row: Row?) -> Value {
            guard let columnNames, let cells = document.members else { return document }
            // In a new column, text that spells a number would get quotes.
            let typed = cells.map { name, cell in
                let isPlain =
                    !columnNames.contains(name.string)
                    && cell.text.map { Numeral($0) != nil || ["true", "false"].contains($0.string) } == true
                return (name, isPlain ? Value(token: cell.plainText) : cell)
            }
            return .object(Members((row?.value.members ?? Members()).map { ($0.name, .null) }).merging(Members(typed)))
        }
        let kept = sources.compactMap { $0 }
        let staysInOrder = kept == kept.sorted() && !sources.prefix(kept.count).contains(nil)
        for (position, document) in documents.enumerated() {
            let source = sources[position].map { rows[$0] }
            let same = sources[position].flatMap { Equality.exact.holds(old[$0], document) ? rows[$0].place : nil }
            if let source, staysInOrder || sources[position] == position {
                if same == nil { _ = try batch.update(source, by: .orderedValue(stored(document, like: source))) }
            } else if !staysInOrder, position < rows.count {
                _ = try batch.overwrite(
                    rows[position], with: NewDocument(stored(document, like: source), name: nil, storedAt: same))
            } else {
                _ = try batch.insert(NewDocument(stored(document, like: source), name: nil, storedAt: same))
            }
        }
        let staying = Set(staysInOrder ? kept : Array(documents.indices))
        for position in rows.indices where !staying.contains(position) { batch.delete(rows[position]) }
        _ = try batch.stage()
    }
}
