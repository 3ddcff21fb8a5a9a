/// Spells values so that their bytes sort as `Order` sorts the values. No spelling is the start of another.
enum SortKeyText {
    /// The first byte, by class. A list ends with 0, and null stays last when the other bytes are flipped.
    private enum Lead: UInt8 {
        case no = 1
        case yes, negative, zero, positive, date, ordinal, text, list, object
        case null = 0xFF
    }

    /// Gives the class of the value.
    @inline(__always)
    static func append(_ token: RawToken, isDescending: Bool, to output: ByteBuffer) -> Order.Class {
        let start = output.count
        let found: Order.Class
        if let short = ShortDecimal(token) {
            append(
                digits: UInt64(short.digits.magnitude), exponent: 0 &- short.places, isNegative: short.digits < 0,
                to: output)
            found = .number
        } else if let text = token.plainText, !text.isEmpty, text.start.pointee > UInt8(ascii: "9"), text.isASCII {
            append(text: text, isASCII: true, to: output)
            found = .text
        } else {
            return append(token.value, isDescending: isDescending, to: output)
        }
        if isDescending { flip(output, from: start) }
        return found
    }

    static func append(_ value: Value, isDescending: Bool, to output: ByteBuffer) -> Order.Class {
        let start = output.count
        let found = append(value, to: output)
        if isDescending, found != .null { flip(output, from: start) }
        return found
    }

    @inline(__always)
    private static func flip(_ output: ByteBuffer, from start: Int) {
        let bytes = output.start
        for index in start..<output.count { bytes[index] = ~bytes[index] }
    }

    @discardableResult
    private static func append(_ value: Value, to output: ByteBuffer) -> Order.Class {
        if let instant = Instant(value) {
            output.append(Lead.date.rawValue)
            // The years up to 9999 take five bytes.
            output.append(plain: (UInt64(truncatingIfNeeded: instant.seconds &+ 1 << 39) &<< 24).bigEndian)
            output.truncate(to: output.count - 3)
            output.append(plain: UInt32(instant.nanoseconds).bigEndian)
            return .date
        }
        let (found, plain) = (value.mayBeVisited ? SortKey(value).class : .null, value.typed?.key ?? value.unwrapped)
        switch found {
        case .null: output.append(Lead.null.rawValue)
        case .bool: output.append((plain.isTrue ? Lead.yes : Lead.no).rawValue)
        case .number, .ordinal:
            if found == .ordinal { output.append(Lead.ordinal.rawValue) }
            let numeral = plain.text.flatMap(Numeral.init(forOrder:)) ?? plain.numeral
            append(
                digits: numeral?.significand ?? 0, exponent: numeral?.exponent ?? 0,
                isNegative: numeral?.isNegative ?? false,
                further: numeral?.isLong == true ? Numeral.furtherDigits(of: plain.plainText) : nil, to: output)
        case .text, .date:
            let text = plain.plainText.normalized
            append(text: text, isASCII: text.isASCII, to: output)
        case .list, .object:
            output.append((found == .list ? Lead.list : Lead.object).rawValue)
            for entry in found == .list ? plain.asList : Order.sortedEntries(of: plain) { append(entry, to: output) }
            output.append(0)
        }
        return found
    }

    /// The power of ten of its first digit, then 19 digits, then any further ones.
    @inline(__always)
    private static func append(
        digits: UInt64, exponent: Int, isNegative: Bool, further: Bytes? = nil, to output: ByteBuffer
    ) {
        guard digits != 0 else { return output.append(Lead.zero.rawValue) }
        output.append((isNegative ? Lead.negative : Lead.positive).rawValue)
        let (start, count) = (output.count, digits.digitCount)
        let scale = count &+ exponent
        output.append(UInt8(clamping: scale &+ 128))
        if scale <= -128 || scale >= 127 {
            output.append(plain: (UInt64(truncatingIfNeeded: scale) ^ 1 << 63).bigEndian)
        }
        output.append(plain: (digits &* UInt64(truncatingIfNeeded: ShortDecimal.powerOfTen(19 &- count))).bigEndian)
        if let further { output.append(further) }
        output.append(0)
        if isNegative { flip(output, from: start) }
    }

    /// In lower case; then, to break a tie, how the text itself compares with that.
    private static func append(text: Bytes, isASCII: Bool, to output: ByteBuffer) {
        output.append(Lead.text.rawValue)
        let order: Int
        if isASCII {
            let (target, source) = (output.reserve(text.count), text.start)
            var (changed, least): (UInt8, UInt8) = (0, 0xFF)
            for index in 0..<text.count {
                target[index] = source[index].lowercased
                (changed, least) = (changed | (target[index] ^ source[index]), min(least, source[index]))
            }
            if least > 1 { output.advance(text.count) } else { appendEscaped(text.lowercased, to: output) }
            order = changed == 0 || text.isUUID ? 0 : -1
        } else {
            let lower = text.lowercased
            appendEscaped(lower, to: output)
            order = text.order(against: lower).signum()
        }
        output.append(0)
        output.append(UInt8(truncatingIfNeeded: order &+ 1))
        guard order != 0 else { return }
        appendEscaped(text, to: output)
        output.append(0)
    }

    /// Leaves 0 free to end a text.
    private static func appendEscaped(_ text: Bytes, to output: ByteBuffer) {
        guard text.contains(where: { $0 <= 1 }) else { return output.append(text) }
        for byte in text {
            if byte <= 1 { output.append(1) }
            output.append(byte <= 1 ? byte + 1 : byte)
        }
    }
}
