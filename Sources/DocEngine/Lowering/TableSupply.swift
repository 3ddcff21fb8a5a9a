import DocCore
import DocPlan

/// The fields that a scan picks out for the expressions that read its documents.
final class SlotTable {
    private(set) var fields: [String] = []
    private var isFrozen: Bool = false

    /// Nil once a scan has begun without it, or there are so many that matching them would be slow.
    func slot(for field: String) -> Int? {
        if let slot = fields.firstIndex(where: { $0.utf8.elementsEqual(field.utf8) }) { return slot }
        guard !isFrozen, fields.count < 64 else { return nil }
        fields.append(field)
        return fields.count - 1
    }

    func freeze() -> [String] {
        isFrozen = true
        return fields
    }
}

/// The documents of a collection.
final class TableSupply: RowSupply {
    /// A test that is offered to the source: the field has one of some values.
    struct Lookup {
        let key: LookupKey
        let values: Node
        /// Whether `values` gives a list of them.
        let isList: Bool
    }

    final class Latest {
        fileprivate(set) var collection: Dataset?
    }

    let slots: SlotTable = SlotTable()
    var lookup: Lookup?
    var offersCount: Bool = false
    var parallel: ParallelPlan?
    /// The collection of the latest run. Doubts look at it once the supply is gone.
    let latest: Latest = Latest()
    private let open: (borrowing Row) throws -> Dataset
    private let context: Context

    init(context: Context, open: @escaping (borrowing Row) throws -> Dataset) {
        self.open = open
        self.context = context
    }

    func run(_ outer: borrowing Row, into head: Operator) throws {
        let collection = try open(outer)
        latest.collection = collection
        let table = collection.table
        guard !table.isSingle else {
            return try table.scan { row in
                try head.feed(row, monitor: context.monitor)
                return true
            }
        }
        let key = try context.catalog.declaredKey(of: collection)?.path
        try head.start(.list)
        switch try offeredStep(in: collection).map({ try collection.source.offer($0, on: table) }) {
        case .superset(let places):
            for place in places {
                try context.monitor.check()
                if let row = try table.row(at: place), try !head.pushNamingErrors(row, key: key) { break }
            }
        case .exact(let count) where count.wholeNumber.map(head.take(rowCount:)) == true: break
        case .exact, .refused, nil:
            try table.push(into: head, fields: slots.freeze(), parallel: parallel, key: key)
            if context.checksWholeFiles { _ = try table.count() }
        }
        try head.finish()
    }

    private func offeredStep(in collection: Dataset) -> SourceStep? {
        guard !offersCount else { return .count }
        // If the values cannot be worked out, the scan reports that only where it matters.
        guard let lookup, let value = try? lookup.values.evaluate(.none), value.isList == lookup.isList,
            case let values = value.elements ?? [value], !values.contains(where: { $0.isNull || $0.isList })
        else { return nil }
        return .lookup(lookup.key, among: values) { [context] in try context.catalog.key(of: collection) == lookup.key }
    }
}
