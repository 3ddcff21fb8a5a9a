/// One page of a URL, from the server or from the cache.
struct Page {
    let body: any ByteSource
    /// Where it was found, after redirects.
    let url: WebAddress
    let next: WebAddress?
    let isLines: Bool
    /// `ETag` and `Last-Modified`.
    var validators: (tag: String?, date: String?) = (nil, nil)
    /// A digest of the address that the validators are for.
    var servedFrom: String = ""
}

/// Replies kept on disk, each under a digest of its URL and headers. docs/storage.md describes the format.
///
/// The cache only saves work, so a failure to read or write it is no error.
struct ReplyCache {
    private static let byteLimit: Int = 1 << 30

    private let files: CacheFolder

    init(options: SessionOptions) {
        files = CacheFolder(options.cacheFolder.map { Paths.join($0, "http") }, header: "docshell-reply 1\n")
    }

    private func name(_ url: WebAddress, _ request: Request) -> String {
        Digest.of(
            text: ([url.text] + request.headers(for: url).map { "\($0.name.lowercased()): \($0.value)" }).joined(
                separator: "\n"))
    }

    func page(for url: WebAddress, of request: Request) -> Page? {
        guard let (record, body) = files.read(name(url, request)), record["digest"]?.string == (try? Digest.of(body))
        else { return nil }
        let next = record["next"]?.string.flatMap { try? WebAddress($0) }.map { link in
            var link = link
            link.query = link.query.map { part in Self.placeholders(url).first { $0.placeholder == part }?.pair ?? part
            }
            return link.origin == url.origin ? link.with(credentials: url.credentials) : link
        }
        return Page(
            body: body, url: url, next: next, isLines: record["lines"]?.isTrue == true,
            validators: (record["tag"]?.string, record["date"]?.string), servedFrom: record["from"]?.string ?? "")
    }

    /// A next link often repeats the request's own query, which may hold a key. That is stored by position.
    private static func placeholders(_ url: WebAddress) -> [(pair: String, placeholder: String)] {
        url.query.enumerated().map { ($1, "{\($0)}") }
    }

    func store(_ page: Page, for url: WebAddress, of request: Request) {
        var next = page.next?.with(credentials: "")
        next?.query =
            page.next?.query.map { part in
                Self.placeholders(url).first { Request.decoded($0.pair) == Request.decoded(part) }?.placeholder ?? part
            } ?? []
        func text(_ text: String?) -> Value { text.map { Value($0) } ?? .null }
        let record = Value(members: [
            "tag": text(page.validators.tag), "date": text(page.validators.date), "from": Value(page.servedFrom),
            "next": text(next?.text),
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
