import DocLibc

/// The members of a stored object, for looking many of them up by name. They are borrowed, so that no references are counted.
package struct MemberTokens: ~Copyable {
    package struct Entry: BitwiseCopyable {
        let name: BytePointer
        let nameCount: Int
        let value: RawToken
    }

    private static var limit: Int { 40 }

    private var entries: FlatArray<Entry> = FlatArray(capacity: 12)
    /// Names are mostly asked for in their order.
    private var next: Int = 0

    /// False for an object that is large, is no stored text, or has a name twice or with escapes. It then has no members.
    package private(set) var isComplete: Bool = false

    package init() {}

    /// The caller holds the object.
    package mutating func read(_ object: Value) {
        entries.removeAll()
        (next, isComplete) = (0, false)
        guard case .rawObject(let text) = object else { return }
        var cursor = EntryCursor(text.borrowed)
        while cursor.advance() {
            let (name, count) = (text.start + cursor.nameRange.lowerBound + 1, cursor.nameRange.count &- 2)
            guard entries.count < Self.limit, !cursor.nameIsEscaped, position(of: name, count: count) == nil else {
                return entries.removeAll()
            }
            entries.append(Entry(name: name, nameCount: count, value: cursor.rawToken))
        }
        isComplete = true
    }

    @inline(__always)
    private func position(of name: BytePointer, count: Int) -> Int? {
        var index = next
        for _ in 0..<entries.count {
            if index == entries.count { index = 0 }
            if entries[index].nameCount == count, memcmp(entries[index].name, name, count) == 0 { return index }
            index &+= 1
        }
        return nil
    }

    package var count: Int { entries.count }

    package subscript(index: Int) -> (name: Bytes, value: RawToken) {
        (Bytes(borrowing: entries[index].name, count: entries[index].nameCount), entries[index].value)
    }

    package mutating func token(named name: String) -> RawToken? {
        var name = name
        guard let found = name.withUTF8({ position(of: $0.baseAddress ?? Bytes.empty.start, count: $0.count) }) else {
            return nil
        }
        next = found &+ 1
        return entries[found].value
    }
}
