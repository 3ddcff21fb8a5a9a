extension Bytes {
    /// With all but RFC 3986's unreserved characters encoded.
    package var percentEncoded: String {
        let output = ByteBuffer(capacity: count)
        for byte in self {
            if byte.isLetter || byte.isDigit || "-._~".utf8.contains(byte) {
                output.append(byte)
            } else {
                output.append("%" + Int(byte).padded(to: 2, radix: 16).uppercased())
            }
        }
        return output.bytes().string
    }

    package var percentDecoded: Bytes {
        let output = ByteBuffer(capacity: count)
        var index = 0
        while index < count {
            if self[index] == UInt8(ascii: "%"), index + 2 < count, let high = self[index + 1].hexValue,
                let low = self[index + 2].hexValue
            {
                output.append(high << 4 | low)
                index += 3
            } else {
                output.append(self[index])
                index += 1
            }
        }
        return output.bytes()
    }
}
