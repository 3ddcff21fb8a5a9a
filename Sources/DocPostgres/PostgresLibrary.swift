import CDocClients
import DocBase
import DocCore

/// The functions of libpq.
typealias PostgresLibrary = dsh_postgres

extension PostgresLibrary {
    enum Status {
        static let command: UInt32 = 1, rows: UInt32 = 2, copyIn: UInt32 = 4, singleRow: UInt32 = 9
    }

    static func load() throws -> PostgresLibrary {
        guard let library = dsh_postgres_load() else {
            throw Diagnostic.missing(library: "libpq", package: "libpq5", formula: "libpq")
        }
        return library.pointee
    }

    /// Valid for as long as the result is.
    func cell(of result: OpaquePointer, row: Int32, column: Int32) -> UnsafeBufferPointer<UInt8> {
        UnsafeBufferPointer(
            start: UnsafeRawPointer(PQgetvalue(result, row, column))?.assumingMemoryBound(to: UInt8.self),
            count: Int(PQgetlength(result, row, column)))
    }

    /// One part of an error or a notice, by its letter in the protocol.
    func field(_ code: Unicode.Scalar, of result: OpaquePointer?) -> String? {
        PQresultErrorField(result, Int32(code.value)).map { String(cString: $0) }
    }
}
