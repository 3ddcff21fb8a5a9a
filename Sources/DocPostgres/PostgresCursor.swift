import DocBase
import DocCore
import DocDatabase

/// The rows of a query, fetched in parts. The next part is on its way while one is being worked on.
final class PostgresCursor: Cursor {
    private let connection: PostgresConnection
    private let writer: PostgresRowWriter
    private let name: String = "c" + randomIdentifier()
    private let received: ByteBuffer = ByteBuffer()
    private var batchSize: Int
    private var batchCount: Int = 0
    private var isAsking: Bool = false
    private var hasEnded: Bool = false

    init(_ select: SQLSelect, expectedCount: Int?, on connection: PostgresConnection) throws {
        self.connection = connection
        writer = PostgresRowWriter(select, library: connection.library)
        batchSize = min(max(1, expectedCount ?? 64), 64)
        try connection.run("DECLARE \(name: name) NO SCROLL CURSOR FOR \(select.sql)")
    }

    private func ask() throws {
        try connection.send("FETCH \(batchSize) FROM \(name: name)")
        isAsking = true
        connection.receivePending = { [self] in
            isAsking = false
            var count = 0
            _ = try connection.receive { count += writer.write($0, to: received) }
            (hasEnded, batchCount) = (count < batchSize, batchCount + 1)
            batchSize = max(1, min(batchSize * 4, batchSize * (512 << 10) / max(1, received.count), 20_000))
        }
    }

    func read(about size: Int, into output: ByteBuffer) throws -> Bool {
        if !isAsking, received.count == 0, !hasEnded { try ask() }
        if isAsking { try connection.receivePending.take()?() }
        output.append(received.borrowed)
        received.truncate()
        // Many scans stop early, and a part that has been asked for has to be waited for.
        if !hasEnded, batchCount > 3 { try ask() }
        return !hasEnded
    }

    func close() {
        if isAsking { connection.dropPending() }
        _ = try? connection.run("CLOSE \(name: name)")
    }
}

/// The rows of a query that runs in one go, as only then can the server use several cores. They wait in a spool.
final class PostgresReply: Cursor {
    private let spool: Spool = Spool()
    private var offset: Int = 0

    init(_ select: SQLSelect, on connection: PostgresConnection) throws {
        let (writer, line) = (PostgresRowWriter(select, library: connection.library), ByteBuffer())
        try connection.run(select.sql, rowByRow: true) { result in
            line.truncate()
            _ = writer.write(result, to: line)
            try spool.append(line.borrowed)
        }
    }

    func read(about size: Int, into output: ByteBuffer) throws -> Bool {
        let start = output.count
        try spool.read(from: offset, limit: size, into: output)
        offset += output.count - start
        return offset < spool.count
    }

    func close() {}
}

/// Turns results into lines of JSON.
final class PostgresRowWriter {
    private let library: PostgresLibrary
    private let select: SQLSelect
    private let scratch: ByteBuffer = ByteBuffer()

    init(_ select: SQLSelect, library: PostgresLibrary) {
        self.select = select
        self.library = library
    }

    /// Returns the count of rows.
    func write(_ result: OpaquePointer, to output: ByteBuffer) -> Int {
        let (count, forms, glue) = (library.PQntuples(result), select.forms, select.glue)
        for row in 0..<count {
            for index in forms.indices {
                output.append(glue[index])
                let cell = library.cell(of: result, row: row, column: Int32(index))
                guard let start = cell.baseAddress, case let length = cell.count,
                    length > 0 || library.PQgetisnull(result, row, Int32(index)) == 0
                else {
                    output.append("null")
                    continue
                }
                // `Bytes` needs padding behind it.
                scratch.truncate()
                scratch.reserve(length).update(from: start, count: length)
                scratch.advance(length)
                write(scratch.borrowed, as: forms[index], to: output)
            }
            output.append(glue[forms.count])
        }
        return Int(count)
    }

    private func write(_ text: Bytes, as form: CellForm, to output: ByteBuffer) {
        switch form {
        case .number where text.last?.isDigit == true, .json: output.append(text)
        case .list(let spelling):
            let list = Value(token: text).mappingLeaves { $0.text.flatMap(spelling).map(Value.string) ?? $0 }
            JSONWriter(to: output).write(list)
        case .ordinal(let type): type.write(text, to: output)
        case .bool: output.append(text.first == UInt8(ascii: "t") ? "true" : "false")
        case .timestamp(let isUTC) where text.count >= 19 && text[10] == .space && text.last?.isDigit == true:
            output.append(.quote)
            output.append(text.slice(0..<10))
            output.append(UInt8(ascii: "T"))
            output.append(text.slice(11..<text.count))
            output.append(isUTC ? "Z\"" : "\"")
        default: Escapes.writeString(text, to: output)
        }
    }
}
