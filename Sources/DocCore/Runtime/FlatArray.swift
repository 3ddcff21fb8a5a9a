import DocLibc

/// A growing array of plain data. It counts no references, checks no bounds, and grows in place where it can.
@usableFromInline @frozen package struct FlatArray<Element: BitwiseCopyable>: ~Copyable {
    @usableFromInline package internal(set) var start: UnsafeMutablePointer<Element>
    @usableFromInline package internal(set) var count: Int = 0
    @usableFromInline var capacity: Int

    @inlinable package init(capacity: Int = 8) {
        self.capacity = capacity
        start = Memory.resize(nil, to: capacity * MemoryLayout<Element>.stride).assumingMemoryBound(to: Element.self)
    }

    @inlinable package init(repeating element: Element, count: Int) {
        self.init(capacity: max(1, count))
        start.initialize(repeating: element, count: count)
        self.count = count
    }

    @inlinable deinit {
        free(start)
    }

    /// Valid until the next element is added.
    @inlinable package var buffer: UnsafeBufferPointer<Element> { UnsafeBufferPointer(start: start, count: count) }
    package var byteCount: Int { count &* MemoryLayout<Element>.stride }

    @inlinable @inline(__always)
    package subscript(index: Int) -> Element {
        unsafeAddress {
            assert(index >= 0 && index < count)
            return UnsafePointer(start + index)
        }
        nonmutating unsafeMutableAddress {
            assert(index >= 0 && index < count)
            return start + index
        }
    }

    @inlinable @inline(__always)
    package mutating func append(_ element: Element) {
        if count == capacity { resize(to: capacity + capacity / 2 + 8) }
        start[count] = element
        count &+= 1
    }

    /// Makes room for more elements and returns where they go; `advance` then counts them in.
    @inline(__always)
    mutating func reserve(_ extra: Int) -> UnsafeMutablePointer<Element> {
        if count + extra > capacity { resize(to: count + extra + capacity / 2) }
        return start + count
    }

    @inline(__always) mutating func advance(_ written: Int) { count &+= written }

    @inline(never)
    @inlinable mutating func resize(to capacity: Int) {
        self.capacity = capacity
        start = Memory.resize(start, to: capacity * MemoryLayout<Element>.stride).assumingMemoryBound(to: Element.self)
    }

    @inline(__always) mutating func removeLast() { count &-= 1 }

    /// Keeps its room, unless that is large.
    @inlinable package mutating func removeAll() {
        count = 0
        if capacity * MemoryLayout<Element>.stride > Memory.largeSize { resize(to: 8) }
    }
}

@usableFromInline enum Memory {
    /// From this size on, a block is worth large pages, and worth giving back as soon as it is unused.
    @usableFromInline static var largeSize: Int { 4 << 20 }

    @usableFromInline static func resize(_ memory: UnsafeMutableRawPointer?, to size: Int) -> UnsafeMutableRawPointer {
        guard let resized = realloc(memory, size) else { fatalError("out of memory") }
        if size >= largeSize { dsh_prefer_large_pages(resized, size) }
        return resized
    }
}
