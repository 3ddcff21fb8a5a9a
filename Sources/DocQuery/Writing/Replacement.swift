/// `replace`.
extension Writer {
    func replace(_ collection: Dataset, with supply: Pipeline) throws -> WriteOutcome {
        let incoming = try documents(of: supply, refusesNull: true, becoming: collection)
        try requireNames(of: incoming, for: collection)
        let table = collection.table
        var old: [Row] = []
        var buckets = HashBuckets()
        try table.scan { row in
            buckets.add(old.count, under: Hashing.hash(row.value))
            old.append(row.kept())
            return true
        }
        let matches = Self.match(incoming, to: old, buckets: buckets)
        let rules = try DeleteRules(for: collection, writer: self)
        let kept = Set(matches.compactMap { $0 })
        for position in old.indices where !kept.contains(position) { rules.noteRemoval(of: old[position]) }
        let fresh = incoming.indices.filter { matches[$0] == nil }
        var prepared = try prepare(
            fresh.map { incoming[$0] }, for: collection, makesKeys: true,
            freed: Set(old.indices.filter { !kept.contains($0) }.map { old[$0].place.ordinal }))[...]
        let entries = try matches.compactMap { match in
            try match.flatMap { position in
                try table.text(at: old[position].place).map {
                    Table.Appended(text: $0, name: old[position].context?.name)
                }
            } ?? prepared.popFirst()
        }
        var edits = Edits()
        let keptInOrder = matches.prefix(kept.count).compactMap { $0 }
        if keptInOrder.count == kept.count, keptInOrder == kept.sorted() || collection.file.version == nil {
            edits.deleted = old.indices.filter { !kept.contains($0) }.map { old[$0].place }
            edits.inserted = Array(entries.dropFirst(kept.count))
        } else {
            guard collection.file.version != nil else {
                throw Diagnostic(
                    "a server's documents cannot be put in another order", hint: "use `upsert` and `delete`")
            }
            let reader = ByteReader(table.text.source)
            if try old.contains(where: {
                try $0.place.extent.end > 0 && Gap(at: $0.place.extent.lead, in: reader).commentEnd != nil
            }) {
                context.warn(
                    "documents move, and the comments between them in \(collection.file.name) stay where they are",
                    at: nil)
            }
            for (row, entry) in zip(old, entries) {
                guard let text = try table.text(at: row.place), text != entry.text || entry.name != row.context?.name
                else { continue }
                edits.updated.append(
                    Edits.Update(place: row.place, splice: Splice(from: text, to: entry.text), name: entry.name))
            }
            edits.deleted = old.dropFirst(entries.count).map(\.place)
            edits.inserted = Array(entries.dropFirst(old.count))
        }
        try apply(edits, to: collection)
        table.lookups.forgetKeys()
        try rules.enforce()
        let summary =
            "replaced \(collection.label) with \(entries.count.counted("document")): \(kept.count.grouped) kept, \(fresh.count.grouped) new, \((old.count - kept.count).grouped) removed"
        return WriteOutcome(summary: summary, documents: wantsDocuments ? entries.map { Value(token: $0.text) } : [])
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
