import DocBase

/// Puts the results of joins that have run in another order back into the written one. That only concerns the copies
/// of one document, so it holds no more than those.
package final class JoinOrder {
    /// Of each join's current match, in the written order.
    let ranks: FlatArray<Int>
    private let names: [Bytes]
    private let ordersMembers: Bool
    private let sorter: RecordSorter
    private let packer: Packer = Packer()
    private var output: Operator?

    /// The names are in the written order. Without `ordersMembers`, nothing sees how they stand in a document.
    package init(names: [String], ordersMembers: Bool, monitor: Monitor) {
        ranks = FlatArray(repeating: 0, count: names.count)
        (self.names, self.ordersMembers) = (names.map { Bytes($0) }, ordersMembers)
        sorter = RecordSorter(monitor: monitor)
    }

    /// What goes before the first of the joins.
    package func opening(_ next: Operator) -> Operator { Opening(of: self, next: next) }

    /// What goes after the last.
    package func closing(_ next: Operator) -> Operator {
        output = next
        return Closing(of: self, next: next)
    }

    private func hold(_ row: borrowing Row) throws {
        var copy = copy row
        if ordersMembers, var members = row.value.members {
            for name in names { members[name] = exchange(&members[name], with: nil) }
            copy.value = .object(members)
        }
        try sorter.add { key in
            for index in 0..<ranks.count { key.append(ordered: ranks[index]) }
        } payload: {
            packer.pack(copy, to: $0)
        }
    }

    private func release() throws -> Bool {
        defer { packer.pins = [] }
        var isWanted = true
        try sorter.drain { record in
            isWanted = try output?.push(Packer.row(at: record.payload.start)) == true
            return isWanted
        }
        return isWanted
    }

    private final class Opening: Pipe {
        private let order: JoinOrder

        init(of order: JoinOrder, next: Operator) {
            self.order = order
            super.init(next: next)
        }

        override func push(_ row: borrowing Row) throws -> Bool {
            // Which join refuses a document that has one of the names, if any does, depends on their order.
            guard order.names.allSatisfy({ row.value.member($0) == nil }) else { throw WrongGuess() }
            // A document that failed on a worker may have left some behind.
            order.sorter.removeAll()
            return try next.push(row) && order.release()
        }
    }

    private final class Closing: Pipe {
        private let order: JoinOrder

        init(of order: JoinOrder, next: Operator) {
            self.order = order
            super.init(next: next)
        }

        override func push(_ row: borrowing Row) throws -> Bool {
            try order.hold(row)
            return true
        }
    }
}
