/// A text to read JSON from.
package struct JSONText {
    /// What messages call it.
    package let name: String
    package let content: any ByteContent
    package let isStrict: Bool
    /// The lines before it, where it is a part of a longer text.
    var linesBefore: Int = 0

    package init(name: String, content: any ByteContent, isStrict: Bool) {
        self.name = name
        self.content = content
        self.isStrict = isStrict
    }

    /// The offset after any byte-order mark.
    package func start() throws -> Int {
        guard content.count >= 3, try content.bytes(0..<3).elementsEqual([0xEF, 0xBB, 0xBF]) else { return 0 }
        guard !isStrict else { throw diagnostic("a byte-order mark is not allowed with --strict", at: 0) }
        return 3
    }
}

/// A run of entries in a text: a list's elements, an object's members, or values one after another.
package struct Container {
    package enum Kind: String {
        case list
        case object
        case sequence
    }

    package let kind: Kind
    /// The offset after the opening bracket.
    package let start: Int
    /// The count of brackets around each entry.
    package let depth: Int
    /// The offset after the closing bracket, where an earlier pass has found it.
    package var end: Int?
    /// Nothing may follow the closing bracket.
    package var endsText: Bool = false
    /// A sequence with exactly one value on each line.
    package var isLineByLine: Bool = false

    package static func sequence(from start: Int) -> Container {
        Container(kind: .sequence, start: start, depth: 0)
    }

    /// The list or object whose opening bracket is at that offset, inside `depth` others.
    package static func opened(by bracket: UInt8, at offset: Int, inside depth: Int, end: Int? = nil) -> Container {
        Container(kind: bracket == .openBrace ? .object : .list, start: offset + 1, depth: depth + 1, end: end)
    }

    package var closer: UInt8 { kind == .object ? .closeBrace : .closeBracket }
}

extension Value {
    /// The one value in a text.
    package init(parsing text: Bytes, name: String, isStrict: Bool = false) throws {
        let json = JSONText(name: name, content: MemoryContent(text), isStrict: isStrict)
        let chunk = Chunk(text: json, container: .sequence(from: try json.start()))
        try chunk.read(from: chunk.container.start, until: .max)
        guard chunk.extents.count == 1 else {
            let offset = chunk.extents.dropFirst().first?.start ?? text.count
            throw json.diagnostic("expected exactly one JSON value", at: offset)
        }
        self = Value(token: text.slice(chunk.extents[0].range))
    }
}
