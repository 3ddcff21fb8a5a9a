import DocBase

/// To and from binary floating point. Integer arithmetic serves for the usual sizes, and text for the rest.
extension Number {
    /// The result of a calculation in binary floating point: its shortest spelling, settled. Throws unless it is finite.
    package init(approximating double: Double) throws {
        if let (digits, places) = double.fifteenDigits {
            self.init(double < 0 ? -digits : digits, places: places)
        } else if double.isFinite, let number = try Number(.number(Bytes(double.description))) {
            self = number
        } else {
            throw Diagnostic("overflow: the result is too large for a number")
        }
        (accuracy, isPlainInteger) = (.approximate, false)
        self = settled
    }

    /// The nearest double.
    package var double: Double {
        let size: Double
        if magnitude < 1 << 53, exponent.magnitude <= 22 {
            let digits = Double(UInt64(truncatingIfNeeded: magnitude))
            size = exponent < 0 ? digits / .powerOfTen(-exponent) : digits * .powerOfTen(exponent)
        } else if (-54...0).contains(exponent) {
            size = Double(magnitude, overPowerOfTen: -exponent)
        } else {
            size = Double("\(magnitude)e\(exponent)") ?? 0
        }
        return isNegative ? -size : size
    }
}

extension Double {
    /// The nearest to the quotient, for a power from 0 to 54.
    fileprivate init(_ digits: UInt128, overPowerOfTen power: Int) {
        // Only the fives are divided by, as the twos go into the exponent.
        let (half, other) = (power / 2, power - power / 2)
        let fives = (UInt128.powerOfTen(half) >> half) * (UInt128.powerOfTen(other) >> other)
        let (lead, divisorLead) = (digits.leadingZeroBitCount, fives.leadingZeroBitCount)
        let dividend = digits << lead
        let (quotient, rest) = (fives << divisorLead).dividingFullWidth((dividend >> 65, dividend << 63))
        // The quotient has 63 or 64 bits. Its last tells of a remainder, which decides what would look like a tie.
        self.init(
            sign: .plus, exponent: divisorLead - lead - 63 - power,
            significand: Double(UInt64(quotient) | (rest == 0 ? 0 : 1)))
    }

    /// Its size, rounded, or as it is spelled if that is shorter. Nil for one that is very large or small, or so near below
    /// a tie that its shortest spelling may be that tie.
    fileprivate var fifteenDigits: (digits: Int, places: Int)? {
        guard (-26...45).contains(exponent) else { return nil }
        let (bits, shift) = (UInt128(significandBitPattern | 1 << 52), 52 - exponent)
        func sixteenths(at places: Int) -> Int { Int((bits * .powerOfTen(places)) >> (shift - 4)) }
        // 1233 / 4096 is just below the logarithm of 2.
        var places = 14 - (exponent * 1233) >> 12
        if sixteenths(at: places) >= 16_000_000_000_000_000 { places -= 1 }
        let scaled = sixteenths(at: places)
        guard scaled & 15 != 7 else { return nil }
        var digits = (scaled + 8) >> 4
        if digits % 10 == 0, Double(digits) / .powerOfTen(places) == magnitude {
            while places > 1, digits % 10 == 0 { (digits, places) = (digits / 10, places - 1) }
        }
        return (digits, places)
    }

    /// Exact for a power from 0 to 22.
    @inline(__always)
    static func powerOfTen(_ power: Int) -> Double {
        let first = Swift.min(power, 18)
        return Double(ShortDecimal.powerOfTen(first)) * Double(ShortDecimal.powerOfTen(power - first))
    }

    /// As a computed number is printed, to 15 digits.
    package var jsonSpelling: String { (try? Number(approximating: self))?.value.json.string ?? description }
}
