import Synchronization

/// Raised when values are tested for equality whose kinds can never be equal. It stands only if no value of
/// either side is of a kind that could be.
final class KindDoubt: Doubt {
    /// Values can be equal only within a family. Null and lists belong to none.
    struct Families: OptionSet {
        let rawValue: UInt8

        init(rawValue: UInt8) {
            self.rawValue = rawValue
        }

        /// Of a value, or of the values in a list.
        init(of value: Value) {
            switch value.unwrapped.kind {
            case .null: rawValue = 0
            case .bool: rawValue = 1
            case .number, .string: rawValue = 2
            case .object: rawValue = 4
            case .list:
                self = []
                value.forEachLeaf { formUnion(Families(of: $0)) }
            }
        }
    }

    private let origins: [Origin?]
    private let span: SourceSpan
    fileprivate var samples: [Value] = []
    fileprivate let isDismissed: Atomic<Bool> = Atomic(false)

    init(left: Origin?, right: Origin?, at span: SourceSpan) {
        origins = [left, right]
        self.span = span
    }

    override func diagnostic() throws -> Diagnostic? {
        guard !isDismissed.load(ordering: .relaxed) else { return nil }
        // An index or a quick test may have kept the values that fit from being seen.
        for (origin, other) in zip(origins, samples.reversed().map(Families.init(of:))) {
            if try origin?.containsValue(where: { !other.isDisjoint(with: Families(of: $0)) }) == true { return nil }
        }
        return Diagnostic("\(samples[0].described) can never equal \(samples[1].described)", at: span, hint: hint)
    }

    private var hint: String {
        if let object = samples.first(where: { $0.unwrapped.isObject }) {
            let names = object.members?.map { Names.quoted($0.name.string) } ?? []
            return "compare one of the object's fields" + (names.isEmpty ? "" : ": " + names.listed("or", limit: 6))
        }
        return samples.contains { $0.string == "true" || $0.string == "false" }
            ? "a bool has no quotes and a string has them; on the command line, --argjson gives a bool"
            : "write the value as the data has it; number() makes 1 or 0 of a bool"
    }
}

/// Tells a `KindDoubt` what is compared, until it has nothing more to learn.
struct KindWatch {
    private let doubt: KindDoubt?
    private let isWorker: Bool
    private(set) var isActive: Bool

    init(_ doubt: KindDoubt?, isWorker: Bool) {
        self.doubt = doubt
        self.isWorker = isWorker
        isActive = doubt != nil
    }

    /// Either may be a list, which stands for its values. `known` spares going through the second again.
    mutating func note(_ value: Value, _ other: Value, known: KindDoubt.Families? = nil) throws {
        let (families, others) = (KindDoubt.Families(of: value), known ?? KindDoubt.Families(of: other))
        guard let doubt, !families.isEmpty, !others.isEmpty else { return }
        guard families.isDisjoint(with: others) else {
            doubt.isDismissed.store(true, ordering: .relaxed)
            isActive = false
            return
        }
        guard !doubt.isRaised else { return }
        if !isWorker { doubt.samples = [value, other].map(Self.sample) }
        try doubt.raise(onWorker: isWorker)
    }

    private static func sample(of value: Value) -> Value {
        var sample = Value.null
        _ = value.containsLeaf(at: []) { leaf in
            sample = leaf.kept()
            return !leaf.unwrapped.isNull
        }
        return sample
    }
}
