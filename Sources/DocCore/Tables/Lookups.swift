import DocBase

/// What a document is looked up by.
package struct LookupKey: Hashable {
    /// Empty for the member's name in a keyed table.
    package let path: [String]
    /// For a field that holds references: the member by which an object among them names its target.
    let referenceMember: [String]?
    private let names: [Bytes]
    private let memberNames: [Bytes]?
    /// For a key of several fields, the paths of them all. Its value is the list of theirs.
    package private(set) var parts: [[String]] = []

    package init(fields: [[String]]) {
        self.init(path: fields[0])
        if fields.count > 1 { parts = fields }
    }

    package init(path: [String], referenceMember: [String]? = nil) {
        self.path = path
        self.referenceMember = referenceMember
        names = path.map { Bytes($0) }
        memberNames = referenceMember?.map { Bytes($0) }
    }

    package static var memberName: LookupKey { LookupKey(path: []) }

    /// The field of a document, or of a reference that is an object, that holds this key.
    package var member: [String] { path.isEmpty ? ["id"] : path }

    /// Such as `id`, or `a, b`.
    package var label: String { (parts.isEmpty ? [member] : parts).map(Names.path).joined(separator: ", ") }

    /// The key that a document holds in its own fields; nil if any of them is missing or null.
    package func value(in document: Value) -> Value? {
        guard !parts.isEmpty else {
            return document.value(at: names.isEmpty ? [Bytes("id")] : names).flatMap { $0.isNull ? nil : $0 }
        }
        let values = parts.compactMap { document.value(at: $0.map { Bytes($0) }) }.filter { !$0.isNull }
        return values.count == parts.count ? .list(values) : nil
    }

    /// The fields to ask the scanner for, so that `forEachValue` finds its slot first.
    package var fields: [SlotField] { path.prefix(1).map { SlotField($0) } }

    /// The row's values under this key, through lists. Its slots, if it has any, start with `fields`.
    @inline(__always)
    package func forEachValue(of row: borrowing Row, _ visit: (Value) throws -> Void) rethrows {
        guard isPlainField, let token = row.slots?.token(0), !token.isList else {
            return try forEachValueAtAnyDepth(of: row, visit)
        }
        if !token.isNull { try visit(token.value) }
    }

    /// Whether it is one field at the top, whose value is the key as it stands.
    @inline(__always) var isPlainField: Bool { names.count == 1 && parts.isEmpty && memberNames == nil }

    /// It copies the key's lists, whose reference counts all threads then contend for.
    @inline(never)
    private func forEachValueAtAnyDepth(of row: borrowing Row, _ visit: (Value) throws -> Void) rethrows {
        guard parts.isEmpty else { return try value(in: row.value).map(visit) ?? () }
        guard let first = names.first else {
            if let name = row.context?.name { try visit(.string(name)) }
            return
        }
        let hasSlot = row.slots != nil
        let start = hasSlot ? row.slots?[0] : row.value.isList ? row.value : row.value.member(first)
        try start?.forEachLeaf(at: names.dropFirst(row.value.isList ? 0 : 1)) { leaf in
            let value = memberNames.map { leaf.referencedKey(member: $0) } ?? leaf
            if !value.isNull { try visit(value) }
        }
    }

    /// The fields at a document's top that it reads; nil for a member's name.
    var topNames: [String]? { path.isEmpty ? nil : ([path] + parts).compactMap(\.first) }

    @inline(__always)
    package func containsValue(of row: borrowing Row, where test: (Value) -> Bool) -> Bool {
        var found = false
        forEachValue(of: row) { found = found || test($0) }
        return found
    }

    /// The one value that a document has under this key, if not null.
    package func value(of row: borrowing Row) -> Value? {
        names.isEmpty ? row.context?.name.map { Value.string($0) } : value(in: row.value)
    }
}

extension Value {
    /// The key that a reference stands for: that member of an object, or else the reference itself.
    @inline(__always)
    package func referencedKey(member: [Bytes]) -> Value {
        isObject ? value(at: member) ?? self : self
    }
}

/// Leads from a batch of values to the documents that may have them. The caller checks each.
package protocol PlaceIndex {
    /// Whether some indexed value may be an object, and so hold a key that the index does not know of.
    var holdsObjects: Bool { get }
    /// Whether it asks a database. It then serves however many lookups there are, but only on the statement's thread.
    var fetches: Bool { get }

    /// In table order. Nil if the index turns out to be of no use.
    func places(having values: [Value]) throws -> [Place]?
    /// Nil if no document has a value.
    func anyPlace() throws -> Place?
}

extension PlaceIndex {
    package var fetches: Bool { false }
}

/// Finds the places of the documents that may have a value. It only ever grows, so it stays a superset
/// under edits, and the caller checks each candidate.
package final class CandidateIndex: PlaceIndex {
    private var buckets: HashBuckets = HashBuckets()
    private var places: [Place] = []

    package init() {}

    package func add(_ place: Place, under hash: UInt64) {
        if places.last?.ordinal != place.ordinal { places.append(place) }
        buckets.add(places.count - 1, under: hash)
    }

    package func anyPlace() -> Place? { places.first }
    package var holdsObjects: Bool { true }

    package func places(having values: [Value]) -> [Place]? { candidates(for: values.map(Hashing.hash)) }

    /// In table order.
    package func candidates(for hashes: [UInt64]) -> [Place] {
        let found = buckets.items(under: hashes).map { places[$0] }.sorted { $0.ordinal < $1.ordinal }
        return found.indices.compactMap { $0 > 0 && found[$0].ordinal == found[$0 - 1].ordinal ? nil : found[$0] }
    }
}

