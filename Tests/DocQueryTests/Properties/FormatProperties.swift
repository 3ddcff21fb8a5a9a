@testable import DocBase
@testable import DocCore
@testable import DocFiles
@testable import DocPlan
@testable import DocSource
@testable import DocSyntax

/// Of the formats that are translated to JSON.
enum FormatProperties {
    private enum PlainState {
        case start, bare, quoted, afterQuote, closed
    }

    /// CSV with commas, a byte at a time, sharing nothing with the scanner. Nil for a fault.
    private static func plainRows(of text: [UInt8]) -> [[[UInt8]]]? {
        var (rows, row, cell, state): ([[[UInt8]]], [[UInt8]], [UInt8], PlainState) = ([], [], [], .start)
        let isOpen = text.last.map { $0 != 10 && $0 != 13 } ?? false
        for (index, byte) in (text + (isOpen ? [10] : [])).enumerated() {
            switch (state, Unicode.Scalar(byte)) {
            case (.quoted, "\""): state = .afterQuote
            case (.quoted, _), (.start, " "): cell.append(byte)
            case (.afterQuote, "\""): (cell, state) = (cell + [byte], .quoted)
            case (.start, "\""): (cell, state) = ([], .quoted)
            case (.start, "\n") where index > 0 && text[index - 1] == 13: break
            case (_, ","): (row, cell, state) = (row + [cell], [], .start)
            case (_, "\n"), (_, "\r"): (rows, row, cell, state) = (rows + [row + [cell]], [], [], .start)
            case (.afterQuote, " "), (.closed, " "): state = .closed
            case (.afterQuote, _), (.closed, _): return nil
            default: (cell, state) = (cell + [byte], .bare)
            }
        }
        return state == .quoted ? nil : rows
    }

    static func cellsAgreeWithPlainParser(_ text: [UInt8], windowSize: Int) throws {
        let syntax = CellSyntax(separator: .comma)
        let window = CellWindow(on: MemoryContent(Bytes(text)), layout: RowLayout(syntax: syntax))
        var (rows, offset): ([[[UInt8]]]?, Int) = ([], 0)
        while offset < text.count, rows != nil {
            try window.read(from: offset, until: offset + windowSize, slack: 1)
            for index in 0..<window.rowCount {
                let row = window.rows[index]
                rows?.append((0..<row.count).map { Array(syntax.unquoted(row.cell($0))) })
            }
            if window.fault != nil { rows = nil }
            offset = window.range.upperBound
        }
        try demand(rows == plainRows(of: text), "windows of \(windowSize) give other cells", text)
    }

    private static func open(_ text: [UInt8], as format: String, split: (Int, Int)? = nil) -> WorkingFile {
        var tuning = ScanTuning()
        tuning.split = split
        return WorkingFile(
            name: "t", version: nil, stream: .whole(MemoryContent(Bytes(text))), reading: Reading(format: format),
            options: SessionOptions(),
            monitor: Monitor(tuning: tuning))
    }

    /// The documents, or else the error.
    private static func outcome(_ read: () throws -> (any Table)?, streams: Bool) throws -> [String] {
        var rows: [String] = []
        func note(_ row: borrowing Row) throws -> Bool {
            rows.append("\(row.place.ordinal) \(try ScannerProperties.describeValue(row))")
            return true
        }
        do {
            if streams {
                let plan = ScannerProperties.describingPlan(ScannerProperties.describeValue) { rows += $0 }
                try read()?.stream(ReadRequest(fields: ScannerProperties.fields), parallel: plan, visit: note)
            } else {
                try read()?.asFileTable()?.scan(fields: ScannerProperties.fields, parallel: nil, visit: note)
            }
            return rows
        } catch let diagnostic as Diagnostic {
            return [diagnostic.rendered()]
        }
    }

    /// Streaming in blocks, on any number of threads, gives what the whole text gives.
    static func blocksDoNotMatter(_ text: [UInt8], as format: String, size: Int) throws {
        let whole = try outcome({ try open(text, as: format).state().table(at: [], keying: .never) }, streams: false)
        for threads in [1, 3] {
            let parts = try outcome(
                { try open(text, as: format, split: (size, threads)).table(at: [], keying: .never) }, streams: true)
            // An error's excerpt ends where its block does.
            let isSame =
                parts == whole
                || (whole.count == 1 && parts.first?.prefix { $0 != "\n" } == whole[0].prefix { $0 != "\n" })
            try demand(
                isSame, "blocks of \(size) on \(threads) threads give \(parts.prefix(9)), not \(whole.prefix(9))", text)
        }
    }

