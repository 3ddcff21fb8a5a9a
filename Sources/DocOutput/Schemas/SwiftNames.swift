import DocBase
import DocCore

/// Makes Swift identifiers and literals of any text.
struct SwiftNames {
    private static let keywords: Set<String> = Set(
        """
        as associatedtype async await borrowing break case catch class consuming continue default defer deinit do else enum \
        extension fallthrough false fileprivate for func guard if import in inout internal is let nil nonisolated operator \
        precedencegroup private protocol public repeat rethrows return static struct subscript super switch throw throws true \
        try typealias var where while
        """.parts(separatedBy: " "))

    /// Backticks do not help with these, or the conformances need them.
    private static let unusableProperties: [String] = [
        "self", "init", "hashValue", "rawValue", "stringValue", "intValue", "decoder", "hash", "encode",
    ]

    /// A type with one of these names would hide what the generated code uses.
    private static let unusableTypes: [String] = """
        Any AnyObject Array Bool Calendar Codable CodingKey CodingKeys Data Date DateComponents Decimal Decodable Decoder DecodingError \
        Dictionary Double Encodable Encoder Equatable Foundation Hashable Hasher ID Identifiable Int JSONDecoder JSONEncoder EncodingError Optional Protocol \
        RawValue Self Sendable String Substring Swift TimeZone Type UInt64 UUID
        """.parts(separatedBy: " ")

    private let reserved: [String]
    private var taken: Set<String>
    /// The next number to try after each name, so that many alike do not take quadratic time.
    private var suffixes: [String: Int] = [:]

    static var forProperties: SwiftNames { SwiftNames(reserved: unusableProperties) }
    /// `@Model` adds these, or refuses them.
    static var forModelProperties: SwiftNames {
        let own = [
            "description", "persistentModelID", "persistentBackingData", "modelContext", "hasChanges", "isDeleted",
            "entity", "link",
        ]
        return SwiftNames(reserved: unusableProperties + own)
    }
    static var forTypes: SwiftNames { SwiftNames(reserved: unusableTypes) }

    private init(reserved: [String]) {
        self.reserved = reserved
        taken = Set(reserved)
    }

    private static func identifier(from text: String) -> String {
        let letters = text.unicodeScalars.map { scalar -> String in
            let isLetter =
                scalar.isASCII
                ? UInt8(scalar.value).isLetter || UInt8(scalar.value).isDigit
                : scalar.value >= 0xC0 && scalar.properties.isXIDStart
            return isLetter ? String(scalar) : "_"
        }
        return Inflection.camelCase(letters.joined()).substituting("_", with: "")
    }

    private mutating func claim(_ wanted: String, alternative: String) -> String {
        var name = taken.contains(wanted) ? alternative : wanted
        while !taken.insert(name).inserted {
            let number = suffixes[wanted, default: 2]
            suffixes[wanted] = number + 1
            name = wanted + String(number)
        }
        return name
    }

    /// Starts in lower case or with an underscore, and so is never a type's name.
    mutating func property(for member: String) -> String {
        var name = Self.identifier(from: member)
        if name.isEmpty { name = "field" } else if name.utf8.first?.isLetter != true { name = "_" + name }
        name = claim(name, alternative: reserved.contains(name) ? name + "Value" : name)
        return Self.keywords.contains(name) ? "`\(name)`" : name
    }

    mutating func type(for text: String, keepsSpelling: Bool = false) -> String {
        let isUsable =
            keepsSpelling && text.utf8.first?.isUppercase == true
            && text.utf8.allSatisfy { $0.isLetter || $0.isDigit || $0 == .underscore }
        var name = isUsable ? text : Inflection.capitalized(Self.identifier(from: text))
        if name.utf8.first?.isLetter != true { name = "Item" + name }
        return claim(name, alternative: reserved.contains(name) ? name + "Value" : name)
    }

    static func literal(_ text: String) -> String {
        let parts = text.unicodeScalars.map { scalar -> String in
            if scalar == "\"" || scalar == "\\" { return "\\\(scalar)" }
            let isPlain = scalar.isASCII ? (0x20..<0x7F).contains(scalar.value) : scalar.properties.isXIDStart
            return isPlain ? String(scalar) : "\\u{\(String(scalar.value, radix: 16))}"
        }
        return "\"" + parts.joined() + "\""
    }
}
