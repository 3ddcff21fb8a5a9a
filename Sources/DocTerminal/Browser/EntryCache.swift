import DocEngine

/// The entries of a browsed list that are near the cursor.
final class EntryCache {
    private static let pageSize: Int = 500
    private static let byteLimit: Int = 12 << 20

    private let query: BrowsedQuery
    private var entries: [Int: BrowsedQuery.Entry] = [:]
    private var byteCount: Int = 0
    /// Nil until the end has been seen.
    private(set) var knownCount: Int?

    init(of query: BrowsedQuery, startingWith page: BrowsedQuery.Page) {
        self.query = query
        add(page, at: 0)
    }

    /// Nil past the end.
    func entry(at position: Int) throws -> BrowsedQuery.Entry? {
        if let entry = entries[position] { return entry }
        guard position < knownCount ?? .max else { return nil }
        // The user may be on the way up, so the page starts earlier, unless it then ends too soon.
        for start in entries[position - 1] == nil ? [max(0, position - Self.pageSize / 2), position] : [position] {
            add(try query.page(from: start, limit: Self.pageSize), at: start)
            if entries[position] != nil || position >= knownCount ?? .max { break }
        }
        return entries[position]
    }

    func count() throws -> Int {
        knownCount = try knownCount ?? query.count()
        return knownCount ?? 0
    }

    func removeAll() {
        (entries, byteCount, knownCount) = ([:], 0, nil)
    }

    private func add(_ page: BrowsedQuery.Page, at start: Int) {
        if byteCount > Self.byteLimit { (entries, byteCount) = ([:], 0) }
        for (offset, entry) in page.entries.enumerated() {
            entries[start + offset] = entry
            byteCount += 500 + (entry.value.rawContainer?.count ?? 2000)
        }
        if page.isLast, !page.entries.isEmpty || start == 0 { knownCount = start + page.entries.count }
    }
}
