import DocCore

/// One schema object, compiled. It is never changed once its references are resolved.
final class Subschema {
    enum Bound: String, CaseIterable {
        case minimum, maximum, exclusiveMinimum, exclusiveMaximum
    }

    enum Size: String, CaseIterable {
        case minLength, maxLength, minItems, maxItems, minProperties, maxProperties
    }

    /// One keyword, or several that work together.
    enum Rule {
        /// The schema `false`.
        case never
        case type([JSONType])
        case choices([Value], keyword: String)
        case bound(Bound, Value)
        case multipleOf(Value)
        case size(Size, Int)
        case pattern(SchemaPattern)
        case uniqueItems
        case required([Bytes], ifPresent: Bytes?, keyword: String)
        case members(named: Named, matching: [(SchemaPattern, Subschema)], others: Subschema?)
        case propertyNames(Subschema)
        case elements(first: [Subschema], others: Subschema?, keyword: String)
        case contains(Subschema, least: Int, most: Int?)
        case reference(Reference)
        case allOf([Subschema])
        case someOf([Subschema], isExclusive: Bool)
        case not(Subschema)
        case condition(Subschema, then: Subschema?, otherwise: Subschema?)
        case dependent(Bytes, Subschema)
        /// These come after the others, whose work they complete.
        case unevaluated(Subschema, ofList: Bool)
    }

    /// The schemas of `properties`.
    final class Named {
        private let names: Members
        private let subschemas: [Subschema]

        init(_ named: [(Bytes, Subschema)]) {
            (names, subschemas) = (Members(distinct: named.map { ($0.0, .null) }), named.map(\.1))
        }

        subscript(name: Bytes) -> Subschema? { names.position(of: name).map { subschemas[$0] } }
    }

    final class Reference {
        /// Absolute.
        let address: String
        let isDynamic: Bool
        /// `JSONSchema` keeps it alive, as references may form a circle.
        unowned var target: Subschema?

        init(to address: String, isDynamic: Bool) {
            (self.address, self.isDynamic) = (address, isDynamic)
        }

        /// The name to look for in the resources that validation has come through.
        var dynamicName: String? {
            isDynamic && target?.dynamicAnchor == SchemaAddress(address).fragment ? target?.dynamicAnchor : nil
        }
    }

    /// A schema with an address of its own, and what lies in it.
    final class Resource {
        let address: String
        /// The address that its document was loaded from, whatever it claims with `$id`.
        let origin: String
        let draft: Draft
        var dynamicAnchors: [String: Unmanaged<Subschema>] = [:]

        init(address: String, origin: String, draft: Draft) {
            (self.address, self.origin, self.draft) = (address, origin, draft)
        }
    }

    enum Draft { case seven, current }

    /// Its document and the pointer to it, for messages.
    let location: String
    let resource: Resource
    var rules: [Rule] = []
    var dynamicAnchor: String?
    /// Whether it has a rule about what the others leave.
    var tracksEvaluation: Bool = false

    init(at location: String, in resource: Resource) {
        (self.location, self.resource) = (location, resource)
    }

    var isFalse: Bool { if case .never = rules.first { true } else { false } }

    /// Those that it applies to the very value that it gets.
    var appliedInPlace: [Subschema] {
        rules.flatMap { rule -> [Subschema] in
            switch rule {
            case .reference(let reference): [reference.target].compactMap { $0 }
            case .allOf(let parts), .someOf(let parts, _): parts
            case .not(let part), .dependent(_, let part): [part]
            case .condition(let test, let then, let otherwise): [test, then, otherwise].compactMap { $0 }
            default: []
            }
        }
    }
}

enum JSONType: String, CaseIterable {
    case null, boolean, integer, number, string, array, object

    func includes(_ value: Value) -> Bool {
        switch (self, value.kind) {
        case (.null, .null), (.boolean, .bool), (.number, .number), (.string, .string), (.array, .list),
            (.object, .object):
            true
        case (.integer, .number): value.isWhole
        default: false
        }
    }

    var noun: String {
        switch self {
        case .null: "null"
        case .boolean: "true or false"
        case .integer: "an integer"
        case .array: "a list"
        case .object: "an object"
        case .number, .string: "a " + rawValue
        }
    }
}

extension Value {
    /// For a number.
    var isWhole: Bool {
        numeral?.isSpelledAsInteger == true || (try? Number(self)).map { $0.isZero || $0.trimmed.exponent >= 0 } == true
    }
}
