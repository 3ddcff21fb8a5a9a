import DocBase
import DocCore
import DocEngine
import DocLibc
import DocSource
import DocSyntax

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A session with Swift values going in and out. It is for one thread at a time.
final class Connection {
    let options: DocumentStore.Options
    let rules: CodingRules
    let session: Session
    private let host: SilentHost
    /// How this store's models have been loaded.
    private(set) var linkUses: Links.Memory = Links.Memory()
    private var hasDeclarations: Bool = false
    /// The collections whose seeds have failed, where the migration record does not say so yet.
    var failedSeeds: Set<String> = []
    /// It grows whenever the app may have changed what a name means.
    private(set) var declarationCount: Int = 0

    /// The fields that properties are the plain values of; the inner nil for a property that has none.
    var plainFields: [AnyKeyPath: PlainField?] = [:]
    /// Of the current call, if that can be tried again after a fetch.
    var resumption: Resumption?

    /// With no folder, the store is in memory.
    init(folder: String?, options: DocumentStore.Options) throws {
        self.options = options
        rules = CodingRules(options)
        var settings = SessionOptions.standard
        (settings.isReadOnly, settings.keepsUndoHistory) = (options.isReadOnly, options.keepsUndoHistory)
        settings.cachesPrivateReplies = options.cachesPrivateReplies
        (settings.stateFolder, settings.cacheFolder) =
            Self.supportFolders(for: options) ?? (settings.stateFolder, settings.cacheFolder)
        if folder == nil {
            (settings.isDryRun, settings.isInMemory, settings.stateFolder, settings.cacheFolder) = (
                true, true, nil, nil
            )
        }
        let monitor = Monitor(
            onProgress: options.onProgress.map { report in
                { @Sendable in report(StoreProgress(activity: $0.activity, done: $0.done, total: $0.total)) }
            })
        host = SilentHost { options.onWarning?(StoreError($0)) }
        session = try Session(
            folder: folder ?? "/in-memory-" + randomIdentifier(), options: settings, monitor: monitor, host: host)
        (session.catalog.hints.dateForm, session.catalog.hints.forgivesMigrations) = (options.dates.form, true)
    }

    /// Nil for those of the command. On iOS an app may not write to its home folder itself, and Caches is not backed up.
    private static func supportFolders(for options: DocumentStore.Options) -> (state: String?, cache: String?)? {
        if let own = options.supportFolder?.path { return (Paths.join(own, "state"), Paths.join(own, "cache")) }
        #if os(iOS)
            let support = URL.applicationSupportDirectory.path
            return (Paths.join(support, "docshell/state"), Paths.join(Paths.folder(of: support), "Caches/docshell"))
        #else
            return nil
        #endif
    }

    /// What another connection to the store needs, to read as this one does.
    struct Setup: Sendable {
        let folder: String?
        let linkUses: Links.Memory
        /// Nil until `store.dsh` has been read.
        let vocabulary: Catalog.Vocabulary?
    }

    var setup: Setup {
        Setup(
            folder: session.options.isInMemory ? nil : session.workspace.folder, linkUses: linkUses,
            vocabulary: hasDeclarations ? session.catalog.vocabulary : nil)
    }

    func adopt(_ setup: Setup) {
        linkUses = setup.linkUses
        guard let vocabulary = setup.vocabulary else { return }
        (session.catalog.vocabulary, hasDeclarations) = (vocabulary, true)
    }

    // MARK: Around the work

