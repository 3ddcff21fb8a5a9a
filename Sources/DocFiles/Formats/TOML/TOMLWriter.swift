import DocBase
import DocCore

/// Spells values as TOML 1.0.
package struct TOMLWriter {
    /// The hint for a null, which TOML does not have.
    private let nullHint: String

    /// The dates that the file has. A copy of one is a date too.
    private let dates: Set<Bytes>

    package init(nullHint: String, dates: Set<Bytes> = []) {
        (self.nullHint, self.dates) = (nullHint, dates)
    }

    /// The text of a file. The rows of a list go under `name`.
    package func document(_ value: Value, listedAs name: String) throws -> String {
        guard value.isList || value.isObject else {
            throw Diagnostic(
                "TOML holds named values, and this is \(value.described)", hint: "give it a name: {value: …}")
        }
        let text = try body(of: value.members ?? Members([(Bytes(name), value)]), path: [], like: nil)
        return text.hasPrefix("\n") ? String(text.dropFirst()) : text
    }

    /// Whether it can be written with headers.
    static func isTabular(_ value: Value) -> Bool {
        value.isObject || (value.isList && !value.isEmptyContainer && !value.containsElement { !$0.isObject })
    }

    private func body(of members: Members, path: [Bytes], like sample: TOMLNode?) throws -> String {
        var (lines, sections) = ("", "")
        for (name, value) in members {
            let other = sample?.entry(named: name)?.node
            if Self.isTabular(value), other?.style.isInline != true {
                sections += try self.sections(of: value, path: path + [name], like: other)
            } else {
                lines += "\(key([name])) = \(try inline(value, path: path + [name], like: other))\n"
            }
            try Meter.charge()
            try Limits.requireRoom(forText: lines.utf8.count + sections.utf8.count)
        }
        return lines + sections
    }

    /// A table or an array of them, with a blank line before each header.
    func sections(of value: Value, path: [Bytes], like sample: TOMLNode? = nil) throws -> String {
        guard path.count < Limits.dataNesting else { throw Limits.tooDeep() }
        if let members = value.members {
            let text = try body(of: members, path: path, like: sample)
            return text.hasPrefix("\n") ? text : "\n[\(key(path))]\n" + text
        }
        return try value.asList.map {
            "\n[[\(key(path))]]\n"
                + (try body(of: $0.members ?? Members(), path: path, like: sample?.entries.last?.node))
        }.joined()
    }

    func key(_ path: [Bytes]) -> String {
        path.map { !$0.isEmpty && $0.allSatisfy(\.isBareKeyPart) ? $0.string : basic($0) }.joined(separator: ".")
    }

    /// It is spelled as `sample` is, where that suits it.
    func inline(_ value: Value, path: [Bytes], like sample: TOMLNode? = nil) throws -> String {
        try Meter.charge(1 + (value.text?.count ?? 0) >> 4)
        if let members = value.members {
            let entries = try members.map {
                "\(key([$0])) = \(try inline($1, path: path + [$0], like: sample?.entry(named: $0)?.node))"
            }
            return entries.isEmpty ? "{}" : "{ \(entries.joined(separator: ", ")) }"
        }
        if let elements = value.elements {
            return "["
                + (try elements.map { try inline($0, path: path, like: sample?.entries.last?.node) }).joined(
                    separator: ", ") + "]"
        }
        if let text = value.text { return string(text, like: sample?.style.form) }
        guard !value.isNull else {
            throw Diagnostic("TOML has no null, and `\(key(path))` would be one", hint: nullHint, obstacle: .value)
        }
        let json = value.json.string
        guard value.numeral?.isSpelledAsInteger == true else { return json }
        if case .float = sample?.style.form { return json + ".0" }
        guard Int64(json) != nil else {
            throw Diagnostic(
                "TOML's integers have 64 bits, and \(value.brief) in `\(key(path))` has more",
                hint: "store it as text, with string(x)", obstacle: .value)
        }
        return json
    }

    private func string(_ text: Bytes, like form: TOMLStyle.Form?) -> String {
        switch form {
        case .date where TOMLScanner.date(text) == text, nil where dates.contains(text): return text.string
        case .string(.apostrophe, let hasLines)
        where !text.contains(where: { $0 == .apostrophe || ($0.isControl && !(hasLines && $0 == .lineFeed)) }):
            return hasLines ? "'''" + (text.contains(.lineFeed) ? "\n" : "") + text.string + "'''" : "'\(text.string)'"
        case .string(_, hasLines: true) where text.contains(.lineFeed):
            return "\"\"\"\n"
                + text.parts(separatedBy: Bytes("\n")).map { basic($0).unicodeScalars.dropFirst().dropLast() }.map {
                    String($0)
                }.joined(separator: "\n") + "\"\"\""
        default: return basic(text)
        }
    }

    private func basic(_ text: Bytes) -> String { text.quoted.string.substituting("\u{7F}", with: "\\u007f") }
}
