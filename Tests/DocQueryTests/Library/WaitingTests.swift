import DocQuery
import Foundation
import Testing

/// A server on loopback that answers each request only when it is told to.
private final class HeldServer: Sendable {
    private let listener: Int32
    let url: URL

    init() {
        #if os(Linux)
            let listener = socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0)
        #else
            let listener = socket(AF_INET, SOCK_STREAM, 0)
        #endif
        var (address, size) = (sockaddr_in(), socklen_t(MemoryLayout<sockaddr_in>.size))
        (address.sin_family, address.sin_addr.s_addr) = (sa_family_t(AF_INET), UInt32(0x7F00_0001).bigEndian)
        withUnsafeMutableBytes(of: &address) { bytes in
            let address = bytes.baseAddress!.assumingMemoryBound(to: sockaddr.self)
            precondition(
                bind(listener, address, size) == 0 && listen(listener, 8) == 0
                    && getsockname(listener, address, &size) == 0)
        }
        self.listener = listener
        url = URL(string: "http://127.0.0.1:\(address.sin_port.bigEndian)/items")!
    }

    deinit { close(listener) }

    /// Waits for a request, and gives what answers it.
    func request() async -> @Sendable (_ status: Int, _ body: String) -> Void {
        let client = await withCheckedContinuation { continuation in
            Thread.detachNewThread { [listener] in
                var text = [UInt8](repeating: 0, count: 4096)
                let client = accept(listener, nil, nil)
                _ = read(client, &text, text.count)
                continuation.resume(returning: client)
            }
        }
        return { status, body in
            let reply = "HTTP/1.1 \(status) X\r\nContent-Length: \(body.utf8.count)\r\nConnection: close\r\n\r\n\(body)"
            _ = write(client, reply, reply.utf8.count)
            close(client)
        }
    }
}

@MainActor @Suite(.timeLimit(.minutes(10))) struct WaitingTests {
    struct Item: Codable, Equatable { var id: Int }

    @Test func aSlowServerHoldsNeitherTheQueueNorTheLock() async throws {
        let (scratch, server) = (try Scratch(["log.json": "[]"]), HeldServer())
        let store = try scratch.open()
        let call = Task {
            try await store.run(
                "log insert {}; let $n = log count; items seed from $u; log insert {n: $n}", ["u": server.url])
        }
        let answer = await server.request()
        try await store.collection("own").save(Item(id: 1))
        try await scratch.open().collection("own").save(Item(id: 2))
        answer(200, #"[{"id": 7}]"#)
        try await call.value
        #expect(try await store.fetch("items") == [Item(id: 7)])
        #expect(try await store.value(of: "log get n", as: [Int?].self) == [nil, 1])
    }

    @Test func aFailedRequestHasACode() async throws {
        let (store, server) = (try DocumentStore.inMemory(), HeldServer())
        let call = Task { try await store.prepare(seeds: [.init("items", from: server.url)]) }
        await server.request()(404, "")
        let refusal = await #expect(throws: StoreError.self) { try await call.value }
        #expect(refusal?.code == .http(404) && refusal?.httpStatus == 404)
        let closed = HeldServer().url
        #expect(
            await #expect(throws: StoreError.self) { try await store.seed("items", from: closed) }?.code == .offline)
    }

    @Test func observingWaitsForNothingElse() async throws {
        let (scratch, server) = (try Scratch(["items.json": #"[{"id": 1}]"#]), HeldServer())
        let store = try scratch.open()
        // A transaction's closure runs only once, and so keeps the queue.
        let call = Task { try await store.transaction { try $0.fetch("from $u", ["u": server.url], as: Item.self) } }
        let answer = await server.request()
        #expect(store.collection("items", of: Item.self).observe().documents == [Item(id: 1)])
        answer(200, "[]")
        #expect(try await call.value == [])
        let remote = store.observe("from $u", ["u": server.url], as: Item.self)
        #expect(remote.isLoading)
        await server.request()(200, #"[{"id": 2}]"#)
        while remote.isLoading { try await Task.sleep(for: .milliseconds(5)) }
        #expect(remote.documents == [Item(id: 2)])
    }

    @Test(arguments: [false, true]) func aWriteShowsOnceItHasReturned(inMemory: Bool) async throws {
        let scratch = try Scratch()
        let items = try (inMemory ? .inMemory() : scratch.open()).collection("items", of: Item.self)
        let shown = items.sorted(by: \.id, descending: true).observe()
        for id in 1...20 {
            try await items.save(Item(id: id))
            #expect(shown.documents.first?.id == id && shown.change.added == [Item(id: id)])
        }
    }
}
