/// Raised when text that may be a date is put in order. It stands if that is a date which does not start with
/// its year, as the order of such text is not that of the dates.
final class DateOrderDoubt: Doubt {
    private static let days: [String] = [
        "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%d %b %Y", "%d-%b-%Y",
        "%d-%b-%y", "%d/%b/%Y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a %b %d %Y", "%b %Y", "%m/%Y",
    ]
    private static let times: [String] = [
        "", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", ", %H:%M", ", %H:%M:%S", ", %I:%M %p", ", %I:%M:%S %p",
        " %H:%M:%S %z", " %H:%M:%S %Z", ":%H:%M:%S %z",
    ]
    private static let patterns: [String] =
        days.flatMap { day in times.map { day + $0 } } + ["%a %b %d %H:%M:%S %z %Y", "%a %b %d %H:%M:%S %Y"]

    private let origin: Origin?
    private let span: SourceSpan
    /// As it is written in the statement.
    private let subject: String
    private var sample: Bytes = .empty

    init(origin: Origin?, subject: String, at span: SourceSpan) {
        self.origin = origin
        self.subject = subject
        self.span = span
    }

    /// A quick look, which lets through far more than dates.
    static func mayBeDate(_ text: Bytes) -> Bool {
        guard (6...40).contains(text.count) else { return false }
        guard text[0].isDigit else {
            return text[0].isUppercase && text.contains(.space) && text.count(where: \.isDigit) >= 4
        }
        return "/.- ".utf8.contains(text[text[1].isDigit ? 2 : 1])
    }

    func note(_ value: Value, onWorker: Bool) throws {
        guard !isRaised, let text = value.text, Self.mayBeDate(text) else { return }
        if !onWorker { sample = text.copied() }
        try raise(onWorker: onWorker)
    }

    /// The patterns that fit the sample and the values around it.
    static func patterns(fitting sample: Bytes, in origin: Origin?) throws -> [String] {
        func fits(_ text: Bytes, _ pattern: String) -> Bool {
            (try? DatePattern.instant(in: text, pattern: pattern)) != nil
        }
        var fitting = patterns.filter { fits(sample, $0) }
        guard fitting.count > 1 else { return fitting }
        var count = 0
        _ = try origin?.containsValue { value in
            let narrowed = value.text.map { text in fitting.filter { fits(text, $0) } } ?? []
            if !narrowed.isEmpty { fitting = narrowed }
            count += 1
            return fitting.count == 1 || count > 20_000
        }
        return fitting
    }

    /// Such as `date(at, "%d/%m/%Y")`; nil if no pattern fits.
    static func conversion(of subject: String, like sample: Bytes, in origin: Origin?) throws -> String? {
        let calls = try patterns(fitting: sample, in: origin).prefix(2).map { "date(\(subject), \"\($0)\")" }
        return calls.isEmpty ? nil : calls.listed("or")
    }

    override func diagnostic() throws -> Diagnostic? {
        try Self.conversion(of: subject, like: sample, in: origin).map {
            Diagnostic(
                "\(Value.string(sample).brief) does not start with its year, so it is ordered as text and not as a date",
                at: span, hint: "write \($0), and other dates as \"2008-08-24\"")
        }
    }
}

/// The doubts about some values that are put in order together.
struct OrderWatch {
    let mixed: PlainDoubt?
    let dates: DateOrderDoubt?
    let isWorker: Bool
    let span: SourceSpan
}
