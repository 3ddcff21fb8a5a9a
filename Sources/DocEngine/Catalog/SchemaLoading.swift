import DocBase
import DocCore
import DocSchema
import DocSource

extension Catalog {
    private static let fileScheme: String = "file://"

    /// `given` is a schema, or a text that names its file or URL.
    ///
    /// A schema's references reach files in its own folder or in the store, but only from a schema that is not at a URL.
    /// They reach URLs only from one that is not in a file. So somebody else's folder can fetch nothing, and somebody
    /// else's server can read nothing here.
    func schema(_ given: Value) throws -> JSONSchema {
        func address(ofPath path: String) -> String {
            Self.fileScheme + path.parts(separatedBy: "/").map { Bytes($0).percentEncoded }.joined(separator: "/")
        }
        // A place may end in a pointer, and is then the one reference of a schema that lies beside it.
        let parts = given.string.flatMap {
            $0.includes("#/") ? Bytes($0).parts(separatedBy: Bytes("#/")).map(\.string) : nil
        }
        let place = parts?[0] ?? given.string
        let path = place.flatMap { $0.includes("://") ? nil : workspace.resolve($0) }
        let folders = place != nil && path == nil ? [] : [workspace.folder] + [path.map(Paths.folder)].compactMap { $0 }
        let (document, name) = try place.map(document) ?? (given.kept(), "that is given")
        let own = path.map(address) ?? place ?? address(ofPath: workspace.folder + "/")
        let root = parts.map { Value(members: ["$ref": Value(own + "#/" + $0[1])]) }
        return try JSONSchema(root ?? document, at: root == nil ? own : own + "?part", named: name) {
            [unowned self] wanted, referrer in
            let isGiven = place == nil && referrer == own
            let isFromFile = referrer.hasPrefix(Self.fileScheme) && !isGiven
            guard wanted != own else { return (document, name) }
            guard wanted.hasPrefix(Self.fileScheme) else {
                // A schema may claim an address on the web, and still have its neighbours beside it.
                if let path, let id = document["$id"]?.string, case let base = Paths.folder(of: id) + "/",
                    wanted.hasPrefix(base),
                    case let beside = Paths.resolved(
                        Paths.join(
                            Paths.folder(of: path), Bytes(String(wanted.dropFirst(base.count))).percentDecoded.string)),
                    Paths.isInside(beside, Paths.folder(of: path)), FileStatus(path: beside) != nil
                {
                    return try self.document(at: beside)
                }
                guard !isFromFile, wanted.hasPrefix("http://") || wanted.hasPrefix("https://") else {
                    throw Diagnostic(
                        "a schema \(isFromFile ? "in a file " : "")may not fetch \(Value(wanted).brief)",
                        hint: "save that schema beside this one, and refer to its file")
                }
                return try self.document(at: wanted)
            }
            let file = Paths.resolved(Bytes(String(wanted.dropFirst(Self.fileScheme.count))).percentDecoded.string)
            guard isFromFile || isGiven, folders.contains(where: { Paths.isInside(file, $0) }) else {
                throw Diagnostic("\(Value(file).brief) lies neither beside the schema nor in the store")
            }
            return try self.document(at: file)
        }
    }

    private func document(at place: String) throws -> (document: Value, name: String) {
        var address = try address(of: place, clause: nil).address
        (address.keying, address.memberNames) = (.never, [])
        let collection = try open(address, name: place)
        var document: Value?
        if collection.table.isSingle {
            try collection.table.scan { row in
                document = row.value.kept()
                return false
            }
        }
        guard let document else { throw Diagnostic("\(collection.label) holds a list or nothing, and so is no schema") }
        return (document, collection.label)
    }

    /// The collections with a declared schema that a write to this one may change.
    func constrained(by target: Dataset) throws -> [(collection: Dataset, schema: Value)] {
        func files(_ collection: Dataset) -> [String] {
            fileSets[collection.address.location]?.members.map(\.path)
                ?? [collection.address.filePath].compactMap { $0 }
        }
        return try declarations.schemas.compactMap { name, schema in
            let mayOverlap = possibleLocations(of: name.collection).contains { location in
                location == target.address.location
                    || (!files(target).isEmpty && location.remoteAddress == nil && location.databaseAddress == nil
                        && (location.filePath.map(files(target).contains) ?? true))
            }
            guard mayOverlap, let declared = try find(name.collection),
                declared.source === target.source || !Set(files(declared)).isDisjoint(with: files(target)),
                declared.table.path.starts(with: target.table.path)
                    || target.table.path.starts(with: declared.table.path)
            else { return nil }
            return (declared, schema)
        }
    }
}
