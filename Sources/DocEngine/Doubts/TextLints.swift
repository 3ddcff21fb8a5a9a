import DocBase
import DocCore
import DocSyntax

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
extension Linter {
    func notePattern(
        _ sought: Expression, soughtBy search: TextSearch, in origin: @autoclosure () -> Origin?
    ) {
        guard role == .main, let text = sought.literal?.string,
            let reading = PatternDoubt.reading(of: text, soughtBy: search, isWary: context.deletes),
            let origin = origin()
        else { return }
        inquire(
            at: sought.span, about: .pattern,
            PatternDoubt(Bytes(text), soughtBy: search, meant: reading, in: origin, at: sought.span).inquire)
    }

    /// For the values whose documents a `delete` is to spare.
    func noteSpared(
        _ values: Expression, soughtBy search: TextSearch, among origin: @autoclosure () -> Origin?
    ) {
        guard role == .main, context.deletes, let origin = origin()
        else { return }
        let literals =
            if case .list(let elements) = values.kind { elements.compactMap(\.literal) } else {
                values.literal?.asList ?? []
            }
        guard case let spared = literals.filter({ $0.spelling != nil }), (1...20).contains(spared.count) else { return }
        inquire(
            at: values.span, about: .nearMiss,
            NearMissDoubt(spared: spared, search: search, origin: origin, span: values.span).inquire)
    }
}

/// Stands if no value has the text, and some value would match it as a pattern.
private struct PatternDoubt {
    private let text: Bytes
    private let search: TextSearch
    private let pattern: String
    private let origin: Origin
    private let span: ScriptSpan

    init(_ text: Bytes, soughtBy search: TextSearch, meant pattern: String, in origin: Origin, at span: ScriptSpan) {
        self.text = text
        self.search = search
        self.pattern = pattern
        self.origin = origin
        self.span = span
    }

    /// The regular expression that the text may stand for. `isWary` takes weaker signs too.
    static func reading(of text: String, soughtBy search: TextSearch, isWary: Bool) -> String? {
        guard text.count > 1, text.utf8.count <= 500 else { return nil }
        if text.count > 2, text.hasPrefix("/"), text.hasSuffix("/"), search == .pattern {
            return String(text.dropFirst().dropLast())
        }
        let hasEdgeMark = (text.hasPrefix("^") || text.hasSuffix("$")) && !text.allSatisfy("^$".contains)
        let isRegex =
            hasEdgeMark || ["\\d", "\\s", "\\w", "\\.", ".*", ".+"].contains(where: text.includes) || hasClass(text)
            || (isWary && text.includes("|") && !text.parts(separatedBy: "|").contains(""))
        if isRegex { return search == .pattern ? nil : text }
        guard search != .separator else { return nil }
        if isWary, search != .pattern, let glob = wildcards(in: text, mark: "*") { return glob }
        let isPercentage = text.hasSuffix("%") && Double(text.dropLast().trimmingSpaces).map { abs($0) < 1000 } == true
        let isEscape =
            text.hasPrefix("%") && text.utf8.count == 3 && text.utf8.dropFirst().allSatisfy { $0.hexValue != nil }
        return isPercentage || isEscape ? nil : wildcards(in: text, mark: "%")
    }

    /// Brackets around a word or a number, as in `[draft]` or `[404]`, are a label and no set of characters.
    private static func hasClass(_ text: String) -> Bool {
        text.parts(separatedBy: "[").dropFirst().contains { rest in
            let parts = rest.parts(separatedBy: "]")
            guard parts.count > 1, !parts[0].isEmpty else { return false }
            let (inside, letters) = (parts[0], Array(parts[0]))
            let hasRange = letters.indices.dropFirst().dropLast().contains {
                letters[$0] == "-" && letters[$0 - 1] < letters[$0 + 1]
            }
            let isRun = letters.count > 1 && letters.allSatisfy(\.isLowercase) && letters.sorted() == letters
            let isBothCases =
                letters.count == 2 && letters[0] != letters[1] && letters[0].lowercased() == letters[1].lowercased()
            return (hasRange && letters.count <= 3 * inside.count { $0 == "-" } + 3) || isRun || isBothCases
                || inside.hasPrefix("^")
                || !inside.contains { $0.isLetter || $0.isNumber } || parts[1].first.map("+*{?".contains) == true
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

    func inquire() throws -> Diagnostic? {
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

/// Stands if one of the values is not in the data, and something there is nearly it, or nothing there is like it.
private struct NearMissDoubt {
    let spared: [Value]
    let search: TextSearch
    let origin: Origin
    let span: ScriptSpan

    private func matches(_ wanted: Value, _ value: Value) -> Bool {
        search == .whole
            ? Equality.loose.holds(wanted, value)
            : value.plainText.normalized.firstOffset(of: wanted.plainText.normalized) != nil
    }

    private func isNear(_ wanted: Value, _ value: Value) -> Bool {
        guard search == .whole else { return value.plainText.folded.firstOffset(of: wanted.plainText.folded) != nil }
        guard let text = wanted.string, let other = value.string else { return Order.compare(wanted, value) == 0 }
        if text.trimmed.lowercased() == other.trimmed.lowercased() { return true }
        // Ids and names that differ by a letter are many; a word with a slip of the finger is likelier.
        return text.count >= 5 && text.allSatisfy(\.isLetter) && abs(text.count - other.count) <= 1
            && text.nearest(among: [other]) != nil
    }

    /// Whether some other document could have had the wanted value, by the look of this one.
    private func isAlike(_ wanted: Value, _ value: Value) -> Bool {
        if value.wrapper?.kind == .objectID { return wanted.text?.count == 24 }
        let (wantedClass, valueClass) = (SortKey(wanted).class, SortKey(value).class)
        return search != .whole || wantedClass == valueClass || (value.kind == .string && valueClass != .date)
    }

    func inquire() throws -> Diagnostic? {
        var missing = spared.map { (wanted: $0, near: Value?.none, isAlike: false) }
        var sample: Value?
        _ = try origin.containsValue { value in
            guard value.unwrapped.spelling != nil else { return false }
            sample = sample ?? value.kept()
            missing.removeAll { matches($0.wanted, value) }
            for (index, entry) in missing.enumerated() {
                missing[index].isAlike = entry.isAlike || isAlike(entry.wanted, value)
                if entry.near == nil, isNear(entry.wanted, value), !spared.contains(where: { matches($0, value) }) {
                    missing[index].near = value.kept()
                }
            }
            return missing.isEmpty
        }
        guard let sample, let miss = missing.first(where: { $0.near != nil || !$0.isAlike }) else { return nil }
        let hint = miss.near.map {
            search == .whole ? "did you mean \($0.brief)?" : "`~` ignores case, and finds \($0.brief)"
        }
        return Diagnostic(
            "no value \(search == .whole ? "is" : "has") \(miss.wanted.brief), so it spares no document from the delete",
            at: span,
            hint: hint ?? "the values there are like \(sample.brief)")
    }
}

extension Substring {
    fileprivate var trimmingSpaces: String { String(self).trimmed }
}
