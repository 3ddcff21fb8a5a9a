import DocCore

/// Says which stored element each element of a list was decoded from. A type may skip elements, give them another order, or
/// read them inexactly.
struct ListOrigins {
    /// For each of the parts, a position in the stored list.
    private(set) var positions: [Int?]
    /// The stored elements that no part has come from.
    private(set) var free: Set<Int>
    private let parts: [Draft]
    /// The stored elements, as the type has read them where that is known.
    private let elements: [Value]

    /// `echoes` has the stored elements that were seen to be decoded, encoded again.
    init(of list: Draft, in stored: [Value], echoes: [Draft?]) {
        parts = list.parts
        elements = zip(echoes, stored).map { $0?.value ?? $1 }
        (positions, free) = (parts.map { _ in nil }, Set(stored.indices))

        var alike = Dictionary(grouping: stored.indices) { echoes[$0]?.fingerprint }.mapValues { $0[...] }
        for index in parts.indices { pair(index, with: alike[parts[index].fingerprint]?.popFirst()) }
        for index in open where list.form == .list && parts.count == stored.count {
            if Self.agree(parts[index], elements[index]) { pair(index, with: index) }
        }
        if !open.isEmpty { pairByTraits() }
    }

    private var open: [Int] { positions.indices.filter { positions[$0] == nil } }

    private mutating func pair(_ index: Int, with position: Int?) {
        positions[index] = position.flatMap { free.remove($0) }
    }

    /// For a list that surely came from the stored one. False if some of its elements cannot be told.
    mutating func pairRestInOrder() -> Bool {
        if open.count == free.count {
            for (index, position) in zip(open, free.sorted()) { pair(index, with: position) }
        }
        return open.isEmpty || free.isEmpty
    }

    private mutating func pairByTraits() {
        var (traits, holders): (ValueSet, [[Int]]) = (ValueSet(.loose), [])
        for (position, element) in elements.enumerated() {
            for case let entry in Self.traits(of: element).map({ traits.insert($0) }) {
                if entry.isNew { holders.append([position]) } else { holders[entry.position].append(position) }
            }
        }
        func shared(_ part: Draft) -> [Int] { Self.traits(of: part.value).compactMap(traits.position) }
        var waiting = holders.map { $0[...] }
        for index in open {
            guard let rarest = shared(parts[index]).min(by: { holders[$0].count < holders[$1].count }) else { continue }
            waiting[rarest] = waiting[rarest].drop { !free.contains($0) }
            pair(index, with: waiting[rarest].first { free.contains($0) && Self.agree(parts[index], elements[$0]) })
        }
        // What agrees with none goes by its id, or else by the values that only one element has.
        for index in open {
            let id = parts[index]["id"]?.value
            let votes = shared(parts[index]).filter { holders[$0].count == 1 }.map { holders[$0][0] }.filter {
                guard let id, let other = elements[$0]["id"] else { return true }
                return Equality.loose.holds(id, other)
            }
            let counts = Dictionary(votes.map { ($0, 1) }, uniquingKeysWith: +)
            pair(index, with: counts.first { 2 * $0.value > votes.count }?.key)
        }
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
        return draft.parts.allSatisfy { part in
            members[Bytes(part.field)].map { $0.isNull || agree(part, $0) } != false
        }
    }
}
