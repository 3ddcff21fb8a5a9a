/// JSON as a tree, for comparing.
indirect enum Tree: Equatable {
    case null
    case bool(Bool)
    /// By its spelling.
    case number(String)
    case string([UInt8])
    case list([Tree])
    case object([[UInt8]: Tree])
}

/// A second opinion on the scanner: it reads a byte at a time, and shares no code with it.
struct PlainParser {
    private struct Invalid: Error {}

    private var rest: ArraySlice<UInt8>
    private let isStrict: Bool

    /// Nil unless the text is exactly one value.
    static func parse(_ text: [UInt8], isStrict: Bool = false) -> Tree? {
        guard String(validating: text, as: UTF8.self) != nil, !text.contains(0) else { return nil }
        var parser = PlainParser(rest: text[...], isStrict: isStrict)
        if !isStrict { _ = parser.take("\u{FEFF}") }
        guard let tree = try? parser.value(depth: 0), (try? parser.skipBlank()) != nil else { return nil }
        return parser.rest.isEmpty ? tree : nil
    }

    private mutating func take(_ word: String) -> Bool {
        guard rest.starts(with: word.utf8) else { return false }
        rest = rest.dropFirst(word.utf8.count)
        return true
    }

    private mutating func next() throws -> UInt8 {
        guard let byte = rest.popFirst() else { throw Invalid() }
        return byte
    }

    private mutating func skipBlank() throws {
        while true {
            rest = rest.drop { $0 == 32 || $0 == 9 || $0 == 10 || $0 == 13 }
            guard !isStrict else { return }
            if take("//") {
                rest = rest.drop { $0 != 10 && $0 != 13 }
            } else if take("/*") {
                while !take("*/") { _ = try next() }
            } else {
                return
            }
        }
    }

    private mutating func value(depth: Int) throws -> Tree {
        try skipBlank()
        if take("true") { return .bool(true) }
        if take("false") { return .bool(false) }
        if take("null") || (!isStrict && (take("NaN") || take("Infinity") || take("-Infinity"))) { return .null }
        if take("\"") { return .string(try restOfString()) }
        if take("[") {
            var elements: [Tree] = []
            try entries(until: "]", depth: depth) { elements.append(try $0.value(depth: depth + 1)) }
            return .list(elements)
        }
        guard take("{") else { return try number() }
        var members: [[UInt8]: Tree] = [:]
        try entries(until: "}", depth: depth) { parser in
            guard parser.take("\"") else { throw Invalid() }
            let name = try parser.restOfString()
            try parser.skipBlank()
            guard parser.take(":") else { throw Invalid() }
            members[name] = try parser.value(depth: depth + 1)
        }
        return .object(members)
    }

    private mutating func entries(until closer: String, depth: Int, read: (inout PlainParser) throws -> Void) throws {
        guard depth < 1000 else { throw Invalid() }
        try skipBlank()
        if take(closer) { return }
        while true {
            try read(&self)
            try skipBlank()
            if take(closer) { return }
            guard take(",") else { throw Invalid() }
            try skipBlank()
            if !isStrict, take(closer) { return }
        }
    }

    private mutating func digits() throws {
        let run = rest.prefix { (48...57).contains($0) }
        guard !run.isEmpty else { throw Invalid() }
        rest = rest.dropFirst(run.count)
    }

    private mutating func number() throws -> Tree {
        let start = rest
        _ = take("-")
        if !take("0") { try digits() }
        if take(".") { try digits() }
        if take("e") || take("E") {
            _ = take("+") || take("-")
            try digits()
        }
        return .number(String(decoding: start[..<rest.startIndex], as: UTF8.self))
    }

    private mutating func restOfString() throws -> [UInt8] {
        var text: [UInt8] = []
        while true {
            var units: [UInt16] = []
            while take("\\u") {
                let digits = String(decoding: try (0..<4).map { _ in try next() }, as: UTF8.self)
                guard digits.utf8.allSatisfy({ $0 >= 48 }), let unit = UInt16(digits, radix: 16) else {
                    throw Invalid()
                }
                units.append(unit)
            }
            text += String(decoding: units, as: UTF16.self).utf8
            switch try next() {
            case 34: return text
            case 92:
                let escapes: [UInt8: UInt8] = [34: 34, 92: 92, 47: 47, 98: 8, 102: 12, 110: 10, 114: 13, 116: 9]
                guard let byte = escapes[try next()] else { throw Invalid() }
                text.append(byte)
            case 0..<32: throw Invalid()
            case let byte: text.append(byte)
            }
        }
    }
}
