import DocCore

#if canImport(FoundationEssentials)
    import struct FoundationEssentials.Data
#else
    import struct Foundation.Data
#endif

/// What the XML and the binary form of a property list share.
enum PropertyList {
    /// What a `Data` value is read as.
    enum DataForm { case json, propertyList, base64 }

    /// How deeply property lists may lie in one another's `Data`.
    private static let levelLimit: Int = 2
    private static let binaryStart: Bytes = Bytes("bplist")

    static func translation(of source: SourceText) throws -> any Translation {
        guard source.content.count > binaryStart.count, try source.content.bytes(0..<binaryStart.count) == binaryStart
        else {
            return try TreeText<XMLPropertyList>(source)
        }
        return try BinaryPropertyList(
            TreeSource(text: source.content.bytes(0..<source.content.count), name: source.name, monitor: source.monitor)
        )
    }

    /// Apps keep their `Codable` values as data that holds JSON or another property list.
    static func json(ofData data: TreeSource, level: Int) -> (json: Bytes, form: DataForm) {
        let bytes = data.text
        if let value = try? Value(parsing: bytes, name: "", isStrict: true) { return (value.json, .json) }
        if level < levelLimit, bytes.hasPrefix(binaryStart) || bytes.hasPrefix(Bytes("<?xml")),
            let json = try? bytes.hasPrefix(binaryStart)
                ? BinaryPropertyList(data, level: level + 1).json : XMLPropertyList(data, level: level + 1).json()
        {
            return (json, .propertyList)
        }
        return (Bytes(bytes.base64).quoted, .base64)
    }

    static func bytes(ofBase64 text: Bytes) -> Bytes? {
        Data(base64Encoded: String(decoding: text.filter { !$0.isWhitespace }, as: UTF8.self)).map { Bytes(Array($0)) }
    }
}
