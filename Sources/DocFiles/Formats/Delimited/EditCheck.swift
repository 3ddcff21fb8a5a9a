import DocBase
import DocCore

/// Reads a CSV text again after an edit. Separators, headers and types are told from the content, so an edit can change
/// how the rest is read.
struct EditCheck {
    let splices: SpliceLog
    /// The text with those.
    let edited: SplicedContent
    private let before: DelimitedText
    private let after: DelimitedText
    private let plan: ColumnPlan
    private let speller: RowSpeller
    private let changesTotal: Bool
    /// The columns that documents show, by their positions in the plan.
    private let shown: [Int]

    /// Throws if the result has other rows or columns than were meant.
    init(
        of splices: SpliceLog, to text: DelimitedText, plan: ColumnPlan, speller: RowSpeller, rowCount: Int,
        changesTotal: Bool
    ) throws {
        (self.splices, before, self.plan, self.speller, self.changesTotal) = (
            splices, text, plan, speller, changesTotal
        )
        edited = SplicedContent(unchanged: text.source.content).applying([], and: splices)
        let name = text.source.name
        let after: DelimitedText
        do {
            after = try DelimitedText(text.source.with(edited), usualSeparator: text.usualSeparator)
            try after.look(at: Array(after.dialect.names.indices))
        } catch var diagnostic as Diagnostic where diagnostic.cause == .malformedData {
            diagnostic.message =
                "nothing was written, as \(name) could not be read after this edit: " + diagnostic.message
            throw diagnostic
        }
        self.after = after
        shown = after.dialect.names.indices.filter {
            after.isShown($0) || plan.columns.dropFirst($0).first?.isHidden == false
        }
        if try text.look(at: []).findings.commentCount > after.look(at: []).findings.commentCount,
            plan.columns.count < text.dialect.names.count,
            try after.knownCount() != rowCount
        {
            throw Diagnostic(
                "nothing was written, as a comment in \(name) would be read as a row once there are fewer columns",
                hint: "remove the lines that start with `#` first; `export` writes a new file without them")
        }
        let isEmptied = plan.rowCount == 0 && text.source.reading.isHeadless
        guard
            shown.map({ after.dialect.names[$0] }) == plan.columns.filter({ !$0.isHidden }).map(\.name.string)
                || isEmptied
        else {
            throw Diagnostic(
                "nothing was written, as \(name) would be read with other columns after this edit",
                hint:
                    "its columns would be \(shown.map { "`\(after.dialect.names[$0])`" }.listed()); `export` writes a new file"
            )
        }
        guard try after.knownCount() == rowCount else {
            let isTotal = (text.total?.isConfirmed == true) != (after.total?.isConfirmed == true)
            throw Diagnostic(
                "nothing was written, as \(name) would be read with other rows after this edit",
                hint: (isTotal
                    ? "its last row would \(after.total?.isConfirmed == true ? "" : "no longer ")count as a total; "
                    : "")
                    + "`export` writes a new file")
        }
        guard
            after.dialect.syntax.isSpaced == text.dialect.syntax.isSpaced
                || (shown.count == 1 && text.dialect.syntax.isSpaced)
        else {
            throw Diagnostic(
                "nothing was written, as the spaces after the separators of \(name) would be read otherwise after this edit",
                hint: "`export` writes a new file")
        }
    }

    private func oldType(of column: Int) -> ColumnType { plan.columns[column].source.map(before.type) ?? .empty }

    private func keepsValues(in column: Int) -> Bool { plan.hasUneditedRows || speller.keepsValues(in: column) }

    /// Those that hold only text, and would not be read so.
    var columnsToMark: Set<Int> {
        Set(
            shown.filter { column in
                let (written, old) = (speller.written[column], oldType(of: column))
                return written.text != nil && written.number == nil && written.bool == nil
                    && !after.type(of: column).isText
                    && (old.isText || old == .empty || !keepsValues(in: column))
            })
    }

    /// Throws if values that the edit does not name would be read as other ones.
    func warnings() throws -> [Diagnostic] {
        let name = before.source.name
        var warnings = try shown.compactMap { column -> String? in
            let (old, new, title) = (
                oldType(of: column), after.type(of: column), "`\(plan.columns[column].name.string)` of \(name)"
            )
            if old != new, old != .empty, new != .empty, keepsValues(in: column) {
                try requireSameValues(in: column, title: title)
            }
            if let value = speller.written[column].misread(as: new), value.kind != .number || old == .empty {
                return
                    "\(value.kind == .string ? "the text " : "")\(value.brief) in the column \(title) will be read as "
                    + (new.isText || new == .empty ? new.noun : "one of its \(new.noun), or null")
            }
            if column == speller.filler, new.isText {
                return "a row of nulls would be passed over, so \(title) gets empty text"
            }
            guard old.noun != new.noun, old != .empty, new != .empty, keepsValues(in: column) else { return nil }
            return "the column \(title) held \(old.noun), and is read as \(new.noun) from now on"
        }.map { Diagnostic($0, kind: .warning) }
        if changesTotal {
            warnings.append(Diagnostic("\(name): the total in the last row has the new sums", kind: .note))
        }
        return warnings
    }

    /// A column of text may turn out to be numbers once its last word has gone, but a number must stay that number.
    private func requireSameValues(in column: Int, title: String) throws {
        let (old, new, reader) = (oldType(of: column), after.type(of: column), after.cellReader)
        guard !old.isText, let source = plan.columns[column].source else { return }
        var stored: Set<Bytes> = []
        try before.firstRow { row in
            let cell = row.cell(source)
            let (was, will) = (reader.value(of: cell, as: old), reader.value(of: cell, as: new))
            if !was.isNull, !Equality.loose.holds(was.untyped, will.untyped),
                !(was.isAmount && was.text != nil && will.text == was.text)
            {
                stored.insert(cell.copied())
            }
            return stored.count > 10_000
        }
        guard !stored.isEmpty, let cell = try after.firstRow(where: { stored.contains($0.cell(column)) })?.cells[column]
        else { return }
        throw Diagnostic(
            "nothing was written, as other cells in the column \(title) would change their value: \(reader.value(of: cell, as: old).brief) would be read as \(reader.value(of: cell, as: new).brief)",
            hint:
                "a column has one type; to have it all as text, load the file with `text \(Names.quoted(plan.columns[column].name.string))`"
        )
    }
}
