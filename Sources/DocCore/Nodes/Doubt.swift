import DocBase
import Synchronization

/// Thrown by a tentative doubt instead of being raised.
struct Unsure: Error {}

/// Something at one place in a statement that may make its answer wrong. Evaluation only raises or dismisses
/// it. Whether it stands is looked into afterwards.
package final class Doubt {
    /// Gets the values that raised the doubt, and gives nil if it is groundless. The diagnostic's kind is
    /// `.warning` if it never fails a statement.
    package typealias Inquiry = ([Value]) throws -> Diagnostic?

    private let raised: Atomic<Bool> = Atomic(false)
    private let dismissed: Atomic<Bool> = Atomic(false)
    private let inquiry: Inquiry?
    private let isTentative: Bool
    private let hasTripped: Atomic<Bool> = Atomic(false)
    private var evidence: [Value] = []
    private var described: Diagnostic?

    /// Without an inquiry, whoever raises it describes it.
    /// A tentative one is a prefilter's, which only needs to hear that a row is in doubt.
    package init(inquiry: Inquiry? = nil, isTentative: Bool = false) {
        self.isTentative = isTentative
        self.inquiry = inquiry
    }

    package var isRaised: Bool { raised.load(ordering: .relaxed) }

    /// A worker may be on a chunk that will not count, so it leaves the first raising to the scan's order.
    package func raise(onWorker: Bool, by values: @autoclosure () -> [Value] = []) throws {
        guard !isRaised else { return }
        guard !isTentative else {
            if dismissed.load(ordering: .relaxed) { return }
            if !hasTripped.load(ordering: .relaxed) { hasTripped.store(true, ordering: .relaxed) }
            throw Unsure()
        }
        guard !onWorker else { throw NeedsOrder() }
        evidence = values().map { $0.kept() }
        raised.store(true, ordering: .relaxed)
    }

    package func raise(onWorker: Bool, _ describe: () -> Diagnostic) throws {
        if !isRaised, !onWorker, !isTentative { described = describe() }
        try raise(onWorker: onWorker)
    }

    /// For a doubt that one value of the right kind clears for good.
    @inline(__always)
    package func dismiss() {
        if !dismissed.load(ordering: .relaxed) { dismissed.store(true, ordering: .relaxed) }
    }

    /// Whether it may stand, which for a tentative one nobody looks into.
    package func mayStand() throws -> Bool {
        try isTentative
            ? hasTripped.load(ordering: .relaxed) && !dismissed.load(ordering: .relaxed) : diagnostic() != nil
    }

    /// Forgets what evaluation has noted, as that is to be done again.
    package func withdraw() {
        (evidence, described) = ([], nil)
        raised.store(false, ordering: .relaxed)
        hasTripped.store(false, ordering: .relaxed)
    }

    /// Nil unless it stands.
    package func diagnostic() throws -> Diagnostic? {
        guard isRaised, !dismissed.load(ordering: .relaxed) else { return nil }
        return try described ?? inquiry?(evidence)
    }
}
