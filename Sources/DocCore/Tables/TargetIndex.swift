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

    let carried: Set<String>
    /// False where its places may have nothing but their ordinals.
    let hasExtents: Bool
    /// Each record's payload is the object of carried fields.
    private let records: RecordTable = RecordTable()
    private var places: FlatArray<Place> = FlatArray()
    /// The records whose key a later document has too.
    package private(set) var repeated: Set<Int> = []

    init(of source: any Table, key: LookupKey, carrying carried: Set<String>, needsExtents: Bool) throws {
        (self.carried, hasExtents) = (carried, needsExtents || source.hasExtentsAtHand)
        let fields = key.fields + carried.subtracting(key.path.prefix(1)).sorted().map { SlotField($0) }
        let own = TargetReader(key: key, carried: carried, fields: fields)
        let plan = ParallelPlan(
            makeWorker: { TargetReader(key: key, carried: carried, fields: fields) },
            absorb: { [self] batch, firstOrdinal in
                try take(own.takeResult(), firstOrdinal: 0)
                try take(batch, firstOrdinal: firstOrdinal)
                return true
            })
        try source.scan(fields: fields, only: hasExtents ? nil : key.topNames, parallel: plan) { row in
            own.add(row)
            if own.found.count > 32 << 10 { try take(own.takeResult(), firstOrdinal: 0) }
            return true
        }
        try take(own.takeResult(), firstOrdinal: 0)
    }

    private func take(_ batch: AnyObject, firstOrdinal: Int) throws {
        guard let found = batch as? ByteBuffer else { return }
        let end = BytePointer(found.start + found.count)
        var (position, ahead) = (BytePointer(found.start), BytePointer(found.start))
        while position < end {
            while ahead < min(end, position + 2048) { reader.prefetchCell(TargetReader.take(&ahead).hash) }
            var (hash, place, key, payload) = TargetReader.take(&position)
            place.ordinal += firstOrdinal
            let twin = reader.find(hash) { record in
                guard Equality.loose.holds(record.key.value, Value(token: key)) else { return false }
                if places[record.number].ordinal != place.ordinal { repeated.insert(record.number) }
                return Equality.grouping.holds(record.key.value, Value(token: key))
            }
            guard twin == nil else { continue }
            try records.add(hash, key: key, payload: payload)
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

/// Notes each key of each document as plain bytes, with its hash, its place and the carried fields.
private final class TargetReader: ChunkWorker {
    let found: ByteBuffer = ByteBuffer()
    private let key: LookupKey
    /// The key is the first slot's value, unless that is a list.
    private let isFirstSlot: Bool
    private let copier: FieldCopier

    init(key: LookupKey, carried: Set<String>, fields: [SlotField]) {
        self.key = key
        isFirstSlot = key.isPlainField
        copier = FieldCopier(carried, slot: { fields.firstIndex(of: SlotField($0)) })
    }

    @inline(__always)
    func add(_ row: borrowing Row) {
        if isFirstSlot, let token = row.slots?.token(0), !token.isList, !token.isNull {
            return add(token.bytes, hash: Hashing.hash(token: token), of: row)
        }
        key.forEachValue(of: row) { add($0.json, hash: Hashing.hash($0), of: row) }
    }

    @inline(__always)
    private func add(_ key: Bytes, hash: UInt64, of row: borrowing Row) {
        found.append(plain: hash)
        found.append(plain: row.place)
        found.append(plain: UInt32(truncatingIfNeeded: key.count))
        found.append(key)
        let payload = copier.copy(row) ?? row.value.json
        found.append(plain: UInt32(truncatingIfNeeded: payload.count))
        found.append(payload)
    }

    @inline(__always)
    static func take(_ position: inout BytePointer) -> (hash: UInt64, place: Place, key: Bytes, payload: Bytes) {
        (position.take(UInt64.self), position.take(Place.self), position.takeCounted(), position.takeCounted())
    }

    func process(_ chunk: Chunk, monitor: Monitor) {
        var row = Row(.null)
        for index in chunk.extents.indices {
            chunk.fill(&row, index: index, ordinal: index)
            add(row)
        }
    }

    func takeResult() -> AnyObject {
        let batch = ByteBuffer(capacity: found.count)
        batch.append(found.borrowed)
        found.release()
        return batch
    }
}

extension RecordTable.Reader {
    /// The first record whose key is `==` to this one.
    package func record(for key: Value) -> RecordTable.Record? {
        first(under: Hashing.hash(key)) { Equality.loose.holds($0.value, key) }
    }

    /// A number may equal several keys, such as `1` and `"1"`.
    @inline(__always)
    private func first(under hash: UInt64, where matches: (RawToken) -> Bool) -> RecordTable.Record? {
        var first: RecordTable.Record?
        _ = find(hash) { record in
            if record.number < first?.number ?? .max, matches(record.key) { first = record }
            return false
        }
        return first
    }

    @inline(__always)
    package func record(for key: RawToken) -> RecordTable.Record? {
        // Text that is no number or date equals at most one of the keys, and mostly that is spelled the same.
        guard let text = key.plainText, text.hasUUIDOutline || (Numeral(text) == nil && !text.hasDateOutline) else {
            return first(under: Hashing.hash(token: key)) {
                $0.bytes == key.bytes || Equality.loose.holds($0.value, key.value)
            }
        }
        return find(Hashing.hash(text: text)) {
            $0.key.bytes == key.bytes || Equality.loose.holds($0.key.value, key.value)
        }
    }
}

extension Table {
    package func targetIndex(on key: LookupKey, carrying carried: Set<String> = [], needsExtents: Bool = true) throws
        -> TargetIndex
    {
        let known = lookups.targets[key]
        if let known, known.carried.isSuperset(of: carried), known.hasExtents || !needsExtents { return known }
        let index = try TargetIndex(
            of: self, key: key, carrying: carried.union(known?.carried ?? []), needsExtents: needsExtents)
        lookups.targets[key] = index
        return index
    }
}
