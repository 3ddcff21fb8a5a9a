import DocBase

/// The ways in which programs store a date as a number.
package enum EpochForm: String, CaseIterable {
    case unix, unixms, apple

    /// Since 1970.
    private var origin: Int { self == .apple ? 978_307_200 : 0 }
    private var perSecond: Int { self == .unixms ? 1000 : 1 }

    package func instant(at number: Number) throws -> Instant {
        guard number.double.magnitude < 1e12 * Double(perSecond) else { throw Instant.outOfRange }
        // Such numbers are mostly written from a double, which holds no more than microseconds.
        let microseconds = try number.scaled(by: 1_000_000 / perSecond).rounded(.nearest).whole ?? 0
        let (seconds, rest) = microseconds.flooredDivision(by: 1_000_000)
        return Instant(seconds: seconds + origin, nanoseconds: rest * 1000)
    }

    /// Exact, so it is spelled out and not calculated.
    package func count(at instant: Instant) -> Value {
        guard instant.nanoseconds != 0 else { return .integer((instant.seconds - origin) * perSecond) }
        let nanoseconds =
            (Int128(instant.seconds - origin) * 1_000_000_000 + Int128(instant.nanoseconds)) * Int128(perSecond)
        let (whole, rest) = nanoseconds.magnitude.quotientAndRemainder(dividingBy: 1_000_000_000)
        var fraction = Int(rest).padded(to: 9)
        while fraction.hasSuffix("0") { fraction.removeLast() }
        return .number(Bytes((nanoseconds < 0 ? "-" : "") + String(whole) + (fraction.isEmpty ? "" : "." + fraction)))
    }
}

extension Number {
    package func scaled(by factor: Int) throws -> Number {
        guard abs(double) < 1e18 else { throw Instant.outOfRange }
        return try multiplied(by: Number(factor))
    }
}

extension Instant {
    package static var outOfRange: Diagnostic {
        Diagnostic(
            "the date is outside the years 0 to 9999", hint: #"for a count of milliseconds, the form is "unixms""#)
    }
}
