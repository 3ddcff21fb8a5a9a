/// The four operations and the remainder, in decimal. docs/language.md says when a result is exact.
extension Number {
    /// A product or quotient that is not whole is exact up to this many digits.
    private static var exactProductDigits: Int { 20 }

    private typealias Wide = (high: UInt128, low: UInt128)

    /// The first 38 digits of a number of up to 76.
    private init(_ wide: Wide, exponent: Int, isNegative: Bool, areOperandsExact: Bool) throws {
        let limit = UInt128.powerOfTen(Self.digitLimit)
        var dropped =
            wide.high == 0 ? 0 : max(0, ((255 - wide.high.leadingZeroBitCount) * 1233) >> 12 - Self.digitLimit)
        while dropped < Self.digitLimit, wide >= limit.multipliedFullWidth(by: .powerOfTen(dropped)) { dropped += 1 }
        let (digits, rest) = dropped == 0 ? (wide.low, 0) : UInt128.powerOfTen(dropped).dividingFullWidth(wide)
        try self.init(
            magnitude: rest == 0 ? digits : digits.markedAsCut, exponent: exponent + dropped, isNegative: isNegative,
            accuracy: !areOperandsExact ? .approximate : rest == 0 ? .exact : .leadingDigits)
    }

    /// Whether it is a whole number of at most 38 digits.
    var isWholeWithinLimit: Bool {
        let (digits, exponent) = self.exponent >= 0 ? (magnitude, self.exponent) : trimmed
        return isExact && exponent >= 0 && digits.digitCount + exponent <= Self.digitLimit
    }

    /// As the result of operands that were, or were not, all plain integers.
    func requiringRoom(asInteger isInteger: Bool) throws -> Number {
        guard isInteger else { return self }
        guard isWholeWithinLimit else { throw TooManyDigits() }
        var number = self
        number.isPlainInteger = true
        return number
    }

    /// An integer result has more than 38 digits. The caller knows how to name it.
    struct TooManyDigits: Error {}

    private var asProduct: Number {
        guard isExact, magnitude >= .powerOfTen(Self.exactProductDigits), !isWholeWithinLimit,
            trimmed.magnitude.digitCount > Self.exactProductDigits
        else { return self }
        var number = self
        number.accuracy = .leadingDigits
        return number
    }

    package func adding(_ other: Number) throws -> Number {
        let (coarse, fine) = exponent >= other.exponent ? (self, other) : (other, self)
        let areExact = isExact && other.isExact
        // The coarser one first takes up the digits that it has room for.
        let distance = coarse.isZero ? 0 : coarse.exponent - fine.exponent
        let spare = min(distance, Self.digitLimit - coarse.magnitude.digitCount)
        let digits = coarse.magnitude * .powerOfTen(spare)
        let shift = min(distance - spare, Self.digitLimit)
        // One that lies wholly below the other's last digit counts only by being there.
        let addend = distance - spare > Self.digitLimit ? min(fine.magnitude, 1) : fine.magnitude
        var wide: Wide = digits.multipliedFullWidth(by: .powerOfTen(shift))
        var isNegative = coarse.isNegative
        if coarse.isNegative == fine.isNegative {
            let (low, carries) = wide.low.addingReportingOverflow(addend)
            wide = (wide.high + (carries ? 1 : 0), low)
        } else if wide >= (0, addend) {
            let (low, borrows) = wide.low.subtractingReportingOverflow(addend)
            wide = (wide.high - (borrows ? 1 : 0), low)
        } else {
            (wide.low, isNegative) = (addend - wide.low, fine.isNegative)
        }
        let exponent = coarse.isZero ? fine.exponent : coarse.exponent - spare - shift
        let sum = try Number(wide, exponent: exponent, isNegative: isNegative, areOperandsExact: areExact)
        // What is left of two that cancel out is only their error.
        if !areExact, sum.isNegligible(beside: self) {
            return try Number(magnitude: 0, exponent: 0, isNegative: false, accuracy: .approximate)
        }
        return try sum.requiringRoom(asInteger: isPlainInteger && other.isPlainInteger)
    }

    /// Whether it lies wholly within the last digits that are carried of the other.
    func isNegligible(beside other: Number) -> Bool {
        !other.isZero && magnitude.digitCount + exponent <= other.magnitude.digitCount + other.exponent - 34
    }

    package func multiplied(by other: Number) throws -> Number {
        try Number(
            magnitude.multipliedFullWidth(by: other.magnitude), exponent: exponent + other.exponent,
            isNegative: isNegative != other.isNegative, areOperandsExact: isExact && other.isExact
        ).asProduct.requiringRoom(asInteger: isPlainInteger && other.isPlainInteger)
    }

    /// The divisor is not zero.
    package func divided(by other: Number) throws -> Number {
        let spare = Self.digitLimit - magnitude.digitCount
        let (digits, divisor) = (magnitude * .powerOfTen(spare), other.magnitude)
        // Scaled so that the quotient has all 38 digits.
        var shift = divisor.digitCount - 1
        if digits < divisor * .powerOfTen(Self.digitLimit - divisor.digitCount) { shift += 1 }
        let (quotient, rest) = divisor.dividingFullWidth(digits.multipliedFullWidth(by: .powerOfTen(shift)))
        var result = try Number(
            magnitude: rest == 0 ? quotient : quotient.markedAsCut, exponent: exponent - other.exponent - spare - shift,
            isNegative: isNegative != other.isNegative,
            accuracy: !isExact || !other.isExact ? .approximate : rest == 0 ? .exact : .leadingDigits)
        guard result.isExact else { return result }
        let (short, power) = result.trimmed
        result = try Number(magnitude: short, exponent: power, isNegative: result.isNegative).asProduct
        guard isPlainInteger, other.isPlainInteger, result.isWholeWithinLimit else { return result }
        return try result.whole.map { Number($0) } ?? result.requiringRoom(asInteger: true)
    }

    /// It has the sign of this one. The divisor is not zero.
    package func remainder(dividingBy other: Number) throws -> Number {
        let (dividend, divisor) = (cleaned, other.cleaned)
        let areExact = isExact && other.isExact
        var (rest, modulus, exponent) = (dividend.magnitude, divisor.magnitude, dividend.exponent)
        if divisor.exponent > exponent {
            let shift = divisor.exponent - exponent
            if modulus.digitCount + shift <= Self.digitLimit { rest %= modulus * .powerOfTen(shift) }
        } else {
            rest %= modulus
            while exponent > divisor.exponent {
                let shift = min(exponent - divisor.exponent, Self.digitLimit)
                rest = modulus.dividingFullWidth(rest.multipliedFullWidth(by: .powerOfTen(shift))).remainder
                exponent -= shift
            }
        }
        // 1 holds a third three times, although their digits do not quite.
        if !areExact, case let quotient = try divided(by: other).cleaned.trimmed, quotient.exponent >= 0,
            quotient.magnitude.digitCount + quotient.exponent < Self.shownDigits
        {
            rest = 0
        }
        return try Number(
            magnitude: rest, exponent: exponent, isNegative: isNegative, accuracy: areExact ? .exact : .approximate
        )
        .requiringRoom(asInteger: isPlainInteger && other.isPlainInteger)
    }
}
