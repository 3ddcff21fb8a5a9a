/// The record of a store's migrations, which travels with its data. docs/storage.md describes the format.
struct MigrationRecord {
    private static let fileName: String = ".docshell-migrations.json"
    private static let format: Int = 1

    let catalog: Catalog

    private var location: Address.Location { .file(catalog.workspace.resolve(Self.fileName), isLines: false) }

    private func open() throws -> Dataset {
        let version = try catalog.file(at: location).state().table(at: ["format"], keying: .never)
        var number: Int?
        try version?.scan { row in
            number = row.value.wholeNumber
            return false
        }
        guard let number else { throw Diagnostic("\(Self.fileName) is damaged: it has no `format`") }
        guard number <= Self.format else { throw Diagnostic("a newer docshell wrote \(Self.fileName)") }
        let record = try catalog.open(Address(location: location, path: ["migrations"]), name: "migrations")
        guard case .list = record.table.shape else {
            throw Diagnostic("\(Self.fileName) is damaged: its `migrations` is no list")
        }
        return record
    }

    /// `{name, applied, fingerprint}` for each, oldest first.
    func entries() throws -> [Value] {
        guard try catalog.file(at: location).exists else { return [] }
        var entries: [Value] = []
        try open().table.scan { row in
            entries.append(row.value.kept())
            return true
        }
        return entries
    }

    func append(_ name: String, fingerprint: String, writer: Writer) throws {
        let file = try catalog.file(at: location)
        if !file.exists {
            let empty = Bytes("{\n  \"format\": \(Self.format),\n  \"migrations\": []\n}\n")
            catalog.workspace.record(try file.replace { SplicedSource(replacing: $0, with: MemorySource(empty)) })
        }
        let record = try open()
        let entry = Value(members: [
            "name": Value(name), "applied": Value(Instant.now.utcText), "fingerprint": Value(fingerprint),
        ])
        try writer.apply(Edits(inserted: [Table.Appended(text: record.table.format(entry), name: nil)]), to: record)
    }
}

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
                        at: SourceSpan(script: statement.span.script, range: start..<start + "migrate".utf8.count),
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
                try record.append(
                    name, fingerprint: fingerprint,
                    writer: Writer(compiler: compiler, wantsDocuments: false, isInTransaction: true))
            }
            return true
        }
        if hasRun { transactions.report("applied the migration \(Value(name).brief)") }
    }
}
