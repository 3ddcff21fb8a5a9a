/// How a statement looks for one text in another.
enum TextSearch {
    case whole, part, partInAnyCase, start, end
    /// By `matches`.
    case pattern
    /// By `replace` or `split`.
    case separator

    init?(_ comparison: Comparison) {
        switch comparison {
        case .equal, .notEqual: self = .whole
        case .contains: self = .part
        case .resembles: self = .partInAnyCase
        case .startswith: self = .start
        case .endswith: self = .end
        case .matches: self = .pattern
        case .less, .lessOrEqual, .greater, .greaterOrEqual, .in, .notIn: return nil
        }
    }
}

/// Literal text that the data does not have, where something else was most likely meant.
extension Compiler {
    func notePattern(
        _ sought: Expression, soughtBy search: TextSearch, in subject: Expression, origin: Origin?, scope: Scope
    ) {
        guard role == .main, let text = sought.literal?.string,
            let reading = PatternDoubt.reading(of: text, soughtBy: search, isWary: context.deletes),
            let origin = origin ?? self.origin(ofComputed: subject, in: scope)
        else { return }
        try? doubt(at: sought.span) {
            PatternDoubt(Bytes(text), soughtBy: search, meant: reading, in: origin, at: sought.span)
        }?
        .raise(onWorker: false)
    }

    /// For the values whose documents a `delete` is to spare.
    func noteSpared(_ values: Expression, among subject: Expression, origin: Origin?, scope: Scope) {
        guard role == .main, context.deletes, let origin = origin ?? self.origin(ofComputed: subject, in: scope)
        else { return }
        values.forEachDescendant { expression in
            let texts = expression.literal?.asList.compactMap(\.string) ?? []
            let isOwn =
                if case .list(let elements) = values.kind { elements.contains { $0 === expression } } else {
                    expression === values
                }
            guard isOwn, (1...20).contains(texts.count) else { return }
            try? doubt(at: expression.span) { NearMissDoubt(texts, in: origin, at: expression.span) }?.raise(
                onWorker: false)
        }
    }
}

/// Stands if no value has the text, and some value would match it as a pattern.
private final class PatternDoubt: Doubt {
    private let text: Bytes
    private let search: TextSearch
    private let pattern: String
    private let origin: Origin
    private let span: SourceSpan

    init(_ text: Bytes, soughtBy search: TextSearch, meant pattern: String, in origin: Origin, at span: SourceSpan) {
        self.text = text
        self.search = search
        self.pattern = pattern
        self.origin = origin
        self.span = span
    }

    /// The regular expression that the text may stand for. `isWary` takes weaker signs too.
    static func reading(of text: String, soughtBy search: TextSearch, isWary: Bool) -> String? {
        guard text.count > 1, text.utf8.count <= 500 else { return nil }
        let hasEdgeMark = (text.hasPrefix("^") || text.hasSuffix("$")) && !text.allSatisfy("^$".contains)
        let isRegex =
            hasEdgeMark || ["\\d", "\\s", "\\w", ".*", ".+"].contains(where: text.includes) || hasClass(text)
            || (isWary && text.includes("|") && !text.parts(separatedBy: "|").contains(""))
        if isRegex { return search == .pattern ? nil : text }
        guard search != .separator else { return nil }
        if isWary, search != .pattern, let glob = wildcards(in: text, mark: "*") { return glob }
        let isPercentage = text.hasSuffix("%") && Double(text.dropLast().trimmingSpaces).map { abs($0) < 1000 } == true
        let isEscape =
            text.hasPrefix("%") && text.utf8.count == 3 && text.utf8.dropFirst().allSatisfy { $0.hexValue != nil }
        return isPercentage || isEscape ? nil : wildcards(in: text, mark: "%")
    }

    /// Brackets around a word, as in `[draft]`, are a label and no set of characters.
    private static func hasClass(_ text: String) -> Bool {
        text.parts(separatedBy: "[").dropFirst().contains { rest in
            let parts = rest.parts(separatedBy: "]")
            guard parts.count > 1, !parts[0].isEmpty else { return false }
            let isWord = parts[0].count > 2 && parts[0].allSatisfy { $0.isLetter || $0 == " " }
            return !isWord || String(parts[0].sorted()) == parts[0] || parts[1].first.map("+*{?".contains) == true
        }
    }

    private static func wildcards(in text: String, mark: Unicode.Scalar) -> String? {
        let parts = text.parts(separatedBy: mark)
        guard parts.first == "" || parts.last == "", !parts.joined().isEmpty else { return nil }
        let escaped = parts.filter { !$0.isEmpty }.map { part in
            part.map { #"\^$.|?*+()[]{}"#.contains($0) ? "\\\($0)" : String($0) }.joined()
        }
        return (parts.first == "" ? "" : "^") + escaped.joined(separator: ".*") + (parts.last == "" ? "" : "$")
    }

    override func diagnostic() throws -> Diagnostic? {
        // SQL's LIKE ignores case, as `~` does.
        let pattern = (search == .partInAnyCase || pattern != text.string ? "(?i)" : "") + pattern
        guard let regex = try? Regex(Bytes(pattern)) else { return nil }
        let own = search == .pattern ? try? Regex(text) : nil
        var example: Value?
        let isFound = try origin.containsValue { value in
            guard let other = value.spelling?.normalized else { return false }
            if example == nil, (try? regex.matches(other)) == true { example = value.kept() }
            return own.map { (try? $0.matches(other)) == true } ?? (other.folded.firstOffset(of: text.folded) != nil)
        }
        guard !isFound, let example else { return nil }
        let quoted = pattern.includes("'") ? Value(pattern).json.string : "'\(pattern)'"
        return Diagnostic(
            "no value has the text \(Value.string(text).brief), and as a pattern it would match \(example.brief)",
            at: span,
            hint: search == .separator
                ? "this takes plain text; capture(s, \(quoted)) finds a pattern, and trim(s) drops the spaces around"
                : "for a pattern, write matches \(quoted)")
    }
}

/// Stands if no value is one of the texts, and some value is nearly that.
private final class NearMissDoubt: Doubt {
    private let texts: [String]
    private let origin: Origin
    private let span: SourceSpan

    init(_ texts: [String], in origin: Origin, at span: SourceSpan) {
        self.texts = texts
        self.origin = origin
        self.span = span
    }

    private static func isNear(_ text: String, _ other: String) -> Bool {
        if text.trimmed.lowercased() == other.trimmed.lowercased() { return true }
        // Ids and names that differ by a letter are many; a word with a slip of the finger is likelier.
        return text.count >= 5 && text.allSatisfy(\.isLetter) && abs(text.count - other.count) <= 1
            && text.nearest(among: [other]) != nil
    }

    override func diagnostic() throws -> Diagnostic? {
        var missing = texts
        var near: [String: String] = [:]
        _ = try origin.containsValue { value in
            guard let other = value.string else { return false }
            missing.removeAll { Equality.loose.holds(Value($0), value) }
            for text in missing where near[text] == nil && !texts.contains(other) && Self.isNear(text, other) {
                near[text] = other
            }
            return missing.isEmpty
        }
        guard let text = missing.first(where: { near[$0] != nil }), let other = near[text] else { return nil }
        return Diagnostic(
            "no value is \(Value(text).brief), so it spares no document from the delete", at: span,
            hint: "did you mean \(Value(other).brief)?")
    }
}

extension Substring {
    fileprivate var trimmingSpaces: String { String(self).trimmed }
}
