/// Remembers a number for some short tokens, so that a key that keeps coming is hashed and compared once.
struct TokenMemo {
    private static var size: Int { 512 }

    private var entries: [(head: UInt64, tail: UInt64, number: Int)] = []

    @inline(__always)
    private static func position(_ head: UInt64, _ tail: UInt64) -> Int {
        Int(truncatingIfNeeded: ((head ^ tail) &* 0x9E37_79B9_7F4A_7C15) &>> 40) & (size - 1)
    }

    @inline(__always)
    func number(for token: RawToken) -> Int? {
        guard !entries.isEmpty, let (head, tail) = token.shortText else { return nil }
        let entry = entries[Self.position(head, tail)]
        return entry.head == head && entry.tail == tail ? entry.number : nil
    }

    mutating func remember(_ number: Int, for token: RawToken) {
        guard let (head, tail) = token.shortText else { return }
        if entries.isEmpty { entries = Array(repeating: (0, 0, 0), count: Self.size) }
        entries[Self.position(head, tail)] = (head, tail, number)
    }
}
