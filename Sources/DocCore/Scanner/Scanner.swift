import CDocScan

/// Checks JSON text and finds where values end, without building anything.
///
/// The text ends with a zero byte, which no rule accepts, so no step needs a bounds check. A step
/// returns the position after what it read, or nil with `fault` set.
struct Scanner: ~Copyable {
    /// What the text should have held where the scanner stopped.
    enum Expectation {
        case value, name, colon, separator, digit, escape, stringEnd, commentEnd, lessNesting, lineEnd, oneValueALine,
            nothing
    }

    struct Fault {
        var expected: Expectation
        var position: BytePointer?
        /// The bracket, quote or comment that was still open.
        var opener: BytePointer?
    }

    /// Accept RFC 8259 only.
    let isStrict: Bool
    private(set) var fault: Fault = Fault(expected: .value)
    /// The open brackets, each with the count of its entries so far.
    private let openers: UnsafeMutablePointer<(bracket: BytePointer, count: Int)> = .allocate(
        capacity: Limits.dataNesting + 1)
    private let guesses: MemberGuesses
    private var sawEscape: Bool = false

    init(isStrict: Bool, for fields: borrowing FieldMatcher) {
        self.isStrict = isStrict
        guesses = MemberGuesses(objectCount: fields.objectCount)
    }

    deinit {
        openers.deallocate()
    }

    @inline(never)
    mutating func fail(_ expected: Expectation, at position: BytePointer, opener: BytePointer? = nil) -> BytePointer? {
        fault = Fault(expected: expected, position: position, opener: opener)
        return nil
    }

    /// Names the bracket around a fault, unless something inside it was open.
    @inline(never)
    private mutating func fail(inside opener: BytePointer?) -> BytePointer? {
        fault.opener = fault.opener ?? opener
        return nil
    }

    /// Passes over white space and comments.
    @_transparent
    mutating func skipBlank(_ start: BytePointer) -> BytePointer? {
        var position = start
        if position.pointee > .slash || position.pointee == .quote || position.pointee == .comma { return position }
        if position.pointee == .space, position[1] > .slash || position[1] == .quote { return position + 1 }
        position = dsh_find_not_indent(position)
        if position.pointee > .space, position.pointee != .slash { return position }
        return skipRareBlank(position)
    }

    @inline(never)
    private mutating func skipRareBlank(_ start: BytePointer) -> BytePointer? {
        var position = start
        while true {
            while position.pointee.isWhitespace { position += 1 }
            guard position.pointee == .slash, !isStrict, position[1] == .slash || position[1] == .star else {
                return position
            }
            guard let end = skipComment(position) else { return nil }
            position = end
        }
    }

    private mutating func skipComment(_ opener: BytePointer) -> BytePointer? {
        let isBlock = opener[1] == .star
        var position = opener + 2
        while true {
            let byte = position.pointee
            if isBlock, byte == .star, position[1] == .slash { return position + 2 }
            if !isBlock, byte == .lineFeed || byte == .carriageReturn || byte == 0 { return position }
            let length = byte < 0x80 ? 1 : Int(dsh_sequence_length(position))
            if byte == 0 || length == 0 { return fail(.commentEnd, at: position, opener: opener) }
            position += length
        }
    }

    @_transparent
    mutating func skipString(_ opener: BytePointer) -> BytePointer? {
        let stop = dsh_find_string_stop(opener + 1)
        return stop.pointee == .quote ? stop + 1 : skipRestOfString(from: stop, opener: opener)
    }

    @inline(never)
    private mutating func skipRestOfString(from stop: BytePointer, opener: BytePointer) -> BytePointer? {
        var position = stop
        while true {
            if position.pointee >= 0x80 { position = dsh_scan_text(position) }
            if position.pointee == .quote { return position + 1 }
            guard position.pointee == .backslash else { return fail(.stringEnd, at: position, opener: opener) }
            sawEscape = true
            if position[1] == UInt8(ascii: "u") {
                guard (2...5).allSatisfy({ position[$0].hexValue != nil }) else { return fail(.escape, at: position) }
                position += 6
            } else {
                guard Escapes.character(after: position[1]) != nil else { return fail(.escape, at: position) }
                position += 2
            }
            position = dsh_find_string_stop(position)
        }
    }

