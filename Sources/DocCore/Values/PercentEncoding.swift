extension Bytes {
    /// With all but RFC 3986's unreserved characters encoded.
    package var percentEncoded: String {
        let output = ByteBuffer(capacity: count)
        for byte in self {
            if byte.isLetter || byte.isDigit || byte == .minus || byte == .dot || byte == .underscore
                || byte == UInt8(ascii: "~")
            {
                output.append(byte)
            } else {
                output.append(UInt8(ascii: "%"))
                for digit in [byte >> 4, byte & 15] {
                    output.append(digit + (digit < 10 ? .digitZero : UInt8(ascii: "A") - 10))
                }
            }
        }
        return withExtendedLifetime(output) { output.borrowed.string }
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
