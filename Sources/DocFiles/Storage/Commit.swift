import DocBase
import DocCore
import DocSource

/// Replaces some files, all or none, and durably. The caller holds the locks of their folders.
///
/// The invariants, which the tests break every call against:
/// - A file changes only by a rename of content that is already synced, so it is always whole; or, for a log, by
///   an append of lines that are already synced beside it, so they can be found and taken out again.
/// - Before the first of several renames, and before any append, every folder has a record and every file that
///   is replaced has a backup.
/// - The commit counts once the first folder's record is durably gone, or its appends, which come last, are all
///   whole. Until then recovery takes it back.
struct Commit {
    struct File {
        let version: FileVersion
        /// The bytes for the disk; nil to remove the file.
        let content: (any ByteContent)?
        /// Set if it is not replaced.
        var appendix: LogAppend?
    }

    let files: [File]
    let fileSystem: any FileSystem
    let monitor: Monitor

    /// `prepare` runs beside the writing of the new files, and gets their digests. `verify` is the last
    /// chance to refuse. Returns the offsets at which the appends landed, by path.
    func run(prepare: @escaping ([String?]) -> Void, verify: () throws -> Void) throws -> [String: Int] {
        let identifier = randomIdentifier()
        let recovery = Recovery(fileSystem: fileSystem)
        let needsRecords = files.count > 1 || hasAppends
        var records = makeRecords(identifier, digests: files.map { _ in nil })
        do {
            records = makeRecords(identifier, digests: try stage(records, prepare: prepare))
            try monitor.check()
            try verify()
            try forEachFile(in: records, makeBackup)
            if needsRecords { try saving(files[0]) { try publish(records) } }
        } catch {
            try? recovery.discard(records)
            throw error
        }
        var (begun, landings): (Set<String>, [String: Int]) = ([], [:])
        do {
            try replaceFiles(records)
            try forEachFile(in: records) { file, _, _ in
                let path = file.version.path
                landings[path] = try file.appendix?.write(to: file.version, on: fileSystem, monitor: monitor) {
                    begun.insert(path)
                }
            }
            if needsRecords { try saving(files[0]) { try withdraw(records[0]) } }
        } catch {
            try? recovery.rollBack(records, begunAppends: begun)
            throw error
        }
        try? recovery.discard(records)
        return landings
    }

    private var hasAppends: Bool { files.contains { $0.appendix != nil } }

    private func makeRecords(_ identifier: String, digests: [String?]) -> [CommitRecord] {
        let byFolder = Dictionary(grouping: zip(files, digests), by: \.0.version.folder)
        let folders = byFolder.keys.sorted()
        return folders.map { folder in
            let entries = byFolder[folder, default: []].map { file, digest in
                CommitRecord.Entry(
                    name: Paths.name(of: file.version.path), existed: file.version.file != nil, digest: digest,
                    appendsAt: file.appendix?.offset)
            }
            return CommitRecord(
                folder: folder, identifier: identifier, folders: folders, entries: entries)
        }
    }

    private func saving(_ file: File, _ body: () throws -> Void) throws {
        try SystemError.describing("save \(file.version.name)", body)
    }

    private func forEachFile(in records: [CommitRecord], _ visit: (File, CommitRecord, Int) throws -> Void) throws {
        let byFolder = Dictionary(grouping: files, by: \.version.folder)
        for record in records {
            for (index, file) in byFolder[record.folder, default: []].enumerated() {
                try saving(file) { try visit(file, record, index) }
            }
        }
    }

    /// Writes the new files under temporary names, and returns their digests.
    private func stage(_ records: [CommitRecord], prepare: @escaping ([String?]) -> Void) throws -> [String?] {
        var digests: Result<[String?], any Error> = .success([])
        let work = { [files] in
            digests = Result { try files.map { try $0.content.map { try Digest.of($0) } } }
            if case .success(let digests) = digests { prepare(digests) }
        }
        do {
            let helper = files.contains { $0.content?.count ?? 0 > 1 << 20 } ? WorkerThread(work) : nil
            defer { helper?.join() }
            try forEachFile(in: records) { file, record, index in
                guard let content = file.appendix.map({ MemoryContent($0.bytes) }) ?? file.content else { return }
                let model =
                    file.version.file == nil ? nil : (try? OpenFile(path: file.version.path, name: file.version.name))
                try fileSystem.writeDurably(content, to: record.stagedPath(index), like: model) { done in
                    try monitor.report("saving \(file.version.name)", done: done, of: content.count, .bytes)
                }
            }
            if helper == nil { work() }
        }
        return try digests.get()
    }

    private func makeBackup(of file: File, record: CommitRecord, index: Int) throws {
        guard let old = file.version.file, file.appendix == nil else { return }
        do {
            try fileSystem.link(file.version.path, as: record.backupPath(index))
        } catch is SystemError {
            // Some file systems have no hard links.
            try fileSystem.writeDurably(old, to: record.backupPath(index), like: old)
        }
    }

    private func publish(_ records: [CommitRecord]) throws {
        for record in records.reversed() {
            try fileSystem.writeDurably(MemoryContent(record.text), to: record.draftPath, like: nil)
            try fileSystem.rename(record.draftPath, to: record.path)
            try fileSystem.syncFolder(record.folder)
        }
    }

    private func replaceFiles(_ records: [CommitRecord]) throws {
        guard files.contains(where: { $0.appendix == nil }) else { return }
        let stamps = files.map { $0.version.file.flatMap { try? FileStatus(descriptor: $0.descriptor) } }
        try forEachFile(in: records) { file, record, index in
            guard file.appendix == nil else { return }
            guard file.content != nil else { return try fileSystem.remove(record.targetPath(index)) }
            try fileSystem.rename(record.stagedPath(index), to: record.targetPath(index))
        }
        try forEachFile(in: records) { _, record, index in
            if index == 0 { try fileSystem.syncFolder(record.folder) }
        }
        // A program that had the old file open may have written to it at the last moment.
        for (file, stamp) in zip(files, stamps) {
            guard let old = file.version.file, let stamp, file.appendix == nil else { continue }
            if try !FileStatus(descriptor: old.descriptor).hasSameContent(as: stamp) { throw file.version.conflict }
        }
    }

    /// The commit point, where there are records.
    private func withdraw(_ record: CommitRecord) throws {
        try fileSystem.rename(record.path, to: record.draftPath)
        do {
            try fileSystem.syncFolder(record.folder)
        } catch {
            try fileSystem.rename(record.draftPath, to: record.path)
            throw error
        }
    }
}

extension FileVersion {
    package var conflict: Diagnostic {
        Diagnostic(
            "conflict: another program changed \(name) after it was read, so nothing was written",
            hint: "run the statements again", cause: .conflict)
    }
}
