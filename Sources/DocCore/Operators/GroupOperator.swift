/// `group` and the aggregates, with or without `by`.
package final class GroupOperator: Pipe, Mergeable {
    package enum Output {
        /// `count` and `items`. `item` gives what to hold of each row; nil if no later stage looks at `items`.
        case group(item: Node?)
        /// `onSingle` sees what is counted, where that is one value and no list.
        case count(onSingle: ((Value) throws -> Void)?)
        /// A member for each, under these names.
        case aggregates([(name: String, aggregator: Aggregator)])
    }

    private struct Groups {
        var keys: ValueSet = ValueSet(.grouping)
        var memo: TokenMemo = TokenMemo()
        var counts: [Int] = []
        /// For each group in turn, one for each aggregator.
        var accumulators: [Accumulator] = []
        var items: [[Value]] = []
        var mixtures: [ClassMixture] = []

        mutating func add(_ value: Value, at index: Int, aggregator: Int) throws {
            try accumulators[index].add(value, mixture: &mixtures[aggregator])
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
    private let aggregators: [Aggregator]
    private let operands: [Node]
    private let width: Int
    private let resultNames: [Bytes]
    /// With no key, the result is its one value and no object.
    private let givesBareValue: Bool

    private let itemNode: Node?
    private var isSingle: Bool = false
    private let span: ScriptSpan
    private var groups: Groups = Groups()
    private var keyParts: [Value]

    package init(
        keys: [(name: String, node: Node)], output: Output, givesBareValue: Bool = true, span: ScriptSpan,
        next: Operator
    ) {
        keyNames = keys.map { Bytes($0.name) }
        keyNodes = keys.map(\.node)
        (firstKey, hasOneKey) = (keys.first?.node ?? Node(), keys.count == 1)
        keyParts = keys.map { _ in .null }
        self.output = output
        self.givesBareValue = givesBareValue
        switch output {
        case .group: (aggregators, resultNames) = ([], [Bytes("count"), Bytes("items")])
        case .count: (aggregators, resultNames) = ([], [Bytes("count")])
        case .aggregates(let named):
            (aggregators, resultNames) = (named.map(\.aggregator), named.map { Bytes($0.name) })
        }
        (operands, width) = (aggregators.map(\.operand), aggregators.count)
        (valueNode, hasValue) = (operands.first ?? Node(), width > 0)
        itemNode = if case .group(let node) = output { node } else { nil }

        self.span = span
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) {
        isSingle = form == .single
        groups = Groups(mixtures: aggregators.map { _ in ClassMixture() })
        if keyNodes.isEmpty { _ = position(of: .null) }
    }

    private func position(of key: Value) -> Int {
        let (position, isNew) = groups.keys.insert(key)
        guard isNew else { return position }
        groups.counts.append(0)
        for index in 0..<width { groups.accumulators.append(Accumulator(aggregators[index].aggregate)) }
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
        try add(row, through: valueNode, at: group &* width, aggregator: 0)
        for index in 1..<width {
            try add(row, through: operands[index], at: group &* width &+ index, aggregator: index)
        }
        return true
    }

    @inline(__always)
    private func add(_ row: borrowing Row, through operand: Node, at index: Int, aggregator: Int) throws {
        if let token = try operand.token(row), groups.accumulators[index].addQuickly(token) { return }
        let value = try operand.evaluate(row)
        do {
            try groups.add(value, at: index, aggregator: aggregator)
        } catch {
            throw Diagnostic.placing(error, at: aggregators[aggregator].watch.span)
        }
    }

    private func results(of group: Int, in groups: Groups) throws -> [Value] {
        switch output {
        case .count: return [.integer(groups.counts[group])]
        case .group(let item): return [.integer(groups.counts[group]), .list(item == nil ? [] : groups.items[group])]
        case .aggregates:
            return try placing(span) {
                try (0..<width).map {
                    try groups.accumulators[group * width + $0].result(percent: aggregators[$0].percent)
                }
            }
        }
    }

    package override func finish() throws {
        let groups = groups
        self.groups = Groups()
        for (mixture, aggregator) in zip(groups.mixtures, aggregators) { try mixture.report(to: aggregator.watch) }
        guard !keyNodes.isEmpty else {
            let results = try results(of: 0, in: groups)
            return try next.feed(
                Row(givesBareValue ? results[0] : .object(Members(distinct: Array(zip(resultNames, results))))))
        }
        let names = keyNames + resultNames
        try next.start(.list)
        for (group, key) in groups.keys.values.enumerated() {
            let members = Array(zip(names, try (hasOneKey ? [key] : key.asList) + results(of: group, in: groups)))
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
        for index in 0..<width { groups.mixtures[index].merge(other.mixtures[index]) }
        groups.keys.prefetch(for: other.keys.values)
        for (index, key) in other.keys.values.enumerated() {
            let group = position(of: key)
            groups.counts[group] += other.counts[index]
            for offset in 0..<width {
                groups.accumulators[group * width + offset].merge(other.accumulators[index * width + offset])
            }
            if itemNode != nil { groups.items[group] += other.items[index] }
        }
        return true
    }
}
