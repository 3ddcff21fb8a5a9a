import DocBase
import DocCore

/// Raised by a time within a day, a month or a year that a comparison takes for its first instant.
struct PeriodDoubt {
    /// With the bound on its right.
    let comparison: Comparison
    let subject: String
    let span: ScriptSpan

    func inquire(into evidence: [Value]) -> Diagnostic? {
        guard let bound = evidence[1].text, let end = Instant.period(bound)?.end else { return nil }
        let (start, next) = (evidence[1].brief, Value(String(end.utcText.prefix(bound.count))).brief)
        let unit = bound.count == 10 ? "day" : bound.count == 7 ? "month" : "year"
        let (finding, covering) =
            switch comparison {
            case .lessOrEqual: ("is left out", "\(subject) < \(next)")
            case .greater: ("counts as later", "\(subject) >= \(next)")
            case .notEqual: ("differs from it", "\(subject) < \(start) or \(subject) >= \(next)")
            default: ("is not equal to it", "\(subject) >= \(start) and \(subject) < \(next)")
            }
        return Diagnostic(
            "\(start) stands for the first instant of that \(unit), so \(evidence[0].brief) \(finding)", at: span,
            hint: "for the whole \(unit), write \(covering)")
    }
}
