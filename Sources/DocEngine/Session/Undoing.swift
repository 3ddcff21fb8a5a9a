import DocBase
import DocCore
import DocFiles

extension Transactions {
    func undo() throws {
        guard !isOpen else {
            throw Diagnostic(
                "`undo` cannot be part of a transaction", hint: "`rollback` takes back what is not yet committed")
        }
        guard !options.isReadOnly else { throw Diagnostic("`undo` writes, and --read-only allows no write") }
        if catalog.remote.hasLatestWrite {
            catalog.remote.hasLatestWrite = false
            throw Diagnostic(
                "the last write went to a server, and cannot be undone",
                hint: "another `undo` takes back the change before it")
        }
        if dryRun.undoOwnCommit() { return report("undid the last change") }
        var pendingPath: String?
        isUndoing = true
        defer { isUndoing = false }
        // If the save fails, the record stays pending, and what is stored tells whether it still counts.
        let summary = try alone(nil, files: [], writes: true) {
            let path = try latestRecordPath()
            let summary: String
            if let record = try DatabaseRecord(path: path) {
                try reverse(record, at: path)
                summary = "\(record.statement) (\(record.database))"
            } else {
                let record = try UndoRecord(path: path, ofStore: workspace.folder)
                try workspace.requireLocks(on: Set(record.files.map { Paths.folder(of: $0.path) }))
                for file in record.files { try reverse(file, of: record) }
                summary = "\(record.statement) (\(record.files.map { workspace.name(of: $0.path) }.listed()))"
            }
            if !options.isDryRun { pendingPath = try workspace.history.suspend(path) }
            return summary
        }
        if let pendingPath { workspace.history.drop(pendingPath) } else { dryRun.noteUndoOfRealCommit() }
        report("undid " + summary)
    }

    private func latestRecordPath() throws -> String {
        guard let path = workspace.history.recordPaths.dropFirst(dryRun.undoCount).first else {
            throw Diagnostic("there is nothing to undo in this store")
        }
        guard !UndoHistory.isGap(path) else {
            throw Diagnostic(
                "the last change could not be recorded, so it cannot be undone",
                hint: "`undo` does not pass over it to the changes before")
        }
        return path
    }

    private func reverse(_ recorded: UndoRecord.File, of record: UndoRecord) throws {
        let file = try workspace.file(at: recorded.path)
        guard try file.reverse(recorded, of: record) else {
            throw Diagnostic(
                "cannot undo `\(record.statement)`: \(file.name) has \(file.exists ? "changed" : "been removed") since",
                hint: "nothing was written; `undo` works again once the file is as that statement left it")
        }
    }
}
