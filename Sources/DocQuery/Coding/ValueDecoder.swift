import DocCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Stands in for the parts of a stored value that are missing, and notes which parts a type has read.
final class Understudy {
    private let draft: Draft?
    /// Whether it also stands in for what is there and does not decode.
    fileprivate let takesMisfits: Bool
    fileprivate(set) var wasUsed: Bool = false
    /// By property, or by position.
    private(set) var parts: [String: Understudy] = [:]

    init(_ draft: Draft?, takesMisfits: Bool) {
        self.draft = draft
        self.takesMisfits = takesMisfits
    }

    fileprivate func part(_ key: some CodingKey) -> Understudy {
        if let known = parts[key.stringValue] { return known }
        let own =
            draft?.isList == true
            ? draft?.parts.dropFirst(key.intValue ?? 0).first ?? draft?.parts.first : draft?[key.stringValue]
        let part = Understudy(own, takesMisfits: takesMisfits)
        parts[key.stringValue] = part
        return part
    }

    fileprivate func standIn() -> Value? {
        wasUsed = draft != nil
        return draft?.value
    }
}

/// Makes a `Decodable` of a value. Unlike `JSONDecoder`, it goes from a property to its field, so `userID` is found.
struct ValueDecoder: Decoder, SingleValueDecodingContainer {
    /// One step of a coding path, which is put together only when it is asked for.
    fileprivate final class Step {
        let earlier: Step?
        let key: any CodingKey

        init(_ key: any CodingKey, after earlier: Step?) {
            self.earlier = earlier
            self.key = key
        }
    }

    fileprivate let rules: CodingRules
    fileprivate let understudy: Understudy?
    fileprivate var type: Any.Type = Any.self
    private let value: Value
    private var step: Step?

    init(_ value: Value, rules: CodingRules, understudy: Understudy? = nil) {
        self.value = value
        self.rules = rules
        self.understudy = understudy
    }

    var userInfo: [CodingUserInfoKey: Any] { [:] }
    var codingPath: [any CodingKey] { step.map { sequence(first: $0, next: \.earlier).map(\.key).reversed() } ?? [] }

    /// For a value within this one.
    func part(_ value: Value, at key: some CodingKey) -> ValueDecoder {
        var part = ValueDecoder(value, rules: rules, understudy: understudy?.part(key))
        part.step = Step(key, after: step)
        return part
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
        if let scalar = Self.scalar(type, of: value, rules: rules) {
            guard let scalar else { throw mismatch(type) }
            return scalar
        }
        // An integer's own initializer has come back here.
        if type == self.type, type is any FixedWidthInteger.Type { throw mismatch(type) }
        var decoder = self
        decoder.type = type
        return try Item(from: decoder)
    }

    /// For a value within this one.
    fileprivate func decode<Item: Decodable>(_ value: Value, at key: some CodingKey) throws -> Item {
        guard let understudy else {
            if let scalar = Self.scalar(Item.self, of: value, rules: rules), let scalar { return scalar }
            return try part(value, at: key).decode(Item.self)
        }
        do {
            return try part(value, at: key).decode(Item.self)
        } catch let error as DecodingError where understudy.takesMisfits {
            guard let other = understudy.part(key).standIn() else { throw error }
            return try ValueDecoder(other, rules: rules).decode(Item.self)
        }
    }

    /// Nil for a type that decodes itself, and the inner nil where the value does not fit.
    private static func scalar<Item>(_ type: Item.Type, of value: Value, rules: CodingRules) -> Item?? {
        func own<Same>(_ item: Same?) -> Item?? { .some(item.map { unsafeBitCast($0, to: Item.self) }) }
        var digits: String? { value.kind == .number ? value.json.string : nil }
        if type == String.self { return own(value.string) }
        if type == Int.self, value.kind == .number, let integer = value.numeral?.integer { return own(integer) }
        if type == Bool.self { return own(value.kind == .bool ? value.isTrue : nil) }
        if type == Double.self { return own(value.finiteDouble) }
        if type == Date.self { return .some(rules.dates.date(from: value).flatMap { $0 as? Item }) }
        if type == UUID.self, let uuid = value.string.flatMap(UUID.init) { return uuid as? Item }
        if type == Float.self { return own(digits.flatMap { Float($0) }.flatMap { $0.isFinite ? $0 : nil }) }
        if type == URL.self { return .some(value.string.flatMap { URL(string: $0) }.flatMap { $0 as? Item }) }
        if type == Data.self { return .some(value.string.flatMap { Data(base64Encoded: $0) }.flatMap { $0 as? Item }) }
        if type == Decimal.self { return .some(digits.flatMap { Decimal(string: $0) }.flatMap { $0 as? Item }) }
        guard value.kind == .number, let integer = type as? any FixedWidthInteger.Type, let digits else { return .none }
        func whole<Integer: FixedWidthInteger>(_: Integer.Type) -> Item? {
            let real = Double(digits).flatMap { $0.magnitude < 0x1p53 ? $0 : nil }
            return (Integer(digits) ?? real.flatMap { Integer(exactly: $0) }).flatMap { $0 as? Item }
        }
        return .some(whole(integer))
    }
}

private final class MemberDecoder<Key: CodingKey>: KeyedDecodingContainerProtocol {
    private let object: ValueDecoder
    private let members: Members
    private let converts: Bool
    /// Properties mostly come in the order of their fields.
    private var next: Int = 0

    init(object: ValueDecoder, members: Members) {
        self.object = object
        self.members = members
        converts = object.rules.convertsNames(in: object.type)
    }

    var codingPath: [any CodingKey] { object.codingPath }
    var allKeys: [Key] { members.compactMap { object.rules.key(for: $0.name.string, converts: converts) } }

    private func position(of key: some CodingKey) -> Int? {
        _ = object.understudy?.part(key)
        let position = object.rules.position(of: key.stringValue, in: members, converts: converts, guess: next)
        next = position ?? next
        return position
    }

    private func value(for key: some CodingKey) throws -> Value {
        if let position = position(of: key) {
            next = position + 1
            return members[position].value
        }
        if let other = object.understudy?.part(key).standIn() { return other }
        let name = converts ? object.rules.snakeName(for: key.stringValue) : key.stringValue
        throw DecodingError.keyNotFound(key, object.context("The document has no field \(Value(name).brief)."))
    }

    private func member(_ key: some CodingKey) throws -> ValueDecoder { object.part(try value(for: key), at: key) }

    func contains(_ key: Key) -> Bool { position(of: key) != nil }
    func decodeNil(forKey key: Key) throws -> Bool {
        try (position(of: key).map { members[$0].value } ?? value(for: key)).isNull
    }

    func decode<Item: Decodable>(_ type: Item.Type, forKey key: Key) throws -> Item {
        try object.decode(value(for: key), at: key)
    }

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

    mutating func decode<Item: Decodable>(_ type: Item.Type) throws -> Item { try take { try $0.decode($1, at: $2) } }

    mutating func nestedContainer<Key>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        try take { try $0.part($1, at: $2).container(keyedBy: type) }
    }

    mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer {
        try take { try $0.part($1, at: $2).unkeyedContainer() }
    }

    mutating func superDecoder() throws -> any Decoder { try take { $0.part($1, at: $2) } }
}
