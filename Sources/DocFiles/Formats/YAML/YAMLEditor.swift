import DocBase
import DocCore

/// Applies a patch to the nodes of a YAML text.
final class YAMLEditor {
    /// Where a value stands.
    struct Place {
        enum Role { case document, member, element, inFlow }

        let role: Role
        /// The column of its key or its dash.
        var indent: Int = 0
    }

    private let source: TreeSource
    private let text: Bytes
    let writer: YAMLWriter
    /// What the nodes that have been edited so far have become, for the aliases after them. Nil for one that is gone.
    private var newValues: [ObjectIdentifier: Value?] = [:]
    private(set) var remarks: [Diagnostic] = []

    init(_ source: TreeSource, writer: YAMLWriter) {
        (self.source, text, self.writer) = (source, source.text, writer)
    }

    func splices(of node: YAMLNode, by patch: Patch, at place: Place) throws -> [Splice] {
        guard let value = patch.value else { return [] }
        try Meter.charge(8)
        if case .alias(let target) = node.style.form {
            guard !hasBecome(value, target) else { return [] }
            throw source.refusal(
                "line \(source.line(at: node.range.lowerBound)) is an alias of the value on line \(source.line(at: target.style.head)), which others may share",
                hint: "change it at the anchor &\(target.style.anchor?.string ?? ""), or `unset` the alias first")
        }
        newValues[ObjectIdentifier(node)] = value
        if let anchor = node.style.anchor, case let count = node.style.aliasCount, count > 0 {
            let others = count == 1 ? "1 alias shares" : "\(count.grouped) aliases share"
            remarks.append(
                Diagnostic(
                    "\(others) the changed value &\(anchor.string), on line \(source.line(at: node.style.head)) of \(source.name)",
                    kind: .note))
        }
        guard case .entries(let entries, _) = patch else { return try replacing(node, with: value, at: place) }
        switch node.style.form {
        case .block: return try splices(ofBlock: node, holding: entries, at: place)
        case .flow
        where !node.entries.isEmpty || place.role == .inFlow
            || (node.isList && !value.containsElement { $0.isList || $0.isObject }):
            return try splices(ofFlow: node, holding: entries)
        default: return try replacing(node, with: value, at: place)
        }
    }

    private func hasBecome(_ value: Value, _ node: YAMLNode) -> Bool {
        newValues[ObjectIdentifier(node)]?.map { Equality.exact.holds($0, value) } == true
    }

    // MARK: Entries

    /// Those that a collection's own text has, in its order, with `<<` among them.
    private func written(in node: YAMLNode) -> [YAMLNode.Entry] {
        (node.entries.filter { !$0.isInherited } + [node.style.merge].compactMap { $0 }).sorted { $0.start < $1.start }
    }

    private func range(of entry: YAMLNode.Entry) -> Range<Int> {
        entry.start..<max(entry.start, entry.node.range.upperBound)
    }

    /// An inherited member that changes is written out, after the others.
    private func items(
        of node: YAMLNode, holding entries: [Patch.Entry], at place: Place, spell: (Patch.Entry) throws -> String
    ) throws -> [SlotItem] {
        let slots = Dictionary(written(in: node).enumerated().map { ($1.start, $0) }) { $1 }
        var (items, overrides, kept) = ([SlotItem](), [SlotItem](), Set<Int>())
        for entry in entries {
            guard let position = entry.source, case let old = node.entries[position] else {
                items.append(.added(Bytes(try spell(entry))))
                continue
            }
            if old.isInherited {
                if old.name == entry.name { kept.insert(position) }
                let isAsBefore = old.name == entry.name && entry.patch.value.map { hasBecome($0, old.node) } != false
                if !isAsBefore, old.name == entry.name || newValues[ObjectIdentifier(old.node)] == nil {
                    overrides.append(.added(Bytes(try spell(entry))))
                }
                continue
            }
            kept.insert(position)
            var edits = try splices(of: old.node, by: entry.patch, at: place)
            if let name = entry.name, name != old.name {
                let mark = [UInt8.quote, .apostrophe].first { $0 == text.byte(at: old.nameRange.lowerBound) }
                edits.append(
                    Splice(
                        old.nameRange, Bytes(writer.scalar(.string(name), isInFlow: place.role == .inFlow, mark: mark)))
                )
                newValues[ObjectIdentifier(old.node)] = .some(nil)
            }
            items.append(.kept(slots[old.start] ?? 0, edits))
        }
        for (position, old) in node.entries.enumerated() where !kept.contains(position) {
            try noteRemoval(of: old, from: node)
        }
        if let merge = node.style.merge, let slot = slots[merge.start] {
            let position = items.firstIndex { if case .kept(let other, _) = $0 { other > slot } else { false } }
            items.insert(.kept(slot, []), at: min(slot, position ?? items.count))
        }
        return items + overrides
    }

