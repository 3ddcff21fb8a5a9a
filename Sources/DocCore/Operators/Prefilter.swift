import DocBase
import Synchronization

/// Whether something has happened, on any thread.
package final class SharedFlag: Sendable {
    private let isSet: Atomic<Bool> = Atomic(false)

    package init() {}

    fileprivate func set() { if !holds { isSet.store(true, ordering: .relaxed) } }

    package var holds: Bool { isSet.load(ordering: .relaxed) }
}

/// Drops rows for which a test is plainly false. A row for which one fails or is in doubt goes on, to the stage that
/// says so. It tries all the tests on a sample now and then, and between samples only those that drop rows, the best first.
package final class PrefilterOperator: Pipe {
    struct Score: BitwiseCopyable {
        let test: Int
        var drops: Int = 0
    }

    private static var sampleSize: Int { 64 }
    /// In a sample. A test that drops fewer rows costs more than it saves, as it is run again later.
    private static var leastDrops: Int { 3 }
    private static var period: Int { 4096 }

    private let tests: NodeList
    /// What no row may pass untested.
    private let binding: NodeList
    private let failed: SharedFlag
    private var scores: FlatArray<Score> = FlatArray()
    /// How many of the first in `scores` are in use.
    private var usefulCount: Int = 0
    private var turn: Int = 0
    /// After an error, which may be that of a costly subquery, nothing more is tested.
    private var hasFailed: Bool = false

    package init(tests: [Node], binding: [Node], failed: SharedFlag, next: Operator) {
        self.tests = NodeList(tests)
        self.binding = NodeList(binding)
        self.failed = failed
        for index in tests.indices { scores.append(Score(test: index)) }
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        turn = 0
        try next.start(form)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        do {
            guard try hasFailed || passes(row) else { return true }
        } catch {
            try excuse(error)
        }
        for index in 0..<binding.count {
            do { guard try binding.with(index, { try $0.test(row) }) else { return true } } catch { try excuse(error) }
        }
        return try next.push(row)
    }

    @inline(__always)
    private func passes(_ row: borrowing Row) throws -> Bool {
        turn &+= 1
        guard turn & (Self.period &- 1) > Self.sampleSize else { return try sample(row) }
        for index in 0..<usefulCount {
            guard try tests.with(scores[index].test, { try $0.test(row) }) else { return false }
        }
        return true
    }

    /// The first row always goes on, so that a join learns what kind of keys a side has.
    @inline(never)
    private func sample(_ row: borrowing Row) throws -> Bool {
        let phase = turn & (Self.period - 1)
        var (passes, isSure) = (true, true)
        for index in 0..<scores.count {
            if phase == 0 { scores[index].drops = 0 }
            do {
                if try !tests.with(scores[index].test, { try $0.test(row) }) {
                    (passes, scores[index].drops) = (false, scores[index].drops + 1)
                }
            } catch is Unsure {
                isSure = false
            }
        }
        if phase == Self.sampleSize {
            var all = UnsafeMutableBufferPointer(start: scores.start, count: scores.count)
            all.sort { $0.drops > $1.drops }
            usefulCount = all.count { $0.drops >= Self.leastDrops }
        }
        return passes || !isSure || turn == 1
    }

    @inline(never)
    private func excuse(_ error: any Error) throws {
        guard let failure = error as? Diagnostic, failure.kind != .cancelled, failure.cause != .memory else {
            if error is Unsure { return }
            throw error
        }
        hasFailed = true
        failed.set()
    }
}

/// Notes whether any row has come by.
package final class ArrivalWatch: Pipe {
    private let arrived: SharedFlag

    package init(_ arrived: SharedFlag, next: Operator) {
        self.arrived = arrived
        super.init(next: next)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        arrived.set()
        return try next.push(row)
    }
}
