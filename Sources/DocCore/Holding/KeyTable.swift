import CDocScan
import DocBase

/// Different byte strings, numbered in order of first appearance, each with some bytes of state beside it.
///
/// A hit costs two reads of memory that is not in the cache: the cell, and the record. Once nothing more is added,
/// any thread may read it.
package final class KeyTable {
    /// Valid until the next key is added.
    package struct Record: BitwiseCopyable {
        fileprivate let header: UnsafeMutablePointer<Header>

        @inline(__always) package var number: Int { Int(header.pointee.number) }
        /// A number for the owner's use, which starts at 0.
        @inline(__always) package var count: Int {
            get { header.pointee.count }
            nonmutating set { header.pointee.count = newValue }
        }
        /// It starts as zeros.
        @inline(__always) package var state: UnsafeMutableRawPointer { UnsafeMutableRawPointer(header + 1) }
    }

    /// Where a record lies, which stays true as the table grows.
    package struct Position: BitwiseCopyable {
        fileprivate let unit: UInt32
    }

    fileprivate struct Header: BitwiseCopyable {
        var number: UInt32
        var keyCount: UInt32
        var count: Int = 0
    }

    /// Records start at multiples of this.
    private static var unit: Int { 16 }
    /// Nobody can prepare keys that collide.
    private static let processSeed: UInt64 = .random(in: 0 ... .max)

    private let stateSize: Int
    private let seed: UInt64 = KeyTable.processSeed
    private let records: ByteBuffer = ByteBuffer()
    private var positions: FlatArray<Position> = FlatArray()
    /// Half of a hash above the record's position plus one; zero where free.
    private var cells: FlatArray<UInt64> = FlatArray(repeating: 0, count: 16)

    /// `stateSize` is a multiple of 16.
    init(stateSize: Int = 0) {
        self.stateSize = stateSize
    }

    package var count: Int { positions.count }
    /// With the room that the cells need when they next double.
    package var byteCount: Int { records.count &+ positions.byteCount &+ cells.byteCount &* 3 }
    var outgrowsCache: Bool { records.count > 128 << 10 }

    package func removeAll() {
        records.release()
        positions.removeAll()
        if cells.count > 16 {
            cells = FlatArray(repeating: 0, count: 16)
        } else {
            cells.start.update(repeating: 0, count: 16)
        }
    }

    /// The same for all tables of this process.
    @inline(__always)
    package func hash(of key: Bytes) -> UInt64 {
        var (hash, offset) = (seed, 0)
        repeat {
            hash = Hashing.mix(key.maskedWord(at: offset) ^ hash, key.maskedWord(at: offset &+ 8) ^ seed)
            offset &+= 16
        } while offset < key.count
        return Hashing.mix(hash, seed)
    }

    @inline(__always)
    package subscript(position: Position) -> Record {
        Record(
            header: UnsafeMutableRawPointer(records.start + Int(position.unit) &* Self.unit).assumingMemoryBound(
                to: Header.self))
    }

    @inline(__always) package subscript(number: Int) -> Record { self[positions[number]] }

    @inline(__always)
    package func key(of record: Record) -> Bytes {
        Bytes(
            borrowing: (record.state + stateSize).assumingMemoryBound(to: UInt8.self),
            count: Int(record.header.pointee.keyCount))
    }

    /// What was added with the key. Its end is the owner's to know.
    @inline(__always)
    func attachment(of record: Record) -> BytePointer { key(of: record).start + Int(record.header.pointee.keyCount) }

    @inline(__always)
    private func cell(for hash: UInt64) -> Int { Int(truncatingIfNeeded: hash &>> 32) & (cells.count &- 1) }

    @inline(__always) func prefetchCell(_ hash: UInt64) { dsh_prefetch(cells.start + cell(for: hash)) }

    @inline(__always)
    func prefetchRecord(_ hash: UInt64) {
        let cell = cells[cell(for: hash)]
        guard cell &>> 32 == hash &>> 32 else { return }
        let record = records.start + (Int(cell & 0xFFFF_FFFF) &- 1) &* Self.unit
        dsh_prefetch(record)
        dsh_prefetch(record + stateSize + 16)
        dsh_prefetch(record + stateSize + 63)
    }

    @inline(__always)
    package func find(_ key: Bytes, hash: UInt64) -> Position? {
        var index = cell(for: hash)
        while case let cell = cells[index], cell != 0 {
            let position = Position(unit: UInt32(truncatingIfNeeded: cell) &- 1)
            if cell &>> 32 == hash &>> 32, self.key(of: self[position]) == key { return position }
            index = (index &+ 1) & (cells.count &- 1)
        }
        return nil
    }

    /// For a key that is not there yet.
    @discardableResult
    package func add(_ key: Bytes, hash: UInt64, attaching attachment: Bytes? = nil) throws -> Position {
        guard records.count / Self.unit < UInt32.max - 1 else {
            throw Diagnostic("the different keys would exceed 64 GiB")
        }
        let position = Position(unit: UInt32(truncatingIfNeeded: records.count / Self.unit))
        records.append(
            plain: Header(number: UInt32(truncatingIfNeeded: count), keyCount: UInt32(truncatingIfNeeded: key.count)))
        records.append(0, times: stateSize)
        records.append(key)
        if let attachment { records.append(attachment) }
        _ = records.reserve(Self.unit)
        records.advance(-records.count & (Self.unit - 1))
        positions.append(position)
        // While the cells fit the cache, a collision costs more than their room.
        if count * (count < 1024 ? 8 : 2) > cells.count { growCells() }
        place(hash & ~0xFFFF_FFFF | UInt64(position.unit &+ 1))
        return position
    }

    @inline(__always)
    package func record(for key: Bytes) throws -> Record {
        let hash = hash(of: key)
        return self[try find(key, hash: hash) ?? add(key, hash: hash)]
    }

    /// Visits the entries that `appendKey` has written, each with its hash. It asks ahead for what finding them will read.
    @inline(__always)
    func forEachKey(in entries: Bytes, _ visit: (_ key: Bytes, _ hash: UInt64, _ note: Bytes) throws -> Void) rethrows {
        var hashes = FlatArray<UInt64>(capacity: entries.count / 8 + 1)
        var position = entries.start
        while position < entries.start + entries.count {
            hashes.append(hash(of: position.takeCounted()))
            _ = position.takeCounted()
        }
        position = entries.start
        for index in 0..<min(24, hashes.count) { prefetchCell(hashes[index]) }
        for index in 0..<min(12, hashes.count) { prefetchRecord(hashes[index]) }
        for index in 0..<hashes.count {
            if index &+ 24 < hashes.count {
                prefetchCell(hashes[index &+ 24])
            }
            if index &+ 12 < hashes.count { prefetchRecord(hashes[index &+ 12]) }
            try visit(position.takeCounted(), hashes[index], position.takeCounted())
        }
    }

    private func growCells() {
        var old = FlatArray<UInt64>(repeating: 0, count: cells.count * (cells.count < 8192 ? 8 : 2))
        swap(&old, &cells)
        for index in 0..<old.count where old[index] != 0 { place(old[index]) }
    }

    @inline(__always)
    private func place(_ cell: UInt64) {
        var index = self.cell(for: cell)
        while cells[index] != 0 { index = (index &+ 1) & (cells.count &- 1) }
        cells[index] = cell
    }
}

extension ByteBuffer {
    /// Writes a key and a note on it, each behind its size, to be looked up later with many others.
    @inline(__always)
    func appendKey(_ key: (ByteBuffer) throws -> Void, note: (ByteBuffer) -> Void) rethrows {
        try appendCounted(key)
        appendCounted(note)
    }

    /// The same with no note.
    @inline(__always)
    func appendKey(_ key: Bytes) {
        append(plain: UInt32(truncatingIfNeeded: key.count))
        append(key)
        append(plain: 0 as UInt32)
    }

    @inline(__always)
    private func appendCounted(_ write: (ByteBuffer) throws -> Void) rethrows {
        append(plain: 0 as UInt32)
        let start = count
        try write(self)
        overwrite(at: start &- 4, with: UInt32(truncatingIfNeeded: count &- start))
    }
}
