import DocBase
import DocCore

/// An `http` or `https` URL. No other scheme can be made into one, so none is ever fetched.
struct WebAddress: Hashable {
    private(set) var scheme: String
    /// With its `@`; empty if there is none.
    private(set) var credentials: String
    private(set) var host: String
    private(set) var path: String
    /// The parts between ampersands, as they are encoded.
    var query: [String]

    init(_ text: String) throws {
        try self.init(text, from: nil)
    }

    private init(_ text: String, from base: WebAddress?) throws {
        let scheme = String(text.trimmed.prefix { $0 != ":" && !"/?#".contains($0) }).lowercased()
        let isAbsolute = base == nil || text.trimmed.dropFirst(scheme.count).hasPrefix(":")
        guard
            !isAbsolute
                || (HTTPDriver.schemes.contains(scheme) && text.trimmed.dropFirst(scheme.count).hasPrefix("://"))
        else {
            throw Diagnostic("only http and https URLs are allowed, and this one starts with \(Value(scheme).brief)")
        }
        guard
            let parts = try Transport.parts(
                of: Self.encodingPastedText(in: text.trimmed, isAbsolute: isAbsolute), from: base?.text),
            !isAbsolute || !text.trimmed.dropFirst(scheme.count).hasPrefix(":///")
        else { throw Diagnostic("the URL has no valid host name") }
        self.scheme = parts[0] ?? scheme
        credentials = parts[1].map { $0 + (parts[2].map { ":" + $0 } ?? "") + "@" } ?? ""
        host = (parts[3] ?? "").lowercased() + (parts[4].map { ":" + $0 } ?? "")
        path = parts[5] ?? "/"
        query = parts[6]?.split(separator: "&").map(String.init) ?? []
    }

    /// Spaces and other text that people paste are encoded, as is an `@` in a password; what is encoded already stays.
    private static func encodingPastedText(in text: String, isAbsolute: Bool) -> String {
        let parts = encoded(text.utf8.prefix { $0 != UInt8(ascii: "#") }).parts(separatedBy: "/")
        guard isAbsolute, parts.count > 2, case let authority = parts[2].prefix(while: { $0 != "?" }),
            let end = authority.lastIndex(of: "@")
        else { return parts.joined(separator: "/") }
        let user = String(authority[..<end]).substituting("@", with: "%40")
        return (parts[..<2] + [user + parts[2][end...]] + parts[3...]).joined(separator: "/")
    }

    private static func encoded(_ bytes: some Sequence<UInt8>) -> String {
        bytes.map {
            $0 <= .space || $0 >= 0x7F || "\"<>\\`".utf8.contains($0)
                ? Bytes([$0]).percentEncoded : String(Unicode.Scalar($0))
        }.joined()
    }

    var text: String {
        "\(scheme)://\(credentials)\(host)\(path)" + (query.isEmpty ? "" : "?" + query.joined(separator: "&"))
    }
    /// With its password and query values masked.
    var shown: String { Secrets.masked(url: text).clipped(to: 200) }

    var origin: String {
        let hasPort = host.utf8.lastIndex(of: .colon).map { !host.utf8[$0...].contains(.closeBracket) } ?? false
        return "\(scheme)://\(host)" + (hasPort ? "" : scheme == "http" ? ":80" : ":443")
    }

    /// Without the port.
    private var hostName: [String] { origin.parts(separatedBy: ":").dropFirst().dropLast() }

    /// Whether it has the other's origin, or is the same host over https.
    func isWithinOrigin(of other: WebAddress) -> Bool {
        origin == other.origin || (other.scheme == "http" && scheme == "https" && hostName == other.hostName)
    }

    var withoutQuery: WebAddress {
        var address = self
        address.query = []
        return address
    }

    func setting(_ parameter: String, to value: Bytes) -> WebAddress {
        var address = self
        address.query.removeAll { Bytes(Self.name(ofParameter: $0)).percentDecoded == Bytes(parameter) }
        address.query.append(Bytes(parameter).percentEncoded + "=" + value.percentEncoded)
        return address
    }

    static func name(ofParameter pair: String) -> String {
        pair.parts(separatedBy: "=")[0]
    }

    /// Where a link or a redirect from here leads (RFC 3986, section 5.2).
    func resolving(_ link: String) throws -> WebAddress {
        link.trimmed.isEmpty || link.trimmed.hasPrefix("#") ? self : try WebAddress(link, from: self)
    }

    /// With one more segment, which is encoded already. A slash at the end stays at the end.
    func appending(segment: String) -> WebAddress {
        var address = self
        address.path = Paths.join(path, segment) + (path != "/" && path.hasSuffix("/") ? "/" : "")
        return address
    }

    func with(credentials: String) -> WebAddress {
        var address = self
        address.credentials = credentials
        return address
    }
}
