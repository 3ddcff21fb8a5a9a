import DocBase

#if !USES_SYSTEM_LIBRARIES
    import DocCore

    import Foundation

    #if canImport(FoundationNetworking)
        import FoundationNetworking
    #endif

    /// One exchange at a time, through URLSession. Redirects, the cache and time limits stay with the caller.
    final class Transport {
        private let inbox: Inbox = Inbox()
        private let session: URLSession
        private var task: URLSessionTask?

        init() throws {
            let configuration = URLSessionConfiguration.ephemeral
            (configuration.urlCache, configuration.httpCookieStorage, configuration.urlCredentialStorage) = (
                nil, nil, nil
            )
            session = URLSession(configuration: configuration, delegate: inbox, delegateQueue: nil)
        }

        deinit {
            session.finishTasksAndInvalidate()
        }

        /// The scheme, user, password, host, port, path and query; nil if it is no valid URL.
        static func parts(of reference: String, from base: String?) throws -> [String?]? {
            guard let url = URL(string: reference, relativeTo: base.flatMap { URL(string: $0) })?.absoluteURL,
                let parts = URLComponents(url: url, resolvingAgainstBaseURL: true), parts.encodedHost?.isEmpty == false
            else { return nil }
            return [
                parts.scheme?.lowercased(), parts.percentEncodedUser, parts.percentEncodedPassword, parts.encodedHost,
                parts.port.map { String($0) }, parts.percentEncodedPath.isEmpty ? "/" : parts.percentEncodedPath,
                parts.percentEncodedQuery,
            ]
        }

        func start(
            _ method: String, _ address: WebAddress, headers: [SourceOption], body: Bytes?, into transfer: Transfer
        ) {
            guard let url = URL(string: address.with(credentials: "").text) else {
                transfer.failure = HTTPClient.Failure(cause: "it is no valid URL", wasConnected: false)
                return
            }
            var request = URLRequest(url: url, timeoutInterval: 1e6)
            (request.httpMethod, request.httpBody) = (method, body.map { Data($0) })
            for header in headers { request.addValue(header.value, forHTTPHeaderField: header.name) }
            if !address.credentials.isEmpty, request.value(forHTTPHeaderField: "Authorization") == nil {
                let pair = address.credentials.dropLast() + (address.credentials.includes(":") ? "" : ":")
                let secret = Data(Bytes(String(pair)).percentDecoded).base64EncodedString()
                request.setValue("Basic " + secret, forHTTPHeaderField: "Authorization")
            }
            let task = session.dataTask(with: request)
            inbox.expect(task)
            self.task = task
            task.resume()
        }

        /// Waits a moment for the network. False once the reply is whole.
        func step(_ transfer: Transfer) throws -> Bool {
            if let failure = transfer.failure { throw failure }
            for event in inbox.take() {
                switch event {
                case .header(let line): try transfer.receive(Bytes(line), isHeader: true)
                case .data(let data): try transfer.receive(Bytes(Array(data)), isHeader: false)
                case .end(let error?): throw Self.failure(error, isReplying: transfer.reply.status > 0)
                case .end(nil):
                    guard
                        [204, 304].contains(transfer.reply.status)
                            || transfer.spool.count >= transfer.announcedLength ?? 0
                    else { throw HTTPClient.Failure.cutOff("it is shorter than it says") }
                    return false
                }
            }
            return true
        }

        func stop() {
            inbox.expect(nil)
            task.take()?.cancel()
        }

        /// The system's own wording may quote the URL, and so its secrets.
        private static func failure(_ error: any Error, isReplying: Bool) -> HTTPClient.Failure {
            switch (error as? URLError)?.code {
            case .cannotFindHost, .dnsLookupFailed: .unreachable("no such host")
            case .cannotConnectToHost, .notConnectedToInternet: .unreachable("no connection")
            case .serverCertificateUntrusted, .serverCertificateHasBadDate, .serverCertificateHasUnknownRoot,
                .secureConnectionFailed:
                .untrusted("no secure connection")
            case .networkConnectionLost, .badServerResponse: .cutOff("the connection was lost")
            case _ where isReplying: .cutOff("the connection failed")
            case let code:
                HTTPClient.Failure(cause: "the request failed with the code \(code?.rawValue ?? 0) of URLError")
            }
        }
    }

    /// Hands what URLSession receives to the thread that waits for it.
    private final class Inbox: NSObject, URLSessionDataDelegate, @unchecked Sendable {
        enum Event {
            case header(String)
            case data(Data)
            case end((any Error)?)
        }

        private let lock: Lock = Lock()
        private var identifier: Int?
        private var events: [Event] = []

        /// Whatever still comes for another task is dropped.
        func expect(_ task: URLSessionTask?) {
            lock.holding { (identifier, events) = (task?.taskIdentifier, []) }
        }

        func take() -> [Event] {
            lock.holding {
                if events.isEmpty { lock.wait(atMost: 0.025) }
                defer { events = [] }
                return events
            }
        }

        private func add(_ new: [Event], of task: URLSessionTask) {
            lock.holding {
                if identifier == task.taskIdentifier { events += new }
                lock.wakeAll()
            }
        }

        private static func head(of response: URLResponse?) -> [Event] {
            guard let response = response as? HTTPURLResponse else { return [] }
            let status =
                "HTTP/1.1 \(response.statusCode) \(HTTPURLResponse.localizedString(forStatusCode: response.statusCode))"
            return ([status] + response.allHeaderFields.map { "\($0): \($1)" }).map(Event.header)
        }

        func urlSession(
            _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
            completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
        ) {
            add(Self.head(of: response), of: dataTask)
            completionHandler(.allow)
        }

        func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
            add([.data(data)], of: dataTask)
        }

        func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
            add([.end(error)], of: task)
        }

        func urlSession(
            _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
            newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
        ) {
            add(Self.head(of: response), of: task)
            completionHandler(nil)
        }
    }
#endif
