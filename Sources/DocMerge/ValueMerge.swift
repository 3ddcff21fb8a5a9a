import DocCore
import DocFiles

/// Merges two values that stem from one. Where they conflict, one side's part is taken, and the place is noted.
struct ValueMerge {
    struct Conflict {
        let path: [PathKey]
        let cause: String
    }

    /// What one side has made of a list: of each old element its new value or nil, and what it has put before each and at the end.
    private struct Fate {
        var elements: [Value?]
        var added: [Int: [Value]] = [:]
    }

    private let prefersOurs: Bool
    /// The member at the top that is merged line by line, as the body of a Markdown file is.
    private let prose: Bytes?
    private(set) var conflicts: [Conflict] = []

    init(prefersOurs: Bool, prose: Bytes?) {
        (self.prefersOurs, self.prose) = (prefersOurs, prose)
    }

    /// The order of members counts, and so does the spelling of numbers.
    private static func isSame(_ one: Value?, _ other: Value?) -> Bool {
        guard let one, let other else { return one == nil && other == nil }
        return one.kind == other.kind
            && ((one.rawContainer != nil && one.rawContainer == other.rawContainer) || one.json == other.json)
    }

    /// Nil stands for a value that is not there.
    mutating func merge(_ base: Value?, _ ours: Value?, _ theirs: Value?, at path: [PathKey] = []) throws -> Value? {
        try Meter.charge(8)
        if Self.isSame(base, theirs) || Self.isSame(ours, theirs) { return ours }
        if Self.isSame(base, ours) { return theirs }
        guard let ours, let theirs else {
            return conflict(
                ours == nil ? "we deleted it, and they changed it" : "we changed it, and they deleted it", ours, theirs,
                at: path)
        }
        if let old = base?.members, let own = ours.members, let other = theirs.members {
            let names = [old, own, other].map { $0.map(\.name) }
            let order = Self.order(names[0], names[1], names[2]) ?? names[1] + names[2].filter { own[$0] == nil }
            let members = try order.compactMap { name in
                try merge(old[name], own[name], other[name], at: path + [.name(name)]).map { (name, $0) }
            }
            return .object(Members(members))
        }
        if let old = base?.elements, let own = ours.elements, let other = theirs.elements {
            return try merge(keyed: [old, own, other], at: path) ?? .list(merge(unkeyed: old, own, other, at: path))
        }
        if Equality.exact.holds(ours, theirs) || base.map({ Equality.exact.holds($0, theirs) }) == true { return ours }
        if base.map({ Equality.exact.holds($0, ours) }) == true { return theirs }
        if let prose, path == [.name(prose)], let old = base?.text, let own = ours.text, let other = theirs.text {
            let lines = try TextMerge(base: old, ours: own, theirs: other, isEager: false)
            let text = Value.string(try lines.text(prefersOurs: prefersOurs))
            return lines.isClean ? text : conflict("both changed the same lines", text, text, at: path)
        }
        return conflict(
            base == nil ? "both added it, with different values" : "both changed it", ours, theirs, at: path)
    }

    private mutating func conflict(_ cause: String, _ ours: Value?, _ theirs: Value?, at path: [PathKey]) -> Value? {
        conflicts.append(Conflict(path: path, cause: cause))
        return prefersOurs ? ours : theirs
    }

    /// The keys of both sides, in the order of the one that has changed it. Nil if both have, in different ways.
    /// Where both have added at one place, ours come first.
    private static func order(_ base: [Bytes], _ ours: [Bytes], _ theirs: [Bytes]) -> [Bytes]? {
        let sets = [base, ours, theirs].map(Set.init)
        let shared = [base, ours, theirs].map { $0.filter { key in sets.allSatisfy { $0.contains(key) } } }
        guard shared[1] == shared[0] || shared[2] == shared[0] || shared[1] == shared[2] else { return nil }
        let spine = shared[1] == shared[0] ? shared[2] : shared[1]
        var (following, placed): ([Bytes?: [Bytes]], Set<Bytes>) = ([:], [])
        let fixed = Set(spine)
        for side in [ours, theirs] {
            var previous: Bytes?
            for key in side {
                if fixed.contains(key) {
                    previous = key
                } else if placed.insert(key).inserted {
                    following[previous, default: []].append(key)
                }
            }
        }
        return (following[nil] ?? []) + spine.flatMap { [$0] + (following[$0] ?? []) }
    }

