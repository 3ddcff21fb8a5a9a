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
    private static func keys(of list: [Value], by field: Bytes) -> [Bytes]? {
        let keys = list.compactMap { $0.label(field) }
        return Set(keys).count == list.count ? keys : nil
    }

    /// The fields that may tell the elements apart: the usual names, and then whichever comes first.
    private static func labelFields(of lists: [[Value]]) -> [Bytes] {
        let first = lists.joined().first(where: \.isObject)?.members?.first?.name
        return ["id", "_id", "metadata", "name", "key", "code"].map { Bytes($0) } + [first].compactMap { $0 }
    }

    private mutating func merge(keyed lists: [[Value]], at path: [PathKey]) throws -> Value? {
        let candidates = Self.labelFields(of: lists).enumerated().lazy.compactMap { rank, field -> [[Bytes]]? in
            let keys = lists.compactMap { Self.keys(of: $0, by: field) }
            guard keys.count == 3, case let sets = keys.map(Set.init) else { return nil }
            // Any field but the id may have been edited, which looks like one element gone and another added.
            return rank < 2 || sets[1...].allSatisfy { $0.isSubset(of: sets[0]) || $0.isSuperset(of: sets[0]) }
                ? keys : nil
        }
        guard let keys = candidates.first(where: { _ in true }) else { return nil }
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
        let (ownAdded, otherAdded) = (Array(own.added.values.joined()), Array(other.added.values.joined()))
        // Two new elements that share such a field are not both meant to be there.
        let field = Self.labelFields(of: [base, ours, theirs]).enumerated().first { rank, field in
            let isUsual = rank < 6
            return (isUsual ? [ownAdded, otherAdded] : [ours, theirs]).allSatisfy { list in
                let labels = list.compactMap { $0.label(field) }
                return !labels.isEmpty && Set(labels).count == labels.count
            }
        }?.element
        func label(of value: Value) -> Bytes? { field.flatMap(value.label) }
        let ownLabels = Set(ownAdded.compactMap(label))
        let twins = Dictionary(otherAdded.compactMap { value in label(of: value).map { ($0, value) } }) { $1 }
        var merged: [Value] = []
        for position in 0...base.count {
            let here = own.added[position] ?? []
            let there = (other.added[position] ?? []).filter { label(of: $0).map(ownLabels.contains) != true }
            let start = merged.count
            for value in here {
                merged += [
                    try merge(nil, value, label(of: value).flatMap { twins[$0] }, at: path + [.index(merged.count)])
                ].compactMap { $0 }
            }
            let (texts, otherTexts) = (here.map(\.json), there.map(\.json))
            let known = Set(texts)
            if otherTexts.starts(with: texts) || texts.starts(with: otherTexts) {
                merged += there.dropFirst(here.count)
            } else if there.contains(where: { !$0.isObject && known.contains($0.json) }) {
                // In a set the shared value is to be there once, and among a command's arguments twice.
                let cause = "both added here, and only some of it is the same"
                merged[start...] =
                    (conflict(cause, .list(here), .list(there), at: path + [.index(start)])?.asList ?? [])[...]
            } else {
                merged += there.filter { !known.contains($0.json) }
            }
            guard position < base.count else { break }
            merged += [
                try merge(
                    base[position], own.elements[position], other.elements[position], at: path + [.index(merged.count)])
            ].compactMap { $0 }
        }
        let counts = [base, ours, theirs, merged].map { Dictionary($0.map { ($0.json, 1) }, uniquingKeysWith: +) }
        guard
            !counts[0].contains(where: { text, count in
                counts[3][text] ?? 0 > count && counts[1][text] ?? 0 <= count && counts[2][text] ?? 0 <= count
            })
        else {
            return conflict("both moved one element, to different places", .list(ours), .list(theirs), at: path)?.asList
                ?? []
        }
        return merged
    }
}

extension Value {
    /// The text of a field that is a scalar. A Kubernetes object goes by its kind and the names in its `metadata`.
    fileprivate func label(_ field: Bytes) -> Bytes? {
        guard let value = member(field), !value.isNull else { return nil }
        guard field == Bytes("metadata"), let name = value["name"] else {
            return value.unwrapped.isObject || value.isList ? nil : value.plainText
        }
        return Value.list([self["kind"] ?? .null, value["namespace"] ?? .null, name]).json
    }
}
