/// `group` and the aggregates, with or without `by`.
package final class GroupOperator: Pipe, Mergeable {
    package enum Output {
        /// `count` and `items`. `item` gives what to hold of each row; nil if no later stage looks at `items`.
        case group(item: Node?)
        /// `onSingle` sees what is counted, where that is one value and no list.
        case count(onSingle: ((Value) throws -> Void)?)
        case aggregate(Aggregate, Node, watch: OrderWatch)
    }

    private struct Groups {
        var keys: ValueSet = ValueSet(.grouping)
        var memo: TokenMemo = TokenMemo()
        var counts: [Int] = []
        var accumulators: [Accumulator] = []
        var items: [[Value]] = []
        var mixture: ClassMixture = ClassMixture()

        mutating func add(_ value: Value, to group: Int) throws {
            try accumulators[group].add(value, mixture: &mixture)
        }
    }

    private final class Partial {
        let groups: Groups

        init(_ groups: Groups) {
            self.groups = groups
        }
    }

    private let keyNames: [Bytes]
    private let keyNodes: [Node]
    // These two are not optional, as unwrapping them would count a reference for each row.
    private let firstKey: Node
    private let valueNode: Node
    private let hasOneKey: Bool
    private let hasValue: Bool
    private let output: Output

    private let itemNode: Node?
    private var isSingle: Bool = false
    private let span: ScriptSpan
    private var groups: Groups = Groups()
    private var keyParts: [Value]

    package init(keys: [(name: String, node: Node)], output: Output, span: ScriptSpan, next: Operator) {
        keyNames = keys.map { Bytes($0.name) }
        keyNodes = keys.map(\.node)
        (firstKey, hasOneKey) = (keys.first?.node ?? Node(), keys.count == 1)
        keyParts = keys.map { _ in .null }
        self.output = output
        (valueNode, hasValue) = if case .aggregate(_, let node, _) = output { (node, true) } else { (Node(), false) }
        itemNode = if case .group(let node) = output { node } else { nil }

        self.span = span
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) {
        isSingle = form == .single
        groups = Groups()
        if keyNodes.isEmpty { _ = position(of: .null) }
    }

    private func position(of key: Value) -> Int {
        let (position, isNew) = groups.keys.insert(key)
        guard isNew else { return position }
        groups.counts.append(0)
        if case .aggregate(let aggregate, _, _) = output { groups.accumulators.append(Accumulator(aggregate)) }
        if itemNode != nil { groups.items.append([]) }
        return position
    }

    @inline(__always)
    private func group(of row: borrowing Row) throws -> Int {
        guard hasOneKey else {
            guard !keyParts.isEmpty else { return 0 }
            for index in keyNodes.indices { keyParts[index] = try keyNodes[index].evaluate(row) }
            return position(of: .list(keyParts))
        }
        guard let token = try firstKey.token(row) else { return position(of: try firstKey.evaluate(row)) }
        if let known = groups.memo.number(for: token) { return known }
        let group = position(of: token.value)
        groups.memo.remember(group, for: token)
        return group
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        let group = try group(of: row)
        guard hasValue else {
            groups.counts[group] += 1
            if isSingle, case .count(let onSingle) = output { try onSingle?(row.value) }
            if let item = try itemNode?.evaluate(row).kept() { groups.items[group].append(item) }
            return true
        }
        if let token = try valueNode.token(row), groups.accumulators[group].addQuickly(token) {
            return true
        }
        let value = try valueNode.evaluate(row)
        try placing(span) { try groups.add(value, to: group) }
        return true
    }

    private func results(of group: Int, in groups: Groups) throws -> [(String, Value)] {
        switch output {
        case .count: return [("count", .integer(groups.counts[group]))]
        case .group(let item):
            return [
                ("count", .integer(groups.counts[group])), ("items", .list(item == nil ? [] : groups.items[group])),
            ]
        case .aggregate(let aggregate, _, _):
            do {
                return [(aggregate.rawValue, try groups.accumulators[group].result())]
            } catch {
                throw Diagnostic.placing(error, at: span)
            }
        }
    }

    package override func finish() throws {
        let groups = groups
        self.groups = Groups()
        if case .aggregate(_, _, let watch) = output { try groups.mixture.report(to: watch) }
        guard !keyNodes.isEmpty else { return try next.feed(Row(results(of: 0, in: groups)[0].1)) }
        try next.start(.list)
        for (group, key) in groups.keys.values.enumerated() {
            let keys = zip(keyNames, hasOneKey ? [key] : key.asList).map { (name: $0, value: $1) }
            let members = try keys + results(of: group, in: groups).map { (name: Bytes($0), value: $1) }
            guard try next.pushNamingErrors(Row(.object(Members(distinct: members)), place: Place(ordinal: group)))
            else { break }
        }
        try next.finish()
    }

    package func takePartial() -> AnyObject {
        defer { start(.list) }
        return Partial(groups)
    }

    package override func take(rowCount: Int) -> Bool {
        guard case .count = output, keyNodes.isEmpty else { return false }
        groups.counts[0] = rowCount
        return true
    }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) -> Bool {
        guard let other = (partial as? Partial)?.groups else { return true }
        groups.mixture.merge(other.mixture)
        groups.keys.prefetch(for: other.keys.values)
        for (index, key) in other.keys.values.enumerated() {
            let group = position(of: key)
            groups.counts[group] += other.counts[index]
            if hasValue { groups.accumulators[group].merge(other.accumulators[index]) }
            if itemNode != nil { groups.items[group] += other.items[index] }
        }
        return true
    }
}
