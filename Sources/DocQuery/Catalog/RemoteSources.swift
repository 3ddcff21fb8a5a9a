/// A reason to think that a reply is not the whole answer to what was asked.
struct Shortfall {
    enum Consequence {
        /// The request named its own page.
        case none
        /// It fails what would remove the documents that it lacks.
        case failsRemovals
        case failsWrites
    }

    let warning: Diagnostic
    let consequence: Consequence

    init(_ message: String, hint: String, _ consequence: Consequence) {
        warning = Diagnostic(message, hint: hint, kind: .warning)
        self.consequence = consequence
    }
}

/// The collections at URLs. Each is fetched once, until it is forgotten.
final class RemoteSources {
    private struct Fetched {
        let file: WorkingFile
        /// Nil for pages that were put together.
        var page: Page?
        var shortfalls: [Shortfall] = []
    }

    private static let pageLimit: Int = 10_000

    private let options: SessionOptions
    private let monitor: Monitor
    private let fetcher: Fetcher
    private var fetched: [Request: Fetched] = [:]
    /// What has been asked for since this was last emptied.
    var used: Set<Request> = []
    /// What `load` has named, which is held for as long as it is not forgotten.
    var named: Set<Request> = []
    /// Of the replies that the current statement has read.
    var shortfalls: [Shortfall] = []
    /// Whether the latest write went to a server.
    var hasLatestWrite: Bool = false
    /// While set, nothing is fetched, and what is not at hand counts as an empty list.
    var isPretending: Bool = false

    init(options: SessionOptions, monitor: Monitor) {
        self.options = options
        self.monitor = monitor
        fetcher = Fetcher(options: options, monitor: monitor)
    }

    /// With nil, all of them.
    func forget(_ request: Request? = nil) {
        if let request { fetched[request] = nil } else { fetched.removeAll() }
    }

    func hasFetched(_ request: Request) -> Bool {
        fetched[request] != nil
    }

    func isPretended(_ location: Address.Location) -> Bool {
        if isPretending, case .url(let request) = location { !hasFetched(request) } else { false }
    }

    func file(for request: Request) throws -> WorkingFile {
        used.insert(request)
        if let known = fetched[request] { return known.file }
        if isPretending { return makeFile(MemorySource(.empty), url: request.url, isLines: true) }
        let new = try request.paging.map { try fetchPages(request, paging: $0) } ?? fetchOne(request)
        // A URL for each of many documents must not fill the memory; the disk cache still has them.
        if fetched.count >= named.count + 500 { fetched = fetched.filter { named.contains($0.key) } }
        fetched[request] = new
        return new.file
    }

    func bytes(at request: Request) throws -> any ByteSource {
        try fetcher.page(at: request.url, of: request) { page in
            shortfalls += Self.omissions(on: page, of: request)
            return page.body
        }
    }

    /// Sends a write's requests in order, and returns the documents that the servers made.
    func send(_ calls: [RESTCall]) throws -> [Value] {
        // A server may change more than it was asked to, so its documents are fetched again.
        let origins = Set(calls.map(\.collection.url.origin))
        defer { fetched = fetched.filter { !origins.contains($0.key.url.origin) } }
        hasLatestWrite = true
        return try RESTSender(fetcher: fetcher, isOffline: options.isOffline, monitor: monitor).send(calls)
    }

    // MARK: Fetching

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

    private func fetchOne(_ request: Request) throws -> Fetched {
        try fetcher.page(at: request.url, of: request) { page in
            Fetched(
                file: try open(page, url: request.url, of: request), page: page,
                shortfalls: Self.omissions(on: page, of: request))
        }
    }

    private func fetchPages(_ request: Request, paging: Request.Paging) throws -> Fetched {
        let spool = Spool()
        var (visited, contents): (Set<WebAddress>, Set<String>) = ([], [])
        var (count, shortfalls) = (0, [Shortfall]())
        var upcoming: WebAddress? = request.url
        while let url = upcoming {
            guard visited.count < Self.pageLimit else {
                throw Diagnostic("\(request.url.shown) has more than \(Self.pageLimit.grouped) pages")
            }
            let loop = Diagnostic(
                "the pages of \(request.url.shown) go round in a loop: page \(visited.count + 1) repeats an earlier one"
            )
            guard visited.insert(url).inserted else { throw loop }
            func envelope(of page: Page) throws -> Envelope {
                try Envelope(
                    page, file: open(page, url: url, of: request), documentsAt: paging.documents, stem: request.stem)
            }
            // A server's "not modified" speaks of the body, and a full last page may have got a successor.
            let isNotLast = { (cached: Page) in
                cached.next != nil || (try? Self.address(after: envelope(of: cached), of: request)) != nil
            }
            upcoming = try fetcher.page(at: url, of: request, trustsCache: isNotLast) { page in
                let envelope = try envelope(of: page)
                guard let table = envelope.documents else { throw Self.noDocuments(at: url, path: paging.documents) }
                let digest = try Self.append(table, to: spool)
                guard try table.count() == 0 || contents.insert(digest).inserted else { throw loop }
                guard spool.count <= options.bodyLimit else {
                    throw Diagnostic("the pages of \(request.url.shown) are together larger than the limit of 4 GiB")
                }
                count += try table.count()
                if shortfalls.isEmpty { shortfalls = Self.omissions(on: page, of: request) }
                let next = try Self.address(after: envelope, of: request)
                if next == nil {
                    shortfalls +=
                        try Self.shortfall(atEndOf: envelope, count: count, isOnlyPage: visited.count == 1, of: request)
                        .map { [$0] } ?? []
                }
                return next
            }
        }
        return Fetched(file: makeFile(try spool.finish(), url: request.url, isLines: true), shortfalls: shortfalls)
    }

