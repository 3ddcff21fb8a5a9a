/// What all the values at one path have been like.
package final class Shape {
    package enum Kind: String, CaseIterable {
        case null, bool, int, double, string, date, uuid, list, object
    }

    package struct IntegerNeeds: OptionSet {
        package let rawValue: UInt8

        package init(rawValue: UInt8) {
            self.rawValue = rawValue
        }

        package static let sign: IntegerNeeds = IntegerNeeds(rawValue: 1)
        /// One does not fit an `Int64`.
        package static let allOf64Bits: IntegerNeeds = IntegerNeeds(rawValue: 2)
        package static let moreThan64Bits: IntegerNeeds = IntegerNeeds(rawValue: 4)
        package static let moreThan38Digits: IntegerNeeds = IntegerNeeds(rawValue: 8)
    }

    /// In order of first appearance.
    package var counts: [(kind: Kind, count: Int)] { (first.count > 0 ? [first] : []) + later }
    /// Most values are of one kind, which takes no list.
    private var first: (kind: Kind, count: Int) = (.null, 0)
    private var later: [(kind: Kind, count: Int)] = []
    package private(set) var members: [(name: Bytes, shape: Shape)] = []
    package private(set) var element: Shape?
    package private(set) var example: Value = .null
    /// What it takes to hold each of the integers exactly.
    package private(set) var integers: IntegerNeeds = []
    /// A number that does not fit a double.
    package private(set) var hasHugeNumber: Bool = false
    /// A date that is no RFC 3339 date-time.
    package private(set) var hasLooseDate: Bool = false
    /// The first of `members`, borrowed.
    private var known: FlatArray<(name: RawToken, shape: Unmanaged<Shape>)> = FlatArray()
    private var positions: [Bytes: Int] = [:]
    /// The different strings, numbers and bools, with how often each came. Nil unless it `tallies`.
    package let tally: ValueCounts?
    private var tokens: FlatArray<(shape: Unmanaged<Shape>, value: RawToken)> = FlatArray()
    /// Whether `example` is final.
    private var hasExample: Bool = false
    private let tallies: Bool
    /// Whether an object with very many names may be taken for a map at once, which spares a shape for each member.
    private let foldsMaps: Bool
    private var isRoot: Bool = true
    /// The shape of all its members, once that has happened.
    private var folded: Shape?

    package init(tallies: Bool = false, foldsMaps: Bool = false) {
        (self.tallies, tally, self.foldsMaps) = (tallies, tallies ? ValueCounts() : nil, foldsMaps)
    }

    package var total: Int { later.reduce(first.count) { $0 + $1.count } }
    /// Commonest first.
    package var kinds: [Kind] { counts.sorted { $0.count > $1.count }.map(\.kind) }

    package func count(of kind: Kind) -> Int {
        first.kind == kind ? first.count : later.first { $0.kind == kind }?.count ?? 0
    }

    @inline(__always)
    private func note(_ kind: Kind, times: Int = 1) {
        if first.kind == kind || first.count == 0 {
            first = (kind, first.count &+ times)
        } else if let index = later.firstIndex(where: { $0.kind == kind }) {
            later[index].count += times
        } else {
            later.append((kind, times))
        }
    }

    private func member(_ name: Bytes) -> Shape {
        if let shape = folded ?? positions[name].map({ members[$0].shape }) { return shape }
        // At the top they may be the columns of a wide table.
        if foldsMaps, members.count == 1000, !isRoot || hasOnlyObjects { return fold() }
        let (name, shape) = (name.copied(), makeChild())
        positions[name] = members.count
        members.append((name, shape))
        if known.count < 200 { known.append((RawToken(name), .passUnretained(shape))) }
        return shape
    }

    private func makeChild() -> Shape {
        let child = Shape(tallies: tallies, foldsMaps: foldsMaps)
        child.isRoot = false
        return child
    }

    private func fold() -> Shape {
        let values = folded ?? mergedMembers
        (folded, members, positions) = (values, [], [:])
        known.removeAll()
        return values
    }

    private func elementShape() -> Shape {
        let shape = element ?? makeChild()
        element = shape
        return shape
    }

    package func add(_ value: Value, monitor: Monitor? = nil) throws {
        if monitor?.isCancelled == true { try monitor?.check() }
        note(kind(of: value))
        if tallies, case let plain = value.unwrapped, !plain.isNull, !plain.isList, !plain.isObject {
            try tally?.add(plain)
        }
        if example.isNull || (example.isEmptyContainer && !value.isNull), value.rawContainer?.count ?? 0 <= 200 {
            example = value.kept()
            hasExample = !example.isNull && !example.isEmptyContainer
        }
        guard value.isObject else { return try value.forEachElement { try elementShape().add($0, monitor: monitor) } }
        guard case .rawObject(let text) = value, readsKnownMembers(in: text.borrowed) else {
            for (name, child) in value.members ?? Members() { try member(name).add(child, monitor: monitor) }
            return
        }
        for index in 0..<tokens.count {
            let token = tokens[index].value
            try tokens[index].shape._withUnsafeGuaranteedRef { shape in
                if try !shape.addScalar(token) { try shape.add(token.value, monitor: monitor) }
            }
        }
        withExtendedLifetime(value) {}
    }

    /// Fills `tokens`. False unless the object's names are some of the known ones in their order, and so none comes twice.
    private func readsKnownMembers(in object: Bytes) -> Bool {
        var (cursor, next) = (EntryCursor(object), 0)
        tokens.removeAll()
        while cursor.advance() {
            guard !cursor.nameIsEscaped else { return false }
            let name = Bytes(
                borrowing: object.start + cursor.nameRange.lowerBound + 1, count: cursor.nameRange.count &- 2)
            while next < known.count, known[next].name.bytes != name { next &+= 1 }
            guard next < known.count else { return false }
            tokens.append((known[next].shape, cursor.rawToken))
            next &+= 1
        }
        return true
    }

    /// A quicker way for the usual numbers and texts; false for any other value.
    private func addScalar(_ token: RawToken) throws -> Bool {
        guard hasExample else { return false }
        if let text = token.plainText {
            note(kind(ofText: text))
        } else if let (digits, places) = token.decimal(upTo: 15), digits > 0 || (digits == 0 && token.count == 1) {
            note(places == 0 ? .int : .double)
        } else {
            return false
        }
        try tally?.add(token)
        return true
    }

    private func kind(of value: Value) -> Kind {
        switch value.kind {
        case .null: return .null
        case .bool: return .bool
        case .list: return .list
        case .object: return .object
        case .number:
            guard let numeral = value.numeral else { return .double }
            if numeral.isNegative { integers.insert(.sign) }
            if numeral.isSpelledAsInteger, numeral.integer == nil {
                let digits = value.plainText
                integers.insert(
                    UInt64(digits.string) != nil
                        ? .allOf64Bits : digits.count(where: \.isDigit) <= 38 ? .moreThan64Bits : .moreThan38Digits)
            }
            if numeral.shortDouble == nil, let double = Double(value.plainText.string), !double.isNormal,
                numeral.significand != 0
            {
                hasHugeNumber = true
            }
            return numeral.isSpelledAsInteger ? .int : .double
        case .string: return kind(ofText: value.plainText)
        }
    }

    private func kind(ofText text: Bytes) -> Kind {
        guard let instant = Instant(text) else { return text.isUUID ? .uuid : .string }
        if !hasLooseDate,
            !instant.hasOffset || text[10] == .space
                || (text.count > 20 && text.dropFirst(19).contains { $0 == .space || $0 == .comma })
                || text[16] != .colon
                || text[17] == UInt8(ascii: "6") || !(text.last?.isLetter == true || text[text.count - 3] == .colon)
        {
            hasLooseDate = true
        }
        return .date
    }

    /// Takes in another shape's values, which came after its own.
    package func merge(_ other: Shape) {
        for (kind, count) in other.counts { note(kind, times: count) }
        if let theirs = other.folded { fold().merge(theirs) }
        for (name, shape) in other.members { member(name).merge(shape) }
        if let theirs = other.element { elementShape().merge(theirs) }
        // The counts fail only past 64 GiB, which the memory limit does not let them reach.
        try? other.tally.map { try tally?.merge($0) }
        if example.isNull || (example.isEmptyContainer && !other.example.isNull) { example = other.example }
        integers.formUnion(other.integers)
        hasHugeNumber = hasHugeNumber || other.hasHugeNumber
        hasLooseDate = hasLooseDate || other.hasLooseDate
    }

    /// The paths below this one, each with the number of values that might have had it.
    /// `isSingle`: it is the shape of one value, and not of a list's documents.
    package func fields(isSingle: Bool) -> [(path: String, shape: Shape, holders: Int)] {
        var fields: [(path: String, shape: Shape, holders: Int)] = []
        func visit(_ shape: Shape, path: String, holders: Int?) {
            if holders != nil || shape.count(of: .object) < shape.total {
                fields.append((shape === self ? "this" : path, shape, holders ?? shape.total))
            }
            let start = shape === self ? "" : path + "."
            if let values = shape.folded
                ?? (shape.isMap(mayBeRecords: shape === self && !isSingle) ? shape.mergedMembers : nil)
            {
                visit(values, path: start + "*", holders: values.total)
            } else {
                for (name, member) in shape.members {
                    visit(member, path: start + name.string, holders: shape.count(of: .object))
                }
            }
            if let element = shape.element { visit(element, path: path + "[]", holders: nil) }
        }
        visit(self, path: "", holders: nil)
        return fields
    }

    /// `{field, types, present, example}` for each of them.
    package func fieldRows(isSingle: Bool) -> [Value] {
        fields(isSingle: isSingle).map { path, shape, _ in
            let example = shape.example.text.flatMap { $0.count > 200 ? Value($0.string.clipped(to: 80)) : nil }
            return Value(members: [
                "field": Value(path), "types": .list(shape.kinds.map { Value($0.rawValue) }),
                "present": .integer(shape.total), "example": example ?? shape.example,
            ])
        }
    }

    private var hasOnlyObjects: Bool { members.allSatisfy { $0.shape.count(of: .object) > 0 } }

    /// Whether its members are so many and so alike that one row says more of them than a row for each.
    private func isMap(mayBeRecords: Bool) -> Bool {
        guard members.count > 12 else { return false }
        let present = members.reduce(0) { $0 + $1.shape.total }
        let isSparse = present * 4 < count(of: .object) * members.count
        guard !mayBeRecords else { return isSparse && members.count > 300 }
        if hasOnlyObjects {
            let inner = members.flatMap { $0.shape.members.map(\.name) }
            if Set(inner).count * 3 <= inner.count { return true }
        }
        let kinds = Set(
            members.map { member -> Kind in
                switch member.shape.kinds[0] {
                case .date, .uuid: .string
                case .int: .double
                case let other: other
                }
            })
        let oddNames = members.count { !$0.name.allSatisfy { $0.isLetter || $0 == .underscore } }
        return members.count > 300
            || (members.count > 20 && kinds.subtracting([.null]).count == 1
                && (isSparse || (count(of: .object) == 1 && (members.count > 100 || oddNames * 4 > members.count))))
    }

    /// Where the objects are used as maps, with data for names: the shape of all their members.
    package var mapValues: Shape? {
        let objects = count(of: .object)
        let areNamesData =
            members.count > 1
            && members.allSatisfy { $0.name.isUUID || Numeral($0.name) != nil || Instant($0.name) != nil }
        let isSparse = members.count > 30 && members.reduce(0) { $0 + $1.shape.total } * 10 < objects * members.count
        return areNamesData || isSparse || members.count > 300 ? mergedMembers : nil
    }

    package var mergedMembers: Shape {
        let merged = makeChild()
        for member in members { merged.merge(member.shape) }
        return merged
    }
}
