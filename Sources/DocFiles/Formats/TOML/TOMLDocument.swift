import DocBase
import DocCore

typealias TOMLNode = SourceNode<TOMLStyle>

struct TOMLStyle {
    enum Form {
        /// An integer or a bool.
        case plain
        case float
        case date
        case string(mark: UInt8, hasLines: Bool)
        case array
        case inlineTable
        /// A table with a header of its own, or the document.
        case table
        /// One that only the headers of tables below it name.
        case implied
        /// One that dotted keys make.
        case dotted
        case tableArray
    }

    var form: Form
    /// The keys that name it, each by its section, its line there or nil for the header, and its own part.
    var uses: [(section: Int, line: Int?, part: Range<Int>)] = []
    /// Of a table with a header.
    var section: Int = 0

    /// Whether it lies in one span, after an `=`.
    var isInline: Bool {
        switch form {
        case .table, .implied, .dotted, .tableArray: false
        default: true
        }
    }
}

/// A text of TOML 1.1.
struct TOMLDocument: TreeSyntax {
    /// A header and the `key = value` lines below it. The first has no header.
    struct Section {
        let header: Range<Int>?
        var lines: [(range: Range<Int>, keyEnd: Int, valueStart: Int)] = []
    }

    private typealias Key = [(name: Bytes, range: Range<Int>)]

    static var title: String { "TOML" }

    let root: TOMLNode = TOMLNode(.object, at: 0..<0, style: TOMLStyle(form: .table))
    private(set) var sections: [Section] = [Section(header: nil)]
    private var scanner: TOMLScanner

    var source: TreeSource { scanner.source }

    init(_ source: TreeSource) throws {
        scanner = TOMLScanner(source: source)
        var (table, depth) = (root, 0)
        while true {
            try scanner.skipBlankLines()
            guard case let start = scanner.offset, start < source.text.count else { break }
            if scanner.byte == .openBracket {
                (table, depth) = try readHeader()
                sections.append(Section(header: start..<scanner.offset))
            } else {
                let (keyEnd, value) = try readMember(
                    of: table, depth: depth, line: sections[sections.count - 1].lines.count)
                sections[sections.count - 1].lines.append((start..<scanner.offset, keyEnd, value.range.lowerBound))
            }
            guard try scanner.takeLineEnd() else { throw scanner.expected("the end of the line") }
        }
    }

    func write(to tree: TranslatedTree) throws { try tree.write(root) }

    func text(applying patch: Patch, isCautious: Bool) throws -> (text: Bytes, remarks: [Diagnostic]) {
        (try TOMLEditor(self).text(applying: patch), [])
    }

    private mutating func readKey(depth: Int) throws -> Key {
        var key: Key = []
        repeat {
            scanner.skipSpaces()
            let start = scanner.offset
            key.append((try scanner.name(), start..<scanner.offset))
            scanner.skipSpaces()
            try requireRoom(at: depth + key.count)
        } while scanner.take(".")
        return key
    }

    private func requireRoom(at depth: Int) throws {
        try Meter.charge(4)
        guard depth < Limits.dataNesting - 1 else {
            throw scanner.fault("tables and arrays nest more than \(Limits.dataNesting.grouped) levels deep")
        }
    }

    private func clash(_ part: (name: Bytes, range: Range<Int>), with earlier: TOMLNode.Entry) -> Diagnostic {
        source.fault(
            "the key \(Value.string(part.name).brief) is there twice, first on line \(source.line(at: earlier.start))",
            at: part.range.lowerBound)
    }

    private func add(_ node: TOMLNode, as part: (name: Bytes, range: Range<Int>), to table: TOMLNode) -> TOMLNode {
        table.append(.init(name: part.name, node: node, start: part.range.lowerBound, nameRange: part.range))
        return node
    }

