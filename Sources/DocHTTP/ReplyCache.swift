import DocBase
import DocCore
import DocFiles
import DocSource

/// One page of a URL, from the server or from the cache.
struct Page {
    let body: any ByteContent
    /// Where it was found, after redirects.
    let url: WebAddress
    var next: WebAddress?
    let isLines: Bool
    /// `ETag` and `Last-Modified`.
    var validators: (tag: String?, date: String?) = (nil, nil)
    /// `X-Total-Count`, or the total in `Content-Range`.
    var total: Int?
    /// Its status was 206.
    var isPartial: Bool = false
    /// The request's parameters and headers that did not come along to it.
    var omitted: [String] = []
}

/// Replies kept on disk, each under a digest of its URL and headers. docs/storage.md describes the format.
///
/// The cache only saves work, so a failure to read or write it is no error.
struct ReplyCache {
    private static let byteLimit: Int = 1 << 30

    private let files: CacheFolder
    private let cachesPrivateReplies: Bool

    init(options: SessionOptions) {
        files = CacheFolder(options.cacheFolder.map { Paths.join($0, "http") }, format: "docshell-reply", version: 3)
        cachesPrivateReplies = options.cachesPrivateReplies
    }

    private func identity(_ url: WebAddress, _ request: Request) -> String {
        ([url.text] + request.headers(for: url).map { "\($0.name.lowercased()): \($0.value)" }).joined(separator: "\n")
    }

    private func name(_ url: WebAddress, _ request: Request) -> String {
        Digest.of(text: identity(url, request))
    }

    func page(for url: WebAddress, of request: Request) -> Page? {
        guard let entry = files.read(name(url, request)), case (let record, let body) = (entry.record, entry.body),
            record["digest"]?.string == (try? Digest.of(body)),
            let found = record["url"]?.isNull == true ? url : request.address(fromStored: record["url"])
        else { return nil }
        return Page(
            body: body, url: found, next: request.address(fromStored: record["next"]),
            isLines: record["lines"]?.isTrue == true,
            validators: (record["tag"]?.string, record["date"]?.string),
            total: record["total"]?.wholeNumber, isPartial: record["partial"]?.isTrue == true,
            omitted: record["omitted"]?.asList.compactMap(\.string) ?? [])
    }

    func store(_ page: Page, for url: WebAddress, of request: Request) {
        guard cachesPrivateReplies || !request.hasCredentials else { return }
        func text(_ text: String?) -> Value { text.map { Value($0) } ?? .null }
        // A redirect may have added a signature, without which it is only fetched again.
        var found = page.url
        found.query.removeAll { Secrets.isCredential(WebAddress.name(ofParameter: $0)) && !url.query.contains($0) }
        let record = Value(members: [
            "tag": text(page.validators.tag), "date": text(page.validators.date),
            "url": page.url == url ? .null : request.stored(found), "next": page.next.map(request.stored) ?? .null,
            "total": page.total.map { .integer($0) } ?? .null, "partial": .bool(page.isPartial),
            "omitted": .list(page.omitted.map { Value($0) }),
            "lines": .bool(page.isLines), "digest": text(try? Digest.of(page.body)),
        ])
        try? files.write(name(url, request), record: record) { try page.body.forEachBlock($0) }
        // Listing the folder for each of many small pages would cost more than fetching them.
        if page.body.count > 1 << 20 || Int.random(in: 0..<64) == 0 { files.trim(to: Self.byteLimit) }
    }

    func remove(_ url: WebAddress, of request: Request) {
        files.remove(name(url, request))
    }
}

/// Redirects and next links often repeat a request's secrets, so they are stored with numbers in place of those.
extension Request {
    /// In each spelling that a URL may have for them, the longest first.
    private var storedSecrets: [String] {
        var given: [String] = [String(url.credentials.dropLast())]
        for header in self.headers(for: url) {
            given += [header.value] + header.value.parts(separatedBy: " ").dropFirst()
        }
        for pair in url.query { given.append(pair.parts(separatedBy: "=").dropFirst().joined(separator: "=")) }
        let spellings = given.flatMap {
            [$0, Bytes($0).percentEncoded, Self.decoded($0).string, Self.decoded($0).percentEncoded]
        }
        return Set(spellings).filter { !$0.isEmpty }.sorted { ($0.utf8.count, $0) > ($1.utf8.count, $1) }
    }

    /// A list of texts and numbers.
    fileprivate func stored(_ address: WebAddress) -> Value {
        .list(
            storedSecrets.enumerated().reduce([Value(address.text)]) { parts, secret in
                parts.flatMap { part in
                    part.text.map {
                        Array(
                            $0.parts(separatedBy: Bytes(secret.element)).map { [Value.string($0)] }.joined(separator: [
                                .integer(secret.offset)
                            ]))
                    }
                        ?? [part]
                }
            })
    }

    fileprivate func address(fromStored parts: Value?) -> WebAddress? {
        let secrets = storedSecrets
        return parts?.elements.flatMap { parts in
            try? WebAddress(
                parts.map { $0.string ?? $0.wholeNumber.flatMap(secrets.position).map { secrets[$0] } ?? "" }.joined())
        }
    }
}
