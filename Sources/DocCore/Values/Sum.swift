/// A sum that loses nothing until it is read, and so is the same in whatever order its terms come.
package struct Sum {
    /// In units of 10^-`places`. Most sums need nothing else.
    private var units: Int128 = 0
    private var places: Int = 0
    /// What did not fit there: for each power of 10^18, from the least that a number can have, its multiple.
    private var limbs: [Int128] = []
    private var isExact: Bool = true
    private var isOfPlainIntegers: Bool = true
    /// The power of ten above the largest term that was not exact.
    private var errorScale: Int16 = .min

    private static var limbDigits: Int { 18 }
    private static var lowestExponent: Int { -450 }

    package init() {}

    package init(units: Int128, places: Int) {
        if places <= Self.limbDigits { add(units: units, places: places) } else { spill(units, exponent: -places) }
        isOfPlainIntegers = places == 0
    }

    private mutating func add(units more: Int128, places morePlaces: Int) {
        let finer = max(places, morePlaces)
        if finer > 0 { isOfPlainIntegers = false }
        let own = units.multipliedReportingOverflow(by: Int128(UInt128.powerOfTen(finer - places)))
        let other = more.multipliedReportingOverflow(by: Int128(UInt128.powerOfTen(finer - morePlaces)))
        let sum = own.partialValue.addingReportingOverflow(other.partialValue)
        guard !own.overflow, !other.overflow, !sum.overflow else { return spill(more, exponent: -morePlaces) }
        (units, places) = (sum.partialValue, finer)
    }

    package mutating func add(_ number: Number) {
        isOfPlainIntegers = isOfPlainIntegers && number.isPlainInteger
        if !number.isExact {
            isExact = false
            errorScale = max(errorScale, Int16(number.magnitude.digitCount + number.exponent))
        }
        let digits = number.isNegative ? -Int128(number.magnitude) : Int128(number.magnitude)
        if (-Self.limbDigits...0).contains(number.exponent) {
            add(units: digits, places: -number.exponent)
        } else {
            spill(digits, exponent: number.exponent)
        }
    }

    package mutating func add(_ other: Sum) {
        add(units: other.units, places: other.places)
        isExact = isExact && other.isExact
        isOfPlainIntegers = isOfPlainIntegers && other.isOfPlainIntegers
        errorScale = max(errorScale, other.errorScale)
        guard !other.limbs.isEmpty else { return }
        limbs = limbs.isEmpty ? other.limbs : zip(limbs, other.limbs).map(+)
    }

    private mutating func spill(_ digits: Int128, exponent: Int) {
        if limbs.isEmpty { limbs = Array(repeating: 0, count: 47) }
        var (index, shift) = (exponent - Self.lowestExponent).quotientAndRemainder(dividingBy: Self.limbDigits)
        var rest = digits
        while rest != 0 {
            let part: Int128
            (rest, part) = rest.quotientAndRemainder(dividingBy: Int128(UInt128.powerOfTen(Self.limbDigits - shift)))
            limbs[index] += part * Int128(UInt128.powerOfTen(shift))
            (index, shift) = (index + 1, 0)
        }
    }

    /// Throws `Number.TooManyDigits` for a sum of plain integers that has more than 38.
    package func result() throws -> Number {
        try unbounded().requiringRoom(asInteger: isOfPlainIntegers)
    }

    package func mean(of count: Int) throws -> Number {
        var total = try unbounded()
        total.isPlainInteger = isOfPlainIntegers
        return try total.divided(by: Number(count))
    }

    /// Rounded to 38 digits, if it has more.
    func unbounded() throws -> Number {
        var (digits, exponent, isNegative, isCut) = (units.magnitude, -places, units < 0, false)
        if !limbs.isEmpty || digits >= .powerOfTen(Number.digitLimit) {
            (digits, exponent, isNegative, isCut) = leadingDigits()
        }
        // What is left of terms that cancel out is only their error.
        if !isExact, digits.digitCount + exponent <= Int(errorScale) - 30 { digits = 0 }
        return try Number(
            magnitude: isCut && digits != 0 ? digits.markedAsCut : digits, exponent: exponent, isNegative: isNegative,
            accuracy: !isExact ? .approximate : isCut ? .leadingDigits : .exact)
    }

    private func leadingDigits() -> (digits: UInt128, exponent: Int, isNegative: Bool, isCut: Bool) {
        var whole = self
        whole.spill(units, exponent: -places)
        let base = Int128(UInt128.powerOfTen(Self.limbDigits))
        func carried(_ limbs: [Int128]) -> (limbs: [Int128], isNegative: Bool) {
            var carry: Int128 = 0
            let limbs = limbs.map { limb in
                let (quotient, rest) = (limb + carry).quotientAndRemainder(dividingBy: base)
                carry = rest < 0 ? quotient - 1 : quotient
                return rest < 0 ? rest + base : rest
            }
            return (limbs, carry < 0)
        }
        var (limbs, isNegative) = carried(whole.limbs)
        if isNegative { limbs = carried(whole.limbs.map(-)).limbs }
        guard let lowest = limbs.firstIndex(where: { $0 != 0 }) else { return (0, 0, false, false) }
        var digits: UInt128 = 0
        for index in (lowest..<limbs.count).reversed() {
            let (limb, exponent) = (limbs[index].magnitude, Self.lowestExponent + index * Self.limbDigits)
            let taken = min(Self.limbDigits, Number.digitLimit - digits.digitCount)
            let (leading, rest) = limb.quotientAndRemainder(dividingBy: .powerOfTen(Self.limbDigits - taken))
            digits = digits * .powerOfTen(taken) + leading
            if taken < Self.limbDigits || index == lowest {
                return (digits, exponent + Self.limbDigits - taken, isNegative, rest != 0 || index > lowest)
            }
        }
        return (0, 0, false, false)
    }
}
