import DocBase
import DocCore
import DocSource

/// The record of a store's migrations, which travels with its data. docs/storage.md describes the format.
struct MigrationRecord {
    private static let fileName: String = ".docshell-migrations.json"
    private static let format: Int = 1

    let catalog: Catalog
    /// Set where it is a table of that database, and no file.
    var database: Location?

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
        let list = try database == nil ? (catalog.source(at: location).exists ? open() : nil) : table()
        var entries: [Value] = []
        try list?.table.read { row in
            entries.append(row.value.kept())
            return true
        }
        guard database != nil else { return entries }
        guard entries.allSatisfy({ $0["format"]?.wholeNumber == Self.format }) else {
            throw Diagnostic("a newer docshell wrote \(DatabaseWork.migrationTable)")
        }
        return entries.sorted { Order.compare($0["id"] ?? .null, $1["id"] ?? .null) < 0 }
    }

    private func table() throws -> Dataset? {
        try database.flatMap {
            try catalog.dataset(
                named: DatabaseWork.migrationTable, at: Address(location: $0, path: [DatabaseWork.migrationTable]),
                in: catalog.source(at: $0))
        }
    }

    /// The record's list, which is made if need be, and a new entry for it.
    func prepareEntry(_ name: String, fingerprint: String) throws -> (list: Dataset, entry: Value) {
        let entry = Value(members: [
            "name": Value(name), "applied": Value(Instant.now.utcText), "fingerprint": Value(fingerprint),
        ])
        if let database {
            if try table() == nil {
                try (catalog.source(at: database) as? any Database)?.create(table: DatabaseWork.migrationTable)
            }
            let head = Value(members: ["id": .integer(try entries().count + 1), "format": .integer(Self.format)])
            let address = Address(location: database, path: [DatabaseWork.migrationTable])
            return (try catalog.open(address, name: DatabaseWork.migrationTable), head.merged(with: entry))
        }
        if let file = try catalog.storeFile(at: location), !file.exists {
            let empty = Bytes("{\n  \"format\": \(Self.format),\n  \"migrations\": []\n}\n")
            try file.replace(with: MemoryContent(empty))
        }
        return (try open(), entry)
    }
}
