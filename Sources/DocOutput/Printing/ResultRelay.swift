import DocCore

/// The end of a pipeline whose result is shown. Its sink is finished by the statement, once no doubt can fail it.
package final class ResultRelay {
    package let sink: any ResultSink
    package private(set) var count: Int = 0
    private var collector: Collector?
    private var budget: Int
    private var hasStarted: Bool = false
    private var isList: Bool = false
    /// The members of a map get a column with their names.
    package var showsKeys: Bool = false

    /// The result is kept for as long as it stays within `limit` bytes.
    package init(_ sink: any ResultSink, keepsResult: Bool, limit: Int = 64 << 20) {
        self.sink = sink
        collector = keepsResult ? Collector() : nil
        budget = limit
    }

    package var hasRows: Bool { count > 0 }
    package var keptResult: Value? { collector?.takeResult() }

    /// What a pipeline is to run into.
    package var input: Operator {
        guard collector == nil, let printing = sink.printing else { return rows }
        let counting = OutputOperator.Printing(isIndented: printing.isIndented, isColored: printing.isColored) {
            [self] batch in
            count += batch.count
            try printing.take(batch)
        }
        return OutputOperator(rows: rows, printing: counting)
    }

    private static func withKey(_ row: borrowing Row) -> Value {
        row.context?.ownName.map(row.value.showing(key:)) ?? row.value
    }

    private var rows: Operator {
        Visitor { [self] form in
            collector?.start(form)
            isList = form == .list
            // A statement starts again after a wrong guess.
            if !exchange(&hasStarted, with: true) { try sink.start(form) }
        } visit: { [self] row in
            count += 1
            if collector != nil {
                budget -= 64 + (row.value.rawContainer?.count ?? 0)
                if budget < 0 { collector = nil }
                _ = try collector?.push(row)
            }
            try sink.push(showsKeys && isList ? Self.withKey(row) : row.value)
            return true
        }
    }
}

extension Value {
    package static let keyColumn: Bytes = Bytes("key()")

    /// As a row of a table that has a column for its name in a map, unless that is its `id`.
    package func showing(key name: Bytes) -> Value {
        guard self["id"]?.spelling != name else { return self }
        return .object(Members([(Self.keyColumn, .string(name))]).merging(members ?? Members([(Bytes("value"), self)])))
    }
}
