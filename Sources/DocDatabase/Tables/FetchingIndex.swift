import DocCore
import DocSource

/// Looks keys up by asking the database for just those, and remembers the answers.
package final class FetchingIndex: PlaceIndex {
    private static let batchSize: Int = 10_000
    /// Past this many requests for single keys, one for the whole table may well be quicker.
    private static let requestLimit: Int = 2000

    private let key: LookupKey
    private unowned let table: DatabaseTable
    private var asked: ValueSet = ValueSet(.exact)
    private var collected: ValueSet = ValueSet(.exact)
    private var found: CandidateIndex = CandidateIndex()
    private var known: Set<Int> = []
    private var hasAll: Bool = false
    private var singleRequests: Int = 0

    init(on key: LookupKey, of table: DatabaseTable) {
        self.key = key
        self.table = table
    }

    package var holdsObjects: Bool { false }
    package var fetches: Bool { true }

    package func anyPlace() -> Place? { nil }

    func forget() {
        (asked, found, known, hasAll) = (ValueSet(.exact), CandidateIndex(), [], false)
    }

    package func places(having values: [Value]) throws -> [Place]? {
        let missing = hasAll ? [] : values.filter { !asked.contains($0) }
        guard missing.isEmpty || !table.source.work.collectsKeys else {
            for value in missing { collected.insert(value) }
            throw KeyNotFetched()
        }
        if missing.count == 1 { singleRequests += 1 }
        try fetch(missing)
        return found.places(having: values)
    }

    /// False if no key has been collected.
    func fetchCollected() throws -> Bool {
        let values = collected.values
        collected = ValueSet(.exact)
        try fetch(values)
        return !values.isEmpty
    }

    private func fetch(_ values: [Value]) throws {
        for start in stride(from: 0, to: values.count, by: Self.batchSize) where !hasAll {
            let batch = Array(values[start..<min(values.count, start + Self.batchSize)])
            let isWhole = try singleRequests == Self.requestLimit && table.count() < 500 * Self.requestLimit
            let filter = try isWhole ? .constant(true) : Narrowing(condition(for: batch), in: table.stored).filter
            try table.read(Selection(filter: filter, identifies: true, isReadWhole: true)) { row in
                let place = row.place
                if known.insert(place.ordinal).inserted {
                    key.forEachValue(of: row) { found.add(place, under: Hashing.hash($0)) }
                }
                return true
            }
            hasAll = filter.truth == true
            for value in batch { asked.insert(value) }
        }
    }

    private func condition(for values: [Value]) -> Condition {
        guard !key.parts.isEmpty else { return .field(key.path, .among(values)) }
        let tuples = values.map(\.asList).filter { $0.count == key.parts.count }
        return .all(key.parts.indices.map { part in .field(key.parts[part], .among(tuples.map { $0[part] })) })
    }
}
