import DocCore
import DocDatabase
import DocPlan

/// The functions of libsqlite3 that are used.
final class SQLiteLibrary: Sendable {
    typealias Handle = OpaquePointer?
    typealias Context = UnsafeMutableRawPointer?
    typealias Function = @convention(c) (Handle, Int32, UnsafeMutablePointer<Handle>?) -> Void
    typealias Final = @convention(c) (Handle) -> Void

    static let loaded: Result<SQLiteLibrary, any Error> = Result { try SQLiteLibrary() }
    /// Has SQLite copy a value.
    static let transient: Int = -1

    enum Status {
        static let ok: Int32 = 0, busy: Int32 = 5, locked: Int32 = 6, readOnly: Int32 = 8, interrupt: Int32 = 9
        static let mismatch: Int32 = 20
        static let constraint: Int32 = 19, row: Int32 = 100, done: Int32 = 101, busySnapshot: Int32 = 517
    }

    enum Storage {
        static let integer: Int32 = 1, real: Int32 = 2, text: Int32 = 3, blob: Int32 = 4
    }

    let open: @convention(c) (CString, UnsafeMutablePointer<Handle>, Int32, CString?) -> Int32
    let close: @convention(c) (Handle) -> Int32
    let changes: @convention(c) (Handle) -> Int32
    let errorCode: @convention(c) (Handle) -> Int32
    let errorMessage: @convention(c) (Handle) -> CString
    let onBusy: @convention(c) (Handle, @convention(c) (Context, Int32) -> Int32, Context) -> Int32
    let onProgress: @convention(c) (Handle, Int32, @convention(c) (Context) -> Int32, Context) -> Void
    let isAutocommit: @convention(c) (Handle) -> Int32
    let changeCount: @convention(c) (Handle) -> Int32
    let status: @convention(c) (Handle, Int32, UnsafeMutablePointer<Int32>, UnsafeMutablePointer<Int32>, Int32) -> Int32
    let describeColumn:
        @convention(c) (
            Handle, CString?, CString, CString, Context, UnsafeMutablePointer<CString?>, Context, Context, Context
        ) -> Int32

    let prepare: @convention(c) (Handle, CString, Int32, UnsafeMutablePointer<Handle>, Context) -> Int32
    let step: @convention(c) (Handle) -> Int32
    let reset: @convention(c) (Handle) -> Int32
    let finalize: @convention(c) (Handle) -> Int32
    let bindNull: @convention(c) (Handle, Int32) -> Int32
    let bindInteger: @convention(c) (Handle, Int32, Int64) -> Int32
    let bindReal: @convention(c) (Handle, Int32, Double) -> Int32
    let bindText: @convention(c) (Handle, Int32, UnsafeRawPointer, Int32, Int) -> Int32
    let bindBlob: @convention(c) (Handle, Int32, UnsafeRawPointer, Int32, Int) -> Int32
    let columnCount: @convention(c) (Handle) -> Int32
    let columnName: @convention(c) (Handle, Int32) -> CString?
    let column: @convention(c) (Handle, Int32) -> Handle

    let storage: @convention(c) (Handle) -> Int32
    let integer: @convention(c) (Handle) -> Int64
    let real: @convention(c) (Handle) -> Double
    let text: @convention(c) (Handle) -> BytePointer?
    let blob: @convention(c) (Handle) -> BytePointer?
    let byteCount: @convention(c) (Handle) -> Int32

    let createFunction: @convention(c) (Handle, CString, Int32, Int32, Context, Function?, Function?, Final?) -> Int32
    let aggregateState: @convention(c) (Handle, Int32) -> Context
    let giveInteger: @convention(c) (Handle, Int32) -> Void
    let giveText: @convention(c) (Handle, UnsafeRawPointer, Int32, Int) -> Void
    let giveError: @convention(c) (Handle, CString, Int32) -> Void

    private init() throws {
        let find = try ClientLibrary(
            "libsqlite3", files: ["libsqlite3.so.0", "libsqlite3.dylib"], package: "libsqlite3-0")
        let version: @convention(c) () -> Int32 = try find("sqlite3_libversion_number")
        guard version() >= 3_037_000 else { throw Diagnostic("this needs SQLite 3.37 or later") }
        open = try find("sqlite3_open_v2")
        close = try find("sqlite3_close_v2")
        errorCode = try find("sqlite3_extended_errcode")
        changes = try find("sqlite3_changes")
        errorMessage = try find("sqlite3_errmsg")
        onBusy = try find("sqlite3_busy_handler")
        onProgress = try find("sqlite3_progress_handler")
        isAutocommit = try find("sqlite3_get_autocommit")
        changeCount = try find("sqlite3_changes")
        status = try find("sqlite3_db_status")
        describeColumn = try find("sqlite3_table_column_metadata")
        prepare = try find("sqlite3_prepare_v2")
        step = try find("sqlite3_step")
        reset = try find("sqlite3_reset")
        finalize = try find("sqlite3_finalize")
        bindNull = try find("sqlite3_bind_null")
        bindInteger = try find("sqlite3_bind_int64")
        bindReal = try find("sqlite3_bind_double")
        bindText = try find("sqlite3_bind_text")
        bindBlob = try find("sqlite3_bind_blob")
        columnCount = try find("sqlite3_column_count")
        columnName = try find("sqlite3_column_name")
        column = try find("sqlite3_column_value")
        storage = try find("sqlite3_value_type")
        integer = try find("sqlite3_value_int64")
        real = try find("sqlite3_value_double")
        text = try find("sqlite3_value_text")
        blob = try find("sqlite3_value_blob")
        byteCount = try find("sqlite3_value_bytes")
        createFunction = try find("sqlite3_create_function")
        aggregateState = try find("sqlite3_aggregate_context")
        giveInteger = try find("sqlite3_result_int")
        giveText = try find("sqlite3_result_text")
        giveError = try find("sqlite3_result_error")
    }

    /// A copy of a value's text or bytes.
    func bytes(of value: Handle) -> Bytes {
        let start = storage(value) == Storage.blob ? blob(value) : text(value)
        return Bytes(copying: UnsafeBufferPointer(start: start, count: start == nil ? 0 : Int(byteCount(value))))
    }
}
