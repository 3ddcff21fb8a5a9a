import DocCore

/// Applies a patch to a TOML text.
///
/// A table may be spread over many lines and sections. So the edits are first noted on those, which can be removed,
/// swapped and have new text beside them, and the text is then put together from them.
final class TOMLEditor {
    /// A `key = value` line, or a section with its lines.
    private final class Unit {
        /// Of the line or the header.
        let slot: EntrySlots.Slot
        /// The blank lines and loose comments above it, which stay where they are.
        let gap: Range<Int>
        var edits: [Splice] = []
        var isRemoved: Bool = false
        var before: String = ""
        var after: String = ""
        var lines: [Unit] = []
        /// The sections that tables around it get, which have had none. The innermost comes first.
        var headings: [(table: TOMLNode, text: String)] = []
        /// New lines of a section, after its others.
        var added: String = ""
        /// Its number among its like, which a change of order changes.
        var position: Int

        init(_ slot: EntrySlots.Slot, after end: Int, position: Int) {
            (self.slot, gap, self.position) = (slot, end..<slot.whole.lowerBound, position)
        }
    }

    private let document: TOMLDocument
    private let text: Bytes
    private let writer: TOMLWriter
    private var sections: [Unit] = []
    private let end: Int

    init(_ document: TOMLDocument) {
        (self.document, text) = (document, document.source.text)
        writer = TOMLWriter(
            nullHint: "remove the field with `unset`",
            dates: document.root.texts { if case .date = $0.form { true } else { false } })
        let source = text
        let statements = document.sections.flatMap { [$0.header].compactMap { $0 } + $0.lines.map(\.range) }
        var (slots, end) = (EntrySlots(onLines: statements, in: text, floor: 0).slots[...], 0)
        // Lines that are added at the top go below the comments that head the file.
        var top = 0
        while source.byte(at: top) == .hash, top < slots.first?.whole.lowerBound ?? .max {
            top = source.lineEnd(after: top)
        }
        func next(_ position: Int, isThere: Bool = true) -> Unit {
            let unit = Unit(
                isThere ? slots.removeFirst() : .init(own: top..<top, whole: 0..<top), after: end, position: position)
            end = unit.slot.whole.upperBound
            return unit
        }
        for (position, section) in document.sections.enumerated() {
            sections.append(next(position, isThere: section.header != nil))
            sections[position].lines = section.lines.indices.map { next($0) }
        }
        self.end = end
    }

    func text(applying patch: Patch) throws -> Bytes {
        guard case .entries(let entries, _) = patch else {
            throw document.source.refusal(
                "TOML holds named values, and cannot become \(patch.value?.described ?? "this")")
        }
        try edit(table: document.root, holding: entries, path: [])
        let output = ByteBuffer()
        write(sections, areSections: true, to: output)
        output.append(text.slice(end..<text.count))
        let result = output.bytes()
        return text.first == .lineFeed ? result : result.slice(result.skip(from: 0) { $0 == .lineFeed }..<result.count)
    }

    private func write(_ units: [Unit], areSections: Bool, to output: ByteBuffer) {
        for (place, unit) in zip(units, units.sorted { $0.position < $1.position }) {
            let gap = text.slice(place.gap)
            // A section goes with the blank line that set it off.
            if !areSections || !unit.isRemoved || !gap.allSatisfy(\.isWhitespace) { output.append(gap) }
            for heading in unit.headings.reversed() { output.append(heading.text + "\n") }
            output.append(unit.before)
            if unit.isRemoved {
                let comments = [
                    unit.slot.whole.lowerBound..<unit.slot.own.lowerBound,
                    unit.slot.own.upperBound..<unit.slot.whole.upperBound,
                ]
                if areSections, !comments[0].isEmpty, gap.allSatisfy(\.isWhitespace) { output.append(gap) }
                for range in comments { output.append(text.slice(range)) }
            } else {
                output.append(text.applying(unit.edits, within: unit.slot.whole))
                write(unit.lines, areSections: false, to: output)
                output.append(unit.added)
            }
            output.append(unit.after)
        }
    }

    /// The lines and the sections whose keys name a node, in their present order.
    private func units(of node: TOMLNode) -> (lines: [Unit], sections: [Unit]) {
        let lines = node.style.uses.compactMap { use in use.line.map { sections[use.section].lines[$0] } }
        let own =
            node === document.root ? sections : node.style.uses.filter { $0.line == nil }.map { sections[$0.section] }
        return (lines.sorted { $0.position < $1.position }, own.sorted { $0.position < $1.position })
    }

