import DocCore

/// Says which old element each new element of a list is, so that one which moves takes its text along.
struct ElementOrigins {
    private(set) var sources: [Int?]
    /// The new elements that differ from their sources.
    private(set) var edited: Set<Int> = []

    init(of new: [Value], among old: [Value]) {
        func text(of value: Value) -> Bytes? {
            value.rawContainer ?? (value.isList || value.isObject ? nil : value.json)
        }
        sources = new.indices.map { $0 < old.count && text(of: old[$0]) == text(of: new[$0]) ? $0 : nil }
        var free: [Bytes?: ArraySlice<Int>] = [:]
        for index in old.indices where index >= sources.count || sources[index] == nil {
            free[text(of: old[index]), default: []].append(index)
        }
        for index in sources.indices where sources[index] == nil && !free.isEmpty {
            guard let source = free[text(of: new[index])]?.popFirst() else { continue }
            sources[index] = index < old.count && Equality.exact.holds(old[index], new[index]) ? index : source
        }
        pairEditedObjects(of: new, among: old)
    }

    /// An object that has been edited is the old one that most of its telling members lead to.
    private mutating func pairEditedObjects(of new: [Value], among old: [Value]) {
        var open = new.indices.filter { sources[$0] == nil && new[$0].isObject }
        guard !open.isEmpty else { return }
        var free = Set(old.indices).subtracting(sources.compactMap { $0 })
        guard free != Set(open) || open.count > 1 else { return }
        for index in open where free.contains(index) && Equality.exact.holds(old[index], new[index]) {
            sources[index] = free.remove(index)
        }
        open.removeAll { sources[$0] != nil }
        func traits(of object: Value) -> [[Bytes]] {
            (object.members ?? Members()).filter { [.string, .number].contains($0.value.kind) }.map { [$0, $1.json] }
        }
        let owners = Dictionary(free.flatMap { index in traits(of: old[index]).map { ($0, index) } }) { _, _ in -1 }
        let likenesses = open.compactMap { index -> (index: Int, source: Int, votes: Int)? in
            let known = traits(of: new[index]).compactMap { owners[$0] }.filter { source in
                guard source >= 0, let id = new[index]["id"], let other = old[source]["id"] else { return source >= 0 }
                return Equality.exact.holds(id, other)
            }
            let votes = Dictionary(known.map { ($0, 1) }, uniquingKeysWith: +)
            return votes.first { 2 * $0.value > known.count }.map { (index, $0.key, $0.value) }
        }
        for (index, source, _) in likenesses.sorted(by: { $0.votes > $1.votes }) where free.remove(source) != nil {
            sources[index] = source
            edited.insert(index)
        }
    }
}
