package enum Aggregate: String, Sendable, CaseIterable {
    case count, sum, avg, median, min, max
}

/// One aggregate of some values, built up a value at a time. Nulls are skipped.
package struct Accumulator {
    private let aggregate: Aggregate
    private var count: Int = 0
    private var sum: Sum = Sum()
    private var numbers: [Number] = []
    private var best: Value = .null
    private var bestKey: SortKey = SortKey(.null)

    init(_ aggregate: Aggregate) {
        self.aggregate = aggregate
    }

    /// The aggregate of a list's elements.
    package static func result(of aggregate: Aggregate, over list: Value, watch: OrderWatch) throws -> Value {
        var (accumulator, mixture) = (Accumulator(aggregate), ClassMixture())
        for element in list.asList { try accumulator.add(element, mixture: &mixture) }
        try mixture.report(to: watch)
        return try accumulator.result()
    }

    /// Adds a stored value without making a `Value` of it; false where only `add` can.
    @inline(__always)
    mutating func addQuickly(_ token: RawToken) -> Bool {
        if aggregate == .min || aggregate == .max {
            let key = SortKey(token)
            // A class that is new here has to be noted.
            guard key.class == bestKey.class, let order = key.compare(to: bestKey) else { return false }
            return aggregate == .min ? order >= 0 : order <= 0
        }
        guard aggregate != .median, let (digits, places) = token.shortDecimal else { return false }
        count &+= 1
        sum.add(digits, places: places)
        return true
    }

    package mutating func add(_ value: Value, mixture: inout ClassMixture) throws {
        if aggregate == .min || aggregate == .max {
            let key = SortKey(value)
            mixture.note(value, class: key.class)
            offer(value, key: key)
        } else if let number = try Number(value) {
            count += 1
            if aggregate == .median { numbers.append(number) } else { sum.add(number) }
        } else if !value.unwrapped.isNull {
            throw unfit(value)
        }
    }

    private func unfit(_ value: Value) -> Diagnostic {
        Diagnostic(
            "`\(aggregate.rawValue)` needs numbers, and got \(value.described)",
            hint: value.isList
                ? "go into the lists with `each` first, or use the function: \(aggregate.rawValue)(list)"
                : #"to leave the others out, put where type(x) == "number" before it"#)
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
        count += other.count
        sum.add(other.sum)
        numbers += other.numbers
        offer(other.best, key: other.bestKey)
    }

    package func result() throws -> Value {
        switch aggregate {
        case .count: return .integer(count)
        case .min, .max: return best
        case .sum:
            do { return try sum.result().value } catch is Number.TooManyDigits {
                throw Diagnostic("overflow: the sum needs more than 38 digits")
            }
        case .avg: return count == 0 ? .null : try sum.mean(of: count).value
        case .median:
            guard count > 0 else { return .null }
            let sorted = numbers.sorted { $0.compare(to: $1) < 0 }
            guard count.isMultiple(of: 2) else { return sorted[count / 2].value }
            var middle = Sum()
            for number in sorted[count / 2 - 1...count / 2] { middle.add(number) }
            return try middle.mean(of: 2).value
        }
    }
}
