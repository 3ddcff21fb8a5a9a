import DocBase

/// Remembers what has been made of the few large lists and objects that are being searched again and again, so that
/// a loop over them is not quadratic. It holds them, so their addresses stand for them. Any thread may use it.
package final class LargeValues: @unchecked Sendable {
    package enum Purpose: Hashable {
        case opened, membership
        case index(AnyHashable)
    }

    private final class Entry {
        let value: Any
        let identity: Range<Int>
        var useCount: Int = 0
        var made: [Purpose: Any] = [:]

        init(_ value: Any, identity: Range<Int>) {
            self.value = value
            self.identity = identity
        }
    }

    private static let capacity: Int = 16
    /// Making something costs about as much as this many searches.
    private static let patience: Int = 3

    private let lock: Lock = Lock()
    /// The latest last.
    private var entries: [Entry] = []

    package func removeAll() {
        lock.holding { entries = [] }
    }

    /// Nil until the value at that memory has been asked about a few times.
    func remembering<Made>(_ purpose: Purpose, at identity: Range<Int>, holding value: Any, make: () -> Made) -> Made? {
        lock.holding {
            let entry =
                entries.lastIndex { $0.identity == identity }.map { entries.remove(at: $0) }
                ?? Entry(value, identity: identity)
            if entries.count == Self.capacity { entries.removeFirst() }
            entries.append(entry)
            entry.useCount += 1
            if entry.useCount > Self.patience, entry.made[purpose] == nil { entry.made[purpose] = make() }
            return entry.made[purpose] as? Made
        }
    }
}
