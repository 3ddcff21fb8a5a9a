/// The end of a pipeline whose result is shown. Where that is a list in JSON, workers can print it in batches.
package final class OutputOperator: Operator, ParallelSink {
    /// How batches are to be printed, and what takes them.
    package struct Printing {
        package let isIndented: Bool
        package let isColored: Bool
        package let take: (TextBatcher.Batch) throws -> Void

        package init(isIndented: Bool, isColored: Bool, take: @escaping (TextBatcher.Batch) throws -> Void) {
            self.isIndented = isIndented
            self.isColored = isColored
            self.take = take
        }
    }

    private let rows: Operator
    private let printing: Printing

    /// `rows` gets those that come one by one.
    package init(rows: Operator, printing: Printing) {
        self.rows = rows
        self.printing = printing
    }

    override var readsOnlyText: Bool { true }
    package func makeHelper() -> any Mergeable {
        TextBatcher(isIndented: printing.isIndented, isColored: printing.isColored)
    }
    package override func start(_ form: ResultForm) throws { try rows.start(form) }
    package override func push(_ row: borrowing Row) throws -> Bool { try rows.push(row) }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) throws -> Bool {
        if let batch = partial as? TextBatcher.Batch, batch.count > 0 { try printing.take(batch) }
        return true
    }
}
