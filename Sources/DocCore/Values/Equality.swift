/// The senses in which two values are the same.
package enum Equality: Sendable {
    /// `==` and keys: a number also equals a string that spells it, and a date any other spelling of its instant.
    case loose
    /// Keys that an app holds as strings: as `==`, but two texts are compared as Swift compares them.
    case textual
    /// `group` and `distinct`: as `==`, but a number is never a string, and dates go by their spelling.
    case grouping
    /// Storing one over the other would change nothing: strings must have the same code points, and a wrapper
    /// is only an object.
    case exact

    @inline(__always)
    package func holds(_ left: Value, _ right: Value) -> Bool {
        if case .string(let text) = left, case .string(let other) = right {
            return left.mayBeVisited && (text == other || (self != .exact && areEquivalent(text, other)))
        }
        return holdsForOtherKinds(left, right)
    }

    private func holdsForOtherKinds(_ left: Value, _ right: Value) -> Bool {
        if case .bool(let truth) = left, case .bool(let other) = right { return truth == other }
        if let scalar = left.typed { return holds(typed: scalar, right) }
        if let scalar = right.typed { return holds(typed: scalar, left) }
        if self != .exact, left.isObject || right.isObject {
            let (inner, otherInner) = (left.wrapped, right.wrapped)
            if inner != nil || otherInner != nil { return holds(inner ?? left, otherInner ?? right) }
        }
        switch (left.kind, right.kind) {
        case (.null, .null): return true
        case (.number, .number): return Order.compareNumbers(left, right) == 0
        case (.number, .string), (.string, .number):
            return (self == .loose || self == .textual) && Order.compareNumbers(left, right) == 0
        case (.list, .list), (.object, .object): return holdsForContainers(left, right)
        default: return false
        }
    }

    private func holds(typed scalar: TypedScalar, _ other: Value) -> Bool {
        if let theirs = other.typed {
            guard self != .exact else { return holds(scalar.printed, theirs.printed) }
            return holds(scalar.meaning, theirs.meaning)
                && (self == .grouping || scalar.form != .money || theirs.form != .money
                    || Amount(scalar.written)?.currency == Amount(theirs.written)?.currency)
        }
        if holds(scalar.meaning, other) { return true }
        guard let text = other.text, self != .grouping else { return false }
        return self == .exact ? text == scalar.written : scalar.key(of: text).map { holds(scalar.key, $0) } ?? false
    }

    private func holdsForContainers(_ left: Value, _ right: Value) -> Bool {
        guard left.mayBeVisited else { return false }
        if let text = left.rawContainer, let other = right.rawContainer, text.isSameSpan(as: other) || text == other {
            return true
        }
        if let elements = left.elements, let others = right.elements {
            return elements.count == others.count && zip(elements, others).allSatisfy { holds($0, $1) }
        }
        guard let members = left.members, let others = right.members, members.count == others.count else {
            return false
        }
        return members.allSatisfy { member in others[member.name].map { holds(member.value, $0) } ?? false }
    }

    /// For two texts whose bytes differ.
    private func areEquivalent(_ text: Bytes, _ other: Bytes) -> Bool {
        if self == .loose, other.hasDateOutline, let instant = Instant(text) {
            return Instant(other)?.compare(to: instant) == 0
        }
        if self != .textual, text.hasUUIDOutline, other.hasUUIDOutline, text.isASCII {
            for index in 0..<text.count where text[index].lowercased != other[index].lowercased {
                return !other.isASCII && text == other.normalized
            }
            return text.isUUID
        }
        return !(text.isPlainlyNormalized && other.isPlainlyNormalized) && text.normalized == other.normalized
    }
}

extension Value {
    /// `false`, `null`, `0`, `""` and `{}` are false, and a list is true if any element is.
    package var isTrue: Bool {
        switch self {
        case .null: false
        case .bool(let truth): truth
        case .integer(let integer): integer != 0
        case .decimal(let number): !number.isZero
        case .number(let text): Numeral(text)?.significand != 0
        case .string(let text): !text.isEmpty
        case .typed(let scalar): scalar.meaning.isTrue
        case .rawList, .list: containsElement { $0.isTrue }
        case .rawObject, .object: wrapped?.isTrue ?? !isEmptyContainer
        }
    }
}
