/// The lengths of the texts with leading zeros, such as `"06"`, that are among some values.
package struct PaddedWidths: BitwiseCopyable {
    private var bits: UInt32 = 0

    /// For values that have not been looked at.
    package static var usual: PaddedWidths { PaddedWidths(bits: 0x1FFC) }

    package init(bits: UInt32 = 0) {
        self.bits = bits
    }

    @inline(__always) var isEmpty: Bool { bits == 0 }

    @inline(__always)
    mutating func note(_ value: Value) {
        if case .string(let text) = value, text.isPadded { bits |= 1 << UInt32(text.count) }
    }

    /// The values that differ from this one only in their leading zeros, and may be among those.
    package func variants(of value: Value) -> [Value] {
        guard let text = value.spelling, text.count < 32, !text.isEmpty, text.allSatisfy(\.isDigit) else { return [] }
        let digits = text.slice((text.dropLast().firstIndex { $0 != .digitZero } ?? text.count - 1)..<text.count)
        let widths = (digits.count + 1..<32).filter { bits & 1 << UInt32($0) != 0 && $0 != text.count }
        return (digits.count < text.count ? [.number(digits)] : [])
            + widths.map { .string(Bytes(Array(repeating: .digitZero, count: $0 - digits.count) + digits)) }
    }
}

extension Bytes {
    /// Whether it is digits with a leading zero.
    @inline(__always)
    var isPadded: Bool { count > 1 && start.pointee == .digitZero && count < 32 && allSatisfy(\.isDigit) }
}
