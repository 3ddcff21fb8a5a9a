import DocBase

/// Makes the entries of rows.
final class GroupEntryWriter {
    private struct Input: BitwiseCopyable {
        let aggregate: Aggregate
        let gathers: Bool
        let aggregator: Int
    }

    let batch: GroupBatch = GroupBatch()
    private let bytes: ByteBuffer
    private let keys: NodeList
    private let operands: NodeList
    private var inputs: FlatArray<Input> = FlatArray()
    private let aggregators: [Aggregator]
    private let packer: Packer = Packer()
    private let spellings: ByteBuffer = ByteBuffer()
    private let hasher: KeyTable = KeyTable()
    private var shortcut: SlotEntries?

    init(keys: [Node], aggregators: [Aggregator]) {
        bytes = batch.bytes
        self.keys = NodeList(keys)
        self.aggregators = aggregators
        operands = NodeList(aggregators.flatMap { $0.pair.isEmpty ? [$0.operand] : $0.pair })
        for (index, aggregator) in aggregators.enumerated() {
            for _ in 0..<max(1, aggregator.pair.count) {
                inputs.append(Input(aggregate: aggregator.aggregate, gathers: aggregator.gathers, aggregator: index))
            }
        }
        if keys.count + aggregators.count > 0, aggregators.allSatisfy(\.aggregate.takesShortNumbers),
            let keys = self.keys.onlySlots, let operands = operands.onlySlots
        {
            shortcut = SlotEntries(keys: keys, operands: operands)
        }
    }

    /// False, with nothing done, unless its entries can be made straight from the slots.
    func add(_ chunk: Chunk) throws -> Bool {
        guard let shortcut else { return false }
        let (bytes, batch, count) = (bytes, batch, chunk.extents.count)
        var index = 0
        while index < count {
            // A run of rows goes through pointers of its own, so that none waits for the sizes that the last has stored.
            let (first, room) = (index, min(count - index, 256))
            let (start, offsets) = (
                bytes.reserve(room * shortcut.largestSize) - bytes.count, batch.offsets.reserve(room)
            )
            var end = bytes.count
            chunk.withSlots { slots in
                while index < first &+ room, let size = shortcut.write(slots(index), at: start + end) {
                    offsets[index &- first] = end
                    (index, end) = (index &+ 1, end &+ size)
                }
            }
            bytes.advance(end - bytes.count)
            batch.offsets.advance(index - first)
            guard index < first + room else { continue }
            try addByNodes(chunk.row(index, ordinal: index))
            index += 1
        }
        return true
    }

    @inline(never)
    private func addByNodes(_ row: borrowing Row) throws {
        try add(row)
    }

    @inline(__always)
    func add(_ row: borrowing Row) throws {
        guard keys.count &+ operands.count > 0 else {
            batch.bareCount &+= 1
            return
        }
        let start = begin()
        for index in 0..<keys.count {
            try KeyText.append(index, among: keys, of: row, to: bytes) { noteSpelling($0, ofKey: index) }
        }
        let keyEnd = bytes.count
        if spellings.count > 0 {
            bytes.append(spellings.borrowed)
            spellings.truncate()
        }
        bytes.append(plain: 0 as UInt16)
        for index in 0..<operands.count {
            let operand = try self.operand(index, of: row, for: inputs[index], entry: start)
            bytes.overwrite(at: start &+ GroupEntry.offset(ofOperand: index), with: operand)
        }
        end(start, keyEnd: keyEnd, weight: 1)
    }

    /// An entry that counts no row, with one value for one aggregator, or with none.
    func add(key: Bytes, holding held: (aggregator: Int, value: Value)?) throws {
        let start = begin()
        bytes.append(key)
        let keyEnd = bytes.count
        bytes.append(plain: 0 as UInt16)
        for index in 0..<inputs.count {
            let value = held.flatMap { $0.aggregator == inputs[index].aggregator ? $0.value : nil }
            let isWrapped = inputs[index].gathers && inputs[index].aggregate == .countDistinct
            let operand = try value.map {
                try self.operand(for: isWrapped ? .list([$0]) : $0, inputs[index], entry: start)
            }
            bytes.overwrite(at: start + GroupEntry.offset(ofOperand: index), with: operand ?? GroupEntry.Operand())
        }
        end(start, keyEnd: keyEnd, weight: 0)
    }

    @inline(__always)
    private func begin() -> Int {
        let (start, size) = (bytes.count, GroupEntry.offset(ofOperand: operands.count))
        _ = bytes.reserve(size)
        bytes.advance(size)
        return start
    }

    @inline(__always)
    private func end(_ start: Int, keyEnd: Int, weight: UInt32) {
        _ = bytes.reserve(8)
        bytes.advance((start &- bytes.count) & 7)
        let keyStart = GroupEntry.offset(ofOperand: operands.count)
        bytes.overwrite(
            at: start,
            with: GroupEntry.Header(
                size: UInt32(truncatingIfNeeded: bytes.count &- start), keyStart: UInt32(truncatingIfNeeded: keyStart),
                keyCount: UInt32(truncatingIfNeeded: keyEnd &- start &- keyStart), weight: weight))
        batch.offsets.append(start)
    }

