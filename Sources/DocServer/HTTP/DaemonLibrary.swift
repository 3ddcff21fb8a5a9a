import DocCore

/// The functions of libmicrohttpd.
struct DaemonLibrary: @unchecked Sendable {
    typealias Handle = OpaquePointer?
    typealias Context = UnsafeMutableRawPointer?
    typealias Handler =
        @convention(c) (
            Context, Handle, CString?, CString?, CString?, UnsafePointer<UInt8>?, UnsafeMutablePointer<Int>?,
            UnsafeMutablePointer<Context>?
        ) -> Int32
    typealias Starter = @convention(c) (Context, CString?, Handle) -> Context
    typealias Finisher = @convention(c) (Context, Handle, UnsafeMutablePointer<Context>?, Int32) -> Void
    typealias Reader = @convention(c) (Context, UInt64, UnsafeMutablePointer<UInt8>, Int) -> Int
    typealias Releaser = @convention(c) (Context) -> Void

    /// One thread of its own, the best way of polling, and connections that can be set aside.
    static let flags: UInt32 = 8 | 65536 | 8192 | 1024

    /// What `information` is asked for a connection's socket.
    static let socketInformation: Int32 = 6

    enum Option {
        static let end: Int32 = 0
        static let connectionLimit: Int32 = 2
        static let idleSeconds: Int32 = 3
        static let onFinish: Int32 = 4
        static let onStart: Int32 = 7
        static let socket: Int32 = 12
    }

    let start: UnsafeMutableRawPointer
    let header: @convention(c) (Handle, Int32, CString) -> CString?
    let information: @convention(c) (Handle, Int32) -> UnsafePointer<Int32>?
    let suspend: @convention(c) (Handle) -> Void
    let resume: @convention(c) (Handle) -> Void
    let responseFromBuffer: @convention(c) (Int, UnsafeRawPointer, Releaser, Context) -> Handle
    let responseFromReader: @convention(c) (UInt64, Int, Reader, Context, Releaser) -> Handle
    let addHeader: @convention(c) (Handle, CString, CString) -> Int32
    let queue: @convention(c) (Handle, UInt32, Handle) -> Int32
    let freeResponse: @convention(c) (Handle) -> Void

    init() throws {
        let files = ["", "/opt/homebrew/lib/", "/usr/local/lib/"].map { $0 + "libmicrohttpd.12.dylib" }
        let find = try ClientLibrary(
            "libmicrohttpd", files: ["libmicrohttpd.so.12"] + files, package: "libmicrohttpd12")
        start = try find("MHD_start_daemon")
        header = try find("MHD_lookup_connection_value")
        information = try find("MHD_get_connection_info")
        suspend = try find("MHD_suspend_connection")
        resume = try find("MHD_resume_connection")
        responseFromBuffer = try find("MHD_create_response_from_buffer_with_free_callback_cls")
        responseFromReader = try find("MHD_create_response_from_callback")
        addHeader = try find("MHD_add_response_header")
        queue = try find("MHD_queue_response")
        freeResponse = try find("MHD_destroy_response")
    }
}
