import DocCore
import DocSource

/// Knows where a database's tests agree with `Equality` and `Order`. It must be kept in step with those.
struct PushdownRules {
    /// A longer list is not worth sending.
    static let listLimit: Int = 20_000

    private let test: FieldTest
    private let path: [String]
    private let traits: FieldTraits

    init(of test: FieldTest, at path: [String], _ traits: FieldTraits) {
        self.test = test
        self.path = path
        self.traits = traits
    }

    func verdict(on kind: Kinds) -> Verdict {
        guard kind != .other else { return .unsure }
        guard kind != .list else { return goesByElements ? .atLeast([]) : .unsure }
        switch test {
        case .among(let values):
            return values.count > Self.listLimit
                ? .unsure
                : equality(
                    kind, values.flatMap { $0.typed.map { [$0.meaning, .string($0.written)] } ?? [$0.unwrapped] })
        case .order where traits.hasOwnOrder, .sorts where traits.hasOwnOrder: return kind == .null ? .never : .unsure
        case .order(let comparison, let value):
            return kind == .null || value.unwrapped.isNull ? .never : order(kind, comparison, value)
        case .sorts(let value, let isDescending):
            return kind == .null ? .never : place(kind, isDescending ? .greaterOrEqual : .lessOrEqual, value)
        case .text(let comparison, let value): return search(kind, comparison, value.unwrapped)
        case .truth:
            switch kind {
            case .null: return .never
            case .bool: return .exactly([.bool(true)])
            case .number: return .exactly([.number(.less, .integer(0)), .number(.greater, .integer(0))])
            case .text: return .exactly([.notEmpty])
            default: return .always
            }
        }
    }

    /// Whether a list passes only if the database finds a match among its elements.
    private var goesByElements: Bool {
        switch test {
        case .sorts: false
        case .among(let values):
            traits.looksIntoLists && !values.contains { $0.isList || ($0.unwrapped.isNull && path.count > 1) }
        case .order(_, let value), .text(_, let value): traits.looksIntoLists && !value.isList && !value.isNull
        case .truth: traits.looksIntoLists
        }
    }

    // MARK: Equality

    private func equality(_ kind: Kinds, _ values: [Value]) -> Verdict {
        guard kind != .null else { return values.contains(where: \.isNull) ? .always : .never }
        // Values that can never be equal have to be seen, for the doubt that they raise.
        let known = values.filter { !$0.isNull }
        guard known.isEmpty || known.contains(where: { ($0.kind == .bool) == (kind == .bool) }) else { return .unsure }
        let texts = known.compactMap(\.text)
        let hasNumbers = known.contains { $0.kind == .number }
        func exactly<Item>(_ items: [Item], _ match: ([Item]) -> Match) -> Verdict {
            items.isEmpty ? .never : .exactly([match(items)])
        }
        switch kind {
        case .bool: return .exactly(Set(known.filter { $0.kind == .bool }.map(\.isTrue)).map(Match.bool))
        case .number:
            let numbers = known.compactMap(Self.number)
            guard numbers.allSatisfy(Self.isInRange) else { return .unsure }
            return numbers.allSatisfy(isPrecise) ? exactly(numbers, Match.numbers) : .atLeast([.numbers(numbers)])
        case .time:
            let instants = texts.compactMap { Instant($0) }.filter { $0.nanoseconds % traits.timeStep == 0 }
            return instants.allSatisfy(Self.isInRange) ? exactly(instants, Match.times) : .unsure
        case .identifier:
            return hasNumbers && traits.hasObjectIDs
                ? .unsure : exactly(texts.compactMap(identifier), Match.identifiers)
        default: return equality(ofTexts: texts).or(hasNumbers ? .atLeast([.numeric]) : .never)
        }
    }

    private func equality(ofTexts texts: [Bytes]) -> Verdict {
        var (plain, uuids, instants): ([String], [String], [Instant]) = ([], [], [])
        var others: [(text: String, prefix: String)] = []
        for text in texts.map(\.normalized) {
            if let instant = Instant(text) {
                instants.append(instant)
            } else if text.isUUID {
                uuids.append(text.string.lowercased())
            } else if let spellings = Self.spellings(of: text) {
                plain += spellings
            } else {
                others.append((text.string, Self.stablePrefix(of: text)))
            }
        }
        var verdict = Verdict.exactly((plain.isEmpty ? [] : [.texts(plain)]) + (uuids.isEmpty ? [] : [.uuids(uuids)]))
        if !others.isEmpty {
            let isASCII = others.contains { Bytes($0.text).isASCII || $0.text.utf8.contains(0) }
            verdict = verdict.or(
                isASCII ? .unsure : traits.composesText ? .exactly([.composed(others)]) : .atLeast([.composed(others)]))
        }
        guard let first = instants.map(\.seconds).min(), let last = instants.map(\.seconds).max() else {
            return verdict
        }
        return verdict.or(.atLeast([.range(from: Self.day(first, plus: -2), before: Self.day(last, plus: 3))]))
    }

    /// The three characters of ASCII that another character is canonically the same as.
    private static let twins: [UInt8: String] = [0x4B: "\u{212A}", 0x3B: "\u{37E}", 0x60: "\u{1FEF}"]

