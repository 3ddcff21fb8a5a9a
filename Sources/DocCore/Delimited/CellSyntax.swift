/// How a quote is written inside a quoted cell.
package enum Quoting: String, CaseIterable, Sendable {
    case double, backslash
    /// No cell is quoted, and a quote is a character like any other.
    case literal = "none"
}

/// How the cells of one CSV or TSV text are spelled.
package struct CellSyntax {
    private static let totalLabels: [String] = [
        "total", "totals", "grand total", "sum", "summe", "gesamt", "gesamtsumme", "totale", "totaal", "totalt", "suma",
        "somme",
    ]

    package let separator: UInt8
    package let quoting: Quoting
    /// A space follows each separator, and is no part of a cell.
    package var isSpaced: Bool = false
    /// Leave the apostrophe before what looks like a formula.
    package var isVerbatim: Bool = false

    package init(separator: UInt8, quoting: Quoting = .double) {
        self.separator = separator
        self.quoting = quoting
    }

    // MARK: Reading

    package func isQuoted(_ cell: Bytes) -> Bool { !unquoted(cell).isSameSpan(as: cell) }

    package func hasNeedlessQuotes(_ cell: Bytes) -> Bool { isQuoted(cell) && !needsQuotes(unquoted(cell)) }

    /// What is between its quotes, if it has any.
    @inline(__always)
    package func unquoted(_ cell: Bytes) -> Bytes {
        guard cell.first == .quote || cell.first == .space, quoting != .literal, case let whole = cell.trimmed,
            whole.count > 1, whole[0] == .quote, whole.last == .quote
        else { return cell }
        let inner = whole.slice(1..<whole.count - 1)
        return inner.contains(.quote) || quoting == .backslash ? unescaped(inner) ?? cell : inner
    }

    /// Nil if a quote stands alone.
    private func unescaped(_ text: Bytes) -> Bytes? {
        var isPaired = true
        let result = Bytes(capacity: text.count) { target in
            var (index, count) = (0, 0)
            while index < text.count {
                let (byte, next) = (text[index], index + 1 < text.count ? text[index + 1] : 0)
                let isEscape =
                    byte == .quote
                    || (quoting == .backslash && byte == .backslash && (next == .quote || next == .backslash))
                if byte == .quote, next != .quote { isPaired = false }
                target[count] = isEscape ? next : byte
                (index, count) = (index + (isEscape ? 2 : 1), count + 1)
            }
            return count
        }
        return isPaired ? result : nil
    }

    /// What a cell stands for, as text.
    package func text(of cell: Bytes) -> Bytes {
        let content = unquoted(isSpaced && cell.first == .space ? cell.slice(1..<cell.count) : cell)
        return !isVerbatim && Self.isGuarded(content) ? content.slice(1..<content.count) : content
    }

    /// Of one cell as it is written; none for an empty one.
    package func kinds(of cell: Bytes) -> CellKinds {
        let content = unquoted(cell)
        let kinds = CellKinds(of: content.trimmed, allowsComma: separator == .semicolon)
        guard !content.isSameSpan(as: cell) else { return kinds }
        return kinds.isEmpty
            ? .emptyText : kinds.isQuotable && !needsQuotes(content) ? kinds.union(.quotedValue) : kinds
    }

    /// Whether it is a word such as `Total`.
    package static func isTotalLabel(_ text: Bytes) -> Bool {
        (3...16).contains(text.count) && "tsg ".utf8.contains(text[0].lowercased)
            && totalLabels.contains(text.string.lowercased().substituting(":", with: "").trimmed)
    }

    // MARK: Writing

    /// `isAlone`: nothing on the line shows the separator, so any other could be taken for it.
    package func needsQuotes(_ text: Bytes, isAlone: Bool = false) -> Bool {
        if separator == .tab, text.trimmed.first == .quote { return true }
        return text.contains {
            $0 == separator || $0.isLineEnd || ($0 == .quote && separator != .tab)
                || (isAlone && ",;\t|".utf8.contains($0))
        }
    }

    /// The same for a name in the header, which also must not pass for data or a comment, or lose its spaces.
    package func needsQuotes(asName name: Bytes) -> Bool {
        needsQuotes(name, isAlone: true) || name.string.trimmed.utf8.count != name.count || name.hasPrefix(Bytes("# "))
            || name.first?.isOpener == true || name.lowercased.hasPrefix(Bytes("sep="))
            || CellKinds(of: name, allowsComma: true).contains(.surelyNumber) || Instant(name) != nil
            || ForeignDates.isOne(.string(name))
    }

    /// A row's line, with its first cell quoted if it would otherwise be the header again.
    package func row(_ line: Bytes, differingFrom header: Bytes?) -> Bytes {
        guard line == header, line.first != .quote else { return line }
        let end = line.firstIndex(of: separator) ?? line.count
        let output = ByteBuffer()
        write(line.slice(0..<end), isQuoted: true, to: output)
        output.append(line.slice(end..<line.count))
        return output.bytes()
    }

    /// Whether text would be read as a number or a bool unless it is quoted.
    package func spellsValue(_ text: Bytes) -> Bool {
        CellKinds(of: text.trimmed, allowsComma: separator == .semicolon).isQuotable
    }

    package func write(_ text: Bytes, isQuoted: Bool, to output: ByteBuffer) {
        guard isQuoted, quoting != .literal else { return output.append(text) }
        output.append(UInt8.quote)
        for byte in text {
            if byte == .quote || (byte == .backslash && quoting == .backslash) {
                output.append(quoting == .backslash ? UInt8.backslash : UInt8.quote)
            }
            output.append(byte)
        }
        output.append(UInt8.quote)
    }

    /// A number's digits, which without a point or a sign in their exponent would be read as a code.
    package static func spelling(ofNumber digits: Bytes) -> Bytes {
        guard let mark = digits.firstIndex(where: \.isLetter), digits[mark + 1].isDigit, !digits.contains(.dot) else {
            return digits
        }
        return Bytes(digits[...mark] + [.plus] + digits[(mark + 1)...])
    }

    // MARK: The guard against formulas

    /// With the apostrophe that keeps a spreadsheet from running it, and that reading takes off again.
    package func guarded(_ text: Bytes) -> Bytes {
        guard !isVerbatim else { return text }
        let isFormula =
            Self.looksLikeFormula(text) && CellKinds(of: text, allowsComma: false).isDisjoint(with: .surelyNumber)
        return isFormula || Self.isGuarded(text) ? Bytes([.apostrophe] + text) : text
    }

    /// Whether it starts as a formula does, and has only digits and punctuation, as a phone number has.
    package static func isHarmlessFormula(_ text: Bytes) -> Bool {
        looksLikeFormula(text) && text.allSatisfy { $0.isDigit || " +-().,/".utf8.contains($0) }
    }

    private static func looksLikeFormula(_ text: Bytes) -> Bool {
        text.first.map { "=+-@\t\r".utf8.contains($0) } == true && Numeral(text) == nil
    }

    private static func isGuarded(_ text: Bytes) -> Bool {
        text.first == .apostrophe
            && looksLikeFormula(text.slice((text.firstIndex { $0 != .apostrophe } ?? 0)..<text.count))
    }
}

extension Bytes {
    /// Without spaces at either end.
    @inline(__always)
    package var trimmed: Bytes {
        var (first, end) = (0, count)
        while first < end, start[first] == .space { first &+= 1 }
        while first < end, start[end &- 1] == .space { end &-= 1 }
        return slice(first..<end)
    }
}
