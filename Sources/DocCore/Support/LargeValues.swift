/// Remembers what has been made of the few large lists and objects that are being searched again and again, so that
/// a loop over them is not quadratic. It holds them, so their addresses stand for them. Any thread may use it.
package final class LargeValues: @unchecked Sendable {
    package enum Purpose: Hashable {
        case opened, membership
        case index(LookupKey)
    }

    private final class Entry {
        let value: Value
        let identity: Range<Int>
        var useCount: Int = 0
        var made: [Purpose: Any] = [:]

        init(_ value: Value, identity: Range<Int>) {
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

    /// Nil for a value that is small, or whose memory may be used again for another.
    @inline(__always)
    private static func identity(of value: Value) -> Range<Int>? {
        switch value {
        case .rawList(let text), .rawObject(let text):
            guard text.count > Row.copyLimit, !text.isBorrowed else { return nil }
            return Int(bitPattern: text.start)..<Int(bitPattern: text.start) + text.count
        case .list(let elements) where elements.count > 64:
            return elements.withUnsafeBytes {
                Int(bitPattern: $0.baseAddress)..<Int(bitPattern: $0.baseAddress) + $0.count
            }
        default: return nil
        }
    }

    /// Nil until the value has been asked about a few times.
    @inline(__always)
    func remembering<Made>(_ purpose: Purpose, of value: Value, make: () -> Made) -> Made? {
        guard let identity = Self.identity(of: value) else { return nil }
        return lock.holding {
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

    /// The same value, in the form that is quickest to look into.
    @inline(__always)
    package func opened(_ value: Value) -> Value {
        value.rawContainer?.count ?? 0 > Row.copyLimit
            ? remembering(.opened, of: value) { value.opened() } ?? value : value
    }
}
