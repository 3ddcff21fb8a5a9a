import DocBase
import DocCore

/// The cells of rows that are to be written. Another thread works out each batch while SQLite takes the one before it.
final class ReadyRows {
    private final class Batch {
        var cells: [Value] = []
        var ends: [Int] = []
        /// Of the row after the last.
        var failure: (any Error)?
        var thread: WorkerThread?
    }

    private static let batchSize: Int = 8192

    private let count: Int
    private let values: (Int) throws -> [Value]
    private var current: Batch = Batch()
    private var upcoming: Batch?
    private var position: Int = 0

    /// `values` is called in order, on one thread at a time.
    init(count: Int, values: @escaping (Int) throws -> [Value]) {
        self.count = count
        self.values = values
    }

    deinit {
        upcoming?.thread?.join()
    }

    func next() throws -> ArraySlice<Value> {
        let index = position % Self.batchSize
        if index == 0 {
            current = upcoming.take() ?? batch(from: position, isAhead: false)
            current.thread?.join()
            if current.failure == nil, position + Self.batchSize < count {
                upcoming = batch(from: position + Self.batchSize, isAhead: true)
            }
        }
        if index == current.ends.count, let failure = current.failure { throw failure }
        position += 1
        return current.cells[(index == 0 ? 0 : current.ends[index - 1])..<current.ends[index]]
    }

    private func batch(from start: Int, isAhead: Bool) -> Batch {
        let batch = Batch()
        let fill = { [values, rows = start..<min(count, start + Self.batchSize)] in
            do {
                for row in rows {
                    batch.cells += try values(row)
                    batch.ends.append(batch.cells.count)
                }
            } catch { batch.failure = error }
        }
        batch.thread = isAhead ? WorkerThread(fill) : nil
        if batch.thread == nil { fill() }
        return batch
    }
}