    private func remove(_ node: TOMLNode) {
        let (lines, sections) = units(of: node)
        for unit in lines + sections { unit.isRemoved = true }
    }

    /// Gives each group of units the places that they have among them, in this order.
    private func reorder(_ units: [Unit]) {
        for (unit, position) in zip(units, units.map(\.position).sorted()) { unit.position = position }
    }

    // MARK: Tables

    private func edit(table: TOMLNode, holding entries: [Patch.Entry], path: [Bytes]) throws {
        var (added, kept): ([(entry: Patch.Entry, after: TOMLNode?)], [TOMLNode]) = ([], [])
        for entry in entries {
            guard let old = entry.source.map({ table.entries[$0] }), let name = entry.name,
                try edit(old.node, by: entry.patch, path: path + [name])
            else {
                added.append((entry, kept.last))
                continue
            }
            kept.append(old.node)
            for use in old.node.style.uses where name != old.name {
                (use.line.map { sections[use.section].lines[$0] } ?? sections[use.section]).edits.append(
                    Splice(use.part, Bytes(writer.key([name]))))
            }
        }
        let staying = Set(kept.map(ObjectIdentifier.init))
        for old in table.entries where !staying.contains(ObjectIdentifier(old.node)) { remove(old.node) }
        if case let sources = entries.compactMap(\.source), sources != sources.sorted() {
            reorder(kept.flatMap { units(of: $0).lines })
            reorder(kept.flatMap { units(of: $0).sections })
        }
        for (entry, previous) in added {
            try add(
                entry.value, named: entry.name ?? .empty, to: table, path: path,
                after: previous === kept.last ? nil : .some(previous))
        }
    }

    /// False if its lines or sections cannot hold the new value, so that it has to be written anew.
    private func edit(_ node: TOMLNode, by patch: Patch, path: [Bytes]) throws -> Bool {
        guard patch.value != nil else { return true }
        try Meter.charge(8)
        guard !node.style.isInline else {
            try units(of: node).lines.first?.edits += splices(of: node, by: patch, path: path)
            return true
        }
        guard case .entries(let entries, let value) = patch else { return false }
        switch node.style.form {
        case .tableArray:
            guard TOMLWriter.isTabular(value) else { return false }
            try edit(tables: node, holding: entries, path: path)
        case .implied where entries.isEmpty, .dotted where entries.isEmpty: return false
        default: try edit(table: node, holding: entries, path: path)
        }
        return true
    }

    private func edit(tables: TOMLNode, holding entries: [Patch.Entry], path: [Bytes]) throws {
        let kept = Set(entries.compactMap(\.source))
        for (position, old) in tables.entries.enumerated() where !kept.contains(position) { remove(old.node) }
        for entry in entries {
            _ = try entry.source.map { try edit(tables.entries[$0].node, by: entry.patch, path: path) }
        }
        reorder(entries.compactMap(\.source).flatMap { units(of: tables.entries[$0].node).sections })
        var previous: Unit?
        for entry in entries {
            if let source = entry.source {
                previous = units(of: tables.entries[source].node).sections.last
                continue
            }
            let new = try writer.sections(of: .list([entry.value]), path: path, like: tables)
            if let previous {
                previous.after += new
            } else {
                units(of: tables).sections.first?.before += new.dropFirst() + "\n"
            }
        }
    }

