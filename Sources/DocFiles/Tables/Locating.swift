import DocCore
import DocSource

/// What is known of the lines of one table's text.
final class LineIndex {
    fileprivate let content: any ByteContent
    fileprivate let counter: LineCounter
    /// Where each document starts, for rows that have been streamed without their extents.
    fileprivate var starts: [Int]?

    fileprivate init(of table: FileTable) throws {
        (content, counter) = (table.text.content, try LineCounter(table.text.content))
    }
}

/// Where a file's documents and their parts are.
extension WorkingFile {
    /// Below this size, reading all of an object is as quick as streaming it.
    private static let leastLargeSize: Int = 64 << 10

    package func path(to place: Place, named name: Bytes?, in table: any Table) -> [PathKey]? {
        table.path.map { .name(Bytes($0)) } + (table.isSingle ? [] : [name.map(PathKey.name) ?? .index(place.ordinal)])
    }

    /// Lines are those of the file as it is saved, so a document that the transaction has added has none.
    package func line(of part: Part?, at place: Place, in table: any Table) throws -> Int? {
        let layer = try translated()?.formatLayer
        if let layer, format.hasCells { return try layer.line(at: 0, inDocument: place.ordinal) }
        guard let own = try table.asFileTable() else { return nil }
        let index = try lineIndex.flatMap { $0.content === own.text.content ? $0 : nil } ?? LineIndex(of: own)
        lineIndex = index
        if place.extent.range.isEmpty, table is StreamedTable, index.starts == nil {
            var starts: [Int] = []
            try own.scan { row in
                starts.append(row.place.extent.start)
                return true
            }
            index.starts = starts
        }
        guard
            let start = place.extent.range.isEmpty
                ? index.starts?.dropFirst(place.ordinal).first : place.extent.start
        else { return nil }
        let offset = start + (part?.extent.start ?? 0)
        guard let layer, !layer.keepsLines else { return try index.counter.line(at: offset) }
        return try own.text.content is SplicedContent ? nil : layer.line(at: offset, inDocument: place.ordinal)
    }

    package func largePart(of table: any Table) throws -> Part? {
        guard let table = table as? FileTable, case .single(let extent) = table.shape, !table.isDirty,
            extent.range.count >= Self.leastLargeSize, case let state = try state().flatten(),
            state.text.content === table.text.content, let outline = try state.outline(at: table.path)
        else { return nil }
        return Part(
            document: Part.LargeText(table.text, origin: extent.start, depth: table.depth, monitor: table.monitor),
            outline: outline)
    }
}
