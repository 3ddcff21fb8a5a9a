import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// Decides when changes are saved: after each statement, at `commit`, or, in a dry run, never.
///
/// A statement of its own, and a migration, hold the writer's lock from before they read. An explicit
/// transaction holds none until its commit, which fails if what it read has changed.
package final class Transactions {
    private struct Open {
        let span: ScriptSpan?
        /// The savepoint at its start.
        let start: Int
        /// What to call it, if it is a block that is saved at its end.
        let block: String?
        var statements: [String] = []

        var description: String { statements.joined(separator: "; ").clipped(to: 400) }
    }

    package let catalog: Catalog
    let dryRun: DryRun
    unowned let host: any SessionHost
    private var open: Open? {
        didSet {
            databases.work.duration = open == nil ? .statement : open?.block == "migration" ? .migration : .transaction
        }
    }
    /// Counts the transactions that have been opened, so that one can be told from the next.
    private var serial: Int = 0

    private var preview: [String] = []
    /// Why the latest commit cannot be undone.
    private var obstacle: String?
    /// The path of the record that stands for a write to a database with no transactions, while that is under way.
    var unguardedRecord: String?
    var isUndoing: Bool = false
    /// Goes up whenever something may have been written.
    package private(set) var writeCount: Int = 0
    /// Goes up whenever a transaction that may write has ended well.
    package private(set) var commitCount: Int = 0

    init(catalog: Catalog, host: any SessionHost) {
        self.catalog = catalog
        self.host = host
        dryRun = DryRun(workspace: catalog.workspace, host: host)
        databases.work.beforeUnguardedWrite = { [unowned self] in try beginUnguardedWrite(to: $0) }
    }

    package var workspace: Workspace { catalog.workspace }
    package var options: SessionOptions { workspace.options }
    var isOpen: Bool { open != nil }
    private var databases: Databases { catalog.databases }

    // MARK: Statements

    /// Runs a statement's work with its files open, and saves what it changed unless a transaction is open.
    func perform<Result>(_ statement: Statement, writes: Bool, _ body: () throws -> Result) throws -> Result {
        guard !writes || !options.isReadOnly else {
            throw Diagnostic("this statement writes, and --read-only allows no write")
        }
        // A write of its own waits for the lock, and what a name leads to may change meanwhile.
        catalog.foundFiles = writes && open == nil ? nil : [:]
        defer { catalog.foundFiles = nil }
        let files = try filesToOpen(for: statement, writes: writes)
        guard open == nil else {
            defer { workspace.unpinUnused() }
            try workspace.pin(files)
            let result = try body()
            if writes, open?.statements.count ?? 0 < 10 { open?.statements.append(Self.summary(of: statement.span)) }
            return result
        }
        return try alone(Self.summary(of: statement.span), files: files, writes: writes, body)
    }

    /// Runs work as a transaction of its own. With a description, `undo` can take it back.
    func alone<Result>(
        _ description: @autoclosure () -> String?, files: [(path: String, reading: Reading)], writes: Bool,
        _ body: () throws -> Result
    ) throws -> Result {
        if writes { writeCount += 1 }
        unguardedRecord = nil
        let result = try databases.retrying(writes: writes) {
            try options.isDryRun
                ? dryRun.perform(files: files, writes: writes, body)
                : saving(description, files: files, writes: writes, body)
        }
        if writes { commitCount += 1 }
        catalog.pipes.commit()
        return result
    }

    private func saving<Result>(
        _ description: () -> String?, files: [(path: String, reading: Reading)], writes: Bool,
        _ body: () throws -> Result
    ) throws -> Result {
        var folders = Set(files.map { Paths.folder(of: $0.path) })
        while true {
            defer { workspace.release() }
            do {
                if writes { try workspace.lock(folders) }
                try workspace.pin(files)
                let result = try body()
                if writes { try save(description(), checksReads: false) }
                return result
            } catch let needed as Workspace.NeedsLocks where !folders.isSuperset(of: needed.folders) {
                folders.formUnion(needed.folders)
                catalog.pipes.rollBack()
                databases.rollBack()
            }
        }
    }

    /// The files that the names in a statement may lead to. A pipe's writer may be a docshell that is about to change
    /// those, or is waiting for the lock. So a pipe has begun before they are opened, and has ended before a write.
    private func filesToOpen(for statement: Statement, writes: Bool) throws -> [(path: String, reading: Reading)] {
        var files: [String: Reading] = [:]
        for location in statement.possibleLocations(in: catalog) {
            switch location {
            case .file(let path, let reading): files[path] = reading
            case .standardInput, .stream:
                guard !statement.seeds, case let pipe = try catalog.pipes.input(at: location) else { continue }
                if writes { _ = try pipe.all() } else { try pipe.waitForStart() }
            case .files, .remote, .database: break
            }
        }
        return files.map { ($0, $1) }
    }

    private static func summary(of span: ScriptSpan) -> String {
        let start = span.range.lowerBound
        return span.script.shownText(start..<min(span.range.upperBound, start + 1000)).split(
            whereSeparator: \.isWhitespace
        ).joined(separator: " ").clipped(to: 200)
    }

    /// Takes a failed statement's changes back, and leaves the transaction around it open.
    @discardableResult
    package func guarding<Result>(_ body: () throws -> Result) throws -> Result {
        let result: Result
        let (transaction, savepoint) = (serial, open == nil ? nil : workspace.savepoint())
        let writtenPlace = open == nil ? nil : databases.work.writtenPlace
        do { result = try body() } catch let error where !(error is ExitRequest) {
            guard open != nil, transaction == serial, let savepoint else {
                abandon()
                throw (error as? Contention)?.diagnostic ?? error
            }
            guard !(error is Contention), databases.endStatement(keeping: false) else {
                abandon()
                guard var failure = (error as? Contention)?.diagnostic ?? error as? Diagnostic else { throw error }
                failure.hints.append("the database has rolled the whole transaction back")
                throw failure
            }
            workspace.rollBack(to: savepoint)
            databases.work.writtenPlace = writtenPlace
            throw error
        }
        _ = databases.endStatement(keeping: true)
        if options.isDryRun, options.isInteractive, open == nil, dryRun.hasCommits { try dryRun.printDiff() }
        return result
    }

    /// For a look at the files from outside any statement, which must not count as a transaction's read.
    func looking<Result>(_ body: () throws -> Result) rethrows -> Result {
        try workspace.peeking(body)
    }

    /// The same between statements, where it may fail or be cut short.
    func glancing<Result>(_ body: () throws -> Result) rethrows -> Result {
        defer {
            if open == nil { databases.rollBack() } else { _ = databases.endStatement(keeping: false) }
        }
        return try looking(body)
    }

    private func save(_ description: String?, checksReads: Bool) throws {
        let pending = try workspace.pendingFiles()
        try workspace.monitor.requireWholeWalks()
        let rows = databases.changed?.journal.preview
        obstacle = try databases.changed.flatMap { try commit($0, as: description) }
        for warning in databases.takeWarnings() { host.warn(warning) }
        let lines =
            options.isInteractive
            ? try pending.filter { !$0.file.isProduct }.flatMap {
                try EditPreview($0.text, width: options.textWidth()).lines()
            } : []
        let warnings = try workspace.save(
            pending, statement: options.keepsUndoHistory ? description : nil, checksReads: checksReads)
        preview = description == nil ? [] : rows ?? lines
        if !pending.isEmpty || rows != nil { catalog.remote.hasLatestWrite = false }
        for warning in warnings { host.remark(warning) }
    }

    /// Says what a statement did, once it is saved or has joined the open transaction.
    package func report(_ summary: String) {
        let isPending = options.isInteractive && open != nil && open?.block == nil
        let (obstacle, preview) = (obstacle.take(), preview)
        self.preview = []
        host.summarize(
            summary + (obstacle.map { "; this cannot be undone, as " + $0 } ?? "")
                + (options.isDryRun ? " (dry run)" : isPending ? " (not yet committed)" : ""))
        if !preview.isEmpty { host.showSaved(preview: preview, isUndoable: obstacle == nil) }
    }

    // MARK: Longer transactions

    package func begin(at span: ScriptSpan?, block: String? = nil) throws {
        if let open {
            throw Diagnostic(
                open.block.map { "a \($0) is a transaction already" } ?? "a transaction is open already",
                hint: open.block == nil ? "end it with `commit` or `rollback`" : nil)
        }
        serial += 1
        unguardedRecord = nil
        if block == nil { databases.rollBack() }
        open = Open(span: span, start: workspace.savepoint(), block: block)
    }

    private func close(_ verb: String) throws -> Open {
        guard let current = open else {
            throw Diagnostic(
                "there is no transaction to \(verb)", hint: "each statement saves itself unless `begin` has opened one")
        }
        if let block = current.block {
            throw Diagnostic("a \(block)'s block cannot \(verb): it is saved as a whole at its end")
        }
        return current
    }

    package func commit() throws {
        let current = try close("commit")
        (writeCount, commitCount) = (writeCount + 1, commitCount + 1)
        catalog.pipes.commit()
        open = nil
        defer {
            databases.rollBack()
            if !options.isDryRun { workspace.release() }
        }
        let names = try workspace.pendingFiles().map(\.file.name) + [databases.changed?.name].compactMap { $0 }
        if options.isDryRun {
            do { try dryRun.noteCommit(from: current.start) } catch {
                workspace.rollBack(to: current.start)
                throw error
            }
        } else {
            do { try save(current.description, checksReads: true) } catch var failure as Diagnostic
                where failure.cause == .database
            {
                failure.hints.append("the transaction was rolled back, and nothing was written")
                throw failure
            }
        }
        report(names.isEmpty ? "committed, with nothing changed" : "committed \(names.listed())")
    }

    func rollback() throws {
        _ = try close("roll back")
        abandon()
        host.summarize("rolled back")
    }

    func abandon() {
        guard let current = open else { return }
        open = nil
        databases.rollBack()
        catalog.pipes.rollBack()
        if options.isDryRun { workspace.rollBack(to: current.start) } else { workspace.release() }
    }

    /// Runs a block as one transaction that waits for its turn, and so cannot conflict with another docshell.
    func migration<Result>(_ statement: Statement, name: String, _ body: () throws -> Result) throws -> Result {
        guard open == nil else { throw Diagnostic("a migration cannot be part of another transaction") }
        return try alone("migrate \(Value(name).brief)", files: filesToOpen(for: statement, writes: true), writes: true)
        {
            try begin(at: statement.span, block: "migration")
            workspace.growsLocks = true
            defer { open = nil }
            do {
                return try body()
            } catch var diagnostic as Diagnostic {
                diagnostic.hints.append("the migration was rolled back")
                throw diagnostic
            }
        }
    }

    /// The same for a closure of the library's.
    package func block<Result>(_ body: () throws -> Result) throws -> Result {
        var description = ""
        return try alone(description, files: [], writes: !options.isReadOnly) {
            try begin(at: nil, block: "closure")
            workspace.growsLocks = true
            defer { (description, open) = (open?.description ?? "", nil) }
            let result = try body()
            try workspace.monitor.check()
            return result
        }
    }

    package func finish() throws {
        if let current = open {
            abandon()
            throw Diagnostic(
                "the script ended with this transaction open, so it was rolled back", at: current.span,
                hint: "end it with `commit`")
        }
        if options.isDryRun { try options.isInMemory ? dryRun.keepChanges() : dryRun.printDiff() }
    }
}
