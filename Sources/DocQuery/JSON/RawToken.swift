/// The checked text of one value, borrowed from a window or an index.
///
/// It owns nothing, so passing it around counts no references. The loops that run for every document use
/// it where they can, and a `Value` where they must.
struct RawToken {
    let start: BytePointer
    let count: Int
    let mayHaveEscapes: Bool

    @inline(__always)
    init(start: BytePointer, count: Int, mayHaveEscapes: Bool) {
        self.start = start
        self.count = count
        self.mayHaveEscapes = mayHaveEscapes
    }

    @inline(__always) var bytes: Bytes { Bytes(borrowing: start, count: count) }
    @inline(__always) var value: Value { Value(token: bytes, mayHaveEscapes: mayHaveEscapes) }
    @inline(__always) var isList: Bool { start.pointee == .openBracket }
    @inline(__always) var isObject: Bool { start.pointee == .openBrace }

    /// The content of a string that has no escapes.
    @inline(__always)
    var plainText: Bytes? {
        start.pointee == .quote && !mayHaveEscapes ? Bytes(borrowing: start + 1, count: count &- 2) : nil
    }

    /// The value of a number of at most 15 characters with no exponent, which a double holds apart from all others.
    @inline(__always)
    var shortNumber: Double? {
        let isNegative = start.pointee == .minus
        var index = isNegative ? 1 : 0
        guard count <= 15, start[index].isDigit else { return nil }
        var (digits, scale, factor) = (0, 1, 1)
        while index < count {
            let byte = start[index]
            guard byte <= UInt8(ascii: "9") else { return nil }
            let isPoint = byte == .dot
            digits = isPoint ? digits : digits &* 10 &+ Int(byte & 15)
            scale &*= factor
            factor = isPoint ? 10 : factor
            index &+= 1
        }
        return Double(isNegative ? 0 &- digits : digits) / Double(scale)
    }

    @inline(__always) var hasFraction: Bool { (0..<count).contains { start[$0] == .dot } }

    /// The whole text, if it has at most 16 bytes, filled up with zeros.
    @inline(__always)
    var shortText: (head: UInt64, tail: UInt64)? {
        guard count <= 16 else { return nil }
        let raw = UnsafeRawPointer(start)
        let (head, tail) = (
            UInt64(littleEndian: raw.loadUnaligned(as: UInt64.self)),
            UInt64(littleEndian: (raw + 8).loadUnaligned(as: UInt64.self))
        )
        return (head & ~(.max << (count &* 8)), count > 8 ? tail & ~(.max << (count &* 8 &- 64)) : 0)
    }

    /// The last member of that name; nil if there is none or this is no object.
    @inline(__always)
    func member(_ name: Bytes) -> RawToken? {
        guard isObject else { return nil }
        var cursor = EntryCursor(bytes)
        var found: RawToken?
        while cursor.advance() {
            if cursor.isNamed(name) { found = cursor.rawToken }
        }
        return found
    }

    /// The member at a path of objects.
    func member(at path: [Bytes]) -> RawToken? {
        var token = self
        for index in path.indices {
            guard let member = token.member(path[index].borrowed) else { return nil }
            token = member
        }
        return token
    }
}
