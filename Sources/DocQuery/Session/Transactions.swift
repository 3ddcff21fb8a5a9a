/// Decides when changes are saved: after each statement, at `commit`, or, in a dry run, never.
///
/// A statement of its own, and a migration, hold the writer's lock from before they read. An explicit
/// transaction holds none until its commit, which fails if what it read has changed.
final class Transactions {
    private struct Open {
        let span: SourceSpan?
        /// The savepoint at its start.
        let start: Int
        /// What to call it, if it is a block that is saved at its end.
        let block: String?
        var statements: [String] = []

        var description: String { statements.joined(separator: "; ").clipped(to: 400) }
    }

    private let catalog: Catalog
    private unowned let host: any SessionHost
    private var open: Open?
    /// Counts the transactions that have been opened, so that one can be told from the next.
    private var serial: Int = 0
    /// In a dry run: the savepoints before the commits that were not made, and how many real ones were undone.
    private var pretendedCommits: [Int] = []
    private var pretendedUndos: Int = 0
    private var preview: [String] = []
    private(set) var wouldChange: Bool = false

    init(catalog: Catalog, host: any SessionHost) {
        self.catalog = catalog
        self.host = host
    }

    private var workspace: Workspace { catalog.workspace }
    private var options: SessionOptions { workspace.options }
    var isOpen: Bool { open != nil }

    // MARK: Statements

    /// Runs a statement's work with its files open, and saves what it changed unless a transaction is open.
    func perform<Result>(_ statement: Statement, writes: Bool, _ body: () throws -> Result) throws -> Result {
        guard !writes || !options.isReadOnly else {
            throw Diagnostic("this statement writes, and --read-only allows no write")
        }
        let files = try filesToOpen(for: statement)
        guard open == nil else {
            defer { workspace.unpinUnused() }
            try workspace.pin(files)
            let result = try body()
            if writes, open?.statements.count ?? 0 < 10 { open?.statements.append(Self.summary(of: statement.span)) }
            return result
        }
        return try alone(Self.summary(of: statement.span), files: files, writes: writes, body)
    }

