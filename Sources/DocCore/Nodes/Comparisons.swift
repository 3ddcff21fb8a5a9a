import DocBase

package enum Comparison: String, Sendable, CaseIterable {
    case equal = "=="
    case notEqual = "!="
    case less = "<"
    case lessOrEqual = "<="
    case greater = ">"
    case greaterOrEqual = ">="
    case `in`
    case notIn = "not in"
    case contains
    case startswith
    case endswith
    case resembles = "~"
    case matches

    /// The one that says the same with its sides exchanged.
    package var mirrored: Comparison? {
        switch self {
        case .equal, .notEqual: self
        case .less: .greater
        case .lessOrEqual: .greaterOrEqual
        case .greater: .less
        case .greaterOrEqual: .lessOrEqual
        case .in: .contains
        case .notIn, .contains, .startswith, .endswith, .resembles, .matches: nil
        }
    }
}

/// What a comparison gives for a left side that is less, equal or greater.
struct Outcomes {
    private let less: Bool
    private let equal: Bool
    private let greater: Bool

    init(_ comparison: Comparison) {
        less = comparison == .less || comparison == .lessOrEqual
        equal = comparison == .equal || comparison == .lessOrEqual || comparison == .greaterOrEqual
        greater = comparison == .greater || comparison == .greaterOrEqual
    }

    @inline(__always)
    func of(_ order: Int) -> Bool {
        order < 0 ? less : order > 0 ? greater : equal
    }
}

/// `==`.
package final class EqualityNode: Predicate {
    private let left: Node
    private let right: Node
    private let doubt: Doubt?
    private let isWorker: Bool
    private let span: ScriptSpan
    private let comparesNumbers: Bool
    private var kinds: KindWatch
    private let zeros: ZeroWatch
    private var period: PeriodWatch

    package init(
        _ left: Node, _ right: Node, doubt: Doubt?, kinds: KindWatch, zeros: ZeroWatch, period: PeriodWatch,
        isWorker: Bool, span: ScriptSpan
    ) {
        (self.kinds, self.zeros, self.period) = (kinds, zeros, period)
        // Asking a slot for a number costs next to nothing where it holds none.
        comparesNumbers =
            left.isComputedNumber || right.isComputedNumber
            || [left, right].allSatisfy { ($0 as? FieldsNode)?.ownSlot != nil }
        self.left = left
        self.right = right
        self.doubt = doubt
        self.isWorker = isWorker
        self.span = span
    }

    package override func test(_ row: borrowing Row) throws -> Bool {
        if comparesNumbers, !kinds.isActive, let number = try left.short(row), let other = try right.short(row) {
            return number.compare(to: other) == 0
        }
        return try holds(left.glance(row), right.glance(row))
    }

    package func holds(_ value: Value, _ other: Value) throws -> Bool {
        if other.isList, value.isList {
            doubt?.dismiss()
        } else if other.isList, !value.isNull, !other.isEmptyContainer {
            try doubt?.raise(onWorker: isWorker) {
                Diagnostic(
                    "\(value.described) is compared with the whole list \(other.brief), and can never equal it",
                    at: span, hint: "for one of its elements, write `in` or `not in`")
            }
        } else if kinds.isActive {
            try kinds.note(value, other)
        }
        if Self.holds(value, other) { return true }
        if !other.isList { try zeros.noteMiss(of: other, and: value) }
        if period.isActive {
            let (date, bound) = value.text?.count ?? .max < other.text?.count ?? 0 ? (other, value) : (value, other)
            if bound.text?.count ?? .max <= 10 { try period.note(date, key: SortKey(date), against: bound) }
        }
        return false
    }

    private static func holds(_ value: Value, _ other: Value) -> Bool {
        guard value.isList, !other.isList else { return Equality.loose.holds(value, other) }
        return value.containsElement { holds($0, other) }
    }
}

