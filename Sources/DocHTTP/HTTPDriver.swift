import DocBase
import DocCore
import DocFiles
import DocSource

/// Reaches `http` and `https` addresses.
package final class HTTPDriver: Driver {
    package static let schemes: [String] = ["http", "https"]
    private static let pageLimit: Int = 10_000

    private let options: SessionOptions
    private let monitor: Monitor
    private let fetcher: Fetcher

    package init(options: SessionOptions, monitor: Monitor) {
        self.options = options
        self.monitor = monitor
        fetcher = Fetcher(options: options, monitor: monitor)
    }

    package func address(of place: String, form: SourceForm, parameters: [SourceOption], headers: [SourceOption])
        throws
        -> RemoteAddress
    {
        let paging = form.isPaged ? Request.Paging(documents: form.path, cursor: form.cursor) : nil
        let request = try Request(
            url: place, parameters: parameters, headers: headers, paging: paging, isREST: form.isREST,
            reading: form.reading)
        guard request.reading == Reading() || (paging == nil && !request.isREST) else {
            throw Diagnostic(
                "`paged` and `rest` speak JSON, and take no `format`, `encoding` or option for CSV")
        }
        return RemoteAddress(
            scheme: request.url.scheme, shown: request.url.shown, stem: request.stem, server: request.url.origin,
            includesPath: paging != nil, details: request)
    }

    private func request(at address: RemoteAddress) throws -> Request {
        guard let request = address.details.base as? Request else {
            throw Diagnostic("\(address.shown) is no web address")
        }
        return request
    }

    package func open(_ address: RemoteAddress) throws -> any DataSource {
        let request = try request(at: address)
        return try request.paging.map { try fetchPages(request, paging: $0) } ?? fetchOne(request)
    }

    package func content(at address: RemoteAddress) throws -> (content: any ByteContent, shortfalls: [Shortfall]) {
        let request = try request(at: address)
        return try fetcher.page(at: request.url, of: request) { ($0.body, $0.omissions(of: request)) }
    }

    private var sender: RESTSender { RESTSender(fetcher: fetcher, isOffline: options.isOffline, monitor: monitor) }

    private func makeFile(_ content: any ByteContent, url: WebAddress, reading: Reading) -> WorkingFile {
        WorkingFile(
            name: url.shown, version: nil, stream: .whole(content), reading: reading, options: options, monitor: monitor
        )
    }

    /// Checks the whole page, so that a broken one is never cached.
    private func open(_ page: Page, url: WebAddress, of request: Request, reading: Reading? = nil) throws -> WorkingFile
    {
        let file = makeFile(
            page.body, url: url, reading: reading ?? Reading(format: (page.isLines ? FileFormat.jsonLines : .json).name)
        )
        do {
            guard try file.streamedTable()?.count() == nil else { return file }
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
            if try request.hasSecrets || page.body.bytes(0..<min(page.body.count, 200)).string.trimmed.hasPrefix("<") {
                diagnostic.excerpt?.before = ""
                diagnostic.excerpt?.after = ""
            }
            throw diagnostic
        }
    }

    private func fetchOne(_ request: Request) throws -> ReplySource {
        try fetcher.page(at: request.url, of: request) { page in
            let file = try openAlone(page, of: request)
            return ReplySource(
                file, of: request, page: file.isPlain ? page : nil, shortfalls: page.omissions(of: request),
                sender: sender)
        }
    }

    /// A service may answer in JSON about a path that ends in `.csv`, so an ending counts only where the reply is none.
    private func openAlone(_ page: Page, of request: Request) throws -> WorkingFile {
        var reading = request.reading.resolved(for: request.url.path)
        // A server may send a `.gz` file as an encoding of its content, and then it arrives unpacked.
        if reading.ending.compression == .gzip,
            try !page.body.bytes(0..<min(2, page.body.count)).starts(with: [0x1F, 0x8B])
        {
            reading.format = reading.ending.format?.name
        }
        guard request.reading == Reading() else {
            return try open(page, url: request.url, of: request, reading: reading)
        }
        do {
            return try open(page, url: request.url, of: request)
        } catch let error as Diagnostic
            where error.cause == .malformedData && !request.isREST
            && FileEnding(of: request.url.path).rankAmongOthers != nil
        {
            return try open(page, url: request.url, of: request, reading: reading)
        }
    }

    private func fetchPages(_ request: Request, paging: Request.Paging) throws -> ReplySource {
        let spool = Spool()
        var (visited, contents): (Set<WebAddress>, Set<String>) = ([], [])
        var (count, shortfalls) = (0, [Shortfall]())
        var (upcoming, blankReason): (WebAddress?, String?) = (request.url, nil)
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
                if shortfalls.isEmpty { shortfalls = try page.omissions(of: request) + envelope.errors(of: request) }
                if visited.count == 1 { blankReason = try envelope.file.nonAnswer(as: table) }
                let next = try Self.address(after: envelope, of: request)
                if next == nil {
                    shortfalls +=
                        try envelope.shortfalls(asLastPageOf: request, count: count, isOnlyPage: visited.count == 1)
                }
                return next
            }
        }
        let file = makeFile(try spool.finish(), url: request.url, reading: Reading(format: FileFormat.jsonLines.name))
        let source = ReplySource(file, of: request, page: nil, shortfalls: shortfalls, sender: sender)
        source.blankReason = blankReason
        return source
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
    private static func append(_ table: FileTable, to spool: Spool) throws -> String {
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

}