    private func noteRemoval(of entry: YAMLNode.Entry, from node: YAMLNode) throws {
        let name = Value.string(entry.name ?? .empty).brief
        guard !entry.isInherited else {
            if case .some(nil) = newValues[ObjectIdentifier(entry.node)] { return }
            throw source.refusal(
                "\(name) is merged in with `<<` from line \(source.line(at: entry.start)), so it cannot be removed here alone",
                hint: "remove it at the anchor, or set it to null")
        }
        newValues[ObjectIdentifier(entry.node)] = .some(nil)
        guard let merge = node.style.merge?.node, let key = entry.name,
            let other = (merge.isList ? merge.entries.map(\.node) : [merge]).lazy.compactMap({ $0.entry(named: key) })
                .first,
            newValues[ObjectIdentifier(other.node)].map({ $0 != nil }) ?? true
        else { return }
        remarks.append(
            Diagnostic(
                "\(name) in \(source.name) now has the value that `<<` merges in from line \(source.line(at: other.start))",
                kind: .warning))
    }

    private func splices(ofFlow node: YAMLNode, holding entries: [Patch.Entry]) throws -> [Splice] {
        let mark = usualQuote(among: node)
        let items = try items(of: node, holding: entries, at: Place(role: .inFlow)) {
            try $0.name == nil && $0.value.text != nil
                ? writer.scalar($0.value, isInFlow: true, mark: mark) : writer.flowEntry($0.value, named: $0.name)
        }
        let old = written(in: node).map(range)
        return try items.innerSplices(ofSlots: old.count)
            ?? [
                CommaList(text: text, range: node.range, entries: old, padding: node.isObject ? writer.padding : "")
                    .splice(holding: items)
            ]
    }

    /// The quotes that all of a list's elements have.
    private func usualQuote(among node: YAMLNode) -> UInt8? {
        let marks = Set(node.entries.map { if case .quoted(let mark) = $0.node.style.form { mark } else { UInt8(0) } })
        return node.isList && marks.count == 1 && marks.first != 0 ? marks.first : nil
    }

    private func splices(ofBlock node: YAMLNode, holding entries: [Patch.Entry], at place: Place) throws -> [Splice] {
        let old = written(in: node)
        // The spans are inferred from events, and libfyaml lets some texts pass that are no YAML.
        guard
            zip(old, old.dropFirst()).allSatisfy({
                text.lineEnd(after: max($0.start, $0.node.range.upperBound - 1)) <= $1.start
            })
        else {
            throw source.refusal(
                "the entries from line \(source.line(at: old[0].start)) on are not each on a line of their own")
        }
        let (first, lineStart) = (old[0].start, text.lineStart(before: old[0].start))
        var own = writer
        if node.isList, let sample = old.first(where: { !$0.node.range.isEmpty && !$0.node.style.hasProperties }),
            !text[sample.start..<sample.node.range.lowerBound].contains(.lineFeed)
        {
            own.dashWidth = sample.node.range.lowerBound - sample.start
        }
        let isFlow =
            node.isList
            && old.allSatisfy { if case .flow = $0.node.style.form { !$0.node.entries.isEmpty } else { false } }
        let (indent, mark) = (first - lineStart, usualQuote(among: node))
        let items = try items(
            of: node, holding: entries, at: Place(role: node.isList ? .element : .member, indent: indent)
        ) {
            guard let mark, $0.value.text?.contains(.lineFeed) == false else {
                return try own.entry($0.value, named: $0.name, indent: indent, isFlow: isFlow)
            }
            return String(repeating: " ", count: indent) + "-" + String(repeating: " ", count: own.dashWidth - 1)
                + own.scalar($0.value, mark: mark) + "\n"
        }
        if let inner = items.innerSplices(ofSlots: old.count) { return inner }
        // After a dash, the first entry starts in the middle of a line.
        let isCompact = !text[lineStart..<first].allSatisfy(\.isIndent)
        let empty = node.isList ? "[]" : "{}"
        guard !isCompact || !items.isEmpty else {
            return [Splice(first..<text.lineEnd(after: node.range.upperBound - 1) - 1, Bytes(empty))]
        }
        let slots = EntrySlots(onLines: old.map(range), in: text, floor: isCompact ? lineStart : node.style.head)
        let blank = Bytes(String(repeating: " ", count: indent))
        guard isCompact else {
            guard items.isEmpty else { return [Splice(slots.range, slots.text(holding: items))] }
            return place.role == .document && !node.style.hasProperties
                ? [Splice(slots.range, slots.text(holding: [.added(Bytes(empty + "\n"))]))]
                : [
                    Splice(inserting: Bytes(" " + empty), at: node.style.head),
                    Splice(slots.range, slots.text(holding: [])),
                ]
        }
        let lines = slots.text(holding: items, fill: Splice(lineStart..<first, blank))
        return [
            Splice(
                first..<slots.range.upperBound, lines.slice(lines.skip(from: 0, while: \.isWhitespace)..<lines.count))
        ]
    }

