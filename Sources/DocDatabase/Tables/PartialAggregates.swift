import DocCore
import DocSource

/// Has the database total the documents whose values it can judge, and fetches the others.
struct PartialAggregates {
    private let table: DatabaseTable
    private let totals: Totals
    private let grouped: Selection
    private let others: Selection

    /// Nil where the database could total none.
    init?(for query: Query, _ selection: Selection, _ narrowing: Narrowing, in table: DatabaseTable) throws {
        guard var totals = query.totals, narrowing.decided.truth != false else { return nil }
        let stored = table.stored
        var guards = [narrowing.decided]
        func require(_ kinds: Kinds, at path: [String], _ traits: FieldTraits) {
            if !traits.kinds.isSubset(of: kinds) { guards.append(.kind(path, kinds)) }
        }
        totals.keys = try totals.keys.map { try stored.traits(at: $0) == nil || totals.needsSpelling ? [$0[0]] : $0 }
        totals.keys = totals.keys.enumerated().filter { position, key in
            !totals.keys.enumerated().contains { key.starts(with: $1) && ($1.count < key.count || $0 < position) }
        }.map(\.element)
        for key in totals.keys {
            guard let traits = try stored.traits(at: key) else { return nil }
            if key.count > 1 { require(.scalars, at: key, traits) }
        }
        for item in totals.items {
            guard let traits = try stored.traits(at: item.path) else { return nil }
            switch item.aggregate {
            case .count: if item.path.count > 1 { require(Kinds.all.subtracting(.list), at: item.path, traits) }
            case .sum:
                guard traits.kinds.contains(.number) else { return nil }
                if !traits.kinds.isSubset(of: [.null, .number]) { guards.append(.summable(item.path)) }
            default:
                guard let kind = try table.orderedKind(at: item.path, traits), kind != .identifier else { return nil }
                require([kind, .null], at: item.path, traits)
            }
        }
        let decided = Filter.and(guards)
        self.table = table
        self.totals = totals
        grouped = Selection(
            filter: selection.filter, grouping: Selection.Grouping(totals: totals, decided: decided), isReadWhole: true)
        others = Selection(filter: .and([selection.filter, decided.negated]), only: selection.only)
    }

    func explanation() throws -> [String] {
        try [table.stored.fetch(grouped).text()]
            + (others.filter.truth == false
                ? [] : ["and then, if any document was not totalled: " + table.stored.fetch(others).text()])
    }

    func run(fields: [SlotField], visit: (borrowing Row) throws -> Bool) throws {
        var hasOthers = false
        let keyNames = totals.keys.indices.map { Bytes("k\($0)") }
        let totalNames = totals.items.indices.map { Bytes("t\($0)") }
        let paths = totals.keys.map { $0.map { Bytes($0) } }
        let (id, all, decided) = (Bytes("_id"), Bytes("all"), Bytes("decided"))
        let goesOn = try table.read(grouped) { row in
            let members = row.value.members ?? Members()
            let count = (members[decided] ?? members[all])?.wholeNumber ?? 0
            hasOthers = hasOthers || count != members[all]?.wholeNumber
            guard count > 0 else { return true }
            var subtotal = Members()
            for (name, path) in zip(keyNames, paths) {
                if let value = members[id]?.member(name) { subtotal.set(value, at: path[...]) }
            }
            subtotal[Totals.member] = .list([.integer(count)] + totalNames.map { members[$0] ?? .null })
            return try visit(Row(.object(subtotal)))
        }
        if goesOn, hasOthers { try table.read(others, fields: fields, visit: visit) }
    }
}

extension Members {
    fileprivate mutating func set(_ value: Value, at path: ArraySlice<Bytes>) {
        guard let name = path.first else { return }
        var inner = self[name]?.members ?? Members()
        inner.set(value, at: path.dropFirst())
        self[name] = path.count == 1 ? value : .object(inner)
    }
}
