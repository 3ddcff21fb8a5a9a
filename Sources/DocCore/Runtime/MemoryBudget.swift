import Synchronization

/// The memory that a session's operators may hold together before they turn to temporary files.
final class MemoryBudget: Sendable {
    /// What has been asked for. The machine's limit takes files to find, and so is left until something is held.
    fileprivate let chosen: Int
    fileprivate var capacity: Int { min(chosen, Monitor.memoryLimit / 2) }
    fileprivate let reserved: Atomic<Int> = Atomic(0)

    init(atMost chosen: Int) {
        self.chosen = chosen
    }
}

/// One holder's part of the budget. Each is sure of a quarter, so that a late one does not spill at every row.
struct Reservation: ~Copyable {
    private let budget: MemoryBudget
    private var granted: Int = 0
    /// What is too little to be worth counting.
    private let step: Int

    init(from budget: MemoryBudget) {
        self.budget = budget
        step = min(64 << 10, budget.chosen / 8)
    }

    deinit {
        if granted > 0 { budget.reserved.subtract(granted, ordering: .relaxed) }
    }

    /// Whether the holder may have that many bytes in all.
    @inline(__always)
    mutating func allows(_ size: Int) -> Bool { size <= granted &+ step || grow(to: size) }

    private mutating func grow(to size: Int) -> Bool {
        let total = budget.reserved.add(size - granted, ordering: .relaxed).newValue
        granted = size
        return total <= budget.capacity || size <= budget.capacity / 4
    }

    mutating func release() {
        if granted > 0 { budget.reserved.subtract(granted, ordering: .relaxed) }
        granted = 0
    }
}