    /// `previous` is the member that it follows, or nil for the first; the outer nil if it is the last.
    private func add(_ value: Value, named name: Bytes, to table: TOMLNode, path: [Bytes], after previous: TOMLNode??)
        throws
    {
        let own = units(of: table)
        let hasInlineTables = table.entries.contains {
            if case .inlineTable = $0.node.style.form { true } else { false }
        }
        let hasOtherSections = table === document.root || own.sections.contains { $0 !== sections[table.style.section] }
        if TOMLWriter.isTabular(value), hasOtherSections, !hasInlineTables, let last = own.sections.last {
            last.after += try writer.sections(of: value, path: path + [name])
            return
        }
        let sample = table.entries.last(where: \.node.style.isString)?.node
        let spelled = try writer.inline(value, path: path + [name], like: sample)
        switch table.style.form {
        case .dotted:
            guard let use = table.style.uses.last(where: { $0.line != nil }), let line = use.line,
                let last = own.lines.last
            else { return }
            let start = text.lineStart(before: document.sections[use.section].lines[line].range.lowerBound)
            let prefix = text.applying(
                sections[use.section].lines[line].edits.filter { $0.range.upperBound <= use.part.upperBound },
                within: start..<use.part.upperBound)
            last.after += "\(prefix.string).\(writer.key([name])) = \(spelled)\n"
        case .implied:
            let line = "\(writer.key([name])) = \(spelled)\n"
            if own.sections[0].headings.last?.table !== table {
                own.sections[0].headings.append((table, "[\(writer.key(path))]\n"))
            }
            own.sections[0].headings[own.sections[0].headings.count - 1].text += line
        default:
            let section = sections[table.style.section]
            let line = line(of: writer.key([name]), spelled, like: document.sections[table.style.section].lines)
            if let previous,
                let neighbour = previous.map({ units(of: $0).lines.last })
                    ?? section.lines.min(by: { $0.position < $1.position })
            {
                if previous == nil { neighbour.before += line } else { neighbour.after += line }
            } else {
                section.added += line
            }
        }
    }

    /// Indented, and with its `=` set, as the last line of the section has them.
    private func line(of key: String, _ value: String, like lines: [(range: Range<Int>, keyEnd: Int, valueStart: Int)])
        -> String
    {
        guard let last = lines.last, case let start = text.lineStart(before: last.range.lowerBound) else {
            return "\(key) = \(value)\n"
        }
        let (indent, sign) = (
            text.slice(start..<last.range.lowerBound).string, text.skip(from: last.keyEnd, while: \.isIndent)
        )
        let isAligned = lines.suffix(10).contains { text.skip(from: $0.keyEnd, while: \.isIndent) > $0.keyEnd + 1 }
        let gap = isAligned ? max(1, sign - last.range.lowerBound - key.count) : sign - last.keyEnd
        return indent + key + String(repeating: " ", count: gap) + text.slice(sign..<last.valueStart).string + value
            + "\n"
    }

    // MARK: Values after `=`

    private func splices(of node: TOMLNode, by patch: Patch, path: [Bytes]) throws -> [Splice] {
        guard let value = patch.value else { return [] }
        guard case .entries(let entries, _) = patch, node.entries.allSatisfy(\.node.style.isInline) else {
            return try splicesInDottedKeys(of: node, by: patch, path: path) ?? [
                Splice(node.range, Bytes(writer.inline(value, path: path, like: node)))
            ]
        }
        let items = try entries.map { entry -> SlotItem in
            let inner = path + [entry.name].compactMap { $0 }
            guard let source = entry.source, case let old = node.entries[source] else {
                let spelled = try writer.inline(
                    entry.value, path: inner, like: node.isList ? node.entries.last?.node : nil)
                return .added(Bytes((entry.name.map { writer.key([$0]) + " = " } ?? "") + spelled))
            }
            let renaming = entry.name.flatMap { $0 == old.name ? nil : Splice(old.nameRange, Bytes(writer.key([$0]))) }
            return .kept(source, try [renaming].compactMap { $0 } + splices(of: old.node, by: entry.patch, path: inner))
        }
        if let inner = items.innerSplices(ofSlots: node.entries.count) { return inner }
        let list = CommaList(
            text: text, range: node.range, entries: node.entries.map { $0.start..<$0.node.range.upperBound },
            padding: node.isObject ? " " : "")
        return [try list.splice(holding: items)]
    }

    /// For an inline table with dotted keys. Nil unless only values change.
    private func splicesInDottedKeys(of node: TOMLNode, by patch: Patch, path: [Bytes]) throws -> [Splice]? {
        guard case .entries(let entries, _) = patch, entries.map(\.source) == Array(node.entries.indices) else {
            return nil
        }
        var all: [Splice] = []
        for (entry, old) in zip(entries, node.entries) where entry.patch.value != nil || entry.name != old.name {
            guard entry.name == old.name, case let inner = path + [entry.name ?? .empty],
                let own = try old.node.style.isInline
                    ? splices(of: old.node, by: entry.patch, path: inner)
                    : splicesInDottedKeys(of: old.node, by: entry.patch, path: inner)
            else { return nil }
            all += own
        }
        return all
    }
}

extension TOMLStyle {
    fileprivate var isString: Bool { if case .string(_, hasLines: false) = form { true } else { false } }
}
