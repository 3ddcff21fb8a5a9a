import DocLibc

/// An object's members, in order, each name once.
package struct Members: Sendable, RandomAccessCollection {
    package typealias Element = (name: Bytes, value: Value)

    private var entries: [Element] = []
    /// Only for objects that are too big to search.
    private var positions: [Bytes: Int]?
    private static var searchLimit: Int { 24 }

    package init() {}

    init(capacity: Int) { entries.reserveCapacity(capacity) }

    /// Of members with one name, the last value counts, at the first one's place.
    package init(_ members: some Sequence<Element>) {
        entries.reserveCapacity(members.underestimatedCount)
        for (name, value) in members { set(name, to: value) }
    }

    /// The caller knows that the names differ.
    package init(distinct members: [Element]) {
        entries = members
        indexIfLarge()
    }

    package var startIndex: Int { 0 }
    package var endIndex: Int { entries.count }
    package subscript(position: Int) -> Element { entries[position] }

    package func position(of name: Bytes) -> Int? {
        if let positions { return positions[name] }
        return entries.withUnsafeBufferPointer { entries in
            for index in entries.indices where entries[index].name.count == name.count {
                if memcmp(entries[index].name.start, name.start, name.count) == 0 { return index }
            }
            return nil
        }
    }

    package func position(ofText name: String) -> Int? {
        var name = name
        return name.withUTF8 { wanted in
            func isAt(_ index: Int) -> Bool {
                guard entries[index].name.count == wanted.count else { return false }
                return wanted.baseAddress.map { memcmp(entries[index].name.start, $0, wanted.count) == 0 } ?? true
            }
            if let positions { return positions[Bytes(copying: wanted)] }
            return entries.indices.first(where: isAt)
        }
    }

    /// Setting a new name appends it; setting nil removes it.
    package subscript(name: Bytes) -> Value? {
        get { position(of: name).map { entries[$0].value } }
        set {
            if let newValue { return set(name, to: newValue) }
            guard let position = position(of: name) else { return }
            entries.remove(at: position)
            positions = nil
            indexIfLarge()
        }
    }

    @inline(__always)
    mutating func set(_ name: Bytes, to value: consuming Value) {
        if let position = position(of: name) {
            entries[position].value = value
            return
        }
        entries.append((name, value))
        guard entries.count > Self.searchLimit else { return }
        positions?[name] = entries.count - 1
        indexIfLarge()
    }

    /// Visits them in the order of their names' bytes.
    func forEachByName(_ visit: (Bytes, Value) -> Void) {
        entries.withUnsafeBufferPointer { entries in
            withUnsafeTemporaryAllocation(of: Int.self, capacity: entries.count) { room in
                var order = UnsafeMutableBufferPointer(rebasing: room[..<entries.count])
                _ = order.initialize(fromContentsOf: entries.indices)
                order.sort { entries[$0].name.borrowed.order(against: entries[$1].name.borrowed) < 0 }
                for index in order { visit(entries[index].name, entries[index].value) }
            }
        }
    }

    private mutating func indexIfLarge() {
        guard positions == nil, entries.count > Self.searchLimit else { return }
        positions = Dictionary(entries.enumerated().lazy.map { ($0.element.name, $0.offset) }) { $1 }
    }

    /// These members with the other's added or replacing them.
    package func merging(_ other: Members) -> Members {
        var merged = self
        for (name, value) in other { merged[name] = value }
        return merged
    }

    package func kept() -> Members {
        Members(distinct: entries.map { ($0.name.kept(), $0.value.kept()) })
    }
}
