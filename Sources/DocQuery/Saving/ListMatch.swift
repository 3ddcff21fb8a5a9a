import DocCore

/// Says which stored element each element of a model's list is, or was before the app changed it.
struct ListMatch {
    /// For each element of the draft, a position in the stored list.
    let sources: [Int?]
    /// By position in the stored list.
    private(set) var baselines: [Int: Draft] = [:]
    /// The stored elements that the type has passed over.
    private(set) var unread: [Int] = []

    init(_ draft: Draft, baseline: Draft?, stored: [Value]) {
        guard let baseline, let positions = Self.positions(of: baseline, in: stored) else {
            // It then serves only for the spelling.
            var known = ValueSet(.loose)
            let distinct = stored.indices.filter { known.insert(stored[$0]["id"] ?? stored[$0]).isNew }
            sources = draft.parts.map { known.position(of: $0.value["id"] ?? $0.value).map { distinct[$0] } }
            return
        }
        sources = Self.sources(of: draft.parts, among: baseline.parts, isOrdered: draft.form == .list).map {
            $0.map { positions[$0] }
        }
        baselines = Dictionary(uniqueKeysWithValues: zip(positions, baseline.parts))
        // A set reads an element that is repeated, and drops it.
        var read = ValueSet(.loose)
        if baseline.form != .list { for position in positions { read.insert(stored[position]) } }
        unread = stored.indices.filter { baselines[$0] == nil && read.position(of: stored[$0]) == nil }
    }

    // MARK: From the baseline to the stored list

    /// A type may skip elements as it decodes, or give them another order. Nil if they cannot be told.
    private static func positions(of baseline: Draft, in stored: [Value]) -> [Int]? {
        let parts = baseline.parts
        let inOrder = baseline.form == .list && parts.count == stored.count ? Array(parts.indices) : nil
        if inOrder != nil, zip(parts, stored).allSatisfy(agree) { return inOrder }
        var (traits, holders): (ValueSet, [ArraySlice<Int>]) = (ValueSet(.loose), [])
        for (position, element) in stored.enumerated() {
            for case let entry in self.traits(of: element).map({ traits.insert($0) }) {
                if entry.isNew { holders.append([position]) } else { holders[entry.position].append(position) }
            }
        }
        var (positions, taken): ([Int], Set<Int>) = ([], [])
        for part in parts {
            let rarest = self.traits(of: part.value).compactMap(traits.position).min {
                holders[$0].count < holders[$1].count
            }
            guard let rarest else { return inOrder }
            holders[rarest] = holders[rarest].drop(while: taken.contains)
            guard let position = holders[rarest].first(where: { !taken.contains($0) && agree(part, stored[$0]) }) else {
                return inOrder
            }
            positions.append(position)
            taken.insert(position)
        }
        return positions
    }

    /// An object's scalars with their names, in whichever case those are; any other value itself.
    private static func traits(of value: Value) -> [Value] {
        guard let members = value.members else { return [value] }
        return members.filter { !$0.value.isList && !$0.value.isObject }.map { name, value in
            .list([.string(Bytes(name.lowercased.filter { $0 != .underscore })), value])
        }
    }

    /// Whether nothing in the stored value speaks against the draft having come from it.
    private static func agree(_ draft: Draft, _ stored: Value) -> Bool {
        if draft.isList { return stored.isList }
        guard draft.form == .object else {
            return Equality.loose.holds(draft.scalar, stored)
                || (draft.form == .fraction
                    && draft.scalar.finiteDouble.map(Float.init) == stored.finiteDouble.map(Float.init))
        }
        guard let members = stored.members else { return false }
        return draft.parts.allSatisfy { part in members[Bytes(part.field)].map { $0.isNull || agree(part, $0) } != false
        }
    }

    // MARK: From the draft to the baseline

    /// For each element, the old one that it is: an equal one, else the one with its id, else the one that it is most like, else
    /// the one in its place.
    private static func sources(of new: [Draft], among old: [Draft], isOrdered: Bool) -> [Int?] {
        var sources: [Int?] = new.indices.map { old.dropFirst($0).first?.fingerprint == new[$0].fingerprint ? $0 : nil }
        var free = Set(old.indices).subtracting(sources.compactMap { $0 })
        func pair(_ index: Int, with source: Int?) { sources[index] = source.flatMap { free.remove($0) } }

        let identities: [(Draft) -> Bytes?] = [\.fingerprint, { $0["id"]?.fingerprint }]
        for identity in identities {
            var candidates = Dictionary(grouping: free.sorted()) { identity(old[$0]) }.mapValues { $0[...] }
            for index in new.indices where sources[index] == nil {
                pair(index, with: identity(new[index]).flatMap { candidates[$0]?.popFirst() })
            }
        }
        free = free.filter { old[$0]["id"] == nil }
        guard !free.isEmpty else { return sources }

        let owners = Dictionary(
            old.indices.flatMap { index in old[index].parts.map { ([Bytes($0.property), $0.fingerprint], index) } }
        ) { _, _ in -1 }
        let likenesses = new.indices.filter { sources[$0] == nil }.compactMap {
            index -> (index: Int, source: Int, score: Int)? in
            var scores: [Int: Int] = [:]
            for part in new[index].parts where ![.bool, .null].contains(part.value.kind) {
                guard let owner = owners[[Bytes(part.property), part.fingerprint]], free.contains(owner) else {
                    continue
                }
                // A name tells more than a rank or a count does.
                scores[owner, default: 0] += part.value.kind == .number ? 1 : 3
            }
            guard let best = scores.max(by: { $0.value < $1.value }),
                scores.values.count(where: { $0 == best.value }) == 1
            else { return nil }
            return (index, best.key, best.value)
        }
        for likeness in likenesses.sorted(by: { $0.score > $1.score }) { pair(likeness.index, with: likeness.source) }

        guard isOrdered else { return sources }
        // A run of new elements takes the place of as many old ones between the same neighbours.
        for run in new.indices.split(whereSeparator: { sources[$0] != nil }) {
            let start = run.startIndex == 0 ? 0 : (sources[run.startIndex - 1] ?? 0) + 1
            let end = run.endIndex == new.count ? old.count : sources[run.endIndex] ?? 0
            guard end - start == run.count, (start..<end).allSatisfy(free.contains) else { continue }
            for (index, source) in zip(run, start..<end) { pair(index, with: source) }
        }
        return sources
    }
}
