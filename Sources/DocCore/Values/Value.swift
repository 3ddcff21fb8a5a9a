import DocBase

/// A JSON value. Stored numbers, lists and objects stay as their text until something looks inside.
package enum Value: Sendable {
    case null
    case bool(Bool)
    /// A computed whole number.
    case integer(Int)
    /// Any other computed number.
    case decimal(Number)
    /// A number as it was written.
    case number(Bytes)
    /// UTF-8 without quotes or escapes.
    case string(Bytes)
    /// Checked text, from `[` to `]`.
    case rawList(Bytes)
    /// Checked text, from `{` to `}`.
    case rawObject(Bytes)
    case list([Value])
    case object(Members)
    /// A scalar whose source has a type for it that JSON lacks.
    case typed(TypedScalar)

    package enum Kind: String, Sendable {
        case null, bool, number, string, list, object
    }

    /// The value of one checked token.
    @inline(__always)
    package init(token: Bytes, mayHaveEscapes: Bool = true) {
        switch token[0] {
        case .quote:
            let content = token.slice(1..<token.count &- 1)
            self = mayHaveEscapes && content.contains(.backslash) ? Value(escaped: token) : .string(content)
        case .openBrace: self = .rawObject(token)
        case .openBracket: self = .rawList(token)
        case UInt8(ascii: "t"): self = .bool(true)
        case UInt8(ascii: "f"): self = .bool(false)
        case let first: self = first.isDigit || (first == .minus && token[1].isDigit) ? .number(token) : .null
        }
    }

    private init(escaped token: Bytes) {
        self = TypedScalar(token: token).map { .typed($0) } ?? .string(Escapes.decode(token.slice(1..<token.count - 1)))
    }

    package init(_ text: String) {
        self = .string(Bytes(text))
    }

    package init(members: KeyValuePairs<String, Value>) {
        self = .object(Members(members.map { (Bytes($0.key), $0.value) }))
    }

    package var kind: Kind {
        switch self {
        case .null: .null
        case .bool: .bool
        case .integer, .decimal, .number: .number
        case .string: .string
        case .rawList, .list: .list
        case .rawObject, .object: .object
        case .typed(let scalar): scalar.form == .amount ? .number : .string
        }
    }

    package var isNull: Bool { kind == .null }
    package var isList: Bool { kind == .list }
    package var isObject: Bool { kind == .object }

    package var text: Bytes? {
        switch self {
        case .string(let text): text
        case .typed(let scalar): scalar.printed.text
        default: nil
        }
    }

    package var string: String? { text?.string }

    /// The text of a stored list or object.
    package var rawContainer: Bytes? {
        switch self {
        case .rawList(let text), .rawObject(let text): text
        default: nil
        }
    }

    /// Asks for its text, which will be read soon.
    @inline(__always)
    package func prefetch() {
        switch self {
        case .number(let text), .string(let text), .rawList(let text), .rawObject(let text): text.prefetch()
        default: break
        }
    }

    /// The last member of that name; nil if there is none or this is no object.
    package func member(_ name: Bytes) -> Value? {
        switch self {
        case .rawObject(let text):
            var cursor = EntryCursor(text)
            var found: Value?
            while cursor.advance() {
                if cursor.isNamed(name) { found = cursor.value }
            }
            return found
        case .object(let members): return members[name]
        default: return nil
        }
    }

    package subscript(name: String) -> Value? { member(Bytes(name)) }

    /// Nil if this is no object.
    package var members: Members? {
        switch self {
        case .rawObject(let text):
            var members = Members(capacity: 8)
            var cursor = EntryCursor(text)
            while cursor.advance() { members.set(cursor.name, to: cursor.value) }
            return members
        case .object(let members): return members
        default: return nil
        }
    }

    /// Nil if this is no list.
    package var elements: [Value]? {
        if case .list(let elements) = self { return elements }
        guard isList else { return nil }
        var elements: [Value] = []
        forEachElement { elements.append($0) }
        return elements
    }

    /// A list's elements, nothing for null, and any other value alone.
    package var asList: [Value] { elements ?? (isNull ? [] : [self]) }

    /// Whether this is a list with an element that passes the test. Stops at the first.
    @inline(__always)
    package func containsElement(where test: (Value) throws -> Bool) rethrows -> Bool {
        switch self {
        case .rawList(let text):
            guard text.count < 1024 || Meter.allows(text.count >> 4) else { return false }
            var cursor = EntryCursor(text)
            while cursor.advance() {
                if try test(cursor.value) { return true }
            }
            return false
        case .list(let elements): return try Meter.allows(elements.count + 1) && elements.contains(where: test)
        default: return false
        }
    }

    package func forEachElement(_ visit: (Value) throws -> Void) rethrows {
        _ = try containsElement {
            try visit($0)
            return false
        }
    }

    /// Whether this is a list or object with nothing in it.
    package var isEmptyContainer: Bool {
        switch self {
        case .rawList(let text), .rawObject(let text):
            var cursor = EntryCursor(text)
            return !cursor.advance()
        case .list(let elements): return elements.isEmpty
        case .object(let members): return members.isEmpty
        default: return false
        }
    }

    /// The same value, borrowing nothing.
    package func kept() -> Value {
        guard borrows else { return self }
        switch self {
        case .number(let text): return .number(text.kept())
        case .string(let text): return .string(text.kept())
        case .rawList(let text): return .rawList(text.kept())
        case .rawObject(let text): return .rawObject(text.kept())
        case .typed(let scalar): return Value(token: scalar.token.kept())
        case .list(let elements): return mayBeVisited ? .list(elements.map { $0.kept() }) : .null
        case .object(let members): return mayBeVisited ? .object(members.kept()) : .null
        case .null, .bool, .integer, .decimal: return self
        }
    }

    private var borrows: Bool {
        switch self {
        case .number(let text), .string(let text), .rawList(let text), .rawObject(let text): text.isBorrowed
        case .typed(let scalar): scalar.token.isBorrowed
        case .list(let elements): !Meter.allows(elements.count + 1) || elements.contains { $0.borrows }
        case .object(let members): !mayBeVisited || members.contains { $0.name.isBorrowed || $0.value.borrows }
        case .null, .bool, .integer, .decimal: false
        }
    }

    /// The same value with its outermost level decoded, for repeated lookups.
    package func opened() -> Value {
        elements.map { .list($0) } ?? members.map { .object($0) } ?? self
    }
}

extension Diagnostic {
    /// The value that a function or an operator could not take.
    package var unfit: Value? {
        get { culprit as? Value }
        set { culprit = newValue }
    }

    package func blaming(_ value: Value) -> Diagnostic {
        var blamed = self
        blamed.unfit = value.isList || value.isObject ? nil : value.kept()
        return blamed
    }
}

extension Value {
    /// Counts a visit to this value, without its parts, as work. False once the statement is to stop.
    @inline(__always)
    package var mayBeVisited: Bool {
        switch self {
        case .list(let elements): Meter.allows(elements.count &+ 1)
        case .object(let members): Meter.allows(members.count &+ 1)
        case .string(let text), .rawList(let text), .rawObject(let text):
            text.count <= Limits.copiedBytes || Meter.allows(text.count &>> 4)
        default: true
        }
    }
}

extension ByteArena {
    package func keep(_ value: Value) -> Value {
        switch value {
        case .number(let text): .number(keep(text))
        case .string(let text): .string(keep(text))
        case .rawList(let text): .rawList(keep(text))
        case .rawObject(let text): .rawObject(keep(text))
        default: value.kept()
        }
    }
}
