import Synchronization

/// The collection that some references lead to, ready for lookups from any thread.
///
/// Where the key has an index already, that answers for as long as the lookups are few. Otherwise, and from
/// then on, the collection is scanned once into a hash index.
package final class ResolvedTarget {
    /// What messages call the collection.
    package let name: String
    package let table: any Table
    package let key: LookupKey
    private let carried: Set<String>
    private let stored: (any PlaceIndex)?
    private let storedLookups: Atomic<Int> = Atomic(0)
    private let scanned: SharedCell<TargetIndex> = SharedCell()

    /// `carried` are the fields that the statement reads directly after `->`. `storedIndex` gives the source's own.
    package init(
        _ table: any Table, named name: String, key: LookupKey, carrying carried: Set<String>,
        storedIndex: () throws -> (any PlaceIndex)?
    ) throws {
        self.name = name
        self.table = table
        self.key = key
        self.carried = carried
        if table.lookups.targets[key] != nil {
            stored = nil
        } else {
            // Every edit would have the hash index built again, and the other kind outlasts edits.
            stored = try table.isDirty ? table.candidateIndex(on: key) : storedIndex()
        }
    }

    /// Nil until the collection has been scanned.
    package var index: TargetIndex? { scanned.content }

    package var fetches: Bool { stored?.fetches == true }

    /// Has the targets of several references fetched together, if they are in a database.
    package func prefetch(_ references: Value, onWorker: Bool) throws {
        guard fetches else { return }
        try requireOrder(onWorker: onWorker)
        var keys: [Value] = []
        let member = key.member.map { Bytes($0) }
        references.forEachLeaf { keys.append($0.referencedKey(member: member)) }
        _ = try stored?.places(having: keys.filter { !$0.isNull })
    }

    /// The value is not null.
    package func match(for value: Value, onWorker: Bool) throws -> TargetIndex.Match? {
        if fetches { try requireOrder(onWorker: onWorker) }
        if index == nil, fetches || storedLookups.add(1, ordering: .relaxed).newValue <= table.lookupsWorthAScan,
            let candidates = try stored?.places(having: [value])
        {
            func hasKey(_ place: Place) throws -> Bool {
                try table.row(at: place).map { key.containsValue(of: $0) { Equality.loose.holds($0, value) } }
                    ?? false
            }
            return try candidates.firstIndex(where: hasKey).map {
                TargetIndex.Match(
                    place: candidates[$0], isOneOfSeveral: try candidates[($0 + 1)...].contains(where: hasKey))
            }
        }
        return try scanned.content(onWorker: onWorker) { try table.targetIndex(on: key, carrying: carried) }.match(
            for: value)
    }
}

