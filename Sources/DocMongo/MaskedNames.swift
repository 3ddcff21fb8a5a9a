import CDocClients
import DocCore

/// libbson takes any object that starts with a name such as `$type` for Extended JSON. In an object that is none, the
/// name's `$` is masked while libbson reads it.
enum MaskedNames {
    private static let wrappers: Set<String> = [
        "binary", "code", "date", "dbPointer", "maxKey", "minKey", "numberDecimal", "numberDouble", "numberInt",
        "numberLong", "oid", "regularExpression", "symbol", "timestamp", "undefined", "uuid",
    ]
    /// Without their `$`.
    static let all: Set<String> = wrappers.union(["options", "regex", "scope", "type"])
    /// The start of a masked name in JSON.
    static let sign: Bytes = Bytes("\"\\u001f")

    static func mask(_ name: Bytes) -> Bytes {
        guard name.first == UInt8(ascii: "$"), case let rest = name.slice(1..<name.count), all.contains(rest.string)
        else { return name }
        return Bytes([UInt8(DSH_MONGO_MASK)] + rest)
    }

    /// False if the document has no such name.
    @discardableResult
    static func setMasks(_ masks: Bool, in document: OpaquePointer?) -> Bool {
        dsh_mongo_mask(document, masks) { MaskedNames.all.contains(String(cString: $0)) }
    }

    /// The forms with `$type` and `$options` are those of old exports.
    static func isExtendedJSON(_ members: Members) -> Bool {
        guard members.first?.name.first == UInt8(ascii: "$"), members.count <= 2 else { return false }
        let names = members.map(\.name.string).sorted()
        if names.count == 1 { return wrappers.contains(String(names[0].dropFirst())) }
        return names == ["$code", "$scope"]
            || names == ["$binary", "$type"] || names == ["$options", "$regex"]
    }
}

extension Value {
    /// For relaxed Extended JSON, which does not tell a small 64-bit integer from one of 32 bits.
    func keepingLongs(of canonical: Value) -> Value {
        if kind == .number { return canonical.wrapper?.kind == .long ? canonical : self }
        if let elements { return .list(zip(elements, canonical.asList).map { $0.keepingLongs(of: $1) }) }
        guard let members = subdocument, let others = canonical.members, others.count == members.count else {
            return self
        }
        return .object(Members(distinct: zip(members, others).map { ($0.name, $0.value.keepingLongs(of: $1.value)) }))
    }
}
