import CDocDaemon
import DocBase
import DocCore
import DocLibc

/// What a daemon asks of the server. It calls on its one thread, so none of these may wait.
protocol DaemonDelegate: AnyObject {
    /// Once the headers have come. A reply refuses the request.
    func screen(_ exchange: Exchange) -> Reply?
    /// Once the body has come. With nil, the delegate has called `setAside`.
    func answer(_ exchange: Exchange) -> Reply?
    /// Gives the reply as it is to be sent.
    func complete(_ reply: Reply, to exchange: Exchange) -> Reply
}

/// One request, until its reply has been sent. One thread has it at a time.
final class Exchange: @unchecked Sendable {
    /// The path and query as they were sent.
    let target: String
    let start: Double = Clock.seconds
    var method: String = ""
    /// Its headers for pages from another origin.
    var allowedOrigin: String?
    fileprivate var received: ByteBuffer?
    fileprivate var receivedCount: Int = 0
    fileprivate var reply: Reply?
    private let connection: OpaquePointer?
    private unowned let daemon: Daemon

    fileprivate init(target: String, connection: OpaquePointer?, daemon: Daemon) {
        self.target = target
        self.connection = connection
        self.daemon = daemon
    }

    var body: Bytes { received?.bytes() ?? .empty }

    /// Only on the daemon's thread.
    func header(_ name: String) -> String? {
        dsh_daemon_header(connection, name).map { String(cString: $0) }
    }

    /// Only on the daemon's thread. The test that it gives serves on any, for as long as the request is set aside.
    func makePresenceTest() -> @Sendable () -> Bool {
        let socket = dsh_daemon_socket(connection)
        return { [start] in
            // A client may close its sending side at once, and still wait for a quick reply.
            guard socket >= 0, Clock.seconds > start + 0.25 else { return true }
            var byte: UInt8 = 0
            let count = recv(socket, &byte, 1, Int32(MSG_PEEK) | Int32(MSG_DONTWAIT))
            return count > 0 || (count < 0 && errno != ECONNRESET)
        }
    }

    /// Lets the daemon go on with others until `finish` is called.
    func setAside() { daemon.library.MHD_suspend_connection(connection) }

    /// On any thread.
    func finish(with reply: Reply) {
        self.reply = reply
        daemon.library.MHD_resume_connection(connection)
    }
}

/// Speaks HTTP through libmicrohttpd, with all the connections on one thread. It runs until the process ends.
final class Daemon {
    private static let bodyLimit: Int = 16 << 20
    /// Of all the bodies that are on their way, not counting short ones.
    private static let bodiesLimit: Int = 256 << 20
    /// A client that is still sending would not see a refusal, so up to this much is read and dropped.
    private static let drainLimit: Int = 64 << 20

    fileprivate let library: DaemonLibrary
    private unowned let delegate: any DaemonDelegate
    private var heldBytes: Int = 0

    init(on listener: Listener, library: DaemonLibrary, delegate: any DaemonDelegate) throws {
        self.library = library
        self.delegate = delegate
        let own = Unmanaged.passRetained(self).toOpaque()
        let onStart: dsh_daemon_starter = { own, target, connection in
            guard let target, let daemon: Daemon = object(at: own) else { return nil }
            let exchange = Exchange(target: String(cString: target), connection: connection, daemon: daemon)
            return Unmanaged.passRetained(exchange).toOpaque()
        }
        let onFinish: dsh_daemon_finisher = { own, _, context, _ in
            guard let pointer = context?.pointee.take(), let daemon: Daemon = object(at: own) else { return }
            daemon.dropBody(of: Unmanaged.fromOpaque(pointer).takeRetainedValue())
        }
        let handler: dsh_daemon_handler = { own, connection, _, method, _, bytes, count, context in
            guard let daemon: Daemon = object(at: own), let exchange: Exchange = object(at: context?.pointee),
                let method, let count
            else { return 0 }
            if exchange.method.isEmpty {
                exchange.method = String(cString: method)
                return daemon.begin(exchange).map { daemon.send($0, to: exchange, on: connection) } ?? 1
            }
            guard count.pointee == 0 else {
                defer { count.pointee = 0 }
                let start = UnsafeRawPointer(bytes)?.assumingMemoryBound(to: UInt8.self)
                return daemon.receive(UnsafeBufferPointer(start: start, count: count.pointee), for: exchange) ? 1 : 0
            }
            let reply = exchange.reply ?? daemon.delegate.answer(exchange)
            return reply.map { daemon.send($0, to: exchange, on: connection) } ?? 1
        }
        guard dsh_daemon_start(listener.descriptor, onStart, handler, onFinish, own) else {
            throw Diagnostic("libmicrohttpd cannot start: \(SystemError().reason)")
        }
    }

