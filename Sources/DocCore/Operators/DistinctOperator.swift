/// `distinct` and `duplicates by`. It passes each row on at once, for as long as the different keys fit in memory.
/// The workers spell the keys, and whoever merges looks them up.
package final class DistinctOperator: Pipe, Relaying {
    package enum Output: Sendable {
        case values
        case firstDocuments
        case repeats
        /// The same for a key that is a list of several values, which is missing only if they all are.
        case repeatsOfSeveral
    }

    private final class Batch {
        let rows: [Row]
        let keys: ByteBuffer

        init(rows: [Row], keys: ByteBuffer) { (self.rows, self.keys) = (rows, keys) }
    }

    /// A worker drops the repeats of this many of a chunk's keys, which is all of them where there are few.
    private static var workerKeyLimit: Int { 100 }

    let relayed: RelayedRows = RelayedRows()
    /// On a worker, those of the relayed rows.
    private var relayedKeys: ByteBuffer?
    private let key: Node
    /// Where the key is made of several fields, those. They spell it without its value.
    private let fields: NodeList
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
        let parts = (key as? ContainerNode)?.parts ?? []
        fields = NodeList(parts.count > 1 && parts.allSatisfy { $0 is FieldsNode } ? parts : [])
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
        var known: Value?
        text.truncate()
        if fields.count > 0 {
            for index in 0..<fields.count { try KeyText.append(index, among: fields, of: row, to: text) }
            if output == .repeatsOfSeveral, try isMissing(in: row) { return true }
        } else {
            let token = try key.token(row)
            let value = try token?.value ?? key.evaluate(row)
            guard wantsFirsts || !(output == .repeats ? value.isNull : value.asList.allSatisfy(\.isNull)) else {
                return true
            }
            if let token, KeyText.isOwnKey(token) { text.append(token.bytes) } else { KeyText.append(value, to: text) }
            known = value
        }
        func value() throws -> Value { try known ?? key.token(row)?.value ?? key.evaluate(row) }
        guard let relayedKeys else {
            guard try takes(text.borrowed, hash: seen.hash(of: text.borrowed), of: row, value: try value()) else {
                return true
            }
            return output == .values ? try next.push(row.with(try value())) : try next.push(row)
        }
        if wantsFirsts {
            let hash = seen.hash(of: text.borrowed)
            guard seen.find(text.borrowed, hash: hash) == nil else { return true }
            if seen.count < Self.workerKeyLimit { try seen.add(text.borrowed, hash: hash) }
        }
        relayedKeys.appendKey(text.borrowed)
        if output == .values { relayed.add(row.with(try value())) } else { relayed.add(row) }
        return true
    }

    private func isMissing(in row: borrowing Row) throws -> Bool {
        for index in 0..<fields.count where try !fields.with(index, { try $0.evaluate(row) }).isNull { return false }
        return true
    }

    /// Notes a row's key, and tells whether the row is to be passed on now.
    @inline(__always)
    private func takes(_ key: Bytes, hash: UInt64, of row: borrowing Row, value: @autoclosure () throws -> Value) throws
        -> Bool
    {
        let isNew = seen.find(key, hash: hash) == nil
        guard isNew || !wantsFirsts else { return false }
        if spill != nil {
            try setAside(row.with(output == .values ? value() : row.value), key: key, isNew: isNew, hash: hash)
            return false
        }
        if isNew {
            try seen.add(key, hash: hash)
            if !reservation.allows(seen.byteCount) {
                spill = (RecordSorter(monitor: monitor), RecordSorter(monitor: monitor))
            }
        }
        return isNew == wantsFirsts
    }

    package func beginPartials() { relayedKeys = ByteBuffer() }

    package func takePartial() -> AnyObject {
        seen.removeAll()
        let keys = relayedKeys ?? ByteBuffer()
        relayedKeys = ByteBuffer(capacity: keys.count + keys.count / 8)
        return Batch(rows: relayed.take(), keys: keys)
    }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) throws -> Bool {
        guard let batch = partial as? Batch else { return true }
        var (index, isWanted) = (-1, true)
        try seen.forEachKey(in: batch.keys.borrowed) { key, hash, _ in
            guard isWanted else { return }
            index &+= 1
            var row = batch.rows[index]
            row.place.ordinal += firstOrdinal
            if try takes(key, hash: hash, of: row, value: row.value) { isWanted = try next.pushNamingErrors(row) }
        }
        withExtendedLifetime(batch) {}
        return isWanted
    }

    private func setAside(_ row: Row, key text: Bytes, isNew: Bool, hash: UInt64) throws {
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
            key.append(text)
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
