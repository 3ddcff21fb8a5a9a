/// The operators that calculate.
enum Arithmetic: String {
    case add = "+"
    case subtract = "-"
    case multiply = "*"
    case divide = "/"
    case remainder = "%"

    func apply(_ left: Value, _ right: Value) throws -> Value {
        if left.isNull || right.isNull { return .null }
        if self == .add, left.kind == right.kind, left.kind != .number, left.kind != .bool {
            return try Self.join(left, right)
        }
        guard let number = try Number(left) else { throw unfit(left, with: right) }
        guard let other = try Number(right) else { throw unfit(right, with: left) }
        if self == .divide || self == .remainder, other.double == 0 {
            throw Diagnostic("division by zero: \(left.brief) \(rawValue) \(right.brief)")
        }
        if case .integer(let first) = number, case .integer(let second) = other,
            let exact = try exactResult(first, second)
        {
            return .integer(exact)
        }
        switch self {
        case .add: return try Value(calculated: number.double + other.double)
        case .subtract: return try Value(calculated: number.double - other.double)
        case .multiply: return try Value(calculated: number.double * other.double)
        case .divide: return try Value(calculated: number.double / other.double)
        case .remainder:
            // 0.3 holds 0.1 three times, although their doubles do not.
            let quotient = (number.double / other.double).significant
            let isMultiple = quotient.magnitude < 1e9 && quotient != 0 && quotient == quotient.rounded()
            return try Value(calculated: isMultiple ? 0 : number.double.truncatingRemainder(dividingBy: other.double))
        }
    }

    /// Nil for a division that leaves a fraction.
    private func exactResult(_ left: Int, _ right: Int) throws -> Int? {
        let result: (partialValue: Int, overflow: Bool)
        switch self {
        case .add: result = left.addingReportingOverflow(right)
        case .subtract: result = left.subtractingReportingOverflow(right)
        case .multiply: result = left.multipliedReportingOverflow(by: right)
        case .remainder: result = (right == -1 ? 0 : left % right, false)
        case .divide:
            guard left.isMultiple(of: right) else { return nil }
            result = left.dividedReportingOverflow(by: right)
        }
        guard !result.overflow else {
            throw Diagnostic("overflow: \(left) \(rawValue) \(right) does not fit in 64 bits")
        }
        return result.partialValue
    }

    private static func join(_ left: Value, _ right: Value) throws -> Value {
        if let members = left.members, let others = right.members { return .object(members.merging(others)) }
        guard let text = left.text, let other = right.text else {
            let (elements, others) = (left.asList, right.asList)
            try Limits.requireRoom(forText: (elements.count + others.count) * 8)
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
            hint: joinsText ? #"to join a value to text, write "text \(value)""# : nil)
    }
}

extension Bytes {
    init(joining parts: [Bytes], separator: Bytes? = nil) throws {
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
