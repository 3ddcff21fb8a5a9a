import DocBase
import DocLibc
import Synchronization

/// How far a long step has come.
package struct Progress: Sendable {
    package enum Unit: Sendable {
        case bytes
        case documents
        case files
        /// It can only say that it is still going on.
        case nothing
    }

    /// Such as `reading users.json`.
    package let activity: String
    package let done: Int
    package let total: Int?
    package let unit: Unit
}

/// How scans divide their work. No answer depends on it, which the tests show by trying others.
package struct ScanTuning: Sendable {
    /// Nil to go by the file's size.
    package var split: (chunkSize: Int, threadCount: Int)?
    /// Overwrites a window before it is used again, so that whatever still borrows from it shows.
    var poisonsWindows: Bool = false
    /// The bytes that operators may hold before they spill; nil to go by the memory limit.
    var spillsPast: Int?

    init() {}

    /// For work whose size is not told by a JSON text's.
    package func split(blockSize: Int) -> (chunkSize: Int, threadCount: Int) {
        split ?? (blockSize, WorkerThread.processorCount)
    }
}

/// What long loops check in with: it carries cancellation in and progress out, and guards memory.
package final class Monitor: Sendable {
    private let cancellations: Atomic<Int> = Atomic(0)
    private let deadline: Atomic<Int> = Atomic(.max)
    private let isHalted: Atomic<Bool> = Atomic(false)
    private let isWanted: Mutex<(@Sendable () -> Bool)?> = Mutex(nil)
    private let haltCause: Mutex<(any Error)?> = Mutex(nil)
    private let nextMemoryCheck: Atomic<Int> = Atomic(Clock.nanoseconds + Monitor.memoryCheckInterval)
    private let onProgress: (@Sendable (Progress) -> Void)?
    private static let memoryCheckInterval: Int = 10_000_000
    /// Leaves room for an array to double between two checks.
    package static let memoryLimit: Int = min(Int(dsh_memory_allowance()), ControlGroups.memoryLimit() ?? .max) / 10 * 6

    /// What the process held when the library was last called, which is the app's and not the statement's.
    private static let exemptMemory: Atomic<Int> = Atomic(0)

    /// The program itself, its windows and its output, which `--memory` does not count.
    private static let overhead: Int = 48 << 20

    package let tuning: ScanTuning
    let budget: MemoryBudget
    package let largeValues: LargeValues = LargeValues()
    private let chosenLimit: Int?

    /// `memory` is what a statement may hold, if that is less than the machine allows.
    package init(
        tuning: ScanTuning = ScanTuning(), memory: Int? = nil, onProgress: (@Sendable (Progress) -> Void)? = nil
    ) {
        chosenLimit = memory
        budget = MemoryBudget(atMost: tuning.spillsPast ?? (memory ?? .max) / 2)
        self.tuning = tuning
        self.onProgress = onProgress
    }

    package var isCancelled: Bool { cancellations.load(ordering: .relaxed) > 0 || isHalted.load(ordering: .relaxed) }

    /// Runs the body with this as the thread's monitor, and throws instead if a walk in it was cut short.
    package func metering<Result>(_ body: () throws -> Result) throws -> Result {
        let earlier = Meter.monitor
        Meter.monitor = self
        defer {
            Meter.monitor = earlier
            if earlier !== self { isHalted.store(false, ordering: .relaxed) }
        }
        let outcome = Swift.Result(catching: body)
        try requireWholeWalks()
        return try outcome.get()
    }

    /// Throws if a walk has been cut short. Call it before a result is kept.
    package func requireWholeWalks() throws {
        if isHalted.load(ordering: .acquiring), let cause = haltCause.withLock({ $0 }) { throw cause }
    }

    /// A check whose failure stays, for the next that can throw.
    func goesOn() -> Bool {
        do { try check() } catch { halt(error) }
        return !isHalted.load(ordering: .relaxed)
    }

    /// Makes the statement fail with that error, even if the code at hand passes over errors.
    package func halt(_ cause: any Error) {
        haltCause.withLock { $0 = cause }
        isHalted.store(true, ordering: .releasing)
    }

    /// Safe to call from a signal handler. Returns how often it has been called since the last reset.
    @discardableResult
    package func cancel() -> Int {
        cancellations.add(1, ordering: .relaxed).newValue
    }

    /// Cancels what the body does once it has taken that long, and reports no progress meanwhile.
    package func limiting<Result>(toSeconds seconds: Int, _ body: () -> Result) -> Result {
        deadline.store(Clock.nanoseconds + seconds * 1_000_000_000, ordering: .relaxed)
        defer { deadline.store(.max, ordering: .relaxed) }
        return body()
    }

    /// Cancels what the body does once `isWanted`, which any thread may ask now and then, gives false.
    package func lasting<Result>(while isWanted: @escaping @Sendable () -> Bool, _ body: () -> Result) -> Result {
        self.isWanted.withLock { $0 = isWanted }
        defer { self.isWanted.withLock { $0 = nil } }
        return body()
    }

    package func reset() {
        cancellations.store(0, ordering: .relaxed)
    }

    /// Throws if the work was cancelled or is about to run out of memory.
    package func check() throws {
        try requireWholeWalks()
        let now = Clock.nanoseconds
        if isCancelled || now > deadline.load(ordering: .relaxed) { throw Diagnostic("interrupted", kind: .cancelled) }
        guard now > nextMemoryCheck.load(ordering: .relaxed) else { return }
        nextMemoryCheck.store(now + Self.memoryCheckInterval, ordering: .relaxed)
        try Self.requireMemory(0, within: chosenLimit)
        if isWanted.withLock({ $0 })?() == false {
            // Each later check is to come this far too.
            nextMemoryCheck.store(0, ordering: .relaxed)
            throw Diagnostic("interrupted", kind: .cancelled)
        }
    }

    /// Before a step that may be slow, and usually is too quick for a whole check.
    func checkTime() throws {
        if isCancelled || deadline.load(ordering: .relaxed) != .max { try check() }
    }

    /// For a loop that is too quick to check at every turn.
    @inline(__always)
    package func check(atTurn turn: Int) throws {
        if turn & 63 == 63 || isCancelled { try check() }
    }

    /// From now on the limit is a share of the memory that is still free, and counts only what is added.
    package static func exemptMemoryInUse() { exemptMemory.store(Int(dsh_memory_in_use()), ordering: .relaxed) }

    /// Throws unless that many more bytes fit in memory.
    static func requireMemory(_ count: Int) throws {
        try requireMemory(count, within: Meter.monitor?.chosenLimit)
    }

    private static func requireMemory(_ count: Int, within chosenLimit: Int?) throws {
        let exempt = exemptMemory.load(ordering: .relaxed)
        let (needed, limit) = (Int(dsh_memory_in_use()) - exempt + count, max(memoryLimit - exempt / 10 * 6, overhead))
        if needed > limit { throw tooMuch(for: limit) }
        if let chosenLimit, needed - overhead > chosenLimit { throw tooMuch(for: chosenLimit) }
    }

    private static func tooMuch(for limit: Int) -> Diagnostic {
        Diagnostic("the statement needs more than the \(limit.byteSize) of memory that it may use", cause: .memory)
    }

    package func report(_ activity: @autoclosure () -> String, done: Int, of total: Int?, _ unit: Progress.Unit) throws
    {
        try check()
        guard deadline.load(ordering: .relaxed) == .max else { return }
        onProgress?(Progress(activity: activity(), done: done, total: total, unit: unit))
    }

    /// Waits, but throws as soon as the work is cancelled.
    package func sleep(seconds: Double) throws {
        let end = Clock.seconds + seconds
        while case let left = end - Clock.seconds, left > 0 {
            try check()
            usleep(UInt32(min(left, 0.02) * 1e6))
        }
        try check()
    }
}

extension Monitor {
    /// Runs a call that cannot be interrupted on a thread of its own, and leaves it behind if the work is cancelled.
    package func waiting<Result>(for call: @escaping () -> Result) throws -> Result {
        let cell = SharedCell<Result>()
        guard let thread = WorkerThread({ _ = try? cell.content(onWorker: false, fill: call) }) else { return call() }
        thread.detach()
        var pause: UInt32 = 100
        while true {
            if let result = cell.content { return result }
            try check()
            usleep(pause)
            pause = min(pause + pause / 8, 20_000)
        }
    }
}