    @_transparent
    private mutating func skipDigits(_ start: BytePointer) -> BytePointer? {
        guard start.pointee.isDigit else { return fail(.digit, at: start) }
        return dsh_find_not_digit(start + 1)
    }

    @_transparent
    private mutating func skipNumber(_ firstDigit: BytePointer) -> BytePointer? {
        guard var position = skipDigits(firstDigit) else { return nil }
        if firstDigit.pointee == .digitZero, position > firstDigit + 1 { return fail(.digit, at: firstDigit + 1) }
        if position.pointee == .dot {
            guard let end = skipDigits(position + 1) else { return nil }
            position = end
        }
        guard position.pointee | 0x20 == UInt8(ascii: "e") else { return position }
        return skipDigits(position[1] == .plus || position[1] == .minus ? position + 2 : position + 1)
    }

    /// A string, number or word.
    @_transparent
    private mutating func skipScalar(_ start: BytePointer) -> BytePointer? {
        if start.pointee == .quote { return skipString(start) }
        if start.pointee.isDigit { return skipNumber(start) }
        if start.pointee == .minus, start[1].isDigit { return skipNumber(start + 1) }
        if Self.spells("true", at: start) || Self.spells("null", at: start) { return start + 4 }
        if Self.spells("false", at: start) { return start + 5 }
        return skipNonFinite(start)
    }

    @inline(never)
    private mutating func skipNonFinite(_ start: BytePointer) -> BytePointer? {
        if !isStrict {
            if Self.spells("NaN", at: start) { return start + 3 }
            if Self.spells("Infinity", at: start) { return start + 8 }
            if Self.spells("-Infinity", at: start) { return start + 9 }
        }
        return start.pointee == .minus && start[1] != UInt8(ascii: "I")
            ? fail(.digit, at: start + 1) : fail(.value, at: start)
    }

    @_transparent
    private static func spells(_ word: StaticString, at position: BytePointer) -> Bool {
        for index in 0..<word.utf8CodeUnitCount where position[index] != word.utf8Start[index] { return false }
        return true
    }

    /// From the end of a member's name to the start of its value.
    @_transparent
    private mutating func skipColon(_ nameEnd: BytePointer) -> BytePointer? {
        guard let colon = skipBlank(nameEnd) else { return nil }
        return colon.pointee == .colon ? skipBlank(colon + 1) : fail(.colon, at: colon)
    }

    /// From the start of a member to the start of its value.
    @_transparent
    mutating func skipName(_ start: BytePointer) -> BytePointer? {
        guard start.pointee == .quote else { return fail(.name, at: start) }
        guard let end = skipString(start) else { return nil }
        return skipColon(end)
    }

    /// From the end of an element to the start of the next one, or to the closing bracket.
    @_transparent
    mutating func skipSeparator(_ end: BytePointer, closer: UInt8) -> BytePointer? {
        guard let mark = skipBlank(end) else { return nil }
        guard mark.pointee == .comma else { return mark.pointee == closer ? mark : fail(.separator, at: mark) }
        guard let next = skipBlank(mark + 1) else { return nil }
        if next.pointee == closer, isStrict { return fail(closer == .closeBrace ? .name : .value, at: next) }
        return next
    }

    /// Passes over one value that lies inside `depth` brackets. `holder` only steers the guesses.
    @_transparent
    mutating func skipValue(_ start: BytePointer, depth: Int, holder: Int = 0) -> BytePointer? {
        start.pointee.isOpener
            ? skipContainer(start, room: Limits.dataNesting &- depth, holder: holder) : skipScalar(start)
    }

