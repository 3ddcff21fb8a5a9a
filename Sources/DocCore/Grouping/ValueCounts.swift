/// How often each of some scalars has come, as `Equality.grouping` tells them apart. They are in order of first appearance.
package final class ValueCounts {
    /// A key's attachment says whether a packed value follows, which is so where the key does not read as the value.
    private let table: KeyTable = KeyTable()
    private let scratch: ByteBuffer = ByteBuffer()

    package init() {}

    package var count: Int { table.count }

    /// The value is borrowed until the next one is added.
    package subscript(number: Int) -> (value: Value, count: Int) {
        let record = table[number]
        var attachment = table.attachment(of: record)
        let packed = attachment.takeCounted()
        return (packed.isEmpty ? Value(token: table.key(of: record)) : Packer.value(at: packed.start), record.count)
    }

    @inline(__always) func count(of number: Int) -> Int { table[number].count }

    /// Nil unless the value is what its key reads as.
    @inline(__always)
    func token(_ number: Int) -> RawToken? {
        let record = table[number]
        var attachment = table.attachment(of: record)
        guard attachment.takeCounted().isEmpty, case let key = table.key(of: record) else { return nil }
        return RawToken(start: key.start, count: key.count, mayHaveEscapes: key.contains(.backslash))
    }

    package func add(_ token: RawToken) throws {
        guard KeyText.isOwnKey(token) else { return try add(token.value.unwrapped) }
        let hash = table.hash(of: token.bytes)
        table[
            try table.find(token.bytes, hash: hash)
                ?? table.add(token.bytes, hash: hash, attaching: Self.nothing.borrowed)
        ].count &+= 1
    }

    private static let nothing: Bytes = Bytes([0, 0, 0, 0])

    package func add(_ value: Value) throws {
        scratch.truncate()
        let readsBack = KeyText.append(value, to: scratch)
        let (size, hash) = (scratch.count, table.hash(of: scratch.borrowed))
        if let known = table.find(scratch.borrowed, hash: hash) {
            table[known].count &+= 1
            return
        }
        scratch.append(plain: 0 as UInt32)
        if !readsBack { Packer.pack(value, to: scratch) }
        scratch.overwrite(at: size, with: UInt32(truncatingIfNeeded: scratch.count - size - 4))
        table[try table.add(scratch.borrowed.slice(0..<size), hash: hash, attaching: scratch.borrowed(from: size))]
            .count = 1
    }

    /// Takes in the values that came after its own.
    package func merge(_ other: ValueCounts) throws {
        var hashes = FlatArray<UInt64>(capacity: other.count + 1)
        for number in 0..<other.count { hashes.append(table.hash(of: other.table.key(of: other.table[number]))) }
        for number in 0..<other.count {
            if number &+ 16 < hashes.count { table.prefetchCell(hashes[number &+ 16]) }
            if number &+ 8 < hashes.count { table.prefetchRecord(hashes[number &+ 8]) }
            let (record, hash) = (other.table[number], hashes[number])
            let (key, start) = (other.table.key(of: record), other.table.attachment(of: record))
            var end = start
            _ = end.takeCounted()
            table[
                try table.find(key, hash: hash)
                    ?? table.add(key, hash: hash, attaching: Bytes(borrowing: start, count: end - start))
            ].count &+= record.count
        }
    }
}
