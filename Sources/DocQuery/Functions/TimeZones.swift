import DocLibc

/// Looks zones up in the system's database, and remembers the answers.
final class TimeZones {
    typealias Zone = (offset: Int, name: String)

    private var known: [String: [Int: Zone]] = [:]

    static func fixed(_ offset: Int) -> Zone {
        let minutes = abs(offset) / 60
        return (
            offset, offset == 0 ? "UTC" : (offset < 0 ? "-" : "+") + (minutes / 60 * 100 + minutes % 60).padded(to: 4)
        )
    }

    func zone(_ name: String, at seconds: Int) throws -> Zone {
        if let offset = name == "UTC" ? 0 : Instant.offset(spelled: Bytes(name)) { return Self.fixed(offset) }
        if known[name] == nil { try Self.requireKnown(name) }
        let day = seconds.flooredDivision(by: 86400).quotient
        let (start, end) = (zone(name, onDay: day), zone(name, onDay: day + 1))
        return start == end ? start : Self.lookUp(name, at: seconds)
    }

    private func zone(_ name: String, onDay day: Int) -> Zone {
        if let zone = known[name]?[day] { return zone }
        let zone = Self.lookUp(name, at: day * 86400)
        known[name, default: [:]][day] = zone
        return zone
    }

    /// The C library takes an unknown zone for UTC without a word.
    private static func requireKnown(_ name: String) throws {
        let folder = Environment["TZDIR"] ?? "/usr/share/zoneinfo"
        let isPlain = !name.hasPrefix("/") && !name.includes(".")
        let file = isPlain ? try? OpenFile(path: Paths.join(folder, name)) : nil
        guard name != "local", (try? file?.bytes(0..<4))?.string != "TZif" else { return }
        throw Diagnostic(
            "there is no time zone \(Value(name).brief)",
            hint:
                #"write a name such as "Europe/Oslo" (from the tzdata package), an offset such as "+02:00", or "local""#
        )
    }

    private static func lookUp(_ name: String, at seconds: Int) -> Zone {
        var abbreviation = [CChar](repeating: 0, count: 16)
        let offset = dsh_zone_offset(name, Int64(seconds), &abbreviation)
        return (
            offset,
            String(decoding: abbreviation.prefix { $0 != 0 }.map { UInt8(truncatingIfNeeded: $0) }, as: UTF8.self)
        )
    }
}
