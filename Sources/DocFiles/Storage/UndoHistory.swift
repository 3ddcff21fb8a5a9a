import DocBase
import DocCore
import DocLibc
import DocSource

/// A store's recent commits, as the edits that reverse them. docs/storage.md describes the format.
///
/// A record is *pending* while its commit, or its undoing, is under way. After a crash the files
/// themselves tell whether it counts; a database's record becomes *unsure*, for `undo` to look into.
///
/// Whoever changes the history holds the store's lock, except for a commit to a database: the holder of that lock may be
/// waiting for its rows. So the names of those records have a random part.
package struct UndoHistory {
    /// One file of a commit, as it is to be recorded.
    package struct Edit {
        package let path: String
        let existed: Bool
        package let text: SplicedContent
    }

    private static let recordLimit: Int = 100

    package let store: String
    private let folder: String?

    private let byteLimit: Int

    init(store: String, stateFolder: String?, byteLimit: Int) {
        self.byteLimit = byteLimit
        self.store = store
        func folder(for name: String) -> String? { stateFolder.map { Paths.join($0, "undo/" + Digest.of(text: name)) } }
        self.folder = folder(for: AppContainer(holding: store)?.lastingName ?? store)
        // A history may also be stored under the whole path.
        if let new = self.folder, let old = folder(for: store), old != new { rename(old, new) }
    }

    private func paths(suffixes: [String]) -> [String] {
        guard let folder else { return [] }
        return Paths.entries(of: folder).filter { suffixes.contains(Paths.suffix(of: $0)) }.map {
            Paths.join(folder, $0)
        }
    }

    private static func path(_ path: String, suffix: String) -> String {
        Paths.join(Paths.folder(of: path), Paths.stem(of: path) + "." + suffix)
    }

    /// Of every file that it has.
    package var allPaths: [String] { CacheFolder.paths(in: folder) }

    /// Oldest first.
    private var settledPaths: [String] { paths(suffixes: ["undo", "gap", "unsure"]).sorted() }

    /// Whether it stands for a commit that could not be recorded.
    package static func isGap(_ path: String) -> Bool { Paths.suffix(of: path) == "gap" }

    private func nextPath(in folder: String, suffix: String) -> String {
        let number = Paths.entries(of: folder).compactMap { Int($0.prefix(12)) }.max() ?? 0
        return Paths.join(folder, (number + 1).padded(to: 12) + "." + suffix)
    }

    /// Marks the place of a commit that has no record, with an empty file, for which even a full disk has room.
    /// Returns its path; nil if there is nothing before it that `undo` could reach, or it cannot be written either.
    package func markGap() -> String? {
        guard let folder, !settledPaths.isEmpty, case let path = nextPath(in: folder, suffix: "gap"),
            let descriptor = try? SystemFileSystem().create(path, mode: 0o600)
        else { return nil }
        close(descriptor)
        return path
    }

    /// The records and gaps that count, newest first.
    package var recordPaths: [String] {
        (settledPaths + paths(suffixes: ["pending"]).filter { DatabaseRecord.isOne(at: $0) || matchesFiles($0) })
            .sorted().reversed()
    }

    private func matchesFiles(_ path: String) -> Bool {
        (try? UndoRecord(path: path, ofStore: store))?.files.allSatisfy { Digest.of(path: $0.path) == $0.digest }
            ?? false
    }

    /// Decides the records that a crash left pending.
    package func settle() {
        for path in paths(suffixes: ["draft"]) where FileStatus(path: path)?.secondsSinceWritten ?? 0 > 600 {
            drop(path)
        }
        for path in paths(suffixes: ["pending"]) {
            if DatabaseRecord.isOne(at: path) {
                rename(path, Self.path(path, suffix: "unsure"))
            } else if matchesFiles(path) {
                confirm(path)
            } else {
                drop(path)
            }
        }
    }

    /// Writes a pending record and returns its path.
    package func prepare(_ edits: [Edit], digests: [String], statement: String) throws -> String {
        guard let folder else { throw Diagnostic("neither XDG_STATE_HOME nor HOME is set") }
        let path = nextPath(in: folder, suffix: "pending")
        do {
            try SystemError.describing("write in \(folder)") {
                try Paths.makePrivateFolder(folder)
                try UndoRecord.write(edits, digests: digests, statement: statement, to: path)
            }
        } catch {
            drop(path)
            throw error
        }
        return path
    }

    /// The same for a database's open transaction.
    package func prepare(of database: any Database, identity: String, statement: String, obstacle: String?) throws
        -> String
    {
        guard let folder else { throw Diagnostic("neither XDG_STATE_HOME nor HOME is set") }
        let draft = Paths.join(
            folder, Paths.stem(of: nextPath(in: folder, suffix: "draft")) + "-\(randomIdentifier()).draft")
        defer { drop(draft) }
        return try SystemError.describing("write in \(folder)") {
            try Paths.makePrivateFolder(folder)
            try DatabaseRecord.write(
                of: database, identity: identity, statement: statement, obstacle: obstacle, to: draft)
            try SystemFileSystem().rename(draft, to: Self.path(draft, suffix: "pending"))
            return Self.path(draft, suffix: "pending")
        }
    }

    /// Makes a pending record count, and drops the oldest ones past the limits. Returns a warning if some of those
    /// went for their size.
    @discardableResult
    package func confirm(_ path: String) -> Diagnostic? {
        // Another writer may have taken it for what a crash left.
        for own in [path, Self.path(path, suffix: "unsure")] { rename(own, Self.path(path, suffix: "undo")) }
        var (total, crowdedOut) = (0, 0)
        for (index, path) in settledPaths.reversed().enumerated() {
            total += FileStatus(path: path)?.size ?? 0
            guard index >= Self.recordLimit || (index > 0 && total > byteLimit) else { continue }
            drop(path)
            if index < Self.recordLimit, !Self.isGap(path) { crowdedOut += 1 }
        }
        guard crowdedOut > 0 else { return nil }
        return Diagnostic(
            "\(crowdedOut.counted("earlier change")) can no longer be undone, as the undo history is full",
            hint: "it holds \(byteLimit >> 20) MiB for each store", kind: .warning)
    }

    /// Makes a record pending again, and returns its new path.
    package func suspend(_ path: String) throws -> String {
        let pending = Self.path(path, suffix: "pending")
        try SystemError.describing("change the undo history") { try SystemFileSystem().rename(path, to: pending) }
        return pending
    }

    package func drop(_ path: String) {
        unlink(path)
        if Paths.suffix(of: path) == "pending" { unlink(Self.path(path, suffix: "unsure")) }
    }
}
