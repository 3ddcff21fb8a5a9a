/// The rows of a join's other side, hashed by their keys. Once it is filled, any thread may read it.
package final class JoinTable {
    /// Rows whose keys are lists of so many values in all are tried against every document instead.
    private static let combinationLimit: Int = 10_000
    private static let anyHash: UInt64 = 0x5EED

    fileprivate private(set) var rows: [(value: Value, keys: [Value])] = []
    private var buckets: HashBuckets = HashBuckets()
    private let arena: ByteArena = ByteArena()

    package init() {}

    package func add(_ value: Value, keys: [Value]) {
        let hashes = Self.hashes(of: keys) ?? [Self.anyHash]
        guard !hashes.isEmpty else { return }
        for hash in hashes { buckets.add(rows.count, under: hash) }
        rows.append((value.rawContainer.map { Value(token: arena.keep($0)) } ?? value.kept(), keys.map { $0.kept() }))
    }

    /// In order, the rows whose keys may match.
    fileprivate func candidates(for keys: [Value]) -> [Int] {
        Self.hashes(of: keys).map { $0.isEmpty ? [] : buckets.items(under: $0 + [Self.anyHash]) } ?? Array(rows.indices)
    }

    /// One for each way to take a value from every key; none if a key is null, and nil if there are too many.
    private static func hashes(of keys: [Value]) -> [UInt64]? {
        var combined: [UInt64] = [0]
        for key in keys {
            var own = key.isNull ? [] : [Hashing.hash(key)]
            if key.isList { key.forEachLeaf { if !$0.isNull { own.append(Hashing.hash($0)) } } }
            guard keys.count == 1 || combined.count * own.count <= combinationLimit else { return nil }
            combined = combined.flatMap { earlier in own.map { Hashing.mix(earlier, $0) } }
        }
        return combined
    }
}

/// `join`: a copy of each document for each of its matches, with the match under a name.
package final class JoinOperator: Pipe {
    package struct Matching {
        /// Worked out on the document, to be compared with the table's keys.
        package let keys: [Node]
        /// Worked out on the copy. Without one, each key must be equal to the other's, or a list that holds it.
        package let condition: Node?
        /// One for each key.
        var watches: [KindWatch]

        package init(keys: [Node], condition: Node?, watches: [KindWatch]) {
            self.keys = keys
            self.condition = condition
            self.watches = watches
        }
    }

    private let name: Bytes
    private let keepsUnmatched: Bool
    private var matching: Matching
    private let findTable: () throws -> JoinTable
    private var table: JoinTable?
    private let monitor: Monitor
    private let span: ScriptSpan

    package init(
        as name: String, keepsUnmatched: Bool, _ matching: Matching, table: @escaping () throws -> JoinTable,
        monitor: Monitor, at span: ScriptSpan, next: Operator
    ) {
        self.name = Bytes(name)
        self.keepsUnmatched = keepsUnmatched
        self.matching = matching
        findTable = table
        self.monitor = monitor
        self.span = span
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        table = nil
        try super.start(form)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        let table = try table ?? findTable()
        self.table = table
        var members = try ownMembers(of: row.value)
        let keys = try matching.keys.evaluate(row)
        for index in keys.indices where matching.watches[index].isActive && !table.rows.isEmpty {
            try matching.watches[index].note(keys[index], table.rows[0].keys[index])
        }
        var isMatched = false
        for (turn, position) in table.candidates(for: keys).enumerated() {
            try monitor.check(atTurn: turn)
            let match = table.rows[position]
            guard matching.condition != nil || zip(keys, match.keys).allSatisfy(Self.areMatching) else { continue }
            members[name] = match.value
            let copy = row.with(.object(members))
            guard try matching.condition?.test(copy) != false else { continue }
            isMatched = true
            guard try next.push(copy) else { return false }
        }
        guard keepsUnmatched, !isMatched else { return true }
        members[name] = .null
        return try next.push(row.with(.object(members)))
    }

    private func ownMembers(of document: Value) throws -> Members {
        guard let members = document.members else {
            throw Diagnostic(
                "`join` adds a field to objects, not to \(document.described)", at: span,
                hint: "make one first: select value: this")
        }
        guard members[name] == nil else {
            throw Diagnostic(
                "the documents have a field `\(name.string)` already", at: span,
                hint: "give the match another name: join … as NAME")
        }
        return members
    }

    private static func areMatching(_ key: Value, _ other: Value) -> Bool {
        guard key.isList != other.isList else { return Equality.loose.holds(key, other) }
        let (list, single) = key.isList ? (key, other) : (other, key)
        return list.containsLeaf(at: []) { Equality.loose.holds($0, single) }
    }
}
