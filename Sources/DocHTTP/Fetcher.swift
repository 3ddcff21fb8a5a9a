import DocBase
import DocCore
import DocFiles
import DocSource

/// Gets single pages: with redirects, retries and the cache.
final class Fetcher {
    static let redirectLimit: Int = 10
    static var tooManyRedirects: HTTPClient.Failure {
        HTTPClient.Failure(
            cause: "it redirects more than \(redirectLimit) times, perhaps in a loop", wasConnected: false)
    }
    private static let passingStatuses: [Int] = [429, 502, 503, 504]
    private static let retryLimit: Int = 3
    private static let longestRetryDelay: Double = 30

    private let options: SessionOptions
    private let monitor: Monitor
    private let cache: ReplyCache
    private var client: HTTPClient?

    init(options: SessionOptions, monitor: Monitor) {
        self.options = options
        self.monitor = monitor
        cache = ReplyCache(options: options)
    }

    func exchange(_ method: String, _ url: WebAddress, headers: [SourceOption], body: Bytes? = nil) throws -> Reply {
        guard !options.isOffline else { throw HTTPClient.Failure(cause: "--offline allows no request") }
        let client = try client ?? HTTPClient(options: options, monitor: monitor)
        self.client = client
        return try client.exchange(method, url, headers: headers, body: body)
    }

    /// `accept` reads the page, and throws if it is not what was wanted; only then may it replace a cached copy.
    /// `trustsCache` says whether the server may answer for the cached copy with "not modified".
    func page<Content>(
        at url: WebAddress, of request: Request, trustsCache: (Page) -> Bool = { _ in true },
        accept: (Page) throws -> Content
    ) throws -> Content {
        let cached = cache.page(for: url, of: request)
        if options.isOffline {
            guard let cached else {
                throw Diagnostic("there is no cached copy of \(url.shown), and --offline allows no request")
            }
            return try accept(cached)
        }
        do {
            let (reply, final, omitted) = try follow(
                url, of: request, cached: cached.flatMap { trustsCache($0) ? $0 : nil })
            let next = try reply.nextLink.map { try request.following($0, from: final) }
            if reply.status == 304, var cached {
                (cached.next, cached.total, cached.omitted) = (
                    next ?? cached.next, reply.total ?? cached.total, omitted
                )
                return try accept(cached)
            }
            guard reply.isSuccess else { throw refusal(reply, of: url, request: request, isCached: cached != nil) }
            let type = reply["content-type"]?.lowercased() ?? ""
            let isLines =
                reply.status == 204 || type.includes("ndjson") || type.includes("jsonl")
                || (FileEnding(of: final.path).format?.holdsLines == true
                    && FileEnding(of: final.path).compression == nil)
            let page = Page(
                body: reply.body, url: final, next: next, isLines: isLines,
                validators: (reply["etag"], reply.settledModification), total: reply.total,
                isPartial: reply.status == 206, omitted: omitted)
            let content = try accept(page)
            if reply["cache-control"]?.lowercased().includes("no-store") == true {
                cache.remove(url, of: request)
            } else {
                cache.store(page, for: url, of: request)
            }
            return content
        } catch let failure as HTTPClient.Failure {
            var diagnostic = Diagnostic(
                "cannot fetch \(url.shown): \(failure.cause)", hint: failure.hint, cause: failure.code)
            diagnostic.hints.append(
                cached == nil ? "there is no cached copy" : "there is a cached copy, which --offline uses")
            throw diagnostic
        }
    }

    private func refusal(_ reply: Reply, of url: WebAddress, request: Request, isCached: Bool) -> Diagnostic {
        var diagnostic = Diagnostic(
            "\(url.shown) \(Self.describe(reply, request: request))", cause: .http(reply.status))
        guard Self.passingStatuses.contains(reply.status) else { return diagnostic }
        let delay = reply.retryDelay.flatMap { $0 > Self.longestRetryDelay ? $0 : nil }
        diagnostic.hints = [
            delay.map { "it asks for a wait of \($0.jsonSpelling) s, and docshell waits 30 s at most" }
                ?? "it was tried \(Self.retryLimit + 1) times"
        ]
        if isCached { diagnostic.hints.append("there is a cached copy, which --offline uses") }
        return diagnostic
    }

    /// Such as `answered 404 Not Found`, with the start of what the server says of it.
    static func describe(_ reply: Reply, request: Request) -> String {
        let text = (try? reply.body.bytes(0..<min(reply.body.count, 4000)))?.string.trimmed ?? ""
        let detail =
            text.hasPrefix("<") || ["", "{}"].contains(text) ? "" : ": " + request.masking(text).clipped(to: 200)
        return "answered \(reply.status) \(request.masking(reply.reason).clipped(to: 60))".trimmed + detail
    }

    private func follow(_ start: WebAddress, of request: Request, cached: Page?) throws -> (
        Reply, WebAddress, omitted: [String]
    ) {
        var (url, omitted) = (start, [String]())
        for _ in 0...Self.redirectLimit {
            var headers = request.headers(for: url)
            if let cached, cached.url == url {
                let conditions = [
                    ("If-None-Match", cached.validators.tag), ("If-Modified-Since", cached.validators.date),
                ]
                headers += conditions.compactMap { name, value in value.map { SourceOption(name: name, value: $0) } }
            }
            let reply = try get(url, headers: headers)
            guard [301, 302, 303, 307, 308].contains(reply.status), let location = reply["location"] else {
                return (reply, url, omitted)
            }
            omitted += try request.omissions(following: location, from: url)
            url = try request.following(location, from: url, isNextPage: false)
        }
        throw Self.tooManyRedirects
    }

    private func get(_ url: WebAddress, headers: [SourceOption]) throws -> Reply {
        var retries = 0
        while true {
            let reply = try exchange("GET", url, headers: headers)
            let delay = reply.retryDelay ?? 0.25 * Double(1 << retries)
            guard Self.passingStatuses.contains(reply.status), retries < Self.retryLimit,
                delay <= Self.longestRetryDelay
            else { return reply }
            try monitor.sleep(seconds: delay)
            retries += 1
        }
    }
}
