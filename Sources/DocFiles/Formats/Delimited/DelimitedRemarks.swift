import DocBase
import DocCore

/// What has been passed over or renamed in a CSV text.
extension DelimitedText {
    var remarks: [Diagnostic] {
        var remarks = dialect.remarks
        func note(_ message: String) { remarks.append(Diagnostic("\(source.name): \(message)", kind: .note)) }
        if case let renamed = (dialect.repeated + dialect.unnamed.filter(isShown)).sorted(), !renamed.isEmpty {
            let subject = renamed.count == 1 ? "that column is" : "those columns are"
            remarks.append(
                source.located.diagnostic(
                    "the header leaves a name out or repeats it, so \(subject) called \(renamed.map { "`\(dialect.names[$0])`" }.listed())",
                    at: dialect.header?.lowerBound ?? 0
                ).asWarning)
        }
        guard let findings = survey?.findings else { return remarks }
        let counts = [
            (findings.emptyRowCount, "empty row"), (findings.commentCount, "comment"),
            (findings.headerCount, "repeated header"),
        ]
        if case let passed = counts.filter({ $0.0 > 0 }).map({ $0.counted($1) }), !passed.isEmpty {
            note("passed over \(passed.listed())")
        }
        if total?.isConfirmed == true {
            note("passed over the last row, which totals the others")
        } else if let total {
            // A firm may be called Total, but none is called Grand Total.
            let mayBeName = total.cells.contains { dialect.syntax.unquoted($0) == Bytes("Total") }
            remarks.append(
                Diagnostic(
                    "\(source.name): the last row is labelled as a total but does not have the sums, so it is read as data",
                    kind: mayBeName ? .note : .warning))
        }
        let marked = markerCounts.filter { $0.value > 0 && type(of: $0.key).isNumeric }.sorted { $0.key < $1.key }
        if !marked.isEmpty {
            let count = marked.reduce(0) { $0 + $1.value }
            note(
                "read \(count.counted("cell")) such as NA or #N/A as null, in \(marked.map { "`\(dialect.names[$0.key])`" }.listed())"
            )
        }
        return remarks
    }
}
