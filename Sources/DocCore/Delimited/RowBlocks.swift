/// The documents of a CSV text that a `RowSurvey` has checked, by its blocks.
package final class RowBlocks: BlockSource {
    package final class Block {
        package let window: CellWindow
        package let chunk: Chunk
        fileprivate var index: Int = 0
        fileprivate var isFilled: Bool = false

        fileprivate init(window: CellWindow, chunk: Chunk) {
            self.window = window
            self.chunk = chunk
        }
    }

    private let text: JSONText
    private let layout: RowLayout
    private let bounds: [Int]
    private let writer: RowWriter
    private let fields: [SlotField]
    private let monitor: Monitor
    private var claimed: Int = 0
    /// Where the next block's JSON starts; nil if rows need no places.
    private var origin: Int?

    package init(
        of text: JSONText, layout: RowLayout, bounds: [Int], writer: RowWriter, fields: [SlotField] = [],
        monitor: Monitor
    ) {
        self.text = text
        self.layout = layout
        self.bounds = bounds
        self.writer = writer
        self.fields = fields
        self.monitor = monitor
    }

    /// False if `visit` stopped it.
    package func scan(hasPlaces: Bool, parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool) throws -> Bool {
        origin = hasPlaces ? DelimitedJSON.start.count : nil
        return try BlockScan(self, parallel: parallel, monitor: monitor).run(visit: visit)
    }

    /// All the documents as one text.
    package func writeAll() throws -> DelimitedJSON {
        let spool = Spool()
        try spool.append(DelimitedJSON.start)
        var origins = [spool.count]
        let threads = max(1, min(monitor.tuning.split(blockSize: 0).threadCount, bounds.count / 4))
        _ = try Scheduler.run(threads: threads, makeJob: makeBlock, claim: claim) { block, _ in
            block.isFilled = fill(block) != nil
        } merge: { block in
            let chunk = try settle(block, filled: block.isFilled ? block.chunk : nil) ?? block.chunk
            try spool.append(chunk.bytes(0..<chunk.next))
            origins.append(spool.count)
            return true
        }
        return DelimitedJSON(content: try spool.finish(), origins: origins)
    }

    package func makeBlock() -> Block {
        Block(
            window: CellWindow(on: text.content, layout: layout),
            chunk: Chunk(text: text, container: .sequence(from: 0), fields: fields))
    }

    package func read(_ index: Int, into block: Block) throws {
        try read(bounds[index]..<bounds[index + 1], into: block)
    }

    /// The rows that start in a range, which begins with one.
    package func read(_ range: Range<Int>, into block: Block) throws {
        try block.window.read(from: range.lowerBound, until: range.upperBound, slack: 128)
        writer.write(block.window, into: block.chunk)
        block.chunk.origin = nil
    }

    package func claim(_ block: Block) -> Bool {
        (block.index, claimed) = (claimed, claimed + 1)
        return claimed < bounds.count
    }

    package func fill(_ block: Block) -> Chunk? {
        (try? read(block.index, into: block)).map { block.chunk }
    }

    package func settle(_ block: Block, filled: Chunk?) throws -> Chunk? {
        if filled == nil { try read(block.index, into: block) }
        try monitor.report("reading \(text.name)", done: bounds[block.index], of: text.content.count, .bytes)
        block.chunk.origin = origin
        origin = origin.map { $0 + block.chunk.next }
        return block.chunk
    }
}

/// The JSON Lines that a CSV text stands for.
package struct DelimitedJSON {
    /// So that the first document, like every other, has a line feed before it.
    fileprivate static var start: Bytes { Bytes("\n") }

    package let content: any ByteContent
    /// Where each block's documents start, and then the end.
    package let origins: [Int]
}