/// What has been learnt of a table by reading it, kept for as long as it holds.
package final class Lookups {
    package var candidates: [LookupKey: CandidateIndex] = [:]
    /// The keys that have been looked up once, by a scan.
    package var asked: Set<LookupKey> = []
    package var targets: [LookupKey: TargetIndex] = [:]
    /// `id` or `_id`, once a pass has decided; the inner nil if the table has neither.
    var keyName: String??
    package var keyStyle: KeyStyle?
    /// Whether its fields are known even while it has no document.
    package var hasColumns: Bool { columnNames != nil }
    package private(set) var columnNames: [String]?
    package private(set) var changeCount: Int = 0
    /// The relations that start here, as far as a sample shows them. They are the engine's, and opaque here.
    package var sampledRelations: AnyObject?

    package var fieldPaths: FieldPaths?

    package init() {}

    /// Whether `noteChange` needs the changed document.
    package var tracksEdits: Bool { !candidates.isEmpty || keyName != nil || fieldPaths != nil }

    /// `row` is the document as it is after the change, if it still exists.
    package func noteChange(to row: Row?) {
        targets.removeAll()
        changeCount += 1
        guard let row else { return }
        fieldPaths?.add(row.value)
        for (key, index) in candidates { key.forEachValue(of: row) { index.add(row.place, under: Hashing.hash($0)) } }
        if keyName == .some(nil) { keyName = .some(["id", "_id"].first { row.value[$0] != nil }) }
    }

    /// For a table whose documents all have these fields.
    package func noteColumns(_ names: [String]) {
        keyName = .some(["id", "_id"].first(where: names.contains))
        columnNames = names
    }

    /// After documents have lost or changed their keys.
    package func forgetKeys() {
        keyName = nil
        keyStyle = nil
    }

    package func forget() {
        changeCount += 1
        candidates.removeAll()
        targets.removeAll()
        forgetKeys()
    }
}

extension Table {
    package func candidateIndex(on key: LookupKey) throws -> CandidateIndex {
        if let known = lookups.candidates[key] { return known }
        let index = CandidateIndex()
        try gather(fields: key.fields) { row, hashes in
            key.forEachValue(of: row) { hashes.append(Hashing.hash($0)) }
        } take: { hash, place in
            index.add(place, under: hash)
        }
        try monitor.requireWholeWalks()
        lookups.candidates[key] = index
        return index
    }

    /// Visits, in order, the documents that have one of the values under a key. The first such lookup
    /// scans, which needs no memory; the second builds an index.
    package func forEachRow(where key: LookupKey, isAmong values: [Value], visit: (Row) throws -> Void) throws {
        guard !values.isEmpty else { return }
        let wanted = MembershipTest(values)
        var places: [Place] = []
        if let known = try self.places(where: key, isAmong: values) {
            places = known
        } else if lookups.candidates[key] == nil, lookups.asked.insert(key).inserted {
            try gather(fields: key.fields) { row, found in
                if key.containsValue(of: row, where: { wanted.contains($0) }) { found.append(true) }
            } take: { (_: Bool, place) in
                places.append(place)
            }
        } else {
            places = try candidateIndex(on: key).candidates(for: values.map(Hashing.hash))
        }
        for place in places {
            if let row = try row(at: place), key.containsValue(of: row, where: wanted.contains) { try visit(row) }
        }
    }

    /// Whether any document has one of the values under a key, but for those at some ordinals. It goes through them
    /// all, and needs no extents.
    package func holds(anyOf values: [Value], under key: LookupKey, besides ordinals: Set<Int> = []) throws -> Bool {
        let wanted = MembershipTest(values)
        var isFound = false
        try gather(fields: key.fields, only: key.topNames) { row, found in
            if key.containsValue(of: row, where: { wanted.contains($0) }) { found.append(true) }
        } take: { (_: Bool, place) in
            isFound = isFound || !ordinals.contains(place.ordinal)
        }
        return isFound
    }

    /// A lookup in a stored index takes three reads of a file, which cost as much as scanning some kilobytes.
    package var lookupsWorthAScan: Int { 32 + byteCount / (32 << 10) }

    /// `id`, or else `_id`, as the first document with either has it: a stray `id` further on changes nothing.
    package func detectKeyName() throws -> String? {
        if let known = lookups.keyName { return known }
        var name: String?
        try scan(fields: ["id", "_id"]) { row in
            if (row.slots.map { $0[0] } ?? row.value["id"]) != nil { name = "id" }
            if name == nil, (row.slots.map { $0[1] } ?? row.value["_id"]) != nil { name = "_id" }
            return name == nil
        }
        lookups.keyName = .some(name)
        return name
    }
}
