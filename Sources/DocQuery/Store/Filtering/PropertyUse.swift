import DocCore
import DocSyntax
import Synchronization

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A property has turned out not to be its field's value, so that every document has to be decoded.
struct PropertyDiffers: Error {}

/// The field that a property is the value of.
final class PlainField: Sendable {
    let path: [String]
    /// Whether a document without the field may have a value for the property other than nil.
    let hasDefault: Bool
    /// Set once a scan has checked as many different values as it does.
    let isVaried: Atomic<Bool> = Atomic(false)

    init(path: [String], hasDefault: Bool) {
        (self.path, self.hasDefault) = (path, hasDefault)
    }
}

/// A test of one property, or an order by it, in the form that the engine can run. The answer is still Swift's.
///
/// A decoder may translate single values, such as an old spelling of a status. So the first document with each
/// value is decoded whole and compared, until there have been too many values for that to be likely.
struct PropertyUse<Document: Decodable & Sendable>: Sendable {
    /// Nil unless the property is a field's value. `example` is a stored document that decodes.
    let expression: @Sendable (_ example: Value, Connection) -> DocSyntax.Expression?

    /// `only` is set for a test that just one value passes. `makeQuick` is called for each thread.
    private init<Part: Equatable & Sendable>(
        _ property: KeyPath<Document, Part> & Sendable, values: [Part], only: Value? = nil,
        function: @escaping @Sendable (Part, CodingRules) -> Value,
        makeQuick: @escaping @Sendable (DocumentStore.DateStrategy) -> SuppliedNode.Quick?
    ) {
        expression = { example, connection in
            let field =
                connection.plainFields[property]
                ?? FieldSearch(for: property, example: example, values: values, rules: connection.rules).plainField
            connection.plainFields[property] = .some(field)
            guard let field else { return nil }
            let options = connection.options
            let call = FunctionSignature(supplying: "a property", traits: .readsDocument) { arguments in
                SuppliedNode(
                    of: arguments[0],
                    thorough: Self.applying(function, to: property, at: field.path, rules: CodingRules(options)),
                    quick: makeQuick(options.dates)
                ) { field.isVaried.store(true, ordering: .relaxed) }
            }
            let test = DocSyntax.Expression.calling(call, .field(field.path))
            // The language's `==` is wider than Swift's, and can use an index.
            guard let only, field.isVaried.load(ordering: .relaxed), !field.hasDefault, !options.usesSnakeCase else {
                return test
            }
            return .all([DocSyntax.Expression.field(field.path).compared(.equal, to: only), test])
        }
    }

    private static func applying<Part: Equatable>(
        _ function: @escaping (Part, CodingRules) -> Value, to property: KeyPath<Document, Part>, at path: [String],
        rules: CodingRules
    ) -> SuppliedNode.Thorough {
        { field, document, isChecking in
            func whole() throws -> Part {
                try ValueDecoder(document, rules: rules).decode(Document.self)[keyPath: property]
            }
            // A field may be stored under another of its names, and a decoder may have a default.
            let isOrphan = field.isNull && document.value(at: path.dropLast().map { Bytes($0) })?.isObject != true
            guard !(field.isNull && rules.usesSnakeCase), !isOrphan, let part = Part.decoded(from: field, rules: rules)
            else {
                return (function(try whole(), rules), false)
            }
            guard isChecking, case .success(let real) = Result(catching: whole) else {
                return (function(part, rules), false)
            }
            guard real == part else { throw PropertyDiffers() }
            return (function(part, rules), !field.isNull || path.count == 1)
        }
    }

