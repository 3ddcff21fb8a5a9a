import DocBase
import DocCore
import DocSource

/// What a folder must know to take back an unfinished commit. docs/storage.md describes the format.
///
/// A record names only files of its own folder, so one that comes with a downloaded folder cannot
/// reach outside it.
struct CommitRecord {
    struct Entry {
        let name: String
        /// Whether there was a file before, which is kept as the backup.
        let existed: Bool
        /// The digest of the new content; nil where the commit removes the file.
        let digest: String?
        /// For a log that is appended to in place: its size before. The staged file then holds the new lines.
        var appendsAt: Int?
    }

    static let fileName: String = ".docshell-commit"
    /// Version 2 adds appends. A record with none is written as version 1, which earlier releases can recover.
    private static let format: Int = 2

    let folder: String
    let identifier: String
    /// Every folder of the commit. The commit is unfinished for as long as the first one has its record.
    let folders: [String]
    let entries: [Entry]

    var path: String { Paths.join(folder, Self.fileName) }
    /// The name that the record has before it counts, and after.
    var draftPath: String { temporaryPath("record") }

    func targetPath(_ index: Int) -> String { Paths.join(folder, entries[index].name) }
    func stagedPath(_ index: Int) -> String { temporaryPath("\(index).new") }
    func backupPath(_ index: Int) -> String { temporaryPath("\(index).old") }

    var temporaryPaths: [String] { [draftPath] + entries.indices.flatMap { [stagedPath($0), backupPath($0)] } }

    private func temporaryPath(_ role: String) -> String {
        Paths.join(folder, ".docshell-\(identifier).\(role).tmp")
    }

    static func isTemporary(name: String) -> Bool {
        name.hasPrefix(".docshell-") && [".new.tmp", ".old.tmp", ".record.tmp"].contains { name.hasSuffix($0) }
    }

    static func exists(in folder: String) -> Bool {
        FileStatus(path: Paths.join(folder, fileName)) != nil
    }

    var text: Bytes {
        Value(members: [
            "format": .integer(Self.format), "id": Value(identifier),
            "folders": .list(folders.map { Value(Paths.relative($0, to: folder)) }),
            "files": .list(
                entries.map {
                    Value(members: [
                        "name": Value($0.name), "existed": .bool($0.existed),
                        "digest": $0.digest.map { Value($0) } ?? .null,
                        "appendsAt": $0.appendsAt.map { .integer($0) } ?? .null,
                    ])
                }),
        ]).json
    }

    /// Nil if the folder has none.
    static func read(in folder: String) throws -> CommitRecord? {
        let path = Paths.join(folder, fileName)
        guard let file = try FileVersion(path: path, name: path).file else { return nil }
        let value = try? Value(parsing: file.bytes(0..<min(file.count, 64 << 20)), name: path)
        if let version = value?["format"]?.wholeNumber, version > format {
            throw Diagnostic(
                "a newer docshell left the unfinished commit \(path)", hint: "use that release to recover it")
        }
        let entries = value?["files"]?.elements?.map { file in
            Entry(
                name: file["name"]?.string ?? "", existed: file["existed"]?.isTrue ?? true,
                digest: file["digest"]?.string, appendsAt: file["appendsAt"]?.wholeNumber.map { max(0, $0) })
        }
        let folders = value?["folders"]?.elements?.map { Paths.resolved(Paths.join(folder, $0.string ?? ".")) }
        guard let identifier = value?["id"]?.string, identifier.utf8.allSatisfy({ $0.hexValue != nil }), let entries,
            let folders,
            !folders.isEmpty, entries.allSatisfy({ !$0.name.isEmpty && !$0.name.utf8.contains(.slash) })
        else {
            throw Diagnostic(
                "the commit record \(path) is damaged",
                hint:
                    "the .old.tmp files beside it hold the data from before that commit; check them, then remove the record"
            )
        }
        return CommitRecord(folder: folder, identifier: identifier, folders: folders, entries: entries)
    }

    /// This commit's records in all its folders, the deciding one first; none if it is not unfinished.
    func unfinishedRecords() throws -> [CommitRecord] {
        let records = try folders.map { try Self.read(in: $0).flatMap { $0.identifier == identifier ? $0 : nil } }
        return records[0] == nil ? [] : records.compactMap { $0 }
    }

    /// Nil for a file that is replaced.
    func appendix(_ index: Int) -> LogAppend? {
        guard let offset = entries[index].appendsAt, let staged = try? OpenFile(path: stagedPath(index)),
            let bytes = try? staged.bytes(0..<staged.count)
        else { return nil }
        return LogAppend(path: targetPath(index), bytes: bytes, offset: offset)
    }

    /// Whether a commit that appends got through all of its steps. It then counts, as equal lines from another
    /// program could not be told from its own.
    static func hasAppendedAll(_ records: [CommitRecord]) throws -> Bool {
        try records.contains { $0.entries.contains { $0.appendsAt != nil } }
            && records.allSatisfy { record in
                try record.entries.indices.allSatisfy {
                    try record.appendix($0).map { try $0.trace()?.isWhole == true } ?? record.isApplied($0)
                }
            }
    }

    /// Whether that file is as the commit left it, and was replaced.
    func isApplied(_ index: Int) -> Bool {
        guard entries[index].appendsAt == nil else { return false }
        let hasBackup = FileStatus(path: backupPath(index)) != nil
        return hasBackup == entries[index].existed && Digest.of(path: targetPath(index)) == entries[index].digest
    }
}
