/// One zone of the system's database, in the format of RFC 8536.
///
/// The C library reads these only for the zone that `TZ` names, and setting that would change the time of day
/// for every thread of an app.
struct ZoneRules {
    private var transitions: [(seconds: Int, zone: TimeZones.Zone)] = []
    private let first: TimeZones.Zone
    /// For the time after the last transition.
    private let yearly: YearlyRule?

    /// Nil unless it is a whole file of version 2 or later.
    init?(_ file: Bytes) {
        func number(at offset: Int, size: Int) -> Int {
            let bytes = file.dropFirst(max(0, offset)).prefix(size)
            return bytes.dropFirst().reduce(Int(Int8(bitPattern: bytes.first ?? 0))) { $0 &<< 8 | Int($1) }
        }
        func counts(after header: Int) -> [Int] { (0..<6).map { max(0, number(at: header + 20 + $0 * 4, size: 4)) } }
        func size(_ counts: [Int], timeSize: Int) -> Int {
            44 + zip(counts, [1, 1, timeSize + 4, timeSize + 1, 6, 1]).reduce(0) { $0 + $1.0 * $1.1 }
        }
        guard file.hasPrefix(Bytes("TZif")) else { return nil }
        // The data comes twice, the second time with 64-bit times.
        let header = size(counts(after: 0), timeSize: 4)
        let counts = counts(after: header)
        let (times, end) = (header + 44, header + size(counts, timeSize: 8))
        guard end <= file.count, counts[4] > 0 else { return nil }
        let types = times + counts[3] * 9
        let zones = (0..<counts[4]).map { index -> TimeZones.Zone in
            let name = file.dropFirst(types + counts[4] * 6 + Int(file[types + index * 6 + 5])).prefix { $0 != 0 }
            return (number(at: types + index * 6, size: 4), String(decoding: name, as: UTF8.self))
        }
        first = zones[0]
        transitions = (0..<counts[3]).map {
            (number(at: times + $0 * 8, size: 8), zones[min(Int(file[times + counts[3] * 8 + $0]), zones.count - 1)])
        }
        yearly = YearlyRule(file.slice(end..<file.count).string.trimmed)
    }

    func zone(at seconds: Int) -> TimeZones.Zone {
        if let yearly, seconds >= transitions.last?.seconds ?? .min { return yearly.zone(at: seconds) }
        return transitions.last { $0.seconds <= seconds }?.zone ?? first
    }
}

/// Such as `CET-1CEST,M3.5.0,M10.5.0/3`. The database's own rules all name days in that form.
private struct YearlyRule {
    private typealias Change = (month: Int, week: Int, weekday: Int, time: Int)

    private let standard: TimeZones.Zone
    private var summer: (zone: TimeZones.Zone, start: Change, end: Change)?

    init?(_ text: String) {
        let parts = text.parts(separatedBy: ",")
        var rest = parts[0][...]
        func readZone(offset fallback: Int?) -> TimeZones.Zone? {
            let isQuoted = rest.first == "<"
            let name = isQuoted ? rest.dropFirst().prefix { $0 != ">" } : rest.prefix(while: \.isLetter)
            rest = rest[name.endIndex...].dropFirst(isQuoted ? 1 : 0)
            let west = rest.prefix { $0.isNumber || "+-:".contains($0) }
            rest = rest[west.endIndex...]
            return (Self.seconds(in: west).map(-) ?? fallback).map { ($0, String(name)) }
        }
        guard let standard = readZone(offset: nil) else { return nil }
        self.standard = standard
        guard parts.count > 1 else { return }
        guard parts.count == 3, let zone = readZone(offset: standard.offset + 3600), let start = Self.change(parts[1]),
            let end = Self.change(parts[2])
        else { return nil }
        summer = (zone, start, end)
    }

    /// From `[-]h[:mm[:ss]]`.
    private static func seconds(in text: Substring) -> Int? {
        let numbers = text.split(separator: ":").compactMap { Int16($0).map { abs(Int($0)) } }
        return numbers.isEmpty
            ? nil : zip(numbers, [3600, 60, 1]).reduce(0) { $0 + $1.0 * $1.1 } * (text.first == "-" ? -1 : 1)
    }

    private static func change(_ text: String) -> Change? {
        let parts = text.split(separator: "/")
        guard text.first == "M", case let day = parts[0].dropFirst().split(separator: ".").compactMap({ UInt8($0) }),
            day.count == 3
        else { return nil }
        return (Int(day[0]), Int(day[1]), Int(day[2]), parts.dropFirst().first.flatMap(seconds) ?? 7200)
    }

    func zone(at seconds: Int) -> TimeZones.Zone {
        guard let summer else { return standard }
        let year = CivilDate(daysSince1970: (seconds + standard.offset).flooredDivision(by: 86400).quotient).year
        func localTime(of change: Change) -> Int {
            let first = CivilDate(year: year, month: change.month, day: 1).daysSince1970 ?? 0
            let day = first + (change.weekday - CivilDate.weekday(ofDay: first) + 7) % 7 + (change.week - 1) * 7
            // Week 5 is the last, which may be the fourth.
            return (CivilDate(daysSince1970: day).month == change.month ? day : day - 7) * 86400 + change.time
        }
        let (start, end) = (
            localTime(of: summer.start) - standard.offset, localTime(of: summer.end) - summer.zone.offset
        )
        let isSummer = start < end ? (start..<end).contains(seconds) : !(end..<start).contains(seconds)
        return isSummer ? summer.zone : standard
    }
}
