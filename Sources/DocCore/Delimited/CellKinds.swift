import CDocScan

/// What the cells of a column have been seen to hold. The order in which they are seen makes no difference.
package struct CellKinds: OptionSet, BitwiseCopyable {
    package let rawValue: UInt64

    package init(rawValue: UInt64) {
        self.rawValue = rawValue
    }

    private init(bit: UInt64) { rawValue = 1 &<< bit }

    package static var text: CellKinds { CellKinds(bit: 0) }
    package static var bool: CellKinds { CellKinds(bit: 1) }
    /// Such as `N/A` or `#DIV/0!`.
    package static var missing: CellKinds { CellKinds(bit: 2) }
    /// Text such as `yes` or `N`.
    package static var answer: CellKinds { CellKinds(bit: 3) }
    /// Quotes with nothing between them.
    package static var emptyText: CellKinds { CellKinds(bit: 4) }
    /// A number or a bool in quotes that it does not need.
    package static var quotedValue: CellKinds { CellKinds(bit: 5) }
    package static var timeWithSeconds: CellKinds { CellKinds(bit: 6) }
    package static var timeWithoutSeconds: CellKinds { CellKinds(bit: 7) }
    /// A time that is out of order as text.
    package static var unevenTime: CellKinds { CellKinds(bit: 8) }

    /// Any number or amount. Those that follow come with it.
    package static var number: CellKinds { CellKinds(bit: 9) }
    package static var bareDigits: CellKinds { CellKinds(bit: 10) }
    /// It has a minus, a point, a comma or a currency.
    package static var surelyNumber: CellKinds { CellKinds(bit: 11) }
    /// Such as `+44`, `(1)` or `555 123`, which may as well be a code.
    package static var maybeCode: CellKinds { CellKinds(bit: 12) }
    package static var maybePhone: CellKinds { CellKinds(bit: 13) }
    /// It takes `Amount` to read it.
    package static var amount: CellKinds { CellKinds(bit: 14) }
    package static var decimalPoint: CellKinds { CellKinds(bit: 15) }
    package static var decimalComma: CellKinds { CellKinds(bit: 16) }
    /// As in `1.234`, where it may start the fraction or set off thousands.
    package static var unclearPoint: CellKinds { CellKinds(bit: 17) }
    package static var unclearComma: CellKinds { CellKinds(bit: 18) }
    /// As in `1,2`, which may as well be a list.
    package static var listComma: CellKinds { CellKinds(bit: 19) }

    package static var times: CellKinds { [.timeWithSeconds, .timeWithoutSeconds, .unevenTime] }

    package var areNumbers: Bool { contains(.number) && isDisjoint(with: [.text, .bool, .answer, .times]) }

    // A currency's number is kept beside its complement, so the union of two different ones shares a bit with that.
    private init(currency: Int) { rawValue = UInt64(currency) &<< 32 | UInt64(~currency & 0xFF) &<< 40 }
    package var hasCurrency: Bool { rawValue &>> 32 != 0 }
    package var hasSeveralCurrencies: Bool { rawValue &>> 32 & rawValue &>> 40 != 0 }
    package var currency: Int? { hasCurrency && !hasSeveralCurrencies ? Int(rawValue &>> 32 & 0xFF) : nil }

    /// Whether quotes make text of it. An amount with a currency prints as it is written anyway.
    var isQuotable: Bool { contains(.bool) || (contains(.number) && !hasCurrency) }

    /// Of a cell's content, without quotes and spaces. A byte that is no digit follows it in memory.
    package init(of content: Bytes, allowsComma: Bool) {
        guard let first = content.first else {
            self = []
            return
        }
        if !first.isLetter, let number = Self.number(content, allowsComma: allowsComma) {
            self = number
        } else {
            self = Self.word(content) ?? Self.figure(content) ?? .text
        }
    }

    private static func word(_ content: Bytes) -> CellKinds? {
        func spells(_ word: StaticString) -> Bool {
            content.count == word.utf8CodeUnitCount
                && content.indices.allSatisfy { content[$0].lowercased == word.utf8Start[$0] }
        }
        guard content.count <= 14 else { return nil }
        if spells("true") || spells("false") { return .bool }
        if spells("yes") || spells("no") || spells("y") || spells("n") { return .answer }
        // A spreadsheet's errors, in any language, are such as `#REF!`, `#NAME?` and `#DIV/0!`.
        let isError =
            content.count > 3 && content[0] == UInt8(ascii: "#") && "!?".utf8.contains(content[content.count - 1])
            && content.dropFirst().dropLast().allSatisfy { $0.isUppercase || $0 >= 0x80 || "/0".utf8.contains($0) }
        let isMissing =
            isError || spells("na") || spells("n/a") || spells("null") || spells("nan") || spells("#n/a")
            || spells("#na") || spells("#nv") || spells("#n/d") || spells("\\n") || spells("<na>")
        return isMissing ? .missing : nil
    }

    @inline(__always)
    static func number(_ content: Bytes, allowsComma: Bool) -> CellKinds? {
        let (start, end) = (content.start + (content[0] == .minus ? 1 : 0), content.start + content.count)
        var position = dsh_find_not_digit(start)
        var kinds: CellKinds = [.number, start == content.start ? .bareDigits : .surelyNumber]
        let whole = position - start
        guard whole < 2 || start.pointee != .digitZero else { return nil }
        if position < end, position.pointee == .dot || (allowsComma && position.pointee == .comma) {
            let (isComma, after) = (position.pointee == .comma, dsh_find_not_digit(position + 1))
            guard after > position + 1 else { return nil }
            let mayGroup =
                (1...3).contains(whole) && start.pointee != .digitZero && after - position == 4 && after == end
            let mark: CellKinds =
                mayGroup ? (isComma ? .unclearComma : .unclearPoint) : (isComma ? .decimalComma : .decimalPoint)
            (kinds, position) = ([.number, .surelyNumber, mark], after)
        }
        guard position > start else { return nil }
        if position < end, position.pointee.lowercased == UInt8(ascii: "e") {
            let isSigned = position + 1 < end && (position[1] == .plus || position[1] == .minus)
            guard isSigned || kinds.contains(.surelyNumber) else { return nil }
            let digits = position + (isSigned ? 2 : 1)
            position = dsh_find_not_digit(digits)
            guard position > digits else { return nil }
        }
        return position == end ? kinds : nil
    }

    private static func figure(_ content: Bytes) -> CellKinds? {
        guard content.count <= 64, content.count(where: \.isLetter) <= 4, !content.hasDateOutline else { return nil }
        if let time = ClockTime(content) {
            return [time.hasSeconds ? .timeWithSeconds : .timeWithoutSeconds, time.sortsAsText ? [] : .unevenTime]
        }
        guard let amount = Amount(content) else { return nil }
        let group = amount.groupMark?[0]
        // Four groups between points are an IP address, and three may be a version.
        if group == .dot, amount.figure.count == content.count, amount.fractionMark == nil,
            content.count(where: { $0 == .dot }) == 3
        {
            return nil
        }
        var kinds: CellKinds = [.number, .amount, amount.currency.map(CellKinds.init(currency:)) ?? []]
        if amount.fractionMark == .dot || group == .comma { kinds.insert(.decimalPoint) }
        if amount.fractionMark == .comma || group == .dot { kinds.insert(.decimalComma) }
        if let mark = amount.unclearMark { kinds.insert(mark == .comma ? .unclearComma : .unclearPoint) }
        if amount.fractionMark == .comma, group == nil, amount.figure.count == content.count,
            content.count < 3 || content[content.count - 3] != .comma
        {
            kinds.insert(.listComma)
        }
        guard kinds == [.number, .amount], amount.sign != .minus, amount.fractionMark == nil else {
            return kinds.union(.surelyNumber)
        }
        return kinds.union(amount.sign == .plus && amount.figure.count >= 7 ? .maybePhone : .maybeCode)
    }
}
