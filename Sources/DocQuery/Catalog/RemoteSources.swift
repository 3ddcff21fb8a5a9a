/// The collections at URLs. Each is fetched once, until it is forgotten.
final class RemoteSources {
    private static let pageLimit: Int = 10_000
    private static let envelopeLists: [String] = ["data", "results", "items"]

    private let options: SessionOptions
    private let monitor: Monitor
    private let fetcher: Fetcher
    private var files: [Request: WorkingFile] = [:]
    /// What has been asked for since this was last emptied.
    var used: Set<Request> = []
    /// What `load` has named, which is held for as long as it is not forgotten.
    var named: Set<Request> = []
    var warnings: [Diagnostic] = []
    /// Whether the latest write went to a server.
    var hasLatestWrite: Bool = false

    init(options: SessionOptions, monitor: Monitor) {
        self.options = options
        self.monitor = monitor
        fetcher = Fetcher(options: options, monitor: monitor)
    }

    /// With nil, all of them.
    func forget(_ request: Request? = nil) {
        if let request { files[request] = nil } else { files.removeAll() }
    }

    func hasFetched(_ request: Request) -> Bool {
        files[request] != nil
    }

    func file(for request: Request) throws -> WorkingFile {
        used.insert(request)
        if let known = files[request] { return known }
        let file = try request.documentsPath.map { try fetchPages(request, documentsPath: $0) } ?? fetchOne(request)
        // A URL for each of many documents must not fill the memory; the disk cache still has them.
        if files.count >= named.count + 500 { files = files.filter { named.contains($0.key) } }
        files[request] = file
        return file
    }

    func bytes(at request: Request) throws -> any ByteSource {
        try fetcher.page(at: request.url, of: request) { $0.body }
    }

    private func makeFile(_ content: any ByteSource, url: WebAddress, isLines: Bool) -> WorkingFile {
        WorkingFile(
            name: url.shown, version: nil, stream: content, isLines: isLines, isStrict: options.isStrict,
            monitor: monitor)
    }

    /// Checks the whole page, so that a broken one is never cached.
    private func open(_ page: Page, url: WebAddress, of request: Request) throws -> WorkingFile {
        let file = makeFile(page.body, url: url, isLines: page.isLines)
        do {
            if case .object = try file.state().root() { return file }
            // Taken for an empty list, a server's fault would have `replace` empty its copy.
            if case .blank = try file.state().root() {
                throw Diagnostic("the reply of \(url.shown) is empty, and not JSON")
            }
            try file.state().table(at: [], keying: .never)?.summarize()
            return file
        } catch var diagnostic as Diagnostic {
            diagnostic.message = request.masking(diagnostic.message.substituting("the file", with: "the reply"))
            diagnostic.hints = []
            // A reply may repeat what it was sent, and an excerpt may hold a part of that which no mask would find.
            if diagnostic.message.includes("HTML") || request.hasSecrets {
                diagnostic.excerpt?.before = ""
                diagnostic.excerpt?.after = ""
            }
            throw diagnostic
        }
    }

    private func fetchOne(_ request: Request) throws -> WorkingFile {
        try fetcher.page(at: request.url, of: request) { page in
            let file = try open(page, url: request.url, of: request)
            let list = try documents(in: file, path: [], of: request)
            let hasLink =
                try bodyLink(in: file) != nil && (list != nil || file.state().outline(at: [])?.lists.isEmpty == false)
            if page.next != nil || hasLink {
                let hint =
                    "add `paged` to read them all"
                    + (list?.path.first.map { ", or `at \(Names.quoted($0))` for this page's documents" } ?? "")
                warnings.append(
                    Diagnostic(
                        "\(request.url.shown) has more pages, and only this one was read", hint: hint, kind: .warning))
            }
            return file
        }
    }

