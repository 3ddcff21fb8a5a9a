import DocCore

/// How new JSON is spaced so that it looks like its neighbours.
struct Layout {
    var lineBreak: Bytes = Bytes("\n")
    /// The indentation of the line on which the value starts.
    var indent: Bytes = .empty
    /// What each level adds to it.
    var step: Bytes = Bytes("  ")
    var isMultiline: Bool = true
    var colon: Bytes = Bytes(": ")
    /// Between entries on one line.
    var comma: Bytes = Bytes(", ")
    /// Inside the brackets of an object or list on one line.
    var objectPadding: Bytes = .empty
    var listPadding: Bytes = .empty

    static var compact: Layout { Layout(isMultiline: false, colon: Bytes(":"), comma: Bytes(",")) }

    /// The layout for the entries of a container that is laid out this way.
    var nested: Layout {
        guard isMultiline else { return self }
        var nested = self
        nested.indent = Bytes(Array(indent) + step)
        return nested
    }

    /// This layout, changed to what a container with entries shows of its own.
    func adopting(_ container: Bytes) throws -> Layout {
        var cursor = EntryCursor(container)
        guard cursor.advance() else { return self }
        var layout = self
        let reader = ByteReader(container)
        let isObject = container[0] == .openBrace
        if isObject, case let colon = container.slice(cursor.nameRange.upperBound..<cursor.extent.start),
            colon.count <= 3, colon.allSatisfy({ $0 == .colon || $0.isIndent })
        {
            layout.colon = colon.copied()
            layout.comma = Bytes(colon.count > 1 ? ", " : ",")
        }
        let opening = try Gap(at: 1, in: reader)
        let second = try Gap(at: cursor.extent.end, in: reader)
        if let (lineBreak, inner) = try opening.lineBreakAndIndent() {
            layout.adoptLines(lineBreak, inner: inner, outer: Self.indentOfLastLine(of: container))
        } else {
            layout.isMultiline = false
            let padding = try opening.commentEnd == nil ? opening.text().copied() : .empty
            if isObject { layout.objectPadding = padding } else { layout.listPadding = padding }
            if !second.closes, second.commentEnd == nil, try !second.text().contains(.lineFeed) {
                layout.comma = try second.text().copied()
                if !isObject {
                    layout.colon = layout.comma.count > 1 ? (colon.count > 1 ? colon : Bytes(": ")) : Bytes(":")
                }
            }
        }
        return layout
    }

    /// Takes on one entry a line, indented by `inner`, inside brackets that are indented by `outer`.
    mutating func adoptLines(_ lineBreak: Bytes, inner: Bytes, outer: Bytes?) {
        isMultiline = true
        self.lineBreak = lineBreak
        // Where tabs and spaces are mixed, the two need not agree.
        indent = [outer ?? indent, indent].first(where: inner.hasPrefix) ?? .empty
        step = inner.slice(indent.count..<inner.count)
    }

    /// Nil unless the closing bracket starts its line.
    private static func indentOfLastLine(of container: Bytes) -> Bytes? {
        guard let last = container.dropLast().lastIndex(where: { !$0.isIndent }), container[last] == .lineFeed else {
            return nil
        }
        return container.slice(last + 1..<container.count - 1).copied()
    }
}

/// Writes new values like a stored one: each part is laid out as the part of the same name there.
final class Formatter {
    private let layout: Layout
    private let sample: Value?
    private lazy var sampleMembers: Members? = sample?.members
    private lazy var sampleElement: Value? = sample?.elements?.last
    private var memberFormatters: [Bytes: Formatter] = [:]
    private var plainFormatter: Formatter?

    /// `layout` serves wherever the sample shows nothing.
    init(_ layout: Layout, like sample: Value? = nil) throws {
        self.layout = try sample?.rawContainer.map { try layout.adopting($0) } ?? layout
        self.sample = sample?.rawContainer == nil ? nil : sample
    }

    /// The text of a value that will lie inside `depth` brackets.
    func format(_ value: Value, depth: Int) throws -> Bytes {
        let output = ByteBuffer()
        try write(value, depth: depth, to: output)
        return output.bytes()
    }

    private func write(_ value: Value, depth: Int, to output: ByteBuffer) throws {
        if let members = value.members {
            try writeEntries(members, opener: .openBrace, depth: depth, to: output) { name, value in
                Escapes.writeString(name, to: output)
                output.append(layout.colon)
                try formatter(for: value, named: name)?.write(value, depth: depth + 1, to: output)
                    ?? Self.writeScalar(value, to: output)
            }
        } else if let elements = value.elements {
            try writeEntries(elements, opener: .openBracket, depth: depth, to: output) { value in
                try formatter(for: value, named: nil)?.write(value, depth: depth + 1, to: output)
                    ?? Self.writeScalar(value, to: output)
            }
        } else {
            Self.writeScalar(value, to: output)
        }
        try Meter.charge()
        if output.count > Limits.documentBytes { try Limits.requireRoom(forText: output.count) }
    }

    private static func writeScalar(_ value: Value, to output: ByteBuffer) {
        if let text = value.text { Escapes.writeString(text, to: output) } else { output.append(value.json) }
    }

    private func writeEntries<Entries: Collection>(
        _ entries: Entries, opener: UInt8, depth: Int, to output: ByteBuffer,
        writeEntry: (Entries.Element) throws -> Void
    ) throws {
        guard depth < Limits.dataNesting else { throw Limits.tooDeep() }
        let padding = opener == .openBrace ? layout.objectPadding : layout.listPadding
        output.append(opener)
        for (index, entry) in entries.enumerated() {
            if layout.isMultiline {
                if index > 0 { output.append(.comma) }
                output.append(layout.lineBreak)
                output.append(layout.indent)
                output.append(layout.step)
            } else {
                output.append(index > 0 ? layout.comma : padding)
            }
            let start = output.count
            try writeEntry(entry)
            try Meter.charge((output.count - start) >> 8)
        }
        if !entries.isEmpty {
            output.append(layout.isMultiline ? layout.lineBreak : padding)
            if layout.isMultiline { output.append(layout.indent) }
        }
        output.append(opener.closer)
    }

    /// Nil for a value that is no list or object.
    private func formatter(for value: Value, named name: Bytes?) throws -> Formatter? {
        guard value.isList || value.isObject else { return nil }
        guard let part = name.map({ sampleMembers?[$0] }) ?? sampleElement, part.kind == value.kind else {
            if plainFormatter == nil { plainFormatter = try Formatter(layout.nested) }
            return plainFormatter
        }
        let key = name ?? .empty
        if let known = memberFormatters[key] { return known }
        let formatter = try Formatter(layout.nested, like: part)
        memberFormatters[key.kept()] = formatter
        return formatter
    }
}

extension Layout {
    /// That of the line on which an entry starts, inside `depth` brackets.
    init(around entry: Extent, isMember: Bool, depth: Int, in reader: ByteReader) throws {
        self.init()
        let colon = isMember ? try reader.bytes(reader.nameRange(of: entry).upperBound..<entry.start) : .empty
        if colon.count == 1 {
            self = .compact
        } else if colon.count == 3, colon[1] == .colon, !colon.contains(.lineFeed) {
            self.colon = colon.copied()
        }
        guard let line = try Gap(at: entry.lead, in: reader).lineBreakAndIndent() else {
            isMultiline = false
            return
        }
        (isMultiline, lineBreak, indent) = (true, line.lineBreak, line.indent)
        step = indent.slice(0..<indent.count / depth)
    }
}