    private mutating func readHeader() throws -> (table: TOMLNode, depth: Int) {
        let start = scanner.offset
        let isElement = scanner.take("[[") || !scanner.take("[")
        let key = try readKey(depth: 0)
        guard scanner.take(isElement ? "]]" : "]") else { throw scanner.expected(isElement ? "`]]`" : "`]`") }
        var (table, depth) = (root, 0)
        for (position, part) in key.enumerated() {
            let (isLast, earlier) = (position == key.count - 1, table.entry(named: part.name))
            let makesList = isLast && isElement
            let node =
                earlier?.node
                ?? add(
                    TOMLNode(
                        makesList ? .list : .object, at: start..<start,
                        style: TOMLStyle(form: makesList ? .tableArray : .implied)), as: part, to: table)
            switch (node.style.form, isLast) {
            case (.tableArray, true) where isElement:
                node.append(
                    .init(node: TOMLNode(.object, at: start..<start, style: TOMLStyle(form: .implied)), start: start))
            case (.implied, true) where !isElement: break
            case (.tableArray, false), (.implied, false), (.table, false), (.dotted, false): break
            default: throw clash(part, with: earlier ?? table.entries[0])
            }
            table = node.isList ? node.entries[node.entries.count - 1].node : node
            node.style.uses.append((sections.count, nil, part.range))
            if table !== node { table.style.uses.append((sections.count, nil, part.range)) }
            depth += table === node ? 1 : 2
            try requireRoom(at: depth)
        }
        (table.style.form, table.style.section) = (.table, sections.count)
        return (table, depth)
    }

    /// `line` is its number in the section; nil in an inline table.
    private mutating func readMember(of holder: TOMLNode, depth: Int, line: Int?) throws -> (
        keyEnd: Int, value: TOMLNode
    ) {
        let key = try readKey(depth: depth)
        guard scanner.take("=") else {
            throw scanner.expected("`=`", hint: "a key with spaces or other marks needs quotes")
        }
        scanner.skipSpaces()
        let value = try readValue(depth: depth + key.count)
        var table = holder
        for (position, part) in key.enumerated() {
            let isLast = position == key.count - 1
            if let earlier = table.entry(named: part.name) {
                guard !isLast, case .dotted = earlier.node.style.form else { throw clash(part, with: earlier) }
                table = earlier.node
            } else {
                table = add(
                    isLast ? value : TOMLNode(.object, at: part.range, style: TOMLStyle(form: .dotted)), as: part,
                    to: table)
            }
            table.style.uses.append((sections.count - 1, line, part.range))
        }
        return (key[key.count - 1].range.upperBound, value)
    }

    private mutating func readValue(depth: Int) throws -> TOMLNode {
        try requireRoom(at: depth)
        let (start, first) = (scanner.offset, scanner.byte)
        guard first.isOpener else {
            let hasLines = scanner.text.byte(at: start + 1) == first && scanner.text.byte(at: start + 2) == first
            let (json, form) =
                first == .quote || first == .apostrophe
                ? (try scanner.string(allowsLines: true).quoted, .string(mark: first, hasLines: hasLines))
                : try scanner.word()
            return TOMLNode(.scalar(json), at: start..<scanner.offset, style: TOMLStyle(form: form))
        }
        let isList = first == .openBracket
        let node = TOMLNode(
            isList ? .list : .object, at: start..<start, style: TOMLStyle(form: isList ? .array : .inlineTable))
        scanner.offset += 1
        repeat {
            try scanner.skipBlankLines()
            guard scanner.byte != first.closer, scanner.offset < scanner.text.count else { break }
            if isList {
                let element = try readValue(depth: depth + 1)
                node.append(.init(node: element, start: element.range.lowerBound))
            } else {
                _ = try readMember(of: node, depth: depth, line: nil)
            }
            try scanner.skipBlankLines()
        } while scanner.take(",")
        guard scanner.take(isList ? "]" : "}") else {
            throw scanner.offset < scanner.text.count
                ? scanner.expected("a comma or `\(isList ? "]" : "}")`")
                : source.fault("the file is cut off: this is never closed", at: start)
        }
        node.range = start..<scanner.offset
        return node
    }
}
