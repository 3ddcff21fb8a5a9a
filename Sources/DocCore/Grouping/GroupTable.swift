/// The groups of one partition, in order of first appearance. One thread at a time adds to it; once it is sealed, any may read it.
package final class GroupTable {
    /// What a tally cannot hold.
    final class Extra {
        var accumulator: Accumulator
        /// For an aggregator that gathers, whose doubts and errors are the group's own.
        var mixture: ClassMixture = ClassMixture()
        var failure: (any Error)?

        init(_ aggregate: Aggregate) {
            accumulator = Accumulator(aggregate)
        }
    }

    /// One aggregator's part of the table.
    package final class Column {
        package struct Sample: BitwiseCopyable {
            package let digits: Int
            package let group: UInt32
            package let places: Int8

            package var short: ShortDecimal { ShortDecimal(digits: digits, places: Int(places)) }
        }

        package let aggregate: Aggregate
        package let gathers: Bool
        /// Of its tally in a record's state, and of its first operand in an entry.
        package let offset: Int
        package let operand: Int
        /// For `median` and `percentile`. Sealing puts each group's together, and their start in its tally's sum.
        package var samples: FlatArray<Sample> = FlatArray()
        /// For `count(distinct …)`: a group's number, and then a value's key text.
        let different: KeyTable = KeyTable()
        /// For `list`: packed values, each after a link to the one before it in its group. A link is an offset plus one,
        /// and a tally's count is the link to its last. For `first` and `last`, it links to one value, after the room that has.
        let listed: ByteBuffer = ByteBuffer()
        var mixture: ClassMixture = ClassMixture()

        package init(_ aggregator: Aggregator, offset: Int, operand: Int) {
            (aggregate, gathers, self.offset, self.operand) = (
                aggregator.aggregate, aggregator.gathers, offset, operand
            )
        }

        /// They borrow from the column.
        func listedValues(of tally: Tally) -> [Value] {
            var (values, link) = ([Value](), tally.header.pointee.count)
            while link != 0 {
                var position = BytePointer(listed.start + (link &- 1))
                link = position.take(Int.self)
                values.append(Packer.value(at: position))
            }
            values.reverse()
            return values
        }

        /// Whether it keeps one value for each group among the listed ones.
        var keepsOneValue: Bool { (aggregate == .first || aggregate == .last) && !gathers }

        /// The packed value that a group keeps.
        func keptValue(of tally: Tally) -> BytePointer? {
            tally.header.pointee.count == 0 ? nil : BytePointer(listed.start + (tally.header.pointee.count &+ 7))
        }

        /// Replaces that. A value that outgrows its room gets twice as much, so that little is left unused.
        @inline(__always)
        fileprivate func keep(_ packed: Bytes, in tally: Tally) {
            let link = tally.header.pointee.count
            let room = link == 0 ? 0 : UnsafeRawPointer(listed.start + (link &- 1)).loadUnaligned(as: Int.self)
            guard packed.count > room else {
                return (listed.start + (link &+ 7)).update(from: packed.start, count: packed.count)
            }
            let size = max(packed.count, room &* 2)
            tally.header.pointee.count = listed.count &+ 1
            listed.append(plain: size)
            listed.append(packed)
            listed.append(0, times: size &- packed.count)
        }

        var holdsValues: Bool { [.median, .percentile, .countDistinct, .list].contains(aggregate) }
    }

    package let groups: KeyTable
    package let columns: [Column]
    private(set) var extras: [Extra] = []
    let stateSize: Int
    /// Set where the rows do not come in their order. It throws `WrongGuess` wherever that might show in a result.
    var isOutOfOrder: Bool = false
    private var heldBytes: Int = 0
    private var arena: ByteArena = ByteArena()
    /// An entry's turn is its position among those of all the partitions.
    private var found: FlatArray<(entry: GroupEntry, group: KeyTable.Position, turn: Int)> = FlatArray()
    /// Of each group's first entry, unless this is the only partition.
    private(set) var firstTurns: FlatArray<Int> = FlatArray()
    private let scratch: ByteBuffer = ByteBuffer()

    init(_ aggregators: [Aggregator]) {
        var (offset, operand) = (0, 0)
        columns = aggregators.map { aggregator in
            defer {
                (offset, operand) = (
                    offset + 16 * (1 + Tally.sumCount(of: aggregator.aggregate)),
                    operand + max(1, aggregator.pair.count)
                )
            }
            return Column(aggregator, offset: offset, operand: operand)
        }
        (stateSize, groups) = (offset, KeyTable(stateSize: offset))
    }

    package var byteCount: Int {
        columns.reduce(groups.byteCount + firstTurns.byteCount * 2 + extras.count * 400 + heldBytes) {
            $0 + $1.samples.byteCount * 2 + $1.different.byteCount + $1.listed.count
        }
    }

    package func removeAll() {
        groups.removeAll()
        firstTurns.removeAll()
        (extras, heldBytes) = ([], 0)
        for column in columns {
            column.samples.removeAll()
            column.different.removeAll()
            column.listed.release()
        }
    }

    /// `firstTurn` is that of the batch's first entry, where there are other partitions. Without `startsGroups`, it
    /// passes over the entries whose groups are not here yet.
    func add(_ entries: GroupBatch.Share, firstTurn: Int? = nil, startsGroups: Bool = true) throws {
        let (groups, count, prefetches) = (groups, entries.count, groups.outgrowsCache)
        if prefetches {
            for index in 0..<min(count, 24) { groups.prefetchCell(entries[index].header.hash) }
        }
        found.removeAll()
        for index in 0..<count {
            if prefetches, index &+ 24 < count {
                groups.prefetchCell(entries[index &+ 24].header.hash)
                groups.prefetchRecord(entries[index &+ 12].header.hash)
            }
            let (entry, turn) = (entries[index], (firstTurn ?? 0) &+ entries.position(index))
            var position = groups.find(entry.key, hash: entry.header.hash)
            if position == nil, startsGroups {
                position = try groups.add(entry.key, hash: entry.header.hash, attaching: entry.spellings)
                if firstTurn != nil { firstTurns.append(turn) }
            }
            if let position { found.append((entry, position, turn)) }
        }
        // Apart from the lookups, which would otherwise each wait for the store before them.
        for index in 0..<found.count { groups[found[index].group].count &+= Int(found[index].entry.header.weight) }
        if isOutOfOrder { try requireSameSpellings() }
        for column in columns { try add(to: column) }
    }

    private func requireSameSpellings() throws {
        for index in 0..<found.count
        where found[index].entry.spellings
            != GroupEntry.spellings(at: groups.attachment(of: groups[found[index].group]))
        {
            throw WrongGuess()
        }
    }

    /// `quick` gives false where the group's accumulator has to take the operand.
    @inline(__always)
    private func forEachOperand(
        of column: Column, quick: (GroupEntry.Operand, Tally, GroupEntry, _ group: Int) throws -> Bool
    ) throws {
        let (offset, operandIndex) = (column.offset, column.operand)
        let isExtreme = column.aggregate == .min || column.aggregate == .max
        for index in 0..<found.count {
            let (entry, record) = (found[index].entry, groups[found[index].group])
            let (operand, tally) = (entry[operandIndex], Tally(at: record.state + offset))
            if isExtreme { column.mixture.turn = found[index].turn }
            guard operand.form != .absent, try !quick(operand, tally, entry, record.number) else { continue }
            try addSlowly(entry, to: tally, in: column)
        }
    }

    private func add(to column: Column) throws {
        switch column.aggregate {
        case .count:
            try forEachOperand(of: column) { operand, tally, _, _ in
                tally.header.pointee.count &+= operand.digits
                return true
            }
        case .sum, .avg:
            try forEachOperand(of: column) { operand, tally, _, _ in operand.isShort && tally.addToSum(operand.short) }
        case .stddev, .variance:
            try forEachOperand(of: column) { operand, tally, _, _ in
                operand.isShort && tally.addToMoments(operand.short, nil)
            }
        case .corr:
            try forEachOperand(of: column) { operand, tally, entry, _ in
                let other = entry[column.operand &+ 1]
                return other.form == .absent
                    || (operand.isShort && other.isShort && tally.addToMoments(operand.short, other.short))
            }
        case .min, .max: try addExtremes(to: column, sign: column.aggregate == .min ? -1 : 1)
        case .median, .percentile:
            try forEachOperand(of: column) { operand, tally, _, group in
                guard operand.isShort else { return false }
                column.samples.append(
                    Column.Sample(
                        digits: operand.digits, group: UInt32(truncatingIfNeeded: group), places: operand.places))
                tally.header.pointee.count &+= 1
                return true
            }
        case .countDistinct: try addDifferentValues(to: column)
        case .first where column.keepsOneValue, .last where column.keepsOneValue:
            let isLast = column.aggregate == .last
            try forEachOperand(of: column) { operand, tally, entry, _ in
                guard !isOutOfOrder else { throw WrongGuess() }
                if isLast || tally.header.pointee.count == 0 {
                    column.keep(Packer.bytes(at: entry.start + Int(operand.offset)), in: tally)
                }
                return true
            }
        case .first: try forEachOperand(of: column) { _, tally, _, _ in tally.header.pointee.extra != 0 }
        case .last: try forEachOperand(of: column) { _, _, _, _ in false }
        case .list:
            let listed = column.listed
            try forEachOperand(of: column) { operand, tally, entry, _ in
                let link = listed.count &+ 1
                listed.append(plain: tally.header.pointee.count)
                listed.append(Packer.bytes(at: entry.start + Int(operand.offset)))
                tally.header.pointee.count = link
                return true
            }
        }
    }

    private func addDifferentValues(to column: Column) throws {
        let (keys, different) = (scratch, column.different)
        keys.truncate()
        try forEachOperand(of: column) { operand, tally, entry, group in
            var position = entry.start + Int(operand.offset)
            while case let key = position.takeCounted(), !key.isEmpty {
                keys.appendKey {
                    $0.append(plain: UInt32(truncatingIfNeeded: group))
                    $0.append(key)
                } note: {
                    $0.append(plain: tally.header)
                }
            }
            return true
        }
        try different.forEachKey(in: keys.borrowed) { key, hash, note in
            guard different.find(key, hash: hash) == nil else { return }
            try different.add(key, hash: hash)
            var header = note.start
            header.take(UnsafeMutablePointer<Tally.Header>.self).pointee.count &+= 1
        }
    }

    /// Once a group has an accumulator, that takes all its values, and the tally keeps the best one's sort key.
    private func addExtremes(to column: Column, sign: Int) throws {
        try forEachOperand(of: column) { operand, tally, _, _ in
            guard tally.header.pointee.extra == 0 else {
                guard operand.form == .packed, tally.header.pointee.otherPlaces == operand.places &+ 1 else {
                    return false
                }
                let (rank, best) = (
                    UInt64(truncatingIfNeeded: operand.digits), UInt64(truncatingIfNeeded: tally.sums[0])
                )
                return sign < 0 ? rank > best : rank < best
            }
            guard operand.isShort else { return false }
            if isOutOfOrder, tally.isTied(with: operand.short, isSpelled: operand.form == .spelled) {
                throw WrongGuess()
            }
            column.mixture.note(operand.form == .spelled ? operand.short.spelled : operand.short.value, class: .number)
            tally.offer(operand.short, isSpelled: operand.form == .spelled, sign: sign)
            return true
        }
    }

    @inline(never)
    private func addSlowly(_ entry: GroupEntry, to tally: Tally, in column: Column) throws {
        guard !isOutOfOrder else { throw WrongGuess() }
        let (operand, isExtreme) = (entry[column.operand], column.aggregate == .min || column.aggregate == .max)
        var values = [operand.form == .spelled ? operand.short.spelled : entry.value(of: operand)]
        if column.aggregate == .corr { values = [.list(values + [entry.value(of: entry[column.operand + 1])])] }
        if column.gathers { values = values[0].asList }
        if column.aggregate == .median || column.aggregate == .percentile {
            values = values.map(arena.keep)
            heldBytes +=
                Int(entry.header.size) + (values.first?.isSpelledExactly == false ? 4 * Int(entry.header.size) : 0)
        }
        if tally.header.pointee.extra == 0 {
            extras.append(Extra(column.aggregate))
            tally.header.pointee.extra = UInt32(extras.count)
            if isExtreme, tally.header.pointee.count > 0 {
                values.insert(tally.header.pointee.isSpelled ? tally.first.spelled : tally.first.value, at: 0)
            }
        }
        let extra = extras[Int(tally.header.pointee.extra) - 1]
        for value in values where extra.failure == nil {
            guard column.gathers else {
                try extra.accumulator.add(value, mixture: &column.mixture)
                continue
            }
            do { try extra.accumulator.add(value, mixture: &extra.mixture) } catch { extra.failure = error }
        }
        guard isExtreme, case let key = extra.accumulator.bestKey else { return }
        (tally.sums[0], tally.header.pointee.otherPlaces) = (Int128(key.rank), Int8(key.class.rawValue) + 1)
    }

    /// Makes the results ready to be read.
    package func seal() {
        for column in columns where column.samples.count > 0 {
            var start = 0
            var ends = FlatArray<Int>(capacity: groups.count)
            for group in 0..<groups.count {
                let tally = Tally(at: groups[group].state + column.offset)
                tally.sums[0] = Int128(start)
                ends.append(start)
                start += tally.header.pointee.count
            }
            var sorted = FlatArray(repeating: column.samples[0], count: column.samples.count)
            for index in 0..<column.samples.count {
                let sample = column.samples[index]
                sorted[ends[Int(sample.group)]] = sample
                ends[Int(sample.group)] &+= 1
            }
            swap(&column.samples, &sorted)
        }
    }

    // MARK: Spilling

    /// Hands over, and forgets, the values that grow with the rows. Those of one group and column keep their order.
    func drainValues(_ visit: (_ group: Int, _ column: Int, Value) throws -> Void) throws {
        for (index, column) in columns.enumerated() where column.holdsValues {
            for sample in 0..<column.samples.count {
                try visit(Int(column.samples[sample].group), index, column.samples[sample].short.value)
            }
            for number in 0..<column.different.count {
                let key = column.different.key(of: column.different[number])
                var start = key.start
                try visit(Int(start.take(UInt32.self)), index, Value(token: key.slice(4..<key.count)))
            }
            for group in 0..<groups.count {
                let tally = Tally(at: groups[group].state + column.offset)
                if column.aggregate == .list {
                    for value in column.listedValues(of: tally) { try visit(group, index, value) }
                }
                tally.header.pointee.count = 0
            }
            column.samples.removeAll()
            column.different.removeAll()
            column.listed.release()
        }
        heldBytes = 0
    }

    /// Adds one of another table's groups as it stands there.
    func adopt(_ number: Int, from other: GroupTable) throws {
        let source = other.groups[number]
        let (key, first) = (other.groups.key(of: source), other.groups.attachment(of: source))
        let record = groups[try groups.add(key, hash: groups.hash(of: key), attaching: GroupEntry.spellings(at: first))]
        record.count = source.count
        record.state.copyMemory(from: source.state, byteCount: stateSize)
        for (column, old) in zip(columns, other.columns) {
            let tally = Tally(at: record.state + column.offset)
            let header = tally.header
            if column.keepsOneValue, let kept = old.keptValue(of: tally) {
                header.pointee.count = 0
                column.keep(Packer.bytes(at: kept), in: tally)
            }
            guard header.pointee.extra != 0 else { continue }
            let position = Int(header.pointee.extra) - 1
            extras.append(other.extras[position])
            // Its values must go when this table is emptied.
            other.extras[position] = Extra(column.aggregate)
            header.pointee.extra = UInt32(extras.count)
        }
    }
}
