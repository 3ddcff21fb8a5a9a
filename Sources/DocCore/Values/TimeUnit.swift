/// A number of seconds or of months.
package struct TimeUnit: Sendable {
    package static let named: KeyValuePairs<String, TimeUnit> = [
        "second": TimeUnit(size: 1), "minute": TimeUnit(size: 60), "hour": TimeUnit(size: 3600),
        "day": TimeUnit(size: 86400),
        "week": TimeUnit(size: 604_800), "month": TimeUnit(size: 1, isMonths: true),
        "quarter": TimeUnit(size: 3, isMonths: true),
        "year": TimeUnit(size: 12, isMonths: true),
    ]

    package let size: Int
    package private(set) var isMonths: Bool = false

    /// The start of the unit that an instant lies in, in UTC. A day or more goes by the date as it is written, or as it is
    /// at `offset`. Nil before the year 0.
    package func start(of instant: Instant, atOffset offset: Int?) -> Instant? {
        let isDays = isMonths || size >= 86400
        let east = offset ?? (isDays ? instant.offset : 0)
        let clock = instant.seconds + east
        // 1970 began on a Thursday.
        let start = clock - (clock + 3 * 86400).flooredDivision(by: isMonths ? 86400 : size).remainder
        guard isMonths else { return Instant(seconds: isDays ? start : start - east) }
        let date = Instant(seconds: start).localDate
        guard date.year >= 0 else { return nil }
        return CivilDate(year: date.year, month: date.month - (date.month - 1) % size, day: 1).daysSince1970.map {
            Instant(seconds: $0 * 86400)
        }
    }
}

extension TimeUnit {
    /// By its usual name, with or without an `s`.
    package init?(_ name: Bytes) {
        let count = name.last == UInt8(ascii: "s") ? name.count - 1 : name.count
        guard (1...7).contains(count), case let word = name.word(at: 0) & (1 << UInt64(8 * count) - 1),
            let found = Self.byWord.firstIndex(where: { $0.word == word })
        else { return nil }
        self = Self.byWord[found].unit
    }

    private static let byWord: [(word: UInt64, unit: TimeUnit)] = named.map { (Bytes($0).word(at: 0), $1) }
}

/// A number that a date has as it is written.
package enum DatePart: String, Sendable {
    case year, month, day, hour, minute, weekday

    package func of(_ instant: Instant) -> Int {
        switch self {
        case .year: instant.localDate.year
        case .month: instant.localDate.month
        case .day: instant.localDate.day
        case .hour: instant.localTime / 3600
        case .minute: instant.localTime / 60 % 60
        case .weekday: instant.weekday
        }
    }
}
