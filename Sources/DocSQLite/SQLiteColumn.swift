import DocCore
import DocDatabase

/// A column. Whatever its declared type says, it may hold any value, and SQLite orders those as null, numbers, text, bytes.
struct SQLiteColumn: SQLField {
    enum Role {
        case plain
        /// 0 and 1 are false and true.
        case bool
        /// Text is the JSON of the value.
        case json
        /// A string is the Base64 of the value.
        case bytes
        /// Such a string may be either.
        case textOrBytes
    }

    /// What SQLite turns a value into, where it can.
    enum Affinity { case none, text, number, real }

    let name: String
    let affinity: Affinity
    var role: Role
    var hasDefault: Bool = false
    var isGenerated: Bool = false
    var traits: FieldTraits
    /// Set where the column's own collation is one that may have an index.
    var foldsText: Bool = false
    /// It has a collation that only its own program knows, or comes from a view, whose affinity cannot be told.
    var isForeign: Bool = false
    /// It may hold both `1` and `1.0`.
    private let hasNoAffinity: Bool

    /// Only in a strict table does the type `ANY` keep a value as it is given.
    init(_ name: String, type: String, isStrict: Bool = false) {
        let type = type.uppercased()
        self.name = name
        role = type.includes("JSON") ? .json : type.includes("BOOL") ? .bool : type.includes("BLOB") ? .bytes : .plain
        let isText = !type.includes("INT") && ["CHAR", "CLOB", "TEXT"].contains(where: type.includes)
        hasNoAffinity = type.isEmpty || (type == "ANY" && isStrict) || role == .bytes
        let isReal = !type.includes("INT") && ["REAL", "FLOA", "DOUB"].contains(where: type.includes)
        affinity = isText ? .text : hasNoAffinity ? .none : isReal ? .real : .number
        let kinds: Kinds =
            role == .json || (role == .bool && (isText || hasNoAffinity))
            ? [] : role == .bool ? .bool : isText ? .text : [.number, .text]
        traits = FieldTraits(kinds: kinds.union([.null, .other]))
        // JSON's null is stored as text.
        if role == .json { traits.kinds = .other }
        traits.composesText = true
    }

    /// Whether the column would give back another number, or a number for text that is none in JSON, such as `007`.
    func alters(_ value: Value) -> Bool {
        guard affinity != .text, value.kind == .number || (value.kind == .string && affinity != .none) else {
            return false
        }
        guard value.kind == .number else {
            let text = value.plainText
            guard text.allSatisfy({ $0.isDigit || $0 <= .space || "+-.eE".utf8.contains($0) }),
                Double(text.string.trimmed) != nil
            else { return false }
            return Numeral(text) == nil || text.contains(where: \.isLetter) || alters(.number(text))
        }
        return !value.fitsDouble && (affinity == .real || value.numeral?.integer == nil)
    }

    var output: SQLOutput { SQLOutput("\(name: name)", role == .json ? .json : role == .bool ? .bool : .dynamic) }

    private var value: SQL { isForeign ? "+\(name: name) COLLATE BINARY" : "\(name: name)" }
    private var exact: SQL { foldsText ? "\(name: name) COLLATE BINARY" : value }

    func isOne(of wanted: Kinds) -> SQL {
        let kinds = wanted.intersection(traits.kinds)
        guard kinds != traits.kinds else { return "true" }
        guard kinds != traits.kinds.subtracting(.null) else { return "\(value) IS NOT NULL" }
        var tests: [SQL] = []
        if kinds.contains(.bool) { tests.append("\(value) IN (0, 1)") }
        if kinds.contains(.number) { tests.append("\(value) <= 9e999") }
        if kinds.contains(.text) {
            tests.append(kinds.contains(.other) ? "\(value) >= ''" : "(\(value) >= '' AND \(value) < x'')")
        }
        if kinds.contains(.other), !kinds.contains(.text) { tests.append(isOther) }
        if kinds.contains(.null) { tests.append("\(value) IS NULL") }
        return tests.anyHolds
    }

    private var isOther: SQL {
        if role == .bool, traits.kinds.contains(.bool) { return "\(value) NOT IN (0, 1)" }
        return traits.kinds.contains(.text) ? "\(value) >= x''" : "\(value) IS NOT NULL"
    }

    func test(_ kinds: Kinds, or matches: [Match]) -> SQL {
        // Text and bytes are greater than any number, so one comparison may find them all.
        let hasAllAbove = traits.kinds.intersection([.text, .other]).isSubset(of: kinds)
        var (rest, tests): (Kinds, [SQL]) = (kinds, [])
        for match in matches {
            guard case .number(let comparison, let number) = match, !comparison.looksDown else {
                tests.append(sql(for: match))
                continue
            }
            let test: SQL = "\(value) \(comparison) \(value: number)"
            tests.append(hasAllAbove ? test : [test, isOne(of: .number)].allHold)
            if hasAllAbove { rest.subtract([.text, .other]) }
        }
        return (tests + (rest.isEmpty ? [] : [isOne(of: rest)])).anyHolds
    }

