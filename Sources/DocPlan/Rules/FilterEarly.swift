import DocCore
import DocSyntax

/// Tests each side of the joins at the start as it is scanned. The sides are read from the smallest to the largest,
/// and the keys that are left of each narrow the next.
enum FilterEarly {
    /// The keys of a side that nothing has narrowed rule something out only if it is this many times smaller.
    private static var sizeRatio: Int { 40 }

    static func rewrite(_ plan: Plan, by estimates: Estimates) -> Plan {
        var new = plan
        if case .hashed(var join) = plan.start {
            join.rows = join.rows.meeting(Plan.Demand(tests: tests(forRowsOf: join, in: plan)))
            new.start = .hashed(join)
        }
        guard !plan.setting.repeats, !plan.setting.isWriting else { return new }
        return prefiltering(usingLaterTests(in: new), by: JoinGraph(of: plan, size: estimates.size))
    }

    private static func prefiltering(_ plan: Plan, by graph: JoinGraph) -> Plan {
        let (setting, pipeline, nodes) = (plan.setting, plan.pipeline, plan.nodes)
        var tests = graph.relations.map(\.tests)
        /// The source's tests when its keys are taken.
        var early: [Expression] = []
        func keys(_ term: JoinGraph.Term, forSize size: Int) -> KeySet? {
            let relation = graph.relations[term.relation]
            let isNarrowed = relation.isNarrowed || !(term.relation == 0 ? early : tests[term.relation]).isEmpty
            guard !setting.batchesLookups, relation.isHeld, isNarrowed || relation.size < size / sizeRatio else {
                return nil
            }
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
        var outerKeys: [Int: [[String]: KeySet]] = [:]
        for (position, path, key, size) in graph.lookups where outerKeys[position]?[path] == nil {
            guard var keys = keys(key, forSize: size) else { continue }
            outerKeys[position, default: [:]][path] = keys
            keys.isBinding = true
            if key.relation == 0 { tests[0].append(keys.test(of: key.expression)) }
        }
        var new = plan.replacingOperations { operation, position in
            switch operation {
            case .filter(let filter):
                return outerKeys[position].map { .filter(Plan.Filter(condition: filter.condition, outerKeys: $0)) }
            case .join(var join):
                guard let relation = graph.relations.firstIndex(where: { $0.position == position }) else { return nil }
                join.other = join.other.meeting(Plan.Demand(tests: tests[relation]))
                return .join(join)
            default: return nil
            }
        }
        let filtersSource = graph.hasLateTests || tests[0].count > graph.relations[0].tests.count
        guard filtersSource || !tests.dropFirst().joined().isEmpty,
            let last = nodes[..<graph.extent].lastIndex(where: { $0.prefilter == nil })
        else { return new }
        if graph.hasOtherTests { new.nodes[last].watchesArrivals = true }
        if filtersSource { new.nodes.insert(Plan.Node(prefiltering: tests[0], id: -3), at: 0) }
        return new
    }

    /// `join … on true where a == b.a` need not try every pair.
    private static func usingLaterTests(in plan: Plan) -> Plan {
        plan.replacingOperations { operation, position in
            guard case .join(var join) = operation, join.lacksWrittenKeys, !join.written.keepsUnmatched,
                join.move == nil
            else {
                return nil
            }
            let later = plan.leadingConjuncts(from: position + 1).filter {
                Dependencies(of: $0) == .document && $0.isMovable(in: plan.setting)
            }
            join.keys = later.filter(\.comparesTwoFields).compactMap(join.key)
            join.areKeysLate = !join.keys.isEmpty
            join.ranges = join.areKeysLate ? [] : join.ranges + later.compactMap(join.range)
            return .join(join)
        }
    }

    /// A subquery's tests that are the same for every outer document, and that its key is one that will be asked for.
    private static func tests(forRowsOf join: Plan.HashJoin, in plan: Plan) -> [Expression] {
        let setting = plan.setting
        let own = plan.leadingConjuncts(from: 0).filter { test in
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
    /// A comparison of plain fields cannot fail, however early it is worked out.
    fileprivate var comparesTwoFields: Bool {
        guard case .comparison(_, let left, let right) = kind else { return false }
        return left.fieldNames != nil && right.fieldNames != nil
    }

    fileprivate var isCostly: Bool {
        switch kind {
        case .call, .interpolation, .comparison(.matches, _, _), .comparison(.resembles, _, _):
            Dependencies(of: self).contains(.document)
        default: false
        }
    }
}
