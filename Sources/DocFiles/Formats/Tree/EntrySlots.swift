import DocCore

/// An entry of a list or object after an edit.
enum SlotItem {
    /// The one that was in that slot, with the edits inside it.
    case kept(Int, [Splice])
    case added(Bytes)
}

extension [SlotItem] {
    /// The edits inside the entries; nil unless each of that many is still in its slot, and there are no others.
    func innerSplices(ofSlots count: Int) -> [Splice]? {
        var splices: [Splice] = []
        for (position, item) in enumerated() {
            guard case .kept(position, let edits) = item else { return nil }
            splices += edits
        }
        return self.count == count ? splices : nil
    }
}

/// The places of a container's entries in a text. Entries move between them, and what lies between them stays.
struct EntrySlots {
    struct Slot {
        /// The entry, with the comment that ends its last line. Deleting it takes just this.
        let own: Range<Int>
        /// That, and the comment lines that describe it, which move with it.
        let whole: Range<Int>
    }

    private let text: Bytes
    let slots: [Slot]

    /// For entries that share lines, which are these ranges and no more.
    init(exactly entries: [Range<Int>], in text: Bytes) {
        (self.text, slots) = (text, entries.map { Slot(own: $0, whole: $0) })
    }

    /// For entries on lines of their own. The comments of the first start no earlier than `floor`. Those below an entry
    /// are its own too, if they are indented more than it is.
    init(onLines entries: [Range<Int>], in text: Bytes, floor: Int, isComment: (Bytes) -> Bool = { $0.first == .hash })
    {
        func indent(ofCommentAt start: Int) -> Int? {
            let content = text.skip(from: start, while: \.isIndent)
            return isComment(text.slice(content..<text.lineEnd(after: content))) ? content - start : nil
        }
        var floor = floor
        self.text = text
        slots = entries.map { entry in
            let own =
                text.lineStart(
                    before: entry.lowerBound)..<text.lineEnd(after: max(entry.lowerBound, entry.upperBound - 1))
            var (start, end) = (own.lowerBound, own.upperBound)
            while start > floor, case let above = text.lineStart(before: start - 1), above >= floor,
                indent(ofCommentAt: above) != nil
            {
                start = above
            }
            while indent(ofCommentAt: end) ?? 0 > entry.lowerBound - own.lowerBound { end = text.lineEnd(after: end) }
            floor = end
            // What heads the file is about the file.
            return Slot(own: own, whole: (start == 0 ? own.lowerBound : start)..<end)
        }
    }

    /// There is at least one slot.
    var range: Range<Int> { slots[0].whole.lowerBound..<slots[slots.count - 1].whole.upperBound }

    /// The text that takes the place of `range`. `fill` makes the start of a line white space, where it is no part of
    /// the entry that follows.
    func text(holding items: [SlotItem], fill: Splice? = nil) -> Bytes {
        let kept = Set(items.compactMap { if case .kept(let slot, _) = $0 { slot } else { nil } })
        let output = ByteBuffer()
        var (queue, end) = (items[...], range.lowerBound)
        func writeAdded() {
            while case .added(let entry) = queue.first {
                output.append(entry)
                queue.removeFirst()
            }
        }
        if !kept.isEmpty { writeAdded() }
        for (position, slot) in slots.enumerated() {
            output.append(text.slice(end..<slot.whole.lowerBound))
            end = slot.whole.upperBound
            if kept.contains(position), case .kept(let source, let edits) = queue.removeFirst() {
                output.append(
                    text.applying((source == 0 ? [fill].compactMap { $0 } : []) + edits, within: slots[source].whole))
            } else {
                output.append(text.slice(slot.whole.lowerBound..<slot.own.lowerBound))
                output.append(text.slice(slot.own.upperBound..<slot.whole.upperBound))
            }
            writeAdded()
        }
        return output.bytes()
    }
}

/// Entries between brackets, with commas, as in YAML's flow style and TOML's arrays.
struct CommaList {
    let text: Bytes
    /// With the brackets.
    let range: Range<Int>
    let entries: [Range<Int>]
    /// What an empty one gets inside its brackets.
    var padding: String = ""