    init<Part: Equatable & Sendable>(
        testing property: KeyPath<Document, Part> & Sendable, against values: [Part], isEquality: Bool,
        by test: @escaping @Sendable (Part) -> Bool
    ) {
        let only = isEquality ? (values[0] as? String).map { Value($0) } ?? (values[0] as? Int).map(Value.integer) : nil
        self.init(property, values: values, only: only) { part, _ in
            .bool(test(part))
        } makeQuick: { dates in
            // Generic code looks its types up for each call, so the usual ones get code of their own.
            @inline(__always) func quick<Scalar>(_ read: @escaping (RawToken) -> Scalar?) -> SuppliedNode.Quick? {
                if Part.self == Scalar.self, let test = test as? @Sendable (Scalar) -> Bool {
                    return .function { read($0).map { .bool(test($0)) } }
                }
                guard Part.self == Scalar?.self, let test = test as? @Sendable (Scalar?) -> Bool else { return nil }
                return .function { read($0).map { .bool(test($0)) } }
            }
            return quick { $0.value.string } ?? quick {
                $0.decimal(upTo: 18).flatMap { $0.places == 0 ? $0.digits : nil }
            }
                ?? quick { $0.value.finiteDouble } ?? quick { dates.date(from: $0.value) }
                ?? quick { $0.value.string.flatMap { UUID(uuidString: $0) } }
        }
    }

    /// Nil for a type whose order the engine cannot follow. `unwrap` gives nil for what comes last.
    init?<Part: Equatable & Sendable, Key: Sendable>(
        ordering property: KeyPath<Document, Part> & Sendable, unwrap: @escaping @Sendable (Part) -> Key?
    ) {
        guard
            [String.self, Date.self, Double.self, Int.self, Int64.self].contains(where: { (type: Any.Type) in
                type == Key.self
            })
        else { return nil }
        self.init(property, values: []) { part, rules in
            guard let key = unwrap(part) else { return .null }
            if let text = key as? String { return ByteBuffer().rank(of: Bytes(text), isKept: true) }
            if let date = key as? Date { return rules.dates.value(of: date) ?? .null }
            return (key as? Double).map { Value(exactly: $0) ?? .null } ?? .number(Bytes("\(key)"))
        } makeQuick: { dates in
            guard Key.self == String.self else {
                return .itself(Key.self == Date.self && dates.form == nil ? .string : .number)
            }
            let buffer = ByteBuffer()
            return .function { ($0.plainText ?? $0.value.text).map { buffer.rank(of: $0, isKept: false) } }
        }
    }
}

extension ByteBuffer {
    /// A text that the engine sorts as Swift sorts that one. The engine folds case, and knows numbers and dates. So it
    /// starts with a bracket, and capitals and all beyond ASCII are spelled with two or three other characters.
    fileprivate func rank(of text: Bytes, isKept: Bool) -> Value {
        truncate()
        let text = text.isASCII ? text : text.normalized
        let (output, bracket) = (reserve(text.count * 3 + 1), UInt8(ascii: "["))
        output[0] = bracket
        let count = text.withBuffer { bytes in
            var count = 1
            for byte in bytes {
                if byte &- 0x41 < 0x20 {
                    (output[count], output[count &+ 1], count) = (bracket, byte &- 0x21, count &+ 2)
                } else if byte < 0x7F {
                    (output[count], count) = (byte, count &+ 1)
                } else {
                    (output[count], output[count &+ 1], output[count &+ 2]) = (0x7F, 0x67 + byte >> 4, 0x67 + byte & 15)
                    count &+= 3
                }
            }
            return count
        }
        advance(count)
        return .string(isKept ? bytes() : borrowed)
    }
}

extension RangeExpression where Self: Sendable, Bound: Sendable {
    /// `contains`. Generic code looks its types up for each call, so the usual ranges get code of their own.
    var test: @Sendable (Bound) -> Bool {
        @inline(__always) func own<Known: RangeExpression & Sendable>(_: Known.Type) -> (@Sendable (Bound) -> Bool)? {
            guard let range = self as? Known else { return nil }
            return { range.contains($0) } as @Sendable (Known.Bound) -> Bool as? @Sendable (Bound) -> Bool
        }
        @inline(__always) func own<Scalar: Comparable & Sendable>(over _: Scalar.Type) -> (@Sendable (Bound) -> Bool)? {
            own(Range<Scalar>.self) ?? own(ClosedRange<Scalar>.self) ?? own(PartialRangeFrom<Scalar>.self)
                ?? own(PartialRangeUpTo<Scalar>.self) ?? own(PartialRangeThrough<Scalar>.self)
        }
        return own(over: Int.self) ?? own(over: Double.self) ?? { contains($0) }
    }
}
