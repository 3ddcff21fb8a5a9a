extension Value {
    /// For text that a person would read as a number, such as `1,234.50` or `$5`: the way to convert it.
    package var conversionHint: String? {
        guard let text, text.count < 40, text.contains(where: \.isDigit), text.count(where: \.isLetter) <= 3,
            Instant(self) == nil,
            !text.contains(.colon), !text.contains(.slash), !text.dropFirst().contains(.minus) || !text[0].isDigit
        else { return nil }
        let plain = #"number(sub(x, "[^-0-9.]", ""))"#
        let european = #"number(replace(sub(x, "[^-0-9,]", ""), ",", "."))"#
        let sign = text.contains(UInt8(ascii: "(")) ? "; brackets may mean that it is negative" : ""
        guard let last = text.lastIndex(where: { $0 == .comma || $0 == .dot }) else {
            return "to convert it, write " + plain + sign
        }
        let marks = text.filter { $0 == .comma || $0 == .dot }
        if marks.count == 1, text[(last + 1)...].prefix(while: \.isDigit).count == 3 {
            return "where the decimal mark is a point, write \(plain); where it is a comma, \(european)" + sign
        }
        // A mark that comes twice sets off thousands.
        let isEuropean = (text[last] == .comma) == (marks.count { $0 == text[last] } == 1)
        return "to convert it, write " + (isEuropean ? european : plain) + sign
    }
}
