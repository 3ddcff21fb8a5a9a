import DocBase
import DocLibc

/// Looks zones up in the system's database, and remembers them.
package final class TimeZones {
    package typealias Zone = (offset: Int, name: String)

    private var known: [String: ZoneRules] = [:]

    package init() {}

    package static func fixed(_ offset: Int) -> Zone {
        let minutes = abs(offset) / 60
        return (
            offset, offset == 0 ? "UTC" : (offset < 0 ? "-" : "+") + (minutes / 60 * 100 + minutes % 60).padded(to: 4)
        )
    }

    package func zone(_ name: String, at seconds: Int) throws -> Zone {
        if name != "GMT", let offset = Instant.offset(spelled: Bytes(name)) { return Self.fixed(offset) }
        guard name != "local" else {
            var offset = 0
            let abbreviation = withUnsafeTemporaryAllocation(of: CChar.self, capacity: 16) { buffer in
                guard let text = buffer.baseAddress else { return "" }
                offset = dsh_local_offset(Int64(seconds), text)
                return String(cString: text)
            }
            return (offset, abbreviation)
        }
        if known[name] == nil { known[name] = try Self.rules(named: name) }
        return known[name]?.zone(at: seconds) ?? Self.fixed(0)
    }

    package func offset(of name: Bytes, at seconds: Int) throws -> Int {
        try Instant.offset(spelled: name) ?? zone(name.string, at: seconds).offset
    }

    /// The instant at which a zone's clocks show a time, given as if in UTC. Of a time that occurs twice it is the first,
    /// and one that the clocks skip counts as if they had not moved yet.
    package func instant(showing clock: Int, in name: String) throws -> Int {
        let offsets = try [clock - 86400, clock + 86400].map { try zone(name, at: $0).offset }
        return try clock - (offsets.first { try zone(name, at: clock - $0).offset == $0 } ?? offsets[0])
    }

    static func rules(named name: String) throws -> ZoneRules {
        let folder = Environment["TZDIR"] ?? "/usr/share/zoneinfo"
        let isPlain = !name.hasPrefix("/") && !name.includes(".")
        let file = isPlain ? try? OpenFile(path: Paths.join(folder, name)) : nil
        if let file, let rules = (try? file.bytes(0..<min(file.count, 1 << 20))).flatMap(ZoneRules.init) {
            return rules
        }
        throw Diagnostic(
            "there is no time zone \(Value(name).brief)",
            hint:
                #"write a name such as "Europe/Oslo" (from the tzdata package), an offset such as "+02:00", or "local""#
        )
    }
}
