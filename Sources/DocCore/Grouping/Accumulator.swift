import DocBase

package enum Aggregate: String, Sendable, CaseIterable, BitwiseCopyable {
    case count, sum, avg, median, min, max, stddev, variance, percentile, corr, first, last, list
    case countDistinct = "count distinct"
}

/// An aggregate with what it is worked out on.
package struct Aggregator {
    package let aggregate: Aggregate
    /// For `corr`, it gives a list of two.
    package let operand: Node
    /// For `percentile`: from 0 to 100.
    let percent: Number?
    package let watch: OrderWatch
    /// For `corr`: the two that `operand` is made of.
    package var pair: [Node] = []
    /// It stands for a list function of `items.FIELD` after `group`. A missing field is then passed over, null is a
    /// value like any other, a list stands for its elements, and an error waits until the result is asked for.
    package var gathers: Bool = false

    package init(_ aggregate: Aggregate, of operand: Node, percent: Number? = nil, watch: OrderWatch) {
        self.aggregate = aggregate
        self.operand = operand
        self.percent = percent
        self.watch = watch
    }
}

/// One aggregate of some values, built up a value at a time. Only `first`, `last` and `list` take nulls in.
package struct Accumulator {
    private let aggregate: Aggregate
    private var count: Int = 0
    private var sum: Sum = Sum()
    /// Σx², and for `corr` also Σy, Σy² and Σxy.
    private var moments: [Sum] = []
    private var numbers: [Number] = []
    private var values: [Value] = []
    /// One set, or none: most accumulators need no room for it.
    private var different: [ValueSet] = []
    private var best: Value = .null
    private(set) var bestKey: SortKey = SortKey(.null)

    package init(_ aggregate: Aggregate) {
        self.aggregate = aggregate
    }

    /// Of that many numbers. `sums` has their sum, and then the moments.
    package init(_ aggregate: Aggregate, count: Int, sums: [Sum]) {
        self.aggregate = aggregate
        self.count = count
        (sum, moments) = (sums[0], Array(sums.dropFirst()))
    }

    /// The aggregate of a list's elements.
    package static func result(of aggregate: Aggregate, over list: Value, percent: Number? = nil, watch: OrderWatch)
        throws
        -> Value
    {
        var (accumulator, mixture) = (Accumulator(aggregate), ClassMixture())
        for element in list.asList { try accumulator.add(element, mixture: &mixture) }
        try mixture.report(to: watch)
        return try accumulator.result(percent: percent)
    }

    package mutating func add(_ value: Value, mixture: inout ClassMixture) throws {
        switch aggregate {
        case .min, .max:
            let key = SortKey(value)
            mixture.note(value, class: key.class)
            offer(value, key: key)
        case .count: if Self.isCounted(value) { count += 1 }
        case .countDistinct:
            if different.isEmpty { different = [ValueSet(.grouping)] }
            if !value.isNull { different[0].insert(value) }
        case .first, .last:
            if count == 0 || aggregate == .last { best = value.kept() }
            count += 1
        case .list: values.append(value.kept())
        case .corr:
            let pair = value.asList
            guard let x = try Self.number(pair[0], for: aggregate), let y = try Self.number(pair[1], for: aggregate)
            else { return }
            try add(x, moments: [x.times(x), y, y.times(y), x.times(y)])
        case .sum, .avg, .stddev, .variance:
            guard let number = try Self.number(value, for: aggregate) else { return }
            try add(number, moments: aggregate == .sum || aggregate == .avg ? [] : [number.times(number)])
        case .median, .percentile: if let number = try Self.number(value, for: aggregate) { numbers.append(number) }
        }
    }

    private mutating func add(_ number: Number, moments terms: [Number]) {
        count += 1
        sum.add(number)
        if moments.count < terms.count { moments = terms.map { _ in Sum() } }
        for index in terms.indices { moments[index].add(terms[index]) }
    }

    package static func isCounted(_ value: Value) -> Bool {
        if case .bool(let truth) = value { truth } else { !value.isNull }
    }

    /// Nil for null.
    package static func number(_ value: Value, for aggregate: Aggregate) throws -> Number? {
        if let number = try Number(value) { return number }
        guard !value.unwrapped.isNull else { return nil }
        throw Diagnostic(
            "`\(aggregate.rawValue)` needs numbers, and got \(value.described)",
            hint: value.isList
                ? "go into the lists with `each` first, or use the function: \(aggregate.rawValue)(list)"
                : value.kind == .bool
                    ? "to count where a test holds, write count(TEST) in `summarize`"
                    : value.conversionHint ?? "to leave out what is no number, write number(x, null)"
        ).blaming(value)
    }

    @inline(__always)
    private mutating func offer(_ value: Value, key: SortKey) {
        guard key.class != .null else { return }
        if bestKey.class != .null {
            let order = key.compare(to: bestKey) ?? Order.compare(value, best, within: key.class)
            guard aggregate == .min ? order < 0 : order > 0 else { return }
        }
        (best, bestKey) = (value.kept(), key)
    }

    /// Takes in the values that came after this one's.
    package mutating func merge(_ other: Accumulator) {
        switch aggregate {
        case .min, .max: offer(other.best, key: other.bestKey)
        case .first, .last: if other.count > 0, count == 0 || aggregate == .last { best = other.best }
        case .list: values += other.values
        case .median, .percentile: numbers += other.numbers
        case .countDistinct:
            if different.isEmpty { different = [ValueSet(.grouping)] }
            for value in other.different.first?.values ?? [] { different[0].insert(value) }
        case .count, .sum, .avg, .stddev, .variance, .corr:
            sum.add(other.sum)
            if moments.isEmpty {
                moments = other.moments
            } else {
                for index in other.moments.indices { moments[index].add(other.moments[index]) }
            }
        }
        count += other.count
    }

    package func result(percent: Number? = nil) throws -> Value {
        switch aggregate {
        case .count: return .integer(count)
        case .countDistinct: return .integer(different.first?.values.count ?? 0)
        case .min, .max, .first, .last: return best
        case .list: return .list(values)
        case .sum:
            do { return try sum.result().value } catch is Number.TooManyDigits {
                throw Diagnostic("overflow: the sum needs more than 38 digits")
            }
        case .avg: return count == 0 ? .null : try sum.mean(of: count).value
        case .median, .percentile:
            let sorted = numbers.sorted { $0.compare(to: $1) < 0 }
            return try Self.percentile(percent, ofCount: sorted.count) { sorted[$0] }
        case .variance, .stddev:
            guard count > 1 else { return .null }
            let variance = try spread(sum, sum, products: moments[0]).divided(
                by: Number(count).times(Number(count - 1)))
            return try (aggregate == .variance ? variance : variance.squareRoot()).value
        case .corr:
            guard count > 1 else { return .null }
            let (ofX, ofY) = (
                try spread(sum, sum, products: moments[0]), try spread(moments[1], moments[1], products: moments[2])
            )
            guard !ofX.isZero, !ofY.isZero else { return .null }
            let shared = try spread(sum, moments[1], products: moments[3]).double
            return try Number(approximating: shared / ofX.double.squareRoot() / ofY.double.squareRoot()).value
        }
    }

    /// n Σxy − Σx Σy. With 38 digits carried, the subtraction leaves more than are shown.
    private func spread(_ first: Sum, _ second: Sum, products: Sum) throws -> Number {
        try Number(count).times(products.unbounded()).adding(first.unbounded().times(second.unbounded()).negated)
    }

    /// Interpolated between the two nearest; the median for nil. `number` gives the one at a position in order.
    package static func percentile(_ percent: Number?, ofCount count: Int, number: (Int) -> Number) throws -> Value {
        guard count > 0 else { return .null }
        let position = try (percent ?? Number(50)).times(Number(count - 1, places: 2))
        let below = try position.rounded(.down)
        let (index, fraction) = (below.whole ?? 0, try position.adding(below.negated))
        guard !fraction.isZero else { return number(index).value }
        return try number(index).adding(
            number(index + 1).times(Number(1)).adding(number(index).negated).times(fraction)
        ).value
    }
}

extension Number {
    package init(percent: Value) throws {
        guard let number = try Number(percent), !number.isNegative, number.compare(to: Number(100)) <= 0 else {
            throw Diagnostic("`percentile` needs a number from 0 to 100, and got \(percent.described)")
        }
        self = number
    }

    /// A product that is rounded, and no error, where it has too many digits.
    package func times(_ other: Number) throws -> Number {
        var factor = self
        factor.isPlainInteger = false
        return try factor.multiplied(by: other)
    }

    /// To 15 digits. It is not negative.
    package func squareRoot() throws -> Number {
        try Number(approximating: max(0, double).squareRoot())
    }
}