/// `<`, `<=`, `>` and `>=`.
package final class OrderingNode: Predicate {
    private let left: Node
    private let right: Node
    private let outcomes: Outcomes
    private let leftIsLiteral: Bool
    private let comparesNumbers: Bool
    /// Set if the literal is an amount with a currency.
    private let ordersMoneyAsText: Bool
    /// Worked out once where the right side is a literal.
    private let rightKey: SortKey?
    private let dates: Doubt?
    /// False where a literal on either side shows that no dates are compared.
    private let watchesDates: Bool
    private var period: PeriodWatch
    /// The side that `period` takes for the bound.
    private let isBoundedOnRight: Bool
    private let doubt: Doubt?
    private let isWorker: Bool
    private let span: ScriptSpan

    package init(
        _ comparison: Comparison, _ left: Node, _ right: Node, literals: (left: Value?, right: Value?),
        doubt: Doubt?, dates: Doubt?, period: PeriodWatch, isWorker: Bool, span: ScriptSpan
    ) {
        (self.period, isBoundedOnRight) = (period, comparison == .lessOrEqual || comparison == .greater)
        self.dates = dates
        watchesDates = (literals.right ?? literals.left).map(ForeignDates.mayBeOne) ?? true
        self.left = left
        self.right = right
        outcomes = Outcomes(comparison)
        leftIsLiteral = literals.left != nil
        comparesNumbers = left.isComputedNumber || right.isComputedNumber
        ordersMoneyAsText = (literals.right ?? literals.left)?.text.flatMap { Amount($0) }?.currency != nil
        rightKey = literals.right.map { SortKey($0) }
        self.doubt = doubt
        self.isWorker = isWorker
        self.span = span
    }

    package override func test(_ row: borrowing Row) throws -> Bool {
        // A number that is not exact compares as 15 digits, so those that differ earlier are certain to differ.
        if comparesNumbers, let number = try left.estimate(row), let other = try right.estimate(row),
            abs(number - other) > 1e-13 * max(abs(number), abs(other))
        {
            return outcomes.of(number < other ? -1 : 1)
        }
        return try holds(left.evaluate(row), right.evaluate(row))
    }

    package func holds(_ value: Value, _ other: Value) throws -> Bool {
        try holds(value, other, otherKey: rightKey ?? SortKey(other))
    }

    private func holds(_ value: Value, _ other: Value, otherKey: SortKey) throws -> Bool {
        let key = SortKey(value)
        let order: Int
        if period.isActive {
            try isBoundedOnRight
                ? period.note(value, key: key, against: other) : period.note(other, key: otherKey, against: value)
        }
        if key.class == .null || otherKey.class == .null {
            return false
        } else if key.class == otherKey.class {
            if watchesDates, key.class == .text, case let data = leftIsLiteral ? other : value,
                ForeignDates.mayBeOne(data)
            {
                try dates?.raise(onWorker: isWorker, by: [data])
            }
            if let cause = Self.obscurity(of: value, other) ?? Self.obscurity(of: other, value) {
                try doubt?.raise(onWorker: isWorker) { Diagnostic(cause.message, at: span, hint: cause.hint) }
            } else if ordersMoneyAsText, key.class == .text {
                try doubt?.raise(onWorker: isWorker) {
                    Diagnostic(
                        "\(value.brief) and \(other.brief) are text, and are ordered letter by letter", at: span,
                        hint: "to compare their values, put each in amount()")
                }
            }
            order = key.compare(to: otherKey) ?? Order.compare(value, other, within: key.class)
        } else if key.class == .list {
            return try value.containsElement { try holds($0, other, otherKey: otherKey) }
        } else if let bridged = bridge(value, key, to: other, otherKey, otherIsLiteral: rightKey != nil)
            ?? bridge(other, otherKey, to: value, key, otherIsLiteral: leftIsLiteral).map(-)
        {
            order = bridged
        } else {
            try doubt?.raise(onWorker: isWorker) { describe(value, key.class, other, otherKey.class) }
            return false
        }
        return outcomes.of(order)
    }

    /// For an amount against text such as `1.000`, whose mark the amount's column may use in the other way.
    @inline(__always)
    private static func obscurity(of amount: Value, _ other: Value) -> (message: String, hint: String)? {
        guard case .typed = amount, amount.isAmount, case .string(let text) = other, Amount(text)?.unclearMark != nil
        else { return nil }
        return ("the mark in \(other.brief) may or may not start a fraction", "write a plain number, with no quotes")
    }

    /// The cases in which values of different classes have an order.
    private func bridge(_ value: Value, _ key: SortKey, to other: Value, _ otherKey: SortKey, otherIsLiteral: Bool)
        -> Int?
    {
        if let scalar = value.typed, scalar.form != .uuid {
            return other.text.flatMap(scalar.key(of:)).flatMap { Order.compareNumbers(scalar.key, $0) }
        }
        if key.class == .date, let period = other.text.flatMap(Instant.init(startOf:)) {
            return Instant(value)?.compare(to: period)
        }
        // Digits with leading zeros are text too, and an object id may happen to be all digits.
        if key.class == .text, otherKey.class == .number, other.typed == nil, let digits = other.text,
            value.isObject || Numeral(digits) == nil
        {
            return Order.compareTexts(value.unwrapped.plainText, digits)
        }
        guard key.class == .number, otherKey.class == .text, otherIsLiteral else { return nil }
        return Order.compareTexts(value.plainText, other.plainText)
    }

    private func conversion(of value: Value) -> String {
        ForeignDates.conversion(of: "x", by: ForeignDates.patterns(forDate: value)) ?? "`date` and their pattern"
    }

    private func describe(_ value: Value, _ class: Order.Class, _ other: Value, _ otherClass: Order.Class) -> Diagnostic
    {
        if let type = (value.typed ?? other.typed)?.ordinalType {
            let (own, plain) = value.typed == nil ? (other, value) : (value, other)
            return Diagnostic(
                "\(own.brief) is \(type.noun) and \(plain.brief) is not, so neither comes before the other", at: span)
        }
        var hint = "convert one side with date(), number() or string()"
        if [`class`, otherClass].contains(.date) {
            hint =
                [`class`, otherClass].contains(.number)
                ? #"for a count of seconds write date(x, "unix") or date(x, "apple"); a year goes in quotes: "2015""#
                : "dates compare in ISO 8601 form; convert others with "
                    + conversion(of: `class` == .date ? other : value)
        } else if otherClass == .list {
            hint = "to compare with each element, put the list on the left"
        }
        return Diagnostic(
            "\(value.brief) is \(`class`.noun) and \(other.brief) is \(otherClass.noun), so neither comes before the other",
            at: span, hint: hint)
    }
}