    /// All the texts that are equal to this one; nil unless it is ASCII, and they are few.
    private static func spellings(of text: Bytes) -> [String]? {
        guard text.isASCII, !text.contains(0), case let count = text.count(where: { twins[$0] != nil }), count <= 6
        else {
            return nil
        }
        guard count > 0 else { return [text.string] }
        return text.reduce([""]) { starts, byte in
            [String(Unicode.Scalar(byte)), twins[byte]].compactMap { $0 }.flatMap { next in starts.map { $0 + next } }
        }
    }

    /// What every spelling of a composed text starts with.
    private static func stablePrefix(of text: Bytes) -> String {
        String(decoding: text.prefix { (0x20...0x7E).contains($0) && twins[$0] == nil }, as: UTF8.self)
    }

    // MARK: Order

    private func order(_ kind: Kinds, _ comparison: Comparison, _ value: Value) -> Verdict {
        let valueClass = SortKey(value).class
        let period = value.text.flatMap(Instant.init(startOf:))
        let instant = valueClass == .date ? Instant(value) : period
        switch kind {
        case _ where value.typed != nil && kind != .number: return .unsure
        case .number:
            guard valueClass == .number, let number = Self.number(value.unwrapped), Self.isInRange(number) else {
                return .unsure
            }
            guard !isPrecise(number) else { return .exactly([.number(comparison, number)]) }
            let double = Double(number.json.string) ?? 0
            let bound = double + abs(double) * (comparison.looksDown ? 1e-12 : -1e-12)
            return .atLeast([.number(comparison, .number(Bytes(bound.description)))])
        case .time:
            guard let instant, Self.isInRange(instant), instant.nanoseconds % traits.timeStep == 0 else {
                return .unsure
            }
            return .exactly([.time(comparison, instant)])
        case .identifier:
            guard valueClass == .text, let text = value.unwrapped.text.flatMap(identifier) else { return .unsure }
            return .exactly([.identifier(comparison, text)])
        case .text:
            guard let seconds = instant?.seconds else { return .unsure }
            let days: Match =
                comparison.looksDown
                ? .range(from: nil, before: Self.day(seconds, plus: 3))
                : .range(from: Self.day(seconds, plus: -2), before: nil)
            return .atLeast(period == nil ? [days] : [days, .noDate])
        default: return .unsure
        }
    }

    /// As `sort` has it, where values of different classes have an order too.
    private func place(_ kind: Kinds, _ comparison: Comparison, _ value: Value) -> Verdict {
        switch (kind, SortKey(value).class) {
        case (.number, .number), (.time, .date), (.identifier, .text): return order(kind, comparison, value)
        case (.text, .date): return order(kind, comparison, value).or(.atLeast([.noDate]))
        case (.text, .text):
            guard let text = value.unwrapped.text, Self.isPrintable(text) else { return .unsure }
            return .atLeast([.lowercased(comparison, text.lowercased.string)])
        default: return .unsure
        }
    }

    private func search(_ kind: Kinds, _ comparison: Comparison, _ value: Value) -> Verdict {
        guard let text = value.text?.normalized, Numeral(text) == nil || comparison != .contains, Instant(text) == nil
        else { return .unsure }
        guard kind == .text else { return kind == .null || kind == .bool ? .never : .unsure }
        if comparison == .startswith, case let prefix = Self.stablePrefix(of: text), !prefix.isEmpty {
            return .atLeast([.prefix(prefix)])
        }
        return Self.isPrintable(text) ? .atLeast([.containing(text.lowercased.string)]) : .unsure
    }

    // MARK: Values

    private static func isPrintable(_ text: Bytes) -> Bool { text.allSatisfy { $0 >= 0x20 && $0 < 0x7F } }

    private static func number(_ value: Value) -> Value? {
        value.numeral == nil ? nil : .number((value.typed?.meaning ?? value).plainText)
    }

    private static func isInRange(_ number: Value) -> Bool {
        guard case let text = number.json, text.count <= 34, let double = Double(text.string) else { return false }
        return (1e-30...1e30).contains(abs(double))
            || text.allSatisfy { $0 == .digitZero || $0 == .dot || $0 == .minus }
    }

    private static func isInRange(_ instant: Instant) -> Bool {
        (Instant.range.lowerBound + 400 * 86400...Instant.range.upperBound).contains(instant.seconds)
    }

    /// Whether it compares with a stored number as it does with that number's shortest spelling.
    private func isPrecise(_ number: Value) -> Bool {
        traits.hasExactNumbers || SortKey.shortDouble(of: number).map { abs($0) < 1e15 } == true
    }

    private func identifier(_ text: Bytes) -> String? {
        guard traits.hasObjectIDs else { return text.isUUID ? text.string.lowercased() : nil }
        return text.isObjectID && !text.contains(where: \.isUppercase) ? text.string : nil
    }

    /// An offset moves the day that a date is written with by less than one. Nil outside the years that have four digits.
    private static func day(_ seconds: Int, plus days: Int) -> String? {
        let moved = seconds + days * 86400
        return Instant.range.contains(moved) ? String(Instant(seconds: moved).utcText.prefix(10)) : nil
    }
}

extension Comparison {
    package var looksDown: Bool { self == .less || self == .lessOrEqual }
}
