import DocCore

/// Pairs the elements of a list with those that it had before.
package enum ListAlignment {
    /// For each new element, the position of the old one that it is, or has taken the place of; nil if it is added.
    package static func sources(of new: [Value], among old: [Value]) -> [Int?] {
        func isSame(_ one: Int, _ other: Int) -> Bool { Equality.exact.holds(old[one], new[other]) }
        var (head, tail) = (0, 0)
        while head < min(old.count, new.count), isSame(head, head) { head += 1 }
        while head + tail < min(old.count, new.count), isSame(old.count - 1 - tail, new.count - 1 - tail) { tail += 1 }
        let middle = sources(ofChanged: Array(new[head..<new.count - tail]), among: Array(old[head..<old.count - tail]))
        return Array(0..<head) + middle.map { $0.map { $0 + head } } + Array(old.count - tail..<old.count)
    }

    /// The same, where the sources of some are known.
    static func sources(of new: [Value], among old: [Value], known: [Int?]?) -> [Int?] {
        guard var sources = known, case let taken = Set(sources.compactMap { $0 }), !taken.isEmpty else {
            return sources(of: new, among: old)
        }
        let (open, free) = (new.indices.filter { sources[$0] == nil }, old.indices.filter { !taken.contains($0) })
        for (index, source) in zip(open, Self.sources(of: open.map { new[$0] }, among: free.map { old[$0] })) {
            sources[index] = source.map { free[$0] }
        }
        return sources
    }

    private static func sources(ofChanged new: [Value], among old: [Value]) -> [Int?] {
        if new.count < old.count, let kept = positions(of: new, within: old) { return kept }
        var sources = ElementOrigins(of: new, among: old).sources
        // Adding one to each of 1, 2 and 3 has moved nothing.
        if new.count == old.count, sources.contains(nil), new.allSatisfy({ !$0.isObject && !$0.isList }) {
            return Array(old.indices)
        }
        var (free, next) = (Set(old.indices).subtracting(sources.compactMap { $0 }), 0)
        for index in sources.indices {
            if sources[index] == nil, free.contains(next), !areOthers(old[next], new[index]) || new.count == old.count {
                sources[index] = free.remove(next)
            }
            next = sources[index].map { $0 + 1 } ?? next
        }
        return sources
    }

    private static func areOthers(_ old: Value, _ new: Value) -> Bool {
        old["id"].flatMap { id in new["id"].map { !Equality.exact.holds(id, $0) } } == true
    }

    /// Nil unless the part is the whole with some elements left out.
    static func positions(of part: [Value], within whole: [Value]) -> [Int]? {
        var positions: [Int] = []
        for index in whole.indices
        where positions.count < part.count && Equality.exact.holds(whole[index], part[positions.count]) {
            positions.append(index)
        }
        return positions.count == part.count ? positions : nil
    }
}
