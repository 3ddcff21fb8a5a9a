import CDocScan
import DocBase

/// Finds small records by the hash of their key. Each has a number, a key and a payload, both as JSON text.
///
/// A hit costs two reads of memory that is not in the cache: the cell, and the record.
package final class RecordTable {
    package struct Record {
        fileprivate let header: UnsafePointer<UInt32>

        @inline(__always) package var number: Int { Int(header[0]) }
        @inline(__always) package var key: RawToken {
            RawToken(start: text, count: Int(header[1]), mayHaveEscapes: true)
        }
        @inline(__always) var payload: RawToken {
            RawToken(start: text + Int(header[1]), count: Int(header[2]), mayHaveEscapes: true)
        }
        @inline(__always) private var text: BytePointer {
            UnsafeRawPointer(header + 3).assumingMemoryBound(to: UInt8.self)
        }
    }

    /// Valid until the table changes. Threads that each hold one share no reference count.
    package struct Reader {
        /// Half of a hash above the record's offset in words plus one; zero where free.
        fileprivate let cells: UnsafePointer<UInt64>
        fileprivate let mask: Int
        fileprivate let words: UnsafePointer<UInt32>

        var outgrowsCache: Bool { mask >= 1 << 14 }

        @inline(__always)
        func prefetchCell(_ hash: UInt64) { dsh_prefetch(cells + (Int(truncatingIfNeeded: hash &>> 32) & mask)) }

        /// Starts loading the cells for these hashes, and then the records that they lead to.
        package func prefetch(_ hashes: [UInt64]) {
            for hash in hashes { prefetchCell(hash) }
            for hash in hashes {
                _ = find(hash) { record in
                    dsh_prefetch(record.header)
                    dsh_prefetch(record.header + 14)
                    return true
                }
            }
        }

        /// A record with that hash that passes the test.
        @inline(__always)
        package func find(_ hash: UInt64, where matches: (Record) -> Bool) -> Record? {
            var position = Int(truncatingIfNeeded: hash &>> 32) & mask
            while case let cell = cells[position], cell != 0 {
                if cell &>> 32 == hash &>> 32, case let record = Record(header: words + (Int(cell & 0xFFFF_FFFF) &- 1)),
                    matches(record)
                {
                    return record
                }
                position = (position &+ 1) & mask
            }
            return nil
        }
    }

    private let records: ByteBuffer = ByteBuffer()
    private var cells: FlatArray<UInt64> = FlatArray(repeating: 0, count: 16)
    package private(set) var count: Int = 0

    package var reader: Reader {
        Reader(
            cells: cells.start, mask: cells.count - 1,
            words: UnsafeRawPointer(records.start).assumingMemoryBound(to: UInt32.self))
    }

    /// The record's number is the count of those before it.
    package func add(_ hash: UInt64, key: Bytes, payload: Bytes) throws {
        guard records.count < 15 << 30 else {
            throw Diagnostic("the index of a reference's target would exceed 15 GiB")
        }
        let offset = records.count / 4
        let header = UnsafeMutableRawPointer(records.reserve(12)).assumingMemoryBound(to: UInt32.self)
        (header[0], header[1], header[2]) = (UInt32(count), UInt32(key.count), UInt32(payload.count))
        records.advance(12)
        records.append(key)
        records.append(payload)
        records.append(0, times: -records.count & 3)
        count += 1
        if count * 2 > cells.count {
            var old = FlatArray<UInt64>(repeating: 0, count: cells.count * 2)
            swap(&old, &cells)
            for index in 0..<old.count where old[index] != 0 { place(old[index]) }
        }
        place(hash & ~0xFFFF_FFFF | UInt64(offset + 1))
    }

    private func place(_ cell: UInt64) {
        var position = Int(cell >> 32) & (cells.count - 1)
        while cells[position] != 0 { position = (position + 1) & (cells.count - 1) }
        cells[position] = cell
    }
}
