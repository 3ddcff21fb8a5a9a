import DocLibc

/// A growing array of plain data. It counts no references, checks no bounds, and grows in place where it can.
package struct FlatArray<Element: BitwiseCopyable>: ~Copyable {
    package private(set) var start: UnsafeMutablePointer<Element>
    package private(set) var count: Int = 0
    private var capacity: Int

    init(capacity: Int = 8) {
        self.capacity = capacity
        start = Memory.resize(nil, to: capacity * MemoryLayout<Element>.stride).assumingMemoryBound(to: Element.self)
    }

    init(repeating element: Element, count: Int) {
        self.init(capacity: max(1, count))
        start.initialize(repeating: element, count: count)
        self.count = count
    }

    deinit {
        free(start)
    }

    package var byteCount: Int { count &* MemoryLayout<Element>.stride }

    @inline(__always)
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

    @inline(__always)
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
    private mutating func resize(to capacity: Int) {
        self.capacity = capacity
        start = Memory.resize(start, to: capacity * MemoryLayout<Element>.stride).assumingMemoryBound(to: Element.self)
    }

    @inline(__always) mutating func removeLast() { count &-= 1 }

    /// Keeps its room, unless that is large.
    package mutating func removeAll() {
        count = 0
        if capacity * MemoryLayout<Element>.stride > Memory.largeSize { resize(to: 8) }
    }
}

enum Memory {
    /// From this size on, a block is worth large pages, and worth giving back as soon as it is unused.
    static var largeSize: Int { 4 << 20 }

    static func resize(_ memory: UnsafeMutableRawPointer?, to size: Int) -> UnsafeMutableRawPointer {
        guard let resized = realloc(memory, size) else { fatalError("out of memory") }
        if size >= largeSize { dsh_prefer_large_pages(resized, size) }
        return resized
    }
}
