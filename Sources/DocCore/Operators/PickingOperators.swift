/// `limit N by`: the first rows of each group.
package final class LimitByOperator: Pipe {
    private let keys: NodeList
    private let count: () throws -> Int
    private var limit: Int = 0
    private let groups: KeyTable = KeyTable()
    private let text: ByteBuffer = ByteBuffer()

    package init(_ keys: [Node], count: @escaping () throws -> Int, next: Operator) {
        self.keys = NodeList(keys)
        self.count = count
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        limit = try count()
        groups.removeAll()
        try super.start(form)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        text.truncate()
        for index in 0..<keys.count { try KeyText.append(index, among: keys, of: row, to: text) }
        let group = try groups.record(for: text.borrowed)
        group.count += 1
        return try group.count > limit || next.push(row)
    }
}

/// `last N` and `sample N`: it holds no more rows than it gives.
package final class HoldingOperator: Pipe {
    package enum Choice {
        case last
        /// Each row is as likely as any other, and they keep their order.
        case random
    }

    private let choice: Choice
    private let count: () throws -> Int
    private let monitor: Monitor
    private var limit: Int = 0
    private var seen: Int = 0
    private var chance: QuickRandom = QuickRandom()
    private var held: [(position: Int, row: Row)] = []

    package init(_ choice: Choice, count: @escaping () throws -> Int, monitor: Monitor, next: Operator) {
        self.choice = choice
        self.count = count
        self.monitor = monitor
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        (limit, seen, held) = (try count(), 0, [])
    }

    package override func push(_ row: borrowing Row) -> Bool {
        defer { seen += 1 }
        if held.count < limit {
            held.append((seen, row.kept()))
        } else if limit > 0, case let slot = choice == .last ? seen % limit : Int.random(in: 0...seen, using: &chance),
            slot < limit
        {
            held[slot] = (seen, row.kept())
        }
        return true
    }

    package override func finish() throws {
        let rows = held.sorted { $0.position < $1.position }
        held = []
        try next.start(.list)
        for (turn, (_, row)) in rows.enumerated() {
            try monitor.check(atTurn: turn)
            guard try next.pushNamingErrors(row) else { break }
        }
        try next.finish()
    }
}
