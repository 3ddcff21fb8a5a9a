/// Turns names into collections, and holds what has been declared about them.
final class Catalog {
    private static let suffixes: [String] = ["json", "jsonl", "ndjson", "JSON"]
    private static let database: String = "db.json"
    /// Files above this size are not opened just to list their members.
    static let glanceLimit: Int = 16 << 20

    let workspace: Workspace
    let remote: RemoteSources
    var declarations: Declarations = Declarations()
    private var loaded: [(name: String, address: Address)] = []
    /// Loaded files whose top-level lists are collections too.
    /// Those that were loaded with nothing read in between have one `batch`.
    private var shared: [(location: Address.Location, batch: Int)] = []
    private var loadBatch: Int = 0
    private var streams: [Address.Location: WorkingFile] = [:]
    /// The files that this run has read as collections.
    private(set) var readPaths: Set<String> = []

    /// While set, what is not at hand yet, a URL or a pipe, counts as unreadable.
    var isGlancing: Bool = false

    init(workspace: Workspace) {
        self.workspace = workspace
        remote = RemoteSources(options: workspace.options, monitor: workspace.monitor)
        if workspace.options.readsStandardInput { loaded.append(("input", Address(location: .standardInput))) }
    }

    // MARK: Names

    /// `_` in a name also matches `-`.
    static func matches(_ name: String, _ stored: String) -> Bool {
        name == stored || name.substituting("-", with: "_") == stored.substituting("-", with: "_")
    }

    func location(ofPath path: String) -> Address.Location {
        let given = Paths.join(workspace.folder, path)
        if let status = FileStatus(path: given), !status.isRegular, !status.isFolder { return .stream(given) }
        return .file(Paths.resolved(given), isLines: WorkingFile.holdsLines(path))
    }

    /// What `load` or `from` names, and the name that it has by itself.
    func address(of place: String, clause: SourceClause?, parameters: [Request.Pair] = [], headers: [Request.Pair] = [])
        throws -> (address: Address, name: String)
    {
        var path = clause?.path ?? []
        let location: Address.Location
        var stem = Paths.stem(of: place)
        if place.includes("://") {
            let isPaged = clause?.isPaged == true
            let request = try Request(
                url: place, parameters: parameters, headers: headers,
                paging: isPaged ? Request.Paging(documents: path, cursor: clause?.cursor) : nil,
                isREST: clause?.isREST == true)
            (location, stem, path) = (.url(request), request.stem, isPaged ? [] : path)
        } else {
            guard parameters.isEmpty, headers.isEmpty, clause?.isPaged != true, clause?.isREST != true else {
                throw Diagnostic(
                    "`param`, `header`, `paged` and `rest` are for URLs, and \(Value(place).brief) is a file",
                    hint: "a URL starts with http:// or https://")
            }
            location = self.location(ofPath: place)
        }
        let name = clause?.name ?? stem
        return (
            Address(
                location: location, path: path, keying: clause?.isKeyed == true ? .always : .byID,
                memberNames: [name, stem]), name
        )
    }

    /// Gives an address a name. With `sharesMembers`, its top-level lists get theirs too.
    func load(_ address: Address, as name: String, sharesMembers: Bool) {
        loaded.removeAll { $0.name == name }
        loaded.append((name, address))
        remote.named = Set(
            loaded.compactMap { if case .url(let request) = $0.address.location { request } else { nil } })
        if sharesMembers {
            shared.removeAll { $0.location == address.location }
            shared.append((address.location, loadBatch))
        }
        declarations.noteChange()
    }

    /// Takes over what another catalog of this store has loaded and declared.
    func adoptNames(of other: Catalog) {
        (loaded, shared, loadBatch, declarations) = (other.loaded, other.shared, other.loadBatch, other.declarations)
    }

    private func exists(_ path: String) -> Bool {
        let given = Paths.join(workspace.folder, path)
        return workspace.pinned[given]?.exists ?? (FileStatus(path: given) != nil)
    }

    /// The names in the store, and those of the files that the transaction makes there.
    private var fileNames: [String] {
        let made = workspace.pinned.filter {
            $0.value.existsAfterwards == true && Paths.folder(of: $0.key) == workspace.folder
        }
        let names = Set(Paths.entries(of: workspace.folder) + made.keys.map(Paths.name))
        return names.filter { name in
            Self.suffixes.contains { name.hasSuffix("." + $0) } && !name.hasPrefix(".")
                && FileStatus(path: Paths.join(workspace.folder, name))?.isFolder != true
        }.sorted()
    }

    private func address(ofFile file: String, name: String) -> Address {
        let location = Address.Location.file(workspace.resolve(file), isLines: WorkingFile.holdsLines(file))
        return Address(location: location, memberNames: [name, Paths.stem(of: file)])
    }

    private func loadedAddress(of name: String) -> Address? {
        loaded.last { Self.matches(name, $0.name) }?.address
    }

