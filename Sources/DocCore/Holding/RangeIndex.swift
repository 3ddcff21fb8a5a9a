/// Finds the items whose values may lie within some bounds, in place of trying each. It is a tree of the least and
/// greatest values of ever smaller runs of the items, which are sorted by their first value. Once it is sealed, any thread may read it.
///
/// It knows numbers and dates. Any other value is an item's or a bound's own affair, since comparing it may be a doubt.
package final class RangeIndex {
    /// What an item's value has to be, against the value that is asked with.
    package enum Bound: Sendable {
        case atMost, atLeast
    }

    private let bounds: [Bound]
    /// For each bound, the class that it goes by.
    private var classes: [Order.Class?]
    private var entries: [(item: Int, start: Int)] = []
    /// Each entry's ranks, turned so that every bound is an upper one.
    private var ranks: [UInt64] = []
    private var others: [Int] = []
    /// For each node of the tree, its least ranks. The root is node 1.
    private var least: [UInt64] = []
    private var leafCount: Int = 1

    package init(bounds: [Bound]) {
        self.bounds = bounds
        classes = bounds.map { _ in nil }
    }

    private func rank(of key: SortKey, at index: Int) -> UInt64? {
        key.class != classes[index] ? nil : bounds[index] == .atMost ? key.rank : ~key.rank
    }

    /// Nil stands for a value that could not be worked out.
    package func add(_ item: Int, values: [Value?]) {
        // Null is neither less nor greater than anything.
        guard !values.contains(where: { $0?.isNull == true }) else { return }
        let own = values.enumerated().compactMap { index, value -> UInt64? in
            guard let key = value.flatMap(Self.key) else { return nil }
            classes[index] = classes[index] ?? key.class
            return rank(of: key, at: index)
        }
        guard own.count == bounds.count else { return others.append(item) }
        entries.append((item, ranks.count))
        ranks += own
    }

    private static func key(of value: Value) -> SortKey? {
        guard value.typed == nil, case let key = SortKey(value), key.class == .number || key.class == .date else {
            return nil
        }
        return key
    }

    package func seal() {
        entries.sort { ranks[$0.start] < ranks[$1.start] }
        while leafCount < entries.count { leafCount *= 2 }
        let width = bounds.count
        least = Array(repeating: .max, count: 2 * leafCount * width)
        for (leaf, entry) in entries.enumerated() {
            for index in 0..<width { least[(leafCount + leaf) * width + index] = ranks[entry.start + index] }
        }
        for node in (1..<leafCount).reversed() {
            for index in 0..<width {
                least[node * width + index] = min(
                    least[2 * node * width + index], least[(2 * node + 1) * width + index])
            }
        }
        ranks = []
    }

    /// In ascending order; nil if every item has to be tried.
    package func items(within values: [Value?]) -> [Int]? {
        guard !values.contains(where: { $0?.isNull == true }) else { return [] }
        let limits = values.enumerated().compactMap { index, value in
            value.flatMap(Self.key).flatMap { rank(of: $0, at: index) }
        }
        guard limits.count == bounds.count else { return nil }
        var (found, pending) = (others, [1])
        while let node = pending.popLast() {
            guard limits.indices.allSatisfy({ least[node * limits.count + $0] <= limits[$0] }) else { continue }
            if node < leafCount {
                pending.append(2 * node + 1)
                pending.append(2 * node)
            } else if node - leafCount < entries.count {
                found.append(entries[node - leafCount].item)
            }
            // Sorting that many would cost more than trying all.
            if found.count > 64, found.count > entries.count / 8 { return nil }
        }
        return found.sorted()
    }
}
