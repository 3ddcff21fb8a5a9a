import DocBase
import DocCore
import DocSource

extension RemoteAddress {
    /// Nil unless the URL has one of the schemes. The client library reads the rest of it.
    package init?(server url: String, schemes: [String], driver: any DatabaseDriver.Type) throws {
        guard let scheme = schemes.first(where: { url.hasPrefix($0 + "://") }) else { return nil }
        let rest = url.dropFirst(scheme.count + 3)
        let (authority, beforeOptions) = (rest.prefix { $0 != "/" && $0 != "?" }, rest.prefix { $0 != "=" })
        // The library would take a part of such a password for a host, and show it in its message.
        guard !url.utf8.contains(0), authority.count(where: { $0 == "@" }) <= 1,
            !beforeOptions.dropFirst(authority.count).contains("@")
        else {
            throw Diagnostic(
                "this \(scheme) URL has a character that is not allowed there",
                hint: "in a password, write %40 for @, %2F for / and %3F for ?")
        }
        let name = rest.dropFirst(authority.count).prefix { $0 != "?" }.dropFirst()
        self.init(
            database: url, shown: Secrets.masked(url: url),
            stem: name.isEmpty ? scheme : Bytes(String(name)).percentDecoded.string,
            driver: driver)
    }

    /// A client library's message on one line, without the URL's secrets.
    package func masking(_ message: String) -> String {
        let authority = place.parts(separatedBy: "/").dropFirst(2).first ?? ""
        let user = authority.includes("@") ? authority.parts(separatedBy: "@")[0].parts(separatedBy: ":") : []
        let options = place.parts(separatedBy: "?").dropFirst().flatMap { $0.parts(separatedBy: "&") }
        let passwords =
            [user.dropFirst().joined(separator: ":")]
            + options.filter { $0.lowercased().includes("password=") }.map { String($0.drop { $0 != "=" }.dropFirst()) }
        var masked = message.substituting(place, with: shown)
        // A password such as `postgres` is also a word of the message, so only a quoted or escaped one is taken out.
        for password in passwords where !password.isEmpty && !user.prefix(1).contains(password) {
            masked = masked.substituting("\"\(password)\"", with: "\"***\"").substituting(
                ":\(password)@", with: ":***@"
            )
            .substituting("=\(password)", with: "=***")
        }
        return masked.split(whereSeparator: \.isWhitespace).joined(separator: " ")
    }

    package func requireOnline(_ options: SessionOptions) throws {
        if options.isOffline { throw Diagnostic("\(shown) is a server, and --offline allows no connection") }
    }
}
