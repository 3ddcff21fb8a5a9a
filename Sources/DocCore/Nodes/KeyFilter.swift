/// A Bloom filter of the hashes of some keys, and of the values in those that are lists. Once it is sealed, any thread may read it.
package final class KeyFilter {
    /// More keys than this rule little out, and would take memory.
    private static var limit: Int { 1 << 21 }

    private var hashes: FlatArray<UInt64> = FlatArray()
    private var words: FlatArray<UInt64> = FlatArray()
    /// Set once it is taken to have every key.
    package var isFull: Bool = false

    package init() {}

    /// False once it is full.
    package func add(_ key: Node, of row: borrowing Row) throws -> Bool {
        if let token = try key.token(row), token.isPlainKey {
            hashes.append(Hashing.hash(token: token))
        } else {
            let value = try key.evaluate(row)
            hashes.append(Hashing.hash(value))
            // A miss through leading zeros is a doubt, which the join can raise only if it gets both rows.
            if value.containsLeaf(at: [], where: { $0.text?.isPadded == true }) { isFull = true }
            if value.isList { Self.forEachHash(within: value) { hashes.append($0) } }
        }
        if hashes.count > Self.limit { isFull = true }
        return !isFull
    }

    private static func forEachHash(within list: Value, _ visit: (UInt64) -> Void) {
        list.forEachElement { element in
            visit(Hashing.hash(element))
            forEachHash(within: element, visit)
        }
    }

    package func seal() {
        var count = 64
        while !isFull, count * 2 < hashes.count { count *= 2 }
        words = FlatArray(repeating: 0, count: count)
        for index in 0..<hashes.count where !isFull { words[word(for: hashes[index])] |= Self.bits(of: hashes[index]) }
        hashes = FlatArray()
    }

    @inline(__always) private func word(for hash: UInt64) -> Int {
        Int(truncatingIfNeeded: hash &>> 32) & (words.count &- 1)
    }

    @inline(__always)
    private static func bits(of hash: UInt64) -> UInt64 { 1 &<< hash | 1 &<< (hash &>> 6) | 1 &<< (hash &>> 12) }

    @inline(__always)
    fileprivate func mayContain(_ hash: UInt64) -> Bool { ~words[word(for: hash)] & Self.bits(of: hash) == 0 }

    @inline(never)
    fileprivate func mayContain(_ value: Value) -> Bool {
        var isFound =
            mayContain(Hashing.hash(value))
            || value.containsLeaf(at: []) { $0.text?.isPadded == true || $0.typed != nil }
        Self.forEachHash(within: value) { isFound = isFound || mayContain($0) }
        // Keys that can never be equal are a doubt too.
        return isFound || value.kind == .bool || value.unwrapped.isObject
    }
}

extension RawToken {
    /// Whether it is a number or a text, and has no leading zeros.
    @inline(__always)
    var isPlainKey: Bool { startsWithDigit || plainText.map { !$0.isPadded } == true }
}

/// Holds unless a key is surely not in a filter.
package final class KeyFilterTest: Predicate {
    private let key: NodeList
    private let find: () throws -> KeyFilter
    /// Reading it counts no reference, which all the threads would have to share. Whoever gave it holds it.
    private var filter: Unmanaged<KeyFilter>?

    package init(_ key: Node, find: @escaping () throws -> KeyFilter) {
        self.key = NodeList([key])
        self.find = find
    }

    package override func test(_ row: borrowing Row) throws -> Bool {
        if filter == nil { filter = .passUnretained(try find()) }
        return try filter.unsafelyUnwrapped._withUnsafeGuaranteedRef { filter in
            if filter.isFull { return true }
            if let token = try key.token(0, of: row), token.isPlainKey {
                return filter.mayContain(Hashing.hash(token: token))
            }
            return filter.mayContain(try key.with(0) { try $0.evaluate(row) })
        }
    }
}
