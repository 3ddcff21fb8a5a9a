import DocCore

/// Finds an object's members by their properties.
final class MemberReader {
    let object: ValueDecoder
    let converts: Bool
    private var tokens: MemberTokens = MemberTokens()
    private(set) lazy var members: Members = object.value.members ?? Members()

    init(of object: ValueDecoder, converts: Bool) {
        self.object = object
        self.converts = converts
        if object.decodingFallback == nil { tokens.read(object.value) }
    }

    /// The value may borrow from the object, which each decoder within it holds.
    fileprivate func stored(_ key: any CodingKey) -> Value? {
        let name = converts ? object.rules.snakeName(for: key.stringValue) : key.stringValue
        if let token = tokens.token(named: name) {
            return token.value
        }
        guard converts || !tokens.isComplete else { return nil }
        // This notes that the type has asked for it.
        _ = object.decodingFallback?.part(key)
        guard let position = object.rules.position(of: key.stringValue, in: members, converts: converts) else {
            return nil
        }
        return object.decodingFallback?.leavesOut(key) == true ? .null : members[position].value
    }

    fileprivate func value(for key: any CodingKey) throws -> Value {
        if let value = stored(key) ?? object.decodingFallback?.part(key).standIn() { return value }
        let name = converts ? object.rules.snakeName(for: key.stringValue) : key.stringValue
        throw DecodingError.keyNotFound(key, object.context("The document has no field \(Value(name).brief)."))
    }

    fileprivate func part(_ key: any CodingKey) throws -> ValueDecoder { object.part(try value(for: key), at: key) }

    @inline(__always)
    fileprivate func decode<Item: Decodable>(_ key: any CodingKey, usually read: (Value) -> Item?) throws -> Item {
        let value = try value(for: key)
        return try read(value) ?? object.decode(value, at: key)
    }

    @inline(__always)
    fileprivate func decodeIfPresent<Item: Decodable>(_ key: any CodingKey, usually read: (Value) -> Item?) throws
        -> Item?
    {
        guard let value = stored(key), !value.isNull else { return nil }
        return try read(value) ?? (object.decode(value, at: key) as Item)
    }
}

struct MemberDecoder<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let reader: MemberReader

    var codingPath: [any CodingKey] { reader.object.codingPath }
    var allKeys: [Key] {
        reader.members.compactMap { reader.object.rules.key(for: $0.name.string, converts: reader.converts) }
    }

    func contains(_ key: Key) -> Bool { reader.stored(key) != nil }
    func decodeNil(forKey key: Key) throws -> Bool { try reader.value(for: key).isNull }

    func decode<Item: Decodable>(_: Item.Type, forKey key: Key) throws -> Item {
        try reader.object.decode(reader.value(for: key), at: key)
    }

    func decode(_: String.Type, forKey key: Key) throws -> String { try reader.decode(key, usually: \.string) }
    func decodeIfPresent(_: String.Type, forKey key: Key) throws -> String? {
        try reader.decodeIfPresent(key, usually: \.string)
    }

    func decode(_: Int.Type, forKey key: Key) throws -> Int { try reader.decode(key, usually: \.plainInteger) }
    func decodeIfPresent(_: Int.Type, forKey key: Key) throws -> Int? {
        try reader.decodeIfPresent(key, usually: \.plainInteger)
    }

    func decode(_: Double.Type, forKey key: Key) throws -> Double { try reader.decode(key, usually: \.finiteDouble) }
    func decodeIfPresent(_: Double.Type, forKey key: Key) throws -> Double? {
        try reader.decodeIfPresent(key, usually: \.finiteDouble)
    }

    func decode(_: Bool.Type, forKey key: Key) throws -> Bool { try reader.decode(key, usually: \.truth) }
    func decodeIfPresent(_: Bool.Type, forKey key: Key) throws -> Bool? {
        try reader.decodeIfPresent(key, usually: \.truth)
    }

    func nestedContainer<Inner>(keyedBy type: Inner.Type, forKey key: Key) throws -> KeyedDecodingContainer<Inner> {
        try reader.part(key).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
        try reader.part(key).unkeyedContainer()
    }
    func superDecoder() throws -> any Decoder { try reader.part(PlainKey.superclass) }
    func superDecoder(forKey key: Key) throws -> any Decoder { try reader.part(key) }
}

struct ElementDecoder: UnkeyedDecodingContainer {
    let list: ValueDecoder
    let elements: [Value]
    var currentIndex: Int = 0

    var codingPath: [any CodingKey] { list.codingPath }
    var count: Int? { elements.count }
    var isAtEnd: Bool { currentIndex == elements.count }

    /// Moves on only if the element could be read.
    @inline(__always)
    private mutating func take<Item>(_ read: (ValueDecoder, Value, PlainKey) throws -> Item) throws -> Item {
        guard !isAtEnd else {
            throw DecodingError.valueNotFound(Item.self, list.context("The list has no more elements."))
        }
        let item = try read(list, elements[currentIndex], PlainKey(intValue: currentIndex))
        currentIndex += 1
        return item
    }

    mutating func decodeNil() throws -> Bool {
        guard isAtEnd || elements[currentIndex].isNull else { return false }
        return try take { _, _, _ in true }
    }

    mutating func decode<Item: Decodable>(_ type: Item.Type) throws -> Item {
        let item: Item = try take { try $0.decode($1, at: $2) }
        list.decodingFallback?.part(PlainKey(intValue: currentIndex - 1)).model = item as? any Encodable
        return item
    }

    mutating func nestedContainer<Key>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        try take { try $0.part($1, at: $2).container(keyedBy: type) }
    }

    mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer {
        try take { try $0.part($1, at: $2).unkeyedContainer() }
    }

    mutating func superDecoder() throws -> any Decoder { try take { $0.part($1, at: $2) } }
}
