import DocCore
import DocDatabase

/// A column, or a path into a JSON column.
struct PostgresField: SQLField {
    let traits: FieldTraits
    private let column: PostgresColumn
    private let members: [String]

    /// `holdsUnicode`: the server's own encoding is UTF-8.
    init?(_ column: PostgresColumn, members: [String], holdsUnicode: Bool) {
        let isJSON = column.family == .json || column.family == .jsonb
        guard members.isEmpty || isJSON, members.allSatisfy({ !$0.utf8.contains(0) && !$0.hasPrefix("$") }) else {
            return nil
        }
        self.column = column
        self.members = members

        let kinds: Kinds =
            switch column.family {
            case .bool: .bool
            case .integer: .number
            case .numeric, .float4, .float8: [.number, .other]
            case .uuid: .identifier
            case .date, .timestamp, .timestampUTC: [.time, .other]
            case .json, .jsonb: Kinds.all.subtracting([.time, .identifier])
            // Many texts are the same interval.
            case .printed where column.base == "interval": .other
            case .text, .printed: .text
            case .array: .list
            case .bytes, .composite: .other
            }
        var traits = FieldTraits(kinds: column.isNullable ? kinds.union(.null) : kinds)
        traits.hasExactNumbers = column.family != .float8
        (traits.composesText, traits.isIndexed) = (holdsUnicode, column.isIndexed && !isJSON && !column.isMoney)
        traits.hasOwnOrder = column.order != nil
        self.traits = traits
    }

    private var isJSON: Bool { column.family == .json || column.family == .jsonb }
    private var own: SQL {
        column.isMoney
            ? "(\(name: column.name)::numeric)"
            : column.isPadded ? "(\(name: column.name)::text)" : "\(name: column.name)"
    }

    var output: SQLOutput {
        switch column.family {
        case .bool: SQLOutput(own, .bool)
        case .integer, .numeric, .float4, .float8: SQLOutput(own, .number)
        case .timestamp: SQLOutput(own, .timestamp(isUTC: false))
        case .timestampUTC: SQLOutput("\(own) AT TIME ZONE 'UTC'", .timestamp(isUTC: true))
        case .json, .jsonb: SQLOutput(members.isEmpty ? own : json(members[...]), .json)
        case .array, .composite: SQLOutput("to_json(\(own))", column.listForm)
        case .bytes: SQLOutput("replace(encode(\(own), 'base64'), chr(10), '')", .text)
        case .uuid, .date, .text, .printed: SQLOutput(own, column.order.map(CellForm.ordinal) ?? .text)
        }
    }

    // MARK: The value as each kind

    /// jsonb refuses some escapes and exponents that json takes. Such a value counts as a list, and so is not judged.
    private var isBeyondJSONB: SQL {
        "\(own)::text ~ '\\\\u(0000|[dD][89a-fA-F])|[eE][-+]?[0-9]{4,}[]},[:space:]]|^-?[0-9.]+[eE]'"
    }

