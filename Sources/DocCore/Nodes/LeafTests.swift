/// A test of stored text that holds if any value in it passes, through lists.
///
/// A comparison of a path with a literal, such as `friends->age > 38`, becomes a chain of these: a step
/// for each part of the path, and then the comparison. The chain builds no list and no `Value`.
package class LeafTest {
    /// `leaf` is no list.
    func accepts(_ leaf: RawToken) throws -> Bool { false }

    /// The member that stands for an object in this test, if one does.
    var soughtMember: Bytes? { nil }

    /// Instead of `accepts`, for an object that has that member.
    func accepts(member: RawToken) throws -> Bool { false }

    @inline(__always)
    final func acceptsAny(in token: RawToken) throws -> Bool {
        token.isList ? try acceptsAnyElement(of: token) : try accepts(token)
    }

    private func acceptsAnyElement(of list: RawToken) throws -> Bool {
        if let name = soughtMember {
            return try list.containsElement(finding: name) { element, member in
                try member.map(accepts(member:)) ?? acceptsAny(in: element)
            }
        }
        var cursor = EntryCursor(list.bytes)
        while cursor.advance() {
            if try acceptsAny(in: cursor.rawToken) { return true }
        }
        return false
    }
}

/// A test of one slot's text.
struct LeafChain {
    let slot: Int
    let test: LeafTest
    /// Hears that the slot is filled.
    var watch: FieldWatch = FieldWatch(nil, isWorker: false)
}

/// Runs a chain on the slot that its path starts from. Rows that lack the slot take the general way.
package final class LeafPredicate: Predicate {
    private let slot: Int
    private let chain: LeafTest
    private var watch: FieldWatch
    private let general: Node

    /// Gives `general` itself where the path cannot be a chain.
    package static func make(path: Node, test: LeafTest?, general: Node) -> Node {
        (test.map(path.chains) ?? []).reversed().reduce(general) { LeafPredicate($1, general: $0) }
    }

    private init(_ chain: LeafChain, general: Node) {
        (slot, self.chain, watch, self.general) = (chain.slot, chain.test, chain.watch, general)
    }

    package override func test(_ row: borrowing Row) throws -> Bool {
        guard let token = row.slots?.token(slot) else { return try general.test(row) }
        watch.noteHit()
        return try chain.acceptsAny(in: token)
    }
}

/// Goes on to a field. The last one of a path watches for the path's doubt.
final class FieldStep: LeafTest {
    private let name: Bytes
    private let next: LeafTest
    private let isLast: Bool
    private var watch: FieldWatch

    init(_ name: Bytes, watch: FieldWatch, isLast: Bool, next: LeafTest) {
        self.name = name
        self.next = next
        self.isLast = isLast
        self.watch = watch
    }

    override func accepts(_ leaf: RawToken) throws -> Bool {
        guard let member = leaf.member(name.borrowed) else {
            try watch.noteMiss()
            return false
        }
        return try accepts(member: member)
    }

    override var soughtMember: Bytes? { name.borrowed }

    override func accepts(member: RawToken) throws -> Bool {
        if isLast { watch.noteHit() }
        return try next.acceptsAny(in: member)
    }
}

/// Goes on to a reference's target.
final class ArrowStep: LeafTest {
    private let resolver: ReferenceResolver
    private let next: LeafTest

    init(_ resolver: ReferenceResolver, next: LeafTest) {
        self.resolver = resolver
        self.next = next
    }

    override func accepts(_ leaf: RawToken) throws -> Bool {
        guard let fields = try resolver.carriedFields(for: leaf) else { return false }
        return try next.acceptsAny(in: fields)
    }

    override var soughtMember: Bytes? { resolver.keyMember }

    override func accepts(member: RawToken) throws -> Bool {
        guard let fields = try resolver.carriedFields(forKey: member) else { return false }
        return try next.acceptsAny(in: fields)
    }
}

/// The end of a chain that compares with a literal. Numbers and plain text are decided here, and `general`
/// decides the rest.
package final class ComparisonLeaf: LeafTest {
    private let outcomes: Outcomes
    private let number: Double?
    /// Set for `==` with ASCII text that only the same bytes can equal, among ASCII texts.
    private let text: Bytes?
    private let literal: ConstantNode
    private let general: (Value, Value) throws -> Bool

    /// Nil for a literal that a missing value or a whole list could match.
    package init?(_ comparison: Comparison, with literal: Value?, general: @escaping (Value, Value) throws -> Bool) {
        guard let literal, !literal.isNull, !literal.isList else { return nil }
        self.literal = ConstantNode(literal)
        outcomes = Outcomes(comparison)
        number = literal.kind == .number ? SortKey.shortDouble(of: literal) : nil
        text = literal.text.flatMap {
            comparison == .equal && $0.isASCII && !$0.hasUUIDOutline && !$0.isPadded && literal.typed == nil
                && ($0.count < 7 || Instant.period($0) == nil) && !$0.hasDateOutline ? $0 : nil
        }
        self.general = general
    }

    override func accepts(_ leaf: RawToken) throws -> Bool {
        if let number, let own = leaf.shortNumber { return outcomes.of(own < number ? -1 : own > number ? 1 : 0) }
        if let own = leaf.plainText, let wanted = text?.borrowed, own.isASCII, own.start.pointee != .digitZero {
            return own == wanted
        }
        return try general(leaf.value, literal.value)
    }
}
