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
        // Spaces and other text that people paste are encoded; what is encoded already stays.
        let bytes = text.trimmed.utf8.prefix { $0 != UInt8(ascii: "#") }
        let scheme = String(decoding: bytes.prefix { $0 != .colon }, as: UTF8.self).lowercased()
        guard scheme == "http" || scheme == "https", bytes.dropFirst(scheme.utf8.count).starts(with: "://".utf8) else {
            throw Diagnostic("only http and https URLs are allowed, and this one starts with \(Value(scheme).brief)")
        }
        let rest = bytes.dropFirst(scheme.utf8.count + 3)
        let authority = rest.prefix { $0 != .slash && $0 != UInt8(ascii: "?") }
        let hostStart =
            authority.lastIndex(of: UInt8(ascii: "@")).map { authority.index(after: $0) } ?? authority.startIndex
        let path = rest[authority.endIndex...].prefix { $0 != UInt8(ascii: "?") }
        self.scheme = scheme
        credentials =
            authority[..<hostStart].isEmpty
            ? "" : Self.encoded(authority[..<hostStart].dropLast()).substituting("@", with: "%40") + "@"
        host = String(decoding: authority[hostStart...], as: UTF8.self).lowercased()
        self.path = path.isEmpty ? "/" : Self.encoded(path)
        query = rest[path.endIndex...].dropFirst().split(separator: UInt8(ascii: "&")).map(Self.encoded)
        guard !host.isEmpty, !host.utf8.contains(where: { $0 <= .space || $0 == .backslash || $0 == 0x7F }) else {
            throw Diagnostic("the URL has no valid host name")
        }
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
        let reference = link.trimmed
        if reference.utf8.prefix(while: { !"/?#".utf8.contains($0) }).contains(.colon) {
            return try WebAddress(reference)
        }
        if reference.utf8.starts(with: "//".utf8) { return try WebAddress(scheme + ":" + reference) }
        let start: String
        switch reference.utf8.first {
        case nil, UInt8(ascii: "#"): return self
        case UInt8.slash: start = ""
        case UInt8(ascii: "?"): start = path
        default: start = path.parts(separatedBy: "/").dropLast().joined(separator: "/") + "/"
        }
        var resolved = try WebAddress("\(scheme)://\(credentials)\(host)\(start)\(reference)")
        var segments: [String] = []
        let parts = resolved.path.parts(separatedBy: "/").dropFirst()
        for part in parts {
            if part == ".." { _ = segments.popLast() } else if part != "." { segments.append(part) }
        }
        resolved.path = "/" + (segments + (parts.last == "." || parts.last == ".." ? [""] : [])).joined(separator: "/")
        return resolved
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

extension Bytes {
    /// With all but RFC 3986's unreserved characters encoded.
    var percentEncoded: String {
        let output = ByteBuffer(capacity: count)
        for byte in self {
            if byte.isLetter || byte.isDigit || "-._~".utf8.contains(byte) {
                output.append(byte)
            } else {
                output.append("%" + Int(byte).padded(to: 2, radix: 16).uppercased())
            }
        }
        return output.bytes().string
    }

    /// As Basic authentication sends it, without the padding.
    var base64: String {
        let digits = Array("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
        return String(
            stride(from: 0, to: count * 8, by: 6).map { bit in
                let pair = Int(self[bit / 8]) << 8 | (bit / 8 + 1 < count ? Int(self[bit / 8 + 1]) : 0)
                return digits[pair >> (10 - bit % 8) & 63]
            })
    }

    var percentDecoded: Bytes {
        let output = ByteBuffer(capacity: count)
        var index = 0
        while index < count {
            if self[index] == UInt8(ascii: "%"), index + 2 < count, let high = self[index + 1].hexValue,
                let low = self[index + 2].hexValue
            {
                output.append(high << 4 | low)
                index += 3
            } else {
                output.append(self[index])
                index += 1
            }
        }
        return output.bytes()
    }
}
