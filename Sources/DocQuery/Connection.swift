import DocCore
import DocEngine
import DocPlan
import DocSyntax

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A session with Swift values going in and out. It is for one thread at a time.
final class Connection {
    let options: DocumentStore.Options
    let session: Session
    private let host: SilentHost
    private var hasDeclarations: Bool = false

    init(folder: String, options: DocumentStore.Options) throws {
        self.options = options
        var settings = SessionOptions.standard
        (settings.isReadOnly, settings.keepsUndoHistory) = (options.isReadOnly, options.keepsUndoHistory)
        if let support = options.supportFolder?.path {
            (settings.stateFolder, settings.cacheFolder) = (Paths.join(support, "state"), Paths.join(support, "cache"))
        }
        let monitor = Monitor(
            onProgress: options.onProgress.map { report in
                { @Sendable in report(StoreProgress(activity: $0.activity, done: $0.done, total: $0.total)) }
            })
        host = SilentHost(onWarning: options.onWarning)
        session = try Session(folder: folder, options: settings, monitor: monitor, host: host)
    }

    func adoptDeclarations(of other: Connection) {
        session.catalog.adoptNames(of: other.session.catalog)
        hasDeclarations = true
    }

    // MARK: Around the work

    /// One call of the store's. It leaves no transaction open.
    func call<Result>(_ body: () throws -> Result) throws -> Result {
        try StoreError.translating {
            defer {
                session.rollBack()
                session.catalog.remote.forget()
            }
            if !hasDeclarations { try session.readStoreFile() }
            hasDeclarations = true
            let result = try body()
            try session.finish()
            return result
        }
    }

    func transaction<Result>(_ body: () throws -> Result) throws -> Result {
        try session.transactions.block(body)
    }

    /// One call inside a transaction.
    func step<Result>(_ body: () throws -> Result) throws -> Result {
        try StoreError.translating { try session.transactions.guarding(body) }
    }

    private func encode(_ arguments: DocumentStore.Arguments) throws -> [String: Value] {
        try arguments.mapValues { try ValueEncoder(options: options).value(of: $0) }
    }

    private func withStatements<Result>(
        _ text: String, _ variables: [String: Value], _ body: ([Statement]) throws -> Result
    ) throws -> Result {
        let statements = try session.parseWhole([Script(name: "statements", text: text)])
        defer { (session.variables, session.reported) = ([:], []) }
        for (name, value) in variables { session.set(name.hasPrefix("$") ? String(name.dropFirst()) : name, to: value) }
        do { return try body(statements) } catch is ExitRequest { throw Diagnostic("`exit` stopped the statements") }
    }

    /// Runs all but the last statement, which must be a pipeline.
    private func withQuery<Result>(
        _ text: String, _ variables: [String: Value], _ body: (Pipeline, Statement) throws -> Result
    ) throws -> Result {
        try withStatements(text, variables) { statements in
            guard let last = statements.last, case .pipeline(let pipeline) = last.kind else {
                throw Diagnostic.syntax("the last statement must be a query", at: statements.last?.span)
            }
            for statement in statements.dropLast() { try session.run(statement) }
            return try placing(last.span) { try body(pipeline, last) }
        }
    }

    // MARK: The work

    func run(_ text: String, _ arguments: DocumentStore.Arguments) throws {
        try run(text, variables: encode(arguments))
    }

    private func run(_ text: String, variables: [String: Value]) throws {
        try withStatements(text, variables) { try $0.forEach(session.run) }
    }

    private func result<Result>(of query: String, _ variables: [String: Value], decode: (Value) throws -> Result) throws
        -> Result
    {
        try withQuery(query, variables) { pipeline, statement in
            try pipeline.effect == nil
                ? decode(session.keepResult(of: pipeline, in: statement).value)
                : session.runEffect(of: pipeline, in: statement, wantsDocuments: true, take: decode)
        }
    }

    private func decode<Document: Decodable>(listOf result: Value) throws -> [Document] {
        try ValueDecoder(.list(result.asList), options: options).decode([Document].self)
    }

    func fetch<Document: Decodable>(_ query: String, _ arguments: DocumentStore.Arguments) throws -> [Document] {
        try result(of: query, encode(arguments), decode: decode(listOf:))
    }

    func value<Result: Decodable>(of query: String, _ arguments: DocumentStore.Arguments) throws -> Result {
        try result(of: query, encode(arguments)) { try ValueDecoder($0, options: options).decode(Result.self) }
    }

    func insert<Document: Codable>(_ documents: [Document], into collection: String) throws -> [Document] {
        let list = try ValueEncoder(options: options).value(of: documents)
        return try result(
            of: "@\(Names.quoted(collection)) insert $documents", ["documents": list], decode: decode(listOf:))
    }

    func upsert(_ documents: [some Encodable], into collection: String) throws {
        let isLocal = session.catalog.possibleLocations(of: collection).allSatisfy {
            $0.filePath != nil
        }
        if isLocal, !session.isInTransaction { return try transaction { try upsert(documents, into: collection) } }
        let name = "@" + Names.quoted(collection)
        let encoded = try documents.map { document in
            let encoder = ValueEncoder(options: options)
            return (value: try encoder.value(of: document), nilFields: encoder.nilFields)
        }
        try run("\(name) upsert $documents", variables: ["documents": .list(encoded.map(\.value))])
        // `upsert` keeps the fields that it is not given, and Codable leaves out those that are nil.
        guard let key = try session.catalog.key(of: session.catalog.collection(named: collection)) else { return }
        var keys = ValueSet(.loose)
        var cleared: [String: [Value]] = [:]
        for (value, nilFields) in encoded.reversed() {
            guard let own = key.value(in: value), keys.insert(own).isNew else { continue }
            for field in nilFields { cleared[field, default: []].append(own) }
        }
        let keyPath = key.path.isEmpty ? "key()" : key.parts.isEmpty ? key.label : "[\(key.label)]"
        for (field, keys) in cleared {
            let statement =
                "\(name) where \(keyPath) in $keys and type(this[$field] ?? null) != \"null\" unset this[$field]"
            try run(statement, variables: ["keys": .list(keys), "field": Value(field)])
        }
    }

    /// Ends only by throwing.
    func watch<Document: Decodable>(
        _ query: String, _ arguments: DocumentStore.Arguments, onResult: @escaping ([Document]) -> Void
    ) throws {
        try withQuery(query, encode(arguments)) { pipeline, statement in
            guard pipeline.effect == nil else { throw Diagnostic("a query that writes cannot be watched") }
            let watcher = Watcher(session: session, statement: statement, pipeline: pipeline)
            watcher.onResult = { onResult(try self.decode(listOf: $0)) }
            try watcher.run(interval: nil)
        }
    }
}

/// Shows nothing.
private final class SilentHost: SessionHost, ResultSink {
    private let onWarning: (@Sendable (StoreError) -> Void)?

    init(onWarning: (@Sendable (StoreError) -> Void)?) { self.onWarning = onWarning }

    func warn(_ warning: Diagnostic) { onWarning?(StoreError(warning)) }
    func makeSink(format: OutputFormat, holdsBack: Bool) -> any ResultSink { self }
    func makeLiveSink(title: String) -> (any ResultSink)? { nil }
    func write(_ lines: Bytes) {}
    func summarize(_ text: String) {}
    func showSaved(preview: [String]) {}
    func start(_ form: ResultForm) {}
    func push(_ value: Value) {}
    func finish() {}
}
