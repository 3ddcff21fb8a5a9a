import DocBase
import DocCore
import DocLibc

/// A socket that listens.
struct Listener {
    let descriptor: Int32
    /// Such as `http://127.0.0.1:3000`.
    let url: String
    let isLoopback: Bool

    init(host: String, port: UInt16) throws {
        var (hints, found): (addrinfo, UnsafeMutablePointer<addrinfo>?) = (addrinfo(), nil)
        hints.ai_protocol = Int32(IPPROTO_TCP)
        let status = getaddrinfo(host == "localhost" ? "127.0.0.1" : host, String(port), &hints, &found)
        guard status == 0, let address = found?.pointee else {
            throw Diagnostic("cannot listen on \(host): \(String(cString: gai_strerror(status)).lowercased())")
        }
        defer { freeaddrinfo(found) }
        do {
            descriptor = try Self.listen(at: address)
        } catch let error as SystemError {
            guard error.code == EADDRINUSE else {
                throw Diagnostic("cannot listen on port \(port) of \(host): \(error.reason)")
            }
            throw Diagnostic(
                "port \(port) of \(host) is in use by another program",
                hint: "stop that one, or pick another port; --serve 0 finds a free one")
        }
        let (name, number) = Self.name(of: descriptor)
        url = "http://\(name.includes(":") ? "[\(name)]" : name):\(number)"
        isLoopback = name == "::1" || name.hasPrefix("127.")
    }

    private static func listen(at address: addrinfo) throws -> Int32 {
        let descriptor = try SystemError.check { socket(address.ai_family, address.ai_socktype, address.ai_protocol) }
        var yes: Int32 = 1
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &yes, 4)
        try SystemError.check { fcntl(descriptor, F_SETFL, O_NONBLOCK) }
        try SystemError.check { bind(descriptor, address.ai_addr, address.ai_addrlen) }
        try SystemError.check { DocLibc.listen(descriptor, 1024) }
        return descriptor
    }

    private static func name(of descriptor: Int32) -> (host: String, port: String) {
        var (storage, size) = (sockaddr_storage(), socklen_t(MemoryLayout<sockaddr_storage>.size))
        var (host, port) = ([CChar](repeating: 0, count: 256), [CChar](repeating: 0, count: 16))
        withUnsafeMutableBytes(of: &storage) { bytes in
            let address = bytes.bindMemory(to: sockaddr.self).baseAddress
            getsockname(descriptor, address, &size)
            getnameinfo(address, size, &host, 255, &port, 15, NI_NUMERICHOST | NI_NUMERICSERV)
        }
        func text(_ letters: [CChar]) -> String {
            String(decoding: letters.prefix { $0 != 0 }.map(UInt8.init), as: UTF8.self)
        }
        return (text(host), text(port))
    }
}
