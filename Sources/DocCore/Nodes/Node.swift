import DocBase

/// A compiled expression. One thread uses it; a parallel scan compiles one for each worker.
///
/// A result may borrow from the row, from an index or from the node itself.
package class Node {
    package init() {}

    package func evaluate(_ row: borrowing Row) throws -> Value { .null }

    /// The same value, but valid only until the next call, which may spare a copy.
    func glance(_ row: borrowing Row) throws -> Value { try evaluate(row) }

    package func test(_ row: borrowing Row) throws -> Bool {
        try evaluate(row).isTrue
    }

    /// The value's stored text, valid until the next call; nil where only `evaluate` can give the value.
    package func token(_ row: borrowing Row) throws -> RawToken? { nil }

    /// The value, if it is a short number that can be had without `evaluate`. Asking has no effect that `evaluate`
    /// would not have too.
    package func short(_ row: borrowing Row) throws -> ShortDecimal? { try token(row).flatMap { ShortDecimal($0) } }

    /// The same for a date in ISO 8601.
    func instant(_ row: borrowing Row) throws -> Instant? { try token(row)?.instant }

    /// The same for a number, to within a few units of a double's last place. That settles most comparisons of a quotient,
    /// and spares its long division.
    func estimate(_ row: borrowing Row) throws -> Double? { try short(row)?.estimate }

    /// Whether a number that it gives without a token has no spelling of its own, so that `short` tells all of it.
    var isComputedNumber: Bool { false }

    /// The number that `evaluate` would give, spelling and all. Call it after `token` has given nil.
    @inline(__always)
    package final func computedNumber(_ row: borrowing Row) throws -> ShortDecimal? {
        isComputedNumber ? try short(row) : nil
    }

    final func evaluateTentatively(_ row: borrowing Row) throws -> Value? {
        do { return try evaluate(row) } catch is Unsure { return nil } catch let failure as Diagnostic
            where failure.kind != .cancelled
        {
            return nil
        }
    }

    /// For a path that goes through slots: the ways to apply `test` to its values, the shortest first.
    func chains(to test: LeafTest) -> [LeafChain] { [] }

    /// The text of the element at a position from 0 on, as `token` gives that of a whole value.
    func element(_ position: Int, of row: borrowing Row) throws -> RawToken? {
        guard let list = try token(row), list.isList, list.count <= Limits.copiedBytes else { return nil }
        var cursor = EntryCursor(list.bytes)
        for _ in 0...position where !cursor.advance() { return nil }
        return cursor.rawToken
    }
}

package final class ConstantNode: Node {
    private let owned: Value
    /// Borrowed, so that using it counts no references.
    package let value: Value
    private let number: ShortDecimal?
    private let date: Instant?

    package init(_ value: Value) {
        owned = value
        self.value = value.borrowed
        date = if case .string(let text) = value { Instant(text) } else { nil }
        number =
            value.kind == .number && value.isSpelledExactly
            ? withExtendedLifetime(value.json) { ShortDecimal(RawToken($0)) } : nil
    }

    package override func short(_ row: borrowing Row) -> ShortDecimal? { number }
    override func instant(_ row: borrowing Row) -> Instant? { date }

    package override func evaluate(_ row: borrowing Row) -> Value { value }
}

