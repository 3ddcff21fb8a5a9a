/// Where a pipeline's rows come from.
package protocol RowSupply: AnyObject {
    /// Does a whole run of the stages. `outer` is the row that the pipeline's source is worked out on.
    func run(_ outer: borrowing Row, into head: Operator) throws
}

/// The value of an expression.
package final class ValueSupply: RowSupply {
    private let node: Node
    private let monitor: Monitor

    package init(_ node: Node, monitor: Monitor) {
        self.node = node
        self.monitor = monitor
    }

    package func run(_ outer: borrowing Row, into head: Operator) throws {
        try monitor.check()
        try head.feed(Row(node.evaluate(outer)), monitor: monitor)
    }
}
