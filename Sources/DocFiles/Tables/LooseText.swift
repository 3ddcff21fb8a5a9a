import DocCore
import DocSource

/// A file's text that lies in no store, with its value. It can give the text that has another value.
package struct LooseText {
    package let text: Bytes
    /// A list, if the text holds documents one after another. Cells are text, and the empty ones are left out.
    package let value: Value
    /// How many members are hidden by a later one of the same name.
    package let hiddenCount: Int
    private let reading: Reading
    private let name: String
    private let monitor: Monitor

    package init(_ text: Bytes, named name: String, monitor: Monitor) throws {
        var reading = Reading().resolved(for: name)
        let hasCells = reading.ending.format?.hasCells == true
        // One new cell could change the type of its whole column.
        if hasCells {
            reading.textColumns = try Self.open(text, name, reading, monitor).delimitedText()?.columnNames ?? []
        }
        (self.text, self.reading, self.name, self.monitor) = (text, reading, name, monitor)
        let table = try Self.table(of: Self.open(text, name, reading, monitor))
        var documents: [Value] = []
        try table.scan { row in
            documents.append(row.value.kept())
            return true
        }
        hiddenCount = documents.reduce(0) { $0 + ($1.rawContainer.map(Self.countHidden) ?? 0) }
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
            guard file.format.hasCells, let columns = row?.value.members, let cells = document.members else {
                return document
            }
            return .object(Members(columns.map { ($0.name, .null) }).merging(cells))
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
