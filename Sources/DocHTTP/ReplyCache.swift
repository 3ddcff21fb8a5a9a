import DocCore
import DocFiles
import DocPlan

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

    init(options: SessionOptions) {
        files = CacheFolder(options.cacheFolder.map { Paths.join($0, "http") }, format: "docshell-reply", version: 2)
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
            let veiled = record["links"]?.text?.percentDecoded,
            let links = try? Value(parsing: veil(veiled, url, request), name: ""),
            let found = try? WebAddress(links["url"]?.string ?? "")
        else { return nil }
        return Page(
            body: body, url: found, next: try? links["next"]?.string.map(WebAddress.init),
            isLines: record["lines"]?.isTrue == true,
            // Version 1 kept no totals, which a "not modified" would not bring either.
            validators: entry.hasCurrentFormat ? (record["tag"]?.string, record["date"]?.string) : (nil, nil),
            total: record["total"]?.wholeNumber, isPartial: record["partial"]?.isTrue == true,
            omitted: record["omitted"]?.asList.compactMap(\.string) ?? [])
    }

    /// Redirects and next links often repeat a request's secrets. They are stored under a mask that is made of
    /// the whole request, so they can be read only by whoever can make that request. Twice gives the text back.
    private func veil(_ text: Bytes, _ url: WebAddress, _ request: Request) -> Bytes {
        let identity = identity(url, request)
        return Bytes(text.indices.map { text[$0] ^ UInt8(truncatingIfNeeded: Bytes("\($0) \(identity)").stableHash) })
    }

    func store(_ page: Page, for url: WebAddress, of request: Request) {
        func text(_ text: String?) -> Value { text.map { Value($0) } ?? .null }
        let links = Value(members: ["url": Value(page.url.text), "next": text(page.next?.text)])
        let record = Value(members: [
            "tag": text(page.validators.tag), "date": text(page.validators.date),
            "links": Value(veil(links.json, url, request).percentEncoded),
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
