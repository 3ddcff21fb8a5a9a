import DocCore

/// PostgreSQL's intervals, which it orders as if a month had 30 days.
enum Interval {
    static let type: OrdinalType = .named("an interval") { microseconds(of: $0.string).map { Bytes(String($0)) } }

    private static let day: Int128 = 86400

    /// For ISO 8601, as in `P1DT2H`, and for words, as in `1 day 2 hours`.
    private static func microseconds(of text: String) -> Int128? {
        guard text.utf8.count < 200 else { return nil }
        if text == "infinity" || text == "-infinity" { return text == "infinity" ? 1 << 120 : -1 << 120 }
        let isISO = text.hasPrefix("P")
        var (rest, total, isTime): (Substring, Int128?, Bool) = (text.dropFirst(isISO ? 1 : 0), nil, false)
        while !rest.isEmpty {
            if isISO, rest.first == "T" { (rest, isTime) = (rest.dropFirst(), true) }
            let number = rest.prefix { $0.isNumber || $0 == "-" || $0 == "." }
            rest = rest.dropFirst(number.count).drop { $0 == " " }
            let unit = isISO ? rest.prefix(1) : rest.prefix(while: \.isLetter)
            rest = rest.dropFirst(unit.count).drop { $0 == " " }
            let parts = String(number).parts(separatedBy: ".")
            let fraction = parts.count == 2 ? parts[1] : ""
            guard (1...20).contains(number.count), parts.count <= 2, fraction.count <= 6,
                let millionths = Int128(parts[0] + (fraction + "000000").prefix(6)),
                let seconds = seconds(in: unit, isTime: isTime)
            else { return nil }
            total = (total ?? 0) + millionths * seconds
        }
        return total
    }

    private static func seconds(in unit: Substring, isTime: Bool) -> Int128? {
        switch unit.hasSuffix("s") ? unit.dropLast() : unit {
        case "Y", "year": 360 * day
        case "M": isTime ? 60 : 30 * day
        case "month", "mon": 30 * day
        case "W", "week": 7 * day
        case "D", "day": day
        case "H", "hour": 3600
        case "minute", "min": 60
        case "S", "second", "sec": 1
        default: nil
        }
    }
}
