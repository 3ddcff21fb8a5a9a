import DocBase
import DocCore
import DocSource

/// An index on disk, which spares later runs the scan. docs/storage.md describes the format.
///
/// It is used only for the very file that it was made from, each part that is read has a checksum, and
/// it gives only candidates, which the query still tests. So a stale or damaged one cannot change an answer.
package final class StoredIndex: PlaceIndex {
    private static let entrySize: Int = 32
    private static let entriesPerBucket: Int = 16

    private let body: any ByteContent
    private let bucketCount: Int
    private let first: Place?
    /// Whether any indexed value is an object.
    package let holdsObjects: Bool

    /// The part of a record that says what was indexed and what it was like then.
    private static func check(of table: FileTable, key: LookupKey, version: FileVersion, numbers: [Int]) -> String {
        let kind = table.container.map { "\($0.kind.rawValue) \($0.start)" } ?? ""
        return Digest.of(
            text: [
                name(of: version, table: table, key: key), kind, "\(table.text.isStrict)",
                version.file?.status.stampText ?? "", "[" + numbers.map { String($0) }.joined(separator: ", ") + "]",
            ].joined(separator: " "))
    }

    package static func name(of version: FileVersion, table: FileTable, key: LookupKey) -> String {
        Digest.of(
            text: Value.list([[version.path], table.path, key.path].map { .list($0.map { Value($0) }) }).json.string)
    }

    /// Nil if the record is for another state of the file, or is damaged.
    init?(record: Value, body: any ByteContent, for table: FileTable, key: LookupKey, version: FileVersion) {
        let numbers = record["numbers"]?.asList.compactMap(\.wholeNumber) ?? []
        guard
            record["check"]?.string
                == Self.check(of: table, key: key, version: version, numbers: numbers),
            numbers.count >= 3,
            body.count == numbers[0] * 24 + numbers[1] * Self.entrySize
        else { return nil }
        self.body = body
        bucketCount = numbers[0]
        first =
            numbers.count == 7
            ? Place(ordinal: numbers[3], extent: Extent(lead: numbers[4], start: numbers[5], end: numbers[6])) : nil
        holdsObjects = numbers[2] != 0
    }

    package func anyPlace() -> Place? { first }

    package func places(having values: [Value]) throws -> [Place]? {
        var found: [Int: Place] = [:]
        for hash in values.map(Hashing.hash) {
            let bucket = Int(hash % UInt64(bucketCount))
            let slot = try body.bytes(bucket * 24..<bucket * 24 + 24)
            guard let start = Int(exactly: slot.word(at: 0)), let size = Int(exactly: slot.word(at: 8)),
                size <= body.count - start,
                case let entries = try body.bytes(start..<start + size),
                Self.check(entries, bucket: bucket) == slot.word(at: 16)
            else { return nil }
            for offset in stride(from: 0, to: size, by: Self.entrySize) where entries.word(at: offset) == hash {
                let (ordinal, start, lengths) = (
                    Int(entries.word(at: offset + 8)), Int(entries.word(at: offset + 16)), entries.word(at: offset + 24)
                )
                found[ordinal] = Place(
                    ordinal: ordinal,
                    extent: Extent(
                        lead: start - Int(lengths >> 32), start: start, end: start + Int(lengths & 0xFFFF_FFFF)))
            }
        }
        return found.values.sorted { $0.ordinal < $1.ordinal }
    }

    private static func check(_ entries: Bytes, bucket: Int) -> UInt64 {
        Hashing.mix(entries.stableHash, UInt64(bucket))
    }

    /// Scans the table and writes its index. Returns the number of entries.
    package static func build(
        for table: FileTable, named collection: String, key: LookupKey, version: FileVersion, in folder: CacheFolder
    ) throws -> Int {
        let (entries, objectCount) = try table.hashes(of: key)
        try version.requireIntact()
        let bucketCount = entries.count / entriesPerBucket + 1
        let numbers =
            [bucketCount, entries.count, objectCount]
            + (entries.first.map {
                [$0.place.ordinal, $0.place.extent.lead, $0.place.extent.start, $0.place.extent.end]
            } ?? [])
        var starts = [Int](repeating: 0, count: bucketCount + 1)
        for entry in entries { starts[Int(entry.hash % UInt64(bucketCount)) + 1] += 1 }
        for bucket in 0..<bucketCount { starts[bucket + 1] += starts[bucket] }
        var (free, order) = (starts, [Int](repeating: 0, count: entries.count))
        for (position, entry) in entries.enumerated() {
            let bucket = Int(entry.hash % UInt64(bucketCount))
            order[free[bucket]] = position
            free[bucket] += 1
        }
        let (directory, packed) = (ByteBuffer(), ByteBuffer(capacity: entries.count * entrySize))
        for bucket in 0..<bucketCount {
            for (hash, place) in order[starts[bucket]..<starts[bucket + 1]].lazy.map({ entries[$0] }) {
                packed.append(word: hash)
                packed.append(word: UInt64(place.ordinal))
                packed.append(word: UInt64(place.extent.start))
                packed.append(
                    word: UInt64(place.extent.start - place.extent.lead) << 32 | UInt64(place.extent.range.count))
            }
            let range = starts[bucket] * entrySize..<packed.count
            directory.append(word: UInt64(bucketCount * 24 + range.lowerBound))
            directory.append(word: UInt64(range.count))
            directory.append(word: check(packed.borrowed.slice(range), bucket: bucket))
        }
        let record = Value(members: [
            "collection": Value(collection), "field": Value(Names.path(key.path)), "file": Value(version.path),
            "stamp": Value(version.file?.status.stampText ?? ""), "numbers": .list(numbers.map { .integer($0) }),
            "check": Value(check(of: table, key: key, version: version, numbers: numbers)),
        ])
        try folder.write(name(of: version, table: table, key: key), record: record) { append in
            try append(directory.bytes())
            try withExtendedLifetime(packed) { try append(packed.borrowed) }
        }
        return entries.count
    }
}
