import DocBase
import DocCore
import DocSource

/// Gives each column one type across the CSV files of a pattern.
struct SharedColumns {
    /// What one file's cells say of a column.
    private struct Variant: Hashable {
        let type: ColumnType
        let currency: Int?
        /// It has only cells such as `NA` or `""`, which go with numbers as well as with text.
        let isOpen: Bool
        /// It has marks such as that in `1.234`, and no others.
        let hasUnclearMarks: Bool
    }

    /// For each column, its variants with the first file of each.
    private var columns: [String: [(variant: Variant, file: Int)]] = [:]
    private var files: [Int: [String: Variant]] = [:]

    mutating func add(_ text: DelimitedText, asFile file: Int) throws {
        try text.look(at: Array(text.dialect.names.indices))
        for (column, name) in text.dialect.names.enumerated() where text.type(of: column) != .empty {
            let (kinds, type) = (text.kinds.all[column] ?? [], text.type(of: column))
            let variant = Variant(
                type: type, currency: type.isNumeric ? kinds.currency : nil,
                isOpen: kinds.isSubset(of: [.missing, .emptyText]) && text.kinds.settled[column] == nil,
                hasUnclearMarks: type.isNumeric && kinds.isDisjoint(with: [.decimalPoint, .decimalComma])
                    && !kinds.isDisjoint(with: [.unclearPoint, .unclearComma]))
            files[file, default: [:]][name] = variant
            if columns[name]?.contains(where: { $0.variant == variant }) != true {
                columns[name, default: []].append((variant, file))
            }
        }
    }

    /// Those that differ from what the file's own cells say.
    func types(forFile file: Int) -> [String: ColumnType] {
        var types: [String: ColumnType] = [:]
        for (name, own) in files[file] ?? [:] {
            let all = (columns[name] ?? []).map(\.variant).filter { !$0.isOpen }
            if Set(all.map(\.type.noun)).count > 1 || Set(all.compactMap(\.currency)).count > 1 {
                types[name] = own.type.isText ? nil : .text
            } else if own.isOpen, all.first?.type.isNumeric == true {
                types[name] = .numbers
            } else if own.type == .text, all.contains(where: { $0.type == .times }) {
                types[name] = .times
            }
        }
        return types
    }

    /// A file for each way in which the column is written.
    func samples(of column: String) -> [Int] { columns[column]?.map(\.file) ?? [] }

    /// Throws if amounts that are clear in their own file have become text through another.
    func requireOneSpelling(of column: String, usedFor use: ValueUse, names: [String]) throws {
        switch use {
        case .arithmetic, .order, .failedArithmetic: break
        case .truth, .typeTest, .comparison: return
        }
        let all = (columns[column] ?? []).filter { !$0.variant.isOpen }
        guard let amounts = all.first(where: { $0.variant.type.isNumeric && $0.variant.type != .numbers }),
            let other = all.first(where: {
                !$0.variant.type.isNumeric
                    || ($0.variant.currency != nil
                        && amounts.variant.currency ?? $0.variant.currency != $0.variant.currency)
            })
        else { return }
        throw Diagnostic(
            "the column `\(column)` holds amounts in \(names[amounts.file]), and \(other.variant.type.isNumeric ? "another currency" : other.variant.type.noun) in \(names[other.file])",
            hint: "amount(\(Names.quoted(column)), null, null) gives the amounts as numbers, and null for the rest")
    }
}
