/// The rows of a pipeline that is the same for every outer document, hashed by one side of a comparison
/// with that document. It gives a superset, which the comparison itself then filters.
package final class HashedSupply: RowSupply {
    package enum Test {
        case equals
        /// The rows' side is a list that holds the outer side.
        case holdsOuter
        /// The outer side is a list that holds the rows' side.
        case isInOuter
    }

    private let fill: (Operator) throws -> Void
    private let inner: Node
    private let outer: Node
    private let test: Test
    private let keeper: RowKeeper
    private let monitor: Monitor
    private var rows: [Row]?
    private var buckets: HashBuckets = HashBuckets()
    /// For rows that the hash says nothing about, such as a string that may contain the outer side.
    private static let anyHash: UInt64 = 0x5EED

    package init(
        fill: @escaping (Operator) throws -> Void, inner: Node, outer: Node, test: Test, keeper: RowKeeper,
        monitor: Monitor
    ) {
        self.fill = fill
        self.inner = inner
        self.outer = outer
        self.test = test
        self.keeper = keeper
        self.monitor = monitor
    }

    private static func hashes(of value: Value) -> [UInt64] {
        [Hashing.hash(value)] + (value.elements?.flatMap(hashes) ?? [])
    }

    private func load() throws -> [Row] {
        var (rows, buckets): ([Row], HashBuckets) = ([], HashBuckets())
        // The plan that `fill` holds keeps this visitor, so the visitor must keep neither this source nor its rows.
        defer { (rows, buckets) = ([], HashBuckets()) }
        try fill(
            Visitor { [inner, test, keeper] row in
                // An error is left to the comparison, which an earlier test may keep from being worked out.
                let value = try? inner.evaluate(row)
                let isOpaque = test == .holdsOuter && value?.isList == false && value?.isNull == false
                for hash in value.flatMap({ isOpaque ? nil : Self.hashes(of: $0) }) ?? [Self.anyHash] {
                    buckets.add(rows.count, under: hash)
                }
                rows.append(keeper.keep(row))
                return true
            })
        (self.rows, self.buckets) = (rows, buckets)
        return rows
    }

    package func run(_ outerRow: borrowing Row, into head: Operator) throws {
        try monitor.check()
        let rows = try rows ?? load()
        let value = try? outer.evaluate(.none)
        let isOpaque = test == .isInOuter && value?.isList == false && value?.isNull == false
        let positions =
            value.flatMap { isOpaque ? nil : buckets.items(under: Self.hashes(of: $0) + [Self.anyHash]) }
            ?? Array(rows.indices)
        // The candidates lie far apart, and asked for together their reads overlap.
        for position in positions.prefix(32) { rows.prefetch(position) }
        for position in positions.prefix(32) { rows[position].value.prefetch() }
        try head.start(.list)
        // With no candidate one row goes through all the same, so that the comparison gives its doubts.
        for position in positions.isEmpty ? Array(rows.indices.prefix(1)) : positions {
            if monitor.isCancelled { try monitor.check() }
            guard try head.pushNamingErrors(keeper.restore(rows[position])) else { break }
        }
        try head.finish()
    }
}
