/// A time of day or a duration, such as `9:05`, `10:00:00.5` or `9:05 PM`.
package struct ClockTime {
    package static let type: OrdinalType = .named("a time") { ClockTime($0.trimmed)?.key }

    package let hasSeconds: Bool
    /// Whether such times are in order as text, as they are with two digits for the hour.
    package let sortsAsText: Bool
    private let seconds: Int
    private let fraction: Bytes

    package init?(_ text: Bytes) {
        guard text.count <= 24, text.first?.isDigit == true, text.contains(.colon) else { return nil }
        let half = String(decoding: text.suffix(2), as: UTF8.self).lowercased()
        let hasHalf = half == "am" || half == "pm"
        let clock = text.slice(0..<text.count - (hasHalf ? 2 : 0)).trimmed
        let point = clock.firstIndex(of: .dot) ?? clock.count
        let parts = clock.slice(0..<point).parts(separatedBy: Bytes(":"))
        fraction = clock.slice(point..<clock.count)
        guard (2...3).contains(parts.count), (1...3).contains(parts[0].count), fraction.count != 1,
            fraction.dropFirst().allSatisfy(\.isDigit), parts.joined().allSatisfy(\.isDigit),
            parts.dropFirst().allSatisfy({ $0.count == 2 && $0[0] < UInt8(ascii: "6") }),
            case let numbers = parts.compactMap({ Int($0.string) }), !hasHalf || (1...12).contains(numbers[0])
        else { return nil }
        let hours = hasHalf ? numbers[0] % 12 + (half == "pm" ? 12 : 0) : numbers[0]
        (hasSeconds, sortsAsText) = (parts.count == 3, parts[0].count == 2 && !hasHalf)
        // With a fraction, two parts are minutes and seconds.
        seconds =
            !hasSeconds && !fraction.isEmpty
            ? hours * 60 + numbers[1] : hours * 3600 + numbers[1] * 60 + (hasSeconds ? numbers[2] : 0)
    }

    private var key: Bytes { Bytes(String(seconds) + fraction.string) }
}
