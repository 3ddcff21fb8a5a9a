import DocBase

/// A moment, with the offset that it was written in.
package struct Instant {
    /// Since 1970, in UTC.
    package var seconds: Int
    package var nanoseconds: Int = 0
    /// Seconds east of UTC.
    package var offset: Int = 0
    /// What the text spelled out.
    private(set) var hasTime: Bool = true
    package private(set) var hasOffset: Bool = true

    /// The years 0000 to 9999.
    package static let range: ClosedRange<Int> = -62_167_219_200...253_402_300_799
    private static let mongoDate: Bytes = Bytes("$date")

    package init(seconds: Int, nanoseconds: Int = 0) {
        self.seconds = seconds
        self.nanoseconds = nanoseconds
    }

    package static var now: Instant { Instant(seconds: Clock.nanosecondsSince1970 / 1_000_000_000) }

    /// From ISO 8601 text or MongoDB's `{"$date": …}`.
    package init?(_ value: Value) {
        if let text = value.text {
            self.init(text)
            return
        }
        guard let inner = value.member(Self.mongoDate) else { return nil }
        if let text = inner.text {
            self.init(text)
            return
        }
        guard let milliseconds = (inner["$numberLong"] ?? inner).wholeNumber else { return nil }
        let (seconds, rest) = milliseconds.flooredDivision(by: 1000)
        guard Self.range.contains(seconds) else { return nil }
        self.init(seconds: seconds, nanoseconds: rest * 1_000_000)
    }

    /// From `2014-07-05`, with an optional time, fraction and offset.
    package init?(_ text: Bytes) {
        guard text.hasDateOutline,
            let century = text.twoDigits(at: 0), let year = text.twoDigits(at: 2),
            let month = text.twoDigits(at: 5), let day = text.twoDigits(at: 8),
            let days = CivilDate(year: century * 100 + year, month: month, day: day).daysSince1970
        else { return nil }
        seconds = days * 86400
        hasTime = text.count > 10
        hasOffset = false
        guard !hasTime || readTime(text) else { return nil }
    }

    /// From `2015` or `2015-06`: the start of that year or month.
    package init?(startOf period: Bytes) {
        guard period.count == 4 || period.count == 7 else { return nil }
        self.init(Bytes(period.string + (period.count == 4 ? "-01-01" : "-01")))
    }

    private mutating func readTime(_ text: Bytes) -> Bool {
        guard text.count >= 16, text[10].lowercased == UInt8(ascii: "t") || text[10] == .space, text[13] == .colon,
            let hour = text.twoDigits(at: 11), let minute = text.twoDigits(at: 14), hour < 24, minute < 60
        else { return false }
        seconds += hour * 3600 + minute * 60
        var index = 16
        if index < text.count, text[index] == .colon {
            guard let second = text.twoDigits(at: 17), second <= 60 else { return false }
            seconds += second
            index = 19
            if index + 1 < text.count, text[index] == .dot || text[index] == .comma, text[index + 1].isDigit {
                var scale = 100_000_000
                index += 1
                while index < text.count, text[index].isDigit {
                    nanoseconds += Int(text[index] - .digitZero) * scale
                    scale /= 10
                    index += 1
                }
            }
        }
        if index == text.count { return true }
        // Swift and Ruby put a space before the offset.
        if text[index] == .space { index += 1 }
        guard let east = Self.offset(spelled: text.slice(index..<text.count)) else { return false }
        offset = east
        seconds -= east
        hasOffset = true
        return true
    }

    /// From `Z`, `UTC`, `GMT`, `+02`, `+0200` or `+02:00`.
    package static func offset(spelled text: Bytes) -> Int? {
        if text.count == 3, text[0].isLetter {
            return text.elementsEqual("UTC".utf8) || text.elementsEqual("GMT".utf8) ? 0 : nil
        }
        if text.count == 1 { return text[0].lowercased == UInt8(ascii: "z") ? 0 : nil }
        guard text.count >= 3, text[0] == .plus || text[0] == .minus, let hours = text.twoDigits(at: 1), hours < 24
        else { return nil }
        let hasMinutes = text.count == 5 || (text.count == 6 && text[3] == .colon)
        guard let minutes = text.count == 3 ? 0 : hasMinutes ? text.twoDigits(at: text.count - 2) : nil, minutes < 60
        else { return nil }
        return (hours * 3600 + minutes * 60) * (text[0] == .minus ? -1 : 1)
    }

    package func compare(to other: Instant) -> Int {
        seconds != other.seconds ? seconds - other.seconds : nanoseconds - other.nanoseconds
    }

    /// The date as it was written.
    package var localDate: CivilDate {
        CivilDate(daysSince1970: (seconds + offset).flooredDivision(by: 86400).quotient)
    }

    /// The seconds since midnight, as it was written.
    package var localTime: Int { (seconds + offset).flooredDivision(by: 86400).remainder }

    /// As it was written, from 1 for Monday.
    package var weekday: Int {
        ((seconds + offset).flooredDivision(by: 86400).quotient + 3).flooredDivision(by: 7).remainder + 1
    }

    /// On the same day of the month as it was written, or on the month's last. Nil far outside the known years.
    package func shifted(months: Int) -> Instant? {
        guard months.magnitude < 1_000_000 else { return nil }
        let date = localDate
        let (year, month) = (date.year * 12 + date.month - 1 + months).flooredDivision(by: 12)
        let day = min(date.day, CivilDate(year: year, month: month + 1, day: 1).monthLength)
        var moved = self
        guard year >= 0, let days = CivilDate(year: year, month: month + 1, day: day).daysSince1970 else { return nil }
        moved.seconds = days * 86400 + localTime - offset
        return moved
    }

    /// The same time on the clock, in UTC.
    package var clockInUTC: Instant { Instant(seconds: seconds + offset, nanoseconds: nanoseconds) }

    /// Such as `2014-07-05T05:25:04Z`, with a fraction only if there is one.
    package var utcText: String { utcValue.plainText.string }
    package var utcValue: Value { Instant(seconds: seconds, nanoseconds: nanoseconds).value }
    package var text: String { value.plainText.string }

    /// What its text reads as: a bare date that has been moved by hours has a time from then on.
    var asWritten: Instant {
        var instant = self
        if !hasTime, localTime != 0 || nanoseconds != 0 { (instant.hasTime, instant.hasOffset) = (true, true) }
        return instant
    }
}

extension Int {
    /// Division by a positive number that rounds down, so that the remainder is never negative.
    @inline(__always)
    package func flooredDivision(by divisor: Int) -> (quotient: Int, remainder: Int) {
        let (quotient, remainder) = quotientAndRemainder(dividingBy: divisor)
        return remainder < 0 ? (quotient - 1, remainder + divisor) : (quotient, remainder)
    }
}

extension Bytes {
    @inline(__always)
    fileprivate func twoDigits(at index: Int) -> Int? {
        guard index + 1 < count, self[index].isDigit, self[index + 1].isDigit else { return nil }
        return Int(self[index] &- .digitZero) &* 10 &+ Int(self[index + 1] &- .digitZero)
    }
}
