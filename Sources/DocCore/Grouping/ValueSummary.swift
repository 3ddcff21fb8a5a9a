/// What `describe` says of the scalars at one path.
///
/// The least, the greatest and the mean are of the commonest class of values, so that one `"N/A"` among numbers does not
/// become their maximum.
package struct ValueSummary {
    private static var binCount: Int { 8 }

    package private(set) var least: Value = .null
    package private(set) var greatest: Value = .null
    package private(set) var mean: Value = .null
    /// The first few values, by how often they come.
    package private(set) var commonest: [(value: Value, count: Int)] = []
    /// For numbers and dates that are not all the same: how many lie in each of some equal ranges.
    package private(set) var bins: [Int] = []

    package init(of tally: ValueCounts) throws {
        let valueCount = try tally.count()
        var keys = FlatArray<SortKey>(capacity: valueCount + 1)
        var bar = 0
        let sizes = FlatArray(repeating: 0, count: 8)
        for number in 0..<valueCount {
            try Meter.charge()
            let count = tally.count(of: number)
            keys.append(tally.token(number).map { SortKey($0) } ?? SortKey(tally[number].value))
            sizes[Int(keys[number].class.rawValue)] &+= count
            guard count > bar else { continue }
            let place = commonest.firstIndex { $0.count < count } ?? commonest.count
            commonest.insert((tally[number].value.kept(), count), at: place)
            commonest = Array(commonest.prefix(4))
            bar = commonest.count == 4 ? commonest[3].count : 0
        }
        let most = (0..<sizes.count).map { sizes[$0] }.max() ?? 0
        guard let first = (0..<keys.count).first(where: { sizes[Int(keys[$0].class.rawValue)] == most }) else { return }
        let main = keys[first].class
        var (low, high) = (first, first)
        for number in first..<keys.count where keys[number].class == main {
            try Meter.charge()
            func compare(_ key: SortKey, to otherKey: SortKey, of other: Int) -> Int {
                key.compare(to: otherKey) ?? Order.compare(tally[number].value, tally[other].value, within: main)
            }
            if compare(keys[number], to: keys[low], of: low) < 0 {
                low = number
            } else if compare(keys[number], to: keys[high], of: high) > 0 {
                high = number
            }
        }
        (least, greatest) = (tally[low].value.kept(), tally[high].value.kept())
        guard main == .date || main == .number else { return }
        if main == .number {
            guard let total = try Self.total(ofNumbersIn: tally, keys: keys) else { return }
            mean = (try? Arithmetic.divide.apply(total.result().value, .integer(most))) ?? .null
        }
        // Halves cannot overflow.
        let (start, width) = (keys[low].position / 2, keys[high].position / 2 - keys[low].position / 2)
        guard width > 0, width.isFinite else { return }
        bins = Array(repeating: 0, count: Self.binCount)
        for number in first..<keys.count where keys[number].class == main {
            let bin = Int((keys[number].position / 2 - start) / width * Double(Self.binCount))
            bins[max(0, min(Self.binCount - 1, bin))] += tally.count(of: number)
        }
    }

    /// Nil if one of them cannot be calculated with.
    private static func total(ofNumbersIn tally: ValueCounts, keys: borrowing FlatArray<SortKey>) throws -> Sum? {
        var total = Sum()
        for number in 0..<keys.count where keys[number].class == .number {
            try Meter.charge()
            let count = tally.count(of: number)
            guard
                let own = tally.token(number).flatMap({ ShortDecimal($0) })?.number
                    ?? (try? Number(tally[number].value)),
                let product = count == 1 ? own : try? own.times(Number(count))
            else { return nil }
            total.add(product)
        }
        return total
    }
}
