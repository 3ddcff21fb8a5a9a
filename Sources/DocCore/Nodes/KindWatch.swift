/// Values can be equal only within a family. Null and lists belong to none.
package struct KindFamilies: OptionSet {
    package let rawValue: UInt8

    package init(rawValue: UInt8) {
        self.rawValue = rawValue
    }

    /// Of a value, or of the values in a list.
    package init(of value: Value) {
        switch value.unwrapped.kind {
        case .null: rawValue = 0
        case .bool: rawValue = 1
        case .number, .string: rawValue = 2
        case .object: rawValue = 4
        case .list:
            self = []
            value.forEachLeaf { formUnion(KindFamilies(of: $0)) }
        }
    }
}

/// Raises a doubt, with a value of each side, when values are tested for equality that can never be equal.
package struct KindWatch {
    private let doubt: Doubt?
    private let isWorker: Bool
    private(set) var isActive: Bool

    package init(_ doubt: Doubt?, isWorker: Bool) {
        self.doubt = doubt
        self.isWorker = isWorker
        isActive = doubt != nil
    }

    /// Either may be a list, which stands for its values. `known` spares going through the second again.
    package mutating func note(_ value: Value, _ other: Value, known: KindFamilies? = nil) throws {
        let (families, others) = (KindFamilies(of: value), known ?? KindFamilies(of: other))
        guard let doubt, !families.isEmpty, !others.isEmpty else { return }
        guard !families.isDisjoint(with: others) else {
            return try doubt.raise(onWorker: isWorker, by: [value, other].map(Self.sample))
        }
        doubt.dismiss()
        isActive = false
    }

    private static func sample(of value: Value) -> Value {
        var sample = Value.null
        _ = value.containsLeaf(at: []) { leaf in
            sample = leaf
            return !leaf.unwrapped.isNull
        }
        return sample
    }
}
