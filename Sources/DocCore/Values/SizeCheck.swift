/// Holds the lists and objects that one place in a statement builds to the limits on size and nesting.
///
/// Parts may be shared, so a value that takes little memory can still stand for an enormous text.
package struct SizeCheck {
    /// The last long list that was measured, as the next value most likely has it too.
    private var known: (list: [Value], size: Int, depth: Int)?

    package init() {}

    /// Gives the value back, or throws.
    @inline(__always)
    package mutating func passing(_ value: Value) throws -> Value {
        let holdsComputed =
            switch value {
            case .list(let elements): elements.contains(where: \.isComputedContainer)
            case .object(let members): members.contains { $0.value.isComputedContainer }
            default: false
            }
        if holdsComputed { try measure(value) }
        return value
    }

    /// Throws if the value nests or spreads past the limits. Gives its size, with that of the earlier parts.
    @discardableResult
    package mutating func measure(_ value: Value, besides earlier: Int = 0) throws -> Int {
        var size = earlier
        try measure(value, depth: 0, size: &size)
        return size
    }

    private mutating func measure(_ value: Value, depth: Int, size: inout Int) throws {
        size += 8
        switch value {
        case .rawList(let text), .rawObject(let text):
            if depth + text.count / 2 > Limits.dataNesting, depth + CheckedText.nesting(of: text) > Limits.dataNesting {
                throw Limits.tooDeep()
            }
            try Meter.charge(text.count >> 4)
        case .list(let elements):
            guard depth < Limits.dataNesting else { throw Limits.tooDeep() }
            if let known, depth <= known.depth, known.list.sharesStorage(with: elements) {
                size += known.size
                break
            }
            try Meter.charge(elements.count + 1)
            let before = size
            for element in elements { try measure(element, depth: depth + 1, size: &size) }
            if elements.count > 64 { known = (elements, size - before, depth) }
        case .object(let members):
            guard depth < Limits.dataNesting else { throw Limits.tooDeep() }
            try Meter.charge(members.count + 1)
            for member in members { try measure(member.value, depth: depth + 1, size: &size) }
        default: break
        }
        guard size <= Limits.documentBytes else { throw Limits.tooLarge() }
    }
}

extension Value {
    @inline(__always)
    fileprivate var isComputedContainer: Bool {
        switch self {
        case .list, .object: true
        default: false
        }
    }

    @discardableResult
    package func requireWithinLimits(besides earlier: Int = 0) throws -> Int {
        var check = SizeCheck()
        return try check.measure(self, besides: earlier)
    }
}

extension [Value] {
    fileprivate func sharesStorage(with other: [Value]) -> Bool {
        count == other.count && withUnsafeBytes { own in other.withUnsafeBytes { $0.baseAddress == own.baseAddress } }
    }
}
