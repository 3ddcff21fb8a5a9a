import DocBase
import DocCore
import DocDatabase

/// PostgreSQL rounds, cuts and guesses in silence. So a value that might not be kept is sent to be converted, and read back.
extension PostgresTable {
    func requireKept(_ values: some Sequence<Value>, in column: PostgresColumn) throws {
        guard column.mayAlter else { return }
        var (seen, doubtful): (Set<Bytes>, [Value]) = ([], [])
        for value in values where !value.isNull && !column.surelyKeeps(value) && seen.insert(value.json).inserted {
            doubtful.append(value)
            guard doubtful.count == Self.batchSize else { continue }
            try compare(doubtful, in: column)
            (seen, doubtful) = ([], [])
        }
        if !doubtful.isEmpty { try compare(doubtful, in: column) }
    }

    private func compare(_ values: [Value], in column: PostgresColumn) throws {
        guard let field = PostgresField(column, members: [], holdsUnicode: true) else { return }
        let records = try records(
            values.enumerated().map { (.null, $0, [$1]) }, of: [column], identified: false, numbered: true)
        let select = SQLSelect(lists: [[SQLOutput("t.\"docshell n\"", .number), field.output]]) {
            "SELECT \($0) FROM (SELECT \(ordinal) AS \"docshell n\", \(cell(0, of: column)) AS \(name: column.name) FROM \(records)) t"
        }
        try backend.connection().forEachRow(of: select) { parts in
            guard case let pair = parts[0].asList, let given = pair[0].wholeNumber.map({ values[$0] }),
                !column.keeps(given, as: pair[1])
            else { return }
            throw Diagnostic(
                "the column `\(column.name)` of \(name) has the type \(column.type), which would store \(given.brief) as \(pair[1].brief)",
                hint: Instant(pair[1]) != nil
                    ? "give a date in ISO 8601 form, no finer than the column's type"
                    : "if that is meant, write the value so",
                cause: .database, obstacle: .value)
        }
    }
}

extension PostgresColumn {
    /// The type that a new value travels in.
    func sentType(isUpdate: Bool) -> String {
        family == .bytes ? "text" : isMoney ? "numeric" : family == .composite && isUpdate ? "json" : type
    }

    var mayAlter: Bool {
        switch family {
        case .bool, .uuid, .json, .jsonb, .bytes: false
        case .text: hasModifiers
        // A column that docshell makes holds what it was made for.
        default: !base.isEmpty
        }
    }

    fileprivate func surelyKeeps(_ value: Value) -> Bool {
        switch family {
        // The server refuses a fraction, and a text that is too long by more than spaces.
        case .integer: value.kind == .number
        case .text: value.text?.last != .space
        case .numeric: value.kind == .number && !hasModifiers && !isMoney
        case .float8: value.kind == .number && value.fitsDouble
        case .date: value.text?.count == 10 && Instant(value) != nil
        case .timestamp, .timestampUTC:
            Instant(value).map { $0.nanoseconds % (hasModifiers ? 1_000_000_000 : 1000) == 0 } == true
        default: false
        }
    }

    /// Whether a range's bounds are ISO dates that it holds as they are.
    private func hasPlainBounds(_ range: Bytes) -> Bool {
        range.split { #"[](){},""#.utf8.contains($0) }.map { Bytes(Array($0)).trimmed }.allSatisfy { bound in
            guard let instant = Instant(bound) else {
                return ["", "empty", "infinity", "-infinity"].contains(bound.string)
            }
            return base.hasPrefix("date")
                ? bound.count == 10 : instant.nanoseconds % 1000 == 0 && (base.hasPrefix("tstz") || instant.offset == 0)
        }
    }

    /// Another spelling, such as `10.0.0.1` for `10.0.0.1/32`, is no loss.
    fileprivate func keeps(_ given: Value, as stored: Value) -> Bool {
        if let elements = stored.elements {
            return given.elements.map { $0.count == elements.count && zip($0, elements).allSatisfy(keeps) } ?? true
        }
        if let members = stored.members {
            return members.allSatisfy { name, value in given.member(name).map { keeps($0, as: value) } ?? true }
        }
        let given = given.asCell
        guard let text = given.text, let storedText = stored.text else {
            return stored.kind != .number || Equality.loose.holds(given, stored)
        }
        if let type = stored.typed?.ordinalType ?? (base == "time" ? ClockTime.type : nil) {
            // An offset or a date is dropped from a time.
            guard let key = type.key(text) else { return base != "time" && (!hasModifiers || text == storedText) }
            return type.key(storedText).map { Equality.exact.holds(.number(key), .number($0)) } ?? false
        }
        if base == "char" { return text == storedText }
        if ["daterange", "datemultirange", "tsrange", "tsmultirange", "tstzrange", "tstzmultirange"].contains(base) {
            return text == storedText || hasPlainBounds(text)
        }
        if isPadded { return text.hasPrefix(storedText) }
        guard family != .text, family != .printed(isText: true), element != .text || family != .array else {
            return text == storedText
        }
        return Instant(stored) == nil || Equality.loose.holds(given, stored)
    }
}
