import DocBase
import DocCore
import DocEngine
import DocSyntax

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension DocumentStore {
    /// The first content of a collection, in the form that today's models have.
    public struct Seed: Sendable {
        fileprivate let plant: @Sendable (Connection) throws -> Void

        /// From JSON text.
        public init(_ collection: String, data: Data) {
            plant = { try $0.seed(collection, data: data) }
        }

        /// From a file or an `http(s)` URL.
        public init(_ collection: String, from source: URL) {
            plant = { try $0.seed(collection, from: source.isFileURL ? source.path : source.absoluteString) }
        }
    }

    /// A change to what an earlier version of the app has stored. It passes over a collection that does not exist.
    public struct Migration: Sendable {
        fileprivate let name: String
        fileprivate let statements: String
        fileprivate var work: @Sendable (Connection) throws -> Void = { _ in }

        /// By statements.
        public init(_ name: String, _ statements: String) {
            self.name = name
            self.statements = statements
        }

        /// By a closure from each old model to its new one. A document's fields that neither type has stay.
        public init<Old: Codable & Sendable, New: Encodable & Sendable>(
            _ name: String, of collection: String, _ convert: @escaping @Sendable (Old) throws -> New
        ) {
            self.init(name, "")
            work = { try $0.convert(collection, by: convert) }
        }
    }

    /// Brings a store up to date. Call it at every launch, with all the migrations there have ever been, oldest first.
    ///
    /// Migrations go first, each once in the store's life. So none reaches a seed, even one that failed at an earlier launch.
    /// Every seed is tried, and then the first failure is thrown.
    public func prepare(seeds: [Seed] = [], migrations: [Migration] = []) async throws {
        try await queue.perform { connection in
            // What has been done so far is passed over by another try.
            for migration in migrations {
                connection.allowRetry()
                try connection.apply(migration)
            }
            var failure: (any Error)?
            for seed in seeds {
                connection.allowRetry()
                do { try seed.plant(connection) } catch let error where !(error is NeedsFetch) {
                    failure = failure ?? error
                }
            }
            if let failure { throw failure }
        }
    }
}

extension Connection {
    fileprivate func apply(_ migration: DocumentStore.Migration) throws {
        let parsed = try parse("migrate \(Value(migration.name).json.string) {\n\(migration.statements)\n}")
        guard parsed.count == 1, case .migrate(let name, let body, let fingerprint) = parsed[0].kind else {
            throw Diagnostic.syntax("the statements of a migration have a stray `}`", at: parsed.last?.span)
        }
        try withVariables([:]) {
            try session.migrate(name, body: [], fingerprint: fingerprint, in: parsed[0]) {
                for statement in body {
                    // What was never stored needs no change. Any other missing collection is an error.
                    guard case .pipeline(let pipeline) = statement.kind, let target = pipeline.collectionName,
                        pipeline.effect.map({ if case .add = $0.kind { false } else { true } }) == true,
                        try session.inquire(about: target, { try $0.catalog.find(target) == nil })
                    else {
                        try run(statement)
                        continue
                    }
                }
                try migration.work(self)
            }
        }
    }

    fileprivate func convert<Old: Codable, New: Encodable>(_ name: String, by convert: (Old) throws -> New) throws {
        let stored = try Selection<String>(name: name).read(isVerbatim: true, on: self).values
        guard !stored.isEmpty else { return }
        let documents = try session.inquire(about: name) { snapshot in
            let merger = ThreeWayMerge(rules: rules, links: Links(uses: [], in: nil, snapshot: snapshot))
            return try zip(stored, decode(stored) as [Old]).map {
                try merger.value(for: rules.draft(of: convert($1)), replacing: $0, readAs: Old.self)
            }
        }
        try session.write(
            Pipeline(collection: name).replacing(with: documents), describedAs: "\(Names.quoted(name)) replace")
    }
}
