import DocCore

/// Works out the splices that take entries out of lists, objects and sequences.
///
/// An entry goes with one comma and its own white space, and comments stay. Removing the last entry
/// undoes `EntryAppender` exactly.
package struct EntryRemoval {
    private let reader: ByteReader
    private let hasCommas: Bool
    private var splices: [Splice] = []

    /// The extents are in ascending order, and may belong to several containers.
    package static func splices(removing extents: [Extent], in reader: ByteReader, hasCommas: Bool = true) throws
        -> [Splice]
    {
        var removal = EntryRemoval(reader: reader, hasCommas: hasCommas)
        var runStart = 0
        for index in extents.indices where index + 1 == extents.count || extents[index + 1].lead != extents[index].end {
            try removal.remove(run: extents[runStart...index])
            runStart = index + 1
        }
        return removal.splices
    }

    private mutating func cut(_ range: Range<Int>) {
        if let last = splices.last?.range, last.lowerBound <= range.lowerBound, range.lowerBound <= last.upperBound {
            splices[splices.count - 1].range = last.lowerBound..<max(last.upperBound, range.upperBound)
        } else {
            splices.append(Splice(range))
        }
    }

    private mutating func remove(run: ArraySlice<Extent>) throws {
        let first = try Gap(at: run[run.startIndex].lead, in: reader)
        let last = try Gap(at: run[run.endIndex - 1].end, in: reader)
        let startsContainer = try hasCommas ? first.comma == nil : isAtStartOfText(first.start)
        guard last.closes, hasCommas || !startsContainer else {
            for extent in run { try removeWithWhatFollows(extent) }
            return
        }
        // A line comment must still end before whatever is left of the last line.
        let endsLine =
            try last.end == reader.count && last.commentEnd == nil
            || reader.endOfLineBreak(at: reader.skip(from: last.start) { $0.isIndent || $0 == .comma }) != nil
        for extent in run {
            let gap = try Gap(at: extent.lead, in: reader)
            let keepsComma = last.comma != nil && extent.lead == first.start
            if gap.commentEnd == nil, !keepsComma {
                cut(gap.start..<extent.end)
                continue
            }
            if let comma = gap.comma, !keepsComma { cut(comma..<comma + 1) }
            cut((gap.endsWithLineComment && !endsLine ? gap.end : gap.tailStart)..<extent.end)
        }
        if let comma = last.comma { cut(comma..<comma + 1) }
        if startsContainer { try closeUp(opening: first, closing: last, run: run) }
    }

    /// Takes out the line break that an emptied container needed only for its entries.
    private mutating func closeUp(opening: Gap, closing: Gap, run: ArraySlice<Extent>) throws {
        guard try opening.lineStart() != nil, let lastLine = try closing.lineStart() else { return }
        let hasComments =
            try closing.commentEnd != nil || run.contains { try Gap(at: $0.lead, in: reader).commentEnd != nil }
        if !hasComments { cut(lastLine) }
    }

    private mutating func removeWithWhatFollows(_ extent: Extent) throws {
        let before = try Gap(at: extent.lead, in: reader)
        let after = try Gap(at: extent.end, in: reader)
        var end = extent.end
        if let comma = after.comma {
            if comma < after.commentStart { end = comma + 1 } else { cut(comma..<comma + 1) }
        }
        if !hasCommas, try reader.byte(at: extent.start - 1) == .recordSeparator {
            return try cut(extent.start - 1..<(reader.endOfLineBreak(at: end) ?? end))
        }
        end = try reader.skip(from: end, while: \.isIndent)
        guard let nextLine = try reader.endOfLineBreak(at: end) else { return cut(before.end..<end) }
        if let line = try before.lineStart(), let indentStart = try reader.endOfLineBreak(at: line.lowerBound) {
            cut(indentStart..<nextLine)
        } else if !hasCommas, try isAtStartOfText(before.start) {
            cut(before.end..<nextLine)
        } else if before.comma != nil || !hasCommas {
            cut(before.tailStart..<end)
        } else {
            cut(before.end..<(try reader.skip(from: nextLine, while: \.isIndent)))
        }
    }

    private func isAtStartOfText(_ offset: Int) throws -> Bool {
        try offset == 0 || (offset == 3 && reader.byte(at: 0) == 0xEF)
    }
}
