import DocBase
import DocCore
import DocDatabase

#if canImport(FoundationEssentials)
    import struct FoundationEssentials.Data
#else
    import struct Foundation.Data
#endif

/// The server's JSON for an array spells times in its own zone, and bytes in hexadecimal.
extension PostgresColumn {
    var listForm: CellForm {
        switch element {
        case .timestampUTC: .list { Instant($0).map { Bytes($0.utcText) } }
        case .bytes:
            .list { text in
                let digits = text.dropFirst(2).compactMap(\.hexValue)
                let bytes = stride(from: 1, to: digits.count, by: 2).map { digits[$0 - 1] << 4 | digits[$0] }
                return Bytes(Data(bytes).base64EncodedString())
            }
        default: .json
        }
    }

    func stored(element value: Value) throws -> Value {
        switch element {
        case .timestamp, .timestampUTC: return Instant(value).map { Value($0.utcText) } ?? value
        case .bytes where !value.isNull:
            guard let data = value.string.flatMap({ Data(base64Encoded: $0) }) else {
                throw Diagnostic("the column `\(name)` takes bytes in Base64, and \(value.brief) is not that")
            }
            return Value("\\x" + data.map { Int($0).padded(to: 2, radix: 16) }.joined())
        default: return value
        }
    }
}

extension Value {
    /// Changes all that is no list, at any depth of lists.
    func mappingLeaves(_ transform: (Value) throws -> Value) rethrows -> Value {
        try elements.map { .list(try $0.map { try $0.mappingLeaves(transform) }) } ?? transform(self)
    }
}
