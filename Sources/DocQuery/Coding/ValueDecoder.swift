import DocCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Makes a `Decodable` of a value. Unlike `JSONDecoder`, it goes from a property to its field, so `userID` is found.
///
/// Generic code is not specialised for an app's types, and looks up each generic type that it uses at run time. So the
/// usual scalars have methods of their own, here and in the containers.
final class ValueDecoder: Decoder, SingleValueDecodingContainer {
    let rules: CodingRules
    let decodingFallback: DecodingFallback?
    /// What is being decoded from it.
    private(set) var type: Any.Type = Any.self
    let value: Value
    /// The coding path is put together only when it is asked for.
    private var place: (parent: ValueDecoder, key: any CodingKey)?

    init(_ value: Value, rules: CodingRules, decodingFallback: DecodingFallback? = nil) {
        self.value = value
        self.rules = rules
        self.decodingFallback = decodingFallback
    }

    var userInfo: [CodingUserInfoKey: Any] { [:] }
    var codingPath: [any CodingKey] { sequence(first: self) { $0.place?.parent }.compactMap(\.place?.key).reversed() }

    /// For a value within this one.
    func part(_ value: Value, at key: any CodingKey) -> ValueDecoder {
        let part = ValueDecoder(value, rules: rules, decodingFallback: decodingFallback?.part(key))
        part.place = (self, key)
        return part
    }

    func context(_ text: String) -> DecodingError.Context {
        DecodingError.Context(codingPath: codingPath, debugDescription: text)
    }

    private func mismatch(_ type: Any.Type) -> DecodingError {
        decodingFallback?.hasFailed = true
        let context = context("Expected \(type), but found \(value.described).")
        return value.isNull ? .valueNotFound(type, context) : .typeMismatch(type, context)
    }

    func container<Key>(keyedBy _: Key.Type) throws -> KeyedDecodingContainer<Key> {
        guard value.isObject else { throw mismatch(type) }
        decodingFallback?.keyTypes.append(Key.self)
        let converts = rules.convertsNames(in: type, keyedBy: Key.self)
        return KeyedDecodingContainer(MemberDecoder(reader: MemberReader(of: self, converts: converts)))
    }

    func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
        guard let elements = value.elements else { throw mismatch(type) }
        return ElementDecoder(list: self, elements: elements)
    }

    func singleValueContainer() -> any SingleValueDecodingContainer { self }

    func decodeNil() -> Bool { value.isNull }

    func decode<Item: Decodable>(_ type: Item.Type) throws -> Item {
        @inline(__always) func own<Same>(_ item: Same?) throws -> Item {
            guard let item else { throw mismatch(type) }
            return withUnsafePointer(to: item) { UnsafeRawPointer($0).load(as: Item.self) }
        }
        var digits: String? { value.kind == .number ? value.json.string : nil }
        if type == String.self { return try own(value.string ?? value["$oid"]?.string ?? rules.text(ofCell: value)) }
        if type == Int.self, let integer = value.plainInteger { return try own(integer) }
        if type == Bool.self { return try own(value.truth) }
        if type == Double.self { return try own(value.finiteDouble) }
        if type == Date.self { return try own(rules.dates.date(from: value)) }
        if type == UUID.self, let uuid = value.string.flatMap(UUID.init) { return try own(uuid) }
        if type == [String].self, decodingFallback == nil, let texts = value.strings { return try own(texts) }
        if type == Float.self { return try own(digits.flatMap { Float($0) }.flatMap { $0.isFinite ? $0 : nil }) }
        if type == URL.self { return try own(value.string.flatMap { URL(string: $0) }) }
        if type == Data.self { return try own(value.string.flatMap { Data(base64Encoded: $0) }) }
        if type == Decimal.self { return try own(digits.flatMap { Decimal(string: $0) }) }
        if let digits, let integer = type as? any FixedWidthInteger.Type {
            func whole<Integer: FixedWidthInteger>(_: Integer.Type) throws -> Item {
                let real = Double(digits).flatMap { $0.magnitude < 0x1p53 ? $0 : nil }
                return try own(Integer(digits) ?? real.flatMap { Integer(exactly: $0) })
            }
            return try whole(integer)
        }
        // An integer's own initializer has come back here.
        if type == self.type, type is any FixedWidthInteger.Type { throw mismatch(type) }
        guard self.type == Any.self else {
            let inner = ValueDecoder(value, rules: rules, decodingFallback: decodingFallback)
            (inner.type, inner.place) = (type, place)
            return try Item(from: inner)
        }
        self.type = type
        return try Item(from: self)
    }

    /// For a value within this one.
    func decode<Item: Decodable>(_ value: Value, at key: any CodingKey) throws -> Item {
        if let decodingFallback,
            let item = decodingFallback.withoutStandIns(at: key, { try part(value, at: key).decode(Item.self) })
        {
            return item
        }
        do {
            decodingFallback?.part(key).hasFailed = false
            return try part(value, at: key).decode(Item.self)
        } catch {
            decodingFallback?.part(key).hasFailed = true
            guard error is DecodingError, decodingFallback?.role == .misfits,
                let other = decodingFallback?.part(key).standIn()
            else { throw error }
            return try ValueDecoder(other, rules: rules).decode(Item.self)
        }
    }
}

extension Value {
    var plainInteger: Int? { kind == .number ? numeral?.integer : nil }
    var truth: Bool? { kind == .bool ? isTrue : nil }

    /// Nil unless it is a list of nothing else.
    fileprivate var strings: [String]? {
        var texts: [String] = []
        let hasOther = containsElement { element in element.string.map { texts.append($0) } == nil }
        return isList && !hasOther ? texts : nil
    }
}
