import DocCore
import DocEngine

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Makes a `Decodable` of a value. Unlike `JSONDecoder`, it goes from a property to its field, so `userID` is found.
struct ValueDecoder: Decoder, SingleValueDecodingContainer {
    let codingPath: [any CodingKey]
    var userInfo: [CodingUserInfoKey: Any] { [:] }

    fileprivate let options: DocumentStore.Options
    fileprivate var type: Any.Type = Any.self
    private let value: Value

    init(_ value: Value, options: DocumentStore.Options, codingPath: [any CodingKey] = []) {
        self.value = value
        self.options = options
        self.codingPath = codingPath
    }

    fileprivate func part(_ value: Value, at key: some CodingKey) -> ValueDecoder {
        ValueDecoder(value, options: options, codingPath: codingPath + [key])
    }

    fileprivate func context(_ text: String) -> DecodingError.Context {
        DecodingError.Context(codingPath: codingPath, debugDescription: text)
    }

    private func mismatch(_ type: Any.Type) -> DecodingError {
        let context = context("Expected \(type), but found \(value.described).")
        return value.isNull ? .valueNotFound(type, context) : .typeMismatch(type, context)
    }

    func container<Key>(keyedBy _: Key.Type) throws -> KeyedDecodingContainer<Key> {
        guard let members = value.members else { throw mismatch(type) }
        return KeyedDecodingContainer(MemberDecoder(object: self, members: members))
    }

    func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
        guard let elements = value.elements else { throw mismatch(type) }
        return ElementDecoder(list: self, elements: elements)
    }

    func singleValueContainer() -> any SingleValueDecodingContainer { self }

    func decodeNil() -> Bool { value.isNull }

    func decode<Item: Decodable>(_ type: Item.Type) throws -> Item {
        guard let scalar = scalar(of: type) else {
            var decoder = self
            decoder.type = type
            return try Item(from: decoder)
        }
        guard let item = scalar.flatMap({ $0 as? Item }) else { throw mismatch(type) }
        return item
    }

    /// Nil for a type that decodes itself, and the inner nil where the value does not fit.
    private func scalar(of type: Any.Type) -> Any?? {
        var digits: String? { value.kind == .number ? value.json.string : nil }
        func finite<Real: FloatingPoint>(_ number: Real?) -> Real? { number?.isFinite == true ? number : nil }
        func whole<Integer: FixedWidthInteger>(_: Integer.Type) -> Any? {
            let real = digits.flatMap { Double($0) }.flatMap { $0.magnitude < 0x1p53 ? $0 : nil }
            return digits.flatMap { Integer($0) } ?? real.flatMap { Integer(exactly: $0) }
        }
        if type == String.self { return .some(value.string) }
        if type == Bool.self { return .some(value.kind == .bool ? value.isTrue : nil) }
        if type == Double.self { return .some(finite(digits.flatMap { Double($0) })) }
        if type == Float.self { return .some(finite(digits.flatMap { Float($0) })) }
        if type == Date.self { return .some(options.dates.date(from: value)) }
        if type == URL.self { return .some(value.string.flatMap { URL(string: $0) }) }
        if type == Data.self { return .some(value.string.flatMap { Data(base64Encoded: $0) }) }
        if type == Decimal.self { return .some(digits.flatMap { Decimal(string: $0) }) }
        guard let integer = type as? any FixedWidthInteger.Type else { return .none }
        return .some(whole(integer))
    }
}

private struct MemberDecoder<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let object: ValueDecoder
    let members: Members

    var codingPath: [any CodingKey] { object.codingPath }

    var allKeys: [Key] {
        members.compactMap { member in
            let name = member.name.string
            guard object.options.usesSnakeCase else { return Key(stringValue: name) }
            // Any of the words may have been an acronym, as in `openURL`.
            let words = Inflection.words(in: name)
            let spellings = (0..<1 << min(words.count, 8)).lazy.map { mask in
                words.enumerated().map {
                    mask >> $0 & 1 == 1 ? $1.uppercased() : $0 == 0 ? $1 : Inflection.capitalized($1)
                }.joined()
            }
            return Key(stringValue: name) ?? spellings.compactMap(Key.init).first { fieldName(for: $0) == name }
        }
    }

    private func fieldName(for key: some CodingKey) -> String { object.options.fieldName(for: key, in: object.type) }

    private func value(for key: some CodingKey) -> Value? {
        members[Bytes(fieldName(for: key))] ?? members[Bytes(key.stringValue)]
    }

    private func member(_ key: some CodingKey) throws -> ValueDecoder {
        guard let value = value(for: key) else {
            throw DecodingError.keyNotFound(
                key, object.context("The document has no field \(Value(fieldName(for: key)).brief)."))
        }
        return object.part(value, at: key)
    }

    func contains(_ key: Key) -> Bool { value(for: key) != nil }
    func decodeNil(forKey key: Key) throws -> Bool { try member(key).decodeNil() }
    func decode<Item: Decodable>(_ type: Item.Type, forKey key: Key) throws -> Item { try member(key).decode(type) }

    func nestedContainer<Inner>(keyedBy type: Inner.Type, forKey key: Key) throws -> KeyedDecodingContainer<Inner> {
        try member(key).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
        try member(key).unkeyedContainer()
    }
    func superDecoder() throws -> any Decoder { try member(PlainKey.superclass) }
    func superDecoder(forKey key: Key) throws -> any Decoder { try member(key) }
}

private struct ElementDecoder: UnkeyedDecodingContainer {
    let list: ValueDecoder
    let elements: [Value]
    var currentIndex: Int = 0

    var codingPath: [any CodingKey] { list.codingPath }
    var count: Int? { elements.count }
    var isAtEnd: Bool { currentIndex == elements.count }

    /// Moves on only if the element could be read.
    private mutating func take<Item>(_ read: (ValueDecoder) throws -> Item) throws -> Item {
        guard !isAtEnd else {
            throw DecodingError.valueNotFound(Item.self, list.context("The list has no more elements."))
        }
        let item = try read(list.part(elements[currentIndex], at: PlainKey(intValue: currentIndex)))
        currentIndex += 1
        return item
    }

    mutating func decodeNil() throws -> Bool {
        guard isAtEnd || elements[currentIndex].isNull else { return false }
        return try take { $0.decodeNil() }
    }

    mutating func decode<Item: Decodable>(_ type: Item.Type) throws -> Item { try take { try $0.decode(type) } }

    mutating func nestedContainer<Key>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        try take { try $0.container(keyedBy: type) }
    }

    mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer {
        try take { try $0.unkeyedContainer() }
    }
    mutating func superDecoder() throws -> any Decoder { try take { $0 } }
}
