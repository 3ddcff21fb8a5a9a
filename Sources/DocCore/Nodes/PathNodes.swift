import DocBase

/// A node that can tell a missing value from null.
package class PathNode: Node {
    package func find(_ row: borrowing Row) throws -> Value? { nil }

    package override func evaluate(_ row: borrowing Row) throws -> Value { try find(row) ?? .null }
}

/// Tells a field's doubt what evaluation sees, until it has nothing more to learn.
package struct FieldWatch {
    private let doubt: Doubt?
    private let isWorker: Bool
    fileprivate var wantsHit: Bool
    private var wantsMiss: Bool

    package init(_ doubt: Doubt?, isWorker: Bool, raises: Bool = true) {
        self.doubt = doubt
        self.isWorker = isWorker
        wantsHit = doubt != nil && !isWorker
        wantsMiss = doubt != nil && raises
    }

    @inline(__always)
    package mutating func noteHit() {
        guard wantsHit else { return }
        doubt?.dismiss()
        wantsHit = false
    }

    @inline(__always)
    package mutating func noteMiss() throws {
        guard wantsMiss else { return }
        try doubt?.raise(onWorker: isWorker)
        wantsMiss = false
    }
}

/// Some fields in a row, such as `address.city`, read from another node or from the document.
package final class FieldsNode: PathNode {
    package struct PathSlots {
        fileprivate let first: Int
        fileprivate let whole: Int?

        /// Of the first field, and of the value at the whole path if that has one.
        package init(first: Int, whole: Int?) {
            (self.first, self.whole) = (first, whole)
        }
    }

    /// Nil for the document.
    private let base: PathNode?
    private let first: Bytes
    private let rest: [Bytes]
    /// The first field's slot and the last one's, or -1.
    private let slot: Int
    private let wholeSlot: Int
    private let isSingleField: Bool
    private var watch: FieldWatch

    private let largeValues: LargeValues

    package init(of base: PathNode?, names: [String], slots: PathSlots?, watch: FieldWatch, largeValues: LargeValues) {
        self.largeValues = largeValues
        self.base = base
        first = Bytes(names[0])
        rest = names.dropFirst().map { Bytes($0) }
        isSingleField = names.count == 1
        (slot, wholeSlot) = (slots?.first ?? -1, slots?.whole ?? -1)
        self.watch = watch
    }

    @inline(__always)
    package override func find(_ row: borrowing Row) throws -> Value? {
        if wholeSlot >= 0, let value = row.slots?[wholeSlot] {
            watch.noteHit()
            return value
        }
        return try findSlowly(row)
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value { try find(row) ?? .null }
    package override func test(_ row: borrowing Row) throws -> Bool {
        if let token = try token(row) {
            let first = token.start.pointee
            return first == UInt8(ascii: "t") || (first.isDigit && first != .digitZero) || token.value.isTrue
        }
        return try find(row)?.isTrue ?? false
    }

    package override func token(_ row: borrowing Row) throws -> RawToken? {
        guard wholeSlot >= 0, let token = row.slots?.token(wholeSlot) else { return try search(row) }
        watch.noteHit()
        return token
    }

    @inline(never)
    private func search(_ row: borrowing Row) throws -> RawToken? {
        guard
            var token = slot >= 0 && row.slots != nil
                ? row.slots?.token(slot) : try start(in: row)?.member(first.borrowed)
        else { return nil }
        if !isSingleField {
            guard let inner = token.member(at: rest) else { return nil }
            token = inner
        }
        watch.noteHit()
        return token
    }

    private func start(in row: borrowing Row) throws -> RawToken? {
        if let base { return try base.token(row) }
        if case .rawObject(let text) = row.value, text.count <= Limits.copiedBytes { return RawToken(text) }
        return nil
    }

    /// The slot that holds the whole of its value, if one does.
    package var ownSlot: Int? { slot >= 0 && isSingleField ? slot : nil }

    /// The slot that mostly holds its value, where nobody need hear that the field was found.
    var unwatchedSlot: Int? { watch.wantsHit || wholeSlot < 0 ? nil : wholeSlot }

    override func chains(to test: LeafTest) -> [LeafChain] {
        let names = (slot >= 0 ? [] : [first]) + rest
        let steps = names.reversed().reduce(test) { FieldStep($1, watch: watch, isLast: $0 === test, next: $0) }
        guard slot >= 0 else { return base?.chains(to: steps) ?? [] }
        let direct = wholeSlot < 0 || isSingleField ? [] : [LeafChain(slot: wholeSlot, test: test, watch: watch)]
        return direct + [LeafChain(slot: slot, test: steps)]
    }

    private func findSlowly(_ row: borrowing Row) throws -> Value? {
        var found = false
        var value: Value?
        if slot >= 0, let slots = row.slots {
            value = slots[slot]
        } else {
            // Nothing is read from nothing: an empty list, a dangling reference or a missing element.
            guard let start = base == nil ? row.value : try base?.find(row) else { return nil }
            if start.isList, start.isEmptyContainer { return start }
            value = (start.isObject ? largeValues.opened(start) : start).field(first, found: &found)
        }
        for name in rest {
            found = false
            value = value.map { $0.isObject ? largeValues.opened($0) : $0 }?.field(name, found: &found)
        }
        if found { watch.noteHit() } else { try watch.noteMiss() }
        return value
    }
}

/// The start of a path that is no field.
package final class RootNode: PathNode {
    private let node: Node

    package init(_ node: Node) {
        self.node = node
    }

    package override func find(_ row: borrowing Row) throws -> Value? { try node.evaluate(row) }
    package override func token(_ row: borrowing Row) throws -> RawToken? { try node.token(row) }
    override func element(_ position: Int, of row: borrowing Row) throws -> RawToken? {
        try node.element(position, of: row)
    }
}

/// A start that may be missing.
package final class FindingNode: PathNode {
    private let body: () throws -> Value?

    package init(_ body: @escaping () throws -> Value?) {
        self.body = body
    }

    package override func find(_ row: borrowing Row) throws -> Value? { try body() }
}

package final class IndexNode: PathNode {
    private let base: PathNode
    private let index: Node
    private let writtenPosition: Int?
    private let span: ScriptSpan
    private let largeValues: LargeValues

    package init(of base: PathNode, index: Node, largeValues: LargeValues, span: ScriptSpan) {
        self.largeValues = largeValues
        self.base = base
        self.index = index
        self.span = span
        writtenPosition = index.writtenInteger.flatMap { $0 >= 0 ? $0 : nil }
    }

    package override func token(_ row: borrowing Row) throws -> RawToken? {
        try writtenPosition.flatMap { try base.element($0, of: row) }
    }

    override func glance(_ row: borrowing Row) throws -> Value { try token(row)?.value ?? evaluate(row) }

    package override func find(_ row: borrowing Row) throws -> Value? {
        guard let value = try base.find(row).map(largeValues.opened), !value.isNull else { return nil }
        let key = try index.evaluate(row)
        guard !key.isNull else { return nil }
        guard let name = key.spelling else {
            throw Diagnostic("an index is a number or a string, not \(key.described)", at: span)
        }
        guard let elements = value.elements else { return value.member(name) }
        if let position = key.wholeNumber { return elements.position(forIndex: position).map { elements[$0] } }
        guard key.kind == .string else {
            throw Diagnostic("a list's index is a whole number, not \(key.brief)", at: span)
        }
        var found = false
        return value.field(name, found: &found)
    }
}

extension Array {
    /// A negative index counts from the end. Nil outside the list.
    package func position(forIndex index: Int) -> Int? {
        let position = index < 0 ? count + index : index
        return indices.contains(position) ? position : nil
    }
}

/// Works an expression out on what another node gives, or on each of its elements: a projection, or a
/// computed field.
package final class MappingNode: PathNode {
    private let base: PathNode
    private let transform: (Value, _ outer: borrowing Row) throws -> Value?

    package init(of base: PathNode, transform: @escaping (Value, _ outer: borrowing Row) throws -> Value?) {
        self.base = base
        self.transform = transform
    }

    package override func find(_ row: borrowing Row) throws -> Value? {
        guard let value = try base.find(row), !value.isNull else { return nil }
        guard let elements = value.elements else { return try transform(value, row) }
        var results: [Value] = []
        for element in elements {
            let count = results.count
            if let result = try transform(element, row) { results += result.elements ?? [result] }
            try Meter.charge(results.count - count + 1)
        }
        return .list(results)
    }
}
/// `x[1:3]`, of a list or a text. A negative bound counts from the end.
package final class SliceNode: PathNode {
    private let base: PathNode
    private let start: Node?
    private let end: Node?
    private let span: ScriptSpan

    package init(of base: PathNode, from start: Node?, to end: Node?, span: ScriptSpan) {
        self.base = base
        self.start = start
        self.end = end
        self.span = span
    }

    package override func find(_ row: borrowing Row) throws -> Value? {
        guard let value = try base.find(row), !value.isNull else { return nil }
        if let elements = value.elements { return .list(Array(try part(of: elements, in: row))) }
        guard let text = value.typed?.written.string ?? value.string else {
            throw Diagnostic("only a list or a string has a slice, and this is \(value.described)", at: span)
        }
        try Limits.requireRoom(forText: text.utf8.count * 8)
        return Value(String(try part(of: Array(text), in: row)))
    }

    private func part<Element>(of all: [Element], in row: borrowing Row) throws -> ArraySlice<Element> {
        func position(_ bound: Node?) throws -> Int? {
            guard let value = try bound?.evaluate(row) else { return nil }
            guard let index = value.wholeNumber else {
                throw Diagnostic("a slice's bounds are whole numbers, not \(value.described)", at: span)
            }
            return index < 0 ? max(0, all.count + index) : min(index, all.count)
        }
        let first = try position(start) ?? 0
        return all[first..<max(first, try position(end) ?? all.count)]
    }
}

/// A path with `*` or `..`: the list of all that it leads to.
package final class MatchNode: PathNode {
    private let base: PathNode
    private let pattern: PathPattern
    private let watch: MatchWatch

    package init(of base: PathNode, pattern: PathPattern, watch: MatchWatch) {
        (self.base, self.pattern, self.watch) = (base, pattern, watch)
    }

    /// Missing where there is nothing to go into.
    package override func find(_ row: borrowing Row) throws -> Value? {
        guard let value = try base.find(row) else { return nil }
        let found = try pattern.matches(in: value)
        try watch.note(isFound: !found.isEmpty || pattern.reachesAnything(in: value), in: value)
        guard found.isEmpty, !value.isList else { return .list(found) }
        let start = try PathPattern(Array(pattern.steps.prefix { !$0.isWildcard })).matches(
            in: value, joinsLists: false)
        return start.contains { $0.isList || $0.isObject || pattern.steps.last != .values } ? .list([]) : nil
    }
}
