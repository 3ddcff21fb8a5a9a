import CDocScan
import DocBase

/// A window on a container, and the checked entries in it. One chunk is refilled again and again.
///
/// Chunks meet at *leads*: the offsets where an entry ends. A chunk holds the entries whose lead lies
/// before its limit, so two that are read apart fit together if one's `next` is the other's `first`.
package final class Chunk {
    /// How the last read ended.
    package enum Ending {
        /// More entries may follow.
        case limit
        /// The container ends at this offset.
        case closed(Int)
        /// The next entry is a list or object too big for the window; its extent ends where it starts.
        case oversized(Extent)
    }

    private enum Outcome {
        case ended(Ending)
        case needsMore
        case fault
    }

    /// The usual size of a window. From 128 KiB on, the kernel's copy into it was measured at a quarter of the speed.
    package static let size: Int = 96 << 10

    package let text: JSONText
    package let container: Container
    package private(set) var extents: [Extent] = []
    package private(set) var first: Int = 0
    package private(set) var next: Int = 0
    package private(set) var ending: Ending = .limit

    /// Where its text lies in the table's; nil if that is not known, so that its rows have no extents.
    package var origin: Int? = 0
    /// More text may follow, so that its end closes nothing.
    private var isOpenEnded: Bool = false
    private let fields: FieldMatcher
    private var scanner: Scanner
    private var window: ByteBuffer = ByteBuffer()
    /// The windows that have been poisoned, which stay in place so that a late read finds no other text there.
    private var poisoned: [ByteBuffer] = []
    private var windowStart: Int = 0
    private let slots: ByteBuffer = ByteBuffer()
    /// The offset of the value that was being scanned when the window ran out.
    private var unfinished: Int?

    package init(text: JSONText, container: Container, fields: [SlotField] = []) {
        self.text = text
        self.container = container
        let matcher = FieldMatcher(fields)
        scanner = Scanner(isStrict: text.isStrict, for: matcher)
        self.fields = matcher
    }

    /// Borrowed until the next read.
    @inline(__always)
    package func bytes(_ range: Range<Int>) -> Bytes {
        Bytes(borrowing: window.start + (range.lowerBound &- windowStart), count: range.count)
    }

    @inline(__always)
    package func slots(ofEntry index: Int) -> Slots {
        let all = UnsafeRawPointer(slots.start).assumingMemoryBound(to: Slot.self)
        return Slots(document: window.start + (extents[index].start &- windowStart), first: all + index &* fields.count)
    }

    /// The same for a loop over many entries.
    @inline(__always)
    func withSlots(_ body: (_ ofEntry: (Int) -> Slots) -> Void) {
        let (all, origin, width) = (
            UnsafeRawPointer(slots.start).assumingMemoryBound(to: Slot.self), BytePointer(window.start) - windowStart,
            fields.count
        )
        extents.withUnsafeBufferPointer { extents in
            body { Slots(document: origin + extents[$0].start, first: all + $0 &* width) }
        }
    }

    var addresses: Range<Int> { Int(bitPattern: window.start)..<Int(bitPattern: window.start) + window.count }

    /// For finding faults: fills the window with what is no JSON, and goes on in a new one.
    func poisonWindow() {
        window.start.update(repeating: UInt8(ascii: "?"), count: window.count)
        poisoned = poisoned.suffix(16) + [window]
        window = ByteBuffer()
    }

    /// The name of the member with that extent.
    package func name(of extent: Extent) -> Bytes {
        let position = CheckedText.skipToEntry(window.start + (extent.lead - windowStart))
        var isEscaped = false
        let end = CheckedText.skipString(position, sawEscape: &isEscaped)
        let content = Bytes(borrowing: position + 1, count: end - position - 2)
        return isEscaped ? Escapes.decode(content) : content
    }

    /// Reads the entries from a true lead on. With `maximumWindow`, stops at a list or object that needs more.
    package func read(from lead: Int, until limit: Int, maximumWindow: Int = .max) throws {
        try load(from: lead, until: limit)
        restart(at: lead)
        while true {
            switch scan(until: limit) {
            case .ended(let how):
                ending = how
                return
            case .fault: throw describeFault()
            case .needsMore:
                if let start = unfinished, windowEnd - start > maximumWindow, bytes(start..<start + 1)[0].isOpener {
                    ending = .oversized(Extent(lead: next, start: start, end: start))
                    return
                }
                guard windowEnd - next <= Limits.documentBytes else {
                    throw text.diagnostic("one document is larger than the limit of 1 GiB", at: unfinished ?? next)
                }
                try extend()
            }
        }
    }

    /// Reads the whole entries of a text that is the start of a sequence; `next` is then where they end. False if
    /// there is a fault after those, for which `describeFault` gives the error.
    func readStart(isAll: Bool) throws -> Bool {
        isOpenEnded = !isAll
        try load(from: 0, until: .max)
        restart(at: 0)
        if case .fault = scan(until: .max) { return false }
        return true
    }

    /// Takes entries that are made here, and so need no check. `write` adds their text, slots and extents, and
    /// returns how many there are.
    func refill(
        atMost count: Int,
        _ write: (_ text: ByteBuffer, _ slots: ByteBuffer, _ extents: UnsafeMutableBufferPointer<Extent>) -> Int
    ) {
        window.truncate()
        windowStart = 0
        restart(at: 0)
        // With no capacity, threads would all write to the one empty array.
        extents = Array(unsafeUninitializedCapacity: max(1, count)) { $1 = write(window, slots, $0) }
        window.terminate()
        next = window.count
    }

    /// Reads from the first place at or after `offset` that looks like a lead. Strings and nested lists can
    /// look like one, so the result counts only once the chunk before is known to end at `first`.
    /// `opener` is the first byte of a typical entry. False if no guess led anywhere.
    func readGuessing(from offset: Int, until limit: Int, opener: UInt8) throws -> Bool {
        try load(from: offset - 1, until: limit)
        var searchStart = offset
        for _ in 0..<64 {
            guard let lead = guessLead(from: searchStart, opener: opener), lead < limit else { break }
            restart(at: lead)
            var outcome = scan(until: limit)
            while case .needsMore = outcome, window.count < 2 << 20 {
                try extend()
                outcome = scan(until: limit)
            }
            if case .ended(let how) = outcome {
                if case .closed(let end) = how, end != container.end ?? end {
                    searchStart = end
                    continue
                }
                ending = how
                return true
            }
            searchStart = max(next, lead + 1)
        }
        return false
    }

    private func guessLead(from offset: Int, opener: UInt8) -> Int? {
        let content = window.borrowed
        let mark: UInt8 = container.kind == .sequence ? .lineFeed : .comma
        var index = offset - windowStart
        while index < content.count, let found = content[index...].firstIndex(of: mark) {
            guard let after = content[(found + 1)...].firstIndex(where: { $0 > .space }) else { return nil }
            index = after
            guard let before = content[..<found].lastIndex(where: { !$0.isWhitespace }),
                before + 1 + windowStart >= offset
            else { continue }
            if !opener.isOpener || (content[after] == opener && content[before] == opener.closer) {
                return before + 1 + windowStart
            }
        }
        return nil
    }

    private var windowEnd: Int { windowStart + window.count }

    private func load(from offset: Int, until limit: Int) throws {
        let size = text.content.count
        let slack = min(8 << 10, limit - offset)
        window.truncate()
        windowStart = offset
        try window.append(offset..<min(size, min(limit, size) + slack), of: text.content)
        window.terminate()
    }

    /// Doubles what is held of the unfinished entry, so that scanning it again stays linear.
    private func extend() throws {
        let extra = min(max(windowEnd - next, 16), Limits.documentBytes + 64 - (windowEnd - next))
        if extra > 1 << 24 { try Monitor.requireMemory(extra) }
        try window.append(windowEnd..<min(text.content.count, windowEnd + extra), of: text.content)
        window.terminate()
    }

    private func restart(at lead: Int) {
        extents.removeAll(keepingCapacity: true)
        slots.truncate()
        first = lead
        next = lead
    }

    private func scan(until limit: Int) -> Outcome {
        let end = BytePointer(window.start + window.count)
        let isLastWindow = windowEnd == text.content.count && !isOpenEnded
        unfinished = nil
        guard let outcome = scanEntries(until: limit, end: end, isLastWindow: isLastWindow) else {
            // A word, an escape or a character that the window's edge cuts is reported at its start.
            let isAtEdge = scanner.fault.position.map { end - $0 < 12 } ?? false
            return isAtEdge && !isLastWindow ? .needsMore : .fault
        }
        return outcome
    }

    /// Nil for a fault.
    @inline(__always)
    private func scanEntries(until limit: Int, end: BytePointer, isLastWindow: Bool) -> Outcome? {
        let origin = BytePointer(window.start) - windowStart
        let (kind, closer, depth, firstLead) = (container.kind, container.closer, container.depth, container.start)
        let slotBytes = fields.count * MemoryLayout<Slot>.stride
        while next < limit {
            let lead = origin + next
            let isBare = kind == .sequence || next == firstLead
            guard var start = isBare ? scanner.skipBlank(lead) : scanner.skipSeparator(lead, closer: closer) else {
                return nil
            }
            if kind == .sequence {
                while start.pointee == .recordSeparator, !scanner.isStrict {
                    guard let after = scanner.skipBlank(start + 1) else { return nil }
                    start = after
                }
                if container.isLineByLine, !hasLineBreaks(atMost: next == firstLead ? 0 : 1, from: lead, to: start) {
                    return nil
                }
                if start == end { return isLastWindow ? .ended(.closed(end - origin)) : .needsMore }
                guard next == firstLead || isApart(start, from: lead) else { return nil }
            } else if start.pointee == closer {
                return close(at: start, origin: origin, end: end, isLastWindow: isLastWindow)
            } else if kind == .object {
                guard let value = scanner.skipName(start) else { return nil }
                start = value
            }
            let entrySlots = UnsafeMutableRawPointer(slots.reserve(slotBytes)).assumingMemoryBound(to: Slot.self)
            for index in 0..<fields.count { entrySlots[index] = Slot() }
            let valueEnd =
                start.pointee == .openBrace
                ? scanner.skipObject(start, depth: depth, fields: fields, slots: entrySlots)
                : scanner.skipValue(start, depth: depth)
            guard let valueEnd else {
                unfinished = start < end ? start - origin : nil
                return nil
            }
            // A number may go on in the next window.
            if valueEnd == end, !isLastWindow { return .needsMore }
            if container.isLineByLine, !hasLineBreaks(atMost: 0, from: start, to: valueEnd) { return nil }
            slots.advance(slotBytes)
            extents.append(Extent(lead: next, start: start - origin, end: valueEnd - origin))
            next = valueEnd - origin
        }
        return .ended(.limit)
    }

    private func hasLineBreaks(atMost limit: Int, from start: BytePointer, to end: BytePointer) -> Bool {
        let text = Bytes(borrowing: start, count: end - start)
        let excess = text.indices.lazy.filter { text[$0] == .lineFeed }.dropFirst(limit).first
        return excess.map { scanner.fail(.oneValueALine, at: start + $0) != nil } ?? true
    }

    /// Whether a value of a sequence is properly set off from the one before it.
    @inline(__always)
    private func isApart(_ start: BytePointer, from lead: BytePointer) -> Bool {
        if lead.pointee == .lineFeed { return true }
        let isApart =
            scanner.isStrict
            ? Bytes(borrowing: lead, count: start - lead).contains(.lineFeed) : start > lead || start.pointee.isOpener
        return isApart || scanner.fail(.lineEnd, at: start) != nil
    }

    private func close(at closer: BytePointer, origin: BytePointer, end: BytePointer, isLastWindow: Bool) -> Outcome? {
        if container.endsText {
            guard let rest = scanner.skipBlank(closer + 1), rest == end || scanner.fail(.nothing, at: rest) != nil
            else { return nil }
            if !isLastWindow { return .needsMore }
        }
        return .ended(.closed(closer + 1 - origin))
    }

    /// The end of the line on which the faulty value starts, if it is left open there and a whole value stands on
    /// the next. The scanner notices that only further on.
    private func tornLineEnd() -> Int? {
        guard container.kind == .sequence, !container.isLineByLine,
            let faultOffset = scanner.fault.position.map({ $0 - BytePointer(window.start) }),
            case let content = window.borrowed,
            let start = content[(next - windowStart)...].firstIndex(where: { !$0.isWhitespace }),
            content[start].isOpener, let end = content[start...].firstIndex(of: .lineFeed), faultOffset > end,
            let following = content[end...].firstIndex(where: { !$0.isWhitespace }),
            content[following - 1] == .lineFeed,
            content[following].isOpener
        else { return nil }
        let lineEnd = content[following...].firstIndex(of: .lineFeed)
        // The first line alone could also be the start of a list that holds one value on each line.
        guard content[start] == content[following],
            lineEnd.map({ content[following..<$0].last { !$0.isWhitespace }?.isCloser == true }) ?? true
        else { return nil }
        return windowStart + end - (content[end - 1] == .carriageReturn ? 1 : 0)
    }

    private static let lenientHint: String =
        "to pass over lines that are not JSON, load it with `lenient`; for a pipe, give --lenient"

    func describeFault() -> Diagnostic {
        let origin = BytePointer(window.start) - windowStart
        let fault = scanner.fault
        if let end = tornLineEnd() {
            var diagnostic = text.diagnostic(
                "this line is cut off, and the next one starts a new value", at: end,
                hint: "its writer was probably interrupted; complete the line or remove it")
            diagnostic.hints.append(Self.lenientHint)
            return diagnostic
        }
        let opener = fault.opener.map { $0 - origin } ?? (container.kind == .sequence ? nil : container.start - 1)
        var diagnostic = text.describeFault(
            expected: fault.expected, at: fault.position.map { $0 - origin } ?? next, opener: opener)
        if container.kind == .sequence, !text.isStrict, diagnostic.excerpt?.line ?? 0 > 1 || text.startsLikeLog {
            diagnostic.hints.append(Self.lenientHint)
        }
        return diagnostic
    }
}
