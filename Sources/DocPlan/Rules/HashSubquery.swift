import DocCore
import DocSyntax

extension Plan {
    /// A subquery that compares its rows with the outer document would scan them once for each. Its start, which
    /// is the same every time, is run once into a hash table instead.
    mutating func hashSubquery() {
        let stages = stages(after: -1)
        guard setting.repeats, Dependencies(of: pipeline.source).isEmpty,
            let split = stages.indices.first(where: {
                !Dependencies(of: stages[...$0]).isDisjoint(with: [.outer, .chance, .parameter])
            }),
            !stages[..<split].reduce(false, { $1.leavesHolder(had: $0) })
        else { return }
        for (comparison, left, right) in leadingTests(from: split) where [.equal, .in, .contains].contains(comparison) {
            let leftIsInner = Dependencies(of: left) == .document
            let (inner, outer) = leftIsInner ? (left, right) : (right, left)
            guard Dependencies(of: inner) == .document, case let others = Dependencies(of: outer), !others.isEmpty,
                others.isSubset(of: [.outer, .parameter])
            else { continue }
            var once = setting
            once.repeats = false
            let rows = Plan(pipeline: pipeline, setting: once, start: start, nodes: Array(nodes[..<split]))
            let test: HashedSupply.Test =
                comparison == .equal ? .equals : leftIsInner == (comparison == .contains) ? .holdsOuter : .isInOuter
            start = .hashed(HashJoin(rows: rows, inner: inner, outer: outer, test: test))
            return nodes.removeFirst(split)
        }
    }
}
