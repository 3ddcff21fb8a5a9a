import DocCore

/// Swift types that decode the documents that a shape was made from.
final class SwiftModels {
    private(set) var source: String = ""
    private var typeNames: SwiftNames = .forTypes
    private var usesDates: Bool = false

    init(of shape: Shape, rootName: String) {
        let name = typeNames.type(for: rootName, keepsSpelling: true)
        let isObject = shape.count(of: .object) == shape.total
        let declaration = isObject ? structure(name, of: shape) : enumeration(name, of: shape, holdsNull: true)
        source = (["import Foundation", ""] + declaration.dropLast() + [""] + indented(decoder()) + ["}"]).joined(
            separator: "\n")
    }

    private func indented(_ lines: [String]) -> [String] {
        lines.map { $0.isEmpty ? $0 : "    " + $0 }
    }

    /// The kinds that need a Swift type of their own: integers go with fractions, and dates and UUIDs with other text.
    private func cases(of shape: Shape) -> [Shape.Kind] {
        let texts = shape.kinds.filter { [.string, .date, .uuid].contains($0) }
        let isFractional = shape.count(of: .double) > 0
        let kinds = shape.kinds.map {
            texts.count > 1 && texts.contains($0) ? .string : $0 == .int && isFractional ? .double : $0
        }
        return Shape.Kind.allCases.filter { $0 != .null && kinds.contains($0) }
    }

    /// The type for a shape's values. The declarations that it needs are added to `nested`.
    private func type(of shape: Shape?, named hint: String, isOptional: Bool = false, nested: inout [String]) -> String
    {
        guard let shape else { return "String" }
        let kinds = cases(of: shape)
        let mark = isOptional || shape.count(of: .null) > 0 ? "?" : ""
        guard kinds.count > 1 || shape.hasHugeNumber else {
            return type(kinds.first ?? .string, of: shape, named: hint, nested: &nested) + mark
        }
        let name = typeNames.type(for: hint)
        nested += [""] + enumeration(name, of: shape, holdsNull: false)
        return name + mark
    }

    private func type(_ kind: Shape.Kind, of shape: Shape, named hint: String, nested: inout [String]) -> String {
        switch kind {
        case .null, .string: return "String"
        case .bool: return "Bool"
        case .int, .double:
            if shape.integers.contains(.moreThan38Digits) { return "Double" }
            if shape.integers.subtracting(.sign).isEmpty { return kind == .int ? "Int" : "Double" }
            return kind == .int && shape.integers == .allOf64Bits ? "UInt64" : "Decimal"
        case .uuid: return "UUID"
        case .date:
            usesDates = true
            return "Date"
        case .list: return "[\(type(of: shape.element, named: Inflection.singular(of: hint), nested: &nested))]"
        case .object:
            if let values = shape.mapValues {
                return "[String: \(type(of: values, named: Inflection.singular(of: hint), nested: &nested))]"
            }
            let name = typeNames.type(for: hint)
            nested += [""] + structure(name, of: shape)
            return name
        }
    }

    private func structure(_ name: String, of shape: Shape) -> [String] {
        var (properties, keys, nested): ([String], [String], [String]) = ([], [], [])
        var names = SwiftNames.forProperties
        var (needsKeys, isIdentifiable) = (false, false)
        // Swift takes canonically equivalent names for the same key.
        var seen: Set<String> = []
        // A member that is called `id` has the first claim to that name.
        let id = shape.members.contains { $0.name.string == "id" } ? names.property(for: "id") : nil
        for (member, child) in shape.members.map({ ($0.name.string, $0.shape) }) where seen.insert(member).inserted {
            let property = (member == "id" ? id : nil) ?? names.property(for: member)
            let type = type(
                of: child, named: member, isOptional: child.total < shape.count(of: .object), nested: &nested)
            let isSame = property.substituting("`", with: "").utf8.elementsEqual(member.utf8)
            properties.append("var \(property): \(type)")
            keys.append(isSame ? "case \(property)" : "case \(property) = \(SwiftNames.literal(member))")
            needsKeys = needsKeys || !isSame
            isIdentifiable = isIdentifiable || (property == "id" && !type.hasSuffix("?"))
        }
        let codingKeys = needsKeys ? ["", "enum CodingKeys: String, CodingKey {"] + indented(keys) + ["}"] : []
        return ["struct \(name): Codable, Hashable\(isIdentifiable ? ", Identifiable" : "") {"]
            + indented(properties + codingKeys + nested) + ["}"]
    }

