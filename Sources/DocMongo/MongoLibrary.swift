import DocCore
import DocDatabase

/// The functions of libmongoc and libbson that are used.
final class MongoLibrary: Sendable {
    typealias Handle = OpaquePointer?
    /// A `bson_error_t`, or a `bson_t` that the caller has made room for.
    typealias Output = UnsafeMutableRawPointer?
    typealias Found = UnsafeMutablePointer<Handle>

    static let loaded: Result<MongoLibrary, any Error> = Result { try MongoLibrary() }

    let parseURL: @convention(c) (CString, Output) -> Handle
    let freeURL: @convention(c) (Handle) -> Void
    let databaseName: @convention(c) (Handle) -> CString?
    let option: @convention(c) (Handle, CString, Int32) -> Int32
    let setOption: @convention(c) (Handle, CString, Int32) -> Bool
    let makeClient: @convention(c) (Handle) -> Handle
    let setErrorVersion: @convention(c) (Handle, Int32) -> Bool
    let freeClient: @convention(c) (Handle) -> Void
    let command: @convention(c) (Handle, CString, Handle, Handle, Handle, Output, Output) -> Bool
    let readCommand: @convention(c) (Handle, CString, Handle, Handle, Handle, Output, Output) -> Bool
    let writeCommand: @convention(c) (Handle, CString, Handle, Handle, Output, Output) -> Bool

    let startSession: @convention(c) (Handle, Handle, Output) -> Handle
    let sessionID: @convention(c) (Handle) -> Handle
    let addSession: @convention(c) (Handle, Handle, Output) -> Bool
    let freeSession: @convention(c) (Handle) -> Void
    let startTransaction: @convention(c) (Handle, Handle, Output) -> Bool
    let commit: @convention(c) (Handle, Output, Output) -> Bool
    let makeTransactionOptions: @convention(c) () -> Handle
    let setReadConcern: @convention(c) (Handle, Handle) -> Void
    let setReadPreference: @convention(c) (Handle, Handle) -> Void
    let makeReadConcern: @convention(c) () -> Handle
    let makeReadPreference: @convention(c) (Int32) -> Handle
    let setLevel: @convention(c) (Handle, CString) -> Bool

    let collection: @convention(c) (Handle, CString, CString) -> Handle
    let freeCollection: @convention(c) (Handle) -> Void
    let aggregate: @convention(c) (Handle, Int32, Handle, Handle, Handle) -> Handle
    let next: @convention(c) (Handle, Found) -> Bool
    let cursorError: @convention(c) (Handle, Output, Found) -> Bool
    let setBatchSize: @convention(c) (Handle, UInt32) -> Void
    let freeCursor: @convention(c) (Handle) -> Void

    let database: @convention(c) (Handle, CString) -> Handle
    let freeDatabase: @convention(c) (Handle) -> Void
    let watch: @convention(c) (Handle, Handle, Handle) -> Handle
    let nextChange: @convention(c) (Handle, Found) -> Bool
    let watchError: @convention(c) (Handle, Output, Found) -> Bool
    let freeWatch: @convention(c) (Handle) -> Void

    let fromJSON: @convention(c) (UnsafeRawPointer, Int, Output) -> Handle
    let toRelaxedJSON: @convention(c) (Handle, UnsafeMutablePointer<Int>) -> UnsafeMutablePointer<UInt8>?
    let toCanonicalJSON: @convention(c) (Handle, UnsafeMutablePointer<Int>) -> UnsafeMutablePointer<UInt8>?
    let freeDocument: @convention(c) (Handle) -> Void
    let free: @convention(c) (Output) -> Void

    /// A snapshot on the primary. They last as long as the process.
    nonisolated(unsafe) let transactionOptions: Handle

    private init() throws {
        let onMacOS = ["", "/opt/homebrew/lib/", "/usr/local/lib/"].flatMap {
            [$0 + "libmongoc2.2.dylib", $0 + "libmongoc-1.0.0.dylib"]
        }
        let find = try ClientLibrary(
            "libmongoc", files: ["libmongoc-1.0.so.0", "libmongoc2.so.2"] + onMacOS, package: "libmongoc-1.0-0")
        let setLogger: @convention(c) (Handle, Handle) -> Void = try find("mongoc_log_set_handler")
        let initialize: @convention(c) () -> Void = try find("mongoc_init")
        setLogger(nil, nil)
        initialize()
        parseURL = try find("mongoc_uri_new_with_error")
        freeURL = try find("mongoc_uri_destroy")
        databaseName = try find("mongoc_uri_get_database")
        option = try find("mongoc_uri_get_option_as_int32")
        setOption = try find("mongoc_uri_set_option_as_int32")
        makeClient = try find("mongoc_client_new_from_uri")
        setErrorVersion = try find("mongoc_client_set_error_api")
        freeClient = try find("mongoc_client_destroy")
        command = try find("mongoc_client_command_with_opts")
        readCommand = try find("mongoc_client_read_command_with_opts")
        writeCommand = try find("mongoc_client_write_command_with_opts")
        startSession = try find("mongoc_client_start_session")
        sessionID = try find("mongoc_client_session_get_lsid")
        addSession = try find("mongoc_client_session_append")
        freeSession = try find("mongoc_client_session_destroy")
        startTransaction = try find("mongoc_client_session_start_transaction")
        commit = try find("mongoc_client_session_commit_transaction")
        makeTransactionOptions = try find("mongoc_transaction_opts_new")
        setReadConcern = try find("mongoc_transaction_opts_set_read_concern")
        setReadPreference = try find("mongoc_transaction_opts_set_read_prefs")
        makeReadConcern = try find("mongoc_read_concern_new")
        makeReadPreference = try find("mongoc_read_prefs_new")
        setLevel = try find("mongoc_read_concern_set_level")
        collection = try find("mongoc_client_get_collection")
        freeCollection = try find("mongoc_collection_destroy")
        aggregate = try find("mongoc_collection_aggregate")
        next = try find("mongoc_cursor_next")
        cursorError = try find("mongoc_cursor_error_document")
        setBatchSize = try find("mongoc_cursor_set_batch_size")
        freeCursor = try find("mongoc_cursor_destroy")
        database = try find("mongoc_client_get_database")
        freeDatabase = try find("mongoc_database_destroy")
        watch = try find("mongoc_database_watch")
        nextChange = try find("mongoc_change_stream_next")
        watchError = try find("mongoc_change_stream_error_document")
        freeWatch = try find("mongoc_change_stream_destroy")
        fromJSON = try find("bson_new_from_json")
        toRelaxedJSON = try find("bson_as_relaxed_extended_json")
        toCanonicalJSON = try find("bson_as_canonical_extended_json")
        freeDocument = try find("bson_destroy")
        free = try find("bson_free")
        let (concern, primary) = (makeReadConcern(), Int32(1))
        _ = setLevel(concern, "snapshot")
        transactionOptions = makeTransactionOptions()
        setReadConcern(transactionOptions, concern)
        setReadPreference(transactionOptions, makeReadPreference(primary))
    }
}

/// Room for a `bson_error_t`: a domain, a code, and a message.
final class MongoError {
    let room: UnsafeMutableRawPointer = .allocate(byteCount: 512, alignment: 8)

    init() {
        room.initializeMemory(as: UInt8.self, repeating: 0, count: 512)
    }

    deinit {
        room.deallocate()
    }

    private var domain: UInt32 { room.load(as: UInt32.self) }
    var isFromServer: Bool { domain == 17 }
    var isFromConnection: Bool { domain == 2 }
    var message: String { String(cString: (room + 8).assumingMemoryBound(to: CChar.self)) }
}