    // MARK: Whole values

    private func replacing(_ node: YAMLNode, with value: Value, at place: Place) throws -> [Splice] {
        let (style, start, end) = (node.style, node.range.lowerBound, node.range.upperBound)
        var splices: [Splice] = []
        if let tag = style.tag, !suits(tag.name, value, in: node) {
            let gap = text.byte(at: tag.range.lowerBound - 1) == .space ? 1 : 0
            splices.append(Splice(tag.range.lowerBound - gap..<tag.range.upperBound))
        }
        let new = try spelling(of: value, replacing: node, at: place)
        let lead = (style.lacksColon ? ":" : "") + (new.first.isEmpty ? "" : " ")
        guard place.role != .inFlow else {
            return splices + [Splice(node.range, Bytes((node.range.isEmpty ? lead : "") + new.first))]
        }
        // The old value is a part of a line, and some lines below that.
        var (inline, below) = (
            node.range, text.lineEnd(after: max(start, end - 1))..<text.lineEnd(after: max(start, end - 1))
        )
        let startsLine = text[text.lineStart(before: start)..<start].allSatisfy(\.isIndent)
        switch style.form {
        case .literal(let headerEnd):
            (inline, below) = (start..<headerEnd, text.lineEnd(after: headerEnd)..<below.upperBound)
        case .block where startsLine && place.role != .document:
            (inline, below) = (style.head..<style.head, text.lineStart(before: start)..<below.upperBound)
        case .block: inline = start..<below.lowerBound - 1
        default: break
        }
        if new.first.isEmpty, !inline.isEmpty, style.head > 0, text[style.head..<start].allSatisfy(\.isWhitespace) {
            inline = style.head..<inline.upperBound
        }
        return splices + [
            Splice(inline, Bytes((inline.isEmpty ? lead : "") + new.first)), Splice(below, Bytes(new.rest)),
        ]
    }

    /// An unknown tag stays for as long as the value is of the same kind.
    private func suits(_ tag: Bytes, _ value: Value, in node: YAMLNode) -> Bool {
        guard let old = node.scalar else { return node.isList ? value.isList : value.isObject }
        return old.kind == value.kind
            && (value.kind != .number || !tag.hasSuffix(Bytes("int")) || value.numeral?.isSpelledAsInteger == true)
    }

    private func spelling(of value: Value, replacing node: YAMLNode, at place: Place) throws -> YAMLWriter.Spelling {
        let isInFlow = place.role == .inFlow
        switch (node.style.form, value.text) {
        case (.quoted(let mark), let new?) where isInFlow || !new.contains(.lineFeed) || mark == .quote:
            return .init(first: writer.scalar(value, isInFlow: isInFlow, mark: mark))
        // A reader that knows dates has taken the old one for one too.
        case (.plain, let new?)
        where YAMLScalar.isDate(text.slice(node.range)) && Instant(value) != nil && YAMLScalar.isDate(new)
            && !new.contains(.comma):
            return .init(first: new.string)
        case (.literal(let headerEnd), let new?):
            let content = text.skip(
                from: headerEnd < node.range.upperBound ? text.lineEnd(after: headerEnd) : headerEnd,
                while: \.isWhitespace)
            let indent =
                content < node.range.upperBound ? content - text.lineStart(before: content) : place.indent + writer.step
            if let literal = writer.literal(
                new, indent: indent, header: text[node.range.lowerBound] == UInt8(ascii: ">") ? ">" : "|")
            {
                return literal
            }
        case (.flow, nil) where !node.entries.isEmpty: return .init(first: try writer.flow(value, isInside: isInFlow))
        default: break
        }
        guard !isInFlow else { return .init(first: try writer.flow(value, isInside: true)) }
        guard place.role == .document else {
            return try writer.block(
                value, under: place.indent, isMember: place.role == .member,
                isCompact: !node.style.hasProperties
                    && (node.range.isEmpty
                        || node.range.lowerBound == place.indent + text.lineStart(before: node.style.head)
                            + writer.dashWidth)
            )
        }
        let whole = Bytes(try writer.document(value))
        let (end, startsLine) = (
            whole.lineEnd(after: 0), node.range.lowerBound == text.lineStart(before: node.range.lowerBound)
        )
        guard startsLine || !(value.isList || value.isObject) || value.isEmptyContainer else {
            return .init(rest: whole.string)
        }
        return .init(first: whole.slice(0..<end - 1).string, rest: whole.slice(end..<whole.count).string)
    }
}
