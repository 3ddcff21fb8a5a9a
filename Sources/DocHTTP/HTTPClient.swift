import DocBase
import DocCore
import DocLibc
import DocSource

struct Reply {
    var status: Int = 0
    var reason: String = ""
    /// With names in lower case.
    var headers: [SourceOption] = []
    var body: any ByteContent = MemoryContent(.empty)

    /// Repeated headers count as one list.
    subscript(name: String) -> String? {
        let values = headers.filter { $0.name == name }.map(\.value)
        return values.isEmpty ? nil : values.joined(separator: ", ")
    }

    var isSuccess: Bool { (200..<300).contains(status) }

    var nextLink: String? { self["link"].flatMap(LinkHeader.next) }

    /// The number of documents that there are in all, where a header says so.
    var total: Int? {
        let range = self["content-range"].flatMap { $0.hasPrefix("bytes") ? nil : $0.parts(separatedBy: "/").last }
        return (self["x-total-count"] ?? range).flatMap { Int($0) }
    }

    /// `Last-Modified`, unless another change in that very second could go unnoticed.
    var settledModification: String? {
        time(in: "last-modified").flatMap { $0 < time(in: "date") ?? Instant.now.seconds ? self["last-modified"] : nil }
    }

    /// The seconds that `Retry-After` asks for, which it gives as a number or a date.
    var retryDelay: Double? {
        guard let text = self["retry-after"] else { return nil }
        if let seconds = UInt32(text) { return Double(seconds) }
        return time(in: "retry-after").map { Double(max(0, $0 - Instant.now.seconds)) }
    }

    /// A header's date, in seconds since 1970.
    func time(in header: String) -> Int? {
        self[header].flatMap { try? DatePattern.instant(in: Bytes($0), pattern: "%a, %d %b %Y %T %Z") }?.seconds
    }
}

/// Single exchanges with servers, over connections that are kept.
final class HTTPClient {
    /// The server gave no whole reply.
    struct Failure: Error {
        let cause: String
        var hint: String?
        var wasConnected: Bool = true
        var code: Diagnostic.Cause?
    }

    private let transport: Transport
    private let options: SessionOptions
    private let monitor: Monitor

    init(options: SessionOptions, monitor: Monitor) throws {
        transport = try Transport()
        self.options = options
        self.monitor = monitor
    }

    func exchange(_ method: String, _ url: WebAddress, headers: [SourceOption], body: Bytes? = nil) throws -> Reply {
        let defaults =
            [("User-Agent", "docshell/\(version)"), ("Accept", "application/json, */*;q=0.8")]
            + (body == nil ? [] : [("Content-Type", "application/json")])
        let missing = defaults.filter { name, _ in !headers.contains { $0.name.lowercased() == name.lowercased() } }
        let transfer = Transfer(bodyLimit: options.bodyLimit)
        transport.start(
            method, url, headers: missing.map { SourceOption(name: $0, value: $1) } + headers, body: body,
            into: transfer)
        defer { withExtendedLifetime(transfer) { transport.stop() } }
        repeat {
            try monitor.report(
                "fetching \(url.shown)", done: transfer.spool.count, of: transfer.announcedLength, .bytes)
            guard Clock.seconds - transfer.lastActivity < options.timeout else {
                throw Failure(
                    cause:
                        "timed out after \(options.timeout.jsonSpelling) s with no \(transfer.headerBytes == 0 ? "answer" : "more data")",
                    hint: "--timeout allows longer", code: .offline)
            }
        } while try transport.step(transfer)
        transfer.reply.body = try transfer.spool.finish()
        return transfer.reply
    }
}

extension HTTPClient.Failure {
    static func unreachable(_ detail: String) -> Self {
        Self(cause: "the server cannot be reached (\(detail))", wasConnected: false, code: .offline)
    }

    static func cutOff(_ detail: String) -> Self { Self(cause: "the reply is cut off (\(detail))", code: .offline) }

    static func untrusted(_ detail: String, hint: String? = nil) -> Self {
        Self(cause: "its certificate is not trusted (\(detail))", hint: hint, wasConnected: false)
    }
}

/// A reply on its way in.
final class Transfer {
    var reply: Reply = Reply()
    let spool: Spool = Spool()
    var failure: (any Error)?
    var lastActivity: Double = Clock.seconds
    var headerBytes: Int = 0
    let bodyLimit: Int

    init(bodyLimit: Int) {
        self.bodyLimit = bodyLimit
    }

    /// Nil if the body is compressed, as the length is then not that of the text.
    var announcedLength: Int? {
        reply["content-encoding"] == nil ? reply["content-length"].flatMap { Int($0) } : nil
    }

    func receive(_ bytes: Bytes, isHeader: Bool) throws {
        lastActivity = Clock.seconds
        guard isHeader else {
            guard max(spool.count + bytes.count, spool.count == 0 ? announcedLength ?? 0 : 0) <= bodyLimit else {
                throw HTTPClient.Failure(
                    cause:
                        "the body is larger than the limit of \(bodyLimit >> 30 > 0 ? "\(bodyLimit >> 30) GiB" : bodyLimit.byteSize)"
                )
            }
            return try spool.append(bytes)
        }
        headerBytes += bytes.count
        guard headerBytes < 1 << 20 else { throw HTTPClient.Failure(cause: "the reply's headers do not end") }
        let line = bytes.string.trimmed
        if line.hasPrefix("HTTP/") {
            let words = line.parts(separatedBy: " ").dropFirst()
            reply = Reply(
                status: words.first.flatMap { Int($0) } ?? 0, reason: words.dropFirst().joined(separator: " "))
        } else if case let parts = line.parts(separatedBy: ":"), parts.count > 1 {
            reply.headers.append(
                SourceOption(name: parts[0].lowercased(), value: parts.dropFirst().joined(separator: ":").trimmed))
        }
    }
}
