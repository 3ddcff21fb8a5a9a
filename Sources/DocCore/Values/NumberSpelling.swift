extension ByteBuffer {
    /// Appends a computed number as JSON. It takes an exponent where a double of that size is printed with one.
    package func append(_ number: Number) {
        let (digits, exponent) = number.settled.trimmed
        guard digits != 0 else { return append(UInt8.digitZero) }
        if number.isNegative { append(UInt8.minus) }
        let count = digits.digitCount
        let wholeCount = count + exponent
        let isFull = number.isPlainInteger || count > Number.shownDigits
        let isLarge = wholeCount > (isFull ? Number.digitLimit : 15) && abs(number.settled.double) > 0x1p53
        if isLarge || wholeCount < -3 {
            append(digits, count: count, pointAfter: 1)
            append((wholeCount > 0 ? "e+" : "e-") + abs(wholeCount - 1).padded(to: 2))
        } else if wholeCount <= 0 {
            append(digits, count: count - wholeCount + 1, pointAfter: 1)
        } else {
            append(digits, count: count, pointAfter: wholeCount)
            append(UInt8.digitZero, times: max(0, exponent))
            if !isFull, wholeCount > 15 { append(".0") }
        }
    }

    package func append(integer: Int) {
        append(spelling: ShortDecimal(digits: integer, places: 0))
    }

    /// The same as for its `Number`.
    package func append(_ short: ShortDecimal) {
        let trimmed = short.trimmed
        let wholeCount = UInt64(trimmed.digits.magnitude).digitCount &- trimmed.places
        if short.places == 0 || (wholeCount >= -3 && wholeCount <= 15) {
            append(spelling: trimmed)
        } else {
            append(short.number)
        }
    }

    /// With all its places, and never with an exponent.
    package func append(spelling short: ShortDecimal) {
        if short.digits < 0 { append(UInt8.minus) }
        var rest = UInt64(short.digits.magnitude)
        let count = max(rest.digitCount, short.places &+ 1)
        let (target, wholeCount) = (reserve(24), count &- short.places)
        var index = count
        while index > 0 {
            index &-= 1
            target[index < wholeCount ? index : index &+ 1] = .digitZero &+ UInt8(truncatingIfNeeded: rest % 10)
            rest /= 10
        }
        target[wholeCount] = .dot
        advance(short.places > 0 ? count &+ 1 : count)
    }

    /// That many digits, with zeros in front if need be.
    private func append(_ digits: UInt128, count: Int, pointAfter wholeCount: Int) {
        let length = wholeCount < count ? count + 1 : count
        let target = reserve(length)
        var (rest, short) = digits > UInt64.max ? digits.splitAt19Digits : (0, UInt64(truncatingIfNeeded: digits))
        for index in (0..<count).reversed() {
            target[index < wholeCount ? index : index &+ 1] = .digitZero &+ UInt8(truncatingIfNeeded: short % 10)
            short /= 10
            if rest != 0, count &- index == 19 { (short, rest) = (rest, 0) }
        }
        if wholeCount < count { target[wholeCount] = .dot }
        advance(length)
    }
}

extension UInt128 {
    fileprivate var splitAt19Digits: (high: UInt64, low: UInt64) {
        let (high, low) = quotientAndRemainder(dividingBy: .powerOfTen(19))
        return (UInt64(high), UInt64(low))
    }
}
