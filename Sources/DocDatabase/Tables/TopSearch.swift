import DocBase
import DocCore
import DocSource

/// Finds the documents that may be among the first of a sort.
///
/// The database's own order is not docshell's, so its first rows are only candidates. Where they do not prove to be the
/// answer, they still give a value that the answer lies before, and a second request fetches all that may lie there.
struct TopSearch {
    /// Rows beyond the wanted ones, which settle small ties.
    private static let spareCount: Int = 16

    private static let sampleSize: Int = 2000

    private let table: DatabaseTable
    private let top: Query.Top
    private let traits: FieldTraits
    private let all: Selection
    private var first: Selection
    /// Set if no value of another kind can come after one of this.
    private let lastKind: Kinds?

    init?(for query: Query, _ selection: Selection, in table: DatabaseTable) throws {
        guard let top = query.top, !query.condition.hasUnknownPart, let traits = try table.stored.traits(at: top.path),
            !traits.kinds.isDisjoint(with: [.number, .text, .time, .identifier])
        else { return nil }
        self.table = table
        self.top = top
        self.traits = traits
        all = selection
        let kind = try table.orderedKind(at: top.path, traits)
        let isAlone = kind.map { traits.kinds.isSubset(of: [$0, .null]) } == true
        // With an index two requests are cheap, and without one they are two scans.
        lastKind = isAlone || !traits.isIndexed ? kind : nil
        first = selection
        first.ordering = Selection.Ordering(
            path: top.path, isDescending: top.isDescending, lastKind: isAlone ? nil : lastKind)
        (first.limit, first.isReadWhole) = (top.count + Self.spareCount, true)
    }

    func explanation() throws -> [String] {
        [
            try table.stored.fetch(first).text(),
            "and then, unless those are provably the first, all that may come before them",
        ]
    }

    /// A number that enough of the rows come before.
    private func threshold() throws -> Value? {
        guard traits.sortsBySample, lastKind == .number, top.count < Self.sampleSize / 10 else { return nil }
        var (sample, keys): (Selection, [Value]) = (first, [])
        (sample.sampleSize, sample.identifies) = (Self.sampleSize, false)
        do {
            try table.read(sample) { row in
                keys.append(row.value.value(at: top.path.map { Bytes($0) })?.kept() ?? .null)
                return true
            }
        } catch let failure as Diagnostic where failure.isOfSample {
            return nil
        }
        return keys.count == first.limit ? keys.last.flatMap { isOfLastKind($0) ? $0 : nil } : nil
    }

    func run(fields: [SlotField], visit: (borrowing Row) throws -> Bool) throws {
        var first = first
        first.ordering?.threshold = try threshold()
        var candidates: [(row: Row, key: Value)] = []
        var (count, last): (Int, Value?) = (0, nil)
        try table.read(first) { row in
            (count, last) = (count + 1, try top.key(row.value))
            if let last, !last.unwrapped.isNull { candidates.append((row.kept(), last)) }
            return true
        }
        guard let bound = candidates.map(\.key).sorted(by: { compare($0, $1) < 0 }).dropFirst(top.count - 1).first
        else {
            try table.read(all, fields: fields, visit: visit)
            return
        }
        let hasAll =
            count < first.limit ?? 0 && first.ordering?.threshold == nil && (lastKind != nil || !traits.looksIntoLists)
        let isProven = last.map { isOfLastKind($0) && compare(bound, $0) < (top.hasFurtherKeys ? 0 : 1) } == true
        guard !hasAll, !isProven else {
            _ = try candidates.allSatisfy { try visit($0.row) }
            return
        }
        // With one key, any of the documents that tie will do, and the candidates have enough of those.
        var earlier = [Condition.field(top.path, .sorts(upTo: bound, isDescending: top.isDescending))]
        if !top.hasFurtherKeys, !bound.isList { earlier.append(.not(.field(top.path, .among([bound])))) }
        var second = all
        second.filter = .and([all.filter, try Narrowing(.all(earlier), in: table.stored).filter])
        guard !top.hasFurtherKeys else {
            try table.read(second, fields: fields, visit: visit)
            return
        }
        guard
            try table.read(
                second, fields: fields,
                visit: {
                    try top.key($0.value).map { compare($0, bound) < 0 && !$0.unwrapped.isNull } != true || visit($0)
                })
        else { return }
        _ = try candidates.allSatisfy { try compare($0.key, bound) != 0 || visit($0.row) }
    }

    private func compare(_ key: Value, _ other: Value) -> Int {
        Order.compare(key, other) * (top.isDescending ? -1 : 1)
    }

    private func isOfLastKind(_ key: Value) -> Bool { lastKind != nil && traits.kind(of: key) == lastKind }
}

extension Diagnostic {
    /// Now and then MongoDB gives up on a random sample. A query can do without one.
    package var isOfSample: Bool { message.includes("$sample") }
}

extension Condition {
    /// Whether the database's first rows may well fail it.
    fileprivate var hasUnknownPart: Bool {
        switch self {
        case .unknown: true
        case .field: false
        case .not(let inner), .atLeast(let inner): inner.hasUnknownPart
        case .all(let parts), .any(let parts): parts.contains(where: \.hasUnknownPart)
        }
    }
}

extension FieldTraits {
    /// Of a value that was read there, if the database orders its kind as docshell does.
    fileprivate func kind(of value: Value) -> Kinds? {
        let hasOwnType = value.isObject || !kinds.contains(.text)
        let kind: Kinds? =
            switch SortKey(value).class {
            case .number: value.kind == .string ? nil : .number
            case .date: hasOwnType ? .time : nil
            case .text: hasOwnType ? .identifier : nil
            default: nil
            }
        return kind.flatMap { kinds.contains($0) ? $0 : nil }
    }
}

extension DatabaseTable {
    /// The kind that a field's values seem to be of, if the database orders that as docshell does.
    func orderedKind(at path: [String], _ traits: FieldTraits) throws -> Kinds? {
        let ordered = traits.kinds.intersection([.number, .time, .identifier])
        guard ordered.each.count > 1 || (!ordered.isEmpty && traits.kinds.contains(.text)) else {
            return ordered.each.first
        }
        var kind: Kinds?
        let known = try Narrowing(.not(.field(path, .among([.null]))), in: stored).filter
        try read(Selection(filter: known, only: [path[0]], limit: 1, isReadWhole: true)) { row in
            kind = row.value.value(at: path.map { Bytes($0) }).flatMap(traits.kind)
            return false
        }
        return kind
    }
}
