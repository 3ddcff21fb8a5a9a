import DocBase
import DocCore
import DocDatabase

/// Many rows go in one statement, as one parameter of JSON, so that constraints are judged on all of them together.
extension PostgresTable {
    func write(_ statement: SQL) -> Write { write(statement, changing: nil) }

    private func write(_ statement: SQL, changing count: Int?) -> Write {
        Write {
            statement.description { "$\($0)" }
        } send: { [self] in
            let done = try backend.connection().count(of: statement)
            if let count, done < count { throw skipped(count - done) }
            return []
        }
    }

    private func batches<Item>(_ items: some RandomAccessCollection<Item>) -> [[Item]] {
        stride(from: 0, to: items.count, by: Self.batchSize).map { Array(items.dropFirst($0).prefix(Self.batchSize)) }
    }

    /// Starts the names of the columns of `v`, which must not be the table's own.
    private var prefix: String {
        columns.contains { "kcn".includes(String($0.name.prefix(1))) && $0.name.dropFirst().allSatisfy(\.isNumber) }
            ? "docshell_" : ""
    }

    /// A table `v` with the columns `k0…` for an identity, `c0…` for cells, and `n` for the ordinal if that is wanted.
    func records(_ rows: [RowUpdate], of columns: [PostgresColumn], identified: Bool, numbered: Bool = false) throws
        -> SQL
    {
        var fields: [(name: String, type: String)] = (identified ? identityColumns : []).indices.map {
            ("k\($0)", "text")
        }
        fields += columns.enumerated().map { ("c\($0)", $1.sentType(isUpdate: identified)) }
        if numbered { fields.append(("n", "bigint")) }
        let names = fields.map { Bytes(prefix + $0.name) }
        let objects = try rows.map { identity, ordinal, cells in
            Value.object(
                Members(
                    distinct: Array(
                        zip(names, identity.asList + (try zip(cells, columns).map(stored)) + [.integer(ordinal)]))))
        }
        let types: [SQL] = fields.map { "\(trusted: prefix + $0.name) \(trusted: $0.type)" }
        return
            "json_to_recordset(\(value: .list(objects))) AS v(\(types.isEmpty ? "unused text" : types.commaSeparated))"
    }

    var ordinal: SQL { "v.\(trusted: prefix)n" }

    func cell(_ position: Int, of column: PostgresColumn) -> SQL {
        let cell: SQL = "v.\(trusted: prefix)c\(position)"
        // The text of money depends on the server's locale.
        return column.family == .bytes
            ? "decode(\(cell), 'base64')" : column.isMoney ? "\(cell)::\(trusted: column.type)" : cell
    }

    /// The same in an update of the row `t`, where what the document does not show stays as it is.
    private func revisedCell(_ position: Int, of column: PostgresColumn) -> SQL {
        let (old, new): (SQL, SQL) = ("t.\(name: column.name)", cell(position, of: column))
        switch column.family {
        case .composite:
            // A member that is not sent keeps its value, so JSON's null does not become SQL's.
            return """
                CASE WHEN \(new) IS NOT NULL THEN json_populate_record(\(old), (SELECT coalesce(json_object_agg(m.key, \(new) -> m.key), '{}') \
                FROM json_each(to_json(json_populate_record(\(old), '{}'))) m \
                WHERE m.value::jsonb::text <> coalesce((\(new) -> m.key)::jsonb::text, 'null'))) END
                """
        case .array:
            return """
                CASE WHEN left(\(old)::text, 1) = '[' AND array_ndims(\(old)) = array_ndims(\(new)) THEN ((SELECT string_agg(format('[%s:%s]', \
                array_lower(\(old), g.d), array_lower(\(old), g.d) + array_length(\(new), g.d) - 1), '' ORDER BY g.d) \
                FROM generate_series(1, array_ndims(\(new))) g(d)) || '=' || \(new)::text)::\(trusted: column.type) ELSE \(new) END
                """
        default: return new
        }
    }

    private var isThatRow: SQL {
        identityColumns.enumerated().map { "t.\(name: $1.name) = v.\(trusted: prefix)k\($0)::\(trusted: $1.type)" }
            .joined(by: " AND ")
    }

    func forEachImage(
        of rows: [RowUpdate], setting names: [String], in store: any RowStore, visit: (RowChange) throws -> Void
    ) throws {
        guard let store = store as? PostgresStore else { return }
        let (columns, positions) = (names.compactMap(column), names.compactMap(store.columns.firstIndex))
        let records = try records(rows, of: columns, identified: true)
        let select = SQLSelect(lists: [
            PostgresStore.identity, store.image, columns.enumerated().map { SQLOutput(revisedCell($0, of: $1), .text) },
        ]) {
            "SELECT \($0) FROM \(store.reference) t JOIN \(records) ON \(isThatRow)"
        }
        try backend.connection().forEachRow(of: select) { parts in
            var new = positions.isEmpty ? [] : parts[1].asList
            for (position, cell) in zip(positions, parts[2].asList) { new[position] = cell }
            try visit(RowChange(identity: parts[0], old: parts[1], new: .list(new)))
        }
    }

