import DocBase
import DocCore
import DocLibc
import DocSource
import DocSyntax

/// The databases that a session has reached, and their part in its transactions.
final class Databases {
    let work: DatabaseWork
    private var opened: [(address: RemoteAddress, database: any Database)] = []
    /// What has been asked for since this was last emptied.
    var used: Set<RemoteAddress> = []

    init(options: SessionOptions, monitor: Monitor) {
        work = DatabaseWork(options: options, monitor: monitor)
    }

    var all: [any Database] { opened.map(\.database) }
    var isAnyOpen: Bool { !opened.isEmpty }

    /// Nil unless the URL or the resolved path is a database's.
    func address(of place: String) throws -> RemoteAddress? {
        for driver in work.options.databaseDrivers {
            if let address = try driver.address(of: place) { return address }
        }
        return nil
    }

    func database(at address: RemoteAddress) throws -> any Database {
        used.insert(address)
        if let known = opened.first(where: { $0.address == address }) { return known.database }
        guard let database = try address.driver?.open(address, for: work) else {
            throw Diagnostic("\(address.shown) is no database")
        }
        opened.append((address, database))
        return database
    }

    func isOpen(at path: String) -> Bool { opened.contains { $0.address.place == path } }

    /// The bytes of a new SQLite file with one table.
    func fileHolding(_ documents: [Value], as name: String) throws -> any ByteContent {
        let folder = Paths.join(Environment["TMPDIR"] ?? "/tmp", "docshell-" + randomIdentifier())
        let path = Paths.join(folder, "new.sqlite")
        try SystemError.describing("make the folder \(folder)") { try Paths.makePrivateFolder(folder) }
        defer {
            unlink(path)
            rmdir(folder)
        }
        var options = work.options
        options.isDryRun = false
        guard let address = try address(of: path),
            let database = try address.driver?.open(address, for: DatabaseWork(options: options, monitor: work.monitor))
        else { throw Diagnostic("this program cannot write SQLite files") }
        defer { database.rollBack() }
        try database.prepareToWrite()
        try database.create(table: name)
        if let table = try database.table(at: [name], keying: .never) {
            let batch = try database.beginMutations(of: table) { nil }
            for document in documents { try batch.insert(NewDocument(document, name: nil)) }
            _ = try batch.stage()
        }
        _ = try database.finishRun()
        try database.commit()
        return try SystemError.describing("read \(path)") { try OpenFile(path: path) }
    }

    // MARK: Lookups

    /// Fetches all that the probes look up for these rows, in one request for each key and step of a chain.
    func prefetch(_ probes: [Node], for rows: [Row]) throws {
        var waiting = rows
        for _ in 0..<8 where !work.collectsKeys {
            waiting = try rowsLackingKeys(probes, among: waiting)
            guard try opened.map({ try $0.database.fetchCollectedKeys() }).contains(true) else { return }
        }
    }

    private func rowsLackingKeys(_ probes: [Node], among rows: [Row]) throws -> [Row] {
        work.collectsKeys = true
        defer { work.collectsKeys = false }
        return try rows.filter { row in
            try probes.count { probe in
                do {
                    _ = try probe.evaluate(row)
                } catch is KeyNotFetched {
                    return true
                } catch let error as Diagnostic where error.kind != .cancelled && error.cause != .database {
                    // The stage itself gives this error, if it comes that far.
                }
                return false
            } > 0
        }
    }

    // MARK: Transactions

    /// Returns what a dry run would have sent.
    func finishRun() throws -> [String] {
        try opened.flatMap { try $0.database.finishRun() }
    }

    /// False if the whole transaction is lost.
    func endStatement(keeping: Bool) -> Bool {
        !opened.map { $0.database.endStatement(keeping: keeping) }.contains(false)
    }

    /// The one that the transaction has written to.
    var changed: (any Database)? { opened.first(where: \.database.hasWritten)?.database }

    func takeEffects() -> [String] { opened.flatMap { $0.database.takeEffects() } }

    func takeWarnings() -> [Diagnostic] {
        defer { work.warnings = [] }
        return work.warnings.map { Diagnostic($0, kind: .warning) }
    }

    /// Ends the transactions that have not been committed.
    func rollBack() {
        for (_, database) in opened { database.rollBack() }
        (work.writtenPlace, work.warnings) = (nil, [])
    }

    /// Runs work that is a transaction of its own. One that writes starts again for as long as others get in its way.
    func retrying<Result>(writes: Bool, _ body: () throws -> Result) throws -> Result {
        defer { work.writers = [] }
        let start = Clock.seconds
        var pause = 0.0
        while true {
            rollBack()
            do {
                defer { rollBack() }
                return try body()
            } catch let contention as Contention {
                guard writes, pause == 0 || Clock.seconds - start < work.options.timeout else {
                    throw contention.diagnostic
                }
                try work.monitor.sleep(seconds: .random(in: 0...pause))
                pause = min(pause * 2 + 0.005, 0.5)
            }
        }
    }
}

extension Catalog {
    /// What `export` writes a SQLite file for.
    static let databaseEndings: [String] = ["sqlite", "sqlite3", "db"]

    var reachesDatabases: Bool {
        databases.isAnyOpen || loaded.entries.contains { $0.address.location.databaseAddress != nil }
    }

    /// Those that have been loaded or read. It connects to none.
    func knownDatabases() throws -> [any Database] {
        for address in loaded.entries.compactMap(\.address.location.databaseAddress) {
            _ = try databases.database(at: address)
        }
        return databases.all
    }

    /// The database that was loaded under a name, if that name is not for one table of it.
    package func database(named name: String) -> Location? {
        loaded.address(of: name).flatMap { $0.path.isEmpty && $0.location.databaseAddress != nil ? $0.location : nil }
    }

    /// Where a table that is written as `NAME.table` would be.
    func tableAddress(of name: String) -> Address? {
        guard let dot = name.firstIndex(of: "."), let location = database(named: String(name[..<dot])) else {
            return nil
        }
        return Address(location: location, path: [String(name[dot...].dropFirst())])
    }

    /// Takes `shop.orders.total` for the field `total` of the collection `shop.orders`, where `shop` is a database.
    func qualified(_ field: FieldName) throws -> FieldName {
        guard let table = field.path.first, let location = database(named: field.collection),
            try source(at: location).listNames().contains(table) || !collection(named: field.collection).isQueried
        else { return field }
        return FieldName(
            collection: field.collection + "." + table, path: Array(field.path.dropFirst()), span: field.span)
    }

    /// Where `create` makes a collection of that name, if that is in a database.
    func addressForNewTable(named name: String) -> Address? {
        tableAddress(of: name)
            ?? loaded.shared.last { $0.location.databaseAddress != nil }.map {
                Address(location: $0.location, path: [name])
            }
    }

    /// The relations that a table's foreign keys declare.
    func foreignRelations(from collection: Dataset) -> [Relation] {
        (collection.table.queried?.foreignKeys ?? []).map { key in
            let address = Address(location: collection.address.location, path: [key.table])
            let name =
                collection.name.hasSuffix("." + collection.table.path[0])
                ? collection.name.dropLast(collection.table.path[0].count) + key.table : key.table
            return Relation(
                sourceName: collection.name, source: collection.address, path: [key.column],
                target: Target(name: name, address: address, key: LookupKey(path: [key.targetColumn])), rule: .restrict)
        }
    }
}

extension Dataset {
    var isQueried: Bool { table.isQueried }
}