    /// Completes the batch. Hashing comes this late because bytes that have just been written are slow to read back.
    func seal() {
        for index in 0..<batch.offsets.count {
            bytes.overwrite(at: batch.offsets[index], with: hasher.hash(of: batch[index].key))
        }
        (batch.pins, packer.pins) = (packer.pins, [])
    }

    func removeAll() {
        batch.removeAll()
        spellings.truncate()
    }

    @inline(never)
    private func noteSpelling(_ value: Value, ofKey index: Int) {
        spellings.append(plain: UInt16(truncatingIfNeeded: index + 1))
        packer.pack(value, to: spellings)
    }

    @inline(__always)
    private func operand(_ index: Int, of row: borrowing Row, for input: Input, entry: Int) throws -> GroupEntry.Operand
    {
        let token = try operands.token(index, of: row)
        if input.aggregate.takesShortNumbers,
            let short = try token.map({ ShortDecimal($0) }) ?? operands.with(index, { try $0.computedNumber(row) })
        {
            return GroupEntry.Operand(
                digits: short.digits, places: Int8(truncatingIfNeeded: short.places),
                form: token == nil ? .computed : .spelled)
        }
        return try operands.with(index) { try slowOperand($0, token: token, of: row, for: input, entry: entry) }
    }

    @inline(never)
    private func slowOperand(_ node: Node, token: RawToken?, of row: borrowing Row, for input: Input, entry: Int) throws
        -> GroupEntry.Operand
    {
        if let token, input.aggregate == .countDistinct, KeyText.isOwnKey(token) {
            defer {
                bytes.append(plain: UInt32(truncatingIfNeeded: token.count))
                bytes.append(token.bytes)
                bytes.append(plain: 0 as UInt32)
            }
            return GroupEntry.Operand(offset: UInt32(truncatingIfNeeded: bytes.count - entry), form: .keys)
        }
        let path = input.gathers && token == nil ? node as? PathNode : nil
        guard let value = try token?.value ?? (path == nil ? node.evaluate(row) : path?.find(row))
        else {
            return GroupEntry.Operand()
        }
        if input.aggregate.takesShortNumbers, let operand = GroupEntry.Operand(short: value) { return operand }
        return try operand(for: value, input, entry: entry)
    }

    private func operand(for value: Value, _ input: Input, entry: Int) throws -> GroupEntry.Operand {
        var operand = GroupEntry.Operand(offset: UInt32(truncatingIfNeeded: bytes.count - entry), form: .packed)
        switch input.aggregate {
        case .count:
            let count = input.gathers ? value.elements?.count ?? 1 : Accumulator.isCounted(value) ? 1 : 0
            return GroupEntry.Operand(digits: count, form: .computed)
        case .countDistinct:
            for element in input.gathers ? value.elements ?? [value] : value.unwrapped.isNull ? [] : [value] {
                let start = bytes.count
                bytes.append(plain: 0 as UInt32)
                KeyText.append(element, to: bytes)
                bytes.overwrite(at: start, with: UInt32(truncatingIfNeeded: bytes.count - start - 4))
            }
            bytes.append(plain: 0 as UInt32)
            operand.form = .keys
            return operand
        case .first, .last, .list: break
        case .min, .max:
            guard !value.isNull else { return GroupEntry.Operand() }
            let key = SortKey(value)
            (operand.digits, operand.places) = (Int(truncatingIfNeeded: key.rank), Int8(key.class.rawValue))
        case .sum, .avg, .median, .stddev, .variance, .percentile, .corr:
            guard !value.isNull else { return GroupEntry.Operand() }
            if case .integer(let integer) = value { return GroupEntry.Operand(digits: integer, form: .computed) }
            guard !input.gathers else { break }
            // Checked here, while the document can still be named.
            _ = try placing(aggregators[input.aggregator].watch.span) {
                try Accumulator.number(value, for: input.aggregate)
            }
        }
        packer.pack(value, to: bytes)
        return operand
    }
}

extension GroupEntry.Operand {
    /// Nil unless the value is a short number that has a spelling or a fraction.
    fileprivate init?(short value: Value) {
        switch value {
        case .number(let text):
            guard let short = withExtendedLifetime(text, { ShortDecimal(RawToken($0)) }) else { return nil }
            self.init(digits: short.digits, places: Int8(truncatingIfNeeded: short.places), form: .spelled)
        case .decimal(let number):
            guard number.isExact, (-18..<0).contains(number.exponent), let digits = number.shortDigits else {
                return nil
            }
            self.init(digits: digits, places: Int8(-number.exponent), form: .computed)
        default: return nil
        }
    }
}

extension Aggregate {
    @inline(__always)
    fileprivate var takesShortNumbers: Bool {
        switch self {
        case .sum, .avg, .median, .min, .max, .stddev, .variance, .percentile, .corr: true
        case .count, .countDistinct, .first, .last, .list: false
        }
    }
}
