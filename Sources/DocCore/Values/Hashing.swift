/// Hashes that agree with equality: values that are `==` hash alike. They are the same in every run, as
/// stored indexes hold them; a change here needs a new version of that format.
package enum Hashing {
    @inline(__always)
    package static func mix(_ first: UInt64, _ second: UInt64) -> UInt64 {
        let product = (first ^ 0x9E37_79B9_7F4A_7C15).multipliedFullWidth(by: second ^ 0xD6E8_FEB8_6659_FD93)
        return product.high ^ product.low
    }

    package static func hash(_ value: Value) -> UInt64 {
        switch value {
        case _ where !value.mayBeVisited: return 0
        case .typed(let scalar): return hash(scalar.meaning)
        case .null: return 1
        case .bool(let truth): return truth ? 2 : 3
        case .string(let text): return hash(text: text)
        case .integer, .decimal, .number: return value.numeral?.hash { value.plainText } ?? 0
        case .rawList, .list:
            var result: UInt64 = 4
            value.forEachElement { result = mix(result, hash($0)) }
            return result
        case .rawObject, .object:
            if let inner = value.wrapped { return hash(inner) }
            return value.members?.reduce(5) { $0 &+ mix($1.name.stableHash, hash($1.value)) } ?? 5
        }
    }

    @inline(__always)
    private static func hash(uuid text: Bytes) -> UInt64 {
        let caseBits: UInt64 = 0x2020_2020_2020_2020
        let head = mix(text.word(at: 0) | caseBits, text.word(at: 8) | caseBits)
        let tail = mix(text.word(at: 16) | caseBits, text.word(at: 24) | caseBits)
        return mix(head &+ (text.word(at: 28) | caseBits), tail)
    }

    @inline(__always)
    package static func hash(text: Bytes) -> UInt64 {
        if text.hasUUIDOutline, text.isASCII { return hash(uuid: text) }
        // Sixteen bytes from a database equal both their UUID and their Base64.
        if text.count == 24, text[23] == UInt8(ascii: "="), let uuid = text.uuidFromBase64 { return hash(uuid: uuid) }
        if text.hasDateOutline, let instant = Instant(text) {
            return mix(UInt64(truncatingIfNeeded: instant.seconds), UInt64(truncatingIfNeeded: instant.nanoseconds))
        }
        if let numeral = Numeral(text) { return numeral.hash { text } }
        return text.isPlainlyNormalized ? text.stableHash : hash(normalizing: text)
    }

    @inline(__always)
    package static func hash(token: RawToken) -> UInt64 {
        if let text = token.plainText { return hash(text: text) }
        guard let short = ShortDecimal(token) else { return hash(token.value) }
        return Numeral.hash(
            digits: UInt64(short.digits.magnitude), exponent: 0 &- short.places, isNegative: short.digits < 0)
    }

    @inline(never)
    private static func hash(normalizing text: Bytes) -> UInt64 {
        let normalized = text.normalized
        return normalized.isASCII ? hash(text: normalized) : normalized.stableHash
    }
}

/// Finds entries by hash. Entries are numbered from 0 as they are added, and the caller keeps them.
struct HashTable {
    /// Half of a hash above the entry's number plus one; zero where free.
    private var cells: [UInt64] = Array(repeating: 0, count: 16)
    private(set) var count: Int = 0

    /// The first entry with that hash that passes the test.
    @inline(__always)
    func find(_ hash: UInt64, where matches: (Int) throws -> Bool) rethrows -> Int? {
        let mask = cells.count &- 1
        var position = Int(truncatingIfNeeded: hash &>> 32) & mask
        while case let cell = cells[position], cell != 0 {
            if cell &>> 32 == hash &>> 32, case let entry = Int(cell & 0xFFFF_FFFF) &- 1, try matches(entry) {
                return entry
            }
            position = (position &+ 1) & mask
        }
        return nil
    }

    @inline(__always)
    func prefetch(_ hash: UInt64) { cells.prefetch(Int(truncatingIfNeeded: hash &>> 32) & (cells.count &- 1)) }

