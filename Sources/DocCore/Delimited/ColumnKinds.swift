/// What the cells of a column are read as.
package enum ColumnType: BitwiseCopyable {
    case text, numbers, bools
    /// Every cell is empty.
    case empty
}

/// What the columns of a CSV text have been seen to hold, and the types that follow from it.
package struct ColumnKinds {
    /// Nil for a column that has not been looked at.
    package private(set) var all: [CellKinds?]
    package private(set) var hasDecimalCommas: Bool = false

    package init(count: Int) {
        all = Array(repeating: nil, count: count)
    }

    package mutating func add(_ kinds: [CellKinds], of columns: some Sequence<Int>) {
        for column in columns { all[column] = kinds[column].union(all[column] ?? []) }
        hasDecimalCommas = hasNumbers(with: .decimalComma)
    }

    package func hasNumbers(with mark: CellKinds) -> Bool {
        all.contains { $0?.areNumbers == true && $0?.contains(mark) == true }
    }

    package func type(of column: Int) -> ColumnType {
        let kinds = all[column] ?? []
        if kinds.areNumbers { return hasDecimalCommas && kinds.contains(.decimalPoint) ? .text : .numbers }
        return kinds.isEmpty ? .empty : kinds == .bool ? .bools : .text
    }

    /// Whether those cells would leave every type as it is.
    package func holds(with further: [CellKinds]) -> Bool {
        var more = self
        more.add(further, of: all.indices.lazy.filter { all[$0] != nil })
        return more.hasDecimalCommas == hasDecimalCommas && all.indices.allSatisfy { more.type(of: $0) == type(of: $0) }
    }
}
