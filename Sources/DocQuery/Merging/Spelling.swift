import DocCore

/// Spells a new value as the values around it are spelled, as far as that loses nothing.
extension Draft {
    /// `examples` are the stored values at its place, the nearest first. `stored` is the one that it replaces.
    func spelled(like examples: [Value], replacing stored: Value?) -> Value {
        switch form {
        case .uuid:
            guard
                let example = examples.first(where: {
                    $0.unwrapped.text.map { $0.isUUID && $0.contains(where: \.isLetter) } == true
                })
            else { return scalar }
            let isUppercase = example.unwrapped.plainText.contains(where: \.isUppercase)
            return isUppercase ? scalar : .string(scalar.plainText.lowercased)
        case .date where scalar.kind == .string:
            let dates = examples.filter { Instant($0) != nil }
            guard let instant = Instant(scalar), let nearest = dates.first else { return scalar }
            if nearest.isObject { return Wrapper.date.wrap(scalar) }
            let isShared = Set(dates.map { Instant($0)?.offset }).count == 1
            return Value(
                Self.text(
                    of: instant, like: nearest.plainText.string,
                    keepsOffset: isShared || stored.flatMap(Instant.init) != nil))
        case .fraction:
            let (counts, own) = (Set(examples.filter { $0.kind == .number }.map(Self.places)), Self.places(of: scalar))
            guard counts.count == 1, let wanted = counts.first ?? nil, let own, own < wanted, wanted <= 8 else {
                return scalar
            }
            return .number(
                Bytes(scalar.json.string + (own == 0 ? "." : "") + String(repeating: "0", count: wanted - own)))
        default:
            return scalar.text?.isObjectID == true && examples.first?["$oid"] != nil
                ? Wrapper.objectID.wrap(scalar) : scalar
        }
    }

    /// After the point; nil for a number with an exponent.
    private static func places(of number: Value) -> Int? {
        guard case let digits = number.json, !digits.contains(where: \.isLetter) else { return nil }
        return digits.firstIndex(of: .dot).map { digits.count - $0 - 1 } ?? 0
    }

    private static func text(of instant: Instant, like example: String, keepsOffset: Bool) -> String {
        let offset = Instant(Bytes(example))?.offset ?? 0
        let zone =
            offset == 0 || keepsOffset ? String(example.dropFirst(16).drop { $0.isNumber || ":.,".contains($0) }) : "Z"
        let local = Instant(seconds: instant.seconds + (keepsOffset ? offset : 0), nanoseconds: instant.nanoseconds)
        guard Instant.range.contains(local.seconds), case let plain = local.utcText.dropLast() else {
            return instant.utcText
        }
        guard example.count > 10 else {
            return plain.hasSuffix("T00:00:00") ? String(plain.prefix(10)) : instant.utcText
        }
        let places =
            ".,".contains(example.dropFirst(19).first ?? " ")
            ? example.dropFirst(20).prefix(while: \.isNumber).count : 0
        let digits = plain.dropFirst(20) + String(repeating: "0", count: max(0, places - plain.dropFirst(20).count))
        let time = plain.dropFirst(11).prefix(8) + (digits.isEmpty ? "" : "." + digits)
        return plain.prefix(10) + example.dropFirst(10).prefix(1) + time + zone
    }

    /// Whether a stored value is this one, however it is spelled.
    func isSameScalar(as stored: Value, rules: CodingRules) -> Bool {
        switch form {
        case .uuid: Equality.loose.holds(stored, scalar)
        case .date:
            rules.dates.date(from: stored).flatMap(rules.dates.value).map { Equality.exact.holds($0, scalar) } == true
        default: Equality.exact.holds(stored["$oid"] ?? stored, scalar)
        }
    }
}
