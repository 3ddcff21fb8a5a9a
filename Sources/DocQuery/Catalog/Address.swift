/// Where a collection is, in a form that outlasts the statement.
struct Address: Hashable {
    enum Location: Hashable {
        /// A resolved path. `isLines` goes by the name that it was given, which may be a link's.
        case file(String, isLines: Bool)
        /// A pipe or a device, which is read once.
        case stream(String)
        case standardInput
        case url(Request)

        var filePath: String? { if case .file(let path, _) = self { path } else { nil } }
        /// Larger than any limit for what is no file, or is missing.
        var fileSize: Int { filePath.flatMap(FileStatus.init(path:))?.size ?? .max }
    }

    let location: Location
    var path: [String] = []
    var keying: FileState.Keying = .byID
    /// Names under which a list member of the top object is taken for the collection.
    var memberNames: [String] = []

    var filePath: String? { location.filePath }
}

/// A collection: an address, opened for the current statement.
struct Dataset {
    /// What messages call it.
    let name: String
    /// Leads exactly here.
    let address: Address
    let file: WorkingFile
    let table: Table

    func isSame(as other: Dataset) -> Bool {
        file === other.file && table.path == other.table.path
    }

    /// Such as `users.json` or `posts (db.json)`.
    var label: String { table.path.isEmpty ? file.name : "\(name) (\(file.name))" }
}
