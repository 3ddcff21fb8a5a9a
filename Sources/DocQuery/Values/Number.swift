import DocLibc

/// A number to calculate with.
enum Number {
    case integer(Int)
    case real(Double)

    /// Nil for what is neither a number nor a numeric string. Throws for one too large to calculate with.
    @inline(__always)
    init?(_ value: Value) throws {
        switch value {
        case .integer(let integer): self = .integer(integer)
        case .real(let real): self = .real(real)
        case .number(let text), .string(let text):
            guard let numeral = Numeral(text) else { return nil }
            if let integer = numeral.integer {
                self = .integer(integer)
            } else {
                let real = numeral.shortDouble ?? Double(text.string) ?? .nan
                guard !numeral.isSpelledAsInteger, real.isFinite else { throw Self.tooLarge(value) }
                self = .real(real)
            }
        default: return nil
        }
    }

    private static func tooLarge(_ value: Value) -> Diagnostic {
        Diagnostic("overflow: \(value.brief) is too large to calculate with", hint: "integers are exact in 64 bits")
    }

    var value: Value {
        switch self {
        case .integer(let integer): .integer(integer)
        case .real(let real): .real(real)
        }
    }

    var double: Double {
        switch self {
        case .integer(let integer): Double(integer)
        case .real(let real): real
        }
    }

    /// Nil for a fraction.
    var whole: Int? {
        switch self {
        case .integer(let integer): integer
        case .real(let real): Int(exactly: real.significant)
        }
    }
}

extension Value {
    /// Throws unless the result of a calculation is finite.
    init(calculated real: Double) throws {
        guard real.significant.isFinite else { throw Diagnostic("overflow: the result is too large for a number") }
        self = .real(real)
    }

    /// The value of a number with no fraction, or of a string that spells one.
    var wholeNumber: Int? { (try? Number(self))?.whole }
}

extension Double {
    /// Exact for a power from 0 to 22.
    @inline(__always)
    static func powerOfTen(_ power: Int) -> Double {
        switch power {
        case 0: 1
        case 1: 1e1
        case 2: 1e2
        case 3: 1e3
        default: (0..<power).reduce(1) { product, _ in product * 10 }
        }
    }

    /// Rounded to 15 significant digits, which hides the error of binary fractions.
    var significant: Double {
        guard self != 0, isFinite else { return self == 0 ? 0 : self }
        let power = 14 - Int(log10(magnitude).rounded(.down))
        if (0...22).contains(power) {
            let scale = Double.powerOfTen(power)
            return (self * scale).rounded() / scale
        }
        return withUnsafeTemporaryAllocation(of: CChar.self, capacity: 32) { buffer in
            guard let text = buffer.baseAddress else { return self }
            _ = withVaList([self]) { vsnprintf(text, 32, "%.14e", $0) }
            return strtod(text, nil)
        }
    }

    /// How a computed fraction is printed and stored.
    var jsonSpelling: String {
        let rounded = significant
        if rounded.magnitude < 1e15, let integer = Int(exactly: rounded) { return String(integer) }
        return rounded.description
    }
}
