import DocCore

/// One way in which a value breaks a schema.
package struct Violation {
    /// From the value to the part of it that is at fault.
    package let path: [PathKey]
    package let keyword: String
    /// What was found, and what was wanted.
    package var message: String
    /// The member that is missing, where that is the fault.
    package var missing: Bytes?
    /// The types that would have done, where the type is the fault.
    fileprivate var types: [JSONType] = []
}

/// Checks values against a schema, on one thread.
package final class Validator {
    /// The members or elements that some rule has looked at, by position.
    private final class Evaluated {
        var positions: Set<Int> = []
    }

    /// Of schemas within one another, so that the stack holds.
    private static let depthLimit: Int = 4 * Limits.dataNesting

    private let schema: JSONSchema
    private var regexes: [Regex?]
    /// The resources that validation has come through, outermost first.
    private var scopes: [Subschema.Resource] = []
    private var depth: Int = 0
    /// Nil while only the verdict is wanted, so that the first fault ends the work.
    private var found: [Violation]?
    private var path: [PathKey] = []

    package init(_ schema: JSONSchema) {
        (self.schema, regexes) = (schema, schema.patterns.map { _ in nil })
    }

    package func accepts(_ value: Value) throws -> Bool {
        (found, path, scopes, depth) = (nil, [], [], 0)
        return try schema.root.map { try check(value, against: $0) } ?? true
    }

    package func violations(of value: Value) throws -> [Violation] {
        guard let root = schema.root, try !accepts(value) else { return [] }
        return try collecting { try check(value, against: root) }
    }

    private func collecting(_ body: () throws -> Bool) rethrows -> [Violation] {
        let outer = exchange(&found, with: [])
        defer { found = outer }
        _ = try body()
        return found ?? []
    }

    private func passes(_ value: Value, _ subschema: Subschema, evaluated: Evaluated? = nil) throws -> Bool {
        let outer = found.take()
        defer { found = outer }
        return try check(value, against: subschema, evaluated: evaluated)
    }

    /// Always gives false.
    private func fail(
        _ keyword: String, _ message: @autoclosure () -> String, missing: Bytes? = nil, types: [JSONType] = []
    ) -> Bool {
        guard found != nil,
            case let violation = Violation(
                path: path, keyword: keyword, message: message(), missing: missing, types: types)
        else { return false }
        found?.append(violation)
        return false
    }

    /// Goes on after a fault only if all of them are wanted.
    @inline(__always)
    private func all<Items: Sequence>(_ items: Items, _ test: (Items.Element) throws -> Bool) rethrows -> Bool {
        var isValid = true
        for item in items where try !test(item) {
            guard found != nil else { return false }
            isValid = false
        }
        return isValid
    }

    /// What a schema has evaluated counts only if the value passes it.
    private func check(_ given: Value, against subschema: Subschema, evaluated outer: Evaluated? = nil) throws -> Bool {
        try Meter.charge(2)
        guard depth < Self.depthLimit else {
            throw JSONSchema.fault("`$ref` leads back to itself without end", at: subschema.location)
        }
        let entersResource = scopes.last !== subschema.resource
        if entersResource { scopes.append(subschema.resource) }
        depth += 1
        defer {
            depth -= 1
            if entersResource { scopes.removeLast() }
        }
        let value = subschema.rules.count > 1 && given.rawContainer != nil ? given.opened() : given
        let evaluated = outer != nil || subschema.tracksEvaluation ? Evaluated() : nil
        let isValid = try all(subschema.rules) { try check(value, by: $0, evaluated: evaluated) }
        if isValid || found != nil, let evaluated { outer?.positions.formUnion(evaluated.positions) }
        return isValid
    }

    private func check(entry value: Value, at key: PathKey, against subschema: Subschema, keyword: String) throws
        -> Bool
    {
        guard found != nil else { return try check(value, against: subschema) }
        path.append(key.name.map { .name($0.kept()) } ?? key)
        defer { path.removeLast() }
        guard subschema.isFalse else { return try check(value, against: subschema) }
        return fail(
            keyword,
            key.name.map { "the field \(Value.string($0).brief) is not allowed" } ?? "no element is allowed here")
    }

    private func matches(_ text: Bytes, _ pattern: SchemaPattern) throws -> Bool {
        let regex = try regexes[pattern.number] ?? Regex(pattern.translated)
        regexes[pattern.number] = regex
        return try regex.matches(text)
    }

    private func check(_ value: Value, by rule: Subschema.Rule, evaluated: Evaluated?) throws -> Bool {
        switch rule {
        case .reference(let reference):
            let dynamic =
                reference.isDynamic
                ? reference.dynamicName.flatMap { name in scopes.lazy.compactMap { $0.dynamicAnchors[name] }.first }
                : nil
            return try (dynamic?.takeUnretainedValue() ?? reference.target).map {
                try check(value, against: $0, evaluated: evaluated)
            } ?? true
        case .allOf(let parts): return try all(parts) { try check(value, against: $0, evaluated: evaluated) }
        case .someOf(let branches, let isExclusive):
            return try check(value, among: branches, isExclusive: isExclusive, evaluated: evaluated)
        case .not(let other):
            return try !passes(value, other) || fail("not", "found \(value.described), which the schema rules out")
        case .condition(let test, let then, let otherwise):
            return try (passes(value, test, evaluated: evaluated) ? then : otherwise).map {
                try check(value, against: $0, evaluated: evaluated)
            } ?? true
        case .dependent(let name, let other):
            return try value.member(name) == nil || check(value, against: other, evaluated: evaluated)
        case .members, .propertyNames, .required, .unevaluated(_, ofList: false):
            return try value.members.map { try check(members: $0, by: rule, evaluated: evaluated) } ?? true
        case .elements, .contains, .uniqueItems, .unevaluated(_, ofList: true):
            return try value.elements.map { try check(elements: $0, by: rule, evaluated: evaluated) } ?? true
        case .never, .type, .choices, .bound, .multipleOf, .size, .pattern: return try check(itself: value, by: rule)
        }
    }

    // MARK: The value itself

    private func check(itself value: Value, by rule: Subschema.Rule) throws -> Bool {
        func wanted(_ keyword: String, _ what: @autoclosure () -> String) -> Bool {
            fail(keyword, "found \(value.described), and wanted \(what())")
        }
        switch rule {
        case .never: return wanted("false", "nothing")
        case .type(let types):
            var advice: String {
                path.isEmpty && types == [.array] && value.isObject
                    ? #"; a schema is for each document, so name the part for those, as in "schema.json#/items""# : ""
            }
            return types.contains { $0.includes(value) }
                || fail("type", Self.mismatch(value, types) + advice, types: types)
        case .choices(let choices, let keyword):
            return choices.contains { Equality.exact.holds($0, value) }
                || wanted(keyword, choices.isEmpty ? "nothing" : choices.map(\.brief).listed("or"))
        case .bound(let bound, let limit) where value.kind == .number:
            let order = Order.compareNumbers(value, limit) ?? Order.compare(value, limit)
            let (isWithin, words) =
                switch bound {
                case .minimum: (order >= 0, "at least")
                case .maximum: (order <= 0, "at most")
                case .exclusiveMinimum: (order > 0, "more than")
                case .exclusiveMaximum: (order < 0, "less than")
                }
            return isWithin || wanted(bound.rawValue, "\(words) \(limit.brief)")
        case .multipleOf(let factor) where value.kind == .number:
            return try Self.isMultiple(value, of: factor) || wanted("multipleOf", "a multiple of \(factor.brief)")
        case .size(let size, let limit):
            let (count, noun): (Int?, String) =
                switch size {
                case .minLength, .maxLength: (value.text?.count { !$0.isContinuation }, "character")
                case .minItems, .maxItems: (value.elements?.count, "element")
                case .minProperties, .maxProperties: (value.members?.count, "field")
                }
            guard let count, case let isLeast = size == .minLength || size == .minItems || size == .minProperties else {
                return true
            }
            return (isLeast ? count >= limit : count <= limit)
                || fail(
                    size.rawValue,
                    "found \(count.counted(noun)), and wanted at \(isLeast ? "least" : "most") \(limit.grouped)")
        case .pattern(let pattern):
            return try value.text.map { try matches($0, pattern) } != false
                || wanted("pattern", "text that matches \(pattern.written.string.clipped(to: 100))")
        default: return true
        }
    }

    private static func mismatch(_ value: Value, _ types: [JSONType]) -> String {
        "found \(value.described), and wanted " + (types.isEmpty ? "nothing" : types.map(\.noun).listed("or"))
    }

    /// Exact at any size: the factor's digits must divide the value's, once those have been shifted.
    private static func isMultiple(_ value: Value, of factor: Value) throws -> Bool {
        guard let number = try Number(value), !number.isZero, let (divisor, scale) = try Number(factor)?.trimmed else {
            return true
        }
        guard case (let digits, let exponent) = number.trimmed, exponent >= scale else { return false }
        var remainder = digits % divisor
        for _ in 0..<min(exponent - scale, 128) {
            remainder = divisor.dividingFullWidth(remainder.multipliedFullWidth(by: 10)).remainder
        }
        return remainder == 0
    }

    // MARK: Objects and lists

    private func check(members: Members, by rule: Subschema.Rule, evaluated: Evaluated?) throws -> Bool {
        switch rule {
        case .required(let names, let cause, let keyword) where cause.map({ members[$0] != nil }) ?? true:
            return all(names) { name in
                members.position(of: name) != nil
                    || fail(
                        keyword,
                        "the field \(Value.string(name).brief) is missing"
                            + (cause.map { ", and \(Value.string($0).brief) needs it" } ?? ""), missing: name)
            }
        case .members(let named, let matching, let others):
            return try all(members.indices) { position in
                let (name, value) = members[position]
                let own = named[name]
                if matching.isEmpty, found == nil, evaluated == nil {
                    return try (own ?? others).map { try check(value, against: $0) } ?? true
                }
                let byPattern = try matching.filter { try matches(name, $0.0) }.map(\.1)
                guard let first = own ?? byPattern.first ?? others else { return true }
                evaluated?.positions.insert(position)
                let keyword =
                    own != nil ? "properties" : byPattern.isEmpty ? "additionalProperties" : "patternProperties"
                let isValid = try check(entry: value, at: .name(name), against: first, keyword: keyword)
                return try all(byPattern.dropFirst(own == nil ? 1 : 0)) {
                    try check(entry: value, at: .name(name), against: $0, keyword: "patternProperties")
                } && isValid
            }
        case .propertyNames(let names):
            return try all(members) { name, _ in
                guard try !passes(.string(name), names) else { return true }
                let reason =
                    found == nil ? nil : try collecting { try check(.string(name), against: names) }.first?.message
                return fail("propertyNames", "the name \(Value.string(name).brief) is not allowed: \(reason ?? "")")
            }
        case .unevaluated(let rest, _):
            return try all(members.indices) {
                try evaluated?.positions.insert($0).inserted == false
                    || check(
                        entry: members[$0].value, at: .name(members[$0].name), against: rest,
                        keyword: "unevaluatedProperties")
            }
        default: return true
        }
    }

    private func check(elements: [Value], by rule: Subschema.Rule, evaluated: Evaluated?) throws -> Bool {
        switch rule {
        case .elements(let first, let others, let keyword):
            return try all(elements.indices) { position in
                guard let subschema = position < first.count ? first[position] : others else { return true }
                evaluated?.positions.insert(position)
                return try check(entry: elements[position], at: .index(position), against: subschema, keyword: keyword)
            }
        case .contains(let wanted, let least, let most):
            let positions = try elements.indices.filter { try passes(elements[$0], wanted) }
            evaluated?.positions.formUnion(positions)
            let (count, start) = (
                positions.count,
                "found \(positions.count.counted("element")) of the kind that `contains` describes, and wanted at "
            )
            guard count >= least else {
                return fail(least == 1 ? "contains" : "minContains", start + "least \(least.grouped)")
            }
            return count <= most ?? .max || fail("maxContains", start + "most \((most ?? 0).grouped)")
        case .uniqueItems:
            var seen = ValueSet(.exact)
            return all(elements) {
                seen.insert($0).isNew
                    || fail("uniqueItems", "found \($0.described) again, and wanted each element once")
            }
        case .unevaluated(let rest, _):
            return try all(elements.indices) {
                try evaluated?.positions.insert($0).inserted == false
                    || check(entry: elements[$0], at: .index($0), against: rest, keyword: "unevaluatedItems")
            }
        default: return true
        }
    }

    // MARK: Choices

    private func check(_ value: Value, among branches: [Subschema], isExclusive: Bool, evaluated: Evaluated?) throws
        -> Bool
    {
        var count = 0
        for branch in branches where try passes(value, branch, evaluated: evaluated) {
            count += 1
            if !isExclusive, evaluated == nil { break }
        }
        let keyword = isExclusive ? "oneOf" : "anyOf"
        guard count == 0 else {
            return count == 1 || !isExclusive
                || fail(
                    keyword, "found \(value.described), which fits \(count) of the choices, and wanted it to fit one")
        }
        guard found != nil else { return false }
        let faults = try branches.map { branch in try collecting { try check(value, against: branch) } }
        // A value of another type, or with another constant in a field, is meant for another branch.
        func distance(_ faults: [Violation]) -> Int {
            faults.reduce(0) { total, fault in
                let level = fault.path.count - path.count
                let isOtherKind = fault.keyword == "false" || (level == 0 && fault.keyword == "type")
                return total
                    + (isOtherKind
                        ? 1_000_000
                        : level <= 1 && (fault.keyword == "const" || fault.keyword == "enum")
                            ? 1000 : fault.missing == nil ? 1 : 2)
            }
        }
        guard let nearest = faults.min(by: { distance($0) < distance($1) }),
            distance(nearest) < 1_000_000 || faults.count == 1
        else {
            let types = faults.joined().filter { $0.path.count == path.count }.flatMap(\.types)
            return fail(keyword, Self.mismatch(value, JSONType.allCases.filter(types.contains)))
        }
        for var fault in nearest {
            if !fault.message.hasSuffix("Of`)") { fault.message += " (by the nearest choice of `\(keyword)`)" }
            found?.append(fault)
        }
        return false
    }
}
