/// A decimal number of any size, read from its spelling: `significand` × 10^`exponent`.
package struct Numeral {
    private static var heldDigits: Int { 19 }

    package private(set) var isNegative: Bool = false
    /// The first 19 significant digits.
    package private(set) var significand: UInt64 = 0
    private(set) var exponent: Int = 0
    /// Written with no fraction and no exponent.
    package private(set) var isSpelledAsInteger: Bool = true
    /// There are further digits that are not zero, which only the spelling has.
    private(set) var isLong: Bool = false
    private var digitCount: Int = 0

    /// Nil unless the whole text is a JSON number.
    @inline(__always)
    package init?(_ text: Bytes) {
        let count = text.count
        guard count > 0 else { return nil }
        isNegative = text[0] == .minus
        let firstDigit = isNegative ? 1 : 0
        var index = firstDigit
        while index < count, text[index].isDigit {
            if !take(text[index]) { exponent &+= 1 }
            index &+= 1
        }
        guard index > firstDigit, text[firstDigit] != .digitZero || index == firstDigit &+ 1 else { return nil }
        if index == count { return }
        isSpelledAsInteger = false
        if text[index] == .dot {
            index &+= 1
            let fractionStart = index
            while index < count, text[index].isDigit {
                if take(text[index]) { exponent &-= 1 }
                index &+= 1
            }
            guard index > fractionStart else { return nil }
            if index == count { return }
        }
        guard text[index] | 0x20 == UInt8(ascii: "e"), let power = Self.power(in: text, from: index + 1) else {
            return nil
        }
        exponent += power
    }

    /// False if the digit did not fit.
    @inline(__always)
    private mutating func take(_ digit: UInt8) -> Bool {
        guard digitCount < Self.heldDigits else {
            if digit != .digitZero { isLong = true }
            return false
        }
        significand = significand &* 10 &+ UInt64(digit &- .digitZero)
        if significand != 0 { digitCount &+= 1 }
        return true
    }

    private static func power(in text: Bytes, from start: Int) -> Int? {
        let isSigned = start < text.count && (text[start] == .minus || text[start] == .plus)
        let digits = text[(isSigned ? start + 1 : start)...]
        guard !digits.isEmpty, digits.allSatisfy(\.isDigit) else { return nil }
        let power = digits.reduce(0) { min($0 * 10 + Int($1 - .digitZero), Int.max / 16) }
        return text[start] == .minus ? -power : power
    }

    /// `digits` has at most 19.
    package init(digits: UInt64, exponent: Int, isNegative: Bool) {
        self.isNegative = isNegative
        self.exponent = exponent
        significand = digits
        digitCount = UInt128(digits).digitCount
        isSpelledAsInteger = exponent == 0
    }

    /// Also for digits with leading zeros, which are ordered by their value.
    package init?(forOrder text: Bytes) {
        guard text.count > 1, text[0] == .digitZero, text.allSatisfy(\.isDigit) else {
            self.init(text)
            return
        }
        self.init(text.slice((text.dropLast().firstIndex { $0 != .digitZero } ?? text.count - 1)..<text.count))
    }

    /// Nil unless it is written as an integer that fits 64 bits.
    @inline(__always)
    package var integer: Int? {
        guard isSpelledAsInteger, exponent == 0 else { return nil }
        if let magnitude = Int(exactly: significand) { return isNegative ? -magnitude : magnitude }
        return isNegative && significand == Int.min.magnitude ? Int.min : nil
    }

    /// The nearest double, where one multiplication gives it. No two such numbers share a double.
    @inline(__always)
    package var shortDouble: Double? {
        guard digitCount <= 15, exponent.magnitude <= 22 else { return nil }
        let scale = Double.powerOfTen(abs(exponent))
        let magnitude = exponent < 0 ? Double(significand) / scale : Double(significand) * scale
        return isNegative ? 0 - magnitude : magnitude
    }

    /// The same for equal numbers, however they are written. `spelling` is asked for only when it is long.
    @inline(__always)
    package func hash(spelling: () -> Bytes) -> UInt64 {
        Self.hash(
            digits: significand, exponent: exponent, isNegative: isNegative,
            rest: isLong ? Self.furtherDigits(of: spelling()).stableHash : 0)
    }

    @inline(__always)
    package static func hash(digits: UInt64, exponent: Int, isNegative: Bool, rest: UInt64 = 0) -> UInt64 {
        guard digits != 0 else { return 0 }
        var (digits, power) = (digits, exponent)
        while digits % 10 == 0 {
            digits /= 10
            power &+= 1
        }
        return Hashing.mix(digits ^ rest, UInt64(truncatingIfNeeded: power &* 2 &+ (isNegative ? 1 : 0)))
    }

    /// The order of two numbers by exact value: negative, zero or positive.
    @inline(__always)
    package func compare(to other: Numeral, spellings: () -> (Bytes, Bytes)) -> Int {
        let sign = significand == 0 ? 0 : isNegative ? -1 : 1
        let otherSign = other.significand == 0 ? 0 : other.isNegative ? -1 : 1
        if sign != otherSign || sign == 0 { return sign - otherSign }
        let (size, otherSize) = (digitCount &+ exponent, other.digitCount &+ other.exponent)
        if size != otherSize { return size < otherSize ? -sign : sign }
        var (digits, otherDigits) = (significand, other.significand)
        for _ in 0..<max(0, other.digitCount - digitCount) { digits &*= 10 }
        for _ in 0..<max(0, digitCount - other.digitCount) { otherDigits &*= 10 }
        if digits != otherDigits { return digits < otherDigits ? -sign : sign }
        guard isLong || other.isLong else { return 0 }
        let (text, otherText) = spellings()
        return sign * Self.furtherDigits(of: text).order(against: Self.furtherDigits(of: otherText))
    }

    /// The significant digits after the first 19.
    static func furtherDigits(of spelling: Bytes) -> Bytes {
        let mantissa = spelling.prefix { $0 | 0x20 != UInt8(ascii: "e") }
        var digits = mantissa.filter(\.isDigit).drop { $0 == .digitZero }.dropFirst(heldDigits)
        while digits.last == .digitZero { digits.removeLast() }
        return Bytes(Array(digits))
    }
}

extension Value {
    /// The exact value of a number, or of a string that spells one.
    @inline(__always)
    package var numeral: Numeral? {
        switch self {
        case .number(let text), .string(let text): Numeral(text)
        case .integer(let integer): Numeral(digits: UInt64(integer.magnitude), exponent: 0, isNegative: integer < 0)
        case .decimal(let number): number.settled.numeral
        case .typed(let scalar): scalar.form == .ordinal ? nil : Numeral(scalar.key.plainText)
        default: nil
        }
    }
}

extension Number {
    fileprivate var numeral: Numeral? {
        guard magnitude < .powerOfTen(19) else { return Numeral(value.json) }
        return Numeral(digits: UInt64(magnitude), exponent: exponent, isNegative: isNegative)
    }
}