/// `startswith`, `endswith`, `~` and `matches`. A number counts as its spelling.
package final class TextMatchNode: Predicate {
    private let comparison: Comparison
    private let left: Node
    private let right: Node
    private let span: ScriptSpan
    /// The last right side, and what it was made into.
    private var pattern: (written: Bytes, prepared: Bytes)?
    private let regexes: RegexCache

    private let doubt: Doubt?
    private let isWorker: Bool

    package init(
        _ comparison: Comparison, _ left: Node, _ right: Node, doubt: Doubt?, isWorker: Bool, monitor: Monitor,
        span: ScriptSpan
    ) {
        regexes = RegexCache(monitor: monitor)
        self.doubt = doubt
        self.isWorker = isWorker
        self.comparison = comparison
        self.left = left
        self.right = right
        self.span = span
    }

    package override func test(_ row: borrowing Row) throws -> Bool {
        let (value, other) = (try left.glance(row), try right.evaluate(row).unwrapped)
        guard let written = other.spelling else {
            if other.isNull { return false }
            throw Diagnostic("`\(comparison.rawValue)` needs text on its right, not \(other.described)", at: span)
        }
        if pattern?.written != written {
            pattern = (written.copied(), (comparison == .resembles ? written.folded : written.normalized).copied())
        }
        guard let prepared = pattern?.prepared else { return false }
        do {
            return try value.containsLeaf(at: []) { leaf in
                guard let text = leaf.unwrapped.spelling else { return try noteNoText(leaf) }
                doubt?.dismiss()
                return try matches(text, prepared)
            }
        } catch {
            throw Diagnostic.placing(error, at: span)
        }
    }

    private func noteNoText(_ value: Value) throws -> Bool {
        guard value.isObject else { return false }
        try doubt?.raise(onWorker: isWorker) {
            Diagnostic(
                "`\(comparison.rawValue)` looks at text, and got only objects, such as \(value.brief)", at: span,
                hint: "name one of their fields, or write string(x) for all of it")
        }
        return false
    }

    private func matches(_ text: Bytes, _ pattern: Bytes) throws -> Bool {
        switch comparison {
        case .startswith: text.normalized.hasPrefix(pattern)
        case .endswith: text.normalized.hasSuffix(pattern)
        case .resembles: text.folded.firstOffset(of: pattern) != nil
        default: try regexes.regex(pattern).matches(text.normalized)
        }
    }
}
