import DocBase
import DocCore
import DocSyntax

/// Swift types that decode the documents that a shape was made from, and encode them again.
package final class SwiftModels {
    struct Property {
        /// With any backticks.
        let name: String
        let member: String
        let type: String
        let shape: Shape

        var isOptional: Bool { type.hasSuffix("?") }
        var isNamedAsMember: Bool { name.substituting("`", with: "").utf8.elementsEqual(member.utf8) }
    }

    private let options: Stage.ModelOptions
    var typeNames: SwiftNames = .forTypes
    private var coders: SwiftCoders = SwiftCoders()
    /// The member whose type is being worked out.
    private var member: String = ""

    package init(_ options: Stage.ModelOptions) {
        self.options = options
    }

    var access: String { options.isPublic ? "public " : "" }
    private var conformances: String { "Codable, Hashable" + (options.isSendable ? ", Sendable" : "") }

    package func source(for shape: Shape, named rootName: String) throws -> String {
        let name = typeNames.type(for: rootName, keepsSpelling: true)
        let declaration =
            shape.count(of: .object) < shape.total
            ? enumeration(name, of: shape, holdsNull: true)
            : shape.hasDataForNames ? wrapper(name, of: shape) : structure(name, of: shape)
        return try (["import Foundation", ""] + addingCoders(to: declaration)).joined(separator: "\n")
    }

    /// Call once all the types have been made.
    func addingCoders(to declaration: [String]) throws -> [String] {
        if let unused = options.appleDates?.first(where: { !coders.appleDates.contains($0) }) {
            throw Diagnostic("`appledates` needs fields that hold numbers, and there is none called `\(unused)`")
        }
        return declaration.dropLast() + [""] + coders.lines(access: access).block("").dropFirst()
    }

    /// The kinds that need a Swift type of their own: integers go with fractions, and dates and UUIDs with other text.
    func cases(of shape: Shape) -> [Shape.Kind] {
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
            if kinds == [.int] || kinds == [.double], isAppleDate(shape) { return "Date" + mark }
            if kinds == [.string], let name = stringEnumeration(of: shape, named: hint, nested: &nested) {
                return name + mark
            }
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
            (coders.hasTextDates, coders.hasTimes) = (true, coders.hasTimes || shape.example.text?.count != 10)
            return "Date"
        case .list: return "[\(type(of: shape.element, named: Inflection.singular(of: hint), nested: &nested))]"
        case .object:
            if shape.hasDataForNames {
                member = ""
                return
                    "[String: \(type(of: shape.mergedMembers, named: Inflection.singular(of: hint), nested: &nested))]"
            }
            let name = typeNames.type(for: hint)
            nested += [""] + structure(name, of: shape)
            return name
        }
    }

    private func isAppleDate(_ shape: Shape) -> Bool {
        guard let named = options.appleDates else { return false }
        let words = Inflection.words(in: member).map { $0.lowercased() }
        let soundsLikeOne =
            ["at", "on", "time", "timestamp", "due", "deadline"].contains(words.last)
            || words.contains { ["date", "dates", "created", "updated", "modified", "completed", "last"].contains($0) }
        // From 2004 to 2042.
        let isLikely = soundsLikeOne && (1e8..<1.3e9).contains(Double(shape.example.json.string) ?? 0)
        guard named.isEmpty ? isLikely : named.contains(member) else { return false }
        coders.appleDates.append(member)
        return true
    }

    /// For a few short texts that each come again and again.
    private func stringEnumeration(of shape: Shape, named hint: String, nested: inout [String]) -> String? {
        guard let tally = shape.tally, let count = try? tally.count(), count < 100,
            case let texts = (0..<count).compactMap({ tally[$0].value.string }), (2...12).contains(texts.count),
            shape.total - shape.count(of: .null) >= texts.count * 2, texts.allSatisfy({ $0.count <= 30 }),
            shape.count(of: .uuid) == 0
        else { return nil }
        var names = SwiftNames.forProperties
        let cases = texts.map { Self.caseLine(names.property(for: $0), for: $0) }
        let name = typeNames.type(for: hint)
        nested += [""] + cases.block("\(access)enum \(name): String, \(conformances), CaseIterable")
        return name
    }

    private static func caseLine(_ name: String, for text: String) -> String {
        name.substituting("`", with: "").utf8.elementsEqual(text.utf8)
            ? "case \(name)" : "case \(name) = \(SwiftNames.literal(text))"
    }

    // MARK: Objects

    func properties(of shape: Shape, names: inout SwiftNames, nested: inout [String]) -> [Property] {
        // Swift takes canonically equivalent names for the same key.
        var seen: Set<String> = []
        // A member that is called `id` has the first claim to that name.
        let id = shape.members.contains { $0.name.string == "id" } ? names.property(for: "id") : nil
        return shape.members.filter { seen.insert($0.name.string).inserted }.map { name, child in
            member = name.string
            return Property(
                name: (member == "id" ? id : nil) ?? names.property(for: member), member: name.string,
                type: type(
                    of: child, named: name.string, isOptional: child.total < shape.count(of: .object), nested: &nested),
                shape: child)
        }
    }

    func codingKeys(for properties: [Property]) -> [String] {
        properties.map { Self.caseLine($0.name, for: $0.member) }.block(
            "enum CodingKeys: \(properties.isEmpty ? "" : "String, ")CodingKey")
    }

    func initializer(of properties: [Property]) -> [String] {
        // Only `inout` needs its backticks as a label.
        let parameters = properties.map { property in
            let label = property.name == "`inout`" ? property.name : property.name.substituting("`", with: "")
            return "\(label): \(property.type)" + (property.isOptional ? " = nil" : "")
        }
        return properties.map { "self.\($0.name) = \($0.name)" }.block(
            "\(access)init(\(parameters.joined(separator: ", ")))")
    }

    private func structure(_ name: String, of shape: Shape) -> [String] {
        var (names, nested): (SwiftNames, [String]) = (.forProperties, [])
        let properties = properties(of: shape, names: &names, nested: &nested)
        let isIdentifiable = properties.contains { $0.name == "id" && !$0.isOptional }
        let body =
            properties.map { "\(access)var \($0.name): \($0.type)" }
            + (options.isPublic ? [""] + initializer(of: properties) : [])
            + (properties.allSatisfy(\.isNamedAsMember) ? [] : [""] + codingKeys(for: properties)) + nested
        return body.block("\(access)struct \(name): \(conformances)\(isIdentifiable ? ", Identifiable" : "")")
    }

    /// For documents that are dictionaries.
    private func wrapper(_ name: String, of shape: Shape) -> [String] {
        var nested: [String] = []
        let type = type(.object, of: shape, named: "Entries", nested: &nested)
        let body = [
            "\(access)var entries: \(type)", "", "\(access)init(entries: \(type)) { self.entries = entries }",
            "\(access)init(from decoder: any Decoder) throws { entries = try decoder.singleValueContainer().decode(\(type).self) }",
            "",
        ]
        let encoding = ["var container = encoder.singleValueContainer()", "try container.encode(entries)"]
        return (body + encoding.block("\(access)func encode(to encoder: any Encoder) throws") + nested).block(
            "\(access)struct \(name): \(conformances)")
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
        if hasNull { decoding += ["self = .null", "return"].block("if container.decodeNil()") }
        for (name, type) in cases {
            decoding += ["self = .\(name)(value)", "return"].block("if let value = try? container.decode(\(type).self)")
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
        let declarations = cases.map { "case \($0.name)(\($0.type))" } + bare.map { "case \($0)" }
        let body =
            declarations + [""] + decoding.block("\(access)init(from decoder: any Decoder) throws") + [""]
            + encoding.block("\(access)func encode(to encoder: any Encoder) throws")
        return (body + nested).block("\(access)enum \(name): \(conformances)")
    }
}

extension Shape {
    /// Whether its objects are best read as dictionaries, which also take names that the sample does not have.
    var hasDataForNames: Bool {
        guard mapValues == nil else { return true }
        let (objects, names) = (count(of: .object), members.map(\.name))
        let isOneKind =
            Set(members.flatMap(\.shape.kinds).map { $0 == .double ? .int : $0 }).subtracting([.null]).count == 1
        guard !members.isEmpty, isOneKind else { return false }
        let areData = names.allSatisfy { name in
            name.isUUID || Instant(name) != nil || Instant(startOf: name) != nil
                || name.dropFirst().contains(UInt8(ascii: "@"))
                || name.contains(.slash)
        }
        let areKeys = members.allSatisfy { name, shape in
            shape.members.first { $0.name == Bytes("id") }?.shape.example.spelling == name
        }
        let isSparse = members.count >= 6 && members.reduce(0) { $0 + $1.shape.total } * 3 <= objects * members.count
        let layouts = Set(members.map { Set($0.shape.members.map(\.name)) })
        let areAlike = members.count >= 8 && layouts.count == 1 && layouts.first?.isEmpty == false
        return areData || areKeys || areAlike || (isSparse && members.allSatisfy { $0.shape.total * 2 <= objects })
    }
}
