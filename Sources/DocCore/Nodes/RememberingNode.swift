import Synchronization

/// Remembers the results of a subquery by the fields of the outer document that it reads, for as long as those repeat.
package final class RememberingNode: Node {
    /// What the threads have found, so that none has to find it again.
    package final class Shared: Sendable {
        fileprivate let results: Mutex<[Bytes: Value]> = Mutex([:])

        package init() {}
    }

    private static var limit: Int { 8192 }

    private let inner: Node
    private let shared: Shared
    private let fields: NodeList
    private let known: KeyTable = KeyTable()
    private var results: [Value] = []
    private let key: ByteBuffer = ByteBuffer()
    /// Hits earn it, and misses use it up.
    private var credit: Int = RememberingNode.limit

    package init(_ inner: Node, by fields: [Node], shared: Shared) {
        self.shared = shared
        self.inner = inner
        self.fields = NodeList(fields)
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        guard credit > 0 else { return try inner.evaluate(row) }
        key.truncate()
        for index in 0..<fields.count {
            guard let token = try fields.token(index, of: row), token.count <= 128 else {
                return try inner.evaluate(row)
            }
            key.append(token.bytes)
            key.append(UInt8.lineFeed)
        }
        let hash = known.hash(of: key.borrowed)
        if let found = known.find(key.borrowed, hash: hash) {
            credit = min(Self.limit, credit + 8)
            return results[known[found].number]
        }
        credit -= 1
        let result = try shared.results.withLock { $0[key.borrowed] } ?? inner.evaluate(row)
        if results.count < Self.limit, !result.isList, !result.isObject, result.text?.count ?? 0 <= 128 {
            try known.add(key.borrowed, hash: hash)
            results.append(result.kept())
            shared.results.withLock { $0[key.borrowed.copied()] = result.kept() }
        }
        return result
    }
}
