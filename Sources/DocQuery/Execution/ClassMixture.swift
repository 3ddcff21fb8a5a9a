/// Notices when values of different classes are put in order together.
struct ClassMixture {
    private var first: (class: Order.Class, sample: Value)?
    private var second: (class: Order.Class, sample: Value)?
    /// One bit for each class that needs no more noting.
    private var settled: UInt8 = 1 << Order.Class.null.rawValue

    @inline(__always)
    func hasNoted(_ class: Order.Class) -> Bool { settled & (1 &<< `class`.rawValue) != 0 }

    @inline(__always)
    mutating func note(_ value: @autoclosure () -> Value, class: Order.Class) {
        guard !hasNoted(`class`) else { return }
        settled |= 1 << `class`.rawValue
        if first == nil {
            first = (`class`, value().kept())
        } else if second == nil {
            second = (`class`, value().kept())
        }
    }

    mutating func merge(_ other: ClassMixture) {
        for (`class`, sample) in [other.first, other.second].compactMap({ $0 }) { note(sample, class: `class`) }
    }

    func report(to doubt: PlainDoubt?, onWorker: Bool, at span: SourceSpan) throws {
        guard let first, let second else { return }
        try doubt?.raise(onWorker: onWorker) {
            Diagnostic(
                "the values are of mixed kinds: \(first.sample.brief) is \(first.class.noun) and \(second.sample.brief) is \(second.class.noun)",
                at: span, hint: "the order is bools, numbers, dates, text, lists, objects; date() and number() convert",
                kind: .warning)
        }
    }
}
