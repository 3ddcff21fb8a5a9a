import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// From names to addresses.
extension Catalog {
    /// Files above this size are not opened just to list their members.
    package static let glanceLimit: Int = 16 << 20

    /// What `load` or `from` names, and the name that it has by itself.
    package func address(
        of place: String, clause: SourceClause?, parameters: [SourceOption] = [], headers: [SourceOption] = []
    )
        throws -> (address: Address, name: String)
    {
        var (path, stem, reading) = (clause?.path ?? [], FileEnding(of: place).stem, clause?.reading ?? Reading())
        try reading.requireSense(for: place.includes("://") ? place.parts(separatedBy: "?")[0] : place)
        let location: Location
        if let address = try databases.address(of: place.includes("://") ? place : workspace.resolve(place)) {
            guard parameters.isEmpty, headers.isEmpty, reading == Reading(), path.count <= 1,
                clause.map({ $0.isPaged || $0.isREST || $0.isKeyed }) != true
            else {
                throw Diagnostic("\(address.shown) is a database, and takes only `as NAME` and `at TABLE`")
            }
            (location, stem) = (.database(address), place.includes("://") ? address.stem : stem)
        } else if place.includes("://") {
            let address = try remote.address(of: place, clause: clause, parameters: parameters, headers: headers)
            (location, stem, path) = (.remote(address), address.stem, address.includesPath ? [] : path)
        } else {
            guard parameters.isEmpty, headers.isEmpty, clause?.isPaged != true, clause?.isREST != true else {
                throw Diagnostic(
                    "`param`, `header`, `paged` and `rest` are for URLs, and \(Value(place).brief) is a file",
                    hint: "a URL starts with http:// or https://")
            }
            if place == "/dev/stdin", reading.format == nil { reading.format = workspace.options.inputFormat }
            location = store.location(ofPath: place, reading: reading)
            if case .files = location { stem = FilePattern.name(of: place) }
        }
        let name = clause?.name ?? stem
        return (
            Address(
                location: location, path: path, keying: clause?.isKeyed == true ? .always : .byID,
                memberNames: [name, stem]), name
        )
    }

    /// Gives an address a name. With `sharesMembers`, its top-level lists get theirs too.
    package func load(_ address: Address, as name: String, sharesMembers: Bool) {
        loaded.add(address, as: name, sharesMembers: sharesMembers)
        remote.named = Set(loaded.entries.compactMap(\.address.location.remoteAddress))
        declarations.noteChange()
    }

    package var hasLoadedNames: Bool { !loaded.entries.isEmpty }

    /// What has been loaded and declared, for another catalog of this store to take over. It holds only values.
    package struct Vocabulary: @unchecked Sendable {
        fileprivate let loaded: LoadedNames
        fileprivate let declarations: Declarations
    }

    package var vocabulary: Vocabulary {
        get { Vocabulary(loaded: loaded, declarations: declarations) }
        set { (loaded, declarations) = (newValue.loaded, newValue.declarations) }
    }

    /// The places where a name may turn out to be, found without reading any.
    package func possibleLocations(of name: String) -> [Location] {
        if let address = loaded.address(of: name) ?? tableAddress(of: name) { return [address.location] }
        let files =
            addressOfFile(named: name).map { [$0.location] }
            ?? [store.database, otherAddress(of: name)?.location].compactMap { $0 }
        return loaded.shared.map(\.location) + files
    }

    /// Whether a text with hyphens or an ending is a file's name, and no subtraction or member that has a value.
    package func namesFile(_ text: String) -> Bool {
        let (ending, parts) = (FileEnding(of: text), text.parts(separatedBy: "-"))
        guard
            ending.isReadable
                ? store.address(ofFile: text) != nil
                : parts.count > 1
                    && (loaded.address(of: text) ?? store.address(of: text) ?? store.otherAddress(of: text)) != nil
        else { return false }
        let first = parts[0].parts(separatedBy: ".")
        let hasOtherMeaning = try? peeking {
            guard let collection = try find(first[0]) else { return false }
            guard first.count == 1 else {
                return try collection.source.anyDocument(of: collection.table, hasField: [first[1]])
            }
            var isNumber = false
            if collection.table.isSingle, collection.table.byteCount < 100 {
                try collection.table.scan { row in
                    isNumber = row.value.numeral != nil
                    return false
                }
            }
            return isNumber
        }
        return hasOtherMeaning != true
    }

    /// A loaded file that does not exist yet has an address too.
    package func address(of name: String) throws -> Address? {
        try usualAddress(of: name) ?? otherAddress(of: name)
    }

    /// Leaves out the store's files with other endings than the usual ones.
    func usualAddress(of name: String) throws -> Address? {
        try loaded.address(of: name) ?? tableAddress(of: name) ?? loaded.address(ofList: name, opening: source)
            ?? addressOfSharedMember(name) ?? addressOfFile(named: name) ?? addressInDatabase(of: name)
            ?? loaded.shared.last { remote.isPretended($0.location) }.map { Address(location: $0.location) }
    }

    private func otherAddress(of name: String) -> Address? {
        store.otherAddress(of: name).flatMap { isInSight($0.location, named: name) ? $0 : nil }
    }

    private func isInSight(_ location: Location, named name: String) -> Bool {
        let ending = location.reading?.ending
        return seesReadOnlyFormats || declarations.mention(name)
            || (ending?.compression == nil && ending?.format?.isEditable == true
                && (ending?.format?.isConfiguration != true
                    || peeking { (try? storeFile(at: location))?.isSound == true }))
    }

