/// The kind of keys that a collection has, and so the key that a new document gets.
package struct KeyStyle {
    package let key: LookupKey
    private var highest: Int?
    private var lastIsString: Bool = false
    private var hasNumbers: Bool = false
    private var hasOtherStrings: Bool = false
    private var hasOtherKinds: Bool = false
    /// Every key is a UUID with no lower-case letter, and one has an upper-case letter; nil until a letter is seen.
    private var isUppercase: Bool?

    /// The wrapper of the last key that has one.
    private var wrapper: Wrapper?

    init(key: LookupKey) {
        self.key = key
    }

    package mutating func note(_ key: Value) {
        let value = key.unwrapped
        if key.isObject, !value.isObject { wrapper = key.wrapper?.kind }
        if wrapper == .objectID, key.isObject {
            hasOtherStrings = true
        } else if let integer = value.numeral?.integer ?? (value.kind == .number ? value.wholeNumber : nil) {
            highest = max(highest ?? .min, integer)
            lastIsString = value.kind == .string
            hasNumbers = hasNumbers || !lastIsString
        } else if let text = value.text {
            hasOtherStrings = true
            guard isUppercase != false else { return }
            if !text.isUUID || text.contains(where: { $0.isLetter && !$0.isUppercase }) {
                isUppercase = false
            } else if text.contains(where: \.isUppercase) {
                isUppercase = true
            }
        } else {
            hasOtherKinds = true
        }
    }

    /// Whether the next key depends on this one being there.
    package func dependsOn(_ value: Value) -> Bool {
        hasOtherKinds || (highest != nil && (hasOtherStrings || value.wholeNumber == highest))
    }

    /// Nil where the keys are of a kind that docshell cannot continue.
    /// `firstFree` gives the first whole number after another that may be used.
    package mutating func next(firstFree: (Int) throws -> Int?) throws -> Value? {
        guard !hasOtherKinds, !(hasNumbers && hasOtherStrings), wrapper != .date else { return nil }
        if wrapper == .objectID { return wrapper?.wrap(Value(newObjectID())) }
        guard let highest, !hasOtherStrings else {
            let uuid = Value(isUppercase == true ? randomUUID().uppercased() : randomUUID())
            return wrapper?.wrap(uuid) ?? uuid
        }
        guard let next = try firstFree(highest) else { return nil }
        self.highest = next
        return try wrapper?.wrap(number: .integer(next)) ?? (lastIsString ? Value(String(next)) : .integer(next))
    }
}

/// As MongoDB makes them: the time in seconds, and then 64 bits that keep them apart.
package func newObjectID() -> String {
    let random = (0..<2).map { _ in Int(UInt32.random(in: 0 ... .max)) }
    return ([Instant.now.seconds] + random).map { $0.padded(to: 8, radix: 16) }.joined()
}

/// A version 4 UUID in lower case.
package func randomUUID() -> String {
    // Foundation's opens a device for each one, which doubles the time of a large insert.
    let (high, low) = (Int.random(in: 0..<1 << 60), Int.random(in: 0..<1 << 62))
    let parts: [(value: Int, digits: Int)] = [
        (high >> 28, 8), (high >> 12 & 0xFFFF, 4), (high & 0xFFF | 0x4000, 4), (low >> 48 | 0x8000, 4),
        (low & 0xFFFF_FFFF_FFFF, 12),
    ]
    return parts.map { $0.value.padded(to: $0.digits, radix: 16) }.joined(separator: "-")
}

extension Table {
    package func keyStyle(of key: LookupKey) throws -> KeyStyle {
        if let known = lookups.keyStyle, known.key == key { return known }
        var style = KeyStyle(key: key)
        if let telling = try tellingKeys(key) {
            for value in telling { style.note(value) }
            return style
        }
        try gather(fields: key.fields, only: key.topNames) { row, keys in
            // A member's name is always a string, and its `id` may show that the keys are numbers.
            let id = key == .memberName ? row.value["id"] : nil
            key.forEachValue(of: row) { name in
                keys.append(id.flatMap { $0.spelling == name.spelling ? $0 : nil } ?? name)
            }
        } take: { key, _ in
            style.note(key)
        }
        lookups.keyStyle = style
        return style
    }
}
