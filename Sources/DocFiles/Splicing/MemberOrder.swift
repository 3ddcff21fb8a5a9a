import DocCore

/// Puts the members of a stored value's objects in another order. Each takes its text and its comments along.
enum MemberOrder {
    /// The parts of a member that move. Commas and white space stay.
    private struct Slot {
        /// From the first of the comment lines above it to the end of its value.
        let body: Range<Int>
        let value: Range<Int>
        /// After its comma, on the same line.
        let comment: Range<Int>
    }

    /// The text is of the same value. Nil if the order is the same already.
    static func text(_ text: Bytes, orderedLike value: Value) throws -> Bytes? {
        guard text[0].isOpener, value.rawContainer != text else { return nil }
        try Meter.charge()
        var cursor = EntryCursor(text)
        guard let members = value.members else {
            let splices = try value.asList.compactMap { element in
                try cursor.advance()
                    ? self.text(cursor.token, orderedLike: element).map { Splice(cursor.extent.range, $0) } : nil
            }
            return splices.isEmpty ? nil : text.applying(splices)
        }
        var entries: [(extent: Extent, position: Int)] = []
        while cursor.advance() { entries.append((cursor.extent, members.position(of: cursor.name) ?? 0)) }
        // Of members with one name the last counts, at the first one's place, so they are better left where they are.
        let hasRepeats = entries.count != members.count
        let last = hasRepeats ? Dictionary(entries.map { ($0.position, $0.extent) }) { $1 } : [:]
        let inner = try entries.map { extent, position in
            hasRepeats && last[position] != extent
                ? nil : try self.text(text.slice(extent.range), orderedLike: members[position].value)
        }
        guard !hasRepeats, !entries.indices.allSatisfy({ entries[$0].position == $0 }) else {
            let splices = zip(entries, inner).compactMap { entry, new in new.map { Splice(entry.extent.range, $0) } }
            return splices.isEmpty ? nil : text.applying(splices)
        }
        let slots = try slots(of: entries.map(\.extent), in: text)
        return text.applying(
            try slots.indices.flatMap { index -> [Splice] in
                let (own, target) = (slots[index], slots[entries[index].position])
                let head = text.slice(own.body.lowerBound..<own.value.lowerBound)
                return [
                    Splice(target.body, try Bytes(joining: [head, inner[index] ?? text.slice(own.value)])),
                    Splice(target.comment, text.slice(own.comment)),
                ]
            })
    }

    private static func slots(of extents: [Extent], in object: Bytes) throws -> [Slot] {
        let reader = ByteReader(object)
        let gaps = try (extents.map(\.lead) + extents.suffix(1).map(\.end)).map { try Gap(at: $0, in: reader) }
        let hasOwnLines = gaps.allSatisfy { $0.firstLineBreak != nil }
        return try extents.indices.map { index in
            let (extent, before, after) = (extents[index], gaps[index], gaps[index + 1])
            let start = after.comma.map { $0 + 1 } ?? after.start
            guard hasOwnLines, let above = before.firstLineBreak, let end = after.firstLineBreak else {
                return Slot(body: before.end..<extent.end, value: extent.range, comment: start..<start)
            }
            return Slot(
                body: try reader.skip(from: above, while: \.isWhitespace)..<extent.end, value: extent.range,
                comment: start..<end)
        }
    }
}
