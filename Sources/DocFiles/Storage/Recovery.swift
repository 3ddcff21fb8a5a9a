import DocBase
import DocCore

/// Takes back commits that did not finish. The caller holds the locks of all their folders.
///
/// Every step can be repeated, so a crash during recovery only leaves the rest to the next one.
struct Recovery {
    let fileSystem: any FileSystem

    /// Settles whatever a crash left of the commit that this record belongs to.
    func recover(_ record: CommitRecord) throws {
        try SystemError.describing("recover the unfinished commit in \(record.folder)") {
            let unfinished = try record.unfinishedRecords()
            guard unfinished.contains(where: { $0.folder == record.folder }) else { return try discard([record]) }
            guard try CommitRecord.hasAppendedAll(unfinished) else { return try rollBack(unfinished) }
            for log in unfinished.flatMap({ $0.entries.indices.compactMap($0.appendix) }) {
                let descriptor = try fileSystem.openToAppend(log.path)
                defer { try? fileSystem.close(descriptor) }
                try fileSystem.sync(descriptor)
            }
            for record in unfinished { try fileSystem.syncFolder(record.folder) }
            try discard([unfinished[0]])
            try discard(unfinished)
        }
    }

    /// Puts the old files back. One that somebody has changed since is theirs, and stays.
    /// `begunAppends` are the paths whose appends were tried, where that is known.
    func rollBack(_ records: [CommitRecord], begunAppends: Set<String>? = nil) throws {
        for log in records.flatMap({ $0.entries.indices.compactMap($0.appendix) })
        where begunAppends?.contains(log.path) != false {
            try log.remove(on: fileSystem, hasBegun: begunAppends != nil)
        }
        for record in records {
            for index in record.entries.indices where record.isApplied(index) {
                if record.entries[index].existed {
                    try fileSystem.rename(record.backupPath(index), to: record.targetPath(index))
                } else {
                    try fileSystem.remove(record.targetPath(index))
                }
            }
        }
        // The records may go only once the old files are sure to be back.
        for record in records where CommitRecord.exists(in: record.folder) { try fileSystem.syncFolder(record.folder) }
        try discard(records)
    }

    /// Removes records and temporary files, the deciding record last.
    func discard(_ records: [CommitRecord]) throws {
        for record in records.reversed() {
            if CommitRecord.exists(in: record.folder) {
                try fileSystem.remove(record.path)
                try fileSystem.syncFolder(record.folder)
            }
            for path in record.temporaryPaths where FileStatus(path: path) != nil { try fileSystem.remove(path) }
        }
    }

    /// Removes the temporary files of a writer that died, in a folder that has no record.
    func sweep(_ folder: String) {
        for name in Paths.entries(of: folder) where CommitRecord.isTemporary(name: name) {
            try? fileSystem.remove(Paths.join(folder, name))
        }
    }
}
