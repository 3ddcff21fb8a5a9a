/// An exact number that fits two registers: `digits` × 10^-`places`, with at most 18 places. Nearly all numbers
/// are such, and the loops that run for every document calculate with them where they can. One with no places is
/// a plain integer.
package struct ShortDecimal: BitwiseCopyable {
    package var digits: Int
    package var places: Int

    @inline(__always) package var number: Number { Number(digits, places: places) }
    @inline(__always) package var value: Value { number.value }
    @inline(__always) var estimate: Double { Double(digits) / Double(Self.powerOfTen(places)) }

    /// For a power from 0 to 18.
    @inline(__always)
    static func powerOfTen(_ power: Int) -> Int {
        let low: Int = (power & 1 == 0 ? 1 : 10) &* (power & 2 == 0 ? 1 : 100) &* (power & 4 == 0 ? 1 : 10000)
        return power < 8 ? low : low &* (power < 16 ? 100_000_000 : 10_000_000_000_000_000)
    }

    /// Its digits with that many places, which are no fewer than its own; nil if they do not fit.
    @inline(__always)
    package func digits(atPlaces finer: Int) -> Int? {
        guard finer != places else { return digits }
        let (scaled, overflows) = digits.multipliedReportingOverflow(by: Self.powerOfTen(finer &- places))
        return overflows ? nil : scaled
    }

    /// Without the zeros that its fraction ends in.
    @inline(__always)
    package var trimmed: ShortDecimal {
        var short = self
        while short.places > 0, short.digits % 10 == 0 {
            short = ShortDecimal(digits: short.digits / 10, places: short.places &- 1)
        }
        return short
    }

    /// Negative, zero or positive.
    @inline(__always)
    package func compare(to other: ShortDecimal) -> Int {
        let finer = max(places, other.places)
        guard let own = digits(atPlaces: finer), let others = other.digits(atPlaces: finer) else {
            return number.compare(to: other.number)
        }
        return own < others ? -1 : own > others ? 1 : 0
    }

    /// Nil where the result needs a `Number`, or is an error.
    @inline(__always)
    package func applying(_ operation: Arithmetic, _ other: ShortDecimal) -> ShortDecimal? {
        let result: (partialValue: Int, overflow: Bool)
        let finer = operation == .multiply ? places &+ other.places : max(places, other.places)
        if operation == .multiply {
            result = digits.multipliedReportingOverflow(by: other.digits)
        } else {
            guard let own = digits(atPlaces: finer), let others = other.digits(atPlaces: finer) else { return nil }
            switch operation {
            case .add: result = own.addingReportingOverflow(others)
            case .subtract: result = own.subtractingReportingOverflow(others)
            case .remainder: result = own.remainderReportingOverflow(dividingBy: others)
            default:
                guard finer == 0, own.isMultiple(of: others) else { return fraction(over: other) }
                result = own.dividedReportingOverflow(by: others)
            }
        }
        return result.overflow || finer > 18 ? nil : ShortDecimal(digits: result.partialValue, places: finer)
    }

    /// The quotient by a positive divisor whose digits are a product of twos and fives, as in `/ 100` or `/ 0.25`. Nil
    /// for a whole one, which would pass for a plain integer.
    private func fraction(over divisor: ShortDecimal) -> ShortDecimal? {
        guard divisor.digits > 0 else { return nil }
        let twos = divisor.digits.trailingZeroBitCount
        var (rest, fives) = (divisor.digits &>> twos, 0)
        while rest % 5 == 0 { (rest, fives) = (rest / 5, fives &+ 1) }
        let shift = max(twos, fives, divisor.places &- places)
        guard rest == 1, shift <= 18, case let finer = places &+ shift &- divisor.places, finer <= 18 else {
            return nil
        }
        let (product, overflows) = digits.multipliedReportingOverflow(by: Self.powerOfTen(shift) / divisor.digits)
        let quotient = ShortDecimal(digits: product, places: finer).trimmed
        return overflows || quotient.places == 0 ? nil : quotient
    }
}

extension ShortDecimal {
    /// Of a number that has no exponent and at most 18 characters. `-0` is left to `Number`, which keeps its spelling.
    @inline(__always)
    package init?(_ token: RawToken) {
        guard let (digits, places) = token.decimal(upTo: 18), digits != 0 || token.startsWithDigit else { return nil }
        self.init(digits: digits, places: places)
    }
}

extension UInt64 {
    /// 1 for zero.
    @inline(__always)
    var digitCount: Int {
        // 1233 / 4096 is just below the logarithm of 2.
        let estimate = ((64 &- (self | 1).leadingZeroBitCount) &* 1233) &>> 12
        let power =
            estimate < 19 ? UInt64(truncatingIfNeeded: ShortDecimal.powerOfTen(estimate)) : 10_000_000_000_000_000_000
        return self | 1 >= power ? estimate &+ 1 : estimate
    }
}
