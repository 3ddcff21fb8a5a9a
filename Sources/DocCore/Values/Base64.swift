#if canImport(FoundationEssentials)
    import struct FoundationEssentials.Data
#else
    import struct Foundation.Data
#endif

extension Bytes {
    package var base64: String { withBuffer { Data($0) }.base64EncodedString() }

    /// In lower case. Nil unless this is the Base64 of sixteen bytes.
    package var uuidFromBase64: Bytes? {
        guard count == 24, let data = Data(base64Encoded: string), data.count == 16 else { return nil }
        let digits = Array("0123456789abcdef".utf8)
        var text: [UInt8] = []
        text.reserveCapacity(36)
        for (index, byte) in data.enumerated() {
            if index >= 4, index <= 10, index & 1 == 0 { text.append(.minus) }
            text.append(digits[Int(byte >> 4)])
            text.append(digits[Int(byte & 15)])
        }
        return Bytes(text)
    }

    /// Nil unless this is a UUID.
    package var base64FromUUID: String? {
        guard isUUID, case let digits = compactMap(\.hexValue) else { return nil }
        return Data(stride(from: 0, to: 32, by: 2).map { digits[$0] << 4 | digits[$0 + 1] }).base64EncodedString()
    }
}
