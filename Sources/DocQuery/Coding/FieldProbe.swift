import DocCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Finds out whether a type has the field at a path, by letting it decode until it gets there. It is given the values of
/// an example, and made-up ones where that has none.
final class FieldProbe {
    fileprivate let rules: CodingRules
    /// The properties that the type has asked for, at any depth.
    fileprivate var asked: Set<String> = []
    fileprivate var isFound: Bool = false
    /// A type may hold itself.
    fileprivate var stepsLeft: Int = 2000

    private init(rules: CodingRules) {
        self.rules = rules
    }

    static func type(_ type: (some Decodable).Type, declares path: [String], example: Value, rules: CodingRules) -> Bool
    {
        let probe = FieldProbe(rules: rules)
        _ = try? ProbeDecoder(probe: probe, path: path[...], example: example).decode(type)
        return probe.isFound
    }

    /// A document with made-up values that decodes as the type.
    static func example(of type: (some Codable).Type, rules: CodingRules) -> Value? {
        let model = try? ProbeDecoder(probe: FieldProbe(rules: rules), path: [], example: .null).decode(type)
        return model.flatMap { try? rules.draft(of: $0).value }
    }

    /// Whether a field that the type lacks is much like one that it has.
    static func type(_ type: (some Decodable).Type, resembles path: [String], example: Value, rules: CodingRules)
        -> Bool
    {
        let probe = FieldProbe(rules: rules)
        _ = try? ProbeDecoder(probe: probe, path: path[...], example: example).decode(type)
        guard !probe.isFound, let name = path.last else { return false }
        return probe.asked.contains(name)
            || name.nearest(among: probe.asked.map { rules.usesSnakeCase ? rules.snakeName(for: $0) : $0 }) != nil
    }
}

private struct ProbeDecoder: Decoder, SingleValueDecodingContainer, UnkeyedDecodingContainer {
    private struct Ended: Error {}

    let probe: FieldProbe
    /// What is left of it; empty off the path.
    let path: ArraySlice<String>
    let example: Value
    var type: Any.Type = Any.self
    /// As a list, it has an element only on the path.
    var count: Int? { path.isEmpty ? 0 : 1 }
    var isAtEnd: Bool { path.isEmpty || probe.stepsLeft < startingSteps }
    private let startingSteps: Int

    init(probe: FieldProbe, path: ArraySlice<String>, example: Value) {
        self.example = example.elements?.first { !path.isEmpty && $0.isObject } ?? example
        self.probe = probe
        self.path = path
        startingSteps = probe.stepsLeft
    }

    var codingPath: [any CodingKey] { [] }
    var userInfo: [CodingUserInfoKey: Any] { [:] }
    var currentIndex: Int { 0 }

    private func step() throws -> ProbeDecoder {
        probe.stepsLeft -= 1
        guard probe.stepsLeft > 0, !probe.isFound else { throw Ended() }
        return ProbeDecoder(probe: probe, path: path, example: example)
    }

    func container<Key>(keyedBy _: Key.Type) throws -> KeyedDecodingContainer<Key> {
        let converts = probe.rules.convertsNames(in: type)
        var key: Key? = path.first.flatMap { probe.rules.key(for: $0, converts: converts) }
        // A statement has to use the field's name, and not the property's.
        if converts, let name = key?.stringValue, name == path.first, probe.rules.snakeName(for: name) != name {
            key = nil
        }
        if key != nil, path.count == 1 { probe.isFound = true }
        return KeyedDecodingContainer(ProbeMembers(object: try step(), wanted: key))
    }

    func unkeyedContainer() throws -> any UnkeyedDecodingContainer { try step() }
    func singleValueContainer() -> any SingleValueDecodingContainer { self }
    func decodeNil() -> Bool { path.isEmpty }

    func decode<Item: Decodable>(_ type: Item.Type) throws -> Item {
        var decoder = try step()
        if path.isEmpty, let real = try? ValueDecoder(example, rules: probe.rules).decode(type) { return real }
        let scalars: [Any?] = ["", false, 0.0, Float(0), Decimal(0), Date(), UUID(), Data(), URL(string: "a:b")]
        for case let scalar? in scalars where Swift.type(of: scalar) == type {
            if let scalar = scalar as? Item { return scalar }
        }
        if let integer = (type as? any FixedWidthInteger.Type).flatMap({ $0.zero as? Item }) { return integer }
        if let first = (type as? any CaseIterable.Type).flatMap({ Self.firstCase(of: $0) as? Item }) { return first }
        decoder.type = type
        return try Item(from: decoder)
    }

    private static func firstCase<Choice: CaseIterable>(of _: Choice.Type) -> Any? { Choice.allCases.first }

    func nestedContainer<Key>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        try container(keyedBy: type)
    }
    func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer { try step() }
    func superDecoder() throws -> any Decoder { try step() }
}

private struct ProbeMembers<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let object: ProbeDecoder
    let wanted: Key?

    var codingPath: [any CodingKey] { [] }
    var allKeys: [Key] { wanted.map { [$0] } ?? [] }

    private func member(_ key: Key) -> ProbeDecoder {
        let (rules, members) = (object.probe.rules, object.example.members ?? Members())
        let position = rules.position(of: key.stringValue, in: members, converts: rules.convertsNames(in: object.type))
        return ProbeDecoder(
            probe: object.probe, path: contains(key) ? object.path.dropFirst() : [],
            example: position.map { members[$0].value } ?? .null)
    }

    func contains(_ key: Key) -> Bool {
        object.probe.asked.insert(key.stringValue)
        return key.stringValue == wanted?.stringValue
    }

    func decodeNil(forKey key: Key) -> Bool { !contains(key) }
    func decode<Item: Decodable>(_ type: Item.Type, forKey key: Key) throws -> Item { try member(key).decode(type) }

    func nestedContainer<Inner>(keyedBy type: Inner.Type, forKey key: Key) throws -> KeyedDecodingContainer<Inner> {
        try member(key).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
        try member(key).unkeyedContainer()
    }
    func superDecoder() -> any Decoder { object }
    func superDecoder(forKey key: Key) -> any Decoder { member(key) }
}
