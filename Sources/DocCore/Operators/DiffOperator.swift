/// `diff`: what makes its rows into those of another pipeline. Documents are paired by key, and those without
/// one by position. Where a key is repeated, its documents are paired in their order.
package final class DiffOperator: Pipe {
    private struct Other: BitwiseCopyable {
        let offset: Int
        /// Of its key, if it has one.
        var hash: UInt64?
        /// No earlier document's key has that hash.
        var isFirst: Bool = false
        var isPaired: Bool = false
    }

    private let fill: (Operator) throws -> Void
    private let findKey: () throws -> LookupKey?
    private let monitor: Monitor
    private var keys: [LookupKey] = []
    private var isSingle: Bool = false
    /// The other side's documents, packed.
    private let texts: ByteBuffer = ByteBuffer()
    private let packer: Packer = Packer()
    private var others: FlatArray<Other> = FlatArray()
    /// The positions of those with keys.
    private var chains: HashChains = HashChains()
    /// The position after the latest partner, where the next one mostly is.
    private var expected: Int = 0
    /// The positions of those that have no key.
    private var keyless: ArraySlice<Int> = []
    /// The names of those that are members of a keyed collection.
    private var names: [Bytes?] = []
    private var seenCount: Int = 0
    private var isWanted: Bool = true

    /// `fill` runs the other side. `key` gives that of either side's collection.
    package init(
        to fill: @escaping (Operator) throws -> Void, key: @escaping () throws -> LookupKey?, monitor: Monitor,
        next: Operator
    ) {
        self.fill = fill
        findKey = key
        self.monitor = monitor
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        removeAll()
        let visitor = Visitor { [unowned self] row in
            if let name = row.context?.name {
                names += repeatElement(nil, count: others.count - names.count) + [name.kept()]
            }
            others.append(Other(offset: texts.count))
            packer.pack(row.value, to: texts)
            return true
        }
        try fill(visitor)
        isSingle = form == .single && visitor.form == .single
        keys = try findKey().map { [$0] } ?? [LookupKey(path: ["id"]), LookupKey(path: ["_id"])]
        try hashKeys()
        for position in 0..<others.count {
            try monitor.check(atTurn: position)
            if position + 16 < others.count, let later = others[position + 16].hash { chains.prefetch(later) }
            guard let hash = others[position].hash else {
                keyless.append(position)
                continue
            }
            others[position].isFirst = chains.add(position, under: hash)
        }
        chains.seal()
        try next.start(.list)
    }

    private func removeAll() {
        (names, keyless, packer.pins, expected, seenCount, isWanted) = ([], [], [], 0, 0, true)
        chains = HashChains()
        others.removeAll()
        texts.release()
    }

    private func hashKeys() throws {
        let (count, (size, threads)) = (others.count, monitor.tuning.split(blockSize: 1 << 14))
        let (all, texts) = (others.start, BytePointer(texts.start))
        try Scheduler.map(partitions: (count + size - 1) / size, threads: threads) { partition in
            // Threads that shared the keys would spend their time on counting references.
            let own = keys.map { LookupKey(fields: $0.parts.isEmpty ? [$0.path] : $0.parts) }
            for position in partition * size..<min(count, (partition + 1) * size) {
                let row = Row(
                    Packer.value(at: texts + all[position].offset), place: Place(), context: context(position))
                all[position].hash = key(of: row, by: own).map(Hashing.hash)
            }
            try Meter.charge(size)
        }
    }

    private func context(_ position: Int) -> RowContext? {
        position < names.count ? names[position].map { RowContext(name: $0) } : nil
    }

    private func otherRow(at position: Int) -> Row {
        Row(Packer.value(at: texts.start + others[position].offset), place: Place(), context: context(position))
    }

    private func key(of row: borrowing Row, by keys: [LookupKey]) -> Value? {
        for key in keys where !isSingle {
            if let value = key.value(of: row) ?? key.value(in: row.value) { return value }
        }
        return nil
    }

    /// What stands for the key of a document that has none.
    private func label(at position: Int) -> Value { isSingle ? .null : .integer(position) }

    /// The first unpaired document with that key.
    private func takePartner(by key: Value?) -> Int? {
        guard let key else { return keyless.popFirst() }
        return chains.remove(under: Hashing.hash(key)) { position in
            !others[position].isPaired
                && self.key(of: otherRow(at: position), by: keys).map { Equality.loose.holds($0, key) } == true
        }
    }

    /// Whether the row has the very text of the next document, which is then its partner.
    private func isAsExpected(_ row: borrowing Row) -> Bool {
        guard expected < others.count, others[expected].isFirst, !others[expected].isPaired, names.isEmpty,
            row.context?.name == nil, case .rawObject(let text) = row.value
        else { return false }
        return Packer.token(at: texts.start + others[expected].offset)?.bytes == text
    }

    private func report(_ change: String, key: Value, field: String = "", old: Value?, new: Value?) throws {
        guard isWanted else { return }
        let row = Value(members: [
            "change": Value(change), "key": key, "field": field.isEmpty ? .null : Value(field), "old": old ?? .null,
            "new": new ?? .null,
        ])
        isWanted = try next.push(Row(row))
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        defer { seenCount += 1 }
        guard !isAsExpected(row) else {
            (others[expected].isPaired, expected) = (true, expected + 1)
            return isWanted
        }
        let own = key(of: row, by: keys)
        let key = own ?? label(at: seenCount)
        guard let position = takePartner(by: own) else {
            try report("removed", key: key, old: row.value, new: nil)
            return isWanted
        }
        (others[position].isPaired, expected) = (true, position + 1)
        try otherRow(at: position).value.forEachDifference(from: row.value) {
            try report("changed", key: key, field: $0, old: $1, new: $2)
        }
        return isWanted
    }

    package override func finish() throws {
        defer { removeAll() }
        for position in 0..<others.count where !others[position].isPaired && isWanted {
            try monitor.check()
            let row = otherRow(at: position)
            try report("added", key: key(of: row, by: keys) ?? label(at: position), old: nil, new: row.value)
        }
        try next.finish()
    }
}
