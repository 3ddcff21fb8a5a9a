import CDocDaemon
import DocBase
import DocCore

/// The functions of libmicrohttpd.
typealias DaemonLibrary = dsh_daemon

extension DaemonLibrary {
    static func load() throws -> DaemonLibrary {
        guard let library = dsh_daemon_load() else {
            throw Diagnostic.missing(library: "libmicrohttpd", package: "libmicrohttpd12", formula: "libmicrohttpd")
        }
        return library.pointee
    }
}
