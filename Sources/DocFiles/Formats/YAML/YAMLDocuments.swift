import DocBase
import DocCore

/// A YAML stream: one document is its value, and several are a list.
struct YAMLDocuments: TreeSyntax {
    static var title: String { "YAML" }

    private let source: TreeSource
    private let documents: [YAMLReader.Document]
    private let redefinesAnchors: Bool

    init(_ source: TreeSource) throws {
        let reader = try YAMLReader.read(source)
        (self.source, documents, redefinesAnchors) = (source, reader.documents, reader.redefinesAnchors)
    }

    /// Nil unless there is exactly one document.
    var root: YAMLNode? { documents.count == 1 ? documents[0].node : nil }

    private var list: YAMLNode {
        let list = YAMLNode(.list, at: 0..<0, style: YAMLStyle(form: .block))
        for document in documents { list.append(.init(node: document.node, start: document.node.range.lowerBound)) }
        return list
    }

    func write(to tree: TranslatedTree) throws {
        if !documents.isEmpty { try tree.write(root ?? list) }
    }

    /// Writes each document with a comma before it.
    func writeElements(to tree: TranslatedTree) throws -> Int {
        for document in documents {
            tree.json.append(UInt8.comma)
            try tree.write(document.node)
        }
        return documents.count
    }

    static func stream(_ source: SourceText) throws -> (any ByteContent)? { try YAMLStream.json(of: source) }

    // MARK: Editing

    var lastLineIfItNeedsItsEnd: Bytes? {
        guard let last = documents.last.map({ sequence(first: $0.node) { $0.entries.last?.node }.reversed()[0] }),
            case .literal = last.style.form, last.scalar?.text?.last == .lineFeed,
            last.range.upperBound >= source.text.count - 1
        else { return nil }
        return source.text.slice(source.text.lineStart(before: source.text.count - 1)..<source.text.count)
    }

    /// For the lists and mappings with scalars whose text says more than their JSON does, such as a tag or `.inf`.
    private func ownSpellings() throws -> [Bytes: [PathKey: String]] {
        var (spellings, pending): ([Bytes: [PathKey: String]], [YAMLNode]) = ([:], documents.map(\.node))
        while let node = pending.popLast() {
            if case .alias = node.style.form { continue }
            var own: [PathKey: String] = [:]
            for (index, entry) in node.entries.enumerated() {
                guard case .scalar(let json) = entry.node.kind else {
                    if !entry.isInherited { pending.append(entry.node) }
                    continue
                }
                let style = entry.node.style
                let text = source.text.slice(
                    (style.tag?.range ?? entry.node.range).lowerBound..<entry.node.range.upperBound)
                let isPlain = if case .plain = style.form { !text.isEmpty } else { false }
                guard style.tag != nil || (isPlain && (json.first == .quote ? YAMLScalar.isDate(text) : json != text)),
                    !text.contains(.lineFeed), style.anchor == nil
                else { continue }
                own[entry.name.map(PathKey.name) ?? .index(index)] = text.string
            }
            guard !own.isEmpty, case let tree = TranslatedTree(keepsMarks: false) else { continue }
            try tree.write(node)
            spellings[Value(token: tree.json.bytes()).json] = own
        }
        return spellings
    }

