import DocCore

/// Says which stored element each element of a model's list is, or was before the app changed it.
struct ListMatch {
    /// For each element of the draft, a position in the stored list.
    let sources: [Int?]
    /// By position in the stored list.
    private(set) var baselines: [Int: Draft] = [:]
    /// The stored elements that the type has passed over.
    private(set) var unread: [Int] = []

    /// `echoes` has the stored elements that were seen to be decoded, encoded again.
    init(_ draft: Draft, baseline: Draft?, stored: [Value], echoes: [Draft?]) {
        guard draft.form != .pairs else {
            sources = Self.positions(ofPairs: draft.parts, in: stored, echoes: echoes)
            let old = baseline?.form == .pairs ? baseline?.parts ?? [] : []
            for (part, position) in zip(old, Self.positions(ofPairs: old, in: stored, echoes: echoes)) {
                if let position { baselines[position] = part }
            }
            return
        }
        var origins = baseline.map { ListOrigins(of: $0, in: stored, echoes: echoes) }
        guard let baseline, origins?.pairRestInOrder() == true, let origins else {
            sources = ListOrigins(of: draft, in: stored, echoes: echoes).positions
            return
        }
        // An id that is not stored has been made up in decoding, and tells nothing.
        let hasID = zip(baseline.parts, origins.positions).map { part, position in
            guard let way = part.wayToID, let own = way.last, let position else { return false }
            return stored[position].value(at: way.map { Bytes($0.field) }).map {
                own.form != .uuid || Equality.loose.holds($0, own.value)
            } ?? false
        }
        sources = Self.sources(of: draft.parts, among: baseline.parts, hasID: hasID, isOrdered: draft.form == .list).map
        {
            $0.flatMap { origins.positions[$0] }
        }
        // A set reads an element that is repeated, and drops it.
        var read = ValueSet(.loose)
        for case (let part, let position?) in zip(baseline.parts, origins.positions) {
            baselines[position] = part
            if baseline.form != .list { read.insert(stored[position]) }
        }
        unread = origins.free.sorted().filter { read.position(of: stored[$0]) == nil }
    }

    /// A dictionary's value is where its key is. Of keys that are repeated, the last counts.
    private static func positions(ofPairs parts: [Draft], in stored: [Value], echoes: [Draft?]) -> [Int?] {
        func identity(_ key: Value) -> Bytes { key.text?.isUUID == true ? key.json.lowercased : key.json }
        let keys = stride(from: 0, to: stored.count - 1, by: 2).map { (identity(echoes[$0]?.value ?? stored[$0]), $0) }
        let positions = Dictionary(keys) { $1 }
        return parts.indices.map { index in positions[identity(parts[index & ~1].value)].map { $0 + index & 1 } }
    }

    /// For each element, the old one that it is: an equal one, else the one with its id, else the one that it is most like, else
    /// the one in its place, unless they share no field.
    private static func sources(of new: [Draft], among old: [Draft], hasID: [Bool], isOrdered: Bool) -> [Int?] {
        var sources: [Int?] = new.indices.map { old.dropFirst($0).first?.fingerprint == new[$0].fingerprint ? $0 : nil }
        var free = Set(old.indices).subtracting(sources.compactMap { $0 })
        func pair(_ index: Int, with source: Int?) { sources[index] = source.flatMap { free.remove($0) } }

        func pairAll(by identity: (Draft) -> [Bytes]?) {
            var candidates = Dictionary(grouping: free.sorted()) { identity(old[$0]) }.mapValues { $0[...] }
            for index in new.indices where sources[index] == nil {
                pair(index, with: identity(new[index]).flatMap { candidates[$0]?.popFirst() })
            }
        }
        pairAll { [$0.fingerprint] }
        pairAll { $0.wayToID.map { way in way.map { Bytes($0.property) } + way.suffix(1).map(\.fingerprint) } }
        free = free.filter { !hasID[$0] }
        pairAll {
            $0["id"] == nil
                ? nil : $0.parts.filter { $0.property != "id" }.flatMap { [Bytes($0.property), $0.fingerprint] }
        }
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
                // A name tells more than a rank or a count does, and one of those may be the same by chance.
                scores[owner, default: 0] += part.value.kind == .number ? 1 : 3
            }
            guard let best = scores.max(by: { $0.value < $1.value }), best.value > 1,
                scores.values.count(where: { $0 == best.value }) == 1
            else { return nil }
            return (index, best.key, best.value)
        }
        for likeness in likenesses.sorted(by: { $0.score > $1.score }) { pair(likeness.index, with: likeness.source) }

        guard isOrdered else { return sources }
        // A run of new elements takes the place of as many old ones between the same neighbours. At the end, more may follow.
        for run in new.indices.split(whereSeparator: { sources[$0] != nil }) {
            let start = run.startIndex == 0 ? 0 : (sources[run.startIndex - 1] ?? 0) + 1
            let end = run.endIndex == new.count ? old.count : sources[run.endIndex] ?? 0
            let fits = end - start == run.count || (run.endIndex == new.count && (0..<run.count).contains(end - start))
            guard fits, (start..<end).allSatisfy(free.contains) else { continue }
            for (index, source) in zip(run, start..<end)
            where new[index].form != .object
                || new[index].parts.contains(where: { old[source][$0.property]?.fingerprint == $0.fingerprint })
            {
                pair(index, with: source)
            }
        }
        return sources
    }
}
