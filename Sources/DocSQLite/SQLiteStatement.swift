import DocBase
import DocCore
import DocDatabase

#if canImport(FoundationEssentials)
    import struct FoundationEssentials.Data
#else
    import struct Foundation.Data
#endif

/// A prepared statement, and the way between its values and docshell's.
final class SQLiteStatement {
    private typealias Storage = SQLiteLibrary.Storage

    private let connection: SQLiteConnection
    private let library: SQLiteLibrary
    private var handle: OpaquePointer?
    private let scratch: ByteBuffer = ByteBuffer()

    init(_ sql: SQL, on connection: SQLiteConnection) throws {
        self.connection = connection
        library = connection.library
        guard case let text = sql.text(marking: { _ in "?" }), !text.utf8.contains(0) else {
            throw Diagnostic("a name in SQLite cannot hold the character U+0000")
        }
        try connection.check(library.sqlite3_prepare_v2(connection.handle, text, -1, &handle, nil))
        try bind(sql.values[...])
    }

    deinit {
        close()
    }

    func close() {
        _ = library.sqlite3_finalize(handle)
        handle = nil
    }

    var columnCount: Int { Int(library.sqlite3_column_count(handle)) }

    /// False at the end.
    func step() throws -> Bool {
        let status = library.sqlite3_step(handle)
        try connection.check(status)
        return status == SQLiteLibrary.Status.row
    }

    func reset() { _ = library.sqlite3_reset(handle) }

    func bind(_ values: ArraySlice<Value>) throws {
        for index in values.indices { try bind(values[index], at: index - values.startIndex) }
    }

    /// An object stands for bytes, which its member `blob` has in Base64, or for text, which `text` has so.
    func bind(_ value: Value, at index: Int) throws {
        let position = Int32(index + 1)
        let status: Int32
        switch value.kind {
        case .null, .list: status = library.sqlite3_bind_null(handle, position)
        case .bool: status = library.sqlite3_bind_int64(handle, position, value.isTrue ? 1 : 0)
        case .number:
            status =
                (value.numeral?.integer).map { library.sqlite3_bind_int64(handle, position, Int64($0)) }
                ?? library.sqlite3_bind_double(
                    handle, position, SortKey.shortDouble(of: value) ?? Double(value.json.string) ?? 0)
        case .string:
            status = value.plainText.withBuffer { [text = value.plainText] _ in
                library.sqlite3_bind_text(
                    handle, position, text.characters, Int32(clamping: text.count), SQLiteLibrary.transient)
            }
        case .object:
            guard let data = (value["blob"] ?? value["text"])?.string.flatMap({ Data(base64Encoded: $0) }) else {
                throw Diagnostic(
                    "a column of bytes takes them in Base64, and \((value["blob"] ?? value).brief) is not that",
                    hint: "base64(s) makes that of text")
            }
            let bytes = Bytes(Array(data))
            status = withExtendedLifetime(bytes) {
                value["blob"] == nil
                    ? library.sqlite3_bind_text(
                        handle, position, bytes.characters, Int32(clamping: bytes.count), SQLiteLibrary.transient)
                    : library.sqlite3_bind_blob(
                        handle, position, bytes.start, Int32(clamping: bytes.count), SQLiteLibrary.transient)
            }
        }
        try connection.check(status)
    }

    func write(column index: Int, as form: CellForm, to output: ByteBuffer) throws {
        let value = library.sqlite3_column_value(handle, Int32(index))
        switch library.sqlite3_value_type(value) {
        case Storage.integer:
            let integer = library.sqlite3_value_int64(value)
            if case .bool = form, integer & ~1 == 0 { return output.append(integer == 1 ? "true" : "false") }
            output.append(integer: Int(integer))
        case Storage.real:
            let real = library.sqlite3_value_double(value)
            output.append(real.isFinite ? real.description : real < 0 ? "-9e999" : "9e999")
        case Storage.text: try write(text: value, of: index, as: form, to: output)
        case Storage.blob:
            let letters = Data(library.bytes(of: value)).base64EncodedString()
            if case .identity = form { return output.append("{\"blob\":\"\(letters)\"}") }
            guard letters.utf8.count == 24, let uuid = Bytes(letters).uuidFromBase64 else {
                return output.append("\"\(letters)\"")
            }
            TypedScalar.write(.uuid, key: uuid, text: Bytes(letters), to: output)
        default: output.append("null")
        }
    }

    private func write(text value: OpaquePointer?, of index: Int, as form: CellForm, to output: ByteBuffer) throws {
        scratch.truncate()
        if let start = library.sqlite3_value_text(value), case let count = Int(library.sqlite3_value_bytes(value)) {
            scratch.reserve(count).update(from: start, count: count)
            scratch.advance(count)
        }
        let text = scratch.borrowed
        guard text.isASCII || String(validating: text, as: UTF8.self) != nil else {
            if case .identity = form { return output.append("{\"text\":\"\(Data(text).base64EncodedString())\"}") }
            let column = library.sqlite3_column_name(handle, Int32(index)).map { String(cString: $0) } ?? ""
            throw Diagnostic(
                "the column `\(column)` in \(connection.name) holds text that is not UTF-8: \(Value(text.string).brief)",
                hint: "`select` the other fields", cause: .malformedData)
        }
        switch form {
        case .number: output.append(text)
        case .json:
            guard let json = try? Value(parsing: text.copied(), name: "", isStrict: true) else { fallthrough }
            JSONWriter(to: output).write(json)
        default: Escapes.writeString(text, to: output)
        }
    }
}

/// The rows of a statement as lines of JSON.
final class SQLiteCursor: Cursor {
    let statement: SQLiteStatement
    private let select: SQLSelect
    private var rowLimit: Int

    /// The first read stops after `expectedCount` rows, as the next may be far off.
    init(_ select: SQLSelect, expectedCount: Int? = nil, on connection: SQLiteConnection) throws {
        self.select = select
        rowLimit = max(1, expectedCount ?? .max)
        statement = try SQLiteStatement(select.sql, on: connection)
    }

    func read(about size: Int, into output: ByteBuffer) throws -> Bool {
        let (end, forms, glue) = (output.count + size, select.forms, select.glue)
        defer { rowLimit = min(rowLimit, .max / 4) * 4 }
        for _ in 0..<rowLimit {
            guard try statement.step() else { return false }
            for index in forms.indices {
                output.append(glue[index])
                try statement.write(column: index, as: forms[index], to: output)
            }
            output.append(glue[forms.count])
            if output.count >= end { break }
        }
        return true
    }

    func close() { statement.close() }
}
