import DocBase

// The stages that look at one row at a time.

package final class FilterOperator: Pipe {
    private let condition: Node

    package init(_ condition: Node, next: Operator) {
        self.condition = condition
        super.init(next: next)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        try !condition.test(row) || next.push(row)
    }
}

/// `select`, `with`, `without`, `get` and `relate`: a single value in gives a single value out.
package final class MapOperator: Pipe {
    private let node: Node
    private let monitor: Monitor
    private var isSingle: Bool = false

    package init(_ node: Node, monitor: Monitor, next: Operator) {
        self.monitor = monitor
        self.node = node
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        isSingle = form == .single || form == .text
        if !isSingle { try next.start(form) }
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        let result = row.with(try node.evaluate(row))
        guard isSingle else { return try next.push(result) }
        try next.feed(result, monitor: monitor)
        return true
    }

    package override func finish() throws {
        if !isSingle { try next.finish() }
    }
}

/// `unnest` and `each`: any number of rows for each row.
package final class ExpandOperator: Pipe {
    /// Returns false as soon as `emit` does.
    package typealias Expansion = (borrowing Row, _ emit: (borrowing Row) throws -> Bool) throws -> Bool

    private let expand: Expansion

    private let monitor: Monitor
    private var turn: Int = 0

    package init(monitor: Monitor, next: Operator, _ expand: @escaping Expansion) {
        self.monitor = monitor
        self.expand = expand
        super.init(next: next)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        try expand(row) { part in
            turn &+= 1
            try monitor.check(atTurn: turn)
            return try next.push(part)
        }
    }
}

/// `limit` and `skip`.
package final class SliceOperator: Pipe {
    private let count: () throws -> Int
    private let skips: Bool
    private var remaining: Int = 0

    package init(skips: Bool, count: @escaping () throws -> Int, next: Operator) {
        self.count = count
        self.skips = skips
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        remaining = try count()
        try super.start(form)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        guard remaining > 0 else { return try skips && next.push(row) }
        remaining -= 1
        return try skips || (next.push(row) && remaining > 0)
    }
}

/// `first` and `last`.
package final class PickOperator: Pipe {
    private let picksLast: Bool
    /// On the way to a write, the document stays a row even if it is a list or null.
    private let keepsRow: Bool
    private let monitor: Monitor
    private var picked: Row?

    package init(picksLast: Bool, keepsRow: Bool, monitor: Monitor, next: Operator) {
        self.monitor = monitor
        self.picksLast = picksLast
        self.keepsRow = keepsRow
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) { picked = nil }

    package override func push(_ row: borrowing Row) -> Bool {
        if picksLast || picked == nil { picked = row.kept() }
        return picksLast
    }

    package override func finish() throws {
        guard let picked else { return try next.feed(.none) }
        guard keepsRow || !(picked.value.isList || picked.value.isNull) else {
            return try next.feed(picked, monitor: monitor)
        }
        try next.start(.single)
        _ = try next.pushNamingErrors(picked)
        try next.finish()
    }
}

/// Counts the rows that reach the next stage, for `position()`.
package final class PositionOperator: Pipe {
    package final class Counter {
        package var position: Int = 0

        package init() {}
    }

    private let counter: Counter

    package init(_ counter: Counter, next: Operator) {
        self.counter = counter
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        counter.position = 0
        try next.start(form)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        defer { counter.position += 1 }
        return try next.push(row)
    }
}

/// `schema`, `describe`, `chart` and `pivot`: the rows add up to one result.
package final class DigestOperator<State>: Pipe, Mergeable {
    private final class Partial {
        let state: State

        init(_ state: State) {
            self.state = state
        }
    }

    private let merge: ((inout State, State) -> Void)?
    private let initial: () -> State
    private let add: (inout State, Value) throws -> Void
    private let result: (State, ResultForm) throws -> Value
    private let span: ScriptSpan
    private var state: State
    private var form: ResultForm = .list

    /// A result that is a string is shown as text. `merge` is needed where its stage is `.mergeable`.
    package init(
        at span: ScriptSpan, next: Operator, initial: @escaping () -> State,
        add: @escaping (inout State, Value) throws -> Void, merge: ((inout State, State) -> Void)? = nil,
        result: @escaping (State, ResultForm) throws -> Value
    ) {
        self.merge = merge
        self.initial = initial
        self.add = add
        self.result = result
        self.span = span
        state = initial()
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) {
        self.form = form
        state = initial()
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        do {
            try add(&state, row.value)
        } catch {
            throw Diagnostic.placing(error, at: span)
        }
        return true
    }

    package func takePartial() -> AnyObject {
        defer { state = initial() }
        return Partial(state)
    }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) -> Bool {
        if let other = partial as? Partial { merge?(&state, other.state) }
        return true
    }

    package override func finish() throws {
        let value = try result(state, form)
        guard value.kind == .string else { return try next.feed(Row(value)) }
        try next.start(.text)
        _ = try next.push(Row(value))
        try next.finish()
    }
}
