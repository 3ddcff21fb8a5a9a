/// One aggregate of some values, built up a value at a time. Nulls are skipped.
struct Accumulator {
    private let aggregate: Aggregate
    private var count: Int = 0
    /// Wide enough that only the final sum can overflow, whatever the order.
    private var integers: Int128 = 0
    /// The fractions' sum, with what rounding has left out of it.
    private var fractions: (sum: Double, error: Double)?
    private var numbers: [Number] = []
    private var best: Value = .null
    private var bestKey: SortKey = SortKey(.null)

    init(_ aggregate: Aggregate) {
        self.aggregate = aggregate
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
        guard aggregate != .median, let number = token.shortNumber else { return false }
        count &+= 1
        if token.hasFraction { add(fraction: number) } else { integers += Int128(Int(number)) }
        return true
    }

    mutating func add(_ value: Value, mixture: inout ClassMixture) throws {
        if aggregate == .min || aggregate == .max {
            let key = SortKey(value)
            mixture.note(value, class: key.class)
            offer(value, key: key)
        } else if !value.isNull {
            guard let number = try Number(value) else { throw unfit(value) }
            count += 1
            switch number {
            case _ where aggregate == .median: numbers.append(number)
            case .integer(let integer): integers += Int128(integer)
            case .real(let real): add(fraction: real)
            }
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

    private mutating func add(fraction: Double) {
        let (sum, error) = fractions ?? (0, 0)
        let total = sum + fraction
        let taken = total - sum
        fractions = (total, error + ((sum - (total - taken)) + (fraction - taken)))
    }

    /// Takes in the values that came after this one's.
    mutating func merge(_ other: Accumulator) {
        count += other.count
        integers += other.integers
        if let (sum, error) = other.fractions {
            add(fraction: sum)
            add(fraction: error)
        }
        numbers += other.numbers
        offer(other.best, key: other.bestKey)
    }

    func result() throws -> Value {
        let total = Double(integers) + (fractions.map { $0.sum + $0.error } ?? 0)
        switch aggregate {
        case .count: return .integer(count)
        case .min, .max: return best
        case .sum:
            guard fractions == nil else { return try Value(calculated: total) }
            guard let sum = Int(exactly: integers) else {
                throw Diagnostic("overflow: the sum \(integers) does not fit in 64 bits")
            }
            return .integer(sum)
        case .avg:
            guard count > 0 else { return .null }
            let isWhole = fractions == nil && integers.isMultiple(of: Int128(count))
            return isWhole ? .integer(Int(integers / Int128(count))) : try Value(calculated: total / Double(count))
        case .median:
            let sorted = numbers.sorted { left, right in
                if case .integer(let first) = left, case .integer(let second) = right {
                    first < second
                } else {
                    left.double < right.double
                }
            }
            var middle = Accumulator(.avg)
            var mixture = ClassMixture()
            for number in sorted.dropFirst(max(0, count - 1) / 2).prefix(2 - count % 2) {
                try middle.add(number.value, mixture: &mixture)
            }
            return try middle.result()
        }
    }
}
