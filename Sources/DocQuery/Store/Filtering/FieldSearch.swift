import DocCore

/// Finds the field that a key path stands for. Swift does not tell, so a document is decoded with various values in each
/// field that the type asks for, to see which one the property follows.
struct FieldSearch<Document: Decodable, Part: Equatable> {
    private static var samples: [Value] {
        let texts = [
            "", "a", " Two  Words\n", "É@b.c/", String(repeating: "Long ", count: 300), "2001-02-03T04:05:06.789Z",
            "2101-12-31T00:00:00Z", "1901-01-01T00:00:00Z", "00000000-0000-4000-8000-00000000000A",
            "00000000-0000-4000-8000-00000000000b",
        ]
        let numbers = ["0", "1", "2", "-7", "101", "0.123456", "4000000000"]
        return texts.map { Value($0) } + numbers.map { .number(Bytes($0)) } + [
            .bool(true), .bool(false), .list([]), .list([Value("b"), Value("a")]), .list([.integer(2), .integer(1)]),
        ]
    }

    private let property: KeyPath<Document, Part>
    private let rules: CodingRules
    private let example: Value
    /// Stored values, with what the property's own type makes of each.
    private let trials: [(value: Value, part: Part)]

    /// `example` must decode. `values` are further ones that the property may have.
    init(for property: KeyPath<Document, Part>, example: Value, values: [Part] = [], rules: CodingRules) {
        (self.property, self.example, self.rules) = (property, example, rules)
        let own = (try? ValueDecoder(example, rules: rules).decode(Document.self))?[keyPath: property]
        let cases = (Part.self as? any CaseIterable.Type).map { Self.cases(of: $0) } ?? []
        let known = (values + [own].compactMap { $0 } + cases).prefix(20).compactMap { part in
            (part as? any Encodable).flatMap { try? rules.draft(of: $0).value }
        }
        trials = (known + Self.samples + [.null]).compactMap { value in
            (Part.decoded(from: value, rules: rules) as Part?).map { (value, $0) }
        }
    }

    private static func cases<Choice: CaseIterable>(of _: Choice.Type) -> [Part] {
        Choice.allCases.prefix(20).compactMap { $0 as? Part }
    }

    private func part(of document: Value) -> Part? {
        (try? ValueDecoder(document, rules: rules).decode(Document.self)).map { $0[keyPath: property] }
    }

    private func askedPaths(in document: Value) -> [[String]] {
        let reading = DecodingFallback(nil, for: .defaults)
        _ = try? ValueDecoder(document, rules: rules, decodingFallback: reading).decode(Document.self)
        func paths(below reading: DecodingFallback) -> [[String]] {
            guard !reading.keyTypes.isEmpty else { return [] }
            return reading.parts.sorted { $0.key < $1.key }.prefix(200).flatMap { name, inner in
                ([[]] + paths(below: inner)).map { [rules.usesSnakeCase ? rules.snakeName(for: name) : name] + $0 }
            }
        }
        return paths(below: reading)
    }

    /// The field that gives the property two different values.
    var location: [String]? {
        guard let other = trials.first(where: { $0.part != trials[0].part }) else { return nil }
        return askedPaths(in: example).first { path in
            [trials[0], other].allSatisfy { part(of: example.setting(path[...], to: $0.value)) == .some($0.part) }
        }
    }

    /// The same, unless the type's decoder changes the value, or lets another field have a say in it.
    var plainField: PlainField? {
        guard let path = location else { return nil }
        func agrees(_ document: Value, with expected: Part) -> Bool {
            part(of: document).map { $0 == expected } ?? true
        }
        guard trials.allSatisfy({ agrees(example.setting(path[...], to: $0.value), with: $0.part) }) else { return nil }
        let telling = trials.last { !$0.value.isNull && $0.value.isTrue } ?? trials[0]
        var states = [(example.setting(path[...], to: telling.value), telling.part)]
        if let null = trials.first(where: \.value.isNull) {
            states.append((example.setting(path[...], to: nil), null.part))
        }
        let others: [Value?] = [nil, .integer(0), .integer(1), .integer(2), .bool(true), .bool(false), telling.value]
        let isAlone = states.allSatisfy { document, expected in
            agrees(document, with: expected)
                && askedPaths(in: document).filter { !path.starts(with: $0) && !$0.starts(with: path) }.allSatisfy {
                    other in
                    others.allSatisfy { agrees(document.setting(other[...], to: $0), with: expected) }
                }
        }
        let without = example.setting(path[...], to: nil)
        let hasDefault =
            path.count > 1 || (states.count == 1 && part(of: without) != nil)
            || !Set(askedPaths(in: without)).isSubset(of: askedPaths(in: example))
        return isAlone ? PlainField(path: path, hasDefault: hasDefault) : nil
    }
}

extension Equatable {
    /// Nil if the type is not `Decodable`, or does not take the value.
    static func decoded(from value: Value, rules: CodingRules) -> Self? {
        func decode<Item: Decodable>(_ type: Item.Type) -> Self? {
            guard let item = try? ValueDecoder(value, rules: rules).decode(type) else { return nil }
            // The two types are one, and a cast would look through an optional.
            return .some(withUnsafePointer(to: item) { UnsafeRawPointer($0).load(as: Self.self) })
        }
        return (self as? any Decodable.Type).flatMap { decode($0) }
    }
}

extension Value {
    /// With nil, without that member.
    fileprivate func setting(_ path: ArraySlice<String>, to value: Value?) -> Value {
        guard let name = path.first.map({ Bytes($0) }), var members else { return self }
        members[name] = path.count == 1 ? value : members[name]?.setting(path.dropFirst(), to: value)
        return .object(members)
    }
}

extension AnyKeyPath {
    /// Of the properties that it goes through, as far as the app's binary tells them.
    var propertyNames: [String] { "\(self)".substituting("?", with: "").parts(separatedBy: ".").dropFirst().map { $0 } }
}
