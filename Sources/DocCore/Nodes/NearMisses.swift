import DocBase

/// Raises a doubt when a value finds nothing, and would with other leading zeros.
package struct ZeroWatch {
    private let doubt: Doubt?
    private let isWorker: Bool
    private let span: ScriptSpan

    package init(_ doubt: Doubt?, isWorker: Bool, span: ScriptSpan) {
        self.doubt = doubt
        self.isWorker = isWorker
        self.span = span
    }

    /// `widths` are those among the values that were searched, and `finds` searches them again.
    @inline(__always)
    func noteMiss(of value: Value, among widths: PaddedWidths, finds: (Value) throws -> Bool) throws {
        guard !widths.isEmpty || value.text?.isPadded == true, doubt?.isRaised == false,
            let near = try widths.variants(of: value).first(where: finds)
        else { return }
        try doubt?.raise(onWorker: isWorker) {
            Diagnostic(
                "\(value.brief) is not equal to \(near.brief), though they differ only in leading zeros", at: span,
                hint: #"to compare them as numbers, write number(x); pad(x, N, "0") gives a number its zeros"#)
        }
    }

    /// For a test of two values, of which the second may be a list.
    @inline(__always)
    func noteMiss(of value: Value, and other: Value) throws {
        guard doubt != nil, value.text?.isPadded == true || other.text?.isPadded == true || other.isList else { return }
        try search(other, for: value)
    }

    private func search(_ other: Value, for value: Value) throws {
        // Between two texts, the zeros are a part of the code.
        try other.forEachLeaf { candidate in
            guard candidate.kind != value.kind || candidate.text?.isPadded != value.text?.isPadded else { return }
            var widths = PaddedWidths()
            widths.note(candidate)
            try noteMiss(of: value, among: widths) { Equality.loose.holds($0, candidate) }
        }
    }
}

/// Raises a doubt when a time lies within a day or a month that a comparison takes for its first instant.
package struct PeriodWatch {
    private let doubt: Doubt?
    private let isWorker: Bool
    /// The last bound, and the ranks strictly between its start and its end.
    private var known: (text: Bytes, inside: Range<UInt64>)?

    package init(_ doubt: Doubt?, isWorker: Bool) {
        self.doubt = doubt
        self.isWorker = isWorker
    }

    @inline(__always) var isActive: Bool { doubt != nil }

    /// `key` is the value's.
    mutating func note(_ value: Value, key: SortKey, against bound: Value) throws {
        guard key.class == .date, let text = bound.text, text.count <= 10 else { return }
        if known?.text != text {
            let period = Instant.period(text)
            known = (text.kept(), period.map { SortKey($0.start).rank + 1..<SortKey($0.end).rank } ?? 0..<0)
        }
        if known?.inside.contains(key.rank) == true { try doubt?.raise(onWorker: isWorker, by: [value, bound]) }
    }
}

extension Instant {
    /// The year, month or day that a text names, up to the first instant after it.
    package static func period(_ text: Bytes) -> (start: Instant, end: Instant)? {
        guard text.count <= 10, let start = Instant(text) ?? Instant(startOf: text) else { return nil }
        var next = start
        next.seconds += 86400
        return (text.count == 10 ? next : start.shifted(months: text.count == 7 ? 1 : 12)).map { (start, $0) }
    }
}

/// A test that, where it passes, shows a list or an object of the document to whoever doubts it.
package final class WatchedTest: Predicate {
    private let inner: Node
    private let subject: Node
    private let watch: (Value) throws -> Void

    package init(_ inner: Node, of subject: Node, watch: @escaping (Value) throws -> Void) {
        (self.inner, self.subject, self.watch) = (inner, subject, watch)
    }

    package override func test(_ row: borrowing Row) throws -> Bool {
        guard try inner.test(row) else { return false }
        if let token = try subject.token(row), !token.isList, !token.isObject || !token.bytes.contains(.openBracket) {
            return true
        }
        if case let value = try subject.evaluate(row), value.isList || value.isObject { try watch(value) }
        return true
    }
}
