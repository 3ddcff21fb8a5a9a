import DocCore
import DocDatabase

/// Many rows go in one statement, as one parameter of JSON, so that constraints are judged on all of them together.
extension PostgresTable {
    private static let batchSize: Int = 50_000

    func write(_ statement: SQL) -> Write { write(statement, changing: nil) }

    private func write(_ statement: SQL, changing count: Int?) -> Write {
        Write {
            statement.description { "$\($0)" }
        } send: { [self] in
            let done = try backend.connection().run(statement).parts(separatedBy: " ").last.flatMap { Int($0) }
            if let count, done ?? 0 < count { throw skipped(count - (done ?? 0)) }
            return []
        }
    }

    private func batches<Item>(_ items: some RandomAccessCollection<Item>) -> [[Item]] {
        stride(from: 0, to: items.count, by: Self.batchSize).map { Array(items.dropFirst($0).prefix(Self.batchSize)) }
    }

    /// A table `v` with the columns `k0…` for an identity and `c0…` for cells.
    private func records(_ rows: [(identity: Value, cells: [Value])], of columns: [PostgresColumn], identified: Bool)
        throws -> SQL
    {
        let keys = identified ? identityColumns : []
        let names = keys.indices.map { Bytes("k\($0)") } + columns.indices.map { Bytes("c\($0)") }
        let objects = try rows.map { identity, cells in
            Value.object(Members(distinct: Array(zip(names, identity.asList + (try zip(cells, columns).map(stored))))))
        }
        let types: [SQL] =
            keys.indices.map { "k\($0) text" }
            + columns.enumerated().map { "c\($0) \(trusted: $1.family == .bytes ? "text" : $1.type)" }
        return "json_to_recordset(\(value: .list(objects))) AS v(\(types.isEmpty ? "c0 text" : types.commaSeparated))"
    }

    private func cell(_ position: Int, of column: PostgresColumn) -> SQL {
        column.family == .bytes ? "decode(v.c\(position), 'base64')" : "v.c\(position)"
    }

    private var isThatRow: SQL {
        identityColumns.enumerated().map { "t.\(name: $1.name) = v.k\($0)::\(trusted: $1.type)" }.joined(by: " AND ")
    }

    private func stored(_ value: Value, in column: PostgresColumn) throws -> Value {
        switch column.family {
        case .json, .jsonb: return value
        case .array where column.element == .json || column.element == .jsonb:
            // As a list, the server would take an element that is a list for another dimension.
            guard let elements = value.elements else { return value }
            let texts = elements.map {
                $0.isNull
                    ? "NULL"
                    : "\"" + $0.json.string.substituting("\\", with: "\\\\").substituting("\"", with: "\\\"") + "\""
            }
            return Value("{" + texts.joined(separator: ",") + "}")
        case .array: return try value.mappingLeaves(column.stored)
        case .composite:
            // The server would drop it in silence.
            guard let stray = value.members?.first(where: { !column.memberNames.contains($0.name.string) }) else {
                return value
            }
            throw Diagnostic(
                "the column `\(column.name)` of \(name) has no member `\(stray.name.string)`",
                hint: "it has \(column.memberNames.listed())")
        case .timestamp, .timestampUTC:
            // The server would drop an offset, or take a time without one for its own zone's.
            return try Instant(value).map { Value($0.utcText) } ?? scalar(value, for: column.name)
        case .integer:
            if case .number(let digits) = value, digits.withBuffer({ $0.allSatisfy { $0 &- 0x30 < 10 } }) {
                return value
            }
            guard case let plain = try scalar(value, for: column.name), plain.numeral?.integer == nil else {
                return value.asCell
            }
            return plain.wholeNumber.map(Value.integer) ?? plain
        default: return try scalar(value, for: column.name)
        }
    }

    func deletion(of identities: [Value]) throws -> [Write] {
        let parts = batches(identities)
        // An earlier part may cascade to the rows of a later one.
        return try parts.map { part in
            write(
                "DELETE FROM \(reference) t USING \(try records(part.map { ($0, []) }, of: [], identified: true)) WHERE \(isThatRow)",
                changing: parts.count == 1 ? part.count : nil)
        }
    }

    func update(_ names: [String], in rows: [(identity: Value, cells: [Value])]) throws -> [Write] {
        let columns = names.compactMap(column)
        let assignments: [SQL] = columns.enumerated().map { "\(name: $1.name) = \(cell($0, of: $1))" }
        return try batches(rows).map { part in
            write(
                "UPDATE \(reference) t SET \(assignments.commaSeparated) FROM \(try records(part, of: columns, identified: true)) WHERE \(isThatRow)",
                changing: part.count)
        } + sequenceWrites(afterSetting: names)
    }