    /// One call of the store's. It leaves no transaction open.
    func call<Result>(_ body: () throws -> Result) throws -> Result {
        try StoreError.translating {
            defer {
                session.rollBack()
                session.catalog.remote.forget()
                (session.catalog.store.literalNames, resumption) = ([], nil)
            }
            Monitor.exemptMemoryInUse()
            if !session.options.isInMemory, access(session.workspace.folder, R_OK | X_OK) != 0 {
                throw Diagnostic("cannot read the folder \(session.workspace.folder): \(SystemError().reason)")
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
        defer { session.catalog.store.literalNames = [] }
        return try StoreError.translating { try session.transactions.guarding(body) }
    }

    /// Call before a typed call reaches a collection.
    func expect(collection name: String) {
        session.catalog.store.literalNames.insert(name)
        expectDocuments(of: name)
    }

    /// Call before a collection's documents are decoded.
    func expectDocuments(of name: String?) {
        rules.readsCells = false
        name.map(expectDocuments(alsoOf:))
    }

    func expectDocuments(alsoOf name: String) {
        if session.catalog.possibleLocations(of: name).last?.reading?.ending.format?.hasCells == true {
            rules.readsCells = true
        }
    }

    func parse(_ text: String) throws -> [Statement] {
        try session.parseWhole([Script(name: "statements", text: text)])
    }

    /// A `Data` or a string that is all that `seed` or `replace` gets is JSON text, and stands for the documents in it.
    func encode(_ arguments: DocumentStore.Arguments, for statements: [Statement]) throws -> [String: Value] {
        let supplies = statements.flatMap(\.withDescendants).flatMap(\.wholeSupplies)
        let pairs = try arguments.map { given, argument -> (String, Value) in
            let name = given.hasPrefix("$") ? String(given.dropFirst()) : given
            guard let supply = supplies.first(where: { $0.variable == name }),
                let data = argument as? Data ?? (argument as? String).map({ Data($0.utf8) })
            else { return (name, try rules.draft(of: argument).value) }
            return (name, try documents(in: data, for: supply.collection))
        }
        return Dictionary(pairs) { $1 }
    }

    func withVariables<Result>(_ variables: [String: Value], _ body: () throws -> Result) throws -> Result {
        defer { (session.variables, session.reported) = ([:], []) }
        for (name, value) in variables { session.set(name, to: value) }
        do { return try body() } catch is ExitRequest { throw Diagnostic("`exit` stopped the statements") }
    }

    /// Statements whose last must be a pipeline.
    func parse(query text: String) throws -> (earlier: [Statement], last: Statement, pipeline: Pipeline) {
        let statements = try parse(text)
        guard let last = statements.last, case .pipeline(let pipeline) = last.kind else {
            throw Diagnostic.syntax("the last statement must be a query", at: statements.last?.span)
        }
        return (statements.dropLast(), last, pipeline)
    }

    /// For the run of a pipeline whose results are to be of that type.
    func expecting<Document: Decodable, Result>(
        _ type: Document.Type, from pipeline: Pipeline, in statement: Statement, _ body: () throws -> Result
    ) throws -> Result {
        expectDocuments(of: pipeline.collectionName)
        linkUses.remember(pipeline, loading: (type as? any Wrapping.Type)?.wrapped ?? type)
        session.catalog.hints.declares = { [unowned self] path, example in
            if FieldProbe.type(type, resembles: path, example: example, rules: rules) {
                session.catalog.hints.forgivesReads = false
            }
            return FieldProbe.type(type, declares: path, example: example, rules: rules)
        }
        session.catalog.hints.forgivesReads = true
        defer { (session.catalog.hints.declares, session.catalog.hints.forgivesReads) = (nil, false) }
        return try placing(statement.span, body)
    }

    func run(_ statement: Statement) throws {
        for inner in statement.withDescendants {
            switch inner.kind {
            case .load, .key, .relate, .define, .function, .run: declarationCount += 1
            default: continue
            }
        }
        try session.run(statement)
    }

    /// For a declaration whose names come from types, and so need no check.
    func declare(_ text: String) throws {
        for statement in try parse(text) { try session.declare(statement, checksNames: false) }
        declarationCount += 1
    }

    // MARK: The work

    func run(_ text: String, _ arguments: DocumentStore.Arguments) throws {
        let statements = try parse(text)
        try withVariables(encode(arguments, for: statements)) { try runResumably(statements) }
        recordFailedSeeds()
    }

    func run(_ text: String, variables: [String: Value]) throws {
        let statements = try parse(text)
        try withVariables(variables) { try statements.forEach(session.run) }
    }

    private func result<Document: Decodable, Result>(
        of query: String, _ arguments: DocumentStore.Arguments, for type: Document.Type,
        decode: (Value) throws -> Result
    ) throws -> Result {
        let (earlier, last, pipeline) = try parse(query: query)
        return try withVariables(encode(arguments, for: earlier + [last])) {
            try runResumably(earlier)
            return try expecting(type, from: pipeline, in: last) {
                try pipeline.effect == nil
                    ? decode(session.keepResult(of: pipeline, in: last).value)
                    : session.runEffect(of: pipeline, in: last, wantsDocuments: true, take: decode)
            }
        }
    }

    func fetch<Document: Decodable>(_ query: String, _ arguments: DocumentStore.Arguments) throws -> [Document] {
        try result(of: query, arguments, for: Document.self) { try decode($0.asList) }
    }

    func fetchInParallel<Document: Decodable & Sendable>(_ query: String, _ arguments: DocumentStore.Arguments) throws
        -> [Document]
    {
        try result(of: query, arguments, for: Document.self) { try decodeInParallel($0.asList) }
    }

    func value<Result: Decodable>(of query: String, _ arguments: DocumentStore.Arguments) throws -> Result {
        try result(of: query, arguments, for: Result.self) { try ValueDecoder($0, rules: rules).decode(Result.self) }
    }

    /// Nothing is saved unless the documents can be read back.
    func insert<Document: Codable>(_ documents: [Document], into collection: String) throws -> [Document] {
        try changing(collection) { try decode(save(documents, in: collection, by: .insert)) }
    }
}

/// An optional or a list of models.
protocol Wrapping {
    static var wrapped: Any.Type { get }
}

extension Optional: Wrapping {
    static var wrapped: Any.Type { Wrapped.self }
}

extension Array: Wrapping {
    static var wrapped: Any.Type { Element.self }
}

extension Pipeline {
    var collectionName: String? { if case .collection(let name) = source.kind { name } else { nil } }
}

extension Statement {
    /// The variables that it takes all of a collection's documents from.
    fileprivate var wholeSupplies: [(variable: String, collection: String?)] {
        guard case .pipeline(let pipeline) = kind else { return [] }
        let supplies: [Pipeline?] =
            switch pipeline.effect?.kind {
            case .add(.seed(let supply, let fallback, _)): [supply, fallback]
            case .add(.replace(let supply)): [supply]
            default: []
            }
        let collection = pipeline.collectionName
        return supplies.compactMap {
            if case .variable(let name) = $0?.expression.kind { (name, collection) } else { nil }
        }
    }
}
