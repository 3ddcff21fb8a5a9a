import DocCore
import DocSource
import DocSyntax

/// `replace`.
extension Mutator {
    func replace(_ collection: Dataset, with supply: Pipeline) throws -> WriteOutcome {
        var incoming = try documents(of: supply, refusesNull: true, becoming: collection)
        try requireNames(of: incoming, for: collection)
        let table = collection.table
        var old: [Row] = []
        var buckets = HashBuckets()
        try table.scan { row in
            buckets.add(old.count, under: Hashing.hash(row.value))
            old.append(row.kept())
            return true
        }
        var matches = Self.match(incoming, to: old, buckets: buckets)
        if collection.isQueried {
            // A database keeps no order, so those that stay can come first.
            let order = matches.indices.filter { matches[$0] != nil } + matches.indices.filter { matches[$0] == nil }
            (incoming, matches) = (order.map { incoming[$0] }, order.map { matches[$0] })
        }
        let rules = try DeleteRules(for: collection, mutator: self)
        let kept = Set(matches.compactMap { $0 })
        for position in old.indices where !kept.contains(position) { rules.noteRemoval(of: old[position]) }
        let fresh = incoming.indices.filter { matches[$0] == nil }
        var prepared = try prepare(
            fresh.map { incoming[$0] }, for: collection, makesKeys: true,
            freed: Set(old.indices.filter { !kept.contains($0) }.map { old[$0].place.ordinal }))[...]
        let entries = matches.compactMap { match in
            match.map { NewDocument(old[$0].value, name: old[$0].context?.name, storedAt: old[$0].place) }
                ?? prepared.popFirst()
        }
        let batch = try beginMutations(of: collection)
        let keptInOrder = matches.prefix(kept.count).compactMap { $0 }
        var stored: [Value]
        if keptInOrder.count == kept.count, keptInOrder == kept.sorted() || collection.source.isServed {
            stored = keptInOrder.map { old[$0].value }
            for position in old.indices where !kept.contains(position) { try batch.delete(old[position]) }
        } else {
            stored = try zip(old, entries).map { try batch.overwrite($0, with: $1) }
            for row in old.dropFirst(entries.count) { try batch.delete(row) }
        }
        stored += try insert(Array(entries.dropFirst(stored.count)), by: batch, into: collection)
        batch.refuseCascades()
        try stage(batch)
        table.lookups.forgetKeys()
        try rules.enforce()
        let summary =
            "replaced \(collection.label) with \(entries.count.counted("document")): \(kept.count.grouped) kept, \(fresh.count.grouped) new, \((old.count - kept.count).grouped) removed"
        return WriteOutcome(summary: summary, documents: wantsDocuments ? stored : [])
    }

    /// For each new document, an old one that it is: the one with the same text, else one with the same value.
    /// Where both have a member's name, that must be the same too.
    private static func match(_ incoming: [Arrival], to old: [Row], buckets: HashBuckets) -> [Int?] {
        if old.first?.context?.name != nil, incoming.allSatisfy({ $0.name != nil }) {
            var byName = Dictionary(old.indices.map { (old[$0].context?.name, $0) }) { $1 }
            return incoming.map { new in
                byName.removeValue(forKey: new.name).flatMap {
                    Equality.exact.holds(old[$0].value, new.value) ? $0 : nil
                }
            }
        }
        var byText: [Bytes: ArraySlice<Int>] = [:]
        for (position, row) in old.enumerated() {
            byText[row.value.rawContainer ?? row.value.json, default: []].append(position)
        }
        var matches = incoming.map { byText[$0.value.rawContainer ?? $0.value.json]?.popFirst() }
        let taken = Set(matches.compactMap { $0 })
        var remaining: [UInt64: ArraySlice<Int>] = [:]
        for index in incoming.indices where matches[index] == nil {
            let (value, hash) = (incoming[index].value, Hashing.hash(incoming[index].value))
            var candidates =
                remaining.removeValue(forKey: hash) ?? buckets.items(under: [hash]).filter { !taken.contains($0) }[...]
            if let found = candidates.firstIndex(where: { Equality.exact.holds(old[$0].value, value) }) {
                matches[index] =
                    found == candidates.startIndex ? candidates.removeFirst() : candidates.remove(at: found)
            }
            remaining[hash] = candidates
        }
        return matches
    }
}
