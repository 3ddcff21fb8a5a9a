import CDocClients
import DocBase
import DocCore
import DocLibc

/// The functions of libmongoc and libbson.
typealias MongoLibrary = dsh_mongo

extension MongoLibrary {
    /// A snapshot on the primary, for as long as the process lasts. Making them also starts the library.
    nonisolated(unsafe) static let transactionOptions: OpaquePointer? = dsh_mongo_load().flatMap {
        let library = $0.pointee
        library.mongoc_log_set_handler(nil, nil)
        library.mongoc_init()
        let (options, concern, primary) = (
            library.mongoc_transaction_opts_new(), library.mongoc_read_concern_new(), UInt32(1)
        )
        _ = library.mongoc_read_concern_set_level(concern, "snapshot")
        library.mongoc_transaction_opts_set_read_concern(options, concern)
        library.mongoc_transaction_opts_set_read_prefs(options, library.mongoc_read_prefs_new(primary))
        return options
    }

    static func load() throws -> MongoLibrary {
        guard transactionOptions != nil, let library = dsh_mongo_load() else {
            throw Diagnostic.missing(library: "libmongoc", package: "libmongoc-1.0-0", formula: "mongo-c-driver@1")
        }
        return library.pointee
    }
}

/// Room for a `bson_error_t`.
final class MongoError {
    let room: OpaquePointer = dsh_mongo_make_error()

    deinit {
        free(UnsafeMutableRawPointer(room))
    }

    var isFromServer: Bool { dsh_mongo_is_from_server(room) }
    var isFromConnection: Bool { dsh_mongo_is_from_connection(room) }
    var message: String { withExtendedLifetime(self) { String(cString: dsh_mongo_message(room)) } }
}
