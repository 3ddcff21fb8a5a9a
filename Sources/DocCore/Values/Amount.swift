/// A number as people write it, such as `1,234.50`, `1.234,56-`, `-110.7 €` or `($9)`.
package struct Amount {
    package enum Sign {
        case unsigned, plus, minus, trailingMinus, brackets
    }

    private static let currencies: [Bytes] = """
        $ £ ¥ ₹ US$ CA$ C$ A$ AU$ NZ$ HK$ S$ MX$ ￥ ₩ € R$ ₽ ₺ ₪ ₫ ₴ ₦ ₱ ฿ ¢ kr kr. zł Kč Ft lei Fr. Rs Rs. Rp \
        USD EUR GBP CHF JPY CNY INR CAD AUD NZD SEK NOK DKK ISK PLN CZK HUF RON BGN TRY RUB UAH BRL MXN ARS CLP COP \
        ZAR HKD SGD KRW TWD THB IDR MYR PHP VND ILS AED SAR EGP NGN KES BTC
        """.parts(separatedBy: " ").map { Bytes($0) }
    /// The first so many currencies are those of countries that write a decimal point.
    private static var pointCurrencyCount: Int { 15 }
    private static let spaces: [Bytes] = [" ", "\u{A0}", "\u{202F}", "\u{2009}"].map { Bytes($0) }
    private static let groupMarks: [Bytes] = [",", ".", "'", "’"].map { Bytes($0) } + spaces
    private static let minuses: [Bytes] = ["-", "−"].map { Bytes($0) }

    package private(set) var sign: Sign = .unsigned
    /// Its place in the list of currencies, which has fewer than 256.
    package private(set) var currency: Int?
    /// The digits, and the marks among them.
    package let figure: Bytes
    package let prefix: Bytes
    package let suffix: Bytes
    /// What sets off thousands, where that is certain.
    package private(set) var groupMark: Bytes?
    /// The point or comma that is certain to start the fraction.
    package private(set) var fractionMark: UInt8?
    /// The point or comma that could do either, as in `1,234`.
    package private(set) var unclearMark: UInt8?

    package init?(_ text: Bytes) {
        guard text.count <= 64, var first = text.firstIndex(where: \.isDigit),
            let last = text.lastIndex(where: \.isDigit)
        else { return nil }
        if first > 0, text[first - 1] == .dot, first == 1 || !text[first - 2].isLetter { first -= 1 }
        (prefix, figure) = (text.slice(0..<first), text.slice(first..<last + 1))
        suffix = text.slice(last + 1..<text.count)
        guard readMarks(), readAffixes() else { return nil }
    }

    private mutating func readMarks() -> Bool {
        var (runs, marks, rest): ([Int], [Bytes], Bytes) = ([], [], figure)
        while true {
            let length = rest.firstIndex { !$0.isDigit } ?? rest.count
            runs.append(length)
            rest = rest.slice(length..<rest.count)
            if rest.isEmpty { break }
            guard let mark = Self.groupMarks.first(where: rest.hasPrefix) else { return false }
            marks.append(mark)
            rest = rest.slice(mark.count..<rest.count)
        }
        guard runs[0] < 2 || figure[0] != .digitZero, !runs.dropFirst().contains(0) else { return false }
        guard let last = marks.last else { return true }
        let mayLeadGroups = (1...3).contains(runs[0]) && figure[0] != .digitZero
        if last[0] == .dot || last[0] == .comma, marks.count == 1 || last != marks[0] {
            if marks.count == 1, mayLeadGroups, runs[1] == 3 { unclearMark = last[0] } else { fractionMark = last[0] }
            (runs, marks) = (runs.dropLast(), marks.dropLast())
        }
        guard let mark = marks.first else { return true }
        groupMark = mark
        // In India the groups before the last have two digits.
        return mayLeadGroups && marks.allSatisfy { $0 == mark } && runs.last == 3
            && runs.dropFirst().dropLast().allSatisfy { $0 == 3 || ($0 == 2 && mark[0] == .comma) }
    }

    private mutating func readAffixes() -> Bool {
        var (signs, opened, closed): ([Sign], Int, Int) = ([], 0, 0)
        for (isPrefix, affix) in [(true, prefix), (false, suffix)] {
            var rest = affix
            while let byte = rest.first {
                var length = 1
                if let space = Self.spaces.first(where: rest.hasPrefix) {
                    length = space.count
                } else if let minus = Self.minuses.first(where: rest.hasPrefix) {
                    signs.append(isPrefix ? .minus : .trailingMinus)
                    length = minus.count
                } else if byte == .plus, isPrefix {
                    signs.append(.plus)
                } else if byte == UInt8(ascii: isPrefix ? "(" : ")") {
                    if isPrefix { opened += 1 } else { closed += 1 }
                } else {
                    let found = Self.currencies.indices.filter { rest.hasPrefix(Self.currencies[$0]) }
                    guard currency == nil,
                        let longest = found.max(by: { Self.currencies[$0].count < Self.currencies[$1].count })
                    else { return false }
                    (currency, length) = (longest, Self.currencies[longest].count)
                    // Letters that touch the digits make a code, such as `CAD001` or `5Ft`.
                    let touchesDigits = isPrefix ? length == rest.count : rest.count == affix.count
                    if touchesDigits, Self.currencies[longest].allSatisfy(\.isLetter) { return false }
                }
                rest = rest.slice(length..<rest.count)
            }
        }
        signs += Array(repeating: .brackets, count: opened)
        sign = signs.first ?? .unsigned
        // `1234-` and `5-` are more often codes and grades.
        let isBare = currency == nil && figure.allSatisfy(\.isDigit)
        return opened == closed && signs.count <= 1 && !(sign == .trailingMinus && isBare)
    }

    package var isNegative: Bool { sign != .unsigned && sign != .plus }

    /// Whether its currency is written with a decimal point wherever it is at home.
    package static func impliesPoint(currency: Int) -> Bool { currency < pointCurrencyCount }

    /// The mark that starts a fraction in its spelling; nil where that is not clear from it alone.
    package var decimalMark: UInt8? {
        guard unclearMark == nil else { return currency.map(Self.impliesPoint) == true ? .dot : nil }
        return fractionMark ?? (groupMark?[0] == .dot ? .comma : .dot)
    }

    /// Whether it can be read with that decimal mark.
    package func allows(decimalMark mark: UInt8) -> Bool { fractionMark ?? mark == mark && groupMark?[0] != mark }

    /// As a JSON number.
    package func number(decimalMark mark: UInt8) -> Bytes {
        let digits = figure.compactMap { $0.isDigit ? $0 : $0 == mark ? .dot : nil }
        return Bytes((isNegative ? [.minus] : []) + (digits[0] == .dot ? [.digitZero] : []) + digits)
    }
}
