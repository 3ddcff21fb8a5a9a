import CDocScan

/// Numbers under hashes, in the order in which they were added. Once nothing more is added, any thread may read it.
struct HashChains: ~Copyable {
    struct Cell: BitwiseCopyable {
        var hash: UInt64 = 0
        /// Links, plus one; 0 where the cell is free.
        var first: UInt32 = 0
        var last: UInt32 = 0
    }

    struct Link: BitwiseCopyable {
        let item: Int
        var next: UInt32 = 0
    }

    private var cells: FlatArray<Cell> = FlatArray(repeating: Cell(), count: 16)
    private var links: FlatArray<Link> = FlatArray()
    private var usedCount: Int = 0

    /// With the room that the cells need when they next double.
    var byteCount: Int { cells.byteCount &* 3 &+ links.byteCount }

    @inline(__always)
    private func position(of hash: UInt64) -> Int {
        var index = Int(truncatingIfNeeded: hash &>> 24) & (cells.count &- 1)
        while cells[index].first != 0, cells[index].hash != hash { index = (index &+ 1) & (cells.count &- 1) }
        return index
    }

    @inline(__always)
    func prefetch(_ hash: UInt64) {
        dsh_prefetch(cells.start + (Int(truncatingIfNeeded: hash &>> 24) & (cells.count &- 1)))
    }

    /// Returns whether it is the first under that hash.
    @inline(__always)
    @discardableResult
    mutating func add(_ item: Int, under hash: UInt64) -> Bool {
        links.append(Link(item: item))
        let (index, link) = (position(of: hash), UInt32(truncatingIfNeeded: links.count))
        guard cells[index].first == 0 else {
            links[Int(cells[index].last) &- 1].next = link
            cells[index].last = link
            return false
        }
        cells[index] = Cell(hash: hash, first: link, last: link)
        usedCount &+= 1
        if usedCount &* 3 > cells.count &* 2 { double() }
        return true
    }

    /// Takes out the first item under a hash that passes the test. The last one there stays, as its cell needs one, so
    /// the test must not pass an item twice. Nothing is added afterwards.
    func remove(under hash: UInt64, where test: (Int) -> Bool) -> Int? {
        let cell = position(of: hash)
        var (link, previous) = (Int(cells[cell].first) - 1, -1)
        while link >= 0, !test(links[link].item) { (link, previous) = (Int(links[link].next) - 1, link) }
        guard link >= 0, case let next = links[link].next else { return nil }
        if previous >= 0 { links[previous].next = next } else if next != 0 { cells[cell].first = next }
        return links[link].item
    }

    @inline(never)
    private mutating func double() {
        var old = FlatArray(repeating: Cell(), count: cells.count * 2)
        swap(&old, &cells)
        for index in 0..<old.count where old[index].first != 0 { cells[position(of: old[index].hash)] = old[index] }
    }

    /// Until `visit` gives false, which it then gives too.
    @inline(__always)
    @discardableResult
    func forEach(under hash: UInt64, _ visit: (Int) throws -> Bool) rethrows -> Bool {
        var next = cells[position(of: hash)].first
        while next > 0 {
            guard try visit(links[Int(next) &- 1].item) else { return false }
            next = links[Int(next) &- 1].next
        }
        return true
    }

    /// The items under any of the hashes, each once, in ascending order.
    func items(under hashes: some Sequence<UInt64>) -> [Int] {
        var found: Set<Int> = []
        for hash in hashes {
            forEach(under: hash) { item in
                found.insert(item)
                return true
            }
        }
        return found.sorted()
    }

    func forEachEntry(_ visit: (_ hash: UInt64, _ item: Int) throws -> Void) rethrows {
        for index in 0..<cells.count where cells[index].first != 0 {
            try forEach(under: cells[index].hash) { item in
                try visit(cells[index].hash, item)
                return true
            }
        }
    }
}
