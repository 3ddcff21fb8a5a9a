import CDocScan

/// Where an element or member lies in a text.
package struct Extent: Hashable, BitwiseCopyable {
    /// The end of the entry before it, or the position after the opening bracket. A member's name lies
    /// between here and `start`.
    package var lead: Int
    package var start: Int
    package var end: Int

    package init(lead: Int, start: Int, end: Int) {
        self.lead = lead
        self.start = start
        self.end = end
    }

    package var range: Range<Int> { start..<end }

    package func shifted(by distance: Int) -> Extent {
        Extent(lead: lead &+ distance, start: start &+ distance, end: end &+ distance)
    }
}

/// Steps over JSON text that the scanner has accepted, so nothing is checked again.
enum CheckedText {
    @inline(__always)
    static func skipBlank(_ start: BytePointer) -> BytePointer {
        var position = start
        while position.pointee <= .space || position.pointee == .slash {
            position =
                position.pointee == .slash
                ? skipComment(position) : position[1] > .space ? position + 1 : dsh_find_not_indent(position + 1)
        }
        return position
    }

    /// From the end of an entry to the next one, or to the closing bracket.
    @inline(__always)
    static func skipToEntry(_ end: BytePointer) -> BytePointer {
        let mark = skipBlank(end)
        return mark.pointee == .comma ? skipBlank(mark + 1) : mark
    }

    private static func skipComment(_ opener: BytePointer) -> BytePointer {
        var position = opener + 2
        if opener[1] == .slash {
            while position.pointee != .lineFeed, position.pointee != .carriageReturn { position += 1 }
            return position
        }
        while position.pointee != .star || position[1] != .slash { position += 1 }
        return position + 2
    }

    @inline(__always)
    static func skipString(_ opener: BytePointer, sawEscape: inout Bool) -> BytePointer {
        var position = dsh_find_quote_or_escape(opener + 1)
        while position.pointee == .backslash {
            sawEscape = true
            position = dsh_find_quote_or_escape(position + 2)
        }
        return position + 1
    }

    /// A number or word inside a list or object.
    @inline(__always)
    static func skipWord(_ start: BytePointer) -> BytePointer { dsh_find_word_end(start + 1) }

    @inline(__always)
    static func skipValue(_ start: BytePointer, sawEscape: inout Bool) -> BytePointer {
        if start.pointee == .quote { return skipString(start, sawEscape: &sawEscape) }
        return start.pointee.isOpener ? measure(start).end : skipWord(start)
    }

    /// The end of a list or object, and how deeply it nests.
    static func measure(_ opener: BytePointer) -> (end: BytePointer, nesting: Int) {
        var position = opener
        var (depth, deepest, sawEscape) = (0, 0, false)
        repeat {
            position = dsh_find_structure(position)
            if position.pointee == .quote {
                position = skipString(position, sawEscape: &sawEscape)
            } else if position.pointee == .slash {
                position = skipComment(position)
            } else {
                depth &+= position.pointee.isOpener ? 1 : -1
                deepest = max(deepest, depth)
                position += 1
            }
        } while depth > 0
        return (position, deepest)
    }

    static func nesting(of container: Bytes) -> Int {
        withExtendedLifetime(container) { measure(container.start).nesting }
    }
}

/// Goes through the elements of a checked list, or the members of a checked object, duplicates included.
package struct EntryCursor {
    private let container: Bytes
    /// The current entry, as offsets in the container.
    package private(set) var extent: Extent = Extent(lead: 1, start: 1, end: 1)
    /// The current member's name, with its quotes.
    package private(set) var nameRange: Range<Int> = 0..<0
    private(set) var nameIsEscaped: Bool = false
    private var valueIsEscaped: Bool = false

    package init(_ container: Bytes) {
        self.container = container
    }

    /// Moves to the next entry; false at the end.
    @inline(__always)
    package mutating func advance() -> Bool {
        let base = container.start
        var position = CheckedText.skipToEntry(base + extent.end)
        if position.pointee.isCloser { return false }
        if base.pointee == .openBrace {
            nameIsEscaped = false
            let nameEnd = CheckedText.skipString(position, sawEscape: &nameIsEscaped)
            nameRange = Range(uncheckedBounds: (position - base, nameEnd - base))
            position = CheckedText.skipBlank(CheckedText.skipBlank(nameEnd) + 1)
        }
        valueIsEscaped = false
        let end = CheckedText.skipValue(position, sawEscape: &valueIsEscaped)
        extent = Extent(lead: extent.end, start: position - base, end: end - base)
        return true
    }

    @inline(__always)
    package var name: Bytes {
        let content = container.slice(nameRange.lowerBound &+ 1..<nameRange.upperBound &- 1)
        return nameIsEscaped ? Escapes.decode(content) : content
    }

    @inline(__always)
    func isNamed(_ wanted: Bytes) -> Bool {
        if nameIsEscaped { return name == wanted }
        return Bytes(borrowing: container.start + nameRange.lowerBound + 1, count: nameRange.count &- 2) == wanted
    }

    /// The current value as it is written.
    @inline(__always)
    package var token: Bytes { container.slice(extent.range) }

    /// Borrowed from the container.
    @inline(__always)
    var rawToken: RawToken {
        RawToken(
            start: container.start + extent.start, count: extent.end &- extent.start, mayHaveEscapes: valueIsEscaped)
    }

    @inline(__always)
    package var value: Value { Value(token: token, mayHaveEscapes: valueIsEscaped) }
}