    private func json(_ path: ArraySlice<String>) -> SQL {
        path.reduce(column.family == .jsonb ? own : "(CASE WHEN NOT \(isBeyondJSONB) THEN \(own)::jsonb END)") {
            "(\($0) -> '\(trusted: $1.substituting("'", with: "''"))')"
        }
    }

    private var jsonType: SQL {
        let lists: [SQL] =
            (column.family == .json ? [isBeyondJSONB] : [])
            + members.indices.map { "jsonb_typeof(\(json(members[..<$0]))) = 'array'" }
        let type: SQL = "coalesce(jsonb_typeof(\(json(members[...]))), 'null')"
        return lists.isEmpty ? type : "CASE WHEN \(lists.anyHolds) THEN 'array' ELSE \(type) END"
    }

    private func json(of type: SQL, as conversion: SQL) -> SQL {
        "(CASE WHEN jsonb_typeof(\(json(members[...]))) = '\(type)' THEN \(json(members[...]))\(conversion) END)"
    }

    private var number: SQL {
        isJSON ? json(of: "number", as: "::numeric") : column.family == .float4 ? "\(own)::text::numeric" : own
    }

    private var text: SQL {
        if isJSON { return json(of: "string", as: " #>> '{}'") }
        return column.family == .text ? own : "(CASE WHEN \(own) IS NOT NULL THEN concat(\(own)) END COLLATE \"C\")"
    }

    private var bytes: SQL { "\(text) COLLATE \"C\"" }

    /// For a type that also has values with no plain spelling: NaN, infinities, and years that have no four digits.
    private var plainRange: (low: SQL, high: SQL)? {
        switch column.family {
        case .numeric: ("'-1e1000'", "'1e1000'")
        case .float4: ("'-3.4028235e38'", "'3.4028235e38'")
        case .float8: ("'-1.7976931348623157e308'", "'1.7976931348623157e308'")
        case .date, .timestamp, .timestampUTC: ("'0001-01-01 00:00Z'", "'9999-12-31 23:59:59.999999Z'")
        default: nil
        }
    }

    // MARK: Tests

    func isOne(of wanted: Kinds) -> SQL {
        let kinds = wanted.intersection(traits.kinds)
        guard kinds != traits.kinds else { return "true" }
        if isJSON {
            let names: [(Kinds, SQL)] = [
                (.null, "'null'"), (.bool, "'boolean'"), (.number, "'number'"), (.text, "'string'"), (.list, "'array'"),
                (.other, "'object'"),
            ]
            return kinds.isEmpty
                ? "false" : "\(jsonType) IN (\(names.filter { kinds.contains($0.0) }.map(\.1).commaSeparated))"
        }
        // A row of nulls "is null" too.
        let isNull: SQL = column.family == .composite ? "num_nulls(\(own)) = 1" : "\(own) IS NULL"
        var tests: [SQL] = kinds.contains(.null) ? [isNull] : []
        if kinds.union(.null) == traits.kinds.union(.null) {
            tests.append(column.family == .composite ? "NOT \(isNull)" : "\(own) IS NOT NULL")
        } else if let (low, high) = plainRange, kinds != .null, !kinds.isEmpty {
            tests.append(
                kinds.contains(.other) ? "\(own) < \(low) OR \(own) > \(high)" : "\(own) BETWEEN \(low) AND \(high)")
        }
        return tests.isEmpty ? "false" : "(\(tests.joined(by: " OR ")))"
    }

    func test(_ kinds: Kinds, or matches: [Match]) -> SQL {
        (matches.map(sql) + (kinds.isEmpty ? [] : [isOne(of: kinds)])).anyHolds
    }

    private func array(_ texts: [String], of type: SQL) -> SQL {
        guard texts.count != 1 else { return "\(text: texts[0])::\(type)" }
        let elements = texts.map { "\"" + $0.substituting("\\", with: "\\\\").substituting("\"", with: "\\\"") + "\"" }
        return "ANY (\(text: "{" + elements.joined(separator: ",") + "}")::\(type)[])"
    }

    private var timeType: SQL { column.family == .timestampUTC ? "timestamptz" : "timestamp" }

    private func sql(for match: Match) -> SQL {
        let goesBeyondASCII: SQL = "\(bytes) ~ '[^ -~]'"
        switch match {
        case .bool(let truth):
            return "\(isJSON ? json(of: "boolean", as: "::boolean") : own) = \(truth ? "true" : "false" as SQL)"
        case .numbers(let numbers) where column.family == .integer:
            return "\(own) = \(array(numbers.compactMap(\.wholeNumber).map { String($0) }, of: "bigint"))"
        case .numbers(let numbers):
            return
                "\(number) = \(array(numbers.map(\.json.string), of: column.family == .float8 ? "float8" : "numeric"))"
        case .number(let comparison, let value):
            if column.family == .integer, let whole = value.wholeNumber {
                return "\(own) \(comparison) \(value: .integer(whole))::bigint"
            }
            return "\(number) \(comparison) \(value: value)::\(column.family == .float8 ? "float8" : "numeric" as SQL)"
        case .times(let instants): return "\(own) = \(array(instants.map(\.utcText), of: timeType))"
        case .time(let comparison, let instant): return "\(own) \(comparison) \(text: instant.utcText)::\(timeType)"
        case .identifiers(let uuids): return "\(own) = \(array(uuids, of: "uuid"))"
        case .identifier(let comparison, let uuid): return "\(own) \(comparison) \(text: uuid)::uuid"
        case .texts(let all):
            let texts = all.filter { traits.composesText || Bytes($0).isASCII }
            let test: SQL = "\(text) = \(array(texts, of: "text"))"
            guard column.family == .printed(isText: true) else { return test }
            return ["\(name: column.name) = \(array(texts, of: "\(trusted: column.type)"))", test].allHold
        case .uuids(let uuids):
            // In any collation, all the cases of a text lie between its lower and its upper case.
            let ranges: [SQL] = uuids.map { "\(own) BETWEEN SYMMETRIC \(text: $0) AND \(text: $0.uppercased())" }
            let test: SQL = "lower(\(bytes)) = \(array(uuids, of: "text"))"
            return uuids.count <= 16 && column.family == .text ? [ranges.anyHolds, test].allHold : test
        case .composed(let texts):
            guard traits.composesText else { return goesBeyondASCII }
            return
                "(octet_length(\(text)) > length(\(text)) AND normalize(\(text)) = \(array(texts.map(\.text), of: "text")))"
        case .prefix(let prefix): return "\(text) LIKE \(text: prefix.escapedForLike + "%")"
        case .containing(let part): return "(strpos(lower(\(bytes)), \(text: part)) > 0 OR \(goesBeyondASCII))"
        case .numeric: return "(\(bytes) >= '-' AND \(bytes) < ':')"
        case .notEmpty: return "\(text) <> ''"
        case .range(let start, let end):
            return (["\(bytes) >= \(text: start ?? "")"] + (end.map { ["\(bytes) < \(text: $0)"] } ?? [])).allHold
        case .noDate: return "\(bytes) !~ \(text: Match.datePattern + "$")"
        case .lowercased(let comparison, let bound):
            return "(lower(\(bytes)) \(comparison) \(text: bound) OR \(sql(for: .numeric)) OR \(goesBeyondASCII))"
        }
    }

    // MARK: Groups and order

    func key(needsSpelling: Bool) -> (output: SQLOutput, further: [SQL]) {
        switch column.family {
        case .json, .jsonb, .array, .composite: (SQLOutput("(\(output.sql))::text", output.form), [])
        case .numeric where needsSpelling, .float4 where needsSpelling, .float8 where needsSpelling:
            (SQLOutput("\(own)::text", .number), [])
        case .printed: (SQLOutput(text, output.form), [])
        default: (output, [])
        }
    }

    func orderTerm(_ ordering: Selection.Ordering) -> SQL {
        let direction: SQL = ordering.isDescending ? " DESC" : ""
        guard let kind = ordering.lastKind else {
            return
                "\(isJSON ? json(members[...]) : traits.kinds.contains(.text) && !traits.isIndexed ? "lower(\(bytes))" : own)\(direction)"
        }
        // Values past the other end of the range come first by themselves.
        let isPlain: SQL =
            plainRange.map { ordering.isDescending ? "\(own) >= \($0.low)" : "\(own) <= \($0.high)" } ?? isOne(of: kind)
        return "CASE WHEN \(isPlain) THEN \(isJSON ? number : own) END\(direction) NULLS FIRST"
    }

    func total(_ aggregate: Aggregate, filter: SQL) -> SQLOutput {
        switch aggregate {
        case .sum where column.family == .float8:
            // The shortest spelling is slow to find, and most amounts are short.
            let scaled: SQL = "round(\(own) * 1e4)"
            return SQLOutput(
                """
                sum(CASE WHEN abs(\(own)) >= 1e11 OR abs(\(own)) < 1e-9 THEN \(own)::text::numeric WHEN \(scaled) / 1e4 = \(own) \
                THEN \(scaled)::bigint * 0.0001 ELSE \(own)::text::numeric END)\(filter)
                """, .number)
        case .sum: return SQLOutput("sum(\(number))\(filter)", .number)
        case .min, .max:
            let call: SQL = "\(aggregate == .min ? "min" : "max" as SQL)(\(isJSON ? number : own))\(filter)"
            return SQLOutput(
                column.family == .timestampUTC ? "(\(call)) AT TIME ZONE 'UTC'" : call, isJSON ? .number : output.form)
        default:
            let isCounted: SQL =
                isJSON ? "coalesce(\(json(members[...])), '[]') <> 'false' AND \(jsonType) <> 'null'" : own
            return SQLOutput(
                isJSON || column.family == .bool
                    ? "count(nullif(\(isCounted), false))\(filter)" : "count(\(own))\(filter)", .number)
        }
    }
}
