import DocCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// What the encoder and the decoder must agree on.
extension DocumentStore.Options {
    /// A dictionary's keys are data, and keep their spelling.
    func fieldName(for key: some CodingKey, in type: Any.Type) -> String {
        guard usesSnakeCase, !(type is any DictionaryType.Type) else { return key.stringValue }
        let prefix = key.stringValue.prefix { $0 == "_" }
        return prefix + Inflection.snakeCase(String(key.stringValue.dropFirst(prefix.count)))
    }
}

private protocol DictionaryType {}

extension Dictionary: DictionaryType {}

extension DocumentStore.DateStrategy {
    /// Nil for a date that has no such form.
    func value(of date: Date) -> Value? {
        guard date.timeIntervalSince1970.magnitude < 1e12 else { return nil }
        switch form {
        case .apple: return Value(exactly: date.timeIntervalSinceReferenceDate)
        case .unix: return Value(exactly: date.timeIntervalSince1970)
        case .unixms: return .integer(Int((date.timeIntervalSince1970 * 1000).rounded()))
        case nil:
            let (seconds, rest) = Int((date.timeIntervalSince1970 * 1000).rounded()).flooredDivision(by: 1000)
            guard Instant.range.contains(seconds) else { return nil }
            return Value(Instant(seconds: seconds, nanoseconds: rest * 1_000_000).utcText)
        }
    }

    func date(from value: Value) -> Date? {
        guard let form else {
            return Instant(value).map { Date(timeIntervalSince1970: Double($0.seconds) + Double($0.nanoseconds) / 1e9) }
        }
        guard value.kind == .number, let count = Double(value.json.string), count.isFinite else { return nil }
        return form == .apple
            ? Date(timeIntervalSinceReferenceDate: count)
            : Date(timeIntervalSince1970: form == .unixms ? count / 1000 : count)
    }
}

extension Value {
    /// With all the digits that it takes to read the same number back. Nil unless it is finite.
    package init?(exactly number: some BinaryFloatingPoint & CustomStringConvertible) {
        guard number.isFinite else { return nil }
        let text = number.description
        self = .number(Bytes(text.hasSuffix(".0") ? String(text.dropLast(2)) : text))
    }
}

/// A list's position, or the `super` of a class, in a coding path.
struct PlainKey: CodingKey {
    static let superclass: PlainKey = PlainKey(stringValue: "super")

    let stringValue: String
    let intValue: Int?

    init(stringValue: String) { (self.stringValue, intValue) = (stringValue, nil) }
    init(intValue: Int) { (stringValue, self.intValue) = (String(intValue), intValue) }
}