/// One thread's way from the references at a site to their targets.
package final class ReferenceResolver {
    /// Gives the target, by a reference that is not null.
    package typealias Finder = (_ sample: Value, _ onWorker: Bool) throws -> ResolvedTarget

    private let findTarget: Finder
    private let isWorker: Bool
    package private(set) var known: ResolvedTarget?
    /// This thread's own copies, as counting references to shared ones would make the threads wait for each other.
    private var member: [Bytes] = []
    package private(set) var reader: RecordTable.Reader?
    private(set) var lookupCount: Int = 0
    /// What the last token borrows from, where that is not the index.
    private var lastRead: Bytes?

    /// Raised by a key that several documents have.
    private let doubt: Doubt?
    /// The index's records that would raise it.
    private var repeated: Set<Int> = []
    private var watchesRepeats: Bool = false

    private let zeros: ZeroWatch
    /// The target's keys are not known, so only the first dangling numbers are tried with leading zeros.
    private var zeroTries: Int = 256

    package init(doubt: Doubt?, zeros: ZeroWatch, isWorker: Bool, findTarget: @escaping Finder) {
        self.zeros = zeros
        self.doubt = doubt
        self.findTarget = findTarget
        self.isWorker = isWorker
    }

    /// Finds out where the references lead. Nil if there is none among them, so that there may be no way to tell.
    @discardableResult
    package func resolve(_ references: Value) throws -> ResolvedTarget? {
        guard known == nil else { return known }
        _ = try references.containsLeaf(at: []) { sample in
            if !sample.isNull { known = try findTarget(sample, isWorker) }
            return known != nil
        }
        member = known?.key.member.map { Bytes($0) } ?? []
        return known
    }

    package func prefetch(_ references: Value) throws {
        try resolve(references)?.prefetch(references, onWorker: isWorker)
    }

    /// Nil for null and for a dangling reference.
    package func place(for reference: Value) throws -> Place? {
        guard let target = try resolve(reference), case let key = reference.referencedKey(member: member), !key.isNull
        else { return nil }
        let match = try target.match(for: key, onWorker: isWorker)
        if reader == nil, let index = target.index {
            (reader, repeated, watchesRepeats) = (index.reader, index.repeated, !index.repeated.isEmpty)
        }
        if match?.isOneOfSeveral == true { try noteSeveralTargets(of: key) }
        if match == nil { try noteDangling(key) }
        return match?.place
    }

    @inline(never)
    private func noteDangling(_ key: Value) throws {
        guard let known, !known.fetches else { return }
        zeroTries -= 1
        try zeros.noteMiss(of: key, among: zeroTries > 0 ? .usual : PaddedWidths()) {
            try known.match(for: $0, onWorker: isWorker) != nil
        }
    }

    private func noteSeveralTargets(of key: Value) throws {
        try doubt?.raise(onWorker: isWorker, by: [key])
        watchesRepeats = false
    }

    @inline(__always)
    private func payload(of record: RecordTable.Record?, for key: @autoclosure () -> Value) throws -> RawToken? {
        if record == nil { try noteDangling(key()) }
        if watchesRepeats, let record, repeated.contains(record.number) { try noteSeveralTargets(of: record.key.value) }
        return record?.payload
    }

    package func row(for reference: Value) throws -> Row? {
        try place(for: reference).flatMap { try known?.table.row(at: $0) }
    }

    /// An object with at least the fields that the statement reads after `->`.
    package func carriedFields(for reference: Value) throws -> Value? {
        lookupCount &+= 1
        guard let reader else { return try row(for: reference)?.value }
        let key = reference.referencedKey(member: member)
        return key.isNull ? nil : try payload(of: reader.record(for: key), for: key)?.value
    }

    /// The same, valid until the next call.
    @inline(__always)
    package func carriedFields(for reference: RawToken) throws -> RawToken? {
        try reader == nil ? readDocument(for: reference) : carriedFields(forKey: key(in: reference))
    }

    /// The one member by which an object names its target, once there is a `reader`.
    var keyMember: Bytes? { reader != nil && member.count == 1 ? member[0].borrowed : nil }

    /// Call only when there is a `reader`.
    @inline(__always)
    package func carriedFields(forKey key: RawToken) throws -> RawToken? {
        lookupCount &+= 1
        return try payload(of: reader?.record(for: key), for: key.value)
    }

    @inline(__always)
    package func key(in reference: RawToken) -> RawToken {
        reference.isObject ? reference.member(at: member) ?? reference : reference
    }

    private func readDocument(for reference: RawToken) throws -> RawToken? {
        lastRead = try place(for: reference.value).flatMap { try known?.table.text(at: $0) }
        return lastRead.map(RawToken.init)
    }
}

/// `->`: from a reference to its target, or from a list of them to the targets that exist.
package final class ArrowNode: PathNode {
    private let base: PathNode
    private let resolver: ReferenceResolver
    /// Whether the fields that the index carries are all that will be read.
    private let readsCarriedFields: Bool

    package init(of base: PathNode, resolver: ReferenceResolver, readsCarriedFields: Bool) {
        self.base = base
        self.resolver = resolver
        self.readsCarriedFields = readsCarriedFields
    }

    package override func find(_ row: borrowing Row) throws -> Value? {
        guard let references = try base.find(row) else { return nil }
        guard references.isList else { return try document(for: references) }
        try resolver.prefetch(references)
        var documents: [Value] = []
        try references.forEachLeaf { reference in
            if let document = try document(for: reference) { documents.append(document) }
        }
        return .list(documents)
    }

    private func document(for reference: Value) throws -> Value? {
        readsCarriedFields ? try resolver.carriedFields(for: reference) : try resolver.row(for: reference)?.value
    }

    package override func token(_ row: borrowing Row) throws -> RawToken? {
        guard readsCarriedFields, let reference = try base.token(row), !reference.isList else { return nil }
        return try resolver.carriedFields(for: reference)
    }

    override func chains(to test: LeafTest) -> [LeafChain] {
        readsCarriedFields ? base.chains(to: ArrowStep(resolver, next: test)) : []
    }
}