    private func enumeration(_ name: String, of shape: Shape, holdsNull: Bool) -> [String] {
        var nested: [String] = []
        let cases = cases(of: shape).map {
            (
                name: $0.rawValue,
                type: type($0, of: shape, named: name + ($0 == .list ? "Elements" : "Object"), nested: &nested)
            )
        }
        let hasNull = holdsNull && (shape.count(of: .null) > 0 || cases.isEmpty)
        var decoding = ["let container = try decoder.singleValueContainer()"]
        if hasNull { decoding += ["if container.decodeNil() {", "    self = .null", "    return", "}"] }
        for (name, type) in cases {
            decoding += [
                "if let value = try? container.decode(\(type).self) {", "    self = .\(name)(value)", "    return", "}",
            ]
        }
        // No Swift type holds a number such as 1e400.
        decoding.append(
            shape.hasHugeNumber
                ? "self = .outOfRange"
                : "throw DecodingError.dataCorruptedError(in: container, debugDescription: \"Not a valid \(name)\")")
        let bare = (hasNull ? ["null"] : []) + (shape.hasHugeNumber ? ["outOfRange"] : [])
        let encoding =
            ["var container = encoder.singleValueContainer()", "switch self {"]
            + cases.map { "case .\($0.name)(let value): try container.encode(value)" }
            + bare.map { "case .\($0): try container.encodeNil()" } + ["}"]
        let body =
            cases.map { "case \($0.name)(\($0.type))" } + bare.map { "case \($0)" } + [
                "", "init(from decoder: any Decoder) throws {",
            ] + indented(decoding)
            + ["}", "", "func encode(to encoder: any Encoder) throws {"] + indented(encoding) + ["}"]
        return ["enum \(name): Codable, Hashable {"] + indented(body + nested) + ["}"]
    }

    private func decoder() -> [String] {
        let setUp = [
            "let decoder = JSONDecoder()", "// JSON5 allows comments and trailing commas.",
            "decoder.allowsJSON5 = true",
        ]
        return ["static var decoder: JSONDecoder {"]
            + indented(setUp + (usesDates ? Self.dateStrategy.parts(separatedBy: "\n") : []) + ["return decoder"]) + [
                "}"
            ]
    }

    private static let dateStrategy: String = #"""
        // ISO 8601 with an optional time, fraction and offset; UTC if it has none.
        decoder.dateDecodingStrategy = .custom { decoder in
            let container = try decoder.singleValueContainer()
            let text = try container.decode(String.self)
            let zone = text.dropFirst(10).drop { !"+-Zz".contains($0) }
            let parts = text[..<zone.startIndex].split { !$0.isNumber }
            let numbers = parts.prefix(6).compactMap { Int($0) } + [0, 0, 0]
            var calendar = Calendar(identifier: .gregorian)
            calendar.timeZone = TimeZone(secondsFromGMT: 0) ?? .current
            guard numbers.count >= 6,
                let day = calendar.date(from: DateComponents(year: numbers[0], month: numbers[1], day: numbers[2]))
            else {
                throw DecodingError.dataCorruptedError(in: container, debugDescription: "Not a date: \(text)")
            }
            let digits = zone.filter { $0.isNumber }
            let hours = Int(digits.prefix(2)) ?? 0
            let minutes = Int(digits.dropFirst(2)) ?? 0
            let offset = (hours * 3600 + minutes * 60) * (zone.first == "-" ? -1 : 1)
            let seconds = numbers[3] * 3600 + numbers[4] * 60 + numbers[5]
            let fraction = parts.count > 6 ? Double("0.\(parts[6])") ?? 0 : 0
            return day.addingTimeInterval(Double(seconds - offset) + fraction)
        }
        """#
}
