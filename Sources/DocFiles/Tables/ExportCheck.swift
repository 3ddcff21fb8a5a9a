import DocBase
import DocCore
import DocSource

/// What has been written as a table, for a check that it reads back.
package struct WrittenTable {
    package var columns: [(name: String, contents: ColumnContents)] = []
    package var rowCount: Int = 0
    /// The column that has got empty text in place of null, as a row would otherwise be passed over.
    package var filler: Int?

    package init() {}

    /// The ways in which that text, in a format with cells, would be read as something else.
    package func misreadings(
        of content: any ByteContent, named name: String, reading: Reading, options: SessionOptions, monitor: Monitor
    ) throws -> [Diagnostic] {
        func warning(_ message: String, hint: String? = nil) -> Diagnostic {
            Diagnostic(message, hint: hint, kind: .warning)
        }
        let file = WorkingFile(
            name: name, version: nil, stream: .whole(content), reading: reading, options: options, monitor: monitor)
        let text: DelimitedText
        do {
            guard let found = try file.delimitedText() else { return [] }
            try found.look(at: Array(found.dialect.names.indices))
            text = found
        } catch let error as Diagnostic where error.cause == .malformedData {
            return [warning("\(name) will not read back as it is: \(error.message)", hint: error.hints.first)]
        }
        guard reading.isHeadless || text.dialect.names == columns.map(\.name) else {
            return [warning("\(name) will read back with the columns \(text.dialect.names.map { "`\($0)`" }.listed())")]
        }
        if let count = try text.knownCount(), count != rowCount {
            return [warning("\(name) will read back with \(count.counted("row")), and not \(rowCount.grouped)")]
        }
        guard columns.count == text.dialect.names.count else { return [] }
        return columns.enumerated().compactMap { index, column in
            let (type, title) = (text.type(of: index), "the column `\(column.name)` of \(name)")
            let losesEmptyText = column.contents.hasEmptyText && (!type.isText || text.kinds.quotesEveryCell)
            guard let value = column.contents.misread(as: type) ?? (losesEmptyText ? Value("") : nil) else {
                let isFilled = index == filler && type.isText && !text.kinds.quotesEveryCell
                return isFilled ? warning("a row of nulls would be passed over, so \(title) has empty text there") : nil
            }
            let cause =
                text.kinds.quotesEveryCell
                ? ", as the file quotes every cell" : type.isText ? ", as a column has one type" : ""
            let isEmpty = value.text?.isEmpty == true
            return warning(
                "\(value.described) in \(title) will read back as \(isEmpty ? "null" : type.isText ? "text" : "one of its \(type.noun), or null")\(cause)",
                hint: type.isText || isEmpty
                    ? nil : "to keep it text, load the file with `text \(Names.quoted(text.dialect.names[index]))`")
        }
    }
}
