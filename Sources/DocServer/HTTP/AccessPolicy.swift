import DocBase
import DocCore
import DocSource

/// Decides who gets in. Any web page can make a browser send requests to localhost, also under the page's own name.
struct AccessPolicy {
    private let token: String?
    private let isLoopback: Bool
    private let allowedOrigins: [String]

    init(_ options: ServerOptions, isLoopback: Bool) throws {
        guard isLoopback || options.token != nil else {
            throw Diagnostic(
                "other machines can reach \(options.host), so the server needs a token",
                hint: "set DOCSHELL_TOKEN to a long secret, which clients then send as `Authorization: Bearer …`",
                kind: .syntax)
        }
        (token, self.isLoopback) = (options.token, isLoopback)
        allowedOrigins = options.allowedOrigins.map { String($0.lowercased().dropLast($0.hasSuffix("/") ? 1 : 0)) }
    }

    /// Nil if the request may go on.
    func screen(_ exchange: Exchange) -> Reply? {
        let host = exchange.header("Host")
        if isLoopback, let host, !Self.isLoopback(host) {
            return Refusal(403, "this server answers only to localhost, and not to \(Value(host).brief)").reply
        }
        if let origin = exchange.header("Origin") {
            guard allows(origin.lowercased(), host: host) else {
                return Refusal(
                    403, "pages from \(Value(origin).brief) may not use this server",
                    hint: "--allow-origin lets them in"
                ).reply
            }
            exchange.allowedOrigin = origin
        } else if exchange.header("Sec-Fetch-Site") == "cross-site", !Self.isNavigation(exchange) {
            return Refusal(
                403, "pages of other sites may not use this server", hint: "--allow-origin lets their scripts in"
            ).reply
        }
        // A browser sends no token when it asks what it may send.
        if exchange.method == "OPTIONS" {
            return Self.preflight(asking: exchange.header("Access-Control-Request-Headers"))
        }
        guard let token, !Self.shows(token, in: exchange.header("Authorization") ?? "") else { return nil }
        // The page holds no data, and asks for the token.
        let wantsPage = exchange.target == "/" && exchange.header("Accept")?.hasPrefix("text/html") == true
        var reply =
            wantsPage ? BrowsingPage.reply : Refusal(401, "this server needs `Authorization: Bearer TOKEN`").reply
        reply.status = 401
        reply.headers.append(("WWW-Authenticate", "Bearer"))
        return reply
    }

    /// Whether a browser is following a link, and not filling a part of a page.
    private static func isNavigation(_ exchange: Exchange) -> Bool {
        exchange.method == "GET" && exchange.header("Sec-Fetch-Mode") == "navigate"
            && exchange.header("Sec-Fetch-Dest") ?? "document" == "document"
    }

    private func allows(_ origin: String, host: String?) -> Bool {
        guard !allowedOrigins.contains(origin), !allowedOrigins.contains("*") else { return true }
        let parts = origin.parts(separatedBy: "/")
        return parts.count == 3 && (Self.isLoopback(parts[2]) || (!isLoopback && parts[2] == host?.lowercased()))
    }

    /// `authority` may have a port.
    private static func isLoopback(_ authority: String) -> Bool {
        var bytes = Array(authority.utf8)[...]
        if let colon = bytes.lastIndex(of: .colon), bytes[colon...].dropFirst().allSatisfy(\.isDigit) {
            bytes = bytes[..<colon]
        }
        if bytes.starts(with: "127.".utf8), bytes.allSatisfy({ $0.isDigit || $0 == .dot }) { return true }
        guard case let name = String(decoding: bytes, as: UTF8.self).lowercased(), name != "[::1]" else { return true }
        return (name == "localhost" || name.hasSuffix(".localhost"))
            && bytes.allSatisfy { $0.isLetter || $0.isDigit || $0 == .dot || $0 == .minus }
    }

    /// It takes as long wherever the two differ.
    private static func shows(_ token: String, in authorization: String) -> Bool {
        let (scheme, rest) = authorization.splitAtFirst(" ")
        let given = (rest ?? "").trimmed.utf8
        return zip(given, token.utf8).reduce(0) { $0 | ($1.0 ^ $1.1) } == 0 && given.count == token.utf8.count
            && scheme.lowercased() == "bearer"
    }

    private static func preflight(asking headers: String?) -> Reply {
        Reply(
            status: 204,
            headers: [("Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, PATCH, DELETE")]
                + (headers.map { [("Access-Control-Allow-Headers", $0)] } ?? []))
    }

    static func headers(allowing origin: String?) -> [(name: String, value: String)] {
        guard let origin else { return [("Vary", "Origin")] }
        return [
            ("Vary", "Origin"), ("Access-Control-Allow-Origin", origin), ("Access-Control-Allow-Credentials", "true"),
            ("Access-Control-Expose-Headers", "ETag, Link, Location, X-Total-Count"),
        ]
    }
}
