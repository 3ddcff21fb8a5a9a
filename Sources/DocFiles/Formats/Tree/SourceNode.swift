import DocCore

/// A value of a YAML, TOML or XML text, and where that spells it. `Style` is what its format has to add.
final class SourceNode<Style> {
    enum Kind {
        /// As JSON.
        case scalar(Bytes)
        case list
        case object
    }

    struct Entry {
        var name: Bytes?
        var node: SourceNode
        /// Where the entry starts, with its name or its dash.
        var start: Int
        var nameRange: Range<Int> = 0..<0
        /// It is spelled in another object, and only merged into this one.
        var isInherited: Bool = false
    }

    var kind: Kind
    var range: Range<Int>
    var style: Style
    private(set) var entries: [Entry] = []
    /// Only for objects that are too big to search.
    private var positions: [Bytes: Int]?

    init(_ kind: Kind, at range: Range<Int>, style: Style) {
        (self.kind, self.range, self.style) = (kind, range, style)
    }

    var isList: Bool { if case .list = kind { true } else { false } }
    var isObject: Bool { if case .object = kind { true } else { false } }
    var scalar: Value? { if case .scalar(let json) = kind { Value(token: json) } else { nil } }

    func entry(named name: Bytes) -> Entry? {
        guard let positions else { return entries.indices.first { entries[$0].name == name }.map { entries[$0] } }
        return positions[name].map { entries[$0] }
    }

    /// The texts of the strings at any depth whose style passes the test.
    func texts(where test: (Style) -> Bool) -> Set<Bytes> {
        var (texts, pending): (Set<Bytes>, [SourceNode]) = ([], [self])
        while let node = pending.popLast() {
            if test(node.style), let text = node.scalar?.text { texts.insert(text) }
            pending += node.entries.map(\.node)
        }
        return texts
    }

    func append(_ entry: Entry) {
        entries.append(entry)
        guard entries.count > 16, isObject else { return }
        if positions == nil { positions = Dictionary(entries.enumerated().map { ($1.name ?? .empty, $0) }) { $1 } }
        positions?[entry.name ?? .empty] = entries.count - 1
    }

    func replaceEntries(with new: [Entry]) {
        (entries, positions) = ([], nil)
        for entry in new { append(entry) }
    }
}

/// The JSON of some nodes, and where each value of it comes from.
final class TranslatedTree {
    let json: ByteBuffer = ByteBuffer()
    /// In ascending order of `json`; nil if they are not wanted.
    private(set) var marks: [(json: Int, source: Int)]?

    init(keepsMarks: Bool) {
        marks = keepsMarks ? [] : nil
    }

    /// A member's place is that of its name, as its value may start lines later.
    func write<Style>(_ node: SourceNode<Style>, at place: Int? = nil) throws {
        marks?.append((json.count, place ?? node.range.lowerBound))
        if case .scalar(let text) = node.kind { return json.append(text) }
        try Meter.charge(node.entries.count + 1)
        json.append(node.isList ? UInt8.openBracket : .openBrace)
        for (index, entry) in node.entries.enumerated() {
            if index > 0 { json.append(UInt8.comma) }
            if let name = entry.name {
                Escapes.writeString(name, to: json)
                json.append(UInt8.colon)
            }
            try write(entry.node, at: entry.start)
        }
        json.append(node.isList ? UInt8.closeBracket : .closeBrace)
    }
}

extension Bytes {
    /// As a JSON string.
    var quoted: Bytes {
        guard Escapes.plainCount(in: self, from: 0) == count else {
            return Value.string(self).json
        }
        return Bytes(capacity: count + 2) { target in
            (target[0], target[count + 1]) = (.quote, .quote)
            (target + 1).update(from: start, count: count)
            return count + 2
        }
    }
}
