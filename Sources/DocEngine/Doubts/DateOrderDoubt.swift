import DocCore

/// Raised by text that may be a date and is put in order. It stands if that is a date which does not start with
/// its year.
struct DateOrderDoubt {
    let origin: Origin?
    let span: ScriptSpan

    func inquire(into evidence: [Value]) throws -> Diagnostic? {
        var (patterns, count) = (ForeignDates.patterns(fitting: evidence[0]), 0)
        if patterns.count > 1 {
            _ = try origin?.containsValue { value in
                let narrowed = ForeignDates.patterns(fitting: value, among: patterns)
                if !narrowed.isEmpty { patterns = narrowed }
                count += 1
                return patterns.count == 1 || count > 20_000
            }
        }
        return ForeignDates.conversion(of: span.shownText.clipped(to: 40), by: patterns).map {
            Diagnostic(
                "\(evidence[0].brief) does not start with its year, so it is ordered as text and not as a date",
                at: span, hint: "write \($0), and other dates as \"2008-08-24\"")
        }
    }
}