    /// Adds the next entry.
    mutating func add(_ hash: UInt64) {
        count += 1
        if count * 2 > cells.count {
            let old = cells
            cells = Array(repeating: 0, count: old.count * 2)
            for cell in old where cell != 0 { place(cell) }
        }
        place(hash & ~0xFFFF_FFFF | UInt64(count))
    }

    @inline(__always)
    private mutating func place(_ cell: UInt64) {
        let mask = cells.count &- 1
        var position = Int(truncatingIfNeeded: cell &>> 32) & mask
        while cells[position] != 0 { position = (position &+ 1) & mask }
        cells[position] = cell
    }
}

/// Different values, numbered in order of first appearance.
package struct ValueSet {
    private let equality: Equality
    private var table: HashTable = HashTable()
    package private(set) var values: [Value] = []

    package init(_ equality: Equality) {
        self.equality = equality
    }

    package init(_ equality: Equality, of values: some Sequence<Value>) {
        self.equality = equality
        for value in values { insert(value) }
    }

    package func position(of value: Value) -> Int? {
        table.find(Hashing.hash(value)) { equality.holds(values[$0], value) }
    }

    package func contains(_ value: Value) -> Bool { position(of: value) != nil }

    /// Asks ahead for what looking these up will read: in a large set, each would wait three times for memory.
    package func prefetch(for others: [Value]) {
        guard values.count > 4096 else { return }
        let hashes = others.map(Hashing.hash)
        for hash in hashes { table.prefetch(hash) }
        let positions = hashes.compactMap { table.find($0) { _ in true } }
        for position in positions { values.prefetch(position) }
        for position in positions { values[position].prefetch() }
    }

    @discardableResult
    package mutating func insert(_ value: Value) -> (position: Int, isNew: Bool) {
        let hash = Hashing.hash(value)
        if let position = table.find(hash, where: { equality.holds(values[$0], value) }) { return (position, false) }
        table.add(hash)
        values.append(value.kept())
        return (values.count - 1, true)
    }
}

/// Answers `value in list` for one list many times.
package struct MembershipTest {
    private var table: HashTable = HashTable()
    private let values: [Value]
    private(set) var paddedWidths: PaddedWidths = PaddedWidths()

    package init(_ elements: [Value]) {
        // `==` is not transitive ("1.0" and "1" both equal 1), so only true repeats are dropped.
        values = ValueSet(.grouping, of: elements).values
        for value in values {
            table.add(Hashing.hash(value))
            paddedWidths.note(value)
        }
    }

    package func contains(_ value: Value) -> Bool {
        table.find(Hashing.hash(value)) { Equality.loose.holds(values[$0], value) } != nil
            || (value.typed != nil && containsOtherSpelling(of: value))
    }

    /// A typed scalar also equals texts such as `$9.00` or `2 hours`, which hash as any text does.
    private func containsOtherSpelling(of value: Value) -> Bool {
        values.count <= 64 ? values.contains { Equality.loose.holds($0, value) } : contains(.string(value.writtenText))
    }
}

/// Numbered items under hashes. It gives candidates, which the caller checks.
package struct HashBuckets {
    private var table: HashTable = HashTable()
    private var buckets: [(hash: UInt64, newest: Int)] = []
    private var links: [(item: Int, older: Int)] = []

    package init() {}

    package var isEmpty: Bool { links.isEmpty }

    package mutating func add(_ item: Int, under hash: UInt64) {
        if let bucket = table.find(hash, where: { buckets[$0].hash == hash }) {
            links.append((item, buckets[bucket].newest))
            buckets[bucket].newest = links.count - 1
        } else {
            table.add(hash)
            buckets.append((hash, links.count))
            links.append((item, -1))
        }
    }

    /// The items under any of the hashes, each once, in ascending order.
    package func items(under hashes: [UInt64]) -> [Int] {
        var items: [Int] = []
        for hash in hashes.count > 1 ? Array(Set(hashes)) : hashes {
            var link = table.find(hash) { buckets[$0].hash == hash }.map { buckets[$0].newest } ?? -1
            while link >= 0 {
                items.append(links[link].item)
                link = links[link].older
            }
        }
        items.sort()
        return items.indices.compactMap { $0 > 0 && items[$0] == items[$0 - 1] ? nil : items[$0] }
    }
}
