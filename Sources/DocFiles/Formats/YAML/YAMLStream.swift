import DocBase
import DocCore

/// Translates a long stream of YAML documents on every core, a few at a time. A line that starts with `---` always
/// starts a document, so the text can be cut there.
enum YAMLStream {
    private final class Piece {
        let text: ByteBuffer = ByteBuffer()
        var result: (json: Bytes, count: Int)?
    }

    private static let size: Int = 64 << 10

    /// Nil if it is short or not such a stream, or if a piece does not read by itself. The reader of the whole text
    /// then has the last word, and knows the place of a fault.
    static func json(of source: SourceText) throws -> (any ByteContent)? {
        guard source.content.count > 4 * size else { return nil }
        let (spool, stream, rest) = (Spool(memoryLimit: 256 << 10), ContentStream(source.content), ByteBuffer())
        var (hasMore, count) = (true, 0)
        let isWhole = try Scheduler.run(threads: WorkerThread.processorCount, makeJob: Piece.init) { piece in
            guard hasMore else { return false }
            piece.text.truncate()
            piece.text.append(rest.borrowed)
            var cut: Int?
            while hasMore, cut == nil {
                let searched = piece.text.count
                try source.monitor.check()
                hasMore = try stream.read(about: size, into: piece.text)
                cut = lastMarker(in: piece.text.borrowed, from: searched)
            }
            rest.truncate()
            guard hasMore, let cut else { return true }
            rest.append(piece.text.borrowed(from: cut))
            piece.text.truncate(to: cut)
            return true
        } work: { piece, _ in
            piece.result =
                piece.text.count == source.content.count ? nil : try? translate(piece.text.borrowed, of: source)
        } merge: { piece in
            guard let (json, own) = piece.result else { return false }
            if count == 0, own > 0 { try spool.append(Bytes("[")) }
            try spool.append(json.slice((count == 0 && own > 0 ? 1 : 0)..<json.count))
            count += own
            return true
        }
        guard isWhole, count > 1 else { return nil }
        try spool.append(Bytes("]"))
        return try spool.finish()
    }

    private static func lastMarker(in text: Bytes, from start: Int) -> Int? {
        (max(start, 1)..<max(start, 1, text.count - 3)).last {
            text[$0] == .minus && text[$0 - 1] == .lineFeed && text[$0 + 1] == .minus && text[$0 + 2] == .minus
                && text[$0 + 3].isWhitespace
        }
    }

    private static func translate(_ text: Bytes, of source: SourceText) throws -> (json: Bytes, count: Int)? {
        let clean = try TextHabits(of: text, endsLines: true).clean
        // A directive belongs to the document after it.
        guard clean.firstFault == nil, clean.firstOffset(of: Bytes("\n%")) == nil else { return nil }
        let tree = TranslatedTree(keepsMarks: false)
        let count = try YAMLDocuments(TreeSource(text: clean, name: source.name, monitor: source.monitor))
            .writeElements(to: tree)
        return (tree.json.bytes(), count)
    }
}
