extension LargeValues {
    /// Nil for a value that is small, or whose memory may be used again for another.
    @inline(__always)
    private static func identity(of value: Value) -> Range<Int>? {
        switch value {
        case .rawList(let text), .rawObject(let text):
            guard text.count > Limits.copiedBytes, !text.isBorrowed else { return nil }
            return Int(bitPattern: text.start)..<Int(bitPattern: text.start) + text.count
        case .list(let elements) where elements.count > 64:
            return elements.withUnsafeBytes {
                Int(bitPattern: $0.baseAddress)..<Int(bitPattern: $0.baseAddress) + $0.count
            }
        default: return nil
        }
    }

    /// Nil until the value has been asked about a few times.
    @inline(__always)
    func remembering<Made>(_ purpose: @autoclosure () -> Purpose, of value: Value, make: () -> Made) -> Made? {
        Self.identity(of: value).flatMap { remembering(purpose(), at: $0, holding: value, make: make) }
    }

    /// The same value, in the form that is quickest to look into.
    @inline(__always)
    package func opened(_ value: Value) -> Value {
        value.rawContainer?.count ?? 0 > Limits.copiedBytes
            ? remembering(.opened, of: value) { value.opened() } ?? value : value
    }
}
