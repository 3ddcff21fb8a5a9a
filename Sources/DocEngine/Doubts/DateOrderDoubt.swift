import DocBase
import DocCore

/// Raised by text that may be a date and is put in order. It stands if that is a date which does not start with
/// its year.
struct DateOrderDoubt {
    let origin: Origin?
    let span: ScriptSpan

    /// The call of `date` that reads this value, and as far as can be the others of its origin.
    func conversion(of sample: Value) throws -> String? {
        var (patterns, count) = (ForeignDates.patterns(forDate: sample), 0)
        if patterns.count > 1 {
            _ = try origin?.containsValue { value in
                let narrowed = ForeignDates.patterns(fitting: value, among: patterns)
                if !narrowed.isEmpty { patterns = narrowed }
                count += 1
                return patterns.count == 1 || count > 20_000
            }
        }
        return ForeignDates.conversion(of: span.shownText.clipped(to: 40), by: patterns)
    }

    func inquire(into evidence: [Value]) throws -> Diagnostic? {
        guard !ForeignDates.patterns(fitting: evidence[0]).isEmpty else { return nil }
        return try conversion(of: evidence[0]).map {
            Diagnostic(
                "\(evidence[0].brief) does not start with its year, so it is ordered as text and not as a date",
                at: span, hint: "write \($0), and other dates as \"2008-08-24\"")
        }
    }
}
