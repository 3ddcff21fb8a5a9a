/// Resolves references to a table: from a key to the first document that has it.
///
/// Beside each key it keeps the few fields that the statement reads after `->`, as a small object, since
/// a read of the file for each reference would cost more than the rest of the query.
package final class TargetIndex {
    /// The first document that has a key.
    package struct Match {
        package let place: Place
        let isOneOfSeveral: Bool

        package init(place: Place, isOneOfSeveral: Bool) {
            self.place = place
            self.isOneOfSeveral = isOneOfSeveral
        }
    }

    /// One key of one document.
    private struct Found {
        let hash: UInt64
        let key: Value
        let row: Row
    }

    let carried: Set<String>
    /// Each record's payload is the object of carried fields.
    private let records: RecordTable = RecordTable()
    private var places: [Place] = []
    /// The records whose key a later document has too.
    private(set) var repeated: Set<Int> = []

    init(of source: any Table, key: LookupKey, carrying carried: Set<String>) throws {
        self.carried = carried
        let fields = key.fields + carried.subtracting(key.fields).sorted()
        let copier = FieldCopier(carried, slot: fields.firstIndex)
        let (keyText, nothing) = (ByteBuffer(), Bytes("{}"))
        let writer = JSONWriter(to: keyText)
        try source.gather(fields: fields) { row, found in
            key.forEachValue(of: row) { found.append(Found(hash: Hashing.hash($0), key: $0, row: copy row)) }
        } take: { (found: Found, place) in
            let twin = reader.find(found.hash) { record in
                guard Equality.loose.holds(record.key.value, found.key) else { return false }
                if places[record.number].ordinal != place.ordinal { repeated.insert(record.number) }
                return Equality.grouping.holds(record.key.value, found.key)
            }
            guard twin == nil else { return }
            keyText.truncate()
            writer.write(found.key)
            try records.add(found.hash, key: keyText.borrowed, payload: copier.copy(found.row) ?? nothing)
            places.append(place)
        }
    }

    /// Valid for as long as the index is held.
    package var reader: RecordTable.Reader { records.reader }

    /// Of the first document with that key.
    package func place(for key: Value) -> Place? {
        match(for: key)?.place
    }

    package func match(for key: Value) -> Match? {
        reader.record(for: key).map { Match(place: places[$0.number], isOneOfSeveral: repeated.contains($0.number)) }
    }
}

extension RecordTable.Reader {
    /// The first record whose key is `==` to this one.
    package func record(for key: Value) -> RecordTable.Record? {
        // A number may equal several keys, such as `1` and `"1"`.
        var first: RecordTable.Record?
        _ = find(Hashing.hash(key)) { record in
            if record.number < first?.number ?? .max, Equality.loose.holds(record.key.value, key) { first = record }
            return false
        }
        return first
    }

    @inline(__always)
    package func record(for key: RawToken) -> RecordTable.Record? {
        // Text that is no number or date equals at most one of the keys, and mostly that is spelled the same.
        guard let text = key.plainText, text.hasUUIDOutline || (Numeral(text) == nil && !text.hasDateOutline) else {
            return record(for: key.value)
        }
        return find(Hashing.hash(text: text)) {
            $0.key.bytes == key.bytes || Equality.loose.holds($0.key.value, key.value)
        }
    }
}

extension Table {
    package func targetIndex(on key: LookupKey, carrying carried: Set<String> = []) throws -> TargetIndex {
        let known = lookups.targets[key]
        if let known, known.carried.isSuperset(of: carried) { return known }
        let index = try TargetIndex(of: self, key: key, carrying: carried.union(known?.carried ?? []))
        lookups.targets[key] = index
        return index
    }
}