    @inline(never)
    private mutating func skipContainer(_ start: BytePointer, room: Int, holder: Int) -> BytePointer? {
        let openers = openers
        var position = start
        var top = -1
        var closer: UInt8 = 0
        while true {
            if position.pointee.isOpener {
                top &+= 1
                guard top < room else { return fail(.lessNesting, at: position) }
                openers[top] = (position, 0)
                closer = position.pointee.closer
            } else {
                guard let end = skipScalar(position) else { return fail(inside: openers[top].bracket) }
                position = end
            }
            // From an opening bracket or a value's end to the next value, closing brackets on the way.
            while true {
                let (bracket, count) = openers[top]
                openers[top].count = count &+ 1
                let guess = guesses.place(ofMember: count, depth: top, holder: holder)
                if closer == .closeBrace, let after = guess.match(at: position) {
                    guard let value = skipBlank(after) else { return nil }
                    position = value
                    break
                }
                guard let next = count == 0 ? skipBlank(position + 1) : skipSeparator(position, closer: closer) else {
                    return fail(inside: bracket)
                }
                guard next.pointee == closer else {
                    guard let value = closer == .closeBrace ? skipName(next) : next else {
                        return fail(inside: bracket)
                    }
                    if closer == .closeBrace { guess.remember(from: position, to: value, field: -1) }
                    position = value
                    break
                }
                position = next + 1
                if top == 0 { return position }
                top &-= 1
                closer = openers[top].bracket.pointee.closer
            }
        }
    }

    /// Passes over an object, and notes in `slots`, which start out empty, where the wanted fields are.
    /// They are those that the scanner was made for.
    @inline(never)
    mutating func skipObject(
        _ start: BytePointer, depth: Int, fields: borrowing FieldMatcher, slots: UnsafeMutablePointer<Slot>
    ) -> BytePointer? {
        skipMembers(start, of: 0, in: start, depth: depth, fields: fields, slots: slots)
    }

    /// The value of a field that has wanted members of its own.
    @inline(never)
    private mutating func skipParent(
        _ start: BytePointer, field: Int, in document: BytePointer, depth: Int, fields: borrowing FieldMatcher,
        slots: UnsafeMutablePointer<Slot>
    ) -> BytePointer? {
        // Of a name that comes twice the last value counts, so what was found in the first must go.
        if !slots[field].isEmpty { fields.emptySlots(within: field, among: slots) }
        guard start.pointee == .openBrace else { return skipValue(start, depth: depth, holder: field) }
        return skipMembers(
            start, of: fields.fields[field].object, in: document, depth: depth, fields: fields, slots: slots)
    }

    @inline(__always)
    private mutating func skipMembers(
        _ start: BytePointer, of object: Int, in document: BytePointer, depth: Int, fields: borrowing FieldMatcher,
        slots: UnsafeMutablePointer<Slot>
    ) -> BytePointer? {
        guard depth < Limits.dataNesting else { return fail(.lessNesting, at: start) }
        var position = start
        var count = 0
        while true {
            let guess = guesses.place(ofMember: count, in: object)
            let value: BytePointer
            if let after = guess.match(at: position) {
                guard let found = skipBlank(after) else { return nil }
                value = found
            } else {
                guard let name = count == 0 ? skipBlank(position + 1) : skipSeparator(position, closer: .closeBrace)
                else {
                    return fail(inside: start)
                }
                if name.pointee == .closeBrace { return name + 1 }
                guard name.pointee == .quote else { return fail(.name, at: name, opener: start) }
                sawEscape = false
                guard let nameEnd = skipString(name), let found = skipColon(nameEnd) else { return fail(inside: start) }
                let field = fields.index(ofName: name + 1, count: nameEnd - name &- 2, isEscaped: sawEscape, in: object)
                guess.remember(
                    from: position, to: found, field: field, isParent: field >= 0 && fields.fields[field].object != 0)
                value = found
            }
            let field = Int(guess.pointee.field)
            sawEscape = false
            guard
                let end = guess.pointee.isParent
                    ? skipParent(value, field: field, in: document, depth: depth &+ 1, fields: fields, slots: slots)
                    : skipValue(value, depth: depth &+ 1, holder: count &+ object &* 5)
            else { return fail(inside: start) }
            if field >= 0 {
                slots[field] = Slot(offset: value - document, count: end - value, mayHaveEscapes: sawEscape)
            }
            position = end
            count &+= 1
        }
    }
}
