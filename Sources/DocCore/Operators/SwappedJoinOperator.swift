import DocBase

/// A `join` that holds its documents, and has the other side run past them. Its results come in that side's order, and
/// the ordinal of each tells where its document stood. Wherever that could change an answer or a doubt, it throws `WrongGuess`.
package final class SwappedJoinOperator: Pipe {
    package struct OtherSide {
        let keys: [Node]
        let copier: FieldCopier?
        let run: (Operator) throws -> Void

        package init(keys: [Node], copier: FieldCopier?, run: @escaping (Operator) throws -> Void) {
            (self.keys, self.copier, self.run) = (keys, copier, run)
        }
    }

    private let extender: ObjectExtender
    private let condition: Node?
    private var watches: [KindWatch]
    private let table: JoinTable
    private let byteLimit: Int
    private let other: OtherSide
    private let otherKeys: JoinKeys
    private let slotFields: () -> [SlotField]
    private let packer: Packer = Packer()
    private let match: ByteBuffer = ByteBuffer()
    private let monitor: Monitor
    private var hasDocuments: Bool = false

    /// `copier` cuts the documents down, and `slotFields` are those of their scan. It holds no more than `byteLimit`.
    package init(
        _ extender: ObjectExtender, _ matching: JoinOperator.Matching, copier: FieldCopier?,
        slotFields: @escaping () -> [SlotField], other: OtherSide, byteLimit: Int, monitor: Monitor, next: Operator
    ) {
        (self.extender, condition, watches) = (extender, matching.condition, matching.watches)
        table = JoinTable(
            keys: matching.keys, matchesNull: false, ranges: [], copier: copier, maySpill: true, monitor: monitor)
        (self.other, otherKeys, self.slotFields) = (other, JoinKeys(other.keys), slotFields)
        (self.byteLimit, self.monitor) = (min(byteLimit, ArrivalRankNode.ordinalLimit * 8), monitor)
        super.init(next: next)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        try extender.begin(row)
        try table.add(row)
        guard !table.isSpilled, table.byteCount < byteLimit, table.paddedWidths.isEmpty else { throw WrongGuess() }
        hasDocuments = true
        return true
    }

    package override func finish() throws {
        guard hasDocuments else { return try next.finish() }
        try table.seal()
        let reader = SlotReader(slotFields())
        try other.run(Visitor { [unowned self] in try probe(with: $0, reader: reader) })
        try next.finish()
    }

    private func probe(with row: borrowing Row, reader: SlotReader) throws -> Bool {
        let (keys, table, match) = (otherKeys, table, match)
        try keys.read(row)
        guard keys.paddedWidths.isEmpty else { throw WrongGuess() }
        if !watches.isEmpty, keys.hashes.count > 0 { try requireSameKinds() }
        match.truncate()
        return try table.forEachCandidate(for: keys) { held in
            guard JoinKeys.match(held.keys, keys.packed.borrowed) else { return true }
            try Meter.charge()
            if match.count == 0 { pack(row) }
            let value = Packer.value(at: held.value)
            let document = Row(value, slots: reader.slots(of: value), place: Place(ordinal: table.rank(of: held)))
            try extender.begin(document)
            return try extender.extending(document, by: match.start) { copy in
                try condition?.test(copy) == false || next.push(copy)
            }
        }
    }

    private func pack(_ row: borrowing Row) {
        if let part = other.copier?.copy(row) { return Packer.pack(RawToken(part), to: match) }
        packer.pins = []
        packer.pack(row.value, to: match)
    }

    /// The first keys of each side are the ones that the written join would compare first.
    private func requireSameKinds() throws {
        for (index, (key, other)) in zip(table.sample, JoinKeys.values(otherKeys.packed.borrowed)).enumerated() {
            try watches[index].note(key, other)
        }
        guard !watches.contains(where: \.isActive) else { throw WrongGuess() }
        watches = []
    }
}

/// Numbers the results of a `SwappedJoinOperator` so that they would sort into the written order. The results of one
/// document keep that order among themselves.
package final class ArrivalRankNode: Node {
    fileprivate static var ordinalLimit: Int { 1 << 27 }

    private var arrivals: Int = 0

    package override init() {}

    override var isComputedNumber: Bool { true }

    package override func short(_ row: borrowing Row) throws -> ShortDecimal? {
        arrivals &+= 1
        guard arrivals < 1 << 36 else { throw WrongGuess() }
        return ShortDecimal(digits: row.place.ordinal &<< 36 | arrivals, places: 0)
    }
}
