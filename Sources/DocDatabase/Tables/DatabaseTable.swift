import DocCore
import DocSource

/// One table, for one run of a pipeline.
///
/// Rows that are only read stream past. Those that may be come back to, by a reference or for a write, are held, and
/// their places count among the held ones.
package final class DatabaseTable: QueriedTable {
    package let path: [String]
    package let lookups: Lookups = Lookups()
    package private(set) var stored: any StoredTable
    unowned let source: DatabaseSource
    let held: HeldRows = HeldRows()
    /// How many requests for rows to hold are under way.
    private var holdingDepth: Int = 0
    private var indexes: [LookupKey: FetchingIndex] = [:]

    init(_ stored: any StoredTable, named name: String, in source: DatabaseSource) {
        self.stored = stored
        self.source = source
        path = [name]
        refresh(as: stored)
    }

    package var form: TableForm { .list }
    package var monitor: Monitor { source.work.monitor }
    /// It is taken to be too large for any search that nobody has asked for.
    package var byteCount: Int { Sampling.wholeFileLimit }
    package var isDirty: Bool { false }
    package var unchangedContent: (any ByteContent)? { nil }
    package var repeatedNames: [Bytes] { [] }
    package var primaryKey: [String] { stored.primaryKey }
    package var foreignKeys: [ForeignKey] { stored.foreignKeys }
    private var pushesDown: Bool { source.work.options.rules.contains(.pushDown) }

    package func makesValue(of field: String) -> Bool { stored.makesValue(of: field) }

    func refresh(as stored: any StoredTable) {
        self.stored = stored
        lookups.forget()
        if let names = stored.columnNames { lookups.noteColumns(names) }
    }

    func forgetRows() {
        held.markStale()
        lookups.targets = [:]
        for index in indexes.values { index.forget() }
    }

    // MARK: Requests

    /// False if `visit` has ended it.
    @discardableResult
    package func read(_ selection: Selection, fields: [SlotField] = [], visit: (borrowing Row) throws -> Bool) throws
        -> Bool
    {
        guard stored.exists, selection.filter.truth != false else { return true }
        try source.enter()
        let cursor = try stored.fetch(selection).open()
        defer { cursor.close() }
        var count = 0
        func tick() throws -> Bool {
            count += 1
            if count & 4095 == 0 { try monitor.report("reading \(path[0])", done: count, of: nil, .documents) }
            return true
        }
        let lines = LineStream(name: "a row of \(path[0])", of: cursor, monitor: monitor)
        let request = ReadRequest(fields: selection.identifies ? [] : fields)
        guard selection.identifies else {
            return try lines.scan(request, hasPlaces: false, parallel: nil) { try tick() && visit($0) } != nil
        }
        try held.index()
        holdingDepth += 1
        defer { holdingDepth -= 1 }
        let maySpool = source.isWriting && !selection.isReadWhole
        let hasEnded =
            try lines.scan(request, hasPlaces: false, parallel: nil) { row in
                try tick()
                    && held.hold(row.value.kept(), maySpool: maySpool).map {
                        try visit(Row($1, place: Place(ordinal: $0)))
                    } ?? true
            } != nil
        // The request around this one goes on.
        if holdingDepth > 1 { try held.index() }
        return hasEnded
    }

    package func text(at place: Place) throws -> Bytes? { try row(at: place)?.value.rawContainer }

    package func row(at place: Place) throws -> Row? {
        (0..<held.count).contains(place.ordinal) ? Row(try held.entry(at: place.ordinal).document, place: place) : nil
    }

    package func scan(fields: [SlotField], parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool) throws {
        try read(Selection(identifies: true), visit: visit)
    }

    package func stream(_ request: ReadRequest, parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool) throws {
        try read(Selection(only: request.only), fields: request.fields, visit: visit)
    }

    // MARK: Queries

    package func run(_ query: Query, fields: [SlotField], visit: (borrowing Row) throws -> Bool) throws {
        let (selection, narrowing) = try selection(for: query)
        if let subtotals = try PartialAggregates(for: query, selection, narrowing, in: self) {
            try subtotals.run(fields: fields, visit: visit)
        } else if let search = try TopSearch(for: query, selection, in: self) {
            try search.run(fields: fields, visit: visit)
        } else {
            try read(selection, fields: fields, visit: visit)
        }
    }

    package func explain(_ query: Query) throws -> (requests: [String], totals: Bool) {
        let (selection, narrowing) = try selection(for: query)
        guard stored.exists, selection.filter.truth != false else {
            return (["nothing, as no document can pass"], false)
        }
        if let subtotals = try PartialAggregates(for: query, selection, narrowing, in: self) {
            return (try subtotals.explanation(), true)
        }
        return (
            try TopSearch(for: query, selection, in: self)?.explanation() ?? [stored.fetch(selection).text()], false
        )
    }

    private func selection(for query: Query) throws -> (Selection, Narrowing) {
        let narrowing = try Narrowing(query.condition, in: stored)
        var selection = Selection(filter: narrowing.filter, only: query.only, identifies: query.needsPlaces)
        selection.expectedCount = query.expectedCount
        if narrowing.decided.truth == true, !held.hidesAny, let count = query.expectedCount {
            (selection.limit, selection.isReadWhole) = (max(1, count), count <= 1000)
        }
        return (selection, narrowing)
    }

    package func count() throws -> Int {
        var count = 0
        try read(Selection(grouping: Selection.Grouping(totals: Totals(), decided: .constant(true)), isReadWhole: true))
        {
            count += $0.value["all"]?.wholeNumber ?? 0
            return true
        }
        return count
    }

    package func isEmpty() throws -> Bool {
        try read(Selection(only: [], limit: 1, isReadWhole: true)) { _ in false }
    }

    func hasField(_ path: [String]) throws -> Bool {
        guard let first = path.first, stored.columnNames?.contains(first) != false else { return path.isEmpty }
        guard stored.columnNames == nil || path.count > 1 else { return true }
        let names = path.map { Bytes($0) }
        let filter: Filter = try stored.traits(at: path) == nil ? .constant(true) : .exists(path)
        return try !read(Selection(filter: filter, only: [first], expectedCount: 1)) { row in
            !row.value.containsLeaf(at: names.dropLast()) { $0.member(names[names.count - 1]) != nil }
        }
    }

    // MARK: Keys

    package func index(on key: LookupKey) -> FetchingIndex? {
        guard pushesDown, !key.path.isEmpty else { return nil }
        if indexes[key] == nil { indexes[key] = FetchingIndex(on: key, of: self) }
        return indexes[key]
    }

    package func places(where key: LookupKey, isAmong values: [Value]) throws -> [Place]? {
        // Hidden rows would show through an index that has them already.
        try isEmpty() ? [] : FetchingIndex(on: key, of: self).places(having: values)
    }

    package func fetchCollectedKeys() throws -> Bool {
        try indexes.values.map { try $0.fetchCollected() }.contains(true)
    }

    package func tellingKeys(_ key: LookupKey) throws -> [Value]? {
        var keys: [Value] = []
        func collect(limit: Int) -> (borrowing Row) -> Bool {
            { row in
                if let value = key.value(of: row) { keys.append(value.kept()) }
                return keys.count < limit
            }
        }
        try read(Selection(only: key.fields.topNames, limit: 100, isReadWhole: true), visit: collect(limit: 100))
        if keys.isEmpty, try stored.traits(at: key.path)?.kinds.contains(.number) == true, stored.columnNames != nil {
            return [.integer(0)]
        }
        guard keys.contains(where: { $0.unwrapped.numeral != nil }) else { return keys }
        var highest = Query(only: key.fields.topNames)
        highest.top = Query.Top(path: key.path, isDescending: true, hasFurtherKeys: false, count: 1) {
            key.value(in: $0)
        }
        try run(highest, fields: [], visit: collect(limit: .max))
        return keys
    }
}
