extension Value {
    /// For text that a person would read as a number, such as `1,234.50` or `$5`: the way to convert it.
    package var conversionHint: String? {
        guard let text else { return nil }
        guard let amount = Amount(text) else {
            guard let end = text.lastIndex(where: \.isDigit).map({ $0 + 1 }), end < text.count,
                Numeral(text.slice(0..<end)) != nil
            else { return nil }
            return
                #"to drop its unit, write number(replace(x, \#(Value.string(text.slice(end..<text.count)).json.string), ""))"#
        }
        return amount.decimalMark == nil
            ? #"where the decimal mark is a point, write amount(x, "."); where it is a comma, amount(x, ",")"#
            : "to convert it, write amount(x)"
    }
}
