import DocCore

/// Spells values as YAML that versions 1.1 and 1.2 both read the same.
package struct YAMLWriter {
    /// A value in block style: what follows its key or dash on that line, and the lines below.
    struct Spelling {
        var first: String = ""
        var rest: String = ""
    }

    /// What a mapping's members are indented by, and a sequence's dashes below their key.
    var step: Int = 2
    var dashOffset: Int = 2
    /// From a dash to its entry.
    var dashWidth: Int = 2
    var quote: UInt8 = .quote
    var usesLiterals: Bool = true
    /// Inside the braces of a mapping in flow style.
    var padding: String = ""
    /// By the JSON of a list or mapping that the file has, how some of its scalars are spelled there. A copy keeps that.
    var ownSpellings: [Bytes: [PathKey: String]] = [:]

    package init() {}

    package func document(_ value: Value) throws -> String {
        try value.isEmptyContainer || !(value.isList || value.isObject)
            ? flow(value) + "\n" : lines(of: value, indent: 0)
    }

    /// The lines of one entry of a sequence, or with a name of a mapping.
    package func entry(_ value: Value, named name: Bytes? = nil, indent: Int = 0, isFlow: Bool = false) throws -> String
    {
        let spelling =
            isFlow ? Spelling(first: try flow(value)) : try block(value, under: indent, isMember: name != nil)
        return entry(spelling, named: name, indent: indent)
    }

    private func entry(_ spelling: Spelling, named name: Bytes?, indent: Int) -> String {
        let head = name.map { key($0) + ":" } ?? "-"
        let gap = spelling.first.isEmpty ? 0 : name == nil ? dashWidth - 1 : 1
        // A key of over 1,024 characters has to be announced.
        guard head.utf8.count < 1000 else {
            return spaces(indent) + "? " + head.dropLast() + "\n" + spaces(indent) + ":" + spaces(gap) + spelling.first
                + "\n" + spelling.rest
        }
        return spaces(indent) + head + spaces(gap) + spelling.first + "\n" + spelling.rest
    }

    func lines(of value: Value, indent: Int) throws -> String {
        guard indent < Limits.dataNesting * 8 else { throw Limits.tooDeep() }
        var text = ""
        let own = ownSpellings.isEmpty ? nil : ownSpellings[value.json]
        _ = try value.forEachEntry(.all) { key, entry in
            text += try self.entry(
                own?[key].map { Spelling(first: $0) } ?? block(entry, under: indent, isMember: key.name != nil),
                named: key.name, indent: indent)
            try Meter.charge()
            try Limits.requireRoom(forText: text.utf8.count)
            return true
        }
        return text
    }

    /// For the value of an entry that is indented that far. With `isCompact`, a collection starts on its dash's line.
    func block(_ value: Value, under indent: Int, isMember: Bool, isCompact: Bool = true) throws -> Spelling {
        guard value.isList || value.isObject, !value.isEmptyContainer else {
            return value.text.flatMap { literal($0, indent: indent + (isMember ? step : dashWidth)) }
                ?? Spelling(first: scalar(value))
        }
        guard !isMember else {
            return Spelling(rest: try lines(of: value, indent: indent + (value.isList ? dashOffset : step)))
        }
        let text = Bytes(try lines(of: value, indent: indent + dashWidth))
        guard isCompact, case let end = text.lineEnd(after: 0) else { return Spelling(rest: text.string) }
        return Spelling(
            first: text.slice(indent + dashWidth..<end - 1).string, rest: text.slice(end..<text.count).string)
    }

    func flow(_ value: Value, isInside: Bool = false) throws -> String {
        guard value.isList || value.isObject else { return scalar(value, isInFlow: isInside) }
        var entries: [String] = []
        let own = ownSpellings.isEmpty ? nil : ownSpellings[value.json]
        _ = try value.forEachEntry(.all) { key, entry in
            let name = key.name.map { self.key($0, isInFlow: true) + ": " } ?? ""
            entries.append(name + (try own?[key] ?? flow(entry, isInside: true)))
            try Meter.charge(1 + entries[entries.count - 1].utf8.count >> 4)
            return true
        }
        let text = entries.joined(separator: ", ")
        return value.isList ? "[\(text)]" : entries.isEmpty ? "{}" : "{\(padding)\(text)\(padding)}"
    }

    func flowEntry(_ value: Value, named name: Bytes?) throws -> String {
        try (name.map { key($0, isInFlow: true) + ": " } ?? "") + flow(value, isInside: true)
    }

    func key(_ name: Bytes, isInFlow: Bool = false) -> String { scalar(.string(name), isInFlow: isInFlow) }

    /// On one line. With `mark`, a text is in those quotes even if it needs none.
    func scalar(_ value: Value, isInFlow: Bool = false, mark: UInt8? = nil) -> String {
        guard let text = value.text else { return value.kind == .number ? Self.number(value.json) : value.json.string }
        let string = text.string
        let isPrintable = string.unicodeScalars.allSatisfy(Self.isPrintable)
        if mark == nil, isPrintable, Self.mayBePlain(text, isInFlow: isInFlow), !YAMLScalar.isAmbiguous(text) {
            return string
        }
        guard mark ?? quote == .quote || !isPrintable else { return "'" + string.substituting("'", with: "''") + "'" }
        let escaped = string.unicodeScalars.map {
            Self.isPrintable($0) && $0 != "\"" && $0 != "\\" ? String($0) : Escapes.escape($0.value)
        }
        return "\"" + escaped.joined() + "\""
    }

    /// Nil for a text that is better on one line, or that a block cannot hold without more in its header.
    func literal(_ text: Bytes, indent: Int, header: String = "|") -> Spelling? {
        let ends = text.last == .lineFeed
        let lines = text.slice(0..<text.count - (ends ? 1 : 0)).string.parts(separatedBy: "\n")
        guard usesLiterals, ends || lines.count > 1, text.first?.isWhitespace == false,
            lines.last?.trimmed.isEmpty == false,
            lines.allSatisfy({
                $0.unicodeScalars.allSatisfy { Self.isPrintable($0) || $0 == "\t" }
                    && ($0.isEmpty || !$0.trimmed.isEmpty)
            })
        else { return nil }
        return Spelling(
            first: (lines.count == 1 ? header : "|") + (ends ? "" : "-"),
            rest: lines.map { ($0.isEmpty ? "" : spaces(max(indent, 1))) + $0 + "\n" }.joined())
    }

    private func spaces(_ count: Int) -> String { String(repeating: " ", count: max(0, count)) }

    /// YAML 1.1 takes an exponent only after a point, and with a sign.
    private static func number(_ json: Bytes) -> String {
        guard let mark = json.firstIndex(where: \.isLetter) else { return json.string }
        let (digits, power) = (json.slice(0..<mark), json.slice(mark + 1..<json.count))
        return digits.string + (digits.contains(.dot) ? "e" : ".0e") + (power[0].isDigit ? "+" : "") + power.string
    }

    private static func isPrintable(_ scalar: Unicode.Scalar) -> Bool {
        switch scalar.value {
        case 0..<0x20, 0x7F..<0xA0, 0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF: false
        default: true
        }
    }

    private static func mayBePlain(_ text: Bytes, isInFlow: Bool) -> Bool {
        guard let first = text.first, let last = text.last, first != .space, last != .space, last != .colon,
            !",[]{}#&*!|>'\"%@`?:".utf8.contains(first), first != .minus || text.byte(at: 1) > .space,
            !text.hasPrefix(Bytes("---")), !text.hasPrefix(Bytes("..."))
        else { return false }
        return text.firstOffset(of: Bytes(": ")) == nil && text.firstOffset(of: Bytes(" #")) == nil
            && !(isInFlow && text.contains(where: ",[]{}:?".utf8.contains))
    }
}
