import DocBase
import DocCore
import DocFiles
import DocSource

/// Commits to a database, with their records for `undo`.
extension Transactions {
    private var history: UndoHistory { workspace.history }

    /// With a description, the commit joins the undo history. Returns why it cannot be undone, if that is so.
    func commit(_ database: any Database, as description: String?) throws -> String? {
        guard let description, options.keepsUndoHistory, !database.journal.isEmpty else {
            try database.commit()
            return nil
        }
        var (obstacle, isGap) = (database.journal.obstacle, false)
        let (identity, path): (String, String?)
        identity = try database.identity()
        do {
            path = try history.prepare(of: database, identity: identity, statement: description, obstacle: obstacle)
        } catch let failure as Diagnostic {
            (obstacle, isGap, path) = (obstacle ?? "its record is missing: \(failure.message)", true, history.markGap())
        }
        do {
            // With no transactions, the rows have been written by now.
            if unguardedRecord == nil { try requireConsent(despite: obstacle) }
            try database.commit()
        } catch {
            let failure = error as? Diagnostic
            if let path, error is Contention || failure?.cause == .database || failure?.kind == .cancelled {
                history.drop(path)
            }
            throw error
        }
        unguardedRecord.take().map(history.drop)
        if let path, !isGap, let warning = history.confirm(path) { host.warn(warning) }
        return obstacle
    }

    private func requireConsent(despite obstacle: String?) throws {
        guard let obstacle, options.isInteractive, !host.confirms("This cannot be undone, as \(obstacle). Write it?")
        else { return }
        throw Diagnostic("the write was declined", cause: .database)
    }

    /// Without a transaction, a failure or a crash may leave a statement half done. Until it has its own record, this
    /// one keeps `undo` from passing over it.
    func beginUnguardedWrite(to database: any Database) throws -> () -> Void {
        unguardedRecord = nil
        guard options.keepsUndoHistory, !isUndoing else { return {} }
        try requireConsent(despite: database.journal.obstacle)
        let path =
            (try? history.prepare(
                of: database, identity: "", statement: "the last write",
                obstacle: "it did not end, and may be half done")) ?? ""
        unguardedRecord = path
        return { [history] in history.drop(path) }
    }

    /// Takes a record back in the open transaction.
    func reverse(_ record: DatabaseRecord, at path: String) throws {
        let subject = "cannot undo `\(record.statement)` in \(record.database)"
        func passOver(because reason: String) -> Diagnostic {
            if !options.isDryRun { history.drop(path) }
            return Diagnostic(
                "\(subject), as \(reason)", hint: "nothing was written; another `undo` takes back the change before it")
        }
        if let obstacle = record.obstacle { throw passOver(because: obstacle) }
        let database = try self.database(of: record, subject: subject)
        do {
            try database.undo(record)
        } catch let changed as RowsHaveChanged {
            guard !record.isUnsure else {
                throw passOver(because: "it was interrupted, and its rows do not show that it was committed")
            }
            throw Diagnostic(
                "\(subject): \(changed.detail)",
                hint: "`undo` works again once the rows are as that statement left them")
        }
    }

    private func database(of record: DatabaseRecord, subject: String) throws -> any Database {
        let all = try catalog.knownDatabases()
        for database in all.filter({ $0.name == record.database }) + all.filter({ $0.name != record.database })
        where database.exists {
            if try database.identity() == record.identity {
                try database.prepareToWrite()
                return database
            }
        }
        throw Diagnostic("\(subject), as that database is not open", hint: "`load` it, or name it on the command line")
    }
}
