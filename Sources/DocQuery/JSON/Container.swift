/// A text to read JSON from.
struct JSONText {
    /// What messages call it.
    let name: String
    let source: any ByteSource
    let isStrict: Bool

    /// The offset after any byte-order mark.
    func start() throws -> Int {
        guard source.count >= 3, try source.bytes(0..<3).elementsEqual([0xEF, 0xBB, 0xBF]) else { return 0 }
        guard !isStrict else { throw diagnostic("a byte-order mark is not allowed with --strict", at: 0) }
        return 3
    }
}

/// A run of entries in a text: a list's elements, an object's members, or values one after another.
struct Container {
    enum Kind: String {
        case list
        case object
        case sequence
    }

    let kind: Kind
    /// The offset after the opening bracket.
    let start: Int
    /// The count of brackets around each entry.
    let depth: Int
    /// The offset after the closing bracket, where an earlier pass has found it.
    var end: Int?
    /// Nothing may follow the closing bracket.
    var endsText: Bool = false
    /// A sequence with exactly one value on each line.
    var isLineByLine: Bool = false

    static func sequence(from start: Int) -> Container {
        Container(kind: .sequence, start: start, depth: 0)
    }

    /// The list or object whose opening bracket is at that offset, inside `depth` others.
    static func opened(by bracket: UInt8, at offset: Int, inside depth: Int, end: Int? = nil) -> Container {
        Container(kind: bracket == .openBrace ? .object : .list, start: offset + 1, depth: depth + 1, end: end)
    }

    var closer: UInt8 { kind == .object ? .closeBrace : .closeBracket }
}

extension Value {
    /// The one value in a text.
    package init(parsing text: Bytes, name: String, isStrict: Bool = false) throws {
        let json = JSONText(name: name, source: MemorySource(text), isStrict: isStrict)
        let chunk = Chunk(text: json, container: .sequence(from: try json.start()))
        try chunk.read(from: chunk.container.start, until: .max)
        guard chunk.extents.count == 1 else {
            let offset = chunk.extents.dropFirst().first?.start ?? text.count
            throw json.diagnostic("expected exactly one JSON value", at: offset)
        }
        self = Value(token: text.slice(chunk.extents[0].range))
    }
}
