import DocBase

/// The operators that calculate.
package enum Arithmetic: String, BitwiseCopyable {
    case add = "+"
    case subtract = "-"
    case multiply = "*"
    case divide = "/"
    case remainder = "%"

    @inline(__always)
    package func apply(_ left: Value, _ right: Value) throws -> Value {
        if left.kind == .number, right.kind == .number, let number = try Number(left), let other = try Number(right),
            let result = shortResult(number, other)
        {
            return result.value
        }
        return try applyInFull(left.unwrapped, right.unwrapped)
    }

    private func applyInFull(_ left: Value, _ right: Value) throws -> Value {
        if left.isNull || right.isNull { return .null }
        if self == .add, left.isAmount || right.isAmount {
            // Beside text that is no number, an amount is the text that it is written as.
            func isPlainText(_ value: Value) -> Bool {
                value.kind == .string && value.numeral == nil && value.conversionHint == nil
            }
            if isPlainText(left) || isPlainText(right) {
                return .string(try Bytes(joining: [left.writtenText, right.writtenText]))
            }
        } else if self == .add, left.kind == right.kind, left.kind != .number, left.kind != .bool {
            return try Self.join(left, right)
        }
        guard let number = try Number(left) else { throw unfit(left, with: right) }
        guard let other = try Number(right) else { throw unfit(right, with: left) }
        if self == .divide || self == .remainder, other.isZero {
            throw Diagnostic("division by zero: \(left.brief) \(rawValue) \(right.brief)")
        }
        do {
            return switch self {
            case .add: try number.adding(other).value
            case .subtract: try number.adding(other.negated).value
            case .multiply: try number.multiplied(by: other).value
            case .divide: try number.divided(by: other).value
            case .remainder: try number.remainder(dividingBy: other).value
            }
        } catch is Number.TooManyDigits {
            throw Diagnostic("overflow: \(left.brief) \(rawValue) \(right.brief) needs more than 38 digits")
        }
    }

    /// The result where all fits 64 bits, as nearly all does.
    @inline(__always)
    private func shortResult(_ left: Number, _ right: Number) -> Number? {
        guard left.isExact, right.isExact, var first = left.shortDigits, var second = right.shortDigits,
            (-18...0).contains(left.exponent), (-18...0).contains(right.exponent)
        else { return nil }
        let exponent = self == .multiply ? left.exponent &+ right.exponent : min(left.exponent, right.exponent)
        if self != .multiply, left.exponent != right.exponent {
            let scale = Int(UInt128.powerOfTen(abs(left.exponent &- right.exponent)))
            let (scaled, overflows) = (left.exponent > exponent ? first : second).multipliedReportingOverflow(by: scale)
            guard !overflows else { return nil }
            if left.exponent > exponent { first = scaled } else { second = scaled }
        }
        let result: (partialValue: Int, overflow: Bool)
        switch self {
        case .add: result = first.addingReportingOverflow(second)
        case .subtract: result = first.subtractingReportingOverflow(second)
        case .multiply: result = first.multipliedReportingOverflow(by: second)
        case .remainder: result = first.remainderReportingOverflow(dividingBy: second)
        case .divide:
            result = first.isMultiple(of: second) ? first.dividedReportingOverflow(by: second) : (0, true)
        }
        guard !result.overflow else { return nil }
        var number = Number(result.partialValue, places: self == .divide ? 0 : 0 &- exponent)
        number.isPlainInteger = left.isPlainInteger && right.isPlainInteger
        return number
    }

    private static func join(_ left: Value, _ right: Value) throws -> Value {
        if let members = left.members, let others = right.members { return .object(members.merging(others)) }
        guard let text = left.text, let other = right.text else {
            let (elements, others) = (left.asList, right.asList)
            try Limits.requireRoom(forText: (elements.count + others.count) * 16)
            try Meter.charge(elements.count + others.count)
            return .list(elements + others)
        }
        guard Numeral(text) == nil || Numeral(other) == nil else {
            throw Diagnostic(
                "\(left.brief) + \(right.brief) could add or join, as both are numeric strings",
                hint: #"write number(a) + number(b) to add, or "\(a)\(b)" to join"#)
        }
        return .string(try Bytes(joining: [text, other]))
    }

    private func unfit(_ operand: Value, with other: Value) -> Diagnostic {
        if Instant(operand) != nil, self == .add || self == .subtract {
            return Diagnostic(
                "`\(rawValue)` cannot take the date \(operand.brief)",
                hint: #"write shift(d, 1, "days") or elapsed(from, to, "days")"#)
        }
        let joinsText = self == .add && (operand.kind == .string || other.kind == .string)
        return Diagnostic(
            "`\(rawValue)` cannot take \(operand.described) and \(other.described)",
            hint: operand.conversionHint ?? (joinsText ? #"to join a value to text, write "text \(value)""# : nil)
        ).blaming(operand)
    }
}

extension Bytes {
    package init(joining parts: [Bytes], separator: Bytes? = nil) throws {
        let size = parts.reduce(0) { $0 + $1.count + (separator?.count ?? 0) }
        try Limits.requireRoom(forText: size)
        let result = ByteBuffer(capacity: size)
        for (index, part) in parts.enumerated() {
            if index > 0, let separator { result.append(separator) }
            result.append(part)
        }
        self = result.bytes()
    }
}
