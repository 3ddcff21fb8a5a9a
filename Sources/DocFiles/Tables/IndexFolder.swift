import DocBase
import DocCore
import DocSource

/// The indexes that this user has made.
package struct IndexFolder {
    package struct Listed {
        package let collection: Value
        package let field: Value
        package let path: String
        package let byteCount: Int
        /// Whether a query would use it.
        package let isCurrent: Bool
    }

    private let files: CacheFolder

    package init(options: SessionOptions) {
        files = CacheFolder(options.cacheFolder.map { Paths.join($0, "index") }, format: "docshell-index", version: 3)
    }

    package var all: [Listed] {
        files.names.compactMap(files.read).compactMap { entry in
            entry.record["file"]?.string.map { path in
                Listed(
                    collection: entry.record["collection"] ?? .null, field: entry.record["field"] ?? .null, path: path,
                    byteCount: entry.body.count,
                    isCurrent: entry.record["stamp"]?.string == FileStatus(path: path)?.stampText)
            }
        }
    }

    /// Of the indexes of those files, and of any that can no longer be read.
    package func paths(where isOfFile: (String) -> Bool) -> [String] {
        files.paths.filter { files.read(Paths.name(of: $0))?.record["file"]?.string.map(isOfFile) ?? true }
    }

    /// Nil unless there is one for the table as it is now.
    package func index(on key: LookupKey, of table: FileTable, in version: FileVersion) -> StoredIndex? {
        guard let entry = files.read(StoredIndex.name(of: version, table: table, key: key))
        else { return nil }
        return StoredIndex(record: entry.record, body: entry.body, for: table, key: key, version: version)
    }

    /// Nil unless the collection is a list in a file.
    private static func parts(of collection: Dataset) -> (FileTable, FileVersion)? {
        guard let table = collection.table as? FileTable, !table.isSingle,
            let file = collection.source as? WorkingFile, file.isPlain, let version = file.version
        else { return nil }
        return (table, version)
    }

    package static func canIndex(_ collection: Dataset) -> Bool { parts(of: collection) != nil }

    /// Returns the number of values in it.
    package func build(on key: LookupKey, of collection: Dataset) throws -> Int {
        guard let (table, version) = Self.parts(of: collection) else { return 0 }
        // The stamp vouches for the content only once its tick has passed.
        try table.monitor.sleep(seconds: version.file?.status.secondsUntilSettled ?? 0)
        guard version.isCurrent() else { throw version.conflict }
        return try StoredIndex.build(for: table, named: collection.name, key: key, version: version, in: files)
    }

    /// False if there is none.
    package func remove(on key: LookupKey, of collection: Dataset, isDryRun: Bool) -> Bool {
        guard let (table, version) = Self.parts(of: collection),
            case let name = StoredIndex.name(of: version, table: table, key: key),
            files.names.contains(name)
        else { return false }
        if !isDryRun { files.remove(name) }
        return true
    }
}