    private static func address(after envelope: Envelope, of request: Request) throws -> WebAddress? {
        guard let cursor = request.paging?.cursor else {
            return try envelope.marker().flatMap { try envelope.address(after: $0, of: request) }
        }
        // Some services give a cursor for ever, and end with an empty page.
        let next = try envelope.sign(at: cursor.path).map {
            envelope.page.url.setting(cursor.parameter, to: $0.plainText)
        }
        return try next == envelope.page.url && envelope.documents?.count() == 0 ? nil : next
    }

    private static func noDocuments(at url: WebAddress, path: [String]) -> Diagnostic {
        let wanted = path.isEmpty ? "list called " + Envelope.usualLists.listed("or") : "list at " + Names.path(path)
        return Diagnostic("\(url.shown) has no \(wanted)", hint: "say where the documents are with `at PATH`")
    }

    /// Appends the documents as JSON Lines, and returns the digest of those.
    private static func append(_ table: Table, to spool: Spool) throws -> String {
        let (line, digest) = (ByteBuffer(), Digest())
        let writer = JSONWriter(to: line)
        try table.scan { row in
            line.truncate()
            writer.write(row.value)
            line.append(UInt8.lineFeed)
            digest.add(line.borrowed)
            try spool.append(line.borrowed)
            return true
        }
        return digest.text
    }

    // MARK: Shortfalls

    /// Call when a statement reads that place in a reply.
    func noteUse(of table: Table, in request: Request) throws {
        guard let known = fetched[request] else { return }
        var found = known.shortfalls
        if let page = known.page,
            let shortfall = try Self.shortfall(of: table, on: page, file: known.file, request: request)
        {
            found.append(shortfall)
        }
        // One for each of many URLs would bury the result.
        for shortfall in found where shortfalls.count(where: { $0.consequence == shortfall.consequence }) < 5 {
            if !shortfalls.contains(where: { $0.warning.message == shortfall.warning.message }) {
                shortfalls.append(shortfall)
            }
        }
    }

    private static func shortfall(of table: Table, on page: Page, file: WorkingFile, request: Request) throws
        -> Shortfall?
    {
        // Whoever reads a field such as `total` is not reading the documents.
        guard !table.isSingle || table.path.isEmpty, !table.isDirty else { return nil }
        let envelope = try Envelope(page, file: file, documentsAt: table.path, stem: request.stem)
        let consequence: Shortfall.Consequence = request.namesItsPage ? .none : .failsRemovals
        guard let marker = try envelope.marker() else {
            return try envelope.documents.flatMap { documents in
                try shortfall(
                    count: documents.count(), total: envelope.total(looksBesideList: !table.isSingle),
                    isPartial: page.isPartial, of: request, consequence)
            }
        }
        var hint =
            if case .unknown = marker.step { Envelope.cursorHint(for: marker) } else { "add `paged` to read them all" }
        if table.isSingle, let name = envelope.documents?.path.first {
            hint += ", or `at \(Names.quoted(name))` for this page's documents"
        }
        return Shortfall("\(request.url.shown) has more pages, and only this one was read", hint: hint, consequence)
    }

    private static func shortfall(atEndOf envelope: Envelope, count: Int, isOnlyPage: Bool, of request: Request) throws
        -> Shortfall?
    {
        if let marker = try envelope.marker(), try envelope.documents?.count() != 0 {
            return Shortfall(
                "\(request.url.shown) has more pages, and `paged` cannot tell how to ask for them",
                hint: Envelope.cursorHint(for: marker), .failsRemovals)
        }
        return shortfall(
            count: count, total: try envelope.total(looksBesideList: true),
            isPartial: isOnlyPage && envelope.page.isPartial,
            of: request, .failsRemovals)
    }

    private static func shortfall(
        count: Int, total: Int?, isPartial: Bool, of request: Request, _ consequence: Shortfall.Consequence
    ) -> Shortfall? {
        guard total.map({ $0 > count }) ?? isPartial else { return nil }
        let whole = total.map { "has \($0.counted("document"))" } ?? "sent only a part of its documents (status 206)"
        return Shortfall(
            "\(request.url.shown) \(whole), and \(count.grouped) \(count == 1 ? "was" : "were") read",
            hint:
                "it names no next page that `paged` could follow; ask for more with `param`, as in param limit = 1000",
            consequence)
    }

    private static func omissions(on page: Page, of request: Request) -> [Shortfall] {
        guard !page.omitted.isEmpty else { return [] }
        return [
            Shortfall(
                "\(request.url.shown) leads on to another address, which was asked without \(page.omitted.listed())",
                hint: "if that address is to have all of the request, name it instead: \(page.url.withoutQuery.shown)",
                .failsWrites)
        ]
    }
}
