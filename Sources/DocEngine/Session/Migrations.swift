import DocCore
import DocPlan
import DocSyntax

extension Session {
    func migrate(_ name: String, body: [Statement], fingerprint: String, in statement: Statement) throws {
        let record = MigrationRecord(catalog: catalog)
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
            guard try !isApplied() else { return false }
            do {
                try execute(body)
            } catch is ExitRequest {
                throw Diagnostic("`exit` inside a migration rolls it back")
            }
            try perform(statement, writes: true) { compiler in
                let (list, entry) = try record.prepareEntry(name, fingerprint: fingerprint)
                let mutator = Mutator(compiler: compiler, wantsDocuments: false, isInTransaction: true)
                let batch = try mutator.beginMutations(of: list)
                try batch.insert(NewDocument(entry, name: nil))
                try mutator.stage(batch)
            }
            return true
        }
        if hasRun { transactions.report("applied the migration \(Value(name).brief)") }
    }
}
