import DocBase
import DocCore
import DocSource

/// The files that statements work on: it opens them as one consistent set, holds the writer's locks and
/// the pending changes, and saves them.
///
/// Readers take no lock. They open their files, see that no commit is under way in those folders, and
/// then see that every path still names the file that they opened; so all were current at one moment.
package final class Workspace {
    /// The work needs locks that it cannot take in order any more, and must start again with them.
    package struct NeedsLocks: Error {
        package let folders: Set<String>
    }

    package let folder: String
    package let options: SessionOptions
    package let monitor: Monitor
    package let history: UndoHistory
    var fileSystem: any FileSystem = SystemFileSystem()
    package var onLongWait: (String) -> Void = { _ in }
    /// While set, it notes each file that is opened.
    package var readSet: ReadSet?

    /// The files of the open transaction, by resolved path.
    package private(set) var pinned: [String: WorkingFile] = [:]
    /// Unchanged files from earlier statements, with their outlines and indexes, the most recent last.
    private var recent: [WorkingFile] = []
    private var locks: FolderLocks?
    /// Set for work that cannot start again. It takes further locks as it needs them, out of order.
    package var growsLocks: Bool = false
    /// Nil where a failure drops every change anyway.
    private var reversals: [FileTable.Reversal]?

    /// Goes up whenever any file but the one that changed last may have come to read differently.
    package private(set) var epoch: Int = 0
    package private(set) var lastChangedPath: String?

    private static let recentLimit: Int = 64

    package init(folder: String, options: SessionOptions, monitor: Monitor) {
        self.folder = folder
        self.options = options
        self.monitor = monitor
        history = UndoHistory(store: folder, stateFolder: options.stateFolder, byteLimit: options.undoByteLimit)
    }

    package func resolve(_ path: String) -> String {
        Paths.resolved(Paths.join(folder, path))
    }

    /// Short for a path inside the store.
    package func name(of path: String) -> String {
        Paths.isInside(path, folder) ? Paths.relative(path, to: folder) : path
    }

    // MARK: Opening

    /// The file at a resolved path, which need not exist.
    package func file(at path: String, reading: Reading? = nil) throws -> WorkingFile {
        if let file = pinned[path] {
            guard let reading, !file.suits(reading) else { return file }
            if file.isUsed || file.isDirty { return try file.view(as: reading) }
        }
        let file = try open([(path, reading ?? Reading().resolved(for: path))])[0].get()
        // A file that is opened late belongs with the others only if those are still current.
        if pinned.count <= Self.recentLimit, !options.isDryRun,
            let stale = pinned.values.first(where: {
                $0.isUsed && $0.version.map { $0.isCurrent() || $0.hasOnlyGrown } == false
            })?.version
        {
            throw reversals == nil ? stale.file?.changedWhileReading ?? stale.conflict : stale.conflict
        }
        pinned[path] = file
        return file
    }

    /// Whether a file of the store may be reached by that absolute path.
    package func allowsLinks(in path: String) -> Bool {
        !options.confinesLinks || Paths.resolved(path) == path || Paths.isInPlainSight(path, in: folder)
    }

    /// For one of very many files. Past the first few, it is let go of again unless it has been changed or is held.
    func borrowing<Result>(
        _ path: String, reading: Reading, keeps: Bool = true, _ body: (WorkingFile, _ isNew: Bool) throws -> Result
    )
        throws -> Result
    {
        guard pinned[path] == nil else { return try body(file(at: path, reading: reading), false) }
        let file = try open([(path, reading)])[0].get()
        pinned[path] = file
        defer {
            if !keeps || pinned.count > Self.recentLimit / 2, !file.isDirty, !file.isHeld {
                (pinned[path], file.isUsed) = (nil, false)
                recent = recent.suffix(Self.recentLimit / 4) + [file]
            }
        }
        return try body(file, true)
    }

    /// Opens the files that a statement may need, together. A failure waits until the file is asked for.
    package func pin(_ files: [(path: String, reading: Reading)]) throws {
        guard pinned.isEmpty else { return }
        for (file, opened) in zip(files, try open(files)) { pinned[file.path] = try? opened.get() }
    }

    private func open(_ files: [(path: String, reading: Reading)]) throws -> [Result<WorkingFile, any Error>] {
        let folders = Set(files.map { Paths.folder(of: $0.path) })
        if growsLocks { try requireLocks(on: folders) }
        func openAll(_ substitutes: [String: FileVersion.Substitute] = [:]) -> [Result<WorkingFile, any Error>] {
            files.map { file in
                Result { try open(file.path, reading: file.reading, substitute: substitutes[file.path]) }
            }
        }
        for _ in 0..<3 {
            let opened = openAll()
            if folders.contains(where: CommitRecord.exists) { break }
            if opened.allSatisfy({ (try? $0.get())?.version?.hasSameStamp != false }) { return opened }
        }
        if let locks, locks.folders.isSuperset(of: folders) { return openAll() }
        guard locks == nil else { throw NeedsLocks(folders: folders) }
        let held = try lockWithRecords(folders)
        defer { withExtendedLifetime(held) {} }
        if !options.isReadOnly, !options.isDryRun { try? recover(held.folders) }
        return openAll(try substitutes(in: folders))
    }

    private func open(_ path: String, reading: Reading, substitute: FileVersion.Substitute?) throws -> WorkingFile {
        if let index = recent.firstIndex(where: { $0.version?.path == path }) {
            let file = recent.remove(at: index)
            if substitute == nil, file.suits(reading), file.version?.isReusable == true, !file.lacksLastLine {
                readSet?.note(file.version?.file?.status, at: path, isSettled: true)
                return file
            }
        }
        let version = try FileVersion(
            path: path, name: name(of: path), isLog: WorkingFile.isLog(path, reading: reading), substitute: substitute)
        readSet?.note(version.file?.status, at: path, isSettled: version.wasSettled && substitute == nil)
        let file = WorkingFile(
            name: version.name, version: version, reading: reading, options: options, monitor: monitor)
        file.onChange = { [weak self] reversal in
            if self?.lastChangedPath != path { self?.epoch += 1 }
            self?.lastChangedPath = path
            if let reversal { self?.reversals?.append(reversal) }
        }
        return file
    }

    /// For a reader that may not recover: where the files of an unfinished commit were before it.
    private func substitutes(in folders: Set<String>) throws -> [String: FileVersion.Substitute] {
        var substitutes: [String: FileVersion.Substitute] = [:]
        for record in try folders.compactMap(CommitRecord.read) {
            guard case let unfinished = try record.unfinishedRecords(), !unfinished.isEmpty,
                try !CommitRecord.hasAppendedAll(unfinished)
            else { continue }
            for index in record.entries.indices {
                if let trace = try record.appendix(index)?.trace() {
                    substitutes[record.targetPath(index)] = .without(trace.range)
                } else if record.isApplied(index) {
                    substitutes[record.targetPath(index)] =
                        record.entries[index].existed ? .backup(record.backupPath(index)) : .nothing
                }
            }
        }
        return substitutes
    }

    // MARK: Locks

    /// Waits for the writer's turn in these folders, and clears what a crash left there.
    package func lock(_ folders: Set<String>) throws {
        locks = nil
        let held = try lockWithRecords(folders.union([folder]))
        try recover(held.folders)
        for folder in held.folders { Recovery(fileSystem: fileSystem).sweep(folder) }
        history.settle()
        locks = held
    }

    /// Takes the locks, unless some are held already.
    func holdLocks(on folders: Set<String>) throws {
        if locks == nil { try lock(folders) }
        try requireLocks(on: folders)
    }

    /// Throws `NeedsLocks` unless the locks that are held, if any, cover these folders.
    package func requireLocks(on folders: Set<String>) throws {
        guard let locks, !locks.folders.isSuperset(of: folders) else { return }
        guard growsLocks else { throw NeedsLocks(folders: folders) }
        var wanted = folders
        while case let missing = wanted.subtracting(locks.folders), !missing.isEmpty {
            // Two that each wait for the other's folder would wait for ever.
            try locks.add(missing, patience: 30, monitor: monitor, onLongWait: onLongWait)
            wanted.formUnion(try missing.flatMap { try CommitRecord.read(in: $0)?.folders ?? [] })
        }
        try recover(wanted)
    }

    /// Locks the folders, and the other folders of any unfinished commit in them.
    private func lockWithRecords(_ folders: Set<String>) throws -> FolderLocks {
        var wanted = folders
        while true {
            let held = try FolderLocks(wanted, monitor: monitor, onLongWait: onLongWait)
            let involved = try wanted.flatMap { try CommitRecord.read(in: $0)?.folders ?? [] }
            if wanted.isSuperset(of: involved) { return held }
            wanted.formUnion(involved)
        }
    }

    private func recover(_ folders: Set<String>) throws {
        for folder in folders.sorted() {
            if let record = try CommitRecord.read(in: folder) { try Recovery(fileSystem: fileSystem).recover(record) }
        }
    }

    // MARK: Changes

    /// From here on, changes can be taken back one by one. Returns the point to come back to.
    package func savepoint() -> Int {
        reversals = reversals ?? []
        return reversals?.count ?? 0
    }

    package func rollBack(to savepoint: Int) {
        epoch += 1
        while reversals?.count ?? 0 > savepoint { reversals?.popLast()?() }
    }

    /// Has each changed file read as it would after a commit.
    package func readChangesAfresh() throws {
        for file in pinned.values where try file.exists && file.readAfresh() { epoch += 1 }
    }

    /// Gives each changed file its present text as one piece. The changes can no longer be taken back.
    package func flattenChanges() throws {
        guard reversals?.isEmpty == false else { return }
        for file in pinned.values where file.exists { try file.flatten() }
        (reversals, epoch) = ([], epoch + 1)
    }

    /// Throws if another program wrote into a file while it was being read.
    package func requireIntact() throws {
        for file in pinned.values where file.isUsed { try file.version?.requireIntact() }
    }

    /// Lets go of the files that were only opened in case.
    package func unpinUnused() {
        for (path, file) in pinned where !file.isUsed && !file.isDirty {
            pinned[path] = nil
            recent.append(file)
        }
        recent.removeFirst(max(0, recent.count - Self.recentLimit))
    }

    /// For a look at files that must not count as the transaction's reads. Those that it opens are let go of.
    package func peeking<Result>(_ body: () throws -> Result) rethrows -> Result {
        let wasUsed = pinned.mapValues(\.isUsed)
        defer {
            for (path, file) in pinned where wasUsed[path] != true {
                file.isUsed = false
                guard wasUsed[path] == nil, !file.isDirty else { continue }
                pinned[path] = nil
                recent.append(file)
            }
            recent.removeFirst(max(0, recent.count - Self.recentLimit))
        }
        return try body()
    }

    /// For one of the steps that go through a whole store, which may have more files than can be open at once.
    package func sparingDescriptors<Result>(_ body: () throws -> Result) rethrows -> Result {
        try pinned.count < Self.recentLimit ? body() : peeking(body)
    }

    /// Ends the transaction, dropping whatever was not saved.
    package func release() {
        for file in pinned.values { (file.isUsed, file.isHeld) = (false, false) }
        unpinUnused()
        pinned.removeAll()
        epoch += 1
        reversals = nil
        locks = nil
        growsLocks = false
    }

    /// The files that would change, in the order of their paths.
    package func pendingFiles() throws -> [PendingFile] {
        try pinned.sorted { $0.key < $1.key }.compactMap { _, file in
            try file.version.flatMap { version in
                try file.pendingText().map { PendingFile(file: file, version: version, text: $0) }
            }
        }
    }

}