    private func fileAddress(of name: String) -> Address? {
        guard !name.isEmpty, !name.utf8.contains(.slash) else { return nil }
        if let file = Self.suffixes.lazy.map({ "\(name).\($0)" }).first(where: exists) {
            return address(ofFile: file, name: name)
        }
        guard name.utf8.contains(where: { $0 == .underscore || $0 >= 0x80 }) else { return nil }
        return fileNames.first { Self.matches(name, Paths.stem(of: $0)) }.map { address(ofFile: $0, name: name) }
    }

    private var databaseLocation: Address.Location? {
        exists(Self.database) ? .file(workspace.resolve(Self.database), isLines: false) : nil
    }

    /// The places where a name may turn out to be, found without reading any.
    func possibleLocations(of name: String) -> [Address.Location] {
        if let address = loadedAddress(of: name) { return [address.location] }
        return shared.map(\.location) + [fileAddress(of: name)?.location ?? databaseLocation].compactMap { $0 }
    }

    /// A loaded file that does not exist yet has an address too.
    func address(of name: String) throws -> Address? {
        if let address = loadedAddress(of: name) { return address }
        if let address = try sharedAddress(of: name) { return address }
        if let address = fileAddress(of: name) { return address }
        let unfetched = shared.last { remote.isPretended($0.location) }.map { Address(location: $0.location) }
        guard let location = databaseLocation, let outline = try outline(at: location) else { return unfetched }
        let member =
            try outline.member(named: Bytes(name)) != nil ? name : outline.lists.first { Self.matches(name, $0) }
        return member.map { Address(location: location, path: [$0]) } ?? unfetched
    }

    /// A later `load` takes a list's name over, but among files that are loaded together none comes first.
    private func sharedAddress(of name: String) throws -> Address? {
        var found: (address: Address, batch: Int)?
        for (location, batch) in shared.reversed() where found == nil || found?.batch == batch {
            guard let member = try lists(at: location).first(where: { Self.matches(name, $0) }) else { continue }
            guard let later = found?.address.location else {
                found = (Address(location: location, path: [member]), batch)
                continue
            }
            let paths = [location, later].compactMap { holder in
                loaded.last { $0.address.location == holder }.map { Names.path([Self.spelling(of: $0.name), member]) }
            }
            // One whose own name has been taken over is out of reach anyway.
            guard paths.count == 2 else { continue }
            throw Diagnostic(
                "both \(try file(at: location).name) and \(try file(at: later).name) have a list `\(member)`",
                hint: "say which: \(paths.listed("or"))")
        }
        return found?.address
    }

    private func outline(at location: Address.Location) throws -> Outline? {
        let file = try file(at: location)
        return file.exists ? try file.state().settled().outline(at: []) : nil
    }

    func lists(at location: Address.Location) throws -> [String] {
        try outline(at: location)?.lists ?? []
    }

    /// Every name that can be used. With `readLimit`, bigger files and URLs are not opened for their members.
    func names(readLimit: Int? = nil) -> [(name: String, location: Address.Location)] {
        func members(_ location: Address.Location) -> [(name: String, location: Address.Location)] {
            if let readLimit,
                location.fileSize > readLimit
            {
                return []
            }
            return ((try? lists(at: location)) ?? []).map { ($0, location) }
        }
        let databaseMembers = databaseLocation.map(members) ?? []
        let files = fileNames.filter { $0 != Self.database || databaseMembers.isEmpty }.map { file in
            (name: Paths.stem(of: file), location: address(ofFile: file, name: "").location)
        }
        let given = loaded.filter { $0.address.location != .standardInput }.map {
            (name: $0.name, location: $0.address.location)
        }
        let fileStems = Set(files.map(\.name))
        var seen: Set<String> = []
        return
            (given + shared.map(\.location).flatMap(members) + databaseMembers.filter { !fileStems.contains($0.name) }
            + files)
            .map { (Self.spelling(of: $0.name), $0.location) }.filter { seen.insert($0.name).inserted }
    }

    /// With `_` for `-` where that spares the backticks.
    private static func spelling(of name: String) -> String {
        let plain = name.substituting("-", with: "_")
        return Names.quoted(plain) == plain ? plain : name
    }

    // MARK: Collections

    /// Nil if there is none of that name.
    func find(_ name: String) throws -> Dataset? {
        guard let address = try address(of: name), try file(at: address.location).exists else { return nil }
        return try open(address, name: name)
    }

    func collection(named name: String) throws -> Dataset {
        if let address = try address(of: name) { return try open(address, name: name) }
        let known = names().map(\.name)
        let holder = names().prefix(50).first { entry in
            entry.location.fileSize < Self.glanceLimit
                && (try? lists(at: entry.location))?.contains(name) == true
        }
        if known.contains(name) { throw Diagnostic("cannot read the collection `\(name)`: its file is a broken link") }
        let near =
            holder.map { Names.path([$0.name, name]) } ?? name.nearest(among: known)
            ?? known.first { $0.hasPrefix(name + "_") }
        throw Diagnostic(
            "there is no collection `\(name)`",
            hint: near.map { "did you mean `\($0)`?" } ?? Habits.hint(forCommand: name, example: known.first)
                ?? (known.isEmpty
                    ? "there is no JSON file in \(workspace.folder)"
                    : "the collections are \(known.map(Names.quoted).listed())"),
            cause: .missingCollection)
    }