    private func alone<Result>(
        _ description: @autoclosure () -> String?, files: [(path: String, isLines: Bool)], writes: Bool,
        _ body: () throws -> Result
    ) throws -> Result {
        guard !options.isDryRun else { return try pretend(files: files, writes: writes, body) }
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
            }
        }
    }

    /// A dry run is one long transaction that is never saved.
    private func pretend<Result>(files: [(path: String, isLines: Bool)], writes: Bool, _ body: () throws -> Result)
        throws -> Result
    {
        let start = workspace.savepoint()
        defer { workspace.unpinUnused() }
        do {
            try workspace.pin(files)
            let result = try body()
            if writes, workspace.savepoint() > start { pretendedCommits.append(start) }
            return result
        } catch {
            workspace.rollBack(to: start)
            throw error
        }
    }

    /// The files that the names in a statement may lead to. Pipes are read now, before any lock is taken, as
    /// their writer may be a docshell that is waiting for that lock.
    private func filesToOpen(for statement: Statement) throws -> [(path: String, isLines: Bool)] {
        var files: [String: Bool] = [:]
        for location in statement.possibleLocations(in: catalog) {
            switch location {
            case .file(let path, let isLines): files[path] = isLines
            case .standardInput, .stream: if !statement.seeds { _ = try catalog.file(at: location) }
            case .url: break
            }
        }
        return files.map { ($0, $1) }
    }

    private static func summary(of span: SourceSpan) -> String {
        let start = span.range.lowerBound
        return span.script.shownText(start..<min(span.range.upperBound, start + 1000)).split(
            whereSeparator: \.isWhitespace
        ).joined(separator: " ").clipped(to: 200)
    }

    /// Takes a failed statement's changes back, and leaves the transaction around it open.
    @discardableResult
    func guarding<Result>(_ body: () throws -> Result) throws -> Result {
        let result: Result
        let (transaction, savepoint) = (serial, open == nil ? nil : workspace.savepoint())
        do { result = try body() } catch let error where !(error is ExitRequest) {
            if open != nil, transaction == serial, let savepoint {
                workspace.rollBack(to: savepoint)
            } else {
                abandon()
            }
            throw error
        }
        if options.isDryRun, options.isInteractive, open == nil, !pretendedCommits.isEmpty { try printDiff() }
        return result
    }

    /// For a look at the files from outside any statement, which must not count as a transaction's read.
    func looking<Result>(_ body: () -> Result) -> Result {
        workspace.peeking(body)
    }

    private func save(_ description: String?, checksReads: Bool) throws {
        let pending = try workspace.pendingFiles()

        let lines =
            options.isInteractive
            ? try pending.filter { !$0.file.isProduct }.flatMap {
                try EditPreview($0.text, width: options.textWidth()).lines()
            } : []
        let warnings = try workspace.save(
            pending, statement: options.keepsUndoHistory ? description : nil, checksReads: checksReads)
        preview = description == nil ? [] : lines
        if !pending.isEmpty { catalog.remote.hasLatestWrite = false }
        for warning in warnings { host.warn(warning) }
    }

    /// Says what a statement did, once it is saved or has joined the open transaction.
    func report(_ summary: String) {
        let isPending = options.isInteractive && open != nil && open?.block == nil
        host.summarize(summary + (options.isDryRun ? " (dry run)" : isPending ? " (not yet committed)" : ""))
        if !preview.isEmpty { host.showSaved(preview: preview) }
        preview = []
    }

    func notePlanned(requests: [String]) throws {
        for request in requests { try host.write(Bytes(request + "\n")) }
        wouldChange = wouldChange || !requests.isEmpty
    }

    // MARK: Longer transactions

    func begin(at span: SourceSpan?, block: String? = nil) throws {
        if let open {
            throw Diagnostic(
                open.block.map { "a \($0) is a transaction already" } ?? "a transaction is open already",
                hint: open.block == nil ? "end it with `commit` or `rollback`" : nil)
        }
        serial += 1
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

    func commit() throws {
        let current = try close("commit")
        open = nil
        defer { if !options.isDryRun { workspace.release() } }
        let names = try workspace.pendingFiles().map(\.file.name)
        if options.isDryRun {
            pretendedCommits.append(current.start)
        } else {
            try save(current.description, checksReads: true)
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
        if options.isDryRun { workspace.rollBack(to: current.start) } else { workspace.release() }
    }

    /// Runs a block as one transaction that waits for its turn, and so cannot conflict with another docshell.
    func migration<Result>(_ statement: Statement, name: String, _ body: () throws -> Result) throws -> Result {
        guard open == nil else { throw Diagnostic("a migration cannot be part of another transaction") }
        return try alone("migrate \(Value(name).brief)", files: filesToOpen(for: statement), writes: true) {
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
    func block<Result>(_ body: () throws -> Result) throws -> Result {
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

    func finish() throws {
        if let current = open {
            abandon()
            throw Diagnostic(
                "the script ended with this transaction open, so it was rolled back", at: current.span,
                hint: "end it with `commit`")
        }
        if options.isDryRun { try printDiff() }
    }

    private func printDiff() throws {
        let output = ByteBuffer()
        let diffs = try workspace.pendingFiles().map(UnifiedDiff.init)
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
        for obstacle in diffs.compactMap(\.obstacle) { host.warn(obstacle) }
        (pretendedCommits, pretendedUndos) = ([], 0)
        workspace.release()
    }

    // MARK: Undo

    func undo() throws {
        guard open == nil else {
            throw Diagnostic(
                "`undo` cannot be part of a transaction", hint: "`rollback` takes back what is not yet committed")
        }
        guard !options.isReadOnly else { throw Diagnostic("`undo` writes, and --read-only allows no write") }
        if catalog.remote.hasLatestWrite {
            catalog.remote.hasLatestWrite = false
            throw Diagnostic(
                "the last write went to a server, and cannot be undone",
                hint: "another `undo` takes back the last change to a file")
        }
        if let savepoint = pretendedCommits.popLast() {
            workspace.rollBack(to: savepoint)
            return report("undid the last change")
        }
        let history = workspace.history
        var pendingPath: String?
        // If the save fails, the record stays pending, and the next writer sees from the files that it still counts.
        let record = try alone(nil, files: [], writes: true) {
            guard let path = history.recordPaths.dropFirst(pretendedUndos).first else {
                throw Diagnostic("there is nothing to undo in this store")
            }
            guard !UndoHistory.isGap(path) else {
                throw Diagnostic(
                    "the last change could not be recorded, so it cannot be undone",
                    hint: "`undo` does not pass over it to the changes before")
            }
            let record = try UndoRecord(path: path)
            try workspace.requireLocks(on: Set(record.files.map { Paths.folder(of: $0.path) }))
            for file in record.files { try reverse(file, of: record) }
            if !options.isDryRun { pendingPath = try history.suspend(path) }
            return record
        }
        if let pendingPath {
            history.drop(pendingPath)
        } else {
            (pretendedCommits, pretendedUndos) = ([], pretendedUndos + 1)
        }
        report("undid \(record.statement) (\(record.files.map { workspace.name(of: $0.path) }.listed()))")
    }

    private func reverse(_ recorded: UndoRecord.File, of record: UndoRecord) throws {
        let file = try workspace.file(at: recorded.path)
        let edited = try file.state().flatten().edits
        guard file.exists, try Digest.of(edited.map(file.encoded) ?? file.raw()) == recorded.digest else {
            throw Diagnostic(
                "cannot undo `\(record.statement)`: \(file.name) has \(file.exists ? "changed" : "been removed") since",
                hint: "nothing was written; `undo` works again once the file is as that statement left it")
        }
        workspace.record(
            try file.replace { original in
                guard recorded.existed else { return nil }
                let reversed = try record.reverse(recorded, text: edited ?? original)
                return edited == nil ? reversed : SplicedSource(replacing: original, with: reversed)
            })
    }
}
