import Synchronization

/// A stable sort of which only the first rows are wanted. It holds little more than those.
package final class TopOperator: Pipe, Mergeable {
    /// Rows in order of arrival, each with a key for every term.
    private struct Run {
        var rows: [Row] = []
        var keys: [SortKey] = []
        /// Null where the key is exact.
        var values: [Value] = []
        var mixtures: [ClassMixture]
        /// The row that a new one must come before to be among the wanted.
        var threshold: Int?
        /// A row whose first key comes after this one is not among the wanted.
        var bar: SortKey?

        init(termCount: Int) {
            mixtures = Array(repeating: ClassMixture(), count: termCount)
        }
    }

    /// Passes the bar of the rows that count so far on to the workers.
    package final class SharedBar: Sendable {
        fileprivate let key: Mutex<SortKey?> = Mutex(nil)

        package init() {}
    }

    private final class Partial {
        let run: Run

        init(_ run: Run) { self.run = run }
    }

    private let terms: [SortOperator.Term]
    private let nodes: [Node]
    private let firstNode: Node
    /// For each term, the slot that holds its value, or -1.
    private let slots: [Int]

    private let sharedBar: SharedBar

    private let isWorker: Bool
    private let monitor: Monitor
    private let wanted: Int
    private var run: Run

    package init(
        _ terms: [SortOperator.Term], wanted: Int, sharedBar: SharedBar,
        isWorker: Bool, monitor: Monitor,
        next: Operator
    ) {
        self.terms = terms
        nodes = terms.map(\.node)
        firstNode = terms[0].node
        slots = terms.map { ($0.node as? FieldsNode)?.ownSlot ?? -1 }

        self.sharedBar = sharedBar
        self.wanted = wanted
        self.isWorker = isWorker
        self.monitor = monitor
        run = Run(termCount: terms.count)
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {

        if !isWorker { sharedBar.key.withLock { $0 = nil } }
        run = Run(termCount: terms.count)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        guard let bar = run.bar else { return try hold(row) }
        let key = if let token = try firstNode.token(row) { SortKey(token) } else { try firstKey(of: row) }
        guard key.class == bar.class || run.mixtures[0].hasNoted(key.class),
            compare(key, bar, term: 0) ?? 0 > 0
        else { return try hold(row) }
        // A row that is turned away still gives its errors and doubts.
        for term in 1..<nodes.count {
            let isNumber = slots[term] >= 0 && row.slots?.token(slots[term])?.startsWithDigit == true
            if !isNumber || !run.mixtures[term].hasNoted(.number) { try note(row, term: term) }
        }
        return true
    }

    @inline(never)
    private func firstKey(of row: borrowing Row) throws -> SortKey { SortKey(try firstNode.evaluate(row)) }

    @inline(never)
    private func note(_ row: borrowing Row, term: Int) throws {
        let value = try nodes[term].evaluate(row)
        run.mixtures[term].note(value, class: SortKey(value).class)
    }

    @inline(never)
    private func hold(_ row: borrowing Row) throws -> Bool {
        for term in nodes.indices {
            let value = try nodes[term].evaluate(row)
            let key = SortKey(value)
            run.mixtures[term].note(value, class: key.class)
            run.keys.append(key)
            run.values.append(key.isExact ? .null : value.kept())
        }
        if try admitsLast() { try add(row.kept()) }
        return true
    }

    /// Whether the row whose keys were just appended may be among the wanted; if not, its keys go.
    private func admitsLast() throws -> Bool {
        guard let threshold = run.threshold, compare(run.rows.count, threshold, in: run) >= 0 else { return true }
        run.keys.removeLast(terms.count)
        run.values.removeLast(terms.count)
        return false
    }

    private func add(_ row: Row) throws {
        run.rows.append(row)
        guard run.rows.count / 2 >= max(wanted, 8) else { return }
        let best = try order(of: run).prefix(max(wanted, 1))
        run.rows = best.map { run.rows[$0] }
        run.keys = best.flatMap { run.keys[$0 * terms.count..<($0 + 1) * terms.count] }
        run.values = best.flatMap { run.values[$0 * terms.count..<($0 + 1) * terms.count] }
        run.threshold = run.rows.count - 1
        run.bar = run.keys[run.keys.count - terms.count]
        if !isWorker { sharedBar.key.withLock { $0 = run.bar } }
    }

    @inline(__always)
    private func compare(_ key: SortKey, _ other: SortKey, term: Int) -> Int? {
        guard let order = key.compare(to: other) else { return nil }
        return terms[term].isDescending && key.class != .null && other.class != .null ? -order : order
    }

    private func compare(_ row: Int, _ other: Int, in run: Run) -> Int {
        for term in terms.indices {
            let (left, right) = (row * terms.count + term, other * terms.count + term)
            let order =
                compare(run.keys[left], run.keys[right], term: term)
                ?? {
                    let (value, otherValue) = (
                        run.keys[left].value ?? run.values[left], run.keys[right].value ?? run.values[right]
                    )
                    return Order.compare(value, otherValue, within: run.keys[left].class)
                        * (terms[term].isDescending ? -1 : 1)
                }()
            if order != 0 { return order }
        }
        return 0
    }

    /// The rows' positions in sorted order. Most comparisons need only the first term's rank.
    private func order(of run: Run) throws -> [Int] {
        let isDescending = terms[0].isDescending
        var entries = run.rows.indices.map { position -> (rank: UInt64, position: Int, group: UInt8, isSettled: Bool) in
            let key = run.keys[position * terms.count]
            let flips = isDescending && key.class != .null
            let group = flips ? Order.Class.object.rawValue - key.class.rawValue : key.class.rawValue
            return (flips ? ~key.rank : key.rank, position, group, key.isExact && terms.count == 1)
        }
        var comparisons = 0
        try entries.sort { left, right in
            comparisons &+= 1
            if comparisons & 0xFFFF == 0 { try monitor.check() }
            if left.group != right.group { return left.group < right.group }
            if left.rank != right.rank { return left.rank < right.rank }
            let order = left.isSettled && right.isSettled ? 0 : compare(left.position, right.position, in: run)
            return order != 0 ? order < 0 : left.position < right.position
        }
        return entries.map(\.position)
    }

    package override func finish() throws {
        let run = run
        self.run = Run(termCount: terms.count)
        for (term, mixture) in zip(terms, run.mixtures) {
            try mixture.report(to: term.watch)
        }
        let positions = try order(of: run)
        try next.start(.list)
        for (turn, position) in positions.enumerated() {
            try monitor.check(atTurn: turn)
            guard try next.pushNamingErrors(run.rows[position]) else { break }
        }
        try next.finish()
    }

    package func takePartial() -> AnyObject {
        defer {
            run = Run(termCount: terms.count)
            run.bar = sharedBar.key.withLock { $0 }
        }
        return Partial(run)
    }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) throws -> Bool {
        guard let other = (partial as? Partial)?.run else { return true }
        for index in terms.indices { run.mixtures[index].merge(other.mixtures[index]) }
        for (position, var row) in other.rows.enumerated() {
            let range = position * terms.count..<(position + 1) * terms.count
            run.keys += other.keys[range]
            run.values += other.values[range]
            row.place.ordinal += firstOrdinal
            if try admitsLast() { try add(row) }
        }
        return true
    }
}
