import Synchronization

/// The collection that some references lead to, ready for lookups from any thread.
///
/// Where the key has an index already, that answers for as long as the lookups are few. Otherwise, and from
/// then on, the collection is scanned once into a hash index.
final class ResolvedTarget {
    let target: Target
    let collection: Dataset
    private let carried: Set<String>
    private let stored: (any PlaceIndex)?
    private let storedLookups: Atomic<Int> = Atomic(0)
    private let scanned: SharedCell<TargetIndex> = SharedCell()

    init(_ target: Target, context: Context) throws {
        self.target = target
        collection = try context.catalog.open(target.address, name: target.name)
        carried = context.carriedFields
        let table = collection.table
        if table.lookups.targets[target.key] != nil {
            stored = nil
        } else if table.isDirty {
            // Every edit would have the hash index built again, and this kind outlasts edits.
            stored = try table.candidateIndex(on: target.key)
        } else {
            stored = context.catalog.storedIndex(on: target.key, of: collection)
        }
    }

    /// Nil until the collection has been scanned.
    var index: TargetIndex? { scanned.content }

    /// The key is not null.
    func match(for key: Value, onWorker: Bool) throws -> TargetIndex.Match? {
        let table = collection.table
        if index == nil, storedLookups.add(1, ordering: .relaxed).newValue <= StoredIndex.lookupsWorthAScan(of: table),
            let candidates = try stored?.places(for: [Hashing.hash(key)])
        {
            func hasKey(_ place: Place) throws -> Bool {
                try table.row(at: place).map { target.key.containsValue(of: $0) { Equality.loose.holds($0, key) } }
                    ?? false
            }
            return try candidates.firstIndex(where: hasKey).map {
                TargetIndex.Match(
                    place: candidates[$0], isOneOfSeveral: try candidates[($0 + 1)...].contains(where: hasKey))
            }
        }
        return try scanned.content(onWorker: onWorker) { try table.targetIndex(on: target.key, carrying: carried) }
            .match(for: key)
    }
}

/// One thread's way from the references at a site to their targets.
final class ReferenceResolver {
    let site: ReferenceSite
    private let isWorker: Bool
    private(set) var known: ResolvedTarget?
    /// This thread's own copies, as counting references to shared ones would make the threads wait for each other.
    private var member: [Bytes] = []
    private(set) var reader: RecordTable.Reader?
    private(set) var lookupCount: Int = 0
    /// What the last token borrows from, where that is not the index.
    private var lastRead: Bytes?

    /// Raised by a reference that has several targets.
    private let doubt: PlainDoubt?
    /// The index's records that would raise it.
    private var repeated: Set<Int> = []
    private var watchesRepeats: Bool = false

    init(_ site: ReferenceSite, doubt: PlainDoubt?, isWorker: Bool) {
        self.doubt = doubt
        self.site = site
        self.isWorker = isWorker
    }

    /// Finds out where the references lead. Nil if there is none among them, so that there may be no way to tell.
    @discardableResult
    func resolve(_ references: Value) throws -> ResolvedTarget? {
        guard known == nil else { return known }
        _ = try references.containsLeaf(at: []) { sample in
            if !sample.isNull { known = try site.resolve(sample, onWorker: isWorker) }
            return known != nil
        }
        member = known?.target.member.map { Bytes($0) } ?? []
        return known
    }

    /// Nil for null and for a dangling reference.
    func place(for reference: Value) throws -> Place? {
        guard let target = try resolve(reference), case let key = reference.referencedKey(member: member), !key.isNull
        else { return nil }
        let match = try target.match(for: key, onWorker: isWorker)
        if reader == nil, let index = target.index {
            (reader, repeated, watchesRepeats) = (index.reader, index.repeated, !index.repeated.isEmpty)
        }
        if match?.isOneOfSeveral == true { try noteSeveralTargets(of: key) }
        return match?.place
    }

    private func noteSeveralTargets(of key: Value) throws {
        guard let target = known?.target else { return }
        try doubt?.raise(onWorker: isWorker) {
            let (name, field) = (Names.quoted(target.name), Names.path(target.member))
            return Diagnostic(
                "several documents of \(target.name) have \(field) \(key.brief), and a reference leads only to the first",
                at: site.span, hint: "for all of them, write (@\(name) where \(field) == ^.\(site.fieldText))")
        }
        watchesRepeats = false
    }

    @inline(__always)
    private func payload(of record: RecordTable.Record?) throws -> RawToken? {
        if watchesRepeats, let record, repeated.contains(record.number) { try noteSeveralTargets(of: record.key.value) }
        return record?.payload
    }

    func row(for reference: Value) throws -> Row? {
        try place(for: reference).flatMap { try known?.collection.table.row(at: $0) }
    }

    /// An object with at least the fields that the statement reads after `->`.
    func carriedFields(for reference: Value) throws -> Value? {
        lookupCount &+= 1
        guard let reader else { return try row(for: reference)?.value }
        let key = reference.referencedKey(member: member)
        return key.isNull ? nil : try payload(of: reader.record(for: key))?.value
    }

    /// The same, valid until the next call.
    @inline(__always)
    func carriedFields(for reference: RawToken) throws -> RawToken? {
        try reader == nil ? readDocument(for: reference) : carriedFields(forKey: key(in: reference))
    }

    /// The one member by which an object names its target, once there is a `reader`.
    var keyMember: Bytes? { reader != nil && member.count == 1 ? member[0].borrowed : nil }

    /// Call only when there is a `reader`.
    @inline(__always)
    func carriedFields(forKey key: RawToken) throws -> RawToken? {
        lookupCount &+= 1
        return try payload(of: reader?.record(for: key))
    }

    @inline(__always)
    func key(in reference: RawToken) -> RawToken {
        reference.isObject ? reference.member(at: member) ?? reference : reference
    }

    private func readDocument(for reference: RawToken) throws -> RawToken? {
        lastRead = try place(for: reference.value).flatMap { try known?.collection.table.text(at: $0) }
        return lastRead.map(RawToken.init)
    }
}
