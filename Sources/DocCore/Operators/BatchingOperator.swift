/// Holds rows back, so that what they are going to look up can be fetched for many of them at once.
package final class BatchingOperator: Pipe {
    private static let countLimit: Int = 20_000
    private static let byteLimit: Int = 16 << 20

    private let firstCount: Int
    private let prepare: (_ rows: [Row], _ areAll: Bool) throws -> Void
    private var form: ResultForm = .list
    private var held: [Row] = []
    private var heldBytes: Int = 0
    private var wantedCount: Int = 0
    private var hasStartedNext: Bool = false
    private var isWanted: Bool = true

    /// Batches grow from `firstCount` on. `prepare` sees each before the next operator does.
    package init(firstCount: Int, next: Operator, prepare: @escaping (_ rows: [Row], _ areAll: Bool) throws -> Void) {
        self.firstCount = min(firstCount, Self.countLimit)
        self.prepare = prepare
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) {
        self.form = form
        (held, heldBytes) = ([], 0)
        (wantedCount, hasStartedNext, isWanted) = (firstCount, false, true)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        guard isWanted else { return false }
        held.append(row.kept())
        heldBytes += row.value.rawContainer?.count ?? 0
        if held.count >= wantedCount || heldBytes > Self.byteLimit { try flush() }
        return isWanted
    }

    /// Passes on the rows that it holds.
    package func flush(isLast: Bool = false) throws {
        guard !held.isEmpty || isLast else { return }
        let rows = held
        (held, heldBytes) = ([], 0)
        wantedCount = min(wantedCount * 16, Self.countLimit)
        try prepare(rows, isLast && !hasStartedNext)
        if !hasStartedNext { try next.start(form) }
        hasStartedNext = true
        isWanted = try isWanted && rows.allSatisfy { try next.pushNamingErrors($0) }
    }

    package override func finish() throws {
        try flush(isLast: true)
        try next.finish()
    }
}
