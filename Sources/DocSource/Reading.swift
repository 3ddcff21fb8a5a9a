import DocCore

/// How a file's bytes are to be read.
package struct Reading: Hashable, Sendable {
    /// An ending, such as `csv` or `jsonl.gz`; nil to go by the file's own.
    package var format: String?
    /// A name that iconv knows.
    package var encoding: String?
    /// Lines that are not JSON are passed over.
    package var isLenient: Bool = false
    package var separator: UInt8?
    package var isHeadless: Bool = false
    package var quoting: Quoting?
    /// The number of lines above the table.
    package var preamble: Int?
    /// The columns that are text whatever their cells hold.
    package var textColumns: [String] = []
    /// The types that the other files of a pattern have decided.
    package var sharedTypes: [String: ColumnType] = [:]

    package init(format: String? = nil) {
        self.format = format
    }

    package var hasCellOptions: Bool {
        separator != nil || isHeadless || quoting != nil || preamble != nil || !textColumns.isEmpty
    }
}
