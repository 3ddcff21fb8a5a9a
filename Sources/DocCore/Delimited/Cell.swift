import CDocScan

/// What the cells of a column have been seen to hold.
package struct CellKinds: OptionSet, BitwiseCopyable {
    package let rawValue: UInt8

    package init(rawValue: UInt8) {
        self.rawValue = rawValue
    }

    package static var number: CellKinds { CellKinds(rawValue: 1) }
    /// These three come with `number`.
    package static var decimalComma: CellKinds { CellKinds(rawValue: 2) }
    package static var decimalPoint: CellKinds { CellKinds(rawValue: 4) }
    /// Its mark cannot be one that sets off thousands, as that in `1.234` can.
    package static var plainMark: CellKinds { CellKinds(rawValue: 8) }
    package static var bool: CellKinds { CellKinds(rawValue: 16) }
    /// Such as `N/A`.
    package static var missing: CellKinds { CellKinds(rawValue: 32) }
    package static var text: CellKinds { CellKinds(rawValue: 64) }

    /// Text such as `yes` or `N`.
    package static var answer: CellKinds { CellKinds(rawValue: 128) }

    package var areNumbers: Bool { contains(.number) && isDisjoint(with: [.text, .bool, .answer]) }

    /// Of one cell as it is written; none for an empty one.
    package init(of cell: Bytes, allowsComma: Bool) {
        let content = Cell.trimmed(Cell.unquoted(cell))
        guard let first = content.first else {
            self = []
            return
        }
        guard first.isLetter else {
            self = Self.number(content, allowsComma: allowsComma) ?? .text
            return
        }
        func spells(_ word: StaticString) -> Bool {
            content.count == word.utf8CodeUnitCount
                && content.indices.allSatisfy { content[$0].lowercased == word.utf8Start[$0] }
        }
        if spells("true") || spells("false") {
            self = .bool
        } else if spells("na") || spells("n/a") || spells("null") || spells("nan") {
            self = .missing
        } else {
            self = spells("yes") || spells("no") || spells("y") || spells("n") ? .answer : .text
        }
    }

    /// A byte that is no digit follows the content.
    @inline(__always)
    private static func number(_ content: Bytes, allowsComma: Bool) -> CellKinds? {
        let (start, end) = (content.start + (content[0] == .minus ? 1 : 0), content.start + content.count)
        var (position, kinds) = (dsh_find_not_digit(start), CellKinds.number)
        let whole = position - start
        guard whole < 2 || start.pointee != .digitZero else { return nil }
        if position < end, position.pointee == .dot || (allowsComma && position.pointee == .comma) {
            let (mark, after) = (position.pointee, dsh_find_not_digit(position + 1))
            guard after > position + 1 else { return nil }
            let mayGroup =
                (1...3).contains(whole) && start.pointee != .digitZero && after - position == 4 && after == end
            kinds.formUnion([mark == .comma ? .decimalComma : .decimalPoint, mayGroup ? [] : .plainMark])
            position = after
        }
        guard position > start else { return nil }
        if position < end, position.pointee.lowercased == UInt8(ascii: "e") {
            let digits = position + (position + 1 < end && (position[1] == .plus || position[1] == .minus) ? 2 : 1)
            position = dsh_find_not_digit(digits)
            guard position > digits else { return nil }
        }
        return position == end ? kinds : nil
    }
}

/// The spelling of one cell.
package enum Cell {
    @inline(__always)
    package static func trimmed(_ text: Bytes) -> Bytes {
        var (start, end) = (0, text.count)
        while start < end, text.start[start] == .space { start &+= 1 }
        while start < end, text.start[end &- 1] == .space { end &-= 1 }
        return text.slice(start..<end)
    }

    package static func isQuoted(_ cell: Bytes) -> Bool { !unquoted(cell).isSameSpan(as: cell) }

    /// What is between its quotes, if it has any.
    @inline(__always)
    package static func unquoted(_ cell: Bytes) -> Bytes {
        guard cell.first == .quote || cell.first == .space, case let whole = trimmed(cell), whole.count > 1,
            whole[0] == .quote, whole.last == .quote
        else { return cell }
        let inner = whole.slice(1..<whole.count - 1)
        return inner.contains(.quote) ? undoubled(inner) ?? cell : inner
    }

    /// Nil if a quote stands alone.
    private static func undoubled(_ text: Bytes) -> Bytes? {
        var isPaired = true
        let result = Bytes(capacity: text.count) { target in
            var (index, count) = (0, 0)
            while index < text.count {
                target[count] = text[index]
                if text[index] == .quote { isPaired = isPaired && index + 1 < text.count && text[index + 1] == .quote }
                (index, count) = (index + (text[index] == .quote ? 2 : 1), count + 1)
            }
            return count
        }
        return isPaired ? result : nil
    }

    package static func writeQuoted(_ text: Bytes, to output: ByteBuffer) {
        output.append(UInt8.quote)
        for byte in text { output.append(byte, times: byte == .quote ? 2 : 1) }
        output.append(UInt8.quote)
    }

    /// Whether a spreadsheet would run it, so that it needs an apostrophe before it.
    package static func looksLikeFormula(_ text: Bytes) -> Bool {
        text.first.map { "=+-@\t\r".utf8.contains($0) } == true && Numeral(text) == nil
    }

    /// Whether it is such text with apostrophes before it, of which reading takes one off.
    package static func isGuarded(_ text: Bytes) -> Bool {
        text.first == .apostrophe
            && looksLikeFormula(text.slice((text.firstIndex { $0 != .apostrophe } ?? 0)..<text.count))
    }
}
