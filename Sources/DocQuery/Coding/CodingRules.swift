import DocBase
import DocCore
import DocEngine

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// What the encoder and the decoder must agree on. It is for one thread at a time.
final class CodingRules {
    let dates: DocumentStore.DateStrategy
    let usesSnakeCase: Bool
    let onWarning: (@Sendable (StoreError) -> Void)?
    /// Whether the documents at hand are rows of CSV, where only its looks make a cell a number, a boolean or null.
    var readsCells: Bool = false
    private var convertedKeys: [ObjectIdentifier: Bool] = [:]
    private var snakeNames: [String: String] = [:]

    init(_ options: DocumentStore.Options) {
        dates = options.dates
        onWarning = options.onWarning
        usesSnakeCase = options.usesSnakeCase
    }

    func warnOfLeftOut(_ misfits: [any Error], in collection: String) {
        guard let first = misfits.first else { return }
        let message =
            "\(misfits.count.counted("document")) of \(collection) left out for not decoding; the first: \(first)"
        onWarning?(StoreError(Diagnostic(message, kind: .warning)))
    }

    func text(ofCell value: Value) -> String? {
        !readsCells || value.isList || value.isObject ? nil : value.isNull ? "" : value.plainText.string
    }

    /// A dictionary's keys are data, and keep their spelling.
    func convertsNames(in type: Any.Type) -> Bool { usesSnakeCase && !(type is any DictionaryType.Type) }

    /// A property wrapper may hand its coder straight to a dictionary, which then shows only by its type of keys.
    func convertsNames(in type: Any.Type, keyedBy keys: any CodingKey.Type) -> Bool {
        guard convertsNames(in: type) else { return false }
        if let known = convertedKeys[ObjectIdentifier(keys)] { return known }
        let converts = !"\(keys)".includes("DictionaryCodingKey")
        convertedKeys[ObjectIdentifier(keys)] = converts
        return converts
    }

    func snakeName(for property: String) -> String {
        if let known = snakeNames[property] { return known }
        let (start, end) = Self.underscores(around: property)
        let name = start + Inflection.snakeCase(String(property.dropFirst(start.count).dropLast(end.count))) + end
        if snakeNames.count < 10_000 { snakeNames[property] = name }
        return name
    }

    private static func underscores(around name: String) -> (start: String, end: String) {
        let start = name.prefix { $0 == "_" }
        return (String(start), String(name.dropFirst(start.count).reversed().prefix { $0 == "_" }))
    }

    /// As Foundation's `convertFromSnakeCase` has it: `address_line_1` is `addressLine1`.
    static func property(for field: String) -> String {
        guard case let words = field.split(separator: "_"), words.count > 1 else { return field }
        let (start, end) = underscores(around: field)
        let rest = words.dropFirst().flatMap { word in
            zip(word, " " + word).map { $1.isCased ? $0.lowercased() : $0.uppercased() }
        }
        return start + words[0].lowercased() + rest.joined() + end
    }

    /// Where an object has a property's field. With `converts`, that may be under any name that stands for it.
    func position(of property: String, in members: Members, converts: Bool) -> Int? {
        guard converts else { return members.position(ofText: property) }
        return members.position(ofText: snakeName(for: property)) ?? members.position(
            ofText: property)
            ?? members.firstIndex {
                $0.name.mayBeSnakeCase(of: property) && Self.property(for: $0.name.string) == property
            }
    }

    func hasKey(for field: String, among types: [any CodingKey.Type], converts: Bool) -> Bool {
        func has<Key: CodingKey>(_: Key.Type) -> Bool { key(for: field, converts: converts) as Key? != nil }
        return types.contains { has($0) }
    }

    func isName(_ field: Bytes, of property: String, converts: Bool) -> Bool {
        position(of: property, in: Members(distinct: [(field, .null)]), converts: converts) != nil
    }

    /// The key that a field stands for, if the type has one.
    func key<Key: CodingKey>(for field: String, converts: Bool) -> Key? {
        guard converts else { return Key(stringValue: field) }
        // Any of the words may have been an acronym, as in `openURL`.
        let words = Inflection.words(in: field)
        let spellings = (0..<1 << min(words.count, 8)).lazy.map { mask in
            words.enumerated().map { mask >> $0 & 1 == 1 ? $1.uppercased() : $0 == 0 ? $1 : Inflection.capitalized($1) }
                .joined()
        }
        return Key(stringValue: Self.property(for: field)) ?? Key(stringValue: field)
            ?? spellings.compactMap(Key.init).first { snakeName(for: $0.stringValue) == field }
    }
}

protocol DictionaryType {}
extension Dictionary: DictionaryType {}

extension Bytes {
    /// A quick test, as an absent optional is looked for in every document.
    fileprivate func mayBeSnakeCase(of property: String) -> Bool {
        withBuffer { bytes in
            !isASCII
                || bytes.lazy.filter { $0 != 0x5F }.elementsEqual(property.utf8.lazy.filter { $0 != 0x5F }) {
                    $0 | 0x20 == $1 | 0x20
                }
        }
    }
}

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

    /// Text is read whatever the strategy, as it can mean only one thing.
    func date(from value: Value) -> Date? {
        guard let form, value.kind == .number else {
            return Instant(value).map { Date(timeIntervalSince1970: Double($0.seconds) + Double($0.nanoseconds) / 1e9) }
        }
        guard let count = value.finiteDouble else { return nil }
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

    var finiteDouble: Double? {
        guard kind == .number else { return nil }
        if let short = SortKey.shortDouble(of: self), short != 0 { return short }
        return Double(json.string).flatMap { $0.isFinite ? $0 : nil }
    }
}

/// A list's position, or the `super` of a class, in a coding path.
struct PlainKey: CodingKey {
    static let superclass: PlainKey = PlainKey(stringValue: "super")

    private let name: String?
    let intValue: Int?

    var stringValue: String { name ?? String(intValue ?? 0) }

    init(stringValue: String) { (name, intValue) = (stringValue, nil) }
    init(intValue: Int) { (name, self.intValue) = (nil, intValue) }
}