    private func sql(for match: Match) -> SQL {
        func list(_ texts: [String]) -> SQL { texts.map { "\(text: $0)" }.commaSeparated }
        func starts(_ prefix: String) -> SQL {
            "\(value) GLOB \(text: prefix.map { "*?[".contains($0) ? "[\($0)]" : String($0) }.joined() + "*")"
        }
        let goesBeyondASCII: SQL = "(\(value) GLOB '*[^ -~]*' OR instr(\(value), char(0)))"
        let tests: [SQL]
        switch match {
        case .bool(let truth): return "\(value) = \(truth ? 1 : 0)"
        case .number(let comparison, let number): return "\(value) \(comparison) \(value: number)"
        case .numbers(let numbers):
            let terms: [SQL] = numbers.flatMap { number -> [SQL] in
                guard let integer = number.wholeNumber else { return ["\(value: number)"] }
                return ["\(integer)"] + (integer.magnitude > 1 << 53 ? ["CAST(\(integer) AS REAL)"] : [])
            }
            return "\(value) IN (\(terms.commaSeparated))"
        case .times, .time, .identifiers, .identifier: return "false"
        case .texts(let texts):
            tests = ["\(value) IN (\(list(texts)))"] + (foldsText ? ["\(exact) IN (\(list(texts)))"] : [])
        case .uuids(let uuids):
            tests =
                (Match.prefixes(ofUUIDs: uuids).map { [$0.map(starts).anyHolds] } ?? []) + [
                    "lower(\(value)) IN (\(list(uuids)))"
                ]
        case .composed(let texts):
            tests =
                (texts.count == 1 ? [starts(texts[0].prefix)] : []) + [
                    "docshell_composed(\(value)) IN (\(list(texts.map(\.text))))"
                ]
        case .prefix(let prefix): tests = [starts(prefix)]
        case .containing(let part):
            tests = ["(\(value) LIKE \(text: "%" + part.escapedForLike + "%") ESCAPE '\\' OR \(goesBeyondASCII))"]
        case .numeric: return "(\(value) >= '-' AND \(value) < ':')"
        case .notEmpty: tests = ["\(exact) > ''"]
        case .range(let start, let end):
            return ["\(value) >= \(text: start ?? "")", end.map { "\(value) < \(text: $0)" } ?? "\(value) < x''"]
                .allHold
        case .noDate: tests = ["NOT docshell_is_date(\(value))"]
        case .lowercased(let comparison, let text):
            tests = ["(lower(\(value)) \(comparison) \(text: text) OR \(sql(for: .numeric)) OR \(goesBeyondASCII))"]
        }

        let isText: SQL = "typeof(\(name: name)) = 'text'"
        if case .texts(let texts) = match, !traits.kinds.contains(.number) || !texts.contains(where: Self.mayBeNumber) {
            return tests.allHold
        }
        return (tests + [isText]).allHold
    }

    /// A column's affinity may turn such text into a number before it compares.
    private static func mayBeNumber(_ text: String) -> Bool {
        text.utf8.allSatisfy { $0.isDigit || $0 <= .space || "+-.eE".utf8.contains($0) }
    }

    func key(needsSpelling: Bool) -> (output: SQLOutput, further: [SQL]) {
        (SQLOutput(exact, output.form), hasNoAffinity || isForeign ? ["typeof(\(name: name))"] : [])
    }

    func orderTerm(_ ordering: Selection.Ordering) -> SQL {
        if ordering.isDescending { return "\(value) DESC" }
        if ordering.lastKind != nil { return "CASE WHEN \(isOne(of: .number)) THEN \(value) END" }
        return traits.isIndexed || traits.kinds.contains(.number) ? value : "\(name: name) COLLATE NOCASE"
    }

    func total(_ aggregate: Aggregate, filter: SQL) -> SQLOutput {
        switch aggregate {
        case .sum: SQLOutput("docshell_sum(\(name: name))\(filter)", .number)
        case .min: SQLOutput("min(\(value))\(filter)", .dynamic)
        case .max: SQLOutput("max(\(value))\(filter)", .dynamic)
        case _ where role == .json:
            SQLOutput(
                "count(nullif(nullif(trim(\(name: name), char(9, 10, 13, 32)), 'null'), 'false'))\(filter)", .number)
        default:
            SQLOutput(role == .bool ? "count(nullif(\(value), 0))\(filter)" : "count(\(name: name))\(filter)", .number)
        }
    }
}
