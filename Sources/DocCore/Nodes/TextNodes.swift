import CDocScan
import DocBase

// The text functions, for stored text with no escapes and further arguments that are written out. They pass tokens to one
// another, and allocate nothing. Each has `general`, the same call by way of values, for any other input and for errors.

extension Node {
    var writtenText: Bytes? { (self as? ConstantNode)?.value.text?.copied() }

    /// A written text that needs no escapes, and that is the same in every Unicode form.
    fileprivate var writtenASCII: Bytes? {
        writtenText.flatMap { $0.isASCII && Value.string($0).json.count == $0.count + 2 ? $0 : nil }
    }

    var writtenInteger: Int? {
        (self as? ConstantNode)?.short(.none).flatMap {
            $0.places == 0 && $0.digits.magnitude < 1 << 40 ? $0.digits : nil
        }
    }
}

extension NodeList {
    /// The content of a short string that has no escapes, and so no control characters.
    @inline(__always)
    fileprivate func text(_ index: Int, of row: borrowing Row) throws -> Bytes? {
        guard let token = try token(index, of: row), token.start.pointee == .quote, token.count <= Limits.copiedBytes,
            dsh_find_quote_or_escape(token.start + 1).pointee == .quote
        else { return nil }
        return Bytes(borrowing: token.start + 1, count: token.count &- 2)
    }
}

/// A function that makes one text of another.
package final class TextFunctionNode: Node {
    package enum Name: Sendable { case lower, upper, trim, unaccent, substring, replace, pad }

    private enum Function {
        case lower, upper, trim, unaccent
        case substring(start: Int, length: Int)
        case replace(old: RawToken, new: RawToken)
        case pad(width: Int, fill: UInt8)
    }

    private let function: Function
    /// What the function borrows from.
    private let written: [Bytes]
    private let operand: NodeList
    private let general: Node
    private let result: ByteBuffer = ByteBuffer()

    /// Nil for arguments that it has no quick way for.
    package init?(_ name: Name, of arguments: [Node], general: Node) {
        let rest = arguments.dropFirst()
        let (numbers, texts) = (rest.compactMap(\.writtenInteger), rest.compactMap(\.writtenASCII))
        switch name {
        case .lower: function = .lower
        case .upper: function = .upper
        case .trim: function = .trim
        case .unaccent: function = .unaccent
        case .substring where numbers.count == rest.count && numbers.dropFirst().allSatisfy { $0 >= 0 }:
            function = .substring(start: numbers[0], length: numbers.dropFirst().first ?? .max)
        case .replace where texts.count == 2 && !texts[0].isEmpty && texts[1].count <= 64:
            function = .replace(old: RawToken(texts[0]), new: RawToken(texts[1]))
        case .pad where texts.count == rest.count - 1 && texts.allSatisfy { $0.count == 1 }:
            guard let width = arguments[1].writtenInteger, abs(width) <= 1024 else { return nil }
            function = .pad(width: width, fill: texts.first?[0] ?? .space)
        default: return nil
        }
        (written, self.general) = (texts, general)
        operand = NodeList([arguments[0]])
    }

    package override func token(_ row: borrowing Row) throws -> RawToken? {
        guard let text = try operand.text(0, of: row), text.isASCII else { return nil }
        let result = result
        result.truncate()
        result.append(UInt8.quote)
        switch function {
        case .lower: append(text, flippingCaseFrom: UInt8(ascii: "A"))
        case .upper: append(text, flippingCaseFrom: UInt8(ascii: "a"))
        case .trim: result.append(text.trimmed)
        case .unaccent: result.append(text)
        case .substring(let start, let length):
            let first = start < 0 ? max(0, text.count + start) : min(start, text.count)
            result.append(text.slice(first..<first + min(length, text.count - first)))
        case .replace(let old, let new):
            var offset = 0
            while let found = text.firstOffset(of: old.bytes, from: offset) {
                result.append(text.slice(offset..<found))
                result.append(new.bytes)
                offset = found &+ old.count
            }
            result.append(text.slice(offset..<text.count))
        case .pad(let width, let fill):
            result.append(fill, times: max(0, width - text.count))
            result.append(text)
            result.append(fill, times: max(0, -width - text.count))
        }
        result.append(UInt8.quote)
        return RawToken(start: result.start, count: result.count, mayHaveEscapes: false)
    }

    @inline(__always)
    private func append(_ text: Bytes, flippingCaseFrom first: UInt8) {
        let (source, target) = (text.start, result.reserve(text.count))
        for index in 0..<text.count { target[index] = source[index] ^ (source[index] &- first < 26 ? 0x20 : 0) }
        result.advance(text.count)
    }

    package override func short(_ row: borrowing Row) -> ShortDecimal? { nil }

    override func glance(_ row: borrowing Row) throws -> Value { try token(row)?.value ?? general.evaluate(row) }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        try token(row)?.value.kept() ?? general.evaluate(row)
    }
}

