import DocBase
import DocCore
import DocEngine
import DocFiles
import DocOutput

/// Serves collections over HTTP.
///
/// The daemon's thread lets requests in and sends replies, and never waits. The work is done by crews. Reads are split
/// among three, so that a costly one holds up only its own kind.
package final class Server: DaemonDelegate, @unchecked Sendable {
    /// Opens the store with its sources. It is called once for each thread.
    package typealias SessionMaker = @Sendable (_ isReadOnly: Bool, _ host: any SessionHost) throws -> Session

    /// Such as `http://127.0.0.1:3000`.
    package let url: String
    private let options: ServerOptions
    private let gate: AccessPolicy
    private let rewriter: Rewriter
    private let log: RequestLog
    /// The sessions do not hold it.
    private let host: SilentHost
    private let isQuiet: Bool
    /// Lookups by key share one thread, and so one index.
    private let crews: (lookups: WorkerPool, lists: WorkerPool, costly: WorkerPool, writes: WorkerPool)
    private var shelf: ResponseCache = ResponseCache()

    private let lock: Lock = Lock()
    private var delayed: [(due: Double, job: Job)] = []
    private var jobCount: Int = 0
    private var isStopping: Bool = false

    /// It listens when this returns. `write` gets the lines of its log, on any thread.
    package init(
        _ options: ServerOptions, isQuiet: Bool, makeSession: @escaping SessionMaker,
        write: @escaping @Sendable (String) -> Void
    ) throws {
        let log = RequestLog(write: write)
        let host = SilentHost { log.add("warning: " + Display.escaped($0.message)) }
        @Sendable func open(isReadOnly: Bool) throws -> Session {
            let session = try makeSession(isReadOnly, host)
            (session.catalog.sharesAllMembers, session.catalog.hints.continuesAnyKeys) = (true, true)
            session.catalog.store.reach = options.reach
            return session
        }
        func readers(_ size: Int) -> WorkerPool {
            WorkerPool(size: size) {
                try open(isReadOnly: true)
            } work: { job, session, _ in
                let answer = ReadAnswer(job.request, dialect: options.dialect, session: session)
                job.finish(session.monitor.lasting(while: job.isAwaited, answer.reply))
            }
        }
        let writer = GroupCommit(options: options)
        crews = (
            readers(1), readers(8), readers(8),
            WorkerPool(size: 1, makeSession: { try open(isReadOnly: false) }, work: writer.run)
        )
        (self.options, self.log, self.host, self.isQuiet) = (options, log, host, isQuiet)
        rewriter = try Rewriter(path: options.routesPath)
        let (library, first) = (try DaemonLibrary.load(), try open(isReadOnly: true))
        try Self.requireSomethingToServe(in: first, options: options)
        let listener = try Listener(host: options.host, port: options.port)
        gate = try AccessPolicy(options, isLoopback: listener.isLoopback)
        url = listener.url
        write("serving \(url)\n")
        if !isQuiet {
            for line in Self.routes(in: first) + rewriter.descriptions { log.add("  " + Display.escaped(line)) }
        }
        _ = try Daemon(on: listener, library: library, delegate: self)
    }

    private static func requireSomethingToServe(in session: Session, options: ServerOptions) throws {
        guard options.reach == .database, session.catalog.store.database == nil, !session.catalog.hasLoadedNames else {
            return
        }
        session.catalog.store.reach = .allButHidden
        let files = session.catalog.store.dataFileNames
        throw Diagnostic(
            "there is nothing to serve: the folder has no db.json of its own, and no store.dsh that loads a file",
            hint: files.isEmpty
                ? "name a file or a folder: docshell --serve \(options.port) ."
                : "name a file, or serve \(files.listed()) with: docshell --serve \(options.port) .", kind: .syntax)
    }

    private static func routes(in session: Session) -> [String] {
        do {
            return try session.inquire(about: "") { snapshot in
                try snapshot.collectionNames().map { name in
                    let (path, isSingle) = (
                        "/" + Bytes(name).percentEncoded, try? snapshot.collection(named: name)?.table.isSingle
                    )
                    return isSingle == true ? path : "\(path), \(path)/KEY"
                } + ["/db, /_query?q=PIPELINE"]
            }
        } catch {
            return ["warning: " + Refusal(for: error).message]
        }
    }

    /// Starts delayed requests when they are due, until the monitor is cancelled. Writes that have come are then finished.
    package func run(until monitor: Monitor) {
        lock.holding {
            while !monitor.isCancelled {
                while let first = delayed.first, first.due <= Clock.seconds { start(delayed.removeFirst().job) }
                lock.wait(atMost: min(0.1, (delayed.first?.due ?? .infinity) - Clock.seconds))
            }
            isStopping = true
            for (_, job) in delayed { job.finish(Self.stopping) }
            for crew in [crews.lookups, crews.lists, crews.costly] { crew.cancel() }
            let deadline = Clock.seconds + 1.5
            while jobCount > 0, Clock.seconds < deadline { lock.wait(atMost: 0.01) }
            // For the daemon to send the last replies.
            lock.wait(atMost: 0.05)
        }
        log.flush()
    }

    private static var stopping: Reply { Refusal(503, "the server is stopping").reply }

    private func start(_ job: Job) {
        let request = job.request
        let isLookup = request.segments.count == 2 && request["_embed"] == nil && request["_expand"] == nil
        (!request.reads ? crews.writes : request.mayBeCostly ? crews.costly : isLookup ? crews.lookups : crews.lists)
            .add(job)
    }

    // MARK: DaemonDelegate

    func screen(_ exchange: Exchange) -> Reply? { gate.screen(exchange) }

    /// `Link` has the host in it.
    private func shelfKey(of exchange: Exchange) -> String {
        exchange.target.includes("_page") ? exchange.target + " " + (exchange.header("Host") ?? "") : exchange.target
    }

    func answer(_ exchange: Exchange) -> Reply? {
        if exchange.method == "GET", let known = shelf.reply(for: shelfKey(of: exchange)) { return known }
        do {
            let request = try request(of: exchange)
            let delay = try request.number("_delay", in: ServerOptions.delays) ?? options.delay
            try lock.holding {
                guard !isStopping else { throw Refusal(503, "the server is stopping") }
                exchange.setAside()
                jobCount += 1
            }
            let job = Job(request: request, isAwaited: exchange.makePresenceTest()) { [self] reply in
                var reply = reply
                if delay > 0 { reply.readSet = nil }
                exchange.finish(with: reply)
                lock.holding { jobCount -= 1 }
            }
            if delay > 0 { postpone(job, until: exchange.start + Double(delay) / 1000) } else { start(job) }
            return nil
        } catch {
            return Refusal(for: error).reply
        }
    }

    private func postpone(_ job: Job, until due: Double) {
        lock.holding {
            delayed.insert((due, job), at: delayed.lastIndex { $0.due <= due }.map { $0 + 1 } ?? 0)
            lock.wakeAll()
        }
    }

    private func request(of exchange: Exchange) throws -> Request {
        let override = exchange.method == "POST" ? exchange.header("X-HTTP-Method-Override")?.uppercased() : nil
        var request = try Request(
            method: override ?? exchange.method, target: exchange.target, rewritten: rewriter.rewrite(exchange.target))
        request.host = exchange.header("Host")
        guard !request.reads else { return request }
        guard !options.isReadOnly else { throw Refusal(403, "the server was started with --read-only") }
        request.expectedTags = exchange.header("If-Match")
        (request.contentType, request.body) = (exchange.header("Content-Type")?.lowercased() ?? "", exchange.body)
        return request
    }

    func complete(_ answer: Reply, to exchange: Exchange) -> Reply {
        var reply = answer
        if options.dialect == .one { reply.addErrorMember() }
        if reply.readSet != nil, exchange.method == "GET" { shelf.keep(reply, for: shelfKey(of: exchange)) }
        if let tag = reply.tag, let known = exchange.header("If-None-Match"), known == "*" || known.includes(tag) {
            reply.status = 304
        }
        reply.headers += AccessPolicy.headers(allowing: exchange.allowedOrigin)
        if !isQuiet {
            let (line, time) = (
                Display.escaped("\(exchange.method) \(exchange.target.clipped(to: 200))"),
                Clock.seconds - exchange.start
            )
            log.add("\(line) \(reply.status) \(Int(time * 1000)).\(Int(time * 10_000) % 10) ms")
        }
        return reply
    }
}
