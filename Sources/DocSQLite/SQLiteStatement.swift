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
        try connection.check(library.prepare(connection.handle, text, -1, &handle, nil))
        try bind(sql.values[...])
    }

    deinit {
        close()
    }

    func close() {
        _ = library.finalize(handle)
        handle = nil
    }

    var columnCount: Int { Int(library.columnCount(handle)) }

    /// False at the end.
    func step() throws -> Bool {
        let status = library.step(handle)
        try connection.check(status)
        return status == SQLiteLibrary.Status.row
    }

    func reset() { _ = library.reset(handle) }

    func bind(_ values: ArraySlice<Value>) throws {
        for index in values.indices { try bind(values[index], at: index - values.startIndex) }
    }

    /// An object stands for bytes, which its member `blob` has in Base64.
    func bind(_ value: Value, at index: Int) throws {
        let position = Int32(index + 1)
        let status: Int32
        switch value.kind {
        case .null, .list: status = library.bindNull(handle, position)
        case .bool: status = library.bindInteger(handle, position, value.isTrue ? 1 : 0)
        case .number:
            status =
                (value.numeral?.integer).map { library.bindInteger(handle, position, Int64($0)) }
                ?? library.bindReal(handle, position, SortKey.shortDouble(of: value) ?? Double(value.json.string) ?? 0)
        case .string:
            status = value.plainText.withBuffer { [text = value.plainText] _ in
                library.bindText(handle, position, text.start, Int32(clamping: text.count), SQLiteLibrary.transient)
            }
        case .object:
            guard let data = value["blob"]?.string.flatMap({ Data(base64Encoded: $0) }) else {
                throw Diagnostic(
                    "a column of bytes takes them in Base64, and \((value["blob"] ?? value).brief) is not that",
                    hint: "base64(s) makes that of text")
            }
            let bytes = Bytes(Array(data))
            status = withExtendedLifetime(bytes) {
                library.bindBlob(handle, position, bytes.start, Int32(clamping: bytes.count), SQLiteLibrary.transient)
            }
        }
        try connection.check(status)
    }

    func write(column index: Int, as form: CellForm, to output: ByteBuffer) throws {
        let value = library.column(handle, Int32(index))
        switch library.storage(value) {
        case Storage.integer:
            let integer = library.integer(value)
            if case .bool = form, integer & ~1 == 0 { return output.append(integer == 1 ? "true" : "false") }
            output.append(integer: Int(integer))
        case Storage.real:
            let real = library.real(value)
            output.append(real.isFinite ? real.description : real < 0 ? "-9e999" : "9e999")
        case Storage.text: try write(text: value, of: index, as: form, to: output)
        case Storage.blob:
            let letters = "\"" + Data(library.bytes(of: value)).base64EncodedString() + "\""
            if case .identity = form { output.append("{\"blob\":\(letters)}") } else { output.append(letters) }
        default: output.append("null")
        }
    }

    private func write(text value: OpaquePointer?, of index: Int, as form: CellForm, to output: ByteBuffer) throws {
        scratch.truncate()
        if let start = library.text(value), case let count = Int(library.byteCount(value)) {
            scratch.reserve(count).update(from: start, count: count)
            scratch.advance(count)
        }
        let text = scratch.borrowed
        guard text.isASCII || String(validating: text, as: UTF8.self) != nil else {
            let column = library.columnName(handle, Int32(index)).map { String(cString: $0) } ?? ""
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
