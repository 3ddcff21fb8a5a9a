import DocLibc

/// A store's recent commits, as the edits that reverse them. docs/storage.md describes the format.
///
/// A record is *pending* while its commit, or its undoing, is under way. After a crash the files
/// themselves tell whether it counts. Whoever changes the history holds the store's lock.
struct UndoHistory {
    /// One file of a commit, as it is to be recorded.
    struct Edit {
        let path: String
        let existed: Bool
        let text: SplicedSource
    }

    private static let recordLimit: Int = 100
    private static let byteLimit: Int = 256 << 20

    let store: String
    private let folder: String?

    init(store: String, stateFolder: String?) {
        self.store = store
        folder = stateFolder.map { Paths.join($0, "undo/" + Digest.of(text: store)) }
    }

    private func paths(suffix: String) -> [String] {
        guard let folder else { return [] }
        return Paths.entries(of: folder).filter { Paths.suffix(of: $0) == suffix }.map { Paths.join(folder, $0) }
    }

    private static func path(_ path: String, suffix: String) -> String {
        Paths.join(Paths.folder(of: path), Paths.stem(of: path) + "." + suffix)
    }

    /// The records, newest first, that count.
    var recordPaths: [String] {
        (paths(suffix: "undo") + paths(suffix: "pending").filter(matchesFiles)).sorted().reversed()
    }

    private func matchesFiles(_ path: String) -> Bool {
        (try? UndoRecord(path: path))?.files.allSatisfy { Digest.of(path: $0.path) == $0.digest } ?? false
    }

    /// Decides the records that a crash left pending.
    func settle() {
        for path in paths(suffix: "pending") {
            if matchesFiles(path) { confirm(path) } else { drop(path) }
        }
    }

    /// Writes a pending record and returns its path.
    func prepare(_ edits: [Edit], digests: [String], statement: String) throws -> String {
        guard let folder else { throw Diagnostic("neither XDG_STATE_HOME nor HOME is set") }
        let number = paths(suffix: "undo").last.flatMap { Int(Paths.stem(of: $0)) } ?? 0
        let path = Paths.join(folder, (number + 1).padded(to: 12) + ".pending")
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

    /// Makes a pending record count, and drops the oldest ones past the limits.
    func confirm(_ path: String) {
        rename(path, Self.path(path, suffix: "undo"))
        var total = 0
        for (index, path) in paths(suffix: "undo").reversed().enumerated() {
            total += FileStatus(path: path)?.size ?? 0
            if index >= Self.recordLimit || (index > 0 && total > Self.byteLimit) { drop(path) }
        }
    }

    /// Makes a record pending again, and returns its new path.
    func suspend(_ path: String) throws -> String {
        let pending = Self.path(path, suffix: "pending")
        try SystemError.describing("change the undo history") { try SystemFileSystem().rename(path, to: pending) }
        return pending
    }

    func drop(_ path: String) {
        unlink(path)
    }
}