    // MARK: Lists

    /// By the value of a field, if every element has its own.
    private static func keys(of list: [Value], by field: String) -> [Bytes]? {
        let keys = list.compactMap { $0[field].flatMap { $0.isNull ? nil : $0.plainText } }
        return Set(keys).count == list.count ? keys : nil
    }

    private mutating func merge(keyed lists: [[Value]], at path: [PathKey]) throws -> Value? {
        guard
            let keys = ["id", "_id"].lazy.map({ field in lists.compactMap { Self.keys(of: $0, by: field) } }).first(
                where: { $0.count == 3 })
        else { return nil }
        guard let order = Self.order(keys[0], keys[1], keys[2]) else {
            return conflict("both changed its order", .list(lists[1]), .list(lists[2]), at: path)
        }
        let byKey = zip(keys, lists).map { Dictionary(uniqueKeysWithValues: zip($0, $1)) }
        return .list(
            try order.enumerated().compactMap {
                try merge(byKey[0][$1], byKey[1][$1], byKey[2][$1], at: path + [.index($0)])
            })
    }

    private static func fate(of base: [Value], in side: [Value]) throws -> Fate {
        let (old, new) = (base.map(\.json), side.map(\.json))
        let hunks = try TextDiff(from: old, to: new).hunks
        // Where no more differs place by place than by any other account, nothing has moved.
        let changed = zip(old, new).count { $0 != $1 }
        if old.count == new.count, changed <= hunks.reduce(0, { $0 + max($1.old.count, $1.new.count) }),
            !base.contains(where: \.isObject)
        {
            return Fate(elements: side)
        }
        var fate = Fate(elements: base)
        for hunk in hunks {
            for position in hunk.old { fate.elements[position] = nil }
            var next = hunk.old.lowerBound
            for (index, source) in zip(
                hunk.new, ListAlignment.sources(of: Array(side[hunk.new]), among: Array(base[hunk.old])))
            {
                guard let position = source.map({ $0 + hunk.old.lowerBound }), position >= next else {
                    fate.added[next, default: []].append(side[index])
                    continue
                }
                (fate.elements[position], next) = (side[index], position + 1)
            }
        }
        return fate
    }

    private mutating func merge(unkeyed base: [Value], _ ours: [Value], _ theirs: [Value], at path: [PathKey]) throws
        -> [Value]
    {
        let (own, other) = (try Self.fate(of: base, in: ours), try Self.fate(of: base, in: theirs))
        // Such a field is no key, but two new elements that share it are not both meant to be there.
        let label = ["name", "key", "code"].first { field in
            [base, ours, theirs].allSatisfy { Self.keys(of: $0, by: field) != nil }
        }
        func labelled(_ fate: Fate) -> [Bytes?: Value] {
            Dictionary(fate.added.values.joined().map { (label.flatMap($0.textOfField), $0) }) { $1 }
        }
        let (ownAdded, otherAdded) = label == nil ? ([:], [:]) : (labelled(own), labelled(other))
        var merged: [Value] = []
        for position in 0...base.count {
            let here = own.added[position] ?? []
            for value in here {
                merged += [
                    try merge(
                        nil, value, otherAdded[label.flatMap(value.textOfField)], at: path + [.index(merged.count)])
                ].compactMap { $0 }
            }
            var repeated = Dictionary(here.map { ($0.json, 1) }, uniquingKeysWith: +)
            for value in other.added[position] ?? [] where ownAdded[label.flatMap(value.textOfField)] == nil {
                repeated[value.json, default: 0] -= 1
                if repeated[value.json, default: 0] < 0 { merged.append(value) }
            }
            guard position < base.count else { break }
            merged += [
                try merge(
                    base[position], own.elements[position], other.elements[position], at: path + [.index(merged.count)])
            ].compactMap { $0 }
        }
        return merged
    }
}

extension Value {
    fileprivate func textOfField(_ field: String) -> Bytes? { self[field]?.plainText }
}
