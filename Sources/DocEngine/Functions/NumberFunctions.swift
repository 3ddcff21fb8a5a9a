import DocCore

extension FunctionDeclaration {
    static let numbers: [FunctionDeclaration] = [
        .scalar(
            .init("round", "x", optional: ["places"]), "Rounded, with halves away from zero.", "round(1.005, 2)", "1.01"
        ) { arguments in
            try arguments.number(0).rounded(.nearest, places: arguments.count > 1 ? arguments.wholeNumber(1) : 0).value
        },
        .scalar(.init("floor", "x"), "Rounded down.", "floor(-1.5)", "-2") { try $0.number(0).rounded(.down).value },
        .scalar(.init("ceil", "x"), "Rounded up.", "ceil(1.2)", "2") { try $0.number(0).rounded(.up).value },
        .scalar(.init("abs", "x"), "Without its sign.", "abs(-3)", "3") { arguments in
            let number = try arguments.number(0)
            return (number.isNegative ? number.negated : number).value
        },
    ]
}
