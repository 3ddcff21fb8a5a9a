import DocCore

/// Stands in for the parts of a stored value that are missing, and notes which parts a type has read.
final class Understudy {
    private let draft: Draft?
    /// Whether it also stands in for what is there and does not decode.
    let takesMisfits: Bool
    private(set) var wasUsed: Bool = false
    /// By property, or by position.
    private(set) var parts: [String: Understudy] = [:]

    init(_ draft: Draft?, takesMisfits: Bool) {
        self.draft = draft
        self.takesMisfits = takesMisfits
    }

    func part(_ key: any CodingKey) -> Understudy {
        if let known = parts[key.stringValue] { return known }
        let own =
            draft?.isList == true
            ? draft?.parts.dropFirst(key.intValue ?? 0).first ?? draft?.parts.first : draft?[key.stringValue]
        let part = Understudy(own, takesMisfits: takesMisfits)
        parts[key.stringValue] = part
        return part
    }

    func standIn() -> Value? {
        wasUsed = draft != nil
        return draft?.value
    }
}
