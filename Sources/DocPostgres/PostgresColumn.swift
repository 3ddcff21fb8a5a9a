import DocCore
import DocDatabase

struct PostgresColumn {
    /// What its type is like.
    enum Family: Equatable {
        case bool, integer, numeric, float4, float8, uuid, date, timestamp, timestampUTC, json, jsonb, bytes
        /// Whose `=` compares bytes.
        case text
        /// Any other type that is read as the text that it prints as. `isText`: its `=` is at least as wide as that text's.
        case printed(isText: Bool)
        case array, composite
    }

    let name: String
    let family: Family
    /// As the server spells it, with its modifiers.
    let type: String
    var isNullable: Bool = true
    var hasDefault: Bool = false
    var isIndexed: Bool = false
    /// Of an array.
    var element: Family?
    /// Of a composite.
    var memberNames: [String] = []
    /// The name of the type under any domain, and whether that may have modifiers, such as a scale or a length.
    var base: String = ""
    var hasModifiers: Bool = false
    /// Set for an enum and an interval.
    var order: OrdinalType?

    var isMoney: Bool { base == "money" }
    var isPadded: Bool { base == "bpchar" }

    /// Whether docshell's order for its values is the type's own, apart from a collation.
    var isOrdered: Bool {
        let inOrderAsText = ["bpchar", "char", "citext", "macaddr", "macaddr8", "name", "oid", "time"]
        switch element.flatMap({ family == .array ? $0 : nil }) ?? family {
        case .bytes: return false
        case .printed(let isText):
            return isText || order != nil || inOrderAsText.contains(family == .array ? String(base.dropFirst()) : base)
        default: return base != "_money"
        }
    }

    static func enumeration(named name: String, labels: [String]) -> OrdinalType {
        let places = Dictionary(zip(labels, 0...)) { first, _ in first }
        return .named("a label of \(name)", definition: labels) { places[$0.string].map { Bytes(String($0)) } }
    }

    /// `base` is the name of the type under any domain, and `category` its letter in pg_type.
    static func family(base: String, category: String, comparesBytes: Bool) -> Family {
        let known: [String: Family] = [
            "bool": .bool, "int2": .integer, "int4": .integer, "int8": .integer, "numeric": .numeric, "float4": .float4,
            "float8": .float8, "uuid": .uuid, "date": .date, "timestamp": .timestamp, "timestamptz": .timestampUTC,
            "json": .json, "jsonb": .jsonb, "bytea": .bytes, "money": .numeric,
        ]
        if base == "text" || base == "varchar", comparesBytes { return .text }
        return known[base]
            ?? (category == "A" ? .array : category == "C" ? .composite : .printed(isText: category == "S"))
    }
}
