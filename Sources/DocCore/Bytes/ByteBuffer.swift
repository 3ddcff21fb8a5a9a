import CDocScan
import DocLibc

/// Bytes being put together. There is always padding after them.
@usableFromInline package final class ByteBuffer {
    @usableFromInline package internal(set) var start: UnsafeMutablePointer<UInt8>
    @usableFromInline package internal(set) var count: Int = 0
    @usableFromInline var capacity: Int

    package init(capacity: Int = 64) {
        self.capacity = capacity
        start = Self.resize(nil, to: capacity)
    }

    deinit {
        free(start)
    }

    private static func resize(_ memory: UnsafeMutableRawPointer?, to capacity: Int) -> UnsafeMutablePointer<UInt8> {
        Memory.resize(memory, to: capacity + ByteStorage.padding + 1).assumingMemoryBound(to: UInt8.self)
    }

    /// The content, valid until the next change.
    @inlinable package var borrowed: Bytes { Bytes(borrowing: start, count: count) }

    /// A copy of the content.
    package func bytes() -> Bytes {
        withExtendedLifetime(self) { borrowed.copied() }
    }

    /// Makes room for more bytes and returns where they go; `advance` then counts them in.
    @inlinable @inline(__always)
    package func reserve(_ extra: Int) -> UnsafeMutablePointer<UInt8> {
        if count &+ extra > capacity { grow(toHold: count + extra) }
        return start + count
    }

    @inline(never)
    @usableFromInline func grow(toHold needed: Int) {
        capacity = max(needed, capacity + capacity / 2)
        start = Self.resize(start, to: capacity)
    }

    @inline(__always)
    package func advance(_ written: Int) {
        count &+= written
    }

    @inlinable package func truncate(to newCount: Int = 0) {
        precondition(newCount >= 0 && newCount <= count)
        count = newCount
    }

    /// Empties it, and gives its room back if that is large.
    package func release() {
        count = 0
        guard capacity > Memory.largeSize else { return }
        capacity = 64
        start = Self.resize(start, to: capacity)
    }

    /// Appends plain data as it lies in memory.
    @inline(__always)
    package func append<Plain: BitwiseCopyable>(plain: Plain) {
        UnsafeMutableRawPointer(reserve(MemoryLayout<Plain>.size)).storeBytes(of: plain, as: Plain.self)
        count &+= MemoryLayout<Plain>.size
    }

    @inline(__always)
    package func overwrite<Plain: BitwiseCopyable>(at offset: Int, with plain: Plain) {
        UnsafeMutableRawPointer(start + offset).storeBytes(of: plain, as: Plain.self)
    }

    /// The bytes from an offset on, valid until the next change.
    @inline(__always)
    package func borrowed(from offset: Int) -> Bytes { Bytes(borrowing: start + offset, count: count &- offset) }

    /// Writes the zero byte at which a scan of unchecked text stops.
    func terminate() {
        (start + count).update(repeating: 0, count: ByteStorage.padding)
    }

    @inlinable @inline(__always)
    package func append(_ byte: UInt8) {
        reserve(1).pointee = byte
        count &+= 1
    }

    @inlinable @inline(__always)
    package func append(_ bytes: Bytes) {
        let target = reserve(bytes.count)
        withExtendedLifetime(bytes) {
            if bytes.count <= 64 {
                dsh_copy_loosely(target, bytes.start, bytes.count)
            } else {
                target.update(from: bytes.start, count: bytes.count)
            }
        }
        count &+= bytes.count
    }

    package func append(_ text: String) {
        var text = text
        text.withUTF8 { source in
            if let base = source.baseAddress { reserve(source.count).update(from: base, count: source.count) }
            count += source.count
        }
    }

    package func append(_ byte: UInt8, times: Int) {
        reserve(times).update(repeating: byte, count: times)
        count += times
    }

    package func append(_ scalar: Unicode.Scalar) {
        UTF8.encode(scalar) { append($0) }
    }

    /// Appends eight bytes, little-endian.
    @inlinable package func append(word: UInt64) {
        UnsafeMutableRawPointer(reserve(8)).storeBytes(of: word.littleEndian, as: UInt64.self)
        count += 8
    }

    /// Appends a range of a source.
    package func append(_ range: Range<Int>, of source: any ByteContent) throws {
        try source.read(range, into: reserve(range.count))
        count += range.count
    }
}
extension BytePointer {
    /// Reads plain data, and moves past it.
    @inline(__always)
    package mutating func take<Plain: BitwiseCopyable>(_ type: Plain.Type) -> Plain {
        defer { self += MemoryLayout<Plain>.size }
        return UnsafeRawPointer(self).loadUnaligned(as: Plain.self)
    }

    /// Reads a count of four bytes and that many more, and moves past them.
    @inline(__always)
    mutating func takeCounted() -> Bytes {
        let count = Int(take(UInt32.self))
        defer { self += count }
        return Bytes(borrowing: self, count: count)
    }
}