    private static func documents(of file: WorkingFile) throws -> (FileTable, [Row])? {
        guard let table = try file.table(at: [], keying: .never)?.asFileTable() else { return nil }
        var rows: [Row] = []
        try table.scan { row in
            rows.append(row.kept())
            return true
        }
        return (table, rows)
    }

    private static func saved(_ file: WorkingFile, or text: [UInt8]) throws -> [UInt8] {
        try file.pendingText().map { Array(try $0.bytes(0..<$0.count)) } ?? text
    }

    /// After a cell has been set to a text, a row deleted and one added, the file has those rows. It may refuse.
    static func editedRowsReadBack(_ text: [UInt8], choice: Int, setting new: [UInt8]) throws {
        let file = open(text, as: "csv")
        guard let (table, rows) = try? documents(of: file), !rows.isEmpty,
            String(validating: new, as: UTF8.self) != nil, !new.contains(0),
            var members = rows[choice % rows.count].value.members, !members.isEmpty
        else { return }
        let (edited, deleted) = (choice % rows.count, (choice / 3) % (rows.count + 1))
        members[choice % 5 == 0 ? Bytes("added") : Array(members)[choice % members.count].name] = .string(
            Bytes([UInt8(ascii: "x")] + new))
        let batch = try file.beginMutations(of: table) { nil }
        var wanted = rows.map(\.value)
        wanted[edited] = .object(members)
        if edited != deleted { try batch.update(rows[edited], by: .value(.object(members))) }
        if deleted < rows.count {
            try batch.delete(rows[deleted])
            wanted.remove(at: deleted)
        }
        try batch.insert(NewDocument(.object(members), name: nil))
        wanted.append(.object(members))
        _ = try batch.stage()
        guard let result = try? saved(file, or: text) else { return }
        let found = try documents(of: open(result, as: "csv"))?.1.map(\.value) ?? []
        // A column's type may change with its cells, so only the texts that were set can be compared as they are.
        let isRight =
            found.count == wanted.count
            && zip(found, wanted).allSatisfy { found, wanted in
                (wanted.members ?? Members()).allSatisfy {
                    $0.value.text?.first != UInt8(ascii: "x") || found.member($0.name)?.text == $0.value.text
                }
            }
        try demand(isRight, "the edit \(choice) reads back as \(found.map(\.json.string))", text, new, result)
    }

    /// JSON is JSON5, what is accepted is JSON afterwards, and an edit reads back as its value.
    static func json5EditsReadBack(_ text: [UInt8], _ new: [UInt8]) throws {
        guard text.count(where: \.isOpener) < 400, new.count(where: \.isOpener) < 400, !text.prefix(4).contains(0)
        else { return }
        let file = open(text, as: "json5")
        guard let json = try? file.translated()?.json() else {
            return try demand(
                PlainParser.parse(text) == nil || text.contains(0) || text.contains(0xE2), "JSON is refused", text)
        }
        if let plain = PlainParser.parse(text), !text.contains(0xE2) {
            try demand(PlainParser.parse(Array(json.bytes(0..<json.count))) == plain, "JSON changes", text)
        }
        guard let (table, rows) = try? documents(of: file), let first = rows.first,
            let value = try? Value(parsing: Bytes(new), name: "")
        else { return }
        let wanted =
            first.value.members.map {
                Value.object($0.merging(Members([(Bytes("a"), value), (Bytes("new one"), value)])))
            } ?? .list([value, first.value])
        let batch = try file.beginMutations(of: table) { nil }
        try batch.update(first, by: .value(table.isSingle && !first.value.isObject ? first.value : wanted))
        _ = try batch.stage()
        guard !table.isSingle || first.value.isObject else { return }
        let result = try saved(file, or: text)
        let found = try documents(of: open(result, as: "json5"))?.1.map(\.value) ?? []
        let isRight =
            found.count == rows.count
            && zip(found, [wanted] + rows.dropFirst().map(\.value)).allSatisfy { Equality.exact.holds($0, $1) }
        try demand(isRight, "the edit reads back otherwise", text, new, result)
    }
}