    func open(_ address: Address, name: String) throws -> Dataset {
        let file = try file(at: address.location)
        guard file.exists else { throw Self.noSuchFile(file.name, at: address.filePath) }
        if let path = address.filePath { readPaths.insert(path) }
        if shared.last?.batch == loadBatch, !isGlancing { loadBatch += 1 }
        var exact = remote.isPretended(address.location) ? Address(location: address.location) : address
        exact.memberNames = []
        if address.path.isEmpty, address.keying != .always, !address.memberNames.isEmpty,
            let outline = try outline(at: address.location)
        {
            exact.path = address.memberNames.first(where: outline.hasList).map { [$0] } ?? []
        }
        guard let table = try file.state().table(at: exact.path, keying: exact.keying) else {
            let lists = try lists(at: address.location)
            throw Diagnostic(
                "\(file.name) has no member \(Names.path(exact.path))",
                hint: lists.isEmpty ? nil : "its lists are \(lists.listed())")
        }
        return try noteUse(of: Dataset(name: name, address: exact, file: file, table: table))
    }

    private func noteUse(of collection: Dataset) throws -> Dataset {
        if case .url(let request) = collection.address.location {
            try remote.noteUse(of: collection.table, in: request)
        }
        return collection
    }

    /// For a look at files that the statement does not name: it does not count as having read them.
    func peeking<Result>(_ body: () throws -> Result) rethrows -> Result {
        let read = readPaths
        defer { readPaths = read }
        return try workspace.peeking(body)
    }

    static func noSuchFile(_ name: String, at path: String?) -> Diagnostic {
        let near = Paths.name(of: name).nearest(among: path.map { Paths.entries(of: Paths.folder(of: $0)) } ?? [])
        let hint =
            near.map { "did you mean \($0)?" } ?? (name.includes(":") ? "a URL starts with http:// or https://" : nil)
        return Diagnostic("cannot read \(name): no such file", hint: hint, cause: .missingCollection)
    }

    /// The same place as it is now, or read another way.
    func reopen(_ collection: Dataset, keying: FileState.Keying? = nil) throws -> Dataset {
        var address = collection.address
        if let keying, address.keying != .always { address.keying = keying }
        return try open(address, name: collection.name)
    }

    /// The member of a single value or keyed collection as a collection of its own; nil if there is none.
    func member(_ name: String, of collection: Dataset, keying: FileState.Keying) throws -> Dataset? {
        guard collection.table.isSingle || collection.table.isKeyed else { return nil }
        let address = Address(
            location: collection.address.location, path: collection.table.path + [name], keying: keying)
        return try collection.file.state().table(at: address.path, keying: keying).map {
            try noteUse(
                of: Dataset(name: collection.name + "." + name, address: address, file: collection.file, table: $0))
        }
    }

    func file(at location: Address.Location) throws -> WorkingFile {
        guard !isGlancing || isAtHand(location) else { throw Diagnostic("it has not been read yet") }
        switch location {
        case .file(let path, let isLines): return try workspace.file(at: path, isLines: isLines)
        case .url(let request): return try remote.file(for: request)
        case .standardInput: return try stream(at: location, name: "standard input") { nil }
        case .stream(let path):
            return try stream(at: location, name: path) {
                try SystemError.describing("read \(path)") { try OpenFile(path: path) }
            }
        }
    }

    private func isAtHand(_ location: Address.Location) -> Bool {
        switch location {
        case .file: true
        case .url(let request): remote.hasFetched(request)
        case .standardInput, .stream: streams[location] != nil
        }
    }

    private func stream(at location: Address.Location, name: String, open: () throws -> OpenFile?) throws -> WorkingFile
    {
        if let known = streams[location] { return known }
        let opened = try open()
        defer { withExtendedLifetime(opened) {} }
        let content = try Spool.read(opened?.descriptor ?? 0, name: name, monitor: workspace.monitor)
        let file = WorkingFile(
            name: name, version: nil, stream: content, isLines: WorkingFile.holdsLines(name),
            isStrict: workspace.options.isStrict, monitor: workspace.monitor)
        streams[location] = file
        return file
    }

    /// The collections in the same file as this one, itself included.
    func neighbours(of collection: Dataset) throws -> [Dataset] {
        guard collection.table.path.count == 1 else { return [collection] }
        let location = collection.address.location
        let others = try lists(at: location).filter { $0 != collection.table.path[0] }
        return try [collection] + others.map { try open(Address(location: location, path: [$0]), name: $0) }
    }
}
