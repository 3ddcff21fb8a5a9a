/// What the cells of a column are read as.
package enum ColumnType: BitwiseCopyable, Hashable, Sendable {
    case text, numbers, bools
    /// Numbers as people write them.
    case amounts(decimalMark: UInt8)
    /// Text that is ordered as times.
    case times
    /// Text in which every cell is an amount, but whose values cannot be told.
    case unclear(Obscurity)
    /// Every cell is empty.
    case empty

    package enum Obscurity: BitwiseCopyable, Sendable {
        case currencies, spellings, mark
    }

    /// Whether its values are strings, as they are written.
    package var isText: Bool {
        switch self {
        case .text, .times, .unclear: true
        case .numbers, .bools, .amounts, .empty: false
        }
    }

    package var isNumeric: Bool { !isText && self != .bools && self != .empty }

    package var noun: String { isText ? "text" : isNumeric ? "numbers" : self == .bools ? "bools" : "null" }
}

/// Whether the cells below a header are quoted. Empty ones do not count.
package struct CellQuotes: OptionSet {
    package let rawValue: UInt8

    package init(rawValue: UInt8) {
        self.rawValue = rawValue
    }

    package static var bare: CellQuotes { CellQuotes(rawValue: 1) }
    package static var quoted: CellQuotes { CellQuotes(rawValue: 2) }

    package init(of cell: Bytes, in syntax: CellSyntax) {
        self = syntax.unquoted(cell).trimmed.isEmpty ? [] : syntax.isQuoted(cell) ? .quoted : .bare
    }
}

/// What the columns of a CSV text have been seen to hold, and the types that follow from it.
package struct ColumnKinds {
    /// Nil for a column that has not been looked at.
    package private(set) var all: [CellKinds?]
    package private(set) var hasDecimalCommas: Bool = false
    package private(set) var quotes: CellQuotes = []
    /// The types that do not depend on the cells, by their columns.
    package var settled: [Int: ColumnType] = [:]
    private let separator: UInt8
    private let isHeaderQuoted: Bool
    /// The columns whose names alone are in quotes that they do not need, which says that amounts there are text.
    private let marked: Set<Int>

    /// `header` has that line's cells, if there is one.
    package init(count: Int, header: [Bytes], syntax: CellSyntax) {
        all = Array(repeating: nil, count: count)
        separator = syntax.separator
        isHeaderQuoted = !header.isEmpty && header.allSatisfy(syntax.isQuoted)
        let hasBareName = header.contains { CellQuotes(of: $0, in: syntax) == .bare }
        marked = Set(
            header.indices.filter {
                hasBareName && syntax.hasNeedlessQuotes(header[$0]) && !header[$0].contains(.space)
            })
    }

    package mutating func add(_ kinds: [CellKinds], of columns: some Sequence<Int>, quotes further: CellQuotes) {
        for column in columns { all[column] = kinds[column].union(all[column] ?? []) }
        quotes.formUnion(further)
        hasDecimalCommas = separator == .semicolon && hasNumbers(with: [.decimalComma, .unclearComma])
    }

    /// Quotes then say nothing of a cell's type.
    package var quotesEveryCell: Bool { isHeaderQuoted ? !quotes.contains(.bare) : quotes == .quoted && all.count > 1 }

    package func hasNumbers(with marks: CellKinds) -> Bool {
        all.contains { $0.map { $0.areNumbers && !$0.isDisjoint(with: marks) && !isQuotedAsText($0) } == true }
    }

    private func isQuotedAsText(_ kinds: CellKinds) -> Bool { kinds.contains(.quotedValue) && !quotesEveryCell }

    package func type(of column: Int) -> ColumnType {
        if let type = settled[column] { return type }
        let kinds = all[column] ?? []
        let content = kinds.subtracting([.emptyText, .quotedValue])
        if content.isEmpty { return kinds.isEmpty || quotesEveryCell ? .empty : .text }
        if isQuotedAsText(kinds) { return .text }
        if content == .bool { return .bools }
        if content.isSubset(of: .times) { return content.contains(.unevenTime) && content != .times ? .times : .text }
        guard kinds.areNumbers, !(kinds.contains(.amount) && marked.contains(column)) else { return .text }
        let isCode = kinds.contains(.maybePhone) || (kinds.contains(.maybeCode) && !kinds.contains(.bareDigits))
        return isCode && !kinds.contains(.surelyNumber) ? .text : type(ofNumbers: kinds)
    }

    private func type(ofNumbers kinds: CellKinds) -> ColumnType {
        guard !kinds.hasSeveralCurrencies else { return .unclear(.currencies) }
        let (point, comma) = (kinds.contains(.decimalPoint), kinds.contains(.decimalComma))
        guard !point || !comma else { return .unclear(.spellings) }
        let (hasPoints, hasCommas) = (point || kinds.contains(.unclearPoint), comma || kinds.contains(.unclearComma))
        if !kinds.contains(.amount), !hasPoints || !hasCommas {
            return hasPoints && hasDecimalCommas ? (point ? .text : .unclear(.mark)) : .numbers
        }
        if comma {
            return separator == .comma && kinds.contains(.listComma) ? .unclear(.mark) : .amounts(decimalMark: .comma)
        }
        if point || kinds.currency.map(Amount.impliesPoint) == true || (!hasPoints && !hasCommas) {
            return .amounts(decimalMark: hasDecimalCommas && !hasPoints && !hasCommas ? .comma : .dot)
        }
        // Only marks such as that in `1.234` are left. Without a currency they count as they do among plain numbers.
        guard !kinds.hasCurrency, hasPoints != hasCommas else { return .unclear(.mark) }
        return (hasPoints ? !hasDecimalCommas : separator == .semicolon)
            ? .amounts(decimalMark: hasPoints ? .dot : .comma) : .unclear(.mark)
    }

    /// Whether those cells would leave every type as it is.
    package func holds(with further: [CellKinds], quotes: CellQuotes) -> Bool {
        var more = self
        more.add(further, of: all.indices.lazy.filter { all[$0] != nil }, quotes: quotes)
        return more.hasDecimalCommas == hasDecimalCommas && more.quotesEveryCell == quotesEveryCell
            && all.indices.allSatisfy { more.all[$0] == all[$0] || more.type(of: $0) == type(of: $0) }
    }
}
