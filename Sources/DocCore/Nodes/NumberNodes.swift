import DocBase

/// `floor` of a quotient, which for whole numbers needs no long division. `general` is the same call.
package final class FlooredQuotientNode: Node {
    private let dividend: Node
    private let divisor: Node
    private let general: Node

    package init(_ dividend: Node, by divisor: Node, general: Node) {
        self.dividend = dividend
        self.divisor = divisor
        self.general = general
    }

    override var isComputedNumber: Bool { true }

    package override func short(_ row: borrowing Row) throws -> ShortDecimal? {
        guard let own = try dividend.short(row), let other = try divisor.short(row), other.digits > 0,
            case let places = max(own.places, other.places), let first = own.digits(atPlaces: places),
            let second = other.digits(atPlaces: places)
        else { return nil }
        return ShortDecimal(digits: first.flooredDivision(by: second).quotient, places: 0)
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        try short(row)?.value ?? general.evaluate(row)
    }
}

/// A function of one number, which takes a short one without making a `Value` of it. `general` is the same call.
package final class ShortFunctionNode: Node {
    package enum Function: Sendable { case round, floor, ceil, abs }

    private let function: Function
    private let operand: NodeList
    private let general: Node

    package init(_ function: Function, of operand: Node, general: Node) {
        (self.function, self.general) = (function, general)
        self.operand = NodeList([operand])
    }

    override var isComputedNumber: Bool { true }

    package override func short(_ row: borrowing Row) throws -> ShortDecimal? {
        guard let number = try operand.short(0, of: row), number.digits.magnitude < 1_000_000_000_000_000 else {
            return nil
        }
        let unit = ShortDecimal.powerOfTen(number.places)
        let whole: Int
        switch function {
        case .abs: return ShortDecimal(digits: abs(number.digits), places: number.places)
        case .round: whole = (abs(number.digits) &+ unit / 2) / unit &* number.digits.signum()
        case .floor: whole = number.digits.flooredDivision(by: unit).quotient
        case .ceil: whole = 0 &- (0 &- number.digits).flooredDivision(by: unit).quotient
        }
        return ShortDecimal(digits: whole, places: 0)
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value { try general.evaluate(row) }
}

/// `pow`, which multiplies a short number by itself as `*` would. `general` is the same call.
package final class PowerNode: Node {
    private let operands: NodeList
    private let general: Node

    package init(of operands: [Node], general: Node) {
        self.operands = NodeList(operands)
        self.general = general
    }

    override var isComputedNumber: Bool { true }

    package override func short(_ row: borrowing Row) throws -> ShortDecimal? {
        guard let power = try operands.short(1, of: row), power.places == 0, (0..<64).contains(power.digits),
            let base = try operands.short(0, of: row), base.digits != 0
        else { return nil }
        var product = ShortDecimal(digits: 1, places: 0)
        for _ in 0..<power.digits {
            guard let next = product.applying(.multiply, base) else { return nil }
            product = next
        }
        return product
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        try short(row)?.value ?? general.evaluate(row)
    }
}

/// A function that is worked out in binary floating point, which takes a short number without making a `Value` of it.
/// `general` is the same call.
package final class RealFunctionNode: Node {
    private let function: (Double) -> Double
    private let operand: NodeList
    private let general: Node

    package init(_ function: @escaping (Double) -> Double, of operand: Node, general: Node) {
        (self.function, self.general) = (function, general)
        self.operand = NodeList([operand])
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        guard let short = try operand.short(0, of: row), case let result = function(short.number.double),
            result.isFinite
        else { return try general.evaluate(row) }
        return try Number(approximating: result).value
    }
}
