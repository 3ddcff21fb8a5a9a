import DocCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension CodingRules {
    func draft(of item: some Encodable) throws -> Draft {
        let encoder = ValueEncoder(into: Draft(), rules: self, codingPath: [])
        try encoder.write(item)
        return encoder.draft
    }
}

/// Makes a draft of an `Encodable`. Unlike `JSONEncoder`, it keeps members in order and tells which were nil.
private final class ValueEncoder: Encoder, SingleValueEncodingContainer, UnkeyedEncodingContainer {
    let codingPath: [any CodingKey]
    let draft: Draft
    private let rules: CodingRules
    private var type: Any.Type = Any.self

    init(into draft: Draft, rules: CodingRules, codingPath: [any CodingKey]) {
        self.draft = draft
        self.rules = rules
        self.codingPath = codingPath
    }

    var userInfo: [CodingUserInfoKey: Any] { [:] }

    func write<Item: Encodable>(_ item: Item) throws {
        guard codingPath.count <= Limits.dataNesting else { throw Limits.tooDeep() }
        type = Item.self
        guard let (scalar, form) = scalar(for: item) else {
            try item.encode(to: self)
            // A property wrapper may have handed its encoder straight to a set.
            if draft.form == .list, !(Item.self is any ArrayType.Type),
                Mirror(reflecting: item).children.first?.value is any SetType
            {
                draft.form = .set
            }
            return
        }
        guard let scalar else {
            // Describing a date that is no number traps.
            let seconds = (item as? Date)?.timeIntervalSince1970
            let shown = seconds.map { "the date that is \($0) seconds from 1970" } ?? "\(item)"
            let context = EncodingError.Context(codingPath: codingPath, debugDescription: "JSON cannot hold \(shown).")
            throw EncodingError.invalidValue(seconds.map { $0 as Any } ?? item, context)
        }
        (draft.scalar, draft.form) = (scalar, form)
    }

    /// Nil for a type that encodes itself. The value is nil for one that has no JSON.
    private func scalar<Item>(for item: Item) -> (value: Value?, form: Draft.Form)? {
        // A cast would look through an optional, and on Apple's platforms would bridge.
        func exactly<Other>(_: Other.Type) -> Other? { Item.self == Other.self ? item as? Other : nil }
        if let text = exactly(String.self) { return (Value(text), .plain) }
        if let truth = exactly(Bool.self) { return (.bool(truth), .plain) }
        if let number = exactly(Double.self) { return (Value(exactly: number), .fraction) }
        if let number = exactly(Float.self) { return (Value(exactly: number), .fraction) }
        if let date = exactly(Date.self) { return (rules.dates.value(of: date), .date) }
        if let uuid = exactly(UUID.self) { return (Value(uuid.uuidString), .uuid) }
        if let url = exactly(URL.self) { return (Value(url.absoluteString), .plain) }
        if let data = exactly(Data.self) { return (Value(data.base64EncodedString()), .plain) }
        if let number = exactly(Decimal.self) {
            return (number.isFinite ? .number(Bytes(number.description)) : nil, .fraction)
        }
        return Item.self is any FixedWidthInteger.Type ? (.number(Bytes("\(item)")), .plain) : nil
    }

    func addPart(_ key: some CodingKey) -> ValueEncoder {
        let property = draft.isList ? "" : key.stringValue
        let part = Draft(property: property, field: draft.convertsNames ? rules.snakeName(for: property) : property)
        draft.parts.append(part)
        return ValueEncoder(into: part, rules: rules, codingPath: codingPath + [key])
    }

    /// A container that is asked for twice is the same one.
    func part(_ key: some CodingKey) -> ValueEncoder {
        draft.parts.last { $0.property == key.stringValue }.map {
            ValueEncoder(into: $0, rules: rules, codingPath: codingPath + [key])
        }
            ?? addPart(key)
    }

    // MARK: Encoder

    func container<Key>(keyedBy _: Key.Type) -> KeyedEncodingContainer<Key> {
        (draft.form, draft.convertsNames) = (.object, rules.convertsNames(in: type, keyedBy: Key.self))
        draft.keyTypes.append(Key.self)
        return KeyedEncodingContainer(MemberEncoder(object: self))
    }

    func unkeyedContainer() -> any UnkeyedEncodingContainer {
        draft.form = type is any SetType.Type ? .set : type is any DictionaryType.Type ? .pairs : .list
        return self
    }

    func singleValueContainer() -> any SingleValueEncodingContainer { self }

    // MARK: A single value, or the elements of a list

    var count: Int { draft.parts.count }

    func encodeNil() { if draft.isList { _ = superEncoder() } }

    func encode(_ item: some Encodable) throws {
        try (draft.isList ? addPart(PlainKey(intValue: count)) : self).write(item)
    }

    func nestedContainer<Key>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
        superEncoder().container(keyedBy: type)
    }

    func nestedUnkeyedContainer() -> any UnkeyedEncodingContainer { superEncoder().unkeyedContainer() }
    func superEncoder() -> any Encoder { addPart(PlainKey(intValue: count)) }
}

private protocol SetType {}
extension Set: SetType {}

private protocol ArrayType {}
extension Array: ArrayType {}

private struct MemberEncoder<Key: CodingKey>: KeyedEncodingContainerProtocol {
    let object: ValueEncoder

    var codingPath: [any CodingKey] { object.codingPath }

    func encodeNil(forKey key: Key) { _ = object.addPart(key) }
    func encode(_ item: some Encodable, forKey key: Key) throws { try object.addPart(key).write(item) }

    func nestedContainer<Inner>(keyedBy type: Inner.Type, forKey key: Key) -> KeyedEncodingContainer<Inner> {
        object.part(key).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) -> any UnkeyedEncodingContainer { object.part(key).unkeyedContainer() }
    func superEncoder() -> any Encoder { object.part(PlainKey.superclass) }
    func superEncoder(forKey key: Key) -> any Encoder { object.part(key) }

    private func add(_ item: (some Encodable)?, _ key: Key) throws {
        guard let item else { return object.draft.nilProperties.append(key.stringValue) }
        try encode(item, forKey: key)
    }

    // The protocol has a default for each of these types, which would hide a nil.
    func encodeIfPresent(_ item: (some Encodable)?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: Bool?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: String?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: Double?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: Float?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: Int?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: Int8?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: Int16?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: Int32?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: Int64?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: UInt?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: UInt8?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: UInt16?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: UInt32?, forKey key: Key) throws { try add(item, key) }
    func encodeIfPresent(_ item: UInt64?, forKey key: Key) throws { try add(item, key) }
}