    /// For what goes through the store unasked. Files of formats that cannot be edited count only if they are loaded or declared.
    func withEditableFormats<Result>(_ body: () throws -> Result) rethrows -> Result {
        let earlier = seesReadOnlyFormats
        seesReadOnlyFormats = false
        defer { seesReadOnlyFormats = earlier }
        return try body()
    }

    private func addressOfFile(named name: String) -> Address? {
        let address = foundFiles?[name] ?? store.address(of: name)
        foundFiles?[name] = address
        return address
    }

    private func addressInDatabase(of name: String) throws -> Address? {
        try store.database.flatMap { try address(ofMember: name, at: $0) }
    }

    private func addressOfSharedMember(_ name: String) throws -> Address? {
        sharesAllMembers ? try loaded.shared.compactMap { try address(ofMember: name, at: $0.location) }.last : nil
    }

    private func address(ofMember name: String, at location: Location) throws -> Address? {
        guard let file = try storeFile(at: location),
            try location.isUsualDatabase || location == store.database || !file.listNames().isEmpty
        else { return nil }
        return try file.memberName(for: name).flatMap {
            store.matches(name, $0) ? Address(location: location, path: [$0]) : nil
        }
    }

    /// Every name that can be used. With `readLimit`, bigger files and URLs are not opened for their members.
    package func names(readLimit: Int? = nil) -> [(name: String, location: Location)] {
        var seen: Set<String> = []
        return storedNames(readLimit: readLimit).map { ($0.name.collectionSpelling, $0.location) }.filter {
            seen.insert($0.name).inserted
        }
    }

    /// The same as they are spelled in the store. One may occur twice, and the first counts.
    func storedNames(readLimit: Int? = nil) -> [(name: String, location: Location)] {
        func members(_ location: Location) -> [(name: String, location: Location)] {
            (location.databaseAddress == nil ? location.fileSize : 1) > readLimit ?? .max
                ? [] : ((try? source(at: location).listNames()) ?? []).map { ($0, location) }
        }
        let databaseMembers = store.database.map(members) ?? []
        let files = store.fileNames.filter { $0 != StoreFolder.databaseName || databaseMembers.isEmpty }.map {
            (name: Paths.stem(of: $0), location: store.location(ofFile: $0))
        }
        let others = store.otherFileNames.map { (name: FileEnding(of: $0).stem, location: store.location(ofFile: $0)) }
            .filter { isInSight($0.location, named: $0.name) }
        let given = loaded.entries.filter { $0.address.location != .standardInput }.flatMap { name, address in
            guard database(named: name) != nil else { return [(name: name, location: address.location)] }
            let isShared = loaded.shared.contains { $0.location == address.location }
            return isShared ? [] : members(address.location).map { (name + "." + $0.name, $0.location) }
        }
        let fileStems = Set(files.map(\.name))
        return given + loaded.shared.map(\.location).flatMap(members)
            + databaseMembers.filter { !fileStems.contains($0.name) } + files + others
    }

    func noSuchCollection(_ name: String) -> Diagnostic {
        let known = names().map(\.name)
        if known.contains(name) { return Diagnostic("cannot read the collection `\(name)`: its file is a broken link") }
        let holder = names().prefix(50).first { entry in
            entry.location.fileSize < Self.glanceLimit && entry.location.reading?.ending.compression == nil
                && (try? source(at: entry.location).listNames())?.contains(name) == true
        }
        let near =
            holder.map { Names.path([$0.name, name]) } ?? name.nearest(among: known)
            ?? known.first { $0.hasPrefix(name + "_") }
        let isFolder = !name.isEmpty && FileStatus(path: Paths.join(workspace.folder, name))?.isFolder == true
        let folder = isFolder ? "for the files in that folder, write from \(Value(name + "/*").json.string)" : nil
        let file = ["sqlite", "sqlite3", "db"].map { name + "." + $0 }.first {
            FileStatus(path: Paths.join(workspace.folder, $0)) != nil
        }
        let loading = file.map {
            "a database is not found by its name; write load \(Value($0).json.string) as \(Names.quoted(name))"
        }
        let others =
            known.isEmpty
            ? (reachesDatabases
                ? "the database has none yet; `seed` makes one"
                : "there is no JSON or other data file in \(workspace.folder)")
            : "the collections are \(known.map(Names.quoted).listed())"
        return Diagnostic(
            "there is no collection `\(name)`",
            hint: folder ?? loading ?? near.map { "did you mean `\($0)`?" } ?? SyntaxHints.hint(
                forCommand: name, example: known.first)
                ?? others,
            cause: .missingCollection)
    }

    static func noSuchTable(_ name: String, in database: String, among tables: [String]) -> Diagnostic {
        let hint =
            name.nearest(among: tables).map { "did you mean `\($0)`?" }
            ?? (tables.isEmpty
                ? "it has none yet; `seed` makes one" : "its collections are \(tables.map(Names.quoted).listed())")
        return Diagnostic("\(database) has no collection `\(name)`", hint: hint, cause: .missingCollection)
    }

    static func noSuchFile(_ name: String, at path: String?) -> Diagnostic {
        let near = Paths.name(of: name).nearest(among: path.map { Paths.entries(of: Paths.folder(of: $0)) } ?? [])
        let hint =
            near.map { "did you mean \($0)?" } ?? (name.includes(":") ? "a URL starts with http:// or https://" : nil)
        return Diagnostic("cannot read \(name): no such file", hint: hint, cause: .missingCollection)
    }
}