    private static var tooLarge: Reply { Refusal(413, "a body may have at most 16 MiB").reply }

    /// Gives a reply that is to be sent without waiting for the body.
    private func begin(_ exchange: Exchange) -> Reply? {
        let length = exchange.header("Content-Length").flatMap { Int($0) } ?? 0
        exchange.reply = delegate.screen(exchange) ?? (length > Self.bodyLimit ? Self.tooLarge : nil)
        return exchange.reply.flatMap { length > Self.drainLimit || exchange.header("Expect") != nil ? $0 : nil }
    }

    /// False to hang up.
    private func receive(_ bytes: UnsafeBufferPointer<UInt8>, for exchange: Exchange) -> Bool {
        exchange.receivedCount += bytes.count
        if exchange.receivedCount > Self.bodyLimit {
            exchange.reply = exchange.reply ?? Self.tooLarge
        } else if heldBytes > Self.bodiesLimit, exchange.receivedCount > 64 << 10 {
            exchange.reply = exchange.reply ?? Refusal(503, "too many large bodies are on their way; try again").reply
        }
        guard exchange.reply == nil, let start = bytes.baseAddress else {
            dropBody(of: exchange)
            return exchange.receivedCount <= Self.drainLimit
        }
        let buffer = exchange.received ?? ByteBuffer(capacity: bytes.count)
        buffer.reserve(bytes.count).update(from: start, count: bytes.count)
        buffer.advance(bytes.count)
        (exchange.received, heldBytes) = (buffer, heldBytes + bytes.count)
        return true
    }

    private func dropBody(of exchange: Exchange) {
        heldBytes -= exchange.received.take()?.count ?? 0
    }

    private func send(_ answer: Reply, to exchange: Exchange, on connection: OpaquePointer?) -> UInt32 {
        let reply = delegate.complete(answer, to: exchange)
        guard let response = response(with: reply.body) else { return 0 }
        defer { library.MHD_destroy_response(response) }
        for (name, value) in reply.headers { _ = library.MHD_add_response_header(response, name, value) }
        return library.MHD_queue_response(connection, UInt32(reply.status), response)
    }

    private func response(with body: any ByteContent) -> OpaquePointer? {
        let context = Unmanaged.passRetained(body as AnyObject).toOpaque()
        let release: @convention(c) (UnsafeMutableRawPointer?) -> Void = {
            $0.map { Unmanaged<AnyObject>.fromOpaque($0).release() }
        }
        if let memory = body as? MemoryContent, case let bytes = memory.bytes(0..<memory.count) {
            return library.MHD_create_response_from_buffer_with_free_callback_cls(
                UInt(bytes.count), .init(mutating: bytes.start), release, context)
        }
        return library.MHD_create_response_from_callback(
            UInt(body.count), 64 << 10,
            { context, offset, target, room in
                let hangUp = -2
                guard let file: OpenFile = object(at: context), let target = UnsafeMutableRawPointer(target) else {
                    return hangUp
                }
                let range = Int(offset)..<min(file.count, Int(offset + room))
                return (try? file.read(range, into: target.assumingMemoryBound(to: UInt8.self))) == nil
                    ? hangUp : range.count
            }, context, release)
    }
}

private func object<Object: AnyObject>(at pointer: UnsafeMutableRawPointer?) -> Object? {
    pointer.map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
}
