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

    /// Once it is filled, any thread may read it.
    package final class Content {
        fileprivate var rows: [Row] = []
        fileprivate var buckets: HashBuckets = HashBuckets()
    }

    private let fill: (Operator) throws -> Void
    private let inner: Node
    private let outer: Node
    private let test: Test
    private let keeper: RowKeeper
    private let monitor: Monitor
    private let shared: SharedCell<Content>
    private let isWorker: Bool
    private var content: Content?
    /// Gives a superset of the rows that equal a value, for as long as that is cheaper than hashing them all.
    package var lookUp: ((Value) throws -> [Row]?)?
    /// For rows that the hash says nothing about, such as a string that may contain the outer side.
    private static let anyHash: UInt64 = 0x5EED

    package init(
        fill: @escaping (Operator) throws -> Void, inner: Node, outer: Node, test: Test, keeper: RowKeeper,
        shared: SharedCell<Content>, isWorker: Bool, monitor: Monitor
    ) {
        self.shared = shared
        self.isWorker = isWorker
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

    private func load() throws -> Content {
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
        let content = Content()
        (content.rows, content.buckets) = (rows, buckets)
        return content
    }

    package func run(_ outerRow: borrowing Row, into head: Operator) throws {
        if !isWorker { try monitor.check() }
        let value = try? outer.evaluate(.none)
        if let value, !value.isNull, !value.isList, let found = try lookUp?(value) {
            try head.start(.list)
            for row in found {
                guard try head.pushNamingErrors(row) else { break }
            }
            return try head.finish()
        }
        lookUp = nil
        if content == nil { content = try shared.content(onWorker: isWorker, fill: load) }
        guard let content else { return }
        let isOpaque = test == .isInOuter && value?.isList == false && value?.isNull == false
        let positions =
            value.flatMap { isOpaque ? nil : content.buckets.items(under: Self.hashes(of: $0) + [Self.anyHash]) }
            ?? Array(content.rows.indices)
        // The candidates lie far apart, and asked for together their reads overlap.
        for position in positions.prefix(32) { content.rows.prefetch(position) }
        for position in positions.prefix(32) { content.rows[position].value.prefetch() }
        try head.start(.list)
        // With no candidate one row goes through all the same, so that the comparison gives its doubts.
        for position in positions.isEmpty ? Array(content.rows.indices.prefix(1)) : positions {
            if monitor.isCancelled { try monitor.check() }
            guard try head.pushNamingErrors(keeper.restore(content.rows[position])) else { break }
        }
        try head.finish()
    }
}
