import DocBase

/// What the rows of a pipeline stand for.
package enum ResultForm {
    case list
    /// One row, which is the result itself.
    case single
    /// No row: the result is null.
    case nothing
    /// One string, to be shown as it is.
    case text
}

/// A compiled stage. Each run calls `start`, then `push` for each row, then `finish`; a subquery runs
/// many times, so `start` resets all state.
package class Operator {
    package init() {}

    package func start(_ form: ResultForm) throws {}

    /// False once no more rows are wanted.
    package func push(_ row: borrowing Row) throws -> Bool { true }

    package func finish() throws {}

    /// Instead of `push`: true if the number of rows is all that the stage needs of them.
    package func take(rowCount: Int) -> Bool { false }

    /// On a worker, instead of `push` for each of a chunk's rows; false if it has no quicker way.
    package func take(_ chunk: Chunk) throws -> Bool { false }

    /// Whether it only prints its rows as JSON, so that their text is all that matters of them.
    var readsOnlyText: Bool { false }

    /// A whole run over one value: a list's elements, nothing for null, or the value itself.
    /// A list that may be long needs the monitor.
    package final func feed(_ row: borrowing Row, monitor: Monitor? = nil) throws {
        if row.value.isList {
            try start(.list)
            var ordinal = 0
            _ = try row.value.containsElement { element in
                defer { ordinal += 1 }
                try monitor?.check(atTurn: ordinal)
                return try !pushNamingErrors(Row(element, place: Place(ordinal: ordinal)))
            }
        } else {
            try start(row.value.isNull ? .nothing : .single)
            if !row.value.isNull { _ = try push(row) }
        }
        try finish()
    }

    /// For whatever sends rows on their way: an error in an expression comes to name the document.
    @inline(__always)
    package final func pushNamingErrors(_ row: borrowing Row, key: [String]? = nil) throws -> Bool {
        do {
            return try push(row)
        } catch {
            throw row.naming(error, key: key)
        }
    }
}

extension Row {
    @inline(never)
    package func naming(_ error: any Error, key: [String]? = nil) -> any Error {
        guard var diagnostic = error as? Diagnostic, diagnostic.span != nil, diagnostic.excerpt == nil else {
            return error
        }
        let name = name(key: key)
        // An element of a list that has no key of its own is better known by the document around it.
        if diagnostic.document == nil || (diagnostic.isDocumentVague && place.extent.end > 0 && name != nil) {
            (diagnostic.document, diagnostic.isDocumentVague) = (description(key: key), name == nil)
        }
        return diagnostic
    }
}

/// A stage with another after it.
package class Pipe: Operator {
    package let next: Operator

    init(next: Operator) {
        self.next = next
    }

    package override func start(_ form: ResultForm) throws { try next.start(.list) }
    package override func finish() throws { try next.finish() }
}

/// A stage that takes in what other threads have made of its rows, in their order.
package protocol Merging: Operator {
    /// False once no more rows are wanted.
    func absorb(_ partial: AnyObject, firstOrdinal: Int) throws -> Bool
}

/// A stage whose work on separate chunks is done by copies of it.
package protocol Mergeable: Merging {
    /// Called on a worker's copy, before its first row.
    func beginPartials()

    /// Hands over what the rows since the last call came to.
    func takePartial() -> AnyObject
}

extension Mergeable {
    package func beginPartials() {}
}

/// The end of a pipeline, which is in no plan and so makes the workers' stand-ins itself.
package protocol ParallelSink: Merging {
    func makeHelper() throws -> any Mergeable
}

/// Gathers a run's result as a value.
package final class Collector: Operator {
    private var form: ResultForm = .nothing
    private var values: [Value] = []
    /// Of the long lists, which may all be the same one and so take no memory.
    private var size: Int = 0
    private var check: SizeCheck = SizeCheck()

    package override init() {}

    package override func start(_ form: ResultForm) {
        self.form = form
        (values, size) = ([], 0)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        if case .list(let elements) = row.value, elements.count > 64 {
            size = try check.measure(row.value, besides: size)
        }
        values.append(row.value.kept())
        return true
    }

    package func takeResult() -> Value {
        defer { values = [] }
        return form == .list ? .list(values) : values.first ?? .null
    }
}

/// Calls a closure for each row.
package final class Visitor: Operator {
    private let onStart: (ResultForm) throws -> Void
    private let visit: (borrowing Row) throws -> Bool
    package private(set) var form: ResultForm = .nothing

    package init(
        onStart: @escaping (ResultForm) throws -> Void = { _ in }, visit: @escaping (borrowing Row) throws -> Bool
    ) {
        self.onStart = onStart
        self.visit = visit
    }

    package override func start(_ form: ResultForm) throws {
        self.form = form
        try onStart(form)
    }

    package override func push(_ row: borrowing Row) throws -> Bool { try visit(row) }
}