    func text(applying patch: Patch, isCautious: Bool) throws -> (text: Bytes, remarks: [Diagnostic]) {
        // YAML takes that for a line end, and the spans of an edit do not.
        if source.text.contains(.carriageReturn),
            let offset = source.text.indices.first(where: {
                source.text[$0] == .carriageReturn && source.text.byte(at: $0 + 1) != .lineFeed
            })
        {
            throw source.refusal(
                "line \(source.line(at: offset)) has a carriage return with no line feed after it",
                hint: "save the file with LF or CRLF line ends")
        }
        var writer = writer(usesLiterals: !isCautious)
        writer.ownSpellings = isCautious ? [:] : try ownSpellings()
        let (text, editor) = (source.text, YAMLEditor(source, writer: writer))
        if let root {
            return (text.applying(try editor.splices(of: root, by: patch, at: .init(role: .document))), editor.remarks)
        }
        guard let value = patch.value else { return (text, []) }
        guard !documents.isEmpty else { return (try Bytes(joining: [text, Bytes(editor.writer.document(value))]), []) }
        guard case .entries(let entries, _) = patch else {
            throw source.refusal("its documents are a list, and cannot become \(value.described)")
        }
        let slots = EntrySlots(exactly: documentRanges, in: text)
        let items = try entries.enumerated().map { position, entry -> SlotItem in
            guard let old = entry.source else {
                return .added(Bytes("---\n" + (try editor.writer.document(entry.value))))
            }
            let edits = try editor.splices(of: documents[old].node, by: entry.patch, at: .init(role: .document))
            let lacksMarker =
                documents[old].marker == nil && position > 0 && (old == 0 || entries[position - 1].source != old - 1)
            return .kept(
                old,
                (lacksMarker ? [Splice(inserting: Bytes("---\n"), at: slots.slots[old].own.lowerBound)] : []) + edits)
        }
        var lines = slots.text(holding: items)
        // A file that does not start with a marker is not to gain one.
        if documents[0].marker == nil, lines.hasPrefix(Bytes("---\n")) { lines = lines.slice(4..<lines.count) }
        let single = Diagnostic(
            "\(source.name) is left with one document, and so will be read as a single value", kind: .warning)
        return (text.applying([Splice(slots.range, lines)]), editor.remarks + (entries.count == 1 ? [single] : []))
    }

    /// Each from its marker to the next one's. What heads the file stays there.
    private var documentRanges: [Range<Int>] {
        let starts = documents.map {
            source.text.lineStart(
                before: $0.marker?.lowerBound
                    ?? min($0.node.range.lowerBound, $0.node.style.hasProperties ? $0.node.style.head : .max))
        }
        return zip(starts, starts.dropFirst() + [source.text.count]).map { $0..<$1 }
    }

    /// One that indents and quotes as the start of the text does.
    private func writer(usesLiterals: Bool) -> YAMLWriter {
        var (writer, pending, seen) = (YAMLWriter(), documents.prefix(20).map(\.node), 0)
        var (step, dashOffset, singleQuotes): (Int?, Int?, Int) = (nil, nil, 0)
        func column(_ offset: Int) -> Int { offset - source.text.lineStart(before: offset) }
        while seen < min(pending.count, 2000) {
            let node = pending[seen]
            seen += 1
            switch node.style.form {
            case .quoted(let mark): singleQuotes += mark == .quote ? -1 : 1
            case .flow where node.isObject && !node.entries.isEmpty:
                writer.padding = source.text[node.range.lowerBound + 1] == .space ? " " : ""
            case .alias: continue
            default: break
            }
            for entry in node.entries.prefix(200) where !entry.isInherited {
                pending.append(entry.node)
                guard node.isObject, case .block = entry.node.style.form,
                    case let offset = column(entry.node.range.lowerBound) - column(entry.start)
                else { continue }
                if entry.node.isList {
                    dashOffset = dashOffset ?? max(0, offset)
                } else {
                    step = step ?? max(1, offset)
                }
            }
        }
        writer.step = step ?? dashOffset.flatMap { $0 > 0 ? $0 : nil } ?? 2
        (writer.dashOffset, writer.quote, writer.usesLiterals) = (
            dashOffset ?? writer.step, singleQuotes > 0 ? .apostrophe : .quote, usesLiterals
        )
        return writer
    }

    /// Aliases and merged members follow their anchors, so they may differ from what the edit of the JSON left there.
    /// Where two anchors have one name, an alias could have come to mean the other, and so may not differ.
    func reads(as wanted: Value, after original: any TreeSyntax) throws -> Bool {
        let followsAnchors = (original as? YAMLDocuments)?.redefinesAnchors != true
        func agrees(_ node: YAMLNode, _ wanted: Value) -> Bool {
            if case .alias = node.style.form, followsAnchors { return true }
            if let scalar = node.scalar { return Equality.exact.holds(scalar, wanted) }
            guard node.isObject else {
                return wanted.elements.map {
                    $0.count == node.entries.count && zip(node.entries, $0).allSatisfy { agrees($0.node, $1) }
                } == true
            }
            guard let members = wanted.members else { return false }
            return node.entries.allSatisfy { entry in
                (entry.isInherited && followsAnchors)
                    || entry.name.flatMap { members[$0] }.map { agrees(entry.node, $0) } == true
            }
                && (node.style.merge != nil || members.count == node.entries.count)
        }
        return root.map { agrees($0, wanted) } == true || agrees(list, wanted)
    }
}
