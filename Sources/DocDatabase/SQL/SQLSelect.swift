import DocBase
import DocCore

/// How a value that the database sends becomes JSON.
package enum CellForm {
    /// By the type of each value, in SQLite.
    case dynamic
    /// The same, with nothing lost: bytes, and text that is not UTF-8, are objects.
    case identity
    case number, bool, text, json
    case timestamp(isUTC: Bool)
    case ordinal(OrdinalType)
    /// JSON whose strings are to be changed so.
    case list(spelling: (Bytes) -> Bytes?)
}

package struct SQLOutput {
    package let sql: SQL
    package let form: CellForm

    package init(_ sql: SQL, _ form: CellForm) {
        self.sql = sql
        self.form = form
    }
}

/// A column, or a path into one, in one database's SQL. Its tests may give null in place of false.
package protocol SQLField {
    var traits: FieldTraits { get }
    var output: SQLOutput { get }

    func isOne(of kinds: Kinds) -> SQL
    func test(_ kinds: Kinds, or matches: [Match]) -> SQL
    /// Rows that agree in the output and in the further terms have values that docshell does not tell apart.
    func key(needsSpelling: Bool) -> (output: SQLOutput, further: [SQL])
    func orderTerm(_ ordering: Selection.Ordering) -> SQL
    /// `filter` goes right after the aggregate's call.
    func total(_ aggregate: Aggregate, filter: SQL) -> SQLOutput
}

/// A `SELECT`, and how its rows are written as JSON.
package struct SQLSelect {
    package private(set) var sql: SQL = ""
    package private(set) var forms: [CellForm] = []
    /// The text before each cell, and after the last.
    package private(set) var glue: [Bytes] = []
    private var outputs: [SQL] = []
    private var pending: String = ""
    private var hasDocument: Bool = false

    package init(_ selection: Selection, from table: some SQLTable) throws {
        var conditions = [try table.sql(for: selection.filter)].filter { _ in selection.filter.truth != true }
        var tail: SQL = ""
        if let grouping = selection.grouping {
            tail = try add(grouping, of: table)
        } else {
            if selection.identifies {
                pending = table.identity.isEmpty ? "[null," : "[["
                for (position, part) in table.identity.enumerated() {
                    add(part)
                    pending = position + 1 < table.identity.count ? "," : "],"
                }
            }
            addDocument(of: table, only: selection.only)
            if selection.identifies { pending += "]" }
        }
        if let ordering = selection.ordering, let field = table.field(at: ordering.path) {
            if field.traits.kinds.contains(.null) {
                conditions.append(field.isOne(of: field.traits.kinds.subtracting(.null)))
            }
            tail = " ORDER BY \(field.orderTerm(ordering))"
        }
        if let limit = selection.limit { tail = "\(tail) LIMIT \(limit)" }
        let filter: SQL = conditions.isEmpty ? "" : " WHERE \(conditions.joined(by: " AND "))"
        finish { "SELECT \($0) FROM \(table.reference)\(filter)\(tail)" }
    }

    /// Each row is a list: of a list for each of `lists`, and then of the table's document, if there is a table.
    /// `statement` gets the outputs.
    package init(lists: [[SQLOutput]], documentOf table: (any SQLTable)? = nil, statement: (SQL) -> SQL) {
        pending = "["
        for (number, list) in lists.enumerated() {
            pending += number > 0 ? ",[" : "["
            for (position, output) in list.enumerated() {
                if position > 0 { pending += "," }
                add(output)
            }
            pending += "]"
        }
        if let table {
            pending += lists.isEmpty ? "" : ","
            addDocument(of: table, only: nil)
        }
        pending += "]"
        hasDocument = table != nil
        finish(statement)
    }

    /// The elements of such a row.
    package func parts(of line: ByteBuffer) throws -> [Value] {
        let text = line.borrowed.slice(0..<line.count - 1).copied()
        // Only a document may hold JSON from the database, which has to be checked.
        return try (hasDocument ? Value(parsing: text, name: "a row") : Value(token: text)).asList
    }

    private mutating func add(_ output: SQLOutput) {
        glue.append(Bytes(pending))
        outputs.append(output.sql)
        forms.append(output.form)
        pending = ""
    }

    private mutating func finish(_ statement: (SQL) -> SQL) {
        glue.append(Bytes(pending + "\n"))
        sql = statement(outputs.isEmpty ? "1" : outputs.commaSeparated)
    }

    private mutating func addDocument(of table: some SQLTable, only: [String]?) {
        pending += "{"
        for (position, name) in (table.columnNames ?? []).filter({ only?.contains($0) != false }).enumerated() {
            pending += (position > 0 ? "," : "") + Value(name).json.string + ":"
            if let field = table.field(at: [name]) { add(field.output) }
        }
        pending += "}"
    }

    /// Returns the `GROUP BY` clause.
    private mutating func add(_ grouping: Selection.Grouping, of table: some SQLTable) throws -> SQL {
        var terms: [SQL] = []
        pending = "{\"_id\":{"
        for (position, path) in grouping.totals.keys.enumerated() {
            let (output, further) = try table.knownField(at: path).key(needsSpelling: grouping.totals.needsSpelling)
            pending += (position > 0 ? "," : "") + "\"k\(position)\":"
            add(output)
            terms += ["\(position + 1)"] + further
        }
        pending += "},\"all\":"
        add(SQLOutput("count(*)", .number))
        var filter: SQL = ""
        if grouping.decided.truth != true {
            filter = " FILTER (WHERE \(try table.sql(for: grouping.decided)))"
            pending = ",\"decided\":"
            add(SQLOutput("count(*)\(filter)", .number))
        }
        for (position, item) in grouping.totals.items.enumerated() {
            pending = ",\"t\(position)\":"
            add(try table.knownField(at: item.path).total(item.aggregate, filter: filter))
        }
        pending = "}"
        return terms.isEmpty ? "" : " GROUP BY \(terms.commaSeparated)"
    }
}

extension SQLTable {
    fileprivate func knownField(at path: [String]) throws -> any SQLField {
        guard let field = field(at: path) else { throw Diagnostic("\(name) has no column `\(path[0])`") }
        return field
    }

    fileprivate func sql(for filter: Filter) throws -> SQL {
        switch filter {
        case .constant(let truth): truth ? "true" : "false"
        case .field(let path, let kinds, let matches): try knownField(at: path).test(kinds, or: matches)
        case .kind(let path, let kinds): try knownField(at: path).isOne(of: kinds)
        case .summable(let path): try knownField(at: path).isOne(of: [.number, .null])
        case .exists(let path): "\(name: path[0]) IS NOT NULL"
        case .not(let inner): "(\(try sql(for: inner))) IS NOT TRUE"
        case .all(let parts): try parts.map(sql).allHold
        case .any(let parts): try parts.map(sql).anyHolds
        }
    }
}
