import DocCore
import DocPlan

/// The record of a store's migrations, which travels with its data. docs/storage.md describes the format.
struct MigrationRecord {
    private static let fileName: String = ".docshell-migrations.json"
    private static let format: Int = 1

    let catalog: Catalog

    private var location: Location { catalog.store.location(ofFile: Self.fileName) }

    private func open() throws -> Dataset {
        let version = try catalog.source(at: location).table(at: ["format"], keying: .never)
        var number: Int?
        try version?.scan { row in
            number = row.value.wholeNumber
            return false
        }
        guard let number else { throw Diagnostic("\(Self.fileName) is damaged: it has no `format`") }
        guard number <= Self.format else { throw Diagnostic("a newer docshell wrote \(Self.fileName)") }
        let record = try catalog.open(Address(location: location, path: ["migrations"]), name: "migrations")
        guard record.table.form == .list else {
            throw Diagnostic("\(Self.fileName) is damaged: its `migrations` is no list")
        }
        return record
    }

    /// `{name, applied, fingerprint}` for each, oldest first.
    func entries() throws -> [Value] {
        guard try catalog.source(at: location).exists else { return [] }
        var entries: [Value] = []
        try open().table.scan { row in
            entries.append(row.value.kept())
            return true
        }
        return entries
    }

    /// The record's list, which is made if need be, and a new entry for it.
    func prepareEntry(_ name: String, fingerprint: String) throws -> (list: Dataset, entry: Value) {
        if let file = try catalog.storeFile(at: location), !file.exists {
            let empty = Bytes("{\n  \"format\": \(Self.format),\n  \"migrations\": []\n}\n")
            try file.replace(with: MemoryContent(empty))
        }
        let record = try open()
        let entry = Value(members: [
            "name": Value(name), "applied": Value(Instant.now.utcText), "fingerprint": Value(fingerprint),
        ])
        return (record, entry)
    }
}
