/// `diff`: what makes its rows into those of another pipeline. Documents are paired by key, and those without
/// one by position. Where a key is repeated, its documents are paired in their order.
package final class DiffOperator: Pipe {
    private let fill: (Operator) throws -> Void
    private let findKey: () throws -> LookupKey?
    private let monitor: Monitor
    private var keys: [LookupKey] = []
    private var isSingle: Bool = false
    /// The other side's documents, each until it has been paired.
    private var others: [Value?] = []
    /// For each, the position of the next one with its key, or -1.
    private var successors: FlatArray<Int> = FlatArray()
    private var otherKeys: ValueSet = ValueSet(.loose)
    /// For each key, the position of its first unpaired document, or -1, and of its last.
    private var queues: FlatArray<(first: Int, last: Int)> = FlatArray()
    /// The positions of those that have no key.
    private var keyless: ArraySlice<Int> = []
    /// The names of those that are members of a keyed collection.
    private var names: [Bytes?] = []
    private var seenCount: Int = 0
    private var isWanted: Bool = true

    /// `fill` runs the other side. `key` gives that of either side's collection.
    package init(
        to fill: @escaping (Operator) throws -> Void, key: @escaping () throws -> LookupKey?, monitor: Monitor,
        next: Operator
    ) {
        self.fill = fill
        findKey = key
        self.monitor = monitor
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        (others, names, otherKeys, keyless, seenCount, isWanted) = ([], [], ValueSet(.loose), [], 0, true)
        successors.removeAll()
        queues.removeAll()
        let arena = ByteArena()
        let visitor = Visitor { [unowned self] row in
            if let name = row.context?.name {
                names += repeatElement(nil, count: others.count - names.count) + [name.kept()]
            }
            others.append(arena.keep(row.value))
            return true
        }
        try fill(visitor)
        isSingle = form == .single && visitor.form == .single
        keys = try findKey().map { [$0] } ?? [LookupKey(path: ["id"]), LookupKey(path: ["_id"])]
        for position in others.indices {
            try monitor.check(atTurn: position)
            successors.append(-1)
            guard let key = key(of: otherRow(at: position)) else {
                keyless.append(position)
                continue
            }
            let (number, isNew) = otherKeys.insert(key)
            if isNew { queues.append((position, position)) } else { successors[queues[number].last] = position }
            queues[number].last = position
        }
        try next.start(.list)
    }

    private func otherRow(at position: Int) -> Row {
        let name = position < names.count ? names[position] : nil
        return Row(others[position] ?? .null, place: Place(), context: name.map { RowContext(name: $0) })
    }

    private func key(of row: borrowing Row) -> Value? {
        for key in keys where !isSingle {
            if let value = key.value(of: row) ?? key.value(in: row.value) { return value }
        }
        return nil
    }

    /// What stands for the key of a document that has none.
    private func label(at position: Int) -> Value { isSingle ? .null : .integer(position) }

    /// Takes the first unpaired document with that key out of its queue.
    private func takePartner(by key: Value?) -> Int? {
        guard let key else { return keyless.popFirst() }
        guard let number = otherKeys.position(of: key), case let first = queues[number].first, first >= 0 else {
            return nil
        }
        queues[number].first = successors[first]
        return first
    }

    private func report(_ change: String, key: Value, field: String = "", old: Value?, new: Value?) throws {
        guard isWanted else { return }
        let row = Value(members: [
            "change": Value(change), "key": key, "field": field.isEmpty ? .null : Value(field), "old": old ?? .null,
            "new": new ?? .null,
        ])
        isWanted = try next.push(Row(row))
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        let own = key(of: row)
        let key = own ?? label(at: seenCount)
        seenCount += 1
        guard let position = takePartner(by: own), let new = others[position].take() else {
            try report("removed", key: key, old: row.value, new: nil)
            return isWanted
        }
        try new.forEachDifference(from: row.value) { try report("changed", key: key, field: $0, old: $1, new: $2) }
        return isWanted
    }

    package override func finish() throws {
        for position in others.indices where others[position] != nil && isWanted {
            try monitor.check()
            let row = otherRow(at: position)
            try report("added", key: key(of: row) ?? label(at: position), old: nil, new: row.value)
        }
        others = []
        try next.finish()
    }
}
