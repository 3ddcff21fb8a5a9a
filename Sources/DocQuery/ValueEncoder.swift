import DocCore
import DocEngine

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Makes a value of an `Encodable`. Unlike `JSONEncoder`, it keeps members in order and tells which were nil.
final class ValueEncoder: Encoder, SingleValueEncodingContainer, UnkeyedEncodingContainer {
    let codingPath: [any CodingKey]
    var userInfo: [CodingUserInfoKey: Any] { [:] }
    /// The fields that were left out for being nil.
    fileprivate(set) var nilFields: [String] = []

    private let options: DocumentStore.Options
    private var type: Any.Type = Any.self
    private var content: Value = .null
    /// The parts of a list or object, which may still be written to.
    private var parts: [(name: String, encoder: ValueEncoder)] = []

    init(options: DocumentStore.Options, codingPath: [any CodingKey] = []) {
        self.options = options
        self.codingPath = codingPath
    }

    func value(of item: some Encodable) throws -> Value {
        try write(item)
        return value
    }

    private var value: Value {
        guard !parts.isEmpty else { return content }
        return content.isList
            ? .list(parts.map(\.encoder.value)) : .object(Members(parts.map { (Bytes($0.name), $0.encoder.value) }))
    }

    fileprivate func write<Item: Encodable>(_ item: Item) throws {
        guard codingPath.count <= Limits.dataNesting else { throw Limits.tooDeep() }
        type = Item.self
        guard let scalar = scalar(for: item) else { return try item.encode(to: self) }
        guard let scalar else {
            let context = EncodingError.Context(codingPath: codingPath, debugDescription: "JSON cannot hold \(item).")
            throw EncodingError.invalidValue(item, context)
        }
        content = scalar
    }

    /// Nil for a type that encodes itself, and the inner nil for a value that has no JSON.
    private func scalar<Item>(for item: Item) -> Value?? {
        // A cast would look through an optional, and on Apple's platforms would bridge.
        func exactly<Other>(_: Other.Type) -> Other? { Item.self == Other.self ? item as? Other : nil }
        if let text = exactly(String.self) { return Value(text) }
        if let truth = exactly(Bool.self) { return .bool(truth) }
        if let number = exactly(Double.self) { return .some(Value(exactly: number)) }
        if let number = exactly(Float.self) { return .some(Value(exactly: number)) }
        if let date = exactly(Date.self) { return .some(options.dates.value(of: date)) }
        if let url = exactly(URL.self) { return Value(url.absoluteString) }
        if let data = exactly(Data.self) { return Value(data.base64EncodedString()) }
        if let number = exactly(Decimal.self) {
            return .some(number.isFinite ? .number(Bytes(number.description)) : nil)
        }
        return Item.self is any FixedWidthInteger.Type ? .some(.number(Bytes("\(item)"))) : .none
    }

    fileprivate func name(for key: some CodingKey) -> String { options.fieldName(for: key, in: type) }

    fileprivate func addPart(_ key: some CodingKey) -> ValueEncoder {
        let part = ValueEncoder(options: options, codingPath: codingPath + [key])
        parts.append((content.isList ? "" : name(for: key), part))
        return part
    }

    /// A container that is asked for twice is the same one.
    fileprivate func part(_ key: some CodingKey) -> ValueEncoder {
        parts.last { $0.name == name(for: key) }?.encoder ?? addPart(key)
    }

    // MARK: Encoder

    func container<Key>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
        content = .object(Members())
        return KeyedEncodingContainer(MemberEncoder(object: self))
    }

    func unkeyedContainer() -> any UnkeyedEncodingContainer {
        content = .list([])
        return self
    }

    func singleValueContainer() -> any SingleValueEncodingContainer { self }

    // MARK: A single value, or the elements of a list

    var count: Int { parts.count }

    func encodeNil() { if content.isList { _ = superEncoder() } }

    func encode(_ item: some Encodable) throws {
        try (content.isList ? addPart(PlainKey(intValue: count)) : self).write(item)
    }

    func nestedContainer<Key>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
        superEncoder().container(keyedBy: type)
    }
    func nestedUnkeyedContainer() -> any UnkeyedEncodingContainer { superEncoder().unkeyedContainer() }
    func superEncoder() -> any Encoder { addPart(PlainKey(intValue: count)) }
}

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
        guard let item else { return object.nilFields.append(object.name(for: key)) }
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
