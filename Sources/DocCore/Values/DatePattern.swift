import DocBase

/// Reads a date by a `strptime` pattern. The C library's own reader skips some directives without a word, so
/// here each is either honoured or refused.
package struct DatePattern {
    /// The text does not have the pattern's form, or names no day.
    package struct Mismatch: Error {}

    private enum Part: Hashable {
        case year, century, shortYear, month, day, dayOfYear, weekday, hour, hourOfTwelve, afternoon, minute, second
        case nanoseconds, offset, epoch, isoYear, isoWeek, sundayWeek, mondayWeek
    }

    private static let months: [String] = [
        "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
        "december",
    ]
    private static let weekdays: [String] = [
        "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
    ]
    /// Those of RFC 2822. Other names stand for several zones.
    private static let zoneHours: [String: Int] = [
        "UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7,
        "PDT": -7, "PST": -8,
    ]
    private static let shorthands: [Unicode.Scalar: String] = [
        "F": "%Y-%m-%d", "T": "%H:%M:%S", "X": "%H:%M:%S", "R": "%H:%M", "r": "%I:%M:%S %p", "D": "%m/%d/%y",
        "x": "%m/%d/%y", "c": "%a %b %e %H:%M:%S %Y", "n": " ", "t": " ",
    ]

    private var text: ArraySlice<UInt8>
    private var parts: [Part: Int] = [:]

    /// Throws `Mismatch`, or a `Diagnostic` where more can be said.
    package static func instant(in text: Bytes, pattern: String) throws -> Instant {
        var reader = DatePattern(text: Array(text)[...])
        try reader.read(pattern)
        guard reader.text.allSatisfy(\.isWhitespace) else { throw Mismatch() }
        return try reader.instant()
    }

    /// Whether the pattern has a directive that says the text's own offset.
    package static func readsOffset(_ pattern: String) -> Bool {
        pattern.substituting("%%", with: "").parts(separatedBy: "%").dropFirst().contains { directive in
            directive.utf8.first { !$0.isDigit && !"-_^#:EO".utf8.contains($0) }.map("zZs".utf8.contains) == true
        }
    }

    private mutating func read(_ pattern: String) throws {
        var rest = Array(pattern.utf8)[...]
        while let byte = rest.popFirst() {
            if byte.isWhitespace {
                text = text.drop(while: \.isWhitespace)
            } else if byte != UInt8(ascii: "%") {
                guard text.popFirst() == byte else { throw Mismatch() }
            } else {
                // Flags and widths say how a part is written, and change nothing in reading it.
                rest = rest.drop { $0.isDigit || "-_^#:EO".utf8.contains($0) }
                try read(directive: Unicode.Scalar(rest.popFirst() ?? .space))
            }
        }
    }

    private mutating func read(directive: Unicode.Scalar) throws {
        switch directive {
        case "Y": try set(.year, fullYear(for: "%Y", otherwise: "%y"))
        case "G": try set(.isoYear, fullYear(for: "%G", otherwise: "%g"))
        case "y": try set(.shortYear, number(0...99))
        case "g": try set(.isoYear, Self.year(ending: number(0...99)))
        case "C": try set(.century, number(0...99))
        case "m": try set(.month, number(1...12))
        case "b", "B", "h": try set(.month, name(among: Self.months))
        case "d", "e": try set(.day, number(1...31))
        case "j": try set(.dayOfYear, number(1...366))
        case "a", "A": try set(.weekday, name(among: Self.weekdays))
        case "u": try set(.weekday, number(1...7))
        case "w": try set(.weekday, (number(0...6) + 6) % 7 + 1)
        case "V": try set(.isoWeek, number(1...53))
        case "U": try set(.sundayWeek, number(0...53))
        case "W": try set(.mondayWeek, number(0...53))
        case "H", "k": try set(.hour, number(0...23))
        case "I", "l": try set(.hourOfTwelve, number(1...12))
        case "p", "P": try set(.afternoon, name(among: ["am", "pm"]) - 1)
        case "M": try set(.minute, number(0...59))
        case "S": try set(.second, number(0...61))
        case "f": try set(.nanoseconds, fraction())
        case "s": try set(.epoch, (take(.minus) ? -1 : 1) * number(0...999_999_999_999))
        case "z": try set(.offset, offset())
        case "Z": try readZoneName()
        case "%": guard take(UInt8(ascii: "%")) else { throw Mismatch() }
        default:
            guard let longhand = Self.shorthands[directive] else {
                throw Diagnostic("`date` knows no directive `%\(directive)`", hint: "for a percent sign, write %%")
            }
            try read(longhand)
        }
    }

    // MARK: The parts

    private mutating func set(_ part: Part, _ value: Int) throws {
        guard parts.updateValue(value, forKey: part) ?? value == value else { throw Mismatch() }
    }

    private mutating func take(_ byte: UInt8) -> Bool {
        text.first == byte && text.popFirst() != nil
    }

    /// As many digits as keep it within the range.
    private mutating func number(_ range: ClosedRange<Int>) throws -> Int {
        text = text.drop { $0 == .space }
        var (value, count, width) = (0, 0, String(range.upperBound).utf8.count)
        while let digit = text.first, digit.isDigit, count < width, value * 10 <= range.upperBound {
            (value, count) = (value * 10 + Int(text.removeFirst() - .digitZero), count + 1)
        }
        guard count > 0, range.contains(value) else { throw Mismatch() }
        return value
    }

    private mutating func fullYear(for directive: String, otherwise short: String) throws -> Int {
        let digits = text.drop { $0 == .space }.prefix(while: \.isDigit)
        guard digits.count != 2 else {
            throw Diagnostic(
                "`\(directive)` is a year of four digits, and got \(String(decoding: digits, as: UTF8.self))",
                hint: "for two digits, write \(short)")
        }
        guard digits.count > 2 else { throw Mismatch() }
        return try number(0...9999)
    }

    private static func year(ending digits: Int) -> Int { digits + (digits < 69 ? 2000 : 1900) }

    /// A whole name or its first three letters, in any case. Counts from 1.
    private mutating func name(among names: [String]) throws -> Int {
        for (index, name) in names.enumerated() {
            for spelling in [name.utf8[...], name.utf8.prefix(3)]
            where text.lazy.map(\.lowercased).starts(with: spelling) {
                text.removeFirst(spelling.count)
                return index + 1
            }
        }
        throw Mismatch()
    }

    private mutating func fraction() -> Int {
        let digits = text.prefix(while: \.isDigit)
        text = text[digits.endIndex...]
        return (digits + repeatElement(.digitZero, count: 9)).prefix(9).reduce(0) { $0 * 10 + Int($1 - .digitZero) }
    }

    private mutating func offset() throws -> Int {
        text = text.drop(while: \.isWhitespace)
        for length in [6, 5, 3, 1] where length <= text.count {
            guard let offset = Instant.offset(spelled: Bytes(Array(text.prefix(length)))) else { continue }
            text.removeFirst(length)
            return offset
        }
        throw Mismatch()
    }

    private mutating func readZoneName() throws {
        let name = text.prefix(while: \.isLetter)
        text = text[name.endIndex...]
        guard let hours = Self.zoneHours[String(decoding: name, as: UTF8.self).uppercased()] else {
            guard parts[.offset] == nil || name.isEmpty else { return }
            throw Diagnostic(
                "`date` needs a zone's name that it knows, and got \(Value.string(Bytes(Array(name))).brief)",
                hint: #"put the offset in its place and read that with %z: replace(x, "CET", "+0100")"#)
        }
        // In `GMT+0200` the offset is what counts.
        if parts[.offset] == nil, text.first != .plus, text.first != .minus { parts[.offset] = hours * 3600 }
    }

    // MARK: Putting them together

    private func instant() throws -> Instant {
        let nanoseconds = parts[.nanoseconds] ?? 0
        if let seconds = parts[.epoch] { return Instant(seconds: seconds, nanoseconds: nanoseconds) }
        let time = try hour() * 3600 + (parts[.minute] ?? 0) * 60 + (parts[.second] ?? 0)
        return Instant(seconds: try days() * 86400 + time - (parts[.offset] ?? 0), nanoseconds: nanoseconds)
    }

    private func hour() throws -> Int {
        guard let isAfternoon = parts[.afternoon].map({ $0 == 1 }) else {
            guard parts[.hourOfTwelve] == nil else {
                throw Diagnostic(
                    "`%I` counts to 12, so the pattern needs `%p` too", hint: "for hours up to 23, write %H")
            }
            return parts[.hour] ?? 0
        }
        let hour = parts[.hourOfTwelve] ?? parts[.hour] ?? 0
        guard hour <= 12 || isAfternoon else { throw Mismatch() }
        return hour % 12 + (isAfternoon ? 12 : 0)
    }

    /// Since 1970. Parts that say the same thing twice must agree.
    private func days() throws -> Int {
        let shortYear = parts[.shortYear].map { digits in
            parts[.century].map { $0 * 100 + digits } ?? Self.year(ending: digits)
        }
        let written = parts[.year] ?? shortYear ?? parts[.century].map { $0 * 100 }
        guard (parts[.isoYear] == nil) == (parts[.isoWeek] == nil) || parts[.day] != nil else {
            throw Diagnostic("`%G` and `%V`, an ISO week's year and number, go together", hint: "write %G-W%V-%u")
        }
        let year = written ?? parts[.isoYear] ?? 1970
        let newYear = CivilDate(year: year, month: 1, day: 1).daysSince1970 ?? 0
        var candidates: [Int?] = []
        if let day = parts[.day] {
            candidates.append(CivilDate(year: year, month: parts[.month] ?? 1, day: day).daysSince1970)
        }
        if let day = parts[.dayOfYear] { candidates.append(newYear + day - 1) }
        if let isoYear = parts[.isoYear], let week = parts[.isoWeek], parts[.day] == nil {
            candidates.append(CivilDate.days(isoYear: isoYear, week: week, weekday: parts[.weekday] ?? 1))
        }
        for (part, firstDay) in [(Part.mondayWeek, 1), (.sundayWeek, 7)] where parts[.day] == nil {
            guard let week = parts[part] else { continue }
            let firstWeek = newYear + (firstDay - CivilDate.weekday(ofDay: newYear) + 7) % 7
            candidates.append(
                max(newYear, firstWeek + (week - 1) * 7 + ((parts[.weekday] ?? firstDay) - firstDay + 7) % 7))
        }
        let namesDay = !candidates.isEmpty
        if !namesDay { candidates = [CivilDate(year: year, month: parts[.month] ?? 1, day: 1).daysSince1970] }
        guard let days = candidates[0], candidates.allSatisfy({ $0 == days }),
            case let date = CivilDate(daysSince1970: days),
            date.month == parts[.month] ?? date.month, date.year == written ?? date.year
        else { throw Mismatch() }
        guard let weekday = parts[.weekday], weekday != CivilDate.weekday(ofDay: days) else { return days }
        guard namesDay else {
            throw Diagnostic("a day of the week says nothing without its week", hint: "add %G and %V, or the day's %d")
        }
        // With no year, any weekday may be right.
        guard written == nil else { throw Mismatch() }
        return days
    }
}

extension CivilDate {
    /// Monday is 1.
    package static func weekday(ofDay days: Int) -> Int { (days + 3).flooredDivision(by: 7).remainder + 1 }

    /// Since 1970; nil for a week 53 that the year lacks.
    fileprivate static func days(isoYear: Int, week: Int, weekday: Int) -> Int? {
        guard let fourth = CivilDate(year: isoYear, month: 1, day: 4).daysSince1970 else { return nil }
        let monday = fourth - Self.weekday(ofDay: fourth) + 1 + (week - 1) * 7
        return CivilDate(daysSince1970: monday + 3).year == isoYear ? monday + weekday - 1 : nil
    }
}
