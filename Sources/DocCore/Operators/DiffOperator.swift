/// `diff`: what makes its rows into those of another pipeline. Documents are paired by key, and those without
/// one by position. Where a key is repeated, its documents are paired in their order.
package final class DiffOperator: Pipe {
    private let fill: (Operator) throws -> Void
    private let findKey: () throws -> LookupKey?
    private let monitor: Monitor
    private var keys: [LookupKey] = []
    private var isSingle: Bool = false
    /// Nil once it has been paired.
    private var others: [(key: Value, value: Value)?] = []
    private var names: ValueSet = ValueSet(.loose)
    /// For each name, the positions of its unpaired documents, the last first.
    private var waiting: [[Int]] = []
    private var seen: (all: Int, keyless: Int) = (0, 0)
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
        (others, names, waiting, seen, isWanted) = ([], ValueSet(.loose), [], (0, 0), true)
        var rows: [Row] = []
        let visitor = Visitor { row in
            rows.append(row.kept())
            return true
        }
        try fill(visitor)
        isSingle = form == .single && visitor.form == .single
        keys = try findKey().map { [$0] } ?? [LookupKey(path: ["id"]), LookupKey(path: ["_id"])]
        for (turn, row) in rows.enumerated() {
            try monitor.check(atTurn: turn)
            let (key, name) = identify(row)
            let (position, isNew) = names.insert(name)
            if isNew { waiting.append([]) }
            waiting[position].append(others.count)
            others.append((key, row.value))
        }
        for position in waiting.indices { waiting[position].reverse() }
        seen = (0, 0)
        try next.start(.list)
    }

    /// The key to show, and the name to pair by.
    private func identify(_ row: borrowing Row) -> (key: Value, name: Value) {
        defer { seen.all += 1 }
        for key in keys where !isSingle {
            if let value = key.value(of: row) ?? key.value(in: row.value) {
                return (value, .list([.bool(true), value]))
            }
        }
        seen.keyless += 1
        return (isSingle ? .null : .integer(seen.all), .integer(seen.keyless))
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
        let (key, name) = identify(row)
        guard let position = names.position(of: name).flatMap({ waiting[$0].popLast() }),
            let new = others[position]?.value
        else {
            try report("removed", key: key, old: row.value, new: nil)
            return isWanted
        }
        others[position] = nil
        try new.forEachDifference(from: row.value) { try report("changed", key: key, field: $0, old: $1, new: $2) }
        return isWanted
    }

    package override func finish() throws {
        for case (let key, let value)? in others where isWanted {
            try monitor.check()
            try report("added", key: key, old: nil, new: value)
        }
        others = []
        try next.finish()
    }
}
