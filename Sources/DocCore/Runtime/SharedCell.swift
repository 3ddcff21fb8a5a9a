import Synchronization

/// Thrown on a worker thread by whatever only the scan's own order may do.
struct NeedsOrder: Error {}

package func requireOrder(onWorker: Bool) throws {
    if onWorker { throw NeedsOrder() }
}

/// A value that is worked out once, in order, and that worker threads may then read.
package final class SharedCell<Content> {
    private let isFilled: Atomic<Bool> = Atomic(false)
    private var stored: Content?

    package init() {}

    package var content: Content? { isFilled.load(ordering: .acquiring) ? stored : nil }

    package func content(onWorker: Bool, fill: () throws -> Content) throws -> Content {
        if let content { return content }
        guard !onWorker else { throw NeedsOrder() }
        let content = try fill()
        stored = content
        isFilled.store(true, ordering: .releasing)
        return content
    }
}