    func stored(_ value: Value, in column: PostgresColumn) throws -> Value {
        let takesMeaning = [.integer, .numeric, .float4, .float8, .uuid].contains(column.family)
        let value = value.typed.flatMap { takesMeaning ? $0.meaning : nil } ?? value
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

    func deletion(of identities: [Value], isFirst: Bool) throws -> Write {
        let records = try records(identities.map { ($0, 0, []) }, of: [], identified: true)
        let sql: SQL = "DELETE FROM \(reference) t USING \(records) WHERE \(isThatRow)"
        // A row that is found by its place may have moved, and not gone.
        guard !isFirst, identityColumns.map(\.name) == primaryKey else { return write(sql, changing: identities.count) }
        return Write(text: write(sql).text) { [self] in
            let connection = try backend.connection()
            guard try connection.count(of: sql) < identities.count else { return [] }
            let left = try connection.json(
                "SELECT to_json(count(*)) FROM \(reference) t JOIN \(records) ON \(isThatRow)")
            guard !left.isTrue else { throw skipped(left.wholeNumber ?? 1) }
            return []
        }
    }

    func update(_ names: [String], in rows: [RowUpdate], takeStored: ((Int, Value) -> Void)?) throws -> [Write] {
        let columns = names.compactMap(column)
        for (position, column) in columns.enumerated() {
            try requireKept(rows.lazy.map { $0.cells[position] }, in: column)
        }
        let assignments: [SQL] = columns.enumerated().map { "\(name: $1.name) = \(revisedCell($0, of: $1))" }
        let records = try records(rows, of: columns, identified: true, numbered: takeStored != nil)
        let sql: SQL = "UPDATE \(reference) t SET \(assignments.commaSeparated) FROM \(records) WHERE \(isThatRow)"
        let update = takeStored.map { take in
            write(sql, changing: rows.count, returning: [SQLOutput(ordinal, .number)], andDocuments: true) {
                take($0[0].asList[0].wholeNumber ?? 0, $0[1])
            }
        }
        return [update ?? write(sql, changing: rows.count)] + sequenceWrites(afterSetting: names)
    }

    /// `take` gets the list of the outputs for each row, and then its document.
    private func write(
        _ sql: SQL, changing count: Int, returning outputs: [SQLOutput], andDocuments: Bool,
        take: @escaping ([Value]) -> Void
    ) -> Write {
        Write(text: write(sql).text) { [self] in
            var (made, done): ([Value], Int) = ([], 0)
            let select = SQLSelect(lists: [outputs], documentOf: andDocuments ? self : nil) { "\(sql) RETURNING \($0)" }
            try backend.connection().forEachRow(of: select) {
                take($0)
                made += $0.dropFirst()
                done += 1
            }
            guard done >= count else { throw skipped(count - done) }
            return made
        }
    }

    func insertion(of documents: ArraySlice<Value>, into names: [String], returning: Bool, imaging: Imaging?) throws
        -> [Write]
    {
        for column in names.compactMap(column) where column.mayAlter {
            try requireKept(documents.lazy.map { [name = Bytes(column.name)] in $0.member(name) ?? .null }, in: column)
        }
        return try rowWrites(of: documents, into: names, returning: returning, imaging: imaging)
            + sequenceWrites(afterSetting: names)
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

    private func rowWrites(of documents: ArraySlice<Value>, into names: [String], returning: Bool, imaging: Imaging?)
        throws -> [Write]
    {
        let (columns, reader) = (names.compactMap(column), CellReader(columns: names))
        let list: SQL = names.isEmpty ? "" : " (\(names.map { "\(name: $0)" }.commaSeparated))"
        if !returning, imaging == nil, takesCopy, !names.isEmpty,
            !columns.contains(where: { [.array, .composite, .bytes].contains($0.family) || $0.isMoney })
        {
            return [copy("COPY \(reference)\(list) FROM STDIN", of: documents, into: columns, reader: reader)]
        }
        return try batches(documents).map { part in
            let rows = part.map { (identity: Value.null, ordinal: 0, cells: reader.cells(of: $0).map { $0 ?? .null }) }
            let cells = columns.enumerated().map { cell($0, of: $1) }
            let sql: SQL =
                "INSERT INTO \(reference) AS t\(list) OVERRIDING SYSTEM VALUE SELECT \(cells.commaSeparated) FROM \(try records(rows, of: columns, identified: false))"
            guard returning || imaging != nil else { return write(sql, changing: part.count) }
            return write(
                sql, changing: part.count, returning: (imaging?.store as? PostgresStore)?.image ?? [],
                andDocuments: returning
            ) {
                imaging?.take($0[0])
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
