import CDocScan
import DocBase
import DocLibc

@usableFromInline package typealias BytePointer = UnsafePointer<UInt8>

/// Memory that `Bytes` may point into. It ends with zeroed padding for vector loads.
@usableFromInline final class ByteStorage: ManagedBuffer<Void, UInt8> {
    static var padding: Int { Int(DSH_PADDING) }

    static func allocate(_ count: Int) -> (storage: ByteStorage, start: UnsafeMutablePointer<UInt8>) {
        let storage = unsafeDowncast(create(minimumCapacity: count + padding) { _ in }, to: ByteStorage.self)
        let start = storage.withUnsafeMutablePointerToElements { $0 }
        (start + count).initialize(repeating: 0, count: padding)
        return (storage, start)
    }
}

/// An immutable run of bytes, followed in memory by padding that vector loads may read.
///
/// Bytes with no owner are *borrowed* from a scanner's window or an index, and are valid only while
/// the row that carries them is being pushed. Whatever holds on to them longer calls `kept()`.
///
/// The compiler inlines a `package` declaration into other modules only where it is marked so, as the basic ones are.
@usableFromInline package struct Bytes: @unchecked Sendable {
    @usableFromInline package let start: BytePointer
    @usableFromInline package let count: Int
    @usableFromInline let owner: ByteStorage?

    package static let empty: Bytes = Bytes("")

    @inlinable package init(borrowing start: BytePointer, count: Int) {
        self.start = start
        self.count = count
        self.owner = nil
    }

    @inlinable init(start: BytePointer, count: Int, owner: ByteStorage?) {
        self.start = start
        self.count = count
        self.owner = owner
    }

    /// New bytes. `fill` writes at most `capacity` of them and returns how many.
    package init(capacity: Int, fill: (UnsafeMutablePointer<UInt8>) throws -> Int) rethrows {
        let (storage, start) = ByteStorage.allocate(capacity)
        let count = try fill(start)
        start[count] = 0
        self.init(start: start, count: count, owner: storage)
    }

    package init(copying source: UnsafeBufferPointer<UInt8>) {
        self.init(capacity: source.count) { target in
            if let base = source.baseAddress { target.update(from: base, count: source.count) }
            return source.count
        }
    }

    package init(_ text: String) {
        var text = text
        self = text.withUTF8 { Bytes(copying: $0) }
    }

    package init(_ bytes: [UInt8]) {
        self = bytes.withUnsafeBufferPointer { Bytes(copying: $0) }
    }

    package var string: String { withBuffer { String(decoding: $0, as: UTF8.self) } }
    var isBorrowed: Bool { owner == nil }
    package var isASCII: Bool { withExtendedLifetime(owner) { dsh_is_ascii(start, count) } }

    @inlinable package func withBuffer<Result>(_ body: (UnsafeBufferPointer<UInt8>) throws -> Result) rethrows -> Result
    {
        defer { withExtendedLifetime(owner) {} }
        return try body(UnsafeBufferPointer(start: start, count: count))
    }

    /// The same bytes, valid for as long as they are held.
    package func kept() -> Bytes {
        isBorrowed ? copied() : self
    }

    /// The same bytes without their owner, which the caller keeps alive.
    @inlinable package var borrowed: Bytes { Bytes(borrowing: start, count: count) }

    /// A copy of its own, which ends with a zero byte and keeps no larger buffer alive.
    package func copied() -> Bytes {
        withBuffer { Bytes(copying: $0) }
    }

    @inlinable @inline(__always)
    package func slice(_ range: Range<Int>) -> Bytes {
        precondition(range.lowerBound >= 0 && range.upperBound <= count)
        return Bytes(start: start + range.lowerBound, count: range.count, owner: owner)
    }

    /// Asks for bytes that will be read soon.
    @inline(__always)
    package func prefetch() { dsh_prefetch(start) }

    /// Whether both are the very same memory.
    package func isSameSpan(as other: Bytes) -> Bool {
        start == other.start && count == other.count
    }

    /// Where a slice of these bytes begins.
    @inlinable package func offset(of slice: Bytes) -> Int {
        slice.start - start
    }

    var lineFeedCount: Int { withExtendedLifetime(owner) { dsh_count_line_feeds(start, count) } }

    /// The offset of the first byte that is zero or not UTF-8. A zero byte must follow somewhere.
    package var firstFault: Int? {
        withExtendedLifetime(owner) {
            var position = start
            while true {
                position = dsh_scan_text(position)
                guard position < start + count else { return nil }
                guard position.pointee != 0, position.pointee < 0x80 else { return position - start }
                position += 1
            }
        }
    }

    package func contains(_ byte: UInt8) -> Bool {
        withExtendedLifetime(owner) { memchr(start, Int32(byte), count) != nil }
    }

    package func hasPrefix(_ prefix: Bytes) -> Bool {
        count >= prefix.count && slice(0..<prefix.count) == prefix
    }

    package func hasSuffix(_ suffix: Bytes) -> Bool {
        count >= suffix.count && slice(count - suffix.count..<count) == suffix
    }

    package func firstOffset(of part: Bytes, from offset: Int = 0) -> Int? {
        if part.isEmpty { return offset }
        return withExtendedLifetime((self, part)) {
            dsh_find_bytes(start + offset, count - offset, part.start, part.count).map { $0 - UnsafeRawPointer(start) }
        }
    }

    /// The parts between occurrences of a separator that is not empty.
    package func parts(separatedBy separator: Bytes) -> [Bytes] {
        var parts: [Bytes] = []
        var offset = 0
        while let found = firstOffset(of: separator, from: offset), parts.count < 4096 || Meter.allows() {
            parts.append(slice(offset..<found))
            offset = found + separator.count
        }
        return parts + [slice(offset..<count)]
    }

    package func replacing(_ old: Bytes, with new: Bytes) -> Bytes {
        let result = ByteBuffer(capacity: count)
        var offset = 0
        while !old.isEmpty, let found = firstOffset(of: old, from: offset) {
            result.append(slice(offset..<found))
            result.append(new)
            offset = found + old.count
        }
        result.append(slice(offset..<count))
        return result.bytes()
    }

    package func mapped(_ transform: (UInt8) -> UInt8) -> Bytes {
        Bytes(capacity: count) { target in
            for index in 0..<count { target[index] = transform(self[index]) }
            return count
        }
    }

    /// The same in every run, so it may be stored.
    package var stableHash: UInt64 { withExtendedLifetime(owner) { dsh_hash(start, count) } }

    /// Eight bytes as a little-endian number. They may reach into the padding.
    @inlinable package func word(at offset: Int) -> UInt64 {
        precondition(offset >= 0 && offset <= count)
        return withExtendedLifetime(owner) {
            UInt64(littleEndian: UnsafeRawPointer(start + offset).loadUnaligned(as: UInt64.self))
        }
    }
}