    func splice(holding items: [SlotItem]) throws -> Splice {
        let inner = range.lowerBound + 1..<range.upperBound - 1
        guard !entries.isEmpty else {
            let added = items.compactMap { if case .added(let entry) = $0 { entry.string } else { nil } }.joined(
                separator: ", ")
            let blank = text.slice(inner)
            guard let lineFeed = blank.lastIndex(of: .lineFeed) else {
                return Splice(inner, Bytes(padding + added + padding))
            }
            let indent = blank.slice(lineFeed + 1..<blank.count).string
            return Splice(inserting: Bytes(indent + "  " + added + "\n"), at: inner.lowerBound + lineFeed + 1)
        }
        let gaps = zip([inner.lowerBound] + entries.map(\.upperBound), entries.map(\.lowerBound) + [inner.upperBound])
            .map { text.slice($0..<$1) }
        let hasOwnLines = gaps.enumerated().allSatisfy { index, gap in
            gap.lastIndex(of: .lineFeed).map { gap[($0 + 1)...].allSatisfy(\.isIndent) } == true
                && (index == 0 || Self.comma(in: gap).map { !gap[..<$0].contains(.lineFeed) } ?? true)
        }
        return try hasOwnLines ? spliceOfLines(holding: items, gaps: gaps) : Splice(inner, joined(items, gaps: gaps))
    }

    private static func comma(in gap: Bytes) -> Int? {
        var isComment = false
        return gap.firstIndex { byte in
            isComment = byte == .hash || (isComment && byte != .lineFeed)
            return byte == .comma && !isComment
        }
    }

    private func spliceOfLines(holding items: [SlotItem], gaps: [Bytes]) throws -> Splice {
        let slots = EntrySlots(onLines: entries, in: text, floor: range.lowerBound + 1)
        let hasLastComma = Self.comma(in: gaps[entries.count]) != nil
        let indent = text.slice(slots.slots[0].own.lowerBound..<entries[0].lowerBound)
        let fitted = try items.enumerated().map { index, item -> SlotItem in
            let needsComma = hasLastComma || index < items.count - 1
            switch item {
            case .added(let entry):
                return .added(try Bytes(joining: [indent, entry, Bytes(needsComma ? ",\n" : "\n")]))
            case .kept(let slot, let edits):
                let (end, comma) = (entries[slot].upperBound, Self.comma(in: gaps[slot + 1]))
                guard needsComma != (comma != nil) else { return item }
                return .kept(
                    slot,
                    edits + [comma.map { Splice(end + $0..<end + $0 + 1) } ?? Splice(inserting: Bytes(","), at: end)])
            }
        }
        return Splice(slots.range, slots.text(holding: fitted))
    }

    /// Gaps stay in their places. One that is not needed any more goes, unless it has a comment.
    private func joined(_ items: [SlotItem], gaps: [Bytes]) throws -> Bytes {
        let between = gaps[1..<entries.count]
        let usual = between.last { !$0.contains(.hash) && !$0.contains(.lineFeed) } ?? Bytes(", ")
        let spare = between.dropFirst(max(0, items.count - 1)).filter { $0.contains(.hash) }
        func withoutComma(_ gap: Bytes) -> Bytes {
            Self.comma(in: gap).map { gap.applying([Splice($0..<$0 + 1)]) } ?? gap
        }
        var parts = items.isEmpty && !gaps[0].contains(.hash) ? [] : [gaps[0]]
        for (index, item) in items.enumerated() {
            if index > 0 { parts.append(index < entries.count ? gaps[index] : usual) }
            switch item {
            case .added(let entry): parts.append(entry)
            case .kept(let slot, let edits): parts.append(text.applying(edits, within: entries[slot]))
            }
        }
        let last = gaps[entries.count]
        guard !items.isEmpty else {
            return try Bytes(joining: parts + (spare + [last]).filter { $0.contains(.hash) }.map(withoutComma))
        }
        return try Bytes(joining: parts + spare.map(withoutComma) + [last])
    }
}

extension Bytes {
    /// A part of the text, with the edits that lie in it.
    func applying(_ splices: [Splice], within range: Range<Int>) -> Bytes {
        slice(range).applying(splices.map { $0.shifted(by: -range.lowerBound) })
    }
}
