import DocBase
import DocCore
import DocLibc

extension FunctionDeclaration {
    static let numbers: [FunctionDeclaration] = [
        .scalar(
            .init("round", "x", optional: ["places"]), "Rounded, with halves away from zero.", "round(1.005, 2)",
            "1.01", shortcut: quick(.round)
        ) { arguments in
            try arguments.number(0).rounded(.nearest, places: arguments.count > 1 ? arguments.wholeNumber(1) : 0).value
        },
        .special(.init("floor", "x"), "Rounded down.", "floor(-1.5)", "-2") { call in
            let general = try call.applying(shortcut: quick(.floor)) {
                try $0.forEachScalar { try $0.number(0).rounded(.down).value }
            }.node
            // Buckets are written so. Its operands are compiled twice, and so must be simple.
            guard case .arithmetic(let dividend, let rest) = call.arguments[0].kind, rest.count == 1,
                rest[0].operation == .divide,
                dividend.fieldNames != nil, rest[0].operand.literal != nil
            else { return general }
            var plain = call.scope
            plain.expectsMissingFields = false
            return try FlooredQuotientNode(
                call.compiler.node(dividend, in: plain), by: call.compiler.node(rest[0].operand, in: plain),
                general: general)
        },
        .scalar(.init("ceil", "x"), "Rounded up.", "ceil(1.2)", "2", shortcut: quick(.ceil)) {
            try $0.number(0).rounded(.up).value
        },
        .scalar(.init("abs", "x"), "Without its sign.", "abs(-3)", "3", shortcut: quick(.abs)) { arguments in
            let number = try arguments.number(0)
            return (number.isNegative ? number.negated : number).value
        },
        real("sqrt", "The square root.", "sqrt(2.25)", "1.5", needs: "a number that is not negative") {
            $0.squareRoot()
        },
        real("log", "The natural logarithm.", "round(log(1000) / log(10))", "3", needs: "a number above 0") {
            $0 > 0 ? log($0) : .nan
        },
        real("exp", "e to that power.", "exp(1)", "2.71828182845905", needs: "a number") { exp($0) },
        .scalar(
            .init("pow", "x", "power"), "x to that power; exact for a whole one.", "pow(1.1, 2)", "1.21",
            shortcut: { PowerNode(of: $0, general: $1) }, body: power),
        extreme("least", .min, "least(3, null, 1)", "1"),
        extreme("greatest", .max, "greatest(3, null, 1)", "3"),
        .special(.init("random", traits: .isVolatile), "A new random number from 0 up to 1.", "random() < 1", "true") {
            _ in
            var chance = QuickRandom()
            return ClosureNode { _ in
                Number(Int.random(in: 0..<1_000_000_000_000_000, using: &chance), places: 15).value
            }
        },
        .plain(
            .init("range", "from", "to", optional: ["step"]),
            "A list of the numbers from one to the other, both included.",
            "range(1, 7, 3)", "1 4 7", body: range),
    ]

    private static let rangeLimit: Int = 10_000_000

    private static func quick(_ function: ShortFunctionNode.Function) -> Shortcut {
        { $0.count == 1 ? ShortFunctionNode(function, of: $0[0], general: $1) : nil }
    }

    /// Worked out in binary floating point, and good to 15 digits. The body gives NaN outside its domain.
    private static func real(
        _ name: String, _ summary: String, _ example: String, _ result: String, needs domain: String,
        body: @escaping @Sendable (Double) -> Double
    ) -> FunctionDeclaration {
        .scalar(
            .init(name, "x"), summary, example, result, shortcut: { RealFunctionNode(body, of: $0[0], general: $1) },
            body: { arguments in
                let result = body(try arguments.number(0).double)
                guard !result.isNaN else { throw arguments.unfit(0, needs: domain) }
                return try Number(approximating: result).value
            })
    }

    private static func power(_ arguments: Arguments) throws -> Value {
        let (base, exponent) = (try arguments.number(0), try arguments.number(1))
        guard let whole = exponent.whole, whole.magnitude <= 1000 else {
            let result = pow(base.double, exponent.double)
            guard !result.isNaN else { throw arguments.unfit(1, needs: "a whole power of a negative number") }
            return try Number(approximating: result).value
        }
        let factor = whole < 0 ? try Arithmetic.divide.apply(.integer(1), base.value) : base.value
        return try (0..<whole.magnitude).reduce(.integer(1)) { product, _ in
            try Arithmetic.multiply.apply(product, factor)
        }
    }

    private static func extreme(_ name: String, _ aggregate: Aggregate, _ example: String, _ result: String)
        -> FunctionDeclaration
    {
        .special(.init(name, "a", traits: .takesMore), "The \(name) of its arguments, skipping nulls.", example, result)
        { call in
            let nodes = try call.arguments.map { try call.compiler.node($0, in: call.scope, for: .order) }
            let watch = call.compiler.linter.orderWatch(call.arguments[0], origin: nil, at: call.span)
            let general = ClosureNode(at: call.span) { row in
                try Accumulator.result(of: aggregate, over: .list(nodes.evaluate(row).flatMap(\.asList)), watch: watch)
            }
            return ExtremeNode(of: nodes, takesLeast: aggregate == .min, general: general)
        }
    }

    private static func range(_ arguments: Arguments) throws -> Value {
        guard !(0..<arguments.count).contains(where: { arguments[$0].isNull }) else { return .null }
        let (start, end) = (try arguments.number(0), try arguments.number(1))
        let step = arguments.count > 2 ? try arguments.number(2) : Number(1)
        guard !step.isZero else { throw arguments.unfit(2, needs: "a step that is not 0") }
        let steps = try end.adding(start.negated).divided(by: step).rounded(.down)
        guard !steps.isNegative else { return .list([]) }
        guard let last = steps.whole, last < rangeLimit else {
            throw Diagnostic(
                "the range would have more than \(rangeLimit.grouped) numbers",
                hint: "take a larger step: range(from, to, step)")
        }
        try Limits.requireRoom(forText: last * MemoryLayout<Value>.stride)
        return .list(
            try (0...last).map { index in
                try Meter.charge()
                return try start.adding(step.multiplied(by: Number(index))).value
            })
    }
}
