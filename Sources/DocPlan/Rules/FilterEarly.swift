import DocCore
import DocSyntax

extension Plan {
    /// The keys of a side that nothing has narrowed rule something out only if it is this many times smaller.
    private static var sizeRatio: Int { 40 }

    /// Tests each side of the joins at the start as it is scanned. The sides are read from the smallest to the largest,
    /// and the keys that are left of each narrow the next. The joins then run as they are written, so their order holds.
    mutating func filterEarly() {
        if case .hashed(var join) = start {
            join.rows.meet(Demand(tests: tests(forRowsOf: join)))
            start = .hashed(join)
        }
        guard !setting.repeats, !setting.isWriting else { return }
        extractJoinTests()
        let graph = JoinGraph(of: self)
        var tests = graph.relations.map(\.tests)
        /// The source's tests when its keys are taken.
        var early: [Expression] = []
        func keys(_ term: JoinGraph.Term, forSize size: Int) -> KeySet? {
            let relation = graph.relations[term.relation]
            let isNarrowed = relation.isNarrowed || !(term.relation == 0 ? early : tests[term.relation]).isEmpty
            guard !setting.batchesLookups, isNarrowed || relation.size < size / Self.sizeRatio else { return nil }
            guard let position = relation.position else {
                let source = KeySet.Source.scan(pipeline.source, tests: early)
                return relation.size < size
                    ? KeySet(source: source, key: term.expression, label: pipeline.source.span.shownText) : nil
            }
            return KeySet(source: .held(nodes[position].stage.span), key: term.expression, label: relation.name ?? "")
        }
        func narrow(_ relation: Int, by others: some Collection<Int>) {
            for (from, to) in graph.edges where to.relation == relation && others.contains(from.relation) {
                guard let keys = keys(from, forSize: graph.relations[relation].size) else { continue }
                tests[relation].append(keys.test(of: to.expression))
            }
        }
        let order = graph.relations.indices.sorted { (graph.relations[$0].size, $0) < (graph.relations[$1].size, $1) }
        for (index, relation) in order.enumerated() {
            narrow(relation, by: order[..<index])
            if relation == 0 { early = tests[0] }
        }
        narrow(0, by: order.drop { $0 != 0 }.dropFirst())
        for (position, path, key, size) in graph.lookups where nodes[position].outerKeys[path] == nil {
            guard var keys = keys(key, forSize: size) else { continue }
            nodes[position].outerKeys[path] = keys
            keys.isBinding = true
            if key.relation == 0 { tests[0].append(keys.test(of: key.expression)) }
        }
        for (relation, tests) in zip(graph.relations, tests) {
            if let position = relation.position { nodes[position].otherSide.tests = tests }
        }
        let filtersSource = graph.hasLateTests || tests[0].count > graph.relations[0].tests.count
        guard filtersSource || !tests.dropFirst().joined().isEmpty,
            let last = nodes[..<graph.extent].lastIndex(where: { $0.prefilter == nil })
        else { return }
        nodes[last].watchesArrivals = graph.hasOtherTests
        if filtersSource { nodes.insert(Node(prefiltering: tests[0], id: -3), at: 0) }
    }

    /// `join … on true where a == b.a` need not try every pair.
    private mutating func extractJoinTests() {
        for position in nodes.indices {
            guard case .join(let join) = nodes[position].stage.kind, !join.keepsUnmatched else { continue }
            nodes[position].laterTests = leadingConjuncts(from: position + 1).filter {
                Dependencies(of: $0) == .document && $0.isMovable(in: setting)
            }
        }
    }

    /// A subquery's tests that are the same for every outer document, and that its key is one that will be asked for.
    private func tests(forRowsOf join: HashJoin) -> [Expression] {
        let own = leadingConjuncts(from: 0).filter { test in
            // These run on every row, and no longer only on the matches, which may be few.
            Dependencies(of: test) == .document && test.isMovable(in: setting)
                && !test.containsDescendant(where: \.isCostly)
        }
        guard join.test == .equals, join.keys[0].inner.isMovable(in: setting),
            let keys = join.keys[0].outer.outerFieldNames.flatMap({ setting.outerKeys[$0] })
        else { return own }
        return own + [keys.test(of: join.keys[0].inner)]
    }
}

extension Expression {
    fileprivate var isCostly: Bool {
        switch kind {
        case .call, .interpolation, .comparison(.matches, _, _), .comparison(.resembles, _, _):
            Dependencies(of: self).contains(.document)
        default: false
        }
    }
}
