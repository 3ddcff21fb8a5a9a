/// Resolves references to a table: from a key to the first document that has it.
///
/// Beside each key it keeps the few fields that the statement reads after `->`, as a small object, since
/// a read of the file for each reference would cost more than the rest of the query.
final class TargetIndex {
    private struct Entry {
        let offset: Int
        let keyCount: Int32
        let carriedCount: Int32
    }

    /// One key of one document, with the tokens of its carried fields.
    private struct Found {
        let hash: UInt64
        let key: Value
        let row: Row
    }

    let carried: Set<String>
    private let records: ByteBuffer = ByteBuffer()
    private var entries: [Entry] = []
    private var table: HashTable = HashTable()
    private(set) var places: [Place] = []

    init(of source: Table, key: LookupKey, carrying carried: Set<String>) throws {
        self.carried = carried
        let fields = key.fields + carried.subtracting(key.fields).sorted()
        let labels = fields.enumerated().filter { carried.contains($1) }.map {
            (slot: $0, name: Bytes($1), label: Value($1).json)
        }
        let writer = JSONWriter(to: records)
        try source.gather(fields: fields) { row, found in
            key.forEachValue(of: row) { found.append(Found(hash: Hashing.hash($0), key: $0, row: copy row)) }
        } take: { (found: Found, place) in
            guard table.find(found.hash, where: { Equality.grouping.holds(self.key(of: $0), found.key) }) == nil else {
                return
            }
            let offset = records.count
            writer.write(found.key)
            let keyCount = records.count - offset
            records.append(UInt8.openBrace)
            for (slot, name, label) in labels {
                guard let token = found.row.slots.map({ $0.token(slot) }) ?? found.row.value.member(name)?.json else {
                    continue
                }
                if records.count > offset + keyCount + 1 { records.append(UInt8.comma) }
                records.append(label)
                records.append(UInt8.colon)
                records.append(token)
            }
            records.append(UInt8.closeBrace)
            entries.append(
                Entry(
                    offset: offset, keyCount: Int32(clamping: keyCount),
                    carriedCount: Int32(clamping: records.count - offset - keyCount)))
            places.append(place)
            table.add(found.hash)
        }
    }

    @inline(__always)
    private func keyToken(of entry: Int) -> Bytes {
        let entry = entries[entry]
        return records.borrowed.slice(entry.offset..<entry.offset + Int(entry.keyCount))
    }

    private func key(of entry: Int) -> Value {
        Value(token: keyToken(of: entry))
    }

    /// The number of the entry for a key.
    @inline(__always)
    func entry(for key: Value) -> Int? {
        guard case .string(let text) = key, text.first?.isDigit != true || Numeral(text) == nil else {
            return firstEntry(for: key)
        }
        return table.find(Hashing.hash(key)) { entry in
            let token = keyToken(of: entry)
            if token[0] == .quote, token.slice(1..<token.count - 1) == text { return true }
            return Equality.loose.holds(Value(token: token), key)
        }
    }

    /// A number may equal several entries, such as those of `1` and `"1"`.
    private func firstEntry(for key: Value) -> Int? {
        var first: Int?
        _ = table.find(Hashing.hash(key)) { entry in
            if entry < first ?? .max, Equality.loose.holds(self.key(of: entry), key) { first = entry }
            return false
        }
        return first
    }

    /// The carried fields of an entry's document, borrowed from the index.
    @inline(__always)
    func carriedFields(of entry: Int) -> Value {
        let entry = entries[entry]
        let start = entry.offset + Int(entry.keyCount)
        return .rawObject(records.borrowed.slice(start..<start + Int(entry.carriedCount)))
    }
}

extension Table {
    func targetIndex(on key: LookupKey, carrying carried: Set<String> = []) throws -> TargetIndex {
        let known = lookups.targets[key]
        if let known, known.carried.isSuperset(of: carried) { return known }
        let index = try TargetIndex(of: self, key: key, carrying: carried.union(known?.carried ?? []))
        lookups.targets[key] = index
        return index
    }
}
