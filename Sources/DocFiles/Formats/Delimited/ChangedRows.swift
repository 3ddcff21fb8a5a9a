import DocCore

/// Tells from the edits of a CSV text's JSON what has become of each row.
///
/// A document's opening brace survives every edit of it, so a row lives on where its brace does. Lines that start
/// with new bytes are new documents, and those come after all the others.
struct ChangedRows {
    struct Row {
        let window: CellWindow
        let cells: CellRow
        let old: Bytes
        /// Nil if it is deleted.
        let new: Bytes?
        let isEdited: Bool
    }

    private let text: DelimitedText
    private let edited: SplicedContent
    private let differences: [SplicedContent.Difference]
    private let reader: ByteReader

    init(of text: DelimitedText, edited: SplicedContent) {
        self.text = text
        self.edited = edited
        differences = edited.differences
        reader = ByteReader(edited)
    }

    private func line(at start: Int) throws -> Bytes {
        try reader.bytes(start..<reader.skip(from: start) { $0 != .lineFeed })
    }

    /// In order. Without `includesUnchanged`, only those that are edited or deleted. Rows are borrowed for their call.
    func forEach(includesUnchanged: Bool, _ visit: (Row) throws -> Void) throws {
        let (origins, blocks) = (try text.json().origins, try text.blocks())
        let block = blocks.makeBlock()
        var next = 0
        for index in origins.indices.dropLast() {
            while next < differences.count, differences[next].old.upperBound <= origins[index] { next += 1 }
            guard
                includesUnchanged || (next < differences.count && differences[next].old.lowerBound < origins[index + 1])
            else { continue }
            try text.source.monitor.check()
            try blocks.read(index, into: block)
            let rows = block.window.rows
            for (cells, extent) in zip(
                (0..<block.window.rowCount).lazy.map { rows[$0] }.filter { !$0.isEmpty }, block.chunk.extents)
            {
                let (old, place) = (block.chunk.bytes(extent.range), extent.shifted(by: origins[index]))
                while next < differences.count, differences[next].old.upperBound <= place.start { next += 1 }
                guard next < differences.count, case let first = differences[next], first.old.lowerBound < place.end
                else {
                    if includesUnchanged {
                        try visit(Row(window: block.window, cells: cells, old: old, new: old, isEdited: false))
                    }
                    continue
                }
                let new =
                    first.old.lowerBound > place.start
                    ? try line(at: place.start + first.new.lowerBound - first.old.lowerBound) : nil
                try visit(Row(window: block.window, cells: cells, old: old, new: new, isEdited: true))
            }
        }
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
                offset = try reader.skip(from: offset) { $0 != .lineFeed } + 1
                try text.source.monitor.check(atTurn: offset)
            }
        }
    }

    /// Gives the last row of the text as it was, if it has one.
    func withLastRow(_ visit: (CellWindow, CellRow) throws -> Void) throws {
        let (origins, blocks) = (try text.json().origins, try text.blocks())
        guard let index = origins.indices.dropLast().last(where: { origins[$0] < origins[$0 + 1] }) else { return }
        let block = blocks.makeBlock()
        try blocks.read(index, into: block)
        let rows = block.window.rows
        if let last = (0..<block.window.rowCount).last(where: { !rows[$0].isEmpty }) {
            try visit(block.window, rows[last])
        }
    }
}
