import DocCore

/// The source of a model's `decoder` and `encoder`, which know how its dates are stored.
struct SwiftCoders {
    /// Whether some dates are text, and whether some of those have a time.
    var hasTextDates: Bool = false
    var hasTimes: Bool = false
    /// The fields whose dates are seconds since 2001.
    var appleDates: [String] = []

    /// `access` is empty, or ends with a space.
    func lines(access: String) -> [String] {
        let decoder =
            [
                "let decoder = JSONDecoder()", "// JSON5 allows comments and trailing commas.",
                "decoder.allowsJSON5 = true",
            ]
            + (hasTextDates ? decoding : []) + ["return decoder"]
        let encoder =
            [
                "let encoder = JSONEncoder()",
                "encoder.outputFormatting = [.prettyPrinted, .sortedKeys, .withoutEscapingSlashes]",
            ]
            + (hasTextDates ? encoding : []) + ["return encoder"]
        return decoder.block("\(access)static var decoder: JSONDecoder") + [""]
            + encoder.block("\(access)static var encoder: JSONEncoder")
    }

    private var decoding: [String] {
        let numbers =
            "if let count = try? container.decode(Double.self) { return Date(timeIntervalSinceReferenceDate: count) }"
        let body =
            ["let container = try decoder.singleValueContainer()"] + (appleDates.isEmpty ? [] : [numbers])
            + Self.reading.parts(separatedBy: "\n")
        return ["// ISO 8601 with an optional time, fraction and offset; UTC if it has none."]
            + body.block("decoder.dateDecodingStrategy = .custom", parameters: "decoder")
    }

    private var encoding: [String] {
        let names = Set(appleDates).sorted().map(SwiftNames.literal).joined(separator: ", ")
        let numbers = ["return try container.encode(date.timeIntervalSinceReferenceDate)"].block(
            "if [\(names)].contains(encoder.codingPath.last { $0.intValue == nil }?.stringValue ?? \"\")")
        let body =
            ["var container = encoder.singleValueContainer()"] + (appleDates.isEmpty ? [] : numbers)
            + Self.writing.parts(separatedBy: "\n")
            + [hasTimes ? "try container.encode(day + time)" : "try container.encode(rest == 0 ? day : day + time)"]
        return ["// ISO 8601 in UTC, to the microsecond."]
            + body.block("encoder.dateEncodingStrategy = .custom", parameters: "date, encoder")
    }

    private static let reading: String = #"""
        let text = try container.decode(String.self)
        let zone = text.dropFirst(10).drop { !"+-ZzU".contains($0) }
        let parts = text[..<zone.startIndex].split { !$0.isNumber }
        let numbers = parts.prefix(6).compactMap { $0.count <= 4 ? Int($0) : nil } + [0, 0, 0]
        guard numbers.count >= 6, (1...12).contains(numbers[1]), (1...31).contains(numbers[2]) else {
            throw DecodingError.dataCorruptedError(in: container, debugDescription: "Not a date: \(text)")
        }
        // Calendar turns Julian before 1582, and ISO 8601 does not. These years start in March, 400 years early.
        let year = numbers[0] + (numbers[1] > 2 ? 400 : 399)
        let leapDays = year / 4 - year / 100 + year / 400
        let dayOfYear = ((numbers[1] + 9) % 12 * 153 + 2) / 5 + numbers[2]
        let days = year * 365 + leapDays + dayOfYear - 865_566
        let digits = zone.filter { $0.isNumber }
        let hours = Int(digits.prefix(2)) ?? 0
        let minutes = Int(digits.dropFirst(2).prefix(2)) ?? 0
        let offset = (hours * 3600 + minutes * 60) * (zone.first == "-" ? -1 : 1)
        let seconds = numbers[3] * 3600 + numbers[4] * 60 + numbers[5]
        let fraction = parts.count > 6 ? Double("0.\(parts[6])") ?? 0 : 0
        return Date(timeIntervalSince1970: Double(days * 86400 + seconds - offset) + fraction)
        """#

    private static let writing: String = #"""
        guard (-62_167_219_200..<253_402_300_800).contains(date.timeIntervalSince1970) else {
            throw EncodingError.invalidValue(date, .init(codingPath: encoder.codingPath, debugDescription: "Not in 0000 to 9999"))
        }
        let seconds = date.timeIntervalSince1970.rounded(.down)
        let micro = Int(seconds) * 1_000_000 + Int(((date.timeIntervalSince1970 - seconds) * 1e6).rounded())
        // The same years from March on, 400 years early, as the decoder has.
        let (days, rest) = (micro + 865_565 * 86_400_000_000).quotientAndRemainder(dividingBy: 86_400_000_000)
        func start(of year: Int) -> Int { year * 365 + year / 4 - year / 100 + year / 400 }
        var year = days / 365
        while start(of: year) > days { year -= 1 }
        let month = ((days - start(of: year)) * 5 + 2) / 153
        let dayOfMonth = days - start(of: year) - (month * 153 + 2) / 5 + 1
        let day = String(format: "%04d-%02d-%02d", year - (month < 10 ? 400 : 399), (month + 2) % 12 + 1, dayOfMonth)
        let (second, part) = rest.quotientAndRemainder(dividingBy: 1_000_000)
        let fraction = part == 0 ? "" : part % 1000 == 0 ? String(format: ".%03d", part / 1000) : String(format: ".%06d", part)
        let time = String(format: "T%02d:%02d:%02d", second / 3600, second / 60 % 60, second % 60) + fraction + "Z"
        """#
}

extension [String] {
    /// These lines, indented between braces.
    func block(_ head: String, parameters: String? = nil) -> [String] {
        [head + " {" + (parameters.map { " \($0) in" } ?? "")] + map { $0.isEmpty ? $0 : "    " + $0 } + ["}"]
    }
}
