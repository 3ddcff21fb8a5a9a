import Synchronization

/// A scalar that is written as text and compared as something else, such as `$9` or a label of an enum.
///
/// It travels in JSON text as a string that starts with a mark. The mark is drawn anew for each run, so no data has
/// it, and `JSONWriter` takes it off, so it never leaves the process.
package struct TypedScalar: Sendable {
    package enum Form: UInt8 {
        /// A number that is spelled otherwise than in JSON. It prints as a number.
        case amount = 0x61
        /// The same with a currency. It prints as it is written.
        case money = 0x6D
        /// Text that has a place in an `OrdinalType`.
        case ordinal = 0x6F
        /// Sixteen bytes, which print in Base64 and stand for a UUID.
        case uuid = 0x75
    }

    /// The escape makes every quick way through strings leave it to the general one.
    private static let mark: Bytes = Bytes("\"\\/" + String(UInt64.random(in: .min ... .max) | 1 << 63, radix: 36))
    private static var bar: UInt8 { UInt8(ascii: "|") }

    /// The mark, the form, the type's number, a bar, the key, a bar and the text.
    let token: Bytes

    init?(token: Bytes) {
        guard token[1] == .backslash, token.hasPrefix(Self.mark) else { return nil }
        self.token = token
    }

    /// `key` is a JSON number, or the text of a UUID.
    package static func write(_ form: Form, type: Int = 0, key: Bytes, text: Bytes, to output: ByteBuffer) {
        output.append(mark)
        output.append(form.rawValue)
        output.append(integer: type)
        output.append(bar)
        output.append(key)
        let end = output.count
        Escapes.writeString(text, to: output)
        output.start[end] = bar
    }

    package var form: Form { Form(rawValue: token[Self.mark.count]) ?? .ordinal }

    private var bars: (first: Int, second: Int) {
        let first = token[Self.mark.count...].firstIndex(of: Self.bar) ?? 0
        return (first, token[(first + 1)...].firstIndex(of: Self.bar) ?? 0)
    }

    /// What it is ordered by.
    package var key: Value {
        let text = token.slice(bars.first + 1..<bars.second)
        return form == .uuid ? .string(text) : .number(text)
    }

    package var written: Bytes {
        let text = token.slice(bars.second + 1..<token.count - 1)
        return text.contains(.backslash) ? Escapes.decode(text) : text
    }

    /// The JSON value that stands for it in output and in other sources.
    package var printed: Value { form == .amount ? key : .string(written) }

    /// The JSON value that it is equal to, and grouped with.
    package var meaning: Value { form == .ordinal ? .string(written) : key }

    package var ordinalType: OrdinalType? {
        guard form == .ordinal else { return nil }
        return Int(token.slice(Self.mark.count + 1..<bars.first).string).map(OrdinalType.numbered)
    }

    /// The key that plain text would have among values like this one; nil if it is none of them.
    func key(of text: Bytes) -> Value? {
        if text == written { return key }
        if form == .uuid { return text.isUUID ? .string(text) : nil }
        if let ordinalType { return ordinalType.key(text).map { .number($0) } }
        guard let other = Amount(text), other.currency == nil || other.currency == Amount(written)?.currency,
            let mark = other.decimalMark
        else { return nil }
        return .number(other.number(decimalMark: mark))
    }
}

/// A set of texts with an order of its own.
package final class OrdinalType: Sendable {
    private static let all: Mutex<[OrdinalType]> = Mutex([])

    /// Such as `a time`.
    package let noun: String
    /// The JSON number that a text is ordered by; nil if it is not of this type.
    package let key: @Sendable (Bytes) -> Bytes?
    private let identity: [String]
    private let number: Int

    private init(noun: String, identity: [String], number: Int, key: @escaping @Sendable (Bytes) -> Bytes?) {
        (self.noun, self.identity, self.number, self.key) = (noun, identity, number, key)
    }

    /// The one type for that noun and definition, which lasts as long as the process.
    package static func named(
        _ noun: String, definition: [String] = [], key: @escaping @Sendable (Bytes) -> Bytes?
    ) -> OrdinalType {
        all.withLock { all in
            if let known = all.first(where: { $0.identity == [noun] + definition }) { return known }
            all.append(OrdinalType(noun: noun, identity: [noun] + definition, number: all.count, key: key))
            return all[all.count - 1]
        }
    }

    fileprivate static func numbered(_ number: Int) -> OrdinalType { all.withLock { $0[number] } }

    /// Writes the token of a text, which is a plain string if it is not of this type.
    package func write(_ text: Bytes, to output: ByteBuffer) {
        guard let key = key(text) else { return Escapes.writeString(text, to: output) }
        TypedScalar.write(.ordinal, type: number, key: key, text: text, to: output)
    }
}

extension Value {
    @inline(__always)
    package var typed: TypedScalar? {
        if case .typed(let scalar) = self { scalar } else { nil }
    }

    /// Whether it is a number that its source spells in a way of its own.
    package var isAmount: Bool { typed.map { $0.form == .amount || $0.form == .money } ?? false }

    /// What goes into a text for it: a typed scalar as it is written, and otherwise `plainText`.
    package var writtenText: Bytes { typed?.written ?? plainText }

    /// The same value with no types but JSON's, at any depth.
    package var untyped: Value { isList || isObject ? Value(token: json) : typed?.printed ?? self }
}
