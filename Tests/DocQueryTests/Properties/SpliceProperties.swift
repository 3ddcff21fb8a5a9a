@testable import DocCore
@testable import DocFiles

enum SpliceProperties {
    private static func parse(_ text: [UInt8]) -> Value? {
        // Near the limit on nesting, an edit may rightly be refused.
        guard text.count(where: \.isOpener) < 400 else { return nil }
        return try? Value(parsing: Bytes(text), name: "t")
    }

    /// The edited text holds the new value, and its own value changes nothing.
    static func rewriteGivesTheValue(_ old: [UInt8], _ new: [UInt8]) throws {
        guard let before = parse(old), let document = before.rawContainer, let after = parse(new) else { return }
        func rewrite(as value: Value) throws -> Bytes? {
            try DocumentEditor.rewrite(document, as: value, depth: 0) { Layout() }
        }
        try demand(rewrite(as: Value(token: before.json)) == nil, "an equal value changes the text", old)
        for value in [after, .list(before.asList.reversed()), .list([after] + before.asList)] {
            let edited = Array(try rewrite(as: value) ?? document)
            let isRight = PlainParser.parse(edited) != nil && Equality.exact.holds(Value(token: Bytes(edited)), value)
            try demand(isRight, "the edit gives another value", old, Array(value.json), edited)
        }
    }

    /// Deleting the documents whose bits are set, and appending one, leaves the others' bytes as they were.
    static func tableEditsKeepTheRest(_ text: [UInt8], deleting mask: UInt8, appending new: [UInt8], isLines: Bool)
        throws
    {
        guard text.count(where: \.isOpener) < 400, let before = try? documents(in: text, isLines: isLines) else {
            return
        }
        let added = parse(new)
        let deleted = before.indices.filter { mask >> ($0 % 8) & 1 == 1 }
        let edited = try edit(text, isLines: isLines, deleting: deleted, appending: added)
        let after = try? documents(in: edited, isLines: isLines)
        let kept = before.indices.filter { !deleted.contains($0) }.map { before[$0] }
        try demand(
            after?.count == kept.count + (added == nil ? 0 : 1) && after?.starts(with: kept) == true,
            "other documents change, mask \(mask)", text, edited)
        try demand(isLines || PlainParser.parse(edited) != nil, "the file is broken", text, edited)
        guard let added else { return }
        try demand(
            after?.last.flatMap { PlainParser.parse(Array($0)) } == Tree(added), "the new document differs", text,
            edited)
        // In a file of comments alone, one that ends the file has to get a line break.
        guard deleted.isEmpty, !(isLines && before.isEmpty && text.contains(.slash)) else { return }
        let restored = try edit(edited, isLines: isLines, deleting: [before.count], appending: nil)
        try demand(restored == text, "an insert and its delete leave a trace", text, edited, restored)
    }

    private static func table(of file: WorkingFile) throws -> FileTable {
        guard let table = try file.state().table(at: [], keying: .never),
            file.format.holdsLines || table.container?.kind == .list
        else {
            throw Violation(description: "the file is no list")
        }
        return table
    }

    private static func documents(in text: [UInt8], isLines: Bool) throws -> [Bytes] {
        guard case .utf8 = try TextEncoding(of: MemoryContent(Bytes(text)), name: "t", isStrict: false) else {
            throw Violation(description: "the file is not UTF-8")
        }
        var documents: [Bytes] = []
        try table(of: WorkingFile(holding: text, isLines: isLines)).scan { row in
            documents.append(Bytes(Array(text[row.place.extent.range])))
            return true
        }
        return documents
    }

    private static func edit(_ text: [UInt8], isLines: Bool, deleting: [Int], appending added: Value?) throws -> [UInt8]
    {
        let file = WorkingFile(holding: text, isLines: isLines)
        let table = try table(of: file)
        var places: [Place] = []
        try table.scan { row in
            places.append(row.place)
            return true
        }
        _ = try file.prepareToChange(table)
        for index in deleting { _ = table.delete(at: places[index]) }
        if let added { _ = try table.append(table.format(added), name: nil) }
        return try file.pendingText().map { Array(try $0.bytes(0..<$0.count)) } ?? text
    }
}
