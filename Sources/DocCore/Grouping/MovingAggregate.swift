/// An aggregate over the last so many values, for each value. Its cost does not grow with the width, but for
/// `list`, whose results do.
struct MovingAggregate {
    let aggregator: Aggregator
    let width: Int
    let monitor: Monitor

    func results(for values: [Value]) throws -> [Value] {
        switch aggregator.aggregate {
        case .median, .percentile: try percentiles(of: values)
        case .countDistinct: distinctCounts(of: values)
        case .list:
            try values.indices.map { index in
                try monitor.check(atTurn: index)
                return .list(Array(values[...index].suffix(width)))
            }
        case .count, .sum, .avg, .min, .max, .stddev, .variance, .corr, .first, .last: try merged(values)
        }
    }

    /// The values are cut into blocks of that width. A window is the end of one block and the start of the next,
    /// so nothing is ever subtracted.
    private func merged(_ values: [Value]) throws -> [Value] {
        var (results, mixture) = ([Value](), ClassMixture())
        var ends: [Accumulator] = []
        for start in stride(from: 0, to: values.count, by: min(width, max(1, values.count))) {
            let block = values[start...].prefix(width)
            var head = Accumulator(aggregator.aggregate)
            for (offset, value) in block.enumerated() {
                try monitor.check(atTurn: start + offset)
                try head.add(value, mixture: &mixture)
                var window = offset + 1 < ends.count ? ends[offset + 1] : Accumulator(aggregator.aggregate)
                window.merge(head)
                results.append(try window.result())
            }
            guard block.endIndex < values.count else { break }
            ends = try block.reversed().reduce(into: []) { later, value in
                var end = Accumulator(aggregator.aggregate)
                try end.add(value, mixture: &mixture)
                if let rest = later.last { end.merge(rest) }
                later.append(end)
            }.reversed()
        }
        try mixture.report(to: aggregator.watch)
        return results
    }

    private func distinctCounts(of values: [Value]) -> [Value] {
        var different = ValueSet(.grouping)
        let numbers = values.map { $0.isNull ? nil : different.insert($0).position }
        var (counts, total) = ([Int](repeating: 0, count: different.values.count), 0)
        func change(_ number: Int?, by step: Int) {
            guard let number else { return }
            if counts[number] == (step > 0 ? 0 : 1) { total += step }
            counts[number] += step
        }
        return values.indices.map { index in
            change(numbers[index], by: 1)
            if index >= width { change(numbers[index - width], by: -1) }
            return .integer(total)
        }
    }

    private func percentiles(of values: [Value]) throws -> [Value] {
        let numbers = try values.map { try Accumulator.number($0, for: aggregator.aggregate) }
        let sorted = numbers.enumerated().compactMap { index, number in number.map { (index: index, number: $0) } }
            .sorted { $0.number.compare(to: $1.number) < 0 }
        var ranks = [Int?](repeating: nil, count: values.count)
        for (rank, entry) in sorted.enumerated() { ranks[entry.index] = rank }
        var present = RankCounts(size: sorted.count)
        return try values.indices.map { index in
            try monitor.check(atTurn: index)
            if let rank = ranks[index] { present.change(rank, by: 1) }
            if index >= width, let rank = ranks[index - width] { present.change(rank, by: -1) }
            return try Accumulator.percentile(aggregator.percent, ofCount: present.total) {
                sorted[present.rank(at: $0)].number
            }
        }
    }
}

/// A set of ranks that finds its nth member in logarithmic time (a Fenwick tree).
private struct RankCounts {
    private var sums: [Int]
    private(set) var total: Int = 0

    init(size: Int) {
        sums = Array(repeating: 0, count: size + 1)
    }

    mutating func change(_ rank: Int, by step: Int) {
        total += step
        var index = rank + 1
        while index < sums.count {
            sums[index] += step
            index += index & -index
        }
    }

    /// The member with that many others below it.
    func rank(at position: Int) -> Int {
        var (index, remaining) = (0, position)
        for shift in (0..<Int.bitWidth - sums.count.leadingZeroBitCount).reversed() {
            guard case let next = index + 1 << shift, next < sums.count, sums[next] <= remaining else { continue }
            (index, remaining) = (next, remaining - sums[next])
        }
        return index
    }
}
