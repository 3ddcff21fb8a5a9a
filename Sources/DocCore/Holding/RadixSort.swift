import CDocScan
import DocBase

/// A key and a payload, behind their sizes.
package struct SortRecord: BitwiseCopyable {
    static var headerSize: Int { 8 }

    package let start: BytePointer

    @inline(__always) private func size(at offset: Int) -> Int {
        Int(UnsafeRawPointer(start + offset).loadUnaligned(as: UInt32.self))
    }
    @inline(__always) package var key: Bytes { Bytes(borrowing: start + Self.headerSize, count: size(at: 0)) }
    @inline(__always) var payload: Bytes { Bytes(borrowing: start + Self.headerSize + size(at: 0), count: size(at: 4)) }
    @inline(__always) package var bytes: Bytes {
        Bytes(borrowing: start, count: Self.headerSize &+ size(at: 0) &+ size(at: 4))
    }

    /// Eight bytes of the key, as a number that sorts as they do.
    @inline(__always) package func rank(at depth: Int) -> UInt64 { key.maskedWord(at: depth).byteSwapped }

    /// Negative, zero or positive, by the keys from that depth on.
    @inline(__always)
    package func compare(to other: SortRecord, from start: Int = 0) -> Int {
        var depth = start
        while depth < max(key.count, other.key.count) {
            let (own, others) = (rank(at: depth), other.rank(at: depth))
            if own != others { return own < others ? -1 : 1 }
            depth &+= 8
        }
        return 0
    }
}

extension ByteBuffer {
    @inline(__always)
    func appendRecord(key: (ByteBuffer) throws -> Void, payload: (ByteBuffer) throws -> Void) throws {
        let start = count
        append(plain: 0 as UInt64)
        try key(self)
        let middle = count
        try payload(self)
        guard count &- start <= UInt32.max else { throw Diagnostic("one row would take more than 4 GiB") }
        overwrite(at: start, with: UInt32(truncatingIfNeeded: middle &- start &- SortRecord.headerSize))
        overwrite(at: start &+ 4, with: UInt32(truncatingIfNeeded: count &- middle))
    }
}

/// A stable sort of records by their keys, on every core. It splits by the first bits in which the keys differ,
/// and reads a record only for each further eight bytes that they share.
struct RadixSort {
    struct Entry: BitwiseCopyable {
        var rank: UInt64
        var address: Int

        @inline(__always) var record: SortRecord {
            SortRecord(start: BytePointer(bitPattern: address).unsafelyUnwrapped)
        }
    }

    /// Entries whose keys agree before `depth`, and whose ranks are of that depth.
    private struct Piece {
        let start: Int
        let count: Int
        var depth: Int
    }

    private static var smallCount: Int { 24 }

    private let entries: UnsafeMutablePointer<Entry>
    private let spare: UnsafeMutablePointer<Entry>

    static func sort(_ entries: borrowing FlatArray<Entry>, monitor: Monitor) throws {
        let spare = FlatArray<Entry>(capacity: entries.count <= smallCount ? 1 : entries.count)
        let sort = RadixSort(entries: entries.start, spare: spare.start)
        let whole = Piece(start: 0, count: entries.count, depth: 0)
        guard entries.count > smallCount else { return sort.insert(whole) }
        let threads = entries.count < 20_000 ? 1 : WorkerThread.processorCount
        let pieces = sort.split([whole], downTo: entries.count / threads / 8, monitor: monitor)
        // A piece may be of just a few entries, which is not worth a turn of its own.
        let shares = min(pieces.count, threads * 16)
        Scheduler.map(partitions: shares, threads: threads) { share in
            let own = stride(from: share, to: pieces.count, by: shares).map { pieces[$0] }
            _ = sort.split(own, downTo: 0, monitor: monitor)
        }
        _ = consume spare
        try monitor.check()
    }

    /// Returns the pieces of at most that size which are still to be sorted.
    private func split(_ pieces: [Piece], downTo size: Int, monitor: Monitor) -> [Piece] {
        var (waiting, left) = (pieces, [Piece]())
        let ends = FlatArray<Int>(repeating: 0, count: 1 << 11)
        while var piece = waiting.popLast(), !monitor.isCancelled {
            guard piece.count > size else {
                left.append(piece)
                continue
            }
            let part = entries + piece.start
            var differing: UInt64 = 0
            for index in 0..<piece.count { differing |= part[index].rank ^ part[0].rank }
            guard differing != 0 else {
                piece.depth += 8
                if loadRanks(of: piece) { waiting.append(piece) }
                continue
            }
            let bits = min(11, 63 - piece.count.leadingZeroBitCount)
            distribute(piece, bits: bits, shift: max(0, 64 - differing.leadingZeroBitCount - bits), ends: ends.start)
            var start = 0
            for bucket in 0..<1 << bits {
                let smaller = Piece(start: piece.start &+ start, count: ends[bucket] &- start, depth: piece.depth)
                if smaller.count > Self.smallCount {
                    waiting.append(smaller)
                } else if smaller.count > 1 {
                    insert(smaller)
                }
                start = ends[bucket]
            }
        }
        return left
    }

    /// False if all the keys have ended.
    private func loadRanks(of piece: Piece) -> Bool {
        let part = entries + piece.start
        var longest = 0
        for index in 0..<piece.count {
            if index &+ 12 < piece.count { dsh_prefetch(part[index &+ 12].record.start + piece.depth) }
            part[index].rank = part[index].record.rank(at: piece.depth)
            longest = max(longest, part[index].record.key.count)
        }
        return longest > piece.depth
    }

    private func distribute(_ piece: Piece, bits: Int, shift: Int, ends: UnsafeMutablePointer<Int>) {
        let (part, copy, mask) = (entries + piece.start, spare + piece.start, 1 << bits - 1)
        ends.update(repeating: 0, count: mask + 1)
        for index in 0..<piece.count {
            copy[index] = part[index]
            ends[Int(truncatingIfNeeded: part[index].rank &>> UInt64(truncatingIfNeeded: shift)) & mask] &+= 1
        }
        var total = 0
        for bucket in 0...mask { (ends[bucket], total) = (total, total &+ ends[bucket]) }
        for index in 0..<piece.count {
            let bucket = Int(truncatingIfNeeded: copy[index].rank &>> UInt64(truncatingIfNeeded: shift)) & mask
            part[ends[bucket]] = copy[index]
            ends[bucket] &+= 1
        }
    }

    private func insert(_ piece: Piece) {
        let part = entries + piece.start
        for index in stride(from: 1, to: piece.count, by: 1) {
            let entry = part[index]
            var target = index
            while target > 0, case let other = part[target &- 1],
                entry.rank < other.rank
                    || (entry.rank == other.rank && entry.record.compare(to: other.record, from: piece.depth &+ 8) < 0)
            {
                part[target] = other
                target &-= 1
            }
            part[target] = entry
        }
    }
}
