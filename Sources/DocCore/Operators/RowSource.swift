/// Where a pipeline's rows come from.
package protocol RowSource: AnyObject {
    /// Does a whole run of the stages. `outer` is the row that the pipeline's source is worked out on.
    func run(_ outer: borrowing Row, into head: Operator) throws
}

/// A test that an index could serve: a field has one of some values.
package struct FieldLookup {
    package let key: LookupKey
    private let values: Node
    /// Whether `values` gives a list of them.
    private let isList: Bool

    package init(key: LookupKey, values: Node, isList: Bool) {
        self.key = key
        self.values = values
        self.isList = isList
    }

    /// Nil unless an index can find them all. If they cannot be worked out, the test reports that only where it matters.
    package var knownValues: [Value]? {
        guard let value = try? values.evaluate(.none), value.isList == isList, case let all = value.elements ?? [value]
        else { return nil }
        return all.contains { $0.unwrapped.isNull || $0.isList } ? nil : all
    }
}

/// The value of an expression.
package final class ValueSource: RowSource {
    private let node: Node
    private let monitor: Monitor

    private let lookup: FieldLookup?

    package init(_ node: Node, lookup: FieldLookup? = nil, monitor: Monitor) {
        self.lookup = lookup
        self.node = node
        self.monitor = monitor
    }

    package func run(_ outer: borrowing Row, into head: Operator) throws {
        try monitor.check()
        let value = try node.evaluate(outer)
        guard let lookup, value.isList,
            let (elements, index) = monitor.largeValues.remembering(
                .index(lookup.key), of: value, make: { Self.index(value.asList, on: lookup.key) }),
            let found = lookup.knownValues.flatMap(index.places), let any = index.anyPlace()
        else { return try head.feed(Row(value), monitor: monitor) }
        try head.start(.list)
        // With none, one goes through all the same, so that the test gives its doubts.
        for place in found.isEmpty ? [any] : found {
            guard try head.pushNamingErrors(Row(elements[place.ordinal], place: place)) else { break }
        }
        try head.finish()
    }

    private static func index(_ elements: [Value], on key: LookupKey) -> ([Value], CandidateIndex) {
        let index = CandidateIndex()
        for (ordinal, element) in elements.enumerated() {
            key.forEachValue(of: Row(element)) { index.add(Place(ordinal: ordinal), under: Hashing.hash($0)) }
        }
        return (elements, index)
    }
}
