import CDocScan

/// Takes records, and gives them back in the order of their keys; those with equal keys keep their order. Past its
/// share of the memory it writes sorted runs to a temporary file that has no name, and merges those.
///
/// Every operator that spills does so through one or two of these.
package final class RecordSorter {
    /// Records in order, which are valid while the batch is visited.
    package struct Batch {
        fileprivate let entries: UnsafePointer<RadixSort.Entry>
        package let count: Int
        package let byteCount: Int

        /// Sorted records lie all over the memory, so each asks for one that will be read soon.
        @inline(__always)
        package subscript(index: Int) -> SortRecord {
            if index &+ 12 < count {
                let later = entries[index &+ 12].record.start
                dsh_prefetch(later)
                dsh_prefetch(later + 64)
                dsh_prefetch(later + 128)
            }
            return entries[index].record
        }
    }

    private let monitor: Monitor
    private var reservation: Reservation
    private let records: ByteBuffer = ByteBuffer()
    /// Until they are sorted, their addresses are offsets in `records`, which may move.
    private var entries: FlatArray<RadixSort.Entry> = FlatArray()
    private var spool: Spool?
    private var runs: [Range<Int>] = []

    init(monitor: Monitor) {
        self.monitor = monitor
        reservation = Reservation(from: monitor.budget)
    }

    package func removeAll() {
        records.release()
        entries.removeAll()
        reservation.release()
        (spool, runs) = (nil, [])
    }

    @inline(__always)
    package func add(key: (ByteBuffer) throws -> Void, payload: (ByteBuffer) throws -> Void) throws {
        let start = records.count
        try records.appendRecord(key: key, payload: payload)
        try note(recordAt: start)
    }

    @inline(__always)
    package func add(_ record: SortRecord) throws {
        let start = records.count
        records.append(record.bytes)
        try note(recordAt: start)
    }

    @inline(__always)
    private func note(recordAt offset: Int) throws {
        entries.append(RadixSort.Entry(rank: SortRecord(start: records.start + offset).rank(at: 0), address: offset))
        if !reservation.allows(records.count &+ entries.byteCount &* 2) { try writeRun() }
    }

    private func batch() -> Batch {
        let base = Int(bitPattern: records.start)
        for index in 0..<entries.count { entries[index].address &+= base }
        return Batch(entries: entries.start, count: entries.count, byteCount: records.count)
    }

    private func writeRun() throws {
        let (batch, spool) = (batch(), spool ?? Spool(memoryLimit: 256 << 10))
        try RadixSort.sort(entries, monitor: monitor)
        let start = spool.count
        for index in 0..<batch.count {
            try spool.append(batch[index].bytes)
            if index & 0xFFF == 0xFFF { try monitor.check() }
        }
        runs.append(start..<spool.count)
        self.spool = spool
        records.release()
        entries.removeAll()
        reservation.release()
    }

    /// Visits all the records until `visit` gives false, and is empty afterwards.
    func drainBatches(_ visit: (Batch) throws -> Bool) throws {
        defer { removeAll() }
        guard let spool else {
            let batch = batch()
            try RadixSort.sort(entries, monitor: monitor)
            _ = try visit(batch)
            return
        }
        if entries.count > 0 { try writeRun() }
        let merge = try RunMerge(runs, in: spool.finish())
        while let record = merge.first {
            entries.append(RadixSort.Entry(rank: 0, address: records.count))
            records.append(record.bytes)
            try merge.advance()
            guard records.count >= 2 << 20 || merge.first == nil else { continue }
            try monitor.check()
            guard try visit(batch()) else { return }
            records.truncate()
            entries.removeAll()
        }
    }

    package func drain(_ visit: (SortRecord) throws -> Bool) throws {
        try drainBatches { batch in
            for index in 0..<batch.count {
                try monitor.check(atTurn: index)
                guard try visit(batch[index]) else { return false }
            }
            return true
        }
    }
}

/// Reads sorted runs as one.
private final class RunMerge {
    private struct Head: BitwiseCopyable {
        var rank: UInt64
        var record: SortRecord
        let run: Int
    }

    private let content: any ByteContent
    private let blockSize: Int
    private var unread: [Range<Int>]
    private let blocks: [ByteBuffer]
    /// The first record of each run that has any left, as a binary heap.
    private var heads: FlatArray<Head> = FlatArray()
    private var count: Int = 0

    init(_ runs: [Range<Int>], in content: any ByteContent) throws {
        self.content = content
        blockSize = max(4 << 10, min(64 << 10, (8 << 20) / runs.count))
        unread = runs
        blocks = runs.map { _ in ByteBuffer() }
        for run in runs.indices {
            if let record = try record(at: 0, ofRun: run) {
                heads.append(Head(rank: record.rank(at: 0), record: record, run: run))
            }
        }
        count = heads.count
        for index in (0..<count).reversed() { sink(index) }
    }

    /// Valid until `advance`.
    var first: SortRecord? { count > 0 ? heads[0].record : nil }

    func advance() throws {
        let (run, done) = (heads[0].run, heads[0].record.bytes)
        if let record = try record(at: done.start + done.count - BytePointer(blocks[run].start), ofRun: run) {
            (heads[0].rank, heads[0].record) = (record.rank(at: 0), record)
        } else {
            count -= 1
            heads[0] = heads[count]
        }
        sink(0)
    }

    private func record(at start: Int, ofRun run: Int) throws -> SortRecord? {
        let block = blocks[run]
        var offset = start
        while true {
            let (record, held) = (SortRecord(start: block.start + offset), block.count - offset)
            let size = held < SortRecord.headerSize ? SortRecord.headerSize : record.bytes.count
            guard held < size else { return record }
            guard !unread[run].isEmpty else { return nil }
            block.start.update(from: block.start + offset, count: held)
            block.truncate(to: held)
            let part = unread[run].prefix(max(blockSize, size - held))
            try block.append(part, of: content)
            (unread[run], offset) = (unread[run].dropFirst(part.count), 0)
        }
    }

    private func precedes(_ left: Int, _ right: Int) -> Bool {
        guard heads[left].rank == heads[right].rank else { return heads[left].rank < heads[right].rank }
        let order = heads[left].record.compare(to: heads[right].record, from: 8)
        return order != 0 ? order < 0 : heads[left].run < heads[right].run
    }

    private func sink(_ start: Int) {
        var parent = start
        while case var child = parent * 2 + 1, child < count {
            if child + 1 < count, precedes(child + 1, child) { child += 1 }
            guard precedes(child, parent) else { return }
            (heads[parent], heads[child], parent) = (heads[child], heads[parent], child)
        }
    }
}

extension ByteBuffer {
    /// As a key: numbers that are not negative sort by their value.
    @inline(__always)
    package func append(ordered number: Int) { append(plain: number.bigEndian) }
}

extension BytePointer {
    @inline(__always)
    func orderedNumber(at offset: Int = 0) -> Int {
        Int(bigEndian: UnsafeRawPointer(self + offset).loadUnaligned(as: Int.self))
    }
}