    private func fetchPages(_ request: Request, documentsPath: [String]) throws -> WorkingFile {
        let (spool, line) = (Spool(), ByteBuffer())
        let writer = JSONWriter(to: line)
        var (visited, contents): (Set<WebAddress>, Set<String>) = ([], [])
        var upcoming: WebAddress? = request.url
        while let url = upcoming {
            guard visited.count < Self.pageLimit else {
                throw Diagnostic("\(request.url.shown) has more than \(Self.pageLimit.grouped) pages")
            }
            let loop = Diagnostic(
                "the pages of \(request.url.shown) go round in a loop: page \(visited.count + 1) repeats an earlier one"
            )
            guard visited.insert(url).inserted else { throw loop }
            upcoming = try fetcher.page(at: url, of: request) { page in
                let file = try open(page, url: url, of: request)
                guard let table = try documents(in: file, path: documentsPath, of: request) else {
                    let wanted =
                        documentsPath.isEmpty
                        ? "list called " + Self.envelopeLists.listed("or") : "list at " + Names.path(documentsPath)
                    throw Diagnostic(
                        "\(url.shown) has no \(wanted)", hint: "say where the documents are with `at PATH`")
                }
                let digest = Digest()
                try table.scan { row in
                    line.truncate()
                    writer.write(row.value)
                    line.append(UInt8.lineFeed)
                    digest.add(line.borrowed)
                    try spool.append(line.borrowed)
                    return true
                }
                guard try table.count() == 0 || contents.insert(digest.text).inserted else { throw loop }
                guard spool.count <= options.bodyLimit else {
                    throw Diagnostic("the pages of \(request.url.shown) are together larger than the limit of 4 GiB")
                }
                return try page.next ?? nextPage(after: page, link: bodyLink(in: file), request: request)
            }
        }
        return makeFile(try spool.finish(), url: request.url, isLines: true)
    }

    private func documents(in file: WorkingFile, path: [String], of request: Request) throws -> Table? {
        for candidate in path.isEmpty ? [[]] + (Self.envelopeLists + [request.stem]).map({ [$0] }) : [path] {
            if let table = try file.state().table(at: candidate, keying: .never), !table.isSingle { return table }
        }
        return nil
    }

    /// The envelope's `next`, if it is a URL or a page's number.
    private func bodyLink(in file: WorkingFile) throws -> Value? {
        guard let table = try file.state().table(at: ["next"], keying: .never), case .single(let extent) = table.shape
        else { return nil }
        let link = Value(token: try table.text.source.bytes(extent.range))
        return link.spelling != nil && link.isTrue ? link : nil
    }

    private func nextPage(after page: Page, link: Value?, request: Request) throws -> WebAddress? {
        guard let link, let text = link.spelling?.string else { return nil }
        guard let number = link.wholeNumber else {
            guard text.includes("/") || text.includes("?") else {
                throw Diagnostic("the `next` of \(page.url.shown) is neither a URL nor a page's number")
            }
            return try request.following(text, from: page.url)
        }
        var url = page.url
        let names = url.query.map(WebAddress.name(ofParameter:))
        guard
            let name = ["_page", "page"].first(where: names.contains) ?? (names.contains("_per_page") ? "_page" : nil)
        else {
            url.query += ["page=\(number)", "_page=\(number)"]
            return url
        }
        url.query =
            url.query.filter { !["_page", "page"].contains(WebAddress.name(ofParameter: $0)) } + ["\(name)=\(number)"]
        if names.contains("_page"), names.contains("page") { url.query.append("page=\(number)") }
        return url
    }

    /// Sends a write's requests in order, and returns the documents that the server made.
    func send(_ calls: [RESTCall], to request: Request) throws -> [Value] {
        // A server may change more than it was asked to, so its documents are fetched again.
        defer { files = files.filter { $0.key.url.origin != request.url.origin } }
        var made: [Value] = []
        hasLatestWrite = true
        for (index, call) in calls.enumerated() {
            let url = try call.url(for: request)
            var isUnanswered = false
            do {
                try monitor.report("writing to \(request.url.shown)", done: index, of: calls.count, .documents)
                isUnanswered = !options.isOffline
                let reply = try fetcher.exchange(
                    call.method, url, headers: request.headers(for: url), body: call.body?.json)
                isUnanswered = false
                guard reply.isSuccess else {
                    throw HTTPClient.Failure(cause: "the server \(Fetcher.describe(reply, request: request))")
                }
                guard call.method == "POST", let sent = call.body else { continue }
                let answer = try? Value(parsing: reply.body.bytes(0..<reply.body.count), name: url.shown)
                made.append(answer?.isObject == true ? answer ?? sent : sent)
            } catch {
                var diagnostic =
                    error as? Diagnostic
                    ?? Diagnostic("\(call.method) \(url.shown) failed: \((error as? HTTPClient.Failure)?.cause ?? "")")
                if isUnanswered, (error as? HTTPClient.Failure)?.wasConnected != false {
                    diagnostic.hints.append("the server may have carried this request out; look before you repeat it")
                }
                let done = try calls.prefix(index).map { "\($0.method) \(try $0.url(for: request).path)" }
                diagnostic.hints.append(
                    done.isEmpty
                        ? "no earlier request had been sent"
                        : "\(index) of \(calls.count.counted("request")) already done: \(done.listed())")
                throw diagnostic
            }
        }
        return made
    }
}
