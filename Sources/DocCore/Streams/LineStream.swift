import DocBase

/// JSON values, one after another, out of a pipe or an archive. Blocks are cut at line ends; a value that spans
/// lines is put together again, in order.
package final class LineStream: DocumentStream {
    private let name: String
    private let monitor: Monitor
    private let size: () -> Int
    private let open: () throws -> any ByteStream

    /// Nil unless the stream starts as a sequence in UTF-8. `holdsLines`: its name says that it is one.
    package init?(
        name: String, holdsLines: Bool, monitor: Monitor, size: @escaping () -> Int,
        open: @escaping () throws -> any ByteStream
    ) throws {
        self.name = name
        self.monitor = monitor
        self.size = size
        self.open = open
        let (stream, head) = (try open(), BlockText())
        let chunk = Chunk(text: JSONText(name: name, content: head, isStrict: false), container: .sequence(from: 0))
        while head.count < 1 << 20, try stream.read(about: max(4 << 10, head.count), into: head.buffer) {
            if let first = head.buffer.borrowed.first(where: { !$0.isWhitespace }) {
                guard first < 0x80, !head.buffer.borrowed.prefix(4).contains(0) else { return nil }
                if holdsLines || first == .recordSeparator { return }
                guard first != .openBracket, try chunk.readStart(isAll: false) || chunk.extents.count > 1 else {
                    return nil
                }
                if chunk.extents.count > 1 { return }
            }
            try stream.wait()
        }
        return nil
    }

    /// For a stream that is known to hold lines of JSON, and is read once.
    package init(name: String, of stream: any ByteStream, monitor: Monitor) {
        self.name = name
        self.monitor = monitor
        size = { 0 }
        open = { stream }
    }

    package var byteCount: Int { size() }

    package var columnNames: [String]? { nil }

    package func knownCount() -> Int? { nil }

    package func scan(
        _ request: ReadRequest, hasPlaces: Bool, parallel: ParallelPlan?,
        visit: (borrowing Row) throws -> Bool
    ) throws -> Int? {
        let stream = try open()
        let lines = Lines(of: stream, name: name, fields: request.fields, hasPlaces: hasPlaces, monitor: monitor)
        let scan = BlockScan(lines, parallel: parallel, monitor: monitor)
        while try scan.run(visit: visit) {
            if let fault = lines.fault { throw fault }
            if lines.hasEnded { return scan.count }
            try stream.wait()
        }
        return nil
    }
}

private final class BlockText: ByteContent {
    let buffer: ByteBuffer = ByteBuffer()

    var count: Int { buffer.count }

    func read(_ range: Range<Int>, into target: UnsafeMutablePointer<UInt8>) {
        target.update(from: buffer.start + range.lowerBound, count: range.count)
    }
}

private final class Lines: BlockSource {
    final class Block {
        let text: BlockText
        let chunk: Chunk
        var isLast: Bool = false
        /// The stream had no more for the moment.
        var isShort: Bool = false
        var lineCount: Int = 0

        init(name: String, fields: [SlotField]) {
            text = BlockText()
            chunk = Chunk(
                text: JSONText(name: name, content: text, isStrict: false), container: .sequence(from: 0),
                fields: fields)
        }
    }

    private(set) var hasEnded: Bool = false
    /// It is thrown once the documents before it have been passed on.
    private(set) var fault: Diagnostic?
    private let stream: any ByteStream
    private let name: String
    private let fields: [SlotField]
    private let hasPlaces: Bool
    private let monitor: Monitor
    private let fullSize: Int
    /// Many scans want only the first few documents.
    private var size: Int
    /// What has been read after the last line end.
    private let carried: ByteBuffer = ByteBuffer()
    /// The start of a value that earlier blocks have left open, and how much of it was there at the last try.
    private let unfinished: BlockText = BlockText()
    private var triedCount: Int = 0
    /// Of the text that is done with.
    private var done: (bytes: Int, lines: Int) = (0, 0)

    init(of stream: any ByteStream, name: String, fields: [SlotField], hasPlaces: Bool, monitor: Monitor) {
        self.stream = stream
        self.name = name
        self.fields = fields
        self.hasPlaces = hasPlaces
        self.monitor = monitor
        fullSize = monitor.tuning.split(blockSize: 256 << 10).chunkSize
        size = min(fullSize, 16 << 10)
    }

    func makeBlock() -> Block { Block(name: name, fields: fields) }

    func claim(_ block: Block) throws -> Bool {
        guard !hasEnded else { return false }
        let text = block.text.buffer
        text.truncate()
        text.append(carried.borrowed)
        hasEnded = try !stream.read(about: size, into: text)
        (block.isLast, block.isShort) = (hasEnded, text.count - carried.count < size)
        size = min(fullSize, size * 4)
        let lineEnd = text.borrowed[carried.count...].lastIndex(of: .lineFeed).map { $0 + 1 }
        let end = hasEnded ? text.count : lineEnd ?? (block.isShort ? 0 : text.count)
        carried.truncate()
        carried.append(text.borrowed(from: end))
        text.truncate(to: end)
        return hasEnded || end > 0
    }

    func fill(_ block: Block) -> Chunk? {
        let text = block.text.buffer.borrowed
        block.lineCount = text.lineFeedCount
        block.chunk.origin = nil
        guard block.isLast || text.last == .lineFeed, (try? block.chunk.readStart(isAll: block.isLast)) == true,
            text[block.chunk.next...].allSatisfy(\.isWhitespace)
        else { return nil }
        return block.chunk
    }

    func settle(_ block: Block, filled: Chunk?) throws -> Chunk? {
        if let fault { throw fault }
        try monitor.check()
        guard let filled, unfinished.count == 0 else { return try readOn(block) }
        filled.origin = hasPlaces ? done.bytes : nil
        done = (done.bytes + block.text.count, done.lines + block.lineCount)
        return filled
    }

    private func readOn(_ block: Block) throws -> Chunk? {
        let held = unfinished.buffer
        try Limits.requireRoom(forText: held.count + block.text.count)
        held.append(block.text.buffer.borrowed)
        // Trying only when it has doubled keeps a long value linear.
        guard block.isLast || held.count >= 2 * triedCount || (block.isShort && held.count < 1 << 20) else {
            return nil
        }
        var text = JSONText(name: name, content: unfinished, isStrict: false)
        text.linesBefore = done.lines
        let chunk = Chunk(text: text, container: .sequence(from: 0), fields: fields)
        if try !chunk.readStart(isAll: block.isLast) { fault = chunk.describeFault() }
        chunk.origin = hasPlaces ? done.bytes : nil
        let rest = held.borrowed(from: chunk.next).copied()
        let used = rest.last == .lineFeed && rest.allSatisfy(\.isWhitespace) ? held.count : chunk.next
        done = (done.bytes + used, done.lines + held.borrowed.slice(0..<used).lineFeedCount)
        triedCount = held.count - used
        held.truncate()
        if triedCount > 0 { held.append(rest) }
        return chunk
    }
}
