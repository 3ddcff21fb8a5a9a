import DocCore

/// Stands in for the parts of a stored value that are missing, and notes which parts a type has read.
final class DecodingFallback {
    enum Role {
        /// For what is needed and is missing, or does not decode.
        case misfits
        /// For what is needed and is missing.
        case defaults
    }

    private let draft: Draft?
    let role: Role
    private(set) var wasUsed: Bool = false
    /// By property, or by position.
    private(set) var parts: [String: DecodingFallback] = [:]

    /// Those of the containers that it has been read through.
    var keyTypes: [any CodingKey.Type] = []
    /// The stored value here has not decoded.
    var hasFailed: Bool = false
    /// What an element of a list was decoded as.
    var model: (any Encodable)?

    /// Whether it has stood in for nothing here, at any depth.
    var isIdle: Bool { !wasUsed && parts.values.allSatisfy(\.isIdle) }

    init(_ draft: Draft?, for role: Role) {
        self.draft = draft
        self.role = role
    }

    func part(_ key: any CodingKey) -> DecodingFallback {
        if let known = parts[key.stringValue] { return known }
        // The elements of a default list are no defaults for other elements.
        let element = role == .defaults ? nil : draft?.parts.dropFirst(key.intValue ?? 0).first ?? draft?.parts.first
        let part = DecodingFallback(draft?.isList == true ? element : draft?[key.stringValue], for: role)
        parts[key.stringValue] = part
        return part
    }

    /// Tries a part with no stand-ins, as a type that skips misfits would take those for real. Nil if that fails, or if it has none anyway.
    func withoutStandIns<Item>(at key: any CodingKey, _ decode: () throws -> Item) -> Item? {
        guard role == .misfits, draft != nil, case let usual = part(key), usual.draft?.parts.isEmpty == false else {
            return nil
        }
        parts[key.stringValue] = DecodingFallback(nil, for: role)
        if let item = try? decode() as Item { return .some(item) }
        parts[key.stringValue] = usual
        return nil
    }

    /// Whether it stands in for a property with nil, so that whatever is stored there need not decode.
    func leavesOut(_ key: any CodingKey) -> Bool {
        guard role == .misfits, let draft,
            draft.nilProperties.contains(key.stringValue) || draft[key.stringValue]?.value.isNull == true
        else { return false }
        part(key).wasUsed = true
        return true
    }

    func standIn() -> Value? {
        wasUsed = draft != nil
        return draft?.value
    }
}
