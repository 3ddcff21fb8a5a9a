import DocCore

/// Turns the keywords of one schema object into rules, and checks that each has a value that makes sense.
struct Keywords {
    private static let shared: [String] =
        [
            "type", "enum", "const", "multipleOf", "pattern", "uniqueItems", "required", "properties",
            "patternProperties",
            "additionalProperties", "propertyNames", "items", "contains", "$ref", "allOf", "anyOf", "oneOf",
        ] + Subschema.Bound.allCases.map(\.rawValue) + Subschema.Size.allCases.map(\.rawValue)
    private static let onlyInSeven: [String] = ["dependencies", "additionalItems"]
    private static let onlyInCurrent: [String] = [
        "prefixItems", "dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties",
        "minContains",
        "maxContains", "$dynamicRef",
    ]
    private static let ofOtherDrafts: [String] = [
        "$recursiveRef", "$recursiveAnchor", "divisibleBy", "disallow", "extends",
    ]

    private let members: Members
    private let own: Subschema
    private let schema: JSONSchema

    init(_ members: Members, of own: Subschema, in schema: JSONSchema) {
        (self.members, self.own, self.schema) = (members, own, schema)
    }

    private var isSeven: Bool { own.resource.draft == .seven }

    func rules() throws -> [Subschema.Rule] {
        for keyword in ["$defs", "definitions"] { _ = try subschemas(byNameIn: keyword) }
        let references = try ["$ref", "$dynamicRef"].compactMap { keyword in
            try self[keyword].map {
                Subschema.Rule.reference(
                    schema.reference(
                        to: try JSONSchema.text($0, of: keyword, at: own.location), from: own,
                        isDynamic: keyword != "$ref"))
            }
        }
        if isSeven, self["$ref"] != nil { return references }
        try requireSupported()
        let unevaluated = try [("unevaluatedItems", true), ("unevaluatedProperties", false)].compactMap {
            keyword, ofList in
            try subschema(keyword).map { Subschema.Rule.unevaluated($0, ofList: ofList) }
        }
        own.tracksEvaluation = !unevaluated.isEmpty
        return try valueRules() + objectRules() + listRules() + references + combinations() + unevaluated
    }

    /// A keyword that is passed over would let everything pass.
    private func requireSupported() throws {
        for name in members.map(\.name.string) where !Self.shared.contains(name) {
            if Self.ofOtherDrafts.contains(name) {
                throw JSONSchema.fault("the keyword `\(name)` is not supported", at: own.location)
            }
            if (isSeven ? Self.onlyInCurrent : Self.onlyInSeven).contains(name) {
                throw JSONSchema.fault(
                    "the keyword `\(name)` is not of draft \(isSeven ? "7" : "2020-12")", at: own.location,
                    hint: "name the schema's draft with `$schema`")
            }
            guard !(Self.onlyInSeven + Self.onlyInCurrent).contains(name),
                let near = name.nearest(among: Self.shared.filter { $0.count > 5 }),
                near.first == name.first, abs(near.count - name.count) <= 1,
                !name.hasPrefix("m") || near.prefix(5).lowercased() == name.prefix(5).lowercased()
            else { continue }
            throw JSONSchema.fault("there is no keyword `\(name)`", at: own.location, hint: "did you mean `\(near)`?")
        }
    }

    // MARK: Values of keywords

    private subscript(keyword: String) -> Value? { members[Bytes(keyword)] }

    private func value<Result>(of keyword: String, _ what: String, _ convert: (Value) throws -> Result?) throws
        -> Result?
    {
        try self[keyword].map { value in
            guard let result = try convert(value) else {
                throw JSONSchema.fault("`\(keyword)` takes \(what), not \(value.described)", at: own.location)
            }
            return result
        }
    }

    private func count(_ keyword: String) throws -> Int? {
        try value(of: keyword, "a whole number that is not negative") {
            $0.kind == .number && $0.isWhole && $0.numeral?.isNegative == false ? $0.wholeNumber ?? .max : nil
        }
    }

    private static func names(in list: Value) -> [Bytes]? {
        list.elements.flatMap { elements in
            let names = elements.compactMap(\.text)
            return names.count == elements.count ? names : nil
        }
    }

    private func compile(_ value: Value, at steps: String...) throws -> Subschema {
        try schema.compile(
            value, at: ([own.location] + steps.map(SchemaAddress.escaping)).joined(separator: "/"), in: own.resource)
    }

    private func subschema(_ keyword: String) throws -> Subschema? {
        try self[keyword].map { try compile($0, at: keyword) }
    }

    private func subschemas(in keyword: String, mayBeEmpty: Bool = false) throws -> [Subschema]? {
        try value(of: keyword, "a list of schemas") { list in
            try list.isEmptyContainer && !mayBeEmpty
                ? nil : list.elements?.enumerated().map { try compile($1, at: keyword, String($0)) }
        }
    }

