/// `join`: a copy of each document for each of its matches, with the match under a name.
package final class JoinOperator: Pipe {
    package struct Matching {
        /// Worked out on the document, to be compared with the table's keys.
        package let keys: [Node]
        /// What else has to hold. It is worked out on the copy.
        package let condition: Node?
        /// One for each key.
        let watches: [KindWatch]
        let zeros: ZeroWatch
        /// Worked out on the document, as the bounds of the table's ranges.
        package var limits: [Node] = []
        package var matchesNull: Bool = false
        /// Set where it runs out of its written order: what puts that right, and its position in that order.
        package var reordering: (restorer: JoinOrder, position: Int)?

        package init(keys: [Node], condition: Node?, watches: [KindWatch], zeros: ZeroWatch) {
            self.zeros = zeros
            self.keys = keys
            self.condition = condition
            self.watches = watches
        }
    }

    private let extender: ObjectExtender
    private let keepsUnmatched: Bool
    private let keys: JoinKeys
    private let condition: Node?
    private let limits: [Node]
    private var watches: [KindWatch]
    private var isWatching: Bool
    private let zeros: ZeroWatch
    /// Hears of each match, for as long as `order` is held.
    private let rank: UnsafeMutablePointer<Int>?
    private let order: JoinOrder?
    private var paddedWidths: PaddedWidths = PaddedWidths()
    private let findTable: () throws -> JoinTable
    /// Reading it counts no reference, which all the threads would have to share.
    private var table: Unmanaged<JoinTable>?
    private var heldTable: JoinTable?
    private let monitor: Monitor
    private var turn: Int = 0
    /// Where the table has spilled: its rows and the documents' numbers by hash; and the documents in their order,
    /// each of which its candidates will follow.
    private var spill: (byHash: RecordSorter, byDocument: RecordSorter)?
    private let packer: Packer = Packer()

    package init(
        _ extender: ObjectExtender, keepsUnmatched: Bool, _ matching: Matching, table: @escaping () throws -> JoinTable,
        monitor: Monitor, next: Operator
    ) {
        self.extender = extender
        self.keepsUnmatched = keepsUnmatched
        (keys, condition, watches) = (
            JoinKeys(matching.keys, matchesNull: matching.matchesNull), matching.condition, matching.watches
        )
        isWatching = watches.contains(where: \.isActive)
        (findTable, zeros, limits) = (table, matching.zeros, matching.limits)
        (order, rank) = (
            matching.reordering?.restorer, matching.reordering.map { $0.restorer.ranks.start + $0.position }
        )
        self.monitor = monitor
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        (table, heldTable, spill, packer.pins) = (nil, nil, nil, [])
        try super.start(form)
    }

    @inline(never)
    private func open() throws -> Unmanaged<JoinTable> {
        let found = try findTable()
        if order != nil, found.isSpilled || !found.paddedWidths.isEmpty { throw WrongGuess() }
        spill = found.overflow.map { ($0, RecordSorter(monitor: monitor)) }
        if found.isSpilled { found.overflow = nil }
        (heldTable, table, paddedWidths) = (found, .passUnretained(found), found.paddedWidths)
        return .passUnretained(found)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        let table = try table ?? open()
        try extender.begin(row)
        try keys.read(row)
        if isWatching { try watch() }
        guard spill == nil else { return try setAside(row) }
        var isMatched = false
        let goesOn = try table._withUnsafeGuaranteedRef { table in
            if !limits.isEmpty, let matches = table.candidates(within: try limits.evaluateTentatively(row)) {
                return try matches.allSatisfy {
                    try offer($0, to: row, keys: keys.packed.borrowed, isMatched: &isMatched)
                }
            }
            return try table.forEachCandidate(for: keys) {
                rank?.pointee = table.rank(of: $0)
                return try offer($0, to: row, keys: keys.packed.borrowed, isMatched: &isMatched)
            }
        }
        if rank != nil, !keys.paddedWidths.isEmpty { throw WrongGuess() }
        if !isMatched, hasPaddedKeys {
            try noteMiss(of: keys.packed.borrowed) { near in
                heldTable?.forEachCandidate(for: near) { !JoinKeys.match(near.packed.borrowed, $0.keys) } == false
            }
        }
        return try goesOn && (isMatched || pushUnmatched(row))
    }

    private var hasPaddedKeys: Bool { !paddedWidths.isEmpty || !keys.paddedWidths.isEmpty }

    /// Raises a doubt if the table has keys that differ from these only in leading zeros.
    @inline(never)
    private func noteMiss(of packed: Bytes, tableHas: (JoinKeys) -> Bool) throws {
        let values = JoinKeys.values(packed)
        for index in values.indices {
            try zeros.noteMiss(of: values[index], among: paddedWidths) {
                tableHas(try JoinKeys(values, replacing: index, with: $0))
            }
        }
    }

    @inline(never)
    private func watch() throws {
        for (index, (key, other)) in zip(JoinKeys.values(keys.packed.borrowed), heldTable?.sample ?? []).enumerated()
        where watches[index].isActive {
            try watches[index].note(key, other)
        }
        isWatching = watches.contains(where: \.isActive) && heldTable?.sample.isEmpty == false
    }

    @inline(__always)
    private func offer(_ match: JoinTable.Match, to row: borrowing Row, keys: Bytes, isMatched: inout Bool) throws
        -> Bool
    {
        turn &+= 1
        if turn & 1023 == 0 { try monitor.check() }
        guard JoinKeys.match(keys, match.keys) else { return true }
        return try extender.extending(row, by: match.value) { copy in
            guard try condition?.test(copy) != false else { return true }
            isMatched = true
            return try next.push(copy)
        }
    }

    private func pushUnmatched(_ row: borrowing Row) throws -> Bool {
        try !keepsUnmatched || extender.extending(row, by: nil) { try next.push($0) }
    }

    // MARK: With a table that has spilled

    private func setAside(_ row: borrowing Row) throws -> Bool {
        turn += 1
        try askForCandidates(of: keys)
        if hasPaddedKeys {
            let values = JoinKeys.values(keys.packed.borrowed)
            for index in values.indices {
                for variant in paddedWidths.variants(of: values[index]) {
                    try askForCandidates(of: JoinKeys(values, replacing: index, with: variant))
                }
            }
        }
        try spill?.byDocument.add { key in
            key.append(ordered: turn)
            key.append(ordered: 0)
        } payload: { payload in
            payload.append(plain: UInt32(truncatingIfNeeded: keys.packed.count))
            payload.append(keys.packed.borrowed)
            packer.pack(row, to: payload)
        }
        return true
    }

    private func askForCandidates(of keys: JoinKeys) throws {
        for index in 0..<keys.hashes.count {
            try spill?.byHash.add {
                $0.append(plain: keys.hashes[index])
            } payload: {
                $0.append(ordered: -turn)
            }
        }
    }

    /// Under each hash the table's rows come first, as they were added first.
    private func pair(_ byHash: RecordSorter, into byDocument: RecordSorter) throws {
        let held = ByteBuffer()
        var hash: UInt64?
        try byHash.drain { record in
            if hash != record.rank(at: 0) { held.truncate() }
            hash = record.rank(at: 0)
            let number = record.payload.start.orderedNumber()
            if number > 0 { held.append(record.bytes) }
            var offset = 0
            while number < 0, offset < held.count {
                let match = SortRecord(start: held.start + offset)
                try byDocument.add { key in
                    key.append(ordered: -number)
                    key.append(match.payload.slice(0..<8))
                } payload: {
                    $0.append(match.payload.slice(8..<match.payload.count))
                }
                offset += match.bytes.count
            }
            return true
        }
    }

    package override func finish() throws {
        defer { (table, heldTable, spill, packer.pins) = (nil, nil, nil, []) }
        guard let (byHash, byDocument) = spill else { return try next.finish() }
        try pair(byHash, into: byDocument)
        // The document with its keys, and the keys of its first candidate that has others.
        let (held, otherKeys) = (ByteBuffer(), ByteBuffer())
        var (document, isMatched, isWanted, latest) = (Row.none, true, true, 0)
        func naming(_ body: () throws -> Bool) throws {
            do { isWanted = try body() } catch { throw document.naming(error) }
        }
        func pushMiss() throws -> Bool {
            if otherKeys.count > 0 {
                try noteMiss(of: JoinTable.Match(start: held.start).keys) {
                    JoinKeys.match($0.packed.borrowed, otherKeys.borrowed)
                }
            }
            return try pushUnmatched(document)
        }
        try byDocument.drain { record in
            let position = record.key.start.orderedNumber(at: 8)
            defer { latest = position }
            if position == 0 {
                if !isMatched { try naming(pushMiss) }
                held.truncate()
                otherKeys.truncate()
                held.append(record.payload)
                (document, isMatched) = (Packer.row(at: JoinTable.Match(start: held.start).value), false)
                try extender.begin(document)
            } else if position != latest {
                let (ownKeys, match) = (
                    JoinTable.Match(start: held.start).keys, JoinTable.Match(start: record.payload.start)
                )
                if hasPaddedKeys, otherKeys.count == 0, !JoinKeys.match(ownKeys, match.keys) {
                    otherKeys.append(match.keys)
                }
                try naming { try offer(match, to: document, keys: ownKeys, isMatched: &isMatched) }
            }
            return isWanted
        }
        if isWanted, !isMatched { try naming(pushMiss) }
        withExtendedLifetime((held, otherKeys)) {}
        try next.finish()
    }
}
