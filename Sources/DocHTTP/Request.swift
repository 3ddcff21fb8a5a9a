import DocBase
import DocCore
import DocFiles
import DocSource

#if canImport(FoundationEssentials)
    import struct FoundationEssentials.Data
#else
    import struct Foundation.Data
#endif

/// A URL with the options that `load` or `from` gave it.
struct Request: Hashable {

    struct Paging: Hashable {
        /// Where each page has its documents, or empty for the usual places.
        let documents: [String]
        let cursor: PageCursor?
    }

    /// These say what is wanted, and not who asks, so they go to any address.
    private static let publicHeaders: [String] = ["accept", "accept-language", "user-agent"]
    /// Parts of the names of parameters and headers that say who asks.
    private static let credentialWords: [String] = [
        "auth", "cookie", "credential", "jwt", "key", "pass", "secret", "session", "sig", "token",
    ]
    /// The words that the names of paging parameters end in.
    private static let pageWords: [String] = [
        "page", "pagesize", "size", "limit", "offset", "start", "end", "skip", "top", "first", "count", "max",
        "maxresults",
        "cursor",
    ]

    /// With the parameters added.
    let url: WebAddress
    /// `name=value`, encoded.
    private let parameters: [String]
    private let headers: [SourceOption]
    /// Set for `paged`.
    let paging: Paging?
    let isREST: Bool
    /// As the statement gives it.
    let reading: Reading

    init(
        url text: String, parameters: [SourceOption] = [], headers: [SourceOption] = [], paging: Paging? = nil,
        isREST: Bool = false, reading: Reading = Reading()
    ) throws {
        for header in headers {
            guard !header.name.isEmpty,
                header.name.utf8.allSatisfy({ $0.isLetter || $0.isDigit || "!#$%&'*+-.^_`|~".utf8.contains($0) })
            else {
                throw Diagnostic(
                    "\(Value(header.name.parts(separatedBy: ":")[0] + (header.name.includes(":") ? ": ***" : "")).brief) cannot be the name of a header",
                    hint: #"write header "NAME" = "VALUE""#)
            }
            guard !header.value.utf8.contains(where: { $0 < .space && $0 != .tab }) else {
                throw Diagnostic(
                    "the value of the header \(header.name) holds a line break or another control character")
            }
        }
        var url = try WebAddress(text)
        self.parameters = parameters.map { Bytes($0.name).percentEncoded + "=" + Bytes($0.value).percentEncoded }
        url.query += self.parameters
        self.url = url
        self.headers = headers
        self.paging = paging
        self.isREST = isREST
        self.reading = reading
    }

    /// The name that the collection has by itself.
    var stem: String {
        url.path == "/" ? "data" : FileEnding(of: Bytes(Paths.name(of: url.path)).percentDecoded.string).stem
    }

    var hasSecrets: Bool { !headers.isEmpty || !url.query.isEmpty || !url.credentials.isEmpty }

    var hasCredentials: Bool {
        !url.credentials.isEmpty || headers.contains { !Self.publicHeaders.contains($0.name.lowercased()) }
            || url.query.contains { Secrets.isCredential(WebAddress.name(ofParameter: $0)) }
    }

    /// The headers that may go to an address.
    func headers(for address: WebAddress) -> [SourceOption] {
        address.isWithinOrigin(of: url) ? headers : headers.filter { Self.publicHeaders.contains($0.name.lowercased()) }
    }

    /// Whether it asks for one page, or for so many documents, and so expects no more.
    var namesItsPage: Bool {
        headers.contains { $0.name.lowercased() == "range" }
            || url.query.contains { pair in
                let name = Inflection.snakeCase(Self.decoded(WebAddress.name(ofParameter: pair)).string)
                let words = name.split { !$0.isLetter }.map(String.init)
                // `start=2024-01-01` and `size=large` are filters.
                guard Int(pair.parts(separatedBy: "=").last ?? "") != nil else {
                    return words.last == "cursor" || words.suffix(2) == ["page", "token"]
                }
                return words.first == "page" || words == ["max", "results"]
                    || words.last.map(Self.pageWords.contains) == true
            }
    }

    /// The parameters and headers that may change the answer and that would not go along on a redirect.
    func omissions(following link: String, from current: WebAddress) throws -> [String] {
        let (offered, next) = (try? current.resolving(link), try following(link, from: current, isNextPage: false))
        func names(_ address: WebAddress?) -> [String] {
            address?.query.map { Self.decoded(WebAddress.name(ofParameter: $0)).string } ?? []
        }
        // A server that gives the new address parameters of its own, as for a signed download, has dealt with ours.
        let hasOwnParameters = !Set(names(offered)).isSubset(of: names(current))
        let parameters = names(url).filter { name in
            !names(next).contains(name)
                && (names(offered).contains(name) || !hasOwnParameters && names(current).contains(name))
        }
        let dropped = headers(for: current).filter { !headers(for: next).contains($0) }.map(\.name)
        return (parameters + dropped).filter { !Self.credentialWords.contains(where: $0.lowercased().includes) }.map {
            "`\($0)`"
        }
    }

    /// Where a redirect or a next link leads. What was given for this request's origin goes along within
    /// it, and is taken out anywhere else, even if the server repeated it in the link.
    func following(_ link: String, from current: WebAddress, isNextPage: Bool = true) throws -> WebAddress {
        var next: WebAddress
        do {
            next = try current.resolving(link)
        } catch let diagnostic as Diagnostic {
            throw Diagnostic("\(current.shown) leads on to another address: \(diagnostic.message)")
        }
        guard next.isWithinOrigin(of: url) else {
            let given = Set(url.query.map(Self.decoded))
            next.query.removeAll { given.contains(Self.decoded($0)) }
            return next.credentials == url.credentials ? next.with(credentials: "") : next
        }
        // A parameter that says where to start is for the first page only.
        let starts =
            isNextPage ? ["page", "_page", "offset", "start", "_start", "skip", "cursor", "after", "since"] : []
        let present = Set((next.query + starts).map { Self.decoded(WebAddress.name(ofParameter: $0)) })
        next.query += parameters.filter { !present.contains(Self.decoded(WebAddress.name(ofParameter: $0))) }
        return next.credentials.isEmpty ? next.with(credentials: url.credentials) : next
    }

    static func decoded(_ part: String) -> Bytes {
        Bytes(part.substituting("+", with: " ")).percentDecoded
    }

    /// Text from a server with this request's secrets masked, as error pages often repeat them.
    func masking(_ text: String) -> String {
        let values =
            url.query.map { $0.parts(separatedBy: "=").dropFirst().joined(separator: "=") }
            + url.credentials.dropLast().split(separator: ":").map(String.init)
        let secrets =
            [
                Data(Bytes(String(url.credentials.dropLast())).percentDecoded).base64EncodedString().substituting(
                    "=", with: "")
            ] + values
            + values.map { Self.decoded($0).string }
            + headers.flatMap { [$0.value] + $0.value.parts(separatedBy: " ") }
        return secrets.filter { $0.utf8.count >= 3 }.sorted { $0.utf8.count > $1.utf8.count }.reduce(text) {
            $0.substituting($1, with: "***")
        }
    }
}
