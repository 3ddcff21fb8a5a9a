import CDocCodecs
import DocBase
import DocCore

typealias YAMLNode = SourceNode<YAMLStyle>

struct YAMLStyle {
    enum Form {
        /// A plain scalar; with an empty range, a value that is left out.
        case plain
        case quoted(UInt8)
        /// A scalar after `|` or `>`, whose header ends there.
        case literal(headerEnd: Int)
        case block
        case flow
        /// A mapping of one entry in a flow sequence, with no braces.
        case pair
        case alias(YAMLNode)
    }

    var form: Form
    /// After its key's colon or its dash, and after its anchor and tag.
    var head: Int = 0
    var hasProperties: Bool = false
    /// A mapping's value whose key has no colon after it.
    var lacksColon: Bool = false
    var tag: (name: Bytes, range: Range<Int>)?
    var anchor: Bytes?
    var aliasCount: Int = 0
    /// The entry `<<`, which is not among its node's.
    var merge: YAMLNode.Entry?
    /// With aliases expanded: roughly the size of its JSON, and how deeply that nests.
    var size: Int = 2
    var depth: Int = 0
}

/// Makes nodes of libfyaml's events. Those say where a scalar ends, and the rest of the spans are found by going over
/// the indicators, blanks and comments between them.
final class YAMLReader {
    struct Document {
        let node: YAMLNode
        /// Its `---`, if it has one.
        let marker: Range<Int>?
    }

    private struct Open {
        let node: YAMLNode
        let isFlow: Bool
        /// Where the entry that is being read starts, and its key once that has been read.
        var start: Int = 0
        var key: (name: Bytes, range: Range<Int>, isMerge: Bool)?
        var mergePosition: Int = 0
    }

    private static let endMarker: Bytes = Bytes("...")
    private static let mergeKey: Bytes = Bytes("<<")

    private let source: TreeSource
    private let text: Bytes
    private(set) var documents: [Document] = []
    private var open: [Open] = []
    private var anchors: [Bytes: YAMLNode] = [:]
    private var marker: Range<Int>?
    /// The end of the last token.
    private var cursor: Int = 0
    /// What aliases may still add.
    private var aliasBudget: Int

    /// Whether some anchor has the name of an earlier one.
    private(set) var redefinesAnchors: Bool = false

    /// A bracket that closes at the indentation of its key is against the standard, and is how people write it.
    private struct OutdentedBracket: Error {}

    static func read(_ source: TreeSource) throws -> YAMLReader {
        do { return try YAMLReader(source, isLoose: false) } catch is OutdentedBracket {
            return try YAMLReader(source, isLoose: true)
        }
    }

    private init(_ source: TreeSource, isLoose: Bool) throws {
        (self.source, text) = (source, source.text)
        aliasBudget = max(16 << 20, text.count * 100)
        guard let parser = dsh_yaml_open(text.characters, text.count, isLoose) else {
            throw Diagnostic.missing(library: "libfyaml", package: "libfyaml0", formula: "libfyaml")
        }
        defer { dsh_yaml_close(parser) }
        while case let event = dsh_yaml_next(parser), event.kind != .done {
            try Meter.charge(4)
            if event.kind == .fault, !isLoose, event.text.copied?.string.includes("end in flow mode") == true {
                throw OutdentedBracket()
            }
            try take(event)
        }
    }

    private func take(_ event: dsh_yaml_event) throws {
        switch event.kind {
        case .done: break
        case .fault: throw describeFault(event.text.copied?.string ?? "", at: event.end)
        case .document:
            (anchors, marker) = ([:], event.is_plain ? nil : event.end - 3..<event.end)
            cursor = marker?.upperBound ?? cursor
            if marker == nil, case let start = skipBlank(cursor), text.byte(at: start) == UInt8(ascii: "%") {
                throw source.fault(
                    "a line that starts with `%` is a directive, and needs `---` after it", at: start,
                    hint: "if it is a key, put it in quotes")
            }
        case .document_end:
            // The event does not say where a `...` is.
            while case let start = skipBlank(cursor), text.slice(start..<text.count).hasPrefix(Self.endMarker),
                text.byte(at: start + 3) <= .space
            {
                cursor = start + 3
            }
        case .end: try close()
        case .mapping, .sequence: try openCollection(event)
        case .scalar:
            let content = event.text.copied ?? .empty
            try finish(scalar(event, content: content), text: content)
        case .alias: try alias(event)
        }
    }

    // MARK: Between tokens

    private func skipBlank(_ start: Int) -> Int {
        var offset = text.skip(from: min(start, text.count), while: \.isWhitespace)
        while text.byte(at: offset) == .hash {
            offset = text.skip(from: text.lineEnd(after: offset), while: \.isWhitespace)
        }
        return offset
    }

    @discardableResult
    private func takeIndicator(_ mark: UInt8, needsSpace: Bool = false) -> Bool {
        let offset = skipBlank(cursor)
        guard text.byte(at: offset) == mark, !needsSpace || text.byte(at: offset + 1) <= .space else { return false }
        cursor = offset + 1
        return true
    }

