import DocBase

/// Gives nodes that read the groups which a `GroupOperator` is passing on. A row's ordinal says which group it is.
package final class GroupResults {
    /// Whether the rows must be objects of the keys and the count, since something reads them without these nodes.
    package var needsObjects: Bool = false
    /// Nil except while groups are passed on.
    var groups: GroupPartitions? {
        didSet {
            (unownedGroups, groupCount, splitOrdinal) = (
                groups.map { .passUnretained($0) }, groups?.groupCount ?? 0, -1
            )
            unownedTables.removeAll()
            for table in groups?.tables ?? [] { unownedTables.append(.passUnretained(table.groups)) }
        }
    }
    /// Reading these counts no reference, which all the threads would have to share.
    private var unownedGroups: Unmanaged<GroupPartitions>?
    private var unownedTables: FlatArray<Unmanaged<KeyTable>> = FlatArray()
    private var groupCount: Int = 0
    /// The first keys of the group with that ordinal, as far as they have been asked for.
    private var keys: FlatArray<RawToken> = FlatArray()
    private var splitOrdinal: Int = -1
    /// The ordinal of the first of `groups`.
    var firstOrdinal: Int = 0

    package init() {}

    package func key(_ index: Int) -> Node { GroupKeyNode(index, of: self) }
    package var count: Node { GroupCountNode(of: self) }

    /// `watch` hears of a miss when the result is first read, so that one which is never read raises no doubt.
    package func result(_ index: Int, of aggregator: Aggregator, watch: FieldWatch = FieldWatch(nil, isWorker: false))
        -> Node
    {
        GroupResultNode(index, aggregator, watch: watch, of: self)
    }

    @inline(__always)
    fileprivate func reading<Result>(_ row: borrowing Row, _ body: (KeyTable, KeyTable.Record) throws -> Result?)
        rethrows -> Result?
    {
        guard let location = location(of: row) else { return nil }
        return try unownedTables[Int(location.partition)]._withUnsafeGuaranteedRef {
            try body($0, $0[Int(location.number)])
        }
    }

    @inline(__always)
    private func location(of row: borrowing Row) -> GroupPartitions.Location? {
        let position = row.place.ordinal &- firstOrdinal
        return position >= 0 && position < groupCount
            ? unownedGroups?._withUnsafeGuaranteedRef { $0.location(position) } : nil
    }

    fileprivate func table(of row: borrowing Row) -> GroupTable? {
        location(of: row).flatMap { groups?.tables[Int($0.partition)] }
    }

    @inline(__always)
    fileprivate func key(_ index: Int, in text: BytePointer, ordinal: Int) -> RawToken {
        if ordinal != splitOrdinal { keys.removeAll() }
        splitOrdinal = ordinal
        while keys.count <= index {
            let start = keys.count == 0 ? text : keys[keys.count &- 1].start + keys[keys.count &- 1].count + 1
            var sawEscape = false
            let end = CheckedText.skipValue(start, sawEscape: &sawEscape)
            keys.append(RawToken(start: start, count: end - start, mayHaveEscapes: sawEscape))
        }
        return keys[index]
    }
}

private final class GroupKeyNode: Node {
    private let index: Int
    private let results: GroupResults

    init(_ index: Int, of results: GroupResults) {
        self.index = index
        self.results = results
    }

    /// Where its value is packed, if that differs from what its text reads as.
    @inline(__always)
    private func spelling(in record: KeyTable.Record, of groups: KeyTable) -> BytePointer? {
        var position = groups.attachment(of: record)
        while case let number = Int(position.take(UInt16.self)), number != 0 {
            if number == index + 1 { return position }
            _ = Packer.takeValue(&position)
        }
        return nil
    }

    override func token(_ row: borrowing Row) -> RawToken? {
        let ordinal = row.place.ordinal
        return results.reading(row) { groups, record in
            spelling(in: record, of: groups) == nil
                ? results.key(index, in: groups.key(of: record).start, ordinal: ordinal) : nil
        }
    }

    override func evaluate(_ row: borrowing Row) -> Value {
        token(row)?.value ?? results.reading(row) { spelling(in: $1, of: $0).map(Packer.value) } ?? .null
    }
}

private final class GroupCountNode: Node {
    private let results: GroupResults

    init(of results: GroupResults) {
        self.results = results
    }

    override var isComputedNumber: Bool { true }
    override func short(_ row: borrowing Row) -> ShortDecimal? {
        results.reading(row) { ShortDecimal(digits: $1.count, places: 0) }
    }
    override func evaluate(_ row: borrowing Row) -> Value { short(row)?.value ?? .null }
}