/// Keeps many small texts in a few large blocks. A block lives for as long as any text in it.
package final class ByteArena {
    private var block: (storage: ByteStorage, start: UnsafeMutablePointer<UInt8>)?
    private var blockSize: Int = 1 << 10
    private var used: Int = 0

    package init() {}

    package func keep(_ bytes: Bytes) -> Bytes {
        guard bytes.isBorrowed, bytes.count <= 2 << 10 else { return bytes.kept() }
        if block == nil || used + bytes.count > blockSize {
            blockSize = min(blockSize * 2, 64 << 10)
            block = ByteStorage.allocate(blockSize)
            used = 0
        }
        guard let (storage, start) = block else { return bytes.kept() }
        (start + used).update(from: bytes.start, count: bytes.count)
        defer { used += bytes.count }
        return Bytes(start: start + used, count: bytes.count, owner: storage)
    }
}

extension Bytes: RandomAccessCollection, Hashable {
    @inlinable package var startIndex: Int { 0 }
    @inlinable package var endIndex: Int { count }

    @inlinable @inline(__always)
    package subscript(index: Int) -> UInt8 {
        precondition(UInt(bitPattern: index) < UInt(bitPattern: count))
        return withExtendedLifetime(owner) { start[index] }
    }

    @inlinable package func withContiguousStorageIfAvailable<Result>(
        _ body: (UnsafeBufferPointer<UInt8>) throws -> Result
    ) rethrows -> Result? {
        try withBuffer(body)
    }

    @inlinable @inline(__always)
    package static func == (left: Bytes, right: Bytes) -> Bool {
        left.count == right.count
            && withExtendedLifetime((left, right)) { dsh_same_bytes(left.start, right.start, left.count) }
    }

    @usableFromInline package func hash(into hasher: inout Hasher) {
        withBuffer { hasher.combine(bytes: UnsafeRawBufferPointer($0)) }
    }
}

extension Array {
    /// Asks for an element that will be read soon.
    @inline(__always)
    package func prefetch(_ index: Int) {
        withUnsafeBufferPointer { buffer in
            guard let element = buffer.baseAddress?.advanced(by: index) else { return }
            dsh_prefetch(element)
            dsh_prefetch(UnsafeRawPointer(element + 1) - 1)
        }
    }
}

extension Bytes {
    /// Valid for as long as the bytes are.
    package var characters: CString { UnsafeRawPointer(start).assumingMemoryBound(to: CChar.self) }
}

extension String {
    /// Compares bytes, so that a combining mark cannot hide a match.
    package func includes(_ part: String) -> Bool {
        Bytes(self).firstOffset(of: Bytes(part)) != nil
    }

    package func substituting(_ old: String, with new: String) -> String {
        Bytes(self).replacing(Bytes(old), with: Bytes(new)).string
    }
}
