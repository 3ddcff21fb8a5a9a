import DocBase

/// What grouping needs of one row, as plain bytes: a header, an operand for each aggregate, the key, and then
/// whatever the operands point to. Workers make these, and they are added to the tables in their order.
package struct GroupEntry: BitwiseCopyable {
    package struct Header: BitwiseCopyable {
        package var hash: UInt64 = 0
        /// A multiple of 8.
        package var size: UInt32 = 0
        var keyStart: UInt32 = 0
        var keyCount: UInt32 = 0
        /// How many rows it counts as.
        var weight: UInt32 = 1
    }

    package struct Operand: BitwiseCopyable {
        package enum Form: UInt8, BitwiseCopyable {
            case absent
            /// A short number with all the places that it is written with.
            case spelled
            case computed
            /// A packed value at the offset. For `min` and `max`, `digits` and `places` are its sort key's rank and class.
            case packed
            /// Counted key texts at the offset, up to an empty one.
            case keys
        }

        package var digits: Int = 0
        package var offset: UInt32 = 0
        package var places: Int8 = 0
        package var form: Form = .absent

        @inline(__always) package var isShort: Bool { form == .spelled || form == .computed }
        @inline(__always) package var short: ShortDecimal { ShortDecimal(digits: digits, places: Int(places)) }
    }

    package let start: BytePointer

    @inline(__always) package var header: Header { UnsafeRawPointer(start).loadUnaligned(as: Header.self) }
    @inline(__always) package var bytes: Bytes { Bytes(borrowing: start, count: Int(header.size)) }
    @inline(__always) package var key: Bytes {
        Bytes(borrowing: start + Int(header.keyStart), count: Int(header.keyCount))
    }

    /// A table goes by the other half of the hash.
    @inline(__always)
    func partition(of count: Int) -> Int { (Int(UInt32(truncatingIfNeeded: header.hash)) &* count) &>> 32 }

    /// The keys that differ from what their text reads as: each its position plus one and its packed value, and then 0.
    package var spellings: Bytes { Self.spellings(at: key.start + key.count) }

    package static func spellings(at first: BytePointer) -> Bytes {
        var position = first
        while position.take(UInt16.self) != 0 { _ = Packer.takeValue(&position) }
        return Bytes(borrowing: first, count: position - first)
    }

    @inline(__always)
    package static func offset(ofOperand index: Int) -> Int {
        MemoryLayout<Header>.stride &+ index &* MemoryLayout<Operand>.stride
    }

    @inline(__always)
    package subscript(index: Int) -> Operand {
        UnsafeRawPointer(start + Self.offset(ofOperand: index)).loadUnaligned(as: Operand.self)
    }

    /// It borrows from the entry.
    package func value(of operand: Operand) -> Value {
        operand.form == .packed
            ? Packer.value(at: start + Int(operand.offset)) : operand.form == .absent ? .null : operand.short.value
    }
}

/// The entries of some rows, in their order.
package final class GroupBatch {
    package let bytes: ByteBuffer = ByteBuffer()
    package var offsets: FlatArray<Int> = FlatArray()
    var pins: [AnyObject] = []
    /// Rows that need no entry, as they are only counted and have no key.
    var bareCount: Int = 0
    /// The entries' positions by partition, and where each partition ends. They are empty where there is only one.
    private var shares: FlatArray<UInt32> = FlatArray()
    private var shareEnds: [Int] = []

    /// Sorts the entries into that many partitions by their hashes.
    func divide(into count: Int) {
        guard count > 1, shareEnds.count != count else { return }
        let size = offsets.count
        let ends = FlatArray(repeating: 0, count: count + 1)
        for index in 0..<size { ends[self[index].partition(of: count) &+ 1] &+= 1 }
        for partition in 0..<count { ends[partition + 1] += ends[partition] }
        shares = FlatArray(repeating: 0, count: size)
        for index in 0..<size {
            let partition = self[index].partition(of: count)
            shares[ends[partition]] = UInt32(truncatingIfNeeded: index)
            ends[partition] &+= 1
        }
        shareEnds = (0..<count).map { ends[$0] }
    }

    /// Some of a batch's entries, in their order.
    struct Share {
        fileprivate let text: BytePointer
        fileprivate let offsets: UnsafePointer<Int>
        /// Nil for all.
        fileprivate let positions: UnsafePointer<UInt32>?
        let count: Int

        @inline(__always) func position(_ index: Int) -> Int { positions.map { Int($0[index]) } ?? index }
        @inline(__always) subscript(index: Int) -> GroupEntry { GroupEntry(start: text + offsets[position(index)]) }
    }

    var all: Share { Share(text: bytes.start, offsets: offsets.start, positions: nil, count: offsets.count) }

    /// It has been divided into that many.
    func share(_ partition: Int, of count: Int) -> Share {
        guard count > 1, case let start = partition == 0 ? 0 : shareEnds[partition - 1] else { return all }
        return Share(
            text: bytes.start, offsets: offsets.start, positions: shares.start + start,
            count: shareEnds[partition] - start)
    }

    /// Moves its entries to a new batch, and keeps its room.
    func handedOver() -> GroupBatch {
        let batch = GroupBatch()
        batch.bytes.append(bytes.borrowed)
        batch.offsets = FlatArray(repeating: 0, count: offsets.count)
        batch.offsets.start.update(from: offsets.start, count: offsets.count)
        (batch.pins, batch.bareCount) = (pins, bareCount)
        removeAll()
        return batch
    }

    @inline(__always) package subscript(index: Int) -> GroupEntry { GroupEntry(start: bytes.start + offsets[index]) }

    package func append(_ entry: GroupEntry) {
        offsets.append(bytes.count)
        bytes.append(entry.bytes)
    }

    package func removeAll() {
        bytes.release()
        offsets.removeAll()
        (pins, bareCount, shareEnds) = ([], 0, [])
    }
}
