import DocBase
import DocCore
import DocFiles
import DocLibc
import DocOutput
import DocSource
import DocSyntax

/// `watch`: runs a pipeline again whenever something that it read changes, until it is cancelled.
package final class Watcher {
    private static let urlInterval: Double = 2
    private static let pollInterval: Double = 0.25
    /// How long a file that has just been emptied is taken to be in the middle of a rewrite.
    private static let emptyGrace: Double = 2

    private let session: Session
    private let statement: Statement
    private let pipeline: Pipeline
    private let notifier: Int32 = dsh_watcher_open()
    /// Of the files that the last run opened, by path; the inner nil for a missing one.
    private var stamps: [String: [UInt64]?] = [:]
    private var requests: Set<RemoteAddress> = []
    private var databases: [any Database] = []
    /// Where the statement's names led then. A link may be pointed elsewhere, or a new file take a name over.
    private var locations: Set<Location> = []
    /// The patterns that the last run read, each with the stamps of its files.
    private var patterns: [String: [String]] = [:]
    private var key: LookupKey?
    private var shown: Value?
    private var lastFailure: String?
    private var lastPoll: Double = Clock.seconds

    package init(session: Session, statement: Statement, pipeline: Pipeline) {
        self.session = session
        self.statement = statement
        self.pipeline = pipeline
    }

    deinit {
        if notifier >= 0 { close(notifier) }
    }

    package func run(interval: Expression?) throws {
        guard !session.isInTransaction else {
            throw Diagnostic("a transaction sees no changes by others, so `watch` cannot be part of one")
        }
        let seconds = try interval.map { expression in
            let value = try session.perform(statement) { try $0.value(of: expression) }
            guard let seconds = try Number(value)?.double, seconds > 0 else {
                throw Diagnostic("`every` needs a number of seconds above 0", at: expression.span)
            }
            return seconds
        }
        while true {
            try update()
            try waitForChange(urlInterval: seconds ?? Self.urlInterval)
        }
    }

    private func update() throws {
        let result: Value
        do {
            result = try evaluate()
        } catch var failure as Diagnostic where failure.kind != .cancelled && (shown != nil || failure.excerpt != nil) {
            // A half-written file or a server that is away: say so once, and keep the last result.
            failure.kind = .warning
            if failure.message != lastFailure { session.host.warn(failure) }
            lastFailure = failure.message
            return
        }
        defer { (shown, lastFailure) = (result, nil) }
        if let shown, lastFailure == nil, Equality.exact.holds(shown, result) { return }
        guard let sink = session.host.makeLiveSink(title: statement.span.shownText) else {
            return try writeEvents(from: shown, to: result)
        }
        sink.expect(ResultColumns(of: pipeline))
        try sink.start(result.isList ? .list : .single)
        for row in result.elements ?? [result] { try sink.push(row) }
        try sink.finish()
    }

    private func evaluate() throws -> Value {
        let (catalog, isFirst) = (session.catalog, shown == nil)
        (catalog.remote.used, catalog.databases.used) = ([], [])
        locations = statement.possibleLocations(in: catalog)
        return try session.perform(statement, doubtsAreFatal: false) { compiler in
            defer {
                requests = catalog.remote.used
                databases = catalog.databases.used.compactMap { try? catalog.databases.database(at: $0) }
                for case (.files(let pattern, _), let files) in catalog.fileSets {
                    patterns[pattern] = files.members.map(\.status.stampText)
                }

                for (path, file) in session.workspace.pinned where file.isUsed || !file.exists {
                    stamps[path] = .some(file.version?.file?.status.stamp)
                }
                for path in stamps.keys where session.workspace.pinned[path] == nil {
                    stamps[path] = .some(FileStatus(path: path)?.stamp)
                }
            }
            // Doubts are said once, not at every change.
            let (node, origin) = try (isFirst ? compiler : Compiler(compiler.context, role: .probe)).compile(
                pipeline.expression, in: Scope())
            let value = try withExtendedLifetime(node) { try node.evaluate(.none).kept() }
            key = try origin?.provenance.home().flatMap(catalog.key)
            return value
        }
    }

    // MARK: Waiting

    private var currentStamps: [String: [UInt64]?] {
        stamps.keys.reduce(into: [:]) { $0[$1] = .some(FileStatus(path: $1)?.stamp) }
    }

    private func haveMatchesChanged() -> Bool {
        let now = Dictionary(
            uniqueKeysWithValues: patterns.keys.map { pattern in
                var seen: Set<String> = []
                let stamps = (try? FilePattern(text: pattern).matches(monitor: session.monitor))?.map(
                    \.status.stampText)
                return (pattern, (stamps ?? []).filter { seen.insert($0).inserted })
            })
        defer { patterns = now }
        return now != patterns
    }

    private func waitForChange(urlInterval: Double) throws {
        for folder in Set(stamps.keys.map(Paths.folder)) where notifier >= 0 { dsh_watcher_add(notifier, folder) }
        var lastLook = -Double.infinity
        var polls = !requests.isEmpty || (lastFailure != nil && !databases.isEmpty)
        while !polls || Clock.seconds - lastPoll < urlInterval {
            for database in databases where lastFailure == nil {
                guard let hasChanged = try database.hasChanged() else {
                    polls = true
                    continue
                }
                if hasChanged { return }
            }
            // Notifications make it prompt; looking anyway covers file systems that give none.
            if try isNotified() || Clock.seconds - lastLook > Self.pollInterval {
                lastLook = Clock.seconds
                if currentStamps != stamps || haveMatchesChanged()
                    || statement.possibleLocations(in: session.catalog) != locations
                {
                    return try waitUntilQuiet()
                }
            }
        }
        lastPoll = Clock.seconds
        for request in requests { session.catalog.remote.forget(request) }
    }

    private func isNotified() throws -> Bool {
        try session.monitor.check()
        var request = pollfd(fd: notifier, events: Int16(POLLIN), revents: 0)
        guard poll(&request, 1, 25) > 0 else { return false }
        var events = [UInt8](repeating: 0, count: 4096)
        while read(notifier, &events, events.count) > 0 {}
        return true
    }

    private func waitUntilQuiet() throws {
        let start = Clock.seconds
        var earlier = stamps
        while true {
            let (now, elapsed) = (currentStamps, Clock.seconds - start)
            let isEmptied = now.contains { path, stamp in stamp != stamps[path] && FileStatus(path: path)?.size == 0 }
            guard isEmptied ? elapsed < Self.emptyGrace : now != earlier && elapsed < 0.5 else { return }
            earlier = now
            try session.monitor.sleep(seconds: 0.02)
        }
    }

    // MARK: Events

    /// What tells a row from the others: its key, or else all of it. A single value is always the same row.
    private func identity(of row: Value, in result: Value) -> Value {
        if let key = key?.value(in: row) ?? row["id"] ?? row["_id"], !key.isNull {
            return .list([.bool(true), key])
        }
        guard result.isList else { return .null }
        if let names = groupKeys { return .list(names.map { row[$0] ?? .null }) }
        return .list([.bool(false), row])
    }

    private var groupKeys: [String]? {
        if case .aggregate(_, let keys) = pipeline.stages.last(where: { !$0.onlyPicks })?.kind {
            keys.map(\.name)
        } else {
            nil
        }
    }

    private func writeEvents(from old: Value?, to new: Value) throws {
        let before = old?.asList ?? []
        var identities = ValueSet(.loose)
        var unmatched: [Int: ArraySlice<Int>] = [:]
        for (index, row) in before.enumerated() {
            unmatched[identities.insert(identity(of: row, in: old ?? .null)).position, default: []].append(index)
        }
        let output = ByteBuffer()
        func note(_ event: String, _ document: Value) {
            output.append(Value(members: ["event": Value(event), "document": document]).json)
            output.append(UInt8.lineFeed)
        }
        for row in new.asList {
            guard let position = identities.position(of: identity(of: row, in: new)),
                let index = unmatched[position]?.popFirst()
            else {
                note("added", row)
                continue
            }
            if !Equality.exact.holds(before[index], row) { note("changed", row) }
        }
        for index in unmatched.values.joined().sorted() { note("removed", before[index]) }
        if output.count > 0 { try session.host.write(output.bytes()) }
    }
}
