import DocBase
import DocCore

/// Whether an object is a collection of its members or a single value.
package enum Keying: Hashable {
    case always
    case never
    /// If its members are keyed by their `id`, or it has none.
    case byID
    /// If it has members, and they are keyed by their `id`.
    case byIDUnlessEmpty
}

/// Where a source is.
package enum Location: Hashable {
    /// A resolved path. Its format goes by the name that it was given, which may be a link's.
    case file(String, Reading)
    /// All the files that a pattern matches.
    case files(pattern: String, Reading)
    /// A pipe or a device, which is read once.
    case stream(String, Reading)
    case standardInput
    /// What a driver reaches.
    case remote(RemoteAddress)
    case database(RemoteAddress)

    package var databaseAddress: RemoteAddress? { if case .database(let address) = self { address } else { nil } }

    package var filePath: String? { if case .file(let path, _) = self { path } else { nil } }

    /// Nil unless it is one file.
    package var reading: Reading? { if case .file(_, let reading) = self { reading } else { nil } }

    package var remoteAddress: RemoteAddress? { if case .remote(let address) = self { address } else { nil } }

    /// Larger than any limit for what is no file, or is missing.
    package var fileSize: Int { filePath.flatMap(FileStatus.init(path:))?.size ?? .max }
}

/// Where a collection is, in a form that outlasts the statement.
package struct Address: Hashable {
    package let location: Location
    package var path: [String]
    package var keying: Keying
    /// Names under which a list member of the top object is taken for the collection.
    package var memberNames: [String]

    package init(location: Location, path: [String] = [], keying: Keying = .byID, memberNames: [String] = []) {
        self.location = location
        self.path = path
        self.keying = keying
        self.memberNames = memberNames
    }

    package var filePath: String? { location.filePath }
}

/// A collection: an address, opened for the current statement.
package struct Dataset {
    /// What messages call it.
    package let name: String
    /// Leads exactly here.
    package let address: Address
    package let source: any DataSource
    package let table: any Table

    package init(name: String, address: Address, source: any DataSource, table: any Table) {
        self.name = name
        self.address = address
        self.source = source
        self.table = table
    }

    package func isSame(as other: Dataset) -> Bool {
        source === other.source && table.path == other.table.path
    }

    /// Such as `users.json` or `posts (db.json)`.
    package var label: String { table.path.isEmpty ? source.name : "\(name) (\(source.name))" }
}
