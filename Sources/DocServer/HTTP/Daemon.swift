import CDocDaemon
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
        daemon.library.header(connection, 1, name).map { String(cString: $0) }
    }

    /// Only on the daemon's thread. The test that it gives serves on any, for as long as the request is set aside.
    func makePresenceTest() -> @Sendable () -> Bool {
        let socket = daemon.library.information(connection, DaemonLibrary.socketInformation)?.pointee ?? -1
        return { [start] in
            // A client may close its sending side at once, and still wait for a quick reply.
            guard socket >= 0, Clock.seconds > start + 0.25 else { return true }
            var byte: UInt8 = 0
            let count = recv(socket, &byte, 1, Int32(MSG_PEEK) | Int32(MSG_DONTWAIT))
            return count > 0 || (count < 0 && errno != ECONNRESET)
        }
    }

    /// Lets the daemon go on with others until `finish` is called.
    func setAside() { daemon.library.suspend(connection) }

    /// On any thread.
    func finish(with reply: Reply) {
        self.reply = reply
        daemon.library.resume(connection)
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
        typealias Option = DaemonLibrary.Option
        let own = Unmanaged.passRetained(self).toOpaque()
        let onStart: DaemonLibrary.Starter = { own, target, connection in
            guard let target, let daemon: Daemon = object(at: own) else { return nil }
            let exchange = Exchange(target: String(cString: target), connection: connection, daemon: daemon)
            return Unmanaged.passRetained(exchange).toOpaque()
        }
        let onFinish: DaemonLibrary.Finisher = { own, _, context, _ in
            guard let pointer = context?.pointee.take(), let daemon: Daemon = object(at: own) else { return }
            daemon.dropBody(of: Unmanaged.fromOpaque(pointer).takeRetainedValue())
        }
        let handler: DaemonLibrary.Handler = { own, connection, _, method, _, bytes, count, context in
            guard let daemon: Daemon = object(at: own), let exchange: Exchange = object(at: context?.pointee),
                let method, let count
            else { return 0 }
            if exchange.method.isEmpty {
                exchange.method = String(cString: method)
                return daemon.begin(exchange).map { daemon.send($0, to: exchange, on: connection) } ?? 1
            }
            guard count.pointee == 0 else {
                defer { count.pointee = 0 }
                return daemon.receive(UnsafeBufferPointer(start: bytes, count: count.pointee), for: exchange) ? 1 : 0
            }
            let reply = exchange.reply ?? daemon.delegate.answer(exchange)
            return reply.map { daemon.send($0, to: exchange, on: connection) } ?? 1
        }
        let options = [
            (Option.socket, Int(listener.descriptor)), (Option.connectionLimit, 4000), (Option.idleSeconds, 120),
            (Option.onStart, unsafeBitCast(onStart, to: Int.self)),
            (Option.onFinish, unsafeBitCast(onFinish, to: Int.self)),
            (Option.end, 0),
        ].map { dsh_daemon_option(option: $0, value: $1, pointer: own) }
        let entry = unsafeBitCast(handler, to: UnsafeMutableRawPointer.self)
        guard dsh_daemon_start(library.start, DaemonLibrary.flags, entry, own, options) != nil else {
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

    private func send(_ answer: Reply, to exchange: Exchange, on connection: OpaquePointer?) -> Int32 {
        let reply = delegate.complete(answer, to: exchange)
        guard let response = response(with: reply.body) else { return 0 }
        defer { library.freeResponse(response) }
        for (name, value) in reply.headers { _ = library.addHeader(response, name, value) }
        return library.queue(connection, UInt32(reply.status), response)
    }

    private func response(with body: any ByteContent) -> OpaquePointer? {
        let context = Unmanaged.passRetained(body as AnyObject).toOpaque()
        let release: DaemonLibrary.Releaser = { $0.map { Unmanaged<AnyObject>.fromOpaque($0).release() } }
        if let memory = body as? MemoryContent, case let bytes = memory.bytes(0..<memory.count) {
            return library.responseFromBuffer(bytes.count, bytes.start, release, context)
        }
        let read: DaemonLibrary.Reader = { context, offset, target, room in
            let hangUp = -2
            guard let file: OpenFile = object(at: context) else { return hangUp }
            let range = Int(offset)..<min(file.count, Int(offset) + room)
            return (try? file.read(range, into: target)) == nil ? hangUp : range.count
        }
        return library.responseFromReader(UInt64(body.count), 64 << 10, read, context, release)
    }
}

private func object<Object: AnyObject>(at pointer: UnsafeMutableRawPointer?) -> Object? {
    pointer.map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
}
