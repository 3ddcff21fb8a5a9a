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
        if text.count == 3, text.elementsEqual("UTC".utf8) || text.elementsEqual("GMT".utf8) { return 0 }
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
        var (day, moved) = (date.day, self)
        while day > 28, CivilDate(year: year, month: month + 1, day: day).daysSince1970 == nil { day -= 1 }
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

    /// As text in the form and offset that it was written in, as far as those can hold it.
    package var value: Value {
        let (date, time) = (localDate, localTime)
        return .string(
            Bytes(capacity: 64) { start in
                var text = DigitWriter(start: start)
                text.add(date.year, width: 4)
                text.add(date.month, after: .minus)
                text.add(date.day, after: .minus)
                guard hasTime || time != 0 || nanoseconds != 0 else { return text.count }
                text.add(time / 3600, after: UInt8(ascii: "T"))
                text.add(time / 60 % 60, after: .colon)
                text.add(time % 60, after: .colon)
                if nanoseconds != 0 {
                    text.add(nanoseconds, width: 9, after: .dot)
                    text.count -= nanoseconds % 1_000_000 == 0 ? 6 : nanoseconds % 1000 == 0 ? 3 : 0
                }
                if offset != 0 {
                    text.add(abs(offset) / 3600, after: offset < 0 ? .minus : .plus)
                    text.add(abs(offset) / 60 % 60, after: .colon)
                } else if hasOffset || !hasTime {
                    text.add(byte: UInt8(ascii: "Z"))
                }
                return text.count
            })
    }

    /// By a `strftime` pattern, at an offset. Nil unless the pattern has only the usual numbers, and so needs no C library.
    package func formatted(byNumbersIn pattern: Bytes, offset: Int) -> Bytes? {
        let clock = Instant(seconds: seconds + offset)
        let (date, time) = (clock.localDate, clock.localTime)
        guard (1000...9999).contains(date.year), pattern.count < 256 else { return nil }
        var isKnown = true
        let result = Bytes(capacity: pattern.count * 2) { start in
            var (text, index) = (DigitWriter(start: start), 0)
            while index < pattern.count, isKnown {
                defer { index += 1 }
                guard pattern[index] == UInt8(ascii: "%") else {
                    text.add(byte: pattern[index])
                    isKnown = pattern[index] != 0
                    continue
                }
                index += 1
                switch index < pattern.count ? Unicode.Scalar(pattern[index]) : " " {
                case "Y": text.add(date.year, width: 4)
                case "m": text.add(date.month)
                case "d": text.add(date.day)
                case "H": text.add(time / 3600)
                case "M": text.add(time / 60 % 60)
                case "S": text.add(time % 60)
                default: isKnown = false
                }
            }
            return text.count
        }
        return isKnown ? result : nil
    }
}

/// Writes into memory that has the room.
private struct DigitWriter {
    let start: UnsafeMutablePointer<UInt8>
    var count: Int = 0

    mutating func add(byte: UInt8) { (start[count], count) = (byte, count &+ 1) }

    /// With at least that many digits.
    mutating func add(_ number: Int, width: Int = 2, after mark: UInt8? = nil) {
        if let mark { add(byte: mark) }
        if number < 0 { add(byte: .minus) }
        if width == 2, (0..<100).contains(number) {
            add(byte: .digitZero &+ UInt8(truncatingIfNeeded: number / 10))
            return add(byte: .digitZero &+ UInt8(truncatingIfNeeded: number % 10))
        }
        var rest = UInt64(number.magnitude)
        let length = max(width, rest.digitCount)
        for index in (count..<count &+ length).reversed() {
            (start[index], rest) = (.digitZero &+ UInt8(truncatingIfNeeded: rest % 10), rest / 10)
        }
        count &+= length
    }
}

/// A day of the Gregorian calendar.
package struct CivilDate {
    package let year: Int
    package let month: Int
    package let day: Int

    init(year: Int, month: Int, day: Int) {
        self.year = year
        self.month = month
        self.day = day
    }

    init(daysSince1970 days: Int) {
        var year = 1970 + (days * 400).flooredDivision(by: 146_097).quotient + 1
        while Self.firstDay(ofYear: year) > days { year -= 1 }
        let dayOfYear = days - Self.firstDay(ofYear: year)
        var month = 12
        while Self.daysBefore(month: month, of: year) > dayOfYear { month -= 1 }
        self.init(year: year, month: month, day: dayOfYear - Self.daysBefore(month: month, of: year) + 1)
    }

    /// Nil if there is no such day.
    var daysSince1970: Int? {
        guard month >= 1, month <= 12, day >= 1 else { return nil }
        let dayOfYear = Self.daysBefore(month: month, of: year) + day - 1
        guard dayOfYear < Self.daysBefore(month: month + 1, of: year) else { return nil }
        return Self.firstDay(ofYear: year) + dayOfYear
    }

    private static func firstDay(ofYear year: Int) -> Int {
        // Counted from 400 years earlier, so that the divisions see no negative number.
        let years = year + 399
        return years * 365 + years / 4 - years / 100 + years / 400 - 865_259
    }

    private static func daysBefore(month: Int, of year: Int) -> Int {
        guard month > 2 else { return (month - 1) * 31 }
        let isLeap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
        return (367 * month - 362) / 12 - (isLeap ? 1 : 2)
    }
}

extension Int {
    /// Division by a positive number that rounds down, so that the remainder is never negative.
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
