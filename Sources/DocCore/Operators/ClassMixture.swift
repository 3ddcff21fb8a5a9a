import DocBase

/// The doubts about some values that are put in order together.
package struct OrderWatch {
    package let mixed: Doubt?
    /// Raised by text that may be a date which does not start with its year.
    package let dates: Doubt?
    package let isWorker: Bool
    package let span: ScriptSpan

    /// For values that are not put in order.
    package init(at span: ScriptSpan) {
        self.init(mixed: nil, dates: nil, isWorker: false, span: span)
    }

    package init(mixed: Doubt?, dates: Doubt?, isWorker: Bool, span: ScriptSpan) {
        self.mixed = mixed
        self.dates = dates
        self.isWorker = isWorker
        self.span = span
    }
}

/// Notices when values of different classes are put in order together.
package struct ClassMixture {
    private var first: (class: Order.Class, sample: Value, turn: Int)?
    private var second: (class: Order.Class, sample: Value, turn: Int)?
    /// Where it sees only a share of the values: the next one's position among all.
    var turn: Int = 0
    /// One bit for each class that needs no more noting.
    private var settled: UInt8 = 1 << Order.Class.null.rawValue

    package init() {}

    init(joining shares: [ClassMixture]) {
        let samples = shares.flatMap { [$0.first, $0.second] }.compactMap { $0 }
        for (`class`, sample, _) in samples.sorted(by: { $0.turn < $1.turn }) { note(sample, class: `class`) }
    }

    @inline(__always)
    func hasNoted(_ class: Order.Class) -> Bool { settled & (1 &<< `class`.rawValue) != 0 }

    @inline(__always)
    package mutating func note(_ value: @autoclosure () -> Value, class: Order.Class) {
        guard !hasNoted(`class`) else { return }
        settled |= 1 << `class`.rawValue
        if first == nil {
            first = (`class`, value().kept(), turn)
        } else if second == nil {
            second = (`class`, value().kept(), turn)
        }
    }

    package mutating func merge(_ other: ClassMixture) {
        for (`class`, sample, _) in [other.first, other.second].compactMap({ $0 }) { note(sample, class: `class`) }
    }

    package func report(to watch: OrderWatch) throws {
        guard let first else { return }
        guard let second else {
            if first.class == .text, ForeignDates.mayBeOne(first.sample) {
                try watch.dates?.raise(onWorker: watch.isWorker, by: [first.sample])
            }
            return
        }
        // Among titles or codes, some happen to be digits.
        let isTextWithDigits = [first, second].allSatisfy { $0.sample.kind == .string && $0.class != .date }
        try watch.mixed?.raise(onWorker: watch.isWorker) {
            Diagnostic(
                "the values are of mixed kinds: \(first.sample.brief) is \(first.class.noun) and \(second.sample.brief) is \(second.class.noun)",
                at: watch.span,
                hint: "the order is bools, numbers, dates, text, lists, objects; date() and number() convert",
                kind: isTextWithDigits ? .warning : .failure)
        }
    }
}
