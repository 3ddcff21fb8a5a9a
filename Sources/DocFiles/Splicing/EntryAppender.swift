import DocCore

/// Adds entries at the end of a list, object or sequence, laid out like the last one there.
struct EntryAppender {
    private let reader: ByteReader
    private let container: Container
    private let last: Extent?
    private let closing: Gap
    /// The layout of the container itself.
    private var layout: Layout
    /// What comes before a new entry, after its comma.
    private var spacing: Bytes
    /// The gap before the last entry, where it can be repeated as it is.
    private var separator: Bytes?
    private let formatter: Formatter
    private let memberFormatter: Formatter

    /// `last` is the container's last entry. `layout` serves where the container shows none of its own.
    init(to container: Container, last: Extent?, in reader: ByteReader, layout outer: Layout) throws {
        self.reader = reader
        self.container = container
        self.last = last
        closing = try Gap(at: last?.end ?? container.start, in: reader)
        layout = outer
        let sample = try last.map { Value(token: try reader.bytes($0.range).kept()) }
        let opening = try Gap(at: last?.lead ?? container.start, in: reader)
        let closingLine = try closing.lineBreakAndIndent()
        if container.kind == .sequence {
            layout = .compact
            layout.lineBreak = try (opening.lineBreakAndIndent() ?? closingLine)?.lineBreak ?? outer.lineBreak
            let isRecord = try last.map { try reader.byte(at: $0.start - 1) == .recordSeparator } ?? false
            spacing = isRecord ? Bytes(Array(layout.lineBreak) + [.recordSeparator]) : layout.lineBreak
        } else if last == nil {
            if let closingLine {
                (layout.lineBreak, layout.indent, layout.isMultiline) = (
                    closingLine.lineBreak, closingLine.indent, true
                )
            }
            spacing = try layout.isMultiline ? Bytes(joining: [layout.lineBreak, layout.nested.indent]) : .empty
        } else if let (lineBreak, indent) = try opening.lineBreakAndIndent() {
            layout.adoptLines(lineBreak, inner: indent, outer: closingLine?.indent)
            spacing = try Bytes(joining: [lineBreak, indent])
        } else {
            layout.isMultiline = false
            let comma = try sample?.rawContainer.map { try outer.adopting($0).comma } ?? outer.comma
            spacing =
                try opening.comma == nil
                ? comma.slice(comma.count - (comma.last == .space ? 1 : 0)..<comma.count) : opening.tail().copied()
            if opening.comma != nil, opening.commentEnd == nil, closing.commentEnd == nil, closing.comma == nil {
                separator = try opening.text().copied()
            }
        }
        formatter = try Formatter(layout.nested, like: sample)
        memberFormatter = try Formatter(layout.nested)
        if container.kind == .object, let last,
            case let colon = try reader.bytes(reader.nameRange(of: last).upperBound..<last.start),
            colon.count <= 3, colon.allSatisfy({ $0 == .colon || $0.isIndent })
        {
            layout.colon = colon.copied()
        }
    }

    var entryLayout: Layout { layout.nested }

    /// The text of a new element, or of a new member's value.
    func format(_ value: Value, likeLast: Bool = true) throws -> Bytes {
        try (likeLast ? formatter : memberFormatter).format(value, depth: container.depth)
    }

    /// The text of a member whose value is formatted already.
    func member(named name: Bytes, text: Bytes) -> Bytes {
        let output = ByteBuffer()
        Escapes.writeString(name, to: output)
        output.append(layout.colon)
        output.append(text)
        return output.bytes()
    }

    /// The edits that remove some entries, in ascending order, and append others.
    func splices(removing removed: [Extent], appending entries: [Bytes]) throws -> [Splice] {
        var (removed, entries) = (removed, entries[...])
        var splices: [Splice] = []
        // Where the last entry goes and new ones come, the first new one takes its place and its commas.
        if let last, removed.last == last, let first = entries.popFirst() {
            removed.removeLast()
            splices.append(Splice(try Gap(at: last.lead, in: reader).end..<last.end, first))
        }
        splices += try EntryRemoval.splices(removing: removed, in: reader, hasCommas: container.kind != .sequence)
        guard !entries.isEmpty else { return splices }
        return try splices + (last == nil ? filling(with: entries) : extending(with: entries))
    }

    /// The edit that puts an element before another, above any comment lines that lead up to that one.
    func splice(inserting entry: Bytes, before next: Extent) throws -> Splice {
        let gap = try Gap(at: next.lead, in: reader)
        guard let offset = gap.firstLineBreak, let (lineBreak, indent) = try gap.lineBreakAndIndent() else {
            let after = spacing.contains(.lineFeed) ? Bytes(" ") : spacing
            return Splice(inserting: try Bytes(joining: [entry, Bytes(","), after]), at: next.start)
        }
        return Splice(inserting: try Bytes(joining: [lineBreak, indent, entry, Bytes(",")]), at: offset)
    }

    private func extending(with entries: ArraySlice<Bytes>) throws -> [Splice] {
        let output = ByteBuffer()
        let hasCommas = container.kind != .sequence
        let hasTrailingComma = closing.comma != nil
        for (index, entry) in entries.enumerated() {
            if let separator {
                output.append(separator)
            } else {
                if index > 0, hasCommas { output.append(.comma) }
                output.append(index == 0 ? try firstSpacing() : spacing)
            }
            output.append(entry)
        }
        if hasTrailingComma { output.append(.comma) }
        let needsComma = hasCommas && !hasTrailingComma && separator == nil
        return (needsComma ? [Splice(inserting: Bytes(","), at: closing.start)] : [])
            + [Splice(inserting: output.bytes(), at: closing.tailStart)]
    }

    /// The spacing, but never on the line of a line comment.
    private func firstSpacing() throws -> Bytes {
        guard closing.endsWithLineComment, !spacing.contains(.lineFeed) else { return spacing }
        return try Bytes(joining: [layout.lineBreak, layout.indent, layout.step])
    }

    private func filling(with entries: ArraySlice<Bytes>) throws -> [Splice] {
        let output = ByteBuffer()
        guard container.kind != .sequence else {
            // The entries go at the start of the last line, whose white space then stays as it is.
            let offset = closing.tailStart + (try closing.tail().lastIndex(of: .lineFeed).map { $0 + 1 } ?? 0)
            if closing.endsWithLineComment, offset == closing.tailStart { output.append(spacing) }
            for entry in entries {
                output.append(entry)
                output.append(spacing)
            }
            return [Splice(inserting: output.bytes(), at: offset)]
        }
        for (index, entry) in entries.enumerated() {
            if index > 0 { output.append(layout.isMultiline ? Bytes(",") : layout.comma) }
            output.append(index == 0 ? try firstSpacing() : spacing)
            output.append(entry)
        }
        let entriesSplice = Splice(inserting: output.bytes(), at: closing.tailStart)
        guard layout.isMultiline, closing.commentEnd == nil else { return [entriesSplice] }
        // White space that was between the brackets stays, so that deleting the entries gives it back.
        return [
            entriesSplice, Splice(inserting: try Bytes(joining: [layout.lineBreak, layout.indent]), at: closing.end),
        ]
    }
}
