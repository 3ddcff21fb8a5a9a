/// Dates that do not start with their year. As text, their order is not that of the dates.
package enum ForeignDates {
    private static let days: [String] = [
        "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%d %b %Y", "%d-%b-%Y",
        "%d-%b-%y", "%d/%b/%Y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a %b %d %Y", "%b %Y", "%m/%Y",
    ]
    private static let times: [String] = [
        "", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", ", %H:%M", ", %H:%M:%S", ", %I:%M %p", ", %I:%M:%S %p",
        " %H:%M:%S %z", " %H:%M:%S %Z", ":%H:%M:%S %z",
    ]
    private static let all: [String] =
        days.flatMap { day in times.map { day + $0 } } + ["%a %b %d %H:%M:%S %z %Y", "%a %b %d %H:%M:%S %Y"]

    /// Those that are in order as text or may as well be versions, and so are only for what is known to be a date.
    private static let others: [String] = ["%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%Y%m%d", "%d.%m.%y"].flatMap { day in
        times.map { day + $0 }
    }

    /// A quick look, which lets through far more than dates.
    static func mayBeOne(_ value: Value) -> Bool {
        guard let text = value.text, (6...40).contains(text.count) else { return false }
        guard text[0].isDigit else {
            return text[0].isUppercase && text.contains(.space) && text.count(where: \.isDigit) >= 4
        }
        return "/.- ".utf8.contains(text[text[1].isDigit ? 2 : 1])
    }

    /// Whether it is a date in one of those forms.
    package static func isOne(_ value: Value) -> Bool {
        guard let text = value.text, text.count(where: \.isDigit) >= 4, text.contains(where: { !$0.isDigit }) else {
            return false
        }
        return text.count <= 40 && (mayBeOne(value) || text[0].isDigit) && text.count >= 8
            && !patterns(forDate: value).isEmpty
    }

    /// For a value that is meant as a date.
    package static func patterns(forDate value: Value) -> [String] {
        let usual = patterns(fitting: value)
        return usual.isEmpty ? patterns(fitting: value, among: others) : usual
    }

    package static func patterns(fitting value: Value, among candidates: [String]? = nil) -> [String] {
        guard let text = value.text else { return [] }
        return (candidates ?? all).filter { (try? DatePattern.instant(in: text, pattern: $0)) != nil }
    }

    /// Such as `date(at, "%d/%m/%Y")`; nil with no pattern.
    package static func conversion(of subject: String, by patterns: [String]) -> String? {
        patterns.isEmpty ? nil : patterns.prefix(2).map { "date(\(subject), \"\($0)\")" }.listed("or")
    }
}