    /// Goes over what leads up to a node.
    private func begin(_ event: dsh_yaml_event, form: YAMLStyle.Form) -> YAMLStyle {
        var style = YAMLStyle(form: form)
        let isFlow = open.last?.isFlow == true
        if let holder = open.last, holder.key == nil {
            if isFlow { takeIndicator(.comma) }
            open[open.count - 1].start = skipBlank(cursor)
            if !holder.node.isList {
                takeIndicator(UInt8(ascii: "?"), needsSpace: true)
            } else if !isFlow {
                takeIndicator(.minus)
            }
        } else if let holder = open.last {
            // A colon further on, at the start of an outer entry, is not this key's.
            let colon = skipBlank(cursor)
            let isOwn =
                isFlow || colon == cursor || !text.slice(cursor..<colon).contains(.lineFeed)
                || colon - text.lineStart(before: colon) == holder.start - text.lineStart(before: holder.start)
            style.lacksColon = !isOwn || !takeIndicator(.colon)
        }
        for _ in 0..<(event.anchor.start == nil ? 0 : 1) + (event.tag.start == nil ? 0 : 1) {
            let start = skipBlank(cursor)
            let isVerbatim = text.byte(at: start + 1) == UInt8(ascii: "<")
            cursor = text.skip(from: start) { $0 > .space && (!isFlow || isVerbatim || !($0 == .comma || $0.isCloser)) }
            if text.byte(at: start) == UInt8(ascii: "!") { style.tag = event.tag.copied.map { ($0, start..<cursor) } }
            style.hasProperties = true
        }
        (style.head, style.anchor) = (cursor, event.anchor.copied)
        return style
    }

    // MARK: Nodes

    private func scalar(_ event: dsh_yaml_event, content: Bytes) throws -> YAMLNode {
        var style = begin(event, form: .plain)
        let isEmpty = event.is_plain && event.text.count == 0
        let start = isEmpty ? cursor : skipBlank(cursor)
        var end = isEmpty ? cursor : max(start, min(event.end, text.count))
        if !event.is_plain, case let mark = text.byte(at: start) {
            if mark == .quote || mark == .apostrophe {
                (style.form, end) = (.quoted(mark), min(end + 1, text.count))
            } else {
                let headerEnd = text.skip(from: start) { $0 > .space }
                (style.form, end) = (.literal(headerEnd: headerEnd), endOfLiteral(start..<headerEnd, before: end))
            }
        }
        cursor = end
        let json = YAMLScalar.json(of: content, isPlain: event.is_plain, tag: style.tag?.name)
        style.size = json.count + 1
        let node = YAMLNode(.scalar(json), at: start..<end, style: style)
        define(node)
        return node
    }

    private func define(_ node: YAMLNode) {
        if let anchor = node.style.anchor, anchors.updateValue(node, forKey: anchor) != nil { redefinesAnchors = true }
    }

    /// Blank lines at its end are its own only if its header says to keep them.
    private func endOfLiteral(_ header: Range<Int>, before limit: Int) -> Int {
        let content = text.lineEnd(after: header.upperBound)
        guard limit > content else { return header.upperBound }
        let keeps = text[header].contains(.plus)
        let last = text[content..<limit].lastIndex { keeps ? $0 == .lineFeed : !$0.isWhitespace }
        return last.map { text.lineEnd(after: $0) - (keeps ? 0 : 1) } ?? header.upperBound
    }

    private func alias(_ event: dsh_yaml_event) throws {
        var style = begin(event, form: .plain)
        let (name, start) = (event.text.copied ?? .empty, skipBlank(cursor))
        cursor = min(text.count, start + 1 + name.count)
        guard let target = anchors[name] else {
            throw source.fault(
                "the alias *\(name.string) has no anchor before it", at: start,
                hint: "text that starts with `*` needs quotes")
        }
        guard !open.contains(where: { $0.node === target }) else {
            throw source.fault(
                "the alias *\(name.string) lies inside its own anchor, so its value has no end", at: start)
        }
        aliasBudget -= target.style.size
        guard aliasBudget >= 0 else {
            throw source.fault("the aliases multiply to over 100 times the size of the file", at: start)
        }
        target.style.aliasCount += 1
        (style.form, style.size, style.depth) = (.alias(target), target.style.size, target.style.depth)
        let node = YAMLNode(target.kind, at: start..<cursor, style: style)
        node.replaceEntries(with: target.entries)
        try finish(node, text: target.scalar?.plainText ?? .empty)
    }

    private func openCollection(_ event: dsh_yaml_event) throws {
        var style = begin(event, form: .block)
        let (isList, start) = (event.kind == .sequence, skipBlank(cursor))
        guard open.count < Limits.dataNesting - 2 else { throw tooDeep(at: start) }
        if let holder = open.last, holder.node.isObject, holder.key == nil {
            throw template(near: start)
                ?? source.fault("a key that is a list or a mapping has no name to go by", at: start)
        }
        let isFlow = !event.is_plain || open.last?.isFlow == true
        if isFlow { style.form = takeIndicator(isList ? .openBracket : .openBrace) ? .flow : .pair }
        let node = YAMLNode(isList ? .list : .object, at: start..<start, style: style)
        define(node)
        open.append(Open(node: node, isFlow: isFlow))
    }

