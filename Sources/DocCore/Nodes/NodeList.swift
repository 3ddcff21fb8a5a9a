/// Nodes that a loop can go through without counting a reference to each.
struct NodeList: ~Copyable {
    private let owned: [Node]
    private var unowned: FlatArray<Unmanaged<Node>> = FlatArray()
    /// For each, the slot that is all there is to it where that is filled, or -1.
    private var slots: FlatArray<Int> = FlatArray()

    init(_ nodes: [Node]) {
        owned = nodes
        for node in nodes {
            unowned.append(.passUnretained(node))
            slots.append((node as? FieldsNode)?.unwatchedSlot ?? -1)
        }
    }

    @inline(__always) var count: Int { unowned.count }

    /// Nil unless each is a slot. Valid for as long as the list is held.
    var onlySlots: UnsafeBufferPointer<Int>? {
        let all = UnsafeBufferPointer(start: slots.start, count: slots.count)
        return all.contains(-1) ? nil : all
    }

    @inline(__always)
    private func slot(_ index: Int, of row: borrowing Row) -> RawToken? {
        slots[index] >= 0 ? row.slots?.token(slots[index]) : nil
    }

    @inline(__always)
    func token(_ index: Int, of row: borrowing Row) throws -> RawToken? {
        if let token = slot(index, of: row) { return token }
        return try with(index) { try $0.token(row) }
    }

    @inline(__always)
    func short(_ index: Int, of row: borrowing Row) throws -> ShortDecimal? {
        if let token = slot(index, of: row) { return ShortDecimal(token) }
        return try with(index) { try $0.short(row) }
    }

    @inline(__always)
    func instant(_ index: Int, of row: borrowing Row) throws -> Instant? {
        if let token = slot(index, of: row) { return token.instant }
        return try with(index) { try $0.instant(row) }
    }

    @inline(__always)
    func with<Result>(_ index: Int, _ body: (Node) throws -> Result) rethrows -> Result {
        try unowned[index]._withUnsafeGuaranteedRef(body)
    }
}

extension KeyText {
    /// Appends a node's value and a comma. `otherwise` gets that value, if it is not what the text reads as.
    @inline(__always)
    static func append(
        _ index: Int, among nodes: borrowing NodeList, of row: borrowing Row, to output: ByteBuffer,
        otherwise: (Value) -> Void = { _ in }
    ) throws {
        let token = try nodes.token(index, of: row)
        if let token, isOwnKey(token) {
            output.append(token.bytes)
        } else if token == nil, let short = try nodes.with(index, { try $0.computedNumber(row) }), short.places == 0 {
            output.append(spelling: short)
        } else if case let value = try token?.value ?? nodes.with(index, { try $0.evaluate(row) }),
            !append(value, to: output)
        {
            otherwise(value)
        }
        output.append(UInt8.comma)
    }
}
