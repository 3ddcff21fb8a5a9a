import DocBase

/// MongoDB's Extended JSON: an object of one member that stands for a value which JSON has no type for.
package enum Wrapper: String, CaseIterable {
    case objectID = "$oid"
    case uuid = "$uuid"
    /// Only with subtype 4, which is a UUID.
    case binary = "$binary"
    case date = "$date"
    case int = "$numberInt"
    case long = "$numberLong"
    case double = "$numberDouble"
    case decimal = "$numberDecimal"

    package func wrap(_ content: Value) -> Value {
        let bytes = self == .binary ? content.text?.base64FromUUID : nil
        let inner = bytes.map { Value(members: ["base64": Value($0), "subType": Value("04")]) } ?? content
        return .object(Members(distinct: [(Bytes(rawValue), inner)]))
    }

    /// The number in this wrapper, which throws if it cannot hold that number.
    package func wrap(number: Value) throws -> Value {
        let whole = number.wholeNumber
        guard self != .int || whole.flatMap({ Int32(exactly: $0) }) != nil, self != .long || whole != nil else {
            throw Diagnostic(
                "\(number.brief) does not fit a `\(rawValue)`", hint: "to store a plain number, write x = x + …")
        }
        return wrap(.string(self == .int || self == .long ? Value.integer(whole ?? 0).json : number.json))
    }
}

extension Value {
    /// Nil unless this is an object whose only member has a wrapper's name.
    package var wrapper: (kind: Wrapper, content: Value)? {
        let dollar = UInt8(ascii: "$")
        if case .rawObject(let text) = self {
            let mayBeOne = withExtendedLifetime(text) {
                let name = CheckedText.skipBlank(text.start + 1)
                return name.pointee == .quote && (name[1] == dollar || name[1] == .backslash)
            }
            guard mayBeOne else { return nil }
        }
        guard let members, members.count == 1, members[0].name.first == dollar else { return nil }
        return Wrapper(rawValue: members[0].name.string).map { ($0, members[0].value) }
    }

    /// The value that a wrapper stands for; nil if this is none, or its content is not of its kind.
    package var wrapped: Value? {
        guard let (kind, content) = wrapper else { return nil }
        switch kind {
        case .objectID, .uuid: return content.kind == .string ? content : nil
        case .binary:
            return content["subType"]?.string == "04" ? content["base64"]?.text?.uuidFromBase64.map(Value.string) : nil
        case .date: return Instant(self).map { content.kind == .string ? content : Value($0.utcText) }
        case .int, .long, .double, .decimal:
            guard let text = content.spelling else { return nil }
            if Numeral(text) != nil { return .number(text) }
            return ["NaN", "Infinity", "-Infinity"].contains(text.string) ? .null : nil
        }
    }

    /// What it stands for in comparisons, order, keys and arithmetic.
    @inline(__always)
    package var unwrapped: Value { isObject ? wrapped ?? self : self }
}
