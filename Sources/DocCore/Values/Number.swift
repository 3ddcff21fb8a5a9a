import DocBase

/// A decimal number to calculate with: up to 38 digits, times a power of ten.
package struct Number: Sendable, BitwiseCopyable {
    /// How near the digits are to the true value. What is not exact shows, stores and compares as 15 digits.
    package enum Accuracy: UInt8, BitwiseCopyable {
        case exact
        /// The first 38 digits of a true result, which round as that result does.
        case leadingDigits
        /// Computed from something that was not exact.
        case approximate
    }

    static var digitLimit: Int { 38 }
    static var shownDigits: Int { 15 }
    /// The powers of ten that a number's first digit may have. Below them it counts as zero.
    static var scales: ClosedRange<Int> { -400...308 }

    // Two words, as a `UInt128` would make every `Value` larger by its alignment.
    private var low: UInt64
    private var high: UInt64
    private var power: Int16
    package var isNegative: Bool
    var accuracy: Accuracy
    /// Written as a plain integer, or computed from such alone. Too many digits are then an error, and not rounded.
    var isPlainInteger: Bool = false

    @inline(__always)
    package init(_ integer: Int, places: Int = 0) {
        low = UInt64(integer.magnitude)
        high = 0
        power = Int16(truncatingIfNeeded: 0 &- places)
        isNegative = integer < 0
        accuracy = .exact
        isPlainInteger = places == 0
    }

    /// Throws for a number too large for any program to read back. `magnitude` has at most 38 digits.
    package init(magnitude: UInt128, exponent: Int, isNegative: Bool, accuracy: Accuracy = .exact) throws {
        self.init(0)
        (self.accuracy, isPlainInteger) = (accuracy, false)
        guard magnitude != 0 else { return }
        if exponent.magnitude > 200 {
            let scale = magnitude.digitCount - 1 + exponent
            guard scale >= Self.scales.lowerBound else {
                self.accuracy = .approximate
                return
            }
            guard scale < Self.scales.upperBound || Double("\(magnitude)e\(exponent)")?.isFinite == true else {
                throw Diagnostic("overflow: the result is too large for a number")
            }
        }
        (low, high) = (UInt64(truncatingIfNeeded: magnitude), UInt64(truncatingIfNeeded: magnitude &>> 64))
        (power, self.isNegative) = (Int16(exponent), isNegative)
    }

    /// Nil for what is neither a number nor stands for one. Throws for one too large to calculate with.
    @inline(__always)
    package init?(_ value: Value) throws {
        switch value {
        case .integer(let integer): self.init(integer)
        case .decimal(let number): self = number
        case .number(let text), .string(let text):
            guard let numeral = Numeral(text) else { return nil }
            if let integer = numeral.integer { self.init(integer) } else { try self.init(numeral, spelling: text) }
        default:
            guard let number = try Self.unwrapping(value) else { return nil }
            self = number
        }
    }

    private static func unwrapping(_ value: Value) throws -> Number? {
        try (value.typed?.meaning ?? value.wrapped).flatMap { $0.kind == .number ? try Number($0) : nil }
    }

    private init(_ numeral: Numeral, spelling: Bytes) throws {
        var (magnitude, exponent, accuracy) = (UInt128(numeral.significand), numeral.exponent, Accuracy.exact)
        if numeral.isLong || (numeral.isSpelledAsInteger && exponent > 0) {
            let further = Numeral.furtherDigits(of: spelling)
            let room = Self.digitLimit - magnitude.digitCount
            for digit in further.prefix(room) {
                magnitude = magnitude * 10 + UInt128(digit - .digitZero)
                exponent -= 1
            }
            if further.count > room { (magnitude, accuracy) = (magnitude.markedAsCut, .leadingDigits) }
        }
        do {
            try self.init(magnitude: magnitude, exponent: exponent, isNegative: numeral.isNegative, accuracy: accuracy)
        } catch {
            throw Diagnostic("overflow: \(Value.number(spelling).brief) is too large to calculate with")
        }
        isPlainInteger = numeral.isSpelledAsInteger
    }

    @inline(__always) package var magnitude: UInt128 { UInt128(high) &<< 64 | UInt128(low) }
    @inline(__always) var exponent: Int { Int(power) }
    @inline(__always) package var isZero: Bool { low | high == 0 }
    @inline(__always) var isExact: Bool { accuracy == .exact }

    /// The digits with their sign, if they are few enough for quick sums and products.
    @inline(__always)
    var shortDigits: Int? {
        guard high == 0, low <= UInt64(Int.max) else { return nil }
        return isNegative ? 0 &- Int(low) : Int(low)
    }

    @inline(__always)
    package var value: Value {
        if isPlainInteger, power == 0, isExact, let integer = shortDigits { return .integer(integer) }
        return .decimal(self)
    }

    package var negated: Number {
        var number = self
        number.isNegative = !isNegative && !isZero
        return number
    }

    /// Nil for a fraction, and past 64 bits.
    package var whole: Int? {
        if power == 0, isExact, let integer = shortDigits { return integer }
        let (digits, exponent) = settled.trimmed
        guard exponent >= 0, digits.digitCount + exponent <= 19 else { return digits == 0 ? 0 : nil }
        return Int(exactly: Int128(digits * .powerOfTen(exponent)) * (isNegative ? -1 : 1))
    }

    /// The digits without the zeros that they end in.
    package var trimmed: (magnitude: UInt128, exponent: Int) {
        guard !isZero else { return (0, 0) }
        var (digits, exponent) = (magnitude, exponent)
        // A quotient that ends has up to 37 of them.
        while digits > UInt64.max, digits.trailingZeroBitCount >= 16, digits % .powerOfTen(16) == 0 {
            (digits, exponent) = (digits / .powerOfTen(16), exponent + 16)
        }
        while digits > UInt64.max, digits % 10 == 0 { (digits, exponent) = (digits / 10, exponent + 1) }
        guard var short = UInt64(exactly: digits) else { return (digits, exponent) }
        while short % 10 == 0 { (short, exponent) = (short / 10, exponent + 1) }
        return (UInt128(short), exponent)
    }

    // MARK: Rounding

    package enum Rounding {
        case down, up
        /// Halves go away from zero.
        case nearest
    }

    /// The value that it prints, stores and compares as.
    @inline(__always)
    package var settled: Number { isExact ? self : keeping(digits: settledDigitCount) }

    /// 15, or as many as keep every known place before the point and one after it.
    private var settledDigitCount: Int {
        let wholeCount = magnitude.digitCount + exponent
        return wholeCount < Self.shownDigits || exponent >= 0 || wholeCount >= 28 ? Self.shownDigits : wholeCount + 1
    }

    /// Without the error that calculating has left in its last digits, so that `1 / 3 * 3` is whole.
    var cleaned: Number { accuracy == .approximate ? keeping(digits: 30) : self }

    private func keeping(digits count: Int) -> Number {
        dropping(digits: max(0, magnitude.digitCount - count), .nearest)
    }

    private func dropping(digits count: Int, _ rounding: Rounding) -> Number {
        guard count > 0, !isZero else { return self }
        let unit = UInt128.powerOfTen(min(count, Self.digitLimit))
        var (kept, rest) = magnitude.quotientAndRemainder(dividingBy: unit)
        let growsInSize =
            switch rounding {
            case .nearest: count <= Self.digitLimit && rest >= unit / 2
            case .down: isNegative && rest != 0
            case .up: !isNegative && rest != 0
            }
        if growsInSize { kept += 1 }
        var number = self
        (number.low, number.high) = (UInt64(truncatingIfNeeded: kept), UInt64(truncatingIfNeeded: kept &>> 64))
        number.power = kept == 0 ? 0 : Int16(exponent + count)
        number.isNegative = isNegative && kept != 0
        return number
    }

    /// To that many decimal places; a negative count rounds to tens, hundreds and so on.
    package func rounded(_ rounding: Rounding, places: Int = 0) throws -> Number {
        let (start, places) = (cleaned, min(max(places, -1000), 1000))
        let count = -places - start.exponent
        let result = start.dropping(digits: count, rounding)
        // With fewer than 38 digits, none has been cut off.
        let isKnown =
            isExact || (accuracy == .leadingDigits && (count > 0 || magnitude.digitCount < Self.digitLimit))
            || (count >= 0 && result.trimmed.magnitude.digitCount <= Self.shownDigits)
            || (start.trimmed.exponent >= -places && start.trimmed.magnitude.digitCount <= Self.shownDigits
                && abs(double) < 1e15)
        var number = try Number(
            magnitude: result.magnitude, exponent: result.exponent, isNegative: result.isNegative,
            accuracy: isKnown || (places <= 0 && abs(double) < 1e28) ? .exact : .approximate)
        if places <= 0, number.isExact, let integer = number.whole { return Number(integer) }
        number.isPlainInteger = isPlainInteger && number.isExact && number.exponent >= 0
        return number
    }

    /// Negative, zero or positive, by all the digits that are carried.
    @inline(__always)
    package func compare(to other: Number) -> Int {
        let (sign, otherSign) = (isZero ? 0 : isNegative ? -1 : 1, other.isZero ? 0 : other.isNegative ? -1 : 1)
        guard sign == otherSign, sign != 0 else { return sign - otherSign }
        var (digits, others) = (magnitude, other.magnitude)
        if power != other.power {
            let (size, otherSize) = (digits.digitCount + exponent, others.digitCount + other.exponent)
            if size != otherSize { return size < otherSize ? -sign : sign }
            digits &*= .powerOfTen(max(0, exponent - other.exponent))
            others &*= .powerOfTen(max(0, other.exponent - exponent))
        }
        return digits == others ? 0 : digits < others ? -sign : sign
    }
}

extension Value {
    /// The value of a number with no fraction, or of a string that spells one.
    package var wholeNumber: Int? { (try? Number(self))?.whole }
}

extension UInt128 {

    /// For a power from 0 to 38.
    @inline(__always)
    static func powerOfTen(_ power: Int) -> UInt128 {
        let (first, second) = (Swift.min(power, 18), Swift.min(power - Swift.min(power, 18), 18))
        let product = UInt128(ShortDecimal.powerOfTen(first)) &* UInt128(ShortDecimal.powerOfTen(second))
        return power <= 36 ? product : product * (power == 37 ? 10 : 100)
    }

    /// 0 for zero.
    var digitCount: Int {
        // 1233 / 4096 is just below the logarithm of 2.
        let estimate = ((128 - leadingZeroBitCount) * 1233) >> 12
        return self >= Self.powerOfTen(estimate) ? estimate + 1 : estimate
    }

    /// For digits after which others were cut off: the last is never 0 or 5, so that they do not look like a tie.
    var markedAsCut: UInt128 { self % 5 == 0 ? self + 1 : self }
}
