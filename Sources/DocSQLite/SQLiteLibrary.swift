import CDocClients
import DocBase
import DocCore

/// The functions of libsqlite3.
typealias SQLiteLibrary = dsh_sqlite

extension SQLiteLibrary {
    enum Status {
        static let ok: Int32 = 0, busy: Int32 = 5, locked: Int32 = 6, readOnly: Int32 = 8, mismatch: Int32 = 20
        static let constraint: Int32 = 19, row: Int32 = 100, busySnapshot: Int32 = 517
    }

    enum Storage {
        static let integer: Int32 = 1, real: Int32 = 2, text: Int32 = 3, blob: Int32 = 4
    }

    typealias Destructor = @convention(c) (UnsafeMutableRawPointer?) -> Void

    /// Has SQLite copy a value.
    static var transient: Destructor? { unsafeBitCast(-1, to: Destructor?.self) }

    static func load() throws -> UnsafePointer<SQLiteLibrary> {
        guard let library = dsh_sqlite_load(), library.pointee.sqlite3_libversion_number() >= 3_037_000 else {
            throw Diagnostic.missing(library: "libsqlite3 3.37", package: "libsqlite3-0", formula: "sqlite")
        }
        return library
    }

    /// A copy of a value's text or bytes.
    func bytes(of value: OpaquePointer?) -> Bytes {
        let start =
            sqlite3_value_type(value) == Storage.blob
            ? sqlite3_value_blob(value)?.assumingMemoryBound(to: UInt8.self) : sqlite3_value_text(value)
        return Bytes(
            copying: UnsafeBufferPointer(start: start, count: start == nil ? 0 : Int(sqlite3_value_bytes(value))))
    }
}
