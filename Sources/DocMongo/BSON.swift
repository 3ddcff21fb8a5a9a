import CDocClients
import DocBase
import DocCore

/// A piece of a command in Extended JSON. Only a literal is taken as it stands, with `'` for `"`. A string is quoted.
struct MQL: ExpressibleByStringInterpolation, StringInterpolationProtocol {
    private(set) var text: String = ""

    init(stringLiteral text: String) { appendLiteral(text) }

    init(stringInterpolation: MQL) { self = stringInterpolation }

    init(literalCapacity: Int, interpolationCount: Int) {}

    mutating func appendLiteral(_ literal: String) { text += literal.substituting("'", with: "\"") }

    mutating func appendInterpolation(_ other: MQL) { text += other.text }

    mutating func appendInterpolation(_ string: String) { text += Value(string).json.string }

    mutating func appendInterpolation(_ number: Int) { text += String(number) }

    mutating func appendInterpolation(_ value: Value) { text += value.json.string }

    /// With commas between them.
    mutating func appendInterpolation(_ parts: [MQL]) { text += parts.map(\.text).joined(separator: ", ") }
}

/// The way between Extended JSON and BSON, which libbson does.
extension MongoLibrary {
    func withDocument<Result>(_ json: Bytes, _ body: (OpaquePointer?) throws -> Result) throws -> Result {
        let error = MongoError()
        guard let document = withExtendedLifetime(json, { bson_new_from_json(json.start, json.count, error.room) })
        else {
            throw Diagnostic("MongoDB cannot hold this value: \(error.message)", cause: .database)
        }
        defer { bson_destroy(document) }
        if json.firstOffset(of: MaskedNames.sign, from: 0) != nil {
            MaskedNames.setMasks(false, in: document)
        }
        return try body(document)
    }

    /// On one line.
    func write(_ document: OpaquePointer?, isCanonical: Bool = false, to output: ByteBuffer) throws {
        // Canonical text has to go back as it came, so in it an object that only looks like a wrapper is masked.
        let isMasked = isCanonical && MaskedNames.setMasks(true, in: document)
        defer { if isMasked { MaskedNames.setMasks(false, in: document) } }
        var length: UInt = 0
        guard
            let json = isCanonical
                ? bson_as_canonical_extended_json(document, &length) : bson_as_relaxed_extended_json(document, &length)
        else {
            throw Diagnostic("a document from MongoDB has text that is not UTF-8", cause: .malformedData)
        }
        defer { bson_free(json) }
        let (text, count) = (UnsafeRawPointer(json).assumingMemoryBound(to: UInt8.self), Int(length))
        var (index, start) = (0, 0)
        func copy(upTo end: Int) {
            output.reserve(end - start).update(from: text + start, count: end - start)
            output.advance(end - start)
        }
        // libbson prints 19.99 as 19.989999999999998437.
        while index < count {
            if text[index] == .quote {
                repeat { index += text[index] == .backslash ? 2 : 1 } while text[index] != .quote
            } else if text[index] == .dot || (text[index] == UInt8(ascii: "e") && text[index - 1].isDigit) {
                var (first, end) = (index, index)
                while text[first - 1] != .space { first -= 1 }
                while text[end] != .space, text[end] != .comma { end += 1 }
                copy(upTo: first)
                let digits = String(
                    decoding: UnsafeBufferPointer(start: text + first, count: end - first), as: UTF8.self)
                output.append(Double(digits)?.description ?? digits)
                (start, index) = (end, end)
            }
            index += 1
        }
        copy(upTo: count)
    }

    func value(of document: OpaquePointer?, isCanonical: Bool = false) throws -> Value {
        let output = ByteBuffer()
        try write(document, isCanonical: isCanonical, to: output)
        return try Value(parsing: output.bytes(), name: "a reply of MongoDB")
    }
}

/// A stored value as the language sees it, and with its BSON types spelled out.
package struct TypedValue {
    package let relaxed: Value
    let canonical: Value

    package subscript(name: Bytes) -> TypedValue? {
        relaxed.member(name).flatMap { value in canonical.member(name).map { TypedValue(relaxed: value, canonical: $0) }
        }
    }
}

/// The fields that an object has lost. One that has only been renamed keeps its type.
struct FormerFields {
    private var gone: [TypedValue]

