import DocCore

/// A last row with a label such as `Total`. It is no document if it holds the sums of the rows above it.
struct TotalRow {
    /// Without its line end.
    let range: Range<Int>
    let cells: [Bytes]
    /// The columns whose cells here are their sums.
    private(set) var summed: [Int] = []

    var isConfirmed: Bool { !summed.isEmpty }

    /// A quick look at the last lines, which spares nearly every text the rest.
    static func mayEnd(_ content: any ByteContent, syntax: CellSyntax) throws -> Bool {
        let tail = try content.bytes(max(0, content.count - (8 << 10))..<content.count)
        let line = tail.split(whereSeparator: \.isLineEnd).last { line in
            line.first != UInt8(ascii: "#") && line.contains { $0 != syntax.separator && $0 != .space }
        }
        return line?.split(separator: syntax.separator).contains {
            CellSyntax.isTotalLabel(syntax.unquoted(Bytes(Array($0))))
        } == true
    }

    /// Nil if the row has no label. Quotes that only the label has say that it is data.
    init?(at range: Range<Int>, in text: DelimitedText) throws {
        let (window, syntax) = (CellWindow(on: text.source.content, layout: text.dialect.layout), text.dialect.syntax)
        try window.read(from: range.lowerBound, until: range.lowerBound + 1)
        let (cells, header) = (window.rows[0].copiedCells, text.dialect.headerCells)
        let hasLabel = cells.indices.contains { column in
            let areQuotesUsual =
                text.kinds.quotesEveryCell || (column < header.count && header.allSatisfy(syntax.hasNeedlessQuotes))
            return CellSyntax.isTotalLabel(syntax.unquoted(cells[column]))
                && (areQuotesUsual || !syntax.isQuoted(cells[column]))
        }
        guard hasLabel, cells.count > 1 else { return nil }
        (self.range, self.cells) = (range, cells)
    }

    /// Adds up the columns of a text that ends before this row.
    mutating func match(with text: DelimitedText) throws {
        let syntax = text.dialect.syntax
        let figures = cells.indices.filter { $0 < text.dialect.names.count && syntax.kinds(of: cells[$0]).areNumbers }
        let rowCount = try text.look(at: figures).findings.rowCount
        let (reader, types) = (text.cellReader, figures.map(text.type))
        var (sums, mixture) = (figures.map { _ in Accumulator(.sum) }, ClassMixture())
        var highest = figures.map { _ in Accumulator(.max) }
        try text.firstRow { row in
            for index in figures.indices where types[index].isNumeric {
                let value = reader.value(of: row.cell(figures[index]), as: types[index])
                try sums[index].add(value, mixture: &mixture)
                try highest[index].add(value, mixture: &mixture)
            }
            return false
        }
        let matching = figures.indices.filter { index in
            guard types[index].isNumeric || types[index] == .empty, let sum = try? Number(sums[index].result()),
                let amount = Amount(syntax.unquoted(cells[figures[index]]).trimmed)
            else { return false }
            return [UInt8.dot, .comma].contains {
                amount.allows(decimalMark: $0) && Self.matches(amount.number(decimalMark: $0), sum, rowCount)
            }
        }
        let provesNothing =
            matching.count < figures.count && matching.allSatisfy { (try? sums[$0].result().isTrue) == false }
        // A figure that is no sum may be a mean, a rate or a year, none of which lies above all of its column.
        let hasStray = figures.indices.contains { index in
            guard !matching.contains(index), let top = try? highest[index].result(), !top.isNull else { return false }
            return Order.compare(reader.value(of: cells[figures[index]], as: types[index]), top) > 0
        }
        summed = provesNothing || hasStray ? [] : matching.map { figures[$0] }
    }

    /// A spreadsheet adds the true values and shows rounded ones, so with a fraction the last digit may be a little off.
    private static func matches(_ stated: Bytes, _ sum: Number, _ rowCount: Int) -> Bool {
        guard let number = try? Number(.number(stated)), let difference = try? number.adding(sum.negated) else {
            return false
        }
        let places = stated.firstIndex(of: .dot).map { stated.count - $0 - 1 } ?? 0
        let slack = Number(places < 2 ? 0 : min(rowCount / 2, 5), places: places)
        return (difference.isNegative ? difference.negated : difference).compare(to: slack) <= 0
    }
}
