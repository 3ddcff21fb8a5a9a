import DocBase
import DocCore
import DocEngine
import DocFiles
import DocSource
import DocSyntax

/// Answers a `GET`.
struct ReadAnswer {
    private static let secondsLimit: Int = 10
    /// A file may be replaced while another is being read.
    private static let tryLimit: Int = 20

    private let request: Request
    private let dialect: ServerOptions.Dialect
    private let session: Session

    init(_ request: Request, dialect: ServerOptions.Dialect, session: Session) {
        self.request = request
        self.dialect = dialect
        self.session = session
    }

    func reply() -> Reply {
        defer { session.catalog.remote.forget() }
        var tries = 0
        while true {
            let (result, readSet) = session.tracing {
                session.workspace.readSet?.note(session.workspace.folder)
                return Result { try answer() }
            }
            switch result {
            case .success(var reply):
                // A query may read the clock, or draw lots. So may a computed field.
                let isLasting =
                    reply.body is MemoryContent && request.segments != ["_query"] && !session.catalog.hasComputedFields
                reply.readSet = isLasting ? readSet : nil
                return reply
            case .failure(let failure as Diagnostic) where failure.cause == .conflict && tries < Self.tryLimit:
                tries += 1
            case .failure(let error): return Refusal(for: error).reply
            }
        }
    }

    private func answer() throws -> Reply {
        if let file = try PublicFolder(in: session.workspace).reply(to: request) { return file }
        guard let first = request.segments.first else { return BrowsingPage.reply }
        var reply: Reply
        switch request.segments {
        case ["_query"]: reply = try limited { try session.monitor.metering(query) }
        case ["_collections"]: reply = try session.inquire(about: "", collections)
        case ["db"]:
            reply = try session.inquire(about: first) {
                try Self.isDatabaseAList(in: $0) ? resource(in: $0) : everything(in: $0)
            }
        default:
            let read = { try session.inquire(about: first, resource) }
            reply = try request.mayBeCostly ? limited(read) : read()
        }
        try reply.addTag()
        return reply
    }

    private func limited(_ body: () throws -> Reply) throws -> Reply {
        do {
            return try session.monitor.limiting(toSeconds: Self.secondsLimit) { Result(catching: body) }.get()
        } catch let failure as Diagnostic where failure.kind == .cancelled && !session.monitor.isCancelled {
            throw Refusal(503, "the query was stopped after \(Self.secondsLimit) s")
        }
    }

    func resource(in snapshot: ReadSnapshot) throws -> Reply {
        let resource = try Resource(of: request, in: snapshot)
        guard !resource.isList else {
            return try ListAnswer(request, for: resource, dialect: dialect, in: snapshot).reply()
        }
        return Reply(
            try Embedding.applyingAll(
                for: request, to: resource.document(in: snapshot), of: resource.collection, in: snapshot))
    }

    private static func isDatabaseAList(in snapshot: ReadSnapshot) throws -> Bool {
        try Resource.find("db", in: snapshot)?.table.isSingle == false
    }

    private func everything(in snapshot: ReadSnapshot) throws -> Reply {
        let writer = ReplyWriter()
        try writer.writeObject {
            for name in try snapshot.collectionNames() {
                guard let collection = try Resource.find(name, in: snapshot) else { continue }
                let all = Pipeline(collection: name)
                guard collection.table.form == .list else {
                    try writer.write(snapshot.object(of: collection), as: name)
                    continue
                }
                try writer.writeList(as: name) { try snapshot.forEachResult(of: all) { try writer.write($0) } }
            }
        }
        return try writer.finish()
    }

    /// For the page. One that cannot be read does not hide the others.
    private func collections(in snapshot: ReadSnapshot) throws -> Reply {
        let rows = try snapshot.collectionNames().map { name in
            do {
                let table = try Resource.collection(named: name, in: snapshot).table
                return Value(members: [
                    "name": Value(name), "count": table.isSingle ? .null : .integer(try table.count()),
                ])
            } catch let refusal as Refusal {
                return Value(members: ["name": Value(name), "error": Value(refusal.message)])
            }
        }
        return Reply(.list(rows))
    }

    private func query() throws -> Reply {
        let statements = try session.parseWhole([Script(name: "q", text: request["q"] ?? "")])
        guard statements.count == 1, case .pipeline(let pipeline) = statements[0].kind else {
            throw Refusal(400, "q must be one pipeline", hint: "such as /_query?q=posts count")
        }
        guard !pipeline.expression.containsDescendant(where: \.reachesBeyondCollections) else {
            throw Refusal(403, "a query can only read the collections: it has no `from`, `env`, `export` or writes")
        }
        session.reported = []
        do {
            return Reply(try session.keepResult(of: pipeline, in: statements[0]).value)
        } catch let failure as Diagnostic where failure.cause == .missingCollection {
            try session.inquire(about: "", Resource.requireHolders)
            throw Refusal(400, failure.message, hint: failure.hints.first)
        }
    }
}

extension Request {
    /// Whether the client has chosen how much work each document takes.
    var mayBeCostly: Bool {
        segments == ["_query"] || parameters.contains { $0.name.hasSuffix("like") || $0.name == "_where" }
    }
}

extension Expression {
    fileprivate var reachesBeyondCollections: Bool {
        switch kind {
        case .from: true
        case .listing(let listing, _): listing != .collections && listing != .relations
        case .pipeline(let pipeline): pipeline.stages.contains(where: \.hasEffect)
        default: functionTraits.contains(.readsEnvironment)
        }
    }
}
