import CDocScan

/// Numbers under hashes, in the order in which they were added. Once it is sealed, any thread may read it.
struct HashChains: ~Copyable {
    struct Cell: BitwiseCopyable {
        var hash: UInt64 = 0
        /// Of its items. Until they are sealed, this is the number of its hash in order of first appearance.
        var start: UInt32 = 0
        /// 0 where the cell is free.
        var count: UInt32 = 0
    }

    private var cells: FlatArray<Cell> = FlatArray(repeating: Cell(), count: 16)
    private var items: FlatArray<Int> = FlatArray()
    /// Until it is sealed: the number of each item's hash.
    private var numbers: FlatArray<UInt32> = FlatArray()
    private var usedCount: Int = 0

    /// With the room that the cells need when they next double, and the items when they are sealed.
    var byteCount: Int { cells.byteCount &* 3 &+ items.byteCount &* 2 &+ numbers.byteCount }

    @inline(__always)
    private func home(of hash: UInt64) -> Int { Int(truncatingIfNeeded: hash &>> 24) & (cells.count &- 1) }

    @inline(__always)
    private func position(of hash: UInt64) -> Int {
        var index = home(of: hash)
        while cells[index].count != 0, cells[index].hash != hash { index = (index &+ 1) & (cells.count &- 1) }
        return index
    }

    @inline(__always) func prefetch(_ hash: UInt64) { dsh_prefetch(cells.start + home(of: hash)) }

    /// Returns whether it is the first under that hash.
    @inline(__always)
    @discardableResult
    mutating func add(_ item: Int, under hash: UInt64) -> Bool {
        let index = position(of: hash)
        let isFirst = cells[index].count == 0
        if isFirst { cells[index] = Cell(hash: hash, start: UInt32(truncatingIfNeeded: usedCount)) }
        cells[index].count &+= 1
        items.append(item)
        numbers.append(cells[index].start)
        guard isFirst else { return false }
        usedCount &+= 1
        if usedCount &* 3 > cells.count &* 2 { double() }
        return true
    }

    @inline(never)
    private mutating func double() {
        var old = FlatArray(repeating: Cell(), count: cells.count * 2)
        swap(&old, &cells)
        for index in 0..<old.count where old[index].count != 0 { cells[position(of: old[index].hash)] = old[index] }
    }

    /// Call when all have been added. It puts the items of each hash together, so that they can be asked for ahead.
    mutating func seal() {
        defer { numbers = FlatArray() }
        guard usedCount < numbers.count else { return }
        let next = FlatArray<UInt32>(repeating: 0, count: usedCount)
        var start: UInt32 = 0
        for index in 0..<cells.count where cells[index].count != 0 {
            next[Int(cells[index].start)] = start
            cells[index].start = start
            start &+= cells[index].count
        }
        var sorted = FlatArray(repeating: 0, count: items.count)
        for index in 0..<items.count {
            sorted[Int(next[Int(numbers[index])])] = items[index]
            next[Int(numbers[index])] &+= 1
        }
        swap(&items, &sorted)
    }

    @inline(__always)
    func items(under hash: UInt64) -> UnsafeBufferPointer<Int> {
        let cell = cells[position(of: hash)]
        return UnsafeBufferPointer(start: items.start + Int(cell.start), count: Int(cell.count))
    }

    /// The items under any of the hashes, each once, in ascending order.
    func items(under hashes: some Sequence<UInt64>) -> [Int] {
        var found: Set<Int> = []
        for hash in hashes { found.formUnion(items(under: hash)) }
        return found.sorted()
    }

    /// Takes out the first item under a hash that passes the test. The last one there stays, as its cell needs one, so
    /// the test must not pass an item twice.
    func remove(under hash: UInt64, where test: (Int) -> Bool) -> Int? {
        let (cell, run) = (position(of: hash), items(under: hash))
        guard let index = run.firstIndex(where: test), case let item = run[index] else { return nil }
        guard run.count > 1, case let first = items.start + Int(cells[cell].start) else { return item }
        (first + 1).update(from: first, count: index)
        cells[cell] = Cell(hash: hash, start: cells[cell].start + 1, count: cells[cell].count - 1)
        return item
    }

    func forEachEntry(_ visit: (_ hash: UInt64, _ item: Int) throws -> Void) rethrows {
        for index in 0..<cells.count where cells[index].count != 0 {
            for item in items(under: cells[index].hash) { try visit(cells[index].hash, item) }
        }
    }
}
