extension FunctionDeclaration {
    static let numbers: [FunctionDeclaration] = [
        .scalar("round(x[, places])", "Rounded, with halves away from zero.", "round(1.005, 2)", "1.01") { arguments in
            try round(arguments.number(0), places: arguments.count > 1 ? arguments.wholeNumber(1) : 0)
        },
        .scalar("floor(x)", "Rounded down.", "floor(-1.5)", "-2") { try $0.rounded(.down) },
        .scalar("ceil(x)", "Rounded up.", "ceil(1.2)", "2") { try $0.rounded(.up) },
        .scalar("abs(x)", "Without its sign.", "abs(-3)", "3") { arguments in
            let number = try arguments.number(0)
            return number.double < 0 ? try Arithmetic.subtract.apply(.integer(0), number.value) : number.value
        },
    ]

    /// Rounds as the decimal spelling reads, not as its binary approximation does.
    private static func round(_ number: Number, places: Int) throws -> Value {
        if case .integer(let integer) = number {
            guard places < 0 else { return number.value }
            let unit = (0..<min(places.magnitude, 30)).reduce(Int128(1)) { product, _ in product * 10 }
            let rounded = (Int128(integer.magnitude) + unit / 2) / unit * unit * Int128(integer.signum())
            guard let result = Int(exactly: rounded) else {
                throw Diagnostic("overflow: \(rounded) does not fit in 64 bits")
            }
            return .integer(result)
        }
        let scale = Double.powerOfTen(Int(min(places.magnitude, 308)))
        let scaled = places < 0 ? number.double / scale : number.double * scale
        guard scaled.magnitude < 1e15 else {
            return (places == 0 ? Int(exactly: scaled.rounded()) : nil).map { .integer($0) } ?? number.value
        }
        let whole = scaled.significant.rounded(.toNearestOrAwayFromZero)
        let result = places < 0 ? whole * scale : whole / scale
        return try (places <= 0 ? Int(exactly: result) : nil).map { .integer($0) } ?? Value(calculated: result)
    }
}

extension Arguments {
    fileprivate func rounded(_ rule: FloatingPointRoundingRule) throws -> Value {
        let number = try number(0)
        guard case .real(let real) = number else { return number.value }
        let isComputed = if case .real = first { true } else { false }
        // The digits may say more than a double holds.
        if !isComputed, case let parts = first.plainText.string.parts(separatedBy: "."), parts.count == 2,
            parts[1].utf8.allSatisfy(\.isDigit), let whole = Int(parts[0])
        {
            let step =
                parts[1].allSatisfy { $0 == "0" } || parts[0].hasPrefix("-") == (rule == .up) ? 0 : rule == .up ? 1 : -1
            return try Arithmetic.add.apply(.integer(whole), .integer(step))
        }
        let whole = (isComputed ? real.significant : real).rounded(rule)
        return Int(exactly: whole).map { .integer($0) } ?? .real(whole)
    }
}
