import DocCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A property has turned out not to be its field's value, so that every document has to be decoded.
struct PropertyDiffers: Error {}

/// Gives some function of a property from its field, without decoding the rest of the document. It is for one thread.
///
/// A decoder may translate single values, such as an old spelling of a status. So the first document with each
/// value is decoded whole and compared, until there have been too many values for that to be likely.
final class PropertyReader<Document: Decodable, Part: Equatable, Outcome> {
    private let property: KeyPath<Document, Part>
    private let rules: CodingRules
    private let function: (Part) -> Outcome
    private let readQuickly: ((Value) -> Part?)?
    private var seen: ValueSet = ValueSet(.exact)
    private var outcomes: [Outcome] = []
    private var checksLeft: Int = 64

    init(_ property: KeyPath<Document, Part>, options: DocumentStore.Options, function: @escaping (Part) -> Outcome) {
        (self.property, self.function, rules) = (property, function, CodingRules(options))
        func reader<Scalar>(_ read: @escaping (Value) -> Scalar?) -> ((Value) -> Part?)? {
            let optionally: (Value) -> Scalar?? = { $0.isNull ? .some(nil) : read($0).map { .some($0) } }
            return Part.self == Scalar.self
                ? read as? (Value) -> Part? : Part.self == Scalar?.self ? optionally as? (Value) -> Part? : nil
        }
        readQuickly =
            reader { $0.string } ?? reader { $0.plainInteger } ?? reader { $0.finiteDouble }
            ?? reader { options.dates.date(from: $0) } ?? reader { $0.string.flatMap { UUID(uuidString: $0) } }
    }

    func outcome(of field: Value, in document: Value) throws -> Outcome {
        if checksLeft > 0 || readQuickly == nil, let known = seen.position(of: field) { return outcomes[known] }
        // A field may be stored under another of its names, and a decoder may have a default.
        guard !(field.isNull && rules.usesSnakeCase),
            let part = readQuickly?(field) ?? Part.decoded(from: field, rules: rules)
        else { return function(try ValueDecoder(document, rules: rules).decode(Document.self)[keyPath: property]) }
        guard checksLeft > 0 else { return function(part) }
        checksLeft -= 1
        if let whole = try? ValueDecoder(document, rules: rules).decode(Document.self) {
            guard whole[keyPath: property] == part else { throw PropertyDiffers() }
            seen.insert(field)
            outcomes.append(function(part))
        }
        return function(part)
    }
}
