import CDocScan

/// `window`. The workers pack the rows with their keys and operands, and whoever merges numbers the groups. The
/// groups are then worked out, and the rows go on in their order, both on every core.
package final class WindowOperator: BlockingOperator, Mergeable {
    /// Holds the functions' results for the row that is being passed on.
    package final class Cursor {
        struct Result: BitwiseCopyable {
            var short: ShortDecimal?
            var packed: BytePointer?
        }

        fileprivate var results: FlatArray<Result>
        /// Its position among all the rows.
        package let counter: PositionOperator.Counter = PositionOperator.Counter()

        package init(functionCount: Int) {
            results = FlatArray(repeating: Result(), count: functionCount)
        }

        package func node(for function: Int) -> Node { ResultNode(of: function, in: self) }
    }

    private final class ResultNode: Node {
        private let cursor: Cursor
        private let result: UnsafeMutablePointer<Cursor.Result>

        init(of function: Int, in cursor: Cursor) {
            (self.cursor, result) = (cursor, cursor.results.start + function)
        }

        override var isComputedNumber: Bool { result.pointee.short != nil }
        override func token(_ row: borrowing Row) -> RawToken? { result.pointee.packed.flatMap(Packer.token) }
        override func short(_ row: borrowing Row) -> ShortDecimal? {
            result.pointee.short ?? token(row).flatMap { ShortDecimal($0) }
        }
        override func evaluate(_ row: borrowing Row) -> Value {
            result.pointee.short?.value ?? result.pointee.packed.map(Packer.value) ?? .null
        }
    }

    /// Rows in their order. A record is a packed row and then its packed operands.
    final class Rows {
        let records: ByteBuffer = ByteBuffer()
        var starts: FlatArray<Int> = FlatArray()
        /// For each row, one for each function.
        var cells: FlatArray<WindowCell> = FlatArray()
        /// Until the rows are merged: their groups' keys.
        let keys: ByteBuffer = ByteBuffer()
        var pins: [AnyObject] = []

        func record(_ index: Int) -> Bytes {
            Bytes(
                borrowing: records.start + starts[index],
                count: (index &+ 1 < starts.count ? starts[index &+ 1] : records.count) &- starts[index])
        }
    }

    private let keys: NodeList
    private let functions: [WindowFunction]
    private let operands: NodeList
    private let cursor: Cursor
    private let keeper: RowKeeper
    private let packer: Packer = Packer()
    private var isPartial: Bool = false
    private var pending: Rows = Rows()
    private var held: Rows = Rows()
    /// A record's count is that of its group's rows.
    private let groups: KeyTable = KeyTable()
    private var groupNumbers: FlatArray<UInt32> = FlatArray()
    private var reservation: Reservation
    private var spilled: SpilledWindow?

    package init(
        _ functions: [WindowFunction], by keys: [Node], cursor: Cursor, keeper: RowKeeper, monitor: Monitor,
        next: Operator
    ) {
        self.keys = NodeList(keys)
        operands = NodeList(functions.map { $0.operand ?? Node() })
        (self.functions, self.cursor, self.keeper) = (functions, cursor, keeper)
        reservation = Reservation(from: monitor.budget)
        super.init(monitor: monitor, next: next)
    }

    package override func start(_ form: ResultForm) {
        (pending, spilled, packer.pins) = (Rows(), nil, [])
        release()
    }

    private func release() {
        held = Rows()
        groups.removeAll()
        groupNumbers.removeAll()
        reservation.release()
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        let (rows, records, keyText) = (pending, pending.records, pending.keys)
        let start = records.count
        try keyText.appendKey(
            { for index in 0..<keys.count { try KeyText.append(index, among: keys, of: row, to: $0) } }, note: { _ in })
        keeper.pack(row, by: packer, to: records)
        for index in 0..<operands.count {
            let offset = records.count &- start
            var cell: WindowCell
            if let token = try operands.token(index, of: row) {
                Packer.pack(token, to: records)
                cell =
                    ShortDecimal(token).map { WindowCell(.short, digits: $0.digits, places: $0.places) }
                    ?? WindowCell(token.isNull ? .null : .other)
            } else {
                cell = try pack(operand: index, of: row, to: records)
            }
            cell.offset = UInt32(truncatingIfNeeded: offset)
            rows.cells.append(cell)
        }
        rows.starts.append(start)
        if !isPartial, rows.starts.count == 512 { try flush() }
        return true
    }

    private func pack(operand index: Int, of row: borrowing Row, to records: ByteBuffer) throws -> WindowCell {
        if let short = try operands.with(index, { try $0.computedNumber(row) }) {
            Packer.pack(short.value, to: records)
            return WindowCell(.short, digits: short.digits, places: short.places)
        }
        let value = try operands.with(index) { try $0.evaluate(row) }
        packer.pack(value, to: records)
        if case .integer(let integer) = value { return WindowCell(.short, digits: integer) }
        return WindowCell(value.isNull ? .null : .other)
    }

    package func beginPartials() { isPartial = true }

    package func takePartial() -> AnyObject {
        pending.pins = exchange(&packer.pins, with: [])
        return exchange(&pending, with: Rows())
    }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) throws -> Bool {
        try flush()
        if let rows = partial as? Rows { try merge(rows, firstOrdinal: firstOrdinal) }
        return true
    }

    private func flush() throws {
        if pending.starts.count > 0 { try merge(exchange(&pending, with: Rows()), firstOrdinal: 0) }
    }

    private func merge(_ rows: Rows, firstOrdinal: Int) throws {
        packer.pins += rows.pins
        let (held, base) = (held, held.records.count)
        var index = -1
        try groups.forEachKey(in: rows.keys.borrowed) { text, hash, _ in
            index &+= 1
            var ordinal = BytePointer(rows.records.start + rows.starts[index])
            rows.records.overwrite(at: rows.starts[index], with: ordinal.take(Int.self) &+ firstOrdinal)
            if let spilled {
                try spilled.add(
                    key: text, record: rows.record(index), operandsStart: operandsStart(of: index, in: rows))
                return
            }
            let group = groups[try groups.find(text, hash: hash) ?? groups.add(text, hash: hash)]
            group.count &+= 1
            groupNumbers.append(UInt32(truncatingIfNeeded: group.number))
            held.starts.append(base &+ rows.starts[index])
        }
        guard spilled == nil else { return }
        held.records.append(rows.records.borrowed)
        for index in 0..<rows.cells.count { held.cells.append(rows.cells[index]) }
        let size = held.records.count + held.starts.byteCount * 2 + held.cells.byteCount + groups.byteCount
        guard !reservation.allows(size) || held.starts.count > UInt32.max / 2 else { return }
        let spill = SpilledWindow(functions, monitor: monitor)
        for index in 0..<held.starts.count {
            try spill.add(
                key: groups.key(of: groups[Int(groupNumbers[index])]), record: held.record(index),
                operandsStart: operandsStart(of: index, in: held))
        }
        spilled = spill
        release()
    }

    private func operandsStart(of index: Int, in rows: Rows) -> Int {
        operands.count == 0 ? rows.record(index).count : Int(rows.cells[index &* operands.count].offset)
    }

    @inline(__always)
    private func pass(rowAt start: BytePointer, position: Int, onWorker: Bool) throws -> Bool {
        cursor.counter.position = position
        let row = Packer.row(at: start)
        guard row.value.isNull else { return try next.pushNamingErrors(row) }
        try requireOrder(onWorker: onWorker)
        return try next.pushNamingErrors(keeper.restore(row))
    }

    package override func finish() throws {
        defer { start(.list) }
        try flush()
        if let spilled {
            try next.start(.list)
            try spilled.drain { row, position, results in
                var packed = results
                for index in 0..<operands.count {
                    cursor.results[index] = Cursor.Result(packed: packed)
                    _ = Packer.takeValue(&packed)
                }
                return try pass(rowAt: row, position: position, onWorker: false)
            }
            return try next.finish()
        }
        let results = try WindowPartitions(of: held, in: groups, numbered: groupNumbers).workOut(
            functions, monitor: monitor)
        defer { withExtendedLifetime(results) {} }
        let (cells, starts, records, width) = (
            held.cells.start, held.starts.start, BytePointer(held.records.start), operands.count
        )
        let others = results.map { BytePointer($0.values.start) }
        try next.start(.list)
        _ = try emit(count: held.starts.count, rowSize: 64) { positions, pipe in
            let window = unsafeDowncast(pipe, to: WindowOperator.self)
            let (own, onWorker) = (window.cursor.results.start, window !== self)
            for position in positions {
                for column in 0..<width {
                    if position &+ 12 < positions.upperBound,
                        case let later = cells[(position &+ 12) &* width &+ column],
                        later.kind == .operand
                    {
                        // The operand may reach into the next line of the cache.
                        dsh_prefetch(records + later.digits)
                        dsh_prefetch(records + later.digits + 24)
                    }
                    let cell = cells[position &* width &+ column]
                    own[column] = Cursor.Result(
                        short: cell.kind == .short ? cell.short : nil,
                        packed: cell.kind == .operand
                            ? records + cell.digits
                            : cell.kind == .result ? others[Int(cell.offset)] + cell.digits : nil)
                }
                guard try window.pass(rowAt: records + starts[position], position: position, onWorker: onWorker) else {
                    return false
                }
            }
            return true
        }
        try next.finish()
    }
}
