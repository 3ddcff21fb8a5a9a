import CDocCodecs
import DocBase
import DocCore

typealias PropertyNode = SourceNode<PropertyStyle>

struct PropertyStyle {
    /// Its element's name.
    let tag: String
    /// Between its tags; nil if it is one empty tag.
    var content: Range<Int>?
    var dataForm: PropertyList.DataForm?
}

/// A property list in XML, read with expat.
final class XMLPropertyList: TreeSyntax {
    static var title: String { "a property list" }
    static var holdsMarkup: Bool { true }

    let source: TreeSource
    private(set) var root: PropertyNode?
    /// How many `Data` values it lies in.
    private let level: Int
    private var open: [(node: PropertyNode, key: PropertyNode?)] = []
    private let characters: ByteBuffer = ByteBuffer()
    /// The white space before its declaration, which XML does not allow and Apple's reader does.
    private var skipped: Int = 0
    private var failure: (any Error)?

    convenience init(_ source: TreeSource) throws { try self.init(source, level: 0) }

    init(_ source: TreeSource, level: Int) throws {
        (self.source, self.level) = (source, level)
        let start = source.text.skip(from: 0, while: \.isWhitespace)
        guard source.text.byte(at: start) == UInt8(ascii: "<") else {
            throw source.fault("the file is no XML or binary property list", at: start)
        }
        skipped = start
        let text = source.text.slice(start..<source.text.count)
        let isLoaded = dsh_xml_walk(
            text.characters, Int32(text.count),
            { context, part, text, start, count in
                let list = Unmanaged<XMLPropertyList>.fromOpaque(context).takeUnretainedValue()
                do {
                    try list.take(part, text.copied ?? .empty, at: list.skipped + start..<list.skipped + start + count)
                } catch { list.failure = error }
                return list.failure == nil
            }, Unmanaged.passUnretained(self).toOpaque())
        guard isLoaded else { throw Diagnostic.missing(library: "expat", package: "libexpat1", formula: "expat") }
        if let failure { throw failure }
        guard root != nil else { throw source.fault("the property list holds no value", at: 0) }
    }

    func write(to tree: TranslatedTree) throws { try root.map { try tree.write($0) } }

    func text(applying patch: Patch, isCautious: Bool) throws -> (text: Bytes, remarks: [Diagnostic]) {
        (
            source.text.applying(
                try root.map { try PropertyListEditor(source, root: $0).splices(of: $0, by: patch) } ?? []), []
        )
    }

    private func take(_ part: dsh_xml_part, _ text: Bytes, at range: Range<Int>) throws {
        try Meter.charge(4)
        switch part {
        case .open: try open(text.string, at: range)
        case .close: if text.string != "plist" { try close(at: range) }
        case .text:
            guard open.last?.node.scalar == nil else { return characters.append(text) }
            guard text.allSatisfy(\.isWhitespace) else {
                throw source.fault("this text is in no <string> or other value", at: range.lowerBound)
            }
        case .entity:
            throw source.fault(
                "the file has the XML entity `\(text.string)`, and a property list has none of its own",
                at: range.lowerBound)
        case .fault:
            if let last = open.last, source.text[range.lowerBound...].firstIndex(of: UInt8(ascii: ">")) == nil {
                throw source.fault("the file is cut off: this is never closed", at: last.node.range.lowerBound)
            }
            throw source.fault("the XML is damaged: \(text.string)", at: range.lowerBound)
        }
    }

    private func open(_ tag: String, at range: Range<Int>) throws {
        guard tag != "plist" || !open.isEmpty else { return }
        guard ["dict", "array", "key", "string", "integer", "real", "date", "data", "true", "false"].contains(tag),
            open.last?.node.scalar == nil
        else {
            throw source.fault(
                "<\(tag.clipped(to: 40))> has no place \(open.isEmpty ? "in" : "here in") a property list",
                at: range.lowerBound)
        }
        guard open.count < Limits.dataNesting - 1 else {
            throw source.fault(Limits.tooDeep().message, at: range.lowerBound)
        }
        let isEmpty = source.text.byte(at: range.upperBound - 2) == .slash
        let style = PropertyStyle(tag: tag, content: isEmpty ? nil : range.upperBound..<range.upperBound)
        open.append(
            (
                PropertyNode(
                    tag == "dict" ? .object : tag == "array" ? .list : .scalar(Bytes("null")), at: range, style: style),
                nil
            ))
        characters.truncate()
    }

    private func close(at range: Range<Int>) throws {
        guard let (node, unpaired) = open.popLast() else { return }
        if let content = node.style.content {
            (node.style.content, node.range) = (
                content.lowerBound..<range.lowerBound, node.range.lowerBound..<range.upperBound
            )
        }
        if let unpaired { throw source.fault("this key has no value", at: unpaired.range.lowerBound) }
        if node.scalar != nil { node.kind = .scalar(try json(of: node)) }
        let (start, isKey) = (node.range.lowerBound, node.style.tag == "key")
        guard let (holder, key) = open.last else {
            guard root == nil, !isKey else {
                throw source.fault("a property list holds one value, and this is another", at: start)
            }
            root = node
            return
        }
        guard isKey == (holder.isObject && key == nil) else {
            throw source.fault(isKey ? "expected a value, but found a key" : "expected a <key>", at: start)
        }
        if isKey, let earlier = node.scalar?.text.flatMap(holder.entry) {
            throw source.fault(
                "the key \(node.scalar?.brief ?? "") is there twice, first on line \(source.line(at: earlier.start))",
                at: start)
        }
        open[open.count - 1].key = isKey ? node : nil
        if !isKey {
            holder.append(
                .init(
                    name: key?.scalar?.text, node: node, start: key?.range.lowerBound ?? start,
                    nameRange: key?.range ?? 0..<0))
        }
    }

    private func json(of node: PropertyNode) throws -> Bytes {
        let (text, tag) = (characters.bytes(), node.style.tag)
        let word = tag == "string" || tag == "key" || tag == "data" ? "" : text.string.trimmed
        let json: String?
        switch tag {
        case "string", "key": return text.quoted
        case "true", "false": json = word.isEmpty ? tag : nil
        case "integer":
            json =
                Int128(word)?.description == word
                ? word : word.hasPrefix("0x") ? UInt64(word.dropFirst(2), radix: 16)?.description : nil
        case "real":
            json = Double(word).map { Numeral(Bytes(word)) != nil ? word : $0.isFinite ? $0.description : "null" }.map {
                $0.hasSuffix(".0") ? String($0.dropLast(2)) : $0
            }
        case "date": json = Self.isDate(Bytes(word)) ? "\"\(word)\"" : nil
        default:
            guard let data = PropertyList.bytes(ofBase64: text) else {
                throw source.fault("this data is no Base64", at: node.range.lowerBound)
            }
            let (json, form) = PropertyList.json(ofData: source.with(data), level: level)
            node.style.dataForm = form
            return json
        }
        guard let json else {
            throw source.fault(
                "\(Value(word).brief) is no plain \(tag)", at: node.style.content?.lowerBound ?? node.range.lowerBound,
                hint: tag == "date" ? "write it as 2024-01-31T12:00:00Z" : nil)
        }
        return Bytes(json)
    }

    static func isDate(_ text: Bytes) -> Bool {
        text.count == 20 && text.last == UInt8(ascii: "Z") && Instant(Value.string(text)) != nil
    }
}
