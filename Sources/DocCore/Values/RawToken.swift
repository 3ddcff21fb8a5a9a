/// The checked text of one value, borrowed from a window or an index.
///
/// It owns nothing, so passing it around counts no references. The loops that run for every document use
/// it where they can, and a `Value` where they must.
package struct RawToken: BitwiseCopyable {
    package let start: BytePointer
    package let count: Int
    let mayHaveEscapes: Bool

    @inline(__always)
    init(start: BytePointer, count: Int, mayHaveEscapes: Bool) {
        self.start = start
        self.count = count
        self.mayHaveEscapes = mayHaveEscapes
    }

    /// Borrowed from checked text.
    @inline(__always)
    package init(_ text: Bytes) { self.init(start: text.start, count: text.count, mayHaveEscapes: true) }

    @inline(__always) var startsWithDigit: Bool { start.pointee.isDigit }
    @inline(__always) package var bytes: Bytes { Bytes(borrowing: start, count: count) }
    @inline(__always) package var value: Value { Value(token: bytes, mayHaveEscapes: mayHaveEscapes) }
    @inline(__always) package var isList: Bool { start.pointee == .openBracket }
    @inline(__always) package var isObject: Bool { start.pointee == .openBrace }

    /// The content of a string that has no escapes.
    @inline(__always)
    package var plainText: Bytes? {
        start.pointee == .quote && !mayHaveEscapes ? Bytes(borrowing: start + 1, count: count &- 2) : nil
    }

    /// The date that a string spells in ISO 8601, if it has no escapes.
    @inline(__always)
    var instant: Instant? { start.pointee == .quote ? Instant(Bytes(borrowing: start + 1, count: count &- 2)) : nil }

    /// The value of a number of at most 15 characters with no exponent, which a double holds apart from all others.
    @inline(__always)
    var shortNumber: Double? {
        guard let (digits, places) = decimal(upTo: 15) else { return nil }
        return Double(digits) / Double(ShortDecimal.powerOfTen(places))
    }

    /// A number with no exponent and at most that many characters: its digits, and how many of them follow the point.
    @inline(__always)
    package func decimal(upTo length: Int) -> (digits: Int, places: Int)? {
        if count <= 8, start.pointee.isDigit, let number = numberInOneWord { return number }
        let isNegative = start.pointee == .minus
        var index = isNegative ? 1 : 0
        guard count <= length, start[index].isDigit else { return nil }
        var (digits, places) = (0, 0)
        while index < count {
            let byte = start[index]
            guard byte <= UInt8(ascii: "9") else { return nil }
            let isPoint = byte == .dot
            digits = isPoint ? digits : digits &* 10 &+ Int(byte & 15)
            index &+= 1
            places = isPoint ? count &- index : places
        }
        return (isNegative ? 0 &- digits : digits, places)
    }

    /// The same without a loop, whose varying length the processor would mispredict. Nil if there is an exponent.
    @inline(__always)
    private var numberInOneWord: (digits: Int, places: Int)? {
        let ones: UInt64 = 0x0101_0101_0101_0101
        // The text ends at the word's top, with zeros before it. Of its characters only `e` and `E` have
        // bit 6, and without those only the point lacks bit 4.
        let (text, unused) = (
            UInt64(littleEndian: UnsafeRawPointer(start).loadUnaligned(as: UInt64.self)),
            UInt64(truncatingIfNeeded: 64 &- 8 &* count)
        )
        guard (text &<< unused) & (ones &* 0x40) == 0 else { return nil }
        let point = ((~text &<< unused) &>> 4) & ones
        let (all, before) = ((text &<< unused) & (ones &* 0x0F), point == 0 ? 0 : point &- 1)
        var digits = (all & before) &<< 8 | all & ~(before | point &* 0xFF)
        digits = (digits &* 10 &+ digits &>> 8) & 0x00FF_00FF_00FF_00FF
        digits = (digits &* 100 &+ digits &>> 16) & 0x0000_FFFF_0000_FFFF
        digits = (digits &* 10000 &+ digits &>> 32) & 0xFFFF_FFFF
        return (Int(truncatingIfNeeded: digits), (point.leadingZeroBitCount &>> 3) & 7)
    }

    /// Also `NaN` and the infinities, which are read as null.
    @inline(__always)
    package var isNull: Bool {
        let first = start.pointee
        return first == UInt8(ascii: "n") || first.isUppercase || (first == .minus && !start[1].isDigit)
    }

    /// The last member of that name; nil if there is none or this is no object.
    @inline(__always)
    package func member(_ name: Bytes) -> RawToken? {
        guard isObject else { return nil }
        var cursor = EntryCursor(bytes)
        var found: RawToken?
        while cursor.advance() {
            if cursor.isNamed(name) { found = cursor.rawToken }
        }
        return found
    }

    /// Whether any element of this list passes a test. The test of an object also gets its member of that name,
    /// which is found on the way to the object's end.
    @inline(__always)
    package func containsElement(
        finding name: Bytes, where test: (_ element: RawToken, _ member: RawToken?) throws -> Bool
    )
        rethrows -> Bool
    {
        var position = CheckedText.skipBlank(start + 1)
        while !position.pointee.isCloser {
            var (end, sawEscape, member): (BytePointer, Bool, RawToken?) = (position, false, nil)
            if position.pointee == .openBrace {
                var cursor = EntryCursor(Bytes(borrowing: position, count: start + count - position))
                while cursor.advance() {
                    if cursor.isNamed(name) { member = cursor.rawToken }
                }
                end = CheckedText.skipToEntry(position + cursor.extent.end) + 1
            } else {
                end = CheckedText.skipValue(position, sawEscape: &sawEscape)
            }
            if try test(RawToken(start: position, count: end - position, mayHaveEscapes: sawEscape), member) {
                return true
            }
            position = CheckedText.skipToEntry(end)
        }
        return false
    }

    /// The member at a path of objects.
    package func member(at path: [Bytes]) -> RawToken? {
        var token = self
        for index in path.indices {
            guard let member = token.member(path[index].borrowed) else { return nil }
            token = member
        }
        return token
    }
}
