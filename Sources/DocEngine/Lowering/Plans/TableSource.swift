import DocCore
import DocPlan
import DocSource

/// The documents of a collection.
final class TableSource: RowSource {

    final class Latest {
        fileprivate(set) var collection: Dataset?
    }

    let slots: SlotTable = SlotTable()
    var lookup: FieldLookup?
    var offersCount: Bool = false
    var offersLast: Bool = false
    /// Nil where the rows go on to a write. Otherwise, what the plan reads of them.
    var read: Plan.Held?
    var allowsGuess: Bool = false
    var parallel: ParallelPlan?
    /// For a table in a database: what a run asks of it.
    var query: (() throws -> Query)?
    /// Only the documents that pass this are of use to whoever takes them.
    var restriction: Condition?
    /// Does a whole run on just a part of a collection that is one value, or gives false.
    var readsPart: ((Dataset, Operator) throws -> Bool)?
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
        if read != nil { context.noteRead(collection) }
        let table = collection.table
        guard !table.isSingle else {
            if try readsPart?(collection, head) == true { return }
            return try table.scan { row in
                try head.feed(row, monitor: context.monitor)
                return true
            }
        }
        let key = try context.catalog.declaredKey(of: collection)?.path
        try head.start(.list)
        if let table = table.queried {
            try table.run(completeQuery(key: key), fields: slots.freeze()) { try head.pushNamingErrors($0, key: key) }
            return try head.finish()
        }
        switch try offeredStep(in: collection).map({ try collection.source.offer($0, on: table) }) {
        case .superset(let places):
            for place in places {
                try context.monitor.check()
                if let row = try table.row(at: place), try !head.pushNamingErrors(row, key: key) { break }
            }
        case .exact(let count) where count.wholeNumber.map(head.take(rowCount:)) == true: break
        case .exact, .refused, nil:
            try scan(table, key: key) { try head.pushNamingErrors($0, key: key) }
            if context.checksWholeFiles { _ = try table.count() }
        }
        try head.finish()
    }

    func completeQuery(key: [String]?) throws -> Query {
        var complete = try query?() ?? Query()
        (complete.only, complete.needsPlaces) = (neededFields(key: key), read == nil)
        if let restriction { complete.condition = .all([complete.condition, restriction]) }
        return complete
    }

    private func neededFields(key: [String]?) -> [String]? {
        // An error names a document by its key.
        if case .fields(let fields) = read { fields + ["id", "_id"] + (key ?? []).prefix(1) } else { nil }
    }

    private func scan(_ table: any Table, key: [String]?, visit: (borrowing Row) throws -> Bool) throws {
        guard read != nil else { return try table.scan(fields: slots.freeze(), parallel: parallel, visit: visit) }
        var request = ReadRequest(fields: slots.freeze(), only: neededFields(key: key))
        request.allowsGuess = allowsGuess && context.mayGuess()
        try table.stream(request, parallel: parallel, visit: visit)
    }

    private func offeredStep(in collection: Dataset) throws -> SourceStep? {
        guard !offersCount, !offersLast else { return offersCount ? .count : .last }
        guard let lookup, try !lookup.key.path.isEmpty || context.catalog.key(of: collection) == .memberName,
            let values = lookup.knownValues
        else { return nil }
        return .lookup(lookup.key, among: values) { [context] in try context.catalog.key(of: collection) == lookup.key }
    }
}
