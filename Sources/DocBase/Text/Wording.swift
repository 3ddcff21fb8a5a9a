extension String {
    /// At most that many code points, ending with an ellipsis where some were cut.
    package func clipped(to limit: Int) -> String {
        let kept = unicodeScalars.prefix(limit)
        return kept.endIndex == unicodeScalars.endIndex ? self : String(kept) + "…"
    }

    func clippedAtStart(to limit: Int) -> String {
        let kept = unicodeScalars.suffix(limit)
        return kept.startIndex == unicodeScalars.startIndex ? self : "…" + String(kept)
    }

    /// The parts between occurrences of an ASCII character, empty ones included.
    package func parts(separatedBy separator: Unicode.Scalar) -> [String] {
        var (text, parts) = (self, [String]())
        text.withUTF8 { bytes in
            var start = 0
            for end in 0...bytes.count where end == bytes.count || bytes[end] == UInt8(ascii: separator) {
                parts.append(String(decoding: UnsafeBufferPointer(rebasing: bytes[start..<end]), as: UTF8.self))
                start = end + 1
            }
        }
        return parts
    }

    package var trimmed: String {
        var scalars = unicodeScalars.drop { $0.properties.isWhitespace }
        while scalars.last?.properties.isWhitespace == true { scalars.removeLast() }
        return String(scalars)
    }

    /// The candidate that this is most likely a misspelling of, if any is close.
    package func nearest(among candidates: some Sequence<String>) -> String? {
        let wanted = Array(lowercased().utf8.filter { $0 != .underscore && $0 != .space })
        guard wanted.count <= 200 else { return nil }
        var best: (name: String, distance: Int)?
        for candidate in candidates where candidate != self && candidate.utf8.count <= 200 {
            let other = Array(candidate.lowercased().utf8.filter { $0 != .underscore && $0 != .space })
            let allowed = Swift.min(3, Swift.max(wanted.count, other.count) / 3)
            guard abs(other.count - wanted.count) <= allowed else { continue }
            let distance = editDistance(wanted, other)
            if distance <= allowed, distance < best?.distance ?? .max { best = (candidate, distance) }
        }
        return best?.name
    }
}

/// Insertions, deletions, replacements and swaps of neighbours.
private func editDistance(_ left: [UInt8], _ right: [UInt8]) -> Int {
    var twoAbove: [Int] = []
    var above = Array(0...right.count)
    for (row, byte) in left.enumerated() {
        var current = [row + 1]
        for (column, other) in right.enumerated() {
            var cost = min(above[column + 1] + 1, current[column] + 1, above[column] + (byte == other ? 0 : 1))
            if row > 0, column > 0, byte == right[column - 1], left[row - 1] == other {
                cost = min(cost, twoAbove[column - 1] + 1)
            }
            current.append(cost)
        }
        (twoAbove, above) = (above, current)
    }
    return above[right.count]
}

extension Int {
    /// With commas between thousands.
    package var grouped: String {
        var text = ""
        let digits = String(magnitude)
        for (index, digit) in digits.enumerated() {
            if index > 0, (digits.count - index) % 3 == 0 { text.append(",") }
            text.append(digit)
        }
        return self < 0 ? "-" + text : text
    }

    /// Such as `1 document` or `2,000 documents`.
    package func counted(_ noun: String) -> String {
        "\(grouped) \(self == 1 ? noun : Inflection.plural(of: noun))"
    }

    /// A count of bytes, such as `1.5 MB`.
    package var byteSize: String {
        for (unit, size) in [("GB", 1_000_000_000), ("MB", 1_000_000), ("kB", 1000)] where self >= size {
            return "\(self / size).\(self % size / (size / 10)) \(unit)"
        }
        return "\(self) B"
    }

    package func padded(to width: Int, radix: Int = 10) -> String {
        let digits = String(self, radix: radix)
        return String(repeating: "0", count: Swift.max(0, width - digits.utf8.count)) + digits
    }
}

extension [String] {
    /// The library's own is not specialised, and its first call searches all the program's conformances.
    package func joined(separator: String = "") -> String {
        var text = first ?? ""
        for part in dropFirst() {
            text += separator
            text += part
        }
        return text
    }

    /// Such as `a, b and c`; a long list is cut.
    package func listed(_ conjunction: String = "and", limit: Int = 12) -> String {
        if count > limit {
            return Array(prefix(limit)).joined(separator: ", ") + " and \((count - limit).grouped) more"
        }
        guard let last, count > 1 else { return first ?? "" }
        return Array(dropLast()).joined(separator: ", ") + " \(conjunction) \(last)"
    }
}