    init(of old: TypedValue?, in new: Members) {
        gone = (old?.relaxed.members ?? Members()).filter { new[$0.name] == nil }.compactMap { old?[$0.name] }
    }

    mutating func take(having value: Value) -> TypedValue? {
        gone.firstIndex { Equality.exact.holds($0.relaxed, value) }.map { gone.remove(at: $0) }
    }
}

extension Value {
    /// An object that is no wrapper.
    var subdocument: Members? {
        members.flatMap { MaskedNames.isExtendedJSON($0) ? nil : $0 }
    }

    /// libbson would make up an object id, or store NaN, for a wrapper whose content does not fit.
    private func checkedWrapper() throws -> Value {
        switch wrapper {
        case (.objectID, let content)?:
            guard content.text?.isObjectID == true else {
                throw Diagnostic("an object id has 24 hexadecimal digits, and \(content.brief) is none")
            }
        case (.decimal, let content)?:
            guard let number = wrapped, number.isNull || number.fitsDecimal128 else {
                throw Diagnostic("a decimal in MongoDB is a number with up to 34 digits, and \(content.brief) is none")
            }
        case (.double, let content)? where wrapped == nil:
            throw Diagnostic("`$numberDouble` takes the text of a number, and \(content.brief) is none")
        default: break
        }
        return self
    }

    private var fitsDecimal128: Bool {
        let parts = json.string.lowercased().parts(separatedBy: "e")
        let mantissa = parts[0]
        guard let exponent = Int(parts.dropFirst().first ?? "0"), exponent.magnitude + UInt(mantissa.utf8.count) < 6100
        else { return false }
        return mantissa.filter(\.isNumber).drop { $0 == "0" }.reversed().drop { $0 == "0" }.count <= 34
    }

    /// For storing in place of another value. It keeps that one's BSON types wherever they can hold it.
    package func typed(like old: TypedValue?) throws -> Value {
        if let old, Equality.exact.holds(self, old.relaxed) { return old.canonical }
        let type = old?.canonical.members?.first?.name.string
        switch kind {
        case .number: return try typedNumber(as: type.flatMap(Wrapper.init))
        case .string:
            if let scalar = typed, scalar.form == .uuid { return Wrapper.uuid.wrap(scalar.meaning) }
            if type == Wrapper.date.rawValue, let instant = Instant(self) { return instant.wrapped }
            if type == Wrapper.objectID.rawValue, text?.isObjectID == true {
                return Wrapper.objectID.wrap(self)
            }
            return old?.canonical["$binary"]?["subType"]?.string == "04" && text?.isUUID == true
                ? Wrapper.uuid.wrap(self) : self
        case .list:
            let olds = zip(old?.relaxed.elements ?? [], old?.canonical.elements ?? []).map(TypedValue.init)
            let same = Dictionary(olds.map { ($0.relaxed.json, $0) }) { first, _ in first }
            return .list(
                try asList.enumerated().map { index, element in
                    let inPlace = olds.indices.contains(index) ? olds[index] : olds.last
                    let isInPlace = inPlace.map { Equality.exact.holds($0.relaxed, element) } ?? true
                    return try element.typed(like: isInPlace ? inPlace : same[element.json] ?? inPlace)
                })
        case .object:
            if wrapper?.kind == .date, let instant = Instant(self) { return instant.wrapped }
            guard let members = subdocument else { return try checkedWrapper() }
            var formers = FormerFields(of: old, in: members)
            return .object(
                Members(
                    distinct: try members.enumerated().map { position, member in
                        let (name, value) = member
                        return (
                            position == 0 ? MaskedNames.mask(name) : name,
                            try value.typed(like: old?[name] ?? formers.take(having: value))
                        )
                    }))
        case .null, .bool: return self
        }
    }

    private func typedNumber(as old: Wrapper?) throws -> Value {
        let whole = old == .int || old == .long ? wholeNumber : old == nil ? numeral?.integer : nil
        if let whole { return old == .long ? try Wrapper.long.wrap(number: self) : .integer(whole) }
        if old != .decimal, let double = exactDouble { return .number(Bytes(double.description)) }
        return try Wrapper.decimal.wrap(.string(json)).checkedWrapper()
    }
}

extension Instant {
    package var wrapped: Value {
        Wrapper.date.wrap(Wrapper.long.wrap(Value(String(seconds * 1000 + nanoseconds / 1_000_000))))
    }
}
