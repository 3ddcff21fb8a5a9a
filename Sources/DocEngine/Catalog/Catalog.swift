import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// Opens collections, and holds the names and declarations that lead to them.
package final class Catalog {
    package let workspace: Workspace
    package let remote: RemoteSources
    let databases: Databases
    var loaded: LoadedNames = LoadedNames()
    var declarations: Declarations = Declarations()
    package let store: StoreFolder
    let pipes: Pipes
    /// What patterns have matched in this statement.
    private(set) var fileSets: [Location: FileSet] = [:]
    /// The sources that this statement has read as collections.
    private var readSources: [ObjectIdentifier: any DataSource] = [:]
    var seesReadOnlyFormats: Bool = true
    package var hints: ModelHints = ModelHints()
    /// The collections that `create` has made in this run, and that nothing has been written to.
    package var untouchedNames: Set<String> = []
    /// Whether all the members of a file that shares its lists have their names, and not only the lists.
    package var sharesAllMembers: Bool = false
    /// The files that this run has read as collections.
    private(set) var readPaths: Set<String> = []
    /// While set, what is not at hand yet, a URL or a pipe, counts as unreadable.
    var isGlancing: Bool = false
    /// While this is set too, so does every database and URL.
    var isPreviewing: Bool = false
    var latestInbound: (search: InboundSearch, relations: [Relation])?
    /// The store's files that names have led to in this statement. Nil where that is not remembered.
    var foundFiles: [String: Address]?

    init(workspace: Workspace) {
        self.workspace = workspace
        (store, pipes) = (
            StoreFolder(workspace: workspace), Pipes(options: workspace.options, monitor: workspace.monitor)
        )
        remote = RemoteSources(options: workspace.options, monitor: workspace.monitor)
        databases = Databases(options: workspace.options, monitor: workspace.monitor)
        if workspace.options.readsStandardInput {
            loaded.add(Address(location: .standardInput), as: "input", sharesMembers: false)
        }
    }

    // MARK: Collections

    /// Nil if there is none of that name.
    package func find(_ name: String) throws -> Dataset? {
        guard let address = try address(of: name), case let source = try source(at: address.location), source.exists,
            try !(source is any Database) || source.table(at: address.path, keying: .never) != nil
        else { return nil }
        return try open(address, name: name)
    }

    package func collection(named name: String) throws -> Dataset {
        guard let address = try address(of: name) else { throw noSuchCollection(name) }
        return try open(address, name: name)
    }

    package func open(_ address: Address, name: String) throws -> Dataset {
        let source = try source(at: address.location)
        guard source.exists else {
            throw Self.noSuchFile(source.name, at: address.filePath ?? address.location.databaseAddress?.place)
        }
        if let path = address.filePath { readPaths.insert(path) }
        if !isGlancing { loaded.noteRead() }
        if readSources.count < 100 { readSources[ObjectIdentifier(source)] = source }
        var exact = remote.isPretended(address.location) ? Address(location: address.location) : address
        exact.memberNames = []
        if address.path.isEmpty, address.keying != .always, !address.memberNames.isEmpty {
            exact.path = try address.memberNames.first(where: source.listNames().contains).map { [$0] } ?? []
        }
        guard let collection = try dataset(named: name, at: exact, in: source) else {
            let lists = try source.listNames()
            if source is any Database { throw Self.noSuchTable(exact.path[0], in: source.name, among: lists) }
            throw Diagnostic(
                "\(source.name) has no member \(Names.path(exact.path))",
                hint: lists.isEmpty ? nil : "its lists are \(lists.listed())")
        }
        return collection
    }

    func dataset(named name: String, at address: Address, in source: any DataSource) throws -> Dataset? {
        guard let table = try source.table(at: address.path, keying: address.keying) else { return nil }
        remote.note(try source.shortfalls(of: table))
        return Dataset(name: name, address: address, source: source, table: table)
    }

    /// The same place as it is now, or read another way.
    package func reopen(_ collection: Dataset, keying: Keying? = nil) throws -> Dataset {
        var address = collection.address
        if let keying, address.keying != .always { address.keying = keying }
        return try open(address, name: collection.name)
    }

    /// The member of a single value or keyed collection as a collection of its own; nil if there is none.
    func member(_ name: String, of collection: Dataset, keying: Keying) throws -> Dataset? {
        guard collection.table.form != .list else { return nil }
        let address = Address(
            location: collection.address.location, path: collection.table.path + [name], keying: keying)
        return try dataset(named: collection.name + "." + name, at: address, in: collection.source)
    }

    /// The collections in the same source as this one, itself included.
    func neighbours(of collection: Dataset) throws -> [Dataset] {
        guard collection.table.path.count == 1 else { return [collection] }
        let others = try collection.source.listNames().filter { $0 != collection.table.path[0] }
        return try [collection]
            + others.map { try open(Address(location: collection.address.location, path: [$0]), name: $0) }
    }

    /// For a look at files that the statement does not name: it does not count as having read them.
    func peeking<Result>(_ body: () throws -> Result) rethrows -> Result {
        let read = (readPaths, readSources)
        defer { (readPaths, readSources) = read }
        return try workspace.peeking(body)
    }

    // MARK: Sources

    /// On the sources that the statement has read.
    package var remarks: [Diagnostic] { readSources.values.sorted { $0.name < $1.name }.flatMap(\.remarks) }

    /// Between statements, so that a pattern is matched anew.
    func forgetSources() {
        for files in fileSets.values { files.close() }
        (fileSets, readSources) = ([:], [:])
    }

    private func files(matching pattern: String, reading: Reading) throws -> FileSet {
        if let known = fileSets[.files(pattern: pattern, reading)] { return known }
        let files = try FileSet(pattern: pattern, reading: reading, in: workspace)
        fileSets[.files(pattern: pattern, reading)] = files
        readPaths.formUnion(files.members.map(\.path))
        return files
    }

    func source(at location: Location) throws -> any DataSource {
        guard !isGlancing || isAtHand(location) else { throw Diagnostic("it has not been read yet") }
        if case .files(let pattern, _) = location {
            workspace.readSet?.note(pattern: pattern)
        } else if location.filePath == nil {
            workspace.readSet?.isComplete = false
        }
        switch location {
        case .file(let path, let reading): return try workspace.file(at: path, reading: reading)
        case .files(let pattern, let reading): return try files(matching: pattern, reading: reading)
        case .remote(let address): return try remote.source(at: address)
        case .database(let address): return try databases.database(at: address)
        case .standardInput, .stream: return try pipes.file(at: location)
        }
    }

    /// JSON text that is read as a file would be.
    package func file(named name: String, holding text: Bytes) -> any DataSource {
        WorkingFile(
            name: name, version: nil, stream: .whole(MemoryContent(text)), reading: Reading(),
            options: workspace.options,
            monitor: workspace.monitor)
    }

    /// For what only a file can do. Nil for any other location.
    func storeFile(at location: Location) throws -> WorkingFile? {
        guard case .file(let path, let reading) = location else { return nil }
        return try workspace.file(at: path, reading: reading)
    }

    private func isAtHand(_ location: Location) -> Bool {
        switch location {
        case .file, .files: true
        case .database: !isPreviewing
        case .remote(let address): !isPreviewing && remote.isOpen(address)
        case .standardInput, .stream: pipes.isOpen(location)
        }
    }
}

extension Dataset {
    /// Whether it is a file of rows and columns, such as CSV.
    var hasCells: Bool { (source as? WorkingFile)?.format.hasCells == true }

    /// One of the keys, if this is a file of cells. A column has one type, so it stands for them all.
    func sampleOfCells(under key: LookupKey) throws -> Value? {
        guard hasCells else { return nil }
        var sample: Value?
        try table.read { row in
            sample = key.value(of: row)?.kept()
            return sample == nil
        }
        return sample
    }
}