/// `length` of a text.
package final class TextLengthNode: Node {
    private let operand: NodeList
    private let general: Node

    package init(of operand: Node, general: Node) {
        self.general = general
        self.operand = NodeList([operand])
    }

    override var isComputedNumber: Bool { true }

    package override func short(_ row: borrowing Row) throws -> ShortDecimal? {
        try operand.text(0, of: row).flatMap { $0.isASCII ? ShortDecimal(digits: $0.count, places: 0) : nil }
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        try short(row)?.value ?? general.evaluate(row)
    }
}

/// `split`, of which one part can be had without the others.
package final class SplitNode: Node {
    private let operand: NodeList
    private let separator: Bytes
    private let general: Node
    private let result: ByteBuffer = ByteBuffer()

    package init?(_ operand: Node, at separator: Node, general: Node) {
        guard let separator = separator.writtenASCII, !separator.isEmpty else { return nil }
        (self.separator, self.general) = (separator, general)
        self.operand = NodeList([operand])
    }

    override func element(_ position: Int, of row: borrowing Row) throws -> RawToken? {
        guard let text = try operand.text(0, of: row) else { return nil }
        var start = 0
        for _ in 0..<position {
            guard let found = text.firstOffset(of: separator.borrowed, from: start) else { return nil }
            start = found &+ separator.count
        }
        result.truncate()
        result.append(UInt8.quote)
        result.append(text.slice(start..<(text.firstOffset(of: separator.borrowed, from: start) ?? text.count)))
        result.append(UInt8.quote)
        return RawToken(start: result.start, count: result.count, mayHaveEscapes: false)
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value { try general.evaluate(row) }
}

/// `string` of a stored text or number.
package final class StringNode: Node {
    private let operand: NodeList
    private let general: Node
    private let result: ByteBuffer = ByteBuffer()

    package init(of operand: Node, general: Node) {
        self.general = general
        self.operand = NodeList([operand])
    }

    package override func token(_ row: borrowing Row) throws -> RawToken? {
        guard let token = try operand.token(0, of: row), token.count <= Limits.copiedBytes else { return nil }
        guard token.startsWithDigit else { return token.plainText == nil ? nil : token }
        let result = result
        result.truncate()
        result.append(UInt8.quote)
        result.append(token.bytes)
        result.append(UInt8.quote)
        return RawToken(start: result.start, count: result.count, mayHaveEscapes: false)
    }

    package override func short(_ row: borrowing Row) -> ShortDecimal? { nil }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        try token(row)?.value.kept() ?? general.evaluate(row)
    }
}

/// `fromjson` of a stored text, which may have escapes. One scanner serves for all rows.
package final class ParsingNode: Node {
    private let operand: NodeList
    private let general: Node
    private let text: ByteBuffer = ByteBuffer()
    private var scanner: Scanner = Scanner(isStrict: false, for: FieldMatcher([]))

    package init(of operand: Node, general: Node) {
        self.general = general
        self.operand = NodeList([operand])
    }

    package override func token(_ row: borrowing Row) throws -> RawToken? {
        guard let token = try operand.token(0, of: row), token.start.pointee == .quote,
            token.count <= Limits.copiedBytes, TypedScalar(token: token.bytes) == nil
        else { return nil }
        let text = text
        text.truncate()
        text.advance(Escapes.decode(token.bytes.slice(1..<token.count &- 1), into: text.reserve(token.count)))
        text.terminate()
        guard let start = scanner.skipBlank(text.start), let end = scanner.skipValue(start, depth: 0),
            scanner.skipBlank(end) == BytePointer(text.start + text.count)
        else { return nil }
        return RawToken(start: start, count: end - start, mayHaveEscapes: true)
    }

    override func glance(_ row: borrowing Row) throws -> Value { try token(row)?.value ?? general.evaluate(row) }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        try token(row)?.value.kept() ?? general.evaluate(row)
    }
}