    func insertion(of documents: ArraySlice<Value>, into names: [String], returning: Bool) throws -> [Write] {
        try rowWrites(of: documents, into: names, returning: returning) + sequenceWrites(afterSetting: names)
    }

    private func sequenceWrites(afterSetting names: [String]) -> [Write] {
        let givesSerial = primaryKey.count == 1 && names.contains(primaryKey[0]) && makesValue(of: primaryKey[0])
        return givesSerial && column(primaryKey[0])?.family == .integer ? [write(sequenceAdvance)] : []
    }

    /// Keys that are given leave the key's sequence behind, and it would come to make one that is taken.
    private var sequenceAdvance: SQL {
        """
        SELECT setval(seqrelid, highest) FROM pg_sequence, (SELECT max(\(name: primaryKey[0])) AS highest FROM \(reference)) t \
        WHERE CASE WHEN seqrelid = pg_get_serial_sequence(\(text: reference.text { _ in "" }), \(text: primaryKey[0]))::regclass \
        AND seqincrement > 0 AND highest BETWEEN seqmin AND seqmax THEN CASE WHEN has_sequence_privilege(seqrelid, 'UPDATE') \
        AND has_sequence_privilege(seqrelid, 'USAGE') THEN highest > coalesce(pg_sequence_last_value(seqrelid), seqstart - 1) END END
        """
    }

    private func rowWrites(of documents: ArraySlice<Value>, into names: [String], returning: Bool) throws -> [Write] {
        let (columns, reader) = (names.compactMap(column), CellReader(columns: names))
        let list: SQL = names.isEmpty ? "" : " (\(names.map { "\(name: $0)" }.commaSeparated))"
        if !returning, takesCopy, !names.isEmpty,
            !columns.contains(where: { [.array, .composite, .bytes].contains($0.family) })
        {
            return [copy("COPY \(reference)\(list) FROM STDIN", of: documents, into: columns, reader: reader)]
        }
        return try batches(documents).map { part in
            let rows = part.map { (identity: Value.null, cells: reader.cells(of: $0).map { $0 ?? .null }) }
            let cells = columns.enumerated().map { cell($0, of: $1) }
            let sql: SQL =
                "INSERT INTO \(reference)\(list) OVERRIDING SYSTEM VALUE SELECT \(cells.commaSeparated) FROM \(try records(rows, of: columns, identified: false))"
            guard returning else { return write(sql, changing: part.count) }
            return Write(text: write(sql).text) { [self] in
                let (select, connection, lines) = (
                    SQLSelect(sql, returningFrom: self), try backend.connection(), ByteBuffer()
                )
                var made: [Value] = []
                try connection.run(select.sql, rowByRow: true) { result in
                    lines.truncate()
                    guard PostgresRowWriter(select, library: connection.library).write(result, to: lines) > 0 else {
                        return
                    }
                    made.append(try Value(parsing: lines.bytes(), name: name))
                }
                guard made.count >= part.count else { throw skipped(part.count - made.count) }
                return made
            }
        }
    }

    private func copy(_ sql: SQL, of documents: ArraySlice<Value>, into columns: [PostgresColumn], reader: CellReader)
        -> Write
    {
        func append(_ document: Value, to output: ByteBuffer) throws {
            for (index, cell) in reader.cells(of: document).enumerated() {
                if index > 0 { output.append(UInt8.tab) }
                let (value, family) = (try stored(cell ?? .null, in: columns[index]), columns[index].family)
                if value.isNull {
                    output.append("\\N")
                } else if case .number(let digits) = value {
                    output.append(digits)
                } else {
                    Self.escape(family == .json || family == .jsonb ? value.json : value.plainText, to: output)
                }
            }
            output.append(UInt8.lineFeed)
        }
        let text = {
            let rows = ByteBuffer()
            for document in documents { try? append(document, to: rows) }
            return sql.text { _ in "" } + "\n" + rows.bytes().string + "\\."
        }
        return Write(text: text) { [self] in
            var rest = documents
            let count = try backend.connection().copy(sql) { output in
                while output.count < 64 << 10, let document = rest.popFirst() { try append(document, to: output) }
                try backend.work.monitor.report(
                    "writing to \(name)", done: documents.count - rest.count, of: documents.count, .documents)
                return !rest.isEmpty
            }
            guard count >= documents.count else { throw skipped(documents.count - count) }
            return []
        }
    }

    private static func escape(_ text: Bytes, to output: ByteBuffer) {
        guard text.withBuffer({ $0.contains { $0 == .backslash || $0 < .space } }) else { return output.append(text) }
        for byte in text {
            guard byte == .backslash || byte < .space else {
                output.append(byte)
                continue
            }
            output.append("\\" + Int(byte).padded(to: 3, radix: 8))
        }
    }
}
