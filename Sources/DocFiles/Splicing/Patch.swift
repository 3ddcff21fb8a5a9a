import DocCore

/// What has become of a value, as operations by path: set, insert, remove, move and rename. A format applies it through
/// the spans of its own text.
enum Patch {
    /// One entry of the new list or object. The old entries that none names have been removed.
    struct Entry {
        /// Its position among the old entries; nil if it is new.
        let source: Int?
        let name: Bytes?
        let value: Value
        let patch: Patch
    }

    case keep
    case replace(Value)
    /// The list or object stays, and has these entries now.
    case entries([Entry], Value)

    /// Both are stored values, whose objects have each name once.
    init(from old: Value, to new: Value, origins: TextOrigins? = nil) throws {
        try Meter.charge()
        if let text = old.rawContainer, text == new.rawContainer {
            self = .keep
        } else if let before = old.members, let after = new.members {
            let sources = Self.sources(of: after, among: before)
            try self.init(
                zip(sources, after).map { ($0, $1.name, $1.value) }, of: before.map { ($0.name, $0.value) }, new,
                origins)
        } else if let before = old.elements, let after = new.elements {
            let sources = ListAlignment.sources(
                of: after, among: before, known: origins?.sources(of: after, among: before))
            try self.init(zip(sources, after).map { ($0, nil, $1) }, of: before.map { (nil, $0) }, new, origins)
        } else {
            self = Equality.exact.holds(old, new) ? .keep : .replace(new)
        }
    }

    private init(
        _ new: [(source: Int?, name: Bytes?, value: Value)], of old: [(name: Bytes?, value: Value)], _ whole: Value,
        _ origins: TextOrigins?
    ) throws {
        let entries = try new.map { source, name, value in
            Entry(
                source: source, name: name, value: value,
                patch: try source.map { try Patch(from: old[$0].value, to: value, origins: origins) } ?? .replace(value)
            )
        }
        let isSame =
            entries.count == old.count
            && entries.enumerated().allSatisfy { $1.source == $0 && $1.name == old[$0].name && $1.patch.value == nil }
        self = isSame ? .keep : .entries(entries, whole)
    }

    /// The new value; nil if it stays as it is.
    var value: Value? {
        switch self {
        case .keep: nil
        case .replace(let value), .entries(_, let value): value
        }
    }

    /// A new name in the place of one that has gone is a renaming, if the value is still much the same.
    private static func sources(of new: Members, among old: Members) -> [Int?] {
        var next = 0
        return new.map { name, value in
            var source = old.position(of: name)
            if source == nil, next < old.count, new[old[next].name] == nil,
                value.rawContainer == nil
                    ? Equality.exact.holds(value, old[next].value) : value.kind == old[next].value.kind
            {
                source = next
            }
            next = source.map { max(next, $0 + 1) } ?? next
            return source
        }
    }
}