/// For the expressions that need no class of their own.
package final class ClosureNode: Node {
    private let body: (borrowing Row) throws -> Value

    package init(_ body: @escaping (borrowing Row) throws -> Value) {
        self.body = body
    }

    /// Errors that have no place yet get this one.
    package convenience init(at span: ScriptSpan, _ body: @escaping (borrowing Row) throws -> Value) {
        self.init { row in
            do {
                return try body(row)
            } catch {
                throw Diagnostic.placing(error, at: span)
            }
        }
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value { try body(row) }
}

/// An expression that is the same for every document. It is worked out when it is first needed.
package final class InvariantNode: Node {
    private let cell: SharedCell<Value>
    /// Nil on a worker.
    private let inner: Node?
    private var value: Value?
    /// Set with `value`.
    private var known: ConstantNode?

    package init(cell: SharedCell<Value>, inner: Node?) {
        self.cell = cell
        self.inner = inner
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        if let value { return value }
        let content = try cell.content(onWorker: inner == nil) { try inner?.evaluate(.none).kept().opened() ?? .null }
        (value, known) = (content.borrowed, content.isList || content.isObject ? nil : ConstantNode(content))
        return content
    }

    package override func short(_ row: borrowing Row) -> ShortDecimal? { known?.short(row) }
    override func instant(_ row: borrowing Row) -> Instant? { known?.instant(row) }
}

/// Operands with the operators between them, from the left.
package final class ArithmeticNode: Node {
    private let operands: NodeList
    private var operations: FlatArray<Arithmetic> = FlatArray()
    private let span: ScriptSpan

    package init(_ first: Node, _ steps: [(operation: Arithmetic, operand: Node)], at span: ScriptSpan) {
        operands = NodeList([first] + steps.map(\.operand))
        for step in steps { operations.append(step.operation) }
        self.span = span
    }

    override var isComputedNumber: Bool { true }

    package override func short(_ row: borrowing Row) throws -> ShortDecimal? {
        try short(row, steps: operations.count)
    }

    override func estimate(_ row: borrowing Row) throws -> Double? {
        guard endsInDivision else { return try short(row)?.estimate }
        return try lastDivision(row).map { $0.dividend.estimate / $0.divisor.estimate }
    }

    private var endsInDivision: Bool { operations.count > 0 && operations[operations.count &- 1] == .divide }

    /// Nil unless both are short, and the divisor is not zero.
    @inline(__always)
    private func lastDivision(_ row: borrowing Row) throws -> (dividend: ShortDecimal, divisor: ShortDecimal)? {
        guard let dividend = try short(row, steps: operations.count &- 1),
            let divisor = try operands.short(operations.count, of: row), divisor.digits != 0
        else { return nil }
        return (dividend, divisor)
    }

    @inline(__always)
    private func short(_ row: borrowing Row, steps: Int) throws -> ShortDecimal? {
        guard var result = try operands.short(0, of: row) else { return nil }
        for index in 0..<steps {
            guard let operand = try operands.short(index &+ 1, of: row),
                let next = result.applying(operations[index], operand)
            else { return nil }
            result = next
        }
        return result
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        do {
            if endsInDivision, let (dividend, divisor) = try lastDivision(row) {
                return try dividend.applying(.divide, divisor)?.value
                    ?? Arithmetic.divide.apply(dividend.value, divisor.value)
            }
            var result = try operands.with(0) { try $0.evaluate(row) }
            for index in 0..<operations.count {
                result = try operations[index].apply(result, operands.with(index &+ 1) { try $0.evaluate(row) })
            }
            return result
        } catch {
            throw Diagnostic.placing(error, at: span)
        }
    }
}

/// `??`.
package final class CoalescingNode: Node {
    private let operands: NodeList

    package init(_ operands: [Node]) {
        self.operands = NodeList(operands)
    }

    package override func token(_ row: borrowing Row) throws -> RawToken? {
        try operands.token(0, of: row).flatMap { $0.isNull ? nil : $0 }
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        for index in 0..<operands.count {
            if case let value = try operands.with(index, { try $0.evaluate(row) }), !value.isNull { return value }
        }
        return .null
    }
}

/// The value of one of a defined function's parameters, during a call.
package final class ParameterNode: Node {
    package var value: Value = .null

    package override init() {}

    package override func evaluate(_ row: borrowing Row) -> Value { value }
}

extension [Node] {
    /// With nil for a value that fails or is in doubt. That is left to the test which it is a part of.
    func evaluateTentatively(_ row: borrowing Row) throws -> [Value?] { try map { try $0.evaluateTentatively(row) } }

    package func evaluate(_ row: borrowing Row) throws -> [Value] {
        var values: [Value] = []
        values.reserveCapacity(count)
        for node in self { values.append(try node.evaluate(row)) }
        return values
    }
}

/// A node whose value is true or false.
package class Predicate: Node {
    package final override func evaluate(_ row: borrowing Row) throws -> Value { .bool(try test(row)) }
}

package final class NotNode: Predicate {
    private let operand: Node

    package init(_ operand: Node) {
        self.operand = operand
    }

    package override func test(_ row: borrowing Row) throws -> Bool { try !operand.test(row) }
}

/// `and` or `or` of two operands.
package final class LogicalNode: Predicate {
    private let left: Node
    private let right: Node
    /// The value of the left operand that settles it.
    private let decisive: Bool

    private init(_ left: Node, _ right: Node, decisive: Bool) {
        self.left = left
        self.right = right
        self.decisive = decisive
    }

    /// A balanced tree, so that a long row of operands is not a deep one.
    package static func joining(_ operands: ArraySlice<Node>, decisive: Bool) -> Node {
        guard operands.count > 1 else { return operands[operands.startIndex] }
        let middle = operands.startIndex + operands.count / 2
        return LogicalNode(
            joining(operands[..<middle], decisive: decisive), joining(operands[middle...], decisive: decisive),
            decisive: decisive)
    }

    package override func test(_ row: borrowing Row) throws -> Bool {
        try left.test(row) == decisive ? decisive : right.test(row)
    }
}

/// Holds the document that `^` stands for while an inner expression is worked out.
package final class OuterCell {
    private var held: (value: Value, readCount: Int) = (.null, 0)

    package init() {}

    /// Finding a field in stored text means going through all of it, so one that is read again is opened.
    package var value: Value {
        held.readCount &+= 1
        if held.readCount == 2, held.value.isObject {
            held.value = (held.value.rawContainer?.count ?? 0 > Limits.copiedBytes ? held.value.kept() : held.value)
                .opened()
        }
        return held.value
    }

    @inline(__always)
    package func holding<Result>(_ outer: Value, _ body: () throws -> Result) rethrows -> Result {
        let earlier = held
        held = (outer, 0)
        defer { held = earlier }
        return try body()
    }
}

extension Value {
    /// Whether its JSON text says all that there is to it. A number that is not exact carries further digits.
    var isSpelledExactly: Bool {
        switch self {
        case .decimal(let number): number.isExact
        case .list, .object, .typed: false
        default: true
        }
    }

    /// The same text without its owner, which the caller keeps alive.
    fileprivate var borrowed: Value {
        switch self {
        case .number(let text): .number(text.borrowed)
        case .string(let text): .string(text.borrowed)
        default: self
        }
    }
}
