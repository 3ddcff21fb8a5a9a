import DocBase

#if USES_SYSTEM_LIBRARIES
    import CDocCurl
    import DocCore
    import DocLibc

    /// One exchange at a time, through libcurl.
    final class Transport {
        private static var missingLibrary: Diagnostic {
            Diagnostic.missing(library: "libcurl", package: "libcurl4", formula: "curl")
        }

        private let handle: OpaquePointer

        init() throws {
            guard let handle = dsh_http_open() else { throw Self.missingLibrary }
            self.handle = handle
        }

        deinit {
            dsh_http_close(handle)
        }

        /// The scheme, user, password, host, port, path and query; nil if it is no valid URL.
        static func parts(of reference: String, from base: String?) throws -> [String?]? {
            guard dsh_http_load() else { throw missingLibrary }
            var pointers = [UnsafeMutablePointer<CChar>?](repeating: nil, count: Int(DSH_URL_PART_COUNT))
            defer { for pointer in pointers { free(pointer) } }
            return dsh_url_split(base, reference, &pointers) ? pointers.map { $0.map { String(cString: $0) } } : nil
        }

        /// The caller keeps the transfer until it has called `stop`.
        func start(_ method: String, _ url: WebAddress, headers: [SourceOption], body: Bytes?, into transfer: Transfer)
        {
            // To libcurl, a colon with nothing after it removes a header, and a semicolon sends it empty.
            for header in headers {
                dsh_http_add_header(
                    handle, header.value.trimmed.isEmpty ? "\(header.name);" : "\(header.name): \(header.value)")
            }
            let receiver: dsh_http_receiver = { context, isHeader, bytes, count in
                let transfer = Unmanaged<Transfer>.fromOpaque(context).takeUnretainedValue()
                do {
                    try transfer.receive(
                        Bytes(copying: UnsafeBufferPointer(start: bytes, count: count)), isHeader: isHeader)
                } catch {
                    transfer.failure = error
                }
                return transfer.failure == nil
            }
            dsh_http_start(
                handle, method, url.text, body?.string, receiver, Unmanaged.passUnretained(transfer).toOpaque())
        }

        /// Waits a moment for the network. False once the reply is whole.
        func step(_ transfer: Transfer) throws -> Bool {
            let state = dsh_http_step(handle, 25)
            if let failure = transfer.failure { throw failure }
            guard state != DSH_HTTP_RUNNING, state != DSH_HTTP_DONE else { return state == DSH_HTTP_RUNNING }
            let detail = String(cString: dsh_http_error(handle))
            switch state {
            case DSH_HTTP_UNREACHABLE:
                throw HTTPClient.Failure.unreachable(detail.includes(" ms: ") ? "no connection" : detail)
            case DSH_HTTP_CERTIFICATE:
                throw HTTPClient.Failure.untrusted(
                    detail, hint: "to trust your own authority, name its certificate in SSL_CERT_FILE")
            case DSH_HTTP_CUT_OFF: throw HTTPClient.Failure.cutOff(detail)
            default: throw HTTPClient.Failure(cause: detail)
            }
        }

        func stop() { dsh_http_stop(handle) }
    }
#endif
