import DocCore

/// Applies a patch to a property list in XML. A value keeps its type wherever that can hold the new one.
struct PropertyListEditor {
    private let source: TreeSource
    private let text: Bytes
    /// What each level is indented by; nil if the text is all on one line.
    private let step: String?
    /// The texts of the dates and of the data that the file has. A copy of one has its type.
    private let dates: Set<Bytes>
    private let data: Set<Bytes>

    init(_ source: TreeSource, root: PropertyNode) {
        (self.source, text) = (source, source.text)
        dates = root.texts { $0.tag == "date" }
        data = root.texts { $0.dataForm == .base64 }.subtracting([.empty])
        guard let first = root.entries.first else {
            step = "\t"
            return
        }
        step = Self.indent(before: first.start, in: text).map {
            String($0.dropFirst(Self.indent(before: root.range.lowerBound, in: source.text)?.count ?? 0))
        }
    }

    /// Nil unless the offset starts its line.
    private static func indent(before offset: Int, in text: Bytes) -> String? {
        let start = text.lineStart(before: offset)
        return text[start..<offset].allSatisfy(\.isIndent) ? text.slice(start..<offset).string : nil
    }

    func splices(of node: PropertyNode, by patch: Patch) throws -> [Splice] {
        guard let value = patch.value else { return [] }
        try Meter.charge(8)
        try requireType(of: node, toHold: value)
        guard case .entries(let entries, _) = patch, !node.entries.isEmpty, !entries.isEmpty || hasComments(node) else {
            let start = text.lineStart(before: node.range.lowerBound)
            let indent = step == nil ? nil : text.slice(start..<text.skip(from: start, while: \.isIndent)).string
            guard case .entries(let entries, _) = patch, node.scalar == nil, hasComments(node),
                let content = node.style.content
            else {
                return [Splice(node.range, Bytes(try element(value, indent: indent, like: node)))]
            }
            let added = try entries.map { try entry($0.value, named: $0.name, indent: nil, like: nil) }.joined()
            return [Splice(inserting: Bytes(added), at: content.upperBound)]
        }
        let ranges = node.entries.map { $0.start..<$0.node.range.upperBound }
        let hasOwnLines = ranges.allSatisfy {
            Self.indent(before: $0.lowerBound, in: text) != nil
                && Self.isBlankOrComment(text.slice($0.upperBound..<text.lineEnd(after: $0.upperBound)))
        }
        let indent = hasOwnLines ? Self.indent(before: ranges[0].lowerBound, in: text) : nil
        let items = try entries.map { entry -> SlotItem in
            guard let source = entry.source, case let old = node.entries[source] else {
                return .added(
                    Bytes(
                        try self.entry(
                            entry.value, named: entry.name, indent: indent,
                            like: node.isList ? node.entries.last?.node : nil)))
            }
            let renaming = try entry.name.flatMap {
                $0 == old.name ? nil : Splice(old.nameRange, Bytes(try tagged("key", $0)))
            }
            return .kept(source, try [renaming].compactMap { $0 } + splices(of: old.node, by: entry.patch))
        }
        if let inner = items.innerSplices(ofSlots: ranges.count) { return inner }
        let slots =
            hasOwnLines
            ? EntrySlots(onLines: ranges, in: text, floor: node.range.lowerBound + 1) {
                $0.contains { !$0.isWhitespace } && Self.isBlankOrComment($0)
            }
            : EntrySlots(exactly: ranges, in: text)
        return [Splice(slots.range, slots.text(holding: items))]
    }

    /// Text in the place of a date or of data would look the same here, and be of another type to the app that reads it.
    private func requireType(of node: PropertyNode, toHold value: Value) throws {
        guard let text = value.text else { return }
        var line: Int { source.line(at: node.range.lowerBound) }
        if node.style.tag == "date", !XMLPropertyList.isDate(text) {
            throw source.refusal(
                "line \(line) has a date, which needs its time in UTC, and \(value.brief) is none",
                hint: #"write it as "2025-02-02T10:00:00Z"; to make it text, `unset` it first"#)
        }
        if node.style.dataForm == .base64, PropertyList.bytes(ofBase64: text)?.base64 != text.string {
            throw source.refusal(
                "line \(line) has data, and \(value.brief) is not Base64",
                hint: "write base64(\(value.brief)); to make it text, `unset` it first")
        }
    }

    private func hasComments(_ node: PropertyNode) -> Bool {
        text.slice(node.range).firstOffset(of: Bytes("<!--")) != nil
    }

    private static func isBlankOrComment(_ line: Bytes) -> Bool {
        let content = line.string.trimmed
        return content.isEmpty
            || (content.hasPrefix("<!--") && Bytes(content).firstOffset(of: Bytes("-->")) == content.utf8.count - 3)
    }

    /// On lines of its own, unless `indent` is nil.
    private func entry(_ value: Value, named name: Bytes?, indent: String?, like sample: PropertyNode?) throws -> String
    {
        let parts =
            try [name].compactMap { $0 }.map { try tagged("key", $0) } + [element(value, indent: indent, like: sample)]
        return parts.map { part in indent.map { $0 + part + "\n" } ?? part }.joined()
    }

    private func element(_ value: Value, indent: String?, like sample: PropertyNode?) throws -> String {
        try Meter.charge()
        switch sample?.style.dataForm {
        case .json: return "<data>\(value.json.base64)</data>"
        case .propertyList:
            throw source.refusal(
                "the property list in the data on line \(source.line(at: sample?.range.lowerBound ?? 0)) is read-only")
        case .base64
        where value.text.flatMap(PropertyList.bytes)?.base64 == value.string && value.text != nil:
            return try tagged("data", value.plainText)
        default: break
        }
        if let text = value.text {
            let isDate = sample.map { $0.style.tag == "date" && XMLPropertyList.isDate(text) } ?? dates.contains(text)
            return try tagged(isDate ? "date" : sample == nil && data.contains(text) ? "data" : "string", text)
        }
        switch value.kind {
        case .null: throw source.refusal("a property list has no null", hint: "remove the field with `unset`")
        case .bool: return value.isTrue ? "<true/>" : "<false/>"
        case .number, .string:
            let digits = value.json
            let isInteger = sample?.style.tag != "real" && (Int64(digits.string) != nil || UInt64(digits.string) != nil)
            return try tagged(isInteger ? "integer" : "real", digits)
        case .list, .object:
            let tag = value.isList ? "array" : "dict"
            var inner = ""
            _ = try value.forEachEntry(.all) { key, part in
                let other = key.name.map { sample?.entry(named: $0)?.node } ?? sample?.entries.last?.node
                inner += try entry(
                    part, named: key.name, indent: indent.map { $0 + (step ?? "") },
                    like: other?.style.dataForm == nil ? other : nil)
                return true
            }
            return inner.isEmpty
                ? "<\(tag)/>" : "<\(tag)>" + (indent == nil ? inner : "\n" + inner + (indent ?? "")) + "</\(tag)>"
        }
    }

    private func tagged(_ tag: String, _ content: Bytes) throws -> String {
        if let control = content.first(where: { $0 < .space && !$0.isWhitespace }) {
            throw source.refusal(
                "XML cannot hold the character U+\(Int(control).padded(to: 4, radix: 16).uppercased())")
        }
        let escapes = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\r", "&#13;")]
        return "<\(tag)>\(escapes.reduce(content.string) { $0.substituting($1.0, with: $1.1) })</\(tag)>"
    }
}