    private func close() throws {
        guard let closed = open.popLast(), case let node = closed.node else { return }
        if case .flow = node.style.form {
            takeIndicator(.comma)
            takeIndicator(node.isList ? .closeBracket : .closeBrace)
        }
        node.range = node.range.lowerBound..<max(node.range.lowerBound, cursor)
        if let merge = node.style.merge?.node {
            var (inherited, names) = ([YAMLNode.Entry](), Set<Bytes?>())
            for other in merge.isList ? merge.entries.map(\.node) : [merge] {
                for var entry in other.entries
                where entry.name.flatMap(node.entry) == nil && names.insert(entry.name).inserted {
                    entry.isInherited = true
                    inherited.append(entry)
                }
            }
            node.replaceEntries(
                with: node.entries[..<closed.mergePosition] + inherited + node.entries[closed.mergePosition...])
        }
        try finish(node, text: .empty)
    }

    /// Gives a whole node to its holder. As a key, it is that text.
    private func finish(_ node: YAMLNode, text name: Bytes) throws {
        guard let holder = open.last else {
            let isEmpty = node.range.isEmpty && node.scalar?.isNull == true
            return isEmpty ? () : documents.append(Document(node: node, marker: marker))
        }
        guard node.style.depth + open.count < Limits.dataNesting - 1 else { throw tooDeep(at: node.range.lowerBound) }
        if holder.node.isObject, holder.key == nil {
            guard !node.isList, !node.isObject else {
                throw source.fault("a key that is a list or a mapping has no name to go by", at: node.range.lowerBound)
            }
            let isMerge = if case .plain = node.style.form { name == Self.mergeKey } else { false }
            if let earlier = isMerge ? holder.node.style.merge : holder.node.entry(named: name) {
                throw template(near: holder.start)
                    ?? source.fault(
                        "the key \(Value.string(name).brief) is there twice, first on line \(source.line(at: earlier.start))",
                        at: holder.start,
                        hint: isMerge ? "merge several with <<: [*a, *b]" : nil)
            }
            open[open.count - 1].key = (name, node.range, isMerge)
            return
        }
        let entry = YAMLNode.Entry(
            name: holder.key?.name, node: node, start: holder.start, nameRange: holder.key?.range ?? 0..<0)
        holder.node.style.size += node.style.size + (entry.name?.count ?? 0) + 3
        holder.node.style.depth = max(holder.node.style.depth, node.style.depth + 1)
        open[open.count - 1].key = nil
        guard holder.key?.isMerge == true, node.isObject || (node.isList && node.entries.allSatisfy(\.node.isObject))
        else {
            return holder.node.append(entry)
        }
        (holder.node.style.merge, open[open.count - 1].mergePosition) = (entry, holder.node.entries.count)
    }

    // MARK: Faults

    private func tooDeep(at offset: Int) -> Diagnostic {
        source.fault("lists and mappings nest more than \(Limits.dataNesting.grouped) levels deep", at: offset)
    }

    /// For a fault that is on the line of a `{{`, or a few lines below one that starts its line.
    private func template(near offset: Int) -> Diagnostic? {
        var start = text.lineStart(before: min(offset, text.count))
        for distance in 0..<20 {
            let (line, content) = (
                text.slice(start..<text.lineEnd(after: start)), text.skip(from: start, while: \.isIndent)
            )
            if let found = line.firstOffset(of: Bytes("{{")) ?? line.firstOffset(of: Bytes("{%")),
                distance == 0 || start + found == content
            {
                return source.fault(
                    "the file is a template, such as Helm's, and no YAML until that is filled in", at: start + found,
                    hint: "read what `helm template` prints; or, if the braces are text, put them in quotes")
            }
            guard start > 0 else { break }
            start = text.lineStart(before: start - 1)
        }
        return nil
    }

    private func describeFault(_ message: String, at place: Int) -> Diagnostic {
        let offset = min(max(place, 0), text.count)
        if let template = template(near: offset) { return template }
        let start = text.lineStart(before: offset)
        if let tab = text[start..<text.skip(from: start, while: \.isIndent)].firstIndex(of: .tab) {
            return source.fault("a tab is used for indentation, and YAML allows only spaces", at: tab)
        }
        guard !message.includes("multiline plain key") else {
            return source.fault(
                "this line is indented so that it continues the value above it",
                at: skipBlank(text.lineEnd(after: offset)),
                hint: "check the indentation; text with `: ` in it needs quotes")
        }
        let hint = message.includes("mapping") ? "check the indentation; text with `: ` in it needs quotes" : nil
        return source.fault(message.isEmpty ? "this is no YAML" : message.trimmed, at: offset, hint: hint)
    }
}