    private func subschemas(byNameIn keyword: String) throws -> [(Bytes, Subschema)] {
        try value(of: keyword, "an object of schemas") {
            try $0.members?.map { ($0, try compile($1, at: keyword, $0.string)) }
        } ?? []
    }

    // MARK: Rules

    private func valueRules() throws -> [Subschema.Rule] {
        var rules: [Subschema.Rule?] = [
            try value(of: "type", JSONType.allCases.map(\.rawValue).listed("or")) { value in
                let types = (value.elements ?? [value]).map { $0.string.flatMap(JSONType.init) }
                return types.contains(nil) || types.isEmpty ? nil : .type(types.compactMap { $0 })
            },
            try value(of: "enum", "a list") { $0.elements.map { .choices($0, keyword: "enum") } },
            self["const"].map { .choices([$0], keyword: "const") },
            try value(of: "multipleOf", "a number above 0") {
                $0.kind == .number && Order.compare($0, .integer(0)) > 0 ? .multipleOf($0) : nil
            },
            try value(of: "pattern", "a string") {
                try $0.text.map { .pattern(try schema.pattern($0, at: own.location)) }
            },
        ]
        for bound in Subschema.Bound.allCases {
            rules.append(try value(of: bound.rawValue, "a number") { $0.kind == .number ? .bound(bound, $0) : nil })
        }
        for size in Subschema.Size.allCases { rules.append(try count(size.rawValue).map { .size(size, $0) }) }
        return rules.compactMap { $0 }
    }

    private func objectRules() throws -> [Subschema.Rule] {
        var rules = try [
            value(of: "required", "a list of names") {
                Self.names(in: $0).map { Subschema.Rule.required($0, ifPresent: nil, keyword: "required") }
            }
        ].compactMap { $0 }
        for keyword in ["dependentRequired", "dependentSchemas", "dependencies"] {
            for (name, needed) in try value(of: keyword, "an object", { $0.members }) ?? Members() {
                if let names = keyword == "dependentSchemas" ? nil : Self.names(in: needed) {
                    rules.append(.required(names, ifPresent: name, keyword: keyword))
                } else if keyword == "dependentRequired" {
                    throw JSONSchema.fault(
                        "`\(keyword)` takes lists of names, not \(needed.described)", at: own.location)
                } else {
                    rules.append(.dependent(name, try compile(needed, at: keyword, name.string)))
                }
            }
        }
        let (named, others) = (try subschemas(byNameIn: "properties"), try subschema("additionalProperties"))
        let matching = try subschemas(byNameIn: "patternProperties").map {
            (try schema.pattern($0, at: own.location), $1)
        }
        if !named.isEmpty || !matching.isEmpty || others != nil {
            rules.append(.members(named: Subschema.Named(named), matching: matching, others: others))
        }
        return try rules + [subschema("propertyNames")].compactMap { $0.map(Subschema.Rule.propertyNames) }
    }

    private func listRules() throws -> [Subschema.Rule] {
        let isTuple = self["items"]?.isList == true
        if isTuple, !isSeven {
            throw JSONSchema.fault(
                "`items` takes one schema in draft 2020-12", at: own.location,
                hint: "write `prefixItems`, or name draft 7 with `$schema`")
        }
        let first = try subschemas(in: isTuple ? "items" : "prefixItems", mayBeEmpty: true) ?? []
        let (additional, keyword) = (try subschema("additionalItems"), isTuple ? "additionalItems" : "items")
        let others = try isTuple ? additional : subschema("items")
        let (least, most) = (try count("minContains") ?? 1, try count("maxContains"))
        let rules: [Subschema.Rule?] = [
            first.isEmpty && others == nil ? nil : .elements(first: first, others: others, keyword: keyword),
            try subschema("contains").map { .contains($0, least: least, most: most) },
            try value(of: "uniqueItems", "true or false") { $0.kind == .bool ? $0.isTrue : nil } == true
                ? .uniqueItems : nil,
        ]
        return rules.compactMap { $0 }
    }

    private func combinations() throws -> [Subschema.Rule] {
        let (then, otherwise) = (try subschema("then"), try subschema("else"))
        let rules: [Subschema.Rule?] = [
            try subschemas(in: "allOf").map { .allOf($0) },
            try subschemas(in: "anyOf").map { .someOf($0, isExclusive: false) },
            try subschemas(in: "oneOf").map { .someOf($0, isExclusive: true) },
            try subschema("not").map { .not($0) },
            try subschema("if").map { .condition($0, then: then, otherwise: otherwise) },
        ]
        return rules.compactMap { $0 }
    }
}
