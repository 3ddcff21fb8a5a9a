import DocCore
import DocFiles
import DocSource
import DocSyntax

/// `--dry-run`: one long transaction that is never saved, and is printed as a diff instead.
final class DryRun {
    private let workspace: Workspace
    private unowned let host: any SessionHost
    /// The savepoints before the commits that were not made.
    private var commits: [Int] = []
    /// How many real commits it has taken back.
    private(set) var undoCount: Int = 0
    private(set) var wouldChange: Bool = false

    init(workspace: Workspace, host: any SessionHost) {
        self.workspace = workspace
        self.host = host
    }

    var hasCommits: Bool { !commits.isEmpty }

    /// Runs a statement that would have been saved on its own.
    func perform<Result>(files: [(path: String, reading: Reading)], writes: Bool, _ body: () throws -> Result) throws
        -> Result
    {
        let start = workspace.savepoint()
        defer { workspace.unpinUnused() }
        do {
            try workspace.pin(files)
            let result = try body()
            if writes, workspace.savepoint() > start { try noteCommit(from: start) }
            return result
        } catch {
            workspace.rollBack(to: start)
            throw error
        }
    }

    func noteCommit(from savepoint: Int) throws {
        // A store in memory keeps its changes after each call, which has the same effect.
        if !workspace.options.isInMemory { try workspace.readChangesAfresh() }
        commits.append(savepoint)
    }

    /// False if it has no commit of its own to take back.
    func undoOwnCommit() -> Bool {
        commits.popLast().map(workspace.rollBack) != nil
    }

    func noteUndoOfRealCommit() {
        (commits, undoCount) = ([], undoCount + 1)
    }

    func print(requests: [String]) throws {
        for request in requests { try host.write(Bytes(request + "\n")) }
        wouldChange = wouldChange || !requests.isEmpty
    }

    /// For a store in memory, whose changes must not pile up.
    func keepChanges() throws {
        commits = []
        try workspace.flattenChanges()
    }

    func printDiff(ofInput input: WorkingFile) throws {
        guard let text = try input.pendingText() else { return }
        wouldChange = true
        try UnifiedDiff(of: text, named: "input").write(host.write)
    }

    /// Prints all that is pending, and drops it.
    func printDiff() throws {
        let output = ByteBuffer()
        let pending = try workspace.pendingFiles()
        let diffs = pending.map(UnifiedDiff.init)
        for diff in diffs.filter({ !$0.isOfEmptyFile }) + diffs.filter(\.isOfEmptyFile) {
            wouldChange = true
            try diff.write { line in
                output.append(line)
                guard output.count > 1 << 16 else { return }
                try workspace.monitor.check()
                try host.write(output.borrowed)
                output.truncate()
            }
        }
        if output.count > 0 { try host.write(output.bytes()) }
        for warning in pending.flatMap({ $0.file.warnings(on: $0.text) }) + diffs.compactMap(\.obstacle) {
            host.remark(warning)
        }
        (commits, undoCount) = ([], 0)
        workspace.release()
    }
}
