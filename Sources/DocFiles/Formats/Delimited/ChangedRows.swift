import DocCore

/// Tells from the edits of a CSV text's JSON what has become of each row.
///
/// A document's opening brace survives every edit of it, so a row lives on where its brace does. Lines that start
/// with new bytes are new documents, and those come after all the others.
struct ChangedRows: RowChanges {
    /// A row as the text has it.
    struct Stored {
        let window: CellWindow
        let cells: CellRow
        let json: Bytes

        var range: Range<Int> { window.range(of: cells.line) }
    }

    private let text: DelimitedText

    private let differences: [SplicedContent.Difference]
    private let reader: ByteReader
    private let blocks: RowBlocks
    private let spare: RowBlocks.Block
    /// Where the replaced rows start, by the hash of their JSON and by that of their key.
    private var replaced: [UInt64: Int] = [:]
    private let keyName: Bytes

    init(of text: DelimitedText, edited: SplicedContent) throws {
        self.text = text
        differences = edited.differences
        reader = ByteReader(edited)
        blocks = try text.blocks()
        spare = blocks.makeBlock()
        keyName = Bytes(["id", "_id"].first(where: text.dialect.names.contains) ?? text.dialect.names.first ?? "")
        guard text.hasReplacements else { return }
        var found: [UInt64: Int] = [:]
        try forEach(includesUnchanged: false) { row, _ in
            for hash in hashes(of: row.json) where found[hash] == nil { found[hash] = row.range.lowerBound }
        }
        replaced = found
    }

    private func hashes(of document: Bytes) -> [UInt64] {
        [document.stableHash] + (Value(token: document).member(keyName).map { [$0.json.stableHash] } ?? [])
    }

    /// The replaced row that a document seems to stem from, valid until the next call. Only spelling is taken from it.
    func origin(of document: Bytes) throws -> Stored? {
        guard !replaced.isEmpty, let start = hashes(of: document).lazy.compactMap({ replaced[$0] }).first else {
            return nil
        }
        try blocks.read(start..<start + 1, into: spare)
        return Stored(
            window: spare.window, cells: spare.window.rows[0], json: spare.chunk.bytes(spare.chunk.extents[0].range))
    }

    private func line(at start: Int) throws -> Bytes {
        try reader.bytes(start..<reader.lineFeed(from: start))
    }

    /// In order, each with its new JSON, or nil if it is deleted. Rows are borrowed for their call.
    func forEach(includesUnchanged: Bool, _ visit: (Stored, _ new: Bytes?) throws -> Void) throws {
        let origins = try text.json().origins
        let block = blocks.makeBlock()
        var next = 0
        for index in origins.indices.dropLast() {
            while next < differences.count, differences[next].old.upperBound <= origins[index] { next += 1 }
            guard
                includesUnchanged || (next < differences.count && differences[next].old.lowerBound < origins[index + 1])
            else { continue }
            try text.source.monitor.check()
            try blocks.read(index, into: block)
            for (cells, extent) in zip(block.window.dataRows, block.chunk.extents) {
                let (old, place) = (block.chunk.bytes(extent.range), extent.shifted(by: origins[index]))
                while next < differences.count, differences[next].old.upperBound <= place.start { next += 1 }
                guard next < differences.count, case let first = differences[next], first.old.lowerBound < place.end
                else {
                    if includesUnchanged { try visit(Stored(window: block.window, cells: cells, json: old), old) }
                    continue
                }
                let new =
                    first.old.lowerBound > place.start
                    ? try line(at: place.start + first.new.lowerBound - first.old.lowerBound) : nil
                try visit(Stored(window: block.window, cells: cells, json: old), new)
            }
        }
    }

    func makePlan() throws -> ColumnPlan { try ColumnPlan(of: text, rows: self) }

    func forEachEdit(by speller: RowSpeller, includesUnchanged: Bool, _ visit: (RowEdit) -> Void) throws {
        try forEach(includesUnchanged: includesUnchanged) { row, new in
            let line = try new.map { try speller.line(for: $0, from: $0 == row.json ? row : origin(of: $0) ?? row) }
            if let edit = RowEdit(of: row.cells, in: row.window, becoming: line) { visit(edit) }
        }
    }

    func forEachAddedLine(by speller: RowSpeller, _ visit: (Bytes) throws -> Void) throws {
        try forEachAdded { try visit(speller.line(for: $0, from: origin(of: $0))) }
    }

    func countAfresh() throws -> Int {
        var (count, offset) = (0, 0)
        while offset < reader.count {
            if try reader.byte(at: offset) == .openBrace { count += 1 }
            offset = try reader.lineFeed(from: offset) + 1
        }
        return count
    }

    func sums(of fields: [Bytes]) throws -> [Value] {
        var (sums, mixture, offset) = (fields.map { _ in Accumulator(.sum) }, ClassMixture(), 0)
        while offset < reader.count {
            if try reader.byte(at: offset) == .openBrace, case let document = Value(token: try line(at: offset)) {
                for (index, field) in fields.enumerated() {
                    guard let value = document.member(field), value.numeral != nil else { continue }
                    try sums[index].add(value, mixture: &mixture)
                }
            }
            offset = try reader.lineFeed(from: offset) + 1
            try Meter.charge(16)
        }
        return try sums.map { try $0.result() }
    }

    func forEachAdded(_ visit: (Bytes) throws -> Void) throws {
        for difference in differences where !difference.new.isEmpty {
            var offset = difference.new.lowerBound
            while offset < difference.new.upperBound {
                if try reader.byte(at: offset) == .openBrace,
                    try offset == 0 || reader.byte(at: offset - 1) == .lineFeed
                {
                    try visit(line(at: offset))
                }
                offset = try reader.lineFeed(from: offset) + 1
                try text.source.monitor.check(atTurn: offset)
            }
        }
    }
}
