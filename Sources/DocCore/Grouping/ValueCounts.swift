/// How often each of some scalars has come, as `Equality.grouping` tells them apart. They are in order of first appearance.
package final class ValueCounts {
    /// A key's attachment is a packed value behind its size. That is 0 where the key reads as the value.
    private let table: KeyTable = KeyTable()
    /// The latest values, which are looked up together. A worker's few are mostly not until they are merged.
    private let pending: ByteBuffer = ByteBuffer()

    package init() {}

    /// It has to be asked for after the last value has been added, and before any is read.
    package func count() throws -> Int {
        try settle()
        return table.count
    }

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
        pending.appendKey(token.bytes)
        try settleIfDue()
    }

    package func add(_ value: Value) throws {
        var readsBack = true
        pending.appendKey(
            { readsBack = KeyText.append(value, to: $0) }, note: { if !readsBack { Packer.pack(value, to: $0) } })
        try settleIfDue()
    }

    @inline(__always)
    private func settleIfDue() throws {
        if pending.count > 32 << 10 { try settle() }
    }

    private func settle() throws {
        try add(entries: pending.borrowed)
        pending.truncate()
    }

    private func add(entries: Bytes) throws {
        try table.forEachKey(in: entries) { key, hash, packed in try record(for: key, hash, packed: packed).count &+= 1
        }
    }

    /// `packed` lies behind its size.
    @inline(__always)
    private func record(for key: Bytes, _ hash: UInt64, packed: Bytes) throws -> KeyTable.Record {
        let attachment = Bytes(borrowing: packed.start - 4, count: packed.count &+ 4)
        return table[try table.find(key, hash: hash) ?? table.add(key, hash: hash, attaching: attachment)]
    }

    /// Takes in the values that came after its own.
    package func merge(_ other: ValueCounts) throws {
        try settle()
        for number in 0..<other.table.count {
            if number &+ 8 < other.table.count {
                table.prefetchCell(table.hash(of: other.table.key(of: other.table[number &+ 8])))
            }
            let own = other.table[number]
            let key = other.table.key(of: own)
            var attachment = other.table.attachment(of: own)
            try record(for: key, table.hash(of: key), packed: attachment.takeCounted()).count &+= own.count
        }
        try add(entries: other.pending.borrowed)
    }
}
