import DocCore
import DocSyntax

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A test of one property, or an order by it, in the form that the engine can run. The answer is still Swift's.
struct PropertyUse<Document: Decodable & Sendable>: Sendable {
    /// Nil unless the property is a field's value. `example` is a stored document that decodes.
    let expression: @Sendable (_ example: Value, Connection) -> DocSyntax.Expression?

    private init<Part: Equatable & Sendable, Outcome>(
        _ property: KeyPath<Document, Part> & Sendable, values: [Part], function: @escaping @Sendable (Part) -> Outcome,
        makeNode: @escaping @Sendable (PropertyReader<Document, Part, Outcome>, _ field: Node) -> Node
    ) {
        expression = { example, connection in
            let path =
                connection.plainFields[property]
                ?? FieldSearch(for: property, example: example, values: values, rules: connection.rules).plainLocation
            connection.plainFields[property] = .some(path)
            guard let path else { return nil }
            let call = FunctionSignature(supplying: "a property", traits: .readsDocument) {
                [options = connection.options] in
                makeNode(PropertyReader(property, options: options, function: function), $0[0])
            }
            return .calling(call, .field(path))
        }
    }

    init<Part: Equatable & Sendable>(
        testing property: KeyPath<Document, Part> & Sendable, against values: [Part],
        by test: @escaping @Sendable (Part) -> Bool
    ) {
        self.init(property, values: values, function: test) { reader, field in
            ClosureNode { .bool(try reader.outcome(of: field.evaluate($0), in: $0.value)) }
        }
    }

    /// Nil for a type whose order the engine cannot follow. `unwrap` gives nil for what comes last.
    init?<Part: Equatable & Sendable, Key>(
        ordering property: KeyPath<Document, Part> & Sendable, unwrap: @escaping @Sendable (Part) -> Key?
    ) {
        func ranking<Known>(_ rank: @escaping @Sendable (Known) -> Value) -> (@Sendable (Key) -> Value)? {
            Key.self == Known.self ? rank as? @Sendable (Key) -> Value : nil
        }
        guard
            let rank = ranking({ (number: Int) in .integer(number) }) ?? ranking({ (text: String) in text.rank })
                ?? ranking({ (number: Double) in number.rank })
                ?? ranking({ (date: Date) in date.timeIntervalSinceReferenceDate.rank })
                ?? ranking({ (number: Int64) in .integer(Int(number)) })
        else { return nil }
        self.init(property, values: [], function: { unwrap($0).map(rank) ?? .null }) { reader, field in
            ClosureNode { try reader.outcome(of: field.evaluate($0), in: $0.value) }
        }
    }
}

extension Double {
    /// A whole number that sorts as this does.
    fileprivate var rank: Value {
        let bits = Int(truncatingIfNeeded: magnitude.bitPattern)
        return .integer(self < 0 ? -bits : bits)
    }
}

extension String {
    /// A text that the engine sorts as Swift sorts this. The engine folds case, and knows numbers and dates, so each
    /// byte becomes two small letters.
    fileprivate var rank: Value {
        let text = Bytes(self).normalized
        let letters = [UInt8](unsafeUninitializedCapacity: text.count * 2) { letters, count in
            for (index, byte) in text.enumerated() {
                (letters[index * 2], letters[index * 2 + 1]) = (0x67 + byte >> 4, 0x67 + byte & 15)
            }
            count = text.count * 2
        }
        return .string(Bytes(letters))
    }
}
