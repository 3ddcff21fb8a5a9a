extension Value {
    /// For text that a person would read as a number, such as `1,234.50` or `$5`: the way to convert it.
    package var conversionHint: String? {
        guard let amount = text.flatMap({ Amount($0) }) else { return nil }
        return amount.decimalMark == nil
            ? #"where the decimal mark is a point, write amount(x, "."); where it is a comma, amount(x, ",")"#
            : "to convert it, write amount(x)"
    }
}
