import DocCore

/// The rows of a table that may be come back to, each with its identity. Their ordinals count from 0.
final class HeldRows {
    typealias Entry = (identity: Value, document: Value)

    /// Past this many bytes, the rows of a write's scan go to a temporary file.
    private static let memoryLimit: Int = 4 << 20

    private enum Slot {
        case memory(Int32)
        /// Its number among the spooled ones.
        case spooled(Int32)
    }

    private var slots: [Slot] = []
    private var entries: [Entry] = []
    private var entryBytes: Int = 0
    private let spool: Spool = Spool(memoryLimit: 1 << 20)
    private var offsets: [Int] = [0]
    private var block: (start: Int, bytes: Bytes) = (0, .empty)
    /// One request gives no row twice, so the rows go into this only once there is another.
    private var ordinals: [Fingerprint: Int32] = [:]
    private var indexedCount: Int = 0
    /// The rows before it may have changed since they were read.
    private var firstCurrent: Int = 0
    /// Whether each row's deletion is waiting to be sent. It may be shorter than the rows.
    private var hidden: [Bool] = []

    var count: Int { slots.count }
    var hidesAny: Bool { !hidden.isEmpty }

    private func isHidden(_ ordinal: Int) -> Bool { ordinal < hidden.count && hidden[ordinal] }

    func hide(_ ordinals: [Int]) {
        guard !ordinals.isEmpty else { return }
        hidden += repeatElement(false, count: count - hidden.count)
        for ordinal in ordinals { hidden[ordinal] = true }
    }

    func showAll() { hidden = [] }

    func markStale() { firstCurrent = count }

    /// Call before a request whose rows may be among those that are held.
    func index() throws {
        for ordinal in indexedCount..<count where ordinal >= firstCurrent || isHidden(ordinal) {
            if case let identity = try entry(at: ordinal).identity, !identity.isNull {
                ordinals[Fingerprint(identity)] = Int32(ordinal)
            }
        }
        indexedCount = count
    }

    /// `pair` is the list of a row's identity and its document. Nil if the row is hidden.
    func hold(_ pair: Value, maySpool: Bool) throws -> (ordinal: Int, document: Value)? {
        let (parts, text) = (pair.asList, pair.rawContainer ?? pair.json)
        if !ordinals.isEmpty, let known = ordinals[Fingerprint(parts[0])].map(Int.init) {
            if isHidden(known) { return nil }
            if known >= firstCurrent { return (known, try entry(at: known).document) }
        }
        if maySpool, entryBytes > Self.memoryLimit {
            slots.append(.spooled(Int32(offsets.count - 1)))
            try spool.append(text)
            offsets.append(spool.count)
        } else {
            slots.append(.memory(Int32(entries.count)))
            entries.append((parts[0], parts[1]))
            entryBytes += text.count + 128
        }
        return (count - 1, parts[1])
    }

    func entry(at ordinal: Int) throws -> Entry {
        switch slots[ordinal] {
        case .memory(let index): return entries[Int(index)]
        case .spooled(let index):
            let (start, end) = (offsets[Int(index)], offsets[Int(index) + 1])
            if start < block.start || end > block.start + block.bytes.count {
                block = (start, try spool.bytes(start..<min(spool.count, max(end, start + (16 << 10)))))
            }
            let parts = Value(token: block.bytes.slice(start - block.start..<end - block.start).copied()).asList
            return (parts[0], parts[1])
        }
    }
}