private final class GroupResultNode: Node {
    private let index: Int
    private let aggregator: Aggregator
    private let aggregate: Aggregate
    private let results: GroupResults
    private let text: ByteBuffer = ByteBuffer()
    private var knownOffset: Int = -1
    private lazy var chance: QuickRandom = QuickRandom()
    private var watch: FieldWatch

    init(_ index: Int, _ aggregator: Aggregator, watch: FieldWatch, of results: GroupResults) {
        self.watch = watch
        self.index = index
        self.aggregator = aggregator
        aggregate = aggregator.aggregate
        self.results = results
    }

    /// Nil where the group has an accumulator.
    @inline(__always)
    private func tally(_ row: borrowing Row) throws -> Tally? {
        try watch.noteMiss()
        return results.reading(row) { _, record in
            if knownOffset < 0 { knownOffset = results.groups?.tables[0].columns[index].offset ?? 0 }
            let tally = Tally(at: record.state + knownOffset)
            return tally.header.pointee.extra == 0 ? tally : nil
        }
    }

    override var isComputedNumber: Bool { true }

    override func token(_ row: borrowing Row) throws -> RawToken? {
        guard aggregate == .min || aggregate == .max, let tally = try tally(row), tally.header.pointee.isSpelled else {
            return nil
        }
        text.truncate()
        text.append(spelling: tally.first)
        return RawToken(start: text.start, count: text.count, mayHaveEscapes: false)
    }

    override func short(_ row: borrowing Row) throws -> ShortDecimal? {
        guard let tally = try tally(row) else { return nil }
        switch aggregate {
        case .count, .countDistinct: return ShortDecimal(digits: tally.header.pointee.count, places: 0)
        case .sum: return Int(exactly: tally.sums[0]) == nil ? nil : tally.first
        case .min, .max: return tally.header.pointee.count > 0 ? tally.first : nil
        default: return nil
        }
    }

    override func evaluate(_ row: borrowing Row) throws -> Value {
        if let value = try token(row)?.value ?? short(row)?.value { return value }
        guard let table = results.table(of: row), let record = results.reading(row, { $1 }) else { return .null }
        return try placing(aggregator.watch.span) { try result(in: table, of: record) }
    }

    private func result(in table: GroupTable, of record: KeyTable.Record) throws -> Value {
        let column = table.columns[index]
        let tally = Tally(at: record.state + column.offset)
        if aggregate == .list { return .list(column.listedValues(of: tally)) }
        if column.keepsOneValue { return column.keptValue(of: tally).map(Packer.value) ?? .null }
        let extra = tally.header.pointee.extra == 0 ? nil : table.extras[Int(tally.header.pointee.extra) - 1]
        if let failure = extra?.failure { throw failure }
        try extra?.mixture.report(to: aggregator.watch)
        var accumulator = extra?.accumulator ?? Accumulator(aggregate)
        switch aggregate {
        case .sum, .avg, .stddev, .variance, .corr: accumulator.merge(tally.accumulator(of: aggregate))
        case .median, .percentile:
            let samples = UnsafeBufferPointer(
                start: column.samples.start + Int(tally.sums[0]), count: tally.header.pointee.count)
            let places = Int(samples.lazy.map(\.places).max() ?? 0)
            var digits = samples.compactMap { $0.short.digits(atPlaces: places) }
            if extra == nil, digits.count == samples.count {
                return try Accumulator.percentile(aggregator.percent, ofCount: digits.count) {
                    Number(digits.select($0, using: &chance), places: places)
                }
            }
            var unused = ClassMixture()
            for sample in samples { try accumulator.add(sample.short.value, mixture: &unused) }
        case .count, .countDistinct, .min, .max, .first, .last, .list: break
        }
        return try accumulator.result(percent: aggregator.percent)
    }
}

extension [Int] {
    /// The number that would be at that position if they were sorted. It changes their order.
    fileprivate mutating func select(_ position: Int, using chance: inout QuickRandom) -> Int {
        var (low, high) = (0, count - 1)
        while low < high {
            let pivot = self[Int.random(in: low...high, using: &chance)]
            let less = moveToFront(low...high) { $0 < pivot }
            guard position >= less else {
                high = less - 1
                continue
            }
            // Those that equal the pivot are set apart only where nothing else makes headway.
            low = less > low ? less : moveToFront(low...high) { $0 == pivot }
            if position < low { return pivot }
        }
        return self[position]
    }

    /// Returns where the others start. It has no branch on the numbers, which the processor could not foresee.
    @inline(__always)
    private mutating func moveToFront(_ range: ClosedRange<Int>, where test: (Int) -> Bool) -> Int {
        withUnsafeMutableBufferPointer { numbers in
            var end = range.lowerBound
            for index in range {
                let number = numbers[index]
                (numbers[index], numbers[end]) = (numbers[end], number)
                end &+= test(number) ? 1 : 0
            }
            return end
        }
    }
}
