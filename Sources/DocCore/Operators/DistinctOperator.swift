/// `distinct` and `duplicates by`. It passes each row on at once, for as long as the different keys fit in memory.
package final class DistinctOperator: Pipe {
    package enum Output: Sendable {
        case values
        case firstDocuments
        case repeats
        /// The same for a key that is a list of several values, which is missing only if they all are.
        case repeatsOfSeveral
    }

    private let key: Node
    private let output: Output
    private let monitor: Monitor
    private let seen: KeyTable = KeyTable()
    private var reservation: Reservation
    private let text: ByteBuffer = ByteBuffer()
    private let packer: Packer = Packer()
    /// From then on: the rows with new keys, by key; and those that are to be passed on, by their order.
    private var spill: (byKey: RecordSorter, chosen: RecordSorter)?
    private var sequence: Int = 0

    package init(_ key: Node, output: Output, monitor: Monitor, next: Operator) {
        self.key = key
        self.output = output
        self.monitor = monitor
        reservation = Reservation(from: monitor.budget)
        super.init(next: next)
    }

    private var wantsFirsts: Bool { output == .values || output == .firstDocuments }

    package override func start(_ form: ResultForm) throws {
        forgetKeys()
        (spill, packer.pins) = (nil, [])
        try super.start(form)
    }

    private func forgetKeys() {
        seen.removeAll()
        reservation.release()
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        let token = try key.token(row)
        let value = try token?.value ?? key.evaluate(row)
        guard wantsFirsts || !(output == .repeats ? value.isNull : value.asList.allSatisfy(\.isNull)) else {
            return true
        }
        text.truncate()
        if let token, KeyText.isOwnKey(token) { text.append(token.bytes) } else { KeyText.append(value, to: text) }
        let hash = seen.hash(of: text.borrowed)
        let isNew = seen.find(text.borrowed, hash: hash) == nil
        guard isNew || !wantsFirsts else { return true }
        if spill != nil {
            try setAside(output == .values ? row.with(value) : row.with(row.value), isNew: isNew, hash: hash)
            return true
        }
        if isNew { try seen.add(text.borrowed, hash: hash) }
        if !reservation.allows(seen.byteCount) {
            spill = (RecordSorter(monitor: monitor), RecordSorter(monitor: monitor))
        }
        guard isNew == wantsFirsts else { return true }
        return output == .values ? try next.push(row.with(value)) : try next.push(row)
    }

    private func setAside(_ row: Row, isNew: Bool, hash: UInt64) throws {
        sequence += 1
        guard isNew else {
            try spill?.chosen.add {
                $0.append(ordered: sequence)
            } payload: {
                packer.pack(row, to: $0)
            }
            return
        }
        try spill?.byKey.add { key in
            key.append(plain: hash)
            key.append(text.borrowed)
        } payload: { payload in
            payload.append(ordered: sequence)
            packer.pack(row, to: payload)
        }
    }

    package override func finish() throws {
        forgetKeys()
        if let (byKey, chosen) = spill {
            text.truncate()
            try byKey.drain { record in
                let (isNew, payload) = (text.borrowed != record.key, record.payload)
                text.truncate()
                text.append(record.key)
                guard isNew == wantsFirsts else { return true }
                try chosen.add {
                    $0.append(payload.slice(0..<8))
                } payload: {
                    $0.append(payload.slice(8..<payload.count))
                }
                return true
            }
            try chosen.drain { try next.pushNamingErrors(Packer.row(at: $0.payload.start)) }
        }
        (spill, packer.pins) = (nil, [])
        try next.finish()
    }
}
