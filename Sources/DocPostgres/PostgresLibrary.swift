import DocCore
import DocDatabase

/// The functions of libpq that are used.
final class PostgresLibrary: Sendable {
    typealias Handle = OpaquePointer?
    typealias Strings = UnsafePointer<CString?>?

    static let loaded: Result<PostgresLibrary, any Error> = Result { try PostgresLibrary() }

    enum Status {
        static let command: Int32 = 1, rows: Int32 = 2, copyIn: Int32 = 4, singleRow: Int32 = 9
    }

    let connect: @convention(c) (Strings, Strings, Int32) -> Handle
    let finish: @convention(c) (Handle) -> Void
    let status: @convention(c) (Handle) -> Int32
    let errorMessage: @convention(c) (Handle) -> CString
    let setting: @convention(c) (Handle, CString) -> CString?
    let serverVersion: @convention(c) (Handle) -> Int32
    let socket: @convention(c) (Handle) -> Int32
    let onNotice: @convention(c) (Handle, @convention(c) (Handle, CString?) -> Void, Handle) -> Handle

    let send: @convention(c) (Handle, CString) -> Int32
    let sendWithValues: @convention(c) (Handle, CString, Int32, Handle, Strings, Handle, Handle, Int32) -> Int32
    let setSingleRows: @convention(c) (Handle) -> Int32
    let putCopyData: @convention(c) (Handle, UnsafeRawPointer, Int32) -> Int32
    let putCopyEnd: @convention(c) (Handle, CString?) -> Int32
    let consumeInput: @convention(c) (Handle) -> Int32
    let isBusy: @convention(c) (Handle) -> Int32
    let nextResult: @convention(c) (Handle) -> Handle
    let makeCanceller: @convention(c) (Handle) -> Handle
    let cancel: @convention(c) (Handle, UnsafeMutablePointer<CChar>, Int32) -> Int32
    let freeCanceller: @convention(c) (Handle) -> Void

    let resultStatus: @convention(c) (Handle) -> Int32
    let errorField: @convention(c) (Handle, Int32) -> CString?
    let commandTag: @convention(c) (Handle) -> CString?
    let rowCount: @convention(c) (Handle) -> Int32
    let isNull: @convention(c) (Handle, Int32, Int32) -> Int32
    let value: @convention(c) (Handle, Int32, Int32) -> BytePointer
    let length: @convention(c) (Handle, Int32, Int32) -> Int32
    let clear: @convention(c) (Handle) -> Void

    private init() throws {
        let homebrew = ["/opt/homebrew", "/usr/local"].map { $0 + "/opt/libpq/lib/libpq.5.dylib" }
        let find = try ClientLibrary("libpq", files: ["libpq.so.5", "libpq.5.dylib"] + homebrew, package: "libpq5")
        connect = try find("PQconnectdbParams")
        finish = try find("PQfinish")
        status = try find("PQstatus")
        errorMessage = try find("PQerrorMessage")
        setting = try find("PQparameterStatus")
        serverVersion = try find("PQserverVersion")
        socket = try find("PQsocket")
        onNotice = try find("PQsetNoticeProcessor")
        send = try find("PQsendQuery")
        sendWithValues = try find("PQsendQueryParams")
        setSingleRows = try find("PQsetSingleRowMode")
        putCopyData = try find("PQputCopyData")
        putCopyEnd = try find("PQputCopyEnd")
        consumeInput = try find("PQconsumeInput")
        isBusy = try find("PQisBusy")
        nextResult = try find("PQgetResult")
        makeCanceller = try find("PQgetCancel")
        cancel = try find("PQcancel")
        freeCanceller = try find("PQfreeCancel")
        resultStatus = try find("PQresultStatus")
        errorField = try find("PQresultErrorField")
        commandTag = try find("PQcmdStatus")
        rowCount = try find("PQntuples")
        isNull = try find("PQgetisnull")
        value = try find("PQgetvalue")
        length = try find("PQgetlength")
        clear = try find("PQclear")
    }
}
