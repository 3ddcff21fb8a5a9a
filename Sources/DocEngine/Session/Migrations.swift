import DocBase
import DocCore
import DocSource
import DocSyntax

extension Session {
    /// The database that the first write among some statements goes to; nil if it goes elsewhere.
    private func database(writtenBy body: [Statement], in statement: Statement) throws -> Location? {
        guard catalog.reachesDatabases else { return nil }
        let names = body.flatMap(\.withDescendants).lazy.compactMap { inner -> String? in
            if case .create(let name) = inner.kind { return name }
            if case .index(let field) = inner.kind { return field.collection }
            guard case .pipeline(let pipeline) = inner.expressions.first(where: { $0.writingStage != nil })?.kind else {
                return nil
            }
            let root = if case .path(let root, _) = pipeline.source.kind { root } else { pipeline.source }
            return if case .collection(let name) = root.kind { name } else { nil }
        }
        guard let name = names.first else { return nil }
        let location = try perform(statement) { _ in
            try (catalog.address(of: name) ?? catalog.addressForNewTable(named: name))?.location
        }
        return location?.databaseAddress == nil ? nil : location
    }

    /// `work` is done after the body's statements, in the same transaction.
    package func migrate(
        _ name: String, body: [Statement], fingerprint: String, in statement: Statement,
        then work: () throws -> Void = {}
    ) throws {
        let record = MigrationRecord(catalog: catalog, database: try database(writtenBy: body, in: statement))
        func isApplied() throws -> Bool {
            try perform(statement) { compiler in
                guard let entry = try record.entries().first(where: { $0["name"]?.string == name }) else {
                    return false
                }
                if let recorded = entry["fingerprint"]?.string, recorded != fingerprint {
                    let start = statement.span.range.lowerBound
                    compiler.context.warn(
                        "the migration \(Value(name).brief) has changed since it was applied, and is not run again",
                        at: ScriptSpan(script: statement.span.script, range: start..<start + "migrate".utf8.count),
                        hint: "put new steps in a migration with a new name")
                }
                return true
            }
        }
        // Looking first spares the usual case the lock, and lets it pass with --read-only.
        guard try !isApplied() else { return }
        guard !options.isReadOnly else {
            throw Diagnostic("the migration \(Value(name).brief) has not been applied, and --read-only allows no write")
        }
        let hasRun = try transactions.migration(statement, name: name) {
            try (record.database.map(catalog.source) as? any Database)?.prepareToWrite()
            guard try !isApplied() else { return false }
            do {
                try execute(body)
                try work()
            } catch is ExitRequest {
                throw Diagnostic("`exit` inside a migration rolls it back")
            }
            try perform(statement, writes: true) { compiler in
                if record.database == nil, let changed = catalog.databases.changed {
                    throw Diagnostic(
                        "the migration writes to \(changed.name), so its record has to be there",
                        hint: "`load` the database before the migration, and name its tables in the writes")
                }
                let (list, entry) = try record.prepareEntry(name, fingerprint: fingerprint)
                let mutator = Mutator(compiler: compiler, wantsDocuments: false, isInTransaction: true)
                let batch = try mutator.beginMutations(of: list)
                try batch.insert(NewDocument(entry, name: nil))
                _ = try mutator.stageAndSend(batch)
                try transactions.dryRun.print(requests: mutator.plannedRequests)
            }
            return true
        }
        if hasRun { transactions.report("applied the migration \(Value(name).brief)") }
    }
}
